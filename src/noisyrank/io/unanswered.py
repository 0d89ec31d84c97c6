"""Tables of questions: what is shown, with or without what was chosen."""

import contextlib
from dataclasses import replace

import numpy as np

from noisyrank.data.comparisons import Comparisons
from noisyrank.data.rankings import Rankings
from noisyrank.errors import listing
from noisyrank.io.build import build_comparisons, build_rankings
from noisyrank.io.columns import headings, long_columns
from noisyrank.io.columns.availability import absent_cells
from noisyrank.io.columns.families import (
    ColumnFamily,
    family_of,
    numbered_families,
    suffixed_families,
)
from noisyrank.io.columns.long_keys import key_columns, names_a_set
from noisyrank.io.columns.names import repeats_a_name
from noisyrank.io.columns.questions import has_clear_question, has_readable_question
from noisyrank.io.columns.results import Outcome
from noisyrank.io.columns.roles import Roles
from noisyrank.io.columns.sides import are_contestants, choose_sides
from noisyrank.io.doubt import NoOutcomeError, UnrecognisedError, only
from noisyrank.io.gather import gather
from noisyrank.io.layouts.pairs import PAIRS, find_sides
from noisyrank.io.layouts.wide import WIDE
from noisyrank.io.options import Options
from noisyrank.io.recognise import read_as, recognise, recorded
from noisyrank.io.record import Record, following, lacks_answers
from noisyrank.io.tables.numbers import holds_numbers
from noisyrank.io.tables.table import Table


def _duels(table: Table, roles: Roles, options: Options) -> Comparisons | None:
    found = find_sides(table, roles, options)
    found = [sides for sides in found if options.left or are_contestants(table, sides)]
    if not found or options.item or options.columns:
        return None
    sides = choose_sides(table, found)
    note = f"pairs with no outcome: {listing(table.headings(sides.columns))}"
    met, result = sides.contestants(table), Outcome.unanswered(table)
    return build_comparisons(table, roles, options, note, met, result, sided=True)


def _shown(table: Table, free: list[int], options: Options) -> ColumnFamily | None:
    if listed := table.given(options, "columns"):
        return family_of(table, listed)
    found = [
        family
        for family in numbered_families(table, free)
        if headings.speaks_of_things(table.header[family.columns[0]])
        and repeats_a_name(table.sample(), family.columns) <= 0.1
    ]
    return min(found, key=lambda family: holds_numbers(table, family.columns[0]), default=None)


def _sets(table: Table, roles: Roles, options: Options, family: ColumnFamily) -> Rankings:
    items, codes = family.shown(table)
    note = f"sets with no outcome: {listing(table.headings(family.columns), 6)}"
    used = [] if family.headed else family.columns
    codes[absent_cells(table, family.marks, np.zeros(codes.shape, dtype=bool), options)] = -1
    levels, answered = np.zeros(codes.shape), np.zeros(len(table), dtype=bool)
    return build_rankings(
        table, roles, options, used, note, items, codes, levels, answered=answered
    )


def _long(table: Table, roles: Roles, options: Options) -> Rankings | None:
    """Return the sets of a table with a row for each alternative. It may be a single set."""
    free = roles.free(table)
    named = [c for c in free if names_a_set(table.header[c])]
    numbered = long_columns.numbered_alternatives(table, free)
    named = [c for c in named if c not in numbered and table.recurs([c])]
    named = [] if "judge" in options.inherited else named
    item: int | None
    if headed := table.given(options, "item") or long_columns.headed_items(table, free):
        item = only(table, headed, "the items", "item")
    else:
        item = long_columns.item_within(table, roles.judge + named, sorted({*free} - {*named}))
    keys = roles.judge + [column for column in named if column != item]
    if item is None and not keys:
        return None
    others = [column for column in free if column != item and column not in keys]
    if item is not None:
        table.refuse(table.cells[:, item] == 0, item, "names no item.")
        if table.recurs([*keys, item]):
            keys = key_columns(table, keys, others, item, None)
    roles = replace(roles, judge=roles.judge[:1])
    note = f"sets with no outcome: one for each {listing(table.headings(keys)) or 'table'}"
    return gather(table, roles, options, keys, item, np.full(len(table), np.nan), [], note)


def _products(table: Table, roles: Roles, options: Options, names: list[str]) -> Rankings | None:
    """Return a table that has just the `names` of a model's attributes, and maybe of each product.

    It is one market, or one for each value of a column such as ``scenario``.
    """
    wanted = {name.casefold() for name in names} - {"item"}
    others = [c for c, heading in enumerate(table.header) if heading.casefold() not in wanted]
    if not wanted or len(others) + len(wanted) != len(table.header):
        return None
    if {*options.given()} - options.inherited - {"item", "judge", "delimiter", "sheet", "encoding"}:
        return None
    markets = table.named({"scenario", "market"})
    keys = [c for c in others if c in roles.judge + markets or names_a_set(table.header[c])]
    keys = [c for c in keys if c in markets or table.recurs([c])]
    keys = [c for c in keys if not long_columns.numbered_alternatives(table, [c])]
    rest = [c for c in others if c not in keys]
    item = rest.pop() if rest else None
    if rest or (item is None and "item" in names):
        return None
    if item is not None:
        headed = options.item or long_columns.headed_items(table, [item])
        numbered = names_a_set(table.header[item]) or long_columns.numbered_alternatives(
            table, [item]
        )
        if not (headed or numbered or not ("item" in names or holds_numbers(table, item))):
            return None
    roles = replace(roles, judge=[c for c in roles.judge[:1] if c in keys])
    note = f"products: one market for each {listing(table.headings(keys)) or 'table'}"
    return gather(table, roles, options, keys, item, np.full(len(table), np.nan), [], note)


def _holds_rankings(
    table: Table, roles: Roles, options: Options, shown: ColumnFamily | None
) -> bool:
    """Return whether each row holds a ranking, and not only items or their features."""
    if shown and (
        not holds_numbers(table, shown.columns[0])
        or len(table.sample().distinct(shown.columns)) > len(shown.columns)
    ):
        return False
    if long_columns.headed_items(table, roles.free(table)):
        return has_clear_question(table, roles)
    return has_readable_question(table, roles, options)


def read_questions(table: Table, options: Options) -> Rankings | Comparisons:
    """Return the data of a table, with the rows that are not `answered` as ties of all items."""
    like = dict(options.like or {})
    attributes = like.pop("attributes", [])
    options = following(table, replace(options, like=like or None))
    roles, trial = Roles.find(table, options), table.trial()
    open_roles = replace(roles, unranked="unknown", task=None, record=Record())
    if (products := _products(table, open_roles, options, attributes)) is not None:
        return recorded(products, "choice", open_roles, options)
    free, layout = roles.free(table), None
    shown = _shown(table, free, options)
    if not lacks_answers(options):
        with contextlib.suppress(NoOutcomeError, UnrecognisedError):
            layout = recognise(trial, roles, options)
            told = options.layout or options.question or options.best
            if layout is not WIDE or told or _holds_rankings(table, roles, options, shown):
                return read_as(layout, trial, roles, options)
    data: Rankings | Comparisons | None = None
    if layout is PAIRS or not (lacks_answers(options) or (shown and len(shown.columns) > 2)):
        data = _duels(table, roles, options)
    if data is None and shown and not options.item:
        data = _sets(table, open_roles, options, shown)
    described = max(suffixed_families(table, free), key=lambda f: len(f.columns), default=None)
    long = (
        lacks_answers(options)
        or options.item
        or long_columns.headed_items(table, free)
        or not described
    )
    if data is None and long:
        data = _long(table, open_roles, options)
    if data is None and described:
        data = _sets(table, open_roles, options, replace(described, headed=True))
    if data is None:
        return read_as(recognise(table, roles, options), table, roles, options)
    name = "pairs" if isinstance(data, Comparisons) else "choice"
    return recorded(data, name, open_roles, options)
