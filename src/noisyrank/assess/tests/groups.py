"""A test of whether groups prefer different things.

Against one fit to all the data, each group has a surplus of each feature: an item's wins, or a
pair's order. The statistic sums the squares of the surpluses. Single comparisons are shuffled
among the groups, which is exact. Shuffling judges would assume that they are alike in weight and in
their number of answers, so their residuals get random signs.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array

from noisyrank.choice.bradley_terry import BradleyTerry
from noisyrank.choice.formula.columns import Data
from noisyrank.choice.graph.pairs import Pairs
from noisyrank.data.arrays import Array, Seed, distinct_rows
from noisyrank.data.rankings import Rankings
from noisyrank.data.units import FEW_UNITS, Units, draw_without_replacement
from noisyrank.errors import NoisyRankError
from noisyrank.inference.maxima import finite_maximum
from noisyrank.inference.resample import p_value, replicate, simulated_p_value
from noisyrank.rankings.rows import Rows

_PAIRED_ITEMS = 12
_ROW_COST = 50.0  # nominal nanoseconds, in one replicate
_UNITS_AT_ONCE = 20_000


def groups_test(
    data: Data, by: str, cluster: str | None, replicates: int, rng: Seed, jobs: int
) -> tuple[float, float, list[str]]:
    """Return a statistic for differences between the groups of `by`, its p-value, and warnings."""
    groups = data.column_codes(by)[0]
    units, warnings = _grouped_units(data, by, groups, cluster)
    if isinstance(data, Rankings):
        residuals, exposures, width = _ranking_features(Rows.of(data))
    else:
        pairs = Pairs.of(data)
        model, units = BradleyTerry(pairs), pairs.units_by_slot(units)
        x = finite_maximum(model, model.prior(None)).point
        residuals = model.scores(x)
        exposures, width = abs(residuals), len(x)
        if not units.robust:
            shuffle = _Shuffle.of(units, groups, residuals)
            statistic = shuffle.statistic(shuffle.home)
            p = simulated_p_value(statistic, shuffle, replicates, rng, jobs, _ROW_COST * len(data))
            return statistic, p, warnings
    surpluses = _Surpluses.of(units, groups, residuals, exposures, width)
    if isinstance(data, Rankings) and np.bincount(surpluses.feature).max(initial=0) < 2:
        raise NoisyRankError(
            f"The groups of {by!r} can't be compared: they share no pair of items in rankings of "
            "the same length and ties. Cut the rankings to a common length first."
        )
    ways = [(way, sign, _inflation(way, exposures)) for way, sign in units.signed_ways]
    draw = partial(_flipped, surpluses, ways)
    (flips,) = replicate([draw], replicates, rng, jobs, label="Testing", cost=_ROW_COST * len(data))
    table = np.vstack([surpluses.squares(units, units.copies), *flips])
    # Scaling each feature by itself would let a few judges who agree on a lopsided pair decide.
    statistics = (table / np.maximum(table.mean(axis=0), 1e-12)).mean(axis=1)
    return float(statistics[0]), p_value(statistics[0], statistics[1:]), warnings


def _grouped_units(
    data: Data, by: str, groups: Array, cluster: str | None
) -> tuple[Units, list[str]]:
    """Return the independent units, and warnings. If the groups are judges, they are no units."""
    columns = set(data.columns_named(by))
    if cluster and not data.means_none(cluster) and columns == set(data.columns_named(cluster)):
        raise NoisyRankError(
            f"Each group of {by!r} is one cluster of {cluster!r}, so differences between "
            "groups can't be told from those between clusters. Leave out --cluster."
        )
    if not cluster:
        others = (
            name
            for name in data.cluster_columns
            if len(distinct_rows([groups, data.cluster_codes(name)])[0]) > groups.max() + 1
        )
        data = replace(data, cluster_by=tuple(others))
    units = data.units(cluster)
    sizes = np.min(
        [way.effective(csr_array((way.row_weights, (way.codes, groups)))) for way in units.ways], 0
    )
    if (sizes > 0).sum() < 2:
        raise NoisyRankError(f"Column {by!r} has one value, so there are no groups to compare.")
    if (units.copies % 1).any():
        raise NoisyRankError("Groups can be compared only if the counts are whole numbers.")
    least = round(float(sizes[sizes > 0].min()))
    noun = "judge" if units.clustered else "answer"
    rough = (
        f"The test of groups is rough: the smallest group counts as {least} independent "
        f"{noun if least == 1 else noun + 's'}."
    )
    return units, [rough] if least < FEW_UNITS else []


def _ranking_features(data: Rows) -> tuple[csr_array, csr_array, int]:
    """Return each ranking's pair outcomes less their means, the pairs that it shows, and how many.

    With many items, both are summed by item. Each shape of ranking has its own means and its own
    block of columns, so that a group which was asked in another way does not seem to differ.
    """
    levels, weights, shapes = data.item_levels, data.weights[:, None], _shapes(data)
    members = csr_array((np.ones(len(shapes)), (shapes, np.arange(len(shapes)))))
    few = data.size <= _PAIRED_ITEMS
    residuals: list[Array] = []
    exposures: list[Array] = []
    for item in range(data.size):
        shown = (levels >= 0) & (levels[:, [item]] >= 0)
        signs = np.sign(levels - levels[:, [item]]) * shown
        means = members @ (weights * signs) / np.maximum(members @ (weights * shown), 1e-300)
        for columns, values in ((residuals, signs - shown * means[shapes]), (exposures, shown)):
            columns.append(values[:, item + 1 :] if few else values.sum(axis=1, keepdims=True))
    table, shown = np.hstack(residuals), np.hstack(exposures).astype(float)
    return _by_shape(table, shapes), _by_shape(shown, shapes), table.shape[1]


def _shapes(data: Rows) -> Array:
    """Number the patterns of length and ties. Untied subsets are alike, and like whole rankings."""
    untied = data.levels.max(axis=1) + 1 == data.lengths
    unbiased = data.complete | (untied & ~data.below)
    pattern = np.column_stack([data.levels, data.below])
    return distinct_rows(np.where(unbiased[:, None], -1, pattern))[1]


def _by_shape(values: Array, shapes: Array) -> csr_array:
    """Move each row's values into a block of columns that is its shape's own."""
    table, width = csr_array(values), values.shape[1]
    columns = table.indices + np.repeat(shapes * width, np.diff(table.indptr))
    return csr_array((table.data, columns, table.indptr), (len(values), (shapes.max() + 1) * width))


@dataclass(frozen=True, eq=False)
class _Surpluses:
    """Each group's residuals, less the part of all groups' residuals that is its due.

    A block is an observation in a group. A cell is a group and a feature of one shape.
    """

    blocks: Array  # per source row
    residuals: csr_array  # cells by blocks
    feature: Array  # per cell
    share: Array  # of each cell in its feature's exposure
    merged: Array  # per cell: its group and feature, whatever the shape
    scaled: csr_array  # groups by merged cells: one over the feature's exposure

    @classmethod
    def of(
        cls, units: Units, groups: Array, residuals: csr_array, exposures: csr_array, width: int
    ) -> _Surpluses:
        rows, blocks = distinct_rows([groups, units.index])
        weights = np.bincount(blocks, units.copies[units.codes] * units.row_weights)
        shown = (sparse.diags_array(weights) @ exposures[units.index[rows]]).tocoo()
        home = groups[rows][shown.row]
        first, cells = distinct_rows([home, shown.col])
        values = residuals[units.index[rows][shown.row], shown.col]
        table = csr_array((values, (cells, shown.row)), (len(first), len(rows)))
        group, feature, seen = home[first], shown.col[first], np.bincount(cells, shown.data)
        once, merged = distinct_rows([group, feature % width])
        exposure = np.bincount(feature % width, seen)[feature[once] % width]
        scaled = csr_array((1 / exposure, (group[once], np.arange(len(once)))))
        share = seen / np.bincount(feature, seen)[feature]
        return cls(blocks, table, feature, share, merged, scaled)

    def squares(self, units: Units, copies: Array) -> Array:
        """Return each group's squared surplus, given the signed number of copies of each unit."""
        surplus = self.residuals @ np.bincount(self.blocks, copies[units.codes] * units.row_weights)
        surplus -= self.share * np.bincount(self.feature, surplus)[self.feature]
        return self.scaled @ np.bincount(self.merged, surplus) ** 2


def _inflation(units: Units, exposures: csr_array) -> Array:
    """Return the factor for each unit's residuals that makes up for their centring.

    A residual about a weighted mean keeps 1 - 2h + (sum of all h^2) of its variance, where h is
    its share in the mean. The loss is small, but over many features it would add up to a false
    difference. A unit's features are averaged, leaving out those that it alone has.
    """
    copies, loadings = units.copies, units.loadings
    parts = [slice(i, i + _UNITS_AT_ONCE) for i in range(0, len(copies), _UNITS_AT_ONCE)]
    totals = np.maximum(copies @ loadings @ exposures, 1e-100)
    spread = sum(copies[part] @ (loadings[part] @ exposures) ** 2 for part in parts) / totals**2
    factors = np.ones(len(copies))
    for part in parts:
        amounts = (loadings[part] @ exposures).tocoo()
        unit, feature = amounts.coords
        share = amounts.data / totals[feature]
        kept = 1 - 2 * share + spread[feature]
        weight = amounts.data**2 * (kept > 1e-9)
        whole, left = (np.bincount(unit, w, amounts.shape[0]) for w in (weight, weight * kept))
        np.divide(whole, left, factors[part], where=left > 0)
    return np.sqrt(factors)


def _flipped(
    surpluses: _Surpluses, ways: Sequence[tuple[Units, int, Array]], rng: np.random.Generator
) -> Array:
    """Return the squares under random signs. Crossed ways add up as they do in a sandwich."""
    squares = []
    for units, sign, inflation in ways:
        heads = rng.binomial(units.copies.astype(np.int64), 0.5)
        squares.append(sign * surpluses.squares(units, inflation * (2 * heads - units.copies)))
    return np.sum(squares, axis=0)


@dataclass(frozen=True, eq=False)
class _Shuffle:
    """Draws the statistic after one random reassignment of answers to groups."""

    scores: sparse.coo_array  # rows by items
    copies: Array
    home: Array

    @classmethod
    def of(cls, units: Units, groups: Array, scores: csr_array) -> _Shuffle:
        home = np.zeros(len(units.copies), dtype=np.int64)
        home[units.codes] = groups
        return cls((units.loadings @ scores).tocoo(), units.copies * (units.totals > 0), home)

    def _sum(self, cells: Array, amounts: Array) -> float:
        """Return the statistic when each score counts `amounts` times in its entry of `cells`."""
        surplus = np.bincount(cells, amounts * self.scores.data)
        variance = np.bincount(cells, amounts * self.scores.data**2)
        varied = variance > 1e-14
        return float((surplus[varied] ** 2 / variance[varied]).sum())

    def statistic(self, group: Array) -> float:
        rows, items = self.scores.coords
        return self._sum(group[rows] * self.scores.shape[1] + items, self.copies[rows])

    def __call__(self, rng: np.random.Generator) -> float:
        if (self.copies > 1).any():
            return self._deal(rng)
        live, group = np.flatnonzero(self.copies), self.home.copy()
        group[live] = rng.permutation(self.home[live])
        return self.statistic(group)

    def _deal(self, rng: np.random.Generator) -> float:
        """Deal the individuals of counted rows to the groups, which keep their sizes."""
        rows, items = self.scores.coords
        left, total = self.copies.copy(), 0.0
        for size in np.bincount(self.home, self.copies):
            if not left.any():
                break
            dealt = draw_without_replacement(left, int(min(size, left.sum())), rng)
            total += self._sum(items, dealt[rows])
            left = left - dealt
        return total
