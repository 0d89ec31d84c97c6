"""A whole ordering in one cell: "Milk > Tea = Cola", "Milk;Tea;Cola;" or a JSON list."""

import itertools
import re
from array import array
from collections import Counter
from collections.abc import Callable

import numpy as np
import pandas as pd

from noisyrank.data.cells import is_blank
from noisyrank.data.headings import key
from noisyrank.data.name_rows import in_name_order
from noisyrank.data.rankings import Rankings
from noisyrank.errors import listing
from noisyrank.io.build import build_rankings, without_items
from noisyrank.io.columns.headings import speaks_of_order, speaks_of_things
from noisyrank.io.columns.names import missing_values, renumbering
from noisyrank.io.columns.orderings import JSON_LIST, find_separator, places_of
from noisyrank.io.columns.roles import Roles
from noisyrank.io.doubt import header_doubt, hint
from noisyrank.io.options import Options
from noisyrank.io.ragged import check_cells, padded
from noisyrank.io.tables.table import Table

_SIDE_NAMES = [("a", "b"), ("left", "right"), ("modela", "modelb")]


def _parse(
    table: Table, column: int, split: Callable[[str], list[list[str]]]
) -> tuple[list[str], np.ndarray, np.ndarray]:
    """Return the items, and each row's codes and levels, parsing each distinct cell once."""
    index, cells = pd.factorize(table.codes(column))
    known: dict[str, int] = {}
    codes, levels, lengths = array("i"), array("i"), array("i")
    lone = {}
    for position, text in enumerate(table.texts[cells]):
        try:
            places = split(text) if text and not is_blank(text) else []
            names = list(itertools.chain.from_iterable(places))
            if "" in names:
                raise ValueError("has an empty place")
            if len(set(names)) < len(names):
                raise ValueError(f"lists {listing([Counter(names).most_common(1)[0][0]])} twice")
        except ValueError as error:
            table.refuse(index == position, column, f"{error}.")
        if text and not places:
            lone[position] = text
        codes.extend(known.setdefault(name, len(known)) for name in names)
        levels.extend(level for level, place in enumerate(places) for _ in place)
        lengths.append(len(names))
    check_cells(table.name, len(table), max(lengths))
    orders = padded(table.name, codes, lengths)
    for position, text in lone.items():  # "NA" alone is an item only if it is one elsewhere
        orders[position, 0] = known.get(text, -1)
    items = in_name_order(known)
    renumbered = renumbering(known, items)[orders]
    return items, renumbered[index], padded(table.name, levels, lengths)[index]


def _check_for_verdicts(table: Table, column: int, items: list[str]) -> None:
    """Stop if the cells, such as "A>>B", may speak of two sides that other columns name."""
    if tuple(sorted(map(key, items))) not in _SIDE_NAMES or len(table.header) == 1:
        return
    graded = any(">>" in text for text in table.distinct(column))
    worded = speaks_of_order(table.header[column])
    if graded or (not worded and any(map(speaks_of_things, table.header))):
        raise table.error(
            f"column {table.header[column]!r} seems to hold verdicts on two sides. Name the "
            f"columns of the two items with --left and --right, or pass {hint(layout='ordering')} "
            f"if {listing(items)} are the items."
        )


def read_orderings(
    table: Table, roles: Roles, options: Options, column: int, declared: list[str] | None = None
) -> Rankings:
    """Return the rankings of a column of orderings. `declared` are the items, if they are known."""
    separator = options.separator or find_separator(table.distinct(column)[:5000]) or ">"
    separator = " " if separator == "space" else separator
    items, codes, levels = _parse(table, column, lambda text: places_of(text, separator))
    gone = np.array([item.casefold() in missing_values(options) for item in items], dtype=bool)
    if gone.any():
        items, renumbered = without_items(items, gone)
        codes = renumbered[codes]
    heading = set(map(str.strip, re.split("[>≻;|,=]", table.header[column]))) - {""}
    if options.header_row is None and declared is None and heading and heading <= set(items):
        raise header_doubt(table)
    if not (options.layout or options.columns or options.question or options.separator):
        _check_for_verdicts(table, column, items)
    if not options.separator:
        known = set(items)
        for mark in sorted({">", ";"} - {separator}):
            parts = [[name.strip() for name in item.split(mark)] for item in items]
            mixed = [c for c, names in enumerate(parts) if names[1:] and known >= set(names[:2])]
            table.refuse(
                np.isin(codes, mixed).any(axis=1),
                column,
                f"separates items with {mark!r}, but other rows use {separator!r}. Use one mark.",
            )
    if declared is not None:
        positions = renumbering(items, declared)
        unknown = np.flatnonzero(positions[:-1] < 0)
        names = listing(items[code] for code in unknown)
        rule = f"Names that are not among the declared candidates were ignored ({names})"
        table.warn(np.isin(codes, unknown).any(axis=1), rule)
        items, codes = declared, positions[codes]
    form = "a list" if separator == JSON_LIST else f"items separated by {separator!r}"
    note = f"ordering: {table.header[column]!r} holds {form}, best first"
    return build_rankings(table, roles, options, [column], note, items, codes, levels)
