"""The scales on which scores are shown."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import sparse

from noisyrank.choice.options import IN_POINTS, PERCENT, WIN_RATE, Settings
from noisyrank.choice.rules import RULES
from noisyrank.choice.rules.margin import Margin
from noisyrank.data.arrays import Array
from noisyrank.errors import NoisyRankError
from noisyrank.inference.estimates import Estimates

ELO_CENTRE = 1000.0
ELO_PER_LOG = 400 / np.log(10)
_NUDGE = 1e-5  # of a gap, to get the slope of its win rate


class Scale(NamedTuple):
    """What the scores are called in a sentence, on an axis, and at the head of a column."""

    title: str
    unit: str = "score"
    heading: str = "Score"
    linear: bool = True  # whether a gap is the difference of two scores, and not of log-strengths


SCALES = {
    "log": Scale("log-strengths", "log-strength"),
    "probability": Scale("scores that sum to 1", linear=False),
    PERCENT: Scale("scores that sum to 100", linear=False),
    "elo": Scale("Elo ratings", "Elo rating", "Elo"),
    "jod": Scale(
        "scores in just-objectionable differences (JOD), of which one wins 75% of the time",
        "JOD score",
        "JOD",
    ),
    WIN_RATE: Scale("win rates", "win rate", "Win rate", linear=False),
    IN_POINTS: Scale("scores in points of margin", "points of margin"),
    "weight": Scale("weights that start at 50", "constraint weight", "Weight"),
}


def _between_anchors(scores: Estimates, settings: Settings) -> tuple[Array, float] | None:
    """Return the contrast of the second reference with the first, and the gap asked for it."""
    if settings.second_anchor is None or not scores.layout.size:
        return None
    (name, value), items = settings.second_anchor, list(scores.layout.blocks[0].items)
    if not {name, settings.reference} <= {*items}:
        raise NoisyRankError(f"{settings.reference!r} and {name!r} must both have a score.")
    contrast = np.zeros(scores.layout.size)
    ends = [items.index(name), items.index(settings.reference)]
    contrast[ends], gap = (1.0, -1.0), value - (settings.anchor or 0.0)
    if scores.layout.sets[ends[0]] != scores.layout.sets[ends[1]]:
        raise NoisyRankError(f"No chain of comparisons links {settings.reference!r} and {name!r}.")
    if not contrast @ scores.values * gap > 1e-9 * abs(gap):
        raise NoisyRankError(
            f"The data do not put {settings.reference!r} and {name!r} in the order of their "
            "values, so a scale through both would turn every score round. Choose other references."
        )
    return contrast, gap


def stretch(scores: Estimates, settings: Settings) -> float:
    """Return the factor from the parameters to the scale of differences."""
    if anchors := _between_anchors(scores, settings):
        return float(anchors[1] / (anchors[0] @ scores.values))
    if settings.scale == IN_POINTS and scores.layout.size:
        return Margin().as_fitted(scores.layout).points(scores)
    if settings.scale == "jod":
        return 1 / RULES[settings.method].duels.jod
    return float(ELO_PER_LOG) if settings.scale == "elo" else 1.0


def effects(scores: Estimates, scale: str, contrasts: sparse.csc_array) -> Array:
    """Return the rows estimate, se, lower and upper for contrasts, in log-odds or in points.

    In points a contrast g is ``g / w``. The log of the worth w is the last parameter.
    """
    if scale != IN_POINTS:
        return scores.intervals(contrasts)
    values = contrasts.T @ scores.values
    slopes = sparse.vstack([contrasts[:-1], sparse.csc_array(-values[None])], format="csc")
    return Margin().as_fitted(scores.layout).points(scores) * scores.intervals(slopes, values)


def gaps(scores: Estimates, settings: Settings, contrasts: sparse.csc_array) -> Array:
    """Return the rows estimate, se, lower and upper for contrasts of the scores, on the scale.

    Between two references a contrast is a ratio to theirs, with errors by the delta method.
    """
    if (anchors := _between_anchors(scores, settings)) is None:
        factor = 1.0 if settings.scale == IN_POINTS else stretch(scores, settings)
        return factor * effects(scores, settings.scale, contrasts)
    values = contrasts.T @ scores.values
    ratios = sparse.csc_array(values[None] / (anchors[0] @ scores.values))
    slopes = sparse.csc_array(contrasts - sparse.csc_array(anchors[0][:, None]) @ ratios)
    slopes.data[np.abs(slopes.data) < 1e-12] = 0.0
    return stretch(scores, settings) * scores.intervals(slopes, values)


def origin(scores: Estimates, settings: Settings) -> Array:
    """Return what is added to each score: the reference's value, where it is linked to that."""
    block = scores.layout.blocks[0]
    values = np.full(len(block), ELO_CENTRE if settings.scale == "elo" else 0.0)
    if settings.anchor is not None and settings.reference in block.items:
        sets = scores.layout.sets[: len(block)]
        values[sets == sets[list(block.items).index(str(settings.reference))]] = settings.anchor
    return values


def on_scale(scores: Estimates, settings: Settings, entries: Array) -> Array:
    """Return the rows score, se, lower and upper for some of the items."""
    if settings.total:
        shares = Estimates.shares if settings.by_likelihood else _exponentiated
        return settings.total * shares(scores, entries)
    found = gaps(scores, settings, scores.basis[:, entries])
    if settings.scale == WIN_RATE:
        return _win_rates(scores, settings, entries, found)
    found[[0, 2, 3]] += origin(scores, settings)[entries]
    return found


def _win_rates(scores: Estimates, settings: Settings, entries: Array, leads: Array) -> Array:
    """Return the win rates at the items' `leads` over the reference, and at their intervals' ends.

    An item that no chain of comparisons links to the reference has none.
    """
    rule = RULES[settings.method].duels.as_fitted(scores.layout)
    items = scores.layout.blocks[0].items
    rates = rule.win_rates(leads, scores)
    lower, upper = rule.win_rates(leads[0] + [[-_NUDGE], [_NUDGE]], scores)
    rates[1] = leads[1] * (upper - lower) / (2 * _NUDGE)
    sets = scores.layout.sets[: len(items)]
    linked = np.isin(sets[entries], sets[np.array(items, dtype=object) == settings.reference])
    return np.where(linked, rates, np.nan)


def _exponentiated(scores: Estimates, entries: Array) -> Array:
    """Rank Centrality's values are the logs of shares already, and may be minus infinity."""
    draws = None if scores.draws is None else np.exp(scores.draws)
    shares = Estimates(scores.layout, np.exp(scores.values), None, draws, scores.level)
    return shares.intervals(shares.basis[:, entries])
