"""Rows of names, as users type them, turned into a table of codes."""

import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from noisyrank.data.arrays import Array, factorized
from noisyrank.data.cells import as_text
from noisyrank.errors import NoisyRankError

_TIES = (set, frozenset, list, tuple)


def in_name_order(names: Iterable[str]) -> list[str]:
    """Return the distinct names sorted, with whole numbers in numeric order."""
    return sorted(set(names), key=lambda name: (name.zfill(20) if name.isdigit() else name, name))


def _lists(orderings: Iterable[Any]) -> list[list[Any]]:
    rows = list(orderings)
    if set(map(type, rows)) <= {list, tuple}:
        return rows
    for number, row in enumerate(rows):
        if type(row) is not list:
            if isinstance(row, str | set | frozenset | dict) or not isinstance(row, Iterable):
                raise NoisyRankError(
                    f"Row {number + 1} is {row!r}; each row must be a list of names, best first. "
                    "For ranks, use Rankings.from_ranks."
                )
            rows[number] = list(row)
    return rows


def padded_rows(values: Array, lengths: Array, fill: int = -1) -> Array:
    """Return one row for each length, taken in turn from `values` and completed with `fill`."""
    width = max(int(lengths.max(initial=0)), 1)
    if len(values) == len(lengths) * width:
        return values.reshape(-1, width)
    table = np.full((len(lengths), width), fill, dtype=values.dtype)
    table[np.arange(width) < lengths[:, None]] = values
    return table


def _flattened(rows: list[list[Any]]) -> tuple[Array, Array]:
    """Return the cells end to end, and the length of each row."""
    lengths = np.fromiter(map(len, rows), int, len(rows))
    return np.fromiter(itertools.chain.from_iterable(rows), object, lengths.sum()), lengths


def _coded(cells: Array) -> tuple[Array, list[Any]] | None:
    """Return the code of each cell and the distinct names, or None if some cells hold several."""
    try:
        codes, values = factorized(cells)
    except TypeError:  # a list or a set can't be hashed
        return None
    names = values.tolist()
    return None if any(isinstance(name, _TIES) for name in names) else (codes, names)


def encode(orderings: Any) -> tuple[Array, Array | None, list[str]]:
    """Return the codes, with -1 for an empty cell; the levels if there are ties; and the names."""
    table = orderings.to_numpy() if isinstance(orderings, pd.DataFrame) else orderings
    if isinstance(table, np.ndarray) and table.ndim == 2:
        rows: Any = table
        cells, lengths = table.ravel(), np.full(len(table), table.shape[1])
    else:
        rows = _lists(table)
        cells, lengths = _flattened(rows)
    levels, coded = None, _coded(cells)
    if coded is None:
        groups = [[cell if isinstance(cell, _TIES) else [cell] for cell in row] for row in rows]
        cells, lengths = _flattened([[name for tie in row for name in tie] for row in groups])
        places = [place for row in groups for place, tie in enumerate(row) for _ in tie]
        levels, coded = padded_rows(np.array(places, np.int32), lengths), _coded(cells)
    if coded is None:
        raise NoisyRankError("Each place must hold a name or a set of names.")
    codes, names = coded
    if not names:
        raise NoisyRankError("There are no rankings.")
    return padded_rows(codes.astype(np.int32), lengths), levels, list(map(as_text, names))
