"""Replicates: bootstrap samples, their seeds and batches, and the p-value that they give."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from noisyrank import parallel
from noisyrank.data.arrays import Array, Seed
from noisyrank.data.units import Units
from noisyrank.errors import NoisyRankError, check_whole

Draw = Callable[[np.random.Generator], Any]
"""Computes one replicate."""

CHEAP = 50  # replicates that share a seed, where making a generator would cost as much as each
_TASKS = 100
_MOST_REPLICATES, _MOST_VALUES = 10**6, 10**8
_FEW_REPLICATES = 200


def check_replicates(option: str, count: int, values: int = 1, least: int = 0) -> int:
    """Refuse more replicates, of so many `values` each, than could be stored or be of any use."""
    most = min(_MOST_REPLICATES, _MOST_VALUES // max(values, 1))
    if check_whole(option, count, least) > most:
        raise NoisyRankError(
            f"{count:,} is too many for {option}: the most for these data is {most:,}, and a few "
            "thousand are nearly always enough."
        )
    return int(count)


def too_few(replicates: int) -> list[str]:
    """Return a warning if the ends of an interval rest on only a few replicates."""
    text = f"{replicates} replicates are too few for steady 95% intervals; use 1000 or more."
    return [text] if 0 < replicates < _FEW_REPLICATES else []


def _batch(
    draw: Draw, runs: list[tuple[int, Seed]], gather: Callable[[Iterator[Any]], list[Any]]
) -> list[Any]:
    sources = ((count, np.random.default_rng(seed)) for count, seed in runs)
    return gather(draw(rng) for count, rng in sources for _ in range(count))


def replicate(
    draws: Sequence[Draw],
    count: int,
    rng: Seed,
    jobs: int,
    *,
    label: str,
    cost: float,
    per_seed: int = 1,
    skip: int = 0,
    gather: Callable[[Iterator[Any]], list[Any]] = list,
) -> list[list[Any]]:
    """Return `count` results of each draw, the same for any number of `jobs`.

    Each seed serves `per_seed` replicates, and the first `skip` seeds are left to the caller.
    `cost` is the nominal nanoseconds of one replicate. `gather` can condense the results of a
    batch before they are sent back.
    """
    sizes = [min(per_seed, count - done) for done in range(0, count, per_seed)]
    seeds = iter(parallel.seeds(rng, skip + len(draws) * len(sizes))[skip:])
    step = math.ceil(len(sizes) / _TASKS)
    batches = [sizes[start : start + step] for start in range(0, len(sizes), step)]
    tasks = [(draw, [(n, next(seeds)) for n in run], gather) for draw in draws for run in batches]
    costs = [cost * sum(batch) for _ in draws for batch in batches]
    done = iter(parallel.run(_batch, tasks, jobs=jobs, label=label, costs=costs))
    return [[result for _ in batches for result in next(done)] for _ in draws]


def p_value(observed: float, replicates: Any) -> float:
    """Return the share of the data and their replicates whose statistic is at least `observed`."""
    reached = np.asarray(replicates) >= observed - 1e-7 * abs(observed) - 1e-9
    return float((1 + reached.sum()) / (1 + len(reached)))


def simulated_p_value(
    observed: float, draw: Draw, count: int, rng: Seed, jobs: int, cost: float
) -> float:
    """Return the p-value of a statistic that `draw` simulates cheaply under the hypothesis."""
    (drawn,) = replicate([draw], count, rng, jobs, label="Testing", cost=cost, per_seed=CHEAP)
    return p_value(observed, drawn)


@dataclass(frozen=True, eq=False)
class Resampler:
    """Draws the row weights of bootstrap samples of whole individuals.

    With two ways of clustering, both are resampled, and a row counts the product of the two
    (Owen's pigeonhole bootstrap).
    """

    loadings: sparse.csc_array  # from the copies of each unit to the weights of the rows
    copies: Array
    crossed: tuple[Array, ...]  # each unit's cluster in either way
    by_index: bool
    rows: Array | None  # the one row of each unit, if each is a single answer of weight 1

    @classmethod
    def of(cls, units: Units, *, by_index: bool = False) -> Resampler:
        """`by_index` draws single individuals, which is faster where no unit has copies."""
        finest = units.ways[-1]
        live = np.flatnonzero((finest.loadings.sum(axis=1) > 0) & (finest.copies > 0))
        firsts = np.unique(finest.codes, return_index=True)[1][live] if units.crossed else live
        crossed = (np.unique(way.codes[firsts], return_inverse=True)[1] for way in units.ways[:-1])
        copies, loadings = finest.copies[live], finest.loadings[live]
        single = loadings.nnz == len(live) and (loadings.data == 1).all()
        rows = loadings.indices.astype(np.intp) if single else None
        return cls(loadings.T, copies, tuple(crossed), bool(by_index and (copies == 1).all()), rows)

    @property
    def size(self) -> int:
        """The number of individuals; with two ways of clustering, the smaller number."""
        sizes = [int(codes.max()) + 1 for codes in self.crossed]
        return min(sizes, default=round(float(self.copies.sum())))

    def __call__(self, rng: np.random.Generator) -> Array:
        def picks(size: int) -> Array:
            return np.bincount(rng.integers(size, size=size), minlength=size)

        if self.crossed:
            copies = math.prod(picks(codes.max() + 1)[codes] for codes in self.crossed)
        elif self.by_index and self.rows is not None:
            drawn = self.rows[rng.integers(len(self.rows), size=len(self.rows))]
            return np.bincount(drawn, minlength=self.loadings.shape[0]).astype(float)
        elif self.by_index:
            copies = picks(len(self.copies))
        else:
            copies = rng.multinomial(self.size, self.copies / self.copies.sum())
        return self.loadings @ np.asarray(copies, dtype=float)


@dataclass(frozen=True)
class HeldOut:
    """The log-probability of each distinct row of one split's test set; 0 for the other rows."""

    values: Array
    standard_error: float = 0.0  # of the weighted total, from Monte Carlo
    reliable: bool = True
    taus: Array | None = None  # Kendall's, of each row with its predicted ranking
