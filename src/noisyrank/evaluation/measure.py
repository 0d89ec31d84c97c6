"""The tasks that workers run: fit a model to a sample, and score it there or on held-out rows."""

from dataclasses import dataclass

import numpy as np

from noisyrank.data.arrays import Array, Seed
from noisyrank.models.diagnosis import unconnected_warnings
from noisyrank.models.distribution import Distribution
from noisyrank.models.estimation import Settings, check_method, estimate
from noisyrank.models.maximise import Estimate
from noisyrank.models.mixture_em import check_mixture, estimate_mixture
from noisyrank.models.pair_scored import PairScored
from noisyrank.models.row_likelihood import RowLikelihood, row_likelihood
from noisyrank.models.sample import Sample


@dataclass(frozen=True)
class Measured:
    """An estimate, and the figures that take real work to compute."""

    estimate: Estimate
    log_likelihood: float
    standard_error: float
    effective_size: float | None
    reliable: bool
    consensus: list[str]
    consensus_unique: bool
    warnings: tuple[str, ...]


def check(model: Distribution, sample: Sample, settings: Settings, judges: int) -> None:
    """Refuse at once what `fit_sample` could not do."""
    check_method(model, sample, settings.method)
    if settings.components > 1:
        check_mixture(model, sample, settings, judges)


def fit_sample(
    model: Distribution, sample: Sample, settings: Settings, rng: np.random.Generator, jobs: int = 1
) -> Estimate:
    """Fit a single model or a mixture to the rows that have weight."""
    if settings.components > 1:
        return estimate_mixture(model, sample.live(), settings, rng, jobs)
    return estimate(model, sample.live(), settings, rng)


def _rows(
    fitted: Distribution, sample: Sample, settings: Settings, rng: np.random.Generator
) -> RowLikelihood:
    if settings.method != "monte-carlo":
        return row_likelihood(fitted, sample, rng)
    simulated = fitted._estimated_log_z if isinstance(fitted, PairScored) else None
    return row_likelihood(fitted, sample, rng, simulated or fitted._log_z())


def measure(
    model: Distribution, sample: Sample, settings: Settings, seed: Seed, jobs: int = 1
) -> Measured:
    """Fit, and evaluate on the same rows."""
    rng, sample = np.random.default_rng(seed), sample.live()
    best = fit_sample(model, sample, settings, rng, jobs)
    fitted, weights = best.distribution, sample.weights
    rows = _rows(fitted, sample, settings, rng)
    order, unique = fitted._consensus()
    warnings = [*unconnected_warnings(sample), *best.warnings, *rows.warnings(weights)]
    if not best.converged:
        remedy = "A larger ridge" if fitted._ridge_mask().any() else "A simpler model"
        warnings.append(
            f"The fit of {fitted.model} may have stopped short of a maximum, so its figures may be "
            f"off. {remedy} converges more easily."
        )
    return Measured(
        estimate=best,
        log_likelihood=float(rows.values @ weights),
        standard_error=rows.standard_error(weights),
        effective_size=rows.effective_size,
        reliable=rows.reliable(weights),
        consensus=fitted._names(order),
        consensus_unique=unique and best.unique and rows.reliable(weights),
        warnings=tuple(warnings),
    )


@dataclass(frozen=True)
class HeldOut:
    """The log-probability of each distinct row of one split's test set; 0 for the other rows."""

    values: Array
    standard_error: float  # of the weighted total, from Monte Carlo
    reliable: bool
    weak_prior: bool


def hold_out(
    model: Distribution, sample: Sample, train: Array, test: Array, settings: Settings, seed: Seed
) -> HeldOut:
    """Fit with the weights `train`, and evaluate the rows that have `test` weight."""
    rng = np.random.default_rng(seed)
    best = fit_sample(model, sample.with_weights(train), settings, rng)
    held = sample.with_weights(test).live()
    rows = _rows(best.distribution, held, settings, rng)
    values = np.zeros(len(sample))
    values[test > 0] = rows.values
    error, reliable = rows.standard_error(held.weights), rows.reliable(held.weights)
    return HeldOut(values, error, reliable, best.weak_prior and bool(best.warnings))
