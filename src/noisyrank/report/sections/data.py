"""The page's section on the data, before any model."""

from __future__ import annotations

from functools import partial

from noisyrank.data.rankings import Rankings
from noisyrank.display import printable
from noisyrank.report import plots
from noisyrank.report.analysis.analysis import Analysis
from noisyrank.report.analysis.budget import PLOTTED_ITEMS
from noisyrank.report.blocks import Listing, Part, Picture, amounts, named, numbers

_UNRANKED = {
    "below": "Items that a ranking leaves out count as coming after all that it lists.",
    "unknown": "Nothing is assumed about the items that a ranking leaves out.",
}


def _heat_map(data: Rankings, items: list[str] | None) -> Picture:
    caption = "The percentage of the rankings that put each item at each rank."
    if data.has_unranked and data.unranked == "below":
        caption += " What a row lacks of 100 is the share that leaves the item out."
    elif data.has_unranked:
        caption += " Only rankings that list the item count, and ranks are within each list."
    if data.has_ties:
        caption += " Tied items share their places equally."
    draw = partial(plots.rank_heatmap, data, items=items)
    return Picture("observed-ranks", "Observed ranks", caption, draw)


def data_section(analysis: Analysis) -> list[Part]:
    """Return how the data were read, and how each item fared."""
    data, summary = analysis.data, analysis.description
    if analysis.task:  # the leaderboard has the counts, and ranks within small sets say little
        return [" ".join(map(printable, data.notes))] if data.notes else []
    about = [str(summary.blocks()[0]), *map(printable, data.notes)]
    if data.sampling_weights is not None:
        about.append("Amounts are sampling weights, rescaled to mean 1.")
    parts: list[Part] = []
    if isinstance(data, Rankings):
        about += [_UNRANKED[data.unranked]] if data.has_unranked and data.unranked else []
        if len(data.items) <= PLOTTED_ITEMS:
            parts.append(_heat_map(data, analysis.order or None))
    columns: dict[str, list[str]] = {"Item": named(summary.table["item"])}
    for key, values in summary.table.drop(columns="item").items():
        if key in ("mean_rank", "win_share"):
            columns[key.replace("_", " ").capitalize()] = numbers(values)
        elif key not in ("ties", "both_bad") or values.any():
            columns[key.replace("_", " ").capitalize()] = amounts(values)
    caption = "First places are those held alone."
    if not isinstance(data, Rankings):
        caption = "The win share leaves out ties, and ignores how strong the opponents were."
    table = Listing("counts", "Counts by item", caption, columns, summary.table)
    return [" ".join(about), *parts, table]
