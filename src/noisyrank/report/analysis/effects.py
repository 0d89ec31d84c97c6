"""A formula's coefficients, as chances and directions that a reader can picture."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from noisyrank.choice.options import IN_POINTS
from noisyrank.choice.problem import ITEM
from noisyrank.results.coefficients import coefficient_table
from noisyrank.results.group_scores import GroupScores
from noisyrank.results.methods import method_of

_SHARE = re.compile(r"share\(([^()]*)\)")
_CENTRED = re.compile(r"(?:center|scale)\((.*)\)")
_INVISIBLE = 0.002  # a coefficient and error this small belong to a feature in small units


@dataclass(frozen=True)
class Slopes:
    """A term that gives each item a slope of its own."""

    term: str
    p_value: float  # that all the slopes are equal; NaN if there is no test
    gaining: list[str]  # the items that stand out from the average, upwards
    losing: list[str]
    categorical: bool
    origin: float | None  # of its number, where the items' scores hold; None for the average

    @property
    def factors(self) -> list[str]:
        """What the items' appeal changes with."""
        return [subject(factor) for factor in self.term.split(":") if factor != ITEM]


def subject(term: str) -> str:
    """Return what a coefficient is about: x for ``share(x)``, ``center(x)`` or ``x[category]``."""
    found = _SHARE.fullmatch(term) or _CENTRED.fullmatch(term)
    return found[1] if found else re.sub(r"\[.*\]$", "", term)


def shared_feature(term: str) -> str | None:
    """Return x, if the term is ``share(x)``."""
    return found[1] if (found := _SHARE.fullmatch(term)) else None


def common_effects(scores: GroupScores) -> pd.DataFrame:
    """Return the coefficients that all items share, each with the chance that it buys.

    `wins`, with `wins_lower` and `wins_upper`, is the chance of winning a duel against an equal
    item, for one that has `step` more of the term. For ``share(x)`` the step is 1/3, the lead of
    an item with twice the other's x.
    """
    table = (table := scores.coefficients)[table["item"].isna()].drop(columns="item")
    sizes = np.fmax(table["estimate"].abs(), 2 * table["se"]).clip(lower=1e-12).to_numpy()
    step = np.where(sizes < _INVISIBLE, 10 ** np.ceil(np.log10(0.05 / sizes)), 1.0)
    step[np.array([bool(shared_feature(term)) for term in table["term"]], dtype=bool)] = 1 / 3
    rule, chances = method_of(scores.settings).duels, {}
    in_log_odds = step / scores.stretch if scores.settings.scale == IN_POINTS else step
    for name, column in (("wins", "estimate"), ("wins_lower", "lower"), ("wins_upper", "upper")):
        with np.errstate(invalid="ignore"):
            gaps = table[column].to_numpy() * in_log_odds
            chances[name] = rule.first_chances(gaps[:, None])[:, 0]
    return table.assign(step=step, **chances)


def item_slopes(scores: GroupScores) -> list[Slopes]:
    """Return the terms such as ``item:age``, with the items that differ from the average."""
    estimates = replace(scores.estimates, reference=None)
    blocks = [b for b in estimates.layout.blocks if b.items and b.term not in (None, ITEM)]
    if not blocks:
        return []
    table, found = coefficient_table(estimates), []
    for test in scores.terms.itertuples():
        if names := [block.name for block in blocks if block.term == test.term]:
            own = table[table["term"].isin(names) & table["item"].isin(test.differing)]
            own = own.sort_values("estimate", key=abs, ascending=False).drop_duplicates("item")
            up, down = (list(own["item"][side * own["estimate"] > 0]) for side in (1, -1))
            origin = next(iter(scores.coding.origins.get(test.term, {}).values()), 0.0)
            average = origin % 1 or any(map(_CENTRED.fullmatch, test.term.split(":")))
            categorical = names != [test.term]
            found.append(
                Slopes(test.term, test.p_value, up, down, categorical, None if average else origin)
            )
    return found
