"""From data and a formula to a problem: which rows can be used, and under which rule."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from noisyrank.choice.formula.alternatives import Alternatives
from noisyrank.choice.formula.columns import Data
from noisyrank.choice.formula.factors import Evaluator
from noisyrank.choice.formula_problem import FormulaProblem
from noisyrank.choice.groups import ONLY_TIES, Group, whole
from noisyrank.choice.options import MAX_DIFF, Settings
from noisyrank.choice.rules import RULES
from noisyrank.choice.rules.rule import Rule
from noisyrank.choice.terms.term import Coding
from noisyrank.data.arrays import Array
from noisyrank.data.comparisons import TIE, Comparisons
from noisyrank.data.rankings import Rankings
from noisyrank.data.units import Units
from noisyrank.errors import NoisyRankError, listing, option


def _keep(data: Data, kept: Array) -> Data:
    return data if kept.all() else data.take(np.flatnonzero(kept))


def with_values(data: Data, names: list[str]) -> tuple[Alternatives, list[str]]:
    """Return the table of the rows that have a value for every name, and a warning about others."""
    table = Alternatives(data, names)
    gaps = {name: missing for name in table.sources if (missing := table.missing(name)).any()}
    if not gaps:
        return table, []
    kept = ~np.any(list(gaps.values()), axis=0)[table.index]
    if not kept.any():
        raise NoisyRankError(f"Every row lacks a value of {listing(gaps)} for some alternative.")
    rows = len(np.setdiff1d(data.row_numbers[~kept], data.row_numbers[kept])) or (~kept).sum()
    first = data.row_numbers[~kept].min() + 1
    warning = (
        f"Left out {rows:,} of {len(np.unique(data.row_numbers)):,} rows, which lack a value of "
        f"{listing(gaps)}; the first is data row {first}. An empty cell is missing, and so is NA, "
        "as R writes it; if NA is a real value, rename it."
    )
    return Alternatives(_keep(data, kept), names), [warning]


def informative(data: Data, settings: Settings) -> tuple[Data, list[str]]:
    """Return the rows that have weight and order something, and warnings."""
    kept = data.counts * data.row_scale > 0
    warnings: list[str] = []
    if isinstance(data, Comparisons):
        if settings.ties == "drop" and not (kept := kept & (data.outcome < TIE)[data.index]).any():
            raise NoisyRankError(ONLY_TIES)
        return _keep(data, kept), warnings
    if settings.ties != "half":
        raise NoisyRankError(
            f"{option('ties', settings.ties)} is for duels. Under {settings.method}, a tie in a "
            "ranking means that the order of those items is not known."
        )
    trailing = data.unranked_below() & (data.lengths < len(data.items))
    places = (data.levels.max(axis=1) + 1 + trailing)[data.index]
    if not (kept & (places > 1)).any():
        raise NoisyRankError("No ranking puts one item before another.")
    if idle := data.counts[kept & (places == 1)].sum():
        warnings.append(f"Left out rankings that put no item before another: {idle:,.0f}.")
    if settings.method == MAX_DIFF and (places > 3).any():
        warnings.append(
            "MaxDiff uses only the first and the last place of a ranking. plackett-luce uses the "
            "order of the places between them too."
        )
    return _keep(data, kept & (places > 1)), warnings


def tallies(table: Alternatives, groups: Array | None = None) -> list[pd.DataFrame]:
    """Return, for each observation's group, how often each item was shown, best and worst."""
    data, size = table.data, len(table.players)
    shown = np.repeat(np.bincount(table.index, data.counts, len(table)), table.sizes)
    offsets = 0 if groups is None else size * groups[table.owner]
    length = size if groups is None else size * (groups.max() + 1)

    def tally(counts: Array) -> Array:
        parts = (np.bincount(m.codes + offsets, counts * m.present, length) for m in table.members)
        return np.sum(list(parts), axis=0)

    columns = {"count": tally(shown)}
    if isinstance(data, Rankings) and data.task == "best-worst":
        places = np.concatenate([batch.outcomes.ravel() for batch in table.batches])
        last = np.repeat(places[table.starts + table.sizes - 1], table.sizes)
        for name, at in (("best", places == 0), ("worst", places == last)):
            columns[name] = tally(shown * at * (table.totals(1 * at) == 1))
        columns["best_less_worst"] = columns["best"] - columns["worst"]
    counts, items = np.column_stack(list(columns.values())), pd.Index(table.players)
    return [
        pd.DataFrame(part, items, list(columns)) for part in counts.reshape(-1, size, len(columns))
    ]


@dataclass(frozen=True, eq=False)
class Binding:
    """The usable data, and the formula's coding of them."""

    table: Alternatives
    evaluate: Evaluator
    coding: Coding
    settings: Settings
    rule: Rule
    warnings: tuple[str, ...]

    @classmethod
    def of(cls, data: Data, settings: Settings) -> Binding:
        data, warnings = informative(data, settings)
        table, remarks = with_values(data, Coding(settings.terms).names)
        evaluate = Evaluator(table, {})
        coding = Coding.learned(settings.terms, evaluate, settings.reference)
        rule = RULES[settings.method].rule(table.duels).measured_on(table)
        return cls(table, evaluate, coding, settings, rule, (*warnings, *remarks))

    def on(self, data: Data, groups: Array | None = None) -> Binding:
        """Return the same coding of some of the rows, or of rows that are kept apart by group."""
        table = Alternatives(data, self.coding.names, groups)
        return replace(self, table=table, evaluate=Evaluator(table, self.coding.constants))

    def group(self, name: str | None, units: Units | None) -> Group:
        """Return all of the table as one group. `units` are over its source rows."""
        table = self.table
        rule = self.rule.suited_to(table, self.settings.ties)
        problem = FormulaProblem(self.evaluate, self.coding, rule)
        n = whole(float(table.data.counts.sum()))
        units = units and units.over(table.index, len(table))
        return Group(name, n, problem, units, tallies(table)[0])
