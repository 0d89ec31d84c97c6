"""Long tables: a row for each judge and item, with a rank or a score."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from noisyrank.data.arrays import Array
from noisyrank.data.cells import is_blank
from noisyrank.data.rankings import Rankings
from noisyrank.errors import listing
from noisyrank.io.columns.finishing import is_non_finish, placed_last, without_non_finishers
from noisyrank.io.columns.item_columns import checked_ranks
from noisyrank.io.columns.long_columns import (
    gives_points,
    headed_items,
    item_columns,
    item_within,
    may_be_presentation,
    unheaded_ranks,
    value_columns,
)
from noisyrank.io.columns.long_keys import Sets, is_key, key_columns, names_a_set
from noisyrank.io.columns.names import without_missing
from noisyrank.io.columns.roles import Roles
from noisyrank.io.doubt import NoOutcomeError, doubt, hint, only
from noisyrank.io.gather import gather, without_nameless
from noisyrank.io.options import Options
from noisyrank.io.registry import TableLayout, register
from noisyrank.io.tables.numbers import numbers, rank_numbers, rank_of
from noisyrank.io.tables.table import Table
from noisyrank.io.tidy import RANKING_COLUMNS


def tidy_columns(table: Table) -> list[int]:
    """Return the columns ranking, item and rank that we write, if the table has them."""
    found = [column for heading in RANKING_COLUMNS for column in table.named({heading})[:1]]
    if len(found) < len(RANKING_COLUMNS):
        return []
    return found if found == [0, 1, 2] or is_key(table, found[:1], found[1]) else []


def looks_like_long(table: Table, roles: Roles) -> bool:
    """Return whether the headings name a column of items and one of ranks or scores."""
    free = roles.free(table)
    ranks, scores = value_columns(table, free)
    if not (ranks or scores) or not (item_columns(table, free) or table.named({"rank"})):
        return False
    texts = [t for t in table.take(slice(1000)).distinct((ranks or scores)[0]) if not is_blank(t)]
    odd = [text for text in texts if math.isnan(rank_of(text)) and not is_non_finish(text)]
    return not ranks or 2 * len(odd) <= len(texts)


def _values(table: Table, column: int, is_rank: bool, options: Options) -> Array:
    """Return each row's value, lowest best, with NaN for unranked."""
    if is_rank:
        values = rank_numbers(table, column)
        unreadable = ~np.isfinite(values)
        unreadable[unreadable] = ~table.take(unreadable).convert(column, is_blank, bool)
        values = checked_ranks(table, column, np.where(unreadable, np.inf, values))
    else:
        values = numbers(table, column, "score")
    name = table.header[column]
    if options.best is None and not is_rank:
        choices = [
            (hint(best="high"), "the highest is best, as with points and ratings"),
            (hint(best="low"), "the lowest is best, as with times and ranks"),
        ]
        problem = f"column {name!r} does not say which end is best."
        raise doubt(table, problem, choices, NoOutcomeError)
    if options.best is None:
        table.refuse(
            values <= 0,
            column,
            "is not a rank from 1. Pass it to --missing if it means unranked, or pass "
            f"{hint(best='low')} if it is the best rank.",
        )
    return -values if options.best == "high" else values


def _also_lacking(table: Table, roles: Roles, options: Options, *, item: bool) -> str:
    """Return the end of a sentence that names the other options which no heading stands in for."""
    free, needs = roles.free(table), []
    if item and not (options.item or item_columns(table, free)):
        needs.append(", the items with --item")
    if not (roles.judge or any(map(names_a_set, table.headings(free)))):
        needs.append(", and whose ranking a row is in with --judge")
    return "".join(needs)


def _value_column(table: Table, roles: Roles, options: Options) -> tuple[int, bool]:
    """Return the column of the results, and whether it holds ranks rather than scores."""
    if options.score:
        options.refuse(["rank"], "--score")
        return table.column(options.score, "--score"), False
    if options.rank:
        return table.column(options.rank, "--rank"), True
    if tidy := tidy_columns(table):
        return tidy[2], True
    free = roles.free(table)
    ranks, scores = value_columns(table, free)
    if ranks and scores and may_be_presentation(table.header[ranks[0]]):
        choices = [(hint(rank=table.header[ranks[0]]), "it is the result")]
        choices += [(hint(score=name), "this is the result") for name in table.headings(scores)]
        problem = f"column {table.header[ranks[0]]!r} could be the order of presentation."
        raise doubt(table, problem, choices)
    if not (ranks or scores):
        found = unheaded_ranks(table, roles.judge, free)
        ranks = [column for column, sure in found.items() if sure]
        if not ranks:
            problem = (
                "no column says how the items were ranked. Name it with --rank, --score or "
                f"--best-column{'' if found else _also_lacking(table, roles, options, item=True)}; "
                f"the columns are {listing(table.header, 20)}."
            )
            meaning = "if this is the result, and not only the order of the rows"
            choices = [(hint(rank=name), meaning) for name in table.headings(found)]
            raise doubt(table, problem, choices, NoOutcomeError)
    if ranks:
        return only(table, ranks, "the ranks", "rank"), True
    return only(table, scores, "the scores", "score"), False


def _item_column(table: Table, roles: Roles, options: Options, value: int, tops: Array) -> int:
    others = [column for column in roles.free(table) if column != value]
    given = table.given(options, "item") or tidy_columns(table)[1:2]
    if found := given or item_columns(table, others):
        return only(table, found, "the items", "item")
    keys = roles.judge or Sets(table, [], others).around(tops, 0.9)
    item = item_within(table, keys, [c for c in others if c not in keys]) if keys else None
    if item is None:
        more = "" if keys else _also_lacking(table, roles, options, item=False)
        problem = f"no column names the items. Name it with --item{more}; the columns are "
        raise doubt(table, f"{problem}{listing(table.header, 20)}.", [])
    return item


def read_long(table: Table, roles: Roles, options: Options) -> Rankings:
    """Return the rankings of a table with a row for each judge and item."""
    tidy = tidy_columns(table)
    value, is_rank = _value_column(table, roles, options)
    headed = headed_items(table, roles.free(table))
    if not options.best and headed and gives_points(table, headed[0], value):
        options = replace(options, best="high")
    without_missing(table, [value], options)
    status = next(
        (c for c in table.named({"status", "resultstatus"}) if c != value and not tidy), None
    )
    last = without_non_finishers(table, roles, options, [value], status)[:, 0]
    values = _values(table, value, is_rank, options)
    item = _item_column(table, roles, options, value, values == 1)
    if is_rank and options.best is None:
        size = table.n_groups([item])
        table.warn(values > size, f"Ranks above the {size:,} items were kept in order")
    values = placed_last(values, last)
    if not (named := without_nameless(table, item, values, options)).all():
        table, values = table.take(named), values[named]
    free = roles.free(table)
    ranks = value_columns(table, free)[0]
    spent = [item, value, *(ranks if value in ranks else [])]  # a second rank identifies nothing
    others = [column for column in free if column not in spent]
    keys = tidy[:1] or key_columns(table, roles.judge, others, item, values if is_rank else None)
    if not tidy and roles.unranked is None:
        table.warn(np.isnan(values), "Items with an empty rank or score count as unranked")
    end = "the highest" if options.best == "high" else "the lowest" if options.best else "1"
    note = (
        f"long: a ranking of {table.header[item]!r} for each {listing(table.headings(keys))}, by "
        f"{table.header[value]!r}, with {end} as best"
    )
    roles = replace(roles, judge=roles.judge[:1])
    roles.record.name(table, **{"rank" if is_rank else "score": value})
    return gather(table, roles, options, keys, item, values, [value], note, tidy=bool(tidy))


_OPTIONS = {"item", "rank", "score", "best", "last", "available"}
LONG = register(TableLayout(("long",), "the layout 'long'", read_long, _OPTIONS))
