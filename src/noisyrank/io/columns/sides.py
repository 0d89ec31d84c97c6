"""Finding the two contestants of a row: pairs of columns such as model_a and model_b."""

from __future__ import annotations

import itertools
import math
import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from noisyrank.data.arrays import Array, distinct_rows
from noisyrank.data.cells import number
from noisyrank.data.headings import vocabulary, words
from noisyrank.data.name_rows import in_name_order
from noisyrank.io.columns import headings
from noisyrank.io.columns.names import item_codes, renumbering, repeats_a_name
from noisyrank.io.doubt import doubt, hint
from noisyrank.io.options import Options
from noisyrank.io.tables.numbers import holds_numbers
from noisyrank.io.tables.table import Table

SIDES = [
    ("left", "right"), ("a", "b"), ("1", "2"), ("first", "second"), ("home", "away"),
    ("white", "black"), ("l", "r"), ("x", "y"), ("i", "j"), ("one", "two"),
    ("home", "visitor"), ("home", "visiting"), ("home", "road"),
]  # fmt: skip
RESULTS = [("winner", "loser"), ("chosen", "rejected"), ("winning", "losing"), ("won", "lost")]
RESULTS += [(word, f"not{word}") for word in ("chosen", "selected", "preferred", "picked")]
_NEGATED = re.compile(r"\b(?:not |non ?|un ?)(chosen|selected|preferred|picked)\b")
_FUSED = re.compile(r"\b(home|away|best|worst|most|least)(team|score|goals|item|option)")
UNMARKED = ("?", "?")
"""The marks of two sides that only their cells show to be a pair."""
FEATURES = vocabulary("age rating elo rank seed length tokens price odds")
"""Words for numbers that describe a contestant, and are no result."""
_THIRD = {"1": "3", "a": "c", "first": "third", "one": "three", "x": "z"}
_ITEM_STEMS = vocabulary(
    "name item model player team option condition stimulus stim system candidate alternative "
    "image method constraint contestant object product generator"
) | {""}
_TEXT_STEMS = vocabulary("output response answer reply completion text conversation summary")


class Contestants(NamedTuple):
    """The items, each row's first and second one or -1, and the columns that name them."""

    items: list[str]
    first: Array
    second: Array
    columns: list[int]
    headings: tuple[str, str] | None = None  # by which paired columns are matched to the sides


@dataclass(frozen=True)
class Sides:
    """The columns that name the first contestant, and those that name the second."""

    first: list[int]
    second: list[int]
    stem: str = ""
    marks: tuple[str, str] = ("left", "right")

    @property
    def columns(self) -> list[int]:
        """The columns of both sides."""
        return self.first + self.second

    def hint(self, table: Table, **others: object) -> str:
        """Return the options that select these columns."""
        names = ("winner", "loser") if self.marks in RESULTS else ("left", "right")
        columns = map(table.headings, (self.first, self.second))
        return hint(**dict(zip(names, columns, strict=True)), **others)

    def meets_itself(self, table: Table) -> Array:
        """Return which rows have the same contestant on both sides."""
        first, second = table.codes(self.first), table.codes(self.second)
        return (first == second).all(axis=1) & first.any(axis=1)

    def contestants(self, table: Table) -> Contestants:
        """Return who met in each row."""
        names = " ".join(table.headings(self.first)), " ".join(table.headings(self.second))
        if len(self.first) == 1:
            items, codes = item_codes(table, self.columns)
            return Contestants(items, codes[:, 0], codes[:, 1], self.columns, names)
        parts = np.vstack([table.codes(self.first), table.codes(self.second)])
        rows, index = distinct_rows(parts)
        joined = ["_".join(filter(None, cells)) for cells in table.texts[parts[rows]]]
        items = in_name_order(filter(None, joined))
        if len(items) < len(list(filter(None, joined))):
            clash = next(a for a, b in itertools.pairwise(sorted(joined)) if a == b != "")
            raise table.error(f"two different items would both be called {clash!r} when joined.")
        codes = renumbering(joined, items)[index]
        return Contestants(items, codes[: len(table)], codes[len(table) :], self.columns, names)


def paired_columns(table: Table, columns: list[int], marks: list[tuple[str, str]]) -> list[Sides]:
    """Return the pairs of columns whose headings differ only in a pair of marks."""
    headed: dict[tuple[str, ...], list[int]] = {}
    for column in columns:
        spelled = _NEGATED.sub(r"not\1", " ".join(words(table.header[column])))
        spelled = _FUSED.sub(r"\1 \2", spelled)
        headed.setdefault(tuple(spelled.split()), []).append(column)
    found = []
    for heading, firsts in headed.items():
        for position, word in enumerate(heading):
            before, after = heading[:position], heading[position + 1 :]
            for one, two in marks:
                if word != one or (*before, _THIRD.get(one), *after) in headed:
                    continue
                seconds = headed.get((*before, two, *after), [])
                if seconds and len(firsts + seconds) > 2:
                    twice = table.header[(firsts if len(firsts) > 1 else seconds)[0]]
                    raise table.error(f"two columns are called {twice!r}. Rename one.")
                if seconds:
                    found.append(Sides(firsts, seconds, "".join(before + after), (one, two)))
    return found


def named_sides(table: Table, options: Options) -> Sides | None:
    """Return the columns of --left and --right, if they were given."""
    if options.left is None and options.right is None:
        return None
    if options.left is None or options.right is None:
        told = options.winner or options.scores or options.columns
        result = told or headings.winner_columns(table, list(range(len(table.header))))
        more = "" if result else ", and the result with --winner or --scores if no heading tells it"
        raise table.error(f"give both --left and --right{more}.")
    first, second = table.columns(options.left, "--left"), table.columns(options.right, "--right")
    if len(first) != len(second) or first == second:
        raise table.error("--left and --right must name different columns, as many on each side.")
    usual = paired_columns(table, [first[0], second[0]], SIDES)
    return Sides(first, second, marks=usual[0].marks) if usual else Sides(first, second)


def split_stimulus(table: Table, column: int) -> tuple[Table, Sides]:
    """Return the table with Praat's "left,right" stimuli as two more columns."""

    def names(text: str) -> list[str]:
        return text.partition("|")[0].split(",")  # Praat appends the buttons' texts after a bar

    odd = table.convert(column, lambda text: text != "" and len(names(text)) != 2, bool)
    table.refuse(odd, column, "is not two names with a comma between them.")
    halves = [[names(text)[side] for text in table.strings(column)] for side in (0, -1)]
    headed = dict(zip(["left of the stimulus", "right of the stimulus"], halves, strict=True))
    return table.with_columns(headed), Sides([len(table.header)], [len(table.header) + 1])


def are_contestants(table: Table, sides: Sides) -> bool:
    """Return whether two matching columns may name who met, and are no ranks or places."""
    heading = table.header[sides.first[0]]
    if headings.speaks_of_places(heading) or headings.speaks_of_order(heading):
        return False
    worded = headings.speaks_of_things(heading) or (not sides.stem and len(sides.marks[0]) > 3)
    return worded or not holds_numbers(table, sides.first[0])


def sides_by_names(table: Table, columns: list[int]) -> list[Sides]:
    """Return the two columns that draw on the same names and never agree, if just two do."""
    sample = table.sample(500)
    numbered = [column for column in columns if words(table.header[column])[1:][-1:] == ["id"]]
    named = [c for c in columns[:100] if c in numbered or not holds_numbers(sample, c)]
    names = {column: set(sample.distinct(column)) for column in named}
    found = [
        Sides([one], [two], marks=UNMARKED)
        for one, two in itertools.combinations(names, 2)
        if 2 * len(names[one] & names[two]) >= len(names[one] | names[two]) > 2
        and repeats_a_name(sample, [one, two]) < 0.05
    ]
    return found if len(found) == 1 else []


def _is_numeric(table: Table, sides: Sides) -> bool:
    return not any(
        math.isnan(number(text)) for text in table.take(slice(1000)).distinct(sides.first)
    )


def _same_items(table: Table, one: Sides, other: Sides) -> bool:
    """Return whether two pairs of columns name the same items, as ids and names do."""
    sample = table.take(slice(100_000))
    both = np.column_stack([sample.codes(s.columns).ravel() for s in (one, other)])
    return len(distinct_rows(both)[0]) == len(pd.unique(both[:, 0])) == len(pd.unique(both[:, 1]))


def _describes(table: Table, numbers: Sides, names: Sides) -> bool:
    """Return whether some numbers are features of the named contestants, such as their ratings."""
    sample = table.take(slice(1000))
    sizes = [len(sample.distinct(sides.columns)) for sides in (numbers, names)]
    return numbers.stem in FEATURES or sizes[0] > 5 * sizes[1]


def choose_sides(table: Table, found: list[Sides]) -> Sides:
    """Return the pair of columns that holds the items, or stop if that is in doubt."""
    if len(found) == 1:
        return found[0]
    likely = [sides for sides in found if sides.stem in _ITEM_STEMS]
    likely = likely or [sides for sides in found if sides.stem.removesuffix("name") in _ITEM_STEMS]
    likely = likely or [sides for sides in found if sides.stem not in _TEXT_STEMS] or found
    names = [sides for sides in likely if not _is_numeric(table, sides)]
    best = names[0] if len(names) == 1 else likely[0]
    rivals = [sides for sides in likely if sides is not best]
    if len(names) == 1:
        rivals = [sides for sides in rivals if not _describes(table, sides, best)]
    if all(_same_items(table, best, sides) for sides in rivals) and (
        best.meets_itself(table).mean() < 0.05
    ):
        return best
    choices = list(found)
    if len({sides.marks for sides in found}) == 1:
        firsts, seconds = [s.first[0] for s in found], [s.second[0] for s in found]
        joined = Sides(firsts, seconds, marks=found[0].marks)
        partial = all(sides.meets_itself(table).mean() >= 0.05 for sides in found)
        if partial and not joined.meets_itself(table).any():
            return joined  # no column tells the contestants apart, but together they do
        if joined.marks not in RESULTS:
            choices.append(joined)

    def example(sides: Sides) -> str:
        ends = ("_".join(table.text(0, c) for c in side) for side in (sides.first, sides.second))
        return f"{table.where(0)} compares " + " with ".join(repr(end[:30]) for end in ends)

    problem = "several pairs of columns could hold the items."
    offered = [(sides.hint(table), example(sides)) for sides in choices]
    if found[0].marks not in RESULTS and all(_is_numeric(table, sides) for sides in found):
        offered.insert(0, (hint(layout="choice"), "the columns describe two alternatives"))
    raise doubt(table, problem, offered)
