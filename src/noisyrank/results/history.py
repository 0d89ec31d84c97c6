"""Strengths that change, as a result holds them: the standing, each path, and the last state."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from noisyrank import parallel
from noisyrank.choice.forecast import State
from noisyrank.choice.formula_problem import FormulaProblem
from noisyrank.choice.terms.drift import Paths, Period, drift_of
from noisyrank.choice.terms.term import Coding
from noisyrank.data.arrays import Array, Seed, members
from noisyrank.errors import NoisyRankError
from noisyrank.inference.covariance import Covariance, SparseCovariance
from noisyrank.inference.estimates import Estimates
from noisyrank.inference.fit import Fitted
from noisyrank.inference.layout import Block, Layout, one_set
from noisyrank.inference.problem import Maximum
from noisyrank.inference.resample import too_few
from noisyrank.inference.selected import SelectedCovariance
from noisyrank.inference.smoothing import Smoothed

STANDING = "standing"
_FORMED = 1000  # the most parameters whose covariance a result holds as a dense matrix


@dataclass(frozen=True, eq=False)
class History:
    """Each item's strength at each time at which it played, in order of item and time.

    `se` is the error of its gap to the origin of the standing: the mean, or the reference.
    """

    item: Array
    time: Array
    strength: Array  # without any features of the item
    added: Array  # by those features
    se: Array
    played: Array  # False for a point that was only added to the path
    origin: float  # the strength that has the score 0

    @property
    def has_features(self) -> bool:
        return bool(self.added.any())

    def between(self, items: Array, times: Array) -> Array:
        """Return the items' strengths at any times, or NaN for an unknown item."""
        codes, names = pd.factorize(self.item)
        asked = pd.Index(names).get_indexer(items)
        found = np.full(len(items), np.nan)
        for rows, path in zip(members(asked + 1)[1:], members(codes), strict=False):
            found[rows] = np.interp(times[rows], self.time[path], self.strength[path])
        return found

    def continued(self, state: State, estimates: Estimates) -> History:
        """Return the paths with the points that a state has been through, up to its standing."""
        items, strengths = np.array(state.items, dtype=object), state.belief.mean[state.strengths]
        errors = estimates.intervals(estimates.basis[:, : len(items)])[1]
        points = [*state.points, (state.time, np.arange(len(items)), strengths, errors)]
        columns = ["item", "time", "strength", "se", "played"]
        table = pd.DataFrame({name: getattr(self, name) for name in columns})
        later = [
            (items[codes], np.full(len(codes), time), *figures, np.full(len(codes), number > 1))
            for number, (time, codes, *figures) in zip(
                range(len(points), 0, -1), points, strict=True
            )
        ]
        added = dict(zip(columns, map(np.concatenate, zip(*later, strict=True)), strict=True))
        grouped = pd.concat([table[table["played"]], pd.DataFrame(added)]).groupby(columns[:2])
        table = grouped.agg({"strength": "last", "se": "last", "played": "any"}).reset_index()
        anchors = items == estimates.reference
        origin = strengths[anchors].mean() if anchors.any() else strengths.mean()
        arrays = {name: table[name].to_numpy() for name in columns}
        return History(**arrays, added=np.zeros(len(table)), origin=float(origin))

    def table(self, period: Period, stretch: float, shift: float, quantile: float) -> pd.DataFrame:
        """Return the paths with their bands, on the scale ``shift + stretch * score``."""
        score, se = shift + stretch * (self.strength + self.added - self.origin), stretch * self.se
        bounds = {"lower": score - quantile * se, "upper": score + quantile * se}
        columns = {"item": self.item, "time": written(self.time, period), "score": score, "se": se}
        return pd.DataFrame(columns | bounds)

    def last_played(self, period: Period) -> pd.Series:
        """Return when each item last played, by the time of the standing."""
        rows = self.played & (self.time <= period.at)
        last = pd.Series(self.time[rows]).groupby(self.item[rows]).max()
        return pd.Series(written(last.to_numpy(), period), last.index)


def written(times: Array, period: Period) -> Array:
    """Return times as a table holds them: dates as text, and numbers as they are."""
    if not period.dates:
        return times if (times % 1).any() or np.abs(times).max() > 2**53 else times.astype(np.int64)
    distinct, codes = np.unique(times, return_inverse=True)
    return np.array([period.clock.text(time) for time in distinct], dtype=object)[codes]


def standing_block(items: Any) -> Block:
    return Block(STANDING, tuple(items), sets=one_set(len(items)), scores=True)


def restated(
    estimates: Estimates, errors: SelectedCovariance | None, layout: Layout, matrix: Any
) -> Estimates:
    """Return the estimates of ``matrix @ x``, which the layout describes."""
    found: Covariance | None = errors and errors.mapped(matrix)
    if found and layout.size <= _FORMED and (dense := found.among(np.arange(layout.size))):
        centred = tuple(layout.centred(layout.centred(way).T) for way in dense.matrices)
        found = replace(dense, matrices=centred)
    values = layout.centred(matrix @ estimates.values)
    return replace(estimates, layout=layout, values=values, covariance=found, draws=None)


def at_one_time(
    best: Maximum, fitted: Fitted, coding: Coding, reference: str | None
) -> tuple[Fitted, History]:
    """Return the fit with the standing first, and with only the last point of each path."""
    problem, estimates, drift = best.problem, fitted.estimates, drift_of(coding)
    assert isinstance(problem, FormulaProblem) and drift is not None
    paths = next(part.columns for part in problem.parts if isinstance(part.columns, Paths))
    place, period = problem.layout.find(drift.label), paths.period
    assert place is not None
    strengths, names = np.arange(place.start, place.stop, 2), paths.names_of_items[paths.item]
    standing, last = paths.time == period.at, paths.time == period.last
    if not standing.any():
        first = period.clock.text(paths.time.min())
        raise NoisyRankError(f"--at is before the first time in the data, which is {first}.")
    blocks, entries = [standing_block(names[standing])], [strengths[standing]]
    for block, at in problem.layout:
        if block.name != drift.label:
            blocks.append(block)
            entries.append(np.arange(at.start, at.stop))
            continue
        state = replace(block, items=tuple(names[last]))
        blocks += [state, replace(state, name=drift.walks)]
        entries += [strengths[last], strengths[last] + 1]
    layout, kept = Layout(blocks), np.concatenate(entries)
    matrix = sparse.eye_array(problem.layout.size, format="csr")[kept]
    values, added = estimates.values[strengths], np.zeros(len(strengths))
    if features := [part for part in problem.of_items if part.term is not drift]:
        items, means = problem.utilities(features)
        rows = pd.Index(items).get_indexer(names)
        added = (means @ estimates.values)[rows]
        matrix += sparse.eye_array(layout.size, standing.sum()) @ means[rows[standing]]
    anchors = standing & (names == reference) if reference in blocks[0].items else standing
    se, errors = np.full(len(values), np.nan), None
    if isinstance(estimates.covariance, SparseCovariance):
        smoothed = Smoothed(estimates.covariance, problem, estimates.values)
        origin = np.bincount(strengths, anchors / anchors.sum(), problem.layout.size)
        se, errors = np.sqrt(smoothed.variances(strengths, origin)), smoothed.among(np.unique(kept))
    estimates = restated(estimates, errors, layout, matrix)
    shown = replace(estimates, reference=reference)
    se[standing] = shown.intervals(shown.basis[:, : standing.sum()])[1]
    played = np.zeros(len(values), dtype=bool)
    played[paths.used() // 2] = True
    zero = float((values + added)[anchors].mean())
    history = History(names, paths.time, values, added, se, played, zero)
    return replace(fitted, estimates=estimates), history


def with_draws(fitted: Fitted, count: int, rng: Seed) -> Fitted:
    """Add replicates from the covariance. Resampling would not show the doubt of a prior."""
    if not count:
        return fitted
    drawn = fitted.estimates.normal_draws(count, parallel.generator(rng))
    if drawn is None:
        return fitted.warned("There is no bootstrap: the covariance is unknown, or too large.")
    return replace(fitted, replicates=drawn).warned(*too_few(count))


def about(coding: Coding, sds: dict[str, float]) -> str:
    """Return what the learned numbers of a drift mean."""
    drift: Any = drift_of(coding)
    period, motion = drift.period(coding), drift.motion(sds)
    unit = "days" if period.dates else f"units of {drift.column!r}"
    return (
        f"On the log scale, an item's lasting strength wanders by {motion.walk:.2g} over "
        f"{period.length:,.6g} {unit}, from a start that differs by {motion.start:.2g}. Its form "
        f"adds {motion.form:.2g}, and half of that fades in "
        f"{float(f'{np.log(2) * motion.memory * period.length:.2g}'):,g} {unit}. The memory is a "
        "share of the whole period."
    )
