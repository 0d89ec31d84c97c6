"""The one prior: normal, with a sparse precision Q(theta) that is made of the terms' own.

A ridge, pooling, the fallback for an unbeaten item and a constraint's prior are all a `Spread`.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from noisyrank.data.arrays import Array
from noisyrank.inference.solvers import Banded

USUAL_SD = 2.0
"""The spread of a term's effects, in log-odds, that is assumed until the data say more."""


@dataclass(frozen=True, eq=False)
class Spread:
    """A term's prior. Its entries are independent, each with the sd ``exp(theta[0]) * unit``.

    A term with another prior replaces `precision`, and may have more numbers in `theta`. Each is
    the log of something positive that does not depend on a column's unit, and is usually near 1.
    """

    term: str
    entries: Array  # of the parameter vector
    unit: Array | float = 1.0
    theta: Array = field(default_factory=lambda: np.log([USUAL_SD]))
    solved_densely: ClassVar[bool] = False  # whether a Q that is a matrix is too full for iteration

    def precision(self) -> Any:
        """Return Q for the entries: as its diagonal, or as a sparse matrix with a narrow band."""
        return np.broadcast_to((np.exp(self.theta[0]) * self.unit) ** -2.0, self.entries.shape)

    def described(self) -> list[tuple[str, float]]:
        """Return a name for each number of `theta`, and its factor to the users' units."""
        return [(self.term, float(np.median(self.unit)))]


@dataclass(frozen=True, eq=False)
class Prior:
    """``log p(x) = -(x - mean)' Q (x - mean) / 2``. A precision of 0 leaves an entry free.

    Attributes
    ----------
    fixed : array
        The precision of each entry that is in none of the `spreads`.
    spreads : tuple of Spread
        The priors whose theta is learned from the data.
    doubt : array or None
        The covariance of theta, once it has been learned.
    """

    fixed: Array
    mean: Array | float = 0.0
    spreads: tuple[Spread, ...] = ()
    doubt: Array | None = None
    strength: float = 1.0  # a factor on all of Q

    @cached_property
    def _parts(self) -> tuple[Array, Any]:
        diagonal, coupling = self.strength * self.fixed, None
        for spread in self.spreads:
            matrix, entries = self.strength * spread.precision(), spread.entries
            diagonal[entries] = matrix if matrix.ndim == 1 else matrix.diagonal()
            if matrix.ndim == 2:
                cells = matrix.tocoo()
                off = (cells.row != cells.col) & (cells.data != 0)
                places = entries[cells.row[off]], entries[cells.col[off]]
                links = sparse.csr_array((cells.data[off], places), (len(diagonal),) * 2)
                coupling = links if coupling is None else coupling + links
        return diagonal, coupling

    @property
    def precision(self) -> Array:
        """The diagonal of Q."""
        return self._parts[0]

    @property
    def coupling(self) -> Any:
        """The rest of Q as a sparse matrix, or None if the entries are independent."""
        return self._parts[1]

    @cached_property
    def has_paths(self) -> bool:
        """Whether Q links long chains of entries, for which solving by iteration is quick."""
        if self.coupling is None:
            return False
        links = np.diff(self.coupling.indptr)
        return any(links[s.entries].any() for s in self.spreads if not s.solved_densely)

    @property
    def theta(self) -> Array:
        return np.concatenate([np.zeros(0), *(spread.theta for spread in self.spreads)])

    @property
    def is_open(self) -> bool:
        """Whether theta has yet to be learned."""
        return bool(self.spreads) and self.doubt is None

    def times(self, x: Array) -> Array:
        """Return ``Q @ x``, for a vector or for columns."""
        product = (self.precision * x.T).T
        return product if self.coupling is None else product + self.coupling @ x

    def dense(self) -> Array:
        """Return Q as an array."""
        matrix = np.diag(self.precision)
        return matrix if self.coupling is None else matrix + self.coupling.toarray()

    @cached_property
    def factor(self) -> Banded:
        """Q, with 1 for the free entries, ready to be solved with."""
        return Banded(np.where(self.precision > 0, self.precision, 1.0), self.coupling)

    def log_density(self, x: Array) -> tuple[float, Array]:
        """Return the log-density, up to a constant, and its gradient."""
        pull = self.times(x - self.mean)
        return -float(pull @ (x - self.mean)) / 2, -pull

    def at(self, theta: Array) -> Prior:
        """Return the prior with other values of theta."""
        ends = np.cumsum([len(spread.theta) for spread in self.spreads])
        parts = zip(self.spreads, np.split(theta, ends[:-1]), strict=True)
        return replace(self, spreads=tuple(replace(spread, theta=part) for spread, part in parts))

    def with_spreads(self, spreads: Iterable[Spread]) -> Prior:
        """Return the prior with more terms to learn."""
        if not (added := tuple(spreads)):
            return self
        return replace(self, spreads=(*self.spreads, *added), doubt=None)

    def made_proper(self, precision: Array | float) -> Prior:
        """Return the prior with this precision for the entries that were free."""
        return replace(self, fixed=np.where(self.precision > 0, self.fixed, precision))
