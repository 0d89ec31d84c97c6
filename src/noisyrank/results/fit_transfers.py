"""A stagewise fit as people can read it: what follows from each first choice."""

from typing import Any

import numpy as np
import pandas as pd

from noisyrank.display import Block
from noisyrank.rankings.distribution import Distribution
from noisyrank.rankings.families.pair_tables import nested
from noisyrank.rankings.families.stagewise import Stagewise

_MOST_ROWS, _MOST_SECONDS = 20, 3
_LEAST_MOVE = 0.05  # places


def transfer_figures(fitted: Distribution) -> dict[str, Any]:
    """Return the keys that a stagewise model adds to the JSON of its fit."""
    if not isinstance(fitted, Stagewise):
        return {}
    ranks, error = fitted.mean_ranks_by_first()
    return {
        "first_probabilities": fitted.first_probabilities().to_dict(),
        "transfers": fitted.transfer_probabilities().to_dict("index"),
        "ranks_given_first": nested(ranks, fitted.items),
        "ranks_given_first_error": error,
    }


def _moves(fitted: Stagewise) -> tuple[pd.DataFrame, float]:
    """Return how far each first choice (row) lifts each item, and the least move worth naming.

    A move is from the item's expected rank among all who don't put it first.
    """
    (ranks, error), items = fitted.mean_ranks_by_first(), list(fitted.items)
    shares = (fitted.first_probabilities().to_numpy()[:, None] + 1e-300) * (1 - np.eye(len(items)))
    moves = (shares * ranks).sum(axis=0) / shares.sum(axis=0) - ranks
    np.fill_diagonal(moves, 0)
    return pd.DataFrame(moves, items, items), max(_LEAST_MOVE, 4 * error)


def likeliest_seconds(fitted: Stagewise) -> tuple[pd.Series, dict[str, pd.Series]]:
    """Return the shares of first choices, commonest first, and each one's likeliest seconds."""
    firsts = fitted.first_probabilities().sort_values(ascending=False, kind="stable")
    table = fitted.transfer_probabilities()
    return firsts, {i: table.loc[i].drop(i).nlargest(_MOST_SECONDS) for i in firsts.index}


def transfer_blocks(fitted: Distribution) -> list[Block]:
    """Return where the commonest first choices transfer, and whom they lift and lower most."""
    if not isinstance(fitted, Stagewise) or len(fitted.items) < 3:
        return []
    (firsts, likeliest), (moves, least) = likeliest_seconds(fitted), _moves(fitted)
    firsts, seconds, changes = firsts.head(_MOST_ROWS), [], []
    for first, share in firsts.items():
        listed = ", ".join(f"{item} {chance:.0%}" for item, chance in likeliest[first].items())
        seconds.append((first, f"{share:.1%}", listed))
        lifts = moves.loc[first]
        ends = ((lifts.idxmax(), lifts.max()), (lifts.idxmin(), -lifts.min()))
        changes.append((first, *(f"{i} by {by:.1f}" if by >= least else "-" for i, by in ends)))
    some = f", for the {len(firsts)} commonest" if len(firsts) < len(fitted.items) else ""
    return [
        f"Transfers: whom the model expects second, after each first choice{some}. "
        "--json and transfer_probabilities() give the whole table:",
        pd.DataFrame(seconds, columns=["first choice", "share", "likeliest second choices"]),
        "How a first choice changes the rest of a complete ranking, in places, against the item's "
        "usual rank when it is not first:",
        pd.DataFrame(changes, columns=["first choice", "rises most", "falls most"]),
    ]
