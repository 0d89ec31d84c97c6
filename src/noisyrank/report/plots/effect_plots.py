"""What a formula found: the curves of smooth terms, and the slopes of a ranking model."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from noisyrank.report.canvas import (
    COLOURS,
    GREY,
    WIDTH,
    NameAxis,
    banded,
    canvas,
    label,
    legend,
    literal,
    wrong_input,
)

_MOST_PANELS, _MOST_CURVES, _MOST_SLOPES, _ACROSS = 9, len(COLOURS), 30, 3
_PANEL_INCHES = 2.4


def effects(result: Any, ax: Axes | None = None) -> Axes:
    """Draw the curves of a fit's smooth terms, and the slopes of a ranking model's plain terms.

    Of many, the curves that swing most and the clearest slopes are drawn. Bands and bars are
    intervals. Returns the first of the axes.

    Parameters
    ----------
    result : result of `fit` with a formula, or of `rank` with a smooth term
    ax : Axes, optional
        The space that the panels divide.
    """
    curves = getattr(result, "curves", pd.DataFrame())
    slopes = result.coefficients if hasattr(result, "findings") else pd.DataFrame()
    if not len(curves) and not len(slopes):
        raise wrong_input("effects", "a fit with a formula, or one with a smooth term", result)
    panels = _panels(curves) if len(curves) else []
    across, down = min(len(panels), _ACROSS) or 1, -(-len(panels) // _ACROSS)
    heights = [_PANEL_INCHES] * down
    if len(slopes):
        slopes = slopes.loc[slopes["p_value"].fillna(1).nsmallest(_MOST_SLOPES).index].sort_index()
        names = NameAxis([_slope_name(row) for row in slopes.itertuples()], ax)
        heights.append(names.height + 0.8)
    whole = canvas(ax, WIDTH * (1.4 if across == _ACROSS else 1), sum(heights) + 0.8)
    figure, space = whole.figure, whole.get_subplotspec()
    assert space is not None
    grid = space.subgridspec(len(heights), across, height_ratios=heights)
    whole.remove()
    axes = [figure.add_subplot(grid[divmod(k, across)]) for k in range(len(panels))]
    for k, (panel, points) in enumerate(zip(axes, panels, strict=True)):
        _draw_curves(panel, points, k == 0 or set(points["curve"]) != set(panels[k - 1]["curve"]))
    if len(slopes):
        axes.append(figure.add_subplot(grid[-1, :]))
        _draw_slopes(axes[-1], slopes, names)
    for panel in axes:
        literal(panel).spines[["top", "right"]].set_visible(False)
    return axes[0]


def _panels(curves: pd.DataFrame) -> list[pd.DataFrame]:
    if "group" in curves:
        curves = curves.assign(
            curve=(curves["group"].astype(str) + " " + curves["curve"]).str.strip()
        )
    swings = curves.groupby(["term", "column", "curve"], sort=False)["estimate"].transform(np.ptp)
    widest = swings.groupby(curves["curve"]).max().nlargest(_MOST_CURVES).index
    kept = curves.assign(swing=swings)[curves["curve"].isin(widest)]
    panels = [points for _, points in kept.groupby(["term", "column"], sort=False)]
    return sorted(panels, key=lambda points: -points["swing"].max())[:_MOST_PANELS]


def _draw_curves(ax: Axes, points: pd.DataFrame, keyed: bool) -> None:
    curves = dict(list(points.groupby("curve", sort=False)))
    for series, curve in enumerate(curves.values()):
        banded(ax, curve["at"], curve["estimate"], curve, series, markevery=10, ms=4)
    if keyed and any(curves):
        legend(ax, list(ax.lines), [label(name, 20, 1) for name in curves], 2, loc="best")
    ax.axhline(0, color=GREY, linewidth=0.6)
    ax.set_xlabel(label(points["column"].iloc[0]), parse_math=False)
    ax.set_ylabel("effect, on the log scale")


def _slope_name(row: Any) -> str:
    joint = " with " if row.part == "affinities" else " over "
    items = joint.join(name for name in (row.item, row.other) if isinstance(name, str))
    return f"{row.column}: {items or row.part}"


def _draw_slopes(ax: Axes, slopes: pd.DataFrame, names: NameAxis) -> None:
    rows, clear = np.arange(len(slopes)), slopes["lower"] * slopes["upper"] > 0
    colours, scale = np.where(clear, COLOURS[0], GREY).tolist(), slopes["column_sd"]
    ax.hlines(rows, slopes["lower"] * scale, slopes["upper"] * scale, colours)
    fills = np.where(clear, COLOURS[0], "white")
    ax.scatter(slopes["estimate"] * scale, rows, 18, fills, edgecolors=colours, zorder=3)
    ax.axvline(0, color=GREY, linewidth=0.6)
    names.draw(ax)
    ax.set_xlabel("effect of a category, or of one standard deviation")
