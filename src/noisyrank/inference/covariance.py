"""The variance of any contrast of the parameters: from the information, or from a sandwich.

With A the information plus the prior's precision P, the model's own covariance is ``A**-1``. The
sandwich is ``A**-1 (S'S + P) A**-1``, where S has a row per independent individual with the sum of
that individual's scores. The prior stands in the middle as one more source of information.
Otherwise an item that always wins would seem to be known exactly. The doubt about a prior's learned
spread is added to both. An individual's own random effects are integrated out of their scores, so
those stand in neither S nor P.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import linalg, sparse

from noisyrank.data.arrays import Array
from noisyrank.data.units import FEW_UNITS, Units
from noisyrank.errors import listing
from noisyrank.inference.layout import Layout
from noisyrank.inference.learning import sensitivity
from noisyrank.inference.prior import Prior
from noisyrank.inference.problem import DENSE as DENSE
from noisyrank.inference.problem import Problem
from noisyrank.inference.solvers import Iterative
from noisyrank.numerics.matrices import positive_part

FEW_WITNESSES = 5
_SKETCH = 1 << 15  # the length of the vectors whose products stand for those of longer ones
_ROUGH, _ROUGH_FROM = 1e-3, 10_000  # a tolerance that errs by its square, and from which size
_NEARLY_EMPTY = 0.1  # the share of its cells that a matrix fills
_BLIND = 1e-3  # the part of a contrast that may lie along a direction without information


def _crossed(sandwiches: list[Array]) -> Array:
    """Return the sum over n ways of clustering, less n - 1 times that of their cells, the last.

    For two ways this is ``V[a] + V[b] - V[a and b]`` (Cameron, Gelbach and Miller 2011).
    """
    *ways, cells = sandwiches
    return sum(ways) - (len(ways) - 1) * cells if ways else cells


def _combined(plain: Array, sandwiches: list[Array], thin: Array) -> Array:
    """Return variances from the model's own and those of each way of clustering.

    Crossed ways never give less than one way alone. Few individuals can agree by chance and make a
    sandwich collapse, so what rests on few is `thin`, and never gets less than the model's own.
    """
    if not sandwiches:
        return plain
    variances = np.max([_crossed(sandwiches), *sandwiches[:-1]], axis=0)
    variances = np.where(thin, np.maximum(variances, plain), variances)
    return np.where(variances > 1e-10 * plain, variances, np.nan)


@dataclass(frozen=True, eq=False, kw_only=True)
class Covariance(ABC):
    """The uncertainty of the parameters, each centred in its set."""

    unknown: Array  # per parameter: whether its error can't be estimated
    thin: Array  # per parameter: whether few individuals bear on it
    freedom: float = np.inf  # of Student's t for an interval
    design_effect: float = 1.0  # how many times clustering raises a typical variance

    @abstractmethod
    def _variances(self, contrasts: sparse.csc_array) -> list[Array]:
        """Return each column's variance under the model alone, and under each sandwich."""

    def errors(self, contrasts: sparse.csc_array) -> Array:
        """Return the standard error of each column's contrast, or NaN where there is none."""
        plain, *sandwiches = self._variances(contrasts)
        sizes, count = np.abs(contrasts.data), contrasts.shape[1]
        columns, largest = np.repeat(np.arange(count), np.diff(contrasts.indptr)), np.zeros(count)
        np.maximum.at(largest, columns, sizes)
        main = sizes > 0.51 * largest[columns]  # a contrast is about those that weigh most in it
        thin, unknown = (
            np.bincount(columns, main & marked[contrasts.indices], count) > 0
            for marked in (self.thin, self.unknown)
        )
        return np.sqrt(np.where((plain > 0) & ~unknown, _combined(plain, sandwiches, thin), np.nan))

    def marks(self, entries: Array | slice = slice(None)) -> dict[str, Any]:
        """Return the fields that every kind of covariance has, for some of the parameters."""
        shared = {"freedom": self.freedom, "design_effect": self.design_effect}
        return shared | {"unknown": self.unknown[entries], "thin": self.thin[entries]}

    def _mapped(self, matrix: Any, **changes: Any) -> Self:
        unknown, thin = (abs(matrix) @ marked > 0 for marked in (self.unknown, self.thin))
        return replace(self, unknown=unknown, thin=thin, **changes)

    def among(self, entries: Array) -> DenseCovariance | None:
        """Return the part for some parameters, if only parts are known and this one is."""
        return None

    def matrix(self, contrasts: sparse.csc_array) -> Array | None:
        """Return the covariance of the columns' contrasts, if it is known."""
        entries = np.unique(contrasts.indices)
        part = self.among(entries) if len(entries) else None
        return part.matrix(sparse.csc_array(contrasts[entries])) if part else None

    def gap_variances(self, entries: Array) -> Array | None:
        """Return the variance of the difference of each two of these parameters, if it is known."""
        part = self.among(entries)
        return part.gap_variances(np.arange(len(entries))) if part else None


@dataclass(frozen=True, eq=False, kw_only=True)
class DenseCovariance(Covariance):
    """A covariance held as matrices."""

    matrices: tuple[Array, ...]  # the model's own, then each sandwich
    blind: Array | None = None  # as columns, the directions that the data say nothing about

    @classmethod
    def of(cls, matrix: Array) -> DenseCovariance:
        """Return a covariance that is known already."""
        nothing = np.zeros(len(matrix), dtype=bool)
        return cls(matrices=(matrix,), unknown=nothing, thin=nothing)

    def mapped(self, matrix: Array) -> DenseCovariance:
        """Return the covariance of ``matrix @ x``."""
        matrices = tuple(matrix @ way @ matrix.T for way in self.matrices)
        blind = None if self.blind is None else matrix @ self.blind
        return self._mapped(matrix, matrices=matrices, blind=blind)

    def _variances(self, contrasts: sparse.csc_array) -> list[Array]:
        rows, dense = contrasts.T, contrasts.toarray()
        found = [np.einsum("cp,pc->c", rows @ way, dense) for way in self.matrices]
        if self.blind is not None:
            found[0][np.abs(contrasts.T @ self.blind).max(axis=1) > _BLIND] = np.nan
        return found

    def matrix(self, contrasts: sparse.csc_array) -> Array:
        """Return the covariance of the columns' contrasts. Its diagonal squares their `errors`."""
        plain, *ways = (contrasts.T @ (contrasts.T @ way).T for way in self.matrices)
        matrix = _crossed(ways) if ways else plain
        if len(ways) > 1:  # the difference can have negative variances
            scale = np.sqrt(np.maximum(np.diag(plain), 1e-300))
            matrix = positive_part(matrix / np.outer(scale, scale)) * np.outer(scale, scale)
        errors = np.where(np.diff(contrasts.indptr) > 0, self.errors(contrasts), 0.0)
        shrunk = np.minimum(errors / np.sqrt(np.maximum(np.diag(matrix), 1e-300)), 1.0)
        matrix = matrix * np.outer(shrunk, shrunk)
        np.fill_diagonal(matrix, errors**2)
        return matrix

    def gap_variances(self, entries: Array) -> Array:
        """Return the variance of the difference of each two of these parameters."""
        parts = (way[np.ix_(entries, entries)] for way in self.matrices)
        plain, *sandwiches = (np.diag(way) + np.diag(way)[:, None] - 2 * way for way in parts)
        thin, unknown = self.thin[entries], self.unknown[entries]
        variances = _combined(plain, sandwiches, thin | thin[:, None])
        for direction in () if self.blind is None else self.blind[entries].T:
            variances[np.abs(direction - direction[:, None]) > _BLIND] = np.nan
        return np.where(unknown | unknown[:, None], np.nan, variances)


@dataclass(frozen=True, eq=False, kw_only=True)
class SparseCovariance(Covariance):
    """A covariance too large to form: each contrast takes one sparse solve."""

    layout: Layout
    solver: Iterative
    totals: tuple[tuple[Any, Array], ...]  # for each way of clustering: S, and what is shared
    prior: Prior
    doubt: Array  # see `sensitivity`

    def _roots(self, solution: Array) -> Iterator[Array]:
        """Yield ``[S; root(P)] @ solution`` for each way, whose squared length is a sandwich."""
        for totals, shared in self.totals:
            held = self.prior.factor.whitened(solution * shared) * (self.prior.precision > 0)
            yield np.append(totals @ (solution * shared), held)

    def _variances(self, contrasts: sparse.csc_array) -> list[Array]:
        found = np.full((1 + len(self.totals), contrasts.shape[1]), np.nan)
        for column in range(contrasts.shape[1]):
            contrast = self.layout.centred(contrasts[:, [column]].toarray().ravel())
            solution = self.solver.solve(contrast)
            if self.solver.converged:
                found[:, column] = [contrast @ solution, *(z @ z for z in self._roots(solution))]
                found[:, column] += ((self.doubt @ contrast) ** 2).sum()
        return list(found)

    def column(self, entry: int) -> Array:
        """Return the model's own covariance of one parameter with all."""
        layout = self.layout
        contrast = layout.centred(1.0 * (np.arange(layout.size) == entry))
        tolerance = _ROUGH if layout.size >= _ROUGH_FROM else 1e-9
        return self.solver.solve(contrast, tolerance)

    def solved(self, entries: Array) -> list[Array]:
        """Return the covariance of some parameters under the model alone, and under each sandwich.

        Where the `_roots` have very many rows, they are added up in fewer, with random signs. That
        leaves each product unbiased, and errs by under 1%.
        """
        layout, plain = self.layout, []
        rows = [totals.shape[0] + layout.size for totals, _ in self.totals]
        signs = np.random.default_rng(0).choice([-1.0, 1.0], max(rows, default=0))
        slots = np.arange(len(signs)) % _SKETCH
        roots = [np.empty((len(entries), min(count, _SKETCH))) for count in rows]
        for number, entry in enumerate(entries):
            solution = self.column(entry)
            plain.append(layout.centred(solution)[entries])
            for root, found in zip(self._roots(solution), roots, strict=True):
                found[number] = np.bincount(slots[: len(root)], signs[: len(root)] * root)
        doubt, inverse = layout.centred(self.doubt.T)[entries], np.array(plain)
        matrices = [(inverse + inverse.T) / 2, *(found @ found.T for found in roots)]
        known = 1.0 if self.solver.converged else np.nan
        return [known * matrix + doubt @ doubt.T for matrix in matrices]


def invert(information: Array, layout: Layout, analytic: bool) -> tuple[Array, Array | None]:
    """Return the inverse for centred parameters, and the directions without information, if any.

    A constant added within each set makes the matrix invertible, in a way that no contrast notices.
    """
    least = 1e-11 if analytic else 1e-6  # differences of gradients have only half the digits
    diagonal, sets = np.abs(np.diag(information)), layout.sets + 1
    if layout.n_free < layout.size:
        pins = np.zeros(layout.size)
        for block, place in layout:
            if block.sets is not None:
                pins[place] = np.median(diagonal[place]) or 1.0
        information = information + layout.same_set() * (pins / np.bincount(sets)[sets])
        diagonal = np.abs(np.diag(information))
    scale = np.sqrt(np.where(diagonal > 0, diagonal, 1) if analytic else np.maximum(diagonal, 1e-6))
    scaled = information / np.outer(scale, scale)
    root, failed = linalg.lapack.dpotrf(scaled)
    inverse, blind = None if failed else linalg.cho_solve((root, False), np.eye(len(root))), None
    if inverse is None or not np.trace(inverse) < 1 / least:
        values, axes = np.linalg.eigh(scaled)
        good = values > least
        inverse = (axes[:, good] / values[good]) @ axes[:, good].T
        if not good.all():
            blind = layout.centred(axes[:, ~good] / scale[:, None])
            blind /= np.maximum(np.linalg.norm(blind, axis=0), 1e-300)
    return layout.centred(layout.centred(inverse / np.outer(scale, scale)).T), blind


def unit_scores(scores: Any, units: Units) -> Any:
    """Return S, whose cross-product is the middle of the sandwich."""
    totals = units.loadings @ scores
    return totals if (units.copies == 1).all() else sparse.diags_array(units.copies**0.5) @ totals


def _cross_product(matrix: Any) -> Array:
    """Return ``S'S``. Unless S is nearly empty, a dense product is far faster."""
    if sparse.issparse(matrix) and matrix.nnz > _NEARLY_EMPTY * matrix.shape[0] * matrix.shape[1]:
        matrix = matrix.toarray()
    return matrix.T @ matrix


def single_rows(problem: Problem) -> Units:
    """Return the units of a problem whose answers are all independent."""
    rows = np.arange(len(problem.weights))
    return Units(rows, problem.weights, np.ones(len(rows)), rows, len(rows), False, False)


def _shared(problem: Problem, prior: Prior, units: Units) -> Array:
    """Return which parameters are no random effect of a single cluster."""
    random = np.zeros(problem.layout.size, dtype=bool)
    for block, place in problem.layout if prior.spreads and units.clustered else ():
        random[place] = block.penalised and not block.scores
    if prior.coupling is not None:
        random &= np.diff(prior.coupling.indptr) == 0
    return ~(random & (problem.witnesses(units) <= 1)) if random.any() else ~random


def covariance(
    problem: Problem, x: Array, prior: Prior, units: Units | None
) -> tuple[Covariance | None, list[str]]:
    """Return the covariance at `x`, if there is one, and warnings. Units may make it a sandwich."""
    layout, nothing = problem.layout, np.zeros(len(x), dtype=bool)
    common: dict[str, Any] = {"unknown": nothing, "thin": nothing}
    totals, warnings = [], []
    if layout.size > DENSE and not problem.newton:
        return None, ["No standard errors are computed for over 2,000 parameters. Use --bootstrap."]
    if (units is not None and units.robust) or problem.quasi:
        units = units or single_rows(problem)
        if units.robust and min(way.size for way in units.ways) < 2:
            return None, [
                "All answers come from one cluster, so there are no standard errors: they need at "
                "least two independent judges or rankings."
            ]
        seen = np.max([problem.witnesses(way) for way in units.ways[:-1] or [units]], axis=0)
        particular = layout.spread(len(block.items) > 0 for block in layout.blocks)
        common["thin"] = (seen < FEW_UNITS) & (particular | (seen < units.size))
        if units.robust:
            shrunk = prior.precision > 0 if prior.spreads else nothing  # the population stands in
            seen = np.where(shrunk, units.size, seen)
            common |= {"unknown": seen <= 1, "freedom": units.freedom}
            warnings = _thin_evidence(layout, seen, units)
        scores = problem.scores(x)
        totals = [(unit_scores(scores, way), _shared(problem, prior, way)) for way in units.ways]
    if layout.size > DENSE or prior.has_paths:
        solver = problem.iterative(x, prior)
        common |= {"layout": layout, "totals": tuple(totals), "prior": prior, "solver": solver}
        return SparseCovariance(doubt=sensitivity(x, prior, solver), **common), warnings
    precision = prior.dense()
    information = problem.information(x) + precision
    inverse, blind = invert(information, layout, problem.analytic)
    middles = ((_cross_product(s) + precision) * np.outer(shared, shared) for s, shared in totals)
    matrices = [inverse, *(inverse @ middle @ inverse for middle in middles)]
    if units is not None and units.clustered and layout.n_free and information.any():
        effect = (_crossed(matrices[1:]) * information).sum() / (inverse * information).sum()
        common["design_effect"] = max(float(effect), 1.0)
    if prior.doubt is not None:
        doubt = layout.centred(sensitivity(x, prior, problem.solver(x, prior)).T)
        matrices = [matrix + doubt @ doubt.T for matrix in matrices]
    return DenseCovariance(matrices=tuple(matrices), blind=blind, **common), warnings


def singular_warnings(layout: Layout, found: Covariance | None) -> list[str]:
    """Return a warning that names the parameters which the data don't determine, if any."""
    if not isinstance(found, DenseCovariance) or found.blind is None:
        return []
    return [
        "The information matrix is singular, so there are no standard errors for "
        f"{_named(layout, np.abs(found.blind).max(axis=1) > _BLIND)}. The data don't determine "
        "them; more data, a simpler model or a prior (--prior-sd) would."
    ]


def _named(layout: Layout, chosen: Array) -> str:
    return listing(np.array(layout.labels(), dtype=object)[chosen])


def _thin_evidence(layout: Layout, seen: Array, units: Units) -> list[str]:
    warnings, what = [], "cluster" if units.clustered else "answer"
    if (seen <= 1).any():
        warnings.append(
            f"Only one {what} compares {_named(layout, seen <= 1)}, which is too few for a "
            "standard error."
        )
    few = (seen > 1) & (seen < FEW_WITNESSES)
    if few.any() and not few.all():
        warnings.append(
            f"Fewer than {FEW_WITNESSES} {what}s compare {_named(layout, few)}; their intervals "
            "may be much too narrow."
        )
    return warnings
