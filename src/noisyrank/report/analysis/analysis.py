"""Everything that a report computes, before it is put into words."""

from __future__ import annotations

import itertools
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from noisyrank.assess.compare.verdict_text import CLOSE
from noisyrank.assess.compare.verdicts import ModelComparison
from noisyrank.assess.tests.goodness import Misfit
from noisyrank.data.comparisons import Comparisons
from noisyrank.data.rankings import Rankings
from noisyrank.display import gathered
from noisyrank.rankings.families.mixture import Mixture
from noisyrank.rankings.families.stagewise import Stagewise
from noisyrank.report.analysis.budget import BASELINE
from noisyrank.report.analysis.effects import Slopes, item_slopes
from noisyrank.report.analysis.leaderboard import Leaderboard
from noisyrank.results.description import Description, describe_data
from noisyrank.results.fit import RankingFit
from noisyrank.results.group_scores import GroupScores
from noisyrank.results.judges import Judges
from noisyrank.results.scores import Population, Scores
from noisyrank.results.tree import SIGNIFICANCE, Tree


def _about(models: str, warning: str) -> str:
    return warning if warning.startswith(f"{models} ") else f"{models}: {warning}"


@dataclass(frozen=True)
class Check:
    """A simulated test, or the reason why there is none."""

    p_value: float = float("nan")
    replicates: int = 0
    reason: str = ""
    warnings: tuple[str, ...] = ()
    misfit: Misfit | None = None

    @property
    def rejects(self) -> bool:
        return self.p_value <= SIGNIFICANCE


@dataclass(frozen=True)
class Models:
    """The comparison of ranking models, or the reason why there is none."""

    comparison: ModelComparison | None = None
    splits: int = 0  # that were asked for
    named: bool = False  # whether the user chose the models
    left_out: list[str] = field(default_factory=list)
    reason: str = ""

    @property
    def held_out(self) -> bool:
        """Whether splits decide. Where BIC does not hold, some are made unasked."""
        return self.comparison is not None and self.comparison.criterion != "bic"

    @property
    def fits(self) -> dict[str, RankingFit]:
        """The fits, best first."""
        return next(iter(self.comparison.fits.values())) if self.comparison else {}

    @property
    def best(self) -> RankingFit | None:
        name = self.comparison.best if self.comparison else None
        return self.fits[name] if name else None

    def noteworthy(self, kind: type) -> RankingFit | None:
        """Return the best fit of this kind of model, unless plain Plackett-Luce does better."""
        ahead = itertools.takewhile(lambda fit: fit.model != BASELINE, self.fits.values())
        return next((f for f in ahead if isinstance(f.distribution, kind) and f.reliable), None)

    def convincing(self, kind: type) -> RankingFit | None:
        """Return that fit, if its lead over Plackett-Luce is no accident.

        It must be ahead by BIC, or predict as well as the best model while Plackett-Luce does not.
        """
        fit, plain = self.noteworthy(kind), self.fits.get(BASELINE)
        if fit is None or self.comparison is None or plain is None:
            return fit if fit is self.best else None
        verdicts = self.comparison.table.set_index("model")["verdict"]
        by_bic = fit.bic is not None and plain.bic is not None and fit.bic < plain.bic - CLOSE
        by_splits = self.held_out and verdicts[BASELINE] == "worse" != verdicts[fit.model]
        return fit if by_bic or by_splits else None

    @property
    def camps(self) -> RankingFit | None:
        return self.convincing(Mixture)

    def preferred_by(self, criterion: str) -> tuple[str, float] | None:
        """Return the model that "aic" or "bic" prefers to the best, and by how much."""
        values = {n: getattr(fit, criterion) for n, fit in self.fits.items() if fit.reliable}
        if self.best is None or None in values.values():
            return None
        name = min(values, key=values.__getitem__)
        return None if name == self.best.model else (name, values[self.best.model] - values[name])


@dataclass(frozen=True)
class Groups:
    """The scores of each value of a column, and the test of whether they differ."""

    by: str
    count: int
    scores: Scores
    tables: dict[str, pd.DataFrame]  # each group's leaderboard, unless there are too many
    check: Check | None  # None where the groups are the judges of --pool


@dataclass(frozen=True)
class Hits:
    """How often the item that the scores favour was the one chosen, and how often guessing is."""

    share: float
    guessing: float


@dataclass(frozen=True, kw_only=True)
class Analysis:
    """The results behind one page."""

    data: Rankings | Comparisons
    judges: int  # independent units
    scores: GroupScores  # of all the data, or of the population
    leaderboard: Leaderboard | None  # None if the formula gives the items no scores
    score_warnings: tuple[str, ...]
    too_many_pairs: bool  # whether Plackett-Luce stands in for Bradley-Terry
    bootstrap_remark: str
    models: Models | None  # None for comparisons and, unless asked for, for choices from sets
    check: Check  # of the best model's fit, or for cycles
    hits: Hits | None  # for choices from sets
    groups: Groups | None
    camps: RankingFit | None  # a mixture that is convincing, or that a profile was asked of
    tree: Tree | None
    panel: Judges | None  # the check of the judges, if they answer more than once
    name_judges: bool

    @property
    def cluster_by(self) -> tuple[str, ...]:
        return self.data.cluster_columns

    @property
    def kind(self) -> str:
        return "rankings" if isinstance(self.data, Rankings) else "comparisons"

    @property
    def task(self) -> str | None:
        return self.data.task if isinstance(self.data, Rankings) else None

    @property
    def order(self) -> list[str]:
        """The items of the leaderboard, best first."""
        return self.leaderboard.items if self.leaderboard else []

    @property
    def unlisted(self) -> int:
        """The number of items that the leaderboard leaves out."""
        return len(self.data.items) - len(self.order)

    @property
    def best(self) -> RankingFit | None:
        return self.models.best if self.models else None

    @property
    def population(self) -> Population | None:
        return self.groups.scores.population if self.groups else None

    @cached_property
    def description(self) -> Description:
        return describe_data(self.data)

    @cached_property
    def slopes(self) -> list[Slopes]:
        return item_slopes(self.scores)

    @property
    def transfers(self) -> Stagewise | None:
        """For ballots: the model in which a first choice changes the next, if it is convincing."""
        ballots = self.head_to_head is not None
        fit = self.models.convincing(Stagewise) if self.models and ballots else None
        return fit.distribution if fit and isinstance(fit.distribution, Stagewise) else None

    @cached_property
    def head_to_head(self) -> pd.DataFrame | None:
        """For ballots: the number with the row's item ahead of the column's, in order of score."""
        data, counts = self.data, self.description.head_to_head
        if not isinstance(data, Rankings) or data.task or counts is None or len(counts) < 3:
            return None
        if data.has_unranked and data.unranked != "below":
            return None
        order = list(dict.fromkeys([*self.order, *data.items]))
        return counts.loc[order, order]

    @property
    def warnings(self) -> tuple[str, ...]:
        """The warnings that bear on the findings."""
        best, known = self.best, (*self.data.warnings, *self.score_warnings)
        own = [_about(best.model, t) for t in best.warnings if t not in known] if best else []
        groups = self.groups.check.warnings if self.groups and self.groups.check else ()
        segments = self.tree.warnings if self.tree else ()
        profile = self.camps.warnings if self.camps and self.camps.profile is not None else ()
        rest = *self.check.warnings, *groups, *segments, *profile
        return tuple(dict.fromkeys([*known, *own, *rest]))

    @property
    def model_warnings(self) -> tuple[str, ...]:
        """The warnings of the models other than the best."""
        known = (*self.data.warnings, *self.score_warnings)
        fits = self.models.fits.items() if self.models else ()
        told = gathered(
            (n, text) for n, fit in fits if fit is not self.best for text in fit.warnings
        )
        return tuple(_about(", ".join(told[text]), text) for text in told if text not in known)

    @property
    def group_warnings(self) -> tuple[str, ...]:
        """The warnings of single groups' scores."""
        own = self.groups.scores.warnings if self.groups else ()
        known = self.warnings
        return tuple(text for text in own if text not in known)
