"""The leaderboard as a table, and what its columns mean."""

from __future__ import annotations

import numpy as np
import pandas as pd

from noisyrank.report.analysis.analysis import Analysis
from noisyrank.report.blocks import Listing, amounts, chances, estimated, named, percents, spans
from noisyrank.report.wording import name

_COUNTS = {"first_places": "Ranked first", "best": "Picked best", "worst": "Picked worst"}


def _votes(analysis: Analysis) -> tuple[str, str]:
    """Return the heading of the counts, and what they count."""
    if analysis.task:
        return "Times shown", ""
    if analysis.kind == "rankings":
        return "Times ranked", ""
    return "Votes", "Votes are the comparisons that the item took part in."


def _legend(table: pd.DataFrame, analysis: Analysis) -> str:
    settings, level = analysis.scores.settings, analysis.scores.estimates.percent
    parts = ["A higher score is better."]
    if table["lower"].notna().any():
        parts.append(f"The interval holds the true score with {level} confidence.")
    if settings.reference is not None and not settings.total:
        parts.append(
            f"The score of {name(settings.reference)} is fixed, so it has no interval, and each "
            "other interval is for the gap to it."
        )
    parts.append(_votes(analysis)[1])
    if table["first_chance"].notna().any():
        parts.append(
            "Chance of first is the chance that the item would have the highest score if many "
            "more answers of this kind were collected."
        )
    if table["rank_lower"].notna().any():
        parts.append(f"Its true rank is among the likely ranks with a chance of {level}.")
    if "share" in table:
        who = "a person of average taste" if analysis.population else "a person"
        parts.append(
            f"Share of preference is how often the scores expect {who} to pick the item from all "
            "of those listed."
        )
    if "share" in table and "first_places" in table:
        parts.append("It draws on whole rankings, so it can differ from the count of first places.")
    if "component" in table:
        parts.append("No comparison links the sets, so ranks and chances are within each.")
    return " ".join(filter(None, parts))


def leaderboard_table(table: pd.DataFrame, analysis: Analysis, group: str = "") -> Listing:
    """Return the table of `Leaderboard.published`. A `group` titles it, and drops the legend."""
    scores = analysis.scores
    columns: dict[str, list[str]] = {"Group": named(table["group"])} if "group" in table else {}
    if "component" in table and table["component"].max() > 1:
        columns["Set"] = amounts(table["component"])
    columns |= {"Rank": amounts(table["rank"]), "Item": named(table["item"])}
    if "share" in table:
        columns["Share of preference"] = percents(table["share"], 1)
    figures = estimated(table, scores.estimates.percent, scores.scale.heading, "score")
    (heading, cells), (interval, ends) = figures.items()
    columns[heading] = cells
    if table["lower"].notna().any():
        anchor = None if scores.settings.total else scores.settings.reference
        fixed = (table["item"] == anchor) & table["lower"].isna()
        columns[interval] = np.where(fixed, "fixed", ends).tolist()
    if table["first_chance"].notna().any():
        columns["Chance of first"] = chances(table["first_chance"])
    columns[_votes(analysis)[0]] = amounts(table["count"])
    columns |= {heading: amounts(table[key]) for key, heading in _COUNTS.items() if key in table}
    if table["rank_lower"].notna().any():
        columns["Likely ranks"] = spans(amounts(table["rank_lower"]), amounts(table["rank_upper"]))
    if group:
        return Listing("", group, "", columns, table)
    caption = _legend(table, analysis)
    return Listing("leaderboard", "Leaderboard", caption, columns, table, always_open=True)
