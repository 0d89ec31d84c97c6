"""Comparisons reduced to what every method needs: the tallies of each pair that met."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from noisyrank.choice.graph.paired import surely_strong
from noisyrank.data.arrays import Array
from noisyrank.data.comparisons import TIE, Comparisons
from noisyrank.data.units import Units

_CHOSEN = 2.75  # standard errors by which the pairs that met are closer than chance would make them
_PLANNED = 4  # meetings, of nearly every pair that met, which mark a design that was set in advance
_PLENTY = 10_000  # answers an item, with which no prior matters


@dataclass(frozen=True, eq=False)
class Pairs:
    """Cells of two items each, sorted, among the items that were compared at all."""

    items: tuple[str, ...]
    first: Array
    second: Array
    tallies: Array  # per cell: wins of the first, wins of the second, ties
    slots: Array  # per distinct observation: its place in the flat tallies, or -1 if unused

    @classmethod
    def of(cls, data: Comparisons, *, ties: str = "half", sided: bool = False) -> Pairs:
        """Tally the data. Unless `sided`, a pair has one cell whichever item was shown first."""
        weights = data.merged_weights * ((data.outcome < TIE) | (ties != "drop"))
        return cls.tallied(data.items, data.first, data.second, data.outcome, weights, sided)

    @classmethod
    def tallied(
        cls,
        items: tuple[str, ...],
        first: Array,
        second: Array,
        outcome: Array,
        weights: Array,
        sided: bool = False,
    ) -> Pairs:
        """Tally weighted outcomes between item codes."""
        used, outcome = weights > 0, np.minimum(outcome, TIE)
        if not used.all():
            first, second, outcome = first[used], second[used], outcome[used]
            weights = weights[used]
        if not sided:
            outcome = np.where((first > second) & (outcome != TIE), 1 - outcome, outcome)
            first, second = np.minimum(first, second), np.maximum(first, second)
        k = len(items)
        present = np.zeros(k, dtype=bool)
        present[first] = present[second] = True
        renumbered = (np.cumsum(present) - 1).astype(np.uint32)
        cells = first.astype(np.int64) * k + second
        if k * k <= 4 * len(cells):  # counting is then faster than sorting
            met = np.bincount(cells, minlength=k * k) > 0
            keys, places = np.flatnonzero(met), (np.cumsum(met) - 1)[cells]
        else:
            keys, places = np.unique(cells, return_inverse=True)
        places *= 3
        places += outcome
        slots = np.full(len(used), -1)
        slots[used] = places
        return cls(
            items=tuple(name for name, seen in zip(items, present, strict=True) if seen),
            first=renumbered[keys // k],
            second=renumbered[keys % k],
            tallies=np.bincount(places, weights, 3 * len(keys)).reshape(-1, 3),
            slots=slots,
        )

    def with_tallies(self, tallies: Array) -> Pairs:
        """Return the same cells with other tallies, which may empty cells but not fill them."""
        other = Pairs(self.items, self.first, self.second, tallies, self.slots)
        known = vars(self).get("_partitions")  # finding them anew would cost more than a fit
        if known and surely_strong(self.first, self.second, tallies, known[0]):
            vars(other)["_partitions"] = known[0], known[0]
        return other

    @property
    def wins(self) -> tuple[Array, Array]:
        """The wins of each cell's first and second item, with a tie as half a win each."""
        halves = self.tallies[:, 2] / 2
        return self.tallies[:, 0] + halves, self.tallies[:, 1] + halves

    def graph(self, forward: Array, backward: Array) -> sparse.csr_array:
        """Return the matrix with `forward` from first to second, and `backward` the other way."""
        k = len(self.items)
        first, second = self.first.view(np.int32), self.second.view(np.int32)
        starts = np.searchsorted(first, np.arange(k + 1, dtype=np.int32)).astype(np.int32)
        there, back = (sparse.csr_array((v, second, starts), (k, k)) for v in (forward, backward))
        return there + back.T  # the sum holds no explicit zeros, which csgraph takes for edges

    @cached_property
    def _partitions(self) -> tuple[Array, Array]:
        won, lost = (wins > 0 for wins in self.wins)
        graph = self.graph(lost, won)
        count, classes = csgraph.connected_components(graph, connection="strong")
        if count == 1:
            return classes.astype(np.int64), classes
        labels = csgraph.connected_components(graph, connection="weak")[1]
        _, earliest, sizes = np.unique(labels, return_index=True, return_counts=True)
        return np.argsort(np.lexsort((earliest, -sizes)))[labels], classes

    @property
    def component(self) -> Array:
        """Each item's set of items linked by comparisons, numbered from 0, largest first."""
        return self._partitions[0]

    @property
    def classes(self) -> Array:
        """Each item's strongly connected set: the items that it both beats and loses to."""
        return self._partitions[1]

    @property
    def strong(self) -> bool:
        """Whether each component is one strongly connected set."""
        return self.classes is self.component or bool(self.classes.max() == self.component.max())

    def extreme_classes(self) -> tuple[Array, Array]:
        """Return whether each class never loses to another class, and whether it never wins."""
        one, other = self.classes[self.first], self.classes[self.second]
        won, lost = ((wins > 0) & (one != other) for wins in self.wins)
        unbeaten, winless = np.ones((2, self.classes.max() + 1), dtype=bool)
        unbeaten[other[won]] = unbeaten[one[lost]] = False
        winless[one[won]] = winless[other[lost]] = False
        return unbeaten, winless

    def were_chosen(self, scores: Array) -> bool:
        """Return whether close items met more often than far ones, as in an adaptive study.

        Lay the items along a line by score, each as long as its share of the meetings. The test
        sets the mean distance of the pairs that met against that of random pairs, over its error.
        A design that repeats a few neighbours many times was planned, and stretches nothing.
        """
        met, k = self.tallies.sum(axis=1), len(self.items)
        if k < 4 or met.sum() > _PLENTY * k or self.component.max():
            return False
        shares, order = self.appearances(met) / (2 * met.sum()), scores[:k].round(9).argsort()
        lengths, places = shares[order], np.empty(k)
        places[order] = middles = lengths.cumsum() - lengths / 2
        apart = 1 - shares @ shares  # the chance that two random ends are different items
        expected = 2 * (lengths * middles) @ (2 * middles - 1) / apart
        distances = np.abs(places[self.first] - places[self.second])
        chances = 2 * shares[self.first] * shares[self.second] / apart
        unevenness = met @ met - 2 * met.sum() * (met @ chances)
        unevenness += 2 * (met.sum() / apart) ** 2 * ((shares @ shares) ** 2 - (shares**4).sum())
        error = np.sqrt(2 / 45 * max(unevenness, 1e-6 * met @ met))
        close = met.sum() * expected - met @ distances > _CHOSEN * error
        return bool(close and np.quantile(met[met > 0], 0.1) < _PLANNED)

    def unsided(self) -> Pairs:
        """Return the tallies with one cell for a pair, whichever item was shown first."""
        if (self.first < self.second).all():
            return self
        cells = self.first.repeat(3), self.second.repeat(3), np.tile(np.arange(3), len(self.first))
        return Pairs.tallied(self.items, *cells, self.tallies.ravel())

    def incidence(self, values: Array | None = None) -> sparse.csr_array:
        """Return the matrix with a row per cell: 1 for its first item and -1 for its second.

        With several `values` for each cell, it has a row for each of them, and those for the 1.
        """
        values = np.ones((len(self.first), 1)) if values is None else values
        ends = np.column_stack([self.first, self.second]).astype(np.int64)
        columns, starts = ends.repeat(values.shape[1], axis=0), np.arange(0, 2 * values.size + 1, 2)
        entries = np.stack([1.0 * values, -1.0 * values], axis=2).ravel(), columns.ravel(), starts
        return sparse.csr_array(entries, shape=(values.size, len(self.items)))

    def by_slot(self, values: Array) -> sparse.csr_array:
        """Return the matrix with a row per tally, which holds its entry of `values` in its cell."""
        slots = np.arange(values.size + 1)
        entries = values.ravel(), slots[:-1] // 3, slots
        return sparse.csr_array(entries, shape=(values.size, len(self.first)))

    def units_by_slot(self, units: Units) -> Units:
        """Return the data's units as units over the flat tallies."""
        return units.over(self.slots[units.index], self.tallies.size)

    def appearances(self, amounts: Array) -> Array:
        """Return each item's total of amounts that are given per cell."""
        k = len(self.items)
        return np.bincount(self.first, amounts, k) + np.bincount(self.second, amounts, k)
