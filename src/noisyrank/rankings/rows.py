"""Rankings as the models see them: distinct, weighted, and with unranked items resolved."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from noisyrank.data.arrays import Array, row_counts
from noisyrank.data.rankings import Rankings, has_tie
from noisyrank.errors import NoisyRankError, listing
from noisyrank.numerics.memory import check_memory
from noisyrank.rankings.kernels.pair_sums import precedences

T = TypeVar("T")


def shares_of(wins: Array, losses: Array) -> Array:
    """Return the share of wins, or a half where there was no contest."""
    met = wins + losses
    return np.divide(wins, met, out=np.full_like(met, 0.5), where=met > 0)


@dataclass(frozen=True, eq=False)
class Rows:
    """Weighted observations. `orders` and `levels` are padded with -1 after `lengths` entries."""

    items: tuple[str, ...]
    orders: Array
    levels: Array
    lengths: Array
    below: Array  # per row: whether its unranked items come last
    weights: Array
    _shared: dict[Hashable, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, data: Rankings, items: tuple[str, ...] | None = None) -> Rows:
        """Return the distinct observations of `data`, coded by `items` if those are given."""
        orders, levels = np.array(data.orders), np.array(data.levels)
        if items is not None and items != data.items:
            codes = {name: code for code, name in enumerate(items)}
            if unknown := [name for name in data.items if name not in codes]:
                raise NoisyRankError(f"The model does not know the items {listing(unknown)}.")
            orders = np.array([*map(codes.get, data.items), -1], dtype=np.int32)[orders]
            data = replace(data, items=items, orders=orders)
        size, lengths = len(data.items), data.lengths.copy()
        below = np.full(len(orders), data.unranked_below()) | (lengths == size)
        if data.tied.any():  # a last tie that holds all the other items says no more than top-k
            last = (levels == levels.max(axis=1, keepdims=True)) & (lengths == size)[:, None]
            last &= last.sum(axis=1, keepdims=True) > 1
            orders[last], levels[last] = -1, -1
            lengths -= last.sum(axis=1)
        if (nearly := np.flatnonzero(below & (lengths == size - 1))).size:
            grow = ((0, 0), (0, size - orders.shape[1]))
            orders, levels = (np.pad(x, grow, constant_values=-1) for x in (orders, levels))
            orders[nearly, -1] = size * (size - 1) // 2 - orders[nearly, :-1].sum(axis=1)
            levels[nearly, -1] = levels[nearly, -2] + 1
            lengths[nearly] = size
        return cls(data.items, orders, levels, lengths, below, data.merged_weights.copy())

    @classmethod
    def of_orderings(cls, items: tuple[str, ...], orders: Array, weights: Array) -> Rows:
        """Return complete orderings, or top-k lists that are padded with -1, as a sample."""
        orders = np.ascontiguousarray(orders, dtype=np.int32)
        levels = np.where(orders < 0, orders, np.arange(orders.shape[1], dtype=np.int32))
        lengths, below = row_counts(orders >= 0), np.ones(len(orders), dtype=bool)
        return cls(items, orders, levels, lengths, below, weights)

    def __len__(self) -> int:
        return len(self.orders)

    def __reduce__(self) -> tuple[Any, ...]:
        return Rows, (self.items, *self._columns())

    def _columns(self) -> tuple[Array, Array, Array, Array, Array]:
        return self.orders, self.levels, self.lengths, self.below, self.weights

    def remember(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Compute something that does not depend on the weights once for these observations."""
        if key not in self._shared:
            self._shared[key] = compute()
        return self._shared[key]

    def with_weights(self, weights: Array) -> Rows:
        return replace(self, weights=weights)

    def renamed(self, items: tuple[str, ...]) -> Rows:
        return replace(self, items=items)

    def take(self, rows: Array) -> Rows:
        orders, levels, lengths, below, weights = (values[rows] for values in self._columns())
        return Rows(self.items, orders, levels, lengths, below, weights)

    def live(self) -> Rows:
        """Return the observations that have any weight."""
        return self if self.weights.all() else self.take(self.weights > 0)

    @property
    def size(self) -> int:
        """The number of items."""
        return len(self.items)

    @cached_property
    def n(self) -> float:
        return float(self.weights.sum())

    @property
    def tied(self) -> Array:
        """Whether each row holds a tie."""
        return self.remember("tied", lambda: has_tie(self.levels, self.lengths))

    @property
    def top(self) -> Array:
        """Whether each row is the beginning of an ordering: top-k or complete, without ties."""
        return self.remember("top", lambda: self.below & ~self.tied)

    @property
    def complete(self) -> Array:
        """Whether each row is a whole ordering."""
        return self.top & (self.lengths == self.size)

    @cached_property
    def precedences(self) -> Array:
        """The weight of the rows that are known to put item i before item j."""
        check_memory(8 * self.size**2, f"A table of the pairs of {self.size:,} items", "Use fewer.")
        return precedences(*self._columns(), self.size)

    @cached_property
    def pair_shares(self) -> Array:
        """How often i precedes j where their order is known; a half where it never is."""
        shares = shares_of(self.precedences, self.precedences.T)
        np.fill_diagonal(shares, 0)
        return shares

    @property
    def filled(self) -> Array:
        """Each row as a whole ordering that agrees with it, with the unranked items last."""
        return self.remember("filled", self._fill)

    def _fill(self) -> Array:
        if (self.lengths == self.size).all():
            return self.orders
        places = np.tile(np.arange(self.size + 1, dtype=np.int32) + self.size, (len(self), 1))
        np.put_along_axis(places, self.orders, np.arange(self.orders.shape[1]), axis=1)
        return places[:, :-1].argsort(axis=1).astype(np.int32)

    @property
    def item_levels(self) -> Array:
        """Each item's level in each row: -1 where it is unknown, and one last level if below."""
        last = np.where(self.below, self.levels.max(axis=1) + 1, -1).astype(np.int32)
        levels = np.repeat(last[:, None], self.size + 1, axis=1)
        np.put_along_axis(levels, self.orders, self.levels, axis=1)
        return np.ascontiguousarray(levels[:, :-1])

    def random_completions(self, rng: np.random.Generator, copies: int = 1) -> Array:
        """Return `copies` uniform draws from the completions of each row in turn."""
        levels = np.repeat(self.item_levels, copies, axis=0)
        free = levels < 0
        listed = (np.where(free, self.size + 1, levels) + rng.random(levels.shape)).argsort(axis=1)
        slots = rng.permuted(np.sort(free, axis=1), axis=1).argsort(axis=1, kind="stable")
        orders = np.empty(levels.shape, dtype=np.int32)
        np.put_along_axis(orders, slots, listed, axis=1)
        return orders
