"""The posterior of a model with a centre: moves of the centre, and slices of the rest, in turn."""

from __future__ import annotations

import copy
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from noisyrank.data.arrays import Array, Seed
from noisyrank.inference.mcmc import GibbsChain, Plan, Sampled, gibbs
from noisyrank.inference.prior import Prior
from noisyrank.inference.problem import Problem

PLACES = "place"  # among the extras of the result
_SCOUTS, _COOLING, _SETTLING = 4, 40, 8  # the last two in iterations
_GOOD = 10.0  # nats below the best scout


class CentredProblem(Problem):
    """A problem whose parameters, all at least 0, go with a centre that has a uniform prior.

    A move replaces attributes and changes none in place, so a shallow copy is a chain of its own.
    """

    @abstractmethod
    def conditional(self) -> Callable[[Array], float]:
        """Return the log-likelihood as a function of the parameters, at the present centre."""

    @abstractmethod
    def move(self, x: Array, prior: Prior, heat: float, rng: np.random.Generator) -> Array:
        """Move the centre, keeping ``prior * likelihood**heat``. Return the parameters after it."""

    @abstractmethod
    def iteration_cost(self, iterations: int) -> float:
        """Return the rough nanoseconds of one of so many iterations."""

    @abstractmethod
    def record(self, x: Array) -> tuple[Array, Array]:
        """Return the parameters in an order that all centres share, and each item's place."""


def slice_sweep(
    likelihood: Callable[[Array], float],
    prior: Prior,
    x: Array,
    widths: Array,
    rng: np.random.Generator,
) -> tuple[Array, float]:
    """Draw each parameter given the others, and return them with their log-likelihood.

    A bracket is laid at random around the entry, and shrunk until a uniform point of it lies above
    a uniform share of the present density (Neal 2003, Annals of Statistics 31, 705-767).
    """
    x, value = x.copy(), likelihood(x)
    for i, (width, precision) in enumerate(zip(widths, prior.precision, strict=True)):
        old, span = float(x[i]), width * 10 ** rng.random()
        level, low = value - precision * old**2 / 2 - rng.exponential(), old - span * rng.random()
        low, high = max(low, 0.0), low + span
        while True:
            x[i] = new = low + (high - low) * rng.random()
            if (value := likelihood(x)) - precision * new**2 / 2 >= level or high - low < 1e-12:
                break
            low, high = (new, high) if new < old else (low, new)
    return x, value


class _CentreChain(GibbsChain):
    """One chain's state: its own copy of the problem, which holds the centre, and parameters."""

    def __init__(
        self, problem: CentredProblem, prior: Prior, x: Array, rng: np.random.Generator
    ) -> None:
        self._problem, self._prior, self._rng = copy.copy(problem), prior, rng
        self._x, self._widths = x, 4 * (problem.curvature(x) + prior.precision) ** -0.5
        self.trace = []

    def cool(self) -> None:
        """Forget the centre, and find one again as the likelihood is brought in by degrees."""
        for heat in np.geomspace(0.02 / self._problem.weights.sum(), 1, _COOLING):
            self._x = self._problem.move(self._x, self._prior, heat, self._rng)

    def run(self, iterations: int) -> list[Array]:
        """Return a row for each iteration: the parameters, the places and the log-likelihood."""
        problem, prior, rng, records = self._problem, self._prior, self._rng, []
        for _ in range(iterations):
            moved = problem.move(self._x, prior, 1.0, rng)
            self._x, value = slice_sweep(problem.conditional(), prior, moved, self._widths, rng)
            records.append(np.concatenate([*problem.record(self._x), [value]]))
        return records

    def run_on(self, plan: Plan) -> None:
        self.trace += self.run(plan.iterations - len(self.trace))


def _warmed_up(
    problem: CentredProblem, prior: Prior, x: Array, plan: Plan, number: int, seed: Seed
) -> _CentreChain:
    """Start the first chain from the fitted centre, and others from the farthest good scout.

    R-hat can show a second mode only if a chain starts there.
    """
    rng = np.random.default_rng(seed)
    chain = _CentreChain(problem, prior, x, rng)
    if number:
        scouts, ends = [_CentreChain(problem, prior, x, rng) for _ in range(_SCOUTS)], []
        for scout in scouts:
            scout.cool()
            end = scout.run(_SETTLING)[-1]
            ends.append((end[-1], np.abs(end[len(x) : -1] - problem.record(x)[1]).sum()))
        values, distances = np.transpose(ends)
        chain = scouts[np.where(values > values.max() - _GOOD, distances, -1).argmax()]
    chain.run(plan.warm_up // 2)
    return chain


def sample_centre(
    problem: CentredProblem, prior: Prior, start: Array, plan: Plan, rng: Seed, jobs: int
) -> Sampled:
    """Return draws of the parameters, with every item's place in the centre among the extras."""
    begin = partial(_warmed_up, problem, prior, start)
    sampled = gibbs(begin, plan, problem.iteration_cost(plan.iterations), rng, jobs)[0]
    draws, places = sampled.draws[:, : len(start)], sampled.draws[:, len(start) : -1].astype(int)
    return replace(sampled, draws=draws, extras={PLACES: (places, {})})
