"""The leaderboard as a table, and what its columns mean."""

from __future__ import annotations

import pandas as pd

from noisyrank.choice.options import Settings
from noisyrank.report.analysis.analysis import Analysis
from noisyrank.report.blocks import Listing, amounts, chances, percents, rounded, spans
from noisyrank.report.canvas import percent as level_text
from noisyrank.report.wording import name

_SCORES = {"elo": "Elo", "jod": "JOD", "weight": "Weight", "win-rate": "Win rate"}
_COUNTS = {"first_places": "Ranked first", "best": "Picked best", "worst": "Picked worst"}


def _votes(analysis: Analysis) -> tuple[str, str]:
    """Return the heading of the counts, and what they count."""
    if analysis.task:
        return "Times shown", ""
    if analysis.kind == "rankings":
        return "Times ranked", ""
    return "Votes", "Votes are the comparisons that the item took part in."


def _legend(table: pd.DataFrame, settings: Settings, analysis: Analysis) -> str:
    level, parts = level_text(settings.level), ["A higher score is better."]
    if table["lower"].notna().any():
        parts.append(f"The interval holds the true score with {level} confidence.")
    if settings.reference is not None and settings.scale != "probability":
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


def leaderboard_table(
    table: pd.DataFrame, settings: Settings, analysis: Analysis, group: str = ""
) -> Listing:
    """Return the table of `Leaderboard.published`. A `group` titles it, and drops the legend."""
    cells = rounded(table[["score", "se", "lower", "upper"]].astype(float))
    columns = {"Group": [name(own) for own in table["group"]]} if "group" in table else {}
    if "component" in table and table["component"].max() > 1:
        columns["Set"] = amounts(table["component"])
    columns |= {
        "Rank": amounts(table["rank"]),
        "Item": [name(item) for item in table["item"]],
    }
    if "share" in table:
        columns["Share of preference"] = percents(table["share"], 1)
    columns[_SCORES.get(settings.scale, "Score")] = cells["score"]
    if table["lower"].notna().any():
        anchored = (table["item"] == settings.reference) & table["lower"].isna()
        columns[f"{level_text(settings.level)} interval"] = [
            "fixed" if fixed and settings.scale != "probability" else span
            for fixed, span in zip(anchored, spans(cells["lower"], cells["upper"]), strict=True)
        ]
    if table["first_chance"].notna().any():
        columns["Chance of first"] = chances(table["first_chance"])
    columns[_votes(analysis)[0]] = amounts(table["count"])
    columns |= {heading: amounts(table[key]) for key, heading in _COUNTS.items() if key in table}
    if table["rank_lower"].notna().any():
        columns["Likely ranks"] = spans(amounts(table["rank_lower"]), amounts(table["rank_upper"]))
    if group:
        return Listing("", group, "", columns, {"Group", "Item"}, table)
    caption = _legend(table, settings, analysis)
    return Listing(
        "leaderboard", "Leaderboard", caption, columns, {"Item"}, table, always_open=True
    )
