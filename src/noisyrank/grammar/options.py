"""The options of a MaxEnt fit, and those of the learner."""

# ruff: noqa: RUF009
from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Any

from noisyrank.declared import Declared, declare
from noisyrank.errors import NoisyRankError, check_number, check_whole, choose, listing
from noisyrank.inference.options import AUTO, NONE, FitOptions, check_level

PRAAT_NOISE = 2.0
_MOST_FITS = 10_000
_amount = partial(declare, kind=float, check=check_number)
_factor = partial(declare, kind=float, check=partial(check_number, positive=True))
_count = partial(declare, kind=int, check=partial(check_whole, least=1))


def _texts(given: Any) -> list[str]:
    """Return the values of a flag, which are texts; or none, for the numbers that Python gives."""
    values = [given] if isinstance(given, str) else given
    are_texts = isinstance(values, list | tuple) and all(isinstance(v, str) for v in values)
    return list(values) if are_texts else []


def _word_or_numbers(_: str, given: Any) -> Any:
    words = [text.strip().lower() for text in _texts(given)]
    return words[0] if words in ([AUTO], [NONE]) else given


def _check_count(flag: str, count: int) -> int:
    if check_whole(flag, count, 1) > _MOST_FITS:
        raise NoisyRankError(f"{flag} must be at most {_MOST_FITS:,}, not {count:,}.")
    return int(count)


def by_constraint(flag: str, given: Any, names: tuple[str, ...], default: float | None) -> Any:
    """Return a number for each constraint, from values such as ``2`` and ``NoCoda=0.5``."""
    if not (texts := _texts(given)):
        return default if given is None else given
    named = {}
    for text in texts:
        name, _, value = text.rpartition("=")
        try:
            number = float(value)
        except ValueError:
            words = ", or else only auto or none" if default is None else ""
            raise NoisyRankError(
                f"{flag} takes a number or NAME=number{words}; not {text!r}."
            ) from None
        if name:
            named[choose("constraint", name, names)] = number
        else:
            default = number
    if default is None and (rest := [name for name in names if name not in named]):
        raise NoisyRankError(f"{flag} has no value for {listing(rest)}. Add a plain {flag} X.")
    return dict.fromkeys(names, default) | named


@dataclass(frozen=True, kw_only=True)
class SharedOptions(Declared):
    """What `grammar fit` and `grammar compare` share."""

    prior_sd: Any = declare(
        "The standard deviation of a normal prior on each weight; repeat it to give one constraint "
        "another, or in Python give a list or dict. auto learns it from the data. By default it is "
        "learned only where maximum likelihood is infinite.",
        "[NAME=]X|auto|none",
        repeats=True,
        check=_word_or_numbers,
    )
    prior_mean: Any = declare(
        "The mean of that prior, likewise; 0 by default.", "[NAME=]X", repeats=True
    )
    cluster: Any = declare(
        "Observations that share a value are not independent: input, a column or none. By default "
        "these are the column that says who answered, and any whose answers go together.",
        "COLUMN[,COLUMN]",
    )
    signed: bool = declare(
        "Let weights fall below 0, and so reward violations.", default=False, kind=bool
    )
    nonnegative: bool | None = declare("Keep every weight at 0 or above: the default.", kind=bool)
    starts: int | None = declare(
        "The starts of the search, with hidden structure. By default they go on until one fits "
        "perfectly, up to 40.",
        "N",
        kind=int,
        check=_check_count,
    )

    def __post_init__(self) -> None:
        if self.signed and self.nonnegative:
            raise NoisyRankError("--signed and --nonnegative are opposites. Give one of them.")

    @property
    def bounded(self) -> bool:
        """Whether the weights stay at 0 or above."""
        return not self.signed if self.nonnegative is None else bool(self.nonnegative)


@dataclass(frozen=True, kw_only=True)
class MaxEntOptions(SharedOptions, FitOptions):
    """A MaxEnt grammar, and what is asked of it."""


@dataclass(frozen=True, kw_only=True)
class ComparisonOptions(SharedOptions):
    """Sets of constraints, and how they are compared."""

    without: Any = declare(
        "Constraints to leave out together; repeat it for more sets. By default, each in turn.",
        "A,B",
        repeats=True,
    )
    splits: int = declare(
        "The splits into data to learn from and data to predict.",
        "N",
        default=10,
        kind=int,
        check=_check_count,
    )
    holdout: float = declare(
        "The share of the speakers, or else of the inputs, that each split holds out.",
        "SHARE",
        default=0.2,
        kind=float,
        check=check_level,
    )
    replicates: int = declare(
        "Simulations for the test of several constraints at once.", "N", default=999, kind=int
    )

    def for_fit(self) -> MaxEntOptions:
        """Return the options of each set's fit."""
        return MaxEntOptions(**{name: getattr(self, name) for name in SharedOptions.declarations()})


@dataclass(frozen=True, kw_only=True)
class Schedule(Declared):
    """How the Gradual Learning Algorithm proceeds. The defaults are Praat's."""

    rule: str = declare("One of Praat's update rules.", "NAME", default="Symmetric all")
    noise: float = _amount("Evaluation noise, under MaximumEntropy too.", "SD", default=PRAAT_NOISE)
    plasticity: float = _factor("The size of a step in the first stage.", "X", default=1.0)
    replications: int = _count("Learning data per stage.", "N", default=100_000)
    decrement: float = _factor("The plasticity's factor between stages.", "X", default=0.1)
    stages: int = _count("The number of plasticities.", "N", default=4)
    plasticity_noise: float = _amount("A step's noise, relative to its size.", "SD", default=0.1)
