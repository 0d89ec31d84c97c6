"""Tables about the items or the judges, joined to the data by their first column."""

import difflib
from dataclasses import replace
from typing import TypeVar

import numpy as np
import pandas as pd

from noisyrank.data.arrays import Array
from noisyrank.data.cells import labelled, typed
from noisyrank.data.observations import Observations
from noisyrank.errors import listing
from noisyrank.io.columns.roles import distinct_headings, typed_frame
from noisyrank.io.tables.table import Table

Data = TypeVar("Data", bound=Observations)


def _names(table: Table, what: str) -> pd.Index:
    """Return the first column, which must name each item or judge once."""
    table.refuse(table.cells[:, 0] == 0, 0, f"names no {what}.")
    table.refuse(table.repeated([0]), 0, f"repeats an earlier {what}.")
    return pd.Index(table.strings(0), dtype=object, name=table.header[0] or None)


def other_columns(table: Table) -> dict[str, int]:
    """Return the columns after the first, by name."""
    return distinct_headings(table, list(range(1, len(table.header))))


def with_item_table(data: Data, table: Table) -> Data:
    """Return the data with a table that has a row for each of their items."""
    names = _names(table, "item")
    if absent := [item for item in data.items if item not in names]:
        near = difflib.get_close_matches(absent[0], list(names[:10_000]), n=1)
        raise table.error(
            f"the item table's first column, {table.header[0]!r}, lacks {listing(absent)}."
            + (f" The nearest to {absent[0]!r} is {near[0]!r}." if near else "")
        )
    frame = typed_frame(table, list(range(1, len(table.header)))).set_axis(names)
    return replace(data, item_table=frame, warnings=(*data.warnings, *table.warnings))


def with_judge_table(data: Data, table: Table) -> Data:
    """Return the data with each judge's row of a table added to the metadata."""
    names = _names(table, "judge")
    alike = [name for name in data.metadata if name.casefold() == table.header[0].casefold()]
    if not (data.judge or alike):
        raise table.error(
            f"the data have no column {table.header[0]!r} to join the judge table by. Name theirs "
            f"with --judge; the columns are {listing(data.metadata, 20) or 'none'}."
        )

    def rows_of(column: str) -> Array:
        codes, labels = labelled(data.metadata[column])
        return names.get_indexer(labels)[codes]

    found = {column: rows_of(column) for column in filter(None, [data.judge, *alike])}
    key = min(found, key=lambda column: np.count_nonzero(found[column] < 0))
    rows, warnings = found[key], list(table.warnings)
    if (unknown := rows < 0).any():
        absent = listing(labelled(data.metadata[key][unknown])[1], 5)
        problem = f"judge table's first column, {table.header[0]!r}, lacks {absent} of {key!r}"
        if unknown.all():
            raise table.error(f"the {problem}.")
        warnings.append(f"The {problem}. Its columns are empty in their {unknown.sum():,} rows.")
    added = {}
    for name, column in other_columns(table).items():
        values = table.values(column)
        if table.decimal_mark != data.decimal_mark:
            values = typed(values, table.decimal_mark)
        if name in data.metadata:
            warnings.append(f"The data have a column {name!r}, so the judges' is 'judge {name}'.")
            name = f"judge {name}"
        values = values.iloc[rows].reset_index(drop=True)
        added[name] = values.mask(unknown, "" if values.dtype == object else np.nan)
    metadata = data.metadata.assign(**added)
    return replace(data, metadata=metadata, warnings=(*data.warnings, *warnings))
