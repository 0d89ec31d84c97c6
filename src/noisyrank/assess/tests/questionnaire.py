"""Simulating rankings that were asked for as the real ones were, and tabulating either."""

from dataclasses import dataclass

import numpy as np

from noisyrank.data.arrays import Array, row_counts
from noisyrank.data.rankings import Rankings
from noisyrank.errors import NoisyRankError
from noisyrank.rankings.distribution import Distribution, sorted_by
from noisyrank.rankings.kernels.chains import random_orderings
from noisyrank.rankings.kernels.pair_sums import precedences

_MOST_CELLS = 5e7


def answers(data: Rankings) -> Array:
    """Return the source row of each single answer that carries weight."""
    if data.n * len(data.items) > _MOST_CELLS:
        most = int(_MOST_CELLS / len(data.items))
        raise NoisyRankError(
            f"The tests simulate every ranking, and take up to {most:,} rankings of this many "
            "items. Test a random subset."
        )
    return np.repeat(np.arange(len(data)), (data.counts * (data.row_scale > 0)).astype(np.int64))


@dataclass(frozen=True)
class Questionnaire:
    """Each answer's weight and shape: its length, its ties and, for subsets, its items."""

    items: tuple[str, ...]
    orders: Array
    levels: Array
    weights: Array
    below: bool

    @classmethod
    def of(cls, data: Rankings) -> "Questionnaire":
        rows = answers(data)
        own, below = data.index[rows], data.unranked_below() or not data.has_unranked
        return cls(data.items, data.orders[own], data.levels[own], data.row_scale[rows], below)

    @property
    def cost(self) -> float:
        """The nominal nanoseconds of simulating the answers and tallying them."""
        return 1e5 + 200.0 * self.orders.size

    def simulate(self, model: Distribution, rng: np.random.Generator, copies: int = 1) -> Array:
        """Return the answers of judges who follow the model, for each copy of the data in turn."""
        if self.below:
            return self._tops(model.draw(copies * len(self.orders), rng))
        return model.draw_among(np.tile(self.orders, (copies, 1)), rng).astype(np.int32)

    def at_random(self, rng: np.random.Generator) -> Array:
        """Return the answers of judges to whom all orderings are alike."""
        if self.below:
            return self._tops(random_orderings(len(self.orders), len(self.items), rng))
        return sorted_by(rng.random(self.orders.shape), self.orders)

    def _tops(self, draws: Array) -> Array:
        """Return what top-k answers would show of these complete orderings."""
        tops = draws[:, : self.levels.shape[1]].reshape(-1, *self.levels.shape)
        return np.where(self.levels >= 0, tops, -1).astype(np.int32).reshape(len(draws), -1)

    def rankings(self, orders: Array) -> Rankings:
        """Return observed orders as data."""
        levels = None if (self.levels == np.arange(orders.shape[1])).all() else self.levels
        unranked = "below" if self.below else "unknown"
        return Rankings.from_codes(
            self.items, orders, levels, weights=self.weights, unranked=unranked
        )

    def tables(self, orders: Array) -> Array:
        """Return how often each item precedes another, holds each place, and adjoins another.

        Tied items all hold the best of their places, and adjoin nobody. Copies of the data add up.
        """
        size, levels, copies = len(self.items), self.levels, len(orders) // len(self.orders)
        tiled, below = np.tile(levels, (copies, 1)), np.full(len(orders), self.below)
        shapes = tiled, row_counts(tiled >= 0), below
        pairs = precedences(np.array(orders), *shapes, np.tile(self.weights, copies), size)
        weights = self.weights[:, None] * (levels >= 0)
        opens = np.diff(levels, axis=1, prepend=-1) != 0
        alone = opens & (np.diff(levels, axis=1, append=-1) != 0) & (levels >= 0)
        places = np.maximum.accumulate(opens * np.arange(levels.shape[1]), axis=1)
        items = np.maximum(orders, 0).astype(np.int64).reshape(copies, *levels.shape)

        def tally(rows: Array, columns: Array, amounts: Array) -> Array:
            cells, amounts = (rows * size + columns).ravel(), np.tile(amounts.ravel(), copies)
            return np.bincount(cells, amounts, size * size).reshape(size, size)

        adjoining = weights[:, 1:] * (alone[:, :-1] & alone[:, 1:])
        near = tally(items[..., :-1], items[..., 1:], adjoining)
        return np.stack([pairs, tally(items, places, weights), np.triu(near + near.T)])

    def expected_tables(self, model: Distribution, rng: np.random.Generator) -> Array:
        """Return the mean tables of several simulated copies of the data."""
        copies = int(np.clip(20_000 / len(self.orders), 4, 200))
        return self.tables(self.simulate(model, rng, copies)) / copies
