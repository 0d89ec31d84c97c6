"""A consensus order by itself, with no model of the noise."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from noisyrank.data.rankings import Rankings
from noisyrank.display import Block, Result
from noisyrank.rankings.centres import borda_centre, gap_warnings, kemeny_centre
from noisyrank.rankings.diagnosis import unconnected_warnings
from noisyrank.rankings.kernels.kemeny import Kemeny, regret_against, weight_against
from noisyrank.rankings.rows import Rows


@dataclass(frozen=True, repr=False)
class Consensus(Result):
    """An order of the items, best first.

    Attributes
    ----------
    distance : float
        The number of pairs, over all rankings, that are ordered against it.
    lower_bound : float
        No order has a smaller distance. `optimal` says that the two are equal.
    consensus_unique : bool
        Whether it is proven that no tie had to be broken by name.
    """

    method: str
    consensus: list[str]
    consensus_unique: bool
    distance: float
    lower_bound: float
    optimal: bool
    n: int | float
    warnings: tuple[str, ...]

    @property
    def gap(self) -> float:
        """The share of the distance that a better order could save at most."""
        return 0.0 if self.optimal else 1 - self.lower_bound / self.distance

    def to_dict(self) -> dict[str, Any]:
        return self._json(*vars(self), "gap")

    def blocks(self) -> list[Block]:
        proof = ", the least possible" if self.optimal else ""
        ties = "" if self.consensus_unique else " Other orders may be as good; ties break by name."
        return [
            f"{self.method.capitalize()} consensus of {self.n:,} rankings. They order "
            f"{self.distance:,.10g} pairs against it{proof}.{ties}",
            pd.DataFrame({"rank": range(1, len(self.consensus) + 1), "item": self.consensus}),
        ]


def find_consensus(data: Rankings, method: str, time_limit: float) -> Consensus:
    """Return the Kemeny or Borda order. Tied pairs and unknown pairs count for neither side."""
    rows = Rows.of(data)
    table, warnings = rows.precedences, [*data.warnings, *unconnected_warnings(rows)]
    if method == "kemeny":
        found = kemeny_centre(table, data.items, time_limit)
        warnings += gap_warnings(found)
    else:
        order, unique = borda_centre(table, data.items)
        distance = weight_against(table, order)
        saving = regret_against(table, order)
        found = Kemeny(order, distance, distance - saving, unique)
    return Consensus(
        method=method,
        consensus=[data.items[item] for item in found.order],
        consensus_unique=found.unique,
        distance=found.distance,
        lower_bound=found.bound,
        optimal=found.optimal,
        n=data.n,
        warnings=tuple(warnings),
    )
