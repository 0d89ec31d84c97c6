"""The attributes of a formula: what each level of one column adds to a utility."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from noisyrank.choice.formula.design import Part
from noisyrank.choice.formula_problem import FormulaProblem
from noisyrank.choice.people import ANYONE
from noisyrank.choice.problem import ITEM, LEFT
from noisyrank.choice.terms.random import Random
from noisyrank.choice.terms.smooth import Smooth
from noisyrank.choice.terms.term import Term
from noisyrank.data.arrays import Array
from noisyrank.data.cells import as_text

_MOST_PARAMETERS = 300
_MOST_LEVELS, _PICKED_LEVELS, _SAMPLE = 12, 5, 20_000  # of a number


@dataclass(frozen=True, eq=False)
class Attribute:
    """A column whose effect depends on its own level alone.

    Attributes
    ----------
    worths : array
        A row per level, which gives its centred part-worth from the parameters.
    slope : array or None
        The same for one unit of a number whose effect is a straight line.
    weighed : bool
        Whether it has an importance. A side and "none of these" have none, and nor does anything
        if some attributes interact.
    """

    name: str
    levels: list[str]
    worths: Array
    slope: Array | None
    weighed: bool


def columns_of(term: Term) -> set[str]:
    """Return the columns that a term reads, but for the person of a random one."""
    names = {name for factor in term.factors for name in factor.names}
    return names - set(term.optional) if isinstance(term, Random) else names


def _examples(values: object, offered: Array, every: bool) -> Array:
    """Return an alternative for each level. Of a number with many, take the ends and a few more."""
    values = values.codes if isinstance(values, pd.Categorical) else np.asarray(values)
    shown = values if len(offered) == len(values) else values[offered]
    if every:
        return offered[np.unique(shown, return_index=True)[1]]
    offered = np.append(offered[:_SAMPLE], offered[[shown.argmin(), shown.argmax()]])
    if len(levels := np.unique(values[offered])) > _MOST_LEVELS:
        levels = levels[np.linspace(0, len(levels) - 1, _PICKED_LEVELS).round().astype(int)]
    return offered[(values[offered] == levels[:, None]).argmax(axis=1)]


def _worths(problem: FormulaProblem, parts: list[Part], cells: Array) -> Array:
    worths = np.zeros((len(cells), problem.layout.size))
    for term, columns, kept in parts:
        worths[:, problem.layout.terms == term.label] = columns.dense(cells, kept)
    return worths - worths.mean(axis=0)


def attributes_of(problem: FormulaProblem) -> tuple[Attribute, ...]:
    """Return the attributes, but for those in an interaction, a ``share`` or a drift."""
    table, found = problem.table, []
    if problem.layout.size > _MOST_PARAMETERS or getattr(table.data, "teams", None):
        return ()
    by_column: dict[str, list[Part]] = {}
    entangled: set[str] = set()
    for part in problem.parts:
        steady = type(part.term) in (Term, Random, Smooth) and "share(" not in part.term.label
        if len(names := columns_of(part.term)) != 1 or not steady:
            entangled |= names
        elif all(list(part.columns.levels.get(label, ())) == [ANYONE] for label in _people(part)):
            by_column.setdefault(names.pop(), []).append(part)
    none = ((table.data.reading or {}).get("none") or {}).get("column")
    everything = np.arange(len(table.item))
    products = everything[table.column(none) == 0] if none in table.sources else everything
    for name, parts in by_column.items():
        if name in entangled:
            continue
        values, curved = table.column(name), any(isinstance(p.term, Smooth) for p in parts)
        every = not curved and any(set(p.columns.levels) - _people(p) for p in parts)
        cells = _examples(values, everything if name in (none, ITEM) else products, every)
        worths, levels = _worths(problem, parts, cells), values[cells]
        linear = not every and all(part.term.factors[0].label == name for part in parts)
        linear = linear and len(cells) > 1 and not curved
        slope = (worths[-1] - worths[0]) / (levels[-1] - levels[0]) if linear else None
        weighed = not entangled and name not in (none, LEFT)
        found.append(Attribute(name, list(map(as_text, levels.tolist())), worths, slope, weighed))
    return tuple(found)


def _people(part: Part) -> set[str]:
    """Return the factor that says whose coefficient it is, if the term has one."""
    return {f"C({name})" for name in part.term.optional}
