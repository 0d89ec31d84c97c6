"""Win matrices: a row and a column for each item."""

import numpy as np

from noisyrank.data.cells import is_blank, number
from noisyrank.data.comparisons import FIRST, SECOND, Comparisons
from noisyrank.data.headings import key
from noisyrank.errors import choose, listing
from noisyrank.io.build import build_comparisons
from noisyrank.io.columns.names import without_missing
from noisyrank.io.columns.results import Outcome
from noisyrank.io.columns.roles import Roles
from noisyrank.io.columns.sides import Contestants
from noisyrank.io.doubt import doubt, hint
from noisyrank.io.options import Options
from noisyrank.io.registry import TableLayout, register
from noisyrank.io.tables.header import TOTALS
from noisyrank.io.tables.numbers import amounts
from noisyrank.io.tables.table import Table


def _named_rows(table: Table) -> list[int] | None:
    """Return the column of each row's item, if the first or last column holds headings."""
    width = len(table.header)
    if not 2 <= len(table) < width:
        return None
    for edge in (0, width - 1):
        for spelling in (str, str.casefold):
            columns = {spelling(name): c for c, name in enumerate(table.header) if c != edge}
            found = [columns.get(spelling(table.text(row, edge)), -1) for row in range(len(table))]
            if min(found) >= 0 and len(set(found)) == len(found):
                return found
    return None


def _is_bare_square(table: Table) -> bool:
    """Return whether the table is a square of numbers with nothing on its diagonal."""
    if len(table.header) != len(table) or len(table) < 2 or np.isnan(number(table.text(1, 0))):
        return False
    diagonal = (table.text(row, row) for row in range(len(table)))
    return all(is_blank(text) or number(text) == 0 for text in diagonal)


def looks_like_matrix(table: Table) -> bool:
    """Return whether both edges have the same names, or a square has an empty diagonal."""
    if (own := _named_rows(table)) is None:
        return len(table) > 2 and _is_bare_square(table)
    numbered = all(table.header[column].isdigit() for column in own)
    return not numbered or (len(own) + 1 == len(table.header) and not table.header[0].isdigit())


def _own_columns(table: Table) -> list[int]:
    """Return the column of each row's item. No other column may hold numbers, but totals."""
    own = _named_rows(table)
    if own is None and _is_bare_square(table):
        return list(range(len(table)))
    others = [c for c in range(1, len(table.header)) if c not in (own or ())]
    others = [c for c in others if key(table.header[c]) not in TOTALS]
    if own is None or not np.isnan(table.convert(others, number, float)).all():
        odd = sorted(set(table.header[1:]) ^ set(table.distinct(0)))
        raise table.error(
            "a win matrix needs one row and one column for each item, with the same names"
            + (f"; only one edge has {listing(odd)}" if odd else "")
            + f". If these are ranks, pass {hint(layout='ranks')}."
        )
    return own


def read_matrix(table: Table, roles: Roles, options: Options) -> Comparisons:
    """Return the comparisons of a square table of wins."""
    options.refuse(["count", "weight", "judge"], "a win matrix")
    if key(table.text(-1, 0)) == key(table.header[-1]) in TOTALS:
        table.notes.append("The last row and column were taken for totals.")
        table = table.take(slice(-1))
    own = _own_columns(table)
    columns = sorted(own)
    items, row_items = table.headings(columns), np.searchsorted(columns, own)
    without_missing(table, columns, options)
    diagonal = np.arange(len(table)), own
    crosses = [table.text(row, column).lower() == "x" for row, column in enumerate(own)]
    table.cells[diagonal] *= ~np.array(crosses)
    counts = amounts(table, columns, "count")
    rows, others = np.nonzero(counts > 0)
    if not len(rows):
        raise table.error("the matrix holds no wins.")
    if options.winner is None:
        pick = int(np.argmax(row_items[rows] != others))
        one, two = items[row_items[rows[pick]]], items[others[pick]]
        times = f"{counts[rows[pick], others[pick]]:g} times"
        choices = [
            (hint(winner="row"), f"{one!r} beat {two!r} {times}"),
            (hint(winner="column"), f"{two!r} beat {one!r} {times}"),
        ]
        if (counts[~np.isnan(counts)] >= 1).all():
            choices.append((hint(layout="ranks"), "each row is one judge's ranks"))
        problem = "this looks like a win matrix, which does not say whether rows beat columns."
        raise doubt(table, problem, choices)
    edge = choose("--winner for a matrix", options.winner, ("row", "column"))
    if blanks := np.isnan(counts).sum() - np.isnan(counts[diagonal[0], row_items]).sum():
        table.notes.append(f"Empty cells off the diagonal, read as 0: {blanks:,}.")
    contestants = Contestants(items, row_items[rows], others, list(range(len(table.header))))
    codes = np.full(len(rows), FIRST if edge == "row" else SECOND, dtype=np.int8)
    result = Outcome(codes, [], tallies=counts[rows, others])
    roles = Roles(declined=True, record=roles.record)
    note = f"matrix: each cell counts the wins of its {edge}"
    return build_comparisons(table.take(rows), roles, options, note, contestants, result)


MATRIX = register(
    TableLayout(("matrix",), "the layout 'matrix'", read_matrix, {"winner", "self_pairs"})
)
