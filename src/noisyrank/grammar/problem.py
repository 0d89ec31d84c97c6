"""MaxEnt as a problem: a conditional logit whose rows are the candidates."""

from __future__ import annotations

import numpy as np
from scipy import linalg

from noisyrank.data.arrays import Array
from noisyrank.data.tableaux import Tableaux
from noisyrank.data.units import Units
from noisyrank.inference.layout import Block, Layout
from noisyrank.inference.problem import Problem
from noisyrank.numerics.logs import normalise_runs
from noisyrank.numerics.matrices import run_sums

WEIGHT = "weight"


class MaxEnt(Problem):
    """``log P(candidate) = -marks @ x - log(sum over its tableau of exp(-marks @ x))``.

    A tableau's observations share one sum, so the work is linear in its candidates however many
    of them occur. Marks are counted from each tableau's most frequent form.
    """

    analytic = newton = True

    def __init__(self, tableaux: Tableaux, nonnegative: bool) -> None:
        block = Block(WEIGHT, tableaux.constraints, scores=True, non_negative=nonnegative)
        self.layout, self.weights, self._tableaux = Layout([block]), tableaux.frequencies, tableaux
        favourites = np.lexsort((-self.weights, tableaux.tableau_of))[tableaux.starts[:-1]]
        self._marks = tableaux.marks - tableaux.marks[favourites][tableaux.tableau_of]

    def simulated(self, x: Array, rng: np.random.Generator) -> MaxEnt:
        """Draw as many answers to each tableau as it has. Those of one size are drawn together."""
        starts, chances, counts = self._tableaux.starts, np.exp(self.logs(x)), 0 * self.weights
        sizes, totals = np.diff(starts), np.rint(self._totals).astype(np.int64)
        for size in np.unique(sizes):
            rows = starts[:-1][sizes == size, None] + np.arange(size)
            counts[rows] = rng.multinomial(totals[rows[:, 0]], chances[rows])
        return self.reweighted(counts)

    @property
    def _totals(self) -> Array:
        return self._tableaux.totals(self.weights)

    def logs(self, x: Array) -> Array:
        harmony, tableaux = self._marks @ -x, self._tableaux
        return harmony - normalise_runs(harmony, tableaux.starts)[0][tableaux.tableau_of]

    def objective(self, x: Array) -> tuple[float, Array]:
        logs = self.logs(x)
        surplus = self._totals * np.exp(logs) - self.weights
        return float(self.weights @ logs), surplus @ self._marks

    def _scores(self, chances: Array) -> Array:
        starts = self._tableaux.starts
        scores = (run_sums(chances, starts) @ self._marks).repeat(np.diff(starts), axis=0)
        return np.subtract(scores, self._marks, out=scores)

    def scores(self, x: Array) -> Array:
        return self._scores(np.exp(self.logs(x)))

    def information(self, x: Array) -> Array:
        scores = self._scores(chances := np.exp(self.logs(x)))
        scores *= np.sqrt(self._totals * chances)[:, None]
        return scores.T @ scores

    def unbounded(self) -> frozenset[str]:
        """A constraint that only ever prefers the attested forms would like any weight."""
        for sign in (1,) if self.layout.non_negative.any() else (1, -1):
            worse = (marks := sign * self._marks) > self._tableaux.totals(marks, np.minimum)
            if (worse[self._totals > 0].any(axis=0) & ~worse[self.weights > 0].any(axis=0)).any():
                return frozenset([WEIGHT])
        return frozenset()

    def reach(self, step: Array) -> float:
        return float(np.abs(self._marks @ step)[self._totals > 0].max())

    def witnesses(self, units: Units) -> Array:
        return units.reached(self._tableaux.totals(np.abs(self._marks)))

    def blind(self) -> Array:
        """Return, as columns, the combinations of weights that change no observed tableau."""
        return linalg.null_space(np.linalg.qr(self._marks[self._totals > 0], "r"), 1e-10)
