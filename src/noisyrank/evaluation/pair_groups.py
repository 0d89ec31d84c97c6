"""A permutation test of whether groups give the items different strengths."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from noisyrank.data.arrays import Array, Seed
from noisyrank.data.comparisons import Comparisons
from noisyrank.data.units import Units, draw_without_replacement
from noisyrank.errors import NoisyRankError
from noisyrank.evaluation.pair_resampling import p_value
from noisyrank.pairwise.bradley_terry import BradleyTerry
from noisyrank.pairwise.pairs import Pairs
from noisyrank.pairwise.settings import FALLBACK_PRIOR_SD, Settings

_FEW_UNITS = 10


def groups_test(
    data: Comparisons, by: str, *, replicates: int, cluster: str | None, rng: Seed, jobs: int
) -> tuple[float, float, list[str]]:
    """Return a statistic for differences between the groups of `by`, its p-value, and warnings.

    Under one Bradley-Terry fit to all the data, each group gives each item more or fewer wins
    than expected. The statistic sums the squares of these surpluses, each over its own variance.
    A unit that lies in one group is shuffled among the groups. A cluster that spans several has
    its parts shuffled among those.
    """
    group, labels = data._codes(by)
    if len(labels) < 2:
        raise NoisyRankError(f"Column {by!r} has one value, so there are no groups to compare.")
    units = data._units(cluster)
    blocks, owner, home = _blocks(units, group, len(labels))
    if len(blocks.copies) == len(units.copies) == len(labels) and (cluster or data.judge):
        if cluster is not None:
            raise NoisyRankError(
                f"Each group of {by!r} is one cluster of {cluster!r}, so differences between "
                "groups can't be told from those between clusters. Leave out --cluster."
            )
        units = data._single_answers()  # the groups are the judges
        blocks, owner, home = _blocks(units, group, len(labels))
    if (blocks.copies % 1).any():
        raise NoisyRankError("Groups can be compared only if the counts are whole numbers.")
    pairs = Pairs.of(data)
    model = BradleyTerry.fit(pairs, Settings(prior_sd=None if pairs.strong else FALLBACK_PRIOR_SD))
    scores = (blocks.loadings @ model.observation_scores()[:, :-2]).tocoo()
    live = blocks.copies * (blocks.totals > 0)
    shuffle = _Shuffle(scores, live, home, owner, np.bincount(owner)[owner] > 1, len(labels))
    statistic = shuffle.statistic(home)
    warnings = []
    if units.size < _FEW_UNITS:
        warnings.append(f"The test of groups has little power with {units.size} independent units.")
    return statistic, p_value(statistic, shuffle, replicates, rng, jobs), warnings


def _blocks(units: Units, group: Array, n_groups: int) -> tuple[Units, Array, Array]:
    """Return the units cut along the groups, with each part's unit and group."""
    keys, codes = np.unique(units.codes * n_groups + group, return_inverse=True)
    owner, home = np.divmod(keys, n_groups)
    blocks = Units(
        codes, units.copies[owner], units.row_weights, units.index, units.n_distinct,
        units.clustered, units.weighted,
    )  # fmt: skip
    return blocks, owner, home


@dataclass(frozen=True, eq=False)
class _Shuffle:
    """Draws the statistic after one random reassignment of blocks to groups."""

    scores: sparse.coo_array  # blocks by items
    copies: Array
    home: Array
    owner: Array
    shared: Array  # whether a block's unit has other blocks
    n_groups: int

    def _sum(self, cells: Array, amounts: Array) -> float:
        """Return the statistic when each score counts `amounts` times in its entry of `cells`."""
        surplus = np.bincount(cells, amounts * self.scores.data)
        variance = np.bincount(cells, amounts * self.scores.data**2)
        varied = variance > 1e-14
        return float((surplus[varied] ** 2 / variance[varied]).sum())

    def statistic(self, group: Array) -> float:
        blocks, items = self.scores.coords
        return self._sum(group[blocks] * self.scores.shape[1] + items, self.copies[blocks])

    def __call__(self, rng: np.random.Generator) -> float:
        if (self.copies > 1).any():
            return self._deal(rng)
        live = np.flatnonzero(self.copies)
        stratum = np.where(self.shared, self.owner, -1)[live]
        places = live[np.argsort(stratum, kind="stable")]
        group = self.home.copy()
        group[places] = self.home[live[np.argsort(stratum + rng.random(len(live)))]]
        return self.statistic(group)

    def _deal(self, rng: np.random.Generator) -> float:
        """Deal the individuals of counted rows to the groups, which keep their sizes."""
        blocks, items = self.scores.coords
        left, total = self.copies.copy(), 0.0
        for size in np.bincount(self.home, self.copies, self.n_groups):
            dealt = (
                draw_without_replacement(left, int(min(size, left.sum())), rng)
                if left.any()
                else left
            )
            total += self._sum(items, dealt[blocks])
            left = left - dealt
        return total
