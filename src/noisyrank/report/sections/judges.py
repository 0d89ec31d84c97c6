"""The judges whose answers stand out, and what they change."""

from __future__ import annotations

from noisyrank.report.analysis.analysis import Analysis
from noisyrank.report.blocks import Listing, Notes, Part, Words, amounts, named, percents
from noisyrank.report.wording import counted, name, series
from noisyrank.results.judges import FLAGS, Judges

_HABITS = {
    "random": "agree with the rest little more than a coin would",
    "one-sided": "keep choosing one side",
    "contrary": "tend to choose what the rest reject",
}


def _without(judges: Judges, analysis: Analysis) -> str:
    """Say how the order changes without the flagged judges."""
    orders, settings = judges.orders, analysis.scores.settings
    (before, after), furthest = judges.leaders, judges.shifts.max()
    if not after or orders["component"].max() > 1:
        return ""
    text = "no item moves"
    if furthest > 0:
        first = "stays the same" if before == after else f"goes to {series([*map(name, after)])}"
        text = f"first place {first}, and no item moves more than {counted(furthest, 'place')}"
    own = analysis.order == list(orders["item"])
    how = "" if own and not settings.formula else " (in the order of plain Bradley-Terry scores)"
    return f"Without them, {text}{how}."


def judge_finding(analysis: Analysis) -> str:
    """Return how many judges are flagged, and whether the order depends on them."""
    if (judges := analysis.panel) is None:
        return ""
    everyone = f"the {len(judges.table):,} judges in {name(judges.column)}"
    if not judges.flagged:
        return f"None of {everyone} is shown to answer at random, on one side or against the rest."
    counts = judges.table["flag"].value_counts()
    habits = series([f"{counts[flag]:,} who {_HABITS[flag]}" for flag in FLAGS if flag in counts])
    if len(judges.flagged) == 1:
        habits = f"that judge is among those who {_HABITS[counts.index[0]]}"
    verb = "stands" if len(judges.flagged) == 1 else "stand"
    parts = [
        f"Of {everyone}, {len(judges.flagged):,} {verb} out: "
        f"{habits}. That can be carelessness or a taste of their own, and nobody was left out.",
        _without(judges, analysis),
    ]
    return " ".join(filter(None, parts))


def judge_section(analysis: Analysis) -> list[Part]:
    """Return the flagged judges."""
    if (judges := analysis.panel) is None or not judges.flagged:
        return []
    table = judges.table[judges.table["flag"].notna()].sort_values("agreement", kind="stable")
    if not analysis.name_judges:
        table = table.assign(judge=range(1, len(table) + 1))
    columns = {
        "Judge": named(table["judge"]),
        "Flag": Words(table["flag"]),
        "Answers": amounts(table["n"]),
        "Agreement": percents(table["agreement"]),
    }
    if table["left_share"].notna().any():
        columns["Chose left"] = percents(table["left_share"])
    caption = (
        "Agreement is the share of a judge's decided pairs that follow the order of everyone else. "
        f"{judges.meanings} `noisyrank judges` gives every judge's name and figures, and "
        "--where leaves a judge out."
    )
    if not analysis.name_judges:
        caption += " The numbers here only count the rows; --name-judges prints the names."
    cautions = tuple(text for text in judges.warnings if text not in analysis.warnings)
    return [
        Listing("judges", "Flagged judges", caption, columns, table),
        Notes("Limits of this check", cautions),
    ]
