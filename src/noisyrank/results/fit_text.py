"""The parts of a printed fit."""

import math

import numpy as np
import pandas as pd

from noisyrank.data.rankings import Rankings
from noisyrank.display import Block
from noisyrank.inference.estimates import Estimates
from noisyrank.inference.options import FitOptions
from noisyrank.rankings.centre_doubt import MOST_ITEMS
from noisyrank.rankings.distribution import Distribution
from noisyrank.rankings.kernels.kemeny import weight_against
from noisyrank.rankings.rows import Rows
from noisyrank.results.fit_parameters import has_scores, parameter_table, score_table

_MOST_ROWS = 60
_LEAST_EXCESS = 0.001  # over a half, of a chance that is written as one decimal number


def ridge_blocks(ridges: dict[str, float] | None) -> list[Block]:
    """Say which ridges the data chose."""
    if not ridges:
        return []
    each = ", ".join(f"{float(f'{ridge:.3g}'):,g} for {name}" for name, ridge in ridges.items())
    return [
        f"The ridge is {each}; a large one holds a table near 0. AIC and BIC count the effective "
        "parameters, which are those that the data decide."
    ]


def disagreement(data: Rankings, consensus: list[str]) -> list[Block]:
    """Say how far the judges are from the consensus, a measure that all models share."""
    table = Rows.of(data).precedences
    if not table.any():
        return []
    share = weight_against(table, pd.Index(data.items).get_indexer(consensus)) / table.sum()
    return [
        f"The judges order {share:.1%} of their pairs against it, and 50% against a random order."
    ]


def tie_rule(data: Rankings) -> list[Block]:
    """Say what a tie means, if there is one."""
    if not data.tied.any():
        return []
    return [
        "A tie is taken to mean that the order of those items is not known, not that they are "
        "equally good: a ranking with ties has the total chance of the orders that it allows."
    ]


def _chance_text(log_odds: float) -> str:
    """Return a chance of a half or more, with the digits that tell it from a half."""
    excess = math.tanh(log_odds / 2) / 2
    return f"0.5 + {excess:.3g}" if 0 < excess < _LEAST_EXCESS else f"{0.5 + excess:.5f}"


def comparison_chance(runs: float | None, table: pd.DataFrame, percent: str) -> list[Block]:
    """Give a noisy sort's p, where its table holds only ``theta = runs * logit(p)``."""
    if runs is None:
        return []
    estimate, lower, upper = table.iloc[0][["estimate", "lower", "upper"]] / runs
    text = f"p, the chance that one comparison of the sort is right, is {_chance_text(estimate)}"
    if math.isnan(lower):
        return [f"{text}."]
    return [f"{text} ({percent} interval: {_chance_text(lower)} to {_chance_text(upper)})."]


def parameter_blocks(
    fitted: Distribution, estimates: Estimates, options: FitOptions, listed: bool = True
) -> list[Block]:
    """Return the parameters if they are to be `listed`, and the scores if there is a reference."""
    intervals, scores = f"with {estimates.percent} intervals", []
    table = None if options.reference is None else score_table(fitted, estimates, options)
    if table is not None:
        meaning = f"the log-odds of being ranked before {options.reference}"
        plus = f", plus {options.anchor:g}" if options.anchor else ""
        scores = [f"Scores, which are {meaning}{plus}, {intervals}:", table]
        if has_scores(fitted):
            return scores if listed else []
    if not listed:
        return scores
    table = parameter_table(fitted, estimates, options)
    if fitted.centre_codes is not None:
        large = len(fitted.items) > MOST_ITEMS
        intervals += (
            " that take the centre as given" if large else " that allow for doubt about the centre"
        )
    chance = comparison_chance(fitted.sort_runs, table, estimates.percent)
    return [*clearest(table, intervals), *chance, *scores]


def clearest(table: pd.DataFrame, intervals: str, means: bool = False) -> list[Block]:
    """Return a table of parameters, or of their posterior `means`; of many, only the clearest."""
    table = table.drop(columns=[name for name in ("item", "other") if (table[name] == "").all()])
    what = "posterior means" if means else "parameters"
    if len(table) <= _MOST_ROWS or "other" not in table:
        return [f"{what.capitalize()}, {intervals}:", table]
    chosen = (table["estimate"].abs() / table["se"].fillna(1)).nlargest(_MOST_ROWS // 3).index
    return [
        f"The {len(chosen)} clearest of {len(table):,} {what}, {intervals}. "
        f"--json and {'posterior.estimates' if means else 'summary()'} give all:",
        table.loc[np.sort(chosen)],
    ]
