"""Rows of unequal length, held end to end, as a rectangular table."""

from typing import Any

import numpy as np

from noisyrank.data.arrays import Array
from noisyrank.errors import NoisyRankError
from noisyrank.io.options import MAX_CELLS


def check_cells(name: str, rows: int, width: int) -> None:
    """Refuse a table that is over the limit, before it is built."""
    if rows * width > MAX_CELLS:
        raise NoisyRankError(
            f"{name}: {rows:,} rows of up to {width:,} entries are over the limit of "
            f"{MAX_CELLS:,} cells."
        )


def padded(name: str, values: Any, lengths: Any, fill: int = -1) -> Array:
    """Return one row for each length, taken in turn from `values` and completed with `fill`."""
    values, lengths = np.asarray(values), np.asarray(lengths)
    width = max(int(lengths.max(initial=0)), 1)
    check_cells(name, len(lengths), width)
    if len(values) == len(lengths) * width:
        return values.reshape(-1, width)
    table = np.full((len(lengths), width), fill, dtype=values.dtype)
    table[np.arange(width) < lengths[:, None]] = values
    return table
