"""The errors and warnings that users see, and the checks of arguments that raise them."""

import contextlib
import difflib
import math
import numbers
import re
import shlex
import warnings
from collections.abc import Iterable, Iterator
from contextvars import ContextVar

on_command_line: ContextVar[bool] = ContextVar("on_command_line", default=False)
"""Whether errors name the command line's flags. Otherwise they name Python's keywords."""

_QUOTED_OR_FLAG = re.compile(r"""(?<!\w)'.*?'|".*?"|`.*?`|(?<![^\s(])--([a-z][a-z-]*)(?![\w/])""")


def flag(name: str) -> str:
    """Return the command-line spelling of a keyword argument."""
    return "--seed" if name == "rng" else "--" + name.replace("_", "-")


def option(name: str, value: object) -> str:
    """Return a keyword argument with its value, as the person who reads an error would type it."""
    if on_command_line.get():
        return flag(name) if value is True else f"{flag(name)} {shlex.quote(str(value))}"
    return f'{name}="{value}"' if isinstance(value, str) else f"{name}={value}"


def _keyword(found: re.Match[str]) -> str:
    if found[1] is None:
        return found[0]
    name = "rng" if found[1] == "seed" else found[1].replace("-", "_")
    return name + "=" * (found.start() > 0)  # within a sentence, "by" would pass for a word


class NoisyRankError(ValueError):
    """A mistake in the input or the request. The message names the cause and the remedy.

    Messages are written with flags, which become keywords unless the command line is running.
    A flag that comes with a value is written by `option`.
    """

    def __init__(self, *arguments: object) -> None:
        if arguments and isinstance(arguments[0], str) and not on_command_line.get():
            arguments = (_QUOTED_OR_FLAG.sub(_keyword, arguments[0]), *arguments[1:])
        super().__init__(*arguments)

    def __reduce__(self) -> tuple[object, ...]:
        """Leave out `__init__`, or the thread that receives a worker's error would reword it."""
        return type(self).__new__, (type(self), *self.args), self.__dict__


class NoisyRankWarning(UserWarning):
    """Something that changes how a result should be read. It also stays on the result."""


@contextlib.contextmanager
def prefixed(place: str | None) -> Iterator[None]:
    """Say where a mistake that the block finds was made, if that is known."""
    try:
        yield
    except NoisyRankError as error:
        raise NoisyRankError(f"{place}: {error}" if place else str(error)) from None


def is_interrupt(error: BaseException | None) -> bool:
    """Whether `error` is Ctrl-C. Numba wraps one that comes as a kernel returns in SystemError."""
    return isinstance(error, KeyboardInterrupt) or bool(error and is_interrupt(error.__cause__))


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
