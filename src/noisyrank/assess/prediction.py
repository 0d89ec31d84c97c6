"""Predicting new observations from a result of `rank`."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from noisyrank.assess.forecasting import forecaster, updated
from noisyrank.assess.market import Market, market
from noisyrank.assess.outcomes import answered, answered_weights, predictions, total_of
from noisyrank.choice.binding import with_values
from noisyrank.choice.forecast import Forecaster
from noisyrank.choice.formula.alternatives import Alternatives
from noisyrank.choice.formula.columns import Data
from noisyrank.choice.people import ANYONE
from noisyrank.choice.terms.drift import drift_of
from noisyrank.data.arrays import Array
from noisyrank.data.comparisons import Comparisons
from noisyrank.data.rankings import Rankings
from noisyrank.errors import NoisyRankError, listing
from noisyrank.results.methods import method_of
from noisyrank.results.predictions import Predictions
from noisyrank.results.scores import Scores


def _groups(result: Scores, data: Data) -> tuple[Array, list[Any], list[Any]]:
    """Return each source row's group, the groups' names, and those that the model lacks."""
    known, population = result.fits, result.population
    codes, names = np.zeros(len(data), dtype=np.int64), [None]
    if result.by is not None:
        try:
            codes, names = data.column_codes(result.by)  # type: ignore[assignment]
        except NoisyRankError as error:
            if population is None or result.by in data.metadata:
                raise NoisyRankError(f"The model has a fit for each {result.by}. {error}") from None
    new = [name for name in names if name not in known or not known[name].estimates.layout.size]
    if population is None and new:
        raise NoisyRankError(f"The model has no fit for {result.by} {listing(new)}.")
    return codes, names, new


def _strangers(column: str | None, names: list[Any], new: list[Any]) -> list[str]:
    """Warn of the people that a model does not know. A table that names nobody is a market."""
    if not new or names == [None]:
        return []
    return [
        f"The model does not know {column} {listing(new)}, so those rows are predicted as for "
        "anyone in the population."
    ]


def _with_known_items(data: Data, known: pd.DataFrame | None) -> Data:
    if known is None:
        return data
    table = known if data.item_table is None else data.item_table.combine_first(known)
    if lacking := [item for item in data.items if item not in table.index]:
        raise NoisyRankError(
            f"Nothing is known of {listing(lacking)}. Describe them with --item-table."
        )
    return replace(data, item_table=table)


def product_columns(result: Scores) -> list[str]:
    """Return the columns that a table of products must have."""
    optional = {name for term in result.coding.terms for name in term.optional}
    return sorted({*result.coding.names} - optional - {_none_column(result)})


def _none_column(result: Scores) -> str | None:
    """Return the column that marked "none of these" in a model's data, if there was one."""
    return ((result.reading or {}).get("none") or {}).get("column")


def _with_none_marked(data: Data, result: Scores) -> Data:
    """Return data that don't offer "none of these" with the column that says so."""
    none, features = _none_column(result), () if data.features is None else data.features
    if none is None or none in [*data.metadata, *features]:
        return data
    return replace(data, metadata=data.metadata.assign(**{none: 0.0}))


def _predictor(result: Scores, data: Data, update: bool = False) -> tuple[Market, list[str]]:
    if drift := drift_of(result.coding):
        drift.times(data, result.coding)  # a row without a time is an error, and is not left out
    headings = {name.casefold(): name for name in data.metadata}
    optional = (name for term in result.coding.terms for name in term.optional)
    absent = [name for name in dict.fromkeys(optional) if name.casefold() not in headings]
    data = replace(data, metadata=data.metadata.assign(**dict.fromkeys(absent, ANYONE)))
    table, warnings = with_values(data, result.coding.names)
    data, column, (codes, names, new) = table.data, result.by, _groups(result, table.data)
    people = result.groups[0].people
    if people and (column := headings.get(str(people.column).casefold())):
        codes, names = data.column_codes(column)
        new = sorted({*names} - {*people.names})
        if people.covariances is not None:  # each person's tastes stand in the same columns
            data = replace(data, metadata=data.metadata.assign(**{column: ANYONE}))
    if len(names) > 1 or data is not table.data:
        table = Alternatives(data, result.coding.names, codes)
    if drift:
        weights = answered_weights(table, result.ties) if update else np.zeros(len(table))
        predictor, remarks = forecaster(result, names, table, codes[table.rows], weights)
        found = Market.of_one(table, predictor, personal=True)
    else:
        found = market(result, table, names, codes[table.rows])
        remarks = _strangers(column, names, new)
    if absent and not people:
        remarks.append(f"There is no column {listing(absent)}, so the population stands in for it.")
    if unknown := found.predictors[0].new_items:
        remarks.append(
            f"The model does not know {listing(unknown)}, so the population of items stands in."
        )
    return found, warnings + remarks


def predict_choices(result: Scores, data: Data, update: bool = False) -> Predictions:
    """Predict from scores and coefficients. Pooled ones are averaged over their posterior.

    With `update`, each time's outcomes are learned once that time has been forecast.
    """
    data, drift = _with_known_items(data, result.item_table), drift_of(result.coding)
    broken = isinstance(data, Rankings) and method_of(result.settings).sets is None
    if update and broken:
        raise NoisyRankError(
            f"Under {result.method}, --update learns from duels only. To learn from rankings, fit "
            "with --method plackett-luce."
        )
    scored, warnings = _predictor(result, _with_none_marked(data, result), update)
    table, predictor = scored.table, scored.predictors[0]
    (chances, *bounds), total = scored.shares(result.level), None
    if (posterior := result.posterior) and not posterior.mixed:
        warnings.append(
            f"The model's chains had not mixed (R-hat {posterior.r_hat:.2f}), so these chances may "
            "be far off. Fit it again with more draws."
        )
    if answered(table.data).any():
        if isinstance(table.data, Rankings) and broken:
            scored = _predictor(result, Comparisons.from_rankings(table.data))[0]
            warnings.append(
                f"Under {result.method}, the log-likelihood is that of the rankings' pairs."
            )
        total = total_of(answered_weights(scored.table, result.ties), scored.logs())
    times = data.columns_named([drift.column]) if drift else []
    found = predictions(table, chances, total, warnings, times, bounds)
    if not (update and isinstance(predictor, Forecaster)):
        return found
    codes, names, _ = _groups(result, table.data)
    states = dict(zip(names, predictor.states, strict=True))
    learn = partial(updated, result, states, table.data, codes, answered(table.data))
    return replace(found, learn=learn)
