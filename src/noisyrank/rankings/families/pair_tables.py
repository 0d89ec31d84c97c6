"""Parameters that belong to pairs of items, as users give and read them."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit

from noisyrank.data.arrays import Array
from noisyrank.data.observations import item_names
from noisyrank.errors import NoisyRankError
from noisyrank.inference.layout import Block
from noisyrank.rankings.family import Family


@lru_cache(maxsize=32)
def upper(size: int) -> tuple[Array, Array]:
    """Return the pairs i < j, in the order in which a parameter vector lists them."""
    first, second = np.triu_indices(size, 1)
    return first, second


def read_table(name: str, table: Any, items: tuple[str, ...], by_place: bool = False) -> Array:
    """Return a table of numbers with a column per item, and a row per item or place."""
    rows = [str(place) for place in range(1, len(items) + 1)] if by_place else list(items)
    try:
        if isinstance(table, Mapping):
            table = pd.DataFrame.from_dict(dict(table), orient="index")
        if isinstance(table, pd.DataFrame):
            table = table.rename(index=str, columns=str).loc[rows, list(items)]
        if (values := np.array(table, dtype=float)).shape == (len(items),) * 2:
            return values
    except (KeyError, TypeError, ValueError):
        pass
    row = "place, numbered from 1" if by_place else "item"
    raise NoisyRankError(f"{name} must have a column of numbers per item, and a row per {row}.")


def read_pair_table(
    name: str, table: Any, items: Iterable[object] | None, sign: int
) -> tuple[tuple[str, ...], Array]:
    """Return the items and the upper triangle of a symmetric (1) or antisymmetric (-1) table."""
    if items is None and not isinstance(table, pd.DataFrame | dict):
        raise NoisyRankError(f"Give {name} as a labelled DataFrame, or name its rows with items=.")
    names = item_names(getattr(table, "index", table) if items is None else items)
    values = read_table(name, table, names)
    above, mirrored = values[upper(len(names))], values.T[upper(len(names))]
    if not np.allclose(above, sign * mirrored, atol=1e-9):
        minus = "-" if sign < 0 else ""
        raise NoisyRankError(f"{name} must be finite, with {name}[j, i] = {minus}{name}[i, j].")
    return names, above


def square(values: Array, size: int, sign: int) -> Array:
    """Return the table whose upper triangle is `values`."""
    table = np.zeros((size, size))
    table[upper(size)] = values
    return table + sign * table.T


def nested(table: Array, items: tuple[str, ...]) -> dict[str, dict[str, float]]:
    """Return the table as ``{row: {column: value}}``."""
    rows = (dict(zip(items, row, strict=True)) for row in table.tolist())
    return dict(zip(items, rows, strict=True))


@lru_cache(maxsize=32)
def pair_block(name: str, items: tuple[str, ...]) -> Block:
    """Return the block of an upper triangle, to which the ridge applies."""
    first, second = (tuple(items[code] for code in codes) for codes in upper(len(items)))
    return Block(name, first, second, penalised=True)


class PairOdds(Family):
    """A family whose vector begins with the log-odds theta that one item beats another."""

    def __init__(self, theta: Any, *, items: Iterable[object] | None = None) -> None:
        super().__init__(*read_pair_table("theta", theta, items, -1))

    @property
    def parameters(self) -> dict[str, Any]:
        theta = self._theta
        return {"theta": nested(theta, self._items), "p": nested(expit(theta), self._items)}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        return cls(state["parameters"]["theta"], items=state["items"])

    @classmethod
    def _uniform(cls, items: tuple[str, ...], sort: Any) -> Self:
        return cls(np.zeros((len(items),) * 2), items=items)

    def _blocks(self) -> list[Block]:
        return [pair_block("theta", self._items)]

    @property
    def _theta(self) -> Array:
        size = len(self._items)
        return square(self.vector[: size * (size - 1) // 2], size, -1)
