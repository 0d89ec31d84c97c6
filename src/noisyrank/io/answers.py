"""The answers of a study, as its files keep them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from noisyrank.data.comparisons import OUTCOMES, Comparisons

SKIP = "skip"
_POINTS = dict(zip(OUTCOMES, (1.0, 0.0, 0.5, 0.5), strict=True))


class Answer(NamedTuple):
    """What a judge made of two items, which are given by their codes."""

    left: int
    right: int
    outcome: str | float  # one of `OUTCOMES`, `SKIP`, or the probability that the left is better
    judge: str | None = None

    @property
    def points(self) -> float:
        """The left item's share of the win."""
        return _POINTS[self.outcome] if isinstance(self.outcome, str) else self.outcome


def has_probabilities(answers: Sequence[Answer]) -> bool:
    """Return whether some answer is a probability, so that all must be given as their points."""
    return any(isinstance(answer.outcome, float) for answer in answers)


def as_comparisons(names: tuple[str, ...], answers: Sequence[Answer]) -> Comparisons:
    """Return some answers, of which none is a skip."""
    lefts, rights, outcomes, judges = zip(*answers, strict=True)
    soft = has_probabilities(answers)
    codes = np.zeros(len(answers), int) if soft else np.array(list(map(OUTCOMES.index, outcomes)))
    several = len(set(judges)) > 1
    data = Comparisons.from_codes(
        names,
        np.array(lefts),
        np.array(rights),
        codes,
        sided=True,
        metadata={"judge": judges} if several else None,
        judge="judge" if several else None,
    )
    return data.won_with(np.array([answer.points for answer in answers])) if soft else data
