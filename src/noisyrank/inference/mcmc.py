"""Posteriors by Markov chains: the samplers, and whether their chains can be trusted."""

from __future__ import annotations

import contextlib
import importlib.util
import math
import time
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
from scipy import special

from noisyrank import parallel
from noisyrank.data.arrays import Array, Seed
from noisyrank.data.units import Units
from noisyrank.errors import NoisyRankError, check_whole
from noisyrank.inference.covariance import DENSE, DenseCovariance, covariance, invert
from noisyrank.inference.draws import widening
from noisyrank.inference.estimates import Estimates
from noisyrank.inference.layout import Layout
from noisyrank.inference.optimise import log_posterior
from noisyrank.inference.prior import Prior
from noisyrank.inference.problem import Problem
from noisyrank.inference.resample import check_replicates

CHAINS, WARM_UP = 4, 200
_LEAST_ITERATIONS = 500  # a chain: fewer can't show whether it has mixed
_CONVERGED, _ENOUGH = 1.01, 400  # the largest R-hat, and the least effective sample size
_MIXED = 1.1  # the R-hat above which a saved posterior has no intervals
_ACCEPTANCES = (0.8, 0.95, 0.99)  # that the No-U-Turn sampler aims at, in each attempt
_RARE_DIVERGENCES = 0.001  # the share of the paths that may diverge with the smallest steps
_LONGEST = 30 * 60e9  # nanoseconds
_MOST_STRETCH = 64

T = TypeVar("T")


def evenly(length: int, count: int) -> Array:
    """Return `count` of the places up to `length`, evenly spaced from the first."""
    return np.arange(count) * length // max(count, 1)


@dataclass(frozen=True)
class Plan:
    """How long each chain runs after its warm-up, and which of its iterations are kept."""

    draws: int
    attempt: int = 0
    stretch: float = 1  # how many times as long as at the first attempt the chains are

    @property
    def warm_up(self) -> int:
        return WARM_UP * 2**self.attempt

    @property
    def kept(self) -> int:
        return math.ceil(self.draws / CHAINS)

    @property
    def thin(self) -> int:
        return math.ceil(_LEAST_ITERATIONS / self.kept)

    @property
    def iterations(self) -> int:
        return math.ceil(self.stretch * self.kept * self.thin)

    def affordable(self, cost: float) -> bool:
        """Return whether the chains take under about half an hour, at this cost an iteration."""
        return CHAINS * (self.warm_up + self.iterations) * cost <= _LONGEST

    def run(
        self, chain: Callable[..., T], starts: Sequence[Any], cost: float, jobs: int
    ) -> list[T]:
        """Return ``chain(plan, start)`` for each start, at this nominal cost an iteration."""
        tasks, cost = [(self, start) for start in starts], (self.warm_up + self.iterations) * cost
        return parallel.run(chain, tasks, jobs=jobs, label="Chains", costs=cost)

    def interleaved(self, traces: Array) -> Array:
        """Return the draws from (chain, iteration, ...) traces, with the chains taking turns."""
        kept = traces[:, evenly(traces.shape[1], self.kept)].swapaxes(0, 1)
        return kept.reshape(-1, *traces.shape[2:])[: self.draws]


def check_draws(draws: int) -> Plan | None:
    """Return the plan for a user's number of draws, or None for 0."""
    if not check_replicates("--posterior", draws):
        return None
    return Plan(check_whole("--posterior", draws, CHAINS))


def r_hat_text(r_hat: float) -> str:
    """Chains that never meet have an R-hat without bound."""
    return f"{r_hat:.3f}" if r_hat <= 100 else "over 100"


@dataclass(frozen=True, eq=False)
class Sampled:
    """Draws of the parameters, with the worst diagnostics of anything that was watched."""

    draws: Array  # with the chains taking turns
    r_hat: float
    effective_size: float
    warnings: tuple[str, ...] = ()
    extras: dict[str, tuple[Array, dict[str, list[str]]]] = field(default_factory=dict)  # labelled
    divergences: int = 0

    @classmethod
    def of(cls, plan: Plan, traces: Array, **more: Any) -> Sampled:
        """Diagnose by rank-normalised split R-hat and bulk effective size (Vehtari et al. 2021)."""
        from arviz_stats.base import array_stats

        values = traces[:, :, np.ptp(traces, axis=(0, 1)) > 0]
        with np.errstate(all="ignore"):
            r_hat = np.fmax.reduce(array_stats.rhat(values, 0, 1), initial=1.0)
            size = np.fmin.reduce(array_stats.ess(values, 0, 1), initial=float(plan.draws))
        stuck = not values.size
        return cls(plan.interleaved(traces), np.inf if stuck else float(r_hat), float(size), **more)

    @property
    def mixed(self) -> bool:
        return self.r_hat <= _MIXED


def converged(
    run: Callable[[Plan], tuple[Sampled, T]], plan: Plan, *, runs_on: bool = False
) -> tuple[Sampled, T]:
    """Return the first of a sampler's attempts whose chains can be trusted, or raise.

    Each attempt warms up twice as long as the last, takes smaller steps if it can, and runs as much
    longer as the diagnostics ask for. It keeps the same number of draws. If a sampler `runs_on`
    from where it stopped, chains that have nearly converged are only made longer.
    """
    began = time.monotonic_ns()
    while True:
        sampled, rest = run(plan)
        resumed = runs_on and sampled.mixed
        last = plan.stretch >= _MOST_STRETCH or (
            plan.attempt == len(_ACCEPTANCES) - 1 and not resumed
        )
        shortfall = max(
            (sampled.r_hat - 1) / (_CONVERGED - 1),
            min(_ENOUGH, plan.draws) / max(sampled.effective_size, 1.0),
        )
        allowed = _RARE_DIVERGENCES * CHAINS * plan.iterations if last else 0
        if shortfall <= 1 and sampled.divergences <= allowed:
            return sampled, rest
        if resumed:
            longer, attempt = min(1.2 * shortfall, 2), plan.attempt
        else:
            longer = math.ceil(min(2 * shortfall, 8)) if shortfall > 1 else 1
            attempt = plan.attempt + 1
        if last or longer * (time.monotonic_ns() - began) > _LONGEST:
            raise NoisyRankError(_failure(sampled, plan))
        plan = replace(plan, attempt=attempt, stretch=min(plan.stretch * longer, _MOST_STRETCH))


class GibbsChain(ABC):
    """A chain that has warmed up. Its `trace` holds all that is watched, for each iteration."""

    trace: list[Array]

    @abstractmethod
    def run_on(self, plan: Plan) -> None:
        """Iterate until the trace has the plan's length."""


def _advanced(begin: Callable[..., GibbsChain], plan: Plan, origin: Any) -> GibbsChain:
    chain = origin if isinstance(origin, GibbsChain) else begin(plan, *origin)
    chain.run_on(plan)
    return chain


def gibbs(
    begin: Callable[[Plan, int, Seed], GibbsChain], plan: Plan, cost: float, rng: Seed, jobs: int
) -> tuple[Sampled, list[Any]]:
    """Return draws of the traces, and the chains, which `begin` makes from a number and a seed."""
    chains: list[Any] = []
    attempt = -1

    def run(plan: Plan) -> tuple[Sampled, list[Any]]:
        nonlocal chains, attempt
        if plan.attempt != attempt:
            chains, attempt = list(enumerate(parallel.seeds(rng, CHAINS))), plan.attempt
        chains = plan.run(partial(_advanced, begin), chains, cost, jobs)
        return Sampled.of(plan, np.array([chain.trace for chain in chains])), chains

    return converged(run, plan, runs_on=True)


def _failure(sampled: Sampled, plan: Plan) -> str:
    diverged = f", and {sampled.divergences:,} paths diverged" if sampled.divergences else ""
    return (
        f"--posterior failed: the chains did not converge in {plan.iterations:,} iterations each. "
        f"R-hat is {r_hat_text(sampled.r_hat)} and must be at most {_CONVERGED}; the draws are "
        f"worth {sampled.effective_size:,.0f} independent ones{diverged}. The data may leave the "
        "model open, or fit it in several ways. Use a simpler model, a smaller --prior-sd, or "
        "--bootstrap."
    )


def whitening(information: Array, layout: Layout) -> Array:
    """Return R, with a column for each free parameter, such that ``R @ R'`` is the covariance."""
    matrix, rank = invert(information, layout, analytic=True)[0], layout.n_free
    scale = np.sqrt(np.maximum(np.diag(matrix), 1e-300))
    values, axes = np.linalg.eigh(matrix / np.outer(scale, scale))
    return scale[:, None] * axes[:, -rank:] * np.sqrt(np.abs(values[-rank:]))


def _nuts_chain(
    problem: Problem, prior: Prior, mode: Array, root: Array, plan: Plan, seed: Seed
) -> tuple[Array, int]:
    """Return one chain's z, where ``x = mode + root @ z``, and its number of divergent paths."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)  # ArviZ announces its next version
        import nutpie.compiled_pyfunc

    posterior, size, rng = log_posterior(problem, prior), root.shape[1], np.random.default_rng(seed)
    start = 1.5 * rng.standard_normal((size,)) / max(1.0, (size / 20) ** 0.25)

    def density(z: Array) -> tuple[float, Array]:
        value, gradient = posterior(mode + root @ z)
        return value, gradient @ root

    density(start)  # whatever must be compiled is compiled here, where Ctrl-C gets through
    model = nutpie.compiled_pyfunc.from_pyfunc(
        size, lambda: density, lambda *_: lambda z: {"z": np.array(z)}, [np.dtype(float)],
        [(size,)], ["z"], make_initial_point_fn=lambda _: start.copy(),
    )  # fmt: skip
    sampler = nutpie.sample(
        model, draws=plan.iterations, tune=plan.warm_up, chains=1, cores=1,
        seed=int(rng.integers(2**62)), save_warmup=False, progress_bar=False, blocking=False,
        maxdepth=7 + plan.attempt, target_accept=_ACCEPTANCES[plan.attempt],
    )  # fmt: skip
    try:
        while True:
            with contextlib.suppress(TimeoutError):
                trace = sampler.wait(timeout=0.2)
                break
    except BaseException:
        sampler.cancel()
        raise
    return trace.posterior["z"].values[0], int(trace.sample_stats["diverging"].values.sum())


def check_sampler(plan: Plan, size: int) -> None:
    """Refuse at once if the sampler is not installed, or the draws of so many numbers won't fit."""
    if importlib.util.find_spec("nutpie") is None:
        raise NoisyRankError(
            "--posterior needs the sampler nutpie. Install noisyrank with its 'posterior' extra: "
            "in a clone, `pip install '.[posterior]'`."
        )
    check_replicates("--posterior", plan.draws, size)


def _path_cost(size: int, cost: float) -> float:
    return float(5 * size**0.25 * (cost + size**2))


def fits_sampler(size: int, cost: float, plan: Plan) -> bool:
    """Return whether a model is small enough, given the nanoseconds of one evaluation."""
    return size <= DENSE and plan.affordable(_path_cost(size, cost))


def sample(
    problem: Problem,
    prior: Prior,
    mode: Array,
    units: Units | None,
    plan: Plan,
    rng: Seed,
    jobs: int,
) -> Sampled:
    """Draw unbounded parameters by the No-U-Turn sampler, whitened by the curvature at the mode.

    The likelihood takes the rows as independent. Where the `units` are not, the draws are stretched
    about their mean to match the sandwich (Shaby 2014), and further for few clusters, so that
    their 95% intervals are as wide as those of Student's t.
    """
    root = whitening(problem.information(mode) + prior.dense(), problem.layout)
    chain, cost = (
        partial(_nuts_chain, problem, prior, mode, root),
        _path_cost(len(mode), problem.cost),
    )

    def run(plan: Plan) -> tuple[Sampled, Array]:
        chains = plan.run(chain, parallel.seeds(rng, CHAINS), cost, jobs)
        z, divergences = np.array([z for z, _ in chains]), sum(count for _, count in chains)
        return Sampled.of(plan, mode + z @ root.T, divergences=divergences), plan.interleaved(z)

    sampled, z = converged(run, plan)
    if units is None or not units.robust:
        return sampled
    values, axes = np.linalg.eigh(_sandwich_ratio(problem, prior, mode, units, root))
    few = widening(units.freedom) * special.stdtrit(units.freedom, 0.975) / special.ndtri(0.975)
    z = z.mean(axis=0) + few * (z - z.mean(axis=0)) @ (axes * np.sqrt(values.clip(0))) @ axes.T
    return replace(sampled, draws=mode + z @ root.T)


def _sandwich_ratio(problem: Problem, prior: Prior, x: Array, units: Units, root: Array) -> Array:
    """Return the sandwich in the coordinates in which `root` whitens the model's own covariance."""
    errors, remarks = covariance(problem, x, prior, units)
    if not isinstance(errors, DenseCovariance):
        raise NoisyRankError(remarks[0])
    matrix = errors.matrix(Estimates(problem.layout, x).basis)
    unwhiten = np.linalg.pinv(root)
    return unwhiten @ np.where(np.isnan(matrix), root @ root.T, matrix) @ unwhiten.T
