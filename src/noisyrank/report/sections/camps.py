"""The camps of a mixture: how large each is, what it prefers, and who is in it."""

from __future__ import annotations

from typing import Any

import pandas as pd

from noisyrank.rankings.families.mixture import Mixture
from noisyrank.report.analysis.analysis import Analysis
from noisyrank.report.analysis.budget import PLOTTED_ITEMS
from noisyrank.report.blocks import Listing, Part, Picture, Words, amounts, percents, rounded, spans
from noisyrank.report.plots import score_plots
from noisyrank.report.wording import listed, name, names, series
from noisyrank.results.tree import SIGNIFICANCE

_UNDECIDED = 0.4  # a camp with this share of pairs against its own order barely has one


def _with_cells(profile: pd.DataFrame) -> pd.DataFrame:
    """Add each figure's text: a percentage for a category, and a rounded mean for a number."""
    keys, parts = ["estimate", "lower", "upper"], []
    for _, own in profile.groupby("column", sort=False):
        shares = own["level"].notna().all()
        cells = {key: percents(own[key]) for key in keys} if shares else rounded(own[["se", *keys]])
        ends = spans(cells["lower"], cells["upper"])
        parts.append(own.assign(figure=cells["estimate"], span=ends))
    return pd.concat(parts)


def _difference(column: Any, own: pd.DataFrame) -> str:
    """Say how the camps differ in one column: for categories, in the one that differs most."""
    if not own["p_value"].iloc[0] <= SIGNIFICANCE or own["estimate"].isna().any():
        return f"Nothing shows that the camps differ in {name(column)}."
    what = "its average"
    if own["level"].notna().all():
        ranges = own.groupby("level", sort=False)["estimate"].agg(lambda x: x.max() - x.min())
        own = own[own["level"] == (level := ranges.round(9).idxmax())]
        what = f"the share with {name(level)}"
    figures = series([f"{row.figure} in camp {row.component}" for row in own.itertuples()])
    return f"The camps differ in {name(column)}: {what} is {figures}."


def camp_finding(analysis: Analysis) -> str:
    """Return what the camps are."""
    if (fit := analysis.camps) is None:
        return ""
    camps, models = fit.parameters["components"], analysis.models
    parts = [
        f"The judges are better described as {len(camps)} camps than as sharing one taste."
        if models and models.camps
        else f"For --profile the judges were divided into {len(camps)} camps, though this page "
        "has not shown that camps describe them better than one shared taste."
    ]
    for number, camp in enumerate(camps, 1):
        items = camp["consensus"]
        weakly = "has only weak preferences, and " if camp["spread"] > _UNDECIDED else ""
        parts.append(
            f"Camp {number}, about {camp['share']:.0%} of them, {weakly}favours "
            f"{names(items[: min(3, len(items) // 2)])}, with {name(items[-1])} last."
        )
    if fit.profile is not None:
        columns = _with_cells(fit.profile).groupby("column", sort=False)
        parts += [_difference(*own) for own in columns]
    return " ".join([*parts, "Tastes may also shade into each other, with no sharp divide."])


def profile_table(profile: pd.DataFrame, level: str, kind: str = "camp") -> Listing:
    """Return who is in each component, which is called a `kind`."""
    table = _with_cells(profile)
    columns = {
        "Column": Words(
            f"average {name(column)}" if pd.isna(own) else f"{name(column)} = {name(own)}"
            for column, own in zip(table["column"], table["level"], strict=True)
        ),
        kind.capitalize(): amounts(table["component"]),
        "Estimate": list(table["figure"]),
        f"{level} interval": list(table["span"]),
    }
    caption = f"The intervals allow for not knowing for certain which {kind} a judge is in."
    return Listing("profile", f"Who is in each {kind}", caption, columns, profile)


def camp_section(analysis: Analysis) -> list[Part]:
    """Return the camps' figure and tables."""
    if (fit := analysis.camps) is None or not isinstance(model := fit.distribution, Mixture):
        return []
    frame = pd.DataFrame(fit.parameters["components"])[["share", "spread", "consensus"]]
    frame.insert(0, "camp", range(1, len(frame) + 1))
    columns = {
        "Camp": amounts(frame["camp"]),
        "Share": percents(frame["share"]),
        "Spread": percents(frame["spread"]),
        "Order": Words(map(listed, frame["consensus"])),
    }
    caption = (
        "Spread is the share of pairs that a member orders against the camp's order; pure noise "
        f"gives 50%. `noisyrank fit --model {fit.model}` gives intervals."
    )
    frame["consensus"] = frame["consensus"].map(" > ".join)
    picture = Picture(
        "camps", "Where each camp ranks each item",
        "Further left is better. These are estimates, without error bars.",
        lambda ax: score_plots.profiles(model, ax, "camp"),
    )  # fmt: skip
    return [
        *[picture] * (len(fit.items) <= PLOTTED_ITEMS),
        Listing("camps", "Each camp's order", caption, columns, frame),
        *([] if fit.profile is None else [profile_table(fit.profile, fit.estimates.percent)]),
    ]
