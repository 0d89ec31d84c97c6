"""Learning spreads where a refit is dear, from the likelihood's expansion at its maximum."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from noisyrank.data.arrays import Array
from noisyrank.inference.learning import learn
from noisyrank.inference.prior import Prior
from noisyrank.inference.problem import Maximum, Problem, Product
from noisyrank.numerics.matrices import positive_part

_SETTLED = 0.1  # nats of evidence


class Quadratic(Problem):
    """``g'd - d'Hd / 2`` for a step d from a maximum, where the slope g balances the prior.

    H loses its negative part, as ties give it: under a wider prior the expansion would have no top.
    """

    newton = True

    def __init__(self, best: Maximum, information: Array) -> None:
        self.layout, self.weights = best.problem.layout, best.problem.weights
        self._origin, self._slope = best.point, -best.prior.log_density(best.point)[1]
        self._information = positive_part(information)

    def logs(self, x: Array) -> Array:
        raise NotImplementedError("an expansion has no rows")

    def objective(self, x: Array) -> tuple[float, Array]:
        step = x - self._origin
        bend = self._information @ step
        return float(step @ (self._slope - bend / 2)), self._slope - bend

    def information(self, x: Array) -> Array:
        return self._information

    def curvature(self, x: Array) -> Array:
        return self._information.diagonal()

    def product(self, x: Array) -> Product:
        return self._information.dot


def learn_by_expansions(
    best: Maximum,
    information: Callable[[Maximum], Array],
    refit: Callable[[Prior, Array], Maximum],
    rounds: int,
) -> Maximum:
    """Learn the spreads on the expansion and refit under them, in turn, until they settle."""
    for left in reversed(range(rounds)):
        (guess,) = learn([replace(best, problem=Quadratic(best, information(best)))], rough=True)
        doubt, step = guess.prior.doubt, guess.prior.theta - best.prior.theta
        assert doubt is not None
        if not left or step @ np.linalg.solve(doubt, step) / 2 < _SETTLED:
            break
        best = refit(guess.prior, guess.point)
    return replace(best, prior=replace(best.prior, doubt=doubt))
