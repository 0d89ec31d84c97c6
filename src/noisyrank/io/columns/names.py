"""Cells that hold the names of items."""

import itertools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence

import numpy as np
import pandas as pd

from noisyrank.data.arrays import Array
from noisyrank.data.cells import as_text, is_blank, number
from noisyrank.data.name_rows import in_name_order
from noisyrank.data.selection import split_names
from noisyrank.errors import flag, listing
from noisyrank.io.doubt import as_flag
from noisyrank.io.options import Options
from noisyrank.io.tables.table import Table
from noisyrank.io.tables.text import cleaned

NO_RESPONSE, UNKNOWN = -1, -2
"""The codes of a cell that holds no answer, and of one that can't be understood."""

_WHOLE_WITH_DECIMAL = re.compile(r"\d+[.,]0")
_SET_OF_ONE = re.compile(r"\{'([^']+)'\}")  # as Python prints a place with one name
_JOINT = re.compile(r"[|=;,/>\n]")
_SYNTAX = re.compile(r"""\s[*^]\s*\S+$|^[{\[]\s*['"]|['"]\s*[}\]]$|^\{[^}]*$|^[^{]*\}$""")


def missing_values(options: Options) -> set[str]:
    """Return the values of --missing, in lower case."""
    return {cleaned(value).casefold() for value in split_names(options.missing or [], ())}


def check_missing(table: Table, options: Options) -> None:
    """Refuse a value of --missing that is nowhere in the table, not even within an ordering."""
    for value in sorted(missing_values(options)) if "missing" not in options.inherited else ():
        within = re.compile(rf"(?<![\w.-]){re.escape(value)}(?![\w.])", re.I)
        in_numbers = any((values == number(value)).any() for values in table.native.values())
        ids = (text for column in table.ids for text in table.values(column))
        if value and not (in_numbers or any(map(within.search, itertools.chain(table.texts, ids)))):
            raise table.error(f"--missing: no cell holds {value!r}.")


def check_values(
    table: Table,
    options: Options,
    name: str,
    columns: list[int],
    spelled: Callable[[str], str] = str.casefold,
) -> None:
    """Refuse a value of an option that some columns never hold, even in rows left out."""
    if getattr(options, name) is None or name in options.inherited:
        return
    texts = table.distinct(columns)
    if options.where is not None and not table.native.keys().isdisjoint(columns):
        return  # the numbers of the rows that were left out are gone
    held = set(map(spelled, texts if options.where is None else table.texts))
    for value in split_names(getattr(options, name), texts):
        if spelled(cleaned(value)) not in held:
            raise table.error(
                f"{flag(name)}: {value!r} is never in {listing(table.headings(columns), 3)}, whose "
                f"values are {listing(texts)}."
            )


def cells_among(table: Table, columns: int | list[int], values: set[str]) -> Array:
    """Return which cells of some columns hold one of some values in lower case."""
    if not values:
        return np.zeros((len(table), *np.shape(columns)), dtype=bool)
    return table.convert(columns, lambda text: text.casefold() in values, bool)


def without_missing(table: Table, columns: list[int], options: Options) -> None:
    """Empty the cells of these columns that --missing names."""
    if missing := missing_values(options):
        gone = cells_among(table, columns, missing)
        table.cells[:, columns] *= ~gone


def names_in(texts: list[str]) -> dict[str, str]:
    """Return the name in each text. Numbered items in a column with gaps are often saved as 3.0."""
    names = {text: text[:-2] if _WHOLE_WITH_DECIMAL.fullmatch(text) else text for text in texts}
    if len(set(names.values())) < len(names):
        return names
    return {text: found[1] if (found := _SET_OF_ONE.fullmatch(text)) else text for text in texts}


def item_codes(
    table: Table, columns: list[int], skipped: Collection[str] = ()
) -> tuple[list[str], Array]:
    """Return the items of some columns in order of name, and each cell's item, or -1."""
    cells = table.codes(columns)
    present = np.zeros(len(table.texts), dtype=bool)
    present[cells.ravel(order="K")] = True
    found = {table.texts[code]: code for code in np.flatnonzero(present) if code}
    names = names_in([text for text in found if text not in skipped])
    items = in_name_order(names.values())
    lookup = np.full(len(table.texts), -1, dtype=np.int32)
    lookup[[found[text] for text in names]] = renumbering(names.values(), items)[:-1]
    return items, lookup[cells]


def renumbering(names: Collection[str], items: list[str]) -> Array:
    """Return each name's position among the items or -1, and a last -1 for the code -1."""
    return np.append(pd.Index(items, dtype=object).get_indexer(list(names)), -1).astype(np.int32)


def repeats_in_rows(codes: Array) -> Array:
    """Return which cells repeat a code, other than -1, that stands earlier in their row."""
    order = np.argsort(codes, axis=1, kind="stable")
    ascending = np.take_along_axis(codes, order, axis=1)
    again = np.zeros(codes.shape, dtype=bool)
    same = (ascending[:, 1:] == ascending[:, :-1]) & (ascending[:, 1:] >= 0)
    np.put_along_axis(again, order[:, 1:], same, axis=1)
    return again


def named_items(table: Table, column: int, items: list[str]) -> Array:
    """Return the item that each cell names, or UNKNOWN. Letter case counts only between items."""
    codes = {name.casefold(): code for code, name in enumerate(items)}
    codes |= {name: code for code, name in enumerate(items)}

    def code(text: str) -> int:
        for spelling in (text, text.casefold()):
            if spelling in codes:
                return codes[spelling]
        return codes.get(as_text(number(text)), UNKNOWN)

    return table.convert(column, code, np.int32)


def repeats_a_name(sample: Table, columns: list[int]) -> float:
    """Return the share of the rows that hold a name twice in some columns."""
    cells = np.where(sample.convert(columns, is_blank, bool), -1, sample.codes(columns))
    return float(repeats_in_rows(cells).any(axis=1).mean())


def warn_of_odd_names(table: Table, items: list[str], vouched: Collection[str]) -> None:
    """Warn of cells that became items, though they may be something else.

    `vouched` are names such as NA that there is reason to believe in.
    """
    known = set(items)
    parts = {item: _JOINT.split(item) for item in items if _JOINT.search(item)}
    if joined := [item for item in parts if known.issuperset(map(str.strip, parts[item]))]:
        table.warnings.append(
            f"Cells that join several names were read as items of their own: {listing(joined)}. "
            "If they are overvotes, write 'overvote' there; for ties, use a column per item."
        )
    if odd := list(filter(_SYNTAX.search, items)):
        table.warnings.append(
            f"Some names seem to hold a count, a weight or part of a list: {listing(odd)}. They "
            "were read as items of their own. Correct them if they are not."
        )
    if blank := [item for item in items if is_blank(item) and item.casefold() not in vouched]:
        table.warnings.append(
            f"{listing(blank)} was read as an item, but may mean no answer. If it does, pass "
            f"{as_flag('missing', blank)}."
        )


def spelling_warnings(items: Sequence[str]) -> list[str]:
    """Return warnings of names that are probably slips."""
    spellings = defaultdict(list)
    for item in items:
        plain = " ".join(unicodedata.normalize("NFKC", item).casefold().split())
        spellings[plain.strip('.,;"') or plain].append(item)
    warnings = []
    if alike := [item for group in spellings.values() if len(group) > 1 for item in group]:
        warnings.append(
            "Some names differ only in letter case, spacing or punctuation, and were kept as "
            f"different items: {listing(alike)}. If they are the same, spell them alike."
        )
    return warnings
