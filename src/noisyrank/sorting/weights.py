"""Position weights: how often a sort compares the items that end at two positions."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from noisyrank.data.arrays import Array, frozen
from noisyrank.errors import check_whole, choose

SORTS = ("flat", "insertion", "quick", "merge", "heap")


@dataclass(frozen=True, eq=False)
class PositionWeights:
    """The mean number of comparisons between output positions ``a < b``, over input orders.

    Attributes
    ----------
    sort : str
    matrix : array
        Zero on and below the diagonal.
    sampled_orders : int or None
        The number of random input orders behind the matrix, or None if it is exact.
    """

    sort: str
    matrix: Array
    sampled_orders: int | None = None


@cache
def _merge_weight(size: int, gap: int) -> float:
    """Return the chance that merge sort compares two of `size` items that end `gap` apart."""
    if size <= gap:
        return 0.0
    outside = size - gap - 1
    weight = 0.0
    for half in (size // 2, size - size // 2):
        ways = math.comb(size, half)
        if half >= gap:  # the pair meets in the last merge
            weight += math.comb(outside, half - gap) / ways
        for between in range(min(gap - 1, half - 2) + 1):  # the pair falls into one half
            share = math.comb(gap - 1, between) * math.comb(outside, half - 2 - between) / ways
            weight += share * _merge_weight(half, between + 1)
    return weight


_BY_GAP: dict[str, Callable[[int, int], float]] = {
    "flat": lambda size, gap: 1.0,
    "insertion": lambda size, gap: 0.5 + 1 / (gap * (gap + 1)),
    "quick": lambda size, gap: 2 / (gap + 1),
    "merge": _merge_weight,
}


@lru_cache(maxsize=64)
def position_weights(sort: str, n_items: int) -> PositionWeights:
    """Return the weights of "flat", "insertion", "quick", "merge" or "heap" for `n_items`."""
    sort = choose("sort", sort, SORTS)
    check_whole("n_items", n_items, 2)
    if sort == "heap":
        from noisyrank.sorting.heap import heap_weights

        matrix, sampled = heap_weights(n_items)
        return PositionWeights(sort, frozen(matrix), sampled)
    by_gap = np.array([0.0, *(_BY_GAP[sort](n_items, gap) for gap in range(1, n_items))])
    places = np.arange(n_items)
    return PositionWeights(sort, frozen(by_gap[np.maximum(places - places[:, None], 0)]))
