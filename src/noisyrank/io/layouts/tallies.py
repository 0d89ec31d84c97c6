"""Comparisons that are already counted: wins per pair, and win matrices."""

from dataclasses import replace

import numpy as np

from noisyrank.data.arrays import Array
from noisyrank.data.comparisons import FIRST, SECOND, Comparisons
from noisyrank.errors import choose, listing
from noisyrank.io.layouts.build import build_comparisons
from noisyrank.io.layouts.doubt import doubt
from noisyrank.io.layouts.names import without_missing
from noisyrank.io.layouts.outcomes import TIES
from noisyrank.io.layouts.roles import Roles
from noisyrank.io.layouts.sides import SIDES, Sides, choose_sides, named_sides, paired_columns
from noisyrank.io.options import Options
from noisyrank.io.tables.numbers import amounts, is_blank, number
from noisyrank.io.tables.table import Table
from noisyrank.io.tables.text import key, words

_WIN_WORDS = {"wins", "win", "won", "count", "n", "votes", "nwins", "numwins", "freq"}
_LOSSES = {"losses", "loss", "lost"}


def _win_columns(table: Table, free: list[int]) -> list[int]:
    """Return the columns of the first side's wins and of the second's, or none."""
    for sides in paired_columns(table, free, SIDES):
        if sides.stem in _WIN_WORDS or "wins" in words(table.header[sides.first[0]]):
            return sides.first + sides.second
    wins, losses = table.named({"wins", "won"}), table.named(_LOSSES)
    return wins + losses if len(wins) == len(losses) == 1 else []


def looks_like_pair_counts(table: Table, roles: Roles, options: Options) -> bool:
    """Return whether the headings name two contestants and the wins of each."""
    free = roles.free(table)
    wins = _win_columns(table, free)
    others = [column for column in free if column not in wins]
    return bool(wins and (options.left or paired_columns(table, others, SIDES)))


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
    free = roles.free(table)
    if options.columns:
        wins = table.columns(options.columns, "--columns")
        outcomes = list(range(len(wins)))
    else:
        ties = table.named(TIES)
        wins = _win_columns(table, free)
        outcomes = [FIRST, SECOND, *(TIES[key(name)] for name in table.headings(ties))]
        wins += ties if wins else []
    if not 2 <= len(wins) <= 4:
        raise table.error(
            "name the wins of the first item, those of the second, and any ties, as in "
            "--columns wins_a,wins_b,ties."
        )
    sides = _sides(table, options, [column for column in free if column not in wins], wins)
    without_missing(table, wins, options)
    counts = amounts(table, wins, "count")
    diagonal = sides.meets_itself(table) & ~(counts > 0).any(axis=1)
    table.warn(np.isnan(counts).any(axis=1) & ~diagonal, "Empty counts were read as 0")
    table, counts = table.take(~diagonal), counts[~diagonal]
    items, first, second = sides.contestants(table)
    rows, kinds = np.nonzero(counts > 0)
    note = (
        f"pair-counts: {listing(table.headings(sides.first + sides.second))} with their wins in "
        f"{listing(table.headings(wins))}"
    )
    return build_comparisons(
        table.take(rows),
        replace(roles, count=None),  # a count beside the wins is their total
        sides.first + sides.second + wins,
        note,
        items,
        first[rows],
        second[rows],
        np.array(outcomes, dtype=np.int8)[kinds],
        tallies=counts[rows, kinds],
    )


def _row_items(table: Table) -> Array | None:
    """Return the column of each row's item, if the first column holds the other headings."""
    names = table.header[1:]
    if len(table) != len(names) or len(names) < 2:
        return None
    for spelling in (str, str.casefold):
        columns = {spelling(name): column for column, name in enumerate(names)}
        rows = [spelling(table.text(row, 0)) for row in range(len(table))]
        if sorted(rows) == sorted(columns):
            return np.array([columns[name] for name in rows])
    return None


def looks_like_matrix(table: Table) -> bool:
    """Return whether both edges have the same names, or a square has an empty diagonal."""
    size = len(table)
    if len(table.header) == size > 2 and not np.isnan(number(table.text(1, 0))):
        diagonal = table.texts[np.diagonal(table.cells)]
        return all(is_blank(text) or number(text) == 0 for text in diagonal)
    labels = set(table.header[1:])
    return _row_items(table) is not None or (
        len(labels) > 2
        and size > 1
        and size == len(set(table.distinct(0)) & labels)
        and not any(label.isdigit() for label in labels)
    )


def read_matrix(table: Table, roles: Roles, options: Options) -> Comparisons:
    """Return the comparisons of a square table of wins."""
    row_items = _row_items(table)
    columns = list(range(row_items is not None, len(table.header)))
    if row_items is None:
        if len(table) != len(columns) or (
            not is_blank(table.text(0, 0)) and np.isnan(number(table.text(0, 0)))
        ):
            odd = sorted(set(table.header[1:]) ^ set(table.distinct(0)))
            raise table.error(
                "a win matrix needs one row and one column for each item, with the same names"
                + (f"; only one edge has {listing(odd)}" if odd else "")
                + ". If these are ranks, pass --layout ranks."
            )
        row_items = np.arange(len(table))
    items = table.headings(columns)
    without_missing(table, columns, options)
    diagonal = np.arange(len(table)), row_items + columns[0]
    table.cells[diagonal] *= [text.lower() != "x" for text in table.texts[table.cells[diagonal]]]
    counts = amounts(table, columns, "count")
    rows, others = np.nonzero(counts > 0)
    if not len(rows):
        raise table.error("the matrix holds no wins.")
    if options.winner is None:
        pick = int(np.argmax(row_items[rows] != others))
        one, two = items[row_items[rows[pick]]], items[others[pick]]
        times = f"{counts[rows[pick], others[pick]]:g} times"
        raise doubt(
            table,
            "this looks like a win matrix, which does not say whether rows beat columns.",
            [
                ("--winner row", f"{one!r} beat {two!r} {times}"),
                ("--winner column", f"{two!r} beat {one!r} {times}"),
                ("--layout ranks", "each row is one judge's ranks"),
            ],
        )
    edge = choose("--winner for a matrix", options.winner, ("row", "column"))
    return build_comparisons(
        table.take(rows),
        Roles(None, None, [], [], None, declined=True),
        range(len(table.header)),
        f"matrix: each cell counts the wins of its {edge}",
        items,
        row_items[rows],
        others,
        np.full(len(rows), FIRST if edge == "row" else SECOND, dtype=np.int8),
        tallies=counts[rows, others],
    )
