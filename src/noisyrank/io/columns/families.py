"""Columns whose headings make a series: item_a, item_b, item_c, or price.bus and price.car."""

import re
from collections import defaultdict
from dataclasses import dataclass
from string import ascii_lowercase

import numpy as np

from noisyrank.data.arrays import Array
from noisyrank.data.cells import as_text, is_blank, number
from noisyrank.data.headings import key, vocabulary, words
from noisyrank.io.columns.names import NO_RESPONSE, UNKNOWN, item_codes, named_items
from noisyrank.io.tables.table import Table

_SUFFIXED = re.compile(r"(.+?)[._](.+)", re.S)
_NO_CHOICE = vocabulary("notobserved tie tied skipped dontknow")


@dataclass(frozen=True)
class ColumnFamily:
    """Columns that share a stem, and what tells each from the others."""

    stem: str
    columns: list[int]
    marks: list[str]
    headed: bool = False  # the items are the marks, and the cells only describe them

    def shown(self, table: Table) -> tuple[list[str], Array]:
        """Return the items shown, and each cell's item or -1. "None" is an item."""
        if self.headed:
            return self.marks, np.tile(np.arange(len(self.marks)), (len(table), 1))
        blanks = {t for t in table.distinct(self.columns) if is_blank(t) and key(t) != "none"}
        return item_codes(table, self.columns, blanks)

    def by_position(self, table: Table, column: int) -> Array:
        """Return the column of the family that each answer names, as 2, B or item_b would."""
        size = len(self.columns)
        spellings = [ascii_lowercase[:size], list(map(key, table.headings(self.columns)))]
        spellings += [] if "0" in self.marks else [[str(n + 1) for n in range(size)]]
        spellings += [list(map(key, self.marks))]
        known = {word: place for each in spellings for place, word in enumerate(each)}

        def position(text: str) -> int:
            silent = is_blank(text) or key(text) in _NO_CHOICE
            word = as_text(number(text)) or key(text)
            return known.get(word, NO_RESPONSE if silent else UNKNOWN)

        return table.convert(column, position, np.int32)

    def by_name(self, table: Table, column: int, items: list[str], codes: Array) -> Array:
        """Return the column of the family that holds the item which each answer names."""
        held = codes == named_items(table, column, items)[:, None]
        silent = self.by_position(table, column) == NO_RESPONSE
        return np.where(
            held.any(axis=1), held.argmax(axis=1), np.where(silent, NO_RESPONSE, UNKNOWN)
        )


def family_of(table: Table, columns: list[int]) -> ColumnFamily:
    """Return the family of some columns that the user listed."""
    known = [f for f in numbered_families(table, columns) if len(f.columns) == len(columns)]
    return (
        known[0] if known else ColumnFamily("", columns, [str(n + 1) for n in range(len(columns))])
    )


def numbered_families(table: Table, columns: list[int]) -> list[ColumnFamily]:
    """Return the series of headings that differ only in 1, 2, 3 or in a, b, c."""
    series: dict[tuple[str, str, bool], dict[str, int]] = defaultdict(dict)
    for column in columns:
        parts = words(table.header[column])
        for at, word in enumerate(parts):
            if (word.isdecimal() and len(word) < 6) or word in set(ascii_lowercase):
                mark = str(int(word)) if word.isdecimal() else word
                series[" ".join(parts[:at]), " ".join(parts[at + 1 :]), word.isdecimal()][mark] = (
                    column
                )
    found = []
    for (before, after, counted), members in series.items():
        start = int("0" not in members)
        numbers = [str(start + n) for n in range(len(members))]
        marks = numbers if counted else list(ascii_lowercase[: len(members)])
        if len(members) > 1 and set(marks) == set(members):
            found.append(
                ColumnFamily(f"{before} {after}".strip(), [members[m] for m in marks], marks)
            )
    return found


def suffixed_families(
    table: Table, columns: list[int], *, reverse: bool = False
) -> list[ColumnFamily]:
    """Return the series of headings such as own.Xbox and own.PC, which end in names.

    With `reverse` they start with the names, as bus_time and car_time do.
    """
    series: dict[str, dict[str, int]] = defaultdict(dict)
    for column in columns:
        if parts := _SUFFIXED.fullmatch(table.header[column]):
            stem, name = parts.groups()[::-1] if reverse else parts.groups()
            if not name.isdecimal():
                series[stem][name] = column
    return [
        ColumnFamily(stem, list(members.values()), list(members))
        for stem, members in series.items()
        if len(members) > 1
    ]


def understood(positions: Array) -> float:
    """Return the share of the answers that name a column of the family."""
    return float((positions >= 0).sum() / max((positions != NO_RESPONSE).sum(), 1))
