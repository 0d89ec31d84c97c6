"""A test for cycles beyond chance: do the pairs depart from any single scale of strengths?"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from noisyrank import parallel
from noisyrank.assess.tests.cycle_chain import reverse_cycles
from noisyrank.choice.bradley_terry import BradleyTerry
from noisyrank.choice.graph.pairs import Pairs
from noisyrank.data.arrays import Array, Seed
from noisyrank.data.comparisons import Comparisons
from noisyrank.data.units import Units
from noisyrank.inference.optimise import maximise
from noisyrank.inference.resample import simulated_p_value
from noisyrank.inference.solvers import Solver

_MOST_FOR_CHAIN = 100_000  # comparisons
_FEW_UNITS = 10
_ROW_COST = 50.0  # nominal nanoseconds, in one replicate
_TINY = 1e-12


def cycle_test(
    data: Comparisons, cluster: str | None, replicates: int, rng: Seed, jobs: int
) -> tuple[float, float, list[str]]:
    """Return Pearson's statistic of the pairs against Bradley-Terry, its p-value, and warnings.

    Ties are left out, since the other comparisons follow Bradley-Terry under Davidson's model too.
    For independent comparisons the p-value is exact: given each item's number of wins, the model
    makes all results equally likely, and Besag and Clifford's method samples them. For clustered,
    weighted or very many comparisons, each unit's residuals are given a random sign. So they are
    where the left side's advantage could pass for cycles, and is fitted too.
    """
    pairs, units = _on_cycles(Pairs.of(data, ties="drop")), data.units(cluster)
    live = pairs.tallies.any(axis=1)
    if not live.any() or live.sum() == len(pairs.items) - (pairs.classes.max() + 1):  # a forest
        return 0.0, 1.0, ["No three or more items beat each other in a ring, so there is no cycle."]
    warnings, rng = [], parallel.generator(rng)
    if (pairs.tallies.sum(axis=1)[live] > 1).mean() < 0.1:
        warnings.append("Few pairs were compared twice, so the test for cycles has little power.")
    if biased := _sides_matter(data):
        pairs = _on_cycles(Pairs.of(data, ties="drop", sided=True))
    model = BradleyTerry(pairs, biased=biased)
    x = maximise(model, model.prior(None)).point
    totals = pairs.tallies.sum(axis=1)
    expected = totals * model.chances(x)
    variances = np.maximum(model.bends(x), _TINY)
    statistic = float(((pairs.tallies[:, 0] - expected) ** 2 / variances).sum())
    draw: Callable[[np.random.Generator], float]
    if biased or units.robust or totals.sum() > _MOST_FOR_CHAIN or (pairs.tallies % 1).any():
        ways = pairs.units_by_slot(units).signed_ways
        draw = partial(
            _crossed, [(_Signs.of(model, x, way, variances), sign) for way, sign in ways]
        )
        if (size := min(way.size for way in units.ways)) < _FEW_UNITS:
            warnings.append(f"The test for cycles has little power with {size} clusters.")
    else:
        draw = _Tournament.of(pairs, expected, variances).moved(rng)
    cost = _ROW_COST * len(data)
    return statistic, simulated_p_value(statistic, draw, replicates, rng, jobs, cost), warnings


def _crossed(ways: list[tuple[_Signs, int]], rng: np.random.Generator) -> float:
    """Draw the statistic. Crossed ways add up as they do in a sandwich."""
    return sum(sign * draw(rng) for draw, sign in ways)


def _on_cycles(pairs: Pairs) -> Pairs:
    """Empty the cells between different classes: no cycle passes them, and they fit exactly."""
    if not pairs.items:
        return pairs
    inside = pairs.classes[pairs.first] == pairs.classes[pairs.second]
    return pairs.with_tallies(pairs.tallies * inside[:, None])


def _sides_matter(data: Comparisons) -> bool:
    """Return whether one side has an advantage, and pairs are not shown equally on both sides."""
    if not data.sided:
        return False
    pairs = Pairs.of(data, ties="drop", sided=True)
    shown = pairs.graph(pairs.tallies.sum(axis=1), np.zeros(len(pairs.first)))
    left, right, _ = pairs.tallies.sum(axis=0)
    both = shown + shown.T
    imbalance = (shown - shown.T).power(2).multiply(both.power(-1.0)).sum() / both.nnz
    return bool(imbalance > 2 and (left - right) ** 2 > 4 * (left + right))  # 1 for random sides


@dataclass(frozen=True, eq=False)
class _Tournament:
    """One result of the tournament. Replicates start from a common one, reached from the data."""

    starts: Array
    beaten: Array
    tally: Array
    expected: Array
    variances: Array

    @classmethod
    def of(cls, pairs: Pairs, expected: Array, variances: Array) -> _Tournament:
        sides = np.column_stack([pairs.first, pairs.second]).ravel().astype(np.int64)
        tally = np.repeat(np.arange(len(sides)), pairs.tallies[:, :2].ravel().astype(np.int64))
        tally = tally[np.argsort(sides[tally], kind="stable")]
        starts = np.searchsorted(sides[tally], np.arange(len(pairs.items) + 1))
        return cls(starts, sides[tally ^ 1], tally, expected, variances)

    def moved(self, rng: np.random.Generator) -> _Tournament:
        beaten, tally = self.beaten.copy(), self.tally.copy()
        cycle = max(2.0, np.sqrt(len(self.starts)) / 2)  # about the length of one
        reverse_cycles(self.starts, beaten, tally, int(2 * len(tally) / cycle) + 20, rng)
        return _Tournament(self.starts, beaten, tally, self.expected, self.variances)

    def __call__(self, rng: np.random.Generator) -> float:
        wins = np.bincount(self.moved(rng).tally, minlength=2 * len(self.expected))[::2]
        return float(((wins - self.expected) ** 2 / self.variances).sum())


@dataclass(frozen=True, eq=False)
class _Signs:
    """The statistic of randomly signed residuals, less the part that a refit would absorb."""

    solver: Solver
    residuals: sparse.csr_array  # cells by units
    incidence: sparse.csr_array  # parameters by cells
    copies: Array
    variances: Array

    @classmethod
    def of(cls, model: BradleyTerry, x: Array, units: Units, variances: Array) -> _Signs:
        pairs, incidence = model.pairs, model.pairs.incidence()
        totals = pairs.tallies.sum(axis=1)
        live = totals[:, None] > 0
        residuals = units.loadings @ pairs.by_slot(model.residuals(x) * live)
        # The fit has moved towards each unit, which shrinks that unit's residuals. Adding back half
        # of the move restores their variance. It is about each item's surplus over its information.
        information = np.maximum(abs(incidence).T @ model.bends(x), _TINY)
        moves = (residuals @ incidence @ sparse.diags_array(1 / information)).tocsr()
        each = model.bends(x)[:, None] / np.where(live, totals[:, None], 1.0)
        pulls = (units.loadings @ pairs.by_slot(np.repeat(each, 3, axis=1))).tocoo()
        unit, cell = pulls.coords
        pulls.data *= (moves[unit, pairs.first[cell]] - moves[unit, pairs.second[cell]]) / 2
        restored = (residuals + pulls).T.tocsr()
        solver = model.solver(x, model.prior(None))
        if len(x) > len(pairs.items):
            incidence = sparse.hstack([incidence, np.ones((len(totals), 1))])
        return cls(solver, restored, incidence.T.tocsr(), units.copies, variances)

    def __call__(self, rng: np.random.Generator) -> float:
        whole = np.ceil(self.copies).astype(np.int64)
        heads = rng.integers(2, size=len(whole)) if (whole == 1).all() else rng.binomial(whole, 0.5)
        cells = self.residuals @ ((2 * heads - whole) * np.sqrt(self.copies / whole.clip(1)))
        gradient = self.incidence @ cells
        absorbed = gradient @ self.solver.solve(gradient, 1e-6)
        return float((cells**2 / self.variances).sum() - absorbed)
