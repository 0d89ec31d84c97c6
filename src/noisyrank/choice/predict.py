"""Chances for new duels and sets, from the parameters of a choice model."""

from __future__ import annotations

import itertools
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy import sparse, special

from noisyrank.choice.formula.alternatives import Alternatives
from noisyrank.choice.formula.design import Part, design_matrix
from noisyrank.choice.formula.factors import Evaluator
from noisyrank.choice.likelihood import ChoiceLikelihood
from noisyrank.choice.problem import ITEM
from noisyrank.choice.rules.rule import DuelRule, Method
from noisyrank.choice.terms.term import Coding
from noisyrank.data.arrays import Array
from noisyrank.errors import NoisyRankError, listing
from noisyrank.inference.draws import even_normals
from noisyrank.inference.layout import Layout
from noisyrank.numerics.matrices import block_diagonal

NEVER = -700.0  # the log of a rule's parameter that a group's data had no use for
SURE = 1e-12  # the nearest that a chance comes to 0 or 1 in an interval
_DRAWS = 500  # and as many mirrored
_MOST_EVEN = 60  # parameters, up to which the draws are spread evenly
_NUDGE = 1e-5
_FEW_PREDICTORS, _ENOUGH_POINTS = 2000, 64  # with more predictors, slopes take only these points


@dataclass(frozen=True, eq=False)
class Parameters:
    """The parameters that hold for some observations, and their covariance if that matters."""

    layout: Layout
    values: Array
    covariance: Array | None = None
    spreads: dict[str, float] = field(default_factory=dict)  # of the terms that have a prior


def unknown(keys: Sequence[tuple[str, ...]]) -> NoisyRankError:
    if items := [key[1] for key in keys if key[0] == ITEM]:
        return NoisyRankError(
            f"The model has no score for {listing(items)}. To predict new items, fit a formula of "
            "their features, or one with 'random(item)', in place of 'item'."
        )
    return NoisyRankError(
        f"The model has no estimate for {listing(' for '.join(key) for key in keys)}: the data "
        "that it was fitted to did not have these values."
    )


def _check_linked(table: Alternatives, sets: Array, groups: Array) -> None:
    """Refuse an observation whose players are in different sets, given by group and player."""
    firsts = table.firsts(table.members[0].codes)
    for member in table.members:
        apart = member.present & (sets[groups, member.codes] != sets[groups, firsts])
        if apart.any():
            codes = firsts[apart.argmax()], member.codes[apart.argmax()]
            raise NoisyRankError(
                f"{listing(table.players[code] for code in codes)} can't be compared: no chain of "
                "comparisons links them."
            )


class Averaging(ABC):
    """The observations of a table, whose chances are averaged over the doubt about predictors."""

    new_items: list[str]

    def __init__(
        self, table: Alternatives, coding: Coding, method: Method, beliefs: list[Parameters]
    ) -> None:
        evaluate = Evaluator(table, dict(coding.constants))
        terms = [term.as_fitted() for term in coding.terms]
        found = ((term, term.columns(evaluate, coding)) for term in terms)
        self._parts = parts = [Part(term, columns, columns.used()) for term, columns in found]
        forms = [method.rule(table.duels).as_fitted(belief.layout) for belief in beliefs]
        rule = max(forms, key=lambda form: len(form.blocks)) if table.duels else method.rule(False)
        blocks = [b for p in parts if len(p.kept) for b in p.term.blocks(p.columns, p.kept)]
        self._rule, self._keys = rule, Layout([*blocks, *rule.blocks]).subjects()
        design = design_matrix(parts, table, rule.size)
        self._likelihood = ChoiceLikelihood(design, rule.scored(table), rule, table.weights)
        self._first_chances = (rule if isinstance(rule, DuelRule) else method).first_chances

    @abstractmethod
    def _predictors(self) -> Iterator[tuple[float, list[Array]]]:
        """Yield the points of the average: a weight, and each batch's predictors."""

    def _chances(self, batch: int, u: Array) -> Array:
        alone = u.shape[1] == 1 and self._likelihood.batches[batch].outcomes.ndim > 1
        return np.ones_like(u) if alone else self._first_chances(u)

    def _all_chances(self, predictors: list[Array]) -> Array:
        return np.concatenate([self._chances(*part).ravel() for part in enumerate(predictors)])

    @cached_property
    def moments(self) -> Array:
        """Each alternative's chance of coming first, and the mean and variance of its log-odds."""
        totals, weights = np.zeros(()), 0.0
        for weight, predictors in self._predictors():
            chances = self._all_chances(predictors)
            odds = special.logit(chances.clip(SURE, 1 - SURE))
            totals, weights = totals + weight * np.array([chances, odds, odds**2]), weights + weight
        chances, odds, squares = totals / weights
        return np.array([chances, odds, (squares - odds**2).clip(0)])

    def logs(self) -> Array:
        """Return the log of each observation's mean probability."""
        total, weights = np.full((), -np.inf), 0.0
        for weight, predictors in self._predictors():
            batches = zip(self._likelihood.batches, predictors, strict=True)
            logs = np.concatenate([self._rule.evaluate(u, b.outcomes)[0] for b, u in batches])
            total, weights = np.logaddexp(total, np.log(weight) + logs), weights + weight
        return total - np.log(weights)


class Predictor(Averaging):
    """The observations of a table, each under the belief of its group."""

    def __init__(
        self,
        table: Alternatives,
        coding: Coding,
        method: Method,
        beliefs: list[Parameters],
        groups: Array,
        even: bool = False,
    ) -> None:
        """With `even`, all groups share evenly spread draws. Otherwise each has random ones."""
        super().__init__(table, coding, method, beliefs)
        self._even = even and len(self._keys) <= _MOST_EVEN
        self._likelihood = self._likelihood.by_group(groups, len(beliefs))
        parts, keys = self._parts, self._keys
        sizes = [*(len(part.kept) for part in parts), self._rule.size]
        self._means, sets = np.full((2, len(beliefs), len(keys)), np.nan)
        self._scatter = np.zeros_like(self._means)  # the sd of each level that the fit never saw
        uncertain = any(belief.covariance is not None for belief in beliefs)
        self._roots = np.zeros((len(beliefs), len(keys), len(keys))) if uncertain else None
        for g, belief in enumerate(beliefs):
            entries = belief.layout.entries(keys)
            unseen = np.array([*(p.term.unseen(belief.spreads) for p in parts), 0], float)
            self._scatter[g] = np.where(entries < 0, unseen.repeat(sizes), 0.0)
            usual = np.append(0 * unseen[:-1], NEVER).repeat(sizes)
            self._means[g] = np.where(entries < 0, usual, belief.values[entries])
            sets[g] = np.append(belief.layout.sets, -1)[entries]
            if self._roots is not None and belief.covariance is not None:
                values, axes = np.linalg.eigh(belief.covariance[np.ix_(entries, entries)])
                self._roots[g] = axes * np.sqrt(values.clip(0)) * (entries >= 0)[:, None]
        needed = np.unique(self._likelihood.design.indices)
        if len(lacking := needed[~np.isfinite(self._means.ravel()[needed])]):
            raise unknown([keys[entry] for entry in np.unique(lacking % len(keys))])
        if parts[0].term.label == ITEM:
            places = np.searchsorted(parts[0].kept[:-1], np.arange(len(table.players)))
            _check_linked(table, sets[:, places], groups[table.owner])
        self._means = np.nan_to_num(self._means, posinf=0.0, neginf=0.0)
        self._scatter = np.nan_to_num(self._scatter)
        new = [keys[entry] for entry in np.flatnonzero(self._scatter.any(axis=0))]
        self.new_items = [key[1] for key in new if parts[0].term.scores and key[0] == keys[0][0]]

    def _points(self) -> Iterator[Array]:
        """Yield the parameters: the estimates, or seeded draws where they are uncertain."""
        if self._roots is None and not self._scatter.any():
            yield self._means
            return
        rng, size = np.random.default_rng(0), len(self._keys)
        even = even_normals(1, 2 * _DRAWS, size)[0, ::2, :, None] if self._even else None
        for draw in range(_DRAWS):
            normals = rng.standard_normal((*self._means.shape, 1)) if even is None else even[draw]
            noise = 0.0 if self._roots is None else (self._roots @ normals)[:, :, 0]
            if self._scatter.any():
                noise = noise + self._scatter * rng.standard_normal(self._means.shape)
            yield from (self._means + noise, self._means - noise)

    def _at(self, x: Array) -> list[Array]:
        return [u for _, u in self._likelihood.predictors(x)]

    def _predictors(self) -> Iterator[tuple[float, list[Array]]]:
        return ((1.0, self._at(x)) for x in self._points())

    # The slopes of the mean chances, by differences. They give the chances their intervals.

    def _some_points(self) -> Iterator[Array]:
        few = self._likelihood.design.shape[0] <= _FEW_PREDICTORS
        return itertools.islice(self._points(), None if few else _ENOUGH_POINTS)

    @cached_property
    def _slopes(self) -> sparse.csr_array:
        """The slope of each alternative's chance (row) in each parameter of its own group."""
        totals, count = [np.zeros(())] * len(self._likelihood.batches), 0
        for x in self._some_points():
            count += 1
            for number, u in enumerate(self._at(x)):
                moved = [self._chances(number, u + step) for step in _NUDGE * np.eye(u.shape[1])]
                rises = np.stack(moved, axis=2) - self._chances(number, u)[..., None]
                totals[number] = totals[number] + rises
        design, size = self._likelihood.design, len(self._keys)
        cells = design.data, design.indices % size, design.indptr
        shared = sparse.csr_array(cells, (design.shape[0], size))
        return block_diagonal(*totals) @ shared / (count * _NUDGE)

    def slopes(self, layout: Layout, cells: Array) -> sparse.csr_array:
        """Return the slopes of some alternatives' chances in the parameters of a layout."""
        entries = layout.entries(self._keys)
        known = sparse.eye_array(layout.size, format="csr")[entries[entries >= 0]]
        return self._slopes[cells][:, entries >= 0] @ known

    def spread_slopes(self, term: str | None = None) -> Array:
        """Return each chance's slope in the log of the spread of one term, or of them all."""
        varied = np.array([term in (None, key[0]) for key in self._keys])
        total, count = np.zeros(()), 0
        for x in self._some_points():
            count += 1
            wider = self._at(x + _NUDGE * varied * (x - self._means))
            total = total + self._all_chances(wider) - self._all_chances(self._at(x))
        return total / (count * _NUDGE)
