"""Ordered grades, by the cumulative logit (Agresti 1992, Applied Statistics 41, 287-297)."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

import numpy as np
from scipy import special

from noisyrank.choice.formula.alternatives import Alternatives
from noisyrank.choice.options import GRADED
from noisyrank.choice.rules.ordered import DRAW, Ordered
from noisyrank.choice.rules.rule import Method, Rule, total_of
from noisyrank.data.arrays import Array
from noisyrank.data.comparisons import Comparisons
from noisyrank.errors import listing
from noisyrank.inference.estimates import Estimates, Interval
from noisyrank.inference.layout import Block, Layout

_LOG_WIDTH = "log_width"


def _folded(table: Alternatives) -> tuple[tuple[str, ...], Array]:
    """Return the left's winning grades, mildest first, and each duel's place in them or -1."""
    data = table.data
    if not isinstance(data, Comparisons) or data.grades is None or data.grade is None:
        return (), np.full(len(table), -1)
    count, grade = len(data.grades), data.grade[table.rows].astype(int)
    places = count // 2 - 1 - np.minimum(grade, count - 1 - grade)
    return data.grades[: count // 2][::-1], np.where(grade < 0, -1, places)


class Graded(Ordered):
    """``P(grade <= k) = logistic(c[k] - gap)``, counted from the left's worst grade.

    The cut-points c are symmetric about 0. `wins` names the left's winning grades, mildest first.
    Each of those but the last has a width, and its mirror image has the same.
    """

    def __init__(self, draws: bool = False, wins: tuple[str, ...] = ()) -> None:
        widths = [Block(_LOG_WIDTH, wins[:-1], wins[1:])] if len(wins) > 1 else []
        super().__init__(draws, *widths)
        self._wins = wins

    def measured_on(self, table: Alternatives) -> Rule:
        names, places = _folded(table)
        rule = Graded(self._has_draws(table), tuple(names[p] for p in np.unique(places) if p >= 0))
        if unused := [name for name in names if name not in rule._wins]:
            rule.remarks = (
                f"No verdict is {listing(unused)} or the opposite, so the scale is fitted without "
                "those grades.",
            )
        return rule

    def suited_to(self, table: Alternatives, ties: str) -> Rule:
        self._has_draws(table)
        return self

    def as_fitted(self, layout: Layout) -> Graded:
        widths = (block for block in layout.blocks if block.name == _LOG_WIDTH)
        wins = next(((*block.items, block.others[-1]) for block in widths), ())
        return Graded(layout.find(DRAW.name) is not None, wins)

    def _log_cdf(self, noise: Array) -> Array:
        return special.log_expit(noise)

    def _log_density(self, noise: Array) -> tuple[Array, Array]:
        return 2 * special.log_expit(np.abs(noise)) - np.abs(noise), -np.tanh(noise / 2)

    def _sizes(self, table: Alternatives) -> Array:
        names, places = _folded(table)
        sizes = [self._wins.index(name) + 1 if name in self._wins else np.nan for name in names]
        return np.array([*sizes, np.nan])[places]

    def _band(self, sizes: Array) -> tuple[Array, Array, Array]:
        widths = np.arange(1, len(self._wins))
        return 1.0 * (widths < sizes[:, None]), widths <= sizes[:, None], sizes >= len(self._wins)

    def _cut_points(self, estimates: Estimates) -> list[Interval]:
        """Return those above 0. Each is the sum of the lengths below it."""
        lengths = list(range(-self.size, 0))
        return [total_of(estimates, lengths[: last + 1]) for last in range(len(lengths))]

    def figures(self, estimates: Estimates) -> dict[str, Any]:
        above = self._cut_points(estimates)
        points = [cut.estimate for cut in above]
        return {
            "cut_points": [*(-p for p in points[::-1]), *([] if self.draws else [0.0]), *points],
            "upper_cut_points": [asdict(cut) for cut in above],
        }

    def summary(self, estimates: Estimates, scale: str) -> str:
        names = self._wins if len(self._wins) > 1 else ("a win",)
        cuts = zip(names[0 if self.draws else 1 :], self._cut_points(estimates), strict=True)
        starts = "; ".join(f"{name} at {cut}" for name, cut in cuts)
        return f"Each grade starts at a cut-point, in log-odds: {starts}." if starts else ""


METHOD = Method(
    GRADED,
    "Graded verdicts",
    "a strength for each item; the wider the gap, the stronger the verdict",
    Graded(),
    events="grades",
)
