"""Pooling the groups of `rank`: which parameters vary, and what each group's answers weigh."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from noisyrank.choice.binding import Binding, tallies
from noisyrank.choice.formula_problem import FormulaProblem
from noisyrank.choice.graph.connectivity import diagnose
from noisyrank.choice.graph.pairs import Pairs
from noisyrank.choice.groups import Group, whole
from noisyrank.choice.likelihood import ChoiceLikelihood
from noisyrank.data.arrays import Array, Seed, members
from noisyrank.data.units import Units
from noisyrank.errors import NoisyRankError
from noisyrank.inference.covariance import DenseCovariance, unit_scores
from noisyrank.inference.estimates import Estimates
from noisyrank.inference.fit import Fitted, Uncertainty, proper
from noisyrank.inference.hierarchy import MOST_ENTRIES, Deviations
from noisyrank.inference.hierarchy_chains import GROUP_DRAWS, sample_hierarchy
from noisyrank.inference.learning import spread_intervals
from noisyrank.inference.maxima import finite_maximum
from noisyrank.inference.mcmc import Plan
from noisyrank.inference.problem import Maximum
from noisyrank.inference.resample import check_replicates, too_few
from noisyrank.parallel import generator, seeds

_FEW_GROUPS = 5


@dataclass(frozen=True, eq=False)
class Pool:
    """The population, and the groups that vary around it."""

    maximum: Maximum
    everyone: tuple[Group, Fitted]
    groups: list[tuple[Group, Fitted]]
    spread: float
    tastes: Array  # the covariance of the groups around the population


def _varying(problem: FormulaProblem) -> Array:
    """Return each parameter's unit of deviation. The scores vary, or else all coefficients do."""
    layout = problem.layout
    if layout.blocks[0].scores:
        return 1.0 * layout.spread(block.scores for block in layout.blocks)
    return layout.spread(block.term is not None for block in layout.blocks) / problem.sizes


def _design_effect(best: Maximum, likelihood: ChoiceLikelihood, units: list[Units]) -> float:
    """Return how many times more the groups' scores vary than independent answers would make them.

    This is Rao and Scott's first-order correction, ``sum(tr(W S'S)) / sum(tr(W A))`` over groups.
    """
    problem: Any = best.problem
    values, varies = problem.by_group(best.point), np.flatnonzero(problem.model.unit)
    within = problem.solver(best.point, best.prior).within
    information = likelihood.information(values)[:, varies[:, None], varies]
    scores, size = likelihood.scores(values), values.shape[1]
    cells = scores.data, scores.indices % size, scores.indptr
    scores = type(scores)(cells, (scores.shape[0], size))[:, varies]
    observed = expected = 0.0
    for g, group in enumerate(units):
        if group.robust and group.size > 1:
            totals = unit_scores(scores, group)
            squares = (totals.T @ totals).toarray() * group.size / (group.size - 1)
            observed += (within[g] * squares).sum()
            expected += (within[g] * information[g]).sum()
    if not expected:
        raise NoisyRankError(
            "--pool needs several independent answers in a group, but each group is one cluster "
            "or one ranking."
        )
    return max(observed / expected, 1.0)


def _borrowed(pairs: Pairs, everyone: Pairs) -> tuple[str, ...]:
    """Return warnings for the parts of a group's scores that rest on the other groups alone."""
    found = diagnose(pairs, everyone.items)
    split = len(found.components) > everyone.component.max() + 1
    gaps = [found._absent(), found._apart() if split else ""]
    return tuple(f"{gap} What is missing is filled in from the population." for gap in gaps if gap)


def _check_size(count: int, problem: FormulaProblem, plan: Plan | None) -> None:
    size = problem.layout.size
    if count < 2:
        raise NoisyRankError("--pool needs at least two groups, but --by gives one.")
    if plan and count < _FEW_GROUPS:
        raise NoisyRankError(
            f"Too few judges: a posterior of how they differ needs {_FEW_GROUPS} at the least, "
            f"and there are {count}. Leave out --pool to score each alone."
        )
    if count * size**2 > MOST_ENTRIES:
        raise NoisyRankError(
            f"{count:,} groups with {size:,} parameters each are too many for --pool: the groups "
            f"times the square of the parameters must be at most {MOST_ENTRIES:,}. Use --prior-sd "
            "instead."
        )
    if plan and not plan.affordable(7 * (problem.cost + 2 * count * size**2)):
        raise NoisyRankError(
            "This posterior would take more than about half an hour. Ask for fewer draws, or use "
            "--pool without --posterior."
        )


def pool(binding: Binding, asked: Uncertainty, rng: Seed) -> Pool:
    """Return the pooled estimates: by the Laplace approximation, or with a plan by sampling.

    Replicates are drawn from each group's normal posterior. Resampling would miss the error that
    comes from shrinking a group towards the population.
    """
    data, settings, plan = binding.table.data, binding.settings, asked.plan
    codes, names = data.column_codes(settings.by)
    if (weights := data.sampling_weights) is not None:  # weights count within a group
        means = np.bincount(codes, data.counts * weights) / np.bincount(codes, data.counts)
        data = replace(data, sampling_weights=weights / means[codes])
    binding = binding.on(data, codes)
    everyone, table, rows = binding.group(None, None), binding.table, members(codes)
    problem = everyone.problem
    assert isinstance(problem, FormulaProblem)
    layout, warnings = problem.layout, too_few(asked.bootstrap)
    _check_size(len(names), problem, plan)
    check_replicates("--bootstrap", asked.bootstrap, len(names) * layout.size)
    alone, unit = finite_maximum(problem, problem.prior_for(settings)), _varying(problem)
    likelihood = problem.likelihood.by_group(codes[table.rows], len(names))
    best = (joint := Deviations(alone, likelihood, unit)).learned()
    units: list[Any] = [None] * len(names)
    crossed = set(data.cluster_by or ()) - {settings.by}
    if crossed or weights is not None or data.n_answers < data.n:
        units = [data.take(part).units().over(table.index[part], len(table)) for part in rows]
    if any(group and group.robust for group in units):
        effect = _design_effect(best, likelihood, units)
        joint = Deviations(alone, likelihood.reweighted(table.weights / effect), unit)
        best = joint.learned()
        warnings.append(
            "Answers within a group are clustered or weighted. Pooling allows for that only "
            f"roughly, by dividing every count by their average design effect, {effect:.2f}."
        )
    if len(names) < _FEW_GROUPS:
        warnings.append(f"The population's spread is poorly known from {len(names)} groups.")
    sampled = None
    if plan:
        of_mean = replace(alone.prior, spreads=best.prior.spreads[1:])
        mode = best.point[: layout.size]
        start = mode, joint.by_group(best.point), float(np.exp(best.prior.theta[0]))
        model = replace(joint.model, prior=proper(problem, of_mean, mode))
        found, sampled = sample_hierarchy(model, start, names, plan, rng, asked.jobs)
    else:
        found = joint.pooled(best)
    if not found.converged:
        warnings.append("The search for the pooled scores stopped short; they are not final.")

    def centred(matrix: Array) -> Array:
        return layout.centred(layout.centred(matrix).T)

    def estimates(values: Array, matrix: Array) -> Estimates:
        return Estimates(layout, layout.centred(values), DenseCovariance.of(centred(matrix)))

    spreads = spread_intervals([best], asked.level)[1:] if alone.prior.spreads else []
    mean = Fitted(estimates(found.mean, found.mean_covariance), spreads=spreads).warned(*warnings)
    mean = mean.with_posterior(sampled, found.mean) if sampled else mean
    fits, groups = likelihood.evaluate(found.values)[0], []
    counted, sources = tallies(table, likelihood.groups), seeds(rng, len(names))
    links = members(likelihood.groups[problem.graph.owner])
    for g, name in enumerate(names):
        fitted = Fitted(estimates(found.values[g], found.covariances[g]), float(fits[g]))
        if problem.pairs is not None and table.duels and not plan:
            met = problem.graph.pairs(table.weights, links[g])
            fitted = fitted.warned(*_borrowed(met, problem.pairs))
        if asked.bootstrap:
            draws = fitted.estimates.normal_draws(asked.bootstrap, generator(sources[g]))
            fitted = replace(fitted, replicates=draws)
        elif sampled and GROUP_DRAWS in sampled.extras:
            fitted = replace(fitted, replicates=sampled.extras[GROUP_DRAWS][0][:, g])
        elif not (asked.intervals or plan):
            fitted = replace(fitted, estimates=replace(fitted.estimates, covariance=None))
        n = whole(float(data.counts[rows[g]].sum()))
        groups.append((Group(name, n, problem, units[g], counted[g]), fitted))
    return Pool(best, (everyone, mean), groups, found.spread, centred(found.tastes))
