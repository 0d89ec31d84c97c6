"""The models with a free parameter per pair: Babington Smith, GCNS and affinity."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy.special import expit

from noisyrank.data.arrays import Array
from noisyrank.inference.layout import Block, one_set
from noisyrank.rankings import effort
from noisyrank.rankings.distribution import Distribution, centred
from noisyrank.rankings.families.centred import MOST_RUNS
from noisyrank.rankings.families.cns import input_orders
from noisyrank.rankings.families.pair_scored import PairScored
from noisyrank.rankings.families.pair_tables import (
    PairOdds,
    nested,
    pair_block,
    read_pair_table,
    square,
    upper,
)
from noisyrank.rankings.rows import Rows
from noisyrank.sorting.algorithms import Sort
from noisyrank.sorting.weights import PositionWeights

_WHITENING_ROWS, _COMPLETIONS = 4000, 8


class FreePairs(PairOdds, PairScored):
    """Scores of ``theta[i, j] / 2``."""

    def _compute_scores(self) -> Array:
        return self._theta / 2

    def _differences_and_sums(self, tables: Array) -> tuple[Array, Array]:
        i, j = upper(len(self._items))
        forward, backward = tables[..., i, j], tables[..., j, i]
        return forward - backward, forward + backward

    def _pull_back(self, tables: Array) -> Array:
        return self._differences_and_sums(tables)[0] / 2

    def _is_dear(self, data: Rows) -> bool:
        return self._fixed_cost(data) > effort.STEP

    def _curvature(self, data: Rows) -> Array:
        """Use the covariance of the data's features, which the fitted model will nearly share.

        A partial row has the mean features of some of its completions.
        """
        rows = data.take(np.arange(len(data))[:: -(-len(data) // _WHITENING_ROWS)])
        copies, rng = 1 if rows.complete.all() else _COMPLETIONS, np.random.default_rng(0)
        samples = (self._features(rows.random_completions(rng)) for _ in range(copies))
        features, shares = sum(samples, np.zeros(1)) / copies, rows.weights / rows.n
        features -= shares @ features
        covariance = (features.T * shares) @ features
        count = len(self.vector)
        doubt = count / (count + 4 * min(rows.n, 50 * len(rows)))
        typical = max(np.trace(covariance) / count, 0.01) / 2
        return data.n * ((1 - doubt) * covariance + doubt * typical * np.eye(count))


class BabingtonSmith(FreePairs):
    """All pairs are compared by coin flips, until the outcomes agree with an ordering [1]_.

    Parameters
    ----------
    theta : DataFrame, or array with `items`
        The log-odds that the row's item beats the column's. It is antisymmetric.

    References
    ----------
    .. [1] Babington Smith (1950). Journal of the Royal Statistical Society B 12, 153-162.
    """

    _family = "babington-smith"


class GCNS(FreePairs):
    """`CNS` with its own probability ``p[i, j]`` that item i beats item j.

    Parameters
    ----------
    theta : DataFrame, or array with `items`
        ``K! * logit(p[i, j])`` for K items. It is antisymmetric.
    sort : {"insertion", "quick", "merge", "heap"}, function or PositionWeights
    """

    _family = "gcns"

    def __init__(
        self,
        theta: Any,
        sort: str | Sort | PositionWeights = "insertion",
        *,
        items: Iterable[object] | None = None,
    ) -> None:
        super().__init__(theta, items=items)
        self._set_sort(sort)
        self._runs = input_orders(len(self._items))

    @property
    def model(self) -> str:
        return f"gcns-{self._sort.sort}"

    @property
    def parameters(self) -> dict[str, Any]:
        shown = self._runs <= MOST_RUNS
        chances = nested(expit(self._theta / self._runs), self._items) if shown else None
        return {"theta": nested(self._theta, self._items), "p": chances}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        return cls(state["parameters"]["theta"], cls._saved_sort(state), items=state["items"])

    @classmethod
    def _uniform(cls, items: tuple[str, ...], sort: Any) -> Self:
        return cls(np.zeros((len(items),) * 2), sort, items=items)

    def _compute_scores(self) -> Array:
        half = np.abs(self._theta) / (2 * self._runs)
        near = np.minimum(half, 20)
        log_cosh = np.log1p(2 * np.sinh(near / 2) ** 2) + (half - near)
        return self._theta / 2 - self._runs * log_cosh

    def _pull_back(self, tables: Array) -> Array:
        differences, sums = self._differences_and_sums(tables)
        return (differences - sums * np.tanh(self.vector / (2 * self._runs))) / 2

    def _is_global_maximum(self, data: Rows, ridge: float) -> bool:
        """Check a certificate, since the likelihood is concave in the scores but not in theta.

        Its tangent plane in the scores bounds it from above, and is a sum of one function per
        pair. If each, less its penalty, is concave, then their stationary point is global.
        """
        if not data.complete.all():
            return False
        residual = self._statistic(data) - data.n * self._normaliser.pair_sums(self._position)
        return bool(self._differences_and_sums(residual)[1].min() >= -4 * self._runs * ridge - 1e-9)


class Affinity(FreePairs):
    """GCNS for quicksort, freed from ``p[i, j] + p[j, i] = 1``. This model is noisyrank's own.

    Parameters
    ----------
    theta : DataFrame, or array with `items`
        How strongly the row's item is preferred to the column's. It is antisymmetric.
    affinity : DataFrame or array
        Above 0 where two items tend to be ranked close together. It is symmetric, and is shifted
        to sum to 0, which changes no probability.
    """

    _family = "affinity"

    def __init__(self, theta: Any, affinity: Any, *, items: Iterable[object] | None = None) -> None:
        names, preferences = read_pair_table("theta", theta, items, -1)
        closeness = read_pair_table("affinity", affinity, names, 1)[1]
        Distribution.__init__(self, names, np.concatenate([preferences, centred(closeness)]))
        self._set_sort("quick")

    @property
    def _affinity(self) -> Array:
        return square(np.split(self.vector, 2)[1], len(self._items), 1)

    @property
    def parameters(self) -> dict[str, Any]:
        tables = {"theta": self._theta, "affinity": self._affinity}
        return {name: nested(table, self._items) for name, table in tables.items()}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        parameters = state["parameters"]
        return cls(parameters["theta"], parameters["affinity"], items=state["items"])

    @classmethod
    def _uniform(cls, items: tuple[str, ...], sort: Any) -> Self:
        zeros = np.zeros((len(items),) * 2)
        return cls(zeros, zeros, items=items)

    def _blocks(self) -> list[Block]:
        closeness = pair_block("affinity", self._items)
        return [*super()._blocks(), replace(closeness, sets=one_set(len(closeness)))]

    def _compute_scores(self) -> Array:
        return self._theta / 2 + self._affinity

    def _pull_back(self, tables: Array) -> Array:
        differences, sums = self._differences_and_sums(tables)
        return np.concatenate([differences / 2, sums], axis=-1)
