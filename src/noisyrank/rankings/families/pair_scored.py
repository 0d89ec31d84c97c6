"""The engine of the models whose log-probability is a position-weighted sum of pair scores."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import asdict
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from noisyrank.data.arrays import Array, frozen
from noisyrank.errors import NoisyRankError
from noisyrank.rankings import effort
from noisyrank.rankings.distribution import Marginals
from noisyrank.rankings.family import Family, Objective
from noisyrank.rankings.kernels import chains, normaliser, subsets
from noisyrank.rankings.kernels.annealing import LogEstimate
from noisyrank.rankings.kernels.log_z import estimate_log_z
from noisyrank.rankings.kernels.pair_sums import (
    flat_weights,
    ordering_scores,
    pair_sums,
    pair_tables,
    rank_sums,
)
from noisyrank.rankings.likelihood import Evaluation
from noisyrank.rankings.rows import Rows
from noisyrank.sorting.algorithms import Sort
from noisyrank.sorting.tracing import trace_weights
from noisyrank.sorting.weights import PositionWeights, position_weights

_TYPICAL_ROWS = 256  # from which log Z is annealed back


def simulated_marginals(orders: Array, effective_size: float) -> Marginals:
    """Return the shares among these draws."""
    size, weights = orders.shape[1], np.full(len(orders), 1 / len(orders))
    pairs = pair_sums(orders, weights, flat_weights(size), size)
    return Marginals(pairs, rank_sums(orders, weights, size), 0.5 / math.sqrt(effective_size))


def _unranked(data: Rows) -> Array:
    return data.remember("unranked", lambda: subsets.unranked_sets(data.orders, data.size))


class PairScored(Family):
    """``log P(order) = sum over a < b of W[a, b] * L[order[a], order[b]] - log Z``.

    A sort supplies W. A family supplies L, and the chain rule from L to its parameters.
    """

    _chained: ClassVar[bool] = True  # whether chains can stand in for its normaliser
    _estimated_log_z: LogEstimate | None = None
    _flat = True  # until a sort is set

    def _set_sort(self, sort: str | Sort | PositionWeights) -> None:
        size = len(self._items)
        if isinstance(sort, str):
            sort = position_weights(sort, size)
        elif not isinstance(sort, PositionWeights):
            sort = trace_weights(sort, size)
        matrix = np.array(sort.matrix, dtype=float)
        if matrix.shape != (size, size) or not (np.isfinite(matrix) & (matrix >= 0)).all():
            raise NoisyRankError(
                f"Position weights must be {size} by {size} numbers of at least 0."
            )
        self._sort, self._position = sort, np.triu(matrix, 1)
        self._flat = normaliser.is_flat(self._position)

    @cached_property
    def _sort(self) -> PositionWeights:
        """Flat weights are made only on demand: for 10,000 items they take 800 MB."""
        return position_weights("flat", len(self._items))

    @cached_property
    def _position(self) -> Array:
        return flat_weights(len(self._items))

    @property
    def position_weights(self) -> PositionWeights:
        """The weight of each pair of positions."""
        return self._sort

    @abstractmethod
    def _compute_scores(self) -> Array: ...

    @abstractmethod
    def _pull_back(self, tables: Array) -> Array:
        """Turn gradients in L, on the last two axes, into gradients in the parameters."""

    @property
    def _scores(self) -> Array:
        return self._remember("scores", self._compute_scores)

    def at(self, vector: Array) -> Self:
        return super().at(vector)._with_log_z(None)

    def anneal_log_z(self, data: Rows, rng: np.random.Generator) -> None:
        """Attach the estimate of log Z that the likelihood of these rankings needs."""
        rows = data.take(rng.choice(len(data), _TYPICAL_ROWS, p=data.weights / data.n))
        tables, typical = (self._position, self._scores), rows.random_completions(rng)
        self._with_log_z(estimate_log_z(*tables, rng, typical=typical, n=data.n))

    def _with_log_z(self, estimate: LogEstimate | None) -> Self:
        """Attach an estimate of log Z to a distribution that has just been made."""
        self._estimated_log_z = estimate
        return self

    def state(self) -> dict[str, Any]:
        weights = {
            "sort": self._sort.sort,
            "matrix": self._position.tolist(),
            "sampled_orders": self._sort.sampled_orders,
        }
        estimate = self._estimated_log_z
        log_z = {} if estimate is None else {"log_z": asdict(estimate)}
        return super().state() | {"position_weights": weights} | log_z

    @staticmethod
    def _saved_sort(state: dict[str, Any]) -> PositionWeights:
        saved = state["position_weights"]
        return PositionWeights(
            saved["sort"], frozen(saved["matrix"], float), saved["sampled_orders"]
        )

    # The normaliser

    def is_normalised_exactly(self) -> bool:
        return normaliser.is_exact(len(self._items), self._flat)

    @property
    def _normaliser(self) -> normaliser.Normaliser:
        return self._remember(
            "Z", lambda: normaliser.exact_normaliser(self._position, self._scores)
        )

    def _log_z(self) -> LogEstimate:
        if self.is_normalised_exactly():
            return LogEstimate(self._normaliser.log_z, 0.0, np.inf, True)
        return self._estimated_log_z or self._remember(
            "log Z", lambda: estimate_log_z(self._position, self._scores, np.random.default_rng(0))
        )

    def _log_z_gradient(self) -> Array:
        return self._pull_back(self._normaliser.pair_sums(self._position))

    # Probabilities

    def _takes_tops(self) -> bool:
        size = len(self._items)
        return size > normaliser.LISTED_ITEMS and normaliser.is_exact(size, self._flat)

    def _sums_tops(self, data: Rows) -> bool:
        """Return whether the sample has top-k rows that the normaliser should sum."""
        return self._takes_tops() and bool((data.below & (data.lengths < data.size)).any())

    def _list_costs(self, unranked: Array) -> Array:
        """With position weights, a list has a cell for each way to fill the middle block."""
        cells = np.minimum(unranked**2, 0 if self._flat else 36)
        return (1 + cells) * self._row_cost()

    def _fixed_cost(self, data: Rows) -> float:
        size = len(self._items)
        if not self._flat and size > normaliser.LISTED_ITEMS:
            return 1e6 + math.factorial(min(size, 20))
        return 1e5 + 10.0 * size * 2.0 ** min(size, 20)

    def _evaluate_tops(self, data: Rows) -> tuple[Array, Callable[[Array], Array]]:
        """Return the log-probabilities of top-k rows, and their weighted gradient in L."""
        if not self._flat:
            lists = data.remember("lists", lambda: normaliser.Beginnings(data.filled, data.lengths))
            return normaliser.ByHeads(self._position, self._scores, lists).beginnings()
        sums, sets = subsets.SubsetSums(self._scores), _unranked(data)

        def table(weights: Array) -> Array:
            return data.with_weights(weights).precedences + sums.left_out_gradient(sets, weights)

        return sums.placed_scores(data.orders, data.lengths) + sums.left_out(sets), table

    def _evaluate(self, data: Rows) -> Evaluation:
        if not data.complete.all():
            logs, table = self._evaluate_tops(data)
            return logs, lambda weights: self._pull_back(table(weights))

        def gradient(weights: Array) -> Array:
            seen = self._score_gradient(data.orders, weights)
            return seen - weights.sum() * self._log_z_gradient()

        return self._log_scores(data.orders) - self._log_z().value, gradient

    def _statistic(self, data: Rows) -> Array:
        """Return the table through which complete rankings enter the likelihood."""
        return pair_sums(data.orders, data.weights, self._position, data.size)

    def _objective_of_tops(self, data: Rows) -> Objective:
        """With flat weights, top-k lists count only by their pairs and the sets they leave out."""
        totals = np.bincount(_unranked(data), data.weights)
        sets = np.flatnonzero(totals)

        def objective(other: PairScored) -> tuple[float, Array]:
            sums = subsets.SubsetSums(other._scores)
            value = (data.precedences * sums.shifted).sum() + totals[sets] @ sums.left_out(sets)
            table = data.precedences + sums.left_out_gradient(sets, totals[sets])
            return float(value), other._pull_back(table)

        return objective

    def _objective(self, data: Rows) -> Objective:
        if self._flat and data.top.all() and self._sums_tops(data):
            return self._objective_of_tops(data)
        if not data.complete.all():
            return super()._objective(data)
        table = self._statistic(data)

        def objective(other: PairScored) -> tuple[float, Array]:
            value = (table * other._scores).sum() - data.n * other._log_z().value
            return float(value), other._pull_back(table) - data.n * other._log_z_gradient()

        return objective

    def _is_global_maximum(self, data: Rows, ridge: float) -> bool:
        return bool(data.complete.all())

    def _has_finite_maximum(self, data: Rows, ridged: bool) -> bool | None:
        """A theta of a centre runs away just where no ranking goes against it."""
        if self.centre_codes is None:
            return super()._has_finite_maximum(data, ridged)
        inverted = bool(self._pull_back(data.precedences).all())
        return inverted if inverted or data.complete.all() else None

    def _has_quick_information(self, data: Rows, patience: float) -> bool:
        if patience >= 1 and not data.complete.all():
            return True
        quick = self.layout.size * self._fixed_cost(data) < effort.DIFFERENCING * patience
        return quick or self._information(data) is not None

    def _draw_chains(
        self, n: int, rng: np.random.Generator, thinned: bool = True
    ) -> tuple[Array, chains.Mixing]:
        size, sweeps = len(self._items), effort.DRAWING / self._walk_cost()
        return chains.sample_chains(lambda x: self._walk(x, rng), size, n, sweeps, rng, thinned)

    def _survey(self) -> tuple[Marginals, bool]:
        """Return simulated marginals, and whether their chains mixed. One run serves for both."""

        def run() -> tuple[Marginals, bool]:
            n = effort.affordable(effort.STEP / 2, self._walk_cost(), 1, 1 << 16)
            orders, mixing = self._draw_chains(n, np.random.default_rng(0), thinned=False)
            effective = mixing.effective_size if mixing.converged else 1
            return simulated_marginals(orders, effective), mixing.converged

        return self._remember("survey", run)

    def draw(self, n: int, rng: np.random.Generator) -> Array:
        if self.is_normalised_exactly():
            return self._normaliser.sample(n, rng)
        return self._draw_chains(n, rng)[0]

    def _draw_checked(
        self, n: int, rng: np.random.Generator
    ) -> tuple[Array, tuple[str, ...], tuple[str, ...]]:
        if self.is_normalised_exactly():
            return super()._draw_checked(n, rng)
        orders, mixing = self._draw_chains(n, rng)
        note = (
            f"Drawn from {chains.CHAINS} Markov chains: R-hat {mixing.r_hat:.3f}, effective "
            f"sample size {mixing.effective_size:,.0f}."
        )
        warning = (
            f"The Markov chains have not converged (R-hat {mixing.r_hat:.2f}), so these draws "
            "may not follow the model. It has modes that the chains rarely leave."
        )
        return orders, (note,), () if mixing.converged else (warning,)

    def _marginals_cost(self) -> float:
        if not self.is_normalised_exactly():
            return np.inf
        size = len(self._items)
        return 3e5 + (20.0 * size * 2.0**size if self._flat else 2.0 * math.factorial(size))

    def _compute_marginals(self) -> Marginals:
        if self.is_normalised_exactly():
            pairs = self._normaliser.pair_sums(flat_weights(len(self._items)))
            return Marginals(pairs.clip(0, 1), self._normaliser.ranks().clip(0, 1))
        return self._survey()[0]

    # Monte Carlo

    def _log_scores(self, orders: Array) -> Array:
        return ordering_scores(orders, self._position, self._scores)

    def _score_gradient(self, orders: Array, weights: Array) -> Array:
        return self._pull_back(pair_sums(orders, weights, self._position, len(self._items)))

    def _features(self, orders: Array) -> Array:
        parts = np.array_split(orders, math.ceil(orders.size * orders.shape[1] / 2e6))
        return np.concatenate(
            [self._pull_back(pair_tables(x, self._position)) for x in parts if len(x)]
        )

    def _walk(
        self, states: Array, rng: np.random.Generator, levels: Array | None = None, beta: float = 1
    ) -> None:
        gibbs = self._remember("gibbs", lambda: chains.Gibbs(self._position, self._scores))
        gibbs.sweep(states, rng, levels, beta)

    def _features_cost(self) -> float:
        return self._row_cost()

    def _walk_cost(self) -> float:
        return effort.sweep_cost(len(self._items), not self._flat)
