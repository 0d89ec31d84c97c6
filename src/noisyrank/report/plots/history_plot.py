"""Strengths over time."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

from noisyrank.errors import choose
from noisyrank.report.canvas import WIDTH, banded, canvas, is_narrow, label, legend, literal, taken
from noisyrank.results.group_scores import GroupScores
from noisyrank.results.scales import SCALES
from noisyrank.results.scores import Scores

IN_COLOUR, _IN_GREY = 5, 45


def history(
    result: Scores | GroupScores, ax: Axes | None = None, *, items: Sequence[str] | None = None
) -> Axes:
    """Plot each item's score over time, from a result of ``rank`` with ``time=``.

    The `items`, by default the five best, have a colour and the band of their interval. The others
    are grey lines.
    """
    taken("history", "a result of rank", result, Scores | GroupScores)
    fit = result.group() if isinstance(result, Scores) else result
    table, order = fit.history, fit.consensus
    dated = table["time"].dtype.kind not in "iuf"
    if dated:
        table = table.assign(time=np.array(table["time"], dtype="datetime64[s]"))
    paths = dict(list(table.groupby("item")))
    named = [choose("item", str(item), paths) for item in items or order[:IN_COLOUR]]
    ax, lines = canvas(ax, WIDTH, 4.0), []
    for item in [item for item in order if item not in named][:_IN_GREY]:
        ax.plot(paths[item]["time"], paths[item]["score"], color="0.75", linewidth=0.7)
    for series, path in enumerate(paths[item] for item in named):
        last = [len(path) - 1]
        lines.append(banded(ax, path["time"], path["score"], path, series, markevery=last))
    if dated:
        ax.xaxis.set_major_locator(ticks := AutoDateLocator(minticks=3, maxticks=8))
        ax.xaxis.set_major_formatter(ConciseDateFormatter(ticks))
    else:
        ax.set_xlabel(label(fit.settings.time), parse_math=False)
    unit = (fit.scale if fit.scale.linear else SCALES["log"]).unit
    ax.set_ylabel(f"{unit}, with {fit.estimates.percent} band")
    legend(ax, lines, [label(item, 20, 1) for item in named], 2 if is_narrow(ax) else 3)
    return literal(ax)
