"""The posterior of a model with a centre: moves of the centre, and slices of the rest, in turn."""

from __future__ import annotations

import copy
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from noisyrank import parallel
from noisyrank.data.arrays import Array, Seed
from noisyrank.inference.mcmc import CHAINS, Plan, Sampled, converged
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


class _CentreChain:
    """One chain's state: its own copy of the problem, which holds the centre, and parameters."""

    def __init__(
        self, problem: CentredProblem, prior: Prior, x: Array, rng: np.random.Generator
    ) -> None:
        self._problem, self._prior, self._rng = copy.copy(problem), prior, rng
        self._x, self._widths = x, 4 * (problem.curvature(x) + prior.precision) ** -0.5

    def cool(self) -> None:
        """Forget the centre, and find one again as the likelihood is brought in by degrees."""
        for heat in np.geomspace(0.02 / self._problem.weights.sum(), 1, _COOLING):
            self._x = self._problem.move(self._x, self._prior, heat, self._rng)

    def run(self, iterations: int) -> tuple[Array, ...]:
        """Return each iteration's parameters, places and log-likelihood."""
        problem, prior, rng, records = self._problem, self._prior, self._rng, []
        for _ in range(iterations):
            moved = problem.move(self._x, prior, 1.0, rng)
            self._x, value = slice_sweep(problem.conditional(), prior, moved, self._widths, rng)
            records.append((*problem.record(self._x), value))
        return tuple(map(np.array, zip(*records, strict=True)))


def _run_chain(
    problem: CentredProblem, prior: Prior, x: Array, plan: Plan, origin: tuple[int, Seed]
) -> tuple[Array, ...]:
    """Run the first chain from the fitted centre, and others from the farthest good one of scouts.

    R-hat can show a second mode only if a chain starts there.
    """
    number, rng = origin[0], np.random.default_rng(origin[1])
    chain = _CentreChain(problem, prior, x, rng)
    if number:
        scouts, ends = [_CentreChain(problem, prior, x, rng) for _ in range(_SCOUTS)], []
        for scout in scouts:
            scout.cool()
            _, places, values = scout.run(_SETTLING)
            ends.append((values[-1], np.abs(places[-1] - problem.record(x)[1]).sum()))
        values, distances = np.transpose(ends)
        chain = scouts[np.where(values > values.max() - _GOOD, distances, -1).argmax()]
    chain.run(plan.warm_up // 2)
    return chain.run(plan.iterations)


def sample_centre(
    problem: CentredProblem, prior: Prior, start: Array, plan: Plan, rng: Seed, jobs: int
) -> Sampled:
    """Return draws of the parameters, with every item's place in the centre among the extras."""

    def run(plan: Plan) -> tuple[Sampled, Array]:
        origins = list(enumerate(parallel.seeds(rng, CHAINS)))
        chain = partial(_run_chain, problem, prior, start)
        chains = plan.run(chain, origins, problem.iteration_cost(plan.iterations), jobs)
        parameters, places, values = map(np.array, zip(*chains, strict=True))
        watched = np.concatenate([places, values[:, :, None]], axis=2)
        return Sampled.of(plan, parameters, watched), plan.interleaved(places)

    sampled, places = converged(run, plan)
    return replace(sampled, extras={PLACES: (places, {})})
