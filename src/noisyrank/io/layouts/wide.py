"""One ranking per row: whether its columns are items or places, or one holds the whole ordering."""

import math

import numpy as np

from noisyrank.data.cells import is_blank, number
from noisyrank.data.headings import words
from noisyrank.data.name_rows import in_name_order
from noisyrank.data.rankings import Rankings
from noisyrank.io.columns import headings
from noisyrank.io.columns.item_columns import rank_values
from noisyrank.io.columns.names import without_missing
from noisyrank.io.columns.questions import RankingQuestion, choose_question
from noisyrank.io.columns.roles import Roles
from noisyrank.io.doubt import doubt, header_doubt, hint, in_order
from noisyrank.io.layouts.ordering import read_orderings
from noisyrank.io.layouts.places import place_order, read_places
from noisyrank.io.layouts.ranks import example_row, labelled_ranks, order_by_value, read_ranks
from noisyrank.io.options import Options
from noisyrank.io.registry import TableLayout, register
from noisyrank.io.tables.numbers import PLACE_WORDS
from noisyrank.io.tables.table import Table


def _holds_large_codes(sample: Table, question: RankingQuestion) -> bool:
    """Return whether columns such as rank1 hold various values that can't be ranks."""
    cells = sample.codes(question.columns)
    given = sample.convert(question.columns, lambda text: not is_blank(text), bool)
    codes = cells[given & ~(rank_values(sample, question.columns) <= len(question.columns))]
    worded = all(PLACE_WORDS & set(words(name)) for name in sample.headings(question.columns))
    return worded and len(set(codes)) > 1 and 4 * len(codes) > 3 * int(given.sum())


def _layout(table: Table, question: RankingQuestion) -> str:
    """Return whether the columns are items ("ranks") or "places", or stop if both are possible."""
    labels, sample = question.labels, table.sample()
    if question.kind == "names":
        labelled = labelled_ranks(table, question)
        if labelled is None or not all(map(headings.speaks_of_items, labels)):
            return "places"
        filled = sample.cells[:, np.array(question.columns)[place_order(table, question)]] > 0
        if (filled[:, 1:] > filled[:, :-1]).any(axis=1).mean() > 0.5:
            return "ranks"  # places are filled from the first on
        values = table.convert(question.columns, lambda text: labelled.get(text, math.nan), float)
    else:
        if all(map(headings.is_surely_place, labels)):
            return "places"
        texts = sample.distinct(question.columns)
        if not all(map(headings.is_maybe_place, labels)) or all(np.isnan(number(t)) for t in texts):
            return "ranks"
        if _holds_large_codes(sample, question):
            return "places"
        values = rank_values(table.take(slice(100)), question.columns)
    row = example_row(table, question)
    cells = [table.text(row, column) for column in question.columns]
    where = table.where(row)
    choices = [
        (
            hint(layout="ranks"),
            f"columns are items; {where} is {order_by_value(question, values[row])}",
        ),
        (hint(layout="places"), f"columns are places; {where} is {in_order(filter(None, cells))}"),
    ]
    problem = "the cells could be the ranks of items, or items in order."
    if all(heading.isdigit() for heading in table.headings(question.columns)):
        problem += f" If the first row is a ranking and no header, add {hint(header_row=0)}."
    raise doubt(table, problem, choices)


def _check_header(table: Table, question: RankingQuestion, options: Options, layout: str) -> None:
    """Stop or warn if the headings look like one more ranking."""
    names = table.headings(question.columns)
    if options.header_row is not None or not set(names) <= set(table.distinct(question.columns)):
        return
    numbered = all(map(str.isdecimal, names))
    if numbered and names == in_name_order(names):
        table.warnings.append(
            "The first row was taken for the header. If it is a ranking, pass --header-row 0."
        )
    elif layout == "places" or numbered:
        raise header_doubt(table)


def read_wide(table: Table, roles: Roles, options: Options) -> Rankings:
    """Return the rankings of a table that has one in each row."""
    question = choose_question(table, roles, options)
    without_missing(table, question.columns, options)
    if (options.layout or question.kind) in ("ordering", "orderings"):
        if len(question.columns) > 1:
            raise table.error("an ordering is in one column. Name it with --columns.")
        options.refuse(["best", "scores", "last"], "an ordering in one cell")
        roles.record.layout = "ordering"
        return read_orderings(table, roles, options, question.columns[0])
    options.refuse(["separator"], "a ranking in several columns")
    layout = options.layout or ("places" if options.scores else "ranks" if options.best else None)
    layout = layout or _layout(table, question)
    _check_header(table, question, options, layout)
    roles.record.layout = layout
    return (read_ranks if layout == "ranks" else read_places)(table, roles, options, question)


_OPTIONS = {"question", "columns", "separator", "best", "scores", "last"}
WIDE = register(
    TableLayout(("ranks", "places", "ordering"), "a ranking in each row", read_wide, _OPTIONS)
)
