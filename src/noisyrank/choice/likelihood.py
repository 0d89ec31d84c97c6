"""The likelihood of choices: an outcome rule on the predictors of a design matrix."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from noisyrank.choice.formula.alternatives import Batch
from noisyrank.choice.rules.rule import Rule
from noisyrank.data.arrays import Array
from noisyrank.numerics.compiled import kernel
from noisyrank.numerics.matrices import block_diagonal, run_sums


@kernel
def _add_squares(
    starts: Array, columns: Array, entries: Array, bends: Array, weights: Array, out: Array
) -> None:
    """Add the upper triangle of ``weights[i] * bends[i] * x' x`` for each sorted sparse row x.

    `out` holds the blocks along the diagonal, one for each group's own columns.
    """
    width, cells = np.uint64(out.shape[1]), out.ravel()
    for i in range(len(bends)):
        first, stop = np.uint64(starts[i]), np.uint64(starts[i + 1])
        if first == stop:
            continue
        shift = np.uint64(columns[first]) // width * width if len(out) > 1 else np.uint64(0)
        for k in range(first, stop):
            row = np.uint64(columns[k]) * width - shift
            factor = weights[i] * bends[i, 0, 0] * entries[k]
            for other in range(k, stop):
                cells[row + np.uint64(columns[other])] += factor * entries[other]


@kernel
def _add_products(
    starts: Array, columns: Array, entries: Array, bends: Array, weights: Array, out: Array
) -> None:
    """The same for ``weights[i] * X' bends[i] X``, where an observation has several rows X."""
    size, width, cells = bends.shape[1], np.uint64(out.shape[1]), out.ravel()
    local, used = np.full(out.shape[1], width), np.empty(out.shape[1], np.uint64)
    product = np.zeros((out.shape[1], size))  # X' bends, for the columns that X uses
    for i in range(len(bends)):
        first, count = i * size, np.uint64(0)
        if weights[i] == 0 or starts[first] == starts[first + size]:
            continue
        shift = np.uint64(columns[starts[first]]) // width * width
        for b in range(size):
            for k in range(np.uint64(starts[first + b]), np.uint64(starts[first + b + 1])):
                column = np.uint64(columns[k]) - shift
                if local[column] == width:
                    local[column], used[count], count = count, column, count + np.uint64(1)
                place, factor = local[column], weights[i] * entries[k]
                for a in range(size):
                    product[place, a] += bends[i, b, a] * factor
        for a in range(size):
            for k in range(np.uint64(starts[first + a]), np.uint64(starts[first + a + 1])):
                row, entry = np.uint64(columns[k]) * width, entries[k]
                for place in range(count):
                    cells[row + used[place]] += entry * product[place, a]
        for place in range(count):
            local[used[place]] = width
            for a in range(size):
                product[place, a] = 0.0


@kernel
def column_sums(columns: Array, entries: Array, width: int) -> Array:
    """Return each column's sum of squared entries, and its number of entries."""
    sums = np.zeros((2, width))
    for k in range(len(entries)):
        sums[0, columns[k]] += entries[k] ** 2
        sums[1, columns[k]] += 1
    return sums


class ChoiceLikelihood:
    """``sum(weights * rule(design @ x))``, where each group of observations has its own x.

    `x` has a row per group. The groups' columns stand side by side in the design.
    """

    def __init__(
        self, design: sparse.csr_array, batches: list[Batch], rule: Rule, weights: Array
    ) -> None:
        self.design, self.rule, self.weights = design, rule.reweighted(batches, weights), weights
        self.groups, self.n_groups = np.zeros(len(weights), dtype=np.int64), 1
        if batches[0].outcomes.ndim == 1:  # a duel's predictors are not its alternatives
            batches = [Batch(batches[0].rows, slice(None), batches[0].outcomes)]
        self.batches = batches

    @cached_property
    def owners(self) -> Array:
        """The observation of each predictor."""
        numbers = np.arange(self.design.shape[0])
        widths = (np.full(len(b.outcomes), b.shaped(numbers).shape[1]) for b in self.batches)
        return np.repeat(np.arange(len(self.weights)), np.concatenate(list(widths)))

    @cached_property
    def _transposed(self) -> sparse.csc_array:
        return self.design.T

    @cached_property
    def _spread_weights(self) -> Array:
        return self.weights[self.owners]

    def reweighted(self, weights: Array) -> Self:
        other = copy.copy(self)
        other.weights, other.rule = weights, self.rule.reweighted(self.batches, weights)
        vars(other).pop("_spread_weights", None)
        return other

    def by_group(self, groups: Array, count: int) -> ChoiceLikelihood:
        """Return the likelihood in which each observation has the parameters of its group."""
        shared, width = self.design, self.design.shape[1]
        columns = shared.indices + np.repeat(groups[self.owners] * width, np.diff(shared.indptr))
        kind = np.int32 if max(count * width, shared.nnz) < 2**31 else np.int64
        entries = shared.data, columns.astype(kind), shared.indptr.astype(kind)
        design = sparse.csr_array(entries, (shared.shape[0], count * width))
        other = ChoiceLikelihood(design, self.batches, self.rule, self.weights)
        other.groups, other.n_groups = groups, count
        return other

    def predictors(self, x: Array) -> Iterator[tuple[Batch, Array]]:
        """Yield each batch with its predictors."""
        values = self.design @ x.ravel()
        return ((batch, batch.shaped(values)) for batch in self.batches)

    def rows(self, x: Array) -> tuple[Array, Array]:
        """Return each observation's log-probability, and the slope in each of its predictors."""
        parts = [self.rule.evaluate(u, batch.outcomes) for batch, u in self.predictors(x)]
        if len(parts) == 1:
            return parts[0][0], parts[0][1].ravel()
        logs, slopes = zip(*parts, strict=True)
        return np.concatenate(logs), np.concatenate(slopes, axis=None)

    def evaluate(self, x: Array) -> tuple[Array, Array]:
        """Return each group's log-likelihood and its gradient."""
        logs, slopes = self.rows(x)
        gradient = self._transposed @ (slopes * self._spread_weights)
        if self.n_groups == 1:
            return np.array([self.weights @ logs]), gradient[None]
        totals = np.bincount(self.groups, self.weights * logs, self.n_groups)
        return totals, gradient.reshape(x.shape)

    def _blocks(self, x: Array) -> Iterator[Array]:
        return (self.rule.information(u, batch.outcomes) for batch, u in self.predictors(x))

    def information(self, x: Array) -> Array:
        """Return each group's information matrix."""
        return self.cross_products(self._blocks(x))

    def bends(self, x: Array) -> Any:
        """Return the sparse B of the information ``X' B X``, with the weights in it."""
        parts = zip(self._blocks(x), self.batches, strict=True)
        blocks = [stack * self.weights[batch.rows, None, None] for stack, batch in parts]
        if blocks[0].shape[1] == 1 == len(blocks):
            return sparse.diags_array(blocks[0].ravel())
        return block_diagonal(*blocks)

    def product(self, bends: Any, direction: Array) -> Array:
        """Return the information times a vector."""
        return self._transposed @ (bends @ (self.design @ direction))

    def cross_products(self, bends: Iterator[Array]) -> Array:
        """Return ``X' B X`` for each group, given the blocks of B for each batch."""
        design, width = self.design, self.design.shape[1] // self.n_groups
        out = np.zeros((self.n_groups, width, width))
        for batch, blocks in zip(self.batches, bends, strict=True):
            starts, weights = design.indptr[batch.cells.start :], self.weights[batch.rows]
            add = _add_squares if blocks.shape[1] == 1 else _add_products
            add(starts, design.indices, design.data, np.ascontiguousarray(blocks), weights, out)
        return np.triu(out) + np.triu(out, 1).mT

    def by_observation(self, values: Array) -> sparse.csr_array:
        """Return the matrix that sums each observation's predictors, weighted by `values`."""
        return run_sums(values, np.searchsorted(self.owners, np.arange(len(self.weights) + 1)))

    def scores(self, x: Array) -> sparse.csr_array:
        """Return the gradient of each observation's log-probability."""
        return self.by_observation(self.rows(x)[1]) @ self.design
