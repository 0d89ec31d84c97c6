"""The stagewise models: each place is a choice that depends on what has been placed before."""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, ClassVar, Self, cast

import numpy as np
import pandas as pd
from scipy.special import softmax

from noisyrank.data.arrays import Array, frozen
from noisyrank.errors import NoisyRankError, emit
from noisyrank.inference.layout import Block, Layout, one_set
from noisyrank.inference.problem import Product
from noisyrank.rankings import effort
from noisyrank.rankings.diagnosis import strong_components
from noisyrank.rankings.distribution import Marginals
from noisyrank.rankings.families.pair_scored import simulated_marginals
from noisyrank.rankings.families.pair_tables import nested, read_table
from noisyrank.rankings.family import SinglePass
from noisyrank.rankings.kernels import stages
from noisyrank.rankings.likelihood import Likelihood
from noisyrank.rankings.rows import Rows

_SUMMED_ITEMS = 14  # the most whose marginals are exact
_WHITENED = 700  # the most parameters whose whole information guides a search
_MOST_SCORES = 20_000_000
_NUDGE = 1e-6
_WIDEST = 280.0  # a utility whose products with others a double can still hold


@lru_cache(maxsize=32)
def _cells(size: int, tables: int) -> Array:
    """Return where each parameter is in the kernels' flattened table.

    No item follows itself, and the last place leaves no choice, so those cells hold none.
    """
    others, places = ~np.eye(size, dtype=bool), np.ones((size, size), dtype=bool)
    places[-1] = False
    return np.flatnonzero(np.vstack([places[:1], *[others, others, others, places][:tables]]))


@lru_cache(maxsize=32)
def _layout(items: tuple[str, ...], tables: tuple[str, ...]) -> Layout:
    size, blocks = len(items), [Block("theta", items, sets=one_set(len(items)))]
    which, cell = np.divmod(_cells(size, len(tables))[size:] - size, size**2)
    for number, name in enumerate(tables):
        rows, columns = np.divmod(cell[which == number], size)
        heads = [f"place {t}" for t in range(1, size)] if name == "place" else items
        subjects = tuple(heads[row] for row in rows), tuple(items[i] for i in columns)
        blocks.append(Block(name, *subjects, sets=rows, penalised=True))
    return Layout(blocks)


class Stagewise(SinglePass):
    """Each place goes to a remaining item in proportion to ``exp(utility)``."""

    _tables: ClassVar[tuple[str, ...]]
    _evaluations = 600
    _simulated_unasked = False
    _drawn_slopes = range(11, 45)

    def __init__(self, theta: Mapping[Any, float] | pd.Series, *tables: Any) -> None:
        if not isinstance(theta, Mapping | pd.Series):
            raise NoisyRankError("Give theta as a dict or Series, from item to number.")
        super().__init__(theta.keys(), [value for _, value in theta.items()])
        items = self._items
        named = zip(self._tables, tables, strict=True)
        read = (read_table(name, table, items, name == "place") for name, table in named)
        super().__init__(items, np.vstack([self.vector, *read]).ravel()[self._cells])
        centred = self.layout.centred(self.vector)
        if np.abs(centred - self.vector).max() > 1e-12:  # else keep every bit, as saving needs
            self.vector = frozen(centred)

    @property
    def n_parameters(self) -> int:
        """The number of identifiable parameters: fewer than the tables hold, since they overlap."""
        size, count = len(self._items), self.layout.n_free
        if len(self._tables) == 1:
            return count
        # theta, and a constant down a column of after, next or first, are special cases of place.
        return {2: 1, 3: 5, 4: 22}.get(size, count - 4 * (size - 1))

    @property
    def _cells(self) -> Array:
        return _cells(len(self._items), len(self._tables))

    @property
    def _shape(self) -> tuple[int, int]:
        return 1 + len(self._tables) * len(self._items), len(self._items)

    def _table(self, placed: float = -np.inf) -> Array:
        """Return the kernels' table in logs, where an item that is placed gains `placed`."""
        table = np.zeros(self._shape)
        table.ravel()[self._cells] = self.vector
        np.fill_diagonal(table[1 : 1 + len(self._items)], placed)
        return table

    def _prepare(self) -> tuple[Array, bool]:
        table, size = self._table(0.0), len(self._items)
        sizes = np.abs(table)
        widest = sizes[: 1 + size].sum(axis=0).max() + 3 * sizes[1 + size :].max(initial=0)
        np.fill_diagonal(table[1 : 1 + size], -np.inf)
        return (table, True) if widest > _WIDEST else (np.exp(table), False)

    @property
    def _prepared(self) -> tuple[Array, bool]:
        return self._remember("table", self._prepare)

    @property
    def parameters(self) -> dict[str, Any]:
        table, items = self._table(0.0), self._items
        found: dict[str, Any] = {"theta": dict(zip(items, table[0].tolist(), strict=True))}
        for name, part in zip(self._tables, np.split(table[1:], len(self._tables)), strict=True):
            rows = nested(part, items)
            if name == "place":
                rows = {str(place): row for place, row in enumerate(rows.values(), 1)}
            found[name] = rows
        return found

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        given = state["parameters"]
        theta = {item: given["theta"][item] for item in state["items"]}
        return cls(theta, *(given[name] for name in cls._tables))

    @classmethod
    def _uniform(cls, items: tuple[str, ...], sort: Any) -> Self:
        return cls(dict.fromkeys(items, 0.0), *np.zeros((len(cls._tables), len(items), len(items))))

    @property
    def layout(self) -> Layout:
        return _layout(self._items, self._tables)

    def _blocks(self) -> list[Block]:
        return list(self.layout.blocks)

    # What a first choice says of the rest

    def transfer_probabilities(self) -> pd.DataFrame:
        """Return the chance that the column's item comes second, if the row's comes first."""
        table, size = self._table(), len(self._items)
        utilities = table[0] + table[1 : 1 + size]
        if len(self._tables) > 1:
            follows, first, place = np.split(table[1 + size :], 3)
            utilities += follows + first + place[1]
        return pd.DataFrame(softmax(utilities, axis=1), list(self._items), list(self._items))

    def first_probabilities(self) -> pd.Series:
        """Return each item's chance of coming first."""
        table = self._table()
        place = table[1 + 3 * len(self._items)] if len(self._tables) > 1 else 0.0
        return pd.Series(softmax(table[0] + place), list(self._items))

    def ranks_given_first(self) -> pd.DataFrame:
        """Return the expected rank of the column's item, if the row's comes first.

        The table's ``attrs`` hold ``exact`` and ``standard_error``: above 14 items it is simulated.
        """
        means, error = self.mean_ranks_by_first()
        table = pd.DataFrame(means, list(self._items), list(self._items), copy=True)
        table.attrs.update(exact=error == 0, standard_error=error)
        if error:
            emit([f"These ranks are simulated, with standard errors up to {error:.2g}."])
        return table

    def mean_ranks_by_first(self) -> tuple[Array, float]:
        """Return the values of `ranks_given_first`, and their largest standard error."""
        return self._remember("by first", self._mean_ranks_by_first)

    def _mean_ranks_by_first(self) -> tuple[Array, float]:
        size, rng = len(self._items), np.random.default_rng(0)
        if size <= _SUMMED_ITEMS:
            return self._given_first()[1] @ np.arange(1.0, size + 1), 0.0
        count = effort.affordable(effort.SECOND, size**3, 200, 20_000)
        means, spread = np.empty((size, size)), 0.0
        for first in range(size):
            ranks = self._draw(count, rng, first).argsort(axis=1) + 1
            means[first], spread = ranks.mean(axis=0), max(spread, ranks.std(axis=0).max())
        return means, float(max(spread, 1 / count) / count**0.5)

    def _given_first(self) -> Array:
        """Return the pairwise and the rank probabilities, for each first choice."""

        def compute() -> Array:
            size, table = len(self._items), self._table()
            both = np.zeros((2, size, size, size))
            for first in range(size):
                stages.marginals_given_first(table, first, both[0, first], both[1, first])
            return both

        return self._remember("given first", compute)

    def _marginals_cost(self) -> float:
        size = len(self._items)
        return np.inf if size > _SUMMED_ITEMS else 3e5 + 3.0 * size**3 * 2.0**size

    def _compute_marginals(self) -> Marginals:
        size = len(self._items)
        if size > _SUMMED_ITEMS:
            count = effort.affordable(0.4 * effort.STEP, size**2, 4096, 65536)
            return simulated_marginals(self.draw(count, np.random.default_rng(0)), count)
        pairs, ranks = np.tensordot(self.first_probabilities(), self._given_first(), (0, 1))
        return Marginals(pairs.clip(0, 1), ranks.clip(0, 1))

    # Probabilities

    def _parts(self, rows: int, work: float = 1.0) -> list[slice]:
        return effort.calls(max(rows, 1), work * len(self._items) ** 2)

    def _sum(
        self, orders: Array, lengths: Array, weights: Array, tables: int, variances: bool = False
    ) -> tuple[Array, Array]:
        """Return the rows' log-probabilities, and no gradient, their total, or that of each."""
        sums, logs = np.zeros((tables, *self._shape)), []
        for part in self._parts(len(orders)):
            rows = orders[part], lengths[part], weights[part]
            target = sums[part] if tables > 1 else sums
            logs.append(stages.stage_rows(*self._prepared, *rows, target, variances))
        return np.concatenate(logs), sums.reshape(tables, math.prod(self._shape)).take(
            self._cells, 1
        )

    def _takes_tops(self) -> bool:
        return True

    def _row_cost(self) -> float:
        return 20.0 * len(self._items) + len(self._items) ** 2

    def _fixed_cost(self, data: Rows) -> float:
        return 1e5 + 200.0 * len(self.vector)  # most of it the optimiser's

    def _pass(self, data: Rows, weights: Array) -> tuple[Array, Array]:
        if not len(weights):
            return self._sum(data.orders, data.lengths, data.weights, 0)
        logs, gradients = self._sum(data.orders, data.lengths, weights, 1)
        return logs, gradients[0]

    def _log_scores(self, orders: Array) -> Array:
        return self._whole(orders, 0)[0]

    def _features(self, orders: Array) -> Array:
        return self._whole(orders, len(orders))[1]

    def _features_cost(self) -> float:
        return self._row_cost()

    def _whole(self, orders: Array, tables: int) -> tuple[Array, Array]:
        count, size = orders.shape
        orders = np.ascontiguousarray(orders, dtype=np.int32)
        return self._sum(orders, np.full(count, size), np.ones(count), tables)

    def _draw(self, n: int, rng: np.random.Generator, first: int | None = None) -> Array:
        size = len(self._items)
        orders = np.full((n, size), first or 0, dtype=np.int32)
        for part in self._parts(n, 4):
            uniforms = rng.random((len(orders[part]), size - (first is not None)))
            stages.draw_stages(*self._prepared, orders[part], uniforms)
        return orders

    def draw(self, n: int, rng: np.random.Generator) -> Array:
        return self._draw(n, rng)

    # Fitting

    def _row_scores(self, data: Rows) -> Array | None:
        if not data.top.all():
            return None
        return self._sum(data.orders, data.lengths, np.ones(len(data)), len(data))[1]

    def _information(self, data: Rows) -> Array | None:
        """Over listed ties, it is that of their completions less the variance of those scores."""
        if data.top.all():
            return self._summed_information(data.orders, data)
        likelihood = Likelihood.of(self, data)
        rows = likelihood.expected(self, data.weights)
        if len(rows) * len(self.vector) > _MOST_SCORES:
            return None
        means = likelihood.shares(self) @ (scores := cast(Array, self._row_scores(rows)))
        missing = (scores.T * rows.weights) @ scores - (means.T * data.weights) @ means
        return self._summed_information(rows.orders, rows) - missing

    def _product(self, data: Rows) -> Product | None:
        """Difference the gradient. So short a step changes the table's exponentials linearly."""
        table, in_logs = self._prepared
        if in_logs or not data.top.all() or len(self._parts(len(data))) > 1:
            return None
        cells, rows = self._cells, (data.orders, data.lengths, data.weights)
        held, gradient = table.ravel()[cells], self._pass(data, data.weights)[1]
        moved = table.copy()

        def product(direction: Array) -> Array:
            step, sums = _NUDGE / max(np.abs(direction).max(), 1e-100), np.zeros((1, *table.shape))
            moved.ravel()[cells] = held * (1 + step * direction)
            stages.stage_rows(moved, False, *rows, sums, False)
            return (gradient - sums.take(cells)) / step

        return product

    def _has_quick_information(self, data: Rows, patience: float) -> bool:
        slow = self.layout.size * Likelihood.cost(self, data) > effort.STAGE * patience
        return bool(data.top.all()) or not slow

    def _summed_information(self, orders: Array, data: Rows) -> Array:
        features, size = self._shape
        sums = np.zeros((features, features, size * size))
        for part in self._parts(len(data), size**2):
            rows = orders[part], data.lengths[part], data.weights[part]
            stages.add_information(*self._prepared, *rows, sums)
        half = sums.reshape(features, features, size, size).swapaxes(1, 2)
        half = half.reshape(features * size, -1)[np.ix_(self._cells, self._cells)]
        return half + half.T

    def _curvature(self, data: Rows) -> Array:
        """Return the information, with each tie or subset completed in one arbitrary way."""
        orders = data.orders
        if not data.top.all():
            orders = data.random_completions(np.random.default_rng(0))
        if len(self.vector) <= _WHITENED:
            return self._summed_information(orders, data)
        return self._sum(orders, data.lengths, data.weights, 1, variances=True)[1][0]

    def _has_finite_maximum(self, data: Rows, ridged: bool) -> bool | None:
        """The ridge leaves theta free, which runs away just where Plackett-Luce's worths do."""
        return len(strong_components(data)) == 1 if ridged else None

    def _is_global_maximum(self, data: Rows, ridge: float) -> bool:
        return bool(data.top.all())


class Contextual(Stagewise):
    """Repeated choice in which each item that has been placed changes the utilities of the rest.

    With h[1] to h[t] placed, item i has the utility ``theta[i] + sum(after[h[s], i])``. This is
    contextual repeated selection at full rank [1]_.

    Parameters
    ----------
    theta : dict or Series
        Each item's own utility.
    after : DataFrame, dict of rows, or array in the order of `theta`
        What the column's item gains once the row's has been placed. The diagonal is not used.
        `theta` and each row are shifted to mean 0, which changes no probability.

    References
    ----------
    .. [1] Seshadri, Ragain and Ugander (2020). Learning Rich Rankings. NeurIPS 33.
    """

    _family, _tables = "contextual", ("after",)

    def __init__(self, theta: Mapping[Any, float] | pd.Series, after: Any) -> None:
        super().__init__(theta, after)


class Sequential(Stagewise):
    """`Contextual`, with effects of the latest choice, the first choice and the place.

    With h[1] to h[t] placed, item i has the utility ``theta[i] + sum(after[h[s], i]) +
    next[h[t], i] + first[h[1], i] + place[t + 1, i]``. This model is noisyrank's own.

    Parameters
    ----------
    theta, after
        As in `Contextual`.
    next, first : DataFrame, dict of rows, or array
        What the column's item gains directly after the row's, and whenever the row's came first.
    place : DataFrame, dict of rows, or array
        What the column's item gains at each place, numbered from 1. The last row is not used.
    """

    _family, _tables = "sequential", ("after", "next", "first", "place")

    def __init__(
        self, theta: Mapping[Any, float] | pd.Series, after: Any, next: Any, first: Any, place: Any
    ) -> None:
        super().__init__(theta, after, next, first, place)
