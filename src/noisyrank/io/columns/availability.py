"""The columns that say whether an alternative was on offer. One that was not is not rejected."""

import re

import numpy as np

from noisyrank.data.arrays import Array
from noisyrank.data.headings import key
from noisyrank.data.paired import marked
from noisyrank.errors import listing
from noisyrank.io.columns.long_columns import marks_in
from noisyrank.io.doubt import hint, only
from noisyrank.io.options import Options
from noisyrank.io.tables.table import Table

_AVAILABLE = re.compile(
    "(is|was|alt|item|option)?(av|avl|avail|available|availability|offered|onoffer|instock)"
)
_RARELY = 0.25  # what is chosen more often than this, against chance, was on offer


def speaks_of_availability(heading: str, options: Options) -> bool:
    """Return whether a heading, or what several share, is that of --available or a usual one."""
    if options.available is None:
        return bool(_AVAILABLE.fullmatch(key(heading)))
    return key(heading) == key(options.available) != "none"


def _is_told(options: Options) -> bool:
    return key(options.available or "none") != "none" and "available" not in options.inherited


def not_on_offer(table: Table, columns: list[int], picked: Array, options: Options) -> Array | None:
    """Return which cells say "not on offer", or None if the columns turn out to be features."""
    marks, told = marks_in(table, columns), options.available is not None
    odd = np.isinf(marks) | (marks < 0)
    absent = marks == 0 if (marks == 0).any() else np.isnan(marks)
    if not told and (odd.any() or (absent & picked).sum() > _RARELY * absent.sum() * picked.mean()):
        return None
    table.refuse(odd, columns, "is not 1 or 0, true or false, or yes or no.")
    table.refuse(
        absent & picked,
        columns,
        "says that the alternative was not on offer, and yet it is in the answer. Correct the row, "
        f"or pass {hint(available='none')} if the column means something else.",
    )
    table.notes.append(
        f"By {listing(table.headings(columns), 3)}, {absent.sum():,} were not on offer."
    )
    return absent


def availability_column(table: Table, free: list[int], options: Options) -> int | None:
    """Return the column of a long table that may say which rows were on offer."""
    if _is_told(options):
        return table.column(str(options.available), "--available")
    found = [column for column in free if speaks_of_availability(table.header[column], options)]
    return only(table, found, "what was on offer", "available") if found else None


def absent_cells(table: Table, marks: list[str], picked: Array, options: Options) -> Array:
    """Return which alternatives of each row were not on offer, by columns such as avail_bus.

    `marks` tell the alternatives' headings apart. One that has no such column is always on offer.
    """
    found = {
        position: table.header.index(heading)
        for position, mark in enumerate(marks)
        for stem, heading in marked(table.header, mark)
        if speaks_of_availability(stem, options)
    }
    if not found and _is_told(options):
        raise table.error(
            f"--available: there is no column such as '{options.available}_{marks[0]}'. Give what "
            "the headings of the alternatives' columns share."
        )
    absent, places = np.zeros(picked.shape, dtype=bool), list(found)
    if (
        found
        and (cells := not_on_offer(table, list(found.values()), picked[:, places], options))
        is not None
    ):
        absent[:, places] = cells
    return absent
