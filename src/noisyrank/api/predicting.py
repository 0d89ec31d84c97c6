"""Predicting from a fit, or from a saved one."""

import os
import warnings
from dataclasses import replace
from typing import Any

from noisyrank.choice.terms.drift import drift_of
from noisyrank.errors import NoisyRankError, NoisyRankWarning, emit
from noisyrank.results.predictions import Predictions
from noisyrank.results.scores import Scores


def predict(model: Any, data: Any, *, update: bool = False, **reading: Any) -> Predictions:
    """Return each alternative's chance of coming first in new duels or sets.

    Parameters
    ----------
    model : result of `rank` or `fit`, Distribution, or the path of a saved one
    data : Comparisons, Rankings, path, DataFrame or dict of columns
        What is shown, with the columns that the formula reads. It is read as the model's data were.
        It can also be a plain table of products, whose chances are then shares of a market.
        Outcomes may be left out; the result has the log-likelihood of those that are there.
        A ranking model with a formula needs only the rankers' columns.
    update : bool, default False
        For a model with ``time=``: forecast each time from earlier ones only, then learn from its
        outcomes. The result's `model` has learned from them all.
    **reading
        The options of `read`. New items' features come from `item_table`.
    """
    # Every result of rank refers to this function, and these are slow to import.
    from noisyrank.api.features import read_rankers
    from noisyrank.api.reading import read_questions
    from noisyrank.assess.prediction import predict_choices, product_columns
    from noisyrank.assess.ranking_prediction import predict_rankers, predict_rankings
    from noisyrank.features.conditional import Conditional
    from noisyrank.io.formats.saved import load_model
    from noisyrank.rankings.distribution import Distribution

    if isinstance(model, str | os.PathLike):
        model = load_model(model, predict)
    like = getattr(model, "reading", None)
    model = getattr(model, "distribution", model)
    if not isinstance(model, Scores | Distribution | Conditional):
        raise NoisyRankError(f"Predictions come from one fit, not from {type(model).__name__}.")
    if update and not (isinstance(model, Scores) and drift_of(model.coding)):
        raise NoisyRankError("--update needs a model whose strengths change: fit it with --time.")
    if isinstance(model, Scores) and model.formula:
        like = (like or {}) | {"attributes": product_columns(model)}
    with warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always", NoisyRankWarning)
        if isinstance(model, Conditional):
            result = predict_rankers(model, read_rankers(model, data, **reading))
        elif isinstance(model, Scores):
            result = predict_choices(model, read_questions(data, like=like, **reading)[0], update)
        else:
            result = predict_rankings(model, read_questions(data, like=like, **reading)[0])
    simulated = (str(own.message) for own in raised if own.category is NoisyRankWarning)
    result = replace(result, warnings=tuple(dict.fromkeys([*result.warnings, *simulated])))
    emit(result.warnings)
    return result
