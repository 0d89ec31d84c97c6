"""Heat maps: items by ranks, and items by items."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator
from rich.cells import cell_len

from noisyrank.data.arrays import Array
from noisyrank.data.rankings import Rankings
from noisyrank.errors import choose
from noisyrank.rankings.distribution import Distribution
from noisyrank.rankings.families.gcns import Affinity
from noisyrank.rankings.families.stagewise import Stagewise
from noisyrank.report.analysis.observed import observed_ranks
from noisyrank.report.canvas import (
    WIDTH,
    NameAxis,
    canvas,
    is_narrow,
    label,
    literal,
    percent,
    taken,
)
from noisyrank.results.fit import RankingFit

_MOST_WRITTEN = 12  # columns whose cells hold their numbers


def _heat(
    ax: Axes,
    values: Array,
    rows: NameAxis,
    write: Callable[[int, int], str],
    unit: str,
    *,
    signed: bool = False,
) -> None:
    """Draw the cells, a scale, and the text of each cell. Unless `signed`, they are shares."""
    high = float(np.nan_to_num(abs(values)).max()) or 1.0
    palette = colormaps["PuOr" if signed else "Blues"].with_extremes(bad="0.85")
    low = -high if signed else 0
    image = ax.imshow(values, palette, vmin=low, vmax=high, aspect="auto", interpolation="none")
    inches = ax.get_position().height * ax.figure.bbox.height / ax.figure.dpi
    scale = ax.figure.colorbar(
        image, ax=ax, location="top", fraction=0.3 / inches, pad=0.02, label=unit,
        format=None if signed else FuncFormatter(percent),
    )  # fmt: skip
    scale.locator = MaxNLocator(4, symmetric=signed, steps=[1, 2, 5, 10])
    scale.ax.tick_params(labelsize=8)
    ax.spines[:].set_visible(False)
    for row, column in np.argwhere(~np.isnan(values)):
        if text := write(row, column):
            colour = "white" if abs(values[row, column]) > 0.62 * high else "black"
            ax.text(column, row, text, ha="center", va="center", fontsize=8, color=colour)
    rows.draw(ax, guides=False)


def _writable(ax: Axes, columns: int) -> bool:
    return columns <= (7 if is_narrow(ax) else _MOST_WRITTEN)


def _number_columns(ax: Axes, count: int) -> None:
    step = 1 if _writable(ax, count) else 5 * -(-count // (25 if is_narrow(ax) else 50))
    numbers = sorted({1, *range(step, count + 1, step)})
    ax.set_xticks([number - 1 for number in numbers], map(str, numbers))


def _square(names: Sequence[str], ax: Axes | None) -> tuple[Axes, NameAxis, bool]:
    """Return axes with a row and a column for each item, and whether the columns have names."""
    named = len(names) <= _MOST_WRITTEN and max(map(cell_len, names)) <= 12
    rows = NameAxis(names, ax, numbered=not named)
    ax = canvas(ax, max(WIDTH, 2.5 + 0.11 * len(names)), 1.6 + 0.5 * named + rows.height)
    if named:
        ax.set_xticks(
            range(len(names)), map(label, names), rotation=40, ha="right", rotation_mode="anchor",
            fontsize=rows.size, parse_math=False,
        )  # fmt: skip
    else:
        _number_columns(ax, len(names))
    return ax, rows, named


def rank_heatmap(
    source: Rankings | RankingFit | Distribution,
    ax: Axes | None = None,
    *,
    items: Sequence[str] | None = None,
) -> Axes:
    """Plot how often each item holds each rank.

    Parameters
    ----------
    source : Rankings, Fit or Distribution
        Rankings give the observed shares, with tied items sharing their places equally. With
        ``unranked="unknown"`` the shares are of the rankings that list the item. A fit or a
        distribution gives the probabilities in a complete ranking.
    ax : Axes, optional
    items : list of str, optional
        The rows to show, in order. By default all, best first.
    """
    wanted = "rankings, a fit or a distribution"
    if isinstance(
        model := taken("rank_heatmap", wanted, source, Rankings | Distribution), Rankings
    ):
        table, unit = observed_ranks(model), "share of the rankings"
        unit += "" if model.unranked_below() else "\nthat list the item"
    else:
        table, unit = model.rank_probabilities().loc[model.consensus], "probability under the model"
    if items is not None:
        table = table.loc[[choose("item", name, table.index) for name in items]]
    values, rows = table.to_numpy(), NameAxis(list(table.index), ax)
    ax = canvas(ax, WIDTH, 1.6 + rows.height)

    def write(row: int, column: int) -> str:
        text = "<1" if 1e-9 < (share := values[row, column]) < 0.005 else f"{100 * share:.0f}"
        return text if _writable(ax, values.shape[1]) else ""

    _heat(ax, values, rows, write, unit)
    _number_columns(ax, values.shape[1])
    ax.set_xlabel("rank (1 is best)")
    return literal(ax)


def _clear_affinities(fit: RankingFit) -> set[frozenset[str]]:
    table = fit.summary().query("parameter == 'affinity' and (lower > 0 or upper < 0)")
    return set(map(frozenset, zip(table["item"], table["other"], strict=True)))


def affinity_matrix(affinity: RankingFit | Affinity, ax: Axes | None = None) -> Axes:
    """Plot which items are ranked close together (above 0) or far apart, in the affinity model.

    For a fit, a star marks each affinity whose own 95% interval leaves out 0, the mean of all.
    """
    model = taken("affinity_matrix", "the affinity model or its fit", affinity, Affinity)
    names = model.consensus
    order = pd.Index(model.items).get_indexer(names)
    values = pd.DataFrame(model.parameters["affinity"]).to_numpy()[np.ix_(order, order)]
    np.fill_diagonal(values, np.nan)
    ax, rows, named = _square(names, ax)
    clear = _clear_affinities(affinity) if isinstance(affinity, RankingFit) else set()

    def write(row: int, column: int) -> str:
        text = f"{values[row, column]:z.1f}".replace("-", "−") if _writable(ax, len(names)) else ""
        return f"{text}*" if frozenset((names[row], names[column])) in clear else text

    _heat(ax, values, rows, write, "affinity: apart ← 0 → together", signed=True)
    if not named:
        ax.set_xlabel("item, by its number at the left")
    return literal(ax)


def transfers(source: RankingFit | Stagewise, ax: Axes | None = None) -> Axes:
    """Plot the chance of each second choice (column) after each first choice (row).

    `source` is a fit of ``contextual`` or ``sequential``, or its distribution. The commonest first
    choices come first.
    """
    model = taken("transfers", "a fit of contextual or sequential", source, Stagewise)
    names = list(model.first_probabilities().sort_values(ascending=False, kind="stable").index)
    values = model.transfer_probabilities().loc[names, names].to_numpy(copy=True)
    np.fill_diagonal(values, np.nan)
    ax, rows, named = _square(names, ax)

    def write(row: int, column: int) -> str:
        return f"{values[row, column]:.0%}" if _writable(ax, len(names)) else ""

    _heat(ax, values, rows, write, "chance of coming second")
    ax.set_xlabel("second choice" if named else "second choice, by its number at the left")
    ax.set_ylabel("first choice")
    return literal(ax)
