"""Verdicts that say by how much a side won: "A>>B", "left slightly better", or -3 to 3."""

import math
import re
from collections.abc import Collection

import numpy as np

from noisyrank.data.arrays import Array
from noisyrank.data.cells import is_blank, number
from noisyrank.data.comparisons import FIRST, SECOND
from noisyrank.data.headings import key, vocabulary, words
from noisyrank.data.selection import Names, split_names
from noisyrank.errors import NoisyRankError, listing
from noisyrank.io.columns.names import NO_RESPONSE, UNKNOWN
from noisyrank.io.columns.outcomes import TIES, side_words, spelling
from noisyrank.io.columns.sides import Sides
from noisyrank.io.doubt import doubt, hint
from noisyrank.io.tables.table import Table

_RELATION = re.compile(r"\W*?(\w[\w ]*?)\s*(>+|<+|[=~≈]+)\s*(\w[\w ]*)\W*")
_BARE_RELATION = re.compile(">+|<+|[=~≈]+")
_SIGNS = str.maketrans({"≫": ">>", "≪": "<<", "≻": ">", "≺": "<"})
_DEGREES = dict.fromkeys(vocabulary("slightly slight somewhat bit marginally weakly weak"), 1)
_DEGREES |= dict.fromkeys(vocabulary("much strongly strong significantly clearly far lot"), 3)
_PLAIN_DEGREE = 2
_FILLERS = vocabulary(
    "is was the better worse prefer preferred prefers wins win response answer model option "
    "assistant output side"
)
_EVEN = vocabulary("same equal equally tie tied draw neutral similar")
_MOST_GRADES = 21


def _lead(text: str, named: dict[str, int]) -> float:
    """Return how far a verdict favours the first side, or NaN if it is no verdict."""
    text = text.translate(_SIGNS)
    if _BARE_RELATION.fullmatch(text):
        return text.count(">") - text.count("<")
    if found := _RELATION.fullmatch(text):
        one, relation, other = named.get(key(found[1])), found[2], named.get(key(found[3]))
        if {one, other} != {FIRST, SECOND}:
            return math.nan
        lead = relation.count(">") - relation.count("<")
        return lead if one == FIRST else -lead
    parts = re.sub(r"\ba (bit|lot)\b", r"\1", " ".join(words(text))).partition(" than ")[0].split()
    if key(text) in TIES or not _EVEN.isdisjoint(parts):
        return 0
    side = named.get("".join(w for w in parts if w not in _FILLERS and w not in _DEGREES))
    if side not in (FIRST, SECOND):
        return math.nan
    degree = next((_DEGREES[word] for word in parts if word in _DEGREES), _PLAIN_DEGREE)
    return degree if (side == FIRST) != ("worse" in parts) else -degree


def leads(table: Table, column: int, sides: Sides, items: Collection[str]) -> dict[str, float]:
    """Return how far each of a column's texts favours the first side, if most are verdicts.

    Plain sides, such as "left" and "tie", are no verdicts of this kind.
    """
    if column in table.native:
        return {}
    texts = [text for text in table.sample().distinct(column) if not is_blank(text)]
    if len(texts) > 3 * _MOST_GRADES or not set(items).isdisjoint(texts):
        return {}
    named = side_words(table, sides, items) | dict(zip(sides.marks, (FIRST, SECOND), strict=True))
    sampled = {text: _lead(text, named) for text in texts}
    worded = [text for text, lead in sampled.items() if abs(lead) > 0 and key(text) not in named]
    if not worded or 2 * sum(map(math.isnan, sampled.values())) > len(texts):
        return {}
    return {text: _lead(text, named) for text in table.distinct(column) if not is_blank(text)}


def _coded(table: Table, column: int, codes: dict[str, int], names: list[str]) -> Array:
    def code(text: str) -> int:
        return codes.get(spelling(text), NO_RESPONSE if is_blank(text) else UNKNOWN)

    grade = table.convert(column, code, np.int8)
    table.refuse(
        grade == UNKNOWN,
        column,
        f"is not one of the grades {listing(names, _MOST_GRADES)}. Correct it, list all the grades "
        "with --grades, or pass it to --missing if it means no response.",
    )
    return grade


def from_leads(table: Table, column: int, found: dict[str, float]) -> tuple[list[str], Array]:
    """Return the grades of verdicts, and each row's. A grade's opposite is always on the scale."""
    known = {text: lead for text, lead in sorted(found.items()) if not math.isnan(lead)}
    scale = sorted({sign * lead for lead in known.values() for sign in (1, -1)}, reverse=True)
    spelled = {lead: text for text, lead in reversed(known.items())}

    def opposite(text: str) -> str:
        parts = _RELATION.fullmatch(text)
        return parts[3] + parts[2] + parts[1] if parts else f"the opposite of {text}"

    names = [spelled.get(lead) or opposite(spelled[-lead]) for lead in scale]
    codes = {spelling(text): scale.index(lead) for text, lead in known.items()}
    return names, _coded(table, column, codes, names)


def from_listed(table: Table, column: int, given: Names) -> tuple[list[str], Array]:
    """Return the grades that --grades lists, and each row's."""
    names = [name.strip() for name in split_names(given, table.distinct(column))]
    codes = {spelling(name): code for code, name in enumerate(names)}
    if not 2 <= len(codes) == len(names) <= np.iinfo(np.int8).max:
        raise NoisyRankError(
            "--grades lists from 2 to 127 different values, from the left's best to the right's "
            f"best; not {listing(names)}."
        )
    return names, _coded(table, column, codes, names)


def holds_listed(table: Table, column: int, given: Names) -> bool:
    """Return whether most of a column's values are among the grades of --grades."""
    texts = [text for text in table.distinct(column) if not is_blank(text)]
    names = set(map(spelling, split_names(given, texts)))
    return 2 * sum(spelling(text) in names for text in texts) > len(texts)


def numbered_scale(table: Table, column: int) -> list[int]:
    """Return the grades of a column that holds a scale such as -3 to 3 or 1 to 5, if it does."""
    values = {number(text) for text in table.distinct(column) if not is_blank(text)}
    if not values or any(value % 1 != 0 or abs(value) > _MOST_GRADES // 2 for value in values):
        return []
    low, high = int(min(values)), int(max(values))
    if low < 0 and (end := max(high, -low)) > 1:
        return [grade for grade in range(-end, end + 1) if grade or 0 in values]
    return list(range(min(low, 1), high + 1)) if len(values) > 3 else []


def scale_doubt(table: Table, column: int, sides: Sides, scale: list[int]) -> NoisyRankError:
    """Return the error that asks which end of a scale favours the left side."""
    left, name = table.header[sides.first[0]], table.header[column]
    choices = [
        (hint(winner=name, grades=list(map(str, grades))), f"{grades[0]} is best for {left!r}")
        for grades in (scale, scale[::-1])
    ]
    problem = f"column {name!r} holds grades, but does not say which end favours the left side."
    return doubt(table, problem, choices)
