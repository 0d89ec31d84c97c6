"""The order of the items, how sure each place is, and which gaps are more than chance."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse, special

from noisyrank.choice.formula.columns import Data
from noisyrank.choice.options import BRADLEY_TERRY, PLACKETT_LUCE, Settings
from noisyrank.data.arrays import Array
from noisyrank.data.comparisons import TIE, Comparisons
from noisyrank.data.units import Units
from noisyrank.inference.draws import rank_intervals, widening
from noisyrank.inference.estimates import Estimates
from noisyrank.inference.fit import Fitted
from noisyrank.rankings.diagnosis import strong_components
from noisyrank.rankings.fitting.assessment import estimates_at
from noisyrank.rankings.rows import Rows
from noisyrank.report.analysis.gaps import Gaps
from noisyrank.results.description import describe_data
from noisyrank.results.fit import RankingFit
from noisyrank.results.group_scores import GroupScores

LEAST_JUDGES = 10  # fewer give no chances, no bootstrap, no test of fit and no verdict on a gap
CLEAR, UNCLEAR, UNKNOWN = "clear", "not clear", "too few data"
_PUBLISHED = (
    *("component", "rank", "item", "score", "se", "lower", "upper", "first_chance", "count"),
    *("rank_lower", "rank_upper", "share", "first_places", "best", "worst"),
)


def _judges(data: Data, units: Units, ties: str) -> pd.DataFrame:
    """Return the effective number of units that saw each item (row), in each way of clustering."""
    if isinstance(data, Comparisons):
        used = np.flatnonzero((data.outcome < TIE) | (ties != "drop"))
        rows, items = np.tile(used, 2), np.append(data.first[used], data.second[used])
    elif data.has_unranked and data.unranked_below():
        everyone = [way.effective(way.totals) for way in units.ways]
        return pd.DataFrame([everyone] * len(data.items), data.items)
    else:
        rows, items = np.nonzero(data.orders >= 0)[0], data.orders[data.orders >= 0]
    shown = sparse.csr_array(
        (np.ones(len(rows)), (rows, items)), (data.n_distinct, len(data.items))
    )
    return pd.DataFrame([w.effective(w.loadings @ shown) for w in units.ways], columns=data.items).T


@dataclass(frozen=True, eq=False)
class Leaderboard:
    """The scores of `rank`, best first within each component, and what follows from their errors.

    The order was chosen by looking at the data, so even a gap between neighbours is one of all
    the pairs. A gap is clear only if it passes a test of all of them at once.
    """

    scores: GroupScores
    judges: Array  # per item: the effective number of independent units that saw it
    scarcest: Array  # the same in the way of clustering that has fewest, which sets Student's t
    robust: bool  # whether the errors are estimated from how those units vary

    @classmethod
    def of(cls, scores: GroupScores, data: Data, units: Units) -> Leaderboard:
        """Return the leaderboard of scores that were fitted to these data."""
        table = scores.table
        judges = _judges(data, units, scores.settings.ties).reindex(table["item"]).to_numpy()
        used = table["count"].to_numpy(float)  # a formula can leave rows out
        used = used if units.crossed else np.minimum(used, scores.clusters or np.inf)
        most, fewest = np.minimum(judges.max(axis=1), used), np.minimum(judges.min(axis=1), used)
        return cls(scores, most, fewest, units.robust)

    @classmethod
    def of_fit(cls, fit: RankingFit, units: Units) -> Leaderboard:
        """Return the leaderboard of a Plackett-Luce fit, with errors that hold if it misfits."""
        model, rows, units = fit.distribution, Rows.of(fit.data), replace(units, weighted=True)
        estimates, warnings = estimates_at(fit.best, units)
        errors = estimates.covariance
        if len(strong_components(rows.live())) > 1:  # the prior sets some gaps
            errors = None
        fitted = Fitted(Estimates(model.layout, model.vector, errors))
        scores = GroupScores(
            fitted=fitted.warned(*fit.warnings, *warnings),
            settings=Settings(method=PLACKETT_LUCE, scale="log", prior_sd=fit.prior_sd),
            n=fit.n,
            clusters=units.size if units.clustered else None,
            tallies=pd.DataFrame({"count": rows.weights @ (rows.item_levels >= 0)}, fit.items),
            _of_sets=True,
        )
        return cls.of(scores, fit.data, units)

    @cached_property
    def _scored(self) -> pd.DataFrame:
        return self.scores.table

    @property
    def level(self) -> float:
        return self.scores.settings.level

    @property
    def items(self) -> list[str]:
        return self.scores.consensus

    @property
    def parts(self) -> int:
        """The number of sets of items that no comparison links."""
        return int(self._scored["component"].nunique())

    @property
    def pairs(self) -> int:
        """The number of pairs whose scores can be compared."""
        sizes = self._scored["component"].value_counts()
        return int((sizes * (sizes - 1) // 2).sum())

    @cached_property
    def _values(self) -> Array:
        return self.scores.estimates.values[self.scores.entries]

    @cached_property
    def gaps(self) -> Gaps:
        """The gaps between the items. Those of an item with few judges get no verdict."""
        trusted = np.minimum.outer(self.judges, self.judges).round() >= LEAST_JUDGES
        units = np.minimum.outer(self.scarcest, self.scarcest).round()
        freedom = np.maximum(units - 1, 1) if self.robust else np.inf
        return Gaps(self.scores.estimates, self.scores.entries, trusted, freedom)

    def _likely_ranks(self) -> tuple[Array, Array] | None:
        """Return the middle of each item's ranks, in the distribution that gives `first_chance`."""
        table, freedom = self._scored, self.scores.estimates.freedom
        if (noise := self.gaps.noise) is None:
            return None
        if np.isfinite(freedom):
            chi_squares = np.random.default_rng(1).chisquare(freedom, (len(noise), 1))
            noise = noise * widening(freedom) * np.sqrt(freedom / chi_squares)
        ranks, part = table["rank"].to_numpy(), table["component"].to_numpy()
        lower, upper, _ = rank_intervals(ranks, self._values + noise, part, self.level)
        # The chances come from other draws, so a case on the border could fall both ways.
        chances, tail = table["first_chance"].to_numpy(), (1 - self.level) / 2
        lower = np.select([chances > tail, chances <= tail], [1, np.maximum(lower, 2)], lower)
        return np.minimum(lower, ranks), upper

    @cached_property
    def table(self) -> pd.DataFrame:
        """The table of `rank`, with likely ranks. Without enough judges it has no chances."""
        table = self._scored
        if not self.judged:
            return table.assign(first_chance=np.nan, rank_lower=np.nan, rank_upper=np.nan)
        if table["rank_lower"].isna().all() and (ranks := self._likely_ranks()):
            return table.assign(rank_lower=ranks[0], rank_upper=ranks[1])
        return table

    def published(self, data: Data) -> pd.DataFrame:
        """Return the columns that readers need. Rankings count as votes, not as their pairs."""
        table, settings = self.table, self.scores.settings
        if not isinstance(data, Comparisons) and not data.task:
            counts = describe_data(data).table.set_index("item").loc[self.items].reset_index()
            table = table.assign(count=counts["ranked"], first_places=counts["first_places"])
            if settings.method == BRADLEY_TERRY and not settings.total:
                bare = replace(self.scores.estimates, covariance=None, draws=None)
                table = table.assign(share=bare.shares(self.scores.entries)[0])
        table = table.drop(columns="component") if self.parts == 1 else table
        return table[[name for name in _PUBLISHED if name in table]]

    @cached_property
    def judged(self) -> int:
        """The number of pairs with enough data for a verdict."""
        return 0 if self.gaps.errors is None else int(np.isfinite(self.gaps.errors).sum()) // 2

    @property
    def ahead(self) -> Array:
        """Whether the row's item is clearly ahead of the column's."""
        return self.gaps.ahead

    @property
    def usual_lead(self) -> float | None:
        """The gap, on the scores' scale, that best parts the clear pairs from the others.

        None unless there are many of both, and it sorts at least nine pairs in ten correctly.
        """
        if self.gaps.errors is None or not self.scores.scale.linear:
            return None
        one, other = np.nonzero(np.triu(np.isfinite(self.gaps.errors)))
        order = np.argsort(gaps := self._values[one] - self._values[other])
        clear = self.ahead[one, other][order]
        if min(clear.sum(), (~clear).sum()) < 20:
            return None
        wrong = np.cumsum(clear) - clear + np.cumsum(~clear[::-1])[::-1]
        lead = float(gaps[order][wrong.argmin()]) * self.scores.stretch
        return lead if wrong.min() <= 0.1 * len(clear) else None

    @cached_property
    def neighbours(self) -> pd.DataFrame:
        """Each gap to the next item: its own interval, the chance that it is real, and a verdict.

        That chance comes from the same distribution as the chance of being first.
        """
        columns = ["item", "next", "difference", "se", "lower", "upper", "chance_ahead", "verdict"]
        if self.gaps.errors is None or not self.judged:
            return pd.DataFrame(columns=columns)
        table, estimates = self._scored, self.scores.estimates
        rows = np.flatnonzero(np.diff(table["component"]) == 0)
        factor, names = self.scores.stretch, table["item"].to_numpy()
        gap = -factor * np.diff(self._values)[rows]
        error = factor * self.gaps.errors[rows, rows + 1]
        reach, drawn = estimates.quantile * error, table["ahead_of_next"].to_numpy()[rows]
        unknown = np.isnan(error)
        tail = special.stdtr(estimates.freedom, gap / error / widening(estimates.freedom))
        chance = np.where(np.isnan(drawn) | unknown, tail, drawn)
        verdict = np.select([unknown, self.ahead[rows, rows + 1]], [UNKNOWN, CLEAR], UNCLEAR)
        values = names[rows], names[rows + 1], gap, error, gap - reach, gap + reach, chance, verdict
        return pd.DataFrame(dict(zip(columns, values, strict=True)))

    def reversed_by(self, order: Sequence[str]) -> dict[str, list[str]]:
        """Return, for each item, those clearly ahead of it here that `order` puts behind it."""
        places, items = pd.Index(order).get_indexer(self.items), np.array(self.items, dtype=object)
        turned = self.ahead & (places[:, None] > places) & (places >= 0)
        return {items[j]: list(items[turned[:, j]]) for j in np.flatnonzero(turned.any(axis=0))}
