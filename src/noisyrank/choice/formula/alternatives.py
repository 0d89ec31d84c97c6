"""The table that a formula is read on: a row per observation and alternative."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from noisyrank.choice.formula.columns import Data, Source, find_source, joined
from noisyrank.choice.teams import members_of
from noisyrank.data.arrays import Array, distinct_rows
from noisyrank.data.comparisons import FIRST, SECOND, Comparisons
from noisyrank.data.rankings import Rankings
from noisyrank.errors import NoisyRankError

_BATCH_CELLS = 1 << 22  # of second derivatives that are held at once
_MOST_ALTERNATIVES = 50_000_000
_LARGEST_SET = 2000


@dataclass(frozen=True, eq=False)
class Batch:
    """Consecutive observations that show the same number of alternatives."""

    rows: slice
    cells: slice  # their alternatives
    outcomes: Array  # as the rules take them

    def shaped(self, values: Array) -> Array:
        """Return values for all alternatives as a row for each of this batch's observations."""
        return values[self.cells].reshape(len(self.outcomes), -1)


def _shown(data: Rankings, distinct: Array, size: int) -> tuple[Array, Array]:
    """Return the items and places of observations, with trailing items as one last tie."""
    width = min(size, data.orders.shape[1])
    orders, levels = data.orders[distinct, :width], data.levels[distinct, :width]
    if width == size and (orders >= 0).all():
        return orders, levels
    places = np.repeat(levels.max(axis=1, keepdims=True) + 1, size + 1, axis=1)
    np.put_along_axis(places, orders, levels, axis=1)
    orders = places[:, :-1].argsort(axis=1, kind="stable")
    return orders, np.take_along_axis(places, orders, axis=1)


class Alternatives:
    """The distinct observations, in order of size. Rows merge if their features are equal too.

    Attributes
    ----------
    index : array
        The observation of each source row.
    rows, sizes : array
        Each observation's first source row, and its number of alternatives.
    item, owner : array
        Each alternative's item code and observation.
    players : tuple of str
        What gets a score: the items or, if those are teams, their players.
    members : list of Member
        The players of each alternative. An item that is no team is its own one member.
    """

    def __init__(self, data: Data, names: list[str], groups: Array | None = None) -> None:
        """`names` are those of a formula. Rows of different `groups` never merge."""
        self.data, self.duels = data, isinstance(data, Comparisons)
        built_in = {"item", "left"} if isinstance(data, Comparisons) and data.sided else {"item"}
        headings = [*data.metadata, *(() if data.features is None else data.features)]
        if "left" in set(names) - built_in and "left" not in headings:
            raise NoisyRankError("The term 'left' needs duels that say which item was on the left.")
        self.sources = {name: find_source(data, name) for name in names if name not in built_in}
        self.rows, self.index = self._merged(groups)
        if isinstance(data, Comparisons):
            distinct = data.index[self.rows]
            self.sizes = np.full(len(distinct), 2)
            self.item = np.column_stack([data.first[distinct], data.second[distinct]]).ravel()
            outcome = data.outcome[distinct]
            points = np.select([outcome == FIRST, outcome == SECOND], [1.0, 0.0], 0.5)
            self.batches = [Batch(slice(0, len(points)), slice(0, len(self.item)), points)]
        else:
            self._list_sets(data)
        self.starts = np.cumsum(self.sizes) - self.sizes
        self.owner = np.repeat(np.arange(len(self.rows)), self.sizes)
        self.players, self.members = members_of(data, self.item, self.sizes)

    def _merged(self, groups: Array | None) -> tuple[Array, Array]:
        keys, each = [self.data.index, *([] if groups is None else [groups])], len(self.data)
        if isinstance(self.data, Comparisons):
            amounts = self.data.grade, self.data.margin
            keys += [pd.factorize(values)[0] for values in amounts if values is not None]
        for source in self.sources.values():
            for column in source.columns if source.picked_by != "table" else ():
                if source.picked_by == "long" or column.iloc[:: each // 2000 + 1].nunique() > 500:
                    return np.arange(each), np.arange(each)  # next to nothing would merge
                keys.append(pd.factorize(column)[0])
        return distinct_rows(keys)

    def _list_sets(self, data: Rankings) -> None:
        sizes = data.lengths[data.index[self.rows]]
        if data.unranked_below() and data.has_unranked:
            sizes = np.full_like(sizes, len(data.items))
        if sizes.sum() > _MOST_ALTERNATIVES or sizes.max() > _LARGEST_SET:
            raise NoisyRankError(
                f"These rankings show {sizes.sum():,} alternatives, up to {sizes.max():,} at once; "
                f"the limits are {_MOST_ALTERNATIVES:,} and {_LARGEST_SET:,}. Without a formula, "
                "`noisyrank fit` takes them."
            )
        order = np.argsort(sizes, kind="stable")
        self.rows, self.sizes = self.rows[order], sizes[order]
        self.index = order.argsort()[self.index]
        self.batches, items, cell = [], [], 0
        for size, first, count in zip(*np.unique(self.sizes, True, False, True), strict=True):
            step = max(1, _BATCH_CELLS // size**2)
            for start in range(first, first + count, step):
                rows = slice(start, min(start + step, first + count))
                orders, places = _shown(data, data.index[self.rows[rows]], size)
                outcomes = np.array(places, dtype=np.int32, order="C")
                self.batches.append(Batch(rows, slice(cell, cell := cell + orders.size), outcomes))
                items.append(orders.ravel())
        self.item = np.concatenate(items)

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def weights(self) -> Array:
        """The weight of each observation."""
        return np.bincount(self.index, self.data.counts * self.data.row_scale, len(self))

    @cached_property
    def tied(self) -> Array:
        """Whether each duel was tied."""
        return self.batches[0].outcomes == 0.5

    @cached_property
    def _source_rows(self) -> Array:
        return np.repeat(self.rows, self.sizes)

    @cached_property
    def _feature_rows(self) -> Array:
        """Each alternative's row in the long table, or -1."""
        data, rows, size = self.data, self._source_rows, len(self.data.items)
        assert data.features is not None
        if isinstance(data, Comparisons) and data.bundles is not None:
            rows = data.bundles[rows]
        owners, items = (data.features.index.get_level_values(n).to_numpy(np.int64) for n in (0, 1))
        return pd.Index(owners * size + items).get_indexer(rows * size + self.item)

    def column(self, name: str, member: int = 0) -> Any:
        """Return each alternative's value: floats, or categories. What is missing is NaN.

        The `item` of a team is its player at the place `member`.
        """
        if name not in self.sources:
            if name == "item":
                codes = self.members[member].codes
                return pd.Categorical.from_codes(codes, self.players, validate=False)
            return np.tile([1.0, 0.0], len(self))
        source = self.sources[name]
        if source.picked_by == "side" and all(side.dtype.kind == "f" for side in source.columns):
            sides = np.column_stack(source.columns)
            return (sides if len(self) == len(sides) else sides[self.rows]).ravel()
        return pd.api.extensions.take(joined(source), self._places(source), allow_fill=True)

    def missing(self, name: str) -> Array:
        """Return whether each observation lacks the name's value for some alternative."""
        source = self.sources[name]
        absent = source.picked_by == "long" and self._feature_rows.min() < 0
        if not (absent or any(column.hasnans for column in source.columns)):
            return np.zeros(len(self), dtype=bool)
        return np.bincount(self.owner, pd.isna(self.column(name)), len(self)) > 0

    def _places(self, source: Source) -> Array:
        if source.picked_by in ("long", "table"):
            return self._feature_rows if source.picked_by == "long" else self.item
        if source.picked_by == "side":
            return np.column_stack([self.rows, self.rows + len(self.data)]).ravel()
        if source.picked_by == "item":
            return self._source_rows + len(self.data) * self.item.astype(np.int64)
        return self._source_rows

    def mean(self, values: Array) -> float:
        """Return the mean over all the alternatives that were shown."""
        return float(np.average(values, weights=self.weights[self.owner]))

    def totals(self, values: Array) -> Array:
        """Return, for each alternative, the sum of the values in its observation."""
        if self.duels:
            return np.column_stack([values[::2] + values[1::2]] * 2).ravel()
        return np.repeat(np.add.reduceat(values, self.starts), self.sizes)

    def firsts(self, values: Array) -> Array:
        """Return, for each alternative, the value of the first in its observation."""
        return np.repeat(values[self.starts], self.sizes)

    def varies(self, values: Array) -> bool:
        """Return whether the values differ within some observation."""
        early = self.starts[:1000][self.sizes[:1000] > 1]  # these nearly always tell
        return bool(
            (values[early] != values[early + 1]).any() or (values != self.firsts(values)).any()
        )

    def _wins(self) -> Iterator[tuple[Array, Array]]:
        for batch in self.batches:
            size = self.sizes[batch.rows.start]
            a, b = np.triu_indices(size, 1)
            row, pair = np.nonzero(batch.outcomes[:, b] == batch.outcomes[:, a] + 1)
            yield batch.cells.start + row * size + a[pair], batch.cells.start + row * size + b[pair]

    @cached_property
    def links(self) -> tuple[Array, Array]:
        """The pairs of alternatives that the outcomes order: the two of a duel, or neighbours."""
        if self.duels:
            return self.starts, self.starts + 1
        first, second = np.hstack([np.array(part) for part in self._wins()])
        return first, second

    def member_links(self) -> tuple[Array, Array, Array]:
        """Return the pairs of opposed players, as places in all `members` end to end.

        The third array has the number of each pair's link.
        """
        first, second = self.links
        if len(self.members) == 1:
            return first, second, np.arange(len(first))
        present = np.array([member.present[first] for member in self.members])
        one, other, link = np.nonzero(present[:, None] & present)
        return one * len(self.item) + first[link], other * len(self.item) + second[link], link
