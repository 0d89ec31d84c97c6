"""A formula and an outcome rule, bound to choices."""

from __future__ import annotations

import copy
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd
from scipy import sparse

from noisyrank.choice.formula.alternatives import Alternatives
from noisyrank.choice.formula.design import Part, design_matrix, is_of_the_item, item_means
from noisyrank.choice.formula.factors import Evaluator
from noisyrank.choice.graph.pairs import Pairs
from noisyrank.choice.likelihood import ChoiceLikelihood, column_sums
from noisyrank.choice.problem import ITEM, ScoreProblem
from noisyrank.choice.rules.rule import DuelRule, Rule
from noisyrank.choice.teams import EMPTY_PLACE, SHORT_SIDES, inseparable
from noisyrank.choice.terms.term import Coding
from noisyrank.data.arrays import Array
from noisyrank.data.comparisons import FIRST, SECOND, TIE
from noisyrank.data.units import Units
from noisyrank.errors import NoisyRankError, listing
from noisyrank.inference.covariance import invert
from noisyrank.inference.layout import Layout
from noisyrank.inference.problem import DENSE, Product

_MOST_FREE, _MOST_PARAMETERS = 200_000, 20_000_000  # the first of those without a prior


@dataclass(frozen=True, eq=False)
class WinGraph:
    """Which item was put before which, and in which observation.

    A result that sets a limit to the gap, as a margin does, links its items as a tie does.
    """

    items: tuple[str, ...]
    first: Array
    second: Array
    outcome: Array
    owner: Array

    @classmethod
    def of(cls, table: Alternatives, rule: Rule) -> WinGraph:
        outcome = np.full(len(table.links[0]), FIRST)
        if isinstance(rule, DuelRule):
            points = rule.limits(table)
            outcome = np.select([points == 1, points == 0], [FIRST, SECOND], TIE)
        codes = np.concatenate([member.codes for member in table.members])
        first, second, link = table.member_links()
        met = codes[first] != codes[second]  # two sides of three can both have an empty place
        first, second, link = codes[first[met]], codes[second[met]], link[met]
        return cls(table.players, first, second, outcome[link], table.owner[table.links[0][link]])

    def pairs(self, weights: Array, links: Array | slice = slice(None)) -> Pairs:
        outcomes = self.first[links], self.second[links], self.outcome[links]
        return Pairs.tallied(self.items, *outcomes, weights[self.owner[links]])


class FormulaProblem(ScoreProblem):
    """The table must hold only observations that have weight, and that order something."""

    def __init__(self, evaluate: Evaluator, coding: Coding, rule: Rule) -> None:
        self.table = table = evaluate.table
        self.rule, self.pairs, self.weights = rule, None, table.weights
        self.parts: list[Part] = []
        blocks = []
        for term in coding.terms:
            columns = term.columns(evaluate, coding)
            if term.label == ITEM:
                self.pairs = self.graph.pairs(self.weights)
                kept = pd.Index(table.players).get_indexer(self.pairs.items)
                sets = self.pairs.component
            else:
                kept, sets = term.kept(columns, table, coding)
            if not len(kept):
                raise NoisyRankError(
                    f"The term {term.label!r} can't be estimated: it never differs between "
                    "alternatives that are ordered."
                )
            self.parts.append(Part(term, columns, kept))
            blocks += term.blocks(columns, kept, sets)
        self.layout = layout = Layout([*blocks, *rule.blocks])
        if layout.size > _MOST_PARAMETERS or (~layout.penalised).sum() > _MOST_FREE:
            raise NoisyRankError(f"The formula has {layout.size:,} parameters: too many.")
        design = design_matrix(self.parts, table, rule.size)
        self.likelihood = ChoiceLikelihood(design, rule.batches(table), rule, self.weights)
        self.quasi = rule.is_quasi(table)
        self.of_items = [
            part
            for part in self.parts
            if (part.term.scores if table.data.teams else is_of_the_item(part.columns, table))
        ]
        self.remarks = (*rule.remarks, *([SHORT_SIDES] if EMPTY_PLACE in table.players else []))
        self._aliased = self._check_terms()
        priors = (p.term.prior(self.spread(p.term.label), p.columns, p.kept) for p in self.parts)
        self.spreads = tuple(filter(None, priors))

    @cached_property
    def graph(self) -> WinGraph:
        return WinGraph.of(self.table, self.rule)

    @cached_property
    def sizes(self) -> Array:
        """For each parameter, the root mean square of its term's entries that are not 0."""
        design, layout = self.likelihood.design, self.layout
        terms = pd.factorize(layout.terms)[0]
        squares, counts = column_sums(design.indices, design.data, layout.size)
        return np.sqrt(np.bincount(terms, squares) / np.bincount(terms, counts).clip(1))[terms]

    def _check_terms(self) -> frozenset[str]:
        """Raise if a term repeats others. Return those in which only some items' slopes do."""
        free, likelihood = ~self.layout.penalised, self.likelihood
        layout = Layout(block for block in self.layout.blocks if not block.penalised)
        teams = frozenset([ITEM] if self.table.data.teams and self.pairs else [])
        if not 0 < layout.size <= DENSE:
            return teams  # too many to check that the line-ups tell all players apart
        if not free.all():
            design = likelihood.design[:, np.flatnonzero(free)]
            likelihood = ChoiceLikelihood(design, likelihood.batches, self.rule, self.weights)
        shapes = (u.shape for _, u in likelihood.predictors(np.zeros(layout.size)))
        shift = 0.0 if self.table.duels else 1.0  # of all of a set's utilities, which does nothing
        spreads = (np.tile(np.eye(m) - shift / m, (n, 1, 1)) for n, m in shapes)
        blind = invert(likelihood.cross_products(spreads)[0], layout, analytic=True)[1]
        if blind is None:
            return frozenset()
        blind = np.linalg.qr(blind * self.sizes[free, None])[0]
        involved = list(dict.fromkeys(layout.terms[np.abs(blind).max(axis=1) > 1e-4].tolist()))
        for term in (name for name in reversed(involved) if name != ITEM):
            blocks = [block for block in layout.blocks if block.term == term]
            lost = np.linalg.matrix_rank(blind[layout.terms == term], 1e-4)
            if lost == Layout(blocks).n_free or not blocks[0].items:
                others = [name for name in involved if name != term]
                reason = f"it repeats {listing(others or ['itself'])}. Leave one of them out"
                if ITEM in others and any(part.term.label == term for part in self.of_items):
                    reason = (
                        "it is a feature of the item, and 'item' already gives each item its own "
                        "score. Leave out one of the two, or write 'random(item)' for 'item'"
                    )
                raise NoisyRankError(f"The term {term!r} can't be estimated: {reason}.")
        if teams and ITEM in involved:
            mixed = (layout.terms == ITEM) & (np.abs(blind).max(axis=1) > 1e-4)
            self.remarks += (inseparable(np.array(layout.labels(), dtype=object)[mixed]),)
            return frozenset(involved)
        return frozenset(involved) - {ITEM}

    def utilities(self, parts: list[Part]) -> tuple[tuple[str, ...], sparse.csr_array]:
        """Return the items shown, and the matrix that gives their mean utility in some terms."""
        table, labels = self.table, [part.term.label for part in parts]
        entries = np.flatnonzero(np.isin(self.layout.terms, labels))
        shown = np.flatnonzero(np.bincount(table.item))
        placing = sparse.eye_array(self.layout.size, format="csr")[entries]
        return tuple(table.data.items[c] for c in shown), item_means(parts, table)[shown] @ placing

    def reweighted(self, weights: Array) -> FormulaProblem:
        other = copy.copy(self)
        other.weights, other.likelihood = weights, self.likelihood.reweighted(weights)
        if pairs := self.pairs:
            tallies = np.bincount(pairs.slots, weights[self.graph.owner], pairs.tallies.size)
            other.pairs = pairs.with_tallies(tallies.reshape(-1, 3))
        return other

    def unbounded(self) -> frozenset[str]:
        of_terms = super().unbounded() | self._aliased | self._one_sided()
        return of_terms | self.likelihood.rule.unbounded

    def _one_sided(self) -> frozenset[str]:
        """Return the terms with a column that only ever favours winners, or only losers.

        Newton's method would find them by running away, which in a large model takes long.
        """
        design, free = self.likelihood.design, ~self.layout.penalised
        if free.sum() <= DENSE or not isinstance(self.rule, DuelRule):
            return frozenset()
        points = self.rule.limits(self.table)
        signs = design[:: design.shape[0] // len(self.table)].sign()
        live = 1.0 * (self.weights > 0)
        shown, helped = live @ abs(signs), live * (2 * points - 1) @ signs
        return frozenset(self.layout.terms[free & (shown > 0) & (np.abs(helped) == shown)])

    def logs(self, x: Array) -> Array:
        return self.likelihood.rows(x)[0]

    def objective(self, x: Array) -> tuple[float, Array]:
        values, gradients = self.likelihood.evaluate(x)
        return float(values[0]), gradients[0]

    def scores(self, x: Array) -> sparse.csr_array:
        return self.likelihood.scores(x)

    def information(self, x: Array) -> Array:
        return self.likelihood.information(x)[0]

    @cached_property
    def _squares(self) -> sparse.csc_array:
        return self.likelihood.design.power(2).T

    def curvature(self, x: Array) -> Array:
        return self._squares @ self.likelihood.bends(x).diagonal()

    def product(self, x: Array) -> Product:
        return partial(self.likelihood.product, self.likelihood.bends(x))

    def reach(self, step: Array) -> float:
        return float(np.abs(self.likelihood.design @ step).max())

    @property
    def cost(self) -> float:
        design = self.likelihood.design
        return 5e4 + 3.0 * design.nnz + 30.0 * design.shape[0]

    def witnesses(self, units: Units) -> Array:
        likelihood = self.likelihood
        shown = likelihood.by_observation(np.ones(len(likelihood.owners))) @ abs(likelihood.design)
        seen = units.reached(shown)
        if not (self.table.duels and self.table.tied.any()):
            return seen
        return self.with_few_decided(seen, units.reached(shown * ~self.table.tied[:, None]))
