"""A ranking family whose parameters are linear in the rankers' features, bound to rankings."""

from __future__ import annotations

import copy
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from noisyrank.choice.formula.alternatives import Alternatives
from noisyrank.choice.terms.smooth import MOST_SHAPES, Smooth
from noisyrank.data.arrays import Array, Seed
from noisyrank.data.rankings import Rankings
from noisyrank.errors import NoisyRankError, listing
from noisyrank.features.conditional import Conditional, directions, kendall_taus, member
from noisyrank.features.design import MOST_SLOPES, FeatureDesign
from noisyrank.inference.fit import Task
from noisyrank.inference.layout import Block, Layout
from noisyrank.inference.maxima import finite_maximum
from noisyrank.inference.options import AUTO
from noisyrank.inference.prior import Prior, Spread
from noisyrank.inference.problem import Maximum, Problem, Product
from noisyrank.inference.quadratic import learn_by_expansions
from noisyrank.inference.resample import HeldOut
from noisyrank.inference.runaway import probed_maximum
from noisyrank.inference.solvers import Dense, Solver
from noisyrank.rankings.diagnosis import unconnected_warnings
from noisyrank.rankings.families.centred import Centred, OneTheta
from noisyrank.rankings.family import Family
from noisyrank.rankings.fitting.tasks import ranking_prior
from noisyrank.rankings.likelihood import Likelihood
from noisyrank.rankings.options import ModelOptions
from noisyrank.rankings.problem import RankingProblem
from noisyrank.rankings.registry import MODELS
from noisyrank.rankings.row_wise import RowWise, around, row_wise, weighted_centre
from noisyrank.rankings.rows import Rows

_CURVED_SLOPES = 1000  # about the most that one smooth term gets
_MOST_COST, _MOST_CELLS = 3e9, 2e8  # of one evaluation; of its second derivatives
_CENTRE_FEATURES = 5
_ROUNDS = 4  # of learning the spreads and refitting
_SWAPPING = 3e8  # the most nanoseconds of one evaluation for each swap
_NOT_WITH_A_FORMULA = {"by", "split_by", "components", "profile"}
_NOT_WITH_A_FORMULA |= {"posterior", "bootstrap", "reference", "contrast"}


class FeatureProblem(Problem):
    """Row r has the vector ``x0 + directions @ slopes @ features[r]``. x is x0, then the slopes."""

    _solved: Any = None  # the last point at which the information was found, and that

    def __init__(self, model: Any, data: Rows, design: FeatureDesign, features: Array) -> None:
        self.model, self.data, self.design, self.features = model, data, design, features
        self.weights, self.directions = data.weights, directions(model)
        self.groups = np.unique(features, axis=0, return_inverse=True)[1]
        usual = [Block("log theta")] if isinstance(model, OneTheta) else model.layout.blocks
        kinds, terms = self.directions.kinds, dict.fromkeys(design.terms)
        numbers = {t: list(map(str, np.flatnonzero(design.terms == t))) for t in terms}
        slopes = (Block(f"{t}, {kind}", numbers[t], term=t) for kind in kinds for t in numbers)
        self.layout = Layout([*usual, *slopes])
        self.entries = np.arange(len(model.vector), self.layout.size).reshape(-1, len(design.terms))
        self.newton = self.analytic = self.likelihood.is_quick
        self.is_centred = not isinstance(model, Centred)  # whether it needs no search for a centre

    def _with(self, **changes: object) -> Self:
        other = copy.copy(self)
        kept = {k: v for k, v in vars(self).items() if k not in ("likelihood", "_live", "_solved")}
        other.__dict__ = kept | changes
        return other

    def reweighted(self, weights: Array) -> Self:
        return self._with(weights=weights)

    def _among(self, rows: Array, weights: Array) -> RowWise:
        return row_wise(self.model, self.data.with_weights(weights).take(rows), self.groups[rows])

    @cached_property
    def likelihood(self) -> RowWise:
        """That of the rows that have weight."""
        return self._among(self.weights > 0, self.weights)

    @cached_property
    def _live(self) -> Array:
        return self.features[self.weights > 0]

    def _vectors(self, x: Array, features: Array) -> Array:
        return x[: len(self.model.vector)] + features @ (self.directions.matrix @ x[self.entries]).T

    def distribution(self, x: Array) -> Conditional:
        average = member(self.model, x[: len(self.model.vector)])
        return Conditional(average, self.design, x[self.entries])

    def logs(self, x: Array) -> Array:
        logs = np.zeros(len(self.weights))
        logs[self.weights > 0] = self.likelihood.logs(self._vectors(x, self._live))
        return logs

    def objective(self, x: Array) -> tuple[float, Array]:
        value, slopes = self.likelihood.slopes(self._vectors(x, self._live))
        moved = (slopes @ self.directions.matrix).T @ self._live
        return value, np.append(slopes.sum(axis=0), moved)

    def scores(self, x: Array) -> Array:
        slopes = self.likelihood.rows(self._vectors(x, self._live))[1]
        moved = (slopes @ self.directions.matrix)[:, :, None] * self._live[:, None]
        scores = np.zeros((len(self.weights), len(x)))
        scores[self.weights > 0] = np.hstack([slopes, moved.reshape(len(slopes), -1)])
        return scores

    def information(self, x: Array, rough: bool = False) -> Array:
        """Return the sum over rankings of their information, Kronecker times their features'."""
        rows, bends = self.likelihood.bends(self._vectors(x, self._live), rough)
        features, size = self._live[rows], len(self.model.vector)
        half = bends @ self.directions.matrix
        both, matrix = self.directions.matrix.T @ half, np.zeros((len(x), len(x)))
        matrix[:size, :size] = bends.sum(axis=0)
        matrix[:size, size:] = np.tensordot(half, features, (0, 0)).reshape(size, -1)
        for k, (start, stop) in enumerate(self.entries[:, [0, -1]]):
            later = both[:, k, k:, None] * features[:, None]
            matrix[start : stop + 1, start:] = features.T @ later.reshape(len(features), -1)
        self._solved = x, np.triu(matrix) + np.triu(matrix, 1).T
        return self._solved[1]

    def curvature(self, x: Array) -> Array:
        """The information. Where that is dear, the last that was needed, or else a guess."""
        if self._solved is None or (self.newton and not np.array_equal(x, self._solved[0])):
            return self.information(x, rough=not self.newton)
        return self._solved[1]

    def solver(self, x: Array, prior: Prior) -> Solver:
        return Dense(self.curvature(x) + self._held(prior))

    def product(self, x: Array) -> Product:
        return self.curvature(x).dot

    def reach(self, step: Array) -> float:
        return float(np.abs(self._vectors(step, self._live)).max())

    @property
    def cost(self) -> float:
        return self.likelihood.cost

    def held_out(self, x: Array, test: Array, rng: np.random.Generator) -> HeldOut:
        taus, held = np.zeros(len(test)), test > 0
        places = self.distribution(x).places(self.features[held])
        taus[held] = kendall_taus(places, self.data.take(held))
        return HeldOut(self.reweighted(test).logs(x), taus=taus)

    def _sparingly(self, prior: Prior) -> Maximum:
        """Find the maximum and learn the spreads, where the information is dear."""

        def refit(prior: Prior, x: Array) -> Maximum:
            return probed_maximum(self, prior, x, True if prior.precision.all() else None)

        best = refit(prior, np.zeros(self.layout.size))
        if not best.prior.is_open:
            return best
        return learn_by_expansions(best, lambda at: self.information(at.point), refit, _ROUNDS)

    def search(self, prior: Prior, start: Array | None, rng: Seed) -> Maximum | None:
        """Find the centre, from everyone's and from those at either end of the first features.

        Given the thetas, a ranking has a say in it in proportion to its own. That centre and the
        swaps of neighbours are tried until none is better.
        """
        if self.is_centred:
            return None if self.newton else self._sparingly(prior)
        centre_for = partial(weighted_centre, self.model, self.likelihood.data)
        above = self._live[:, :_CENTRE_FEATURES].T > 0
        says = [np.ones(len(self._live)), *(side for side in (*above, *~above) if side.any())]
        centres, tried = [*map(centre_for, says)], dict[tuple[int, ...], Maximum]()
        while fresh := {tuple(centre) for centre in centres} - tried.keys():
            for centre in sorted(fresh):
                problem = self._with(model=around(self.model, centre), is_centred=True)
                tried[centre] = finite_maximum(problem, prior, start)
            centre, best = max(tried.items(), key=lambda found: found[1].value)
            centres = [centre_for(np.exp(self._vectors(best.point, self._live)[:, 0].clip(-9, 3)))]
            for k in range(len(centre) - 1 if len(centre) * self.cost < _SWAPPING else 0):
                centres.append(np.array([*centre[:k], centre[k + 1], centre[k], *centre[k + 2 :]]))
        return best

    def warnings(self, best: Maximum) -> list[str]:
        """Return what the data left undetermined."""
        held = (
            f"Some items are always or never ahead for some rankers, so there is no finite "
            f"estimate for {listing(sorted(best.held))}. A prior learned from the data holds it."
        )
        return [*unconnected_warnings(self.likelihood.data), *([held] if best.held else [])]


def _prior(problem: FeatureProblem, options: ModelOptions) -> Prior:
    """Return the family's prior, and a spread for each kind of slope and for each smooth term."""
    usual = ranking_prior(RankingProblem(problem.model, problem.data), options)
    fixed, spreads = np.pad(usual.fixed, (0, problem.entries.size)), list(usual.spreads)
    design, kinds = problem.design, problem.directions.kinds
    names, plain = list(dict.fromkeys(kinds.tolist())), np.ones(len(design.terms), dtype=bool)
    for term in design.coding.terms:
        if isinstance(term, Smooth):
            plain &= ~(columns := design.terms == term.label)
            curves = columns.sum() // len(term.shapes(design.coding).variances)
            kind_of = np.repeat([names.index(kind) for kind in kinds], curves)
            labels = [f"{term.label}: {name}" for name in names]
            spreads.append(term.spread(problem.entries[:, columns].ravel(), labels, kind_of))
    if options.ridge != AUTO:
        fixed[problem.entries[:, plain]] = options.ridge
    elif plain.any():
        parts = ((name, problem.entries[kinds == name][:, plain].ravel()) for name in names)
        spreads += [Spread(f"slopes: {name}", part, theta=np.log([0.5])) for name, part in parts]
    return Prior(fixed, spreads=tuple(spreads))


def _is_bearable(model: Family, rows: Rows, groups: Array) -> bool:
    if not Likelihood.is_exact(model, rows):
        return False
    cells = len(np.unique(groups)) * len(model.vector) ** 2
    return row_wise(model, rows, groups).cost < _MOST_COST and cells < _MOST_CELLS


def feature_task(table: Alternatives, options: ModelOptions) -> Task:
    """Return the task of a model with a formula, or refuse at once what could not be fitted."""
    data = table.data
    assert isinstance(data, Rankings)
    unusable = (
        _NOT_WITH_A_FORMULA if options.method == "exact" else {*_NOT_WITH_A_FORMULA, "method"}
    )
    options.refuse(unusable, "a ranking model's --formula")
    model = options.model.uniform(data.items)
    rows = Rows.of(data).take(data.index[table.rows]).with_weights(table.weights)
    count = len(directions(model).kinds) if len(model.vector) < MOST_SLOPES else MOST_SLOPES
    shapes = min(max(_CURVED_SLOPES // count, 10), MOST_SHAPES)
    design = FeatureDesign.of(options.formula, table, shapes)
    features = design.features(table)
    groups = np.unique(features, axis=0, return_inverse=True)[1]
    if not _is_bearable(model, rows, groups):
        rivals = (MODELS[name] for name in ("plackett-luce", "mallows", "cns-insertion", "isr"))
        able = [
            rival.name
            for rival in rivals
            if rival.takes(rows.size) and _is_bearable(rival.uniform(data.items), rows, groups)
        ]
        raise NoisyRankError(
            f"With a formula, {model.model} needs an exact normaliser for each of the "
            f"{groups.max() + 1:,} distinct rows of features, and {rows.size:,} items are too many "
            f"for that. These can do it: {', '.join([*able, 'rank --formula with item:COLUMN'])}. "
            "So may a few categories in the place of numbers."
        )
    if count * len(design.terms) > MOST_SLOPES:
        raise NoisyRankError(
            f"Under {model.model}, the formula has {count * len(design.terms):,} slopes, and the "
            f"limit is {MOST_SLOPES:,}. Use fewer terms, or mallows, or plackett-luce in `rank`."
        )
    problem = FeatureProblem(model, rows, design, features)
    units = data.units(options.cluster).over(table.index, len(table))
    return Task(problem, _prior(problem, options), units)
