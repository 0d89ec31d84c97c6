"""Chances at later times, from strengths that drift. Each time's results can then be learned."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from noisyrank.choice.formula.alternatives import Alternatives
from noisyrank.choice.predict import NEVER, Averaging, Parameters, unknown
from noisyrank.choice.rules.rule import Method, Rule
from noisyrank.choice.terms.drift import drift_of
from noisyrank.choice.terms.term import Coding
from noisyrank.data.arrays import Array, members
from noisyrank.inference.belief import Belief
from noisyrank.inference.layout import Block, Layout
from noisyrank.inference.problem import Problem

_FORMED = 1000  # the most parameters whose whole covariance is followed
_PREDICTORS = 256  # that are taken at once
_NODES, _DRAWS = 21, 500  # of a duel's gap; of a set's utilities, and as many mirrored

Past = Callable[[Array, Array], Array]
"""From items and earlier times to their strengths."""


class _News(Problem):
    """Some observations whose predictors are ``centre + design @ z``."""

    analytic = newton = True

    def __init__(
        self, rule: Rule, outcomes: Array, weights: Array, centre: Array, design: Array, root: Array
    ) -> None:
        self.layout, self.weights = Layout([Block("z", [""] * root.shape[1])]), weights
        self._rule, self._outcomes = rule, outcomes
        self._centre, self._design = centre, design @ root

    def logs(self, x: Array) -> Array:
        return self._rule.evaluate(self._centre + self._design @ x, self._outcomes)[0]

    def objective(self, x: Array) -> tuple[float, Array]:
        logs, slopes = self._rule.evaluate(self._centre + self._design @ x, self._outcomes)
        gradient = np.tensordot(self.weights[:, None] * slopes, self._design)
        return float(self.weights @ logs), gradient

    def information(self, x: Array) -> Array:
        bends = self._rule.information(self._centre + self._design @ x, self._outcomes)
        weighted = self.weights[:, None, None] * bends @ self._design
        return np.tensordot(self._design, weighted, ([0, 1], [0, 1]))


class State:
    """One group's parameters as time goes on. New items and levels come from their population.

    Attributes
    ----------
    points : list
        Each time that was learned, its items, and their strengths with errors.
    """

    def __init__(
        self, known: Parameters, new: dict[str, list[tuple[str, ...]]], coding: Coding
    ) -> None:
        drift: Any = drift_of(coding)
        period, terms = drift.period(coding), {term.label: term for term in coding.terms}
        self.time, self._length = period.last, period.length
        self._motion = drift.motion(known.spreads)
        new = new | {drift.walks: new.get(drift.label, [])}
        self.layout = Layout(_longer(b, new.get(b.name, [])) for b in known.layout.blocks)
        size, old = self.layout.size, []
        fresh = np.zeros(size)
        for (block, place), before in zip(self.layout, known.layout.blocks, strict=True):
            old.append(place.start + np.arange(len(before)))
            if len(block) > len(before) and block.term != drift.label:
                fresh[old[-1][-1] + 1 : place.stop] = terms[block.name].unseen(known.spreads)
        self.strengths, self._walks = (
            np.arange(size)[self.layout.find(name)] for name in (drift.label, drift.walks)
        )
        self.items = next(b.items for b in self.layout.blocks if b.name == drift.label)
        placing = sparse.eye_array(size, format="csc")[:, np.concatenate(old)]
        self._entered = placing.sum(axis=1)[self.strengths] > 0
        start, form = np.outer([self._motion.start, self._motion.form], ~self._entered) ** 2
        covariance = sparse.diags_array(fresh**2) + self._paired(start + form, start, start, start)
        if known.covariance is not None:
            covariance = covariance + placing @ (placing @ known.covariance).T
        pattern = None
        if size > _FORMED:
            pattern = sparse.eye_array(size, format="csr") + self._paired(0, 1, 1, 0)
            covariance = sparse.csr_array(covariance)
        elif sparse.issparse(covariance):
            covariance = covariance.toarray()
        self.belief = Belief(placing @ known.values, covariance, pattern)
        self.points: list[tuple[float, Array, Array, Array]] = []

    def _paired(self, *cells: Any) -> sparse.csr_array:
        """Return the matrix with a 2 by 2 block, row by row, for each item's strength and walk."""
        strengths, walks = self.strengths, self._walks
        rows = np.concatenate([strengths, strengths, walks, walks])
        columns = np.concatenate([strengths, walks, strengths, walks])
        values = np.concatenate([np.broadcast_to(cell, walks.shape) for cell in cells])
        return sparse.csr_array((1.0 * values, (rows, columns)), (self.layout.size,) * 2)

    def advance(self, time: float) -> None:
        """Let the forms fade and the walks spread. An item that has yet to play stands still."""
        if time > self.time:
            steps = self._entered * (time - self.time) / self._length
            kept, walked, gained = self._motion.over(steps)
            still = sparse.eye_array(self.layout.size, format="csr")
            noise = self._paired(walked + gained, walked, walked, walked)
            self.belief.move(still + self._paired(kept - 1, 1 - kept, 0, 0), noise)
            self.time = time

    def played(self, entries: Array) -> None:
        """Note the strengths among these entries as they now are, with errors around their mean."""
        codes = np.flatnonzero(np.isin(self.strengths, entries))
        self._entered[codes] = True
        mean = np.bincount(self.strengths, self._entered / self._entered.sum(), self.layout.size)
        covariance, at = self.belief.covariance, self.strengths[codes]
        with_mean = covariance @ mean
        variances = covariance.diagonal()[at] - 2 * with_mean[at] + mean @ with_mean
        self.points.append((self.time, codes, self.belief.mean[at], np.sqrt(variances.clip(0))))


def _longer(block: Block, subjects: list[tuple[str, ...]]) -> Block:
    if not subjects:
        return block
    items, *others = zip(*block.subjects(), *subjects, strict=True)
    return replace(block, items=items, others=others[0] if others else (), sets=None)


@dataclass(frozen=True, eq=False)
class Timeline:
    """When each observation took place, and the weight with which it is to be learned."""

    times: Array
    weights: Array
    pasts: list[Past]  # of each group


class Forecaster(Averaging):
    """Each observation under what was known before its time.

    Attributes
    ----------
    states : list of State
        Those of the groups, after the last time that was learned.
    """

    def __init__(
        self,
        table: Alternatives,
        coding: Coding,
        method: Method,
        beliefs: list[Parameters],
        groups: Array,
        timeline: Timeline,
    ) -> None:
        super().__init__(table, coding, method, beliefs)
        drift: Any = drift_of(coding)
        self._timeline, self._duels = timeline, table.duels
        self._outcomes = [batch.outcomes for batch in self._rule.batches(table)]
        self._centres = [
            u.copy() for _, u in self._likelihood.predictors(np.zeros(len(self._keys)))
        ]
        self._spreads = [np.zeros((*u.shape, u.shape[1])) for u in self._centres]
        self.states, new = [], set()
        for group, known in enumerate(beliefs):
            self.states.append(state := self._followed(known, coding, groups == group, group))
            old = next(block for block in known.layout.blocks if block.name == drift.label)
            new |= set(state.items[len(old) :])
        self.new_items = sorted(new)

    def _followed(self, known: Parameters, coding: Coding, chosen: Array, group: int) -> State:
        """Forecast a group's observations in order of time, and return what is known after them."""
        design, owners, keys = self._likelihood.design, self._likelihood.owners, self._keys
        design = sparse.csr_array(sparse.diags_array(1.0 * chosen[owners]) @ design)
        design.eliminate_zeros()
        used = np.unique(design.indices)
        used = used[(used < len(keys) - self._rule.size) & (known.layout.entries(keys)[used] < 0)]
        lacking, new = [keys[entry] for entry in used], dict[str, Any]()
        open_blocks = {block.name for block in known.layout.blocks if block.penalised}
        if closed := [key for key in lacking if key[0] not in open_blocks]:
            raise unknown(closed)
        for name, *subject in lacking:
            new.setdefault(name, []).append(tuple(subject))
        state = State(known, new, coding)
        entries = state.layout.entries(keys)
        offsets = design @ np.where(entries < 0, NEVER, 0.0)
        design = design @ sparse.eye_array(state.layout.size, format="csr")[entries]
        design = sparse.csr_array(design * (offsets == 0)[:, None])
        design, known_parts = self._with_past(design, state, self._timeline.pasts[group])
        offsets += known_parts
        times, when = np.unique(self._timeline.times[chosen], return_inverse=True)
        last = self._timeline.times[self._timeline.weights > 0].max(initial=-np.inf)
        learned = state
        for time, some in zip(times, members(when), strict=True):
            if time > last and state is learned:  # the results of these times are still to come
                state = copy.deepcopy(learned)
            state.advance(time)
            lots = list(self._lots(np.flatnonzero(chosen)[some], design))
            for number, rows, cells, local, loadings in lots:
                spread = loadings @ state.belief.root(local)
                self._centres[number][rows] = offsets[cells] + loadings @ state.belief.mean[local]
                self._spreads[number][rows] = spread @ spread.mT
            if time <= last:
                self._learn(state, lots, offsets)
        return learned

    def _with_past(
        self, design: sparse.csr_array, state: State, past: Past
    ) -> tuple[sparse.csr_array, Array]:
        """Take the strengths at times within the fit out of the design, and return their sums."""
        cells, size = design.tocoo(), design.shape[0]
        times = self._timeline.times[self._likelihood.owners[cells.row]]
        codes = pd.Index(state.strengths).get_indexer(cells.col)
        early = np.flatnonzero((times < state.time) & (codes >= 0))
        strengths = past(np.array(state.items, dtype=object)[codes[early]], times[early])
        early, strengths = early[np.isfinite(strengths)], strengths[np.isfinite(strengths)]
        sums = np.bincount(cells.row[early], cells.data[early] * strengths, size)
        cells.data[early] = 0.0
        cells.eliminate_zeros()
        return cells.tocsr(), sums

    def _lots(self, observations: Array, design: sparse.csr_array) -> Iterator[tuple[Any, ...]]:
        """Yield a batch's number, some of its rows, their predictors, parameters and design."""
        for number, batch in enumerate(self._likelihood.batches):
            width, first = self._centres[number].shape[1], batch.rows.start
            inside = observations[(observations >= first) & (observations < batch.rows.stop)]
            for start in range(0, len(inside), step := max(_PREDICTORS // width, 1)):
                rows = inside[start : start + step] - first
                cells = (batch.cells.start or 0) + width * rows[:, None] + np.arange(width)
                part = design[cells.ravel()]
                local = np.unique(part.indices)
                loadings = part[:, local].toarray().reshape(*cells.shape, len(local))
                yield number, rows, cells, local, loadings

    def _learn(self, state: State, lots: list[tuple[Any, ...]], offsets: Array) -> None:
        for number, rows, cells, local, loadings in lots:
            weights = self._timeline.weights[self._likelihood.batches[number].rows][rows]
            centre, outcomes = offsets[cells] + loadings @ state.belief.mean[local], self._outcomes
            possible = np.isfinite(self._rule.evaluate(centre, outcomes[number][rows])[0])
            if (told := (weights > 0) & possible).any():
                answers = outcomes[number][rows[told]], weights[told]
                news = partial(_News, self._rule, *answers, centre[told], loadings[told])
                state.belief.learn(local, news)
        state.played(np.concatenate([local for _, _, _, local, _ in lots]))

    def _predictors(self) -> Iterator[tuple[float, list[Array]]]:
        """A duel's gap is integrated over by Gauss-Hermite, and a set's utilities by draws."""
        if self._duels:
            (centre,), (spread,) = self._centres, self._spreads
            nodes, weights = np.polynomial.hermite_e.hermegauss(_NODES)
            shift = np.sqrt(spread[:, 0, :1]) * (np.arange(centre.shape[1]) == 0)
            for node, weight in zip(nodes, weights, strict=True):
                yield weight, [centre + node * shift]
            return
        roots = []
        for spread in self._spreads:
            values, axes = np.linalg.eigh(spread)
            roots.append(axes * np.sqrt(values.clip(0))[:, None] @ axes.mT)
        rng = np.random.default_rng(0)
        for _ in range(_DRAWS):
            shifts = [root @ rng.standard_normal(root.shape[1]) for root in roots]
            for sign in (1, -1):
                yield 1.0, [u + sign * s for u, s in zip(self._centres, shifts, strict=True)]
