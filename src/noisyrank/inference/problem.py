"""A model bound to data. It is all that optimisers, errors and samplers know of either."""

from __future__ import annotations

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from noisyrank.data.arrays import Array, Seed
from noisyrank.data.units import Units
from noisyrank.inference.layout import Layout
from noisyrank.inference.prior import Prior, Spread
from noisyrank.inference.resample import HeldOut
from noisyrank.inference.solvers import Banded, Dense, Iterative, Solver

DENSE = 2002
"""The most parameters whose information is formed: 2,000 items, a side's advantage and ties."""
_FORMED_PATHS = 400  # the same under a banded prior, for which iteration is quick
_USUAL_EVALUATIONS = 30  # of the objective, or work worth as much, in one search

Product = Callable[[Array], Array]


@dataclass(frozen=True, eq=False)
class Maximum:
    """Where a search ended, the log-posterior there, and whether that is a stationary point."""

    point: Array
    value: float
    converged: bool
    problem: Problem  # with the centre or tree that was found, if it has one
    prior: Prior  # as used: with what was learned, and with the fallback if that was needed
    drift: Array | None = None  # the last step of Newton's method, if it did not converge
    held: frozenset[str] = frozenset()  # the terms that needed the fallback
    warnings: tuple[str, ...] = ()


def derivatives(function: Callable[[Array], Array], x: Array, step: float = 1e-5) -> Array:
    """Return ``(f(x + h) - f(x - h)) / 2h``, with a column per entry of `x`."""
    columns = [function(x + shift) - function(x - shift) for shift in step * np.eye(len(x))]
    return np.column_stack(columns) / (2 * step)


class Problem(ABC):
    """The log-likelihood ``sum(weights * logs(x))`` of parameters `x`, over distinct rows.

    A problem gives `logs` and `objective`. The rest have general defaults, which it replaces
    where it knows better.
    """

    layout: Layout
    weights: Array  # per row
    analytic = False  # whether `information` is exact to rounding
    newton = False  # whether it, or its `product`, is also cheap enough for every step of a search
    by_likelihood = True  # False if `search` is a method of its own, which has no errors
    quasi = False  # whether the outcomes vary less than the likelihood says, as half wins do
    formed = DENSE  # the most parameters for which a solve forms the information
    found: Array | None = None  # a maximum that is known already, from which a refit starts
    _last_held: tuple[Any, ...] = ()

    @abstractmethod
    def logs(self, x: Array) -> Array:
        """Return the log-likelihood of each row."""

    @abstractmethod
    def objective(self, x: Array) -> tuple[float, Array]:
        """Return the log-likelihood and its gradient."""

    # Other data

    def reweighted(self, weights: Array) -> Self:
        """Return the problem of a bootstrap sample, a split or a component of a mixture."""
        other = copy.copy(self)
        other.weights = weights
        return other

    def simulated(self, x: Array, rng: np.random.Generator) -> Self:
        """Return the same questions, with answers that are drawn from the model at `x`."""
        raise NotImplementedError

    def undetermined(self, sample: Self) -> Array:
        """Return which parameters a reweighted sample no longer ties to the others."""
        return np.zeros(self.layout.size, dtype=bool)

    def replicate(self, best: Maximum) -> Array:
        """Return what a bootstrap keeps of the maximum of one sample."""
        return np.where(self.undetermined(best.problem), np.nan, best.point)

    def held_out(self, x: Array, test: Array, rng: np.random.Generator) -> HeldOut:
        """Return the log-probability of the rows that have `test` weight."""
        with np.errstate(all="ignore"):
            return HeldOut(np.where(test > 0, self.logs(x), 0.0))

    # Derivatives

    def scores(self, x: Array) -> Any:
        """Return the gradient of each row's log-likelihood, as a dense or sparse matrix."""
        return derivatives(self.logs, x)

    def information(self, x: Array) -> Array:
        """Return minus the log-likelihood's matrix of second derivatives."""
        slopes = derivatives(lambda point: self.objective(point)[1], x, 1e-4)
        return -(slopes + slopes.T) / 2

    def curvature(self, x: Array) -> Array:
        """Return a guess at the information: its diagonal, or a matrix if nothing is bounded."""
        return np.full(len(x), self.weights.sum() / 4)

    def product(self, x: Array) -> Product:
        """Return the function that multiplies a vector by the information, without forming it."""
        return partial(self._difference, x, self.objective(x)[1])

    def _difference(self, x: Array, gradient: Array, direction: Array) -> Array:
        step = 1e-6 / max(self.reach(direction), 1e-100)
        return (gradient - self.objective(x + step * direction)[1]) / step

    def solver(self, x: Array, prior: Prior) -> Solver:
        """Return the way to solve with the information plus the prior's precision."""
        formed = min(self.formed, _FORMED_PATHS) if prior.has_paths else self.formed
        if self.layout.size <= formed:
            return Dense(self.information(x) + self._held(prior))
        return self.iterative(x, prior)

    def iterative(self, x: Array, prior: Prior) -> Iterative:
        """Return the `solver` that forms nothing."""
        guess = self.curvature(x)
        diagonal = (guess if guess.ndim == 1 else guess.diagonal()) + prior.precision
        banded = Banded(np.where(diagonal > 0, diagonal, 1.0), prior.coupling)
        free = np.flatnonzero((prior.precision == 0) & (self.layout.sets >= 0))
        sets, typical = self.layout.sets[free], self.weights.sum() / len(x)
        pin = free, sets, typical * self.sizes[free] ** 2 / np.bincount(sets)[sets]
        return Iterative(partial(self._times, self.product(x), prior, pin), banded, self.layout)

    def _times(
        self, product: Product, prior: Prior, pin: tuple[Array, ...], direction: Array
    ) -> Array:
        image = product(direction) + prior.times(direction)
        entries, sets, values = pin
        image[entries] += values * np.bincount(sets, direction[entries])[sets]
        return image

    def _held(self, prior: Prior) -> Array:
        """Return Q, plus what holds still each set that can shift, unseen by any contrast.

        The last one is kept, since every step of a search and every replicate asks for it.
        """
        if self._last_held[:2] != (prior, self.layout):
            pins = self.layout.same_set() * (self.sizes**2 * (prior.precision == 0))
            self._last_held = prior, self.layout, prior.dense() + pins
        return self._last_held[2]

    # Scales and costs

    @cached_property
    def sizes(self) -> Array:
        """The log-odds that one unit of each parameter typically stands for."""
        return np.ones(self.layout.size)

    def reach(self, step: Array) -> float:
        """Return the most that a step in the parameters changes any log-odds."""
        return float(np.abs(step).max())

    @property
    def cost(self) -> float:
        """The rough nanoseconds of one call of `objective`."""
        return 5e4 + 30.0 * len(self.weights)

    @property
    def search_cost(self) -> float:
        """The rough nanoseconds of finding the maximum."""
        return _USUAL_EVALUATIONS * self.cost

    def witnesses(self, units: Units) -> Array:
        """Return the number of independent individuals whose answers bear on each parameter."""
        return np.full(self.layout.size, units.size)

    # Finding the maximum

    def spread(self, term: str) -> Spread:
        """Return a prior to learn for one of the layout's terms, in the units of its effects."""
        entries = np.flatnonzero(self.layout.terms == term)
        return Spread(term, entries, 1 / self.sizes[entries])

    def unbounded(self) -> frozenset[str]:
        """Return the terms that are known to have no single finite maximum without a prior."""
        return frozenset()

    def stretched(self, x: Array) -> frozenset[str]:
        """Return the terms whose maximum likelihood `x` is finite, but misleads."""
        return frozenset()

    def search(self, prior: Prior, start: Array | None, rng: Seed) -> Maximum | None:
        """Return the estimate, if a climb from the start can't find it, as for a centre."""
        return None
