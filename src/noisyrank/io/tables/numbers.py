"""Numbers as people write them: decimal commas, grouped thousands, and ranks such as "1st"."""

import itertools
import math
import re
from collections.abc import Callable

import numpy as np

from noisyrank.data.arrays import Array
from noisyrank.data.cells import EITHER_MARK, decimal_marks, is_blank, number
from noisyrank.data.headings import vocabulary, words
from noisyrank.io.tables.table import Table

PLACE_WORDS = vocabulary(
    "rank ranking ranked place placed position pos choice preference pref priority pick vote "
    "rang platz rango puesto lugar choix wahl keuze plaats posto no nr number top"
)
_ORDINAL_WORDS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth "
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
)
_ORDINALS = _ORDINAL_WORDS.split()
_SUFFIXES = vocabulary("st nd rd th er re e ère ème º ª o")
_EXPLAINED = re.compile(r"(\d{1,4})\s*(?:[-–:=]\s*[^\W\d]|\(\D).*", re.S)
_CLOCK = re.compile(r"(?:(\d{1,4}):)?(\d{1,4}):([0-5]\d(?:[.,]\d+)?)")


def ordinal(text: str) -> int | None:
    """Return the place that a text names with an ordinal, such as "2nd" or "Second choice"."""
    parts = words(text)
    found = [_ORDINALS.index(word) + 1 for word in parts if word in _ORDINALS]
    found += [
        int(word)
        for word, after in itertools.pairwise(parts)
        if word.isdecimal() and len(word) < 6 and after in _SUFFIXES
    ]
    return found[0] if len(found) == 1 else None


def rank_of(text: str) -> float:
    """Return the rank in 2, 2.0, 2nd, #2, "Rank 2", "Second choice" or "2 (good)", or NaN."""
    if not math.isnan(value := number(text.strip("#=°"))):
        return value
    if explained := _EXPLAINED.fullmatch(text):
        return float(explained[1])
    parts = words(re.sub(r"\(\D*\)", "", text))
    rest = [word for word in parts if word not in PLACE_WORDS and word not in _SUFFIXES]
    if len(rest) == 1 and rest[0] in _ORDINALS:
        return _ORDINALS.index(rest[0]) + 1
    if len(rest) == 1 < len(parts) and rest[0].isdecimal() and len(rest[0]) < 6:
        return math.nan if parts[0] in _SUFFIXES else float(rest[0])
    return math.nan


def _decimal_mark(table: Table, columns: int | list[int], whole: bool) -> str | None:
    """Return the decimal mark of some columns, where a value such as 1,234 needs to know it."""
    texts = table.distinct(columns)
    doubtful = set(filter(EITHER_MARK.fullmatch, texts))
    if not doubtful:
        return None
    shown = decimal_marks(texts)
    if len(shown) == 1:
        return shown.pop()
    marks = {text[-4] for text in doubtful}
    if not shown and not table.semicolons and (whole or marks == {"."}):
        return "."
    if not shown and table.semicolons and not whole and marks == {","}:
        return ","
    if not shown and not whole and len(marks) == 1 and len(doubtful) == len(texts):
        return marks.pop()  # every value has the mark, so the two readings differ only in scale
    table.refuse(
        table.convert(columns, doubtful.__contains__, bool),
        columns,
        "could have a decimal mark or a thousands separator. Write it without the separator, or "
        "with another number of decimals.",
    )
    return None


def numbers(table: Table, columns: int | list[int], what: str, *, whole: bool = False) -> Array:
    """Return the numbers of some columns, with NaN for no answer. A time is in seconds."""
    if (values := table.floats(columns)) is None:
        values = _parsed(table, columns, what, _decimal_mark(table, columns, whole))
    table.refuse(np.isinf(values), columns, f"is not a number, as a {what} must be.")
    return values


def _parsed(table: Table, columns: int | list[int], what: str, decimal: str | None) -> Array:
    """Return the number in each cell, with infinity for any other text."""

    def value(text: str) -> float:
        if what == "score" and (clock := _CLOCK.fullmatch(text)):
            return (
                3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3].replace(",", "."))
            )
        found = number(text.removesuffix("%").rstrip() if what == "score" else text, decimal)
        return math.inf if math.isnan(found) and not is_blank(text) else found

    return table.convert(columns, value, float)


def holds(table: Table, column: int, rule: Callable[[str], object]) -> bool:
    """Return whether most of a column's filled cells pass a test, to judge by a sample."""
    sample = table.sample(200)
    passed = sample.convert(column, lambda text: not is_blank(text) and bool(rule(text)), bool)
    return bool(2 * passed.sum() > sample.convert(column, lambda t: not is_blank(t), bool).sum())


def holds_numbers(table: Table, column: int) -> bool:
    """Return whether most of a column's filled cells are numbers."""
    if column in table.native:
        return table.native[column].dtype != bool and bool(table.cells[:, column].any())
    return holds(table, column, lambda text: not math.isnan(number(text)))


def rank_numbers(table: Table, columns: int | list[int]) -> Array:
    """Return the rank that each cell of some columns gives, or NaN."""
    values = table.floats(columns)
    return table.convert(columns, rank_of, float) if values is None else values


def amounts(table: Table, columns: int | list[int], what: str) -> Array:
    """Return counts or weights, which can't be negative, with NaN for no answer."""
    values = numbers(table, columns, what, whole=what == "count")
    table.refuse(values < 0, columns, f"is negative, which a {what} can't be.")
    table.refuse(values > 2.0**53, columns, f"is over 9e15, the limit for a {what}.")
    return values
