"""Any model's predictions for a table: listed by row, and scored on the outcomes that it has."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from noisyrank.choice.formula.alternatives import Alternatives
from noisyrank.choice.formula.columns import Data
from noisyrank.choice.groups import whole
from noisyrank.data.arrays import Array, spans
from noisyrank.results.predictions import Predictions

_ROUNDING = 1e-9  # of a sum of chances


def answered(data: Data) -> Array:
    """Return the count of each source row that has an outcome, and 0 for the others."""
    return data.counts if data.answered is None else data.counts * data.answered


def answered_weights(table: Alternatives, ties: str = "half") -> Array:
    """Return the weight with which each observation counts in the log-likelihood."""
    weights = np.bincount(table.index, answered(table.data) * table.data.row_scale, len(table))
    dropped = table.duels and ties == "drop"
    return weights * (table.batches[0].outcomes != 0.5) if dropped else weights


def total_of(weights: Array, logs: Array) -> float:
    return float(weights[weights > 0] @ logs[weights > 0])


def predictions(
    table: Alternatives,
    chances: Array,
    total: float | None,
    warnings: list[str],
    shown: Sequence[str] = (),
    bounds: Sequence[Array] = (),
    places: Array | None = None,
) -> Predictions:
    """List each row's alternatives: a duel's by side, and a set's in the order of the items.

    They are ranked by their chances, unless their `places` are given.
    """
    lower, upper = bounds or np.full((2, len(chances)), np.nan)
    numbers, rows = np.unique(table.data.row_numbers, return_index=True)
    observed = table.index[rows]
    cells = spans(table.starts[observed], table.sizes[observed])
    row = np.repeat(numbers + 1, table.sizes[observed])
    cells = cells if table.duels else cells[np.lexsort((table.item[cells], row))]
    items = np.array(table.data.items, dtype=object)[table.item[cells]]
    frame = pd.DataFrame({"row": row, "item": items, "probability": chances[cells]})
    data, sets = table.data, (table.data.reading or {}).get("sets", [])
    for name in [name for name in [*sets, *shown] if name in data.metadata and name not in frame]:
        ids = data.metadata[name].to_numpy()[np.repeat(rows, table.sizes[observed])]
        frame.insert(len(frame.columns) - 2, name, ids)
    keys = pd.Series(-chances.round(12) if places is None else places).iloc[cells]
    ranks = keys.groupby(row).rank("min").astype("Int64").array
    frame = frame.assign(lower=lower[cells], upper=upper[cells], rank=ranks)
    if table.duels:
        rest = 1 - table.totals(chances)[cells]
        frame["tie"] = np.where(rest > _ROUNDING, rest, 0.0)
    n, n_answered = (whole(float(counts.sum())) for counts in (data.counts, answered(data)))
    total = total if n_answered else None
    hits = hit_rate(table, chances, answered_weights(table))
    return Predictions(frame, n, n_answered, total, hits, (*data.warnings, *warnings))


def hit_rate(table: Alternatives, chances: Array, weights: Array) -> float | None:
    """Return how often the likeliest alternative came first. Equally likely ones share a hit.

    An observation in which nothing is ahead, such as a tied duel, does not count.
    """
    outcomes = np.concatenate([batch.outcomes.ravel() for batch in table.batches])
    first = outcomes == 0
    if table.duels:
        first = np.column_stack([outcomes == 1, outcomes == 0]).ravel()
    rounded = chances.round(9)
    favoured = rounded == np.maximum.reduceat(rounded, table.starts)[table.owner]
    firsts, hits, guesses = (
        np.bincount(table.owner, v) for v in (first, first & favoured, favoured)
    )
    weights = weights * (firsts > 0) * (firsts < table.sizes)
    return float(np.average(hits / guesses, weights=weights)) if weights.any() else None
