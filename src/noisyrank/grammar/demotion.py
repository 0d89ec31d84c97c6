"""Recursive Constraint Demotion, and what follows from it about all the rankings that work.

For a winner and one of its losers, each constraint prefers the winner, the loser or neither. A
ranking works if, in every such pair, the highest constraint that has a preference prefers the
winner. Ranking a constraint only ever frees others, so no choice of the next one is a mistake.

References
----------
Tesar and Smolensky (2000). Learnability in Optimality Theory. MIT Press.
"""

from __future__ import annotations

from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

import numpy as np

from noisyrank.data.arrays import Array

MOST_CONDITIONS = 200


class RankingCondition(NamedTuple):
    """At least one of the constraints `any_of` must be above the constraint `below`."""

    any_of: tuple[int, ...]
    below: int


def _bit_sets(matrix: Array) -> list[int]:
    """Return, for each column, the set of its true rows as the bits of an integer."""
    return [int.from_bytes(bits.tobytes(), "big") for bits in np.packbits(matrix.T.copy(), axis=1)]


class WinnerLoserPairs:
    """Winner-loser pairs, from each loser's marks less its winner's."""

    def __init__(self, differences: Array) -> None:
        self.for_winner, self.for_loser = differences > 0, differences < 0
        self.n_constraints = differences.shape[1]
        self._explains, self._harms = _bit_sets(self.for_winner), _bit_sets(self.for_loser)

    @classmethod
    def of(cls, conditions: Collection[RankingCondition], n_constraints: int) -> WinnerLoserPairs:
        """Return the pairs that demand these conditions."""
        differences = np.zeros((len(conditions), n_constraints), np.int8)
        for row, (any_of, below) in zip(differences, conditions, strict=True):
            row[list(any_of)], row[below] = 1, -1
        return cls(differences)

    @cached_property
    def strata(self) -> list[list[int]]:
        """Each stratum has the constraints that prefer no loser which those above leave unbeaten.

        Where no ranking works, some constraints are in none.
        """
        strata, left, explained = [], list(range(self.n_constraints)), 0
        while stratum := [c for c in left if self._harms[c] | explained == explained]:
            strata.append(stratum)
            left = [c for c in left if c not in stratum]
            for constraint in stratum:
                explained |= self._explains[constraint]
        return strata

    @cached_property
    def _order(self) -> list[int]:
        return [constraint for stratum in self.strata for constraint in stratum]

    @property
    def consistent(self) -> bool:
        """Whether some ranking works."""
        return len(self._order) == self.n_constraints

    def held_down(self, withheld: Collection[int]) -> list[int]:
        """Return the constraints that are below one of `withheld` in every ranking that works."""
        left, explained = [c for c in self._order if c not in withheld], 0
        while True:
            blocked = []
            for constraint in left:
                if self._harms[constraint] | explained == explained:
                    explained |= self._explains[constraint]
                else:
                    blocked.append(constraint)
            if len(blocked) == len(left):
                return blocked
            left = blocked

    def entail(self, condition: RankingCondition) -> bool:
        """Return whether every ranking that works meets a condition."""
        return condition.below in self.held_down(condition.any_of)

    @cached_property
    def necessary(self) -> Array:
        """Whether the row's constraint is above the column's in every ranking that works."""
        above = np.zeros((self.n_constraints, self.n_constraints), dtype=bool)
        for constraint in self._order:
            above[constraint, self.held_down([constraint])] = True
        return above

    def conflict(self) -> list[int]:
        """Return pairs that no ranking satisfies, and of which none can be left out.

        Each constraint that could not be ranked prefers the loser of some unexplained pair. One
        such pair for each is already a conflict, from which the needless ones are then dropped.
        """
        unexplained = np.flatnonzero(~self.for_winner[:, self._order].any(axis=1))
        n_for_winner = self.for_winner[unexplained].sum(axis=1)
        simplest = unexplained[np.argsort(n_for_winner, kind="stable")]
        blocks = self.for_loser[simplest]
        rows = simplest[np.unique(blocks.argmax(axis=0)[blocks.any(axis=0)])].tolist()
        for row in rows[::-1]:
            rest = [other for other in rows if other != row]
            signs = self.for_winner[rest].astype(np.int8) - self.for_loser[rest]
            if not WinnerLoserPairs(signs).consistent:
                rows = rest
        return sorted(rows)

    def open_demands(self, below: int) -> Array:
        """Return what a constraint needs above it, beyond the necessary rankings.

        Each row marks constraints of which one must be above it.
        """
        demands = self.for_winner[self.for_loser[:, below]]
        return demands[~demands[:, self.necessary[:, below]].any(axis=1)] & ~self.necessary[below]

    def conditions(self) -> list[RankingCondition] | None:
        """Return the conditions "A or B above C" that the necessary rankings leave out.

        None has a needless constraint, or follows from the rest. Past `MOST_CONDITIONS`, the
        result is None.
        """
        found: list[RankingCondition] = []
        for below in self._order:
            demands = self.open_demands(below)
            while len(demands):
                if len(found) == MOST_CONDITIONS:
                    return None
                any_of = np.flatnonzero(demands[demands.sum(axis=1).argmin()]).tolist()
                for needless in any_of.copy():
                    rest = [constraint for constraint in any_of if constraint != needless]
                    if self.entail(RankingCondition(tuple(rest), below)):
                        any_of = rest
                found.append(RankingCondition(tuple(any_of), below))
                demands = demands[~demands[:, any_of].all(axis=1)]
        certain = [RankingCondition((high,), low) for high, low in covers(self.necessary)]
        for condition in found[::-1]:
            others = [other for other in found if other != condition]
            if WinnerLoserPairs.of(certain + others, self.n_constraints).entail(condition):
                found = others
        return found


def covers(above: Array) -> list[tuple[int, int]]:
    """Return the pairs of a transitive relation that have nothing between them."""
    steps = above.astype(np.float32)
    return [(high, low) for high, low in np.argwhere(above & (steps @ steps == 0)).tolist()]
