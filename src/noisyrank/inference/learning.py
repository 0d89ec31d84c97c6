"""The priors' spreads, learned from the data by the evidence: the chance of the data under them.

With x the maximum under the precision Q(theta), and A the information there plus Q, Laplace's
approximation to the log of the evidence is

    log-likelihood(x) - x'Qx / 2 + (log det Q - log det A) / 2.

Alone, that lets a spread s reach 0, and its term's intervals with it. So each s has the weak prior
``s exp(-s / 2)`` (Chung et al. 2013, Psychometrika 78, 685-709).
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import special

from noisyrank.data.arrays import Array
from noisyrank.inference.optimise import maximise
from noisyrank.inference.prior import Prior
from noisyrank.inference.problem import DENSE, Maximum, Problem, derivatives
from noisyrank.inference.solvers import Solver
from noisyrank.numerics.matrices import positive_part

_RATE = 0.5
_NUDGE, _ROUGH = 1e-3, 1e-3  # the step in theta of a difference; the tolerance of its solves
_ROUNDS, _SETTLED = 40, 1e-4  # the second in nats of evidence
_ROUGHLY, _DRAFTED = 0.05, 2.0  # nats, at which a rough search and a draft have settled
_DRAFT_CLIMB, _FULL_CLIMB = 1e-2, 1e-5  # tolerances
_MANY = 8  # numbers in theta; the observed curvature costs their square in solves
_WIDEST = np.log(20)  # a wider prior holds nothing more, and strict rankings would ask for any
_SHORT, _LONGEST = 5e-3, 1.5  # steps in theta
_CLEAR = 0.15  # the error of a spread's log, below which it is plainly not 0


def sensitivity(x: Array, prior: Prior, solver: Solver) -> Array:
    """Return R, such that the doubt about theta adds ``R'R`` to the covariance of the maximum.

    The maximum moves by ``-A**-1 dQ x`` (Kass and Steffey 1989, JASA 84, 717-726).
    """
    if prior.doubt is None:
        return np.zeros((0, len(x)))
    pulls = derivatives(lambda theta: prior.at(theta).times(x - prior.mean), prior.theta, _NUDGE)
    shifts = [solver.solve(pull, _ROUGH / 100) for pull in pulls.T]
    return np.linalg.cholesky(prior.doubt).T @ shifts


def _derivatives(best: Maximum) -> tuple[Array, Array, Array]:
    """Return the evidence's slopes in theta, its curvature, and the slopes of the maximum.

    The slopes are differences. The curvature is the average information,
    ``x' dQ (Q**-1 - A**-1) dQ x / 2`` (Gilmour, Thompson and Cullis 1995, Biometrics 51).
    """
    problem, prior, x = best.problem, best.prior, best.point
    solver, offset = problem.solver(x, prior), x - prior.mean
    nudged = [prior.at(prior.theta + step) for step in _NUDGE * np.eye(len(prior.theta))]
    pulls = np.array([other.times(offset) - prior.times(offset) for other in nudged]) / _NUDGE
    shifts = -np.array([solver.solve(pull, _ROUGH) for pull in pulls])
    moves = _NUDGE * shifts if problem.analytic else np.zeros_like(shifts)
    volumes = [
        other.factor.log_det - problem.solver(x + move, other).log_det
        for other, move in zip(nudged, moves, strict=True)
    ]
    rises = (np.array(volumes) - prior.factor.log_det + solver.log_det) / _NUDGE
    falls = (pulls * (offset + _NUDGE * shifts)).sum(axis=1)
    curvature = pulls @ (np.array([prior.factor.solve(pull) for pull in pulls]) + shifts).T
    return (rises - falls) / 2, (curvature + curvature.T) / 4, shifts


def _observed_curvature(found: Sequence[Maximum]) -> Array:
    """Return minus the second derivatives of the evidence and of the spreads' own prior."""

    def slope(theta: Array) -> Array:
        moved = (climbed(best, best.prior.at(theta), best.point) for best in found)
        return sum(_derivatives(best)[0] for best in moved) - _RATE * np.exp(theta)

    slopes = derivatives(slope, found[0].prior.theta, 0.02)
    return -(slopes + slopes.T) / 2


def learn(found: Sequence[Maximum], *, rough: bool = False, draft: bool = False) -> list[Maximum]:
    """Return the maxima under the best theta, which all of them share.

    Each step is Newton's, and is limited to a radius that halves whenever the slope turns.
    A `rough` search, as in any large model, stops sooner and keeps the average information.
    A `draft` is rougher still, and so are its maxima: it is for a caller that goes on from there.
    """
    theta = found[0].prior.theta
    rough = rough or draft or len(theta) > _MANY or sum(len(best.point) for best in found) > DENSE
    settled = _DRAFTED if draft else _ROUGHLY if rough else _SETTLED
    radius, before = np.full(len(theta), _LONGEST), np.zeros(len(theta))
    for left in reversed(range(_ROUNDS)):
        slopes, curvatures, shifts = zip(*map(_derivatives, found), strict=True)
        pull = _RATE * np.exp(theta)
        slope = sum(slopes) + 1 - pull
        curvature = positive_part(np.sum(curvatures, axis=0)) + np.diag(np.maximum(pull, 1.0))
        radius = np.where(slope * before < 0, np.minimum(radius, np.abs(before)) / 2, radius * 1.2)
        radius = radius.clip(_SHORT / 2, _LONGEST)
        step = np.linalg.solve(curvature, slope).clip(-radius, radius)
        step = np.minimum(step, np.maximum(_WIDEST - theta, 0))
        theta, before = theta + step, step
        last = not left or abs(slope @ step) < settled or np.abs(step).max() < _SHORT
        hasty = draft or (rough and not last)
        found = [
            climbed(best, best.prior.at(theta), best.point + step @ shift, draft=hasty)
            for best, shift in zip(found, shifts, strict=True)
        ]
        if last:
            break
    doubt = np.linalg.inv(curvature)
    if doubt.diagonal().max() > _CLEAR**2 and not rough:  # the average is then too far off
        values, axes = np.linalg.eigh(_observed_curvature(found))
        doubt = (axes / values.clip(1)) @ axes.T
    return [replace(best, prior=replace(best.prior, doubt=doubt)) for best in found]


def climbed(best: Maximum, prior: Prior, start: Array, *, draft: bool = False) -> Maximum:
    """Return the maximum under another prior, with what is known of why the last one was needed."""
    start = np.where(best.problem.layout.non_negative, np.maximum(start, 0), start)
    end = maximise(best.problem, prior, start, tolerance=_DRAFT_CLIMB if draft else _FULL_CLIMB)
    return replace(best, point=end.point, value=end.value, converged=end.converged, prior=prior)


def log_evidence(best: Maximum) -> float:
    """Return Laplace's approximation, up to a constant that does not depend on theta."""
    volume = best.prior.factor.log_det - best.problem.solver(best.point, best.prior).log_det
    return best.value + volume / 2


def spread_intervals(found: Sequence[Maximum], level: float) -> list[dict[str, str | float]]:
    """Return each learned number with its interval, which is symmetric in the log.

    The lower end is 0 if the evidence for a twentieth of the spread is not clearly lower.
    """
    prior, rows = found[0].prior, []
    if prior.doubt is None:
        return []
    names = [name for spread in prior.spreads for name in spread.described()]
    errors, quantile = np.sqrt(prior.doubt.diagonal()), special.ndtri((1 + level) / 2)
    for (name, factor), log, error, towards in zip(
        names, prior.theta, errors, np.eye(len(names)), strict=True
    ):
        sd, lower, upper = factor * np.exp(log + quantile * error * np.array([0, -1, 1]))
        if error > _CLEAR:
            theta = prior.theta - np.log(20) * towards
            tight = (climbed(best, best.prior.at(theta), best.point) for best in found)
            loss = sum(map(log_evidence, found)) - sum(map(log_evidence, tight))
            lower = lower if 2 * loss > quantile**2 else 0.0
        rows.append({"term": name, "sd": sd, "lower": lower, "upper": upper})
    return rows


def effective_parameters(problem: Problem, x: Array, prior: Prior) -> float:
    """Return how many parameters the data decide: their number, less ``trace(A**-1 Q)``.

    That trace is the slope of ``log det(A + t Q)`` in t.
    """
    layout = problem.layout
    if not prior.precision.any():
        return layout.n_free
    tighter = replace(prior, strength=1 + _NUDGE)
    rise = problem.solver(x, tighter).log_det - problem.solver(x, prior).log_det
    pinned = len(np.unique(layout.sets[(layout.sets >= 0) & (prior.precision == 0)]))
    return max(layout.size - pinned - rise / np.log1p(_NUDGE), 0.0)
