"""What a study is for: when its answer is right, and which gaps between scores decide that."""

from __future__ import annotations

import numbers
from dataclasses import dataclass

import numpy as np

from noisyrank.collecting.belief import ScoreBelief
from noisyrank.data.arrays import Array
from noisyrank.errors import NoisyRankError, check_number, check_whole, choose, option

SCORES, ORDER, BEST, TOP = GOALS = ("scores", "order", "best", "top")
_MARGIN_OF_SCORES = 0.25
_FOCUS_OF_ORDER = 3.0  # in simulations, 2 to 4 did equally well, and better than 1 or 8


@dataclass(frozen=True)
class Goal:
    """A goal and its options. See ``nr.suggest`` for their meaning."""

    name: str
    top: int | None  # how many items are sought: 1 for the best, None for all
    margin: float
    confidence: float

    @classmethod
    def checked(
        cls, name: str | None, top: int | None, margin: float | None, confidence: float, size: int
    ) -> Goal:
        """Return the goal for `size` items, or raise if an option is out of range or idle."""
        name = (ORDER if top is None else TOP) if name is None else choose("goal", name, GOALS)
        if name == TOP and top is None:
            raise NoisyRankError(f"{option('goal', TOP)} needs --top, to say how many are sought.")
        if top is not None and name != TOP:
            raise NoisyRankError(f"--top belongs to {option('goal', TOP)}, not {name}.")
        if top is not None and (top := check_whole("--top", top, 1)) >= size:
            raise NoisyRankError(f"--top must be less than the number of items, {size}; not {top}.")
        if not (isinstance(confidence, numbers.Real) and 0.5 < float(confidence) <= 1):
            raise NoisyRankError(
                f"--confidence must be above 0.5 and at most 1, such as 0.99; not {confidence}."
            )
        if margin is None:
            margin = _MARGIN_OF_SCORES if name == SCORES else 0.0
        margin = check_number("--margin", margin, positive=name == SCORES)
        return cls(name, 1 if name == BEST else top, margin, float(confidence))

    def shortfalls(self, scores: Array, order: Array, truths: Array) -> Array:
        """Return by how much the present answer is wrong under each column of true scores.

        For scores that is the largest error, with both centred. Otherwise it is the most that an
        item truly exceeds one which the answer puts above it, or 0 if none does.
        """
        if self.name == SCORES:
            errors = truths - scores[:, None]
            return np.abs(errors - errors.mean(axis=0)).max(axis=0)
        truths = truths[order]
        if self.name == ORDER:
            lowest, most = truths[0], np.zeros(truths.shape[1])
            for row in truths:  # several times as fast as `np.minimum.accumulate`
                lowest, most = np.minimum(lowest, row), np.maximum(most, row - lowest)
            return most
        return (truths[self.top :].max(axis=0) - truths[: self.top].min(axis=0)).clip(0)

    def weights(self, belief: ScoreBelief, truths: Array) -> Array:
        """Return how much the variance of each gap matters.

        For scores, all matter alike. Otherwise a gap with mean m and sd s matters by its density
        where the answer turns wrong, ``exp(-k ((|m| + margin) / s)**2 / 2) / s``. For an order k is
        3, since a study has many open gaps and can settle only the most doubtful. For the top items
        k is 1, and the density is multiplied by ``p (1 - q) + q (1 - p)``, where p and q are the
        two items' chances of being among them, so that only gaps across the boundary count.
        """
        if self.name == SCORES:
            return np.ones_like(belief.matrix)
        gaps, variances = belief.gaps()
        focus = _FOCUS_OF_ORDER if self.name == ORDER else 1.0
        logs = -(focus * (gaps + self.margin) ** 2 / variances + np.log(variances)) / 2
        if self.top is not None:
            last = truths.max(axis=0) if self.top == 1 else np.sort(truths, axis=0)[-self.top]
            inside = ((truths >= last).sum(axis=1) + 0.01) / (len(last) + 0.02)
            across = np.outer(inside, 1 - inside)
            logs += np.log(across + across.T)
        np.fill_diagonal(logs, -np.inf)
        return np.exp((logs - logs.max()).clip(-60))
