"""Position weights of any comparison sort, found by watching it run."""

import itertools
import math
import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from noisyrank.data.arrays import Seed, frozen
from noisyrank.errors import NoisyRankError, check_whole
from noisyrank.sorting.algorithms import Sort
from noisyrank.sorting.weights import PositionWeights

EXACT_ITEMS = 8


class _Token:
    """An item that reveals its place only through ``beats``."""

    __slots__ = ("_place",)

    def __init__(self, place: int) -> None:
        self._place = place


class _Endless(BaseException):
    """Stops a sort. It is no Exception, so that the sort's own handlers can't swallow it."""


def _run(sort: Sort, name: str, order: Sequence[int], counts: list[list[int]]) -> None:
    """Run the sort on one input order, add its comparisons to `counts`, and check its output."""
    tokens = [_Token(place) for place in order]
    allowed = 200_000 + 100 * len(order) ** 3
    steps = 0

    def beats(a: _Token, b: _Token) -> bool:
        counts[a._place][b._place] += 1
        return a._place < b._place

    def count_step(frame: Any, event: str, argument: Any) -> Any:
        nonlocal steps
        steps += 1
        if steps > allowed:
            raise _Endless
        return None if frame.f_code is beats.__code__ else count_step

    shown = f"the input order {[place + 1 for place in order]}"
    previous = sys.gettrace()
    sys.settrace(count_step)
    try:
        returned = sort(tokens, beats)
        output = list(itertools.islice(tokens if returned is None else returned, len(order) + 1))
    except (_Endless, RecursionError):
        raise NoisyRankError(
            f"The sort {name!r} does not end: it was stopped after {steps:,} steps on {shown}."
        ) from None
    except Exception as error:
        raise NoisyRankError(
            f"The sort {name!r} failed on {shown}: {error!r}. It must take (items, beats), "
            "compare items only by beats(a, b), and return them best first."
        ) from error
    finally:
        sys.settrace(previous)
    places = [token._place + 1 if isinstance(token, _Token) else token for token in output]
    if places != list(range(1, len(order) + 1)):
        raise NoisyRankError(
            f"The sort {name!r} does not sort: {shown} came back as {places}. It must return "
            "every item once, best first, where beats(a, b) says that a is better."
        )


class NamedSort:
    """A user's sort under a name of their choice. It is traced once for each number of items."""

    def __init__(self, name: str, sort: Sort) -> None:
        self._name, self._sort = name, sort
        self._traced: dict[int, PositionWeights] = {}

    def weights(self, n_items: int) -> PositionWeights:
        if n_items not in self._traced:
            self._traced[n_items] = replace(trace_weights(self._sort, n_items), sort=self._name)
        return self._traced[n_items]


def sort_name(sort: Sort) -> str:
    """Return the name that a model of this sort goes by."""
    return str(getattr(sort, "__name__", "custom")).strip("<>").replace("_", "-")


def trace_weights(
    sort: Sort, n_items: int, *, samples: int = 10_000, rng: Seed = 0
) -> PositionWeights:
    """Return the position weights of ``sort(items, beats)``, counting repeated comparisons.

    Every input order is run up to 8 items; above that, `samples` random ones.
    """
    check_whole("n_items", n_items, 2)
    check_whole("samples", samples, 1)
    exact = n_items <= EXACT_ITEMS
    orders: Iterable[Sequence[int]]
    if exact:
        orders = itertools.permutations(range(n_items))
    else:
        orders = np.random.default_rng(rng).random((samples, n_items)).argsort(axis=1).tolist()
    counts = [[0] * n_items for _ in range(n_items)]
    for order in orders:
        _run(sort, sort_name(sort), order, counts)
    table = np.array(counts) / (math.factorial(n_items) if exact else samples)
    matrix = frozen(np.triu(table + table.T, 1))
    return PositionWeights(sort_name(sort), matrix, None if exact else samples)
