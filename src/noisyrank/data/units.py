"""The independent units of a data set: what splits, bootstraps and sandwich errors count."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from noisyrank.data.arrays import Array, distinct_rows
from noisyrank.errors import NoisyRankError

if TYPE_CHECKING:
    from scipy.sparse import csr_array

FEW_UNITS = 20
MOST_WAYS = 3
_HYPERGEOMETRIC_LIMIT = 10**9  # NumPy's limit on the size of the urn


def draw_without_replacement(copies: Array, size: int, rng: np.random.Generator) -> Array:
    """Return how many copies of each unit are among `size` individuals drawn from all."""
    whole = np.rint(copies).astype(np.int64)
    total = int(whole.sum())
    if total >= _HYPERGEOMETRIC_LIMIT:
        return rng.binomial(whole, size / total).astype(float)
    return rng.multivariate_hypergeometric(whole, size).astype(float)


def nested(columns: Sequence[Array]) -> list[bool]:
    """Return whether each way of clustering only divides the clusters of another, and adds nothing.

    Of two that are the same, the later one does.
    """
    if len(columns) < 2:
        return [False] * len(columns)
    sizes = [len(distinct_rows([codes])[0]) for codes in columns]
    return [
        any(
            (sizes[outer], outer) < (sizes[inner], inner)
            and len(distinct_rows([codes, columns[outer]])[0]) == sizes[inner]
            for outer in range(len(columns))
        )
        for inner, codes in enumerate(columns)
    ]


def cluster_sentence(columns: Sequence[str]) -> str:
    """Return the line that says what the errors allow for, or nothing without clusters."""
    if not columns:
        return ""
    names = " and ".join(map(repr, columns))
    return f"The errors are clustered by {names}: answers that share a value count as dependent."


@dataclass(frozen=True, eq=False)
class Units:
    """Units, each standing for `copies` identical and independent individuals.

    A row with a count of 74 is one unit with 74 copies. A judge is one unit with one copy and
    several rows. The pairs taken from a ranking are one unit with the ranking's count as copies.
    """

    codes: Array  # the unit of each source row
    copies: Array  # per unit
    row_weights: Array  # the weight of each source row within one copy of its unit
    index: Array  # the distinct observation of each source row
    n_distinct: int
    clustered: bool
    weighted: bool
    crossed: tuple[Units, ...] = ()  # further ways of clustering, then the cells of them all

    @classmethod
    def side_by_side(cls, parts: Sequence[Units]) -> Units:
        """Return the units of separate data sets as those of one, each with its observations."""
        codes, index, n_units, n_distinct = [], [], 0, 0
        for part in parts:
            codes.append(part.codes + n_units)
            index.append(np.where(part.index < 0, -1, part.index + n_distinct))
            n_units, n_distinct = n_units + len(part.copies), n_distinct + part.n_distinct
        return replace(
            parts[0],
            codes=np.concatenate(codes),
            copies=np.concatenate([part.copies for part in parts]),
            row_weights=np.concatenate([part.row_weights for part in parts]),
            index=np.concatenate(index),
            n_distinct=n_distinct,
        )

    @property
    def ways(self) -> tuple[Units, ...]:
        """These units, and those that they are crossed with."""
        return (self, *self.crossed)

    @property
    def signed_ways(self) -> list[tuple[Units, int]]:
        """Each way with its factor in a variance: N ways, less N - 1 times their common cells."""
        *ways, last = self.ways
        return [*((way, 1) for way in ways), (last, 1 - len(ways))]

    def clustered_by(self, columns: list[Array]) -> Units:
        """Return the clusters of one column of codes, or of several that are crossed.

        The rows keep their `row_weights`, which must hold their counts.
        """
        if len(columns) > MOST_WAYS:
            raise NoisyRankError(f"--cluster takes up to {MOST_WAYS} columns, not {len(columns)}.")
        columns = list(itertools.compress(columns, np.logical_not(nested(columns))))
        if len(columns) > 1:
            columns = [*columns, distinct_rows(columns)[1]]
        first, *others = (
            replace(self, codes=codes, copies=np.ones(codes.max() + 1), clustered=True)
            for codes in columns
        )
        return replace(first, crossed=tuple(others))

    def over(self, index: Array, n_distinct: int, shares: Any = 1.0) -> Units:
        """Return the same units over other observations, given that of each source row.

        A row whose `index` is -1 is in none. `shares` scales the rows' weights.
        """
        crossed = tuple(way.over(index, n_distinct, shares) for way in self.crossed)
        weights = self.row_weights * shares
        return replace(
            self, index=index, n_distinct=n_distinct, row_weights=weights, crossed=crossed
        )

    @property
    def robust(self) -> bool:
        """Whether standard errors must be sandwich errors."""
        return self.clustered or self.weighted

    @cached_property
    def size(self) -> int:
        """The number of independent individuals that carry any weight."""
        return round(float(self.copies[self.totals > 0].sum()))

    @cached_property
    def totals(self) -> Array:
        """The weight of one copy of each unit."""
        return np.bincount(self.codes, self.row_weights, len(self.copies))

    def effective(self, amounts: Any) -> Array:
        """Return Kish's effective number of individuals for each column of amounts per unit.

        Sandwich errors are too small when a few judges give most of the answers. Such judges
        count for fewer than their number.
        """
        totals, squares = amounts.T @ self.copies, (amounts**2).T @ self.copies
        return totals**2 / np.maximum(squares, 1e-300)

    @cached_property
    def freedom(self) -> float:
        """The degrees of freedom of Student's t for an interval: infinite without clusters."""
        fewest = min(float(way.effective(way.totals)) for way in self.ways)
        return max(fewest - 1, 1) if self.clustered else np.inf

    def scarcity_warnings(self) -> list[str]:
        """Return a warning if sandwich errors would rest on few independent individuals."""
        effective, size = min((round(float(w.effective(w.totals))), w.size) for w in self.ways)
        if effective >= FEW_UNITS:
            return []
        count = f"{size:,} {'clusters' if self.clustered else 'answers'}"
        if effective < size:
            count += f", so unequal that they count as {effective}"
        return [
            f"The errors rest on only {count}. With fewer than {FEW_UNITS}, intervals tend to be "
            "too narrow."
        ]

    @cached_property
    def loadings(self) -> csr_array:
        """The weight that one copy of each unit (row) gives each distinct observation."""
        from scipy.sparse import csr_array

        shape, used = (len(self.copies), self.n_distinct), self.index >= 0
        return csr_array((self.row_weights[used], (self.codes[used], self.index[used])), shape)

    def reached(self, shown: Any) -> Array:
        """Return how many individuals have an observation with an entry in each column."""
        reached = self.loadings @ abs(shown)
        if isinstance(reached, np.ndarray):
            return self.copies @ (reached > 0)
        copies = self.copies.repeat(np.diff(reached.indptr))  # a product stores no zeros
        return np.bincount(reached.indices, copies, reached.shape[1])

    def weights(self, copies: Array) -> Array:
        """Return the weight of each distinct observation, given the copies of each unit."""
        amounts = copies[self.codes] * self.row_weights
        return np.bincount(self.index + 1, amounts, self.n_distinct + 1)[1:]

    def hold_out(self, share: float, rng: np.random.Generator) -> Array:
        """Return the copies of each unit that one split holds out. Neither side is empty."""
        size = min(max(round(share * self.size), 1), self.size - 1)
        return draw_without_replacement(np.where(self.totals > 0, self.copies, 0.0), size, rng)
