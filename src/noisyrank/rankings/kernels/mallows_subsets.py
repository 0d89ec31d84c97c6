"""Mallows' model on a few of many items, without the others.

Among neighbours in the centre the model is Mallows' again, so only the gaps between the few
matter. The first place goes to the v-th of the items that they span with weight ``exp(-theta v)``.
That either narrows a gap or takes one of the few, which gives a recursion over a table. For m
items it has a cell for each set of gaps and each of the m! orders.
"""

import math
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np

from noisyrank.data.arrays import Array
from noisyrank.numerics.compiled import helper, kernel
from noisyrank.rankings.kernels.inversions import merge_moments
from noisyrank.rankings.kernels.tails import small_orderings

_MOST_CELLS = 3_000_000
_GAIN = 1e-7


def n_cells(size: int, shown: int) -> int:
    """Return the size of the table for subsets of exactly `shown` items."""
    return shown * math.perm(size - 1, shown - 1)


@cache
def most_shown(size: int) -> int:
    """Return the largest subsets whose table is small enough."""
    return max(shown for shown in range(1, 7) if n_cells(size, shown) <= _MOST_CELLS)


class Index(NamedTuple):
    """What turns places into cells: binomial coefficients, and where each table begins."""

    choose: Array
    starts: Array


@cache
def index(size: int, shown: int) -> Index:
    """Return the index of the tables for subsets of up to `shown` items."""
    choose = [[math.comb(n, k) for k in range(shown)] for n in range(size)]
    starts = np.cumsum([0, 0, *(n_cells(size, m) for m in range(1, shown + 1))])
    return Index(np.array(choose), starts)


@helper
def _gaps(places: Array, count: int, gone: int, choose: Array) -> int:
    """Return the number of the gaps between rising places, once the place `gone` is taken out."""
    number, seen, first = 0, 0, 0
    for i in range(count):
        if places[i] != gone:
            place = places[i] - (places[i] > gone)
            first = first if seen else place
            number += choose[place - first - 1, seen] if seen else 0
            seen += 1
    return number


@kernel
def _fill(table: Array, shown: int, theta: float, sums: Array, index: Index) -> None:
    """Fill the log-probabilities of `shown` items and their slopes, given those of fewer."""
    orders = 1
    for factor in range(2, shown + 1):
        orders *= factor
    fewer, places = orders // shown, np.arange(shown)
    steps, sources = np.empty((shown, 2)), np.empty(shown, np.int64)
    for start in range(index.starts[shown], index.starts[shown + 1], orders):
        whole, count = sums[places[-1]], 1
        for i in range(shown - 1):
            between = places[i + 1] - places[i] - 1
            if between > 0:
                steps[count, 0] = sums[between - 1, 0] - theta * (places[i] + 1) - whole[0]
                steps[count, 1] = whole[1] - sums[between - 1, 1] - (places[i] + 1)
                narrower = _gaps(places, shown, places[i] + 1, index.choose)
                sources[count] = index.starts[shown] + narrower * orders
                count += 1
        for j in range(shown):
            steps[0, 0], steps[0, 1] = -theta * places[j] - whole[0], whole[1] - places[j]
            rest = _gaps(places, shown, places[j], index.choose)
            sources[0] = index.starts[shown - 1] + (rest - j) * fewer
            for order in range(j * fewer, (j + 1) * fewer):
                top, total, slope = -np.inf, 0.0, 0.0
                for i in range(count):
                    top = max(top, steps[i, 0] + table[sources[i] + order, 0])
                for i in range(count):
                    term = math.exp(steps[i, 0] + table[sources[i] + order, 0] - top)
                    total += term
                    slope += term * (steps[i, 1] + table[sources[i] + order, 1])
                table[start + order, 0] = top + math.log(total)
                table[start + order, 1] = slope / total
        for i in range(1, shown):  # step to the next gaps, in the order of their numbers
            if i == shown - 1 or places[i] + 1 < places[i + 1]:
                places[i] += 1
                break
            places[i] = i


@lru_cache(maxsize=2)
def subset_table(size: int, shown: int, theta: float) -> Array:
    """Return each cell's log-probability and its slope in theta, as two columns."""
    own = index(size, shown)
    sums = merge_moments(np.ones(size, dtype=int), np.arange(size), np.full(size, theta)).T.copy()
    table = np.zeros((own.starts[-1], 2))
    for count in range(2, shown + 1):
        _fill(table, count, theta, sums, own)
    return table


@helper
def _cell(order: Array, length: int, place: Array, index: Index) -> int:
    first, gaps, pattern, orders = len(place), 0, 0, 1
    for a in range(length):
        first = min(first, place[order[a]])
    for a in range(length):
        own, below, overtaken = place[order[a]], 0, 0
        for b in range(length):
            lower = place[order[b]] < own
            below, overtaken = below + lower, overtaken + (lower and b > a)
        gaps += index.choose[own - first - 1, below] if below else 0
        pattern, orders = pattern * (length - a) + overtaken, orders * (a + 1)
    return index.starts[length] + gaps * orders + pattern


@kernel
def cells(orders: Array, lengths: Array, place: Array, index: Index) -> Array:
    """Return the cell of each ordered subset, given each item's `place` in the centre."""
    found = np.empty(len(orders), np.int64)
    for row in range(len(orders)):
        found[row] = _cell(orders[row], lengths[row], place, index)
    return found


def draw_subsets(shown: Array, centre: Array, theta: float, rng: np.random.Generator) -> Array:
    """Draw an order of the items in each row of `shown`, all of one length."""
    place, length = centre.argsort(), shown.shape[1]
    rising = centre[np.sort(place[shown], axis=1)]
    starts = cells(rising, np.full(len(shown), length), place, index(len(centre), length))
    patterns = small_orderings(length)
    logs = subset_table(len(centre), length, theta)[starts[:, None] + np.arange(len(patterns)), 0]
    picks = (logs + rng.gumbel(size=logs.shape)).argmax(axis=1)
    return np.take_along_axis(rising, patterns[picks], axis=1)


@kernel
def _improve(centre: Array, reach: int, rows: Any, table: Array, index: Index) -> None:
    """Slide each item up to `reach` places each way. A swap changes only its two items' rows."""
    orders, lengths, weights, starts, members = rows
    place, logs = np.empty(len(centre), np.int64), np.empty(len(orders))
    for at in range(len(centre)):
        place[centre[at]] = at
    for row in range(len(orders)):
        logs[row] = table[_cell(orders[row], lengths[row], place, index), 0]
    for item in range(len(centre)):
        best, top, value = place[item], 0.0, 0.0
        ends = max(best - reach, 0), min(best + reach, len(centre) - 1)
        for leg in range(3):
            goal = ends[leg] if leg < 2 else best
            while place[item] != goal:
                at = place[item]
                to = at + 1 if goal > at else at - 1
                other = centre[to]
                centre[at], centre[to], place[other], place[item] = other, item, at, to
                for moved in (item, np.int64(other)):
                    for row in members[starts[moved] : starts[moved + 1]]:
                        fresh = table[_cell(orders[row], lengths[row], place, index), 0]
                        value += weights[row] * (fresh - logs[row])
                        logs[row] = fresh
                if leg < 2 and value > top + _GAIN:
                    best, top = to, value


def improved_centre(
    centre: Array, theta: float, orders: Array, lengths: Array, weights: Array, reach: int
) -> Array:
    """Return the centre after each item has moved to its best place within `reach`."""
    size, shown, centre = len(centre), int(lengths.max()), centre.copy()
    rows, places = np.nonzero(orders >= 0)
    items = orders[rows, places]
    by_item = np.append(0, np.bincount(items, minlength=size).cumsum()), rows[items.argsort()]
    table = subset_table(size, shown, theta)
    _improve(centre, reach, (orders, lengths, weights, *by_item), table, index(size, shown))
    return centre
