"""Tableaux and options as a task for the one fit: the problem, its prior and its units."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from noisyrank.data.arrays import Array, Seed
from noisyrank.data.dependence import Answers, dependent_columns
from noisyrank.data.selection import split_names
from noisyrank.data.tableaux import Tableaux
from noisyrank.data.units import Units
from noisyrank.errors import NoisyRankError
from noisyrank.grammar.distribution import check_observed, observed_tableaux
from noisyrank.grammar.model import Grammar, per_constraint
from noisyrank.grammar.options import SharedOptions, by_constraint
from noisyrank.grammar.problem import WEIGHT, MaxEnt
from noisyrank.inference.fit import Task, proper
from noisyrank.inference.hidden import Hidden
from noisyrank.inference.maxima import maximum
from noisyrank.inference.optimise import maximise
from noisyrank.inference.options import AUTO, NONE
from noisyrank.inference.prior import Prior
from noisyrank.inference.problem import Problem

_NOMINAL = 1000  # the observations that a tableau stands for, unless its frequencies are a sample


def tableaux_to_fit(source: Any, data: Any, settings: SharedOptions) -> Tableaux:
    """Return the tableaux of a table or a grammar, with frequencies."""
    if isinstance(source, pd.DataFrame) and str(settings.cluster).casefold() != NONE:
        columns = split_names(settings.cluster or (), map(str, source.columns))
        source = Tableaux.from_frame(source, metadata=columns)
    check_observed(tableaux := observed_tableaux(source, data))
    if isinstance(source, Grammar) and source.fixed_rankings:
        ignored = "The fit ignores the grammar's fixed rankings."
        return replace(tableaux, warnings=(*tableaux.warnings, ignored))
    return tableaux


def problem_of(tableaux: Tableaux, settings: SharedOptions, jobs: int = 1) -> Problem:
    """Return the likelihood of the overt forms."""
    problem = MaxEnt(tableaux, settings.bounded)
    if not tableaux.has_hidden:
        return problem
    firsts = tableaux.form_starts[:-1]
    counts, totals = tableaux.frequencies[firsts], tableaux.totals(tableaux.frequencies)[firsts]
    shares = np.divide(counts, totals, np.ones(len(firsts)), where=counts > 0)
    return Hidden(problem, tableaux.form_starts, np.log(shares), settings.starts, jobs)


def units_of(tableaux: Tableaux, problem: Problem, cluster: Any) -> Units:
    """Return the tableaux' units over the rows of their problem."""
    units = tableaux.units(cluster)
    return problem.over_outcomes(units) if isinstance(problem, Hidden) else units


def cluster_columns(tableaux: Tableaux, settings: SharedOptions) -> list[str]:
    """Return the columns that were named; or who answered, and any whose answers go together."""
    known = tableaux.cluster_by(settings.cluster)
    labels = tableaux.label_codes() if settings.cluster is None else {}
    if tableaux.has_shares or not labels.keys() - known:
        return known
    problem = problem_of(tableaux, settings)
    quick = maximise(problem, proper(problem, Prior(np.zeros(problem.layout.size))))
    answers = Answers.of(units_of(tableaux, problem, NONE), problem.scores(quick.point))

    def evidence(name: str, chosen: list[str]) -> tuple[float, float]:
        return answers.evidence(labels[name], [labels[other] for other in chosen])

    return dependent_columns(known, list(labels), evidence)


def prior_of(problem: Problem, names: tuple[str, ...], settings: SharedOptions) -> Prior:
    """Return the prior that was asked for."""

    def numbers(flag: str, given: Any, default: float | None) -> Array:
        return per_constraint(f"value of {flag}", by_constraint(flag, given, names, default), names)

    sd, free = settings.prior_sd, np.zeros(len(names))
    mean = numbers("--prior-mean", settings.prior_mean, 0.0)
    if _is_word(sd, AUTO):
        return Prior(free, mean, (problem.spread(WEIGHT),))
    if sd is None or _is_word(sd, NONE):
        if mean.any():
            raise NoisyRankError("A prior's mean needs its standard deviation too (--prior-sd).")
        return Prior(free)
    sd = numbers("--prior-sd", sd, None)
    if not ((sd >= 1e-6) & (sd <= 1e6)).all():
        raise NoisyRankError("--prior-sd must be from 0.000001 to 1000000.")
    return Prior(sd**-2.0, mean)


def _is_word(value: Any, word: str) -> bool:
    return isinstance(value, str) and value == word


def task_of(
    tableaux: Tableaux, settings: SharedOptions, cluster_by: list[str], rng: Seed, jobs: int
) -> Task:
    """Return what the one fit needs.

    Proportions are no counts, and categorical data only say which form wins. Taken for small
    samples, they would give a narrow prior and blunt predictions. So theirs is learned from c times
    the frequencies, and then made wider by the root of c, which leaves the maximum where it is.
    """
    problem = problem_of(tableaux, settings, jobs)
    prior = prior_of(problem, tableaux.constraints, settings)
    categorical = tableaux.totals(1 * (tableaux.frequencies > 0)).max() == 1 and not prior.is_open
    times = _NOMINAL / tableaux.totals(tableaux.frequencies).max()
    if (tableaux.has_shares or categorical) and times > 1 and not prior.fixed.any():
        best = maximum(problem.reweighted(times * problem.weights), prior, rng)
        problem = best.problem.reweighted(problem.weights)
        if not isinstance(problem, Hidden):  # which keeps what its own search found
            problem.found = best.point
        wider = (replace(part, unit=part.unit * times**0.5) for part in best.prior.spreads)
        prior = replace(best.prior, spreads=tuple(wider))
    return Task(problem, prior, units_of(tableaux, problem, cluster_by))
