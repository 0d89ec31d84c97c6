"""Cells that hold the names of items."""

from collections.abc import Collection

import numpy as np

from noisyrank.data.arrays import Array
from noisyrank.io.options import Options
from noisyrank.io.tables.table import Table
from noisyrank.io.tables.text import cleaned, in_name_order


def missing_values(options: Options) -> set[str]:
    """Return the values of --missing, in lower case."""
    values = options.missing or []
    values = values.split(",") if isinstance(values, str) else values
    return {cleaned(str(value)).casefold() for value in values}


def without_missing(table: Table, columns: list[int], options: Options) -> None:
    """Empty the cells of these columns that --missing names."""
    if missing := missing_values(options):
        gone = table.convert(columns, lambda text: text.casefold() in missing, bool)
        table.cells[:, columns] = np.where(gone, 0, table.cells[:, columns])


def item_codes(
    table: Table, columns: list[int], skipped: Collection[str] = ()
) -> tuple[list[str], Array]:
    """Return the items of some columns in order of name, and each cell's item, or -1."""
    present = np.zeros(len(table.texts), dtype=bool)
    for column in columns:
        present[table.cells[:, column]] = True
    found = {table.texts[code]: code for code in np.flatnonzero(present) if code}
    items = in_name_order(name for name in found if name not in skipped)
    lookup = np.full(len(table.texts), -1, dtype=np.int32)
    lookup[[found[name] for name in items]] = np.arange(len(items))
    return items, lookup[table.cells[:, columns]]
