"""The result of predicting new duels and sets."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from noisyrank.display import Block, Result
from noisyrank.errors import NoisyRankError

_MOST_ROWS = 60


@dataclass(frozen=True, eq=False, repr=False)
class Predictions(Result):
    """Each alternative's chance of coming first among those shown with it.

    Attributes
    ----------
    table : DataFrame
        The columns `row` (the observation, from 1), `item`, `probability`, its interval from
        `lower` to `upper`, and its `rank` within the observation; from a long table,
        also those that identify the set, and under a drift its time. Duels also have `tie`,
        the chance of a draw. It is 0 if the model counts a tie as half a win.
    n, n_answered : int or float
        The number of observations, and of those that have an outcome.
    log_likelihood : float or None
        The total for the outcomes, if the data have them.
    hit_rate : float or None
        How often the likeliest alternative came first. Tied duels don't count.
    """

    table: pd.DataFrame
    n: int | float
    n_answered: int | float
    log_likelihood: float | None
    hit_rate: float | None
    warnings: tuple[str, ...]
    learn: Callable[[], Any] | None = None

    @cached_property
    def model(self) -> Any:
        """With ``update=True``: the result of `rank` that has learned from all the outcomes."""
        if self.learn is None:
            raise NoisyRankError("There is an updated model only with --update.")
        return self.learn()

    def to_dict(self) -> dict[str, Any]:
        names = ("n", "log_likelihood", "warnings", "n_answered", "hit_rate")
        return self._json(*names, predictions=self.table)

    def blocks(self) -> list[Block]:
        text = f"Each item's chance of coming first, in {self.n:,.10g} observations."
        if self.n == 1:
            text = "Each item's chance of coming first, which is its share of a market."
        if self.log_likelihood is not None:
            whose = "Their" if self.n_answered == self.n else f"The {self.n_answered:,.10g} known"
            text += (
                f" {whose} outcomes have the log-likelihood {self.log_likelihood:,.3f}, or "
                f"{self.log_likelihood / self.n_answered:.4f} each."
            )
        if self.hit_rate is not None:
            text += f" The likeliest came first in {self.hit_rate:.1%} of them: the hit rate."
        if len(self.table) > _MOST_ROWS:
            text += f" These are the first of {len(self.table):,} lines; --out and --json give all."
        if self.learn:
            text += " Each time was forecast from earlier times only."
        idle = ["tie"] if "tie" in self.table and not self.table["tie"].any() else []
        idle += ["lower", "upper"] if self.table["lower"].isna().all() else []
        return [text, self.table.head(_MOST_ROWS).drop(columns=idle)]
