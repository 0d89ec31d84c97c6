"""A pair that was judged in both orders, as MT-bench writes it: g1_winner and g2_winner.

Both verdicts name the row's own columns, as "model_1" does. The second game showed them swapped.
"""

from dataclasses import replace

import numpy as np

from noisyrank.data.comparisons import TIE, Comparisons
from noisyrank.data.headings import key, words
from noisyrank.data.paired import paired_headings
from noisyrank.errors import listing
from noisyrank.io.build import build_comparisons
from noisyrank.io.columns import outcomes
from noisyrank.io.columns.names import without_missing
from noisyrank.io.columns.results import Outcome
from noisyrank.io.columns.roles import Roles
from noisyrank.io.columns.sides import Sides, choose_sides, paired_columns
from noisyrank.io.layouts.pairs import find_sides
from noisyrank.io.options import Options
from noisyrank.io.registry import TableLayout, register
from noisyrank.io.tables.table import Table

_STEMS = {"gwinner", "winnerg"}
_PLACES = {"a", "b", "left", "right", "first", "second"}


def _verdict_columns(table: Table, roles: Roles, options: Options) -> list[int]:
    if options.winner or options.scores:
        return []
    games = paired_columns(table, roles.free(table), [("1", "2")])
    return next((game.columns for game in games if game.stem in _STEMS), [])


def _twice(table: Table, sides: Sides) -> Table:
    """Return each row twice, the second time with its sides and their features swapped."""
    named = paired_headings(table.header, sides.contestants(table).headings, sided=True).values()
    pairs = {(table.header.index(one), table.header.index(other)) for one, other in named}
    pairs |= set(zip(sides.first, sides.second, strict=True))
    ones, others = (list(columns) for columns in zip(*pairs, strict=True))
    table = table.take(np.repeat(np.arange(len(table)), 2))
    swapped = table.codes(others + ones)[1::2]
    table.cells[1::2, ones + others] = swapped
    return replace(table, native={c: v for c, v in table.native.items() if c not in ones + others})


def read_both_orders(table: Table, roles: Roles, options: Options) -> Comparisons:
    """Return two duels for each row, which count as one answer."""
    columns = _verdict_columns(table, roles, options)
    games = [c for c, name in enumerate(table.header) if words(name)[:1] == ["g"] or c in columns]
    found = find_sides(table, replace(roles, settings=roles.settings + games), options)
    if not found:
        raise table.error("name the two items with --left and --right.")
    sides = choose_sides(table, found)
    without_missing(table, columns, options)
    failed = table.convert(columns, lambda text: key(text) == "error", bool)
    table.cells[:, columns] *= ~failed
    contestants = sides.contestants(table)
    places = _PLACES - set(map(key, contestants.items))
    table.refuse(
        table.convert(columns[1], lambda text: key(text) in places, bool),
        columns[1],
        "could name a side before the swap or after it. Write the item's name or its heading.",
    )
    codes = [outcomes.from_winner(table, c, sides, contestants, options) for c in columns]
    codes[1] = np.where((codes[1] >= 0) & (codes[1] < TIE), 1 - codes[1], codes[1])
    note = (
        f"pairs: {listing(table.headings(sides.columns))} in both orders, with the outcomes in "
        f"{listing(table.headings(columns))}. A row's two duels count as one answer"
    )
    table = _twice(table, sides)
    result = Outcome(np.column_stack(codes).ravel(), columns, bundles=np.arange(len(table)) // 2)
    contestants = sides.contestants(table)
    return build_comparisons(table, roles, options, note, contestants, result, sided=True)


register(
    TableLayout(
        ("pairs",),
        "pairs that were judged in both orders",
        read_both_orders,
        {"left", "right", "self_pairs", "left_wins", "tie"},
        claims=_verdict_columns,
    )
)
