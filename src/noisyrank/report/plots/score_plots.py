"""Plots with one row per item or model: a point, and its interval."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from noisyrank.assess.compare.verdicts import ModelComparison
from noisyrank.errors import NoisyRankError, check_whole, choose, listing
from noisyrank.inference.bootstrap import Bootstrap
from noisyrank.rankings.families.mixture import Mixture
from noisyrank.rankings.families.plackett_luce import PlackettLuce
from noisyrank.report.canvas import (
    GREY,
    is_narrow,
    label,
    legend,
    literal,
    percent,
    row_canvas,
    style,
    taken,
    wrong_input,
)
from noisyrank.results.fit import RankingFit
from noisyrank.results.group_scores import GroupScores
from noisyrank.results.scores import Scores

MOST_SERIES = 6
_VERDICTS = {"best": "best", "tie": "can't be told from the best", "worse": "worse"}
_Z = 1.96


def _points(ax: Axes, table: pd.DataFrame, heights: Any, series: int = 0) -> Any:
    """Draw ``score`` with a line from ``lower`` to ``upper``; without those, a hollow marker."""
    marks, heights = style(series), np.asarray(heights, dtype=float)
    bounded = (table["lower"].notna() & table["upper"].notna()).to_numpy()
    known = table[bounded]
    ax.hlines(heights[bounded], known["lower"], known["upper"], marks["color"], linewidth=1.6)
    marks |= {"linestyle": "none", "markersize": 5}
    if not bounded.all():
        ax.plot(table["score"][~bounded], heights[~bounded], markerfacecolor="white", **marks)
    return ax.plot(known["score"], heights[bounded], **marks)[0]


def side_by_side(
    tables: Mapping[str, pd.DataFrame], items: list[str], unit: str, ax: Axes | None, level: float
) -> Axes:
    """Plot the `items` of tables of ``item``, ``score``, ``lower`` and ``upper``, by series."""
    count, rows, handles = len(tables), pd.Index(items), []
    room = (1.0 + 0.2 * count, 0.13 * (count + 1) * len(items)) if count > 1 else (0.9, 0.0)
    ax = row_canvas(items, ax, *room)
    for series, table in enumerate(table[table["item"].isin(rows)] for table in tables.values()):
        heights = rows.get_indexer(table["item"]) + 0.7 * ((series + 0.5) / count - 0.5)
        handles.append(_points(ax, table, heights, series))
    if count > 1:
        legend(ax, handles, [label(name, 28, 2) for name in tables])
    if any(table["lower"].notna().any() for table in tables.values()):
        unit += (",\nwith" if is_narrow(ax) else ", with") + f" {percent(level)} interval"
    ax.set_xlabel(unit)
    return literal(ax)


def _first(items: Any, top: int | None) -> list[str]:
    return list(items)[: None if top is None else check_whole("top", top, 1)]


def intervals(
    table: pd.DataFrame, unit: str, ax: Axes | None, top: int | None = None, level: float = 0.95
) -> Axes:
    """Plot one table as `side_by_side` does. Any ``component`` is set off by a line."""
    table = table.head(len(items := _first(table["item"], top)))
    ax = side_by_side({"": table}, items, unit, ax, level)
    if "component" in table and table["component"].nunique() > 1:
        for row in np.flatnonzero(np.diff(table["component"])):
            ax.axhline(row + 0.5, color=GREY, linestyle="--", linewidth=0.8)
        ax.set_xlabel(f"{ax.get_xlabel()}\n(not comparable across a dashed line)")
    return ax


def _by_group(result: Scores, ax: Axes | None, top: int | None) -> Axes:
    if (count := len(result.groups)) > MOST_SERIES:
        raise NoisyRankError(
            f"plots.scores shows up to {MOST_SERIES} groups, and there are {count:,}. Pass one, as "
            "in result.group(name), or use plots.hierarchies."
        )
    means = result.table.groupby("item", sort=False)["score"].mean()
    items = _first(means.sort_values(ascending=False, kind="stable").index, top)
    tables = {group: fit.table for group, fit in result.fits.items()}
    ax = side_by_side(tables, items, result.groups[0].scale.unit, ax, result.level)
    if result.table["component"].max() > 1:
        ax.set_xlabel(f"{ax.get_xlabel()}\n(some items are not linked by comparisons)")
    return ax


def scores(
    result: Scores | GroupScores | RankingFit, ax: Axes | None = None, *, top: int | None = None
) -> Axes:
    """Plot each item's score with its interval. A hollow marker has no interval.

    Parameters
    ----------
    result : result of ``rank``, one of its groups, or a Plackett-Luce fit
        Up to six groups are drawn side by side.
    ax : Axes, optional
    top : int, optional
        Show only this many items, from the best.
    """
    if isinstance(result, Scores):
        if len(result.groups) > 1:
            return _by_group(result, ax, top)
        result = result.group()
    if isinstance(result, GroupScores):
        return intervals(result.table, result.scale.unit, ax, top, result.settings.level)
    if isinstance(result, RankingFit) and isinstance(result.distribution, PlackettLuce):
        table = result.summary().rename(columns={"estimate": "score"})
        return intervals(table, "log-worth", ax, top, result.estimates.level)
    raise wrong_input("scores", "the result of rank or a plackett-luce fit", result)


def rank_intervals(
    result: Scores | GroupScores | RankingFit, ax: Axes | None = None, *, top: int | None = None
) -> Axes:
    """Plot each item's rank with its bootstrap interval.

    `result` comes from ``rank`` or ``fit`` with ``bootstrap=``. The rest is as in `scores`.
    """
    source: object = result.group() if isinstance(result, Scores) else result
    source = source.bootstrap if isinstance(source, RankingFit) else source
    if not isinstance(source, GroupScores | Bootstrap) or source.table["rank_lower"].isna().all():
        raise NoisyRankError(
            "plots.rank_intervals takes the result of rank or fit with a bootstrap: pass "
            "bootstrap=1000 to them."
        )
    level = result.level if isinstance(result, Scores) else result.estimates.level
    return ranks(source.table, ax, top, level)


def ranks(own: pd.DataFrame, ax: Axes | None, top: int | None, level: float) -> Axes:
    """Plot a table of ``item``, ``rank``, ``rank_lower`` and ``rank_upper``."""
    table = own.assign(score=own["rank"], lower=own["rank_lower"], upper=own["rank_upper"])
    ax = intervals(table, "rank", ax, top, level)
    _rank_axis(ax, table.head(top or len(table))["upper"].max())
    return ax


def _rank_axis(ax: Axes, last: int) -> None:
    ticks = MaxNLocator(6, integer=True).tick_values(1, last)
    ax.set_xticks([1, *(tick for tick in ticks if max(1, last / 10) < tick <= last)])
    ax.set_xlim(1 - max(0.4, last / 40), last + max(0.4, last / 40))


def model_comparison(
    comparison: ModelComparison, ax: Axes | None = None, *, file: str | None = None
) -> Axes:
    """Plot each model's distance from the best, with 1.96 standard errors on each side.

    Models whose likelihood is unreliable are named but not drawn. `file` picks one of several
    data sets.
    """
    taken("model_comparison", "the result of compare", comparison, ModelComparison)
    files, table = list(comparison.fits), comparison.table
    if file is None and len(files) > 1:
        raise NoisyRankError(f"Say with file= which data set to plot: {listing(files)}.")
    table = table[table["file"] == choose("file", file or files[0], files)].reset_index(drop=True)
    reach = _Z * table["difference_se"].fillna(0)
    gap = table["difference"]
    table = table.assign(score=gap, lower=gap - reach, upper=gap + reach)
    unreliable = np.where(table["verdict"] == "unreliable", " (unreliable)", "")
    ax = row_canvas(list(table["model"] + unreliable), ax, 1.3)
    ax.axvline(0, color=GREY, linewidth=0.8)
    drawn = {}
    for series, (verdict, text) in zip((1, 2, 0), _VERDICTS.items(), strict=True):
        if len(own := table[table["verdict"] == verdict]):
            drawn[text] = _points(ax, own, own.index, series)
    ax.xaxis.set_major_locator(MaxNLocator(4 if is_narrow(ax) else 7))
    if comparison.criterion == "bic":  # its verdicts carry no sampling error
        ax.set_xlabel("BIC, less the best\n(lower is better)")
    else:
        ax.set_xlabel("held-out log-likelihood\nper ranking, less the best")
        if drawn:
            legend(ax, list(drawn.values()), list(drawn), 1 if is_narrow(ax) else 3)
    return literal(ax)


def mixture_profiles(mixture: RankingFit | Mixture, ax: Axes | None = None) -> Axes:
    """Plot each item's expected rank in each component of a mixture, or of its fit."""
    model = taken("mixture_profiles", "a mixture, fitted with components=", mixture, Mixture)
    return profiles(model, ax, "component")


def profiles(model: Mixture, ax: Axes | None, part: str) -> Axes:
    """Plot a mixture's expected ranks, and call each of its components a `part`."""
    places = np.arange(1, len(model.items) + 1)
    means = np.array([part.marginals().ranks @ places for part in model.components])
    order = np.argsort(means[model.shares.argmax()], kind="stable")
    ax = row_canvas([model.items[item] for item in order], ax, 0.9 + 0.2 * len(means))
    handles = [
        ax.plot(own[order], places - 1, linewidth=0.7, markersize=6, **style(series))[0]
        for series, own in enumerate(means)
    ]
    _rank_axis(ax, len(places))
    ax.set_xlabel("expected rank (1 is best)")
    names = [f"{part} {i}: {share:.1%}" for i, share in enumerate(model.shares, 1)]
    legend(ax, handles, names)
    return literal(ax)
