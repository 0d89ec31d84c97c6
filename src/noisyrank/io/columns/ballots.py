"""The rules for ballots: skipped places, overvotes and repeated candidates."""

import re

import numpy as np

from noisyrank.data.arrays import Array
from noisyrank.data.headings import key
from noisyrank.io.columns.names import item_codes, repeats_in_rows
from noisyrank.io.options import Options
from noisyrank.io.tables.table import Table

_EMPTY = {"undervote", "undervotes", "skipped", "noranking"}
_NO_NAME = {"-", "-99", "N/A", "n/a", "<NA>", "NaN", "nan"}
_OVERVOTE = {"overvote", "overvotes"}


def _fillers(table: Table, columns: list[int], texts: list[str]) -> set[str]:
    """Return the texts, such as NA, that fill up the short rows.

    One only ever comes last. As NA, None and 0 can be names, it must also come twice in a row.
    """
    found = set()
    for text in texts:
        if text.casefold() not in ("na", "none", "0", "blank"):
            continue
        held = table.convert(columns, text.__eq__, bool)
        if (np.logical_or.accumulate(held, axis=1) & ~held & (table.cells[:, columns] > 0)).any():
            continue
        if held.sum(axis=1).max() > 1:
            found.add(text)
            table.notes.append(f"{text!r} marks an empty place.")
        else:
            table.warnings.append(
                f"{text!r} was read as an item, though it only ever comes last. If it marks an "
                "empty place, pass it to --missing."
            )
    return found


def _joined(texts: list[str]) -> list[str]:
    """Return the cells such as "Tea|Milk", which some systems write for two marks in one place."""
    known = set(texts)
    parts = {text: [part.strip() for part in re.split("[|=;\n]+", text)] for text in texts}
    return [
        text
        for text, names in parts.items()
        if len(names) > 1 and (known.issuperset(names) or ("|" in text and known & set(names)))
    ]


def ballot_codes(table: Table, columns: list[int], options: Options) -> tuple[list[str], Array]:
    """Return the candidates and each ballot's codes, and count the rows that each rule changed."""
    texts = table.distinct(columns)
    joined = _joined(texts)
    overvotes = {text for text in texts if key(text) in _OVERVOTE}.union(joined)
    empty = {text for text in texts if key(text) in _EMPTY or text in _NO_NAME}
    empty |= _fillers(table, columns, texts)
    items, codes = item_codes(table, columns, overvotes | empty)
    spoiled = table.convert(columns, overvotes.__contains__, bool)
    skipped = np.logical_or.accumulate((codes < 0) & ~spoiled, axis=1)
    table.warn((skipped & (codes >= 0)).any(axis=1), "Names after a skipped place moved up")
    if options.overvote == "stop":
        codes[np.logical_or.accumulate(spoiled, axis=1)] = -1
        rule = "Ballots were ended at their first overvote"
    else:
        rule = "Overvoted places were skipped (--overvote stop ends the ballot there)"
    if joined:
        rule += f", counting cells that join several names, such as {joined[0][:60]!r}"
    table.warn(spoiled.any(axis=1), rule)
    again = repeats_in_rows(codes)
    table.warn(again.any(axis=1), "A repeated name kept only its first place")
    codes[again] = -1
    return items, codes
