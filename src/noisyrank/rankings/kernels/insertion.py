"""The chance that noisy insertion sort, from a random input order, ends in a given ordering.

Name the items by their places in that ordering. To land in its place, x must lose to every earlier
item that is present, and beat the next one. So the sum over input orders is a recursion over the
set S of the items that are present:

    reach[S + x] += reach[S] * loses[x, those of S before x] * chance[x, next in S]

The sets that differ only before x share that last factor and lie side by side, so one `Step` of
the recursion serves a whole run of them. The table `loses` is built by steps of the same form.
Taking all the steps backward gives the gradient.
"""

import itertools
import math
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from noisyrank.data.arrays import Array
from noisyrank.numerics.compiled import helper, kernel
from noisyrank.numerics.lanes import DOUBLES, load, store

_CACHED_SETS = 1 << 17  # times the rows that are taken together


class Step(NamedTuple):
    """``values[target:] += values[source:] * values[factor:] * chance[winner, loser]``.

    It runs over `count` values, rounded up to whole vectors. Where that is too far, the factors
    are 0. An item numbered as many as there are items is nobody, and gives a chance of 1.
    """

    target: Any
    source: Any
    factor: Any
    count: Any
    winner: Any
    loser: Any


class _Program:
    """The steps for lists that rank `ranked` of `size` items, with `rows` of them interleaved.

    The values are a run of ones, then `loses`, and then a block of `reach` for each state. A block
    holds the sets of the items before the last ranked one. Its state says which of the other items
    are present and, until the last ranked one is, which unranked one leads them.
    """

    def __init__(self, size: int, ranked: int, rows: int) -> None:
        self._size, self._last, self._rows = size, ranked - 1, rows
        self.ones = rows << min(ranked, size - 1)
        lengths = [self.ones, *(rows << min(x, ranked) for x in range(size))]
        *self._loses, start = np.cumsum(np.add(lengths, DOUBLES)).tolist()
        self._width = rows << self._last
        self._blocks = {state: start + n * self._width for n, state in enumerate(self._states())}
        self.length = start + len(self._blocks) * self._width + DOUBLES
        seeds = [Step(at, 0, self.ones - rows, rows, size, size) for at in (start, *self._loses)]
        parts = [seeds, list(self._losing())]
        for state in self._blocks:
            parts += self._within(*state), list(self._onward(*state))
        self.steps = np.vstack([np.array(part, np.uint32) for part in parts if len(part)])

    def _states(self) -> Iterator[tuple[int, int]]:
        """Yield each set of the later items, with the first of them in the sorted list."""
        for later in range(0, 1 << self._size, 1 << self._last):
            present = [x for x in range(self._last, self._size) if later >> x & 1] or [self._size]
            yield from ((later, x) for x in (present[:1] if self._last in present else present))

    def _losing(self) -> Iterator[Step]:
        """Double each item's table with every ranked item before it."""
        for y, x in itertools.combinations(range(self._size), 2):
            if y <= self._last:
                count = self._rows << y
                yield Step(self._loses[x] + count, self._loses[x], self.ones - count, count, y, x)

    def _within(self, later: int, leader: int) -> Array:
        """Insert the earlier items. Each set's first item joins all the sets before it."""
        sets = np.arange(1, 1 << self._last)
        lowest = sets & -sets
        rest = sets - lowest
        x, following = np.frexp(lowest)[1] - 1, np.frexp(rest & -rest)[1] - 1
        block, rows, loser = self._blocks[later, leader], self._rows, np.where(rest, following, leader)
        return np.column_stack(
            Step(block + rows * sets, block + rows * rest, np.take(self._loses, x), rows * lowest, x, loser)
        )

    def _onward(self, later: int, leader: int) -> Iterator[Step]:
        """Insert each of the later items into a whole block."""
        settled, nobody = leader == self._last, self._size
        for x in range(self._last, self._size):
            if later >> x & 1:
                continue
            if settled:
                outcomes = [(leader, nobody)]
            elif x == self._last or leader == nobody:
                outcomes = [(x, leader)]
            else:
                outcomes = [(x, leader), (leader, x)]
            source, factor = self._blocks[later, leader], self._loses[x] + settled * self._width
            for winner, loser in outcomes:
                target = self._blocks[later | 1 << x, winner]
                yield Step(target, source, factor, self._width, winner, loser)


_program = lru_cache(maxsize=16)(_Program)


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
    steps: Array, ones: int, rows: int, orders: Array, chance: Array, weights: Array,
    lines: Array, tables: Array, totals: Array, wins: Array,
) -> None:  # fmt: skip
    """Fill each row's total over input orders. `lines` and `tables` are room to work in."""
    values, slopes, beats, won = lines[0], lines[1], tables[0], tables[1]
    size, result = orders.shape[1], len(values) - DOUBLES - rows
    for first in range(0, len(orders), rows):
        for lane in range(DOUBLES):
            row = min(first + lane % rows, len(orders) - 1)
            for y in range(size):
                for x in range(size):
                    beats[y, x, lane], won[y, x, lane] = chance[orders[row, y], orders[row, x]], 0.0
        for j in range(ones, len(values)):
            values[np.uint64(j)] = 0.0
        _forward(steps, beats, values)
        used = min(rows, len(orders) - first)
        for lane in range(used):
            totals[first + lane] = max(values[result + lane], 1e-300)
        if len(weights):
            for j in range(len(slopes)):
                slopes[j] = result <= j < result + used
            _backward(steps, beats, values, slopes, won)
            for lane in range(DOUBLES):
                row = min(first + lane % rows, len(orders) - 1)
                table, share = min(row, len(wins) - 1), weights[row] / totals[row]
                for y in range(size):
                    for x in range(size):
                        wins[table, orders[row, y], orders[row, x]] += share * won[y, x, lane]


def insertion_chances(
    orders: Array, ranked: int, chance: Array, weights: Array, apart: bool
) -> tuple[Array, Array]:
    """Return the log-chance of the first `ranked` places of each ordering, and expected wins."""
    count, size = orders.shape
    rows = DOUBLES if ranked < size else int(np.clip(_CACHED_SETS >> size, 2, DOUBLES))
    program = _program(size, ranked, rows)
    lines, tables = np.empty((2, program.length)), np.ones((2, size + 1, size + 1, DOUBLES))
    lines[0, : program.ones] = 1.0
    totals, wins = np.empty(count), np.zeros((count if apart else 1, size, size))
    _run(program.steps, program.ones, rows, orders, chance, weights, lines, tables, totals, wins)
    return np.log(totals) - math.lgamma(size + 1), wins
