"""Whether answers that share a column's value go together, which is when errors must cluster.

Each answer a has a score s[a], the gradient of its log-likelihood at a fit. Clustering by a column
adds ``T = sum(s[a] @ s[b])`` to the middle of the sandwich, over the pairs of answers that share
its value and no cluster that is allowed for already. Independent answers give T a mean of at most
0 and a variance of ``2 * sum((s[a] @ s[b])**2)``. Its tail is taken from the chi-square with the
same variance and skew. Nothing is random, and nothing depends on the order of the rows.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse, special

from noisyrank.data.arrays import Array, distinct_rows, factorized
from noisyrank.data.units import MOST_WAYS, Units

_FALSE_ALARMS = 0.01  # the chance that some column of independent answers is chosen
_LEAST_GROWTH = 0.05  # of the scores' variance; less than this changes no interval visibly
_COUNTED = 8  # possible cells for each entry, up to which counting is faster than hashing


class _Cells(NamedTuple):
    """A sparse matrix of scores. Its rows are summed too often for SciPy's overhead."""

    rows: Array
    parameters: Array
    values: Array

    def summed(self, codes: Array, copies: Array) -> _Cells:
        """Return a row for each code, with the sum over the copies of the rows that have it."""
        width, amounts = int(self.parameters.max(initial=0)) + 1, copies[self.rows] * self.values
        keys = (codes.astype(np.int64) * width)[self.rows] + self.parameters
        if keys.max(initial=0) < _COUNTED * len(keys):
            totals = np.bincount(keys, amounts)
            totals = totals[keys := np.flatnonzero(totals != 0)]
        else:
            places, keys = factorized(keys)
            totals = np.bincount(places, amounts)
        return _Cells(*np.divmod(keys, width), totals)


@dataclass(frozen=True, eq=False)
class Answers:
    """Single answers, and their scores."""

    units: Units
    scores: _Cells  # with a row per unit

    @classmethod
    def of(cls, units: Units, scores: Any) -> Answers:
        """Scale the observations' scores by each parameter's information, so all count alike."""
        scores = sparse.csr_array(scores)
        information = units.weights(units.copies) @ scores.power(2)
        used = np.flatnonzero(units.index >= 0)
        found = scores[units.index[used]]
        rows, scales = used.repeat(np.diff(found.indptr)), np.maximum(information, 1e-12) ** -0.5
        cells = _Cells(rows, found.indices, found.data * scales[found.indices])
        if len(units.codes) > len(units.copies):  # some answers have several rows
            return cls(units, cells.summed(units.codes, units.row_weights))
        values = cells.values * units.row_weights[rows]
        return cls(units, _Cells(units.codes[rows], cells.parameters, values))

    @cached_property
    def _squares(self) -> float:
        return float(self.units.copies[self.scores.rows] @ self.scores.values**2)

    def _within(self, *ways: Array) -> float:
        """Return the sum of the products over the pairs that share all of these ways."""
        cells = ways[0] if len(ways) == 1 else distinct_rows(ways)[1]
        totals = self.scores.summed(cells, self.units.copies).values
        return float(totals @ totals)

    def _spread(self, column: Array, way: Array | None) -> tuple[float, float]:
        """Return the variance of T, and the degrees of freedom that give its skew.

        The answers that share both the column and the `way` are dependent, so they count as one.
        """
        parts, copies, values = self.scores, self.units.copies, column
        if way is not None:
            first, cells = distinct_rows([column, way])
            parts, copies, values = parts.summed(cells, copies), np.ones(len(first)), column[first]
        squares = np.bincount(parts.rows, parts.values**2, len(values))
        products = _squared_products(parts, copies, values)
        between = (products - np.bincount(values, copies * squares**2)).clip(0)
        traces = np.maximum(np.bincount(values, copies * squares), 1e-300)
        if between.sum() <= 1e-9 * products.sum():
            return np.inf, 1.0
        return 2 * between.sum(), between.sum() ** 3 / (between**2 / traces).sum() ** 2

    def evidence(self, column: Array, chosen: Sequence[Array]) -> tuple[float, float]:
        """Return the column's p-value, and T as a share of independent answers' variance.

        The column and the `chosen` ways are codes for the source rows.
        """
        rows = np.zeros(len(self.units.copies), dtype=np.intp)
        rows[self.units.codes] = np.arange(len(self.units.codes))
        column, ways = column[rows], [way[rows] for way in chosen]
        within, least = self._within(column), _LEAST_GROWTH * self._squares
        added = within - self._squares
        if ways and added > least:  # take out what they allow for, by inclusion and exclusion
            sets = (s for n in range(len(ways)) for s in itertools.combinations(ways, n + 1))
            added = within + sum((-1) ** len(s) * self._within(column, *s) for s in sets)
        if not added > least > 0:
            return 1.0, 0.0
        spreads = [self._spread(column, way) for way in ways] or [self._spread(column, None)]
        variance, freedom = max(spreads)
        p_value = special.chdtrc(freedom, freedom + added * np.sqrt(2 * freedom / variance))
        return float(p_value), added / self._squares


def _squared_products(parts: _Cells, copies: Array, values: Array) -> Array:
    """Return for each value the sum of ``(s[a] @ s[b])**2`` over all its parts a and b.

    With a value's parts as the rows of W, that is the sum of the squares of either W W' or W'W.
    """
    first, places = distinct_rows([values[parts.rows], parts.parameters])
    rows, columns, owners = parts.rows, places, values
    if (np.bincount(rows) ** 2.0).sum() < (np.bincount(places) ** 2.0).sum():
        rows, columns, owners = places, parts.rows, values[parts.rows[first]]
    apart = sparse.csr_array((parts.values * np.sqrt(copies)[parts.rows], (rows, columns)))
    products = apart @ apart.T
    owners = owners[: apart.shape[0]].repeat(np.diff(products.indptr))
    return np.bincount(owners, products.data**2, values.max() + 1)


def dependent_columns(
    known: Sequence[str],
    candidates: Sequence[str],
    evidence: Callable[[str, list[str]], tuple[float, float]],
) -> list[str]:
    """Return the `known` columns, then the candidates whose answers go together.

    Of those that pass the test, the one that adds most is taken, and the rest are tested again.
    `evidence` takes a candidate and the columns so far, and answers as `Answers.evidence` does.
    """
    chosen, level = list(known), _FALSE_ALARMS / max(len(candidates), 1)
    while len(chosen) < MOST_WAYS:
        tests = {name: evidence(name, chosen) for name in sorted({*candidates} - {*chosen})}
        passed = {name: growth for name, (p_value, growth) in tests.items() if p_value < level}
        if not passed:
            break
        chosen.append(max(passed, key=lambda name: round(passed[name], 9)))
    return chosen
