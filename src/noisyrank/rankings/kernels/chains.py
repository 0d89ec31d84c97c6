"""Markov chains over orderings, and how well they have mixed.

A constraint is a level per item: items of different levels keep their order, and -1 is free.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from noisyrank.data.arrays import Array
from noisyrank.numerics.compiled import helper, kernel
from noisyrank.numerics.lanes import SINGLES, load, store, where
from noisyrank.rankings import effort
from noisyrank.rankings.kernels.normaliser import is_flat

Walk = Callable[[Array], None]
"""Advances every row of an array of orderings by one sweep, in place."""

CHAINS = 64
_FIRST_SWEEPS, _MOST_KEPT = 32, 128  # of the runs that test mixing, which double until it shows
_FREE = np.empty((0, 0), np.int32)


@helper
def _exp(x: Any) -> Any:
    """Return ``exp(x)`` for x <= 0, as ``exp(x / 32) ** 32`` by its series; 0 below -24."""
    small = where(x < -24, -24, x) * (1 / 32)
    value = small * (1 / 9) + 1
    for term in range(8, 0, -1):
        value = value * small * (1 / term) + 1
    for _ in range(5):
        value *= value
    return where(x < -24, 0, value)


@helper
def _mark(marks: Array, place: Any) -> None:
    """Fill in, as 0 or 1, whether each position is before `place`, is `place`, or is after it."""
    for c in range(marks.shape[1]):
        store(marks, (0, c, 0), where(place < c + 1, 0, 1))
        store(marks, (1, c, 0), where(place == c, 1, 0))
        store(marks, (2, c, 0), where(place < c, 1, 0))


@helper
def _take_out(pairs: Array, marks: Array, sides: Array, shifts: Array, changes: Array) -> None:
    """Drop an item from the table of the places' scores, and add its changes in passing each slot.

    As it passes slot q, it and the item there trade their position weights with every other.
    Products with the `marks` of its place choose the cells, faster than `where` would.
    """
    size = len(pairs)
    for c in range(size - 1):
        ahead, against = load(sides, (0, c, 0)), load(sides, (1, c, 0))
        total = load(changes, (c, 0)) + (ahead - against) * shifts[0, c, c]
        stays, moves = load(marks, (0, c, 0)), load(marks, (2, c + 1, 0))
        for d in range(c + 1, size - 1):
            moved = stays * load(pairs, (c, d + 1, 0)) + moves * load(pairs, (c + 1, d + 1, 0))
            score = load(marks, (0, d, 0)) * load(pairs, (c, d, 0))
            score += load(marks, (2, d + 1, 0)) * moved
            store(pairs, (c, d, 0), score)
            store(changes, (d, 0), load(changes, (d, 0)) + (score - ahead) * shifts[0, c, d])
            total += (score - load(sides, (1, d, 0))) * shifts[1, c, d]
        store(changes, (c, 0), total)


@helper
def _put_back(pairs: Array, marks: Array, sides: Array) -> None:
    """Undo `_take_out`, with the item in the slot that `marks` has."""
    size = len(pairs)
    for a in range(size - 2, -1, -1):
        ahead, above = load(sides, (0, a, 0)), max(a - 1, 0)
        before, at, after = load(marks, (0, a, 0)), load(marks, (1, a, 0)), load(marks, (2, a, 0))
        for b in range(size - 1, a, -1):
            moved = before * load(pairs, (a, b - 1, 0)) + at * load(sides, (1, b - 1, 0))
            moved += after * load(pairs, (above, b - 1, 0))
            score = load(marks, (0, b, 0)) * load(pairs, (a, b, 0)) + load(marks, (1, b, 0)) * ahead
            store(pairs, (a, b, 0), score + load(marks, (2, b, 0)) * moved)


@helper
def _draw_slot(changes: Array, low: Any, high: Any, coin: Any) -> Any:
    """Draw a slot from `low` to `high`, given the change in score from each to the next."""
    zero = level = top = coin * 0
    for q in range(len(changes)):
        change = where(low < q + 1, load(changes, (q, 0)), 0)
        store(changes, (q, 0), where(high < q, -np.inf, where(low < q + 1, level, -np.inf)))
        top = where(high < q, top, where(top < level, level, top))
        level += change
    total = slot = zero
    for q in range(len(changes)):
        total += _exp(load(changes, (q, 0)) - top)
        store(changes, (q, 0), total)
    for q in range(len(changes) - 1):
        slot += where(coin * total < load(changes, (q, 0)), 0, 1)
    return where(slot < high, slot, high)


@kernel
def _sweep(
    states: Array, levels: Array, margins: Array, shifts: Array, scores: Array, coins: Array
) -> None:
    """Run a chain in each lane. ``pairs[a, b]`` follows the score of the items at places a < b."""
    rows, size = states.shape
    room = np.zeros((9, size, SINGLES), np.float32)
    order, changes, by_item, by_place = room[0], room[1], room[2], room[3]
    sides, marks = room[4:6], room[6:]
    pairs = np.zeros((len(scores), len(scores), SINGLES), np.float32)
    for first in range(0, rows, SINGLES):
        used = min(SINGLES, rows - first)
        for lane in range(used):
            own = states[first + lane]
            for a in range(size):
                order[a, lane] = own[a]
                by_item[a, lane] = levels[first + lane, a] if len(levels) else 0
            for a in range(len(scores)):
                for b in range(a + 1, size):
                    pairs[a, b, lane] = scores[np.uint32(own[a]), np.uint32(own[b])]
        for x in range(size):
            place = load(order, (0, 0)) * 0
            for c in range(size):
                place = where(load(order, (c, 0)) == x, c, place)
            for c in range(size - 1):
                later = load(order, (c + 1, 0))
                store(order, (c, 0), where(place < c + 1, later, load(order, (c, 0))))
                for lane in range(SINGLES):
                    y = np.uint32(order[c, lane])
                    changes[c, lane] = margins[x, y]
                    if len(levels):
                        by_place[c, lane] = by_item[y, lane]
                    if len(scores):
                        sides[0, c, lane], sides[1, c, lane] = scores[y, x], scores[x, y]
            low, high, level = place * 0, place * 0 + (size - 1), load(by_item, (x, 0))
            for c in range(size - 2 if len(levels) else -1, -1, -1):
                other = load(by_place, (c, 0))
                high = where(level < 0, high, where(level < other, c, high))
                low = where(
                    other < 0, low, where(other < level, where(low < c + 1, c + 1, low), low)
                )
            if len(scores):
                _mark(marks, place)
                _take_out(pairs, marks, sides, shifts, changes)
            coin = load(coins, (x, first))
            slot = _draw_slot(changes, low, high, coin)
            if len(scores):
                _mark(marks, slot)
                _put_back(pairs, marks, sides)
            for c in range(size - 1, -1, -1):
                item = where(slot < c, load(order, (max(c - 1, 0), 0)), load(order, (c, 0)))
                store(order, (c, 0), where(slot == c, x, item))
        for lane in range(used):
            for a in range(size):
                states[first + lane, a] = order[a, lane]


@kernel
def _turn_segments(
    states: Array, flat: Array, position: Array, scores: Array, coins: Array
) -> None:
    """Propose to each chain to reverse the whole, to reverse a segment, or to rotate one."""
    size = states.shape[1]
    order, moved = np.empty(size, np.uint32), np.empty(size, np.uint32)
    for row in range(len(states)):
        kind, start, stop = int(3 * coins[row, 0]), 0, size
        if kind > 0:
            one, other = int(coins[row, 1] * (size + 1)), int(coins[row, 2] * (size + 1))
            start, stop = min(one, other), max(one, other)
        shift = int(coins[row, 3] * (stop - start))
        for p in range(size):
            source = p
            if start <= p < stop and kind < 2:
                source = start + stop - 1 - p
            elif start <= p < stop:
                source = p + shift if p + shift < stop else p + shift - (stop - start)
            order[p], moved[p] = states[row, p], states[row, source]
        change = 0.0
        for a in range(stop):
            for b in range(np.uint64(max(a + 1, start)), np.uint64(size)):
                change += flat[moved[a], moved[b]] - flat[order[a], order[b]]
                change += position[a, b] * (scores[moved[a], moved[b]] - scores[order[a], order[b]])
        if change > -40 and coins[row, 4] < math.exp(change):
            for p in range(start, stop):
                states[row, p] = moved[p]


def _shifts(position: Array) -> Array:
    """Return by how much the weight of places c < d changes as d, or else c, moves up by one.

    The first diagonal holds the weight of neighbours.
    """
    later = np.triu(position[:-1, :-1] - position[:-1, 1:], 1) + np.diag(np.diag(position, 1))
    return np.array([later, position[:-1, 1:] - position[1:, 1:]], np.float32)


def _singles(table: Array) -> Array:
    return np.ascontiguousarray(table.clip(-1e30, 1e30), np.float32)


class Gibbs:
    """Takes each item out in turn, and puts it back anywhere by its conditional distribution.

    The score is ``beta`` times that of `scores` under the `position` weights, plus ``1 - beta``
    times that of `start` under flat ones. Weights can hold blocks of items together, in modes
    that no single item leaves, so free chains then also propose to turn whole segments.
    """

    def __init__(self, position: Array, scores: Array, start: Array | None = None) -> None:
        self._position, self._scores, self._weighted = position, scores, not is_flat(position)
        self._start = np.zeros_like(scores) if start is None else start
        self._shifts = _shifts(position if self._weighted else np.zeros((1, 1)))
        self.cost = effort.sweep_cost(len(scores), self._weighted)

    def sweep(
        self,
        states: Array,
        rng: np.random.Generator,
        levels: Array | None = None,
        beta: float = 1.0,
    ) -> None:
        """Advance every row of `states` in place, within its `levels`."""
        flat, scores = (1 - beta) * self._start, beta * self._scores
        if not self._weighted:
            flat, scores = flat + scores, np.empty((0, 0))
        tables = _singles(flat.T - flat), self._shifts, _singles(scores)
        for rows in effort.calls(len(states), self.cost, SINGLES):
            own = states[rows]
            coins = rng.random((own.shape[1], len(own) + -len(own) % SINGLES), np.float32)
            _sweep(own, _FREE if levels is None else levels[rows], *tables, coins)
            if self._weighted and levels is None:
                _turn_segments(own, flat, self._position, scores, rng.random((len(own), 5)))


def metropolis_sweep(
    states: Array, levels: Array, log_target: Callable[[Array], Array], rng: np.random.Generator
) -> None:
    """Propose as many moves of one item as there are items, for a target with no structure."""
    rows, size = states.shape
    places, current = np.arange(size), log_target(states)
    for _ in range(size):
        source: Array = rng.integers(0, size, size=(rows,))
        reach = np.where(rng.random(rows) < 0.5, 1, rng.integers(1, size, size=rows))
        target = source + reach * rng.choice([-1, 1], rows)
        keys = np.where(
            places == source[:, None], (target + np.sign(target - source) / 2)[:, None], places
        )
        proposals = np.take_along_axis(states, keys.argsort(axis=1), axis=1)
        ranked = np.take_along_axis(levels, proposals, axis=1)
        agrees = ((ranked < 0) | (ranked == np.maximum.accumulate(ranked, axis=1))).all(axis=1)
        tried = np.flatnonzero(agrees & (target >= 0) & (target < size))
        if tried.size:
            logs = log_target(proposals[tried])
            accepted = -rng.exponential(size=len(tried)) < logs - current[tried]
            moved = tried[accepted]
            states[moved], current[moved] = proposals[moved], logs[accepted]


def random_orderings(n: int, size: int, rng: np.random.Generator) -> Array:
    """Draw `n` orderings uniformly."""
    return rng.permuted(np.tile(np.arange(size, dtype=np.int32), (n, 1)), axis=1)


@dataclass(frozen=True)
class Mixing:
    """The worst split R-hat over the items' positions, and the draws' effective number."""

    r_hat: float
    effective_size: float

    @property
    def converged(self) -> bool:
        return self.r_hat < 1.05


def _mixing(trace: Array) -> tuple[float, float]:
    """Return R-hat and the autocorrelation time from (sweep, chain, place) orderings."""
    halves = np.concatenate(np.split(trace.argsort(axis=2), 2), axis=1)
    within, between = (
        halves.var(axis=0, ddof=1).mean(axis=0),
        halves.mean(axis=0).var(axis=0, ddof=1),
    )
    floor = 1e-2  # an item that barely moves says nothing about mixing
    ratio = float((between / (within + floor)).max())
    return math.sqrt(1 - 1 / len(halves) + ratio), max(1.0, ratio * len(halves))


def sample_chains(
    walk: Walk, size: int, n: int, most_sweeps: float, rng: np.random.Generator, thinned: bool
) -> tuple[Array, Mixing]:
    """Draw `n` orderings from chains that start at random, and burn in until they agree.

    Draws that are not `thinned` serve for averages: they begin with those that showed the
    agreement, and may be more than `n`. Burn-in and thinning each stay within about `most_sweeps`
    sweeps, counted over all chains.
    """
    states = random_orderings(CHAINS, size, rng)

    def record(count: int, thin: int) -> Array:
        trace = np.empty((count, CHAINS, size), dtype=np.int32)
        for kept in trace:
            for _ in range(thin):
                walk(states)
            kept[:] = states
        return trace

    record(sweeps := _FIRST_SWEEPS // 2, 1)
    while True:
        sweeps *= 2
        thin = math.ceil(sweeps / _MOST_KEPT)
        r_hat, time = _mixing(trace := record(sweeps // thin, thin))
        if r_hat < 1.03 or (sweeps >= _MOST_KEPT and 4 * sweeps * CHAINS > most_sweeps):
            break
    count = math.ceil(n / CHAINS)
    if not thinned:
        trace = np.concatenate([trace, record(max(count // thin - len(trace), 0), thin)])
        return trace.reshape(-1, size), Mixing(r_hat, CHAINS * len(trace) / time)
    time *= thin
    thin = max(1, min(math.ceil(2 * time), int(most_sweeps / (count * CHAINS))))
    effective = min(n, CHAINS * max(1.0, count * thin / time))
    return record(count, thin).reshape(-1, size)[:n], Mixing(r_hat, effective)
