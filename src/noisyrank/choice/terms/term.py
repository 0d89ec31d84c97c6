"""A term owns its columns, its prior, and its prediction for a level that it never saw."""

from __future__ import annotations

import ast
import importlib
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse import csgraph

from noisyrank.choice.formula.alternatives import Alternatives
from noisyrank.choice.formula.factors import Evaluator
from noisyrank.choice.formula.parsing import Factor, Product, parse, term_label
from noisyrank.choice.problem import ITEM
from noisyrank.data.arrays import Array
from noisyrank.errors import NoisyRankError
from noisyrank.inference.layout import Block
from noisyrank.inference.prior import Spread

_MOST_COLUMNS = 1 << 27


class Layer(NamedTuple):
    """One entry of the design for each alternative: its column, or one for all, and its value."""

    codes: Any
    values: Array


@dataclass(frozen=True, eq=False)
class Columns:
    """One term's part of the design: the sum of its layers.

    There is a column for each combination of the `levels`, with the last running fastest.
    """

    layers: Sequence[Layer]
    levels: dict[str, Sequence[str]]  # of each categorical factor

    @property
    def width(self) -> int:
        return int(np.prod([len(names) for names in self.levels.values()]))

    def used(self) -> Array:
        """Return the columns in which some alternative has an entry."""
        codes = (np.extract(values != 0, c) if np.ndim(c) else [c] for c, values in self.layers)
        return np.unique(np.concatenate(list(codes)))

    def dense(self, cells: Array, kept: Array) -> Array:
        """Return some alternatives' entries in some of the columns."""
        matrix, columns = np.zeros((len(cells), len(kept) + 1)), pd.Index(kept)
        for codes, values in self.layers:
            places = columns.get_indexer(np.broadcast_to(codes, values.shape)[cells])
            matrix[np.arange(len(cells)), places] += values[cells]
        return matrix[:, :-1]  # the last column took the entries of all that are not kept

    def names(self, kept: Array) -> dict[str, Array]:
        """Return each factor's level in each of some columns."""
        places = np.unravel_index(kept, [len(names) for names in self.levels.values()] or 1)
        return {
            label: np.array(names, dtype=object)[at]
            for (label, names), at in zip(self.levels.items(), places, strict=False)
        }


@dataclass(frozen=True)
class Coding:
    """What a formula has learned from the data, so that new data get the same columns."""

    formula: str
    constants: dict[str, list[float]] = field(default_factory=dict)  # see `Evaluator`
    categorical: dict[str, bool] = field(default_factory=dict)  # by factor
    baselines: dict[str, dict[str, str]] = field(default_factory=dict)  # by term, then factor
    origins: dict[str, dict[str, float]] = field(default_factory=dict)  # the same
    centred: list[str] = field(default_factory=list)  # the terms whose items' slopes have mean 0
    states: dict[str, Any] = field(default_factory=dict)  # whatever else a term must remember

    @cached_property
    def terms(self) -> list[Term]:
        """The terms, with the items' scores first."""
        return sorted(map(_term, parse(self.formula)), key=lambda term: not term.scores)

    @property
    def names(self) -> list[str]:
        """The columns that the formula reads."""
        factors = (factor for product in parse(self.formula) for factor in product)
        return list(dict.fromkeys(name for factor in factors for name in factor.names))

    @classmethod
    def learned(cls, formula: str, evaluate: Evaluator, reference: str | None) -> Coding:
        coding = cls(formula, evaluate.constants)
        for term in coding.terms:
            term.learn(evaluate, coding, reference)
        return coding


def _term(product: Product) -> Term:
    kinds = [factor.kind for factor in product if factor.kind]
    if len(kinds) > 1:
        raise NoisyRankError(f"A term holds at most one of {', '.join(dict.fromkeys(kinds))}.")
    if not kinds:
        return Term(product)
    return importlib.import_module(f"{__package__}.{kinds[0]}").TERM(product)


class Term:
    """A product of factors. It puts the product of its numbers in the column of its categories.

    Such a plain term has no prior. One that has is a subclass, named `TERM` in a file of its own.
    """

    def __init__(self, product: Product) -> None:
        self.label, self.factors = term_label(product), list(product)
        self.scores = self.label == ITEM  # whether its coefficients are the items' scores
        self.optional: list[str] = []  # the columns that new data may lack

    def varying(self, evaluate: Evaluator, coding: Coding) -> set[str]:
        """Note which factors are categories, and return those that differ within observations."""
        found = set()
        for factor in self.factors:
            values = evaluate(factor)
            coding.categorical[factor.label] = is_category = isinstance(values, pd.Categorical)
            of_players = ITEM in factor.names and len(evaluate.table.members) > 1
            if of_players or evaluate.table.varies(values.codes if is_category else values):
                found.add(factor.label)
        if not found:
            raise NoisyRankError(
                f"The term {self.label!r} can't be estimated: it is the same for all the "
                f"alternatives of an observation, so it changes no choice. To ask whether it "
                f"changes what is preferred, write 'item:{self.factors[0].label}'."
            )
        return found

    def learn(self, evaluate: Evaluator, coding: Coding, reference: str | None) -> None:
        """Choose the columns, so that none only repeats the others or shifts all alternatives.

        A factor needs a base if the rest of its term is a term too, or is the same for all the
        alternatives of an observation. A category's base is its first level, but the items are
        centred instead. A number's is its mean, or the lower of two values, unless it is in I().
        """
        varying, labels = self.varying(evaluate, coding), {f.label for f in self.factors}
        present = [{f.label for f in term.factors} for term in coding.terms]
        for factor in self.factors:
            values, rest = evaluate(factor), labels - {factor.label}
            shifts = not varying & rest
            if not coding.categorical[factor.label]:
                if rest in present and not _is_literal(factor):
                    origin = _origin(values, evaluate.table)
                    coding.origins.setdefault(self.label, {})[factor.label] = origin
            elif shifts and factor.label == ITEM:
                coding.centred.append(self.label)
            elif shifts or rest in present:
                first = values.categories[values.codes.min()]
                baseline = reference if factor.label == ITEM and reference else first
                coding.baselines.setdefault(self.label, {})[factor.label] = baseline

    def columns(self, evaluate: Evaluator, coding: Coding) -> Columns:
        """Return one layer or, if the term names the item of a team, one for each player."""
        table, first = evaluate.table, self._of_one_member(evaluate, coding)
        if not any(ITEM in factor.names for factor in self.factors):
            return first
        layers = list(first.layers)
        for place, member in enumerate(table.members[1:], 1):
            other = self._of_one_member(Evaluator(table, evaluate.constants, place), coding)
            layers += [Layer(codes, values * member.present) for codes, values in other.layers]
        return Columns(layers, first.levels)

    def _of_one_member(self, evaluate: Evaluator, coding: Coding) -> Columns:
        codes: Any = 0
        values, levels = np.ones(()), {}
        baselines, origins = (d.get(self.label, {}) for d in (coding.baselines, coding.origins))
        for factor in sorted(self.factors, key=lambda factor: factor.label == ITEM):
            found = evaluate(factor, coding.categorical.get(factor.label))
            if not isinstance(found, pd.Categorical):
                found = found - origins[factor.label] if factor.label in origins else found
                values = found if values.ndim == 0 else values * found
                continue
            levels[factor.label] = found.categories.tolist()
            codes = found.codes.astype(np.int64) + codes * len(found.categories)
            if baselines.get(factor.label) in found.categories:
                values = values * (found != baselines[factor.label])
        if np.prod([float(len(names)) for names in levels.values()]) > _MOST_COLUMNS:
            raise NoisyRankError(f"The term {self.label!r} has too many categories.")
        return Columns([Layer(codes, values if values.ndim else np.ones(len(codes)))], levels)

    def kept(self, part: Columns, table: Alternatives, coding: Coding) -> tuple[Array, Any]:
        """Return the columns that bear on some outcome and, if they are centred, their sets."""
        (first, second), (codes, values) = table.links, part.layers[0]
        if not part.levels:
            values = sum((layer.values for layer in part.layers[1:]), values)
            links = (slice(1000), slice(None))  # the first few nearly always tell
            differ = any((values[first[some]] != values[second[some]]).any() for some in links)
            return np.arange(int(differ)), None
        if len(part.layers) > 1:
            codes, values = map(np.concatenate, zip(*part.layers, strict=True))
            first, second, _ = table.member_links()
        one, other = codes[first], codes[second]
        apart = (one != other) | (values[first] != values[second])
        ends = [(one, values[first]), (other, values[second])]
        kept = np.flatnonzero(sum(np.bincount(c, apart & (v != 0), part.width) for c, v in ends))
        if not (self.label in coding.centred and len(kept)):
            return kept, None
        live = apart & (values[first] != 0) & (values[second] != 0)
        cells = np.searchsorted(kept, one[live]), np.searchsorted(kept, other[live])
        graph = sparse.coo_array((np.ones(live.sum()), cells), (len(kept),) * 2)
        return kept, csgraph.connected_components(graph, directed=False)[1]

    def blocks(self, part: Columns, kept: Array, sets: Array | None = None) -> list[Block]:
        """Return the `kept` columns as blocks: one per combination of categories but the items."""
        named, blocks = part.names(kept), []
        items = named.pop(ITEM, None)
        keys = kept if items is None else kept // len(part.levels[ITEM])
        starts = np.flatnonzero(np.diff(keys, prepend=-1))
        for start, stop in itertools.pairwise([*starts, len(kept)]):
            name = ":".join(
                f"{f.label}[{named[f.label][start]}]" if f.label in named else f.label
                for f in self.factors
            )
            linked = None if sets is None else np.unique(sets[start:stop], return_inverse=True)[1]
            subjects = () if items is None else tuple(items[start:stop])
            blocks.append(Block(name, subjects, sets=linked, scores=self.scores, term=self.label))
        return blocks

    def prior(self, usual: Spread, part: Columns, kept: Array) -> Spread | None:
        """Return the prior to learn, if any. `usual` is independent, in the term's own units."""
        return None

    def unseen(self, spreads: dict[str, float]) -> float | None:
        """Return the sd around 0 of a coefficient that the fit lacks, or None if it has none."""
        return None

    def as_fitted(self) -> Term:
        """Return the term whose coefficients a fitted model holds."""
        return self


def _is_literal(factor: Factor) -> bool:
    """Return whether the user has set the factor's origin, or it is a side's mark."""
    match factor.tree:
        case ast.Call(ast.Name("I" | "center" | "scale")) | ast.Name("left"):
            return True
    return False


def _origin(values: Array, table: Alternatives) -> float:
    lowest = values.min()
    two_valued = ((values == lowest) | (values == values.max())).all()
    return float(lowest if two_valued else table.mean(values))
