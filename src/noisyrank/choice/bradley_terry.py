"""Bradley-Terry on the tallies of pairs: the compiled path for ``item`` and ``item + left``."""

from __future__ import annotations

import copy
from collections.abc import Callable
from functools import partial
from typing import Self

import numpy as np
from scipy import sparse, special

from noisyrank.choice.graph import paired
from noisyrank.choice.graph.pairs import Pairs
from noisyrank.choice.problem import ITEM, LEFT, ScoreProblem
from noisyrank.choice.rules.logistic import Logistic
from noisyrank.choice.rules.rule import DuelRule
from noisyrank.data.arrays import Array, Seed
from noisyrank.data.units import Units
from noisyrank.inference.covariance import invert
from noisyrank.inference.layout import Block, Layout
from noisyrank.inference.prior import Prior
from noisyrank.inference.problem import Maximum, Product

_POINTS = np.array([1.0, 0.0, 0.5])  # of the first item, for each outcome


class BradleyTerry(ScoreProblem):
    """The model [1]_ with a row per tally, so that a pair's comparisons are summed once.

    The parameters are the log-strengths and, if `biased`, the first side's advantage in log-odds.

    References
    ----------
    .. [1] Bradley and Terry (1952). Biometrika 39, 324-345.
    """

    pairs: Pairs
    rule: DuelRule = Logistic()
    formed = 300
    _whole: BradleyTerry | None = None  # the data that these are a sample of
    _last_inverse: tuple[bytes, Array] | None = None

    def __init__(self, pairs: Pairs, *, biased: bool = False) -> None:
        self._biased, self.quasi = bool(biased), bool(pairs.tallies[:, 2].any())
        self._bind(pairs, True)

    def _bind(self, pairs: Pairs, relinked: bool) -> None:
        self.pairs, self.weights = pairs, pairs.tallies.ravel()
        self._last: tuple[bytes, tuple[float, Array, Array, Array]] | None = None
        if relinked:
            scores = Block(ITEM, pairs.items, sets=pairs.component, scores=True, term=ITEM)
            self.layout = Layout([scores, Block(LEFT, term=LEFT)] if self._biased else [scores])

    def reweighted(self, weights: Array) -> Self:
        other, pairs = copy.copy(self), self.pairs.with_tallies(weights.reshape(-1, 3))
        other._bind(pairs, pairs.component is not self.pairs.component)
        other._whole, other._last_inverse = self._whole or self, None
        return other

    def _inverse(self, x: Array) -> Array:
        """Return the inverse of the information. Every sample asks for it at the same point."""
        if (last := self._last_inverse) is None or last[0] != x.tobytes():
            inverse, blind = invert(self.information(x), self.layout, analytic=True)
            known = 1.0 if blind is None else np.nan  # with which no sample settles
            self._last_inverse = last = x.tobytes(), np.ascontiguousarray(known * inverse)
        return last[1]

    def search(self, prior: Prior, start: Array | None, rng: Seed) -> Maximum | None:
        """Refit a sample with the information of all the data, if that is near enough its own."""
        whole = self._whole
        if start is None or whole is None or whole.layout is not self.layout:
            return None
        if len(start) > self.formed or prior.precision.any() or self.unbounded():
            return None
        x, cells = start.copy(), (self.pairs.first, self.pairs.second, self.pairs.tallies)
        if not paired.settle(*cells, self._biased, whole._inverse(start), x):
            return None
        return Maximum(x, self.objective(x)[0], True, self, prior)

    def _derivatives(self, x: Array) -> tuple[float, Array, Array, Array]:
        """Return all that the kernel gives. Newton's method asks twice for each point."""
        if (last := self._last) is None or last[0] != x.tobytes():
            cells = self.pairs.first, self.pairs.second, self.pairs.tallies
            self._last = last = x.tobytes(), paired.derivatives(*cells, self._biased, x)
        return last[1]

    def _gaps(self, x: Array) -> Array:
        return x[self.pairs.first] - x[self.pairs.second] + (x[-1] if self._biased else 0.0)

    def chances(self, x: Array) -> Array:
        """Return the chance that each cell's first item wins."""
        return special.expit(self._gaps(x))

    def residuals(self, x: Array) -> Array:
        """Return, for each cell and outcome, the first item's points less those expected."""
        return _POINTS - self.chances(x)[:, None]

    def bends(self, x: Array) -> Array:
        """Return the information that each cell holds about its log-odds."""
        return self._derivatives(x)[2]

    def logs(self, x: Array) -> Array:
        gaps = self._gaps(x)
        return self.rule.evaluate(gaps.repeat(3)[:, None], np.tile(_POINTS, len(gaps)))[0]

    def objective(self, x: Array) -> tuple[float, Array]:
        return self._derivatives(x)[:2]

    def scores(self, x: Array) -> sparse.csr_array:
        residuals = self.residuals(x)
        of_items = self.pairs.incidence(residuals)
        of_bias = sparse.csr_array(residuals.reshape(-1, 1))
        return sparse.hstack([of_items, of_bias], "csr") if self._biased else of_items

    def information(self, x: Array) -> Array:
        cells = self.pairs.first, self.pairs.second
        return paired.information(*cells, self._biased, *self._derivatives(x)[2:])

    def curvature(self, x: Array) -> Array:
        return self._derivatives(x)[3]

    def product(self, x: Array) -> Product:
        cells = self.pairs.first, self.pairs.second
        return partial(paired.product, *cells, self._biased, self.bends(x))

    def reach(self, step: Array) -> float:
        widest = paired.widest_gap(self.pairs.first, self.pairs.second, step)
        return max(widest, abs(step[-1])) if self._biased else widest

    @property
    def cost(self) -> float:
        return 2e4 + 30.0 * len(self.pairs.first)

    def witnesses(self, units: Units) -> Array:
        def reached(outcomes: list[float]) -> Array:
            if not units.robust:  # each answer is one
                return self.pairs.appearances(self.pairs.tallies @ outcomes)
            shown = np.tile(outcomes, (len(self.pairs.first), 1))
            return units.reached(self.pairs.incidence(shown))

        seen = reached([1, 1, 1])
        if self.quasi:
            seen = self.with_few_decided(seen, reached([1, 1, 0]))
        return np.append(seen, units.size) if self._biased else seen

    def unbounded(self) -> frozenset[str]:
        """The strengths can also mimic the bias, which then has next to no information left."""
        if (held := super().unbounded()) or not self._biased:
            return held
        size, met = self.layout.size, self.weights.sum() / 4
        solver = self.solver(np.zeros(size), self.prior(None))
        variance = solver.solve(np.eye(1, size, size - 1)[0])[-1]
        return held if solver.converged and 0 < variance * met < 1e8 else frozenset([ITEM])


class Estimator(BradleyTerry):
    """The tallies under a method that is no maximum of a likelihood.

    `scorer` gives each item a value on an additive scale, and `rule` says what those predict.
    """

    by_likelihood = newton = False

    def __init__(
        self, pairs: Pairs, scorer: Callable[[Pairs, Seed], Array], rule: DuelRule
    ) -> None:
        super().__init__(pairs)
        self._scorer, self.rule = scorer, rule

    def search(self, prior: Prior, start: Array | None, rng: Seed) -> Maximum:
        return Maximum(self._scorer(self.pairs, rng), np.nan, True, self, prior)

    def stretched(self, x: Array) -> frozenset[str]:
        return frozenset()
