"""A table of text that holds each distinct text once, and remembers the line of every row."""

from __future__ import annotations

import itertools
from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from noisyrank.data.arrays import Array, distinct_rows, factorized
from noisyrank.data.cells import as_text, labelled
from noisyrank.data.headings import key
from noisyrank.data.selection import Names, split_names
from noisyrank.errors import NoisyRankError, choose, flag, prefixed
from noisyrank.io.options import MAX_COLUMNS, Options
from noisyrank.io.ragged import check_cells, padded
from noisyrank.io.tables.ids import IdColumn, TextFile, id_columns
from noisyrank.io.tables.text import cleaned

UNSPELLED = 2**31 - 1
"""The code of a number that has not been turned into text."""

_TEXTS_IN_HAND = 500_000  # texts that seldom recur must not grow one huge dictionary
_ROWS_BEFORE_IDS = 100_000  # a shorter table is not worth a file for its ids


@dataclass
class Table:
    """Cells as codes into `texts`, where 0 is the empty text.

    Work is done once per distinct text, and cells of different columns compare by code. Copies
    made by `take` share the lists of notes and warnings.

    A DataFrame's numbers become text only when a layout asks for their `codes`. Until then
    `cells` tells only which of them are empty. The same goes for a long file's `ids`, whose cells
    also tell which of a column's rows are equal.
    """

    name: str
    cells: Array
    texts: Array
    lines: Array
    widths: Array  # how many cells each row had in the source
    unit: str = "line"
    header: list[str] = field(default_factory=list)
    labels: dict[int, tuple[str, str]] = field(default_factory=dict)  # a survey's question, row
    semicolons: bool = False
    native: dict[int, Array] = field(default_factory=dict)  # a DataFrame's columns of numbers
    unspelled: frozenset[int] = frozenset()
    ids: dict[int, TextFile] = field(default_factory=dict)
    levels: dict[int, list[str]] = field(default_factory=dict)  # of ordered categories
    merges: list[tuple[int, int, int, int]] = field(default_factory=list)  # left, top, right, end
    data_lines: Array | None = None  # the lines of all the rows of data, before any was left out
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def decimal_mark(self) -> str:
        """The decimal mark that goes with the table's delimiter."""
        return "," if self.semicolons else "."

    def take(self, rows: Any) -> Table:
        """Return the rows that an index, a slice or a mask selects."""
        return replace(
            self,
            cells=self.cells[rows],
            lines=self.lines[rows],
            widths=self.widths[rows],
            native={column: values[rows] for column, values in self.native.items()},
        )

    def sample(self, size: int = 2000) -> Table:
        """Return a copy of some rows, spread evenly, as files are often sorted."""
        return self.take(np.arange(0, len(self), max(-(-len(self) // size), 1)))

    def trial(self) -> Table:
        """Return a copy, so that an attempt to read it leaves no trace."""
        notes, warnings = list(self.notes), list(self.warnings)
        return replace(self, cells=self.cells.copy(order="K"), notes=notes, warnings=warnings)

    def select(self, columns: list[int]) -> Table:
        """Return the table of some columns."""
        moved = {old: new for new, old in enumerate(columns)}

        def kept(by_column: dict[int, Any]) -> dict[int, Any]:
            return {moved[c]: value for c, value in by_column.items() if c in moved}

        return replace(
            self,
            cells=self.cells[:, columns],
            header=self.headings(columns),
            labels=kept(self.labels),
            native=kept(self.native),
            levels=kept(self.levels),
            ids=kept(self.ids),
            unspelled=frozenset(moved[c] for c in self.unspelled if c in moved),
        )

    def spell(self, columns: dict[int, pd.Series], clean: Callable[[str], str] = cleaned) -> None:
        """Put values of any type into some columns, as text."""
        coded = {column: labelled(values) for column, values in columns.items()}
        texts = [clean(text) for _, labels in coded.values() for text in labels]
        start = len(self.texts)
        merged, self.texts = pd.factorize(np.append(self.texts, np.array(texts, dtype=object)))
        if self.ids or not self.cells.flags.owndata:  # a table that shares them has other texts
            self.cells = self.cells.copy(order="F")
        for column, (codes, labels) in coded.items():
            self.cells[:, column] = merged[start : start + len(labels)].astype(np.int32)[codes]
            start += len(labels)
        self.unspelled -= set(columns)
        self.ids = {column: file for column, file in self.ids.items() if column not in columns}

    def with_columns(self, columns: dict[str, Any]) -> Table:
        """Return the table with further columns of values, by their headings."""
        cells = np.pad(self.cells, [(0, 0), (0, len(columns))])
        wider = replace(self, cells=cells, header=[*self.header, *columns])
        wider.spell(dict(enumerate(map(pd.Series, columns.values()), len(self.header))))
        return wider

    def codes(self, columns: int | list[int]) -> Array:
        """Return the cells of some columns, as codes into `texts`."""
        if waiting := {*self.unspelled, *self.ids}.intersection(np.ravel(columns).tolist()):
            self.spell({column: self.values(column) for column in sorted(waiting)}, clean=str)
        return self.cells[:, columns]

    def strings(self, columns: int | list[int]) -> Array:
        """Return the cells of some columns, as text."""
        codes = self.codes(columns)  # which may add to `texts`
        return self.texts[codes]

    def floats(self, columns: int | list[int]) -> Array | None:
        """Return a copy of some columns, if they are a DataFrame's numbers as it gave them."""
        listed = np.ravel(columns).tolist()
        if not listed or any(
            c not in self.unspelled or self.native[c].dtype == bool for c in listed
        ):
            return None
        values = np.array([self.native[column] for column in listed], dtype=float)
        return values.T if isinstance(columns, list) else values[0]

    def values(self, column: int) -> pd.Series:
        """Return a column as a DataFrame's numbers or ordered categories, or else as text."""
        if (levels := self.levels.get(column)) is not None:
            codes = pd.Index(levels).get_indexer(self.texts)[self.cells[:, column]]
            return pd.Series(pd.Categorical.from_codes(codes, levels, ordered=True))
        if column in self.ids:
            return self.ids[column].of_codes(self.cells[:, column])
        values = self.native.get(column)
        values = self.texts[self.cells[:, column]] if values is None else values
        return pd.Series(values, dtype=values.dtype, copy=False)

    def groups(self, columns: list[int]) -> tuple[Array, Array]:
        """Return the first row of each distinct value of some columns, and each row's value."""

        def labels(column: int) -> Array:
            values = self.native[column] if column in self.unspelled else self.cells[:, column]
            small = values.dtype.kind == "i" and values.min(initial=0) >= 0
            return values if small and values.max(initial=0) < 2**31 else factorized(values)[0]

        parts = list(map(labels, columns))
        return distinct_rows(parts or [np.zeros(len(self), dtype=int)])

    def n_groups(self, columns: list[int]) -> int:
        """Return how many distinct values some columns have together."""
        for column in self.ids.keys() & set(columns):
            if (self.cells[1:, column] > self.cells[:-1, column]).all():
                return len(self)
        return len(self.groups(columns)[0])

    def recurs(self, columns: list[int]) -> bool:
        """Return whether two rows are alike in some columns."""
        return self.n_groups(columns) < len(self)

    def repeated(self, columns: list[int]) -> Array:
        """Return which rows are like an earlier one in some columns."""
        first, index = self.groups(columns)
        return first[index] != np.arange(len(self))

    def row(self, row: int) -> list[str]:
        """Return the cells of one row."""
        return [self.text(row, column) for column in range(self.cells.shape[1])]

    def text(self, row: Any, column: Any) -> str:
        """Return one cell."""
        if column in self.unspelled:
            return as_text(self.native[column][row].item())
        if column in self.ids:
            return self.ids[column].text(self.cells[row, column])
        return str(self.texts[self.cells[row, column]])

    def headings(self, columns: Iterable[int]) -> list[str]:
        """Return the headings of some columns."""
        return [self.header[column] for column in columns]

    def distinct(self, columns: int | list[int]) -> list[str]:
        """Return the different texts of some columns, in order of appearance, without ""."""
        codes = pd.unique(self.codes(columns).ravel())
        return list(self.texts[codes[codes > 0]])

    def convert(self, columns: int | list[int], rule: Callable[[str], Any], dtype: Any) -> Array:
        """Return `rule` of every cell of some columns, calling it once per distinct text."""
        cells = self.codes(columns)
        present = pd.unique(cells.ravel())
        results = np.zeros(len(self.texts), dtype=dtype)
        results[present] = [rule(text) for text in self.texts[present]]
        return results[cells]

    def named(self, keys: Collection[str]) -> list[int]:
        """Return the columns whose heading is among `keys`, whatever its case and punctuation."""
        return [column for column, heading in enumerate(self.header) if key(heading) in keys]

    def column(self, name: str, option: str) -> int:
        """Return the column that the user named with an option."""
        name = cleaned(str(name))
        found = [c for c, heading in enumerate(self.header) if heading == name] or [
            c for c, heading in enumerate(self.header) if heading.casefold() == name.casefold()
        ]
        if len(found) > 1:
            raise self.error(f"{option}: {len(found)} columns are called {name!r}. Rename them.")
        with prefixed(f"{self.name}: {option}"):
            return found[0] if found else self.header.index(choose("column", name, self.header))

    def columns(self, names: Names, option: str) -> list[int]:
        """Return the columns of a list, or of a text such as ``A,B`` or ``A..D``."""
        known = {heading.casefold() for heading in self.header}
        found: list[int] = []
        for name in split_names(names, self.header):
            if ".." in name and cleaned(name).casefold() not in known:
                first, last = (self.column(end, option) for end in name.split("..", 1))
                step = 1 if first <= last else -1
                found.extend(range(first, last + step, step))
            else:
                found.append(self.column(name, option))
        if not found or len(set(found)) < len(found):
            raise self.error(f"{option} must name each column once, not {names!r}.")
        return found

    def given(self, options: Options, name: str) -> list[int]:
        """Return the columns that an option names; none if it is not set."""
        if not (value := getattr(options, name)):
            return []
        several = "," in str(options.declarations()[name].metavar)
        return self.columns(value, flag(name)) if several else [self.column(value, flag(name))]

    def where(self, row: Any) -> str:
        """Return the place of a row in the source, such as "line 7"."""
        return f"{self.unit} {self.lines[row]}"

    def error(self, message: str, row: Any = None, column: Any = None) -> NoisyRankError:
        """Return an error that names the file and, if given, the line and the column."""
        place = [self.name]
        if row is not None:
            place.append(self.where(row))
        if column is not None:
            place.append(f"column {self.header[column][:60]!r}")
        return NoisyRankError(f"{', '.join(place)}: {message}")

    def refuse(self, bad: Any, columns: int | list[int], problem: str) -> None:
        """Raise for the first cell that `bad` marks, as "'its text' `problem`"."""
        if bad.any():
            row, position = divmod(int(bad.argmax()), bad.size // len(bad))
            column = columns if isinstance(columns, int) else columns[position]
            text = self.text(row, column)
            raise self.error(
                f"{repr(text[:60]) if text else 'an empty cell'} {problem}", row, column
            )

    def warn(self, rows: Any, what: str) -> None:
        """Count the marked rows in a warning, if there are any."""
        if rows.any():
            self.warnings.append(
                f"{what}: {rows.sum():,} of {len(self):,} rows, first at "
                f"{self.where(rows.argmax())}."
            )


def check_width(name: str, width: int) -> None:
    """Refuse a row that has too many cells."""
    if width > MAX_COLUMNS:
        raise NoisyRankError(f"{name}: a row is over the limit of {MAX_COLUMNS:,} columns.")


def from_rows(name: str, batches: Iterable[tuple[Iterable[int], list[list[str]]]]) -> Table:
    """Return the table of some batches of rows, each with its line numbers."""
    codes, lines, widths = array("i"), array("i"), array("i")
    raw, width = [""], 0
    known: defaultdict[str, int] = defaultdict(itertools.count(1).__next__)
    ids: list[IdColumn] = []
    for numbers, rows in batches:
        width = max(width, *map(len, rows))
        check_width(name, width)
        check_cells(name, len(widths) + len(rows), width)
        lines.extend(numbers)
        widths.extend(map(len, rows))
        for column in ids:
            column.take_from(rows)
        codes.fromlist(list(map(known.__getitem__, itertools.chain.from_iterable(rows))))
        if len(widths) - len(rows) < _ROWS_BEFORE_IDS <= len(widths):
            ids = id_columns(padded(name, codes, widths, fill=0), [*raw, *known])
        if len(known) > _TEXTS_IN_HAND:
            raw.extend(known)
            known.clear()
    raw.extend(known)
    merged, texts = pd.factorize(np.fromiter(map(cleaned, raw), object, len(raw)))
    cells = padded(name, codes, widths, fill=0)
    if len(texts) < len(raw):
        cells = merged.astype(np.int32)[cells]
    repeating = [column.column for column in ids if not column.fill(cells)]
    files = {column.column: column.file for column in ids}
    table = Table(name, cells, texts, np.asarray(lines), np.asarray(widths), ids=files)
    table.codes(repeating)  # such a column is like any other after all
    return table


def one_by_one(
    rows: Iterable[tuple[int, list[str]]],
) -> Iterable[tuple[list[int], list[list[str]]]]:
    """Return numbered rows as batches for `from_rows`."""
    return (([number], [row]) for number, row in rows)
