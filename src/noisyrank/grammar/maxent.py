"""Batch MaxEnt: the weights that make the observed frequencies most probable."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from noisyrank.data.arrays import Array, Seed
from noisyrank.data.tableaux import Tableaux
from noisyrank.data.units import cluster_sentence
from noisyrank.declared import documents
from noisyrank.display import Block
from noisyrank.errors import NoisyRankError, emit, listing
from noisyrank.grammar.binding import cluster_columns, tableaux_to_fit, task_of
from noisyrank.grammar.distribution import PairDistribution
from noisyrank.grammar.model import Grammar
from noisyrank.grammar.options import MaxEntOptions
from noisyrank.grammar.prediction import Prediction, highest_first, predicted_fields
from noisyrank.grammar.problem import MaxEnt
from noisyrank.inference import fit as procedure
from noisyrank.inference.bootstrap import Bootstrap, check_judges
from noisyrank.inference.estimates import Estimates
from noisyrank.inference.hidden import Search
from noisyrank.inference.options import AUTO
from noisyrank.inference.problem import Maximum
from noisyrank.inference.result import Fit


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MaxEntFit(Prediction, Fit):
    """A fitted MaxEnt grammar. `summary` gives the weights with their errors.

    Attributes
    ----------
    n : float or None
        The sum of the frequencies, unless they are proportions.
    prior_mean, prior_sd : dict or None
        The prior that was used, per constraint.
    bootstrap : Bootstrap or None
        How well the order of the constraints holds.
    search : Search or None
        With hidden structure: the `starts`, and how many `reached` the best maximum.
    """

    log_likelihood: Any = None
    warnings: tuple[str, ...] = ()
    prior_mean: dict[str, float] | None
    prior_sd: dict[str, float] | None
    nonnegative: bool
    bootstrap: Bootstrap | None
    search: Search | None
    _n_blind: int  # combinations of weights that change no tableau
    _at_bound: Array

    @cached_property
    def estimates(self) -> Estimates:
        """The weights, with what is known of their errors. One that is held at 0 has none."""
        estimates, errors = self.fitted.estimates, self.fitted.estimates.covariance
        errors = errors and replace(errors, unknown=errors.unknown | self._at_bound)
        return replace(estimates, covariance=errors, reference=self.settings.reference)

    @property
    def n_parameters(self) -> int:
        """The number of weights, or combinations of them, that the data can tell apart."""
        return super().n_parameters - self._n_blind

    def _plain(self) -> pd.DataFrame:
        return replace(self.estimates, reference=None).table()

    @property
    def standard_errors(self) -> dict[str, float]:
        """Each weight's standard error; NaN where a warning says that there is none."""
        return dict(zip(self.weights, self._plain()["se"].tolist(), strict=True))

    def summary(self) -> pd.DataFrame:
        """Return the weights, highest first, with standard errors and intervals."""
        errors = self._plain().set_index("item")[["se", "lower", "upper"]]
        return super().summary().join(errors, on="constraint")

    @property
    def scores(self) -> pd.DataFrame:
        """The weights less the reference's, if there is one, with errors and quasi-errors."""
        table = self._plain()[["item", "estimate", "se", "lower", "upper"]]
        table = table.rename(columns={"estimate": "score"})
        if self.settings.reference is not None:
            table.iloc[:, 1:] = self.estimates.intervals(self.estimates.basis).T
            table[["score", "lower", "upper"]] += self.settings.anchor or 0.0
        table["quasi_se"] = self.estimates.quasi_errors(slice(0, len(table)))
        return highest_first(table, "score")

    def _details(self) -> dict[str, Any]:
        names = ("standard_errors", "prior_mean", "prior_sd", "nonnegative")
        return {
            **{name: getattr(self, name) for name in names},
            **self._shared_figures(),
            "level": self.settings.level,
            "reference": self.settings.reference,
            "scores": self.scores.to_dict("records"),
            "bootstrap": self.bootstrap and self.bootstrap.to_dict(),
            "search": self.search and asdict(self.search),
        }

    def blocks(self) -> list[Block]:
        heading, weights, *predictions = super().blocks()
        reference = self.settings.reference
        relative = [f"The weights relative to {reference}:", self.scores] if reference else []
        spread = self.bootstrap.blocks() if self.bootstrap else []
        if self.estimates.covariance is None:
            weights = super().summary()
        else:
            heading += f" Intervals are {self.estimates.percent}."
        if search := self.search:
            heading += f" Starts that reached this maximum: {search.reached} of {search.starts}."
            heading += " It fits perfectly, so none can be better." if search.perfect else ""
        heading = f"{heading} {cluster_sentence(self.cluster_by)}".rstrip()
        return [heading, weights, *relative, *self._difference_blocks(), *spread, *predictions]

    def _heading(self) -> str:
        how = "maximum likelihood" if self.prior_sd is None else "a Gaussian prior"
        if learned := self.fitted.spreads:
            how = f"a learned prior of sd {learned[0]['sd']:.3g}"
        bound = ", with no weight below 0" if self.nonnegative else ""
        heading = f"MaxEnt by {how}{bound}: "
        if self.n is None:
            lacking = "AIC or BIC" if self.cluster_by else "standard errors, AIC or BIC"
            return (
                f"{heading}{self.n_parameters} parameters. The frequencies are proportions, so "
                f"there are no {lacking}; counts would give them."
            )
        count = f"{self.n_parameters} parameters"
        if self.effective_parameters is not None:
            count += f" ({self.effective_parameters:.1f} effective)"
        criteria = "" if self.aic is None else f", AIC {self.aic:.2f}, BIC {self.bic:.2f}"
        return f"{heading}{self.n:,.10g} observations, {count}{criteria}."


@documents(MaxEntOptions)
def fit(
    tableaux: Tableaux | Grammar | pd.DataFrame,
    data: PairDistribution | Tableaux | None = None,
    *,
    rng: Seed = 0,
    jobs: int = -1,
    **options: Any,
) -> MaxEntFit:
    """Fit a MaxEnt grammar: a candidate's probability is proportional to exp(-weights @ marks).

    With hidden structure, it is the sum of that over the candidate's analyses.

    Parameters
    ----------
    tableaux : Tableaux, Grammar, or a table for `Tableaux.from_frame`
    data : PairDistribution or Tableaux, optional
        The observed frequencies. By default, those of the tableaux.
    rng, jobs
        As in ``nr.fit``.
    """
    settings = MaxEntOptions.checked(options)
    tableaux = tableaux_to_fit(tableaux, data, settings)
    settings = settings.among(tableaux.constraints, "constraint")
    result = fit_tableaux(tableaux, settings, cluster_columns(tableaux, settings), rng, jobs)
    emit(result.warnings)
    return result


def fit_tableaux(
    tableaux: Tableaux, settings: MaxEntOptions, cluster_by: list[str], rng: Seed, jobs: int = 1
) -> MaxEntFit:
    """Return the fit, once its options have been checked."""
    names, shares = np.array(tableaux.constraints, dtype=object), tableaux.has_shares
    has_errors = bool(cluster_by) or not shares
    if settings.bootstrap and not has_errors:
        raise NoisyRankError("--bootstrap needs counts, and these frequencies are proportions.")
    task = task_of(tableaux, settings, cluster_by, rng, jobs)
    if settings.bootstrap and task.units:
        check_judges(task.units)
    asked = procedure.Uncertainty(has_errors, settings.bootstrap, level=settings.level, jobs=jobs)
    ((best, fitted),) = procedure.fit([task], asked, rng)
    prior, weights, spread = best.prior, best.point, None
    blind, has_prior = MaxEnt(tableaux, settings.bounded).blind(), prior.precision.any()
    if not (has_prior or settings.bounded):  # of the weights that fit equally well, the smallest
        weights = weights - blind @ (blind.T @ weights)
        fitted = replace(fitted, estimates=replace(fitted.estimates, values=weights))
    if fitted.replicates is not None and task.units:
        order = np.argsort(-weights, kind="stable")
        spread = Bootstrap.of(fitted.replicates[:, order], [*names[order]], task.units, asked.level)
    confounded = np.linalg.norm(blind, axis=1) > 1e-7
    at_bound = _at_bound(best, confounded) & has_errors
    warnings = [
        *_about_the_maximum(best, settings),
        *_about_weights(names[confounded & (has_prior or not has_errors)], names[at_bound]),
        *fitted.warnings,
    ]
    if (tableaux.frequencies % 1).any() and not shares:
        warnings.append(
            "Some frequencies are not whole numbers. Standard errors, AIC and BIC take them for "
            "counts, and mean nothing if they are rates."
        )

    def by_name(values: Any) -> dict[str, float]:
        return dict(zip(names, np.broadcast_to(values, len(names)).tolist(), strict=True))

    grammar = Grammar(tableaux, weights, strategy="MaximumEntropy")
    return MaxEntFit(
        **predicted_fields(grammar, 0.0, 1, 0, warnings),
        fitted=fitted,
        settings=settings,
        n=None if shares else float(tableaux.frequencies.sum()),
        counted=not shares,
        cluster_by=tuple(cluster_by),
        prior_mean=by_name(prior.mean) if has_prior else None,
        prior_sd=by_name(prior.precision**-0.5) if has_prior else None,
        nonnegative=settings.bounded,
        bootstrap=spread,
        search=getattr(best.problem, "searched", None),
        _n_blind=blind.shape[1],
        _at_bound=at_bound,
    )


def _at_bound(best: Maximum, confounded: Array) -> Array:
    """Return which weights are held at 0. Not so one that can rise, with others, at no cost."""
    problem, x = best.problem, best.point
    slope = problem.objective(x)[1] + best.prior.log_density(x)[1]
    can_rise = confounded & (slope > -1e-6 * problem.weights.sum())
    return problem.layout.non_negative & (x <= 1e-12) & ~can_rise


def _about_the_maximum(best: Maximum, settings: MaxEntOptions) -> list[str]:
    warnings, x, search = [], best.point, getattr(best.problem, "searched", None)
    if best.prior.spreads and settings.prior_sd != AUTO:
        restraint = abs(best.problem.solver(x, best.prior).solve(best.prior.times(x))) * (x != 0)
        names = np.array(best.problem.layout.labels())[restraint >= restraint.max() / 2]
        warnings.append(
            "The likelihood has no finite maximum: some candidates never occur, and ever larger "
            "weights fit ever better. So a prior was learned, which decides their size, above all "
            f"for {listing(names)}. --prior-sd sets another."
        )
    if search and search.reached == 1 and not search.perfect:
        warnings.append(
            f"Only one start of {search.starts} reached this maximum, so a better one may exist. "
            "Try more --starts."
        )
    return warnings


def _about_weights(confounded: Array, at_bound: Array) -> list[str]:
    warnings = []
    if len(confounded):
        warnings.append(
            f"The data fix at most combinations of the weights of {listing(confounded)}: their "
            "marks depend on one another, or never differ within a tableau."
        )
    if len(at_bound):
        warnings.append(
            f"The weights of {listing(at_bound)} are held at 0, and have no standard errors. "
            "--signed lets them fall below 0, where they reward violations."
        )
    return warnings
