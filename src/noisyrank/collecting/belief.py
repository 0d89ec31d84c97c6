"""What is known of the scores so far: a normal approximation to their posterior."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import linalg, special

from noisyrank import parallel
from noisyrank.choice.bradley_terry import BradleyTerry
from noisyrank.choice.graph.pairs import Pairs
from noisyrank.choice.problem import ITEM
from noisyrank.choice.shrinkage import shrunk_scores
from noisyrank.data.arrays import Array
from noisyrank.data.comparisons import Comparisons
from noisyrank.data.units import Units
from noisyrank.inference.covariance import DENSE, DenseCovariance, covariance
from noisyrank.inference.learning import learn
from noisyrank.inference.maxima import maximum
from noisyrank.inference.optimise import maximise
from noisyrank.inference.problem import Maximum

MOST_ITEMS = DENSE - 2
_USUAL_SPREAD = 1.0  # of the scores, before any answer
_RELEARNING = 1.5


@dataclass(frozen=True, eq=False)
class ScoredAnswers:
    """Some comparisons, and the fit that `rank` makes of them.

    With an `earlier` belief about the same items, the fit is a quick draft that starts from it.
    """

    data: Comparisons
    earlier: ScoreBelief | None = None

    @cached_property
    def model(self) -> BradleyTerry:
        """Bradley-Terry on the tallies of the items that were compared."""
        return BradleyTerry(Pairs.of(self.data))

    @cached_property
    def _codes(self) -> list[int]:
        codes = {name: code for code, name in enumerate(self.data.items)}
        return [codes[name] for name in self.model.pairs.items]

    @cached_property
    def best(self) -> Maximum:
        """The maximum, under a learned prior if it needs one. A draft's always has that prior."""
        model, earlier = self.model, self.earlier
        with parallel.one_thread():
            if earlier is None:
                return maximum(model)
            spread = replace(model.spread(ITEM), theta=np.log([earlier.spread]))
            prior = model.prior(None).with_spreads([spread])
            best = maximise(model, prior, model.layout.centred(earlier.mean[self._codes]))
            return (
                learn([best], draft=True)[0] if self.learned_from > earlier.learned_from else best
            )

    @property
    def learned_from(self) -> float:
        """The number of answers when the prior was learned. A draft waits until that has grown."""
        earlier = self.earlier.learned_from if self.earlier else 0.0
        return len(self.data) if len(self.data) >= _RELEARNING * earlier else earlier

    def scores(self) -> Array:
        """Return the score of each of the data's items; 0 for one that was never compared."""
        scores = np.zeros(len(self.data.items))
        scores[self._codes] = self.model.layout.centred(self.best.point)
        return scores


def _at_least(one: Array, other: Array) -> Array:
    """Return a covariance under which no contrast varies less than under `one` or `other`.

    Along the axes that make `one` the identity and `other` diagonal, it takes the larger variance.
    """
    ratios, axes = linalg.eigh(other, one)
    wider = one @ axes[:, ratios > 1]
    return one + (wider * (ratios[ratios > 1] - 1)) @ wider.T


def _posterior_covariance(
    model: BradleyTerry, x: Array, spread: float, units: Units | None
) -> tuple[Array, Array, float]:
    """Return the model's covariance of the scores, that for the units, and degrees of freedom.

    The level of each set of linked items is known only from the prior. A sandwich from few
    clusters is 0 in most directions, so it may widen the model's covariance but never narrow it.
    An item that only one cluster saw is as unknown as a new one: the others may all disagree.
    """
    if units is None:
        matrix = linalg.inv(model.information(x) + np.eye(len(x)) / spread**2, check_finite=False)
        return matrix, matrix, np.inf
    found = covariance(model, x, model.prior(spread), units)[0]
    if not isinstance(found, DenseCovariance):  # there is only one cluster
        unknown = spread**2 * np.eye(len(x))
        return unknown, unknown, np.inf
    component = model.pairs.component
    levels = (component[:, None] == component) * (spread**2 / np.bincount(component)[component])
    plain, *ways = found.matrices
    if ways[1:]:  # the last is that of the cells of crossed clusters, and becomes that of them all
        ways[-1] = sum(ways[:-1]) - (len(ways) - 2) * ways[-1]
    matrix = plain + levels
    for way in ways:
        matrix = _at_least(matrix, way * (1 + 1 / found.freedom) + levels)
    if units.clustered:
        matrix[np.diag_indices(len(x))] += found.unknown * spread**2
    return plain + levels, matrix, found.freedom


@dataclass(frozen=True, eq=False)
class ScoreBelief:
    """The scores of all the items, compared or not, as a multivariate normal or Student's t."""

    mean: Array
    matrix: Array
    planning: Array  # its variances, with the model's covariances: a sandwich's are too noisy
    freedom: float = np.inf
    spread: float = _USUAL_SPREAD  # of the prior
    learned_from: float = 0.0  # answers

    @classmethod
    def of(cls, size: int, fitted: ScoredAnswers | None, codes: Array) -> ScoreBelief:
        """Return the belief about `size` items, of which those compared have these `codes`."""
        if fitted is None:
            matrix = _USUAL_SPREAD**2 * np.eye(size)
            return cls(np.zeros(size), matrix, matrix)
        model, by_row = fitted.model, fitted.data.units()
        units = model.pairs.units_by_slot(by_row) if by_row.robust else None
        x, spread = shrunk_scores(model, fitted.best)
        mean, matrix = np.zeros(size), spread**2 * np.eye(size)
        mean[codes], planning, known = x, matrix.copy(), np.ix_(codes, codes)
        planning[known], matrix[known], freedom = _posterior_covariance(model, x, spread, units)
        np.fill_diagonal(planning, np.diag(matrix))
        return cls(mean, matrix, planning, freedom, spread, fitted.learned_from)

    def gaps(self) -> tuple[Array, Array]:
        """Return the size of the gap between each two items, and its variance."""
        diagonal = np.diag(self.matrix)
        variances = np.maximum(diagonal + diagonal[:, None] - 2 * self.matrix, 1e-300)
        np.fill_diagonal(variances, 1.0)
        return np.abs(self.mean - self.mean[:, None]), variances

    def misordered(self, order: Array) -> float:
        """Return the expected share of all pairs that `order` has the wrong way round."""
        gaps, variances = self.gaps()
        wrong = special.ndtr(-gaps / np.sqrt(variances))
        places = np.argsort(order)
        wrong = np.where(self.mean[:, None] >= self.mean, wrong, 1 - wrong)
        return float(wrong[places[:, None] < places].mean())

    def draws(self, normals: Array, rng: np.random.Generator) -> Array:
        """Turn each column of standard normal values into scores that might be the true ones."""
        errors = np.linalg.cholesky(self.matrix) @ normals
        if np.isfinite(self.freedom):
            errors *= np.sqrt(self.freedom / rng.chisquare(self.freedom, normals.shape[1]))
        errors += self.mean[:, None]
        return errors
