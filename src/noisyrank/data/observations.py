"""What rankings and comparisons share: items, source rows, counts, weights and metadata."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from noisyrank.data.arrays import Array, distinct_rows, frozen, members
from noisyrank.data.cells import labelled, typed
from noisyrank.data.selection import (
    Names,
    conditions,
    meeting,
    refuse_values,
    selection_note,
    split_names,
)
from noisyrank.data.units import Units
from noisyrank.errors import NoisyRankError, choose, listing, option


def item_names(items: Iterable[object]) -> tuple[str, ...]:
    """Return the names as text, checked to be at least two and all different."""
    if isinstance(items, str):
        raise NoisyRankError(f"Give the items as a list of names, not as the text {items!r}.")
    names = tuple(map(str, items))
    if len(set(names)) < len(names):
        repeated = [name for name, times in Counter(names).items() if times > 1]
        raise NoisyRankError(f"Each item must appear once; repeated: {listing(repeated)}.")
    if len(names) < 2:
        raise NoisyRankError(f"At least two items are needed, not {len(names)}.")
    return names


def _amounts(what: str, values: Any, rows: int) -> Array:
    try:
        amounts = frozen(values, float)
    except (TypeError, ValueError) as error:
        raise NoisyRankError(f"Each {what} must be a number: {error}.") from None
    if amounts.shape != (rows,):
        raise NoisyRankError(f"There are {rows} rows but {amounts.size} {what}s.")
    bad = np.flatnonzero(~((amounts >= 0) & (amounts <= 2.0**53)))
    if bad.size:
        raise NoisyRankError(
            f"Row {bad[0] + 1} has the {what} {amounts[bad[0]]:g}; it must be from 0 to 9e15."
        )
    return amounts


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Observations:
    """Distinct observations, and the source rows that point at them.

    Attributes
    ----------
    items : tuple of str
    counts : array
        How many times each source row was observed.
    sampling_weights : array or None
        Each source row's sampling weight, as given. Fits rescale them to mean 1.
    metadata : DataFrame
        The other columns of the source, one row per source row. `column` gives them as numbers.
    item_table : DataFrame or None
        What is known about each item, indexed by its name. It may list further items.
    judge : str or None
        The metadata column that says who answered.
    cluster_by : tuple of str or None
        The columns whose values make answers dependent, once a command has looked for them.
    teams : dict or None
        If the items are line-ups, the players of each.
    reading : dict or None
        How a table was read: its layout and its columns' roles, as plain values.
    source : str or None
        The name of the file.
    notes, warnings : tuple of str
        How the file was understood, and what was changed or left out.
    """

    items: tuple[str, ...]
    index: Array
    counts: Array
    sampling_weights: Array | None = None
    metadata: pd.DataFrame = field(default_factory=pd.DataFrame)
    id_columns: tuple[str, ...] = ()  # of the metadata: on disk, as no value came twice in the file
    item_table: pd.DataFrame | None = None
    judge: str | None = None
    cluster_by: tuple[str, ...] | None = None
    teams: dict[str, tuple[str, ...]] | None = None
    reading: dict[str, Any] | None = None
    answered: Array | None = None  # per source row, in a table to predict; the others are all tied
    source: str | None = None
    file_rows: Array | None = None  # per source row: the file's row of data, from 0, if it differs
    decimal_mark: str = "."  # how the file's 1,234 is read where its column does not tell
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    _PER_ROW: ClassVar[tuple[str, ...]] = ("counts", "sampling_weights", "answered")

    @staticmethod
    def _row_fields(
        index: Array, counts: Any, weights: Any, metadata: Any, judge: str | None
    ) -> dict[str, Any]:
        """Check what a constructor was given for the source rows, and return it as fields."""
        rows = len(index)
        counts = frozen(np.ones(rows)) if counts is None else _amounts("count", counts, rows)
        weights = None if weights is None else _amounts("weight", weights, rows)
        if not (counts if weights is None else counts * weights).any():
            raise NoisyRankError("There are no observations with a count and weight above 0.")
        if metadata is None:
            table = pd.DataFrame(index=range(rows))
        else:
            table = pd.DataFrame(metadata).reset_index(drop=True).rename(columns=str)
        if len(table) != rows:
            raise NoisyRankError(f"There are {rows} rows but {len(table)} rows of metadata.")
        refuse_values(judge, "The judge")
        return {
            "index": frozen(index),
            "counts": counts,
            "sampling_weights": weights,
            "metadata": table,
            "judge": None if judge is None else choose("judge column", judge, table.columns),
        }

    @property
    def n_distinct(self) -> int:
        raise NotImplementedError

    def take(self, rows: Array) -> Self:
        """Return the given source rows, with the same items and only their own observations."""
        used, index = np.unique(self.index[rows], return_inverse=True)
        per_row: dict[str, Any] = {
            name: frozen(values[rows])
            for name in self._PER_ROW
            if (values := getattr(self, name)) is not None
        }
        return replace(
            self,
            index=frozen(index),
            metadata=self.metadata.iloc[rows].reset_index(drop=True),
            file_rows=frozen(self.row_numbers[rows]),
            **per_row,
            **self._taken_fields(used, rows),
        )

    def _taken_fields(self, used: Array, rows: Array) -> dict[str, Any]:
        """Return the subclass's own fields for these distinct observations and source rows."""
        raise NotImplementedError

    def _without_idle_items(self) -> Self:
        """Return the data without the items that no observation speaks of."""
        raise NotImplementedError

    def filter(self, where: Any) -> Self:
        """Return the source rows that meet some conditions on the metadata.

        Parameters
        ----------
        where : str, list, dict or mask
            ``"region=north"`` or ``"region!=north"``; a list of those; ``{"region": "north"}``,
            also with a list of values; or one true or false for each source row.

        Items that are left in no comparison or subset are dropped too.
        """
        if not isinstance(where, str) and np.asarray(where).dtype == bool:
            wanted, kept = [], np.asarray(where)
            if kept.shape != (len(self),):
                raise NoisyRankError(f"There are {len(self):,} rows but {kept.size:,} in the mask.")
        elif wanted := conditions(where, self.metadata.columns):
            kept = meeting(wanted, self.metadata.__getitem__)
        else:
            return self
        weights = 1.0 if self.sampling_weights is None else self.sampling_weights
        if not (self.counts * weights)[kept].any():
            raise NoisyRankError("The selected rows hold no observation.")
        note = selection_note(wanted, self._count_rows(kept), self._count_rows(slice(None)))
        data = self.take(np.flatnonzero(kept))._without_idle_items()
        teams = self.teams and {item: self.teams[item] for item in data.items}
        return replace(data, teams=teams, notes=(*self.notes, note))

    @cached_property
    def row_numbers(self) -> Array:
        """Each source row's row among the data that the user gave, from 0."""
        return np.arange(len(self)) if self.file_rows is None else self.file_rows

    def _count_rows(self, rows: Any) -> int:
        return len(pd.unique(self.row_numbers[rows]))

    def __len__(self) -> int:
        """Return the number of source rows."""
        return len(self.index)

    @cached_property
    def n(self) -> int | float:
        """The number of observations: the sum of the counts."""
        total = float(self.counts.sum())
        return int(total) if total.is_integer() else total

    @cached_property
    def row_scale(self) -> Array:
        """Each source row's sampling weight, rescaled to mean 1 over the observations."""
        if self.sampling_weights is None:
            return np.ones(len(self))
        return self.sampling_weights * (self.n / (self.counts @ self.sampling_weights))

    @cached_property
    def merged_weights(self) -> Array:
        """The total weight of each distinct observation."""
        weights = self.counts if self.sampling_weights is None else self.counts * self.row_scale
        return np.bincount(self.index, weights, self.n_distinct)

    def amount_columns(self, rows: Any, counts: Array, weight: str) -> dict[str, Array]:
        """Return a table's columns of counts and of some rows' weights, where they say anything."""
        columns = {}
        if (counts != 1).any():
            columns["count"] = counts if (counts % 1).any() else counts.astype(np.int64)
        if self.sampling_weights is not None:
            columns[weight] = self.sampling_weights[rows]
        return columns

    def column(self, name: str) -> pd.Series:
        """Return a metadata column as floats if every filled cell is a number, else as text.

        True and false are 1 and 0. Among numbers, an empty cell or NA is NaN. Among texts, an
        empty cell is None.
        """
        refuse_values(name, "This")
        return typed(self.metadata[choose("column", name, self.metadata)], self.decimal_mark)

    def columns_named(self, names: Names) -> list[str]:
        """Return the metadata columns of a list, or of a text such as "A,B"."""
        for given in names if isinstance(names, list | tuple) else [names]:
            refuse_values(given, "What groups the rows")
        known = list(self.metadata.columns)
        found = [choose("column", name, known) for name in split_names(names, known)]
        return list(dict.fromkeys(found or [choose("column", "", known)]))

    def _filled_codes(self, column: str) -> tuple[Array, list[str]]:
        codes, labels = labelled(self.metadata[column])
        if "" in labels:
            blank = codes == labels.index("")
            raise NoisyRankError(
                f"Column {column!r} is empty in {self._count_rows(blank):,} of the "
                f"{self._count_rows(slice(None)):,} rows, first in data row "
                f"{self.row_numbers[blank.argmax()] + 1}. Fill those cells, or leave the rows out "
                f"with {option('where', column + '!=')}."
            )
        return codes, labels

    def column_codes(self, column: Names) -> tuple[Array, list[str]]:
        """Return each row's code in some metadata columns, and the labels, by first appearance."""
        parts = [self._filled_codes(name) for name in self.columns_named(column)]
        if len(parts) == 1:
            return parts[0]
        first, codes = distinct_rows([codes for codes, _ in parts])
        values = [tuple(labels[codes[row]] for codes, labels in parts) for row in first]
        joined = [", ".join(value) for value in values]
        if len(set(joined)) < len(joined):  # the values hold commas themselves
            joined = [", ".join(map(repr, value)) for value in values]
        return codes, joined

    def groups(self, column: Names) -> dict[str, Self]:
        """Return the data of each value of a metadata column, in order of first appearance.

        With several columns, as a list or as "A,B", the labels are like "north, 2024".
        """
        codes, labels = self.column_codes(column)
        return {label: self.take(part) for label, part in zip(labels, members(codes), strict=True)}

    def means_none(self, name: object) -> bool:
        """Return whether a name is the word "none", and no column is called that."""
        headings = (str(heading).casefold() for heading in self.metadata)
        return isinstance(name, str) and name.casefold() == "none" and "none" not in headings

    def cluster_codes(self, column: str) -> Array:
        """Return each row's cluster in a column. An answer without a value is alone in its own."""
        codes, labels = labelled(self.metadata[column])
        blanks = [labels.index(text) for text in ("", "NA") if text in labels]
        if not blanks:
            return codes
        alone = len(labels) + self.single_answers().codes
        return distinct_rows([np.where(np.isin(codes, blanks), alone, codes)])[1]

    def gathers(self, codes: Array) -> bool:
        """Return whether there are several clusters, and some hold several answers."""
        return bool(0 < codes.max() < self.n_answers - 1)

    @property
    def cluster_columns(self) -> tuple[str, ...]:
        """`cluster_by`, or the judge if nobody has looked."""
        judge = (self.judge,) if self.judge else ()
        return judge if self.cluster_by is None else self.cluster_by

    def units(self, cluster: str | None = None) -> Units:
        """Return the independent units: by `cluster`, else `cluster_by`, the judge or the row."""
        if self.means_none(cluster):
            columns = []
        elif cluster:
            columns = [self.column_codes(name)[0] for name in self.columns_named(cluster)]
        else:
            columns = list(filter(self.gathers, map(self.cluster_codes, self.cluster_columns)))
        if not columns:
            return self.single_answers()
        rows = self._units_of(columns[0], self.counts, self.counts, clustered=True)
        return rows.clustered_by(columns)

    @property
    def n_answers(self) -> float:
        return self.n

    def single_answers(self) -> Units:
        return self._units_of(np.arange(len(self)), self.counts, 1.0, clustered=False)

    def _units_of(self, codes: Array, copies: Array, repeats: Any, *, clustered: bool) -> Units:
        return Units(
            codes=codes,
            copies=copies,
            row_weights=repeats * self.row_scale,
            index=self.index,
            n_distinct=self.n_distinct,
            clustered=clustered,
            weighted=self.sampling_weights is not None,
        )
