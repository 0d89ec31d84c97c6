"""The covariance of long paths, from each path's own smoother and a few random draws.

Let P be the banded part of A: each path given all others. For noise n with the covariance A, let
``r = (A**-1 - P**-1) n``. Then ``A**-1 = cov(r) + 2 P**-1 - P**-1 A P**-1``, which within a path is
``cov(r) + P**-1``. The first term is the doubt that a path has from its rivals. It is mostly the
smaller one, so few draws measure it well (Sidén, Lindgren, Bolin and Villani 2018, Journal of
Computational and Graphical Statistics 27, 898-909). The parameters without a prior are few, and
their share is exact.
"""

from __future__ import annotations

import numpy as np
from scipy import sparse

from noisyrank.data.arrays import Array
from noisyrank.inference import bands
from noisyrank.inference.covariance import SparseCovariance
from noisyrank.inference.problem import Problem
from noisyrank.inference.selected import SelectedCovariance, solved
from noisyrank.inference.solvers import Banded

_DRAWN_CELLS, _FEWEST_DRAWS, _MOST_DRAWS = 1_000_000, 8, 100  # the first is parameters times draws
_SOLVED_CELLS, _FEW_SOLVES = 5_000_000, 64  # the first is parameters times solves
_TOLERANCE = 1e-4
_CLUSTER_DRAWS = 4


def inverse_band(matrix: Banded) -> sparse.csr_array:
    """Return the cells of the inverse that lie within the matrix's own band."""
    return bands.symmetric(bands.inverse(matrix.bands)).tocsr()


class Smoothed:
    """``A**-1``, as the band of ``P**-1`` plus ``factor @ factor.T``."""

    def __init__(self, errors: SparseCovariance, problem: Problem, x: Array) -> None:
        self._errors, self._guess, self._rng = errors, errors.solver.guess, np.random.default_rng(0)
        self._rows = sparse.diags_array(np.sqrt(problem.weights)) @ problem.scores(x)
        core = np.flatnonzero(~errors.layout.penalised)[:_FEW_SOLVES]
        self._rest = np.ones(len(x))
        self._rest[core] = 0.0
        columns = np.array([errors.column(entry) for entry in core]).reshape(-1, len(x)).T
        values, axes = np.linalg.eigh(columns[core])
        known = values > 1e-9 * values.max(initial=0.0)
        whitening = axes[:, known] / np.sqrt(values[known])
        exact, draws = columns @ whitening, []
        for _ in range(int(np.clip(_DRAWN_CELLS // len(x), _FEWEST_DRAWS, _MOST_DRAWS))):
            noise = errors.layout.centred(self._noise(self._rows) + self._prior_noise())
            drawn = errors.layout.centred(errors.solver.solve(noise, _TOLERANCE))
            draws.append(drawn - exact @ (drawn[core] @ whitening) - self._smoothed(noise))
        scatter = np.column_stack(draws) / np.sqrt(len(draws))
        self._factor = np.hstack([exact, scatter, errors.doubt.T])
        rest = sparse.diags_array(self._rest)
        self._band = sparse.csr_array(rest @ inverse_band(self._guess) @ rest)
        self._widening = self._by_clusters()

    def _smoothed(self, vector: Array) -> Array:
        return self._rest * self._guess.solve(vector)

    def _noise(self, rows: sparse.csr_array) -> Array:
        return rows.T @ self._rng.standard_normal(rows.shape[0])

    def _prior_noise(self) -> Array:
        prior = self._errors.prior
        noise = prior.factor.coloured(self._rng.standard_normal(len(self._rest)))
        return noise * (prior.precision > 0)

    def _by_clusters(self) -> float:
        """Return how many times clustering raises the paths' variances, on average."""
        ways = [self._rows, *(totals for totals, _ in self._errors.totals)]
        sums = np.zeros(len(ways))
        for _ in range(_CLUSTER_DRAWS if len(ways) > 1 else 0):
            held = self._prior_noise()
            sums += [(self._smoothed(self._noise(rows) + held) ** 2).sum() for rows in ways]
        return float(sums.max() / sums[0]) if sums[0] else 1.0

    def variances(self, entries: Array, origin: Array) -> Array:
        """Return the variance of ``x[entry] - origin @ x``, for each of the entries."""
        near = self._smoothed(origin)
        near = 2 * near - self._smoothed(self._errors.solver.times(near))
        within = self._band.diagonal()[entries] - 2 * near[entries] + origin @ near
        between = ((self._factor[entries] - origin @ self._factor) ** 2).sum(axis=1)
        return self._widening * np.maximum(within + between, 0.0)

    def among(self, entries: Array) -> SelectedCovariance:
        """Return a covariance that holds for some entries. It is exact, if that is quick."""
        size = len(self._rest)
        if len(entries) <= max(_FEW_SOLVES, _SOLVED_CELLS // size):
            return solved(self._errors, entries)
        band, factor = self._widening * self._band, np.sqrt(self._widening) * self._factor
        return SelectedCovariance.like(self._errors, [band], np.zeros(size, np.int64), factor)
