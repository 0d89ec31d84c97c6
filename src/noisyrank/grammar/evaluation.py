"""Tableaux as a paper shows them: who wins, where each loser fails, and the figures beside them."""

from __future__ import annotations

import itertools
from dataclasses import dataclass, field

import numpy as np

from noisyrank.data.arrays import Array
from noisyrank.data.tableaux import Tableaux
from noisyrank.errors import NoisyRankError
from noisyrank.grammar.model import Grammar
from noisyrank.grammar.prediction import Prediction
from noisyrank.grammar.ranking import Orders

_SAME_HARMONY = 1e-12  # relative; closer harmonies differ only by rounding


Fatal = tuple[int, float]
"""The constraint that removes a candidate, and the marks with which it would have stayed."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Evaluation:
    """Tableaux under one ranking, or under one set of weights."""

    tableaux: Tableaux
    strata: list[list[int]]  # the constraints from the left, in groups that a line divides
    wins: Array  # per row
    fatal: dict[int, Fatal] = field(default_factory=dict)  # by row
    weights: Array | None = None
    figures: dict[str, Array] = field(default_factory=dict)  # further columns, by heading


def _ranked(tableaux: Tableaux, strata: list[list[int]], *, pooled: bool) -> Evaluation:
    """Evaluate by strict domination. A stratum's marks are `pooled`, or else taken in turn."""
    alive, fatal = np.ones(len(tableaux.candidates), dtype=bool), {}
    for level in strata if pooled else [[c] for stratum in strata for c in stratum]:
        running = np.cumsum(tableaux.marks[:, level], axis=1)
        totals = np.where(alive, running[:, -1], np.inf)
        fewest = tableaux.totals(totals, np.minimum)
        for row in np.flatnonzero(alive & (totals > fewest)).tolist():
            place = (running[row] > fewest[row]).argmax()
            earlier = running[row, place] - tableaux.marks[row, level[place]]
            fatal[row] = level[place], fewest[row] - earlier
        alive &= totals == fewest
    return Evaluation(tableaux=tableaux, strata=strata, wins=alive, fatal=fatal)


def _weighted(tableaux: Tableaux, weights: Array) -> Evaluation:
    harmony = -tableaux.marks @ weights
    best = tableaux.totals(harmony, np.maximum)
    return Evaluation(
        tableaux=tableaux,
        strata=[[c] for c in np.argsort(-weights, kind="stable").tolist()],
        wins=best - harmony <= _SAME_HARMONY * abs(best),
        weights=weights,
        figures={"Harmony": harmony},
    )


def _of_grammar(grammar: Grammar) -> Evaluation:
    values = grammar.effective_weights()
    if grammar.strategy != "OptimalityTheory":
        return _weighted(grammar.tableaux, values)
    order = np.argsort(-values, kind="stable").tolist()
    strata = [list(tied) for _, tied in itertools.groupby(order, values.__getitem__)]
    return _ranked(grammar.tableaux, strata, pooled=True)


def _of_prediction(prediction: Prediction) -> Evaluation:
    evaluation, tableaux = _of_grammar(prediction.grammar), prediction.grammar.tableaux

    def on_first_rows(column: str) -> Array:
        values = np.full(len(tableaux.candidates), np.nan)
        values[tableaux.form_starts[:-1]] = prediction.predictions[column]
        return values

    if tableaux.hidden is not None:
        evaluation.figures["Analysis"] = prediction.row_probabilities
    evaluation.figures["Predicted"] = on_first_rows("predicted")
    if tableaux.frequencies.any():
        evaluation.figures["Observed"] = on_first_rows("observed")
    return evaluation


def _attested(tableaux: Tableaux) -> Evaluation:
    heard = tableaux.frequencies[tableaux.form_starts[tableaux.form_of]] > 0
    unranked = [list(range(len(tableaux.constraints)))]
    return Evaluation(tableaux=tableaux, strata=unranked, wins=heard)


def _of_orders(orders: Orders) -> Evaluation:
    tableaux = orders.tableaux
    if orders.consistent:
        strata = [list(map(tableaux.constraints.index, names)) for names in orders.strata]
        return _ranked(tableaux, strata, pooled=False)
    if orders.weights is None:
        return _attested(tableaux)
    return _weighted(tableaux, np.array(list(orders.weights.values())))


def evaluate(source: object) -> Evaluation:
    """Return the tableaux of a result or a grammar. Without either, attested forms win."""
    match source:
        case Orders():
            return _of_orders(source)
        case Prediction():
            return _of_prediction(source)
        case Grammar():
            return _of_grammar(source)
        case Tableaux():
            return _attested(source)
    raise NoisyRankError(
        "Give Tableaux, a Grammar, or the result of grammar.orders, fit, learn or predict; not "
        f"{type(source).__name__}."
    )
