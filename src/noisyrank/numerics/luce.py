"""Plackett-Luce probabilities of partial and tied rankings, and of each rank.

Both use the race behind the model: each item arrives after an exponential time at its worth's
rate. The integrals over that time are smooth in its logarithm, where the trapezoid rule reaches
double precision.

`levels` may be None where there is no tie, and the code for ties is then not even compiled.
"""

import math

import numpy as np

from noisyrank.data.arrays import Array
from noisyrank.numerics.compiled import kernel


@kernel
def _tie(worths: Array, later: float, slopes: Array, bends: Array) -> float:
    """Return the log-chance that all of a group precede the rest, and fill in its derivatives.

    The chance is the integral over t of ``exp(-t) * prod(1 - exp(-t * worths / later))``. `slopes`
    and, unless it is empty, `bends` get the first and second derivatives in the log-worths.
    """
    size = len(worths)
    step = min(0.25, 0.5 / math.sqrt(size + 1))
    logs = np.empty(int((math.log(2 * size + 45) + 37) / step))
    top = -np.inf
    for node in range(len(logs)):
        log_time = math.log(2 * size + 45) - node * step
        time = math.exp(log_time)
        value = log_time - time
        for i in range(size):
            value += math.log(-math.expm1(-time * worths[i] / later))
        logs[node], top = value, max(top, value)
        if value < top - 40:
            logs = logs[: node + 1]
            break
    total = 0.0
    slopes[:], bends[:], own = 0, 0, np.empty(size)
    for node in range(len(logs)):
        mass, time = math.exp(logs[node] - top), (2 * size + 45) * math.exp(-node * step)
        total += mass
        for i in range(size):
            rate = time * worths[i] / later
            own[i] = rate / math.expm1(rate)
            slopes[i] += mass * own[i]
            if len(bends):
                bends[i, i] += mass * own[i] * (1 - rate)
                for j in range(i):
                    bends[i, j] += mass * own[i] * own[j]
    for i in range(size):
        slopes[i] /= total
        for j in range(i + 1 if len(bends) else 0):
            bends[i, j] = bends[j, i] = bends[i, j] / total - slopes[i] * slopes[j]
    return top + math.log(total * step)


@kernel
def luce_rows(
    orders: Array, levels: Array | None, lengths: Array, below: Array, worths: Array, weights: Array
) -> tuple[Array, Array]:
    """Return each row's log-probability, and the weighted sum's gradient in the log-worths."""
    size, width = len(worths), orders.shape[1]
    logs, gradient = np.empty(len(orders)), np.zeros(size)
    ranked, own, passed = np.empty(width), np.empty(width), np.empty(width)
    seen, everything, shared = np.zeros(size), 0.0, 0.0
    for item in range(size):
        everything += worths[item]
    for row in range(len(orders)):
        length, later = lengths[row], everything
        for p in range(length):
            ranked[p] = worths[np.uint32(orders[row, p])]
            later -= ranked[p]
        trailing = below[row] and length < size
        by_item = trailing and later < 1e-4 * everything  # the subtraction lost too many digits
        if by_item or not trailing:
            later = 0.0
        if by_item:
            for p in range(length):
                seen[orders[row, p]] = row + 1
            for item in range(size):
                later += worths[item] * (seen[item] <= row)

        log_chance, chance, stop = 0.0, 1.0, length
        while stop > 0:
            start = stop - 1
            if levels is not None:
                while start > 0 and levels[row, start - 1] == levels[row, start]:
                    start -= 1
                if stop - start > 1:
                    own[start:stop], passed[start:stop] = 0.0, 0.0
                if stop - start > 1 and later > 0:
                    log_chance += _tie(ranked[start:stop], later, own[start:stop], np.empty((0, 0)))
                    for p in range(start, stop):
                        passed[stop - 1] += own[p] / later
            if stop - start == 1:
                place = np.uint64(start)
                share = 1 / (later + ranked[place])
                passed[place], own[place] = share, later * share
                chance, later = chance * (ranked[place] * share), later + ranked[place]
                if chance < 1e-40:
                    log_chance, chance = log_chance + math.log(chance), 1.0
            else:
                for p in range(start, stop):
                    later += ranked[p]
            stop = start
        logs[row] = log_chance + math.log(chance)

        losses = 0.0
        for p in range(length):
            gradient[np.uint32(orders[row, p])] += weights[row] * (own[p] - ranked[p] * losses)
            losses += passed[p]
        if by_item:
            for item in range(size):
                gradient[item] -= weights[row] * losses * worths[item] * (seen[item] <= row)
        elif trailing:  # charge every item at the end, and refund the ranked ones now
            shared += weights[row] * losses
            for p in range(length):
                gradient[np.uint32(orders[row, p])] += weights[row] * losses * ranked[p]
    for item in range(size):
        gradient[item] -= shared * worths[item]
    return logs, gradient


@kernel
def choice_sets(
    orders: Array, lengths: Array, below: Array, weights: Array, size: int
) -> tuple[Array, Array]:
    """Return how often each item was chosen, and each set of items, as bits, was chosen from."""
    wins, counts = np.zeros(size), np.zeros(1 << size)
    for row in range(len(orders)):
        rest, weight = len(counts) - 1 if below[row] else 0, weights[row]
        for p in range(0 if below[row] else lengths[row]):
            rest |= 1 << orders[row, p]
        for p in range(lengths[row]):
            wins[np.uint32(orders[row, p])] += weight
            counts[np.uint32(rest)] += weight
            rest ^= 1 << orders[row, p]
    return wins, counts


@kernel
def luce_rows_in_logs(
    orders: Array, levels: Array, lengths: Array, below: Array, scores: Array, weights: Array
) -> tuple[Array, Array]:
    """Return what `luce_rows` does, more slowly, for log-worths too far apart to exponentiate."""
    logs, gradient = np.zeros(len(orders)), np.zeros(len(scores))
    own, passed, unused = np.empty(orders.shape[1]), np.empty(orders.shape[1]), np.empty((0, 0))
    for row in range(len(orders)):
        order, later, stop = orders[row, : lengths[row]], -np.inf, lengths[row]
        trailing = np.full(len(scores), below[row])
        for item in order:
            trailing[item] = False
        for item in np.flatnonzero(trailing):
            later = np.logaddexp(later, scores[item])
        own[:], passed[:] = 0.0, -np.inf
        while stop > 0:
            start = stop - 1
            while start > 0 and levels[row, start - 1] == levels[row, start]:
                start -= 1
            gaps = scores[order[start:stop]] - later
            if later > -np.inf and stop - start == 1:
                logs[row] -= np.logaddexp(0.0, -gaps[0])
                own[start] = 1 / (1 + math.exp(gaps[0]))
                passed[start] = -np.logaddexp(0.0, gaps[0]) - later
            elif later > -np.inf:  # far below the rest, the chance is proportional to the worth
                logs[row] += _tie(np.exp(gaps.clip(-300, 300)), 1.0, own[start:stop], unused)
                logs[row] += np.minimum(gaps + 300, 0).sum()
                passed[stop - 1] = np.log(own[start:stop].sum()) - later
            for item in order[start:stop]:
                later = np.logaddexp(later, scores[item])
            stop = start
        losses = -np.inf
        for p in range(len(order)):
            gradient[order[p]] += weights[row] * (own[p] - math.exp(scores[order[p]] + losses))
            losses = np.logaddexp(losses, passed[p])
        for item in np.flatnonzero(trailing):
            gradient[item] -= weights[row] * math.exp(scores[item] + losses)
    return logs, gradient


@kernel
def add_luce_information(
    orders: Array, levels: Array | None, worths: Array, weights: Array, columns: Array, table: Array
) -> None:
    """Add minus each row's weighted second derivatives to ``table[orders[a], columns[b]]``.

    A row lists all of its items. Without ties, items a < b get ``-w[a] w[b] sum(S[t]**-2)``, over
    the places t up to a, where S[t] is the worth that is left. A row of the matrix sums to 0.
    """
    width = orders.shape[1]
    ranked, left, slopes = np.empty(width), np.zeros(width + 1), np.empty(width)
    no_tie = np.empty((0, 0))
    for row in range(len(orders)):
        length = 0
        while length < width and orders[row, length] >= 0:
            length += 1
        left[length] = 0.0
        for p in range(length - 1, -1, -1):
            ranked[p] = worths[orders[row, p]]
            left[p] = left[p + 1] + ranked[p]
        start, earlier = 0, 0.0
        while start < length:
            stop, bends, passed = start + 1, no_tie, 0.0
            if levels is not None:
                while stop < length and levels[row, stop] == levels[row, start]:
                    stop += 1
                if stop - start > 1 and left[stop] > 0:
                    bends = np.empty((stop - start, stop - start))
                    _tie(ranked[start:stop], left[stop], slopes[start:stop], bends)
                    passed = (bends.sum() + slopes[start:stop].sum()) / left[stop] ** 2
            if stop - start == 1:
                earlier += 1 / (left[start] * left[start])
            for a in range(start, stop):
                pull = 0.0
                for b in range(len(bends)):
                    pull -= bends[a - start, b] / left[stop]
                for b in range(a + 1, length):
                    link = ranked[a] * earlier * ranked[b]
                    if len(bends):
                        link += bends[a - start, b - start] if b < stop else pull * ranked[b]
                    link *= weights[row]
                    table[orders[row, a], columns[row, a]] += link
                    table[orders[row, a], columns[row, b]] -= link
                    table[orders[row, b], columns[row, a]] -= link
                    table[orders[row, b], columns[row, b]] += link
            start, earlier = stop, earlier + passed


@kernel
def _add_ranks(arrived: Array, density: Array, ranks: Array) -> None:
    """Add each item's density times the distribution of how many others have arrived."""
    size = len(arrived)
    counts = np.zeros(size + 1)
    counts[0] = 1.0
    for item in range(size):
        for k in range(item + 1, 0, -1):
            counts[k] += arrived[item] * (counts[k - 1] - counts[k])
        counts[0] *= 1 - arrived[item]
    for item in range(size):  # take the item out again, in the direction that is stable
        p, others = arrived[item], 0.0
        for k in range(size):
            if p <= 0.5:
                others = (counts[k] - p * others) / (1 - p)
                ranks[item, k] += density[item] * others
            else:
                others = (counts[size - k] - (1 - p) * others) / p
                ranks[item, size - 1 - k] += density[item] * others


def luce_ranks(log_worths: Array) -> Array:
    """Return the chance of each item at each position."""
    size = len(log_worths)
    step = min(0.2, 0.4 / math.sqrt(size))
    ranks = np.zeros((size, size))
    for log_time in np.arange(-log_worths.max() - 36, 4 - log_worths.min(), step):
        rates = np.exp(np.minimum(log_worths + log_time, 6))
        _add_ranks(-np.expm1(-rates), step * rates * np.exp(-rates), ranks)
    return ranks.clip(0, 1)
