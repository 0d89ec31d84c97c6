"""A choice survey: which attributes matter, what their levels are worth, and to whom."""

from __future__ import annotations

import math
from functools import partial

import pandas as pd

from noisyrank.choice.problem import ITEM
from noisyrank.report.analysis.analysis import Analysis
from noisyrank.report.analysis.budget import PLOTTED_ITEMS
from noisyrank.report.blocks import Listing, Part, Picture, estimated, named, percents, rounded
from noisyrank.report.plots.score_plots import MOST_SERIES
from noisyrank.report.plots.survey_plots import part_worths
from noisyrank.report.sections.camps import profile_table
from noisyrank.report.wording import name, series
from noisyrank.results.group_scores import GroupScores

_MOST_TOLD = 4


def _importance(scores: GroupScores) -> str:
    rows = scores.importance.nlargest(_MOST_TOLD, "share").itertuples()
    return series([f"{name(row.term)} ({row.share:.0%})" for row in rows])


def _payment(scores: GroupScores) -> str:
    """Say what the term that is worth most is worth."""
    if (table := scores.willingness_to_pay).empty:
        return ""
    best, price = table["estimate"].fillna(0).idxmax(), name(scores.settings.price)
    if math.isnan(table["lower"][best]):
        return f"The effect of {price} is not clear enough to give a willingness to pay."
    if scores.coefficients.set_index("term")["estimate"][scores.settings.price] > 0:
        return f"A higher {price} was preferred, so there is no willingness to pay."
    cells = {key: column[0] for key, column in rounded(table.loc[[best]]).items()}
    return (
        f"Willingness to pay is highest for {name(table['term'][best])}: {cells['estimate']} in "
        f"{price} ({cells['lower']} to {cells['upper']})."
    )


def survey_finding(analysis: Analysis) -> str:
    """Return the attributes in order of importance, the largest payment, and the classes."""
    scores, parts = analysis.scores, []
    if len(scores.importance):
        parts.append(f"By importance, over the levels that were shown: {_importance(scores)}.")
    parts.append(_payment(scores))
    for row, part in zip(scores.shares.itertuples(), scores.components, strict=True):
        text = f"Class {row.Index} holds about {row.share:.0%} of the people"
        if len(part.importance):
            text += f", who weigh {_importance(part)}"
        elif part.consensus:
            text += f", who put {name(part.consensus[0])} first"
        parts.append(f"{text}.")
    return " ".join(filter(None, parts))


def _listing(scores: GroupScores, key: str, title: str, caption: str) -> list[Part]:
    """Return one of the result's tables, with that of each class under it."""
    fits = {"all": scores} | {str(n): part for n, part in enumerate(scores.components, 1)}
    table = pd.concat([getattr(fit, key).assign(component=n) for n, fit in fits.items()])
    if table.empty:
        return []
    texts = {"Class": "component"} if scores.components else {}
    texts |= {"Term": "term", "Level": "level"} if "level" in table else {"Term": "term"}
    columns: dict[str, list[str]] = {heading: named(table[key]) for heading, key in texts.items()}
    if "share" in table:
        columns["Importance"] = percents(table["share"])
    else:
        columns |= estimated(table, scores.estimates.percent)
    table = table if scores.components else table.drop(columns="component")
    return [Listing(key.replace("_", "-"), title, caption, columns, table)]


def survey_section(analysis: Analysis) -> list[Part]:
    """Return the part-worths, the attributes' importance and the willingness to pay."""
    scores, parts = analysis.scores, list[Part]()
    if any(attribute.name != ITEM for attribute in scores.attributes):
        worth = "A part-worth is what a level adds to a product's appeal, on the log scale."
        if len(scores.part_worths) <= PLOTTED_ITEMS and len(scores.components) <= MOST_SERIES:
            caption = f"{worth} A level to the right of the line beats its attribute's average."
            draw = partial(part_worths, scores)
            parts.append(Picture("part-worths", "What each level is worth", caption, draw))
        caption = f"{worth} Those of one attribute add up to 0."
        parts += _listing(scores, "part_worths", "Part-worths", caption)
    caption = (
        "Each attribute's share of the gap between the best and the worst product. A wider range "
        "of levels would make an attribute more important."
    )
    parts += _listing(scores, "importance", "Importance", caption)
    caption = (
        "The rise in price that offsets one unit of each term. A category is compared with the "
        "first one. There is no interval if price has no clear effect."
    )
    parts += _listing(scores, "willingness_to_pay", "Willingness to pay", caption)
    if scores.profile is not None:
        parts.append(profile_table(scores.profile, scores.estimates.percent, "class"))
    return parts
