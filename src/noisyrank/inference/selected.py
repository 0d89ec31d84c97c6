"""Selected parts of a covariance that is too large to form. They hold no data, and can be saved."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from noisyrank.data.arrays import Array, members
from noisyrank.inference.covariance import Covariance, DenseCovariance, SparseCovariance, invert
from noisyrank.inference.layout import Block, Layout
from noisyrank.inference.problem import DENSE, Problem

_LARGEST_BLOCK = 500
_MOST_CELLS = 50_000_000  # of a dense matrix with a row for each parameter


@dataclass(frozen=True, eq=False, kw_only=True)
class SelectedCovariance(Covariance):
    """Each way's covariance is a sparse matrix plus ``factor @ factor.T``.

    It is known only among parameters with the same number in `parts`, and not at all for -1.
    """

    matrices: tuple[Any, ...]  # the model's own, then each sandwich
    factor: Array
    parts: Array

    @classmethod
    def like(cls, errors: Covariance, matrices: Any, parts: Array, factor: Any = None) -> Any:
        """Return a covariance of the same parameters and clusters as `errors`."""
        factor = np.zeros((len(parts), 0)) if factor is None else factor
        matrices = tuple(map(sparse.csr_array, matrices))
        return cls(matrices=matrices, factor=factor, parts=parts, **errors.marks())

    def _variances(self, contrasts: sparse.csc_array) -> list[Array]:
        cells, count = contrasts.tocoo(), contrasts.shape[1]
        lowest, highest = np.full(count, len(self.parts)), np.full(count, -1)
        np.minimum.at(lowest, cells.col, self.parts[cells.row])
        np.maximum.at(highest, cells.col, self.parts[cells.row])
        shared = ((contrasts.T @ self.factor) ** 2).sum(axis=1)
        shared[(lowest != highest) | (lowest < 0)] = np.nan
        return [(matrix @ contrasts * contrasts).sum(axis=0) + shared for matrix in self.matrices]

    def mapped(self, matrix: Any) -> SelectedCovariance:
        """Return the covariance of ``matrix @ x``, for parameters that are all of one part."""
        matrices = tuple(sparse.csr_array(matrix @ way @ matrix.T) for way in self.matrices)
        parts = np.zeros(matrix.shape[0], dtype=np.int64)
        return self._mapped(matrix, matrices=matrices, factor=matrix @ self.factor, parts=parts)

    def among(self, entries: Array) -> DenseCovariance | None:
        if len(entries) > DENSE or np.ptp(self.parts[entries]) or self.parts[entries[0]] < 0:
            return None
        shared = self.factor[entries] @ self.factor[entries].T
        matrices = tuple(way[entries][:, entries].toarray() + shared for way in self.matrices)
        return DenseCovariance(matrices=matrices, **self.marks(entries))


def placed(blocks: list[Array], places: list[Array], size: int) -> sparse.csr_array:
    """Return the matrix that has each square block among its own entries."""
    rows = np.concatenate([entries.repeat(len(entries)) for entries in places])
    columns = np.concatenate([np.tile(entries, len(entries)) for entries in places])
    values = np.concatenate([block.ravel() for block in blocks])
    return sparse.csr_array((values, (rows, columns)), (size, size))


def solved(errors: SparseCovariance, entries: Array) -> SelectedCovariance:
    """Return the covariance among some parameters, by one solve for each."""
    parts = np.full(errors.layout.size, -1)
    parts[entries] = 0
    matrices = [placed([way], [entries], len(parts)) for way in errors.solved(entries)]
    return SelectedCovariance.like(errors, matrices, parts)


def selected(errors: SparseCovariance, problem: Problem, x: Array) -> Covariance:
    """Return the covariance of the scores and the plain coefficients, if there is a quick way."""
    layout = problem.layout
    shown = layout.spread(block.scores or not block.penalised for block in layout.blocks)
    if errors.prior.coupling is not None or not shown.any():
        return errors  # which points of a path are wanted is for its term to say
    if shown.sum() <= DENSE:
        return solved(errors, np.flatnonzero(shown))
    core = _core(layout, shown)
    if not core[0]:  # the scores come first, and are all linked
        return errors
    blocks = _independent(problem.scores(x), ~core)
    if max(map(len, blocks)) > _LARGEST_BLOCK or core.sum() * len(core) > _MOST_CELLS:
        return errors
    return _eliminated(errors, np.flatnonzero(core), blocks)


def _core(layout: Layout, shown: Array) -> Array:
    """Return the entries of the smallest terms, as many as a dense matrix can hold."""
    names, counts = np.unique(layout.terms[shown].astype(str), return_counts=True)
    order = np.argsort(counts, kind="stable")
    return np.isin(layout.terms, names[order][np.cumsum(counts[order]) <= DENSE])


def _independent(scores: Any, chosen: Array) -> list[Array]:
    """Return the chosen parameters in blocks, such that no observation bears on two blocks."""
    entries = np.flatnonzero(chosen)
    touched = sparse.csr_array(scores)[:, entries]
    graph = sparse.block_array([[None, touched.T], [touched, None]])
    labels = csgraph.connected_components(graph, directed=False)[1][: len(entries)]
    return [entries[block] for block in members(labels) if len(block)]


def _inverse(matrix: Array) -> tuple[Array, Array]:
    """Return the inverse and, as columns, the directions without information."""
    inverse, blind = invert(matrix, Layout([Block("", [""] * len(matrix))]), analytic=True)
    return inverse, np.zeros((len(matrix), 0)) if blind is None else blind


def _eliminated(errors: SparseCovariance, core: Array, blocks: list[Array]) -> SelectedCovariance:
    """Return the covariance within the core and within each block, by block elimination.

    With ``A = [[C, B'], [B, D]]``, where D holds the blocks, ``A**-1 = D**-1 + W S**-1 W'`` for
    ``W = [I; -D**-1 B]`` and Schur's complement ``S = W'AW``. One product with A gives a column
    of every block at once.
    """
    layout, size, unknown = errors.layout, errors.layout.size, errors.unknown.copy()

    def column(entries: Any) -> Array:
        return errors.solver.times(1.0 * np.bincount(entries, minlength=size))

    longest, inverses = max(map(len, blocks)), []
    probed = np.column_stack([column([b[k] for b in blocks if k < len(b)]) for k in range(longest)])
    for block in blocks:
        inverse, blind = _inverse(probed[block, : len(block)])
        unknown[block] |= (np.abs(blind) > 1e-6).any(axis=1)
        inverses.append(inverse)
    local, border = placed(inverses, blocks, size), np.column_stack([column([k]) for k in core])
    lifted = -(local @ border)
    lifted[core] = np.eye(len(core))
    schur, blind = _inverse(lifted.T @ border)
    centring = _centring(layout)
    centred = centring @ lifted
    unknown |= (np.abs(centred @ blind) > 1e-6).any(axis=1)
    local, loadings, places = local @ centring, centred @ schur, [core, *blocks]

    def within(matrix: Any, left: Array, right: Array) -> Any:
        """Return ``matrix + left @ right.T`` and the doubt about theta, within the places."""
        doubt = centring @ errors.doubt.T
        left, right = np.hstack([left, doubt]), np.hstack([right, doubt])
        found = placed([left[entries] @ right[entries].T for entries in places], places, size)
        return matrix + found

    matrices = [within(centring @ local, loadings, centred)]
    for totals, shared in errors.totals:
        held = sparse.diags_array(np.sqrt(errors.prior.precision))
        root = sparse.vstack([totals, held]) @ sparse.diags_array(1.0 * shared)
        near, far = sparse.csc_array(root @ local), root @ lifted
        cross = near.T @ far
        left = np.hstack([cross + loadings @ (far.T @ far), loadings])
        squares = placed([(near[:, at].T @ near[:, at]).toarray() for at in places], places, size)
        matrices.append(within(squares, left, np.hstack([loadings, cross])))
    parts = np.empty(size, dtype=np.int64)
    parts[np.concatenate(places)] = np.arange(len(places)).repeat(list(map(len, places)))
    return SelectedCovariance.like(replace(errors, unknown=unknown), matrices, parts)


def _centring(layout: Layout) -> sparse.csr_array:
    """Return the matrix that takes from each entry the mean of its set."""
    entries = np.flatnonzero(layout.sets >= 0)
    sets = layout.sets[entries]
    shape = layout.size, sets.max(initial=0) + 1
    roots = sparse.csr_array((np.bincount(sets)[sets] ** -0.5, (entries, sets)), shape)
    return sparse.eye_array(layout.size, format="csr") - roots @ roots.T
