"""The result of fitting one model to one set of rankings."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from noisyrank.data.arrays import Seed
from noisyrank.data.rankings import Rankings
from noisyrank.data.units import Units, cluster_sentence
from noisyrank.display import Block
from noisyrank.errors import NoisyRankError, emit
from noisyrank.inference import result
from noisyrank.inference.bootstrap import Bootstrap
from noisyrank.inference.estimates import Estimates, Interval
from noisyrank.inference.fit import Task
from noisyrank.inference.maxima import maximum
from noisyrank.inference.options import AUTO
from noisyrank.inference.problem import Maximum
from noisyrank.parallel import one_thread
from noisyrank.rankings.distribution import Distribution
from noisyrank.rankings.families.mixture import Mixture
from noisyrank.rankings.fitting.assessment import assess, estimates_at
from noisyrank.rankings.options import ModelOptions
from noisyrank.rankings.panel import judge_column
from noisyrank.results.fit_parameters import gaps, parameter_table, score_table
from noisyrank.results.fit_posterior import FitPosterior
from noisyrank.results.fit_text import disagreement, parameter_blocks, ridge_blocks, tie_rule
from noisyrank.results.fit_transfers import transfer_blocks, transfer_figures
from noisyrank.results.forwarding import Forwarded
from noisyrank.results.model_fit import ModelFit
from noisyrank.results.profile_text import profile_blocks

_FIGURES = (
    *("model", "items", "n", "log_likelihood", "kl", "n_parameters", "aic", "bic", "consensus"),
    *("consensus_unique", "parameters", "exact", "standard_error", "effective_sample_size"),
    *("reliable", "optimal", "converged", "method", "ridge", "prior_sd", "warnings"),
    *("ridges", "effective_parameters", "cluster_by"),
)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RankingFit(ModelFit):
    """A fitted distribution and its figures.

    Attributes
    ----------
    kl : float or None
        KL(empirical || model). None for partial or tied rankings.
    exact : bool
        Whether the log-likelihood is exact. If not, `standard_error` and
        `effective_sample_size` describe its simulation, and `reliable` says whether to trust it.
    optimal : bool
        Whether the maximum is proven global.
    ridge, prior_sd : float or None
        The penalty, and the prior that was asked for or that was learned for the parameters without
        a ridge.
    ridges : dict or None
        The ridge of each table, if the data chose them. `ridge` is then their harmonic mean.
    posterior : FitPosterior or None
        With ``posterior=``: its means, credible intervals, rank probabilities and draws.
    profile : DataFrame or None
        With ``profile=``, the mean of each column, or the share of each category, by component.
    """

    data: Rankings
    best: Maximum
    units: Units
    distribution: Distribution
    consensus: list[str]
    consensus_unique: bool
    effective_sample_size: float | None
    optimal: bool
    bootstrap: Bootstrap | None = None
    posterior: FitPosterior | None = None
    profile: pd.DataFrame | None = None

    parameters = Forwarded[dict[str, Any]]("distribution", "The distribution's parameters.")

    @classmethod
    def of(cls, data: Rankings, task: Task, options: ModelOptions, rng: Seed) -> RankingFit:
        """Fit the task. The errors are left until they are asked for."""
        rng = np.random.default_rng(rng)
        best = maximum(task.problem, task.prior, rng)
        found, figures = assess(best, data, rng)
        fields = {"settings": options, "data": data, "best": best, "units": task.units}
        return cls._to(data, fitted=found, **fields, **figures)

    def warned(self, *warnings: str) -> RankingFit:
        """Return the fit with more warnings."""
        return replace(self, fitted=self.fitted.warned(*warnings))

    @property
    def exact(self) -> bool:
        return self.effective_sample_size is None

    @property
    def method(self) -> str:
        """The method that was used."""
        automatic = "exact" if self.exact else "monte-carlo"
        return automatic if self.settings.method == AUTO else self.settings.method

    @property
    def ridges(self) -> dict[str, float] | None:
        layout, precision = self.best.problem.layout, self.best.prior.precision
        found = {
            block.name: float(precision[place.start]) for block, place in layout if block.penalised
        }
        return found if found and self.settings.ridge == AUTO else None

    @property
    def ridge(self) -> float | None:
        if self.ridges:
            return len(self.ridges) / sum(1 / ridge for ridge in self.ridges.values())
        return self.settings.ridge if self.distribution.layout.penalised.any() else None

    @property
    def prior_sd(self) -> float | None:
        layout, precision = self.best.problem.layout, self.best.prior.precision
        ridged = layout.penalised & bool(self.settings.ridge)
        if self.settings.fixed_sd or not precision[~ridged].any():
            return self.settings.fixed_sd
        return float(precision[~ridged & (precision > 0)][-1] ** -0.5)

    @property
    def n_parameters(self) -> int:
        """The number of identifiable continuous parameters."""
        return self.distribution.n_parameters

    @cached_property
    def _uncertainty(self) -> tuple[Estimates, list[str]]:
        with one_thread():
            estimates, warnings = estimates_at(self.best, self.units)
        shown = replace(estimates, level=self.settings.level, reference=self.settings.reference)
        return shown, warnings

    @property
    def estimates(self) -> Estimates:
        """The parameters, with their errors, which are computed on first use."""
        return self._uncertainty[0]

    def _summary(self) -> pd.DataFrame:
        return parameter_table(self.distribution, self.estimates, self.settings)

    @property
    def scores(self) -> pd.DataFrame | None:
        """Each item's score, best first, under Plackett-Luce or with a reference; else None.

        For the other models, a score is the item's `difference` from the reference.
        """
        return score_table(self.distribution, self.estimates, self.settings)

    @cached_property
    def _codes(self) -> dict[str, int]:
        return {name: code for code, name in enumerate(self.items)}

    def _gap(self, i: int, j: int) -> Interval:
        """Return the log-odds that one item is ranked before another."""
        return Interval.of(gaps(self.distribution, self.estimates, np.array([i]), np.array([j])))

    def _beside_difference(self) -> dict[str, Any]:
        columns = {"win_probability": lambda *pair: expit(self.difference(*pair).estimate)}
        draws = self.bootstrap or self.posterior
        if draws is None or (ahead := draws.ahead) is None:
            return columns
        return columns | {"chance_ahead": lambda *pair: ahead.loc[pair]}

    def summary(self) -> pd.DataFrame:
        """Return each continuous parameter with its standard error and interval.

        The errors come from the observed information, on first use. They are sandwich errors with
        clusters or sampling weights. A theta's interval allows for doubt about the centre.
        """
        emit(self._uncertainty[1])
        return self._summary()

    def membership(self) -> pd.DataFrame:
        """Return each judge's probability of belonging to each component of a mixture.

        Without a judge or cluster column there is one row per source row, numbered from 1.
        """
        if not isinstance(self.distribution, Mixture):
            raise NoisyRankError("Only a mixture has memberships. Fit with components=2 or more.")
        table = self.distribution.membership(self.data, self.settings.cluster)
        if (column := judge_column(self.data, self.settings.cluster)) is None:
            return table.set_axis(pd.RangeIndex(1, len(table) + 1, name="row"))
        codes, judges = self.data.column_codes(column)
        firsts = np.unique(codes, return_index=True)[1]
        return table.iloc[firsts].set_axis(pd.Index(judges, name="judge"))

    def figures(self) -> dict[str, Any]:
        """Return what `compare` gives of each fit."""
        return self._json(*_FIGURES)

    @property
    def all_warnings(self) -> tuple[str, ...]:
        return (*self.warnings, *self._uncertainty[1])

    def to_dict(self) -> dict[str, Any]:
        content = {"estimates": self._summary(), "differences": self._differences()}
        content |= {"level": self.settings.level, "reference": self.settings.reference}
        if (scores := self.scores) is not None:
            content["scores"] = scores
        if isinstance(self.distribution, Mixture):
            members = self.membership()
            rows = zip(members.index, members.to_numpy().tolist(), strict=True)
            content["membership"] = [{members.index.name: k, "shares": v} for k, v in rows]
        content |= transfer_figures(self.distribution)
        names = (*_FIGURES, "profile", "bootstrap", "posterior")
        return self._json(*names, **content, warnings=self.all_warnings)

    def blocks(self) -> list[Block]:
        ridge = "ridge chosen from the data" if self.ridges else f"ridge {self.ridge or 0:g}"
        how = [self.method, *([] if self.ridge is None else [ridge])]
        how += [] if self.prior_sd is None else [f"prior with sd {self.prior_sd:.3g}"]
        how += ["proven global maximum"] if self.optimal else []
        ties = "" if self.consensus_unique else " (other orders may fit as well)"
        return [
            f"{self._heading()} ({', '.join(how)}).",
            f"Consensus: {' > '.join(self.consensus)}{ties}",
            *disagreement(self.data, self.consensus),
            *tie_rule(self.data),
            *filter(None, [cluster_sentence(self.cluster_by)]),
            self._figure_table(self.exact),
            *ridge_blocks(self.ridges),
            *self.distribution.details(),
            *transfer_blocks(self.distribution),
            *profile_blocks(self.profile, self.settings.level),
            *parameter_blocks(self.distribution, self.estimates, self.settings, not self.posterior),
            *self._difference_blocks(),
            *(self.bootstrap.blocks() if self.bootstrap else []),
            *(self.posterior.blocks() if self.posterior else []),
        ]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class GroupFits(result.Grouped):
    """One `Fit` for each value of a column, in `groups`."""

    @property
    def groups(self) -> dict[str, RankingFit]:
        """The fits, by the name of their group."""
        return dict(self.fits)

    @property
    def all_warnings(self) -> tuple[str, ...]:
        return self._merged({group: fit.all_warnings for group, fit in self.fits.items()})

    def summary(self) -> pd.DataFrame:
        """Return the groups' summaries, one under the other."""
        return result.stacked({group: fit.summary() for group, fit in self.groups.items()})

    def to_dict(self) -> dict[str, Any]:
        groups = [{"group": group} | fit.to_dict() for group, fit in self.groups.items()]
        return self._json("by", "cluster_by", warnings=self.all_warnings) | {"groups": groups}

    def blocks(self) -> list[Block]:
        parts = ([f"== {self.by}: {group} ==", *fit.blocks()] for group, fit in self.groups.items())
        return [block for part in parts for block in part]
