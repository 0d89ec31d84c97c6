"""Hidden structure, for any problem: an outcome is seen, and not which of its analyses came about.

With P the chances of the analyses, an outcome's is ``sum over its analyses a of P(a)``. That
likelihood can have several maxima (Pater, Jesney, Staubs and Smith 2012, SIGMORPHON 12, 62-71).
"""

from __future__ import annotations

import copy
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from noisyrank import parallel
from noisyrank.data.arrays import Array, Seed
from noisyrank.data.units import Units
from noisyrank.inference.optimise import log_posterior, maximise
from noisyrank.inference.prior import USUAL_SD, Prior, Spread
from noisyrank.inference.problem import Maximum, Problem
from noisyrank.inference.solvers import Dense, Solver
from noisyrank.numerics.logs import normalise_runs
from noisyrank.numerics.matrices import positive_part, run_sums

MOST_STARTS = 40  # unless a number is asked for
_AT_ONCE = 4  # starts, between two looks at whether one can't be bettered
_FAINT_SD = 100.0  # keeps a climb finite
_START_SD = 5.0  # in log-odds
_SAME = 0.02  # a gap in log-likelihood, as a share of the least weight of an outcome
_RUNAWAY = 0.3  # Newton's step in log-odds, which stays near 1 where there is no maximum


@dataclass(frozen=True)
class Search:
    """How the best maximum was found.

    Attributes
    ----------
    starts, reached : int
        The number of starts, and of those that reached the best.
    perfect : bool
        Whether it gives each outcome its observed share, so that no other can be better.
    """

    starts: int
    reached: int
    perfect: bool


class Hidden(Problem):
    """A problem whose rows are outcomes, each the sum of a run of the rows of `analyses`.

    Parameters
    ----------
    analyses : Problem
        Its weights count each outcome once, on any of that outcome's rows.
    runs : array
        Each outcome's first row, then the number of rows.
    best_logs : array
        For each outcome, the log of its observed share, which no model can improve on.
    starts : int, optional
        By default, starts go on until one is perfect, or `MOST_STARTS` have been tried.
    """

    searched: Search | None = None

    def __init__(
        self,
        analyses: Problem,
        runs: Array,
        best_logs: Array,
        starts: int | None = None,
        jobs: int = 1,
    ) -> None:
        self.analyses, self.layout, self.analytic = analyses, analyses.layout, analyses.analytic
        self._runs, self._best_logs, self._starts, self._jobs = runs, best_logs, starts, jobs
        self._outcome_of = np.repeat(np.arange(len(runs) - 1), np.diff(runs))
        self.weights = np.add.reduceat(analyses.weights, runs[:-1])

    def _completed(self, shares: Array) -> Problem:
        """Return the problem of the analyses, which divide their outcome's weight in `shares`."""
        return self.analyses.reweighted(self.weights[self._outcome_of] * shares)

    def _summed(self, x: Array) -> tuple[Array, Array]:
        """Return each outcome's log-probability, and each analysis's chance given its outcome."""
        return normalise_runs(self.analyses.logs(x), self._runs)

    def logs(self, x: Array) -> Array:
        return self._summed(x)[0]

    def objective(self, x: Array) -> tuple[float, Array]:
        logs, shares = self._summed(x)
        return float(self.weights @ logs), self._completed(shares).objective(x)[1]

    def scores(self, x: Array) -> Any:
        return run_sums(self._summed(x)[1], self._runs) @ self.analyses.scores(x)

    def information(self, x: Array) -> Array:
        """That of the analyses, less the variance of their scores in each outcome (Louis 1982)."""
        shares, scores = self._summed(x)[1], self.analyses.scores(x)
        completed = self._completed(shares)
        gaps = scores - (run_sums(shares, self._runs) @ scores)[self._outcome_of]
        return completed.information(x) - gaps.T @ (sparse.diags_array(completed.weights) @ gaps)

    def solver(self, x: Array, prior: Prior) -> Solver:
        """Leave out any upward curvature, which a maximum on a bound can have."""
        return Dense(positive_part(self.information(x)) + self._held(prior))

    def simulated(self, x: Array, rng: np.random.Generator) -> Self:
        drawn = self._completed(self._summed(x)[1]).simulated(x, rng)
        return self.reweighted(np.add.reduceat(drawn.weights, self._runs[:-1]))

    def reach(self, step: Array) -> float:
        return self.analyses.reach(step)

    def over_outcomes(self, units: Units) -> Units:
        """Return units that are over the analyses' rows as units over this problem's."""
        return units.over(self._outcome_of[units.index], len(self.weights))

    def witnesses(self, units: Units) -> Array:
        return self.analyses.witnesses(units.over(self._runs[units.index], self._runs[-1]))

    def spread(self, term: str) -> Spread:
        """Start as wide as the maximum that was found, so that learning stays on its hill."""
        spread = self.analyses.spread(term)
        if self.found is None:
            return spread
        size = np.sqrt(np.mean((self.found[spread.entries] / spread.unit) ** 2))
        return replace(spread, theta=np.log([max(size, USUAL_SD)]))

    def _climb(self, prior: Prior, start: Array) -> Maximum:
        return maximise(self, prior, start, tolerance=1e-8)

    def _best_of_starts(self, prior: Prior, rng: Seed) -> Maximum:
        """Climb from effects of 1, and then from random ones."""
        count, size = self._starts or MOST_STARTS, self.layout.size
        draws = parallel.generator(rng).normal(0, _START_SD, (count - 1, size))
        points = np.vstack([np.ones(size), np.where(self.layout.non_negative, abs(draws), draws)])
        stops = [] if self._starts else range(1, count, _AT_ONCE)
        ceiling, near = self.weights @ self._best_logs, _SAME * self.weights[self.weights > 0].min()
        ends: list[Maximum] = []
        for batch in np.split(points / self.analyses.sizes, stops):
            tasks = [(prior, point) for point in batch]
            cost = self.analyses.search_cost
            ends += parallel.run(self._climb, tasks, jobs=self._jobs, label="Starts", costs=cost)
            best = max(ends, key=lambda end: end.value)
            if perfect := bool(abs(ceiling - self.objective(best.point)[0]) < near):
                break
        level = self.objective(best.point)[0]
        reached = len([end for end in ends if abs(self.objective(end.point)[0] - level) < near])
        problem = copy.copy(self)
        problem.found, problem.searched = best.point, Search(len(ends), reached, perfect)
        return replace(best, problem=problem)

    def search(self, prior: Prior, start: Array | None, rng: Seed) -> Maximum:
        """Return the best of several starts. A refit climbs from the maximum that was found."""
        faint = prior.made_proper((self.analyses.sizes / _FAINT_SD) ** 2)
        best = self._best_of_starts(faint, rng) if start is None else self._climb(faint, start)
        if prior.precision.all():
            return best
        x, lowest = best.point, np.where(self.layout.non_negative, -best.point, -np.inf)
        step = self.solver(x, faint).solve_above(log_posterior(self, prior)(x)[1], lowest)
        if self.reach(step) > _RUNAWAY:
            return replace(best, held=frozenset(self.layout.terms[prior.precision == 0]))
        return replace(self._climb(prior, x), problem=best.problem)
