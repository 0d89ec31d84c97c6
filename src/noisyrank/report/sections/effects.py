"""The terms of a formula: what else makes an item win, and for whom."""

from __future__ import annotations

import math
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from noisyrank.choice.options import IN_POINTS
from noisyrank.report.analysis.analysis import Analysis
from noisyrank.report.analysis.budget import PLOTTED_ITEMS
from noisyrank.report.analysis.effects import Slopes, common_effects, shared_feature
from noisyrank.report.blocks import Listing, Part, Picture, Words, estimated, named, rounded
from noisyrank.report.canvas import GREY
from noisyrank.report.plots import score_plots
from noisyrank.report.wording import counted, name, names

_MOST_TOLD, _MOST_DRAWN = 5, 4


def _who(effect: Any, sided: bool) -> tuple[str, str]:
    """Return what a coefficient is about, and the item that has more of it."""
    if effect.term == "left" and sided:
        return "Being on the left (or first, or at home)", "the one on that side"
    if feature := shared_feature(effect.term):
        return f"More {name(feature)}", f"the one with twice the {name(feature)}"
    if effect.term.endswith("]") and ":" not in effect.term:
        return name(effect.term), "one of that category, against one of the first category,"
    return f"A higher value of {name(effect.term)}", f"the one that is {effect.step:,.0f} higher"


def _common(effect: Any, sided: bool) -> str:
    what, which = _who(effect, sided)
    decimals = int(effect.wins_upper - effect.wins_lower < 0.1)
    wins, low, high = (
        f"{own:.{decimals}%}" for own in (effect.wins, effect.wins_lower, effect.wins_upper)
    )
    text = f"of two otherwise equal items, {which} wins {wins} of the time"
    if math.isnan(effect.se):
        return f"{what} has an effect whose error is unknown: {text}."
    verdict = (
        "helps" if effect.lower > 0 else "hurts" if effect.upper < 0 else "has no clear effect"
    )
    return f"{what} {verdict}: {text} ({low} to {high})."


def _slopes(slopes: Slopes, level: float) -> str:
    factors = names(slopes.factors)
    if math.isnan(slopes.p_value):
        return f"There are too few judges to test whether preferences change with {factors}."
    if slopes.p_value > 1 - level:
        return f"Nothing shows that preferences change with {factors}."
    text = f"Preferences change with {factors}"
    if slopes.categorical or not (slopes.gaining or slopes.losing):
        moved = [*slopes.gaining, *slopes.losing]
        return text + (f", most clearly for {names(moved, 4)}" if moved else "") + "."
    moves = [
        f"{names(items, 4)} {verb}{'s' if len(items) == 1 else ''}"
        for items, verb in ((slopes.gaining, "gain"), (slopes.losing, "lose"))
        if items
    ]
    return f"{text}: as it rises, {', while '.join(moves)}."


def effect_finding(analysis: Analysis) -> str:
    """Return each term's effect, as a chance of winning or a direction."""
    common, level = common_effects(analysis.scores), analysis.scores.settings.level
    clearest = (common["estimate"] / common["se"]).abs().fillna(0).nlargest(_MOST_TOLD).index
    told = common[common.index.isin(clearest)]
    parts = [_common(effect, analysis.kind == "comparisons") for effect in told.itertuples()]
    if len(told) < len(common):
        parts.append(f"See Effects for {counted(len(common) - len(told), 'less clear term')}.")
    return " ".join([*parts, *(_slopes(own, level) for own in analysis.slopes)])


def _picture(number: int, term: str, table: pd.DataFrame, level: float) -> Picture:
    table = table.rename(columns={"estimate": "score"}).sort_values("score", ascending=False)

    def draw(ax: Axes) -> None:
        score_plots.intervals(table, "slope", ax, None, level).axvline(0, color=GREY, linewidth=0.8)

    caption = "An item to the right of the line gains as the term rises, and one to the left loses."
    return Picture(f"slopes-{number}", f"Each item's slope in {name(term)}", caption, draw)


def effect_section(analysis: Analysis) -> list[Part]:
    """Return the coefficients, and a figure for each term with a slope per item."""
    scores = analysis.scores
    if (table := scores.coefficients).empty:
        return []
    slopes = table[table["item"].notna()]
    columns: dict[str, list[str]] = {"Term": named(table["term"])}
    if len(slopes):
        columns["Item"] = Words("all" if pd.isna(item) else name(item) for item in table["item"])
    columns |= estimated(table, scores.estimates.percent)
    if table["p_value"].notna().any():
        columns["p-value"] = rounded(table)["p_value"]
    unit = "in points of margin" if scores.settings.scale == IN_POINTS else "on the log scale"
    caption = (
        f"An estimate is what one unit of the term adds to an item's score, {unit}. If "
        "its interval includes 0, the data show no clear effect. Each is judged alone, and none "
        "proves a cause."
    )
    if len(slopes):
        base = scores.settings.reference
        caption += f" An item's slope is relative to {name(base) if base else 'the average item'}."
    drawn = slopes[slopes.groupby("term")["term"].transform("size") <= PLOTTED_ITEMS]
    terms = enumerate(list(drawn.groupby("term", sort=False))[:_MOST_DRAWN], 1)
    return [
        Listing("coefficients", "Coefficients", caption, columns, table),
        *(_picture(number, term, rows, scores.settings.level) for number, (term, rows) in terms),
    ]
