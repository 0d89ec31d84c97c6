"""The columns of a long table: its items, and its ranks, scores or marks."""

import math

import numpy as np
import pandas as pd

from noisyrank.data.arrays import Array, distinct_rows
from noisyrank.data.cells import as_text, is_blank, number
from noisyrank.data.headings import key, vocabulary, words
from noisyrank.io.columns.headings import is_identifier
from noisyrank.io.columns.long_keys import Sets, are_alike, is_discrete, names_a_set
from noisyrank.io.doubt import only
from noisyrank.io.tables.numbers import holds_numbers, rank_numbers
from noisyrank.io.tables.table import Table

_ITEMS = [
    {"item"},
    vocabulary(
        "candidate alternative option object product stimulus sample variety model system team "
        "player driver horse athlete competitor contestant"
    ),
]
_ALTERNATIVES = vocabulary("alt alts concept profile")
_RANKS = {"rank", "ranks", "place", "position", "pos", "finish", "placing"}
_SCORES = {"score", "points", "rating", "value", "time", "seconds"}
_GIFTS = {"points", "votes"}
_MARKS = (
    dict.fromkeys(["1", "true", "t", "yes", "y", "x", "chosen", "selected", "best", "most"], 1.0)
    | dict.fromkeys(["0", "false", "f", "no", "n", "notchosen", "notselected"], 0.0)
    | dict.fromkeys(["neither", "middle", "shown"], 0.0)
    | dict.fromkeys(["-1", "worst", "least"], -1.0)
)
_MOST_SEARCHED = 100  # columns; a wider table is not searched for what no heading names
_SEARCHED_ROWS = 20_000


def headed_items(table: Table, free: list[int]) -> list[int]:
    """Return the columns with a usual heading for items."""
    for keys in _ITEMS:
        for suffix in ("", "s", "name", "id"):
            if found := [c for c in table.named({k + suffix for k in keys}) if c in free]:
                return found
    return receivers(table, free)


def receivers(table: Table, free: list[int]) -> list[int]:
    """Return the columns such as to_country that go with a from_country; names before ids."""
    parts = {column: words(table.header[column]) for column in free}
    found = [
        c for c in free if parts[c][:1] == ["to"] and ["from", *parts[c][1:]] in parts.values()
    ]
    return [column for column in found if parts[column][-1] != "id"] or found


def item_columns(table: Table, free: list[int]) -> list[int]:
    """Return the columns with a usual heading for items, or else the one beside judge and rank."""
    values = table.named(_RANKS | {"score"})
    rest = [c for c in free if c not in values and not is_identifier(table.header[c])]
    return headed_items(table, free) or (rest if len(rest) == 1 and len(table.header) > 2 else [])


def numbered_alternatives(table: Table, columns: list[int]) -> list[int]:
    """Return the columns that are headed as an alternative's number within its set."""
    return [c for c in columns if key(table.header[c]).removesuffix("id") in _ALTERNATIVES]


def item_within(table: Table, keys: list[int], others: list[int]) -> int | None:
    """Return the column that names each row's alternative, or stop if several could."""
    found = items_within(table, keys, others)
    return only(table, found, "the items", "item") if found else None


def items_within(table: Table, keys: list[int], others: list[int]) -> list[int]:
    """Return the columns that could name each row's alternative, given what identifies a set.

    Each never repeats within a set, and has a usual heading or else holds names that recur.
    """
    sample, headed = table.take(slice(_SEARCHED_ROWS)), headed_items(table, others)

    def differs(column: int) -> bool:
        return is_discrete(table, column) and sample.n_groups([*keys, column]) >= 0.99 * len(sample)

    numbered = numbered_alternatives(table, others)
    found = list(filter(differs, headed))
    if not found:
        named = [c for c in others if not holds_numbers(table, c) and differs(c)]
        named = [c for c in named if sample.recurs([c]) or sample.n_groups(keys) == 1]
        found = [c for c in named if c in numbered] or named or list(filter(differs, numbered))
    return found[:1] if found and are_alike(sample, found) else found


def gives_points(table: Table, item: int, column: int) -> bool:
    """Return whether a column holds the points or votes that a judge gives to the item."""
    gift = _GIFTS.intersection(words(table.header[column]))
    return bool(gift) and item in receivers(table, list(range(len(table.header))))


def _filled(table: Table, columns: list[int]) -> list[int]:
    """Return the columns that are not empty, unless all are."""
    return [column for column in columns if table.cells[:, column].any()] or columns


def value_columns(table: Table, free: list[int]) -> tuple[list[int], list[int]]:
    """Return the columns that are headed as ranks, and those headed as scores."""
    parts = {column: words(table.header[column]) for column in free}
    plain = [c for c in free if not any(map(str.isdigit, parts[c])) and "[" not in table.header[c]]
    ranks = [c for c in plain if key(table.header[c]) in _RANKS or "rank" in parts[c]]
    ranks = ranks or [c for c in table.named({"ranking", "order", "preference"}) if c in free]
    scores = [column for column in table.named(_SCORES) if column in free]
    if not (ranks or scores) and receivers(table, free):
        scores = [c for c in plain if _GIFTS.intersection(parts[c])]
    ranks, scores = (_filled(table, columns) for columns in (ranks, scores))
    if not (ranks or scores) and headed_items(table, free):
        ranks = [c for c in plain if {"pref", "preference"} & set(parts[c])]
    return ranks, scores


def may_be_presentation(heading: str) -> bool:
    """Return whether a heading for ranks could also mean the order in which items were shown."""
    return key(heading) in ("order", "position", "pos")


def mark(text: str) -> float:
    """Return 1 for chosen or best, -1 for worst, 0 for neither, NaN for empty, else infinity."""
    if is_blank(text):
        return math.nan
    first, *rest = words(text) or [""]
    end = first in ("most", "least") and len(rest) <= 3  # as in "Most important"
    return _MARKS.get(as_text(number(text)) or (first if end else key(text)), math.inf)


def marks_in(table: Table, columns: int | list[int]) -> Array:
    """Return the `mark` of each cell."""
    if isinstance(columns, int) and columns in table.unspelled:
        values = table.native[columns].astype(float)
        return np.where((np.abs(values) == 1) | ~(np.abs(values) > 0), values, np.inf)
    return table.convert(columns, mark, float)


def holds_only_marks(table: Table, column: int) -> bool:
    """Return whether nearly all of a sample of a column are marks, and some are not 0."""
    marks = marks_in(table.take(slice(500)), column)
    return bool(np.isinf(marks).mean() <= 0.02 and (np.abs(marks) == 1).any())


def follows_the_item(table: Table, item: int, values: Array) -> bool:
    """Return whether each item always has the same value, as its number or a dummy would."""
    first, index = table.groups([item])
    return np.array_equal(values[first][index], values, equal_nan=True)


def unheaded_ranks(table: Table, judge: list[int], free: list[int]) -> dict[int, bool]:
    """Return the columns that hold 1, 2, 3 and so on within each set of named items.

    With each comes whether it is surely a result. One that merely counts the rows may not be.
    """
    sample = table.take(slice(_SEARCHED_ROWS))
    numeric = [c for c in free if holds_numbers(table, c)] if len(free) <= _MOST_SEARCHED else free
    sets, found = Sets(sample, judge, free), {}
    for column in numeric if len(numeric) < len(free) or headed_items(table, free) else []:
        if names_a_set(table.header[column]) or not is_discrete(table, column):
            continue
        ranks = rank_numbers(sample, column)
        ranked = ~np.isnan(ranks)
        if not (ranks[ranked] >= 1).all() or min((ranks == 1).sum(), (ranks == 2).sum()) < 3:
            continue
        keys = sets.around(ranks == 1, 0.9)
        if not keys or column in keys:
            continue
        index = sample.groups(keys)[1][ranked]
        sizes, sums = np.bincount(index), np.bincount(index, ranks[ranked])
        whole = len(distinct_rows([index, ranks[ranked].astype(int)])[0]) >= 0.9 * len(index)
        if whole and np.mean(sums == sizes * (sizes + 1) / 2) >= 0.8:
            items = items_within(sample, keys, [c for c in free if c != column and c not in keys])
            if items and not any(follows_the_item(sample, item, ranks) for item in items):
                counter = pd.Series(index).groupby(index).cumcount().to_numpy() + 1
                found[column] = not np.array_equal(counter, ranks[ranked])
    return found
