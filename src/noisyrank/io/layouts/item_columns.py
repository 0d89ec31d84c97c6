"""Telling columns of ranks from other columns of numbers, such as ages, groups and ratings."""

from collections.abc import Iterator

import numpy as np

from noisyrank.data.arrays import Array
from noisyrank.io.layouts.headings import is_background, is_identifier
from noisyrank.io.tables.numbers import rank_of
from noisyrank.io.tables.table import Table

UNANSWERED = -99  # how Qualtrics marks a question that was seen but not answered
_FILLERS = (9, 88, 98, 99, 999, 9999)


def rank_values(sample: Table, columns: list[int]) -> Array:
    """Return the positive numbers of some columns, with NaN for all else."""
    values = sample.convert(columns, rank_of, float)
    return np.where(values > 0, values, np.nan)


def _answered(values: Array) -> Array:
    return np.sort(values[~np.isnan(values).all(axis=1)], axis=1)


def _share(rows: Array) -> float:
    return float(rows.mean()) if len(rows) else 0.0


def tied_share(values: Array) -> float:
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


def item_columns(sample: Table, columns: list[int]) -> tuple[list[int], bool]:
    """Return the columns that look like items, and whether their numbers look like ranks."""
    columns = [column for column in columns if not is_identifier(sample.header[column])]
    filled = [column for column in columns if sample.cells[:, column].any()]
    if len(filled) < 2:
        return [], False
    # An empty column is an item that nobody ranked only if it touches the other items.
    columns = [c for c in columns if filled[0] < c < filled[-1] or c in filled] + [
        c for c in [filled[-1] + 1] if c in columns and _is_an_item_name(sample.header[c])
    ]
    plain = [column for column in columns if not is_background(sample.header[column])]
    trials = []
    for trial in (plain or columns, columns):
        kept = [trial[position] for position in _in_range(rank_values(sample, trial))]
        trials.append((strict_share(rank_values(sample, kept)) if len(kept) > 1 else -1, kept))
    (plain_share, kept), (full_share, every) = trials
    if full_share >= max(plain_share, 0.9) or plain_share < 0:
        kept = every
    if len(kept) < 2 or looks_like_ratings(rank_values(sample, kept)):
        return (plain if len(plain) > 1 else []), False
    outside = [column for column in plain if column not in kept]
    if len(kept) < len(outside) or (outside and strict_share(rank_values(sample, kept)) < 0.5):
        return plain, False
    return kept, True


def _is_an_item_name(heading: str) -> bool:
    return not any(word in heading.casefold() for word in ("comment", "note", "remark", "mail"))


def strict_parts(values: Array) -> Iterator[slice]:
    """Yield the runs of columns that are rankings by themselves, where all together are tied.

    That is the mark of a stray column of small numbers, or of two questions side by side.
    """
    width = values.shape[1]
    if width > 100 or len(values) < 2 or tied_share(values) <= 0.5:
        return
    runs = {(start, stop) for cut in range(width) for start, stop in [(0, cut), (cut, width)]}
    runs |= {(start, width - trim) for start in range(1, 4) for trim in range(1, 4)}
    covered: set[int] = set()
    for start, stop in sorted(runs, key=lambda run: (run[0] - run[1], run)):
        part = values[:, start:stop]
        if stop - start > 1 and covered.isdisjoint(range(start, stop)) and strict_share(part) > 0.9:
            covered.update(range(start, stop))
            yield slice(start, stop)
