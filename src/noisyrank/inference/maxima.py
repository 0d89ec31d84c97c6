"""The maximum that a user gets: finite, and under a learned prior wherever that is needed."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from noisyrank import parallel
from noisyrank.data.arrays import Array, Seed
from noisyrank.inference.learning import climbed, learn
from noisyrank.inference.optimise import maximise
from noisyrank.inference.prior import Prior
from noisyrank.inference.problem import Maximum, Problem
from noisyrank.inference.resample import HeldOut

_STEPS = 50  # of Newton's method, after which a parameter is running away


def _free(problem: Problem, prior: Prior, terms: Iterable[str]) -> frozenset[str]:
    """Return those of the terms that have no prior."""
    names = problem.layout.terms
    return frozenset(term for term in terms if (prior.precision[names == term] == 0).any())


def _holding(problem: Problem, prior: Prior, terms: frozenset[str]) -> Prior:
    return prior.with_spreads(map(problem.spread, sorted(terms)))


def finite_maximum(
    problem: Problem, prior: Prior, start: Array | None = None, rng: Seed = None
) -> Maximum:
    """Return the maximum under the prior as it stands, with a spread for any term that runs away.

    Where a term separates winners from losers, Newton's steps along it never shrink.
    """
    start = problem.found if start is None else start
    if found := problem.search(prior, start, rng):
        return found
    held = _free(problem, prior, problem.unbounded())
    while True:
        steps = _STEPS if problem.newton else None
        best = maximise(problem, _holding(problem, prior, held), start, steps=steps)
        if best.converged or best.drift is None:
            return replace(best, held=held) if held else best
        drift = np.abs(best.drift) * problem.sizes
        running = _free(problem, best.prior, set(problem.layout.terms[drift > 1e-3 * drift.max()]))
        if not running:
            return replace(best, held=held)
        held |= running


def maxima(
    groups: Sequence[tuple[Problem, Prior]], seeds: Sequence[Seed], jobs: int = 1, *, plain: bool
) -> list[Maximum]:
    """Return each group's maximum. All get the same learned prior, so that they stay comparable.

    With `plain`, a finite maximum of the likelihood stands, even if it is stretched.
    """
    tasks = [(*group, None, seed) for group, seed in zip(groups, seeds, strict=True)]
    if len(tasks) == 1:  # as no task of a pool, so that its own search can use the workers
        found = [finite_maximum(*tasks[0])]
    else:
        costs = [problem.search_cost for problem, _ in groups]
        found = parallel.run(finite_maximum, tasks, jobs=jobs, label="Groups", costs=costs)
    held = terms = frozenset().union(*(best.held for best in found))
    for best in () if plain else found:
        terms |= _free(best.problem, best.prior, best.problem.stretched(best.point))
    if not (terms or found[0].prior.is_open) or any(best.prior.doubt is not None for best in found):
        return found
    priors = [
        _holding(best.problem, group[1], terms) for best, group in zip(found, groups, strict=True)
    ]
    starts = zip(found, priors, strict=True)
    return learn([climbed(replace(best, held=held), prior, best.point) for best, prior in starts])


def maximum(problem: Problem, prior: Prior | None = None, rng: Seed = None) -> Maximum:
    """Return the maximum of one problem. By default, the likelihood's if that will do."""
    prior = prior or Prior(np.zeros(problem.layout.size))
    return maxima([(problem, prior)], [rng], plain=False)[0]


def hold_out(problem: Problem, prior: Prior, train: Array, test: Array, rng: Seed) -> HeldOut:
    """Fit with the weights `train`, and evaluate the rows that have `test` weight."""
    sample, rng = problem.reweighted(train), parallel.generator(rng)
    lost = _free(problem, prior, set(problem.layout.terms[problem.undetermined(sample)]))
    best = maximum(sample, _holding(sample, prior, lost), rng)
    return best.problem.held_out(best.point, test, rng)
