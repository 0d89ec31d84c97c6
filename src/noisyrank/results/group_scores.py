"""The result of `rank` for one group: its items' scores, its other terms, and its people."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from noisyrank.choice.formula.attributes import Attribute
from noisyrank.choice.formula_problem import FormulaProblem
from noisyrank.choice.groups import Group
from noisyrank.choice.options import GLA, Settings
from noisyrank.choice.people import People
from noisyrank.choice.problem import LEFT
from noisyrank.choice.rules.rule import DuelRule
from noisyrank.choice.terms.drift import drift_of
from noisyrank.choice.terms.smooth import curve_blocks, curve_table
from noisyrank.choice.terms.term import Coding
from noisyrank.data.arrays import Array
from noisyrank.display import Block
from noisyrank.errors import NoisyRankError
from noisyrank.inference.covariance import DENSE
from noisyrank.inference.estimates import Estimates, Interval
from noisyrank.inference.fit import Fitted
from noisyrank.inference.layout import Block as Part
from noisyrank.inference.layout import Layout, one_set
from noisyrank.inference.posterior import Posterior
from noisyrank.results import scales, survey
from noisyrank.results.coefficients import coefficient_blocks, coefficient_table, term_table
from noisyrank.results.history import about
from noisyrank.results.item_scores import ItemScores
from noisyrank.results.profile_text import profile_blocks
from noisyrank.results.score_table import shown

TABLES = ("coefficients", "part_worths", "importance", "willingness_to_pay", "curves")
_AHEAD_IN_JSON = 200
_NOTHING = Estimates(Layout([]), np.zeros(0))


def _with_utilities(fitted: Fitted, problem: FormulaProblem) -> Fitted:
    """Put the items' utilities first, if they are made of the items' features."""
    parts, scored = problem.of_items, problem.layout.blocks[0].scores
    if len(parts) < (2 if scored else len(problem.parts)) or problem.layout.size > DENSE:
        return fitted
    items, means = problem.utilities(parts)
    matrix = means.toarray() - means.mean(axis=0)
    block = Part("utility", items, sets=one_set(len(items)), scores=True)
    drawn = fitted.replicates
    return replace(
        fitted,
        estimates=fitted.estimates.with_scores(block, matrix),
        replicates=None if drawn is None else np.hstack([drawn @ matrix.T, drawn]),
    )


def _as_shown(fitted: Fitted, problem: FormulaProblem) -> Array | None:
    """Return what the other terms add to each scored item's utility, on average as it was shown."""
    others = [p for p in problem.parts if not any(p is part for part in problem.of_items)]
    if problem.table.data.teams:  # a player alone has no share of first places
        return np.full(len(problem.layout.blocks[0]), np.nan)
    if problem.table.duels or not (others and problem.layout.blocks[0].scores):
        return None
    items, means = problem.utilities(others)
    added = pd.Series(means @ fitted.estimates.values, items)
    return added.reindex(problem.layout.blocks[0].items).to_numpy()


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class GroupScores(ItemScores):
    """The scores of one group, or of all the data.

    For Rank Centrality, `log_likelihood` is that of Bradley-Terry. It is None for gla-maxent and
    for scores of 0.

    Attributes
    ----------
    group : str or None
    clusters : int or None
        The number of clusters behind the errors, if the data are clustered.
    components : tuple of GroupScores
        The latent classes, largest first. This result is then their average.
    profile : DataFrame or None
        With ``profile=``, the mean of each column, or the share of each category, by class.
    """

    group: str | None = None
    clusters: int | None = None
    attributes: tuple[Attribute, ...] = ()
    people: People | None = None  # if they differ
    components: tuple[GroupScores, ...] = ()
    profile: pd.DataFrame | None = None

    @classmethod
    def of(
        cls,
        group: Group,
        fitted: Fitted,
        settings: Settings,
        coding: Coding,
        cluster_by: tuple[str, ...],
        counted: bool,
        attributes: tuple[Attribute, ...] = (),
    ) -> GroupScores:
        problem, added = group.problem, None
        if not settings.by_likelihood:
            value = None if settings.method == GLA else fitted.log_likelihood
            estimates = replace(fitted.estimates, draws=fitted.replicates)
            fitted = replace(fitted, estimates=estimates, log_likelihood=value)
        if isinstance(problem, FormulaProblem) and not drift_of(coding):
            fitted, added = _with_utilities(fitted, problem), _as_shown(fitted, problem)
        estimates = replace(fitted.estimates, level=settings.level, reference=settings.reference)
        scales.stretch(estimates, settings)  # two references that can't hold are refused at once
        return cls(
            fitted=replace(fitted, estimates=estimates),
            settings=settings,
            n=group.n,
            cluster_by=cluster_by,
            counted=counted,
            group=group.name,
            clusters=group.units.size if group.units and group.units.clustered else None,
            coding=coding,
            attributes=attributes,
            tallies=group.tallies,
            _added=added,
            _of_sets=not isinstance(problem.rule, DuelRule),
        )

    @classmethod
    def empty(cls, group: str, n: int | float, reason: str, settings: Settings) -> GroupScores:
        """Return the result of a group that has no estimate."""
        fitted = Fitted(_NOTHING, warnings=(reason,))
        return cls(fitted=fitted, settings=settings, n=n, group=group, tallies=pd.DataFrame())

    def after(self, warnings: Sequence[str]) -> GroupScores:
        """Return the result with some warnings before its own."""
        return replace(
            self, fitted=replace(self.fitted, warnings=(*warnings, *self.fitted.warnings))
        )

    @property
    def n_parameters(self) -> int:
        """The number of parameters that can be told apart. Utilities only restate the others."""
        if self.people:
            layout = self.people.joint.layout
            return layout.n_free - (0 if self.components else int(layout.penalised.sum()))
        return Layout(b for b in self.estimates.layout.blocks if b.term or not b.scores).n_free

    @cached_property
    def warnings(self) -> tuple[str, ...]:  # type: ignore[override]
        """What changes how this group's figures should be read."""
        of_price = survey.willingness_to_pay(self.estimates, self.settings.price)[1]
        return (*self.fitted.warnings, *self._table_warnings(), *of_price)

    @property
    def part_worths(self) -> pd.DataFrame:
        """What each level of each attribute adds to a utility, centred within the attribute."""
        return survey.part_worths(self.estimates, self.attributes)

    @property
    def importance(self) -> pd.DataFrame:
        """Each attribute's range of part-worths, as a `share` of the sum of the ranges."""
        return survey.importance(self.estimates, self.attributes)

    @property
    def willingness_to_pay(self) -> pd.DataFrame:
        """With ``price=``, the rise in price that offsets each term, with Fieller's interval."""
        return survey.willingness_to_pay(self.estimates, self.settings.price)[0]

    @property
    def shares(self) -> pd.DataFrame:
        """Each latent class's `share` of the people, with its interval."""
        joint, count = self.people.joint if self.people else _NOTHING, len(self.components)
        figures = joint.shares(np.arange(count)).T if count else None
        return pd.DataFrame(figures, range(1, count + 1), ["share", "se", "lower", "upper"])

    @property
    def individuals(self) -> pd.DataFrame:
        """Each person's part-worths in a mixed logit, or their chance of being in each class."""
        if not (people := self.people) or not people.names:
            raise NoisyRankError(
                "This needs people who answer several times, and components= or terms such as "
                "random(price, person)."
            )
        if not self.components:
            return survey.personal_worths(people, self.attributes, self.settings.total)
        table = pd.DataFrame(people.values, columns=self.shares.index).add_prefix("component_")
        table.insert(0, str(people.column), people.names, allow_duplicates=True)
        return table.assign(component=people.values.argmax(axis=1) + 1)

    @property
    def coefficients(self) -> pd.DataFrame:
        """A row per coefficient of the formula, with its error, interval and p-value."""
        table = coefficient_table(self.estimates, self.settings.scale)
        return table.assign(p_value=np.nan) if self.fitted.sampled else table

    @property
    def curves(self) -> pd.DataFrame:
        """Each smooth term's curves along each of its columns, with their intervals."""
        return curve_table(self.coding, self.estimates)

    @property
    def terms(self) -> pd.DataFrame:
        """A joint test of each term of the formula, and the items in it that stand out."""
        tested = self.settings.formula and not self.fitted.sampled
        return term_table(self.estimates if tested else _NOTHING, self.coding)

    @cached_property
    def posterior(self) -> Posterior | None:
        """With ``posterior=``: its diagnostics and draws, and the chance of each rank."""
        if self.fitted.sampled is None:
            return None
        order, table, names = None, self._scored[0], self.estimates.layout.labels()
        if (drawn := self.fitted.replicates) is not None and len(table):
            order = drawn[:, table.index], list(table["item"]), table["component"].to_numpy()
        labels = names[len(names) - self.fitted.sampled.draws.shape[1] :]
        return Posterior.of(
            self.fitted.sampled, labels, self.estimates.table(), self.settings.prior_sd, order
        )

    @property
    def position_bias(self) -> Interval | None:
        """The left side's advantage, if it was estimated: in log-odds, or points of margin."""
        place = self.estimates.layout.find(LEFT)
        return place and Interval.of(
            scales.effects(self.estimates, self.settings.scale, self.estimates.basis[:, place])
        )

    @property
    def tie_parameter(self) -> Interval | None:
        """The rule's tie parameter, if it has one."""
        found = self.rule.figures(self.estimates).get("tie_parameter")
        return found and Interval(**found)

    def figures(self) -> dict[str, Any]:
        """Return what `compare` gives of each fit."""
        settings = self.settings
        model = {"model": settings.method, "formula": settings.formula, "kl": None, "exact": True}
        names = ("items", "consensus", "standard_error", "reliable")
        return self._json(*names, **model, prior_sd=settings.prior_sd, **self._shared_figures())

    def _tables(self) -> dict[str, Any]:
        return self._json(*TABLES, scores=self._table)

    def to_dict(self) -> dict[str, Any]:
        """Return this group's entry in the JSON of ``noisyrank rank``."""
        ahead = None
        if self.fitted.replicates is not None and 0 < len(self._table) <= _AHEAD_IN_JSON:
            ahead = {name: row.dropna().to_dict() for name, row in self.chances_ahead().iterrows()}
        classes = zip(self.shares.to_dict("records"), self.components, strict=True)
        return self._tables() | self._json(
            *("group", "clusters", "position_bias", "stability", "profile", "terms", "posterior"),
            ahead=ahead,
            components=[share | part._tables() for share, part in classes],
            **{"tie_parameter": None, "cut_points": None} | self.rule.figures(self.estimates),
            **self._shared_figures(),
        )

    def _heading(self) -> str:
        text = f"{self.n:,.10g} {'rankings or choices' if self._of_sets else 'comparisons'}"
        text += f" of {len(self._items):,} items" if self._items else ""
        if self.paths:
            text += f", as they stand at {self._period.clock.text(self._period.at)}"
        text += "" if self.clusters is None else f" in {self.clusters:,} clusters"
        value = self.log_likelihood
        simulated = "simulated " if self.people and not self.components else ""
        text += "." if value is None else f"; {simulated}log-likelihood {value:.3f}."
        if not self.settings.formula and self.position_bias:
            text += f" Advantage of the left side {self.position_bias}."
        return f"{text} {self.rule.summary(self.estimates, self.settings.scale)}".strip()

    def _class_blocks(self) -> list[Block]:
        blocks: list[Block] = []
        for row, part in zip(self.shares.itertuples(), self.components, strict=True):
            interval = "" if np.isnan(row.se) else f" ({row.lower:.1%} to {row.upper:.1%})"
            blocks.append(f"Class {row.Index} has {row.share:.1%} of the people{interval}:")
            blocks += [shown(part._table, self.settings)] if len(part._table) else []
            tables = {
                "Its coefficients:": part.coefficients.dropna(axis=1, how="all"),
                "Its attributes' importance:": part.importance,
                "Its willingness to pay:": part.willingness_to_pay,
            }
            blocks += [block for titled in tables.items() if len(titled[1]) for block in titled]
        return blocks + profile_blocks(self.profile, self.settings.level)

    def blocks(self) -> list[Block]:
        lead = "" if self.group is None else f"{self.group}: "
        if not self.estimates.layout.size:
            return [f"{lead}no estimate."]
        blocks: list[Block] = [lead + self._heading()]
        if self.components:
            blocks.append("On average over the classes:")
        if len(self._table):
            blocks.append(shown(self._table, self.settings))
        if self.settings.formula:
            blocks += coefficient_blocks(
                self.estimates, self.settings.scale, self.coding, not self.fitted.sampled
            )
        blocks += survey.survey_blocks(self.estimates, self.attributes, self.settings.price)
        blocks += curve_blocks(self.curves)
        if self.estimates.layout.penalised.any():
            blocks += self._spread_blocks()
        if self.paths:
            blocks.append(about(self.coding, self.sds))
        if self.posterior:
            blocks += self.posterior.blocks()
        elif stable := self.stability:
            blocks.append(
                f"Of {stable.replicates:,} replicates, {stable.same_first:.1%} have the same first "
                f"item and {stable.same_order:.1%} the same order. An item moves "
                f"{stable.mean_rank_shift:.2f} places on average."
            )
        return blocks + self._difference_blocks() + self._class_blocks()
