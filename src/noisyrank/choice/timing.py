"""The options ``--time`` and ``--at``, which stand for a formula with a drift."""

from __future__ import annotations

from dataclasses import replace

from noisyrank.choice.formula.columns import Data
from noisyrank.choice.formula.parsing import parse, quoted, term_label, written
from noisyrank.choice.options import Settings
from noisyrank.choice.problem import ITEM
from noisyrank.choice.terms.drift import drift_of
from noisyrank.choice.terms.term import Coding
from noisyrank.data.times import times_of
from noisyrank.errors import NoisyRankError, flag


def with_drift(formula: str, column: str) -> str:
    """Return the formula with ``drift(item, column)`` in place of ``item``."""
    if drift := drift_of(Coding(formula)):
        if drift.column.casefold() != column.casefold():
            raise NoisyRankError(f"--time is {column!r}, but the formula has {drift.label!r}.")
        return formula
    others = (":".join(map(written, t)) for t in parse(formula) if term_label(t) != ITEM)
    return " + ".join([f"drift(item, {quoted(column)})", *others])


def timed(data: Data, settings: Settings) -> Settings:
    """Return the settings with the drift that `time` asks for, once every time has been read."""
    if settings.time is not None:
        (column,) = data.columns_named([settings.time])
        settings = replace(settings, formula=with_drift(settings.terms, column))
    drift = drift_of(Coding(settings.terms))
    if drift is None:
        if settings.at is not None:
            raise NoisyRankError("--at needs --time, to say which column holds the times.")
        return settings
    for name in settings.given():
        if name in ("pool", "posterior", "components"):
            raise NoisyRankError(
                f"{flag(name)} can't go with strengths that drift. The usual intervals and "
                "--bootstrap can, and so can the term 'random(item, COLUMN)'."
            )
    clock = times_of(data, drift.column)[1]
    if settings.at is None:
        return replace(settings, time=drift.column)
    return replace(settings, time=drift.column, at=clock.text(clock.read(settings.at, "--at")))


def set_standing(coding: Coding, at: str | None) -> None:
    """Note the time of the standing, if it is not the last."""
    if at is not None and (drift := drift_of(coding)):
        period = drift.period(coding)
        drift.keep(coding, replace(period, at=float(period.rounded(period.clock.read(at)))))
