"""The posterior of a ranking model, as users get it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from noisyrank.display import Block
from noisyrank.inference.draws import rank_table
from noisyrank.inference.estimates import Estimates
from noisyrank.inference.options import FitOptions
from noisyrank.inference.posterior import Posterior
from noisyrank.rankings.distribution import Distribution
from noisyrank.rankings.fitting.posterior import Drawn
from noisyrank.results.fit_parameters import parameter_table
from noisyrank.results.fit_text import clearest, comparison_chance

_ORDERS, _LEAST_CHANCE = 5, 0.01


@dataclass(frozen=True, eq=False, repr=False)
class FitPosterior(Posterior):
    """A `Posterior` with what it says of the consensus. These are None if that is slow to find.

    Attributes
    ----------
    ranks : DataFrame or None
        Each item's rank in the fit's consensus, its credible interval, and the chances that it is
        ahead of the next item and that it is first.
    ahead : DataFrame or None
        The chance that the row's item is ahead of the column's.
    orders : DataFrame or None
        The likeliest whole orders, up to five, that have a chance of 1% or more.
    """

    ranks: pd.DataFrame | None
    ahead: pd.DataFrame | None
    orders: pd.DataFrame | None
    _percent: str
    _sort_runs: float | None

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | self._json("ranks", "orders")

    def blocks(self) -> list[Block]:
        blocks = super().blocks()
        if self.ranks is not None:
            blocks += [f"Ranks in the consensus, with {self._percent} credible intervals:"]
            blocks += [self.ranks]
        if self.orders is not None and len(self.orders) > 1:
            chances = self.orders["probability"].map("{:.1%}".format)
            orders = self.orders["order"].map(" > ".join)
            blocks += [pd.DataFrame({"chance": chances, "the likeliest orders": orders})]
        return [
            *blocks,
            *clearest(self.estimates, f"with {self._percent} credible intervals", True),
            *comparison_chance(self._sort_runs, self.estimates, self._percent),
        ]


def _likeliest(places: np.ndarray, consensus: list[str]) -> pd.DataFrame:
    orders, counts = np.unique(places.argsort(axis=1), axis=0, return_counts=True)
    top = np.argsort(-counts, kind="stable")[:_ORDERS]
    top = top[counts[top] >= max(_LEAST_CHANCE * len(places), 2)]
    names = [[consensus[code] for code in order] for order in orders[top]]
    return pd.DataFrame({"order": names, "probability": counts[top] / len(places)})


def fit_posterior(
    drawn: Drawn, fitted: Distribution, consensus: list[str], options: FitOptions
) -> FitPosterior:
    """Summarise the draws."""
    sampled, order = drawn.sampled, None
    means = sampled.draws.mean(axis=0)
    estimates = Estimates(
        drawn.layout, means, None, sampled.draws, options.level, options.reference
    )
    ranks = ahead = orders = None
    if drawn.places is not None:
        places = drawn.places[:, pd.Index(fitted.items).get_indexer(consensus)]
        sampled = replace(sampled, extras={"rank": (places + 1, {"item": consensus})})
        order = -1.0 * places, consensus, np.zeros(len(consensus), dtype=int)
        ranks, ahead, _ = rank_table(-1.0 * places, consensus, options.level)
        ranks["first_chance"] = (places == 0).mean(axis=0)
        orders = _likeliest(places, consensus)
    table = parameter_table(fitted, estimates, options)
    general = Posterior.of(sampled, drawn.layout.labels(), table, drawn.prior_sd, order)
    return FitPosterior(
        **vars(general),
        ranks=ranks,
        ahead=ahead,
        orders=orders,
        _percent=estimates.percent,
        _sort_runs=fitted.sort_runs,
    )
