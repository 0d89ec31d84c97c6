"""Predicting from a model of whole rankings, with the features of who ranks or without."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy import special

from noisyrank.assess.outcomes import answered, answered_weights, predictions, total_of
from noisyrank.choice.binding import with_values
from noisyrank.choice.formula.alternatives import Alternatives
from noisyrank.choice.formula.columns import Data
from noisyrank.data.arrays import Array
from noisyrank.data.rankings import Rankings
from noisyrank.errors import NoisyRankError, listing
from noisyrank.features.conditional import Conditional, least_distant
from noisyrank.rankings.distribution import Distribution
from noisyrank.rankings.row_wise import row_wise
from noisyrank.rankings.rows import Rows
from noisyrank.results.predictions import Predictions


def _codes(model: Distribution | Conditional, table: Alternatives) -> Array:
    """Return the model's code for the item of each alternative."""
    if unknown := [item for item in table.data.items if item not in model.items]:
        raise NoisyRankError(f"The model does not know the items {listing(unknown)}.")
    return pd.Index(model.items).get_indexer(table.data.items)[table.item]


def _first_chances(model: Distribution, shown: Array) -> Array:
    """Return the chance of each item of each set (row) to be ranked before all its others."""
    if (size := shown.shape[1]) == len(model.items):
        return model.rank_probabilities()[1].to_numpy()[shown.ravel()]
    if size == 1:
        return np.ones(len(shown))
    levels = np.tile(1 - np.eye(size), (len(shown), 1))
    firsts = Rankings.from_codes(model.items, shown.repeat(size, 0), levels, unranked="unknown")
    return np.exp(model.logpmf(firsts))


def predict_rankings(model: Distribution, data: Data) -> Predictions:
    """Return each shown item's chance of coming first."""
    codes = _codes(model, table := Alternatives(data, []))
    if table.duels:
        rivals, outcomes = codes.reshape(-1, 2)[:, ::-1].ravel(), table.batches[0].outcomes
        chances = model.pairwise_probabilities().to_numpy()[codes, rivals]
        logs = special.xlogy(np.column_stack([outcomes, 1 - outcomes]).ravel(), chances)
        return predictions(table, chances, total_of(answered_weights(table)[table.owner], logs), [])
    chances, weights = np.empty(len(codes)), answered(data) * data.row_scale
    for batch in table.batches:
        chances[batch.cells] = _first_chances(model, batch.shaped(codes))
    rows = np.flatnonzero(weights)
    total = float(model.logpmf(data.take(rows)) @ weights[rows]) if len(rows) else 0.0  # type: ignore[arg-type]
    return predictions(table, chances, total, [])


def predict_rankers(model: Conditional, data: Data) -> Predictions:
    """Return each shown item's chance of coming first, and its place in the predicted ranking."""
    if not isinstance(data, Rankings):
        raise NoisyRankError("A ranking model with a formula predicts rankings, and not duels.")
    table, warnings = with_values(data, model.design.coding.names)
    codes, features = _codes(model, table), model.design.features(table)
    chances, places = np.ones(len(codes)), np.empty(len(codes), dtype=int)
    for rows, one in model.members(features):
        marginals = one.marginals()
        for start, size in zip(table.starts[rows], table.sizes[rows], strict=True):
            cells = start + codes[start : start + size].argsort()
            shown = codes[cells]
            places[cells] = least_distant(marginals.pairs[np.ix_(shown, shown)])
            chances[cells] = _first_chances(one, shown[None])
    weights, total = answered_weights(table), None
    if (known := weights > 0).any():
        assert isinstance(table.data, Rankings)
        answers = Rows.of(table.data, model.items).take(table.data.index[table.rows[known]])
        groups = np.unique(features[known], axis=0, return_inverse=True)[1]
        likelihood = row_wise(model.average, answers.with_weights(weights[known]), groups)
        total = float(weights[known] @ likelihood.logs(model.vectors(features[known])))
    return predictions(table, chances, total, warnings, places=places)
