"""Noisy quicksort with random pivots: the chance of each result, and draws.

The chance of sorting an interval of the result is the mean, over its pivots, of a product of two
parts. Each is the chance of the pivot's comparisons with one side, times that of sorting that side.
"""

import math

import numpy as np

from noisyrank.data.arrays import Array
from noisyrank.numerics.compiled import kernel
from noisyrank.numerics.lanes import DOUBLES, load, store
from noisyrank.rankings.kernels.programs import SMALLEST


@kernel
def _in_lanes(
    orders: Array, chance: Array, weights: Array, room: Array, values: Array, wins: Array
) -> None:
    """Fill in chances, not their logs. A row whose chance is too small to trust adds no wins.

    With the pivot at p, ``sides[i, p]`` is the chance of its comparisons down to i <= p, and
    ``sides[j, p]`` of those up to j - 1 >= p. `parts` is that times the chance of sorting the side.
    """
    rows, size = orders.shape
    sides, parts, slopes, ends = room[0], room[1], room[2], room[3, 0]
    for first in range(0, rows, DOUBLES):
        used = min(DOUBLES, rows - first)
        for r in range(used):
            order = orders[first + r]
            for p in range(size):
                for i in range(p - 1, -1, -1):
                    sides[i, p, r] = sides[i + 1, p, r] * chance[order[i], order[p]]
                for j in range(p + 2, size + 1):
                    sides[j, p, r] = sides[j - 1, p, r] * chance[order[p], order[j - 1]]
        for i in range(size, -1, -1):
            for j in range(i, size + 1):
                value = load(ends, (1, 0)) * (1.0 if i == j else 0.0)
                for p in range(i, j):
                    value += load(parts, (i, p, 0)) * load(parts, (j, p, 0))
                value *= 1 / max(j - i, 1)
                if j < size:
                    store(parts, (i, j, 0), load(sides, (i, j, 0)) * value)
                if i > 0:
                    store(parts, (j, i - 1, 0), load(sides, (j, i - 1, 0)) * value)
                store(ends, (0, 0), value)
        for r in range(used):
            values[first + r] = ends[0, r]
        if len(weights) == 0:
            continue
        for r in range(DOUBLES):
            ends[0, r] = 1 / ends[0, r] if r < used and ends[0, r] >= SMALLEST else 0.0
        for i in range(size + 1):
            for p in range(size):
                store(slopes, (i, p, 0), 0)
        for i in range(size):
            for j in range(size, i, -1):
                slope = load(ends, (0, 0)) * (1.0 if j - i == size else 0.0)
                if j < size:
                    slope += load(slopes, (i, j, 0)) * load(sides, (i, j, 0))
                if i > 0:
                    slope += load(slopes, (j, i - 1, 0)) * load(sides, (j, i - 1, 0))
                slope *= 1 / (j - i)
                for p in range(i, j):
                    left, right = (i, p, 0), (j, p, 0)
                    store(slopes, left, load(slopes, left) + slope * load(parts, right))
                    store(slopes, right, load(slopes, right) + slope * load(parts, left))
        for r in range(used):
            order, weight, table = (
                orders[first + r],
                weights[first + r],
                min(first + r, len(wins) - 1),
            )
            for p in range(size):
                flow = 0.0
                for i in range(p):
                    flow += slopes[i, p, r] * parts[i, p, r]
                    wins[table, order[i], order[p]] += weight * flow
                flow = 0.0
                for j in range(size, p + 1, -1):
                    flow += slopes[j, p, r] * parts[j, p, r]
                    wins[table, order[p], order[j - 1]] += weight * flow


def chances(
    orders: Array, ranked: int, chance: Array, weights: Array, apart: bool
) -> tuple[Array, Array]:
    """Return the log-chance of each ordering, and its wins as `Program.run` gives them."""
    totals, wins = np.empty(len(orders)), np.zeros((len(orders) if apart else 1, ranked, ranked))
    _in_lanes(orders, chance, weights, np.ones((4, ranked + 1, ranked, DOUBLES)), totals, wins)
    logs = np.log(totals.clip(SMALLEST))
    if (tiny := totals < SMALLEST).any():
        logs[tiny], more = _in_logs(orders[tiny], chance, weights[tiny[: len(weights)]], apart)
        wins[tiny if apart else slice(1)] += more
    return logs, wins


@kernel
def _in_logs(orders: Array, chance: Array, weights: Array, apart: bool) -> tuple[Array, Array]:
    rows, size = orders.shape
    logs, log_chance = np.empty(rows), np.log(chance)
    wins = np.zeros((rows if apart else 1, size, size))
    sides = np.zeros((size, size))  # [pivot, end]: the pivot's comparisons out to that end
    value, reach = np.zeros((size + 1, size + 1)), np.zeros((size + 1, size + 1))
    shares, used = np.empty((size + 1, size + 1, size)), np.zeros((size, size))
    for row in range(rows):
        order, table = orders[row], row if apart else 0
        for p in range(size):
            for end in range(p - 1, -1, -1):
                sides[p, end] = sides[p, end + 1] + log_chance[order[end], order[p]]
            for end in range(p + 1, size):
                sides[p, end] = sides[p, end - 1] + log_chance[order[p], order[end]]
        for width in range(2, size + 1):
            for i in range(size - width + 1):
                j, top, total = i + width, -np.inf, 0.0
                for p in range(i, j):
                    shares[i, j, p] = sides[p, i] + sides[p, j - 1] + value[i, p] + value[p + 1, j]
                    top = max(top, shares[i, j, p])
                for p in range(i, j):
                    shares[i, j, p] = math.exp(shares[i, j, p] - top)
                    total += shares[i, j, p]
                for p in range(i, j):
                    shares[i, j, p] /= total
                value[i, j] = top + math.log(total / width)
        logs[row] = value[0, size]
        if len(weights) == 0:
            continue
        reach[:], used[:] = 0.0, 0.0
        reach[0, size] = weights[row]
        for width in range(size, 1, -1):
            for i in range(size - width + 1):
                j = i + width
                for p in range(i, j):
                    flow = reach[i, j] * shares[i, j, p]
                    reach[i, p] += flow
                    reach[p + 1, j] += flow
                    used[p, i] += flow
                    used[p, j - 1] += flow
        for p in range(size):
            flow = 0.0
            for end in range(p):
                flow += used[p, end]
                wins[table, order[end], order[p]] += flow
            flow = 0.0
            for end in range(size - 1, p, -1):
                flow += used[p, end]
                wins[table, order[p], order[end]] += flow
    return logs, wins


@kernel
def sort(orders: Array, chance: Array, rng: np.random.Generator) -> None:
    """Sort each row in place, noisily, with random pivots."""
    size = orders.shape[1]
    stops = np.zeros(size + 1, np.int64)  # where the unsorted part that starts here ends
    for row in range(len(orders)):
        order = orders[row]
        stops[0] = size
        for start in range(size):
            while stops[start] - start > 1:
                stop, split = stops[start], start
                pick = start + int(rng.random() * (stop - start))
                pivot, order[pick] = order[pick], order[stop - 1]
                for p in range(start, stop - 1):
                    if rng.random() < chance[order[p], pivot]:
                        order[p], order[split] = order[split], order[p]
                        split += 1
                order[stop - 1], order[split] = order[split], pivot
                stops[start], stops[split] = split, split + 1
                if split + 1 < stop:
                    stops[split + 1] = stop
