"""What an outcome rule is: the chance of what was seen, given linear predictors."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse, special

from noisyrank.choice.formula.alternatives import Alternatives, Batch
from noisyrank.data.arrays import Array
from noisyrank.inference.estimates import Estimates, Interval
from noisyrank.inference.layout import Block, Layout

HALF = 0.5
"""The left side's points in a tied duel."""

RESULTS = "wins, ties and losses"

_logit_chances = partial(special.softmax, axis=1)


def total_of(
    estimates: Estimates, entries: list[int], power: float = 1.0, factor: float = 1.0
) -> Interval:
    """Return ``factor * sum(exp(power * x))`` over some entries, with the interval of its log."""
    parts = np.zeros((estimates.layout.size, 1))
    parts[entries, 0] = factor * np.exp(power * estimates.values[entries])
    total = parts.sum(axis=0)
    log = estimates.intervals(sparse.csc_array(power * parts / total), np.log(total))
    with np.errstate(over="ignore"):
        return Interval.of(np.array([total, total * log[1], *np.exp(log[2:])]))


class Rule(ABC):
    """Each method takes `u`, with a row per observation and a column per predictor.

    Attributes
    ----------
    blocks : tuple of Block
        The rule's own parameters, such as those of ties. Each is one more predictor.
    remarks : tuple of str
        What a user should know of how the rule was fitted to the data.
    unbounded : frozenset of str
        The names of those blocks that the outcomes give no finite maximum.
    learns_noise : bool
        Whether the size of the noise is one of them.
    """

    blocks: tuple[Block, ...] = ()
    remarks: tuple[str, ...] = ()
    unbounded: frozenset[str] = frozenset()
    learns_noise = False

    @property
    def size(self) -> int:
        """The number of the rule's own parameters."""
        return sum(map(len, self.blocks))

    @abstractmethod
    def evaluate(self, u: Array, outcomes: Array) -> tuple[Array, Array]:
        """Return each observation's log-probability, and its slope in each predictor."""

    @abstractmethod
    def information(self, u: Array, outcomes: Array) -> Array:
        """Return minus each observation's matrix of second derivatives in the predictors."""

    def batches(self, table: Alternatives) -> list[Batch]:
        """Return the observations with their outcomes, as this rule takes them."""
        return table.batches

    def scored(self, table: Alternatives) -> list[Batch]:
        """Return the `batches` by which a prediction is judged."""
        return self.batches(table)

    def measured_on(self, table: Alternatives) -> Rule:
        """Return the rule with what all groups must share, such as the unit of their margins."""
        return self

    def suited_to(self, table: Alternatives, ties: str) -> Rule:
        """Return the form of the rule that one group's outcomes and the option `ties` call for."""
        return self

    def reweighted(self, batches: list[Batch], weights: Array) -> Rule:
        """Return the rule for a sample, in which some outcomes may no longer occur."""
        return self

    def as_fitted(self, layout: Layout) -> Rule:
        """Return the form of the rule that had these parameters."""
        return self

    def is_quasi(self, table: Alternatives) -> bool:
        """Return whether the outcomes vary less than the rule says."""
        return False

    def figures(self, estimates: Estimates) -> dict[str, Any]:
        """Return the rule's own parameters, as keys of a group's JSON."""
        return {}

    def summary(self, estimates: Estimates, scale: str) -> str:
        """Return the same in words."""
        return ""


class SetRule(Rule):
    """The predictors are the utilities of the alternatives, best first.

    The outcomes are their places, from 0, with tied alternatives sharing one.
    """

    @staticmethod
    def worths(u: Array) -> Array:
        """Return ``exp(u)`` up to a factor per row, within a range whose squares are doubles."""
        return np.exp(np.clip(u - u[:, :1], -150, 150))


class DuelRule(Rule):
    """The predictor is the left utility less the right, and the outcome the left side's points.

    A tie is half a point, so that ``log P = y log F(gap) + (1 - y) log F(-gap)``.
    """

    jod: float  # the gap that wins three times in four: a just-objectionable difference
    ties: tuple[str, ...] = ("half", "drop")  # the values of the option that it takes

    def as_fitted(self, layout: Layout) -> DuelRule:
        return self

    def first_chances(self, u: Array) -> Array:
        """Return the chance that each side wins."""
        return np.exp([self.evaluate(u, np.full(len(u), y))[0] for y in (1.0, 0.0)]).T

    def is_quasi(self, table: Alternatives) -> bool:
        return not self.blocks and bool(table.tied.any())

    def win_rates(self, gaps: Array, estimates: Estimates) -> Array:
        """Return the chance of a win at each gap, with a tie as half a win."""
        chances = self.chances(gaps, estimates)
        return (1 + chances - self.chances(-gaps, estimates)) / 2

    def chances(self, gaps: Array, estimates: Estimates) -> Array:
        """Return the chance of a win at each gap. The rule's parameters end the `estimates`."""
        values = estimates.values
        extras = np.tile(values[len(values) - self.size :], (gaps.size, 1))
        with np.errstate(invalid="ignore"):
            u = np.column_stack([np.clip(gaps, -1500, 1500).ravel(), extras])
            return self.first_chances(u)[:, 0].reshape(gaps.shape)

    def limits(self, table: Alternatives) -> Array:
        """Return 1 or 0 where an endless gap to the left or right fits best, and else `HALF`."""
        return table.batches[0].outcomes

    def about_ties(self, ties: str) -> str:
        """Return what a tie means, as a sentence."""
        return "Ties are left out." if ties == "drop" else "A tie counts as half a win each."


@dataclass(frozen=True)
class Method:
    """How utilities become outcomes."""

    name: str
    title: str
    about: str  # a few words for a reader who does not know it
    duels: DuelRule
    first_chances: Callable[[Array], Array] = _logit_chances  # in a set of any size
    sets: SetRule | None = None  # without one, rankings are broken into pairs
    scales: tuple[str, ...] = ("log", "probability", "elo", "jod")  # the first is the default
    events: str = RESULTS  # what its likelihood gives the chance of

    @property
    def logistic(self) -> bool:
        """Whether a duel is Bradley-Terry's."""
        return "elo" in self.scales and self.events == RESULTS

    def rule(self, duels: bool) -> Rule:
        """Return the rule for duels, or for sets."""
        return self.duels if duels or self.sets is None else self.sets
