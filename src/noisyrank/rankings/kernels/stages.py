"""Rankings as runs of choices, where what has been placed changes the utilities of the rest.

A `table` has a column per item and a row per feature of the state: one row that is always on,
then K rows for "h has been placed". The sequential model adds K rows for "h was placed last", K for
"h was placed first", and K for the place that is being filled. An item's utility is the sum of its
column over the features that are on, and is minus infinity once the item has been placed.

Unless `in_logs`, the table holds the exponentials, so that a choice takes only products.
"""

import math

import numpy as np

from noisyrank.data.arrays import Array
from noisyrank.numerics.compiled import helper, kernel


@helper
def _run(
    table: Array, in_logs: bool, order: Array, count: int, uniforms: Array, chances: Array
) -> float:
    """Return the log-chance of the first `count` choices, and fill in each choice's `chances`.

    The last ``len(uniforms)`` of them are drawn, and written to `order`.
    """
    size, sequential = table.shape[1], len(table) > table.shape[1] + 1
    log_chance, chance, kept = 0.0, 1.0, size  # the last row of `chances` holds the lasting part
    for t in range(count):
        last = order[t - 1] if t else 0
        after, first = 1 + last, 1 + 2 * size + last
        follows, place = 1 + size + last if t else 4 * size, 1 + 3 * size + t
        total, top = 0.0, -np.inf
        if in_logs:
            for i in range(size):
                own = chances[kept, i] + table[after, i] if t else table[0, i]
                chances[kept, i] = own = own + (table[first, i] if sequential and t == 1 else 0.0)
                chances[t, i] = own + (table[follows, i] + table[place, i] if sequential else 0.0)
                top = max(top, chances[t, i])
            log_chance += chances[t, order[t]] - top
            for i in range(size):
                chances[t, i] = math.exp(chances[t, i] - top)
                total += chances[t, i]
            chance /= total
        else:
            for i in range(size):
                own = chances[kept, i] * table[after, i] if t else table[0, i]
                chances[kept, i] = own = own * (table[first, i] if sequential and t == 1 else 1.0)
                own *= table[follows, i] * table[place, i] if sequential else 1.0
                chances[t, i] = own
                total += own
            chance *= chances[t, order[t]] / total
        scale = 1 / total
        for i in range(size):
            chances[t, i] *= scale
        if t >= count - len(uniforms):
            left = uniforms[count - 1 - t]
            for i in range(size):
                if chances[t, i] > 0 and left >= 0:
                    order[t], left = i, left - chances[t, i]
        elif chance < 1e-40:
            log_chance, chance = log_chance + math.log(chance), 1.0
    return log_chance + math.log(chance)


@kernel
def stage_rows(
    table: Array,
    in_logs: bool,
    orders: Array,
    lengths: Array,
    weights: Array,
    sums: Array,
    variances: bool,
) -> Array:
    """Return each row's log-probability, and add its weighted gradient in the table to `sums`.

    `sums` holds no table, one for all rows, or one for each. A choice adds ``chosen - p`` to each
    feature that is on. With `variances` it adds ``p (1 - p)``, the information's diagonal.
    """
    size, sequential = table.shape[1], len(table) > table.shape[1] + 1
    logs, chances = np.empty(len(orders)), np.empty((size + 1, size))
    later, nothing = np.empty(size), np.empty(0)
    for row in range(len(orders)):
        count, own, weight = min(lengths[row], size - 1), min(row, len(sums) - 1), weights[row]
        logs[row] = _run(table, in_logs, orders[row], count, nothing, chances)
        if own < 0:
            continue
        later[:] = 0.0
        for t in range(count - 1, -1, -1):
            last = orders[row, t - 1] if t else -1
            if variances:
                for i in range(size):
                    chances[t, i] *= chances[t, i] - 1
            else:
                chances[t, orders[row, t]] -= 1
            for i in range(size):
                later[i] -= weight * chances[t, i]
                sums[own, 1 + last, i] += later[i]
            if sequential:
                follows, place = 1 + size + last if t else 4 * size, 1 + 3 * size + t
                for i in range(size):
                    sums[own, place, i] -= weight * chances[t, i]
                    sums[own, follows, i] -= weight * chances[t, i]
                for i in range(size if t == 1 else 0):
                    sums[own, 1 + 2 * size + last, i] += later[i]
    return logs


@helper
def _add(sums: Array, one: int, other: int, values: Array, share: float) -> None:
    for cell in range(len(values)):
        sums[one, other, cell] += share * values[cell]


@kernel
def add_information(
    table: Array, in_logs: bool, orders: Array, lengths: Array, weights: Array, sums: Array
) -> None:
    """Add ``diag(p) - p p'`` of each choice to ``sums[f, g]``, for each two features that are on.

    Each two count in one order only, and a feature with itself counts half. A feature that stays
    on gets the total over the later choices at once.
    """
    size, sequential = table.shape[1], len(table) > table.shape[1] + 1
    chances, nothing = np.empty((size + 1, size)), np.empty(0)
    own, later = np.empty(size * size), np.empty(size * size)
    for row in range(len(orders)):
        count, order = min(lengths[row], size - 1), orders[row]
        _run(table, in_logs, order, count, nothing, chances)
        later[:], first = 0.0, 1 + 2 * size + order[0]
        for t in range(count - 1, -1, -1):
            for i in range(size):
                mass = weights[row] * chances[t, i]
                for j in range(size):
                    own[i * size + j] = -mass * chances[t, j]
                own[i * size + i] += mass
            for cell in range(size * size):
                later[cell] += own[cell]
            newest = 1 + order[t - 1] if t else 0
            follows, place = size + newest if t else 4 * size, 1 + 3 * size + t
            for s in range(t + 1 + (sequential and t > 0)):
                lasting = first if s > t else 1 + order[s - 1] if s else 0
                _add(sums, newest, lasting, later, 0.5 if s == t else 1.0)
                if sequential:
                    _add(sums, follows, lasting, own, 1.0)
                    _add(sums, place, lasting, own, 1.0)
            if sequential:
                _add(sums, follows, place, own, 1.0)
                _add(sums, follows, follows, own, 0.5)
                _add(sums, place, place, own, 0.5)
                if t == 1:
                    _add(sums, first, 0, later, 1.0)
                    _add(sums, first, first, later, 0.5)


@kernel
def draw_stages(table: Array, in_logs: bool, orders: Array, uniforms: Array) -> None:
    """Draw the last places of each ordering, one for each column of `uniforms`."""
    size = table.shape[1]
    chances = np.empty((size + 1, size))
    for row in range(len(orders)):
        _run(table, in_logs, orders[row], size, uniforms[row], chances)


@kernel
def marginals_given_first(table: Array, first: int, pairs: Array, ranks: Array) -> None:
    """Add the chances that i precedes j, and that i has each rank, given the first choice.

    The chance of each state, a set of placed items and the last of them, flows on to the next
    states. The table is in logs.
    """
    size, sequential = table.shape[1], len(table) > table.shape[1] + 1
    mass = np.zeros((1 << size, size))
    lasting, worths, left = np.empty(size), np.empty(size), np.empty(size, dtype=np.int64)
    mass[1 << first, first] = 1.0
    for placed in range(1 << size):
        if not placed >> first & 1:
            continue
        count = 0
        for i in range(size):
            lasting[i] = table[0, i] + (table[1 + 2 * size + first, i] if sequential else 0.0)
        for h in range(size):
            if placed >> h & 1:
                for i in range(size):
                    lasting[i] += table[1 + h, i]
            else:
                left[count] = h
                count += 1
        for last in range(size):
            own = mass[placed, last]
            if own == 0:
                continue
            ranks[last, size - count - 1] += own
            top, total = -np.inf, 0.0
            for k in range(count):
                item = left[k]
                pairs[last, item] += own
                worths[k] = lasting[item]
                if sequential:
                    worths[k] += table[1 + size + last, item] + table[1 + 4 * size - count, item]
                top = max(top, worths[k])
            for k in range(count):
                worths[k] = math.exp(worths[k] - top)
                total += worths[k]
            for k in range(count):
                mass[placed | 1 << left[k], left[k]] += own * worths[k] / total
