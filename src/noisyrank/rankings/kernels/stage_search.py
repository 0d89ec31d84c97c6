"""The best centre or tree of merges for a table of pairwise shares. Ties go to the lower index."""

from collections.abc import Callable
from typing import Any

import numpy as np

from noisyrank.data.arrays import Array
from noisyrank.rankings.kernels import subsets
from noisyrank.rankings.kernels.inversions import (
    TIE,
    best_interval_trees,
    best_stages,
    best_trees,
    profiles,
)

TREE_ITEMS = 14


def _stage_values(seen: Array, others: Any) -> Array:
    ones = np.ones(len(seen), dtype=int)
    return profiles(np.ascontiguousarray(seen), ones, ones * others)[0]


def best_stage_order(shares: Array) -> tuple[Array, bool]:
    """Return the best centre of generalized Mallows, and whether it is the only one."""
    best = best_stages(*subsets.half_tables(shares.T))
    mask, order, unique = len(best) - 1, [], True
    while len(rest := np.array(subsets.members(mask))) > 1:
        values = _stage_values(shares[np.ix_(rest, rest)].sum(axis=0), len(rest) - 1)
        values += best[mask ^ 1 << rest]
        firsts = rest[values >= values.max() - TIE]
        unique &= len(firsts) == 1
        order.append(firsts[0])
        mask ^= 1 << int(firsts[0])
    return np.array([*order, *rest]), unique


def improve_stage_order(shares: Array, order: Array) -> Array:
    """Move single items anywhere until no move improves generalized Mallows."""
    size = len(order)
    overtaken = np.empty(size)
    overtaken[order] = np.tril(shares[np.ix_(order, order)]).sum(axis=0)
    later = np.arange(size - 1, -1, -1)
    for _ in range(50):
        before = order
        for item in before:
            place, rest = int(np.argmax(order == item)), order[order != item]
            alone = overtaken[rest] - shares[item, rest] * (np.arange(size - 1) < place)
            ahead = alone + shares[item, rest]
            overtakers = np.append(np.cumsum(shares[rest, item][::-1])[::-1], 0)
            gains = _stage_values(ahead, later[:-1]) - _stage_values(alone, later[1:])
            values = np.concatenate([[0], np.cumsum(gains)]) + _stage_values(overtakers, later)
            if values.max() > values[place] + TIE:
                place = int(values.argmax())
                order = np.insert(rest, place, item)
                overtaken[rest] = np.where(np.arange(size - 1) < place, ahead, alone)
                overtaken[item] = overtakers[place]
        if order is before:
            break
    return order


def flattened(root: Any, children: Callable[[Any], Any]) -> tuple[list[Any], Array]:
    """Return the leaves in order, and the nodes' (start, split, stop) with parents first."""
    leaves: list[Any] = []
    nodes: list[list[int]] = []

    def visit(part: Any) -> None:
        if not (parts := children(part)):
            leaves.append(part)
            return
        nodes.append(node := [len(leaves)])
        for child in parts:
            visit(child)
            node.append(len(leaves))

    visit(root)
    return leaves, np.array(nodes)


def best_tree(shares: Array) -> tuple[Array, Array, bool]:
    """Return the leaves and nodes of the best of all trees, and whether its leaves are unique."""
    first, unique = best_trees(shares)
    leaves, nodes = flattened(
        len(first) - 1, lambda mask: first[mask] and (first[mask], mask ^ first[mask])
    )
    return np.log2(leaves).astype(int), nodes, bool(unique)


def best_tree_along(shares: Array, order: Array) -> tuple[float, Array, Array]:
    """Return the value, leaves and nodes of the best tree whose parts are intervals of `order`."""
    corner = np.pad(shares[np.ix_(order, order)].cumsum(axis=0).cumsum(axis=1), (1, 0))
    value, splits = best_interval_trees(corner)

    def children(part: tuple[int, int]) -> list[tuple[int, int]]:
        if not (split := int(splits[part])):
            return []
        return [(part[0], abs(split)), (abs(split), part[1])][:: 1 if split > 0 else -1]

    leaves, nodes = flattened((0, len(order)), children)
    return value, order[[start for start, _ in leaves]], nodes
