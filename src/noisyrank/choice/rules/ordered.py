"""Duels whose outcome says in which band the gap plus noise fell, as grades and margins do."""

from __future__ import annotations

import copy
from abc import abstractmethod
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from noisyrank.choice.formula.alternatives import Alternatives, Batch
from noisyrank.choice.rules.rule import HALF, DuelRule
from noisyrank.data.arrays import Array
from noisyrank.errors import NoisyRankError
from noisyrank.inference.layout import Block

DRAW = Block("log_draw")
"""The log of half the width of the band around 0 that is a draw."""

_FAR = 1e9  # stands for the open end of a band
_NARROWEST = 1e-6  # half the band of a draw, under a fit that never saw one


class Edge(NamedTuple):
    """One end of each observation's band."""

    noise: Array  # the value of the noise there
    slopes: Array  # of that value in each predictor
    density: Array  # there, over the chance of the band


class Ordered(DuelRule):
    """``P = F(upper - gap) - F(lower - gap)``, where F is the distribution of a symmetric noise.

    The other predictors are logs of lengths, which add up to the ends of the bands. An outcome is
    above 0 for a win and below for a loss. It is infinite if nothing more is known than that.
    """

    jod = float(np.log(3))
    _unused: Array | bool = False  # for each length, whether no outcome falls within it

    def __init__(self, draws: bool = False, *lengths: Block) -> None:
        self.draws, self.blocks = draws, (DRAW, *lengths) if draws else lengths

    @abstractmethod
    def _log_cdf(self, noise: Array) -> Array:
        """Return log F, with all its digits below 0."""

    @abstractmethod
    def _log_density(self, noise: Array) -> tuple[Array, Array]:
        """Return log F', and its slope."""

    @abstractmethod
    def _band(self, sizes: Array) -> tuple[Array, Array, Array]:
        """Return how much of each length lies between a draw and each end of a win's band.

        The third array says whether the band has no upper end.
        """

    @abstractmethod
    def _sizes(self, table: Alternatives) -> Array:
        """Return by how much each duel was won: NaN where that is not known."""

    def _least_bend(self, noise: Array) -> Array | float:
        """Return a floor on the information at one end of a band."""
        return 0.0

    def batches(self, table: Alternatives) -> list[Batch]:
        (batch,), sizes = table.batches, self._sizes(table)
        sizes = np.where(table.tied, 0.0, np.where(sizes > 0, sizes, np.inf))
        return [replace(batch, outcomes=np.copysign(sizes, batch.outcomes - HALF))]

    def _ends(self, outcomes: Array) -> tuple[Array, Array, Array]:
        """Return `_band` for any outcome, seen from the winner, with the length of a draw first."""
        sizes, won = np.abs(outcomes), (outcomes != 0)[:, None]
        known = won & np.isfinite(sizes)[:, None]
        lower, upper, is_open = self._band(np.where(known[:, 0], sizes, 1.0))
        lower, upper = lower * known, upper * known
        if self.draws:
            lower = np.hstack([np.where(won, 1.0, -1.0), lower])
            upper = np.hstack([np.ones_like(won), upper])
        return lower, upper, np.isinf(sizes) | (is_open & known[:, 0])

    def _edges(self, u: Array, outcomes: Array) -> tuple[Array, Edge, Edge]:
        """Return the log of each band's chance, and its lower and upper end."""
        lower, upper, is_open = self._ends(outcomes)
        lengths, side = np.exp(u[:, 1:].clip(max=np.log(_FAR))), np.where(outcomes < 0, -1.0, 1.0)
        lower, upper, gaps = lower * lengths, upper * lengths, side * u[:, 0]
        low = lower.sum(axis=1) - gaps
        high = np.where(is_open, low + _FAR, np.maximum(upper.sum(axis=1) - gaps, low + _NARROWEST))
        turned = low + high > 0  # by symmetry, into the tail that keeps its digits
        near = self._log_cdf(np.where(turned, -low, high))
        far = self._log_cdf(np.where(turned, -high, low))
        logs = near + np.log(-np.expm1(np.minimum(far - near, -1e-16)))

        def edge(noise: Array, parts: Array) -> Edge:
            density = np.exp(self._log_density(noise)[0] - logs)
            return Edge(noise, np.column_stack([-side, parts]), density)

        return logs, edge(low, lower), edge(high, upper)

    def evaluate(self, u: Array, outcomes: Array) -> tuple[Array, Array]:
        logs, low, high = self._edges(u, outcomes)
        return logs, high.density[:, None] * high.slopes - low.density[:, None] * low.slopes

    def information(self, u: Array, outcomes: Array) -> Array:
        """That in the lengths themselves, times the slopes of the lengths in their logs.

        Unlike that in the logs it is never negative, and at a maximum the two have the same sum.
        An unused length has no maximum, so it keeps the bend of its log.
        """
        _, low, high = self._edges(u, outcomes)
        rise = high.density - low.density
        parts = [(low.density * high.density, high.slopes - low.slopes)]
        for edge, sign in ((low, 1), (high, -1)):
            bend = sign * edge.density * (self._log_density(edge.noise)[1] - rise)
            parts.append((np.maximum(bend, self._least_bend(edge.noise)), edge.slopes))
        matrix = sum(np.einsum("n,ni,nj->nij", bend, along, along) for bend, along in parts)
        for length in 1 + np.flatnonzero(self._unused):
            fall = low.density * low.slopes[:, length] - high.density * high.slopes[:, length]
            matrix[:, length, length] += fall.clip(0)  # type: ignore[index]
        return np.asarray(matrix)

    def first_chances(self, u: Array) -> Array:
        draw = np.exp(u[:, 1:2]) if self.draws else 0.0
        return np.exp(self._log_cdf(u[:, :1] * [1, -1] - draw))

    def reweighted(self, batches: list[Batch], weights: Array) -> Self:
        lower, upper, is_open = self._ends(np.unique(batches[0].outcomes[weights > 0]))
        other = copy.copy(self)
        other._unused = np.asarray(~(upper > lower)[~is_open].any(axis=0))
        names = [block.name for block in self.blocks for _ in range(len(block))]
        other.unbounded = frozenset(np.array(names, dtype=object)[other._unused])
        return other

    def limits(self, table: Alternatives) -> Array:
        outcomes = self.batches(table)[0].outcomes
        return HALF + HALF * np.sign(outcomes) * self._ends(outcomes)[2]

    def is_quasi(self, table: Alternatives) -> bool:
        return False

    @staticmethod
    def _has_draws(table: Alternatives) -> bool:
        if table.tied.all():
            raise NoisyRankError("Every comparison is a tie, so nothing tells the items apart.")
        return bool(table.tied.any())

    def about_ties(self, ties: str) -> str:
        return super().about_ties(ties) if ties == "drop" else "A tie is an outcome of its own."
