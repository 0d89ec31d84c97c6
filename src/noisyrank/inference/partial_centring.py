"""A move of a hierarchy's mean and covariance that takes the groups' own parameters along.

Given those parameters, the mean a and the precision P hardly move if little is known of each group.
Given the standardised deviations they hardly move either, since the answers then hold them. What is
kept fixed here lies between the two (Papaspiliopoulos, Roberts and Sköld 2007). If group g's
log-likelihood were ``h[g]'u - u'Au / 2``, its deviation would be

    z[g] = W (h[g] - A a) + G'**-1 e[g],    where A + P = G G' = W**-1,

and the e would be independent of a and P. So a and P move with the e fixed. The true likelihood
accepts or refuses, which makes the move exact for any h and A.
"""

from __future__ import annotations

import numpy as np
from scipy import linalg

from noisyrank.data.arrays import Array
from noisyrank.inference.hamiltonian import Evaluated
from noisyrank.inference.hierarchy import Hierarchy

VARIANCE_MEAN = 4.0
"""The mean of the exponential prior of v."""


def _inverse_root(matrix: Array) -> Array:
    """Return the inverse of Cholesky's lower factor, or NaN if there is none."""
    root, failed = linalg.lapack.dpotrf(matrix, lower=True)
    return np.nan * matrix if failed else linalg.lapack.dtrtri(root, lower=True)[0]


class PartialCentring:
    """The target of the move, in coordinates in which A is diagonal and P is usually near I.

    A point holds s, a, t and the entries of U below its diagonal of ones. Then v is ``exp(2s)``
    times what it was, and ``P = exp(-2s) R R'`` with ``R = U diag(exp(t))``. So R has the prior of
    Bartlett's factor for any s, and s changes the size of the tastes and not their shape.

    Parameters
    ----------
    basis : array
        The directions in which groups differ.
    tastes, information, values, slopes : array
        Averages over some sweeps: the covariance along the basis, the information of a group, and
        each group's parameters and the gradient of its log-likelihood.
    """

    def __init__(
        self,
        model: Hierarchy,
        basis: Array,
        tastes: Array,
        information: Array,
        values: Array,
        slopes: Array,
    ) -> None:
        (n, _), d, root = values.shape, len(tastes), np.linalg.cholesky(tastes)
        gains, axes = np.linalg.eigh((basis @ root).T @ information @ basis @ root)
        self._model, self._gains, self._turn = model, np.abs(gains), root @ axes
        self._basis, self._back = basis @ self._turn, np.linalg.inv(self._turn)
        self._reading = np.linalg.pinv(self._basis)
        self._h = values @ self._reading.T * self._gains + slopes @ self._basis
        self._below, self._halved = np.tril_indices(d, -1), np.tri(d) - np.eye(d) / 2
        self._powers = n + 3 * d + 2 - 2 * np.arange(d)  # of exp(t), from P's prior and the z's
        known, freedom = self._gains / (1 + self._gains), 2 * d + 3
        of_mean = n * known + model.prior.precision @ self._basis**2
        of_shape = n * np.outer(known, known) + freedom
        of_size = 2 * n * known @ known + 4
        curvatures = [of_size], of_mean, 2 * of_shape.diagonal(), of_shape[self._below]
        self.scales = np.concatenate(curvatures)[None] ** -0.5

    def hold(self, mean: Array, z: Array, precision: Array, variance: float) -> Array:
        """Fix the e at a state of the chain, and return its point."""
        a, precision = self._reading @ mean, self._turn.T @ precision @ self._turn
        self._rest, self._variance = mean - self._basis @ a, variance
        self._wishart = (len(a) + 2) * variance * self._back @ self._back.T
        root = np.linalg.cholesky(precision + np.diag(self._gains))
        e = z @ (self._back.T @ root) - (self._h - a * self._gains) @ np.linalg.inv(root).T
        self._fixed = np.column_stack([self._h, e, np.ones(len(z))])
        self._squares, root = self._fixed.T @ self._fixed, np.linalg.cholesky(precision)
        shape = np.log(root.diagonal()), (root / root.diagonal())[self._below]
        return np.concatenate([[0], a, *shape])[None]

    def _parts(self, x: Array) -> tuple[Array, ...]:
        """Return a, R, P, the inverse of G, and the M of ``z = [h, e, 1] @ M``."""
        d = len(self._gains)
        a, root = x[0, 1 : d + 1], np.eye(d)
        root[self._below] = x[0, 2 * d + 1 :]
        root *= np.exp(x[0, d + 1 : 2 * d + 1])
        precision = np.exp(-2 * x[0, 0]) * root @ root.T
        inverse = _inverse_root(precision + np.diag(self._gains))
        within = inverse.T @ inverse
        return a, root, precision, inverse, np.vstack([within, inverse, -a * self._gains @ within])

    def state(self, x: Array) -> tuple[Array, Array, Array, float]:
        """Return what `hold` takes, for another point."""
        a, _, precision, _, mixing = self._parts(x)
        mean, z = self._rest + self._basis @ a, self._fixed @ (mixing @ self._turn.T)
        return mean, z, self._back.T @ precision @ self._back, self._variance * np.exp(2 * x[0, 0])

    def target(self, x: Array, at: Evaluated | None = None) -> Evaluated:
        """Return the log-density and its gradient, and the likelihood's, which `at` may give."""
        a, root, precision, inverse, mixing = self._parts(x)
        (n, d), s, mean = self._h.shape, x[0, 0], self._rest + self._basis @ a
        logs, slopes = at or self._model.likelihood.evaluate(
            mean + self._fixed @ (mixing @ self._basis.T)
        )
        penalty, pull = self._model.prior.log_density(mean)
        with_z, with_slopes = self._squares @ mixing, self._fixed.T @ slopes @ self._basis
        scatter, held = mixing.T @ with_z, self._wishart @ root
        size = np.exp(2 * s) * self._variance / VARIANCE_MEAN
        value = logs.sum(keepdims=True) + penalty + (2 - n * d) * s - size
        value += self._powers @ np.log(root.diagonal()) + n * np.log(inverse.diagonal()).sum()
        value -= (np.vdot(scatter, precision) + np.vdot(root, held)) / 2

        by_mixing = with_slopes - with_z @ precision
        by_within = by_mixing[:d] - np.outer(a * self._gains, by_mixing[-1])
        by_factor = self._halved * (by_mixing[d:-1] @ inverse.T + n * np.eye(d))
        inner = inverse @ by_within @ inverse.T + by_factor
        by_precision = -inverse.T @ inner @ inverse - scatter / 2
        by_root = np.exp(-2 * s) * (by_precision + by_precision.T) @ root - held
        gradient = (
            [2 - n * d - 2 * size - 2 * np.vdot(by_precision, precision)],
            with_slopes[-1] + pull @ self._basis - self._gains * (mixing[:d] @ by_mixing[-1]),
            (by_root * root).sum(axis=0) + self._powers,
            (by_root * root.diagonal())[self._below],
        )
        return value, np.concatenate(gradient)[None], logs[None], slopes[None]
