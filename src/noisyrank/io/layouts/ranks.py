"""A column per item, holding its rank or its score."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from noisyrank.data.arrays import Array
from noisyrank.data.cells import is_blank, number
from noisyrank.data.headings import words
from noisyrank.data.rankings import Rankings
from noisyrank.errors import listing
from noisyrank.io.build import build_rankings
from noisyrank.io.columns import headings
from noisyrank.io.columns.finishing import placed_last, without_non_finishers
from noisyrank.io.columns.item_columns import (
    UNANSWERED,
    checked_ranks,
    holds_marks,
    looks_like_ratings,
    rank_values,
    strict_parts,
    strict_share,
)
from noisyrank.io.columns.questions import RankingQuestion
from noisyrank.io.columns.roles import Roles
from noisyrank.io.doubt import columns_hint, doubt, hint, in_order, menu
from noisyrank.io.options import Options
from noisyrank.io.tables.numbers import numbers, rank_of
from noisyrank.io.tables.table import Table


def labelled_ranks(table: Table, question: RankingQuestion) -> dict[str, int] | None:
    """Return the ranks of cells such as "Option 1" and "Option 2", which differ in a number."""
    parts = {text: headings.numbered(text) for text in table.distinct(question.columns)}
    ranks = {text: part[1] for text, part in parts.items() if part}
    if len(ranks) < len(parts) or len({part[0] for part in parts.values() if part}) != 1:
        return None
    return ranks if max(ranks.values()) <= len(question.columns) else None


def example_row(table: Table, question: RankingQuestion) -> int:
    """Return an early row that is as full as any, to show in a message."""
    return int(np.argmax(np.count_nonzero(table.cells[:100, question.columns], axis=1)))


def order_by_value(question: RankingQuestion, values: Array) -> str:
    """Return one row's items from the lowest value up, to show in a message."""
    order = np.argsort(values, kind="stable")[: np.count_nonzero(~np.isnan(values))]
    return in_order(question.labels[position] for position in order)


def _check_marks(table: Table, question: RankingQuestion) -> None:
    """Stop if the cells are marks, as in a grid with a column for each candidate and place."""
    if len(question.columns) > 2 and holds_marks(table.sample(), question.columns):
        grid = any(map(str.isdigit, "".join(question.labels)))
        problem = (
            f"the columns {listing(question.labels, 3)} hold 0/1 marks, not ranks. If each stands "
            "for an item in one place, rewrite them as a column per place, holding the item."
        )
        approval = [(hint(best="high"), "each is an item, and 1 is better than 0")]
        raise doubt(table, problem, [] if grid else approval)


def _check_ends(table: Table, question: RankingQuestion) -> None:
    """Stop if 1 and 2 are codes for the most and the least, and no first and second place."""
    asked = set(words(question.name))
    ends = {"most", "least"} <= asked or {"best", "worst"} <= asked
    coded = len(question.columns) > 2 and set(table.distinct(question.columns)) == {"1", "2"}
    if ends and coded and not headings.speaks_of_order(question.name):
        raise table.error(
            "1 and 2 seem to mark the best and the worst, but do not say which is which. Export "
            "the answers as text, such as Most and Least."
        )


def _check_columns(table: Table, question: RankingQuestion) -> None:
    """Stop if some of the guessed columns make a ranking that the others spoil."""
    parts = list(strict_parts(rank_values(table.sample(), question.columns)))
    if parts:
        choices = [
            (columns_hint(table, question.columns[part]), "a ranking without ties")
            for part in parts
        ]
        choices.append((columns_hint(table, question.columns), "one ranking, mostly with ties"))
        raise doubt(table, "not all the columns of numbers seem to be one ranking.", choices)


def _check_scores(table: Table, roles: Roles, question: RankingQuestion) -> None:
    """Stop if a column was left out only for the size of its numbers, which scores may have."""
    sample = table.sample()
    left_out = [
        column
        for column in roles.free(table)
        if column not in question.columns
        and not headings.is_identifier(table.header[column])
        and not headings.is_background(table.header[column])
        and sample.convert(column, lambda text: not math.isnan(number(text)), bool).mean() > 0.5
    ]
    if left_out:
        choices = [question.columns, sorted(question.columns + left_out)]
        problem = f"{listing(table.headings(left_out))} could be items too."
        raise doubt(table, problem, [(columns_hint(table, c), f"{len(c)} items") for c in choices])


def _check_count(table: Table, question: RankingQuestion, column: int) -> None:
    """Stop if a column headed like a count fills the gaps in the ranks, as an item would."""
    sample, name = table.sample(), table.header[column]
    alone = strict_share(rank_values(sample, question.columns))
    if strict_share(rank_values(sample, [*question.columns, column])) > max(alone, 0.9):
        choices = [(hint(count="none"), "it is an item"), (hint(count=name), "it is a count")]
        raise doubt(table, f"column {name!r} could hold counts, or the ranks of an item.", choices)


def _ranks(table: Table, question: RankingQuestion, options: Options) -> Array:
    """Return each cell's rank, lowest best, with NaN for unranked."""
    columns = question.columns
    labelled = labelled_ranks(table, question) if question.kind == "names" else None

    def rank(text: str) -> float:
        value = labelled.get(text, math.nan) if labelled else rank_of(text)
        return math.inf if math.isnan(value) and not is_blank(text) else value

    worded = any(
        np.isnan(number(text)) and rank(text) < math.inf for text in table.distinct(columns)
    )
    if options.best and not worded:
        values = numbers(table, columns, "score")
    else:
        values = table.convert(columns, rank, float)
    if UNANSWERED in values:
        table.notes.append(f"{UNANSWERED} means unranked.")
    values = checked_ranks(table, columns, values)
    if not options.best:
        _check_ranks(table, question, values)
    return -values if options.best == "high" else values


def _check_ranks(table: Table, question: RankingQuestion, values: Array) -> None:
    """Stop unless the numbers are ranks from 1, where 1 can be taken as best."""
    row, size = example_row(table, question), len(question.columns)
    ends = [
        (hint(best="low"), f"{table.where(row)} is {order_by_value(question, values[row])}"),
        (hint(best="high"), f"{table.where(row)} is {order_by_value(question, -values[row])}"),
    ]
    seen = pd.unique(values.ravel(order="K"))
    strays = seen[(seen < 1) | (seen > size) | (seen % 0.5 > 0)]
    sample = values[:: -(-len(values) // 2000)]
    if (
        headings.speaks_of_scores(question.name)
        or len(strays) > 2
        or (not len(strays) and looks_like_ratings(sample))
    ):
        problem = "the numbers look like scores or ratings, not ranks from 1."
        if question.guessed:
            problem += f" Unless all of {listing(question.labels)} are items, add --columns too."
        raise doubt(table, problem, ends)
    if len(strays):
        at, position = np.argwhere(np.isin(values, strays))[0]
        text = table.text(at, question.columns[position])
        problem = f"{text!r} is not a rank from 1 to {size}. Correct it if it is a slip."
        choices = [(hint(missing=text), "it means unranked"), *ends]
        if question.guessed and size > 2 and np.isin(values, strays).any(axis=0).sum() == 1:
            others = [c for c in question.columns if c != question.columns[position]]
            choices.append((columns_hint(table, others), "this column is no item"))
        raise table.error(menu(problem, choices), at, question.columns[position])


def _skips_a_rank(values: Array) -> Array:
    """Return which rows have no ties, and yet a rank above their number of ranks."""
    skips = np.fmax.reduce(values, axis=1) > np.count_nonzero(values > 0, axis=1)
    ordered = np.sort(values[skips], axis=1)
    skips[skips] = ~(ordered[:, 1:] == ordered[:, :-1]).any(axis=1)
    return np.asarray(skips)


def _without_empty_columns(table: Table, question: RankingQuestion) -> RankingQuestion:
    """Return the question without its empty columns, as nothing shows them to be items."""
    labels = dict(zip(question.columns, question.labels, strict=True))
    empty = [labels.pop(column) for column in question.columns if not table.cells[:, column].any()]
    if not empty or len(labels) < 2:
        return question
    table.notes.append(f"Empty columns are no items unless --columns lists them: {listing(empty)}.")
    return replace(question, columns=list(labels), labels=list(labels.values()))


def read_ranks(table: Table, roles: Roles, options: Options, question: RankingQuestion) -> Rankings:
    """Return the rankings of a question whose columns are its items."""
    options.refuse(["scores"], "a column per item")
    if question.guessed:
        question = _without_empty_columns(table, question)
    if not options.best:
        _check_marks(table, question)
        _check_ends(table, question)
    if question.guessed and options.best:
        _check_scores(table, roles, question)
    if question.guessed:
        _check_columns(table, question)
        if roles.count is not None and options.count is None:
            _check_count(table, question, roles.count)
    last = without_non_finishers(table, roles, options, question.columns)
    values = _ranks(table, question, options)
    if not options.best:
        values = values.astype(np.float32)
        table.warn(_skips_a_rank(values), "Skipped ranks were closed up")
    values = placed_last(values, last)
    codes = np.where(np.isnan(values), -1, np.arange(len(question.columns), dtype=np.int32))
    if "" in question.labels:
        raise table.error("a column of ranks has no heading to name its item.")
    if unused := [label for label, c in zip(question.labels, codes.T, strict=True) if c.max() < 0]:
        table.notes.append(f"Nobody ranks {listing(unused)}.")
    end = {None: "1", "low": "the lowest", "high": "the highest"}[options.best]
    note = f"ranks: a column for each of {listing(question.labels, 6)}, with {end} as best"
    return build_rankings(
        table, roles, options, question.columns, note, question.labels, codes, values, headed=True
    )
