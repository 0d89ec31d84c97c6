"""The one result of a fit, and the one result of a fit for each group."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from noisyrank.display import Block, Result, gathered
from noisyrank.errors import NoisyRankError, choose, listing
from noisyrank.inference import draws
from noisyrank.inference.estimates import Estimates, Interval
from noisyrank.inference.fit import Fitted
from noisyrank.inference.options import FitOptions

_SPREAD_COLUMNS = ["term", "sd", "lower", "upper"]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Fit(Result):
    """A fitted model: its estimates, how sure they are, and how well it fits.

    `rank`, `fit` and `grammar fit` each add their own way of showing it.

    Attributes
    ----------
    n : int or float
        The number of observations used.
    cluster_by : tuple of str
        The columns whose values mark the answers that are not independent.
    """

    fitted: Fitted
    settings: FitOptions
    n: Any
    cluster_by: tuple[str, ...] = ()
    counted: bool = True  # whether the log-likelihood is a maximum over unweighted observations
    reliable: bool = True  # False for a log-likelihood whose simulation can't be trusted
    standard_error: float = 0.0  # of the log-likelihood, if it was simulated

    @property
    def estimates(self) -> Estimates:
        """The parameters, with what is known of their errors."""
        return self.fitted.estimates

    @property
    def warnings(self) -> tuple[str, ...]:  # type: ignore[override]
        """What changes how the figures should be read."""
        return self.fitted.warnings

    @property
    def log_likelihood(self) -> Any:
        """The log-likelihood at the estimates, without any prior."""
        return self.fitted.log_likelihood

    @property
    def converged(self) -> bool:
        """Whether the search reached a maximum."""
        return self.fitted.converged

    @property
    def n_parameters(self) -> int:
        """The number of continuous parameters that can be told apart."""
        return self.estimates.layout.n_free

    @property
    def effective_parameters(self) -> float | None:
        """Under a prior, how many parameters the data decide. AIC and BIC then count these."""
        return self.fitted.effective_parameters

    def _criterion(self, bayesian: bool) -> float | None:
        """Return ``c k d - 2 log L``, with c = 2 or ``log(n / d)``, for k effective parameters.

        The design effect d is 1 unless the answers are clustered. It makes n answers count as
        ``n / d`` independent ones (Varin and Vidoni 2005; Gao and Song 2010).
        """
        if not self.counted or self.log_likelihood is None:
            return None
        errors = self.estimates.covariance if self.cluster_by else None
        effect = 1.0 if errors is None else errors.design_effect
        count = self.effective_parameters or self.n_parameters
        each = math.log(max(self.n / effect, 1)) if bayesian else 2.0
        return each * count * effect - 2 * self.log_likelihood

    @property
    def aic(self) -> float | None:
        """Akaike's information criterion; lower is better. None if it is not defined."""
        return self._criterion(bayesian=False)

    @property
    def bic(self) -> float | None:
        """The Bayesian information criterion; lower is better. None if it is not defined."""
        return self._criterion(bayesian=True)

    @property
    def spreads(self) -> pd.DataFrame:
        """Each prior that was learned: its `term`, `sd`, `lower` and `upper`."""
        return pd.DataFrame(self.fitted.spreads, columns=_SPREAD_COLUMNS)

    def _spread_blocks(self) -> list[Block]:
        if not self.fitted.spreads:
            return []
        text = "How much each term's effects vary, as a standard deviation learned from the data."
        if unclear := [row["term"] for row in self.fitted.spreads if not row["lower"]]:
            text += f" The data can't tell that of {listing(unclear)} from 0."
        return [text, self.spreads]

    def covariance(self) -> pd.DataFrame:
        """Return the covariance of the parameters, labelled, with NaN where it has no estimate."""
        matrix, labels = self.estimates.matrix(self.estimates.basis), self.estimates.layout.labels()
        if matrix is None:
            raise NoisyRankError(
                "This result has no covariance matrix. That needs standard errors, and at most "
                "2,000 parameters."
            )
        return pd.DataFrame(matrix, labels, labels)

    # Two items, or two constraints

    @cached_property
    def _codes(self) -> dict[str, int]:
        """The place of each name that has a score, among the parameters and in a replicate."""
        first = self.estimates.layout.blocks[:1]
        names = first[0].items if first and first[0].scores else ()
        return {name: code for code, name in enumerate(names)}

    def _incomparable(self, i: int, j: int) -> str:
        """Return why two scores can't be compared, if they can't."""
        return ""

    def _pair(self, one: str, other: str) -> tuple[int, int]:
        i, j = (self._codes[choose("name", str(name), self._codes)] for name in (one, other))
        if fault := self._incomparable(i, j):
            raise NoisyRankError(f"{one!r} and {other!r} can't be compared: {fault}.")
        return i, j

    def difference(self, one: str, other: str) -> Interval:
        """Return the score of `one` less that of `other`, with its error and interval."""
        i, j = self._pair(one, other)
        return Interval(0.0) if i == j else self._gap(i, j)

    def _gap(self, i: int, j: int) -> Interval:
        return self.estimates.interval({i: 1.0, j: -1.0})

    def _drawn(self) -> Any:
        """Return the replicates, in which a higher value is a better place."""
        if self.fitted.replicates is None:
            raise NoisyRankError(
                "This needs replicates: pass bootstrap=1000 or posterior=2000. A posterior has "
                "none if its chains have not mixed, and saving one drops its pooled groups'."
            )
        return self.fitted.replicates

    def chance_ahead(self, one: str, other: str) -> float:
        """Return the share of the replicates in which `one` scores above `other`."""
        i, j = self._pair(one, other)
        return float(draws.share_ahead(self._drawn()[:, i], self._drawn()[:, j]))

    def _beside_difference(self) -> dict[str, Any]:
        """Return the functions of two names that give the other columns of `differences`."""
        return {} if self.fitted.replicates is None else {"chance_ahead": self.chance_ahead}

    def _differences(self) -> list[dict[str, Any]]:
        rows, codes = [], self._codes
        for one, other in itertools.combinations(self.settings.contrast, 2):
            known = {one, other} <= codes.keys()
            known = known and not self._incomparable(codes[one], codes[other])
            gap = asdict(self.difference(one, other) if known else Interval(np.nan))
            row = {"item": one, "other": other, "difference": gap.pop("estimate"), **gap}
            beside = self._beside_difference().items()
            rows.append(row | {name: find(one, other) if known else None for name, find in beside})
        return rows

    @property
    def differences(self) -> pd.DataFrame:
        """The difference of each two of the items that were named in ``contrast``."""
        table = pd.DataFrame(self._differences())
        return table.astype(dict.fromkeys(table.columns[2:], float))

    def _difference_blocks(self) -> list[Block]:
        return [self.differences] if len(self.settings.contrast) > 1 else []

    def _shared_figures(self) -> dict[str, Any]:
        """Return the keys of the JSON that every fit has."""
        names = ("n", "log_likelihood", "n_parameters", "effective_parameters", "aic", "bic")
        return {name: getattr(self, name) for name in (*names, "converged", "cluster_by")} | {
            "spreads": self.fitted.spreads,
            "differences": self._differences(),
            "warnings": self.warnings,
        }


def stacked(tables: Mapping[Any, pd.DataFrame]) -> pd.DataFrame:
    """Return the groups' tables one under the other, with the group in the first column."""
    return pd.concat(tables, names=["group"]).reset_index(level=0).reset_index(drop=True)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Grouped(Result):
    """One `Fit` for each value of the column `by`, or without that a single one."""

    by: str | None
    fits: Mapping[Any, Any]
    remarks: tuple[str, ...] = ()  # the warnings that concern no single group

    @cached_property
    def warnings(self) -> tuple[str, ...]:  # type: ignore[override]
        """The data's warnings, then each group's."""
        return self._merged({name: fit.warnings for name, fit in self.fits.items()})

    def _merged(self, each: Mapping[Any, tuple[str, ...]]) -> tuple[str, ...]:
        """Return the remarks, then each other warning once, after the groups that it concerns."""
        if self.by is None:
            return tuple(dict.fromkeys([*self.remarks, *each[None]]))
        told = gathered((name, text) for name, texts in each.items() for text in texts)
        rest = (
            f"In {listing(told[text], 20)}: {text}" for text in told if text not in self.remarks
        )
        return tuple(dict.fromkeys([*self.remarks, *rest]))

    @property
    def cluster_by(self) -> tuple[str, ...]:
        """The columns whose values mark the answers that are not independent."""
        return max((part.cluster_by for part in self.fits.values()), key=len)

    def group(self, name: str | None = None) -> Any:
        """Return the fit of one group. The name can be left out if there is only one."""
        if name is None and len(self.fits) == 1:
            return next(iter(self.fits.values()))
        names = [known for known in self.fits if known is not None]
        if name is None:
            raise NoisyRankError(f"Say which group is meant: {listing(names)}.")
        return self.fits[choose("group", str(name), names)]

    def _stacked(self, name: str) -> pd.DataFrame:
        tables = {group: getattr(fit, name) for group, fit in self.fits.items()}
        filled = {group: table for group, table in tables.items() if len(table)}
        return tables[None] if self.by is None else stacked(filled or tables)

    @property
    def differences(self) -> pd.DataFrame:
        """The difference of each two of the items that were named in ``contrast``."""
        return self._stacked("differences")

    @property
    def spreads(self) -> pd.DataFrame:
        """Each prior that was learned, with its interval."""
        return self._stacked("spreads")

    def difference(self, one: str, other: str, *, group: str | None = None) -> Interval:
        """Return the gap between two items' scores, with its error and interval."""
        return self.group(group).difference(one, other)

    def chance_ahead(self, one: str, other: str, *, group: str | None = None) -> float:
        """Return the share of the replicates in which `one` scores above `other`."""
        return self.group(group).chance_ahead(one, other)
