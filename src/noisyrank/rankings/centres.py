"""Kemeny centres of named items: ties break by name, and a centre that is unproven says so."""

from functools import lru_cache

import numpy as np

from noisyrank.data.arrays import Array
from noisyrank.rankings.kernels.inversions import dispersion_for
from noisyrank.rankings.kernels.kemeny import PROGRAM_ITEMS, Kemeny, kemeny, pairs_along
from noisyrank.rankings.rows import Rows, shares_of


def name_order(items: tuple[str, ...]) -> Array:
    """Return the item codes in order of name."""
    return np.array(sorted(range(len(items)), key=items.__getitem__))


def order_by(values: Array, items: tuple[str, ...], tolerance: float) -> tuple[Array, bool]:
    """Return the items by rising value, those within `tolerance` by name, and whether none are."""
    rising = np.argsort(values, kind="stable")
    steps = np.diff(values[rising]) > tolerance
    keys = (name_order(items).argsort()[rising], np.concatenate([[0], np.cumsum(steps)]))
    return rising[np.lexsort(keys)], bool(steps.all())


def kemeny_centre(table: Array, items: tuple[str, ...], time_limit: float) -> Kemeny:
    """Return the ordering with the least of `table` against it."""
    return kemeny(table, time_limit, name_order(items).argsort())


def rough_centre(data: Rows, time_limit: float) -> Array:
    """Return the Kemeny centre as the start of a search, which is not worth a long proof."""
    limit = min(time_limit, 2.0)
    if data.size > PROGRAM_ITEMS:
        return kemeny_centre(data.precedences, data.items, limit).order
    return _shared_centre(data.precedences.tobytes(), data.items, limit).copy()


@lru_cache(maxsize=4)
def _shared_centre(cells: bytes, items: tuple[str, ...], time_limit: float) -> Array:
    """Several of the models in a comparison start from the same centre."""
    return kemeny_centre(np.frombuffer(cells).reshape(len(items), -1), items, time_limit).order


def borda_centre(table: Array, items: tuple[str, ...]) -> tuple[Array, bool]:
    """Return the items by wins less losses, which for complete rankings is by mean rank."""
    return order_by(table.sum(axis=0) - table.sum(axis=1), items, 1e-12 * table.sum())


def gap_warnings(found: Kemeny) -> tuple[str, ...]:
    """Return the warning for a centre that is not proven best, if it isn't."""
    if found.optimal:
        return ()
    gap = (found.distance - found.bound) / found.distance
    return (
        f"The consensus comes from a local search and is not proven best: its distance is "
        f"{found.distance:,.6g}, and none can be below {found.bound:,.6g} (a gap of {gap:.2%}). "
        "A longer --time-limit may close the gap where at most 150 items are contested.",
    )


def rough_dispersion(data: Rows, centre: Array) -> float:
    """Return the Mallows theta that matches the pairs' disagreement with `centre`."""
    distance = sum(shares_of(*pair).sum() for pair in pairs_along(data.precedences, centre))
    return dispersion_for(distance + 0.1 / data.n, data.size)
