"""Hamiltonian Monte Carlo for many independent targets at once, as one step of a Gibbs sweep."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from noisyrank.data.arrays import Array

Evaluated = tuple[Array, ...]
"""Each target's log-density and its gradient, and anything more that is to follow the points."""

_ACCEPTANCE, _MOST_STEPS = 0.75, 16
_FIRST_ANGLE, _QUARTER = 0.6, np.pi / 2


def _turned(matrices: Array | None, rows: Array) -> Array:
    return rows if matrices is None else (matrices @ rows.astype(matrices.dtype)[..., None])[..., 0]


class Hamiltonian:
    """Leapfrog steps that are exact for a normal target whose covariance is guessed right.

    A step of the angle h drifts by ``sin(h)`` between two kicks of ``tan(h / 2)``. So only the
    error of the guess limits h. The angles of a `path` add up to about that length: a quarter turn
    is an independent draw, and more than that goes on to the far side of the mean.
    """

    def __init__(self, count: int, path: float = _QUARTER) -> None:
        self._angles, self._path, self._steps = np.full(count, _FIRST_ANGLE), path, 2
        self.tuning, self.tuned = True, 0  # the second is the number of paths that count so far

    def move(
        self,
        target: Callable[[Array], Evaluated],
        x: Array,
        at_x: Evaluated,
        rng: np.random.Generator,
        scales: Array,
        axes: Array | None = None,
    ) -> tuple[Array, Evaluated]:
        """Return the new points, with a row for each target, and what `target` gives there.

        The `scales` guess at each target's standard deviations along the columns of its `axes`.
        """
        longest = 1.1 * self._path / self._steps
        angles = np.minimum(self._angles * rng.uniform(0.8, 1.2), longest)[:, None]
        kick, drift = scales * np.tan(angles / 2), scales * np.sin(angles)
        momentum, back = rng.standard_normal(scales.shape), None if axes is None else axes.mT
        energy = at_x[0] - np.vecdot(momentum, momentum) / 2
        y, at_y, force = x, at_x, kick * _turned(back, at_x[1])
        with np.errstate(all="ignore"):  # a path that runs wild is refused
            for _ in range(self._steps):
                momentum += force
                at_y = target(y := y + _turned(axes, drift * momentum))
                momentum += (force := kick * _turned(back, at_y[1]))
            gain = np.fmax(at_y[0] - np.vecdot(momentum, momentum) / 2 - energy, -np.inf)
        if self.tuning:
            self._tune(np.exp(np.minimum(gain, 0)))
        refused = np.flatnonzero(~(gain > -rng.exponential(size=len(x))))
        for new, old in zip((y, *at_y), (x, *at_x), strict=True):
            new[refused] = old[refused]
        return y, at_y

    def _tune(self, acceptances: Array) -> None:
        self.tuned += 1
        factors = np.exp((acceptances - _ACCEPTANCE) / (self.tuned + 3) ** 0.6)
        self._angles = np.minimum(self._angles * factors, _QUARTER)
        self._steps = min(math.ceil(self._path / np.median(self._angles) - 0.3), _MOST_STEPS)
