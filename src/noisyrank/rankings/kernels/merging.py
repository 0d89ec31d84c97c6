"""Draws, marginals and top-k statistics of trees of merges."""

import math

import numpy as np

from noisyrank.data.arrays import Array
from noisyrank.numerics.compiled import kernel
from noisyrank.rankings import effort


def first_list_chances(a: int, b: int, theta: float) -> Array:
    """Return the chance that the first list gives the next item, after r of a and s of b."""
    first, second = np.arange(a, -1, -1)[:, None], np.arange(b, -1, -1)
    left = np.maximum(first + second, 1)
    if theta < 1e-12:
        return first / left
    return np.expm1(-theta * first) / np.expm1(-theta * left)


@kernel
def _reach(chances: Array) -> Array:
    reach = np.zeros(chances.shape)
    reach[0, 0] = 1.0
    for r in range(chances.shape[0]):
        for s in range(chances.shape[1]):
            if r > 0:
                reach[r, s] += reach[r - 1, s] * chances[r - 1, s]
            if s > 0:
                reach[r, s] += reach[r, s - 1] * (1 - chances[r, s - 1])
    return reach


def _spread(ranks: Array, delays: Array) -> Array:
    """Return rank chances after a merge in which rank r is delayed by s with ``delays[r, s]``."""
    own, shifts = delays.shape
    result = np.zeros((len(ranks), own + shifts - 1))
    if own <= shifts:
        for r in range(own):
            result[:, r : r + shifts] += ranks[:, r, None] * delays[r]
    else:
        for s in range(shifts):
            result[:, s : s + own] += ranks * delays[:, s]
    return result


def tree_marginals(nodes: Array, thetas: Array) -> tuple[Array, Array]:
    """Return the pairwise and rank chances of the leaves. Nodes are (start, split, stop)."""
    size = len(nodes) + 1
    pairs, ranks = np.zeros((size, size)), np.eye(size)
    for (start, split, stop), theta in zip(nodes[::-1], thetas[::-1], strict=True):
        one, two = slice(start, split), slice(split, stop)
        chances = first_list_chances(split - start, stop - split, theta)
        reach = _reach(chances)
        of_first, of_second = (reach * chances)[:-1], (reach * (1 - chances))[:, :-1].T
        ahead = ranks[one, one] @ of_first.cumsum(axis=1)[:, :-1] @ ranks[two, two].T
        pairs[one, two], pairs[two, one] = ahead, 1 - ahead.T
        merged = _spread(ranks[one, one], of_first), _spread(ranks[two, two], of_second)
        ranks[start:stop, start:stop] = np.vstack(merged)
    return pairs.clip(0, 1), ranks


@kernel
def _merge_rows(orders: Array, nodes: Array, thetas: Array, rng: np.random.Generator) -> None:
    """Merge each node's two lists, with the chances of `first_list_chances`."""
    waiting, totals = np.empty(orders.shape[1], np.int32), np.zeros(orders.shape[1] + 1)
    for node in range(len(nodes) - 1, -1, -1):
        start, split, stop = nodes[node, 0], nodes[node, 1], nodes[node, 2]
        decay = math.exp(-thetas[node])
        for left in range(stop - start):
            totals[left + 1] = 1 + decay * totals[left]
        for order in orders:
            for p in range(start, split):
                waiting[p] = order[p]
            first, second = start, split
            while first < split:
                at = first + second - split
                if second == stop or rng.random() * totals[stop - at] < totals[split - first]:
                    order[at], first = waiting[first], first + 1
                else:
                    order[at], second = order[second], second + 1


def sample_tree(
    centre: Array, nodes: Array, thetas: Array, n: int, rng: np.random.Generator
) -> Array:
    """Draw `n` orderings by merging from the leaves up. Parents precede children in `nodes`."""
    orders = np.tile(centre.astype(np.int32), (n, 1))
    for rows in effort.calls(n, 5.0 * len(centre) ** 2):
        _merge_rows(orders[rows], nodes, np.array(thetas), rng)
    return orders


@kernel
def stage_codes(orders: Array, lengths: Array, centre: Array, width: int) -> Array:
    """Return what each top-k list says of the inversions at each stage of the centre.

    The stage's item is overtaken by exactly v later ones if it is ranked, and by at least v if
    not. The code is a flat index into (stage, unranked, v), where v is below `width`.
    """
    size = len(centre)
    codes = np.empty((len(orders), size - 1), dtype=np.int32)
    place, later = np.empty(size, np.int64), np.empty(size, np.int64)
    for row in range(len(orders)):
        place[:] = size
        for p in range(lengths[row]):
            place[orders[row, p]] = p
        ranked = 0
        for stage in range(size - 1, -1, -1):
            own, overtaken = place[centre[stage]], width + ranked
            if own < size:
                overtaken = 0
                for i in range(ranked):
                    overtaken += later[i] < own
                later[ranked] = own
                ranked += 1
            if stage < size - 1:
                codes[row, stage] = 2 * width * stage + overtaken
    return codes
