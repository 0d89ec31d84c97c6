"""Partial pooling: each group's parameters are normal around those of a population.

Group g has the parameters m + d[g]. The deviations d are 0 for the parameters that all groups
share, and otherwise have the standard deviation s times the parameter's `unit`.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from noisyrank.data.arrays import Array
from noisyrank.inference.layout import Block, Layout
from noisyrank.inference.learning import sensitivity
from noisyrank.inference.maxima import maximum
from noisyrank.inference.prior import Prior, Spread
from noisyrank.inference.problem import Maximum, Problem
from noisyrank.inference.solvers import Dense, Solver

DEVIATION = "deviation"
MOST_ENTRIES = 2 * 10**7  # groups times parameters squared


class GroupedLikelihood(Protocol):
    """A likelihood in which each group has a row of parameters."""

    n_groups: int
    weights: Array

    def evaluate(self, x: Array) -> tuple[Array, Array]:
        """Return each group's log-likelihood and its gradient."""

    def information(self, x: Array) -> Array:
        """Return each group's information matrix."""


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """The model: a likelihood, the prior of m, and which parameters vary between the groups."""

    likelihood: GroupedLikelihood
    layout: Layout
    prior: Prior
    unit: Array


@dataclass(frozen=True, eq=False)
class Pooled:
    """The means and covariances of the population's parameters, and of each group's."""

    mean: Array
    mean_covariance: Array
    values: Array
    covariances: Array
    spread: float  # s
    tastes: Array  # the covariance of the deviations
    converged: bool = True


class Arrow(Solver):
    """The information of m and d, in which the groups are linked only through m.

    With A[g] a group's information and P the precision of its deviations, those have the covariance
    ``W[g] = (A[g] + P)**-1`` given m. Once they are integrated out, the information about m is
    ``M = sum(A[g] - A[g] W[g] A[g])``, plus its prior's.
    """

    def __init__(self, information: Array, varies: Array, precision: Array, of_mean: Array) -> None:
        self._varies, self._cross = varies, information[:, varies]
        self._blocks = self._cross[:, :, varies] + np.diag(precision)
        self.within = np.linalg.inv(self._blocks)
        self.follows = -self.within @ self._cross  # how the mode of each d[g] moves with m
        lost = np.tensordot(self._cross, self.follows, ((0, 1), (0, 1)))
        self.about_mean = Dense(information.sum(axis=0) + lost + of_mean)

    def solve(self, target: Array, tolerance: float = 0.0) -> Array:
        size = self._cross.shape[2]
        of_groups = target[size:].reshape(len(self._cross), -1)
        mean = self.about_mean.solve(target[:size] + np.tensordot(of_groups, self.follows, 2))
        deviations = (self.within @ of_groups[:, :, None])[:, :, 0] + self.follows @ mean
        return np.append(mean, deviations)

    @property
    def log_det(self) -> float:
        return float(np.linalg.slogdet(self._blocks)[1].sum()) + self.about_mean.log_det


class Deviations(Problem):
    """A hierarchy as a problem. Its parameters are m, and then each group's deviations."""

    analytic = newton = True

    def __init__(self, alone: Maximum, likelihood: GroupedLikelihood, unit: Array) -> None:
        """`alone` is the finite maximum without deviations, whose prior becomes that of m."""
        self.model = model = Hierarchy(likelihood, alone.problem.layout, alone.prior, unit)
        self.weights, self._held_terms = likelihood.weights, alone.held
        self._varies, count = np.flatnonzero(unit), likelihood.n_groups
        entries = np.broadcast_to("", count * len(self._varies))
        self.layout = Layout([*model.layout.blocks, Block(DEVIATION, entries)])  # type: ignore[arg-type]
        self.sizes = np.append(alone.problem.sizes, np.tile(1 / unit[self._varies], count))

    def learned(self, spreads: Sequence[Spread] = ()) -> Maximum:
        """Return the maximum, with these spreads of the deviations or else one for them all."""
        of_mean, extra = self.model.prior, self.layout.size - self.model.layout.size
        spreads = spreads or [replace(self.spread(DEVIATION), theta=np.zeros(1))]
        fixed = np.append(of_mean.fixed, np.zeros(extra))
        best = maximum(self, Prior(fixed, spreads=(*spreads, *of_mean.spreads)))
        return replace(best, held=self._held_terms)

    def by_group(self, x: Array) -> Array:
        """Return each group's parameters, ``m + d[g]``, as a row."""
        size = self.model.layout.size
        values = np.tile(x[:size], (self.model.likelihood.n_groups, 1))
        values[:, self._varies] += x[size:].reshape(len(values), -1)
        return values

    def logs(self, x: Array) -> Array:
        return self.model.likelihood.evaluate(self.by_group(x))[0]

    def _gathered(self, gradients: Array) -> Array:
        return np.append(gradients.sum(axis=0), gradients[:, self._varies])

    def objective(self, x: Array) -> tuple[float, Array]:
        logs, gradients = self.model.likelihood.evaluate(self.by_group(x))
        return float(logs.sum()), self._gathered(gradients)

    def reach(self, step: Array) -> float:
        return float(np.abs(step * self.sizes).max())

    def solver(self, x: Array, prior: Prior) -> Arrow:
        layout, varies = self.model.layout, self._varies
        of_mean, of_group = np.split(prior.precision[: layout.size + len(varies)], [layout.size])
        coupled = 0.0 if prior.coupling is None else prior.coupling[: layout.size, : layout.size]
        pins = layout.same_set() * (self.sizes[: layout.size] ** 2 * (of_mean == 0))
        information = self.model.likelihood.information(self.by_group(x))
        return Arrow(information, varies, of_group, np.diag(of_mean) + coupled + pins)

    def _skew(self, x: Array, arrow: Arrow) -> Array:
        """Return the step from the mode to the mean, to first order.

        It is Newton's step with the gradient averaged over each group's normal approximation, here
        at one standard deviation along each of its axes. Where answers are nearly separable that
        overshoots, so no group, nor the population, moves by more than half a standard deviation.
        """
        values, roots = self.by_group(x), np.linalg.cholesky(arrow.within)
        evaluate, bends = self.model.likelihood.evaluate, np.zeros(())
        at_mode, step = evaluate(values)[1], np.zeros_like(values)
        for axis in range(len(self._varies)):
            step[:, self._varies] = roots[:, :, axis]
            bends = bends + (evaluate(values + step)[1] + evaluate(values - step)[1]) / 2 - at_mode
        step, (of_mean, of_groups) = arrow.solve(self._gathered(bends)), self._covariances(arrow)
        moves = np.vstack([step[: len(of_mean)], self.by_group(step)])
        errors = np.sqrt(np.vstack([of_mean.diagonal(), of_groups.diagonal(axis1=1, axis2=2)]))
        moves /= np.maximum(2 * np.abs(moves / errors).max(axis=1, keepdims=True), 1)
        return np.append(moves[0], (moves[1:] - moves[0])[:, self._varies])

    def _covariances(self, arrow: Arrow) -> tuple[Array, Array]:
        """Return the covariance of m, and that of each group's parameters."""
        size, varies = self.model.layout.size, self._varies
        of_mean = np.array([arrow.about_mean.solve(unit) for unit in np.eye(size)])
        follows = np.tile(np.eye(size), (len(arrow.within), 1, 1))
        follows[:, varies] += arrow.follows
        covariances = follows @ of_mean @ follows.mT
        covariances[:, varies[:, None], varies] += arrow.within
        return of_mean, covariances

    def pooled(self, best: Maximum) -> Pooled:
        """Return the means, with covariances that include the doubt about m and about s."""
        size, prior = self.model.layout.size, best.prior
        x = best.point + self._skew(best.point, self.solver(best.point, prior))
        arrow = self.solver(x, prior)
        of_mean, covariances = self._covariances(arrow)
        for shift in sensitivity(x, prior, arrow):
            moves = self.by_group(shift)
            covariances += moves[:, None] * moves[..., None]
            of_mean += np.outer(shift[:size], shift[:size])
        spread = float(np.exp(prior.theta[0]))
        tastes = np.diag((spread * self.model.unit) ** 2)
        values = self.by_group(x)
        return Pooled(x[:size], of_mean, values, covariances, spread, tastes, best.converged)
