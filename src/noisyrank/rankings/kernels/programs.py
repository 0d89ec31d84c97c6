"""Sums of products of the chances that one item beats another, for many orderings in step.

A recursion over the places of an ordering is written out once, as a list of `Step`s. Taking them
forward gives the sum. Taking them backward gives its gradient in the log of each chance, which is
the expected number of times that the one item beat the other.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from noisyrank.data.arrays import Array
from noisyrank.numerics.compiled import helper, kernel
from noisyrank.numerics.lanes import DOUBLES, load, store

SMALLEST = 1e-280  # a sum that is not above it has lost its digits, and adds no wins


class Step(NamedTuple):
    """``values[target:] += values[source:] * values[factor:] * chance[winner, loser]``.

    It runs over `count` values, rounded up to whole vectors. Where that is too far, the factors
    are 0. Winners and losers are places. The place after the last is nobody, with the chance 1.
    """

    target: Any
    source: Any
    factor: Any
    count: Any
    winner: Any
    loser: Any


@helper
def _forward(steps: Array, beats: Array, values: Array) -> None:
    for s in range(len(steps)):
        target, source, factor = steps[s, 0], steps[s, 1], steps[s, 2]
        chance = load(beats, (steps[s, 4], steps[s, 5], 0))
        for j in range(0, steps[s, 3], DOUBLES):
            gain = load(values, (factor + j,)) * chance * load(values, (source + j,))
            store(values, (target + j,), load(values, (target + j,)) + gain)


@helper
def _backward(steps: Array, beats: Array, values: Array, slopes: Array, wins: Array) -> None:
    for s in range(len(steps) - 1, -1, -1):
        target, source, factor = steps[s, 0], steps[s, 1], steps[s, 2]
        pair = steps[s, 4], steps[s, 5], 0
        chance, won = load(beats, pair), load(wins, pair)
        for j in range(0, steps[s, 3], DOUBLES):
            slope, weight = load(slopes, (target + j,)) * chance, load(values, (factor + j,))
            share = slope * load(values, (source + j,))
            won += share * weight
            store(slopes, (factor + j,), load(slopes, (factor + j,)) + share)
            store(slopes, (source + j,), load(slopes, (source + j,)) + slope * weight)
        store(wins, pair, won)


@kernel
def _run(
    steps: Array, fixed: int, rows: int, orders: Array, chance: Array, weights: Array,
    lines: Array, tables: Array, totals: Array, wins: Array,
) -> None:  # fmt: skip
    """Fill each row's sum, and add its wins. `lines` and `tables` are room to work in."""
    values, slopes, beats, won = lines[0], lines[1], tables[0], tables[1]
    size, result = orders.shape[1], len(values) - DOUBLES - rows
    for first in range(0, len(orders), rows):
        for lane in range(DOUBLES):
            row = min(first + lane % rows, len(orders) - 1)
            for y in range(size):
                for x in range(size):
                    beats[y, x, lane], won[y, x, lane] = chance[orders[row, y], orders[row, x]], 0.0
        for j in range(fixed, len(values)):
            values[np.uint64(j)] = 0.0
        _forward(steps, beats, values)
        used = min(rows, len(orders) - first)
        for lane in range(used):
            totals[first + lane] = max(values[result + lane], SMALLEST)
        if len(weights):
            for j in range(len(slopes)):
                slopes[j] = 0.0
            for lane in range(used):
                slopes[result + lane] = totals[first + lane] > SMALLEST
            _backward(steps, beats, values, slopes, won)
            for lane in range(DOUBLES):
                row = min(first + lane % rows, len(orders) - 1)
                table, share = min(row, len(wins) - 1), weights[row] / totals[row]
                for y in range(size):
                    for x in range(size):
                        wins[table, orders[row, y], orders[row, x]] += share * won[y, x, lane]


class Program:
    """Steps over values that begin as the `constants`, and then zeros. The last value is the sum.

    Each value is there `rows` times, side by side, for as many orderings.
    """

    def __init__(
        self, parts: Iterable[Sequence[Step] | Array], constants: Array, rows: int
    ) -> None:
        self._steps = np.vstack([np.array(part, np.uint32) for part in parts if len(part)])
        self._constants, self._rows = constants, rows
        self._length = int((self._steps[:, 0] + self._steps[:, 3]).max()) + DOUBLES

    def run(self, orders: Array, chance: Array, weights: Array, apart: bool) -> tuple[Array, Array]:
        """Return each ordering's sum and, if there are `weights`, the weighted expected wins.

        Those are one table for all the orderings or, if they are kept `apart`, one for each.
        """
        (count, size), fixed = orders.shape, len(self._constants)
        lines, tables = np.empty((2, self._length)), np.ones((2, size + 1, size + 1, DOUBLES))
        lines[0, :fixed] = self._constants
        totals, wins = np.empty(count), np.zeros((count if apart else 1, size, size))
        _run(self._steps, fixed, self._rows, orders, chance, weights, lines, tables, totals, wins)
        return totals, wins
