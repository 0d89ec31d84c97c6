"""MaxDiff (maximum difference scaling): the best and the worst are chosen as a pair."""

import numpy as np

from noisyrank.choice.rules.logistic import Logistic
from noisyrank.choice.rules.rule import Method, SetRule
from noisyrank.data.arrays import Array
from noisyrank.numerics.compiled import kernel


@kernel
def _evaluate(u: Array, places: Array) -> tuple[Array, Array]:
    n, size = u.shape
    chances, slopes = np.ones(n), np.empty((n, size))
    for row in range(n):  # the worths, in a loop of their own so that the calls overlap
        slopes[row, 0] = 1.0
        for a in range(1, size):
            slopes[row, a] = np.exp(min(max(u[row, a] - u[row, 0], -150.0), 150.0))
    for row in range(n):
        last = places[row, size - 1]
        if last == 0:  # nothing is ordered
            slopes[row] = 0.0
            continue
        up = down = best = worst = 0.0
        for a in range(size):
            worth = slopes[row, a]
            up, down = up + worth, down + 1 / worth
            best += worth * (places[row, a] == 0)
            worst += 1 / worth * (places[row, a] == last)
        per_pair, per_best, per_worst = 1 / (up * down - size), 1 / best, 1 / worst
        chances[row] = best * worst * per_pair
        for a in range(size):
            rising = (places[row, a] == 0) * per_best - down * per_pair
            falling = (places[row, a] == last) * per_worst - up * per_pair
            slopes[row, a] = slopes[row, a] * rising - falling / slopes[row, a]
    return np.log(chances), slopes


def _spread(shares: Array) -> Array:
    """Return the covariance of a choice with these shares: ``diag(p) - p p'``."""
    return shares[:, :, None] * (np.eye(shares.shape[1]) - shares[:, None])


class MaxDiff(SetRule):
    """``P(best b, worst w) = exp(u[b] - u[w]) / Z``, where Z sums that over the ordered pairs.

    Where several share the first or the last place, the chance is the total over them.
    """

    def evaluate(self, u: Array, outcomes: Array) -> tuple[Array, Array]:
        return _evaluate(u, outcomes)

    def _pairs(self, u: Array) -> Array:
        """Return the chance of each pair of a best (row) and a worst (column)."""
        worths = self.worths(u)
        pairs = worths[:, :, None] / worths[:, None] * (1 - np.eye(u.shape[1]))
        return pairs / pairs.sum(axis=(1, 2), keepdims=True)

    def information(self, u: Array, outcomes: Array) -> Array:
        """The covariance of "1 at the best, -1 at the worst", less that given what was seen."""
        pairs, worths = self._pairs(u), self.worths(u)
        best, worst = pairs.sum(axis=2), pairs.sum(axis=1)
        mean, both = best - worst, pairs + pairs.transpose(0, 2, 1)
        matrix = (best + worst)[:, :, None] * np.eye(u.shape[1]) - both
        matrix -= mean[:, :, None] * mean[:, None]
        for seen in (worths * (outcomes == 0), (outcomes == outcomes[:, -1:]) / worths):
            matrix -= _spread(seen / seen.sum(axis=1, keepdims=True))
        return matrix

    def first_chances(self, u: Array) -> Array:
        return self._pairs(u).sum(axis=2)


METHOD = Method(
    "max-diff",
    "MaxDiff",
    "people pick the best and the worst together, as the pair furthest apart",
    Logistic(2.0),
    MaxDiff().first_chances,
    MaxDiff(),
    ("log", "probability", "jod"),
)
