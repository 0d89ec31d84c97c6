"""Rows of unequal length, held end to end, as a rectangular table."""

from typing import Any

import numpy as np

from noisyrank.data.arrays import Array
from noisyrank.data.name_rows import padded_rows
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
    """Return the `padded_rows` of a file, unless they are over the limit."""
    check_cells(name, len(lengths), int(np.max(lengths, initial=1)))
    return padded_rows(np.asarray(values), np.asarray(lengths), fill)
