"""The mixed logit: a formula whose random terms are all by one column, the person."""

from __future__ import annotations

import ast
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from noisyrank.choice.binding import Binding
from noisyrank.choice.formula_problem import FormulaProblem
from noisyrank.choice.groups import Group
from noisyrank.choice.people import ANYONE, Panel, People
from noisyrank.choice.terms.random import Random
from noisyrank.choice.terms.term import Term
from noisyrank.data.arrays import Seed
from noisyrank.inference.fit import Fitted, Task, Uncertainty, fit
from noisyrank.inference.hierarchy import MOST_ENTRIES, Deviations
from noisyrank.inference.integration import PINNED, Integrated
from noisyrank.inference.maxima import finite_maximum
from noisyrank.inference.prior import Prior
from noisyrank.inference.problem import Maximum

_FEWEST_PEOPLE = 20
_MANY_ANSWERS = 200  # from each person, with which Laplace's approximation needs no correction
_MOST_DEVIATIONS, _MOST_PARAMETERS = 60, 300
_LAPLACE = (
    "The spreads are from Laplace's approximation, which understates them if each {column} has few "
    "answers. It is corrected only without --by and --posterior, for up to {deviations} effects "
    "that vary and {parameters} in all, and with enough memory."
)


@dataclass(frozen=True, eq=False)
class Varied:
    """A fit in which people differ. `fitted` is their average, over the group's parameters."""

    maximum: Maximum  # whose prior was used
    group: Group
    fitted: Fitted
    people: People
    cluster_by: tuple[str, ...]
    classes: tuple[Fitted, ...] = ()
    profile: pd.DataFrame | None = None


def person_column(binding: Binding) -> str | None:
    """Return the column that every term with a prior is random by, if nothing else reads it."""
    names, others = set(), set()
    for term in binding.coding.terms:
        if type(term) is not Term and not (isinstance(term, Random) and term.optional):
            return None
        for factor in term.factors:
            match factor.tree:
                case ast.Call(ast.Name("C"), [ast.Name(name)]) if name in term.optional:
                    names.add(name)
                case _:
                    others.update(factor.names)
    sources = [binding.table.sources.get(name) for name in names - others]
    if not (len(names) == len(sources) == 1 and sources[0] and sources[0].picked_by == "row"):
        return None
    return binding.table.data.columns_named(names.pop())[0]


def _laplace(problem: FormulaProblem, panel: Panel, sd: object) -> tuple[Maximum, np.ndarray]:
    """Return the maximum with each person's own copy of the random columns, and their terms."""
    table, layout = problem.table, problem.layout
    varies, count = np.flatnonzero(layout.penalised), len(panel.names)
    pins = PINNED * problem.sizes**2 * layout.penalised  # the deviations' own mean is 0
    prior = problem.prior(sd)
    others = prior.spreads[len(problem.spreads) :]
    alone = finite_maximum(problem, Prior(prior.fixed + pins, spreads=others))
    answers = np.bincount(table.index, table.data.counts, len(table))
    likelihood = problem.likelihood.reweighted(answers).by_group(panel.codes[table.rows], count)
    units, terms = layout.penalised / problem.sizes, np.zeros(len(varies), dtype=int)
    places = layout.size + np.arange(count * len(varies)).reshape(count, -1)
    spreads = []
    for number, spread in enumerate(problem.spreads):
        terms[columns := np.searchsorted(varies, spread.entries)] = number
        unit = np.tile(units[spread.entries], count)
        spreads.append(replace(spread, entries=places[:, columns].ravel(), unit=unit))
    return Deviations(alone, likelihood, units).learned(spreads), terms


def _spreads(people: People, problem: FormulaProblem) -> list[dict[str, object]]:
    """Return each spread with its interval, from 0 if its square is within that of 0."""
    joint, rows = people.joint, []
    logs = joint.intervals(joint.basis[:, problem.layout.size :])
    for spread, (log, error, lower, upper) in zip(problem.spreads, logs.T, strict=True):
        ((name, unit),) = spread.described()
        sd, lower, upper = (unit * np.exp([log, lower, upper])).tolist()
        lower = 0.0 if 2 * error * joint.quantile > 1 else lower
        rows.append({"term": name, "sd": sd, "lower": lower, "upper": upper})
    return rows


def mixed_logit(binding: Binding, asked: Uncertainty, rng: Seed) -> Varied | str | None:
    """Return the fit by simulated likelihood, or a warning if that is called for and can't be."""
    data, settings = binding.table.data, binding.settings
    if settings.pool or (column := person_column(binding)) is None:
        return None
    panel = Panel.of(data, column)
    count = len(panel.names)
    if count < _FEWEST_PEOPLE or np.median(np.bincount(panel.codes, data.counts)) > _MANY_ANSWERS:
        return None
    data = replace(data, metadata=data.metadata.assign(**{column: ANYONE}))
    group = binding.on(data, panel.codes).group(None, None)
    problem, layout = group.problem, group.problem.layout
    assert isinstance(problem, FormulaProblem)
    large = layout.size > _MOST_PARAMETERS or layout.penalised.sum() > _MOST_DEVIATIONS
    if settings.by or asked.plan or large or count * layout.size**2 > MOST_ENTRIES:
        limits = {"deviations": _MOST_DEVIATIONS, "parameters": _MOST_PARAMETERS}
        return _LAPLACE.format(column=column, **limits)
    laplace, terms = _laplace(problem, panel, settings.prior_sd)
    integrated = Integrated(laplace, terms, panel.weights)
    task = Task(integrated, integrated.prior, panel.units)
    ((best, fitted),) = fit([task], Uncertainty(True, level=asked.level), rng)
    x, joint = best.point, fitted.estimates
    if errors := joint.covariance:  # a sandwich collapses for a spread that only its prior holds
        thin = errors.thin | (np.arange(len(x)) >= layout.size)
        joint = replace(joint, covariance=replace(errors, thin=thin))
    people = People(column, tuple(panel.names), joint, *integrated.deviations(x))
    fitted = replace(
        fitted,
        estimates=people.part(layout, 0),
        log_likelihood=float(panel.weights @ integrated.logs(x)),
        spreads=_spreads(people, problem),
    )
    group = replace(group, units=panel.units)
    return Varied(laplace, group, fitted.warned(*panel.warnings), people, panel.cluster_by)
