"""One ranking per row, with a column per item or a column per place."""

import math

import numpy as np
import pandas as pd

from noisyrank.data.arrays import Array
from noisyrank.data.rankings import Rankings
from noisyrank.errors import listing
from noisyrank.io.layouts import headings
from noisyrank.io.layouts.ballots import ballot_codes
from noisyrank.io.layouts.build import build_rankings
from noisyrank.io.layouts.doubt import columns_option, doubt, header_doubt, in_order, menu, option
from noisyrank.io.layouts.item_columns import (
    UNANSWERED,
    looks_like_ratings,
    rank_values,
    strict_parts,
    strict_share,
)
from noisyrank.io.layouts.names import without_missing
from noisyrank.io.layouts.ordering import read_orderings
from noisyrank.io.layouts.questions import Question, choose_question, sample_of
from noisyrank.io.layouts.roles import Roles
from noisyrank.io.options import Options
from noisyrank.io.tables.numbers import PLACE_WORDS, is_blank, number, numbers, rank_of
from noisyrank.io.tables.table import Table
from noisyrank.io.tables.text import words


def _labelled_ranks(table: Table, question: Question) -> dict[str, int] | None:
    """Return the ranks of cells such as "Option 1" and "Option 2", which differ in a number."""
    parts = {text: headings.numbered(text) for text in table.distinct(question.columns)}
    ranks = {text: part[1] for text, part in parts.items() if part}
    if len(ranks) < len(parts) or len({part[0] for part in parts.values() if part}) != 1:
        return None
    return ranks if max(ranks.values()) <= len(question.columns) else None


def _first_row(table: Table, question: Question) -> int:
    return int(np.argmax(np.count_nonzero(table.cells[:100, question.columns], axis=1)))


def _by_value(question: Question, values: Array) -> str:
    order = np.argsort(values, kind="stable")[: np.count_nonzero(~np.isnan(values))]
    return in_order(question.labels[position] for position in order)


def _layout(table: Table, question: Question) -> str:
    """Return whether the columns are items ("ranks") or "places", or stop if both are possible."""
    labels, sample = question.labels, sample_of(table)
    if question.kind == "names":
        labelled = _labelled_ranks(table, question)
        if labelled is None or not all(map(headings.speaks_of_items, labels)):
            return "places"
        filled = sample.cells[:, np.array(question.columns)[_place_order(table, question)]] > 0
        if (filled[:, 1:] > filled[:, :-1]).any(axis=1).mean() > 0.5:
            return "ranks"  # places are filled from the first on
        values = table.convert(question.columns, lambda text: labelled.get(text, math.nan), float)
    else:
        if all(map(headings.is_surely_place, labels)):
            return "places"
        texts = sample.distinct(question.columns)
        if not all(map(headings.is_maybe_place, labels)) or all(np.isnan(number(t)) for t in texts):
            return "ranks"
        given = sample.convert(question.columns, lambda text: not is_blank(text), bool).sum()
        small = (rank_values(sample, question.columns) <= len(labels)).sum()
        if 4 * small < given and all(
            PLACE_WORDS & set(words(h)) for h in table.headings(question.columns)
        ):
            return "places"  # of items whose names are larger numbers
        values = rank_values(table.take(slice(100)), question.columns)
    row = _first_row(table, question)
    cells = [table.text(row, column) for column in question.columns]
    where = table.where(row)
    choices = [
        ("--layout ranks", f"columns are items; {where} is {_by_value(question, values[row])}"),
        ("--layout places", f"columns are places; {where} is {in_order(filter(None, cells))}"),
    ]
    if all(heading.isdigit() for heading in table.headings(question.columns)):
        choices.append(("and --header-row 0", "if the first row is a ranking, not a header"))
    raise doubt(table, "the cells could be the ranks of items, or items in order.", choices)


def _place_order(table: Table, question: Question) -> list[int]:
    """Return the positions of the columns from the first place on."""
    places = [headings.place_number(label) for label in question.labels]
    if None in places or not question.name:
        return list(range(len(places)))
    if len(set(places)) < len(places):
        raise table.error(
            f"two of the columns {listing(table.headings(question.columns))} stand for the same "
            "place. Name one question's columns, best first, with --columns."
        )
    return sorted(range(len(places)), key=lambda position: places[position] or 0)


def _check_header(table: Table, question: Question, options: Options, layout: str) -> None:
    """Stop or warn if the headings look like one more ranking."""
    if options.header_row is not None or not set(table.headings(question.columns)) <= set(
        table.distinct(question.columns)
    ):
        return
    if all(label.isdigit() for label in question.labels) and question.labels == sorted(
        question.labels, key=int
    ):
        table.warnings.append(
            "The first row was taken for the header. If it is a ranking, pass --header-row 0."
        )
    elif layout == "places" or all(label.isdigit() for label in question.labels):
        raise header_doubt(table)


def _check_columns(table: Table, question: Question) -> None:
    """Stop if some of the guessed columns make a ranking that the others spoil."""
    parts = list(strict_parts(rank_values(sample_of(table), question.columns)))
    if parts:
        choices = [
            (columns_option(table, question.columns[part]), "a ranking without ties")
            for part in parts
        ]
        choices.append((columns_option(table, question.columns), "one ranking, mostly with ties"))
        raise doubt(table, "not all the columns of numbers seem to be one ranking.", choices)


def _check_count(table: Table, question: Question, column: int) -> None:
    """Stop if a column headed like a count fills the gaps in the ranks, as an item would."""
    sample, name = sample_of(table), table.header[column]
    alone = strict_share(rank_values(sample, question.columns))
    if strict_share(rank_values(sample, [*question.columns, column])) > max(alone, 0.9):
        choices = [("--count none", "it is an item"), (option("--count", name), "it is a count")]
        raise doubt(table, f"column {name!r} could hold counts, or the ranks of an item.", choices)


def _ranks(table: Table, question: Question, options: Options) -> Array:
    """Return each cell's rank, lowest best, with NaN for unranked."""
    columns = question.columns
    labelled = _labelled_ranks(table, question) if question.kind == "names" else None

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
    table.refuse(
        np.isinf(values),
        columns,
        "is not a rank. Correct it, or pass it to --missing if it means unranked.",
    )
    if (values == UNANSWERED).any():
        values[values == UNANSWERED] = np.nan
        table.notes.append(f"{UNANSWERED} means unranked.")
    if not options.best:
        _check_ranks(table, question, values)
    return -values if options.best == "high" else values


def _check_ranks(table: Table, question: Question, values: Array) -> None:
    """Stop unless the numbers are ranks from 1, where 1 can be taken as best."""
    row, size = _first_row(table, question), len(question.columns)
    ends = [
        ("--best low", f"{table.where(row)} is {_by_value(question, values[row])}"),
        ("--best high", f"{table.where(row)} is {_by_value(question, -values[row])}"),
    ]
    if question.guessed:
        ends.append(
            ("and --columns A,B,...", f"unless all of {listing(question.labels)} are items")
        )
    seen = pd.unique(values.ravel(order="K"))
    strays = seen[(seen < 1) | (seen > size) | (seen % 0.5 > 0)]
    sample = values[:: -(-len(values) // 2000)]
    if (
        headings.speaks_of_scores(question.name)
        or len(strays) > 2
        or (not len(strays) and looks_like_ratings(sample))
    ):
        raise doubt(table, "the numbers look like scores or ratings, not ranks from 1.", ends)
    if len(strays):
        at, position = np.argwhere(np.isin(values, strays))[0]
        text = table.text(at, question.columns[position])
        problem = f"{text!r} is not a rank from 1 to {size}. Correct it if it is a slip."
        choices = [(option("--missing", text), "it means unranked"), *ends]
        raise table.error(menu(problem, choices), at, question.columns[position])


def _skips_a_rank(values: Array) -> Array:
    """Return which rows have no ties, and yet a rank above their number of ranks."""
    skips = np.fmax.reduce(values, axis=1) > np.count_nonzero(values > 0, axis=1)
    ordered = np.sort(values[skips], axis=1)
    skips[skips] = ~(ordered[:, 1:] == ordered[:, :-1]).any(axis=1)
    return np.asarray(skips)


def _read_ranks(table: Table, roles: Roles, options: Options, question: Question) -> Rankings:
    if question.guessed:
        _check_columns(table, question)
        if roles.count is not None and options.count is None:
            _check_count(table, question, roles.count)
    values = _ranks(table, question, options)
    codes = np.where(np.isnan(values), -1, np.arange(len(question.columns), dtype=np.int32))
    if "" in question.labels:
        raise table.error("a column of ranks has no heading to name its item.")
    if not options.best:
        values = values.astype(np.float32)
        table.warn(_skips_a_rank(values), "Skipped ranks were closed up")
    if unused := [label for label, c in zip(question.labels, codes.T, strict=True) if c.max() < 0]:
        table.warnings.append(
            f"Nobody ranks {listing(unused)}. If no item, leave it out of --columns."
        )
    end = {None: "1", "low": "the lowest", "high": "the highest"}[options.best]
    note = f"ranks: a column for each of {listing(question.labels, 6)}, with {end} as best"
    return build_rankings(
        table, roles, options, question.columns, note, question.labels, codes, values
    )


def _read_places(table: Table, roles: Roles, options: Options, question: Question) -> Rankings:
    options.refuse(["best"], "a column per place; list the places, best first, with --columns")
    columns = [question.columns[position] for position in _place_order(table, question)]
    items, codes = ballot_codes(table, columns, options)
    sample, known = sample_of(table), set(items)
    for column in set(roles.free(table)) - set(columns) if question.name else ():
        texts = sample.distinct(column)
        if texts and known.issuperset(texts) and question.kind == "names":
            table.warnings.append(
                f"Column {table.header[column]!r} holds items too, but was not read as a place. "
                "If it is one, list the places with --columns."
            )
    note = f"places: the columns {listing(table.headings(columns), 6)} hold items, best first"
    return build_rankings(table, roles, options, columns, note, items, codes)


def read_wide(table: Table, roles: Roles, options: Options) -> Rankings:
    """Return the rankings of a table that has one in each row."""
    question = choose_question(table, roles, options)
    without_missing(table, question.columns, options)
    if (options.layout or question.kind) in ("ordering", "orderings"):
        if len(question.columns) > 1:
            raise table.error("--layout ordering reads one column. Name it with --columns.")
        options.refuse(["best"], "an ordering in one cell")
        return read_orderings(table, roles, options, question.columns[0])
    options.refuse(["separator"], "a ranking in several columns")
    layout = options.layout or ("ranks" if options.best else _layout(table, question))
    _check_header(table, question, options, layout)
    return (_read_ranks if layout == "ranks" else _read_places)(table, roles, options, question)
