"""Comparisons that are already counted: a row for each pair, with the wins of both items."""

from dataclasses import replace

import numpy as np

from noisyrank.data.comparisons import FIRST, SECOND, TIE, Comparisons
from noisyrank.data.headings import key, words
from noisyrank.errors import listing
from noisyrank.io.build import build_comparisons
from noisyrank.io.columns.names import without_missing
from noisyrank.io.columns.outcomes import TIES
from noisyrank.io.columns.results import Outcome
from noisyrank.io.columns.roles import Roles
from noisyrank.io.columns.sides import SIDES, Sides, choose_sides, named_sides, paired_columns
from noisyrank.io.doubt import hint
from noisyrank.io.options import Options
from noisyrank.io.registry import TableLayout, register
from noisyrank.io.tables.numbers import amounts
from noisyrank.io.tables.table import Table

_WIN_WORDS = {"wins", "win", "won", "count", "n", "votes", "nwins", "numwins", "freq"}
_LOSSES = {"losses", "loss", "lost"}
_ORDERED = ("home", "left", "white", "first")  # marks that say who stood where, unlike a and b


def _win_columns(table: Table, free: list[int]) -> list[int]:
    """Return the columns of the first side's wins and of the second's, or none."""
    for sides in paired_columns(table, free, SIDES):
        if sides.stem in _WIN_WORDS or "wins" in words(table.header[sides.first[0]]):
            return sides.columns
    for sides in paired_columns(table, free, [("ij", "ji"), ("ab", "ba")]):
        if sides.stem in _WIN_WORDS | {"w"}:  # w_ij counts the wins of i over j
            return sides.columns
    wins, losses = table.named({"wins", "won"}), table.named(_LOSSES)
    return wins + losses if len(wins) == len(losses) == 1 else []


def looks_like_pair_counts(table: Table, roles: Roles, options: Options) -> bool:
    """Return whether the headings name two contestants and the wins of each."""
    free = roles.free(table)
    wins = _win_columns(table, free)
    others = [column for column in free if column not in wins]
    return bool(wins and (options.left or paired_columns(table, others, SIDES)))


def holds_single_matches(table: Table, roles: Roles) -> bool:
    """Return whether the columns of wins only flag the winner of one match in each row."""
    return set(table.sample().distinct(_win_columns(table, roles.free(table)))) <= {"0", "1"}


def _sides(table: Table, options: Options, others: list[int], wins: list[int]) -> Sides:
    if named := named_sides(table, options):
        return named
    found = paired_columns(table, others, SIDES)
    if not found:
        raise table.error(
            "name the two items with --left and --right; the columns are "
            f"{listing(table.header, 20)}."
        )
    marks = [sides.marks for sides in paired_columns(table, wins[:2], SIDES)]
    return choose_sides(table, [sides for sides in found if sides.marks in marks] or found)


def read_pair_counts(table: Table, roles: Roles, options: Options) -> Comparisons:
    """Return the comparisons of a table with a pair and its wins in each row."""
    options.refuse(["count"], "counts per pair")
    free = roles.free(table)
    if wins := table.given(options, "columns"):
        outcomes = list(range(len(wins)))
    else:
        ties = table.named({*TIES, *(tie + pair for tie in ("t", "ties") for pair in ("ij", "ab"))})
        wins = _win_columns(table, free)
        outcomes = [FIRST, SECOND, *(TIES.get(key(name), TIE) for name in table.headings(ties))]
        wins += ties if wins else []
    if not 2 <= len(wins) <= 4:
        raise table.error(
            "name the wins of the first item, those of the second, and any ties, as in "
            f"{hint(columns='wins_a,wins_b,ties')}."
        )
    sides = _sides(table, options, [column for column in free if column not in wins], wins)
    without_missing(table, wins, options)
    counts = amounts(table, wins, "count")
    empty = ~(counts > 0).any(axis=1)
    diagonal = sides.meets_itself(table) & empty
    silent = np.isnan(counts).all(axis=1) & ~diagonal
    kept = ~(diagonal | silent)
    table.warn(silent, "Left out rows with no counts")
    table.warn(np.isnan(counts).any(axis=1) & kept, "Empty counts were read as 0")
    if np.nansum(counts, axis=1).max() == 1:  # each row is a match; an empty one may be a draw
        table.warn(empty & kept, "Left out rows in which neither side wins")
    table, counts = table.take(kept), counts[kept]
    met = sides.contestants(table)
    rows, kinds = np.nonzero(counts > 0)
    note = (
        f"pair-counts: {listing(table.headings(sides.columns))} with their wins in "
        f"{listing(table.headings(wins))}"
    )
    met = met._replace(first=met.first[rows], second=met.second[rows])
    result = Outcome(np.array(outcomes, dtype=np.int8)[kinds], wins, tallies=counts[rows, kinds])
    roles = replace(roles, count=None)  # a count beside the wins is their total
    sided = sides.marks[0] in _ORDERED
    return build_comparisons(table.take(rows), roles, options, note, met, result, sided=sided)


_OPTIONS = {"left", "right", "self_pairs", "columns"}
COUNTS = register(
    TableLayout(("pair-counts",), "the layout 'pair-counts'", read_pair_counts, _OPTIONS)
)
