"""Bradley-Terry for a design matrix."""

import copy

import numpy as np

from noisyrank.choice.formula.alternatives import Alternatives
from noisyrank.choice.rules.davidson import LOG_TIE, Davidson
from noisyrank.choice.rules.rule import DuelRule, Method, Rule
from noisyrank.data.arrays import Array
from noisyrank.errors import NoisyRankError
from noisyrank.inference.layout import Layout


class Logistic(DuelRule):
    """``F(gap) = 1 / (1 + exp(-stretch * gap))``."""

    def __init__(self, stretch: float = 1.0) -> None:
        self._stretch, self.jod = stretch, np.log(3) / stretch
        self.ties = (*self.ties, "davidson") if stretch == 1 else self.ties

    def suited_to(self, table: Alternatives, ties: str) -> Rule:
        if ties != "davidson":
            return self
        if table.tied.all():
            raise NoisyRankError("Every comparison is a tie: Davidson's model has no finite fit.")
        plain = copy.copy(self)
        plain.remarks = ("There are no ties, so Davidson's model is plain Bradley-Terry.",)
        return Davidson() if table.tied.any() else plain

    def as_fitted(self, layout: Layout) -> DuelRule:
        return Davidson() if layout.find(LOG_TIE) else self

    def evaluate(self, u: Array, outcomes: Array) -> tuple[Array, Array]:
        gaps = self._stretch * u[:, 0]
        odds = np.exp(-np.abs(gaps))  # of the side that is behind
        logs = outcomes * gaps - np.maximum(gaps, 0) - np.log1p(odds)
        ahead = gaps > 0  # keeps the digits of a slope near 0
        slopes = (outcomes - ahead) + (2 * ahead - 1) * odds / (1 + odds)
        return logs, self._stretch * slopes[:, None]

    def information(self, u: Array, outcomes: Array) -> Array:
        odds = np.exp(-self._stretch * np.abs(u))
        return (self._stretch**2 * odds / (1 + odds) ** 2)[:, :, None]


METHOD = Method(
    "bradley-terry",
    "Bradley-Terry",
    "a strength for each item; the gap is the log-odds of a win",
    Logistic(),
)
