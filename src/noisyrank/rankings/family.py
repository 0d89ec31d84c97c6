"""What a distribution must tell to be fitted. Only `_uniform` has no default."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np

from noisyrank.data.arrays import Array
from noisyrank.inference.problem import Product, derivatives
from noisyrank.rankings.distribution import Distribution
from noisyrank.rankings.likelihood import Evaluation, Likelihood
from noisyrank.rankings.rows import Rows

Objective: TypeAlias = Callable[[Any], tuple[float, Array]]

NO_WEIGHTS = np.empty(0)


@dataclass(frozen=True)
class Starts:
    """Where to begin a fit. `proven` says that the best centre or tree is among the starts."""

    distributions: Sequence[Family]
    proven: bool = True
    unique: bool = True
    searched: bool = False  # whether a search for the structure has already been made
    warnings: tuple[str, ...] = ()


class Family(Distribution):
    """A distribution that stands for all those with other parameters, among which a fit chooses."""

    _evaluations: ClassVar[int] = 30  # of the likelihood, in a usual fit
    _simulated_unasked: ClassVar[bool] = True  # whether `compare` tries it where it is not exact
    _drawn_slopes: ClassVar[range] = range(0)  # the sizes at which draws give preferences' errors

    @classmethod
    @abstractmethod
    def _uniform(cls, items: tuple[str, ...], sort: Any) -> Self:
        """Return the member of the family under which all orderings are equally likely."""

    def renamed(self, items: tuple[str, ...]) -> Self:
        other = self.at(self.vector)
        other._items = items
        return other

    def _starts(self, data: Rows, time_limit: float) -> Starts:
        return Starts([self])

    def _objective(self, data: Rows) -> Objective:
        """Return the function from a member of the family to its log-likelihood and gradient."""
        likelihood = Likelihood.of(self, data)

        def objective(distribution: Family) -> tuple[float, Array]:
            logs, gradient = likelihood.evaluate(distribution)
            return float(logs @ data.weights), gradient(data.weights)

        return objective

    def _curvature(self, data: Rows) -> Array:
        """Return a guess at the information: its diagonal, or a matrix if nothing is bounded."""
        return np.full(len(self.vector), data.n / 4)

    def _information(self, data: Rows) -> Array | None:
        """Return minus the log-likelihood's second derivatives, if the family has a formula."""
        return None

    def _product(self, data: Rows) -> Product | None:
        """Return what multiplies a vector by the information, if the family has a quick way."""
        return None

    def _has_quick_information(self, data: Rows, patience: float) -> bool:
        """Return whether the exact information takes at most this share of the usual wait."""
        return True

    def _row_scores(self, data: Rows) -> Any:
        """Return the gradient of each row's log-probability, if the family has a formula."""
        return None

    def _is_global_maximum(self, data: Rows, ridge: float) -> bool:
        """Return whether this stationary point is proven the best for its structure."""
        return False

    def _has_finite_maximum(self, data: Rows, ridged: bool) -> bool | None:
        """Return whether the likelihood has a maximum, with a ridge or not; None to try it."""
        return ridged or None

    # For a fit by Monte Carlo

    def _is_dear(self, data: Rows) -> bool:
        """Return whether the normaliser takes so long that chains should start an exact fit."""
        return False

    def _log_z_gradient(self) -> Array:
        return np.zeros(len(self.vector))

    def _score_gradient(self, orders: Array, weights: Array) -> Array:
        """Return the gradient of the weighted sum of the orderings' scores."""
        return self._evaluate(Rows.of_orderings(self._items, orders, weights))[1](weights)

    def _features(self, orders: Array) -> Array:
        """Return the gradient of each ordering's score."""
        return derivatives(lambda x: self.at(x)._log_scores(orders), self.vector)

    def _features_cost(self) -> float:
        return len(self.vector) * self._row_cost()


class SinglePass(Family):
    """A family whose kernel finds the gradient in the same pass as the log-probabilities."""

    @abstractmethod
    def _pass(self, data: Rows, weights: Array) -> tuple[Array, Array]:
        """Return the rows' log-probabilities and, unless there are `NO_WEIGHTS`, the gradient."""

    def _evaluate(self, data: Rows) -> Evaluation:
        return self._pass(data, NO_WEIGHTS)[0], lambda weights: self._pass(data, weights)[1]

    def _score_gradient(self, orders: Array, weights: Array) -> Array:
        return self._pass(Rows.of_orderings(self._items, orders, weights), weights)[1]

    def _objective(self, data: Rows) -> Objective:
        if not self._handles(data).all():
            return super()._objective(data)

        def objective(other: SinglePass) -> tuple[float, Array]:
            logs, gradient = other._pass(data, data.weights)
            return float(logs @ data.weights), gradient

        return objective
