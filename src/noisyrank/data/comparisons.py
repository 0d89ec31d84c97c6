"""Pairwise comparisons of named items. Memory grows with the pairs compared."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from noisyrank.data.arrays import Array, distinct_rows, frozen
from noisyrank.data.observations import Observations, item_names
from noisyrank.data.units import Units
from noisyrank.errors import NoisyRankError, listing

FIRST, SECOND, TIE, BOTH_BAD = range(4)
"""The outcomes of a comparison."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Comparisons(Observations):
    """Comparisons of two items at a time, with ties.

    Attributes
    ----------
    sided : bool
        Whether the data say which item was shown first (on the left).
    """

    first: Array  # distinct observations: the two item codes, and the outcome
    second: Array
    outcome: Array
    sided: bool = False
    bundles: Array | None = None  # per source row: the ranking that the pair was taken from

    @classmethod
    def _from_codes(
        cls,
        items: Iterable[object],
        first: Array,
        second: Array,
        outcome: Array,
        *,
        sided: bool,
        counts: Any = None,
        weights: Any = None,
        metadata: Any = None,
        judge: str | None = None,
    ) -> Comparisons:
        """Build from two item codes and an outcome for each source row."""
        names = item_names(items)
        if (same := first == second).any():
            row = same.argmax()
            raise NoisyRankError(f"Row {row + 1} compares {names[first[row]]!r} with itself.")
        kept, index = distinct_rows(np.stack([first, second, outcome]).T)
        return cls(
            items=names,
            first=frozen(first[kept], np.int32),
            second=frozen(second[kept], np.int32),
            outcome=frozen(outcome[kept], np.int8),
            sided=sided,
            **cls._row_fields(index, counts, weights, metadata, judge),
        )

    @property
    def _n_distinct(self) -> int:
        return len(self.first)

    def _taken_fields(self, used: Array, rows: Array) -> dict[str, Any]:
        fields = {
            name: frozen(getattr(self, name)[used]) for name in ("first", "second", "outcome")
        }
        return fields | {"bundles": None if self.bundles is None else frozen(self.bundles[rows])}

    @property
    def _n_answers(self) -> float:
        return self.n if self.bundles is None else self._single_answers().size

    def _single_answers(self) -> Units:
        if self.bundles is None:
            return super()._single_answers()
        _, rows, codes = np.unique(self.bundles, return_index=True, return_inverse=True)
        return self._units_of(codes, self.counts[rows], 1.0, clustered=True)

    def __repr__(self) -> str:
        return f"<Comparisons: {self.n:,} among {len(self.items):,} items: {listing(self.items)}>"
