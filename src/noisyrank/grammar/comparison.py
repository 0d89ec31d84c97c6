"""Which constraints earn their place: the full set against sets without some of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from noisyrank import parallel
from noisyrank.assess.compare.contest import Entrant, run_contest
from noisyrank.assess.compare.entries import Entry
from noisyrank.data.arrays import Array, Seed, frozen
from noisyrank.data.selection import Names, split_names
from noisyrank.data.tableaux import Tableaux
from noisyrank.data.units import cluster_sentence
from noisyrank.declared import documents
from noisyrank.display import Block, Result, plain
from noisyrank.errors import NoisyRankError, choose, emit
from noisyrank.grammar import binding
from noisyrank.grammar.distribution import PairDistribution
from noisyrank.grammar.likelihood_ratio import p_value
from noisyrank.grammar.maxent import MaxEntFit, fit_tableaux
from noisyrank.grammar.model import Grammar
from noisyrank.grammar.options import ComparisonOptions
from noisyrank.inference.maxima import hold_out
from noisyrank.inference.resample import check_replicates

_FULL = "(full set)"
_FIGURES = ["log_likelihood", "parameters", "aic", "bic", "p_value", "held_out_gain", "gain_se"]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ConstraintComparison(Result):
    """The full set of constraints, against each set without some of them.

    Attributes
    ----------
    results : list of dict
        A row for each set, the full one first. `summary` gives them as a table.
    full : MaxEntFit
        The fit of all the constraints.
    held_out_by : str or None
        The column whose values were held out whole; None for single observations.
    """

    results: list[dict[str, Any]]
    full: MaxEntFit
    held_out_by: str | None
    settings: ComparisonOptions
    warnings: tuple[str, ...]

    def summary(self) -> pd.DataFrame:
        """Return a row per set. `parameters` counts the effective ones, if there is a prior."""
        table = pd.DataFrame(self.results)
        counts = table["effective_parameters"].astype(float).fillna(table["n_parameters"])
        names = [", ".join(names) or _FULL for names in table["without"]]
        figures = table.assign(parameters=counts)[_FIGURES].astype(float)
        figures[["held_out_gain", "gain_se"]] = figures[["held_out_gain", "gain_se"]].round(9)
        return pd.concat([pd.Series(names, name="without"), figures], axis=1)

    def to_dict(self) -> dict[str, Any]:
        """Return the object that the command prints with ``--json``."""
        content = {
            "results": self.results,
            "n": self.full.n,
            "cluster_by": self.full.cluster_by,
            "held_out_by": self.held_out_by,
            "splits": self.settings.splits,
            "notes": self.full.grammar.tableaux.notes,
            "warnings": self.warnings,
        }
        return dict(plain(content))

    def blocks(self) -> list[Block]:
        full, settings = self.full, self.settings
        opening = ["MaxEnt with every constraint, and without some.", *full.grammar.tableaux.notes]
        key = (
            "The frequencies are proportions, so there are no tests, AIC or BIC."
            if full.n is None
            else "A small p_value says that what was left out is needed. Lower AIC and BIC are "
            "better."
        )
        if full.nonnegative and any(len(row["without"]) > 1 for row in self.results):
            key += f" For several constraints, p comes from {settings.replicates:,} simulations."
        held = f"the values of {self.held_out_by!r}" if self.held_out_by else "the observations"
        key += (
            " held_out_gain is how much better than the full set a set predicts new data, in "
            f"log-likelihood per observation. Each of {settings.splits} splits held out "
            f"{settings.holdout:.0%} of {held}."
        )
        heading = " ".join([*opening, cluster_sentence(full.cluster_by)]).rstrip()
        return [heading, self.summary().dropna(axis=1, how="all"), key]


def _dropped_sets(without: Sequence[Names] | None, names: tuple[str, ...]) -> list[tuple[str, ...]]:
    """Return what each set leaves out, in the order of the tableaux. The full set is first."""
    sets: list[tuple[str, ...]] = [()]
    for given in [without] if isinstance(without, str) else without or [[n] for n in names]:
        chosen = {choose("constraint", name, names) for name in split_names(given, names)}
        sets.append(tuple(name for name in names if name in chosen))
    return list(dict.fromkeys(sets))


def _ignoring(tableaux: Tableaux, dropped: Array) -> Tableaux:
    """Return the tableaux without some constraints' marks, so that those weights do nothing."""
    return replace(tableaux, marks=frozen(np.where(dropped, 0.0, tableaux.marks)))


def _held_out_by(tableaux: Tableaux, cluster_by: list[str]) -> str | None:
    """Return the speakers, or else the inputs if several were observed."""
    several = len(np.unique(tableaux.tableau_of[tableaux.frequencies > 0])) > 1
    return next(iter(cluster_by), "input" if several else None)


def _on_one_scale(fit: MaxEntFit, full: MaxEntFit) -> MaxEntFit:
    """Give every set the full set's design effect, so that their criteria can be compared."""
    estimates = replace(fit.fitted.estimates, covariance=full.fitted.estimates.covariance)
    return replace(fit, fitted=replace(fit.fitted, estimates=estimates), cluster_by=full.cluster_by)


def _row(without: tuple[str, ...], entry: Entry, full: Entry, p: float | None) -> dict[str, Any]:
    assert entry.score is not None
    gap, fit = entry.against(full), _on_one_scale(entry.fit, full.fit)
    names = ("log_likelihood", "n_parameters", "effective_parameters", "aic", "bic", "converged")
    return {
        "without": list(without),
        **{name: getattr(fit.fitted if name == "log_likelihood" else fit, name) for name in names},
        "p_value": p,
        "held_out_log_likelihood": entry.score.mean,
        "held_out_gain": gap["difference"] if without else None,
        "gain_se": gap["difference_se"],
        "weights": {name: weight for name, weight in fit.weights.items() if name not in without},
    }


@documents(ComparisonOptions)
def compare(
    tableaux: Tableaux | Grammar | pd.DataFrame,
    data: PairDistribution | Tableaux | None = None,
    *,
    rng: Seed = 0,
    jobs: int = -1,
    **options: Any,
) -> ConstraintComparison:
    """Compare MaxEnt grammars with and without some constraints.

    Each set gets a test against the full one, information criteria, and a held-out score.

    Parameters
    ----------
    tableaux, data, rng, jobs
        As in `fit`.
    """
    settings = ComparisonOptions.checked(options)
    check_replicates("--replicates", settings.replicates, least=1)
    tableaux = binding.tableaux_to_fit(tableaux, data, settings)
    names, cluster_by = tableaux.constraints, binding.cluster_columns(tableaux, settings)
    sets, held_out_by = _dropped_sets(settings.without, names), _held_out_by(tableaux, cluster_by)
    if tableaux.has_shares and held_out_by is None:
        raise NoisyRankError("The proportions of one tableau can't tell sets apart. Give counts.")
    dropped = [np.isin(names, without) for without in sets]
    reduced = [_ignoring(tableaux, mask) for mask in dropped]
    problems = [binding.problem_of(part, settings) for part in reduced]
    units = binding.units_of(tableaux, problems[0], [held_out_by] if held_out_by else [])
    entrants = [
        Entrant(
            str(number),
            partial(fit_tableaux, part, settings.for_fit(), [] if number else cluster_by),
            partial(hold_out, problem, binding.prior_of(problem, names, settings)),
            units,
            problem.search_cost,
        )
        for number, (part, problem) in enumerate(zip(reduced, problems, strict=True))
    ]
    rng, field = parallel.generator(rng), {"": lambda: (units, entrants)}
    contest = run_contest(field, {}, settings.splits, settings.holdout, rng, jobs)
    if contest.skipped:
        raise NoisyRankError(contest.skipped[0].reason)
    entries = sorted(contest.entries[""], key=lambda entry: int(entry.label))
    full, rows = entries[0].fit, []
    for without, mask, problem, entry in zip(sets, dropped, problems, entries, strict=True):
        pair, fits = (problems[0], problem), (full, entry.fit)
        tested = without and not tableaux.has_shares
        p = p_value(pair, fits, mask, settings.replicates, rng, jobs) if tested else None
        rows.append(_row(without, entry, entries[0], p))
    stopped = [
        f"Without {', '.join(row['without'])}, the search stopped short of the maximum."
        for row in rows[1:]
        if not row["converged"]
    ]
    warnings = (*full.warnings, *stopped)
    emit(warnings)
    return ConstraintComparison(
        results=rows, full=full, held_out_by=held_out_by, settings=settings, warnings=warnings
    )
