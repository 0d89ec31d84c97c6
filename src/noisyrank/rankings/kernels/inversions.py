"""Merges of two ordered lists, weighted by ``exp(-theta * inversions)``, and trees of them.

A merge of a and b items has the Gaussian binomial coefficient as its normaliser. ``table[i, j]``
is the share of the rankings that put item i before item j.
"""

import math

import numpy as np

from noisyrank.data.arrays import Array
from noisyrank.numerics.compiled import helper, kernel

TIE = 1e-11
_KNOTS = np.concatenate([[0], np.geomspace(1e-3, 12, 63), [50]])  # thetas
_SLACK = 1e-6
_SLOTS = 512  # for each inversion


@helper
def _geometric(size: int, theta: float) -> tuple[float, float, float]:
    """Return log Z, mean and variance of v in ``range(size)`` weighted by ``exp(-theta v)``."""
    if abs(size * theta) < 1e-3:
        middle, spread = (size - 1) / 2, (size * size - 1) / 12
        log_z = math.log(size) - theta * middle + theta * theta * spread / 2
        return log_z, middle - theta * spread, spread
    one, whole = 1 / math.expm1(theta), 1 / math.expm1(size * theta)
    variance = one * (1 + one) - size * size * whole * (1 + whole)
    return math.log1p((one - whole) / (1 + whole)), one - size * whole, variance


@helper
def _merge(a: int, b: int, theta: float) -> tuple[float, float, float]:
    """Return log Z, mean and variance of the inversions in one merge."""
    log_z, mean, variance = _geometric(max(a, b) + 1 if a * b else 1, theta)
    for i in range(2, min(a, b) + 1):
        above, below = _geometric(max(a, b) + i, theta), _geometric(i, theta)
        log_z += above[0] - below[0]
        mean += above[1] - below[1]
        variance += above[2] - below[2]
    return log_z, mean, variance


@kernel
def merge_moments(a: Array, b: Array, theta: Array) -> Array:
    """Return the rows log Z, mean and variance for many merges."""
    moments = np.empty((3, len(a)))
    for i in range(len(a)):
        moments[0, i], moments[1, i], moments[2, i] = _merge(a[i], b[i], theta[i])
    return moments


@helper
def _profile(seen: float, a: int, b: int) -> tuple[float, float]:
    """Return the best mean log-likelihood of a merge with `seen` mean inversions, and its theta."""
    if seen <= 1e-14:
        return 0.0, np.inf
    if seen >= a * b / 2:
        return -_merge(a, b, 0.0)[0], 0.0
    theta = math.log1p(1 / seen)
    value = 0.0
    for _ in range(50):
        log_z, mean, variance = _merge(a, b, theta)
        gain = (mean - seen) ** 2 / (2 * variance)
        value = gain - theta * seen - log_z
        if gain < 1e-10 * min(seen, 1.0):
            break
        theta = max(theta + math.log(mean / seen) * mean / variance, theta / 10)
    return value, theta


@kernel
def profiles(seen: Array, a: Array, b: Array) -> Array:
    """Return the rows best value and best theta for many merges."""
    result = np.empty((2, len(a)))
    for i in range(len(a)):
        result[0, i], result[1, i] = _profile(seen[i], a[i], b[i])
    return result


@kernel
def node_totals(table: Array, centre: Array, nodes: Array) -> Array:
    """Return the total of the table over the inverted pairs of each (start, split, stop)."""
    totals = np.zeros(len(nodes))
    for node in range(len(nodes)):
        for later in range(nodes[node, 1], nodes[node, 2]):
            for earlier in range(nodes[node, 0], nodes[node, 1]):
                totals[node] += table[centre[later], centre[earlier]]
    return totals


@kernel
def _knots(size: int) -> Array:
    """Return the mean inversions and the `_profile` there, for sorting n items, at each knot."""
    table = np.zeros((size + 1, len(_KNOTS), 2))
    for n in range(2, size + 1):
        for knot, theta in enumerate(_KNOTS):
            log_z, mean, _ = _geometric(n, theta)
            table[n, knot, 0] = table[n - 1, knot, 0] + mean
            table[n, knot, 1] = table[n - 1, knot, 1] - theta * mean - log_z
    return table


@helper
def _ceiling(knots: Array, seen: float, a: int, b: int) -> float:
    """Return a little more than `_profile`, at a hundredth of its cost: it is convex in `seen`."""
    whole, one, other = knots[a + b], knots[a], knots[b]
    low, step = 0, (len(_KNOTS) - 1) // 2
    while step:
        at = low + step
        low += step * (whole[at, 0] - one[at, 0] - other[at, 0] >= seen)
        step //= 2
    mean, value = whole[low, 0] - one[low, 0] - other[low, 0], whole[low, 1] - one[low, 1]
    value -= other[low, 1]
    run = mean - (whole[low + 1, 0] - one[low + 1, 0] - other[low + 1, 0])
    rise = whole[low + 1, 1] - one[low + 1, 1] - other[low + 1, 1] - value
    return value + rise * (mean - seen) / run + _SLACK


@kernel
def best_stages(low: Array, high: Array) -> Array:
    """Return, for each set, the best value of merging its items in one at a time.

    Few rankings give few distinct shares, so each `_profile` is kept for the next that is equal.
    """
    size = low.shape[1]
    best, kept = np.zeros(1 << size), np.zeros((size, size * _SLOTS, 2))
    for mask in range(1, 1 << size):
        lo, hi, others, top = mask & (len(low) - 1), mask >> size // 2, -1, -np.inf
        for x in range(size):
            others += mask >> x & 1
        for x in range(size):
            if mask >> x & 1 and best[mask ^ (1 << x)] > top:
                seen = low[lo, x] + high[hi, x]
                slot = int(seen * _SLOTS + 0.3)
                if abs(kept[others, slot, 0] - seen) > 1e-14:
                    kept[others, slot, 0] = seen
                    kept[others, slot, 1] = _profile(seen, 1, others)[0]
                top = max(top, kept[others, slot, 1] + best[mask ^ (1 << x)])
        best[mask] = top
    return best


@kernel
def best_trees(table: Array) -> tuple[Array, bool]:
    """Return each set's first part in its best tree, and whether one leaf order is best for all.

    Among equally good trees, that whose leaves come first in index order is kept.
    """
    size = len(table)
    best, touching = np.zeros(1 << size), np.zeros((1 << size, size))
    first, count = np.zeros(1 << size, np.int64), np.zeros(1 << size, np.int64)
    leaves, alone = np.zeros(1 << size, np.int64), np.ones(1 << size, np.bool_)
    knots = _knots(size)
    for mask in range(1, 1 << size):
        lowest = 0
        while not mask >> lowest & 1:
            lowest += 1
        rest = mask ^ (1 << lowest)
        count[mask], leaves[mask] = count[rest] + 1, lowest
        for x in range(size):
            touching[mask, x] = touching[rest, x] + table[x, lowest]
        left, top = (mask - 1) & mask, -np.inf
        while left:
            right, seen = mask ^ left, 0.0
            for x in range(size):
                seen += touching[left, x] * (right >> x & 1)
            a, b, parts = count[left], count[right], best[left] + best[right]
            if seen <= a * b / 2 + TIE and parts + _ceiling(knots, seen, a, b) >= top:
                value = parts + _profile(seen, a, b)[0]
                order = leaves[left] << 4 * count[right] | leaves[right]
                sole = alone[left] and alone[right]
                if value > top + TIE:
                    top, first[mask], leaves[mask], alone[mask] = value, left, order, sole
                elif value >= top - TIE:
                    alone[mask] = alone[mask] and sole and order == leaves[mask]
                    if order < leaves[mask]:
                        first[mask], leaves[mask] = left, order
                best[mask] = top
            left = (left - 1) & mask
    return first, alone[-1]


@kernel
def best_interval_trees(corner: Array) -> tuple[float, Array]:
    """Return the best tree over intervals of one order, whose parts may be swapped.

    ``corner[i, j]`` sums the reordered table over rows below i and columns below j. The result
    is the value and each interval's split, negative where its later part goes first.
    """
    size = len(corner) - 1
    best, splits = np.zeros((size, size + 1)), np.zeros((size, size + 1), np.int64)
    knots, seen, most = _knots(size), np.empty(size), np.empty(size)
    for width in range(2, size + 1):
        for start in range(size - width + 1):
            stop, top, hope = start + width, -np.inf, start + 1
            for split in range(start + 1, stop):
                a, b = split - start, stop - split
                seen[split] = corner[stop, split] - corner[split, split]
                seen[split] -= corner[stop, start] - corner[split, start]
                most[split] = best[start, split] + best[split, stop]
                most[split] += _ceiling(knots, min(seen[split], a * b - seen[split]), a, b)
                hope = split if most[split] > most[hope] else hope
            for turn in range(start, stop):  # the most hopeful first, for a value to beat
                split = hope if turn == start else turn
                if most[split] < top or turn == hope:
                    continue
                a, b = split - start, stop - split
                value = best[start, split] + best[split, stop]
                value += _profile(min(seen[split], a * b - seen[split]), a, b)[0]
                if value > top or (value == top and split < abs(splits[start, stop])):
                    top, splits[start, stop] = value, split if 2 * seen[split] <= a * b else -split
            best[start, stop] = top
    return best[0, size], splits


def stage_nodes(n_items: int) -> Array:
    """Return the (start, split, stop) of the tree that merges items in one at a time."""
    starts = np.arange(n_items - 1)
    return np.column_stack([starts, starts + 1, np.full_like(starts, n_items)])


def node_moments(nodes: Array, thetas: Array) -> Array:
    """Return `merge_moments` of a tree's nodes."""
    return merge_moments(nodes[:, 1] - nodes[:, 0], nodes[:, 2] - nodes[:, 1], np.array(thetas))


def dispersion_for(distance: float, n_items: int) -> float:
    """Return the Mallows theta under which the mean Kendall distance is `distance`, above 0."""
    nodes, theta = stage_nodes(n_items), 0.0
    for _ in range(100):
        _, mean, variance = node_moments(nodes, np.full(n_items - 1, theta)).sum(axis=1)
        if mean - distance < 1e-6 * distance:
            break
        theta += (mean - distance) / variance
    return float(theta)
