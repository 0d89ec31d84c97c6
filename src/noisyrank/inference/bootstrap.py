"""How much a fit's order moves when the judges are resampled."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from noisyrank.data.arrays import Array
from noisyrank.data.units import Units
from noisyrank.display import Block, Result, plain
from noisyrank.errors import NoisyRankError
from noisyrank.inference.draws import rank_table
from noisyrank.inference.resample import too_few

_LEAST_JUDGES = 3


@dataclass(frozen=True, eq=False, repr=False)
class Bootstrap(Result):
    """The consensus over bootstrap samples of the judges.

    Attributes
    ----------
    table : DataFrame
        Each item's rank in the consensus, its interval, and the share of the replicates in
        which it is ahead of the next item.
    ahead : DataFrame
        The share of the replicates in which the row's item is ahead of the column's.
    stability : float
        The share of the replicates whose whole consensus is the fit's.
    """

    replicates: int
    table: pd.DataFrame
    ahead: pd.DataFrame
    stability: float
    warnings: tuple[str, ...]
    _level: float

    @classmethod
    def of(cls, values: Array, consensus: list[str], units: Units, level: float) -> "Bootstrap":
        """Summarise each replicate's (row's) value for each item. The highest is first."""
        table, shares, stable = rank_table(values, consensus, level)
        warnings = (*units.scarcity_warnings(), *too_few(len(values)))
        return cls(len(values), table, shares, stable.same_order, warnings, level)

    def to_dict(self) -> dict[str, Any]:
        return {
            "replicates": self.replicates,
            "stability": self.stability,
            "ranks": plain(self.table.to_dict("records")),
            "ahead": self.ahead.to_dict("index"),
        }

    def blocks(self) -> list[Block]:
        return [
            f"The whole consensus came back in {self.stability:.1%} of {self.replicates:,} "
            f"bootstrap samples. Ranks with {100 * self._level:.6g}% intervals:",
            self.table,
        ]


def check_judges(units: Units) -> None:
    """Refuse a bootstrap of next to nobody."""
    if units.size < _LEAST_JUDGES:
        raise NoisyRankError(
            f"Too few judges for a bootstrap: it needs {_LEAST_JUDGES} independent ones at the "
            f"very least, and there are {units.size}."
        )
