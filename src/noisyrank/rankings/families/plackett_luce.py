"""The Plackett-Luce model."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import expit

from noisyrank.data.arrays import Array, frozen
from noisyrank.errors import NoisyRankError
from noisyrank.inference.layout import Block, one_set
from noisyrank.numerics.luce import (
    add_luce_information,
    choice_sets,
    luce_ranks,
    luce_rows,
    luce_rows_in_logs,
)
from noisyrank.rankings import effort
from noisyrank.rankings.centres import order_by
from noisyrank.rankings.diagnosis import strong_components
from noisyrank.rankings.distribution import Marginals, centred, sorted_by
from noisyrank.rankings.family import Objective, SinglePass, Starts
from noisyrank.rankings.rows import Rows

_WIDEST = 500.0  # a range of log-worths whose ratios a double can still hold


class PlackettLuce(SinglePass):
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
        self.vector = frozen(centred(self.vector))

    @property
    def parameters(self) -> dict[str, Any]:
        shares = self._worths() / self._worths().sum()
        return {
            "log_worths": dict(zip(self._items, self.vector.tolist(), strict=True)),
            "worths": dict(zip(self._items, shares.tolist(), strict=True)),
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        return cls({item: state["parameters"]["log_worths"][item] for item in state["items"]})

    @classmethod
    def _uniform(cls, items: tuple[str, ...], sort: Any) -> Self:
        return cls(dict.fromkeys(items, 0.0))

    def _blocks(self) -> list[Block]:
        return [Block("log_worth", self._items, sets=one_set(len(self._items)), scores=True)]

    def _worths(self) -> Array:
        return np.exp(self.vector - self.vector.max())

    def consensus_codes(self) -> tuple[Array, bool]:
        return order_by(-self.vector, self._items, 1e-5)

    def _handles(self, data: Rows) -> Array:
        return np.ones(len(data), dtype=bool)

    def _row_cost(self) -> float:
        return 8.0 * len(self._items)

    def _pass(self, data: Rows, weights: Array) -> tuple[Array, Array]:
        weights = weights if len(weights) else data.weights
        rows = data.lengths, data.below
        if np.ptp(self.vector) > _WIDEST:
            return luce_rows_in_logs(
                data.orders, data.levels, *rows, np.array(self.vector), weights
            )
        levels = data.levels if data.tied.any() else None
        return luce_rows(data.orders, levels, *rows, self._worths(), weights)

    def _objective(self, data: Rows) -> Objective:
        """Where choices far outnumber the sets of items, sum over the sets S instead of the rows.

        The log-likelihood is ``wins @ log(worths) - sum(count[S] * log(sum(worths[S])))``.
        """
        by_rows = super()._objective(data)
        if data.tied.any() or 4 << data.size > int(data.lengths.sum()):
            return by_rows
        wins, counts = choice_sets(data.orders, data.lengths, data.below, data.weights, data.size)
        sets = np.flatnonzero(counts)
        counts, members = counts[sets], (sets[:, None] >> np.arange(data.size) & 1).astype(float)

        def by_sets(other: PlackettLuce) -> tuple[float, Array]:
            if np.ptp(other.vector) > _WIDEST:
                return by_rows(other)
            totals = members @ (worths := other._worths())
            value = wins @ np.log(worths) - counts @ np.log(totals)
            return float(value), wins - worths * (counts / totals @ members)

        return by_sets

    def _in_full(self, data: Rows) -> tuple[Array, Array] | None:
        """Return orders and levels that list the trailing items, unless that is the slower way."""
        lengths = np.where(data.below, data.size, data.lengths)
        if (
            np.ptp(self.vector) > _WIDEST / 2
            or lengths @ lengths > 50 * data.size * data.lengths.sum()
        ):
            return None
        if (lengths == data.lengths).all():
            return data.orders, data.levels
        return data.filled, np.take_along_axis(data.item_levels, data.filled, axis=1)

    def _information(self, data: Rows) -> Array | None:
        if (rows := self._in_full(data)) is None:
            return None
        orders, table = np.where(rows[1] < 0, -1, rows[0]), np.zeros((data.size, data.size))
        tied = data.tied.any() or rows[1] is not data.levels
        for part in effort.calls(len(data), 2.0 * orders.shape[1] ** 2):
            some, levels, weights = (
                orders[part],
                rows[1][part] if tied else None,
                data.weights[part],
            )
            add_luce_information(some, levels, self._worths(), weights, some, table)
        return table

    def _row_scores(self, data: Rows) -> csr_array | None:
        """Give each row separate items, so that one gradient holds those of all rows."""
        if (rows := self._in_full(data)) is None:
            return None
        shown = rows[1] >= 0
        lengths, items = shown.sum(axis=1), rows[0][shown]
        copies = (np.cumsum(shown).reshape(shown.shape) - 1).astype(np.int32)
        apart, ones = np.zeros(len(data), dtype=bool), np.ones(len(data))
        slopes = luce_rows(copies, rows[1], lengths, apart, self._worths()[items], ones)[1]
        return csr_array((slopes, items, np.append(0, np.cumsum(lengths))), (len(data), data.size))

    def draw(self, n: int, rng: np.random.Generator) -> Array:
        arrivals = np.log(rng.standard_exponential((n, len(self._items)))) - self.vector
        return arrivals.argsort(axis=1).astype(np.int32)

    def draw_among(self, shown: Array, rng: np.random.Generator) -> Array:
        return sorted_by(np.log(rng.standard_exponential(shown.shape)) - self.vector[shown], shown)

    def _compute_marginals(self) -> Marginals:
        pairs = expit(self.vector[:, None] - self.vector)
        np.fill_diagonal(pairs, 0)
        return Marginals(pairs, luce_ranks(self.vector))

    def _starts(self, data: Rows, time_limit: float) -> Starts:
        wins, losses = data.precedences.sum(axis=1), data.precedences.sum(axis=0)
        return Starts([self.at(centred(np.log((wins + 1) / (losses + 1))))])

    def _curvature(self, data: Rows) -> Array:
        """An item's information is about the number of places that it won."""
        if data.complete.all():
            return np.full(data.size, 0.7 * data.n + 0.1)
        weights = np.repeat(data.weights, data.orders.shape[1])
        return 0.7 * np.bincount(data.orders.ravel() + 1, weights, data.size + 1)[1:] + 0.1

    def _has_finite_maximum(self, data: Rows, ridged: bool) -> bool:
        return len(strong_components(data)) == 1

    def _is_global_maximum(self, data: Rows, ridge: float) -> bool:
        """The likelihood is concave with ties too: it is a marginal of log-concave Gumbel noise."""
        return True
