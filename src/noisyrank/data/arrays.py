"""Array types and the array operations that every kind of data needs."""

import math
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Seed: TypeAlias = int | np.random.Generator | np.random.SeedSequence | None

_SAMPLE = 4096


def frozen(values: Any, dtype: Any = None) -> Array:
    """Return a read-only, contiguous copy of `values`."""
    array = np.array(values, dtype=dtype, order="C")
    array.flags.writeable = False
    return array


def row_counts(mask: Array) -> Array:
    """Return ``mask.sum(axis=1)``, several times as fast where the rows are short."""
    return np.einsum("ij->i", mask, dtype=np.int64)


def first_positions(codes: Array) -> Array:
    """Return where each code first occurs, for codes that are numbered in order of appearance."""
    highest = np.maximum.accumulate(codes)
    return np.searchsorted(highest, np.arange(highest[-1] + 1 if len(codes) else 0, dtype=int))


def factorized(values: Any) -> tuple[Array, Any]:
    """Return each value's code, or -1 if it is missing, and the values in order of appearance.

    A long list of names mostly holds the same few objects over and over. Their addresses are
    much faster to hash than their texts, which then need hashing only once each.
    """
    if values.dtype == object and len(values) > _SAMPLE:
        objects = np.asarray(values)
        sample = objects[:: math.isqrt(len(objects)) // 4]
        if len(set(map(id, sample))) == len(set(sample)) < len(sample):
            addresses = np.frombuffer(objects.tobytes(), dtype=np.intp)
            index = pd.factorize(addresses, size_hint=_SAMPLE)[0]
            codes, distinct = pd.factorize(objects[first_positions(index)])
            return index if len(distinct) == len(codes) else codes[index], distinct
    return pd.factorize(values, size_hint=min(len(values), _SAMPLE))


def distinct_rows(table: Any) -> tuple[Array, Array]:
    """Return where each distinct row first occurs, and each row's index among the distinct.

    The table is an array or a list of columns, with integers of at least -1. Columns are packed
    into one key and hashed, so the time is linear in the size of the table.
    """
    columns = table.T if isinstance(table, np.ndarray) else table
    key, span = np.zeros(len(table if columns is not table else table[0]), dtype=np.int64), 1
    for column in columns:
        base = int(column.max(initial=0)) + 2
        if span * base >= 2**61:
            key, span = factorized(key)[0], len(key)
        key *= base
        key += column
        key += 1
        span *= base
    if not 0 < span <= 8 * len(key):
        index = factorized(key)[0]
        return first_positions(index), index
    slots = np.full(span, len(key))  # so few keys are possible that each can have its own slot
    slots[key[::-1]] = np.arange(len(key))[::-1]
    first = np.sort(slots[slots < len(key)])
    slots[key[first]] = np.arange(len(first))
    return first, slots[key]


def spans(starts: Array, sizes: Array) -> Array:
    """Return the positions of some runs, end to end, given the start and the size of each."""
    return np.arange(sizes.sum()) + np.repeat(starts - (np.cumsum(sizes) - sizes), sizes)


def all_orderings(size: int) -> Array:
    """Return every ordering of ``range(size)``, one per row, in lexicographic order."""
    table = np.zeros((1, 0), dtype=np.int32)
    for width in range(1, size + 1):
        grown = np.empty((width, len(table), width), dtype=np.int32)
        for first in range(width):
            grown[first, :, 0] = first
            grown[first, :, 1:] = table + (table >= first)
        table = grown.reshape(-1, width)
    return table


def members(labels: Array) -> list[Array]:
    """Return the positions that hold each label, for labels from 0 up."""
    return np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1])
