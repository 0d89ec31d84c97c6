"""The plot of a choice survey's part-worths."""

from __future__ import annotations

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from noisyrank.errors import NoisyRankError
from noisyrank.report.canvas import GREY, taken
from noisyrank.report.plots.score_plots import MOST_SERIES, side_by_side
from noisyrank.results.group_scores import GroupScores
from noisyrank.results.scores import Scores


def _series(result: Scores | GroupScores) -> dict[str, GroupScores]:
    """Return the fits to draw, by their names in the legend."""
    if isinstance(result, Scores):
        if result.by and not result.population:
            return dict(result.fits)
        result = result.population.everyone if result.population else result.group()
    classes = zip(result.components, result.shares.itertuples(), strict=True)
    return {f"class {row.Index} ({row.share:.0%})": part for part, row in classes} or {"": result}


def part_worths(result: Scores | GroupScores, ax: Axes | None = None) -> Axes:
    """Plot each level's part-worth with its interval, for each latent class or group.

    Parameters
    ----------
    result : result of `rank`, with a formula of attributes
    ax : Axes, optional
    """
    fits = _series(taken("part_worths", "a result of rank", result, Scores | GroupScores))
    tables = {
        name: table.assign(item=table["term"] + ": " + table["level"], score=table["estimate"])
        for name, fit in fits.items()
        if len(table := fit.part_worths)
    }
    if not 0 < len(tables) <= MOST_SERIES:
        raise NoisyRankError(
            "plots.part_worths needs a formula of attributes that don't interact, such as "
            f"'brand + price', and at most {MOST_SERIES} classes or groups."
        )
    levels = pd.concat(tables.values()).drop_duplicates("item")
    terms = pd.factorize(levels["term"])[0]
    items = list(levels["item"].iloc[np.argsort(terms, kind="stable")])
    ax = side_by_side(tables, items, "part-worth", ax, result.settings.level)
    ax.axvline(0, color=GREY, linewidth=0.8)
    for row in np.flatnonzero(np.diff(np.sort(terms))):
        ax.axhline(row + 0.5, color=GREY, linewidth=0.5)
    return ax
