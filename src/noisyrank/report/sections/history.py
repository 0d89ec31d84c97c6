"""Strengths that change: when the standing holds, and how it came about."""

from __future__ import annotations

from functools import partial

from noisyrank.choice.terms.drift import period_of
from noisyrank.report.analysis.analysis import Analysis
from noisyrank.report.blocks import Listing, Part, Picture, Words
from noisyrank.report.plots.history_plot import IN_COLOUR, history
from noisyrank.report.wording import name
from noisyrank.results.history import about


def history_finding(analysis: Analysis) -> str:
    """Return the time of the standing, and the items that have moved most."""
    scores = analysis.scores
    if scores.paths is None:
        return ""
    period = period_of(scores.coding)
    text = f"Strengths may change, and the scores are those at {period.clock.text(period.at)}."
    ends = scores.history.groupby("item")[["score", "se"]].agg(["first", "last"])
    moves = ends["score", "last"] - ends["score", "first"]
    clear = moves.abs() > scores.estimates.quantile * ends["se"].sum(axis=1)
    for verb, sizes in (("risen", moves), ("fallen", -moves)):
        if len(moved := sizes[clear & (sizes > 0)]):
            text += f" Of those that have clearly {verb}, {name(moved.idxmax())} has moved most."
    return text if clear.any() else f"{text} No item ends clearly above or below its start."


def history_section(analysis: Analysis) -> list[Part]:
    """Return the figure of the paths, and their table for export."""
    scores = analysis.scores
    if scores.paths is None:
        return []
    caption = (
        f"The best {min(IN_COLOUR, len(scores.consensus))} are in colour, with their "
        f"{scores.estimates.percent} bands. Each point uses the results before and after it."
    )
    table = scores.history
    cells = {heading: list(map(str, table[heading])) for heading in table}
    cells |= {heading: Words(cells[heading]) for heading in ("item", "time")}
    return [
        about(scores.coding, scores.sds),
        Picture("history", "Scores over time", caption, partial(history, scores)),
        Listing("history", "", "", cells, table),
    ]
