"""The items' scores in one group: their table, and the questions that can be asked of pairs."""

from __future__ import annotations

import itertools
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from noisyrank.choice.options import REGULARIZED, WIN_RATE, Settings
from noisyrank.choice.problem import ITEM
from noisyrank.choice.terms.drift import Period, drift_of
from noisyrank.choice.terms.term import Coding
from noisyrank.data.arrays import Array
from noisyrank.errors import NoisyRankError, listing
from noisyrank.inference import draws
from noisyrank.inference.covariance import DenseCovariance
from noisyrank.inference.draws import Stability
from noisyrank.inference.estimates import Estimates, Interval
from noisyrank.inference.result import Fit
from noisyrank.results import scales
from noisyrank.results.history import History
from noisyrank.results.methods import method_of
from noisyrank.results.score_table import first_chances, score_table

_MOST_SQUARED = 5000
_COLUMNS = ["item", "score", "se", "lower", "upper", "rank", "component", "count"]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ItemScores(Fit):
    """A fit whose first parameters are the items' scores, if its formula gives them any."""

    settings: Settings
    coding: Coding = field(default_factory=lambda: Coding(ITEM))
    paths: History | None = None  # if the strengths drift
    tallies: pd.DataFrame  # by item
    _added: Array | None = None  # to each item's utility by the other terms, on average as shown
    _of_sets: bool = False  # whether the observations are sets, rather than duels

    @property
    def stretch(self) -> float:
        """The factor from the parameters to differences on the scale of the scores."""
        return scales.stretch(self.estimates, self.settings)

    @property
    def sds(self) -> dict[str, float]:
        """The `spreads` that were learned, by term."""
        return {row["term"]: row["sd"] for row in self.fitted.spreads}

    @property
    def rule(self) -> Any:
        """The rule of a duel, with any parameters of its own."""
        return method_of(self.settings).duels.as_fitted(self.estimates.layout)

    @cached_property
    def _items(self) -> tuple[str, ...]:
        return tuple(self._codes)

    @cached_property
    def _counts(self) -> pd.DataFrame:
        counts = self.tallies.reindex(self._items, fill_value=0).reset_index(drop=True)
        whole = np.rint(values := counts.to_numpy()).astype(np.int64)
        exact = np.allclose(values, whole, 0, 1e-6)
        return pd.DataFrame(whole, columns=counts.columns) if exact else counts

    @cached_property
    def _listed(self) -> Array:
        """The codes of the items that the table shows."""
        if not (self._items and self.settings.min_count):
            return np.arange(len(self._items))
        return np.flatnonzero(self._counts["count"] >= self.settings.min_count - 1e-9)

    @cached_property
    def _scored(self) -> tuple[pd.DataFrame, Stability | None, list[str]]:
        if not len(self._listed):
            return pd.DataFrame(columns=_COLUMNS), None, []
        return score_table(self.estimates, self.settings, self.fitted.replicates, self._listed)

    @cached_property
    def _table(self) -> pd.DataFrame:
        table, listed = self._scored[0], self._listed
        if not len(listed):
            return table
        quasi = self.estimates.quasi_errors(slice(0, len(self._items)))[listed]
        more = self._counts.iloc[listed].assign(
            first_chance=first_chances(self.estimates, self.fitted.replicates, listed),
            quasi_se=np.nan if self.settings.scale == WIN_RATE else quasi * self.stretch,
        )
        if self._of_sets and not self.settings.total:
            values = self.estimates.values.copy()
            values[: len(self._items)] += 0.0 if self._added is None else self._added
            more["share"] = Estimates(self.estimates.layout, values).shares(listed)[0]
        if self.paths:
            more["last_played"] = table["item"].map(self.paths.last_played(self._period))
        return table.join(more)

    @property
    def _period(self) -> Period:
        if (drift := drift_of(self.coding)) is None:
            raise NoisyRankError("A history needs strengths that change: pass --time COLUMN.")
        return drift.period(self.coding)

    @property
    def history(self) -> pd.DataFrame:
        """With ``time=``: each item's score and interval at each time at which it played.

        The origin is that of the table. For shares and win rates, the scores are log-strengths.
        """
        period = self._period
        if self.paths is None:
            return pd.DataFrame(columns=["item", "time", "score", "se", "lower", "upper"])
        shift = scales.origin(self.estimates, self.settings)[0]
        return self.paths.table(period, self.stretch, shift, self.estimates.quantile)

    @property
    def table(self) -> pd.DataFrame:
        """A row per item, best first within each component."""
        return self._table.reset_index(drop=True)

    @property
    def entries(self) -> Array:
        """The place of each row of the `table` among the estimates."""
        return self._table.index.to_numpy(int)

    @property
    def scale(self) -> scales.Scale:
        """What the scores are called."""
        return scales.SCALES[self.settings.scale]

    @property
    def stability(self) -> Stability | None:
        """With a bootstrap, how well the order holds."""
        return self._scored[1]

    def _table_warnings(self) -> list[str]:
        errors, settings = self.estimates.covariance, self.settings
        dense = errors if isinstance(errors, DenseCovariance) and not settings.total else None
        all_have_intervals = dense and len(dense.matrices) == 1 and dense.blind is None
        warnings = [] if all_have_intervals else [*self._scored[2]]
        if settings.min_count and len(self._listed) < len(self._items):
            rare = np.delete(np.array(self._items, dtype=object), self._listed)
            warnings.append(
                f"The table leaves out {listing(rare)}, with a count below {settings.min_count}. "
                "They are still part of the fit."
            )
        if self._items and settings.reference not in (None, *self._items):
            warnings.append(
                f"The reference {settings.reference!r} has no score to set the others by."
            )
        return warnings

    def covariance(self) -> pd.DataFrame:
        """Return the labelled covariance of the parameters. Scores are on the scale of gaps."""
        factors = np.ones(self.estimates.layout.size)
        factors[: len(self._items)] = self.stretch
        return super().covariance() * np.outer(factors, factors)

    def _incomparable(self, i: int, j: int) -> str:
        values, sets = self.estimates.values[[i, j]], self.estimates.layout.sets
        if sets[i] != sets[j]:
            return "no chain of comparisons links them"
        if np.isnan(values).any() or np.isinf(values).all():
            return f"their scores are 0 or undetermined. Use the method {REGULARIZED}"
        return ""

    def _gap(self, i: int, j: int) -> Interval:
        """For scores that are shares, this is the difference of their logs."""
        contrast = sparse.csc_array(
            ([1.0, -1.0], ([i, j], [0, 0])), (self.estimates.layout.size, 1)
        )
        return Interval.of(scales.gaps(self.estimates, self.settings, contrast))

    def win_probability(self, one: Any, other: Any) -> Any:
        """Return the chance that `one` beats `other` in a duel, with every other term at 0.

        Under a model of ties this is an outright win. Where ties count as half, they do here too.
        Given lists of names, it returns an array. `Scores.predict` takes the other terms too.
        """
        names = np.broadcast(np.asarray(one, object), np.asarray(other, object))
        values = self.estimates.values
        gaps = [values[i] - values[j] for i, j in itertools.starmap(self._pair, names)]
        chances = self.rule.chances(np.reshape(gaps, names.shape), self.estimates)
        return chances if chances.ndim else float(chances)

    def _square(self, values: Array) -> pd.DataFrame:
        """Label a matrix in the order of the table, with NaN where there is no comparison."""
        component, names = self._table["component"].to_numpy(), list(self._table["item"])
        values[(component[:, None] != component) | np.eye(len(names), dtype=bool)] = np.nan
        return pd.DataFrame(values, names, names)

    def _order(self) -> Array:
        if len(self._table) > _MOST_SQUARED:
            raise NoisyRankError(
                f"A table of all pairs is limited to {_MOST_SQUARED:,} items. Ask for single pairs."
            )
        return self.entries

    def win_probabilities(self) -> pd.DataFrame:
        """Return `win_probability` for every row against every column."""
        values = self.estimates.values[self._order()]
        with np.errstate(invalid="ignore"):
            return self._square(self.rule.chances(values[:, None] - values, self.estimates))

    def chances_ahead(self) -> pd.DataFrame:
        """Return `chance_ahead` for every row against every column."""
        return self._square(draws.shares_ahead(self._drawn()[:, self._order()]))

    def _beside_difference(self) -> dict[str, Any]:
        return {"win_probability": self.win_probability} | super()._beside_difference()

    @property
    def items(self) -> tuple[str, ...]:
        """The names of the items that were shown."""
        return tuple(self.tallies.index)

    @property
    def consensus(self) -> list[str]:
        """The items, best first."""
        return list(self._table["item"])
