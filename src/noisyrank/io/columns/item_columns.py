"""Telling columns of ranks from other columns of numbers, such as ages, groups and ratings."""

import re
from collections.abc import Iterator

import numpy as np

from noisyrank.data.arrays import Array
from noisyrank.io.columns.headings import is_background, is_identifier
from noisyrank.io.tables.numbers import rank_of
from noisyrank.io.tables.table import Table

UNANSWERED = -99  # how Qualtrics marks a question that was seen but not answered
_OPTIONAL = re.compile("comment|note|remark|mail|name|feedback|other", re.I)  # often left empty
_FILLERS = (9, 88, 98, 99, 999, 9999)


def rank_values(sample: Table, columns: list[int]) -> Array:
    """Return the positive numbers of some columns, with NaN for all else."""
    values = sample.convert(columns, rank_of, float)
    return np.where(values > 0, values, np.nan)


def checked_ranks(table: Table, columns: int | list[int], values: Array) -> Array:
    """Refuse the cells whose value is infinite, and return the values with NaN for unanswered."""
    table.refuse(
        np.isinf(values),
        columns,
        "is not a rank. Correct it, or pass it to --missing if it means unranked, or to --last if "
        "it comes after every rank.",
    )
    return np.where(values == UNANSWERED, np.nan, values)


def _answered(values: Array) -> Array:
    return np.sort(values[~np.isnan(values).all(axis=1)], axis=1)


def _share(rows: Array) -> float:
    return float(rows.mean()) if len(rows) else 0.0


def _tied_share(values: Array) -> float:
    """Return the share of the rows that hold a number twice."""
    return _share((np.diff(_answered(values), axis=1) == 0).any(axis=1))


def strict_share(values: Array) -> float:
    """Return the share of the rows that hold 1, 2, 3 and so on, each once."""
    ordered = _answered(values)
    return _share((np.isnan(ordered) | (ordered == np.arange(values.shape[1]) + 1)).all(axis=1))


def looks_like_ratings(values: Array) -> bool:
    """Return whether most rows are no ranking under any of the usual ways to number ties."""
    ordered = _answered(values)
    width, blank = values.shape[1], np.isnan(ordered)
    starts = np.diff(ordered, axis=1, prepend=0) != 0
    ends = np.diff(ordered, axis=1, append=np.inf) != 0
    places = np.arange(width) + 1
    best = np.maximum.accumulate(starts * places, axis=1)
    worst = np.minimum.accumulate(np.where(ends, places, width)[:, ::-1], axis=1)[:, ::-1]
    numberings = [best, worst, (best + worst) / 2, starts.cumsum(axis=1)]
    fits = np.any([(blank | (ordered == ranks)).all(axis=1) for ranks in numberings], axis=0)
    skipping = (blank | (starts & (ordered <= width) & (ordered % 1 == 0))).all(axis=1)
    return _share(fits | skipping) <= 0.5


def holds_marks(sample: Table, columns: list[int]) -> bool:
    """Return whether some columns hold 0 and 1, and no other number."""
    values = sample.convert(columns, rank_of, float)
    return set(np.unique(values[~np.isnan(values)])) == {0, 1}


def _has_filler(values: Array, width: int) -> bool:
    """Return whether a column's only large value could mean "unranked", as 99 often does."""
    large = np.unique(values[values > width])
    return len(large) == 1 and (large[0] in _FILLERS or bool((values <= width).any()))


def _in_range(values: Array) -> list[int]:
    """Return the positions of the columns whose usual value is at most the number of them."""
    width = values.shape[1]
    middle = np.maximum((~np.isnan(values)).sum(axis=0) - 1, 0) // 2
    usual = np.nan_to_num(np.sort(values, axis=0)[middle, np.arange(width)])
    usual[[_has_filler(column, width) for column in values.T]] = 0
    kept = np.ones(width, dtype=bool)
    while (usual[kept] > kept.sum()).any():
        kept &= usual <= kept.sum()
    return list(np.flatnonzero(kept))


def _numbers_the_rows(values: Array, width: int) -> bool:
    return len(values) > width and bool((np.diff(values) > 0).all())


def _with_empty_columns(sample: Table, columns: list[int]) -> list[int]:
    """Return the columns, but an empty one only where it could be an item that nobody ranked."""
    filled = [column for column in columns if sample.cells[:, column].any()]
    if len(filled) < 2:
        return []
    plausible = {column for column in columns if not _OPTIONAL.search(sample.header[column])}
    first, last = filled[0], filled[-1]
    while first - 1 in plausible:
        first -= 1
    while last + 1 in plausible:
        last += 1
    return [column for column in columns if first <= column <= last]


def item_columns(sample: Table, columns: list[int]) -> tuple[list[int], bool]:
    """Return the columns that look like items, and whether their numbers look like ranks.

    A column headed like an id or an age is an item only if the rankings are whole with it.
    """
    values = sample.convert(columns, rank_of, float)
    serial = [_numbers_the_rows(column, len(columns)) for column in values.T]
    numeric = [column for column, skip in zip(columns, serial, strict=True) if not skip]
    named = _with_empty_columns(sample, [c for c in numeric if not is_identifier(sample.header[c])])
    if not named:
        return [], False
    plain = [column for column in named if not is_background(sample.header[column])]
    with_ids = sorted({*named, *(c for c in numeric if sample.cells[:, c].any())})

    def trial(chosen: list[int]) -> tuple[float, list[int]]:
        inside = [chosen[position] for position in _in_range(rank_values(sample, chosen))]
        return strict_share(rank_values(sample, inside)) if len(inside) > 1 else -1, inside

    share, kept = trial(plain or named)
    if (wider := trial(named))[0] >= max(share, 0.9) or share < 0:
        share, kept = wider
    if (wider := trial(with_ids))[0] > max(share, 0.9):
        kept = wider[1]
    if len(kept) < 2 or looks_like_ratings(rank_values(sample, kept)):
        return (plain if len(plain) > 1 else []), False
    outside = [column for column in plain if column not in kept]
    if len(kept) < len(outside) or (outside and strict_share(rank_values(sample, kept)) < 0.5):
        return plain, False
    return kept, True


def strict_parts(values: Array) -> Iterator[slice]:
    """Yield the runs of columns that are rankings by themselves, where all together have ties.

    That is the mark of a stray column of small numbers, or of two questions side by side.
    """
    width = values.shape[1]
    if width > 100 or len(values) < 2 or _tied_share(values) <= (0.5 if len(values) < 20 else 0.1):
        return
    runs = {(start, stop) for cut in range(width) for start, stop in [(0, cut), (cut, width)]}
    runs |= {(start, width - trim) for start in range(1, 4) for trim in range(1, 4)}
    covered: set[int] = set()
    for start, stop in sorted(runs, key=lambda run: (run[0] - run[1], run)):
        part = values[:, start:stop]
        if stop - start > 1 and covered.isdisjoint(range(start, stop)) and strict_share(part) > 0.9:
            covered.update(range(start, stop))
            yield slice(start, stop)
