"""Rankings of named items: complete, partial or tied."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from noisyrank.data.arrays import Array, distinct_rows, frozen, row_counts, spans
from noisyrank.data.name_rows import encode, in_name_order
from noisyrank.data.observations import Observations, item_names
from noisyrank.errors import NoisyRankError, choose, listing, option

MAX_ITEMS = 10_000
UNRANKED = ("below", "unknown")
TASKS = ("best-worst", "choice")

_BLOCK_CELLS = 1 << 16  # sorted together, so that the work stays in the cache


def _canonical(codes: Array, levels: Array) -> tuple[Array, Array]:
    """Sort each row by level and then item, with levels renumbered from 0 and -1 as padding."""
    width = int((codes >= 0).sum(axis=1).max())
    orders, places = np.empty((2, len(codes), width), dtype=np.int32)
    step = max(_BLOCK_CELLS // codes.shape[1], 1)
    for start in range(0, len(codes), step):
        rows = slice(start, start + step)
        keys = np.where(codes[rows] >= 0, levels[rows], np.inf)
        order = np.lexsort((codes[rows], keys), axis=1)[:, :width]
        orders[rows] = np.take_along_axis(codes[rows], order, 1)
        keys = np.take_along_axis(keys, order, 1)
        places[rows, 0] = 0
        np.cumsum(keys[:, 1:] != keys[:, :-1], axis=1, out=places[rows, 1:])
    places[orders < 0] = -1
    return orders, places


def has_tie(levels: Array, lengths: Array) -> Array:
    """Return whether each row of so many items has fewer levels than that."""
    return levels[np.arange(len(levels)), lengths - 1] + 1 < lengths


def feature_index(rows: Array, items: Array, n_rows: int, n_items: int) -> pd.MultiIndex:
    """Return the index of `Rankings.features`, from source rows in order and item codes."""
    levels = [pd.RangeIndex(n_rows), pd.RangeIndex(n_items)]
    return pd.MultiIndex(levels, [rows, items], names=["row", "item"], verify_integrity=False)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Rankings(Observations):
    """Rankings of named items. Build them with `from_orderings`, `from_ranks` or ``nr.read``.

    Attributes
    ----------
    unranked : {"below", "unknown"} or None
        What it means that a ranking leaves an item out: that it comes after all the ranked ones,
        or that the judge never saw it. Partial rankings can't be fitted until this is set.
    task : {"best-worst", "choice"} or None
        What each judge did with the items shown, if not rank them: name the best and the worst,
        which leaves the middle tied, or choose one, which leaves the rest tied.
    features : DataFrame or None
        The columns of a long table that vary within a ranking, typed as by `column`. The index is
        the source row, from 0 and in order, and the item's position in `items`.
    """

    orders: Array  # distinct observations: item codes, best first, padded with -1
    levels: Array  # the place of each entry of `orders`, from 0; tied items share one
    unranked: str | None = None
    task: str | None = None
    features: pd.DataFrame | None = None

    @classmethod
    def from_orderings(
        cls,
        orderings: Iterable[Sequence[Any]] | pd.DataFrame | Array,
        *,
        items: Iterable[object] | None = None,
        counts: Any = None,
        weights: Any = None,
        metadata: Any = None,
        judge: str | None = None,
        unranked: str | None = None,
    ) -> Rankings:
        """Build from rows that list the items, best first.

        Parameters
        ----------
        orderings : lists, array or DataFrame
            One row per ranking and one entry per place. An entry is a name, or a set, list or
            tuple of tied names. None and NaN are empty places.
        items : list, optional
            All the items. By default, those that appear, in order of name.
        counts, weights : array, optional
            How often each row was observed, and its sampling weight.
        metadata : DataFrame or dict of columns, optional
        judge : str, optional
            The metadata column that says who answered.
        unranked : {"below", "unknown"}, optional
        """
        codes, levels, seen = encode(orderings)
        names = item_names(in_name_order(seen) if items is None else items)
        numbers = {name: code for code, name in enumerate(names)}
        lookup = np.array([numbers.get(name, -1) for name in seen], np.int32)
        if (lookup < 0).any():
            row = np.isin(codes, np.flatnonzero(lookup < 0)).any(axis=1).argmax()
            unknown = [name for name in seen if name not in names]
            raise NoisyRankError(f"Row {row + 1} has an unknown item; unknown: {listing(unknown)}.")
        codes = np.append(lookup, np.int32(-1)).take(codes)
        return cls.from_codes(
            names, codes, levels, counts=counts, weights=weights, metadata=metadata,
            judge=judge, unranked=unranked,
        )  # fmt: skip

    @classmethod
    def from_ranks(
        cls,
        ranks: Any,
        *,
        items: Iterable[object] | None = None,
        counts: Any = None,
        weights: Any = None,
        metadata: Any = None,
        judge: str | None = None,
        unranked: str | None = None,
    ) -> Rankings:
        """Build from a table with one column per item, holding its rank.

        The lowest rank is best, equal ranks are ties, and NaN or None means unranked. `items`
        names the columns of an array; a DataFrame or a list of dicts names its own, and there
        `items` selects among them. The other arguments are those of `from_orderings`.
        """
        try:
            table = pd.DataFrame(ranks)
            named = isinstance(ranks, pd.DataFrame) or not isinstance(table.columns, pd.RangeIndex)
            if named and items is not None:
                table = table.rename(columns=str)[list(item_names(items))]
            values = table.to_numpy(dtype=float, na_value=np.nan)
        except (KeyError, TypeError, ValueError) as error:
            raise NoisyRankError(
                f"Ranks must be a table of numbers with a column per item ({error}). "
                "For rows of names, use Rankings.from_orderings."
            ) from None
        if not named and items is None:
            raise NoisyRankError("Name the columns of the ranks with items=[...].")
        names = item_names(table.columns if named or items is None else items)
        if values.shape[1] != len(names):
            raise NoisyRankError(f"There are {len(names)} items but {values.shape[1]} columns.")
        if (bad := ((values < 0) | np.isinf(values)).any(axis=1)).any():
            raise NoisyRankError(
                f"Row {bad.argmax() + 1} has a negative or infinite rank. Use NaN for unranked."
            )
        zeros = (values == 0).any(axis=1)
        if zeros.any() and (others := (values > 0).any(axis=1) & ~zeros).any():
            raise NoisyRankError(
                f"Row {zeros.argmax() + 1} has a rank of 0, but row {others.argmax() + 1} does not "
                "count from 0. If 0 means unranked, as it does in R, replace it with NaN. If it "
                "is the best rank, add 1 to every rank."
            )
        codes = np.where(np.isnan(values), -1, np.arange(len(names), dtype=np.int32))
        return cls.from_codes(
            names, codes, values, counts=counts, weights=weights, metadata=metadata,
            judge=judge, unranked=unranked,
        )  # fmt: skip

    @classmethod
    def from_codes(
        cls,
        items: Iterable[object],
        codes: Array,
        levels: Array | None = None,
        *,
        counts: Any = None,
        weights: Any = None,
        metadata: Any = None,
        judge: str | None = None,
        unranked: str | None = None,
    ) -> Rankings:
        """Build from a table of item codes, with -1 for an empty cell.

        `levels` gives each cell's rank as any number, lowest best. Without it, a cell's rank is
        its column.
        """
        names = item_names(items)
        if len(names) > MAX_ITEMS:
            raise NoisyRankError(f"There are {len(names):,} items; the limit is {MAX_ITEMS:,}.")
        if len(codes) == 0:
            raise NoisyRankError("There are no rankings.")
        full = codes.min(initial=0) >= 0 and codes.size > 0
        if not full and (empty := (codes < 0).all(axis=1)).any():
            raise NoisyRankError(f"Row {empty.argmax() + 1} ranks no item.")
        places = np.arange(codes.shape[1], dtype=np.int32)
        if levels is None and (full or not ((codes[:, :-1] < 0) & (codes[:, 1:] >= 0)).any()):
            first, index = distinct_rows(codes)  # there are no gaps or ties to put in order
            codes = codes.take(first, axis=0)
            codes = codes if full else codes[:, : row_counts(codes >= 0).max()]
            levels = np.where(codes >= 0, places[: codes.shape[1]], -1)
        else:
            given = np.broadcast_to(places, codes.shape) if levels is None else levels
            codes, levels = _canonical(codes, given)
            marked = 2 * codes + 1  # each item, and whether it is tied with the one before
            marked[:, 1:] += levels[:, 1:] == levels[:, :-1]
            first, index = distinct_rows(marked)
            codes, levels = codes[first], levels[first]
        orders = frozen(codes, np.int32)
        ascending = np.sort(orders, axis=1)
        repeats = (ascending[:, 1:] == ascending[:, :-1]) & (ascending[:, 1:] >= 0)
        if repeats.any():
            row, column = np.argwhere(repeats)[0]
            name = names[ascending[row, column]]
            raise NoisyRankError(f"Row {first[row] + 1} lists {name!r} more than once.")
        fields = cls._row_fields(index, counts, weights, metadata, judge)
        if counts is not None and (broken := fields["counts"] % 1 != 0).any():
            raise NoisyRankError(
                f"The count of row {broken.argmax() + 1} is not a whole number. A count means "
                "repetition; give sampling weights as weights."
            )
        data = cls(items=names, orders=orders, levels=frozen(levels, np.int32), **fields)
        return data if unranked is None else data.with_unranked(unranked)

    def with_unranked(self, unranked: str) -> Rankings:
        """Return the same rankings with unranked items read as "below" or "unknown"."""
        return replace(self, unranked=choose("meaning of unranked", unranked, UNRANKED))

    @property
    def n_distinct(self) -> int:
        return len(self.orders)

    @cached_property
    def _feature_rows(self) -> tuple[Array, Array]:
        """Where each source row's features start, and the item code of each row of features."""
        assert self.features is not None
        rows, items = (self.features.index.get_level_values(level).to_numpy() for level in (0, 1))
        return np.searchsorted(rows, np.arange(len(self) + 1)), items

    def _taken_fields(self, used: Array, rows: Array) -> dict[str, Any]:
        fields = {"orders": frozen(self.orders[used]), "levels": frozen(self.levels[used])}
        if self.features is None:
            return fields
        bounds, items = self._feature_rows
        starts, sizes = bounds[:-1][rows], bounds[1:][rows] - bounds[:-1][rows]
        kept, owners = spans(starts, sizes), np.repeat(np.arange(len(sizes)), sizes)
        index = feature_index(owners, items[kept], len(sizes), len(self.items))
        return fields | {"features": self.features.iloc[kept].set_axis(index)}

    def _without_idle_items(self) -> Rankings:
        used, features = self.orders[self.orders >= 0], self.features
        used = np.unique(used if features is None else np.append(used, self._feature_rows[1]))
        if self.unranked != "unknown" or len(used) == len(self.items):
            return self  # an item that is never ranked may still have been beaten
        if features is not None:
            items = np.searchsorted(used, self._feature_rows[1])
            owners = features.index.get_level_values(0)
            features = features.set_axis(feature_index(owners, items, len(self), len(used)))
        orders = np.where(self.orders < 0, -1, np.searchsorted(used, self.orders))
        names = item_names(self.items[code] for code in used)
        return replace(self, items=names, orders=frozen(orders, np.int32), features=features)

    @cached_property
    def lengths(self) -> Array:
        """The number of ranked items in each distinct observation."""
        return row_counts(self.orders >= 0)

    @cached_property
    def tied(self) -> Array:
        """Whether each distinct observation holds a tie."""
        return has_tie(self.levels, self.lengths)

    @cached_property
    def places(self) -> Array:
        """The rank of each entry of `orders`, from 1. Tied items share the best of theirs."""
        starts = np.diff(self.levels, axis=1, prepend=-1) != 0
        columns = np.arange(self.orders.shape[1], dtype=np.int32)
        return np.maximum.accumulate(starts * columns, axis=1) + 1

    @property
    def has_unranked(self) -> bool:
        """Whether any ranking leaves an item out."""
        return bool((self.lengths < len(self.items))[self.merged_weights > 0].any())

    @property
    def has_ties(self) -> bool:
        """Whether any ranking holds a tie."""
        return bool(self.tied[self.merged_weights > 0].any())

    def unranked_below(self) -> bool:
        """Return whether unranked items count as last; raise if that matters and is not set."""
        if self.unranked is None and self.has_unranked:
            short = self.counts[self.lengths[self.index] < len(self.items)].sum()
            raise NoisyRankError(
                f"{self.source + ': ' if self.source else ''}{short:,.0f} of {self.n:,} rankings "
                "leave items unranked, which can mean two things. Pass "
                f"{option('unranked', 'below')} if those items come after all the ranked ones, as "
                f"on a ballot or in a top-3 question. Pass {option('unranked', 'unknown')} if each "
                "judge saw only a subset, so that nothing is known about the others."
            )
        return self.unranked != "unknown"

    def to_orderings(self) -> list[list[str | tuple[str, ...]]]:
        """Return each source row as names, best first. Tied names share a tuple."""
        distinct = []
        for order, levels in zip(self.orders.tolist(), self.levels.tolist(), strict=True):
            places: list[list[str]] = [[] for _ in range(max(levels) + 1)]
            for code, level in zip(order, levels, strict=True):
                if code >= 0:
                    places[level].append(self.items[code])
            distinct.append([names[0] if len(names) == 1 else tuple(names) for names in places])
        return [list(distinct[i]) for i in self.index]

    def to_ranks(self) -> pd.DataFrame:
        """Return each source row's ranks, from 1. Ties share their best rank; unranked is NaN."""
        ranks = np.full((self.n_distinct, len(self.items) + 1), np.nan)
        np.put_along_axis(ranks, self.orders, self.places, axis=1)
        return pd.DataFrame(ranks[self.index, :-1], columns=list(self.items))

    def long_rows(self, every_item: bool = False) -> tuple[Array, pd.DataFrame]:
        """Return the source row of each row of a long table, and its item, rank and features.

        With `every_item`, the first ranking also lists the items that it leaves out, and all of
        them in their order.
        """
        size = len(self.items)
        rows, places = np.nonzero((self.orders >= 0)[self.index])
        keys = rows * size + self.orders[self.index[rows], places]
        listed, features = keys, pd.DataFrame(index=keys[:0])
        if self.features is not None:
            listed = self.features.index.get_level_values(0).to_numpy() * size
            listed += self._feature_rows[1]
            features = self.features.set_axis(listed)
        if every_item:
            listed = np.append(np.arange(size), listed[listed >= size])
        ranks = pd.Series(self.places[self.index[rows], places], keys, dtype="Int32")
        columns = {
            "ranking": listed // size + 1,
            "item": np.array(self.items, dtype=object)[listed % size],
            "rank": ranks.array if listed is keys else ranks.reindex(listed).array,
        }
        features = features.reindex(listed).reset_index(drop=True)
        return listed // size, pd.concat([pd.DataFrame(columns), features], axis=1)

    @property
    def setting_columns(self) -> dict[str, Any]:
        """The columns in which a long table keeps `unranked` and `task`, if they are set."""
        settings = {"unranked": self.unranked, "ranking_task": self.task}
        return {name: value for name, value in settings.items() if value}

    def to_frame(self) -> pd.DataFrame:
        """Return a long table, with a row for each ranking and item, that ``nr.read`` takes.

        The columns are ranking, item and rank; then the features; then unranked, ranking_task,
        count and sampling_weight where they apply; then the metadata.
        """
        rows, frame = self.long_rows()
        columns = self.setting_columns | self.amount_columns(
            rows, self.counts[rows], "sampling_weight"
        )
        own = frame.iloc[:, :3].assign(**columns)
        clashes = {name: f"{name} (metadata)" for name in own}
        others = [frame.iloc[:, 3:], self.metadata.iloc[rows].reset_index(drop=True)]
        features, metadata = (table.rename(columns=clashes) for table in others)
        return pd.concat([own.iloc[:, :3], features, own.iloc[:, 3:], metadata], axis=1)

    def __repr__(self) -> str:
        return f"<Rankings: {self.n:,} of {len(self.items):,} items: {listing(self.items)}>"
