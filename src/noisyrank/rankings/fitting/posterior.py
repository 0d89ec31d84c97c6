"""The posterior of a ranking model: whether it can be sampled, and its draws."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from noisyrank import parallel
from noisyrank.data.arrays import Array, Seed
from noisyrank.errors import NoisyRankError, listing
from noisyrank.inference.centre_chains import PLACES
from noisyrank.inference.covariance import DENSE
from noisyrank.inference.fit import Task, sample_posterior
from noisyrank.inference.layout import Layout
from noisyrank.inference.mcmc import Plan, Sampled, check_sampler, fits_sampler
from noisyrank.inference.prior import Prior
from noisyrank.inference.problem import Maximum
from noisyrank.inference.runaway import FAINT_SD
from noisyrank.rankings import effort
from noisyrank.rankings.centre_doubt import design_effect
from noisyrank.rankings.centre_problems import with_free_centre
from noisyrank.rankings.distribution import Distribution
from noisyrank.rankings.families.centred import Centred
from noisyrank.rankings.fitting.mixtures import RankingMixture
from noisyrank.rankings.likelihood import Likelihood
from noisyrank.rankings.problem import fitted
from noisyrank.rankings.registry import MODELS
from noisyrank.rankings.rows import Rows

_ORDER_WORK = 5 * effort.STAGE  # for the consensus of every draw
_UNORDERED = (
    "The posterior gives no rank probabilities, since finding the consensus of every draw would "
    "take too long. Those of plackett-luce and mallows are quick."
)


@dataclass(frozen=True)
class Drawn:
    """Draws of the parameters that `layout` names, and of each item's place in the consensus."""

    sampled: Sampled
    layout: Layout
    places: Array | None
    prior_sd: float


def _obstacle(model: Distribution, data: Rows, components: int, plan: Plan) -> str | None:
    """Return why this model's posterior can't be sampled, if it can't."""
    if not Likelihood.is_exact(model, data):
        return f"its likelihood is not exact for these rankings of {data.size:,} items"
    slow = "it would take more than about half an hour"
    if not isinstance(model, Centred):
        size, cost = components * model.layout.size, components * Likelihood.cost(model, data)
        if size > DENSE:
            return f"it has {size:,} parameters, and the limit is 2,000"
        return None if fits_sampler(size, cost, plan) else slow
    if components > 1:
        return "the centres of a mixture's components are not sampled"
    cost = with_free_centre(model, data).iteration_cost(plan.iterations)
    return None if plan.affordable(cost) else slow


def _single(task: Task) -> tuple[Any, int]:
    """Return the problem of one component, and the number of components."""
    if isinstance(task.problem, RankingMixture):
        return task.problem.single, len(task.problem.parts)
    return task.problem, 1


def check_posterior(task: Task, plan: Plan) -> None:
    """Refuse at once a posterior that is out of reach, and name the models whose is not."""
    problem, count = _single(task)
    model, data, method = problem.model, problem.rows, problem.options.method
    if method not in ("auto", "exact"):
        raise NoisyRankError(f"--posterior needs the exact method, not {method}.")
    if reason := _obstacle(model, data, count, plan):
        others = (other.uniform(data.items) for other in MODELS.values() if other.takes(data.size))
        able = [other.model for other in others if not _obstacle(other, data, count, plan)]
        remedy = f"These models would work: {', '.join(able)}." if able else "No model would work."
        raise NoisyRankError(f"--posterior can't sample {model.model}: {reason}. {remedy}")
    check_sampler(plan, count * model.layout.size + data.size)


def _places(model: Distribution, draws: Array) -> Array:
    return np.array([model.at(x).consensus_codes()[0].argsort() for x in draws])


def _consensus_places(model: Distribution, sampled: Sampled, jobs: int) -> Array | None:
    """Return each item's place in the consensus of each draw, unless that is slow."""
    if PLACES in sampled.extras:
        return sampled.extras[PLACES][0]
    draws = sampled.draws
    if all(block.scores for block in model.layout.blocks):
        return (-draws).argsort(axis=1).argsort(axis=1)
    if len(draws) * model._marginals_cost() > _ORDER_WORK:
        return None
    tasks = [(model, part) for part in np.array_split(draws, min(len(draws), 20))]
    costs = [len(part) * model._marginals_cost() for _, part in tasks]
    return np.concatenate(parallel.run(_places, tasks, jobs=jobs, label="Orders", costs=costs))


def _prior_warnings(layout: Layout, draws: Array, prior: Prior, sd: float) -> list[str]:
    """Warn of parameters without a ridge whose variance is over a quarter of the prior's."""
    ruled = (prior.precision == sd**-2.0) & ~layout.penalised & (draws.var(axis=0) > sd**2 / 4)
    if not ruled.any():
        return []
    return [
        f"The data leave {listing(np.array(layout.labels())[ruled])} open, so the prior (sd "
        f"{sd:g}) decides much of the posterior. See how it changes with another --prior-sd."
    ]


def draw_posterior(
    task: Task, best: Maximum, sd: float | None, plan: Plan, rng: Seed, jobs: int
) -> Drawn:
    """Sample under the fit's ridges, and a normal prior on each parameter that has none.

    For a centre, clustered or weighted rankings count as the independent ones that they are worth.
    """
    model, sd, layout = fitted(best), sd or FAINT_SD, best.problem.layout
    prior = Prior(np.where(task.prior.precision > 0, best.prior.precision, sd**-2.0))
    start = replace(best, prior=prior)
    if isinstance(model, Centred):
        assert task.units is not None
        rows, layout = _single(task)[0].data, model._layout_by_place()
        independent = rows.with_weights(rows.weights / design_effect(rows, task.units))
        start = replace(start, problem=with_free_centre(model, independent.live()))
    sampled = sample_posterior(start, task.units, plan, rng, jobs)[1]
    warnings = _prior_warnings(layout, sampled.draws, prior, sd)
    places = _consensus_places(model, sampled, jobs)
    if places is None:
        warnings.append(_UNORDERED)
    return Drawn(replace(sampled, warnings=tuple(warnings)), layout, places, sd)
