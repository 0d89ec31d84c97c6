"""The errors and warnings that users see, and the checks of arguments that raise them."""

import difflib
import math
import numbers
import warnings
from collections.abc import Iterable


class NoisyRankError(ValueError):
    """A mistake in the input or the request. The message names the cause and the remedy."""


class NoisyRankWarning(UserWarning):
    """Something that changes how a result should be read. It also stays on the result."""


def emit(messages: Iterable[str]) -> None:
    """Raise each message as a warning, attributed to the caller of a public function."""
    for message in messages:
        warnings.warn(message, NoisyRankWarning, stacklevel=3)


def listing(names: Iterable[object], most: int = 8) -> str:
    """Return the names quoted and joined for a message, cut short after `most`."""
    quoted = [repr(str(name)) for name in names]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def choose(what: str, value: object, choices: Iterable[str]) -> str:
    """Return the choice that `value` names, in any letter case, or raise with the nearest."""
    choices = list(choices)
    if value in choices:
        return str(value)
    known = {choice.casefold(): choice for choice in choices}
    wanted = str(value).strip().casefold()
    if wanted in known:
        return known[wanted]
    near = difflib.get_close_matches(wanted, known, n=1)
    hint = f" Did you mean {known[near[0]]!r}?" if near else ""
    options = f" Choose from {listing(choices, 30)}." if choices else " There are none."
    raise NoisyRankError(f"Unknown {what} {str(value)!r}.{hint}{options}")


def check_number(name: str, value: float, *, positive: bool = False) -> float:
    """Return `value` if it is finite and at least 0, or above 0 with `positive`."""
    if not (isinstance(value, numbers.Real) and 0 <= float(value) < math.inf) or (
        positive and value == 0
    ):
        bound = "above 0" if positive else "of at least 0"
        raise NoisyRankError(f"{name} must be a finite number {bound}, not {value}.")
    return float(value)


def check_whole(name: str, value: int, least: int = 0) -> int:
    """Return `value` if it is a whole number of at least `least`."""
    if not isinstance(value, numbers.Integral) or value < least:
        raise NoisyRankError(f"{name} must be a whole number of at least {least}, not {value}.")
    return int(value)
