"""The independent units of a data set: what splits, bootstraps and sandwich errors count."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from noisyrank.data.arrays import Array

if TYPE_CHECKING:
    from scipy.sparse import csr_array

FEW_UNITS = 20
_HYPERGEOMETRIC_LIMIT = 10**9  # NumPy's limit on the size of the urn


def draw_without_replacement(copies: Array, size: int, rng: np.random.Generator) -> Array:
    """Return how many copies of each unit are among `size` individuals drawn from all."""
    whole = np.rint(copies).astype(np.int64)
    total = int(whole.sum())
    if total >= _HYPERGEOMETRIC_LIMIT:
        return rng.binomial(whole, size / total).astype(float)
    return rng.multivariate_hypergeometric(whole, size).astype(float)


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

    @property
    def quantile(self) -> float:
        """The standard errors on each side of a 95% interval: from Student's t for clusters."""
        from scipy.special import stdtrit

        freedom = max(float(self.effective(self.totals)) - 1, 1) if self.clustered else np.inf
        return float(stdtrit(freedom, 0.975))

    def scarcity_warnings(self) -> list[str]:
        """Return a warning if sandwich errors would rest on few independent individuals."""
        effective = round(float(self.effective(self.totals)))
        if effective >= FEW_UNITS:
            return []
        count = f"{self.size:,} {'clusters' if self.clustered else 'answers'}"
        if effective < self.size:
            count += f", so unequal that they count as {effective}"
        return [
            f"The errors rest on only {count}. With fewer than {FEW_UNITS}, intervals tend to be "
            "too narrow."
        ]

    @cached_property
    def loadings(self) -> csr_array:
        """The weight that one copy of each unit (row) gives each distinct observation."""
        from scipy.sparse import csr_array

        shape = (len(self.copies), self.n_distinct)
        return csr_array((self.row_weights, (self.codes, self.index)), shape=shape)

    def weights(self, copies: Array) -> Array:
        """Return the weight of each distinct observation, given the copies of each unit."""
        return np.bincount(self.index, copies[self.codes] * self.row_weights, self.n_distinct)

    @property
    def _live(self) -> Array:
        return np.where(self.totals > 0, self.copies, 0.0)

    def resample(self, rng: np.random.Generator) -> Array:
        """Return the copies of each unit in one bootstrap sample of individuals."""
        live = self._live
        return rng.multinomial(self.size, live / live.sum()).astype(float)

    def hold_out(self, share: float, rng: np.random.Generator) -> Array:
        """Return the copies of each unit that one split holds out. Neither side is empty."""
        size = min(max(round(share * self.size), 1), self.size - 1)
        return draw_without_replacement(self._live, size, rng)
