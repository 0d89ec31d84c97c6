"""Following a study: how sure its present answer is, and which pairs to ask next."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from noisyrank import parallel
from noisyrank.choice.graph.pairs import Pairs
from noisyrank.choice.groups import whole
from noisyrank.collecting.batches import balance_sides, choose_pairs
from noisyrank.collecting.belief import MOST_ITEMS, ScoreBelief, ScoredAnswers
from noisyrank.collecting.goals import Goal
from noisyrank.collecting.repeats import Repeats, find_repeats
from noisyrank.data.arrays import Array
from noisyrank.data.comparisons import Comparisons
from noisyrank.errors import NoisyRankError

_DRAWS = 4000  # a chance of 95% then has a simulation error of 0.3 points
_SMALLEST_BATCH = 5
_GROWTH = 0.1  # a batch adds at least this share to the answers, so that looks are few

Pair = tuple[int, int]
"""The codes of the left and the right item."""


@dataclass(frozen=True, kw_only=True)
class StudyState:
    """How far a study has come."""

    goal: Goal
    n: int | float
    size: int  # the number of items
    answer: tuple[str, ...]  # the items sought, best first; none before the first comparison
    chance: float
    misordered: float
    new: int  # items that are in no comparison
    sets: int  # of the other items, that never meet each other
    repeats: Repeats | None  # if they count for less than other answers
    cluster_by: tuple[str, ...]

    @property
    def done(self) -> bool:
        """Whether to stop. The prior alone is never trusted to place an item."""
        return self.chance >= self.goal.confidence and (self.new, self.sets) == (0, 1)


@dataclass(frozen=True, eq=False)
class Evidence:
    """What a study needs of its answers."""

    fitted: ScoredAnswers  # with the repeats discounted
    n: int | float
    surplus: dict[str, float]  # how much more often each item was on the left than on the right
    repeats: Repeats | None
    cluster_by: tuple[str, ...]

    @classmethod
    def of(
        cls, data: Comparisons, earlier: ScoreBelief | None = None, *, independent: bool = False
    ) -> Evidence:
        """Return the evidence of any comparisons, whose repeats may be known as `independent`."""
        size, n = len(data.items), whole(data.n_answers)
        left, right = (
            np.bincount(side[data.index], data.counts * data.sided, size)
            for side in (data.first, data.second)
        )
        surplus = dict(zip(data.items, (left - right).tolist(), strict=True))
        clusters = data.cluster_by
        if clusters is None:
            clusters = (data.judge,) if data.judge and data.units().clustered else ()
        sources = [data.cluster_codes(name) for name in (data.judge, *clusters) if name]
        fitted = ScoredAnswers(data, earlier)
        if repeats := None if independent else find_repeats(fitted, sources):
            fitted = ScoredAnswers(repeats.discounted, earlier)
        return cls(fitted, n, surplus, repeats, clusters)

    @property
    def pairs(self) -> Pairs:
        """The tallies of the items that were compared."""
        return self.fitted.model.pairs


class Planner:
    """Follows a study of some items: `look` at the answers so far, and then ask for a `batch`.

    Every look uses the same random numbers. So the same answers get the same chance, and frequent
    looks don't stop on a lucky draw. No pair is offered again without `repeats`, or once
    the only judge is seen always to repeat its answer.
    """

    def __init__(
        self, names: tuple[str, ...], goal: Goal, repeats: bool, rng: np.random.Generator
    ) -> None:
        if len(names) > MOST_ITEMS:
            raise NoisyRankError(
                f"Pairs can be chosen among at most {MOST_ITEMS:,} items, not {len(names):,}. "
                "Narrow the field with random pairs first."
            )
        self._goal, self._repeats, self._rng = goal, repeats, rng
        self._normals = rng.standard_normal((len(names), _DRAWS))
        self.reorder(names)

    def reorder(self, names: tuple[str, ...]) -> None:
        """Number the same items in another order, before the first look."""
        self.names, self._places = names, {name: code for code, name in enumerate(names)}

    def _codes(self, names: Iterable[str]) -> Array:
        return np.array([self._places[name] for name in names], dtype=int)

    def look(self, evidence: Evidence | None) -> StudyState:
        """Return how sure the answer of `rank` is: that is the one which people will read."""
        size, goal, self._evidence = len(self.names), self._goal, evidence
        pairs, fitted = (evidence.pairs, evidence.fitted) if evidence else (None, None)
        codes, scores = self._codes(pairs.items if pairs else ()), np.zeros(size)
        self._group = size + np.arange(size)
        with parallel.one_thread():
            self.belief = ScoreBelief.of(size, fitted, codes)
            self._truths = self.belief.draws(self._normals, self._rng)
        if evidence:
            scores[self._codes(evidence.fitted.data.items)] = evidence.fitted.scores()
            self._group[codes] = evidence.pairs.component
        order = np.lexsort((-scores.round(9), self._group >= size))  # new items come last
        right = goal.shortfalls(scores, order, self._truths) <= goal.margin
        return StudyState(
            goal=goal,
            n=evidence.n if evidence else 0,
            size=size,
            answer=tuple(self.names[code] for code in order[: len(codes)][: goal.top]),
            chance=float(right.sum() / (_DRAWS + 1)),
            misordered=self.belief.misordered(order),
            new=size - len(codes),
            sets=int(pairs.component.max()) + 1 if pairs else 0,
            repeats=evidence.repeats if evidence else None,
            cluster_by=evidence.cluster_by if evidence else (),
        )

    @property
    def batch_size(self) -> int:
        """The number of pairs to ask before the next look."""
        answers = self._evidence.n if self._evidence else 0
        return max(_SMALLEST_BATCH, len(self.names) // 2, int(_GROWTH * answers))

    def batch(
        self, count: int, pending: Sequence[Pair] = (), skipped: Sequence[Pair] = ()
    ) -> list[Pair]:
        """Return the next pairs, the most useful first, given those whose answers are awaited."""
        if not count:
            return []
        size, rng, repeats = len(self.names), self._rng, self._repeats
        barred, surplus = np.zeros((size, size), dtype=bool), np.zeros(size)
        if known := self._evidence:
            repeats &= bool(known.cluster_by) or not (known.repeats and known.repeats.futile)
            codes = self._codes(known.pairs.items)
            barred[codes[known.pairs.first], codes[known.pairs.second]] = not repeats
            surplus[self._codes(known.surplus)] = list(known.surplus.values())
        for pair in skipped:
            barred[pair] = True
        for left, right in pending:
            surplus[[left, right]] += 1, -1
        weights = self._goal.weights(self.belief, self._truths)
        with parallel.one_thread():
            pairs = choose_pairs(
                self.belief,
                weights,
                count,
                self._group,
                barred | barred.T,
                rng,
                repeats=repeats,
                pending=pending,
            )
        return balance_sides(pairs, surplus, rng)
