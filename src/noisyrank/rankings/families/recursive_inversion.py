"""The recursive inversion model: any binary tree of merges."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, Self

import numpy as np
import pandas as pd

from noisyrank.data.arrays import Array
from noisyrank.display import Block as Paragraph
from noisyrank.errors import NoisyRankError
from noisyrank.inference.layout import Block, Layout
from noisyrank.rankings.centres import name_order
from noisyrank.rankings.families.merge_trees import MergeTree
from noisyrank.rankings.family import Starts
from noisyrank.rankings.kernels import stage_search
from noisyrank.rankings.kernels.inversions import TIE
from noisyrank.rankings.rows import Rows


class RecursiveInversion(MergeTree):
    """Each node merges its two subtrees' orderings, and pays its theta per inversion [1]_.

    Parameters
    ----------
    tree : nested tuples
        A leaf is a name. A node is ``(first, second, theta)``, or a dict with those keys.
    items : list of names, optional
        The order in which tables list the items. By default, that of the leaves.

    References
    ----------
    .. [1] Meek and Meila (2014). Advances in Neural Information Processing Systems 27.
    """

    _family = "recursive-inversion"

    def __init__(self, tree: Any, *, items: Iterable[object] | None = None) -> None:
        thetas = []

        def children(part: Any) -> Any:
            if isinstance(part, dict):
                part = [part.get(key) for key in ("first", "second", "theta")]
            if not isinstance(part, tuple | list):
                return ()
            if len(part) != 3:
                raise NoisyRankError(f"A node must be (first, second, theta), not {part!r}.")
            thetas.append(part[2])
            return part[:2]

        leaves, self._nodes = stage_search.flattened(tree, children)
        super().__init__(leaves, thetas, items=items)

    @property
    def parameters(self) -> dict[str, Any]:
        names = self.consensus
        parts: dict[tuple[int, int], Any] = {(i, i + 1): name for i, name in enumerate(names)}
        for (start, split, stop), theta in zip(self._nodes[::-1], self.vector[::-1], strict=True):
            first, second = parts[start, split], parts[split, stop]
            parts[start, stop] = {"theta": float(theta), "first": first, "second": second}
        return {"centre": names, "tree": parts[0, len(names)]}

    def tree_lines(self) -> list[str]:
        """Return the tree drawn as text, one line per node or leaf."""

        def lines(part: Any, lead: str, indent: str) -> list[str]:
            if isinstance(part, str):
                return [lead + part]
            return [
                f"{lead}theta = {part['theta']:.4f}",
                *lines(part["first"], indent + "+- ", indent + "|  "),
                *lines(part["second"], indent + "`- ", indent + "   "),
            ]

        return lines(self.parameters["tree"], "", "")

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        return cls(state["parameters"]["tree"], items=state["items"])

    @classmethod
    def _uniform(cls, items: tuple[str, ...], sort: Any) -> Self:
        tree: Any = items[-1]
        for name in items[-2::-1]:
            tree = (name, tree, 0.0)
        return cls(tree)

    def _blocks(self) -> list[Block]:
        """Name each node by the two neighbouring leaves that it separates."""
        splits = self._nodes[:, 1]
        before, after = (self._names(self.centre_codes[at]) for at in (splits - 1, splits))
        return [Block("theta", before, after, non_negative=True)]

    def details(self) -> list[Paragraph]:
        return [pd.DataFrame({"tree": self.tree_lines()})]

    def _reshaped(self) -> list[Self]:
        """Return the trees that differ by one rotation, or by the order of one node's parts."""

        def variants(node: Any) -> Iterator[Any]:
            if isinstance(node, str):
                return
            a, b, theta = node["first"], node["second"], node["theta"]
            yield b, a, theta
            if isinstance(a, dict):
                yield a["first"], (a["second"], b, theta), a["theta"]
                yield (a["first"], b, theta), a["second"], a["theta"]
            if isinstance(b, dict):
                yield (a, b["first"], theta), b["second"], b["theta"]
                yield b["first"], (a, b["second"], theta), b["theta"]
            yield from ((other, b, theta) for other in variants(a))
            yield from ((a, other, theta) for other in variants(b))

        return [type(self)(tree, items=self._items) for tree in variants(self.parameters["tree"])]

    def _layout_by_place(self) -> Layout:
        places = [f"place {place}" for place in range(1, len(self._items) + 1)]
        return Layout([Block("theta", places[:-1], places[1:], non_negative=True)])

    def _by_place(self) -> Array:
        return self._nodes[:, 1].argsort()

    def _nudged(self, rng: np.random.Generator) -> Self:
        """Move a leaf, exchange a node's two parts, or rotate a node above its parent."""
        kind, at = rng.random(), rng.integers(len(self._nodes))
        if kind < 0.35:
            return super()._nudged(rng)
        nodes, centre = self._nodes.copy(), self.centre_codes.copy()
        start, split, stop = nodes[at].tolist()
        if kind < 0.55 or at == 0:
            centre[start:stop] = np.concatenate([centre[split:stop], centre[start:split]])
            below = nodes[at + 1 : at + stop - start - 1]
            below += np.where(below[:, :1] < split, stop - split, start - split)
            nodes[at, 1] = start + stop - split
        else:
            parent = np.flatnonzero(nodes[:at, 2] >= stop)[-1]
            low, middle, high = nodes[parent].tolist()
            nodes[at] = low, split, high
            nodes[parent] = (split, middle, high) if split < middle else (low, middle, split)
        parents_first = np.lexsort((-nodes[:, 2], nodes[:, 0]))
        other = self.at(self.vector[parents_first])
        other.centre_codes, other._nodes = centre, nodes[parents_first]
        return other

    def _with_tree(self, leaves: Array, nodes: Array, data: Rows) -> Self:
        other = self._recentred(leaves)
        other._nodes = nodes
        return other._with_node_estimates(data)

    def _starts(self, data: Rows, time_limit: float) -> Starts:
        shares, complete = data.pair_shares, bool(data.complete.all())
        if data.size > stage_search.TREE_ITEMS:
            return Starts([self._searched(data, time_limit)], False, False, searched=complete)
        names = name_order(self._items)
        leaves, nodes, unique = stage_search.best_tree(shares[np.ix_(names, names)])
        return Starts([self._with_tree(names[leaves], nodes, data)], complete, unique, complete)

    def _searched(self, data: Rows, time_limit: float) -> Self:
        """Start from the generalized Mallows centre, then try trees along draws from the best."""
        shares, order = data.pair_shares, self._stage_order(data, time_limit)[0]
        rng, top, best = np.random.default_rng(0), -np.inf, self
        for _ in range(int(np.clip(6e6 / data.size**3, 3, 300))):
            value, leaves, nodes = stage_search.best_tree_along(shares, order)
            if value > top + TIE:
                top, best = value, self._with_tree(leaves, nodes, data)
            order = best.at(best.vector * rng.uniform(1, 4)).draw(1, rng)[0]
        return best
