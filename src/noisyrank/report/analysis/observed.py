"""The shares of ranks and of pairs that the data show, and those that a model expects."""

from __future__ import annotations

import numpy as np
import pandas as pd

from noisyrank.assess.tests.questionnaire import Questionnaire
from noisyrank.choice.graph.pairs import Pairs
from noisyrank.data.arrays import Array
from noisyrank.data.comparisons import Comparisons
from noisyrank.data.rankings import Rankings
from noisyrank.errors import NoisyRankError, listing
from noisyrank.rankings.rows import Rows
from noisyrank.results.description import placings
from noisyrank.results.fit import RankingFit
from noisyrank.results.group_scores import GroupScores
from noisyrank.results.scores import Scores


def observed_ranks(data: Rankings) -> pd.DataFrame:
    """Return the share of the rankings that put each item at each rank, best items first.

    Tied items share their places equally. Where judges saw subsets, an item's shares are of the
    rankings that list it.
    """
    size, width = len(data.items), data.orders.shape[1]
    codes, weights, starts, tied = placings(data)
    steps = np.zeros((size, width + 1))
    np.add.at(steps, (codes, starts - 1), weights / tied)
    np.add.at(steps, (codes, starts - 1 + tied), -weights / tied)
    amounts = steps.cumsum(axis=1)[:, :-1].clip(0)
    table = pd.DataFrame(amounts, list(data.items), range(1, width + 1))
    table = table / data.n if data.unranked_below() else table.div(table.sum(axis=1), axis=0)
    left_out = 1 - table.sum(axis=1)
    means = table @ np.arange(1, width + 1) + left_out * (width + 1 + size) / 2
    return table.loc[means.sort_values(kind="stable").index]


def needs_simulation(data: Rankings) -> bool:
    """Return whether a pair's order decides whether it is seen, as in a top-3 list or a tie."""
    return data.has_ties or (data.has_unranked and data.unranked_below())


def _fitted_precedences(fit: RankingFit) -> Array:
    """Return how often the model shows each item before each other, in rankings like the data's."""
    data, model = fit.data, fit.distribution
    if not needs_simulation(data):
        return model.marginals().pairs
    rng, size = np.random.default_rng(0), len(data.items)
    count = int(np.clip(2e6 / size, 2000, 200_000 if model.is_normalised_exactly() else 5000))
    rows = rng.choice(len(data.orders), count, p=data.merged_weights / data.merged_weights.sum())
    asked = Questionnaire(
        data.items, data.orders[rows], data.levels[rows], np.ones(count), data.unranked_below()
    )
    return asked.tables(asked.simulate(model, rng))[0]


def _shares(items: tuple[str, ...], observed: Array, fitted: Array) -> pd.DataFrame:
    """Return a row per pair that met, with the item that the model favours first."""
    i, j = np.triu_indices(len(items), 1)
    i, j = np.where(fitted[i, j] >= fitted[j, i], [i, j], [j, i])
    met = (observed[i, j] + observed[j, i] > 0) & (fitted[i, j] + fitted[j, i] > 0)
    i, j, names = i[met], j[met], np.array(items, dtype=object)
    n = observed[i, j] + observed[j, i]
    shares = {"observed": observed[i, j] / n, "fitted": fitted[i, j] / (fitted + fitted.T)[i, j]}
    return pd.DataFrame({"item": names[i], "other": names[j], "n": n} | shares)


def _of_scores(result: GroupScores, data: Comparisons) -> pd.DataFrame:
    pairs = Pairs.of(data, ties="half" if result.settings.ties == "half" else "drop")
    chances, names = result.win_probabilities(), list(pairs.items)
    unknown = [name for name in names if name not in chances.index]
    if unknown and not result.settings.min_count:
        raise NoisyRankError(f"These items of the data have no score: {listing(unknown)}.")
    wins = np.zeros((len(names), len(names)))
    wins[pairs.first, pairs.second], wins[pairs.second, pairs.first] = pairs.wins
    return _shares(pairs.items, wins, chances.reindex(index=names, columns=names).to_numpy())


def pair_shares(
    result: RankingFit | Scores | GroupScores, data: Rankings | Comparisons | None
) -> pd.DataFrame:
    """Return ``item``, ``other``, ``n``, ``observed`` and ``fitted`` for each pair that met."""
    if isinstance(result, RankingFit):
        if data is not None and data is not result.data:
            raise NoisyRankError("A fit is plotted against its own rankings; leave out data=.")
        observed = Rows.of(result.data).precedences
        return _shares(result.items, observed, _fitted_precedences(result))
    if not isinstance(data, Rankings | Comparisons):
        raise NoisyRankError("With the result of rank, pass the comparisons too, as data=.")
    duels = Comparisons.from_rankings(data) if isinstance(data, Rankings) else data
    return _of_scores(result.group() if isinstance(result, Scores) else result, duels)
