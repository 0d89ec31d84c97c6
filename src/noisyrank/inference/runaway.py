"""Finding out whether a maximum exists, for a problem that is climbed without Newton's steps."""

import math
from dataclasses import replace

import numpy as np

from noisyrank.data.arrays import Array
from noisyrank.inference.optimise import maximise
from noisyrank.inference.prior import Prior
from noisyrank.inference.problem import Maximum, Problem

FAINT_SD = 10.0
"""The sd of a prior that keeps a climb finite, and moves a finite maximum very little."""

_RUNAWAY, _FAR = 2.5, 25.0  # moves, in log-odds
_CHEAP = 1e8  # nanoseconds for the information
_DEAR = 1e7  # nanoseconds for one evaluation


def _is_peak(problem: Problem, x: Array) -> bool:
    """Return whether the likelihood falls away on every side, as it does not on a plateau."""
    return bool(np.linalg.eigvalsh(problem.information(x) + problem.layout.same_set())[0] > 1e-4)


def _tolerance(problem: Problem) -> float:
    """Where evaluations are dear, stop within a thousandth of a standard error and 1e-4 nats."""
    dear = problem.cost > _DEAR
    return min(1e-3, math.sqrt(1e-4 / problem.layout.size)) if dear else 1e-5


def probed_maximum(
    problem: Problem,
    prior: Prior,
    start: Array,
    finite: bool | None,
    guess: Array | None = None,
    draft: bool = False,
) -> Maximum:
    """Return the maximum or, if there is none, a point near the supremum and the terms to hold.

    Where it is not known whether the maximum is `finite`, a faint prior is fitted first and then
    released: parameters that run away show that there is none. `guess` is as in `maximise`.
    A `draft` has the right value, but takes a far maximum for none.
    """
    layout = problem.layout
    finite = True if prior.precision.all() else finite
    first = prior if finite else prior.made_proper(FAINT_SD**-2)
    best = maximise(problem, first, start, guess=guess, tolerance=_tolerance(problem))
    best = replace(best, point=layout.centred(best.point))
    if finite:
        return best
    drift, value = best.point, best.value
    if finite is None:
        cheap = problem.cost * layout.size < _CHEAP
        guess, furthest = problem.curvature(start), _FAR if cheap else 2 * _RUNAWAY
        free = maximise(problem, prior, best.point, guess=guess, tolerance=1e-7, furthest=furthest)
        free = replace(free, point=layout.centred(free.point))
        drift, value = free.point - best.point, free.value
        stays = np.abs(drift).max() < _RUNAWAY
        if stays or (cheap and free.converged and not draft and _is_peak(problem, free.point)):
            return free
    held = frozenset(layout.terms[prior.precision == 0].tolist())
    return replace(best, value=value, drift=drift, held=held)
