"""``drift(item, t)``: each item's strength is a random walk in the time t, plus a form that fades.

An item's walk w starts as Normal(0, start**2) when it first plays. Over a share d of the whole
period it moves by Normal(0, walk**2 d). Its form f is Normal(0, form**2) at any time, and keeps
``exp(-d / memory)`` of itself: an Ornstein-Uhlenbeck process. The parameters are the strength
``w + f`` and the walk, for each item and each time at which it plays. So the likelihood touches
only the strengths, and the prior's precision is a narrow band.
"""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np

from noisyrank.choice.formula.alternatives import Alternatives
from noisyrank.choice.formula.columns import Data
from noisyrank.choice.formula.factors import Evaluator
from noisyrank.choice.formula.parsing import Product
from noisyrank.choice.problem import ITEM
from noisyrank.choice.terms.term import Coding, Columns, Layer, Term
from noisyrank.data.arrays import Array
from noisyrank.data.times import Clock, times_of
from noisyrank.errors import NoisyRankError
from noisyrank.inference.bands import symmetric
from noisyrank.inference.layout import Block
from noisyrank.inference.prior import Spread

WALK, START, FORM, MEMORY = "", ": start", ": form", ": memory"
"""What follows the term's label in the name of each learned number."""

_BY_THE_DAY = 30  # over at least so many days, the time of day is ignored
_SHORTEST = 1e-7  # the share of the period that a step counts for at least


class Motion(NamedTuple):
    """How strengths move. `walk` is over the whole period, and `memory` is a share of it."""

    walk: float
    start: float
    form: float
    memory: float

    def over(self, steps: Any) -> tuple[Any, Any, Any]:
        """Return the share of a form that outlasts each step, and what walk and form gain in it."""
        gained = -(self.form**2) * np.expm1(-2 * steps / self.memory)
        return np.exp(-steps / self.memory), self.walk**2 * steps, gained


@dataclass(frozen=True)
class Period:
    """The times that a fit covers. `length` is the unit of a `Motion`."""

    dates: bool
    day_first: bool | None
    daily: bool
    length: float
    last: float
    at: float  # the time of the standing

    @property
    def clock(self) -> Clock:
        return Clock(self.dates, self.day_first)

    def rounded(self, times: Any) -> Any:
        return np.floor(times) if self.daily else times


@dataclass(frozen=True, eq=False)
class Paths(Columns):
    """The columns 2k and 2k + 1 are the strength and the walk of `item[k]` at `time[k]`."""

    names_of_items: Array
    item: Array
    time: Array
    period: Period


@dataclass(frozen=True, eq=False, kw_only=True)
class PathSpread(Spread):
    """The prior of all paths. `steps` are shares of the period, and infinite at a path's start."""

    steps: Array
    usual_memory: float

    def _units(self) -> Array:
        return np.array([*[np.median(self.unit)] * 3, self.usual_memory])

    def precision(self) -> Any:
        """Return Q, in which the walks and the forms ``strength - walk`` are each a chain."""
        motion, first = Motion(*np.exp(self.theta) * self._units()), np.isinf(self.steps)
        kept, walked, gained = motion.over(self.steps)
        walk, walk_link = _chain(1.0 * ~first, np.where(first, motion.start**2, walked))
        form, form_link = _chain(kept, gained)
        bands = np.zeros((4, len(first), 2))  # Q[j, j + k], for the strength and the walk
        bands[0, :, 0], bands[0, :, 1] = form, form + walk
        bands[1, :, 0], bands[1, :, 1] = -form, -form_link
        bands[2, :, 0], bands[2, :, 1] = form_link, form_link + walk_link
        bands[3, :, 0] = -form_link
        return symmetric(bands.reshape(4, -1))

    def described(self) -> list[tuple[str, float]]:
        names = (self.term + name for name in (WALK, START, FORM, MEMORY))
        return list(zip(names, self._units().tolist(), strict=True))


def _chain(kept: Array, variances: Array) -> tuple[Array, Array]:
    """Return ``Q[k, k]`` and ``Q[k, k + 1]``, if x[k] is Normal(kept[k] x[k - 1], variances[k])."""
    onward = np.append((kept / variances)[1:], 0.0)
    return 1 / variances + onward * np.roll(kept, -1), -onward


class Standing(Term):
    """The items' strengths at one time. It takes the place of the paths in a fitted model."""

    def __init__(self, drift: Drift) -> None:
        super().__init__(tuple(drift.factors))
        self.label = drift.label

    def blocks(self, part: Columns, kept: Array, sets: Array | None = None) -> list[Block]:
        return [Block(self.label, tuple(part.names(kept)[ITEM]), penalised=True, term=self.label)]

    def unseen(self, spreads: dict[str, float]) -> float:
        return float(np.hypot(spreads[self.label + START], spreads[self.label + FORM]))


class Drift(Term):
    """A strength for each item and time."""

    def __init__(self, product: Product) -> None:
        super().__init__(product)
        arguments = product[0].arguments if len(product) == 1 else []
        if len(arguments) != 2 or arguments[0].label != ITEM or not _is_name(arguments[1]):
            raise NoisyRankError(
                f"{self.label!r} must be 'drift(item, COLUMN)', with a column of dates or numbers, "
                "and in no product."
            )
        self.factors, (self.column,) = arguments[:1], arguments[1].names
        self.walks = f"{self.label}: walk"  # the block of the last walks, in a fitted model

    def learn(self, evaluate: Evaluator, coding: Coding, reference: str | None) -> None:
        for other in coding.terms:
            if other is not self and (other.scores or isinstance(other, Drift)):
                raise NoisyRankError(
                    f"{self.label!r} gives each item its score already. Leave out {other.label!r}."
                )
        self.varying(evaluate, coding)
        times, clock = times_of(evaluate.table.data, self.column)
        daily = bool(clock.dates and np.ptp(times) >= _BY_THE_DAY)
        times = np.floor(times) if daily else times
        if not (length := float(np.ptp(times))):
            raise NoisyRankError(
                f"Every row has the same {self.column!r}, so no change in time can be seen."
            )
        last = float(times.max())
        self.keep(coding, Period(clock.dates, clock.day_first, daily, length, last, last))

    def keep(self, coding: Coding, period: Period) -> None:
        coding.states[self.label] = asdict(period)

    def period(self, coding: Coding) -> Period:
        return Period(**coding.states[self.label])

    def motion(self, spreads: dict[str, float]) -> Motion:
        return Motion(*(spreads[self.label + name] for name in (WALK, START, FORM, MEMORY)))

    def times(self, data: Data, coding: Coding) -> Array:
        """Return the time of each source row."""
        period = self.period(coding)
        times, clock = times_of(data, self.column, period.clock)
        if clock.dates != period.dates:
            kind = "dates" if period.dates else "numbers"
            raise NoisyRankError(f"Column {self.column!r} must hold {kind}, as it did in the fit.")
        return period.rounded(times)

    def columns(self, evaluate: Evaluator, coding: Coding) -> Paths:
        """Each path also has a point at the last time, and at that of the standing."""
        items, table = super().columns(evaluate, coding), evaluate.table
        period = self.period(coding)
        played = self.times(table.data, coding)[table.rows]
        times, when = np.unique(np.append(played, [period.last, period.at]), return_inverse=True)
        keys = [codes * len(times) + when[table.owner] for codes, _ in items.layers]
        layers = list(zip(keys, (layer.values for layer in items.layers), strict=True))
        points = np.unique(np.concatenate([key[values != 0] for key, values in layers]))
        firsts = points[np.diff(points // len(times), prepend=-1) > 0]
        added = (firsts - firsts % len(times))[:, None] + when[-2:]
        points = np.union1d(points, added[added >= firsts[:, None]])
        return Paths(
            [Layer(2 * np.searchsorted(points, key) * (v != 0), v) for key, v in layers],
            {self.label: range(2 * len(points))},  # type: ignore[dict-item]
            np.array(items.levels[ITEM], dtype=object),
            points // len(times),
            times[points % len(times)],
            period,
        )

    def kept(self, part: Columns, table: Alternatives, coding: Coding) -> tuple[Array, Any]:
        return np.arange(part.width), None

    def blocks(self, part: Columns, kept: Array, sets: Array | None = None) -> list[Block]:
        assert isinstance(part, Paths)
        items: Any = part.names_of_items[part.item.repeat(2)]
        return [Block(self.label, items, penalised=True, term=self.label)]

    def prior(self, usual: Spread, part: Columns, kept: Array) -> Spread:
        """The usual memory is the geometric mean of the period and an item's usual step."""
        assert isinstance(part, Paths)
        steps = (np.diff(part.time, prepend=0.0) / part.period.length).clip(_SHORTEST)
        steps[np.diff(part.item, prepend=-1) > 0] = np.inf
        taken = steps[np.isfinite(steps)]
        return PathSpread(
            term=usual.term,
            entries=usual.entries,
            unit=float(np.median(usual.unit)),
            theta=np.log([0.7, 0.7, 0.4, 1.0]),
            steps=steps,
            usual_memory=float(np.sqrt(np.median(taken))) if len(taken) else 1.0,
        )

    def unseen(self, spreads: dict[str, float]) -> float:
        return 0.0

    def as_fitted(self) -> Term:
        return Standing(self)


def _is_name(factor: Any) -> bool:
    return factor.names == [factor.label]


def drift_of(coding: Coding) -> Drift | None:
    """Return the formula's drift, if it has one."""
    return next((term for term in coding.terms if isinstance(term, Drift)), None)


def period_of(coding: Coding) -> Period:
    """Return the period of the formula's drift."""
    if (drift := drift_of(coding)) is None:
        raise NoisyRankError("A history needs strengths that change: pass --time COLUMN.")
    return drift.period(coding)


TERM = Drift
