"""Score margins: the gap in strength, plus noise with heavy tails."""

from __future__ import annotations

from dataclasses import asdict, replace
from typing import Any

import numpy as np
from scipy import special

from noisyrank.choice.formula.alternatives import Alternatives, Batch
from noisyrank.choice.options import IN_POINTS
from noisyrank.choice.rules.ordered import DRAW, Ordered
from noisyrank.choice.rules.rule import Method, Rule, total_of
from noisyrank.data.arrays import Array
from noisyrank.data.comparisons import Comparisons
from noisyrank.errors import NoisyRankError
from noisyrank.inference.estimates import Estimates
from noisyrank.inference.layout import Block, Layout

_LOG_WORTH = "log_worth"
_FREEDOM = 6  # of Student's t; `_log_cdf` is its closed form
_SCALE = float(np.log(3) / special.stdtrit(_FREEDOM, 0.75))  # gives it the logistic's quartiles
_SQUARE = _FREEDOM * _SCALE**2
_LOG_PEAK = float(np.log(15 / 16 / np.sqrt(_SQUARE)))
_FINEST_STEP = 1e-3  # of a typical margin
_LEAST_BEND = 0.02  # of the weight that reweighted least squares would give an outlier


class Margin(Ordered):
    """A win by m has the gap plus Student's noise between ``c + w (m - step)`` and ``c + w m``.

    The `step` is that in which margins are counted, and c is half the band of a draw. The worth w
    of a point is learned as ``exp(t) / typical``. So gaps are close to log-odds in any sport, and
    neither the search nor a prior depends on the unit of the scores.
    """

    learns_noise = True

    def __init__(self, draws: bool = False, typical: float = 1.0, step: float = 1.0) -> None:
        super().__init__(draws, Block(_LOG_WORTH, (repr(typical),), (repr(step),)))
        self._typical, self._step = typical, step

    def measured_on(self, table: Alternatives) -> Rule:
        draws, sizes = self._has_draws(table), self._sizes(table)
        if np.isnan(sizes).all():
            raise NoisyRankError(
                "The method margin needs the scores of both sides. Name their columns with "
                "--scores."
            )
        won = sizes > 0
        typical = float(
            np.quantile(sizes[won], 0.5, weights=table.weights[won], method="inverted_cdf")
        )
        steps = np.diff(np.unique(np.round(sizes[won] / typical, 12)), prepend=0.0)
        if len(steps) == 1:
            raise NoisyRankError(
                f"Every win is by {typical:g}, so margins say no more than who won. Use "
                "bradley-terry."
            )
        return Margin(draws, typical, float(f"{max(steps.min(), _FINEST_STEP) * typical:.9g}"))

    def suited_to(self, table: Alternatives, ties: str) -> Rule:
        return Margin(self._has_draws(table), self._typical, self._step)

    def as_fitted(self, layout: Layout) -> Margin:
        for block in layout.blocks:
            if block.name == _LOG_WORTH:
                draws = layout.find(DRAW.name) is not None
                return Margin(draws, float(block.items[0]), float(block.others[0]))
        return self

    def scored(self, table: Alternatives) -> list[Batch]:
        """A forecast is of who wins, so it can be set beside one that was made without margins."""
        (batch,) = self.batches(table)
        sizes = np.where(batch.outcomes == 0, 0.0, np.inf)
        return [replace(batch, outcomes=np.copysign(sizes, batch.outcomes))]

    def _log_cdf(self, noise: Array) -> Array:
        """``F = p**3 (10 - 15 p + 6 p**2)``, with ``p = (1 + x / sqrt(6 + x**2)) / 2``."""
        root = np.sqrt(_SQUARE + noise**2)
        tail = _SQUARE / (2 * root * (root + np.abs(noise)))
        p = np.where(noise < 0, tail, 1 - tail)
        return np.log(p * p * p * (10 + p * (6 * p - 15)))

    def _log_density(self, noise: Array) -> tuple[Array, Array]:
        squares = noise**2
        logs = _LOG_PEAK - (_FREEDOM + 1) / 2 * np.log1p(squares / _SQUARE)
        return logs, -(_FREEDOM + 1) * noise / (_SQUARE + squares)

    def _least_bend(self, noise: Array) -> Array:
        """Far out, the log of a heavy tail bends the wrong way for Newton's method."""
        return _LEAST_BEND * (_FREEDOM + 1) / (_SQUARE + noise**2) / 2

    def _sizes(self, table: Alternatives) -> Array:
        data = table.data
        if not isinstance(data, Comparisons) or data.margin is None:
            return np.full(len(table), np.nan)
        return np.abs(data.margin[table.rows])

    def _band(self, sizes: Array) -> tuple[Array, Array, Array]:
        upper = np.maximum(sizes, self._step)[:, None] / self._typical
        return upper - self._step / self._typical, upper, np.zeros(len(sizes), dtype=bool)

    def points(self, estimates: Estimates) -> float:
        """Return the points of margin that one unit of a gap stands for: 1 / w."""
        return self._typical * float(np.exp(-estimates.values[-1]))

    def figures(self, estimates: Estimates) -> dict[str, Any]:
        """The scale of Student's t, in points."""
        return {"margin_scale": asdict(total_of(estimates, [-1], -1.0, _SCALE * self._typical))}

    def summary(self, estimates: Estimates, scale: str) -> str:
        points = self.points(estimates)
        return (
            f"Half of all margins fall within {self.jod * points:.3g} points of the prediction. "
            f"One unit of the log scale, as in a prior's sd, is {points:.3g} points."
        )


METHOD = Method(
    "margin",
    "Score margins",
    "a strength for each item; the gap is the expected margin",
    Margin(),
    scales=(IN_POINTS, "log", "elo", "jod"),
    events="margins",
)
