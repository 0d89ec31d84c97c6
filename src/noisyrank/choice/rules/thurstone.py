"""Thurstone's Case V: utilities with independent normal noise."""

import numpy as np
from scipy import special

from noisyrank.choice.rules.rule import DuelRule, Method
from noisyrank.data.arrays import Array


def _sides(u: Array) -> tuple[Array, Array, Array]:
    """Return each side's gap z, ``log Phi(z)``, and its slope ``phi(z) / Phi(z)``."""
    gaps = np.stack([u[:, 0], -u[:, 0]])
    logs = special.log_ndtr(gaps)
    return gaps, logs, np.exp(-(gaps**2) / 2 - logs) / np.sqrt(2 * np.pi)


class Probit(DuelRule):
    """F is the standard normal distribution function, Phi."""

    jod = float(special.ndtri(0.75))

    def evaluate(self, u: Array, outcomes: Array) -> tuple[Array, Array]:
        _, logs, slopes = _sides(u)
        slope = outcomes * slopes[0] - (1 - outcomes) * slopes[1]
        return outcomes * logs[0] + (1 - outcomes) * logs[1], slope[:, None]

    def information(self, u: Array, outcomes: Array) -> Array:
        gaps, _, slopes = _sides(u)
        bends = slopes * (gaps + slopes)
        return (outcomes * bends[0] + (1 - outcomes) * bends[1])[:, None, None]


def normal_first_chances(u: Array) -> Array:
    """Return the chance that each utility is the largest, once each has noise of variance 1/2.

    That of i is the integral over x of the density of i at x, times the chance that all others are
    below x. The trapezoid rule takes it where the largest can lie.
    """
    z = np.sqrt(2) * (u - u.max(axis=1, keepdims=True))
    chances = np.zeros_like(z)
    for x in np.arange(-8, 8, 0.2):
        below = special.log_ndtr(x - z)
        chances += np.exp(below.sum(axis=1, keepdims=True) - below - (x - z) ** 2 / 2)
    return chances / chances.sum(axis=1, keepdims=True)


METHOD = Method(
    "thurstone",
    "Thurstone",
    "a strength for each item, perceived with normal noise",
    Probit(),
    normal_first_chances,
    scales=("log", "jod"),
)
