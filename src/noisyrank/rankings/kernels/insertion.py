"""Noisy insertion sort from a random input order: the chance of each result, and draws.

Name the items by their places in the result. To land in its place, x must lose to every earlier
item that is present, and beat the next one. So the sum over input orders is a recursion over the
set S of the items that are present:

    reach[S + x] += reach[S] * loses[x, those of S before x] * chance[x, the next in S]

The sets that differ only before x share that last factor and lie side by side, so one step serves
a whole run of them.
"""

import itertools
import math
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from noisyrank.data.arrays import Array
from noisyrank.numerics.compiled import kernel
from noisyrank.numerics.lanes import DOUBLES
from noisyrank.rankings.kernels.programs import Program, Step

_CACHED_SETS = 1 << 17  # times the rows that are taken together


class _Insertions:
    """The steps for lists that rank `ranked` of `size` items, with `rows` of them interleaved.

    The values are a run of ones, then `loses`, and then a block of `reach` for each state. A block
    holds the sets of the items before the last ranked one. Its state says which of the other items
    are present and, until the last ranked one is, which unranked one leads them.
    """

    def __init__(self, size: int, ranked: int, rows: int) -> None:
        self._size, self._last, self._rows = size, ranked - 1, rows
        self._ones = rows << min(ranked, size - 1)
        lengths = [self._ones, *(rows << min(x, ranked) for x in range(size))]
        *self._loses, start = np.cumsum(np.add(lengths, DOUBLES)).tolist()
        self._width = rows << self._last
        self._blocks = {state: start + n * self._width for n, state in enumerate(self._states())}
        seeds = [Step(at, 0, self._ones - rows, rows, size, size) for at in (start, *self._loses)]
        parts: list[Any] = [seeds, list(self._losing())]
        for state in self._blocks:
            parts += self._within(*state), list(self._onward(*state))
        self.program = Program(parts, np.broadcast_to(1.0, self._ones), rows)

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
                yield Step(self._loses[x] + count, self._loses[x], self._ones - count, count, y, x)

    def _within(self, later: int, leader: int) -> Array:
        """Insert the earlier items. Each set's first item joins all the sets before it."""
        sets = np.arange(1, 1 << self._last)
        lowest = sets & -sets
        rest = sets - lowest
        x, following = np.frexp(lowest)[1] - 1, np.frexp(rest & -rest)[1] - 1
        target, source = self._blocks[later, leader] + self._rows * np.array([sets, rest])
        factor, loser = np.take(self._loses, x), np.where(rest, following, leader)
        return np.column_stack(Step(target, source, factor, self._rows * lowest, x, loser))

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


@lru_cache(maxsize=16)
def _program(size: int, ranked: int) -> Program:
    rows = DOUBLES if ranked < size else min(max(_CACHED_SETS >> size, 2), DOUBLES)
    return _Insertions(size, ranked, rows).program


def chances(
    orders: Array, ranked: int, chance: Array, weights: Array, apart: bool
) -> tuple[Array, Array]:
    """Return the log-chance of the first `ranked` places, and the wins of `Program.run`."""
    totals, wins = _program(orders.shape[1], ranked).run(orders, chance, weights, apart)
    return np.log(totals) - math.lgamma(orders.shape[1] + 1), wins


@kernel
def sort(orders: Array, chance: Array, rng: np.random.Generator) -> None:
    """Sort each row in place, noisily."""
    for row in range(len(orders)):
        for count in range(1, orders.shape[1]):
            item, place = orders[row, count], 0
            while place < count and rng.random() >= chance[item, orders[row, place]]:
                place += 1
            for p in range(count, place, -1):
                orders[row, p] = orders[row, p - 1]
            orders[row, place] = item
