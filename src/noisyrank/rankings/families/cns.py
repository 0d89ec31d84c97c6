"""The conjunctive noisy sorting model: Mallows with the position weights of a sort."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np

from noisyrank.data.arrays import Array
from noisyrank.rankings import effort
from noisyrank.rankings.centres import gap_warnings, kemeny_centre, rough_dispersion
from noisyrank.rankings.families.centred import OneTheta
from noisyrank.rankings.families.pair_scored import PairScored
from noisyrank.rankings.family import Objective, Starts
from noisyrank.rankings.kernels.inversions import node_moments, stage_nodes
from noisyrank.rankings.likelihood import Likelihood
from noisyrank.rankings.rows import Rows
from noisyrank.sorting.algorithms import Sort
from noisyrank.sorting.weights import PositionWeights

_NUDGE = 1e-6


def input_orders(n_items: int) -> float:
    """Return K!, the number of runs whose probabilities the conjunctive models multiply."""
    return float(math.factorial(min(n_items, 170)))


class CNS(OneTheta, PairScored):
    """A sort is run on every input order, and each comparison is right with probability p [1]_.

    Parameters
    ----------
    centre : list of names
        The true ordering, best first.
    theta : float
        ``K! * logit(p)`` for K items, at least 0. It stays representable where p does not.
    sort : {"insertion", "quick", "merge", "heap"}, function or PositionWeights
    items : list of names, optional
        The order in which tables list the items. By default, the centre's.

    References
    ----------
    .. [1] El Mesaoudi-Paul, Hüllermeier and Busa-Fekete (2018). Ranking distributions based on
       noisy sorting. International Conference on Machine Learning.
    """

    _family = "cns"

    def __init__(
        self,
        centre: Sequence[object],
        theta: float,
        sort: str | Sort | PositionWeights = "insertion",
        *,
        items: Iterable[object] | None = None,
    ) -> None:
        super().__init__(centre, theta, items=items)
        self._set_sort(sort)
        self.sort_runs = input_orders(len(self._items))

    @property
    def model(self) -> str:
        return f"cns-{self._sort.sort}"

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        centre, theta = state["parameters"]["centre"], state["parameters"]["theta"]
        return cls(centre, theta, cls._saved_sort(state), items=state["items"])

    @classmethod
    def _uniform(cls, items: tuple[str, ...], sort: Any) -> Self:
        return cls(items, 0.0, sort)

    def _inverted(self) -> Array:
        place = self.centre_codes.argsort()
        return place[:, None] > place

    def _compute_scores(self) -> Array:
        return -self.vector[0] * self._inverted()

    def _pull_back(self, tables: Array) -> Array:
        return -tables[..., self._inverted()].sum(axis=-1, keepdims=True)

    def _typical_weight(self, theta: float) -> float:
        """Return the mean weight of a pair of positions, were its gap to fall off at this rate."""
        a, b = np.triu_indices(len(self._items), 1)
        return float(np.average(self._position[a, b], weights=np.exp(-theta * (b - a - 1) / 2)))

    def _curvature(self, data: Rows) -> Array:
        weight = self._typical_weight(self.vector[0])
        thetas = np.full(data.size - 1, self.vector[0] * weight)
        variance = node_moments(stage_nodes(data.size), thetas)[2].sum()
        return np.array([data.n * variance * weight**2])

    def _objective(self, data: Rows) -> Objective:
        """A pass back over all orderings takes as long as three forward, so use two of those."""
        if self._fixed_cost(data) < effort.STEP:
            return super()._objective(data)
        likelihood = Likelihood.of(self, data)

        def objective(other: CNS) -> tuple[float, Array]:
            sides = (other.at(other.vector + step) for step in (-_NUDGE, _NUDGE))
            low, high = (likelihood.evaluate(side)[0] @ data.weights for side in sides)
            return float(low + high) / 2, np.array([high - low]) / (2 * _NUDGE)

        return objective

    def _centre_table(self, data: Rows) -> Array | None:
        return self._statistic(data) if data.complete.all() else None

    def _starts(self, data: Rows, time_limit: float) -> Starts:
        complete = data.complete.all()
        table = self._statistic(data) if complete else data.precedences
        found = kemeny_centre(table, self._items, time_limit)
        theta = rough_dispersion(data, found.order)
        start = self._recentred(found.order).at(np.array([theta / self._typical_weight(theta)]))
        if not complete:
            return Starts([start], proven=False)
        return Starts([start], found.optimal, found.unique, True, gap_warnings(found))
