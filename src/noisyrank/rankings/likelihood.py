"""The one rule for partial rankings: add up the complete orderings that agree with them."""

from __future__ import annotations

import itertools
import math
from abc import ABC, abstractmethod
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array
from scipy.special import gammaln

from noisyrank.data.arrays import Array, distinct_rows
from noisyrank.inference.mixture import Evaluation as Evaluation
from noisyrank.numerics.logs import normalise_runs
from noisyrank.rankings import effort
from noisyrank.rankings.kernels.tails import small_orderings
from noisyrank.rankings.rows import Rows

ALWAYS_LISTED_ITEMS = 7
_MOST_LISTED_CELLS = 6e7


class Evaluable(ABC):
    """What the rule needs of a distribution: the rows that it can evaluate, and at what cost."""

    _items: tuple[str, ...]

    @abstractmethod
    def _evaluate(self, data: Rows) -> Evaluation:
        """Evaluate observations of the kinds that `_handles` accepts."""

    def _takes_tops(self) -> bool:
        """Return whether the family sums over the orders of a top-k list's other items itself."""
        return False

    def _handles(self, data: Rows) -> Array:
        """Return which rows need no listing of their completions."""
        return data.top if self._takes_tops() else data.complete

    def is_normalised_exactly(self) -> bool:
        return True

    def _row_cost(self) -> float:
        """Return the cost of evaluating one ordering, in the units of `effort`."""
        return float(len(self._items) ** 2)

    def _list_costs(self, unranked: Array) -> Array:
        """Return the cost of evaluating top-k lists that leave out so many items."""
        return np.full(len(unranked), self._row_cost())

    def _rows_cost(self, data: Rows) -> float:
        return float(self._list_costs((data.size - data.lengths) * self._handles(data)).sum())

    def _fixed_cost(self, data: Rows) -> float:
        """Return the cost of an evaluation that does not depend on its rows."""
        return 1e5


def log_completions(data: Rows) -> Array:
    """Return the log of the number of complete orderings that agree with each row."""
    starts = np.diff(data.levels, axis=1, prepend=-1) != 0
    places = np.arange(data.levels.shape[1])
    within_tie = places - np.maximum.accumulate(starts * places, axis=1) + 1
    ties = np.log(np.where(data.levels >= 0, within_tie, 1)).sum(axis=1)
    anywhere = gammaln(data.size + 1) - gammaln(data.lengths + 1)
    return ties + np.where(data.below, gammaln(data.size - data.lengths + 1), anywhere)


def _rearrangements(levels: Array, size: int, below: bool, tops: bool) -> Array:
    """Return the column orders that turn one completion of a row into each of them.

    With `tops`, the items that come below the ranked ones all get the column `size` instead.
    """
    groups = np.bincount(levels[levels >= 0]).tolist()
    ranked = sum(groups)
    table = np.zeros((1, 0), dtype=np.int32)
    for group in groups if tops and below else [*groups, size - ranked]:
        inner = small_orderings(group) + table.shape[1]
        table = np.hstack([np.repeat(table, len(inner), axis=0), np.tile(inner, (len(table), 1))])
    if below:
        return np.pad(table, ((0, 0), (0, size - table.shape[1])), constant_values=size)
    layouts = [
        np.argsort([*places, *sorted(set(range(size)) - set(places))])
        for places in itertools.combinations(range(size), ranked)
    ]
    return table[:, np.array(layouts)].reshape(-1, size)


def _list_completions(data: Rows, tops: bool) -> tuple[Array, Array]:
    """Return the completions of every row, padded with -1, and how many each row has."""
    kinds, kind_of = distinct_rows(np.column_stack([data.levels, data.below]))
    tables = [_rearrangements(data.levels[r], data.size, data.below[r], tops) for r in kinds]
    filled = np.pad(data.filled, ((0, 0), (0, 1)), constant_values=-1)
    orders = [order[tables[kind]] for order, kind in zip(filled, kind_of, strict=True)]
    return np.concatenate(orders), np.array([len(part) for part in orders])


class Likelihood:
    """The exact probabilities of rows under the members of one family.

    Rows that the family can't evaluate itself are replaced by lists of their completions. If it
    takes `tops`, only the ranked items are listed of a row whose others come last.
    """

    def __init__(self, data: Rows, handled: Array, tops: bool) -> None:
        self._inner = data
        self._terms: Array | None = None
        if handled.all():
            return
        direct, rest = data.take(handled), data.take(~handled)
        completions, counts = _list_completions(rest, tops)
        first, index = distinct_rows(completions)
        listed = Rows.of_orderings(data.items, completions[first], np.ones(len(first)))
        grow = ((0, 0), (0, data.size - direct.orders.shape[1]))
        self._inner = Rows(
            data.items,
            np.vstack([np.pad(direct.orders, grow, constant_values=-1), listed.orders]),
            np.vstack([np.pad(direct.levels, grow, constant_values=-1), listed.levels]),
            np.concatenate([direct.lengths, listed.lengths]),
            np.concatenate([direct.below, listed.below]),
            np.ones(len(direct) + len(listed)),
        )
        self._rows = np.argsort(~handled, kind="stable")
        self._terms = np.concatenate([np.arange(len(direct)), len(direct) + index])
        self._counts = np.concatenate([np.ones(len(direct), dtype=int), counts])
        self._starts = np.concatenate([[0], np.cumsum(self._counts)])

    @staticmethod
    def _listed(distribution: Evaluable, data: Rows) -> tuple[float, float]:
        """Return the number of completions to list, and a bound on the cost of the distinct."""
        unhandled = ~distribution._handles(data)
        if not unhandled.any():
            return 0.0, 0.0
        unranked = ((data.size - data.lengths) * data.below * distribution._takes_tops())[unhandled]
        logs = data.remember("log completions", lambda: log_completions(data))[unhandled]
        counts = np.exp(np.minimum(logs - gammaln(unranked + 1), 100))
        distinct = min(1.0, math.factorial(min(data.size, 30)) / counts.sum())
        return float(counts.sum()), distinct * float(counts @ distribution._list_costs(unranked))

    @classmethod
    def is_exact(cls, distribution: Evaluable, data: Rows) -> bool:
        """Return whether every row can be evaluated exactly at a bearable cost."""
        total, cost = cls._listed(distribution, data)
        bearable = total * data.size <= _MOST_LISTED_CELLS and cost <= effort.LISTING
        small = data.size <= ALWAYS_LISTED_ITEMS
        return (small or bearable) and distribution.is_normalised_exactly()

    @classmethod
    def cost(cls, distribution: Evaluable, data: Rows) -> float:
        """Return the rough nanoseconds of one exact evaluation."""
        total, cost = cls._listed(distribution, data)
        return distribution._rows_cost(data) + cost + 10 * total + distribution._fixed_cost(data)

    @classmethod
    def of(cls, distribution: Evaluable, data: Rows) -> Likelihood:
        handled, tops = distribution._handles(data), distribution._takes_tops()
        return data.remember((handled.tobytes(), tops), lambda: cls(data, handled, tops))

    def _summed(self, inner_logs: Array) -> tuple[Array, Array]:
        """Return each row's total over its completions, and their shares of it."""
        totals, shares = normalise_runs(inner_logs[self._terms], self._starts)
        logs = np.empty(len(totals))
        logs[self._rows] = totals
        return logs, shares

    def evaluate(self, distribution: Evaluable) -> Evaluation:
        inner_logs, inner_gradient = distribution._evaluate(self._inner)
        if self._terms is None:
            return inner_logs, inner_gradient
        logs, shares = self._summed(inner_logs)
        return logs, lambda weights: inner_gradient(self._spread(shares, weights))

    def _spread(self, shares: Array, weights: Array) -> Array:
        spread = shares * np.repeat(weights[self._rows], self._counts)
        return np.bincount(self._terms, spread, len(self._inner))  # type: ignore[arg-type]

    def expected(self, distribution: Evaluable, weights: Array) -> Rows:
        """Return rows that the family handles, each with the weight that it has in expectation."""
        if self._terms is not None:
            shares = self._summed(distribution._evaluate(self._inner)[0])[1]
            weights = self._spread(shares, weights)
        return self._inner.with_weights(weights)

    def shares(self, distribution: Evaluable) -> csr_array:
        """Return the chance of each of the `expected` rows, given each row of a listed sample."""
        shares = self._summed(distribution._evaluate(self._inner)[0])[1]
        return csr_array((shares, (np.repeat(self._rows, self._counts), self._terms)))

    def renamed(self, distribution: Evaluable, renamings: Array) -> Array:
        """Return the rows' log-probabilities under each renaming of the items, in one pass."""
        copies = self._inner.take(np.tile(np.arange(len(self._inner)), len(renamings)))
        codes = np.pad(renamings, ((0, 0), (0, 1)), constant_values=-1).astype(np.int32)
        orders = codes[:, self._inner.orders].reshape(copies.orders.shape)
        logs = distribution._evaluate(replace(copies, orders=orders))[0].reshape(len(codes), -1)
        return logs if self._terms is None else np.array([self._summed(one)[0] for one in logs])
