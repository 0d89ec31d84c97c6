"""The one procedure: learn the priors' spreads, maximise, get errors, and resample or sample."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from noisyrank import parallel
from noisyrank.data.arrays import Array, Seed
from noisyrank.data.units import FEW_UNITS, Units
from noisyrank.errors import NoisyRankError
from noisyrank.inference import mcmc
from noisyrank.inference.centre_chains import CentredProblem, sample_centre
from noisyrank.inference.covariance import (
    SparseCovariance,
    covariance,
    single_rows,
    singular_warnings,
)
from noisyrank.inference.estimates import Estimates
from noisyrank.inference.learning import effective_parameters, sensitivity, spread_intervals
from noisyrank.inference.maxima import finite_maximum, maxima
from noisyrank.inference.mcmc import Plan, Sampled
from noisyrank.inference.optimise import maximise
from noisyrank.inference.prior import USUAL_SD, Prior
from noisyrank.inference.problem import Maximum, Problem
from noisyrank.inference.resample import CHEAP, Resampler, check_replicates, replicate, too_few
from noisyrank.inference.selected import selected


@dataclass(frozen=True)
class Uncertainty:
    """What is asked for beside the estimates."""

    intervals: bool = True
    bootstrap: int = 0
    plan: Plan | None = None  # of a posterior
    level: float = 0.95
    jobs: int = 1


@dataclass(frozen=True, eq=False)
class Task:
    """A problem with its prior, and with its independent units over the problem's rows."""

    problem: Problem
    prior: Prior
    units: Units | None = None  # None if every answer is independent


@dataclass(frozen=True, eq=False)
class Fitted:
    """What the procedure finds. It holds no data, so it can be saved."""

    estimates: Estimates
    log_likelihood: float | None = None  # without any prior
    converged: bool = True
    effective_parameters: float | None = None  # under a prior: those that the data decide
    spreads: list[dict[str, Any]] = field(default_factory=list)  # see `spread_intervals`
    replicates: Array | None = None  # from a bootstrap or a posterior
    sampled: Sampled | None = None
    warnings: tuple[str, ...] = ()

    def warned(self, *warnings: str) -> Fitted:
        return replace(self, warnings=tuple(dict.fromkeys([*self.warnings, *warnings])))

    def with_posterior(self, sampled: Sampled, means: Array | None = None) -> Fitted:
        """Return the posterior means, with errors from the draws."""
        means = sampled.draws.mean(axis=0) if means is None else means
        estimates = replace(self.estimates, values=means, covariance=None, draws=sampled.draws)
        fitted = replace(self, estimates=estimates, replicates=sampled.draws, sampled=sampled)
        return fitted.warned(*sampled.warnings)


def fit(
    tasks: Sequence[Task], asked: Uncertainty, rng: Seed, *, plain: bool = False
) -> list[tuple[Maximum, Fitted]]:
    """Fit one model to one or more groups of data, which share the spreads of their priors.

    With `plain`, a finite maximum of the likelihood stands, even if it is stretched.
    """
    rng, size = parallel.generator(rng), sum(task.problem.layout.size for task in tasks)
    check_replicates("--bootstrap", asked.bootstrap, size)
    seeds = parallel.seeds(rng, len(tasks))
    with parallel.one_thread():
        if asked.plan:
            _check_posterior([task.problem for task in tasks], asked.plan)
        found = maxima([(t.problem, t.prior) for t in tasks], seeds, asked.jobs, plain=plain)
        spreads = spread_intervals(found, asked.level)
        parts = [(best, task.units, asked) for best, task in zip(found, tasks, strict=True)]
        if asked.plan:
            each = parallel.progress(zip(parts, seeds, strict=True), len(parts), "Groups")
            fits = [_by_posterior(*part, seed) for part, seed in each]
        else:
            costs = [best.problem.search_cost for best in found]
            fits = parallel.run(at_maximum, parts, jobs=asked.jobs, label="Groups", costs=costs)
    if asked.bootstrap:
        fits = bootstrap(found, fits, [task.units for task in tasks], asked, rng)
    return [(best, replace(one, spreads=spreads)) for best, one in zip(found, fits, strict=True)]


def at_maximum(best: Maximum, units: Units | None, asked: Uncertainty) -> Fitted:
    """Return the estimates at a maximum, with their errors if those are asked for."""
    problem, prior, layout = best.problem, best.prior, best.problem.layout
    if not problem.by_likelihood:
        value = problem.objective(best.point)[0] if np.isfinite(best.point).all() else math.nan
        estimates = Estimates(layout, best.point, level=asked.level)
        return Fitted(estimates, None if math.isnan(value) else value, warnings=best.warnings)
    x, errors, warnings = layout.centred(best.point), None, list(best.warnings)
    if not best.converged:
        warnings.append(
            "The search for the maximum stopped short, so the estimates are not final. A prior "
            "(--prior-sd) or a simpler model makes the search easier."
        )
    if asked.intervals or (asked.bootstrap and _is_shrunk(best)):
        errors, remarks = covariance(problem, x, prior, units)
        if isinstance(errors, SparseCovariance):
            errors = selected(errors, problem, x)
        warnings += remarks + singular_warnings(layout, errors)
    return Fitted(
        Estimates(layout, x, errors, level=asked.level),
        float(problem.objective(x)[0]),
        best.converged,
        effective_parameters(problem, x, prior) if prior.precision.any() else None,
        warnings=tuple(warnings),
    )


def _check_posterior(problems: Sequence[Problem], plan: Plan) -> None:
    sizes = [problem.layout.size for problem in problems]
    mcmc.check_sampler(plan, sum(sizes))
    if not mcmc.fits_sampler(max(sizes), sum(problem.cost for problem in problems), plan):
        raise NoisyRankError(
            f"This model is too large for --posterior: it has {max(sizes):,} parameters, and the "
            "limits are 2,000 and about half an hour. These would work: fewer draws, a formula "
            "with fewer terms, or no --posterior, since with much data the usual errors say nearly "
            "the same."
        )


def proper(problem: Problem, prior: Prior, estimates: Array | float = 0.0) -> Prior:
    """Return the prior of a posterior, which holds the effect of each free parameter.

    Its sd is the usual one, or the root mean square of the term's estimated effects if that is
    more, so that a default never overrules the data.
    """
    terms = np.unique(problem.layout.terms, return_inverse=True)[1]
    squares = np.bincount(terms, (estimates * problem.sizes) ** 2) / np.bincount(terms)
    return prior.made_proper(problem.sizes**2 / np.maximum(squares[terms], USUAL_SD**2))


def sample_posterior(
    best: Maximum, units: Units | None, plan: Plan, rng: Seed, jobs: int
) -> tuple[Maximum, Sampled]:
    """Return the mode under a proper prior, and draws by the sampler that suits the problem.

    They are made at the learned spreads, and the doubt about those is added to them.
    """
    problem, prior = best.problem, proper(best.problem, best.prior, best.point)
    if isinstance(problem, CentredProblem):
        return best, sample_centre(problem, prior, best.point, plan, rng, jobs)
    mode = maximise(problem, prior, best.point)
    x = problem.layout.centred(mode.point)
    sampled = mcmc.sample(problem, prior, x, units, plan, rng, jobs)
    if prior.doubt is None:
        return mode, sampled
    noise = parallel.generator(rng).standard_normal((len(sampled.draws), len(prior.doubt)))
    shifts = (noise - noise.mean(axis=0)) @ sensitivity(x, prior, problem.solver(x, prior))
    return mode, replace(sampled, draws=sampled.draws + problem.layout.centred(shifts.T).T)


def _by_posterior(best: Maximum, units: Units | None, asked: Uncertainty, rng: Seed) -> Fitted:
    assert asked.plan is not None
    mode, sampled = sample_posterior(best, units, asked.plan, rng, asked.jobs)
    fitted = at_maximum(mode, None, Uncertainty(False, level=asked.level)).with_posterior(sampled)
    return replace(fitted, log_likelihood=float(best.problem.objective(fitted.estimates.values)[0]))


def _is_shrunk(best: Maximum) -> bool:
    """Return whether a prior decides part of the answer, which no resampling of the data shows."""
    problem = best.problem
    return problem.newton and bool(best.prior.spreads or problem.unbounded())


def _replicate(
    best: Maximum, shrunk: bool, resampler: Resampler, rng: np.random.Generator
) -> tuple[Array, bool]:
    """Refit one sample. A learned prior is centred on a draw from itself, so that it errs too."""
    prior = best.prior
    if shrunk:
        noise = prior.factor.solve(prior.factor.coloured(rng.standard_normal(len(best.point))))
        prior = replace(prior, mean=prior.mean + best.problem.layout.centred(noise))
    found = finite_maximum(best.problem.reweighted(resampler(rng)), prior, best.point, rng)
    return best.problem.replicate(found), bool(found.held)


def bootstrap(
    found: Sequence[Maximum],
    fits: Sequence[Fitted],
    units: Sequence[Units | None],
    asked: Uncertainty,
    rng: Seed,
) -> list[Fitted]:
    """Add replicates to each fit, by resampling whole independent individuals.

    Resampling can't draw a result that was never seen, or show the error of shrinking. So where a
    prior decides part of the answer, the replicates are draws from the covariance, if it is known.
    """
    results, draws, rng = list(fits), {}, parallel.generator(rng)
    for number, (best, fitted, given) in enumerate(zip(found, fits, units, strict=True)):
        resampler = Resampler.of(given or single_rows(best.problem), by_index=True)
        shrunk = _is_shrunk(best)
        drawn = fitted.estimates.normal_draws(asked.bootstrap, rng) if shrunk else None
        if resampler.size < 2:
            results[number] = fitted.warned(
                "There is no bootstrap: one judge or answer is too few."
            )
        elif drawn is not None:
            results[number] = replace(fitted, replicates=drawn).warned(*too_few(len(drawn)))
        else:
            draws[number] = partial(_replicate, best, shrunk, resampler), resampler.size
    per_seed = CHEAP if found[0].problem.newton or not found[0].problem.by_likelihood else 1
    tasks = [draw for draw, _ in draws.values()]
    cost = sum(best.problem.search_cost for best in found) / len(found)
    done = replicate(
        tasks, asked.bootstrap, rng, asked.jobs, label="Bootstrap", cost=cost, per_seed=per_seed
    )
    for (number, (_, size)), replicates in zip(draws.items(), done, strict=True):
        values, held = map(np.array, zip(*replicates, strict=True))
        warnings = _bootstrap_warnings(size, values, int(held.sum()))
        results[number] = replace(fits[number], replicates=values).warned(*warnings)
    return results


def _bootstrap_warnings(size: int, values: Array, held: int) -> list[str]:
    warnings = too_few(len(values))
    if size < FEW_UNITS:
        warnings.append(
            f"The bootstrap draws from only {size} judges or answers, so it understates the error."
        )
    if held:
        warnings.append(
            f"{held:,} of {len(values):,} replicates had no finite maximum, and were given a prior "
            f"of sd {USUAL_SD:g}."
        )
    if unplaced := np.isnan(values).any(axis=1).sum():
        warnings.append(
            f"{unplaced:,} of {len(values):,} replicates could not place every item. The intervals "
            "allow such an item any rank there."
        )
    return warnings
