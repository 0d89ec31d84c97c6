"""Each pair's observed preference against the one that a model gives it."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from noisyrank.data.comparisons import Comparisons
from noisyrank.data.rankings import Rankings
from noisyrank.report.analysis.observed import needs_simulation, pair_shares
from noisyrank.report.canvas import (
    COLOURS,
    GREY,
    MARKERS,
    canvas,
    label,
    legend,
    literal,
    percent,
    taken,
)
from noisyrank.results.fit import RankingFit
from noisyrank.results.group_scores import GroupScores
from noisyrank.results.scores import Scores

_NAMED = 3
_MOST_AS_SHAPES = 1000  # more points than this become one image in a vector file


def pairwise_preferences(
    result: RankingFit | Scores | GroupScores,
    ax: Axes | None = None,
    *,
    data: Rankings | Comparisons | None = None,
) -> Axes:
    """Plot how often the favoured item of each pair wins, observed against fitted.

    A point's area grows with the number of times that its pair was ordered. The three pairs that
    are furthest from the diagonal, for that number, are named.

    Parameters
    ----------
    result : Fit, or the result of ``rank``
        For top-k or tied rankings, the fitted shares are simulated with the same lengths and ties,
        so that both axes count only the rankings that order the pair.
    ax : Axes, optional
    data : Comparisons or Rankings
        What was given to ``rank``. A tie counts as half a win if it did there.
    """
    kinds = RankingFit | Scores | GroupScores
    taken("pairwise_preferences", "the result of fit or rank", result, kinds)
    table = pair_shares(result, data)
    fitted, observed = table["fitted"], table["observed"]
    ax = canvas(ax, 5.6, 4.8)
    ax.axline((0.5, 0.5), slope=1, color=GREY, linewidth=0.8, zorder=0)
    largest = float(np.clip(2000 / np.sqrt(1 + len(table)) - 20, 6, 60))
    areas = 3 + largest * table["n"] / table["n"].max()
    ax.scatter(
        fitted, observed, areas, COLOURS[0], alpha=0.8 if len(table) < 100 else 0.45, linewidths=0,
        rasterized=len(table) > _MOST_AS_SHAPES,
    )  # fmt: skip
    misfit = (
        (observed - fitted).abs() * table["n"] / np.sqrt(table["n"] * fitted * (1 - fitted) + 1)
    )
    worst = table.loc[misfit.nlargest(_NAMED).index]
    ring: dict[str, Any] = {"ls": "none", "ms": 11, "fillstyle": "none", "color": COLOURS[1]}
    handles, names = [], []
    for pair, marker in zip(worst.itertuples(), MARKERS, strict=False):
        handles += ax.plot(pair.fitted, pair.observed, marker=marker, **ring)
        one, other = label(pair.item, 30, 1), label(pair.other, 30, 1)
        names.append(one + (" over " if len(one + other) < 36 else "\nover ") + other)
    if handles:
        legend(ax, handles, names)
    ax.margins(0.06)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(percent)
    ax.locator_params(nbins=6, steps=[1, 2, 5, 10])
    simulated = isinstance(result, RankingFit) and (
        needs_simulation(result.data) or result.distribution.marginals().standard_error > 0
    )
    ax.set(xlabel="fitted share of wins" + (" (simulated)" if simulated else ""))
    ax.set(ylabel="observed share of wins")
    return literal(ax)
