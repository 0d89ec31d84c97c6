"""Plackett-Luce for a design matrix. With one chosen and the rest tied, the conditional logit."""

import numpy as np

from noisyrank.choice.rules.logistic import Logistic
from noisyrank.choice.rules.rule import Method, SetRule
from noisyrank.data.arrays import Array
from noisyrank.numerics.luce import add_luce_information, luce_rows


def _numbered(u: Array) -> Array:
    """Number the alternatives, so that the kernels take each for an item of its own."""
    return np.arange(u.size, dtype=np.int32).reshape(u.shape)


class Luce(SetRule):
    """Each place goes to a remaining alternative in proportion to ``exp(u)``.

    A tie has the total chance of the orders that it allows.
    """

    def evaluate(self, u: Array, outcomes: Array) -> tuple[Array, Array]:
        n, size = u.shape
        rows = _numbered(u), outcomes, np.full(n, size), np.zeros(n, dtype=bool)
        logs, slopes = luce_rows(*rows, self.worths(u).ravel(), np.ones(n))
        return logs, slopes.reshape(u.shape)

    def information(self, u: Array, outcomes: Array) -> Array:
        (n, size), numbers = u.shape, _numbered(u)
        table = np.zeros((u.size, size))
        worths, places = self.worths(u).ravel(), np.tile(numbers[0], (n, 1))
        add_luce_information(numbers, outcomes, worths, np.ones(n), places, table)
        return table.reshape(n, size, size)


METHOD = Method(
    "plackett-luce",
    "Plackett-Luce",
    "a strength for each item; people pick the best, then the next",
    Logistic(),
    sets=Luce(),
)
