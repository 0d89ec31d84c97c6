"""Gathering the rows of a long table into rankings, with each row's own columns as features."""

from dataclasses import replace

import numpy as np
import pandas as pd

from noisyrank.data.arrays import Array, distinct_rows
from noisyrank.data.cells import is_blank
from noisyrank.data.headings import key
from noisyrank.data.rankings import Rankings
from noisyrank.errors import listing
from noisyrank.io.build import Features, build_rankings
from noisyrank.io.columns.availability import availability_column, not_on_offer
from noisyrank.io.columns.finishing import placed_last
from noisyrank.io.columns.long_keys import names_a_question
from noisyrank.io.columns.names import cells_among, item_codes, missing_values
from noisyrank.io.columns.opt_out import LongRows, with_none
from noisyrank.io.columns.people import find_judge
from noisyrank.io.columns.roles import Roles, typed_frame
from noisyrank.io.columns.stored import stored_teams
from noisyrank.io.options import Options
from noisyrank.io.ragged import padded
from noisyrank.io.tables.numbers import holds_numbers, rank_numbers
from noisyrank.io.tables.table import Table
from noisyrank.io.tidy import LINE_UP


def _differs(table: Table, column: int, firsts: Array) -> Array:
    """Return which of the first rows differ from the first row of their ranking."""
    cells = table.native[column] if column in table.unspelled else table.cells[:, column]
    own, first = cells[: len(firsts)], cells[firsts]
    return (own != first) & ((own == own) | (first == first))  # NaN equals NaN here


def _varying(
    table: Table, roles: Roles, options: Options, used: list[int], firsts: Array
) -> list[int]:
    """Return the unused columns that vary within a ranking. Counts and weights must not."""
    varying, known = [], (options.like or {}).get("none", {}).get("fill", {})
    for column in sorted(set(range(len(table.header))) - set(used)):
        if column in (roles.count, roles.weight):
            differs = _differs(table, column, firsts)
            table.refuse(differs, column, "differs from the first row of the same ranking.")
        elif (
            table.header[column] in known
            or _differs(table, column, firsts[:100]).any()
            or _differs(table, column, firsts).any()
        ):
            varying.append(column)
    if varying:
        table.notes.append(f"Features of the items: {listing(table.headings(varying), 6)}.")
    return varying


def _items(table: Table, item: int | None, index: Array) -> tuple[list[str], Array]:
    if item is not None:
        items, codes = item_codes(table, [item])
        return items, codes[:, 0]
    table.notes.append("No column names the items, so they are numbered within each set.")
    places = pd.Series(index).groupby(index).cumcount().to_numpy().astype(np.int32)
    return [str(place + 1) for place in range(places.max() + 1)], places


def without_nameless(table: Table, item: int, values: Array, options: Options) -> Array:
    """Return which rows name an item. One that has a rank must, unless --missing names it."""
    nameless = table.cells[:, item] == 0
    table.refuse(nameless & ~np.isnan(values), item, "names no item.")
    missing = {value for value in missing_values(options) if not value.lstrip("-").isdigit()}
    nameless |= cells_among(table, item, missing)
    table.warn(nameless, "Left out rows with no item")
    if nameless.all():
        raise table.error("no row ranks any item.")
    return ~nameless


def _judge(rankings: Table, roles: Roles, keys: list[int], others: list[int]) -> list[int]:
    """Return the key that says who answered, unless the headings name a column for that."""
    given = [column for column in roles.judge[:1] if not names_a_question(rankings.header[column])]
    if given or roles.anonymous or find_judge(rankings, others) is not None:
        return given
    unnamed = [column for column in keys if not names_a_question(rankings.header[column])]
    counted = roles.count is not None  # a key then numbers the kinds of ballot, not the voters
    return roles.judge[:1] or ([] if counted else unnamed[:1])


def _on_offer(
    table: Table, roles: Roles, options: Options, used: list[int], shown: LongRows
) -> LongRows:
    """Return the rows without a value for the alternatives that were not on offer."""
    free = [column for column in roles.free(table) if column not in used]
    if (column := availability_column(table, free, options)) is None:
        return shown
    ranked = ~np.isnan(shown.values)
    picked = shown.answered[shown.sets] & ranked & ((shown.values != 0) | (roles.task is None))
    if (absent := not_on_offer(table, [column], picked[:, None], options)) is None:
        return shown
    roles.unranked = "unknown"
    values = shown.values if roles.task else placed_last(shown.values, ~ranked)
    return shown._replace(values=np.where(absent[:, 0], np.nan, values))


def gather(
    table: Table,
    roles: Roles,
    options: Options,
    keys: list[int],
    item: int | None,
    values: Array,
    used: list[int],
    note: str,
    *,
    tidy: bool = False,
    answered: Array | None = None,
    unmarked: Array | None = None,
) -> Rankings:
    """Return the rankings that `keys` identify, given each row's value, lowest best or NaN.

    `used` are the columns that gave the values. With `tidy`, the table is one that we wrote.
    `answered` and `unmarked` say of each set whether it has an answer, and whether all its rows
    say that they were not chosen.
    """
    first, index = table.groups(keys)
    rankings, unknown = table.take(first), "does not say whose ranking the row is in."
    rankings.refuse(rankings.cells[:, keys] == 0, keys, unknown)
    for column in set(keys) - table.native.keys():
        if holds_numbers(rankings, column):  # among names, NA could be one
            rankings.refuse(rankings.convert(column, is_blank, bool), column, unknown)
    items, codes = _items(table, item, index)
    if tidy:  # the first ranking lists the items in their order
        codes, order = pd.factorize(codes)
        items = [items[code] for code in order]
    once, cells = distinct_rows([index, codes])
    if len(once) < len(table):
        row = (once[cells] != np.arange(len(table))).argmax()
        raise table.error(
            f"{items[codes[row]]!r} is ranked twice by "
            f"{listing(table.text(row, column) for column in keys)}. Remove a row, or list all the "
            "columns that identify a ranking with --judge.",
            row,
        )
    roles.record.name(table, judge=keys, item=item)
    roles.record.sets, roles.record.answers = table.headings(keys), table.headings(used)
    used = used if item is None else [item, *used]
    count = None if options.count else roles.count
    unsure = count is not None and (roles.task or key(table.header[count]) != "count")
    if count is not None and unsure and _differs(table, count, first[index]).any():
        roles = replace(roles, count=None)  # it is a feature, such as the frequency of each train
    teams = None
    if (players := roles.further.get(LINE_UP)) is not None:
        teams, used = stored_teams(table, players, items, codes), [*used, players]
    varying = _varying(table, roles, options, used + keys, first[index])
    if answered is None:
        answered = np.bincount(index, ~np.isnan(values)) > 0
        values = np.where(answered[index], values, 0)
    if not answered.any():
        roles = replace(roles, unranked="unknown")
    shown = LongRows(items, index, codes, values, typed_frame(table, varying), answered)
    if not tidy:
        shown = _on_offer(table, roles, options, used + keys, shown)
    unmarked = np.zeros(len(first), dtype=bool) if unmarked is None else unmarked
    items, index, codes, values, frame, answered = with_none(
        table, roles.record, options, shown, unmarked
    )
    rows = np.argsort(index, kind="stable")
    features = None
    if not frame.columns.empty:
        listed = rows
        if tidy:  # the items that only pad the first ranking were not in it
            listed = rows[(~np.isnan(values) | frame.notna().any(axis=1))[rows]]
        in_order = np.array_equal(listed, np.arange(len(frame)))
        features = Features(frame if in_order else frame.iloc[listed], index[listed], codes[listed])
    rows = rows[~np.isnan(values[rows])]
    lengths = np.bincount(index[rows], minlength=len(first))
    used = used + varying
    if tidy and np.array_equal(np.sort(rank_numbers(rankings, keys[0])), np.arange(len(first)) + 1):
        used, roles.record.sets = [*keys, *used], []
    if not tidy:
        roles = roles.with_count(rankings, used, ballots=True)
        roles = replace(roles, judge=_judge(rankings, roles, keys, roles.others(table, used)))
    data = build_rankings(
        rankings,
        roles,
        options,
        used,
        note,
        items,
        padded(table.name, codes[rows], lengths),
        padded(table.name, values[rows], lengths),
        features=features,
        tidy=tidy,
        answered=answered,
    )
    return replace(data, teams=teams)
