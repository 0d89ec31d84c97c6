"""A ranking family bound to rankings, with its centre or tree held fixed."""

from __future__ import annotations

import copy
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from noisyrank.data.arrays import Array
from noisyrank.data.units import Units
from noisyrank.inference.layout import Layout
from noisyrank.inference.prior import Prior
from noisyrank.inference.problem import Maximum, Problem, Product, derivatives
from noisyrank.inference.runaway import probed_maximum
from noisyrank.rankings.family import Family, Objective
from noisyrank.rankings.fitting.stochastic import approach
from noisyrank.rankings.likelihood import Likelihood
from noisyrank.rankings.rows import Rows

_COMPUTED = frozenset(
    ["_objective", "_simulated", "_solved_at", "_matrix", "_last_held", "_value", "_expansion"]
)


def item_witnesses(layout: Layout, rows: Rows, answers: Any, units: Units) -> Array:
    """Return for each parameter how many individuals saw the rarest of the items that it is about.

    `answers` takes rankings to the rows of `units`, if those are judges.
    """
    if rows.below.all():
        return np.full(layout.size, units.size)
    row, place = np.nonzero(rows.orders >= 0)
    shown = csr_array((np.ones(len(row)), (row, rows.orders[row, place])), (len(rows), rows.size))
    reached = units.reached(shown if answers is None else answers @ shown)
    seen = dict(zip(rows.items, reached, strict=True))
    subjects = (names for block in layout.blocks for names in block.subjects())
    counts = ([seen.get(name, units.size) for name in names] for names in subjects)
    return np.array([min(some, default=units.size) for some in counts])


class RankingProblem(Problem):
    """The exact likelihood of the continuous parameters of `model`.

    Its rows are those of `data`. The work is done on `rows`, which are those that have weight.
    """

    def __init__(self, model: Family, data: Rows) -> None:
        self.model, self.data, self.rows = model, data, data.live()
        self.layout, self.weights = model.layout, data.weights

    def __getstate__(self) -> dict[str, Any]:
        """Leave what has been computed out of a copy."""
        return {name: value for name, value in vars(self).items() if name not in _COMPUTED}

    def with_model(self, model: Family) -> Self:
        """Return the problem of another centre or tree, or of another start."""
        other = copy.copy(self)
        other.model, other.layout = model, model.layout
        return other

    def reweighted(self, weights: Array) -> Self:
        other = super().reweighted(weights)
        other.data = self.data.with_weights(weights)
        other.rows = other.data.live()
        return other

    def distribution(self, x: Array) -> Family:
        """Return the member at `x`: the model itself if that is it, with what it has computed."""
        return self.model if np.array_equal(x, self.model.vector) else self.model.at(x)

    def _of_all_rows(self, values: Any) -> Any:
        """Return values of the rows that have weight, with zeros for the others."""
        if self.rows is self.data:
            return values
        cells = np.flatnonzero(self.weights), np.arange(len(self.rows))
        return (
            csr_array((np.ones(len(self.rows)), cells), (len(self.data), len(self.rows))) @ values
        )

    @cached_property
    def _objective(self) -> Objective:
        return self.model._objective(self.rows)

    def _logs(self, x: Array) -> Array:
        return Likelihood.of(self.model, self.rows).evaluate(self.model.at(x))[0]

    def logs(self, x: Array) -> Array:
        return self._of_all_rows(self._logs(x))

    def objective(self, x: Array) -> tuple[float, Array]:
        return self._objective(self.model.at(x))

    def curvature(self, x: Array) -> Array:
        return self.model.at(x)._curvature(self.rows)

    def information(self, x: Array) -> Array:
        known = self.model.at(x)._information(self.rows)
        self.analytic = known is not None
        return super().information(x) if known is None else known

    def product(self, x: Array) -> Product:
        return self.model.at(x)._product(self.rows) or super().product(x)

    def scores(self, x: Array) -> Any:
        known = self.model.at(x)._row_scores(self.rows)
        return self._of_all_rows(derivatives(self._logs, x) if known is None else known)

    @property
    def cost(self) -> float:
        return Likelihood.cost(self.model, self.rows)

    def witnesses(self, units: Units) -> Array:
        return item_witnesses(self.layout, self.data, None, units)

    def has_maximum(self, prior: Prior) -> bool | None:
        """Return whether the posterior has a finite maximum, or None if that has to be tried."""
        if prior.precision.all():
            return True
        return self.model._has_finite_maximum(self.rows, bool(prior.precision.any()))

    def climbed(self, start: Family, prior: Prior, draft: bool = False) -> Maximum:
        """Return the maximum for the centre or tree of `start`, as `probed_maximum` does."""
        problem = self.with_model(start)
        finite, point, guess = problem.has_maximum(prior), start.vector, None
        if finite and start._is_dear(self.rows) and not point.any():
            point, guess = approach(start, self.rows, prior.precision)
        return probed_maximum(problem, prior, point, finite, guess, draft)


def fitted(best: Maximum) -> Any:
    """Return the distribution at the maximum of a ranking problem, or of a mixture of them."""
    return best.problem.distribution(best.point)  # type: ignore[attr-defined]


def consensus_values(best: Maximum) -> Array:
    """Return each item's place in the consensus, negated so that the best is the highest."""
    return -1.0 * fitted(best).consensus_codes()[0].argsort()
