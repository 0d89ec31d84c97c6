"""The maximum of a posterior: by Newton's method where the information is cheap, else L-BFGS."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import linalg, optimize

from noisyrank.data.arrays import Array
from noisyrank.inference.prior import Prior
from noisyrank.inference.problem import Maximum, Problem

Posterior = Callable[[Array], tuple[float, Array]]

_LEAST_CURVATURE = 0.01
_LONGEST_STEP, _SHORTEST_STEP = 10.0, 1e-6  # in log-odds
_SAME_CURVATURE = 0.01  # a move this short changes the information by about 1% at most
_ROUGH_STEP = 1e-4  # the tolerance of a step that is solved for by iteration
_LONG_MEMORY_TO = 5000  # parameters; with more, L-BFGS's own work outweighs the steps it saves


def log_posterior(problem: Problem, prior: Prior) -> Posterior:
    """Return the function that gives the log-posterior, up to a constant, and its gradient."""

    def posterior(x: Array) -> tuple[float, Array]:
        (value, gradient), (penalty, pull) = problem.objective(x), prior.log_density(x)
        return value + penalty, gradient + pull

    return posterior if prior.precision.any() else problem.objective


def maximise(
    problem: Problem,
    prior: Prior,
    start: Array | None = None,
    *,
    steps: int | None = None,
    guess: Array | None = None,
    tolerance: float = 1e-5,
    furthest: float = np.inf,
) -> Maximum:
    """Return the parameters with the highest posterior, within their bounds.

    L-BFGS is whitened by the problem's curvature at the start, or by another `guess` at it. It
    stops once the whitened gradient is within `tolerance`, or early once a parameter has moved
    more than `furthest`.
    """
    start = np.zeros(problem.layout.size) if start is None else start
    if problem.newton:
        return _newton(problem, prior, start, steps or 200)
    curvature = problem.curvature(start) if guess is None else guess
    return _quasi_newton(problem, prior, start, curvature, steps or 2000, tolerance, furthest)


def _newton(problem: Problem, prior: Prior, x: Array, steps: int) -> Maximum:
    """Step by ``information**-1 @ gradient``, or the nearest step within bounds, halved to gain.

    A step may be long only if the last one was, and gained.
    """
    posterior, layout = log_posterior(problem, prior), problem.layout
    bounded = layout.non_negative if layout.non_negative.any() else None
    (value, gradient), moved, radius = posterior(x), np.inf, _LONGEST_STEP
    for _ in range(steps):
        if moved > _SAME_CURVATURE:
            solver, moved = problem.solver(x, prior), 0.0
        if bounded is None:
            step = solver.solve(layout.centred(gradient), _ROUGH_STEP)
        else:
            step = solver.solve_above(gradient, np.where(bounded, -x, -np.inf))
        longest = problem.reach(step := layout.centred(step))
        if longest < _SHORTEST_STEP:  # convergence is quadratic, so next to no error is left
            x = x + step if bounded is None else np.where(bounded & (x + step < 1e-13), 0, x + step)
            return Maximum(x, value, solver.converged, problem, prior)
        length = min(1.0, radius / longest)
        while (reached := posterior(x + length * step))[0] < value and length * longest > 0.01:
            length /= 2
        x, (value, gradient) = x + length * step, reached
        moved, radius = moved + length * longest, max(2 * length * longest, _LONGEST_STEP)
    return Maximum(x, value, False, problem, prior, step)


def _quasi_newton(
    problem: Problem,
    prior: Prior,
    start: Array,
    curvature: Array,
    steps: int,
    tolerance: float,
    furthest: float,
) -> Maximum:
    """Run L-BFGS in coordinates z, where ``x = start + unit * z @ root`` whitens the curvature.

    Its first step has length 1, so the `unit` is the length of Newton's step, if that is short.
    With bounds that step is no longer than the gradient, so a unit under 1 would stall it.
    """
    posterior, bounded = log_posterior(problem, prior), problem.layout.non_negative
    floor = prior.precision + _LEAST_CURVATURE
    if curvature.ndim == 2:
        lower = np.linalg.cholesky(curvature + np.diag(floor))
        root = linalg.solve_triangular(lower, np.eye(len(start)), lower=True)
    else:
        root = (curvature + floor) ** -0.5
    apply = np.matmul if curvature.ndim == 2 else np.multiply
    first, lowest = posterior(start), None
    pull = apply(root, first[1])
    unit = float(np.linalg.norm(pull) / max(np.abs(apply(pull, root)).max(), 1.0)) or 1.0
    if bounded.any():
        unit = max(unit, 1.0)
        lowest = np.where(bounded, -start / (unit * root), -np.inf)

    def point(z: Array) -> Array:
        x = start + unit * apply(z, root)
        return np.where(bounded & (x < 1e-13), 0.0, x)

    def loss(z: Array) -> tuple[float, Array]:
        value, gradient = posterior(point(z)) if z.any() else first
        return -value, -unit * apply(root, gradient)

    def watch(intermediate_result: Any) -> None:
        if np.abs(point(intermediate_result.x) - start).max() > furthest:
            raise StopIteration

    memory = 30 if len(start) <= _LONG_MEMORY_TO else 5
    options = {"ftol": 1e-15, "maxiter": steps, "maxcor": memory, "maxls": 30}
    result = optimize.minimize(
        loss,
        np.zeros(len(start)),
        jac=True,
        method="L-BFGS-B",
        bounds=None if lowest is None else optimize.Bounds(lowest),
        callback=watch if furthest < np.inf else None,
        options=options | {"gtol": tolerance * unit},
    )
    end = point(result.x)
    slope = np.where(bounded & (end == 0) & (result.jac > 0), 0.0, result.jac / unit)
    gain_left = float(slope @ slope) / 2
    converged = gain_left < 1e-4 + 1e-12 * abs(result.fun)
    return Maximum(end, -float(result.fun), converged, problem, prior)
