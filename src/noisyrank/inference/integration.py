"""A hierarchy whose groups' deviations are integrated out, by importance sampling.

Laplace's approximation understates a spread when each group has few answers. But the groups are
independent, so each one's likelihood is a small integral of its own,

    L[g] = mean over r of P(answers | m + d[r]) Normal(d[r]; 0, s**2) / q(d[r]),

and the approximation is a good density q to draw the d from (Pinheiro and Bates 1995).
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from noisyrank.data.arrays import Array, Seed
from noisyrank.inference.draws import even_normals
from noisyrank.inference.hierarchy import Deviations
from noisyrank.inference.layout import Block, Layout
from noisyrank.inference.optimise import log_posterior, maximise
from noisyrank.inference.prior import Prior
from noisyrank.inference.problem import Maximum, Problem
from noisyrank.numerics.logs import normalise

PINNED = 1e12
"""The precision, in log-odds, that holds a parameter where it is."""

_ROUGH_DRAWS, _DRAWS_PER_AXIS, _MOST_DRAWS = 64, 128, 512
_CURVATURES = 8000  # the fewest matrices of information, over all groups, that are averaged
_MOST_NANOSECONDS, _MOST_CELLS = 1e9, 2e7  # of one evaluation
_WIDER = 0.4  # q's excess width in one dimension, since the true tails are heavier
_STEPS, _NEAR, _SETTLED = 15, 0.5, 0.005  # the last two in nats
_LONGEST = 1.0  # step, in log-odds or in the log of a spread


@dataclass(frozen=True, eq=False)
class _Sample:
    """The draws at one point. Each array has a row per group, and then one per draw."""

    point: Array
    logs: Array
    chances: Array
    deviations: Array
    slopes: Array  # of the log of each draw's term of the sum
    curvature: Array  # the total information about m, if the deviations were seen

    def mean(self, values: Array) -> Array:
        return (self.chances[:, None] @ values)[:, 0]


class Integrated(Problem):
    """The likelihood of the means m and of the spreads' logs, with a row for each group.

    Each spread s has the learner's weak prior, ``s exp(-s / 2)``, which `objective` includes.

    Parameters
    ----------
    laplace : Maximum
        That of some `Deviations`, under a prior whose first spreads are those of the deviations.
    terms : array
        The spread of each of a group's deviations.
    weights : array
        Of the groups.
    """

    analytic = newton = True

    def __init__(self, laplace: Maximum, terms: Array, weights: Array) -> None:
        assert isinstance(laplace.problem, Deviations)
        self.joint, self.model, self.weights = laplace.problem, laplace.problem.model, weights
        self._size, self._varies = self.model.layout.size, np.flatnonzero(self.model.unit)
        self._terms, count = np.eye(terms.max() + 1)[terms], terms.max() + 1
        names = [spread.term for spread in laplace.prior.spreads[:count]]
        self.layout = Layout([*self.model.layout.blocks, Block("log_spread", names)])
        self.sizes = np.append(self.joint.sizes[: self._size], np.ones(count))
        self.prior = Prior(np.append(laplace.prior.precision[: self._size], np.zeros(count)))
        self._start = np.append(laplace.point[: self._size], laplace.prior.theta[:count])
        self._modes = laplace.point[self._size :]
        self._last: _Sample | None = None

    def _draw(self, count: int) -> None:
        count = max(count, _ROUGH_DRAWS, 4 * len(self._varies))
        self._normals, self._last = even_normals(len(self.weights), count, len(self._varies)), None

    def _sample(self, x: Array) -> _Sample:
        if self._last is not None and np.allclose(x, self._last.point, 1e-12, 1e-12):
            return self._last
        (groups, count, axes), mean = self._normals.shape, x[: self._size]
        sds = self._terms @ np.exp(x[self._size :]) * self.model.unit[self._varies]
        given = Prior(
            np.append(PINNED * self.sizes[: self._size] ** 2, np.tile(sds**-2.0, groups)),
            np.append(mean, 0 * self._modes),
        )
        mode = maximise(self.joint, given, np.append(mean, self._modes)).point
        self._modes, within = mode[self._size :], self.joint.solver(mode, given).within
        roots = np.linalg.cholesky(within) * (1 + _WIDER / np.sqrt(axes))
        deviations = self._modes.reshape(groups, 1, axes) + self._normals @ roots.mT
        logs, slopes = np.empty((groups, count)), np.empty((groups, count, self.layout.size))
        for r in range(count):
            values = self.joint.by_group(np.append(mean, deviations[:, r]))
            logs[:, r], slopes[:, r, : self._size] = self.model.likelihood.evaluate(values)
        squares = (deviations / sds) ** 2
        slopes[:, :, self._size :] = (squares - 1) @ self._terms
        totals, chances = normalise(logs + (self._normals**2 - squares).sum(axis=2) / 2)
        volumes = np.log(roots.diagonal(axis1=1, axis2=2) / sds).sum(axis=1)
        curvature = self._curvature(mean, deviations, chances)
        logs = totals + volumes - np.log(count)
        self._last = _Sample(x, logs, chances, deviations, slopes, curvature)
        return self._last

    def _curvature(self, mean: Array, deviations: Array, chances: Array) -> Array:
        """Average the information over a stratified resample of the draws, since it costs more."""
        (groups, draws), totals = chances.shape, chances.cumsum(axis=1)[:, :-1]
        count = min(draws, max(draws // 16, _CURVATURES // groups))
        shares = (np.arange(count) + np.random.default_rng(0).random((groups, count))) / count
        total = np.zeros((self._size, self._size))
        for share in shares.T:
            drawn = deviations[np.arange(groups), (totals < share[:, None]).sum(axis=1)]
            each = self.model.likelihood.information(self.joint.by_group(np.append(mean, drawn)))
            total += np.tensordot(self.weights, each, 1)
        return total / count

    def logs(self, x: Array) -> Array:
        return self._sample(x).logs

    def scores(self, x: Array) -> Array:
        return (sample := self._sample(x)).mean(sample.slopes)

    def objective(self, x: Array) -> tuple[float, Array]:
        logs, gradient = x[self._size :], self.weights @ self.scores(x)
        gradient[self._size :] += 1 - np.exp(logs) / 2
        return float(self.weights @ self.logs(x) + (logs - np.exp(logs) / 2).sum()), gradient

    def information(self, x: Array) -> Array:
        """The information if the deviations were seen, less the scores' variance (Louis 1982)."""
        sample, size, scores = self._sample(x), self._size, self.scores(x)
        shares = sample.chances * self.weights[:, None]
        gaps = (sample.slopes - scores[:, None]) * np.sqrt(shares)[..., None]
        matrix = -np.tensordot(gaps, gaps, ((0, 1), (0, 1)))
        matrix[:size, :size] += sample.curvature
        squares = self.weights @ (scores[:, size:] + self._terms.sum(axis=0))
        matrix[size:, size:] += np.diag(2 * squares + np.exp(x[size:]) / 2)
        # Where the data say little, what is known of the spreads is no less than their prior says.
        means = matrix[:size, :size] + self._held(self.prior)[:size, :size]
        scale = np.sqrt(np.abs(means.diagonal()))[:, None]
        cross = matrix[:size, size:] / scale
        shared = cross.T @ np.linalg.pinv(means / scale / scale.T, hermitian=True) @ cross
        values, axes = np.linalg.eigh(matrix[size:, size:] - shared)
        matrix[size:, size:] = shared + (axes * values.clip(1)) @ axes.T
        return matrix

    def search(self, prior: Prior, start: Array | None, rng: Seed) -> Maximum:
        """Take Newton's steps from Laplace's estimate, first with few draws and then with many.

        The draws follow the point, so two values can't be compared closely. A step is shortened
        instead when the gain that it promises has grown.
        """
        affordable = min(
            _MOST_NANOSECONDS / self.joint.cost, _MOST_CELLS / len(self.weights) / self.layout.size
        )
        x = self._start
        most = int(min(affordable, _MOST_DRAWS, _DRAWS_PER_AXIS * len(self._varies)))
        for count, enough in ((most // 4, _NEAR), (most, _SETTLED)):
            self._draw(count)
            length, before = 1.0, np.inf
            for _ in range(_STEPS):
                value, gradient = log_posterior(self, prior)(x)
                step = self.layout.centred(self.solver(x, prior).solve(gradient))
                if (gain := gradient @ step / 2) < enough:
                    break
                length, before = length / 2 if gain > before else length, gain
                x = x + step * min(length, _LONGEST / np.abs(step * self.sizes).max())
        return Maximum(x, value, bool(gain < _NEAR), self, prior)

    def deviations(self, x: Array) -> tuple[Array, Array]:
        """Return the mean and the covariance of each group's deviations, given its answers."""
        sample = self._sample(x)
        gaps = sample.deviations - (means := sample.mean(sample.deviations))[:, None]
        return means, (gaps * sample.chances[..., None]).mT @ gaps
