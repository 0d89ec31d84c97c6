"""Forecasts from a result whose strengths drift, and that result once it has learned from them."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from noisyrank.choice.binding import tallies
from noisyrank.choice.forecast import Forecaster, State, Timeline
from noisyrank.choice.formula.alternatives import Alternatives
from noisyrank.choice.formula.columns import Data
from noisyrank.choice.groups import whole
from noisyrank.choice.predict import Parameters
from noisyrank.choice.terms.drift import drift_of
from noisyrank.data.arrays import Array
from noisyrank.errors import NoisyRankError
from noisyrank.inference.covariance import DenseCovariance
from noisyrank.inference.estimates import Estimates
from noisyrank.inference.layout import Layout
from noisyrank.inference.selected import SelectedCovariance
from noisyrank.results.group_scores import GroupScores
from noisyrank.results.history import restated, standing_block
from noisyrank.results.methods import method_of
from noisyrank.results.scores import Scores


def _last_state(fit: GroupScores) -> Parameters:
    """Return the parameters at the fit's last time: all but the standing."""
    estimates, errors = fit.estimates, fit.estimates.covariance
    first, size = len(estimates.layout.blocks[0]), estimates.layout.size
    matrix: Any = None
    if isinstance(errors, SelectedCovariance):
        matrix = errors.matrices[0][first:, first:]
    elif errors is not None:
        matrix = errors.matrix(sparse.eye_array(size, format="csc")[:, first:])
        matrix = np.nan_to_num(matrix)
    layout = Layout(estimates.layout.blocks[1:])
    return Parameters(layout, estimates.values[first:], matrix, fit.sds)


def forecaster(
    result: Scores, names: list[Any], table: Alternatives, groups: Array, weights: Array
) -> tuple[Forecaster, list[str]]:
    """Return the forecasts of a table, and warnings. Observations with `weights` are learned."""
    coding, fits, warnings = result.coding, [result.fits[name] for name in names], []
    drift: Any = drift_of(coding)
    period, times = drift.period(coding), drift.times(table.data, coding)[table.rows]
    last = period.clock.text(period.last)
    if weights.any():
        if any(fit.estimates.covariance is None for fit in fits):
            raise NoisyRankError("--update needs a model that has standard errors.")
        if (early := times < period.last).any():
            raise NoisyRankError(
                f"Data row {table.data.row_numbers[table.rows[early]].min() + 1} is from before "
                f"{last}, the last time that the model knows, and --update only goes forwards. "
                f'Keep the later rows with --where "{drift.column}>{last}", or fit all again.'
            )
        if (times == period.last).any():
            warnings.append(
                f"Some rows are from {last}, which the model has seen results of. If they are the "
                "same rows, they now count twice."
            )
    pasts: list[Any] = [fit.paths and fit.paths.between for fit in fits]
    timeline, beliefs = Timeline(times, weights, pasts), list(map(_last_state, fits))
    method = method_of(result.settings)
    return Forecaster(table, coding, method, beliefs, groups, timeline), warnings


def _estimates(state: State, like: Estimates) -> Estimates:
    """Return the standing and then the state, as a fit holds them."""
    size, belief = state.layout.size, state.belief
    errors = SelectedCovariance.like(
        DenseCovariance(matrices=(), unknown=np.zeros(size, bool), thin=np.zeros(size, bool)),
        [belief.covariance],
        np.zeros(size, dtype=np.int64),
    )
    matrix = sparse.eye_array(size, format="csr")[np.append(state.strengths, np.arange(size))]
    layout = Layout([standing_block(state.items), *state.layout.blocks])
    return restated(replace(like, values=belief.mean), errors, layout, matrix)


def _learned(fit: GroupScores, state: State, counts: pd.DataFrame, n: float) -> GroupScores:
    assert fit.paths is not None
    if fit.paths.has_features:
        raise NoisyRankError(
            "A model with features of the items can forecast with --update, but its table can't "
            "be brought up to date. To keep a model, fit all the data again."
        )
    estimates = _estimates(state, fit.estimates)
    paths = fit.paths.continued(state, estimates)
    fitted = replace(
        fit.fitted,
        estimates=estimates,
        log_likelihood=None,
        effective_parameters=None,
        replicates=None,
    )
    counts = fit.tallies.add(counts, fill_value=0).reindex(state.items, fill_value=0)
    return replace(fit, fitted=fitted, paths=paths, n=whole(fit.n + n), tallies=counts)


def updated(
    result: Scores, states: dict[Any, State], data: Data, groups: Array, counts: Array
) -> Scores:
    """Return the result at the last time of the `states`. The arrays are over the source rows."""
    drift: Any = drift_of(result.coding)
    last, coding = max(state.time for state in states.values()), result.coding
    seen = Alternatives(replace(data, counts=counts), [], groups)
    shown = dict(zip(states, tallies(seen, groups[seen.rows]), strict=True))
    sizes = dict(zip(states, np.bincount(groups, counts).tolist(), strict=True))
    coding = replace(coding, states=dict(coding.states))
    drift.keep(coding, replace(drift.period(coding), last=last, at=last))
    settings, fits = replace(result.settings, at=None, bootstrap=0), dict(result.fits)
    for name, fit in result.fits.items():
        if fit.paths is not None:
            state = states.get(name) or State(_last_state(fit), {}, result.coding)
            state.advance(last)
            learned = _learned(fit, state, shown.get(name, 0 * fit.tallies), sizes.get(name, 0))
            fits[name] = replace(learned, coding=coding, settings=settings)
    return replace(result, fits=fits, coding=coding, settings=settings)
