"""Which scores are clearly above which, with one level of confidence for all the pairs."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from noisyrank.data.arrays import Array
from noisyrank.inference.draws import normal_draws, widening
from noisyrank.inference.estimates import Estimates
from noisyrank.inference.result import Fit
from noisyrank.report.analysis.step_down import critical_value
from noisyrank.results.group_scores import GroupScores

_DRAWS, _FEWER_DRAWS, _MOST_SIMULATED = 10_000, 2000, 200  # the last counts items


@dataclass(frozen=True, eq=False)
class Gaps:
    """The gaps between some scores, which are in order, best first."""

    estimates: Estimates
    codes: Array  # of the scores among the estimates
    trusted: Array | bool = True  # for each pair: whether enough data bear on it
    freedom: Array | float = np.inf  # of each pair's t, where that is below the estimates'

    @classmethod
    def of(cls, fit: Fit) -> Gaps:
        """Return the gaps of a fit's items or constraints. A weight on its bound has them too."""
        estimates = fit.fitted.estimates
        if isinstance(fit, GroupScores):
            return cls(estimates, fit.entries)
        return cls(estimates, np.argsort(-estimates.values, kind="stable"))

    @property
    def names(self) -> list[str]:
        return [self.estimates.layout.blocks[0].items[code] for code in self.codes]

    @cached_property
    def noise(self) -> Array | None:
        """Seeded normal draws (rows) of the errors, with NaN for a score whose error is unknown."""
        estimates = replace(self.estimates, reference=None)
        if (matrix := estimates.matrix(estimates.basis[:, self.codes])) is None:
            return None
        known, size = np.isfinite(np.diag(matrix)), len(matrix)
        noise = np.full((_DRAWS if size <= _MOST_SIMULATED / 2 else _FEWER_DRAWS, size), np.nan)
        matrix, rng = matrix[np.ix_(known, known)], np.random.default_rng(0)
        noise[:, known] = normal_draws(np.zeros(len(matrix)), matrix, len(noise), rng)
        return noise

    @cached_property
    def errors(self) -> Array | None:
        """The standard error of each gap; NaN where it can't be trusted."""
        if (variances := self.estimates.gap_variances(self.codes)) is None:
            return None
        sets = self.estimates.layout.sets[self.codes]
        usable = (variances > 1e-20) & (sets[:, None] == sets) & self.trusted
        return np.sqrt(np.where(usable, variances, np.nan))

    @cached_property
    def ahead(self) -> Array:
        """Whether the row's score is clearly above the column's.

        With estimated errors, each gap's t is first turned into the z with the same p-value.
        """
        estimates, ahead = self.estimates, np.zeros((len(self.codes),) * 2, dtype=bool)
        if self.errors is None or not np.isfinite(self.errors).any():
            return ahead
        one, other = np.nonzero(np.triu(np.isfinite(self.errors)))
        values = estimates.values[self.codes]
        t = (values[one] - values[other]) / self.errors[one, other] / widening(estimates.freedom)
        freedom = np.broadcast_to(np.minimum(self.freedom, estimates.freedom), ahead.shape)
        z = -special.ndtri(special.stdtr(freedom[one, other], -t))
        noise = self.noise if len(ahead) <= _MOST_SIMULATED else None
        if noise is not None:
            noise = np.ascontiguousarray(noise.T, dtype=np.float32)
            noise = noise if np.isfinite(noise[np.union1d(one, other)]).all() else None
        ahead[one, other] = z > critical_value(z, one, other, noise, estimates.level)
        return ahead

    @property
    def pairs(self) -> list[tuple[str, str]]:
        """Each (higher, lower) whose gap is clear."""
        names = self.names
        return [(names[high], names[low]) for high, low in np.argwhere(self.ahead)]
