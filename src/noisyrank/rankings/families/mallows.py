"""Mallows' model and its generalisation with one dispersion per stage."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from noisyrank.data.arrays import Array
from noisyrank.errors import NoisyRankError
from noisyrank.inference.layout import Block, Layout
from noisyrank.numerics.memory import check_memory
from noisyrank.rankings import effort
from noisyrank.rankings.centres import gap_warnings, kemeny_centre, rough_centre, rough_dispersion
from noisyrank.rankings.families.centred import OneTheta
from noisyrank.rankings.families.merge_trees import MergeTree
from noisyrank.rankings.family import Family, Objective, Starts
from noisyrank.rankings.kernels import mallows_subsets, subsets
from noisyrank.rankings.kernels.inversions import merge_moments, stage_nodes
from noisyrank.rankings.kernels.merging import stage_codes
from noisyrank.rankings.likelihood import ALWAYS_LISTED_ITEMS, Evaluation
from noisyrank.rankings.rows import Rows

_TABLED_ITEMS = 1000  # beyond, a table of scores for each pair takes too much memory


class _OneByOne(MergeTree):
    """A tree that merges in one item at a time, which gives top-k lists a closed form."""

    @cached_property
    def _nodes(self) -> Array:  # type: ignore[override]
        return stage_nodes(len(self._items))

    def _sums_tops(self, data: Rows) -> bool:
        return False

    def _takes_tops(self) -> bool:
        return True

    def _overtakers(self, orders: Array) -> Array:
        """Return each complete ordering's inversions at each stage."""
        size = len(self._items)
        codes = stage_codes(orders, np.full(len(orders), size), self.centre_codes, size)
        return codes - 2 * size * np.arange(size - 1)

    def _log_scores(self, orders: Array) -> Array:
        if len(self._items) <= _TABLED_ITEMS:
            return super()._log_scores(orders)
        return -self._overtakers(orders) @ self._thetas()

    def _features(self, orders: Array) -> Array:
        return -self._from_nodes(self._overtakers(orders).astype(float))

    def _score_gradient(self, orders: Array, weights: Array) -> Array:
        if len(self._items) <= _TABLED_ITEMS:
            return super()._score_gradient(orders, weights)
        return weights @ self._features(orders)

    def _width(self, data: Rows) -> int:
        """Return how many numbers of overtakers the rows can show."""
        return min(data.size, data.orders.shape[1] + 1)

    def _stage_table(self, width: int) -> tuple[Array, Array]:
        """Return the log-probability of each of `stage_codes`, and its slope in theta."""
        size, thetas = len(self._items), self._thetas()[:, None]
        check_memory(120 * size * width, f"{self.model} on lists this long", "Use shorter ones.")
        log_z, mean, _ = self._moments()[:, :, None]
        seen = np.arange(width)
        room = np.maximum(size - 1 - np.arange(size - 1)[:, None] - seen, 0)
        tail = merge_moments(np.ones(room.size, dtype=int), room.ravel(), thetas.repeat(width))
        more_z, more_mean, _ = tail.reshape(3, *room.shape)
        logs, slopes = -thetas * seen - log_z, mean - seen
        return np.hstack([logs, logs + more_z]), np.hstack([slopes, slopes - more_mean])

    def _codes(self, data: Rows) -> Array:
        check_memory(24 * len(data) * data.size, f"{self.model} on these lists", "Use fewer.")
        return stage_codes(data.orders, data.lengths, self.centre_codes, self._width(data))

    def _stage_counts(self, codes: Array, weights: Array, width: int) -> Array:
        stages = len(self._nodes)
        counts = np.bincount(codes.ravel(), weights.repeat(stages), 2 * width * stages)
        return counts.reshape(stages, -1)

    def _evaluate(self, data: Rows) -> Evaluation:
        if data.complete.all():
            return super()._evaluate(data)
        width = self._width(data)
        codes, (logs, slopes) = self._codes(data), self._stage_table(width)

        def gradient(weights: Array) -> Array:
            counts = self._stage_counts(codes, weights, width)
            return self._from_nodes((counts * slopes).sum(axis=1))

        return logs.ravel()[codes].sum(axis=1), gradient

    def _objective(self, data: Rows) -> Objective:
        if data.complete.all() or not data.top.all():
            return super()._objective(data)
        width = self._width(data)
        counts = self._stage_counts(self._codes(data), data.weights, width)

        def objective(other: _OneByOne) -> tuple[float, Array]:
            logs, slopes = other._stage_table(width)
            return float((counts * logs).sum()), other._from_nodes((counts * slopes).sum(axis=1))

        return objective

    def _conditional(self, data: Rows) -> Callable[[Array], float]:
        if data.complete.all() or not data.top.all():
            return super()._conditional(data)
        objective = self._objective(data)
        return lambda x: objective(self.at(x))[0]


class Mallows(OneTheta, _OneByOne):
    """Each pair ranked against the centre lowers the log-probability by `theta` [1]_.

    Parameters
    ----------
    centre : list of names
        The most probable ordering, best first.
    theta : float
        At least 0, which is the uniform distribution.
    items : list of names, optional
        The order in which tables list the items. By default, the centre's.

    References
    ----------
    .. [1] Mallows (1957). Biometrika 44, 114-130.
    """

    _family = "mallows"

    def _thetas(self) -> Array:
        return self.vector.repeat(len(self._nodes))

    def _from_nodes(self, values: Array) -> Array:
        return values.sum(axis=-1, keepdims=True)

    def _centre_table(self, data: Rows) -> Array | None:
        return data.precedences if data.top.all() else None

    # Small subsets, which need no other item

    def _most_shown(self) -> int:
        size = len(self._items)
        return mallows_subsets.most_shown(size) if size > ALWAYS_LISTED_ITEMS else 0

    def _subsets(self, data: Rows) -> Array:
        return ~data.below & ~data.tied & (data.lengths <= self._most_shown())

    def _handles(self, data: Rows) -> Array:
        return data.top | self._subsets(data)

    def _rows_cost(self, data: Rows) -> float:
        few = self._subsets(data)
        return float((~few).sum() * self._row_cost() + 20 * data.lengths[few].sum())

    def _fixed_cost(self, data: Rows) -> float:
        lengths = data.lengths[self._subsets(data)]
        cells = mallows_subsets.n_cells(data.size, int(lengths.max())) if lengths.size else 0
        return super()._fixed_cost(data) + 20.0 * cells

    def _evaluate(self, data: Rows) -> Evaluation:
        if not (few := self._subsets(data)).any():
            return super()._evaluate(data)
        orders, lengths, logs = data.orders[few], data.lengths[few], np.empty(len(data))
        table = data.size, int(lengths.max())
        place, index = self.centre_codes.argsort(), mallows_subsets.index(*table)
        cells = mallows_subsets.cells(orders, lengths, place, index)
        logs[few], slopes = mallows_subsets.subset_table(*table, float(self.vector[0]))[cells].T
        if few.all():
            return logs, lambda weights: np.array([weights @ slopes])
        logs[~few], gradient = super()._evaluate(data.take(~few))
        return logs, lambda weights: weights[few] @ slopes + gradient(weights[~few])

    def _proposals(self, data: Rows, imputed: Callable[[], Rows]) -> Sequence[Family]:
        if not (few := self._subsets(data)).any():
            return []
        reach = effort.affordable(effort.STEP, 300.0 * data.lengths[few].sum(), 4, data.size)
        rows = data.orders[few], data.lengths[few], data.weights[few]
        theta = float(self.vector[0])
        centre = mallows_subsets.improved_centre(self.centre_codes, theta, *rows, reach)
        return [self._recentred(centre)]

    def draw_among(self, shown: Array, rng: np.random.Generator) -> Array:
        lengths, orders = (shown >= 0).sum(axis=1), np.array(shown)
        if (many := lengths > self._most_shown()).any():
            orders[many] = super().draw_among(shown[many], rng)
        for length in np.unique(lengths[~many]).tolist():
            rows, theta = lengths == length, float(self.vector[0])
            drawn = mallows_subsets.draw_subsets(
                shown[rows, :length], self.centre_codes, theta, rng
            )
            orders[rows, :length] = drawn
        return orders

    def _is_global_maximum(self, data: Rows, ridge: float) -> bool:
        return bool(data.top.all())

    def _starts(self, data: Rows, time_limit: float) -> Starts:
        found = kemeny_centre(data.precedences, self._items, time_limit)
        start = self._recentred(found.order).at(np.array([rough_dispersion(data, found.order)]))
        if not data.top.all():
            return Starts([start], proven=False)
        return Starts([start], found.optimal, found.unique, True, gap_warnings(found))


class GeneralizedMallows(_OneByOne):
    """The centre's j-th item pays ``theta[j]`` for each later one that overtakes it [1]_.

    `theta` has one entry fewer than there are items. The other arguments are those of `Mallows`.

    References
    ----------
    .. [1] Fligner and Verducci (1986). Journal of the Royal Statistical Society B 48, 359-369.
    """

    _family = "generalized-mallows"

    def __init__(
        self,
        centre: Sequence[object],
        theta: Sequence[float] | Array,
        *,
        items: Iterable[object] | None = None,
    ) -> None:
        super().__init__(centre, theta, items=items)
        if len(self.vector) != len(self._nodes):
            raise NoisyRankError(f"theta needs {len(self._nodes)} entries, not {len(self.vector)}.")

    @property
    def parameters(self) -> dict[str, Any]:
        return {"centre": self.consensus, "theta": self.vector.tolist()}

    @classmethod
    def _uniform(cls, items: tuple[str, ...], sort: Any) -> Self:
        return cls(items, np.zeros(len(items) - 1))

    def _blocks(self) -> list[Block]:
        return [Block("theta", self.consensus[:-1], non_negative=True)]

    def _layout_by_place(self) -> Layout:
        places = [f"place {place}" for place in range(1, len(self._items))]
        return Layout([Block("theta", places, non_negative=True)])

    def _starts(self, data: Rows, time_limit: float) -> Starts:
        (order, unique), complete = self._stage_order(data, time_limit), bool(data.complete.all())
        centres = [order] if complete else [order, rough_centre(data, time_limit)]
        starts = [self._recentred(centre)._with_node_estimates(data) for centre in centres]
        proven = complete and data.size <= subsets.MAX_ITEMS
        return Starts(starts, proven, unique, searched=complete)
