"""The Plackett-Luce model."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit

from noisyrank.data.arrays import Array, frozen
from noisyrank.errors import NoisyRankError
from noisyrank.models.centres import order_by
from noisyrank.models.diagnosis import strong_components
from noisyrank.models.distribution import (
    Distribution,
    Evaluation,
    Marginals,
    Objective,
    Starts,
    centred,
)
from noisyrank.models.sample import Sample
from noisyrank.numerics.luce import luce_ranks, luce_rows, luce_rows_in_logs

_WIDEST = 500.0  # a range of log-worths whose ratios a double can still hold


class PlackettLuce(Distribution):
    """Each place goes to one of the remaining items, in proportion to its worth [1]_.

    Parameters
    ----------
    log_worths : dict or Series
        The natural logarithm of each item's worth. They are shifted to mean 0.

    References
    ----------
    .. [1] Plackett (1975). Applied Statistics 24, 193-202.
    """

    _family = "plackett-luce"

    def __init__(self, log_worths: Mapping[Any, float] | pd.Series) -> None:
        if not isinstance(log_worths, Mapping | pd.Series):
            raise NoisyRankError("Give log_worths as a dict or Series, from item to number.")
        super().__init__(log_worths.keys(), [value for _, value in log_worths.items()])
        self._vector = frozen(centred(self._vector))

    @property
    def parameters(self) -> dict[str, Any]:
        shares = self._worths() / self._worths().sum()
        return {
            "log_worths": dict(zip(self._items, self._vector.tolist(), strict=True)),
            "worths": dict(zip(self._items, shares.tolist(), strict=True)),
        }

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        return cls({item: state["parameters"]["log_worths"][item] for item in state["items"]})

    @classmethod
    def _uniform(cls, items: tuple[str, ...], sort: Any) -> Self:
        return cls(dict.fromkeys(items, 0.0))

    def _labels(self) -> list[tuple[str, tuple[str, ...]]]:
        return [("log_worth", (item,)) for item in self._items]

    def _gauge(self) -> Array:
        return np.ones((len(self._items), 1))

    def _worths(self) -> Array:
        return np.exp(self._vector - self._vector.max())

    def _consensus(self) -> tuple[Array, bool]:
        return order_by(-self._vector, self._items, 1e-5)

    def _handles(self, sample: Sample) -> Array:
        return np.ones(len(sample), dtype=bool)

    def _row_cost(self) -> float:
        return 8.0 * len(self._items)

    def _rows(self, sample: Sample, weights: Array) -> tuple[Array, Array]:
        rows = sample.orders, sample.levels, sample.lengths, sample.below
        if np.ptp(self._vector) > _WIDEST:
            return luce_rows_in_logs(*rows, np.array(self._vector), weights)
        return luce_rows(*rows, self._worths(), weights)

    def _evaluate(self, sample: Sample) -> Evaluation:
        return self._rows(sample, sample.weights)[0], lambda weights: self._rows(sample, weights)[1]

    def _objective(self, sample: Sample) -> Objective:
        def objective(other: PlackettLuce) -> tuple[float, Array]:
            logs, gradient = other._rows(sample, sample.weights)
            return float(logs @ sample.weights), gradient

        return objective

    def _draw(self, n: int, rng: np.random.Generator) -> Array:
        arrivals = np.log(rng.standard_exponential((n, len(self._items)))) - self._vector
        return arrivals.argsort(axis=1).astype(np.int32)

    def _compute_marginals(self) -> Marginals:
        pairs = expit(self._vector[:, None] - self._vector)
        np.fill_diagonal(pairs, 0)
        return Marginals(pairs, luce_ranks(self._vector))

    def _starts(self, sample: Sample, time_limit: float) -> Starts:
        wins, losses = sample.precedences.sum(axis=1), sample.precedences.sum(axis=0)
        return Starts([self._at(centred(np.log((wins + 1) / (losses + 1))))])

    def _curvature(self, sample: Sample) -> Array:
        """An item's information is about the number of places that it won."""
        weights = np.repeat(sample.weights, sample.orders.shape[1])
        return 0.7 * np.bincount(sample.orders.ravel() + 1, weights, sample.size + 1)[1:] + 0.1

    def _has_finite_maximum(self, sample: Sample) -> bool:
        return len(strong_components(sample)) == 1

    def _is_global_maximum(self, sample: Sample, ridge: float) -> bool:
        """The likelihood is concave with ties too: it is a marginal of log-concave Gumbel noise."""
        return True
