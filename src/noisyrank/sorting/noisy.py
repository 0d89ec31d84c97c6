"""Running a sort whose comparisons are coin flips."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from noisyrank.data.arrays import Seed
from noisyrank.errors import NoisyRankError
from noisyrank.sorting.algorithms import Sort

T = TypeVar("T")


def noisy_sort(
    sort: Sort, items: Sequence[T], chance: Callable[[T, T], float], *, rng: Seed = None
) -> list[T]:
    """Run `sort` on `items`, with ``a`` beating ``b`` with probability ``chance(a, b)``."""
    coins = np.random.default_rng(rng)
    return list(sort(list(items), lambda a, b: bool(coins.random() < chance(a, b))))


def run_probability(
    sort: Sort, items: Sequence[T], output: Sequence[T], chance: Callable[[T, T], float]
) -> float:
    """Return the probability that every comparison of a noisy run agrees with `output`.

    For insertion sort, quicksort and merge sort this is the probability that the run, started
    from the order of `items`, ends in `output`.
    """
    place = {item: i for i, item in enumerate(output)}
    if len(items) != len(place) or set(items) != set(place):
        raise NoisyRankError("The output must be an ordering of the items.")
    probability = 1.0

    def beats(a: T, b: T) -> bool:
        nonlocal probability
        won = place[a] < place[b]
        probability *= chance(a, b) if won else 1 - chance(a, b)
        return won

    sort(list(items), beats)
    return probability
