"""What Mallows, generalized Mallows and recursive inversion share: all are trees of merges."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np

from noisyrank.data.arrays import Array
from noisyrank.rankings.centres import name_order, rough_centre
from noisyrank.rankings.distribution import Distribution, Marginals
from noisyrank.rankings.families.centred import Centred
from noisyrank.rankings.families.pair_scored import PairScored
from noisyrank.rankings.family import Family, Objective
from noisyrank.rankings.kernels import subsets
from noisyrank.rankings.kernels.annealing import LogEstimate
from noisyrank.rankings.kernels.inversions import node_moments, node_totals, profiles
from noisyrank.rankings.kernels.merging import sample_tree, tree_marginals
from noisyrank.rankings.kernels.stage_search import best_stage_order, improve_stage_order
from noisyrank.rankings.rows import Rows


class MergeTree(Centred, PairScored):
    """A binary tree over the centre. Each node pays its theta for each inversion in its merge.

    Its normaliser, draws and marginals have closed forms at any size. `_nodes` holds each node's
    (start, split, stop) along the centre, parents first.
    """

    _chained = False
    _nodes: Array

    def _thetas(self) -> Array:
        """Return the theta of each node."""
        return self.vector

    def _from_nodes(self, values: Array) -> Array:
        """Turn gradients in the nodes' thetas, on the last axis, into those in the parameters."""
        return values

    def _moments(self) -> Array:
        return self._remember("moments", lambda: node_moments(self._nodes, self._thetas()))

    def _compute_scores(self) -> Array:
        scores = np.zeros((len(self._items),) * 2)
        for (start, split, stop), theta in zip(self._nodes.tolist(), self._thetas(), strict=True):
            scores[split:stop, start:split] = -theta
        place = self.centre_codes.argsort()
        return scores[np.ix_(place, place)]

    def _inversions(self, tables: Array) -> Array:
        """Return the total of the tables over each node's inverted pairs."""
        if tables.ndim == 2:
            return node_totals(np.ascontiguousarray(tables), self.centre_codes, self._nodes)
        ordered = tables[..., self.centre_codes[:, None], self.centre_codes]
        blocks = (
            ordered[..., split:stop, start:split] for start, split, stop in self._nodes.tolist()
        )
        return np.stack([block.sum(axis=(-2, -1)) for block in blocks], axis=-1)

    def _pull_back(self, tables: Array) -> Array:
        return -self._from_nodes(self._inversions(tables))

    def is_normalised_exactly(self) -> bool:
        return True

    def _fixed_cost(self, data: Rows) -> float:
        return super()._fixed_cost(data) if self._sums_tops(data) else 1e4 * len(self._items)

    def _log_z(self) -> LogEstimate:
        return LogEstimate(float(self._moments()[0].sum()), 0.0, np.inf, True)

    def _log_z_gradient(self) -> Array:
        return -self._from_nodes(self._moments()[1])

    def _objective(self, data: Rows) -> Objective:
        if not data.complete.all():
            return super()._objective(data)
        seen = self._inversions(data.precedences)

        def objective(other: MergeTree) -> tuple[float, Array]:
            log_z, mean, _ = other._moments()
            value = -seen @ other._thetas() - data.n * log_z.sum()
            return float(value), other._from_nodes(data.n * mean - seen)

        return objective

    def _curvature(self, data: Rows) -> Array:
        return self._from_nodes(data.n * self._moments()[2])

    def _information(self, data: Rows) -> Array | None:
        """The nodes' inversions are independent, so on complete rankings the matrix is diagonal."""
        return np.diag(self._curvature(data)) if data.complete.all() else None

    def _conditional(self, data: Rows) -> Callable[[Array], float]:
        if not data.complete.all():
            return super()._conditional(data)
        slopes, n = -self._from_nodes(self._inversions(data.precedences)), data.n
        nodes, ones = self._nodes, np.ones(len(self._nodes))  # one theta may serve all nodes
        return lambda x: float(slopes @ x - n * node_moments(nodes, x * ones)[0].sum())

    def draw(self, n: int, rng: np.random.Generator) -> Array:
        return sample_tree(self.centre_codes, self._nodes, self._thetas(), n, rng)

    def _compute_marginals(self) -> Marginals:
        pairs, ranks = tree_marginals(self._nodes, self._thetas())
        place = self.centre_codes.argsort()
        return Marginals(pairs[np.ix_(place, place)], ranks[place])

    def state(self) -> dict[str, Any]:
        weights = {"position_weights": {"sort": "flat"}}  # all 1, so the matrix is left out
        return Distribution.state(self) | weights

    def _proposals(self, data: Rows, imputed: Callable[[], Rows]) -> Sequence[Family]:
        return self._starts(imputed(), 0.0).distributions if len(self.vector) > 1 else []

    def _stage_order(self, data: Rows, time_limit: float) -> tuple[Array, bool]:
        """Return the best centre for merging in one item at a time, and if it is the only one."""
        names = name_order(self._items)
        shares = data.pair_shares[np.ix_(names, names)]
        if data.size <= subsets.MAX_ITEMS:
            order, unique = best_stage_order(shares)
            return names[order], unique
        start = names.argsort()[rough_centre(data, time_limit)]
        return names[improve_stage_order(shares, start)], False

    def _node_estimates(self, data: Rows) -> Array:
        """Return each node's theta, matched to the pairs' shares."""
        seen = self._inversions(data.pair_shares) + max(0.1 / data.n, 1e-13)
        start, split, stop = self._nodes.T
        return profiles(seen, split - start, stop - split)[1]

    def _with_node_estimates(self, data: Rows) -> Self:
        return self.at(self._node_estimates(data))
