"""One noisy run of a sort from a random input order: ISR, noisy quicksort, and their free forms."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Iterator
from types import ModuleType

import numpy as np
from scipy.special import expit, logit

from noisyrank.data.arrays import Array
from noisyrank.errors import NoisyRankError
from noisyrank.numerics.lanes import DOUBLES
from noisyrank.rankings import effort
from noisyrank.rankings.centre_grid import best_centres, is_cheap
from noisyrank.rankings.centres import borda_centre, kemeny_centre, rough_centre
from noisyrank.rankings.distribution import Marginals
from noisyrank.rankings.families.centred import OneTheta
from noisyrank.rankings.families.pair_scored import simulated_marginals
from noisyrank.rankings.families.pair_tables import PairOdds, upper
from noisyrank.rankings.family import NO_WEIGHTS, SinglePass, Starts
from noisyrank.rankings.kernels import insertion, quicksort
from noisyrank.rankings.kernels.chains import random_orderings
from noisyrank.rankings.kernels.kemeny import weight_against
from noisyrank.rankings.kernels.normaliser import Listed
from noisyrank.rankings.kernels.pair_sums import flat_weights, pair_sums
from noisyrank.rankings.kernels.tails import small_orderings
from noisyrank.rankings.likelihood import ALWAYS_LISTED_ITEMS, Likelihood
from noisyrank.rankings.rows import Rows

INSERTION_ITEMS = 20
_LISTED_ITEMS = 9
_TOP_ITEMS = 14  # the most among which the chance of a top-k list is summed
_FEWEST_DRAWS, _MOST_DRAWS = 20_000, 250_000  # for marginals
_CELL_COST = 50.0  # of one pair of one row, where each row has a table of its own


class NoisySort(SinglePass):
    """The output of a sort in which item i beats item j with log-odds ``_logits()[i, j]``."""

    _sort: ModuleType  # the kernels of the family's sort
    _evaluations = 200

    @abstractmethod
    def _logits(self) -> Array: ...

    @abstractmethod
    def _pull_back(self, table: Array) -> Array:
        """Turn the gradient in the logits into that in the parameters, for one table or a stack."""

    def _chances(self) -> Array:
        return self._remember("chances", lambda: expit(self._logits().clip(-200, 200)))

    def _row_cost(self) -> float:
        size = len(self._items)
        return 0.5 * size * 2.0**size if self._sort is insertion else 3.0 * size**3

    def _takes_tops(self) -> bool:
        return self._sort is insertion and ALWAYS_LISTED_ITEMS < len(self._items) <= _TOP_ITEMS

    def _list_costs(self, unranked: Array) -> Array:
        return (1 + unranked / 4) * self._row_cost()

    def _sorted(
        self, orders: Array, weights: Array, ranked: int, apart: bool = False
    ) -> tuple[Array, Array]:
        """Return the log-probabilities of the first `ranked` places, and the expected wins."""
        if self._sort is insertion and len(self._items) > INSERTION_ITEMS:
            raise NoisyRankError(
                f"{self.model} has probabilities for up to {INSERTION_ITEMS} items."
            )
        return self._sort.chances(orders, ranked, self._chances(), weights, apart)

    def _run(self, orders: Array, weights: Array, ranked: int) -> tuple[Array, Array]:
        """Return `_sorted` of any number of rows, with the wins as one table."""
        calls = effort.calls(len(orders), self._row_cost(), DOUBLES)
        logs, wins = zip(*(self._sorted(orders[c], weights[c], ranked) for c in calls), strict=True)
        return np.concatenate(logs), np.concatenate(wins).sum(axis=0)

    def _pass(self, data: Rows, weights: Array) -> tuple[Array, Array]:
        logs, wins = np.empty(len(data)), np.zeros((data.size, data.size))
        for length in np.unique(data.lengths).tolist():
            rows = data.lengths == length
            logs[rows], more = self._run(data.filled[rows], weights[rows[: len(weights)]], length)
            wins += more
        return logs, self._pull_back(wins * self._chances().T)

    def _log_scores(self, orders: Array) -> Array:
        return self._run(orders, NO_WEIGHTS, len(self._items))[0]

    def _wins_by_row(self, orders: Array, ranked: int) -> Iterator[tuple[slice, Array]]:
        """Yield some rows at a time, with the expected wins on the way to each."""
        for rows in effort.calls(len(orders), self._features_cost(), DOUBLES):
            yield rows, self._sorted(orders[rows], np.ones(len(orders[rows])), ranked, True)[1]

    def _features(self, orders: Array) -> Array:
        parts = self._wins_by_row(orders, len(self._items))
        return np.vstack([self._pull_back(wins * self._chances().T) for _, wins in parts])

    def _features_cost(self) -> float:
        return 3 * self._row_cost() + _CELL_COST * len(self._items) ** 2

    def draw(self, n: int, rng: np.random.Generator) -> Array:
        orders = random_orderings(n, len(self._items), rng)
        for start in range(0, n, 20_000):
            self._sort.sort(orders[start : start + 20_000], self._chances(), rng)
        return orders

    def _marginals_cost(self) -> float:
        size = len(self._items)
        return np.inf if size > _LISTED_ITEMS else 3e5 + math.factorial(size) * self._row_cost()

    def _compute_marginals(self) -> Marginals:
        size = len(self._items)
        if size > _LISTED_ITEMS:
            count = effort.affordable(effort.STEP, 4 * size**2, _FEWEST_DRAWS, _MOST_DRAWS)
            return simulated_marginals(self.draw(count, np.random.default_rng(0)), count)
        listed = Listed(small_orderings(size), self._log_scores(small_orderings(size)))
        return Marginals(listed.pair_sums(flat_weights(size)), listed.ranks())


class OneChance(OneTheta, NoisySort):
    """Every comparison agrees with the centre with the same probability."""

    sort_runs = 1.0

    def _signs(self) -> Array:
        place = self.centre_codes.argsort()
        return np.sign(place - place[:, None])

    def _logits(self) -> Array:
        return self.vector[0] * self._signs()

    def _pull_back(self, table: Array) -> Array:
        return (table * self._signs()).sum(axis=(-2, -1))[..., None]

    def _curvature(self, data: Rows) -> Array:
        chance = expit(self.vector)
        return data.n * data.size * chance * (1 - chance) + 0.1

    def _reversal_gains(self, data: Rows) -> Array:
        """Return what the log-likelihood gains if one pair alone is reversed, for every pair.

        A run compares two items at most once, so a row's probability is linear in their chances.
        If i beat j on the way to it with the probability w, exchanging the two chances multiplies
        it by ``1 + w[i, j] (chance[j, i] / chance[i, j] - 1)``, plus the same for j over i.
        Rows that have to be listed count by their completions, which gives a lower bound.
        """
        data = Likelihood.of(self, data).expected(self, data.weights)
        changes, gains = self._chances().T / self._chances() - 1, np.zeros((data.size,) * 2)
        for length in np.unique(data.lengths).tolist():
            alike = data.take(data.lengths == length)
            for rows, wins in self._wins_by_row(alike.filled, length):
                factors = 1 + wins * changes + (wins * changes).mT
                gains += np.tensordot(alike.weights[rows], np.log(factors.clip(1e-300)), 1)
        return gains

    def _is_global_maximum(self, data: Rows, ridge: float) -> bool:
        return True  # proven starts come from a grid over theta that spans its range

    def _has_finite_maximum(self, data: Rows, ridged: bool) -> bool | None:
        return True if data.precedences[self._signs() < 0].any() else None

    def _starts(self, data: Rows, time_limit: float) -> Starts:
        if is_cheap(data):
            return best_centres(self, data)
        table, size = data.precedences, data.size
        centres = [rough_centre(data, time_limit), borda_centre(table, self._items)[0]]
        if data.complete.all():
            neighbours = pair_sums(data.orders, data.weights, np.eye(size, k=1), size)
            centres.append(kemeny_centre(neighbours + table / size, self._items, 0.0).order)
        wrong = (weight_against(table, centres[0]) + 0.5) / (table.sum() + 1)
        start = self.at(np.array([max(logit(1 - wrong), 0.05)]))
        distinct = {tuple(centre): centre for centre in centres}.values()
        return Starts([start._recentred(centre) for centre in distinct], proven=False)


class _Free(PairOdds, NoisySort):
    """Each pair has log-odds of its own."""

    def _logits(self) -> Array:
        return self._theta

    def _pull_back(self, table: Array) -> Array:
        return (table - table.mT)[..., *upper(len(self._items))]

    def _curvature(self, data: Rows) -> Array:
        return np.full(len(self.vector), data.n / (2 * data.size))

    def _starts(self, data: Rows, time_limit: float) -> Starts:
        smoothed = np.log(data.precedences + 2)
        return Starts([self.at((smoothed - smoothed.T)[upper(data.size)])])


class ISR(OneChance):
    """Insertion sort from a random input order, each comparison right with probability p [1]_.

    Parameters
    ----------
    centre : list of names
        The true ordering, best first.
    theta : float
        ``logit(p)``, at least 0.
    items : list of names, optional
        The order in which tables list the items. By default, the centre's.

    References
    ----------
    .. [1] Biernacki and Jacques (2013). Computational Statistics & Data Analysis 58, 162-176.
    """

    _family = "isr"
    _sort = insertion


class NoisyQuicksort(OneChance):
    """`ISR` with quicksort in the place of insertion sort."""

    _family = "noisy-quicksort"
    _sort = quicksort


class GeneralizedISR(_Free):
    """`ISR` with free log-odds `theta` that the row's item beats the column's.

    `theta` is an antisymmetric DataFrame, or an array with `items`.
    """

    _family = "generalized-isr"
    _sort = insertion


class GeneralizedNoisyQuicksort(_Free):
    """`GeneralizedISR` with quicksort in the place of insertion sort."""

    _family = "generalized-noisy-quicksort"
    _sort = quicksort
