"""Rows of names, as users type them, turned into a table of codes."""

import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from noisyrank.data.arrays import Array
from noisyrank.errors import NoisyRankError

_TIES = (set, frozenset, list, tuple)


def item_name(value: object) -> str:
    """Return an item's name. A column of numbers with gaps holds 3 as 3.0, which is still '3'."""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def in_name_order(names: Iterable[str]) -> list[str]:
    """Return the distinct names sorted, with whole numbers in numeric order."""
    return sorted(set(names), key=lambda name: (name.zfill(20) if name.isdigit() else name, name))


def _lists(orderings: Iterable[Any]) -> list[list[Any]]:
    rows = list(orderings)
    for number, row in enumerate(rows):
        if type(row) is not list:
            if isinstance(row, str | set | frozenset | dict) or not isinstance(row, Iterable):
                raise NoisyRankError(
                    f"Row {number + 1} is {row!r}; each row must be a list of names, best first. "
                    "For ranks, use Rankings.from_ranks."
                )
            rows[number] = list(row)
    return rows


def _padded(values: Array, lengths: Array) -> Array:
    table = np.full((len(lengths), lengths.max()), -1, dtype=np.int32)
    table[np.arange(table.shape[1]) < lengths[:, None]] = values
    return table


def encode(orderings: Any) -> tuple[Array, Array | None, list[str]]:
    """Return the codes, with -1 for an empty cell; the levels if there are ties; and the names."""
    table = orderings.to_numpy() if isinstance(orderings, pd.DataFrame) else orderings
    places = None
    if isinstance(table, np.ndarray) and table.ndim == 2 and table.dtype != object:
        cells, lengths = table.ravel(), np.full(len(table), table.shape[1])
    else:
        rows = _lists(table)
        if any(issubclass(kind, _TIES) for kind in set(map(type, itertools.chain(*rows)))):
            groups = [[cell if isinstance(cell, _TIES) else [cell] for cell in row] for row in rows]
            places = [place for row in groups for place, tie in enumerate(row) for _ in tie]
            rows = [[name for tie in row for name in tie] for row in groups]
        cells = np.fromiter(itertools.chain(*rows), dtype=object)
        lengths = np.fromiter(map(len, rows), dtype=int)
    try:
        codes, values = pd.factorize(cells)
    except TypeError as error:
        raise NoisyRankError(f"Each place must hold a name or a set of names: {error}.") from None
    if not len(values):
        raise NoisyRankError("There are no rankings.")
    levels = None if places is None else _padded(np.array(places), lengths)
    return _padded(codes, lengths), levels, [item_name(value) for value in values.tolist()]
