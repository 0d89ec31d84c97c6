"""``smooth(x, ...)``: a curve of any shape, as a Gaussian process of low rank.

With each column in standard deviations and a length l for each, the curve's values at a distance
``r = sqrt(3 sum((dx / l)**2))`` have the correlation ``(1 + r) exp(-r)`` (Matérn's, of order 3/2).
The curve is kept to a few fixed shapes: the leading eigenvectors U of that correlation K among some
of the data's points, at the usual lengths, interpolated. Their coefficients have the covariance
``U' K U`` at the learned lengths, so the lengths move the prior and never the columns.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import linalg, sparse
from scipy.spatial.distance import cdist

from noisyrank.choice.formula.alternatives import Alternatives
from noisyrank.choice.formula.factors import Evaluator
from noisyrank.choice.formula.parsing import Product
from noisyrank.choice.problem import ITEM
from noisyrank.choice.terms.term import Coding, Columns, Layer, Term
from noisyrank.data.arrays import Array
from noisyrank.errors import NoisyRankError
from noisyrank.inference.estimates import Estimates
from noisyrank.inference.layout import Block
from noisyrank.inference.prior import USUAL_SD, Spread
from noisyrank.numerics.matrices import block_diagonal

MOST_SHAPES = 100
_SHAPES_PER_COLUMN, _MOST_POINTS, _GRID, _ROWS_AT_ONCE = 20, 300, 41, 10_000
_MOST_ROWS = 30  # that are printed
_ROUNDING = 1e-10  # of a variance, as a share of the total
CURVE_COLUMNS = ["term", "column", "curve", "at", "estimate", "se", "lower", "upper"]


def correlation(one: Array, other: Array, inverse_lengths: Array | float) -> Array:
    """Return the correlation of a curve's values at each of two sets of points."""
    distance = 3**0.5 * cdist(one * inverse_lengths, other * inverse_lengths)
    return (1 + distance) * np.exp(-distance)


@dataclass(frozen=True, eq=False)
class Shapes:
    """The shapes of a curve. Among the `points` they are orthogonal, with mean 0 and sd 1."""

    mean: Array
    sd: Array
    points: Array  # in standard deviations
    axes: Array  # U
    variances: Array  # its eigenvalues

    @classmethod
    def of(cls, values: Array, most: int) -> Shapes:
        """Return the shapes for some rows of numbers, whatever their order."""
        distinct = np.unique(values, axis=0)
        mean, sd, count = distinct.mean(axis=0), distinct.std(axis=0), len(distinct)
        chosen = np.linspace(0, count - 1, min(count, _MOST_POINTS)).round().astype(int)
        points = (distinct[chosen] - mean) / sd
        centring = np.eye(len(points)) - 1 / len(points)
        usual = centring @ correlation(points, points, len(sd) ** -0.5) @ centring
        variances, axes = np.linalg.eigh(usual)
        kept = np.flatnonzero(variances > _ROUNDING * variances.sum())[::-1]
        kept = kept[: min(most, _SHAPES_PER_COLUMN * len(sd))]
        return cls(mean, sd, points, axes[:, kept], variances[kept])

    @property
    def usual(self) -> float:
        """The inverse length that keeps typical points as alike, however many the columns."""
        return len(self.sd) ** -0.5

    def __call__(self, values: Array) -> Array:
        """Return each shape's value at some rows of numbers."""
        weights = self.axes / self.variances * len(self.points) ** 0.5
        level = correlation(self.points, self.points, self.usual).mean(axis=0) @ weights
        parts = np.array_split((values - self.mean) / self.sd, len(values) // _ROWS_AT_ONCE + 1)
        return np.vstack([correlation(x, self.points, self.usual) @ weights for x in parts]) - level

    def covariance(self, inverse_lengths: Array) -> Array:
        """Return that of the coefficients, for a curve whose variance over the points is 1."""
        matrix = self.axes.T @ correlation(self.points, self.points, inverse_lengths) @ self.axes
        return matrix / matrix.trace() + _ROUNDING * np.eye(len(matrix))


@dataclass(frozen=True, eq=False, kw_only=True)
class CurveSpread(Spread):
    """Independent curves. Theta is the log sd of each kind, then each column's inverse length."""

    shapes: Shapes
    columns: list[str]
    kinds: list[str]  # a name for each sd
    kind_of: Array  # each curve's
    solved_densely = True

    def precision(self) -> Any:
        sds, lengths = np.split(np.exp(self.theta), [len(self.kinds)])
        inverse = linalg.inv(self.shapes.covariance(lengths * self.shapes.usual / USUAL_SD))
        blocks = (inverse + inverse.T) / 2 / (sds[self.kind_of, None, None] * self.unit) ** 2
        return block_diagonal(blocks)

    def described(self) -> list[tuple[str, float]]:
        factors = self.shapes.usual / USUAL_SD / self.shapes.sd
        names = (f"{self.term}: 1/length of {name}" for name in self.columns)
        return [
            *((kind, float(self.unit)) for kind in self.kinds),
            *zip(names, factors.tolist(), strict=True),
        ]


class Smooth(Term):
    """A curve in some columns, times any other factors. Each category gets a curve."""

    def __init__(self, product: Product) -> None:
        super().__init__(product)
        (self.call,) = (factor for factor in product if factor.kind)
        self.inputs = list({factor.label: factor for factor in self.call.arguments}.values())
        self.rest = Term(tuple(factor for factor in product if not factor.kind))

    def _values(self, evaluate: Evaluator) -> Array:
        found = [evaluate(factor, False) for factor in self.inputs]
        for factor, values in zip(self.inputs, found, strict=True):
            if isinstance(values, pd.Categorical):
                raise NoisyRankError(f"{self.call.label} needs numbers; {factor.label} has text.")
        return np.column_stack(found)

    def _multiplier(self, evaluate: Evaluator, coding: Coding) -> Columns:
        if self.rest.factors:
            return self.rest.columns(evaluate, coding)
        return Columns([Layer(0, np.ones(len(evaluate.table.item)))], {})

    def choose_shapes(self, evaluate: Evaluator, coding: Coding, most: int = MOST_SHAPES) -> None:
        values = self._values(evaluate)
        if not (ranges := np.ptp(values, axis=0)).all():
            name = self.inputs[ranges.argmin()].label
            raise NoisyRankError(f"{name} has only one value, so it can't be in a curve.")
        self._shapes = Shapes.of(values, most)
        state = {name: array.tolist() for name, array in vars(self._shapes).items()}
        coding.states[self.call.label] = coding.states.get(self.call.label, state)
        ((_, factors),) = self._multiplier(evaluate, coding).layers
        self._unit = evaluate.table.mean(factors**2) ** -0.5

    def shapes(self, coding: Coding) -> Shapes:
        state = coding.states[self.call.label]
        return Shapes(**{name: np.array(values, dtype=float) for name, values in state.items()})

    def learn(self, evaluate: Evaluator, coding: Coding, reference: str | None) -> None:
        flat = Term((*self.inputs, *self.rest.factors))
        flat.label, flat.factors[0] = self.label, replace(self.inputs[0], label=self.call.label)
        flat.varying(evaluate, coding)
        self.choose_shapes(evaluate, coding)

    def columns(self, evaluate: Evaluator, coding: Coding) -> Columns:
        distinct, index = np.unique(self._values(evaluate), axis=0, return_inverse=True)
        shapes, rest = self.shapes(coding)(distinct).T, self._multiplier(evaluate, coding)
        ((codes, factors),), count = rest.layers, len(shapes)
        layers = [Layer(codes * count + k, factors * shapes[k, index]) for k in range(count)]
        return Columns(layers, rest.levels | {self.call.label: [str(k) for k in range(count)]})

    def kept(self, part: Columns, table: Alternatives, coding: Coding) -> tuple[Array, Any]:
        count = len(part.layers)
        return (np.unique(part.used() // count)[:, None] * count + np.arange(count)).ravel(), None

    def blocks(self, part: Columns, kept: Array, sets: Array | None = None) -> list[Block]:
        """Return a block for each curve, named by its categories."""
        *categories, shapes = part.names(kept).values()
        curves = np.array([", ".join(names) for names in zip(*categories, strict=True)] or "")
        curves = np.broadcast_to(curves, kept.shape)
        return [
            Block(
                f"{self.label}[{name}]",
                tuple(shapes[curves == name]),
                penalised=True,
                term=self.label,
            )
            for name in dict.fromkeys(curves.tolist())
        ]

    def spread(self, entries: Array, kinds: list[str], kind_of: Array) -> CurveSpread:
        """Return the prior of some curves, whose coefficients are the `entries` in turn."""
        theta = np.log([*[1.0] * len(kinds), *[USUAL_SD] * len(self.inputs)])
        columns = [factor.label for factor in self.inputs]
        known = {"shapes": self._shapes, "columns": columns, "kinds": kinds, "kind_of": kind_of}
        return CurveSpread(self.label, entries, self._unit, theta, **known)  # type: ignore[arg-type]

    def prior(self, usual: Spread, part: Columns, kept: Array) -> Spread:
        curves = len(kept) // len(part.layers)
        return self.spread(usual.entries, [self.label], np.zeros(curves, int))

    def unseen(self, spreads: dict[str, float]) -> float:
        return np.nan  # there is a prior, but no one sd stands for a whole curve

    def table(
        self, coding: Coding, estimates: Estimates, curves: Mapping[str, Any]
    ) -> pd.DataFrame:
        """Return curves along each column, with the other columns at their means.

        Each of `curves` is the matrix that takes the shapes' values to a contrast.
        """
        shapes, tables = self.shapes(coding), []
        for k, factor in enumerate(self.inputs):
            grid, seen = np.tile(shapes.mean, (_GRID, 1)), shapes.points[:, k]
            grid[:, k] += shapes.sd[k] * np.linspace(seen.min(), seen.max(), _GRID)
            values = shapes(grid).T
            for name, matrix in curves.items():
                figures = estimates.intervals(sparse.csc_array(matrix @ values))
                cells = self.label, factor.label, name, grid[:, k], *figures
                tables.append(pd.DataFrame(dict(zip(CURVE_COLUMNS, cells, strict=True))))
        return pd.concat(tables, ignore_index=True)


def curve_table(coding: Coding | None, estimates: Estimates) -> pd.DataFrame:
    """Return the curves of a choice model. An item's is relative to the average item's."""
    tables, unit = [], sparse.eye_array(estimates.layout.size, format="csc")
    for term in coding.terms if coding else ():
        if coding and isinstance(term, Smooth):
            blocks = ((b.name, place) for b, place in estimates.layout if b.term == term.label)
            curves = {name[len(term.label) + 1 : -1]: unit[:, place] for name, place in blocks}
            if ITEM in (factor.label for factor in term.rest.factors):
                others = {name: name.rpartition(", ")[0] for name in curves}
                alone = sum(coding.categorical[f.label] for f in term.rest.factors) == 1
                peers = {a: [b for b in curves if alone or others[a] == others[b]] for a in curves}
                curves = {
                    a: curves[a] - sum(curves[b] for b in p) / len(p) for a, p in peers.items()
                }
            tables += [term.table(coding, estimates, curves)] if curves else []
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=CURVE_COLUMNS)


def curve_blocks(curves: pd.DataFrame) -> list[Any]:
    """Return a few points of each curve, as they are printed."""
    if not len(curves):
        return []
    some = curves[curves.index % _GRID % 10 == 0].replace("", None).dropna(axis=1, how="all")
    text = (
        "Curves: what each smooth term adds at some values, with its other columns at their means. "
        "A curve can turn within about one length, so a 1/length near 0 means that it is straight "
        "or flat in that column. --plot draws the curves, and --json gives more points."
    )
    if len(some) > _MOST_ROWS:
        return [text.replace("at some values", "along a column")]
    return [text, some]


TERM = Smooth
