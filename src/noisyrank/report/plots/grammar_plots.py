"""Plots of hierarchies and of learning. Each takes and returns Matplotlib axes."""

from __future__ import annotations

import itertools
from collections.abc import Iterable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from noisyrank.grammar import Learning
from noisyrank.report.canvas import COLOURS, canvas, label, legend, literal, row_canvas, taken
from noisyrank.results.scores import Scores

_DASHES = ("-", "--", ":", "-.")
_PANELS_ACROSS = 5


def hierarchies(result: Scores, ax: Axes | None = None) -> Axes:
    """Plot each group's score of each item as a dot, with the median or the population's mean."""
    taken("hierarchies", "the result of rank", result, Scores)
    table, population = result.table.dropna(subset="score"), result.population
    centres = table.groupby("item")["score"].median().sort_values(ascending=False)
    if population is not None:
        centres = pd.Series(population.mean)
    ax = row_canvas(list(centres.index), ax, 1.4, 0.45 * min(len(centres), 12), guides=False)
    rows = table["item"].map({name: row for row, name in enumerate(centres.index)})
    if result.by is not None and len(result.groups) > 1:  # a group keeps its offset in every row
        rows = rows + 0.5 * (pd.factorize(table["group"])[0] / (len(result.groups) - 1) - 0.5)
    who = label(f"one {result.by or 'group'}")
    ax.scatter(table["score"], rows, s=14, color=COLOURS[0], alpha=0.6, linewidths=0, label=who)
    ax.vlines(
        centres, np.arange(len(centres)) - 0.38, np.arange(len(centres)) + 0.38,
        color=COLOURS[1], linewidth=2, label="population mean" if population else "median",
    )  # fmt: skip
    ax.set_xlabel(result.groups[0].scale.unit)
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, frameon=False)
    return literal(ax)


def learning_paths(learning: Learning, ax: Axes | None = None, *, log: bool = False) -> Axes:
    """Plot each constraint's weight against the number of data seen, on a log axis with `log`."""
    path = taken("learning_paths", "the result of grammar.learn", learning, Learning).path
    names = path.iloc[-1].sort_values(ascending=False).index
    ax = canvas(ax, 8, max(4.0, 0.6 + 0.22 * len(names)))
    styles = itertools.cycle(itertools.product(_DASHES, COLOURS))
    lines = [
        ax.plot(path.index, path[name], color=colour, linestyle=dash, linewidth=1.2)[0]
        for name, (dash, colour) in zip(names, styles, strict=False)
    ]
    if log:
        ax.set_xscale("symlog", linthresh=1, linscale=0.3)
    else:
        ax.locator_params("x", nbins=4)
    ax.set(xlim=(0, path.index[-1]), xlabel="learning data", ylabel="ranking value or weight")
    ax.xaxis.set_major_formatter("{x:,.0f}")
    legend(ax, lines, map(label, names), loc="upper left", bbox_to_anchor=(1, 1))
    return literal(ax)


def method_scatter(
    names: Iterable[str], weights: pd.Series, scores: pd.Series, ax: Axes | None = None
) -> Axes:
    """Plot one participant's scores by some method against the learner's weights."""
    ax = canvas(ax, 3.5, 3.2)
    points = pd.DataFrame({"name": list(names), "x": np.array(weights), "y": np.array(scores)})
    points = points.dropna().sort_values("x")
    ax.plot(points["x"], points["y"], "o-", color=COLOURS[0], linewidth=0.6, markersize=4)
    ax.margins(0.12)
    if points.empty:
        return ax
    # Labels stand in a column at the left, lowest first, so that close points stay legible.
    low, high = ax.get_xlim()
    ax.set_xlim(low - 0.35 * (high - low), high)
    heights = np.linspace(0.16, 0.92, len(points))
    leader = {"arrowstyle": "-", "color": "0.75", "linewidth": 0.5, "relpos": (1, 0.5)}
    leader |= {"patchA": None, "shrinkA": 0, "shrinkB": 0}  # clipping a line is slow
    for point, height in zip(points.itertuples(), heights, strict=True):
        ax.annotate(
            label(point.name, 14), (point.x, point.y), (0.03, height), textcoords="axes fraction",
            va="center", fontsize=8 if len(points) < 12 else 5, arrowprops=leader, parse_math=False,
            zorder=1,
        )  # fmt: skip
    return ax


def participant_panels(scores: pd.DataFrame, method: str, reference: str) -> Figure:
    """Return a figure with a `method_scatter` for each participant in the study's table."""
    people = scores.groupby("participant", sort=False)
    across = min(len(people), _PANELS_ACROSS)
    down = -(-len(people) // across)
    width, height = 0.9 + 2.6 * across, 0.8 + 2.2 * down
    figure = Figure(figsize=(width, height))
    figure.subplots_adjust(0.9 / width, 0.7 / height, 0.99, 1 - 0.35 / height, 0.25, 0.42)
    for place, (person, own) in enumerate(people, 1):
        ax = figure.add_subplot(down, across, place)
        method_scatter(own["constraint"], own[reference], own[method], ax)
        ax.set_title(label(person), fontsize=10, parse_math=False, y=1)
        ax.locator_params(nbins=4)
        ax.tick_params(labelsize=8)
    figure.supxlabel(f"{reference} weight", y=0.1 / height)
    figure.supylabel(f"{method} score", x=0.1 / width)
    return figure
