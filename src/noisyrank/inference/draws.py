"""What draws of the scores, from a bootstrap or a posterior, say about errors and the order.

A replicate holds NaN for an item that it can't place. That item might have any rank there.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import linalg, special

from noisyrank.data.arrays import Array, members
from noisyrank.data.units import FEW_UNITS

_DECIMALS = 9  # scores that agree this far are tied


@dataclass(frozen=True)
class Stability:
    """How well the order holds over bootstrap replicates.

    Attributes
    ----------
    replicates : int
    same_order, same_first : float
        The share of replicates with exactly this order, and with this item alone in first place.
    mean_rank_shift : float
        How many places an item moves, on average.
    """

    replicates: int
    same_order: float
    same_first: float
    mean_rank_shift: float


def rank_ranges(values: Array, component: Array) -> tuple[Array, Array]:
    """Return the best and worst rank that each row of values allows an item in its component."""
    best, worst = np.empty((2, *values.shape), dtype=np.int32)
    for part in filter(len, members(component)):
        table = pd.DataFrame(-values[:, part].round(_DECIMALS).T)
        unplaced = np.isnan(values[:, part]).sum(axis=1, keepdims=True)
        best[:, part] = np.nan_to_num(table.rank(method="min").to_numpy().T, nan=1)
        among_placed = table.rank(method="max").to_numpy().T
        worst[:, part] = np.nan_to_num(among_placed + unplaced, nan=len(part))
    return best, worst


def point_ranks(values: Array, component: Array) -> Array:
    """Return each item's rank in its component. Tied items share their best rank."""
    keys = -np.where(np.isnan(values), np.inf, values).round(_DECIMALS)
    order, places = np.lexsort((keys, component)), np.arange(len(keys))
    opens = np.diff(component[order], prepend=-1) != 0
    steps = opens | (keys[order] != np.roll(keys[order], 1))
    ranks = np.empty(len(keys), dtype=np.int64)
    ranks[order] = np.maximum.accumulate(steps * places) - np.maximum.accumulate(opens * places) + 1
    return ranks


def percentiles(low: Array, high: Array, level: float) -> tuple[Array, Array]:
    """Return an interval's lower end from `low` and its upper from `high`, rounded outwards."""
    tail = round((1 - level) / 2, 12)
    return (
        np.quantile(low, tail, axis=0, method="lower"),
        np.quantile(high, 1 - tail, axis=0, method="higher"),
    )


def draw_errors(draws: Array, level: float) -> Array:
    """Return the rows se, lower and upper for each column; NaN where they would have no width."""
    placed, undecided = np.isfinite(draws), np.isnan(draws)
    ends = np.where(undecided, -np.inf, draws), np.where(undecided, np.inf, draws)
    lower, upper = percentiles(*ends, level)
    known = np.isfinite(lower) & np.isfinite(upper) & (placed.sum(axis=0) > 1)
    known[known] = ~np.isclose(lower[known], upper[known], rtol=1e-9, atol=0)
    errors = np.full((3, draws.shape[1]), np.nan)
    spread = draws[:, known].std(axis=0, ddof=1, where=placed[:, known])
    errors[:, known] = spread, lower[known], upper[known]
    return errors


def widening(freedom: float) -> float:
    """Return the factor on Student's t for a sandwich from G = freedom + 1 clusters.

    The clusters' scores sum to 0, which makes it too small by ``(G - 1) / G``. That is made up for
    where they are few (Bester, Conley and Hansen 2011, Journal of Econometrics 165, 137-151).
    """
    return float(np.sqrt(1 + 1 / freedom)) if freedom + 1 < FEW_UNITS else 1.0


def normal_draws(
    mean: Array, matrix: Array, count: int, rng: np.random.Generator, freedom: float = np.inf
) -> Array:
    """Return draws from a normal distribution, or Student's t. The covariance may be singular."""
    root, failed = linalg.lapack.dpotrf(matrix)
    if failed:
        values, axes = np.linalg.eigh(matrix)
        root = (axes * np.sqrt(values.clip(0))).T
    noise = rng.standard_normal((count, len(mean))) @ root
    if np.isfinite(freedom):
        noise *= widening(freedom) * np.sqrt(freedom / rng.chisquare(freedom, (count, 1)))
    return mean + noise


def rank_intervals(
    ranks: Array, replicates: Array, component: Array, level: float
) -> tuple[Array, Array, Stability]:
    """Return each item's interval of ranks, and the stability of the order."""
    best, worst = rank_ranges(replicates, component)
    lower, upper = percentiles(best, worst, level)
    kept = (best == ranks) & (worst == ranks)
    stability = Stability(
        replicates=len(replicates),
        same_order=float(kept.all(axis=1).mean()),
        same_first=float(kept[:, ranks == 1].all(axis=1).mean()),
        mean_rank_shift=float(np.abs((best + worst) / 2 - ranks).mean()),
    )
    return np.minimum(lower, ranks), np.maximum(upper, ranks), stability


def share_ahead(one: Array, other: Array) -> Array:
    """Return the share of replicates (rows) with `one` ahead. An undecided one counts half."""
    one, other = one.round(_DECIMALS), other.round(_DECIMALS)
    return 0.5 + ((one > other).mean(axis=0) - (one < other).mean(axis=0)) / 2


def shares_ahead(draws: Array) -> Array:
    """Return `share_ahead` for every column of the draws against every other."""
    return np.array([share_ahead(column[:, None], draws) for column in draws.T])


def rank_table(
    values: Array, order: list[str], level: float
) -> tuple[pd.DataFrame, pd.DataFrame, Stability]:
    """Summarise draws (rows) of a value for each item of an order. The highest is first.

    Return each item's interval of ranks, the share of the draws with the row's item ahead of the
    column's, and the stability of the order.
    """
    ranks, ahead = np.arange(1, len(order) + 1), shares_ahead(values)
    np.fill_diagonal(ahead, 0.0)
    lower, upper, stable = rank_intervals(ranks, values, 0 * ranks, level)
    columns = {"item": order, "rank": ranks, "rank_lower": lower, "rank_upper": upper}
    table = pd.DataFrame(columns | {"ahead_of_next": np.append(np.diag(ahead, 1), np.nan)})
    return table, pd.DataFrame(ahead, index=order, columns=order), stable


def first_shares(draws: Array, component: Array) -> Array:
    """Return the share of the draws in which each item leads its component. Ties divide a draw."""
    shares = np.empty(len(component))
    for part in filter(len, members(component)):
        values = np.nan_to_num(draws[:, part].round(_DECIMALS), nan=-np.inf, neginf=-np.inf)
        leads = values == values.max(axis=1, keepdims=True)
        shares[part] = (leads / leads.sum(axis=1, keepdims=True)).mean(axis=0)
    return shares


def even_normals(groups: int, count: int, axes: int) -> Array:
    """Return `count` points for each group, which cover a standard normal more evenly than chance.

    They are a randomly shifted sequence of multiples of irrational numbers, in mirrored pairs, and
    are scaled to have exactly the right covariance. They are the same in every call.
    """
    numbers = np.arange(2, 20 * axes + 2)
    primes = numbers[(numbers[:, None] % numbers == 0).sum(axis=1) == 1][:axes]
    shifts = np.random.default_rng(0).random((groups, 1, axes))
    half = special.ndtri((np.arange(count // 2)[:, None] * np.sqrt(primes) + shifts) % 1)
    half = half @ np.linalg.inv(np.linalg.cholesky(half.mT @ half / half.shape[1])).mT
    return np.stack([half, -half], axis=2).reshape(groups, -1, axes)
