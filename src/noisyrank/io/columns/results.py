"""Results that name no winner, such as scores and probabilities, and finding those on offer."""

import difflib
import itertools
import math
import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from noisyrank.data.arrays import Array
from noisyrank.data.cells import is_blank, number
from noisyrank.data.comparisons import FIRST, SECOND, TIE
from noisyrank.data.headings import key, vocabulary, words
from noisyrank.io.columns import grades, outcomes
from noisyrank.io.columns.families import understood
from noisyrank.io.columns.names import NO_RESPONSE, without_missing
from noisyrank.io.columns.sides import FEATURES, Sides
from noisyrank.io.doubt import doubt, hint
from noisyrank.io.options import Options
from noisyrank.io.tables.numbers import holds, holds_numbers, numbers, rank_numbers
from noisyrank.io.tables.table import Table

_GOALS = r"(½|1/2|(?:0|[1-9]\d{0,2})(?:[.,]5|½)?)"
_ASIDE = r"(?:\([^()]*\))?"  # the penalties, or the score at half time
_SCORELINE = re.compile(
    rf"{_ASIDE}\s*{_GOALS}\s*[-–—−:]\s*{_GOALS}\s*{_ASIDE}\s*(?:a\.?e\.?t\.?|\d?OT|SO)?", re.I
)
_LISTED_SCORES = re.compile(r"\[(\d+(?:\.\d+)?),\s*(\d+(?:\.\d+)?)\]")
_FINAL = "(ft|fulltime|final|total|match|game|team|player|scored)*"
_SCORE_STEM = re.compile(f"{_FINAL}(g|goals?|scores?|points?|pts|runs|sets|games|result){_FINAL}")
_CHANCE_WORDS = vocabulary("p pr prob proba probability chance")
_RESULT_WORDS = vocabulary(
    "winner winning victor result res outcome score scoreline ft ftr final chosen choice preferred "
    "selected better best pick verdict judgment judgement decision preference"
)
_GRADE_WORDS = vocabulary("grade strength likert scale rating")
_NO_RESULT = FEATURES | vocabulary(
    "ht htr half halftime period quarter toss penalties shootout predicted expected previous loser "
    "losing worse worst rejected date season id"
)


class Outcome(NamedTuple):
    """The outcome of each row, the columns that gave it, and what more they say."""

    codes: Array
    columns: list[int]
    chances: Array | None = None  # outcomes that are the probability that the first wins
    margin: Array | None = None
    grades: list[str] | None = None
    grade: Array | None = None
    tallies: Array | None = None  # counts that the layout itself holds
    bundles: Array | None = None  # the one answer that a row shares with others

    @classmethod
    def unanswered(cls, table: Table) -> "Outcome":
        """Return no response for every row."""
        return cls(np.full(len(table), NO_RESPONSE, dtype=np.int8), [])

    @classmethod
    def of_chances(cls, chances: Array, column: int) -> "Outcome":
        """Return the outcomes, given the probability that the first wins, or NaN."""
        codes = np.where(np.isnan(chances), NO_RESPONSE, FIRST).astype(np.int8)
        return cls(codes, [column], chances)

    def agrees_with(self, other: "Outcome") -> bool:
        """Return whether two outcomes are the same, but for the rounding of probabilities."""
        if self.chances is None or other.chances is None:
            return np.array_equal(self.codes, other.codes)
        return np.allclose(self.chances, other.chances, rtol=0, atol=0.011, equal_nan=True)


@dataclass(frozen=True)
class Offer:
    """Columns that could hold the result, and the option that would name them."""

    option: str  # "scores" or "winner"
    columns: list[int]
    meaning: str
    merit: int  # 2 if the heading says that it is the result, 1 if a probability of it, else 0


def _margin(text: str) -> float:
    """Return by how much the first leads in "2-1" or "1/2-1/2"; infinity for any other text."""
    if not (found := _SCORELINE.fullmatch(text) or _LISTED_SCORES.fullmatch(text)):
        return math.nan if is_blank(text) or text == "*" else math.inf  # * is unfinished chess
    first, second = (number(re.sub("½|1/2", ".5", part)) for part in found.groups())
    return first - second


def is_score(stem: str, sides: Sides) -> bool:
    """Return whether what two matching headings share calls them the scores of a match."""
    return any(map(_SCORE_STEM.fullmatch, [stem, stem.replace(sides.stem, "")]))


def holds_scorelines(table: Table, column: int) -> bool:
    """Return whether most of a column's cells are like "2-1"."""
    return column not in table.native and holds(table, column, lambda t: _margin(t) != math.inf)


def from_scores(table: Table, columns: list[int], options: Options) -> Outcome:
    """Return the outcomes of two columns of scores, or of one with both."""
    if len(columns) > 2:
        raise table.error("--scores takes the two sides' columns, or one with cells such as 2-1.")
    without_missing(table, columns, options)
    if len(columns) == 1:
        margin = table.convert(columns[0], _margin, float)
        problem = (
            "is not a score such as 2-1. Correct it, or pass it to --missing if there is none."
        )
        table.refuse(np.isinf(margin), columns[0], problem)
    else:
        margin = np.subtract(*numbers(table, columns, "score").T)
    margin = -margin if options.best == "low" else margin
    end = "lower" if options.best == "low" else "higher"
    table.notes.append(f"The {end} score wins, and equal ones are a tie.")
    return Outcome(by_margin(margin), columns, margin=margin)


def by_margin(margin: Array) -> Array:
    """Return the outcomes, given by how much the first side leads, or NaN."""
    codes = np.select([margin > 0, margin < 0, margin == 0], [FIRST, SECOND, TIE], NO_RESPONSE)
    return codes.astype(np.int8)


def margin_beside(table: Table, free: list[int], sides: Sides, codes: Array) -> Array | None:
    """Return the margins of scores that stand beside a winner, if they bear the outcomes out."""
    for pair, stem in _matching(table, free, sides).items():
        if is_score(stem, sides) and all(holds_numbers(table, column) for column in pair):
            margin = np.subtract(*rank_numbers(table, list(pair)).T)
            decided = (codes >= 0) & (margin != 0)  # a shoot-out can decide a draw
            if np.array_equal(by_margin(margin)[decided], codes[decided]) and decided.any():
                return np.asarray(margin)
    return None


def from_grades(table: Table, column: int, names: list[str], grade: Array) -> Outcome:
    """Return the outcomes of graded verdicts. The middle grade, if there is one, is a tie."""
    codes = by_margin(np.where(grade < 0, np.nan, (len(names) - 1) / 2 - grade))
    if len(names) <= 3:
        return Outcome(codes, [column])
    return Outcome(codes, [column], grades=names, grade=grade)


def holds_preferences(table: Table, column: int) -> bool:
    """Return whether a column runs, with fractions, from 1 for the first side to 2."""
    if not holds_numbers(table, column):
        return False
    values = rank_numbers(table, column)
    values = values[~np.isnan(values)]
    return bool(
        (values % 1 != 0).any()
        and np.mean((values >= 1) & (values <= 2)) > 0.9
        and values.max() > 1
    )


def from_preferences(table: Table, column: int) -> Outcome:
    """Return the outcomes of AlpacaEval's preference: 1 plus the chance that the second wins."""
    values = numbers(table, column, "preference")
    problem = "is not a preference from 1 to 2. Correct it, or pass it to --missing."
    table.refuse((values < 1) | (values > 2), column, problem)
    table.notes.append("It is 1 plus the probability that the second wins.")
    if not (values % 0.5 > 0).any():
        return Outcome(by_margin(1.5 - values), [column])
    return Outcome.of_chances(2 - values, column)


def speaks_of_chances(heading: str) -> bool:
    """Return whether a heading calls its column a probability."""
    return not _CHANCE_WORDS.isdisjoint(words(heading))


def _chance_side(table: Table, column: int, sides: Sides) -> int | None:
    """Return the side whose probability a heading such as p_left or prob_a_wins gives."""
    heading = words(table.header[column])
    parts = itertools.takewhile(lambda word: word not in ("beats", "over", "vs"), heading)
    subject = "_".join(word for word in parts if word not in _CHANCE_WORDS | {"of", "that"})
    side = outcomes.side_meant(table, f"{subject}_wins", sides)
    return side if side in (FIRST, SECOND) else None


def holds_chances(table: Table, column: int) -> bool:
    """Return whether a column holds probabilities. 1, 0 and 0.5 alone are a win, loss and tie."""
    if not holds_numbers(table, column):
        return False
    values = rank_numbers(table, column)
    if speaks_of_chances(table.header[column]):
        return bool(((values >= 0) & (values <= 1)).any())
    return bool(((values > 0) & (values < 1) & (values != 0.5)).any())


def from_chances(table: Table, column: int, sides: Sides, options: Options) -> Outcome:
    """Return the outcomes of a column with the probability that one of the sides wins."""
    options.refuse(["tie"], "probabilities")
    name, side = table.header[column], _chance_side(table, column, sides)
    ends = [
        (hint(left_wins=1), f"it is the probability that {table.header[sides.first[0]]!r} wins"),
        (hint(left_wins=0), f"it is the probability that {table.header[sides.second[0]]!r} wins"),
    ]
    if options.left_wins is not None:
        side = {1.0: FIRST, 0.0: SECOND}.get(number(options.left_wins))
    elif side is None and options.winner:
        side = FIRST
        table.warnings.append(
            f"Column {name!r} was read as the probability that the first side wins. If it is the "
            "second's, pass --left-wins 0."
        )
    if side is None:
        raise doubt(table, f"column {name!r} does not say whose probability it holds.", ends)
    without_missing(table, [column], options)
    values = numbers(table, column, "probability")
    table.refuse((values < 0) | (values > 1), column, "is not a probability from 0 to 1.")
    table.notes.append(f"It is the probability that the {('first', 'second')[side]} wins.")
    return Outcome.of_chances(values if side == FIRST else 1 - values, column)


def _matching(table: Table, columns: list[int], sides: Sides) -> dict[tuple[int, int], str]:
    """Return the pairs of columns that are marked as the sides are, with what their headings share.

    A mark may be cut to its initial, as in FTHG and FTAG for the home and away goals.
    """
    one, two = sides.marks
    marks = [(one, two), (one[0], two[0])] + ([("h", "a"), ("h", "v")] if one == "home" else [])
    keys = {key(table.header[column]): column for column in columns}
    found: dict[tuple[int, int], str] = {}
    for (heading, column), (first, second) in itertools.product(keys.items(), marks):
        for at in re.finditer(re.escape(first), heading):
            before, after = heading[: at.start()], heading[at.end() :]
            if first != second and before + second + after in keys:
                found.setdefault((column, keys[before + second + after]), before + after)
    return found


def _score_offers(table: Table, columns: list[int], sides: Sides) -> list[Offer]:
    numeric = [column for column in columns if holds_numbers(table, column)]
    pairs = _matching(table, numeric, sides)
    taken = set(itertools.chain(*pairs))
    for one, two in itertools.pairwise(numeric):  # neighbours with like headings, in any language
        likeness = difflib.SequenceMatcher(None, table.header[one], table.header[two]).ratio()
        if two <= one + 2 and likeness >= 0.5 and taken.isdisjoint([one, two]):
            pairs[(one, two) if sides.first < sides.second else (two, one)] = ""
            taken |= {one, two}
    return [
        Offer("scores", list(pair), "the higher number wins", 2 * is_score(stem, sides))
        for pair, stem in pairs.items()
        if not speaks_of_chances(table.header[pair[0]])
    ]


def on_offer(table: Table, free: list[int], sides: Sides) -> list[Offer]:
    """Return whatever could hold the result of each row, by its cells and then by its heading."""
    sample, own = table.sample(200), sides.columns
    columns = [c for c in free if c not in own and _NO_RESULT.isdisjoint(words(table.header[c]))]
    columns += [column for column in table.named({"rating"}) if column in free]
    offers, contestants = _score_offers(sample, columns, sides), sides.contestants(sample)
    for column in columns:
        heading = table.header[column]
        merit = 2 * (not _RESULT_WORDS.isdisjoint(words(heading)))
        may_be_grades = merit or _GRADE_WORDS & set(words(heading))
        readings = [
            outcomes.by_item_names(sample, column, contestants, outcomes.TIES),
            outcomes.by_side_words(sample, column, sides, contestants.items),
        ]
        if any(understood(codes) > 0.9 and (codes[codes >= 0] < TIE).any() for codes in readings):
            offers.append(Offer("winner", [column], "it names the winner", merit))
        elif grades.leads(sample, column, sides, contestants.items):
            offers.append(Offer("winner", [column], "it holds verdicts", 2))
        elif holds_scorelines(sample, column) and key(heading) not in ("time", "kickoff"):
            offers.append(Offer("scores", [column], "the higher number wins", merit))
        elif speaks_of_chances(heading) and holds_chances(sample, column):
            merit = _chance_side(table, column, sides) is not None
            offers.append(Offer("winner", [column], "it is the probability of a win", merit))
        elif may_be_grades and grades.numbered_scale(sample, column):
            offers.append(Offer("winner", [column], "it holds grades", 1))
        elif merit and holds_numbers(sample, column) and len(sample.distinct(column)) <= 3:
            offers.append(Offer("winner", [column], "it holds a code for the winner", 0))
    return offers
