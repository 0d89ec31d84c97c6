"""The one table of parameters: estimates with errors, intervals, contrasts and tests."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse, special

from noisyrank.data.arrays import Array, members
from noisyrank.inference.covariance import Covariance, DenseCovariance
from noisyrank.inference.draws import draw_errors, normal_draws, widening
from noisyrank.inference.layout import Block, Layout

_MOST_QUASI = 500


@dataclass(frozen=True)
class Interval:
    """An estimate with its standard error and interval, which are None if unknown."""

    estimate: float
    se: float | None = None
    lower: float | None = None
    upper: float | None = None

    @classmethod
    def of(cls, column: Array) -> Interval:
        """Return the one column of `Estimates.intervals`."""
        return cls(*column[: 1 if np.isnan(column).any() else 4, 0].tolist())

    def __str__(self) -> str:
        bounds = "" if self.se is None else f" ({self.lower:.3f} to {self.upper:.3f})"
        return f"{self.estimate:.3f}{bounds}"


@dataclass(frozen=True, eq=False)
class Estimates:
    """Parameters and their uncertainty, which comes from a covariance or else from draws.

    A contrast is a column of factors, one per parameter. Sets of parameters that can shift
    together have mean 0, or are shown relative to the `reference` item.
    """

    layout: Layout
    values: Array
    covariance: Covariance | None = None
    draws: Array | None = None
    level: float = 0.95
    reference: str | None = None

    @property
    def freedom(self) -> float:
        return np.inf if self.covariance is None else self.covariance.freedom

    @property
    def quantile(self) -> float:
        """The number of standard errors on each side of an interval."""
        return widening(self.freedom) * float(special.stdtrit(self.freedom, (1 + self.level) / 2))

    @property
    def percent(self) -> str:
        return f"{100 * self.level:.6g}%"

    @cached_property
    def basis(self) -> sparse.csc_array:
        """The contrast that is shown for each parameter."""
        size, sets = self.layout.size, self.layout.sets
        if self.reference is None:
            return sparse.csc_array(
                (np.ones(size), np.arange(size), np.arange(size + 1)), (size, size)
            )
        anchors = np.full(size, -1)
        for block, place in self.layout:
            shifts_freely = block.scores or (block.sets is not None and block.term is not None)
            if shifts_freely and self.reference in block.items:
                entry = place.start + list(block.items).index(str(self.reference))
                anchors[place][sets[place] == sets[entry]] = entry
        moved = np.flatnonzero(anchors >= 0)
        shifts = sparse.csc_array((np.ones(len(moved)), (anchors[moved], moved)), (size, size))
        return sparse.eye_array(size, format="csc") - shifts

    def interval(self, factors: dict[int, float]) -> Interval:
        """Return the interval of the contrast with a factor for each of some parameters."""
        cells = list(factors), [0] * len(factors)
        contrast = sparse.csc_array((list(factors.values()), cells), (self.layout.size, 1))
        return Interval.of(self.intervals(contrast))

    def intervals(self, contrasts: sparse.csc_array, values: Array | None = None) -> Array:
        """Return the rows estimate, se, lower and upper, with a column per contrast.

        With `values`, the contrasts are the gradients of functions that have those values.
        """
        linear = contrasts.T @ self.values
        values = linear if values is None else values
        errors = np.full((3, len(values)), np.nan)
        if self.covariance is not None:
            se = self.covariance.errors(contrasts)
            errors[:] = se, values - self.quantile * se, values + self.quantile * se
        elif self.draws is not None:
            errors = draw_errors((contrasts.T @ self.draws.T).T, self.level)
            errors[1:] += 0 if values is linear else values - linear
        return np.vstack([values, errors])

    def shares(self, entries: Array) -> Array:
        """Return `intervals` for ``exp(x[i]) / sum(exp(x[j]))``, over the j in the set of i.

        By the delta method, the interval is symmetric on the scale of log-odds.
        """
        sets = self.layout.sets
        if self.covariance is None:
            points = np.vstack([self.values, *([] if self.draws is None else [self.draws])])
            for part in members(sets + 1)[1:]:
                points[:, part] = special.softmax(points[:, part], axis=1)
            errors = np.full((3, len(entries)), np.nan)
            if self.draws is not None:
                errors = draw_errors(points[1:, entries], self.level)
            return np.vstack([points[0, entries], errors])
        itself = entries, np.arange(len(entries))
        rivals = np.where(sets[:, None] == sets[entries], self.values[:, None], -np.inf)
        rivals[itself] = -np.inf
        slopes = -special.softmax(rivals, axis=0)
        slopes[itself] = 1.0
        odds = self.values[entries] - special.logsumexp(rivals, axis=0)
        found = self.intervals(sparse.csc_array(slopes), odds)
        shares = special.expit(found)
        shares[1] = found[1] * special.expit(odds) * special.expit(-odds)
        return shares

    def table(self) -> pd.DataFrame:
        """Return a row per parameter. An error that has no estimate is missing."""
        layout = self.layout
        subjects = [(*names, "", "") for block in layout.blocks for names in block.subjects()]
        estimate, se, lower, upper = self.intervals(self.basis)
        table = pd.DataFrame(
            {
                "parameter": layout.spread(block.name for block in layout.blocks),
                "item": [names[0] for names in subjects],
                "other": [names[1] for names in subjects],
                "estimate": estimate,
                "se": se,
                "lower": np.where(layout.non_negative, np.maximum(lower, 0), lower),
                "upper": upper,
            }
        )
        if any(block.component for block in layout.blocks):
            table.insert(0, "component", layout.spread(b.component for b in layout.blocks))
        return table

    def with_scores(self, block: Block, matrix: Array) -> Estimates:
        """Return the estimates after a block of scores that are ``matrix @ x``."""
        both, errors = np.vstack([matrix, np.eye(self.layout.size)]), self.covariance
        if isinstance(errors, DenseCovariance):
            errors = errors.mapped(both)
        return replace(
            self,
            layout=Layout([block, *(replace(other, scores=False) for other in self.layout.blocks)]),
            values=both @ self.values,
            covariance=errors,
            draws=None if self.draws is None else self.draws @ both.T,
        )

    def _known(self) -> Covariance | None:
        if self.covariance is None and self.draws is not None and np.isfinite(self.draws).all():
            return DenseCovariance.of(np.atleast_2d(np.cov(self.draws, rowvar=False)))
        return self.covariance

    def matrix(self, contrasts: sparse.csc_array) -> Array | None:
        """Return the covariance of the contrasts, if the covariance has been formed."""
        known = self._known()
        return None if known is None else known.matrix(contrasts)

    def normal_draws(self, count: int, rng: np.random.Generator) -> Array | None:
        """Return draws of the parameters from their covariance, if all of that is known."""
        matrix = self.matrix(sparse.eye_array(self.layout.size, format="csc"))
        if matrix is None or not np.isfinite(matrix).all():
            return None
        noise = normal_draws(np.zeros(len(matrix)), matrix, count, rng, self.freedom)
        return self.values + self.layout.centred(noise.T).T

    def gap_variances(self, entries: Array) -> Array | None:
        """Return the variance of each difference of two of these parameters, if they are known."""
        known = self._known()
        return None if known is None else known.gap_variances(entries)

    def quasi_errors(self, place: slice) -> Array:
        """Return a quasi-standard error for each of a block's scores, or NaN where there is none.

        Their squares q minimise the sum over pairs of ``log((q[i] + q[j]) / var(x[i] - x[j]))**2``,
        so that any two give the error of their gap (Firth and de Menezes 2004). Each step of
        Gauss-Newton is a linear least squares with the weights ``(q[i] + q[j])**-2``.
        """
        errors = np.full(place.stop - place.start, np.nan)
        for part in members(self.layout.sets[place] + 1):
            gaps = self.gap_variances(place.start + part) if 2 < len(part) <= _MOST_QUASI else None
            if gaps is None or (known := np.isfinite(gaps).sum(axis=1) > 1).sum() < 3:
                continue
            gaps = gaps[np.ix_(known, known)]
            np.fill_diagonal(gaps, 1.0)
            sums, pairs = gaps, ~np.eye(len(gaps), dtype=bool)
            for _ in range(8):
                if not (sums > 0).all():
                    break
                weights, targets = pairs / sums**2, sums * (1 + np.log(gaps / sums))
                matrix = weights + np.diag(weights.sum(axis=1))
                q = np.linalg.solve(matrix, (weights * targets).sum(axis=1))
                sums, before = np.where(pairs, q + q[:, None], 1.0), sums
                errors[part[known]] = np.sqrt(np.where(q > 0, q, np.nan))
                if np.abs(sums / before - 1).max() < 1e-5:
                    break
        return errors

    def p_values(self, estimates: Array, errors: Array) -> Array:
        """Return the two-sided p-values of estimates against 0."""
        return 2 * special.stdtr(self.freedom, -np.abs(estimates / errors) / widening(self.freedom))

    def joint_test(self, entries: Array) -> tuple[int, float, float]:
        """Return the degrees of freedom q, Wald's statistic W and the p-value that all are 0.

        Without clusters, W is chi-square on q. With G clusters, ``W (G - q) / (G q)`` is taken as
        F on q and G - q (Hotelling), and there is no test unless G exceeds q.
        """
        sets = self.layout.sets[entries]
        _, firsts, codes = np.unique(sets, return_index=True, return_inverse=True)
        heads = entries[firsts[codes]]
        kept = (sets < 0) | (entries != heads)  # a set is tested against its first entry
        unit = sparse.eye_array(self.layout.size, format="csc")
        contrasts = sparse.csc_array(
            unit[:, entries[kept]] - unit[:, heads[kept]] * (sets[kept] >= 0)
        )
        contrasts.eliminate_zeros()
        count, clusters, matrix = int(kept.sum()), self.freedom + 1, self.matrix(contrasts)
        if matrix is None or not 0 < count < clusters or not np.isfinite(matrix).all():
            return count, np.nan, np.nan
        scale = np.sqrt(np.diag(matrix))
        values, axes = np.linalg.eigh(matrix / np.outer(scale, scale))
        if values[0] < 1e-10:
            return count, np.nan, np.nan
        wald = float((((contrasts.T @ self.values / scale) @ axes) ** 2 / values).sum())
        if np.isinf(clusters):
            return count, wald, float(special.chdtrc(count, wald))
        ratio = wald * (clusters - count) / (clusters * count)
        return count, wald, float(special.fdtrc(count, clusters - count, ratio))
