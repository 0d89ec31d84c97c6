"""One pass over orderings: their scores, and the tables that summarise them.

Throughout, ``position`` is the weight of each pair of positions ``a < b``, and ``scores[i, j]``
is the score of item i coming before item j.
"""

import numpy as np

from noisyrank.data.arrays import Array
from noisyrank.numerics.compiled import kernel


@kernel
def ordering_scores(orders: Array, position: Array, scores: Array) -> Array:
    """Return the sum over ``a < b`` of ``position[a, b] * scores[order[a], order[b]]``."""
    totals = np.empty(len(orders))
    for row in range(len(orders)):
        total = 0.0
        for a in range(orders.shape[1]):
            own = scores[orders[row, a]]
            for b in range(np.uint64(a + 1), np.uint64(orders.shape[1])):  # spares tests of sign
                total += position[a, b] * own[np.uint32(orders[row, b])]
        totals[row] = total
    return totals


@kernel
def pair_sums(orders: Array, weights: Array, position: Array, n_items: int) -> Array:
    """Return the weighted sum of the position weights that each ordered pair of items gets."""
    table = np.zeros((n_items, n_items))
    for row in range(len(orders)):
        for a in range(orders.shape[1]):
            own, weight = table[orders[row, a]], weights[row]
            for b in range(np.uint64(a + 1), np.uint64(orders.shape[1])):
                own[np.uint32(orders[row, b])] += weight * position[a, b]
    return table


@kernel
def precedences(
    orders: Array, levels: Array, lengths: Array, below: Array, weights: Array, n_items: int
) -> Array:
    """Return the weight of the observations that are known to put item i before item j."""
    table, seen = np.zeros((n_items, n_items)), np.zeros(n_items)
    for row in range(len(orders)):
        length, weight = np.uint64(lengths[row]), weights[row]
        trailing = below[row] and lengths[row] < n_items
        for a in range(length):
            seen[np.uint32(orders[row, a])] = row + 1
        for a in range(length):
            own, level = table[orders[row, a]], levels[row, a]
            for b in range(a, length):
                own[np.uint32(orders[row, b])] += weight * (level < levels[row, b])
            for item in range(n_items if trailing else 0):
                own[item] += weight * (seen[item] <= row)
    return table


def pair_tables(orders: Array, position: Array) -> Array:
    """Return `pair_sums` of each complete ordering by itself."""
    places = orders.argsort(axis=1)
    return position[places[:, :, None], places[:, None, :]]


def rank_sums(orders: Array, weights: Array, n_items: int) -> Array:
    """Return the weight with which each item (row) stands in each column of `orders`."""
    table = np.zeros((n_items, orders.shape[1]))
    for place, column in enumerate(orders.T):
        table[:, place] = np.bincount(column, weights, n_items)
    return table


def flat_weights(n_items: int) -> Array:
    """Return position weights of 1 throughout, under which `pair_sums` counts precedences."""
    return np.triu(np.ones((n_items, n_items)), 1)
