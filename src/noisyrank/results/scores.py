"""The result of ranking comparisons."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from noisyrank.choice.options import WIN_RATE, Settings
from noisyrank.choice.terms.term import Coding
from noisyrank.data.arrays import Array
from noisyrank.data.units import cluster_sentence
from noisyrank.display import Block, Result
from noisyrank.inference.posterior import Posterior
from noisyrank.inference.result import Grouped, stacked
from noisyrank.results.forwarding import Forwarded
from noisyrank.results.group_scores import TABLES, GroupScores
from noisyrank.results.methods import METHODS
from noisyrank.results.scales import SCALES


class _OfEveryone(Forwarded[pd.DataFrame]):
    """A table of the population if groups are pooled, or else of each group."""

    def __init__(self, doc: str) -> None:
        super().__init__("everyone", doc)

    def read(self, result: Scores) -> pd.DataFrame:
        return result._of_everyone(self.name)


@dataclass(frozen=True, eq=False, repr=False)
class Population(Result):
    """What the pooled groups have in common.

    Attributes
    ----------
    sd : float
        The spread of a group's log-strengths around the population's, in Elo points on that scale.
        With a posterior, it is the root mean square over the directions in which they differ.
    """

    sd: float
    everyone: GroupScores
    tastes: Array  # the covariance of the groups' parameters around those of `everyone`
    warnings: tuple[str, ...] = ()

    coefficients = Forwarded[pd.DataFrame]("everyone", "The population's coefficients.")

    @property
    def table(self) -> pd.DataFrame:
        """The population's mean scores with their errors, best first."""
        table = self.everyone.table
        first = ["item", "score", "se", "lower", "upper", "rank", "component"]
        table = table[[*first, *table.columns.drop(first)]]
        return table.assign(taste_sd=self._spreads().reindex(table["item"]).to_numpy())

    @property
    def mean(self) -> dict[str, float]:
        """The population's mean score of each item, best first."""
        table = self.everyone.table
        return dict(zip(table["item"], table["score"].tolist(), strict=True))

    def covariance(self) -> pd.DataFrame:
        """Return the covariance of tastes: how the groups' parameters vary together."""
        layout = self.everyone.estimates.layout
        labels = np.array(layout.labels(), dtype=object)[layout.size - len(self.tastes) :]
        varies = np.diag(self.tastes) > 0
        factor = self.everyone.stretch if layout.find("item") else 1.0
        return pd.DataFrame(
            self.tastes[np.ix_(varies, varies)] * factor**2, labels[varies], labels[varies]
        )

    def _spreads(self) -> pd.Series:
        return pd.Series(np.sqrt(np.diag(tastes := self.covariance())), tastes.index)

    def to_dict(self) -> dict[str, Any]:
        """Return the entry `population` in the JSON of ``noisyrank rank``."""
        shared = (*TABLES, "terms", "position_bias", "tie_parameter", "cut_points", "differences")
        everyone, covariance = self.everyone.to_dict(), self.covariance().to_dict("index")
        content = self._json("mean", "sd", scores=self.table, covariance=covariance)
        return content | {name: everyone[name] for name in shared}

    def blocks(self) -> list[Block]:
        blocks = [f"Population: the groups vary with sd {self.sd:.3f}.", *self.everyone.blocks()]
        if self.everyone.posterior:
            table = self._spreads().sort_values(ascending=False).rename_axis("parameter")
            blocks += ["How much tastes differ on each:", table.reset_index(name="taste_sd")]
        return blocks


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Scores(Grouped):
    """The scores of the items, for all the data or for each group.

    Attributes
    ----------
    by : str or None
    groups : tuple of GroupScores
        One without `by`.
    population : Population or None
    """

    population: Population | None
    notes: tuple[str, ...]  # what was done without being asked
    settings: Settings
    coding: Coding
    item_table: pd.DataFrame | None  # what the formula needs to know of the items
    reading: dict[str, Any] | None  # how the table was read, so that new ones are read alike
    tied: bool  # whether duels hold a tie
    predictor: Callable[..., Any]  # nr.predict, which can read files

    method = Forwarded[str]("settings", "The method of scoring.")
    scale = Forwarded[str]("settings", "The scale of the scores.")
    level = Forwarded[float]("settings", "The level of the intervals.")
    ties = Forwarded[str]("settings", "The rule for ties in duels.")
    formula = Forwarded[str | None]("settings", "The formula, if one was given.")
    epsilon = Forwarded[float | None]("settings", "The wins that regularised Rank Centrality adds.")
    prior_sd = Forwarded[float | None](
        "settings", "The prior's sd, whether asked for or learned. With pooling it is on the mean."
    )
    coefficients = _OfEveryone("A row per coefficient: of the population, or else of each group.")
    curves = _OfEveryone("Each smooth term's curves along each of its columns, with intervals.")
    terms = _OfEveryone("A joint test of each term, and the items in it that stand out.")
    part_worths = _OfEveryone("What each level adds to a utility, centred within its attribute.")
    importance = _OfEveryone("Each attribute's range of part-worths, as a `share` of their sum.")
    willingness_to_pay = _OfEveryone(
        "With ``price=``, the rise in price that offsets each term, with Fieller's interval."
    )

    @property
    def groups(self) -> tuple[GroupScores, ...]:
        return tuple(self.fits.values())

    @property
    def posterior(self) -> Posterior | None:
        """With ``posterior=``: its diagnostics and draws. With pooling it is the population's."""
        if self.population or self.by is None:
            return (self.population.everyone if self.population else self.groups[0]).posterior
        parts = {part.group: part.posterior for part in self.groups if part.posterior}
        tables = {group: part.estimates for group, part in parts.items()}
        return Posterior.of_groups(parts, stacked(tables)) if parts else None

    def predict(self, data: Any, **reading: Any) -> Any:
        """Return the chances in new duels or sets, as ``nr.predict`` does."""
        return self.predictor(self, data, **reading)

    @property
    def table(self) -> pd.DataFrame:
        """A row per item, best first. With `by`, the first column is `group`."""
        return self._stacked("table")

    @property
    def history(self) -> pd.DataFrame:
        """With ``time=``: each item's path with its interval. See `GroupScores.history`."""
        return self._stacked("history")

    def _of_everyone(self, name: str) -> pd.DataFrame:
        return getattr(self.population.everyone, name) if self.population else self._stacked(name)

    @property
    def individuals(self) -> pd.DataFrame:
        """Each person's part-worths in a mixed logit, or their chance of being in each class."""
        return self.groups[0].individuals

    @property
    def estimates(self) -> pd.DataFrame:
        """Each group's, class's or person's figures: the scores, or else the coefficients."""
        if (first := self.groups[0]).components:
            parts = enumerate(first.components, 1)
            return stacked({n: p.table if len(p.table) else p.coefficients for n, p in parts})
        if first.people and first.attributes:
            return first.individuals
        return table if len(table := self.table) else self._stacked("coefficients")

    def covariance(self, *, group: str | None = None) -> pd.DataFrame:
        """Return the labelled covariance of the parameters. See `GroupScores.covariance`."""
        whole = self.population.everyone if self.population and group is None else None
        return (whole or self.group(group)).covariance()

    def win_probability(self, one: Any, other: Any, *, group: str | None = None) -> Any:
        """Return the chance that `one` beats `other`. See `GroupScores.win_probability`."""
        return self.group(group).win_probability(one, other)

    def to_dict(self) -> dict[str, Any]:
        """Return the object that ``noisyrank rank --json`` prints."""
        names = ("method", "scale", "ties", "prior_sd", "epsilon", "by", "level", "formula")
        parts = ("cluster_by", "notes", "population", "groups", "posterior", "warnings")
        return self._json(
            *names, *parts, reference=self.settings.reference, time=self.settings.time
        )

    def _origin(self) -> str:
        settings, centre = self.settings, 1000 if self.scale == "elo" else 0
        if settings.total:
            return ""
        if self.scale == WIN_RATE:
            return f" against {settings.reference}, with a tie as half a win"
        if settings.reference is None:
            return "" if self.scale == "weight" else f" with mean {centre}"
        value = centre if settings.anchor is None else settings.anchor
        second = " and {} at {:g}".format(*settings.second_anchor) if settings.second_anchor else ""
        return f", with {settings.reference} at {value:g}{second}"

    def blocks(self) -> list[Block]:
        parts = [self.population.everyone] if self.population else self.groups
        text = METHODS[self.method].title + (", partially pooled" if self.population else "")
        text += "" if self.formula is None else f" with the formula {self.formula}"
        text += f", in {count} latent classes" if (count := len(parts[0].components)) else ""
        text += "" if self.by is None else f", by {self.by}"
        if self.prior_sd is not None:
            learned = any(part.fitted.spreads for part in parts)
            text += f", with a {'learned ' if learned else ''}prior of sd {self.prior_sd:.3g}"
        text += "" if self.epsilon is None else f", with epsilon {self.epsilon:g}"
        scale = "scores" if self.settings.second_anchor else SCALES[self.scale].title
        text += f": {scale}{self._origin()}." if any(len(part.table) for part in parts) else "."
        if any(part.estimates.covariance or part.estimates.draws is not None for part in parts):
            text += f" Intervals are {parts[0].estimates.percent}."
            within = [name for name in self.cluster_by if name not in str(self.by).split(",")]
            text += f" {cluster_sentence(within)}".rstrip()
        if self.tied:
            rule = max((part.rule for part in parts), key=lambda rule: len(rule.blocks))
            text += f" {rule.about_ties(self.ties)}"
        text = " ".join([text, *self.notes])
        blocks = [text, *(self.population.blocks() if self.population else [])]
        if self.population and self.posterior:
            count = len(self.groups)
            return [*blocks, f"--out and --json give the scores of each of the {count:,} groups."]
        blocks += [block for part in self.groups for block in part.blocks()]
        if (people := parts[0].people) and not parts[0].components:
            blocks.append(
                f"--out gives the part-worths of each of the {len(people.names):,} people."
            )
        return blocks
