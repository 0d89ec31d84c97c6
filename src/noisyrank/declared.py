"""Options that are declared once: the keyword, the flag, its help and its checks.

A set of options is a frozen dataclass that derives from `Declared`, with a `declare` for each
field. `documents` lists them as a function's keywords, and ``cli.flags.with_flags`` as flags.
``--help`` imports every such class, so its module must not import NumPy or pandas.
"""

from __future__ import annotations

import difflib
import inspect
import textwrap
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any, Self, TypeVar

from noisyrank.errors import NoisyRankError, choose, flag

Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class Declaration:
    """All that is known of one option. See `declare`."""

    help: str
    metavar: str | None
    default: Any
    choices: Sequence[str]
    repeats: bool
    kind: type
    check: Callable[[str, Any], Any] | None

    def checked(self, name: str, value: Any) -> Any:
        """Return a value that was given, in its standard spelling."""
        if self.check is not None:
            value = self.check(flag(name), value)
        return choose(flag(name), value, self.choices) if self.choices else value


def declare(
    help: str,
    metavar: str | None = None,
    *,
    default: Any = None,
    choices: Sequence[str] = (),
    repeats: bool = False,
    kind: type = str,
    check: Callable[[str, Any], Any] | None = None,
) -> Any:
    """Return the dataclass field of an option.

    Parameters
    ----------
    help : str
        What the option does, for both ``--help`` and the docstring.
    metavar : str, optional
        What stands for the value; by default the choices. One with a comma, such as ``A,B``,
        marks a list, whose flag may be repeated to add to it.
    default : optional
        The value when the option is left out, or is None.
    choices : sequence of str, optional
        The only values allowed, in any letter case.
    repeats : bool, default False
        Whether the flag may be repeated, to give a list of values that may hold commas.
    kind : {str, int, float, bool}, default str
        What the command line makes of the value. A bool's flag takes none.
    check : callable, optional
        Takes the flag and a value, and returns the value to keep or raises.
    """
    metavar = metavar or "|".join(choices) or None
    declaration = Declaration(help, metavar, default, choices, repeats, kind, check)
    return field(default=default, metadata={"declaration": declaration})


@dataclass(frozen=True, kw_only=True)
class Declared:
    """The base of a set of options."""

    @classmethod
    @cache
    def declarations(cls) -> dict[str, Declaration]:
        """Return each option's declaration, by its keyword."""
        return {f.name: f.metadata["declaration"] for f in fields(cls) if f.metadata}

    @classmethod
    def checked(cls, keywords: Mapping[str, Any]) -> Self:
        """Return the options that a user gave. Any other keyword is a TypeError, as in any call."""
        declared = cls.declarations()
        for name in keywords.keys() - declared.keys():
            near = difflib.get_close_matches(name, declared, n=1)
            hint = f" Did you mean {near[0]!r}?" if near else ""
            raise TypeError(f"Unexpected keyword argument {name!r}.{hint}")
        given = {name: value for name, value in keywords.items() if value is not None}
        return cls(**{name: declared[name].checked(name, value) for name, value in given.items()})

    @classmethod
    def taken_from(cls, keywords: Mapping[str, Any]) -> tuple[Self, dict[str, Any]]:
        """Return the options among some keywords, and the keywords that are left."""
        declared = cls.declarations()
        others = {name: value for name, value in keywords.items() if name not in declared}
        return cls.checked({name: keywords[name] for name in keywords if name in declared}), others

    def given(self) -> list[str]:
        """Return the names of the options that differ from their defaults."""
        return [
            name
            for name, declared in self.declarations().items()
            if (value := getattr(self, name)) is not None
            and (declared.default is None or value != declared.default)
        ]

    def refuse(self, names: Collection[str], what: str) -> None:
        """Raise if any of these options is set, so that none is ignored in silence."""
        if idle := [flag(name) for name in self.given() if name in names]:
            raise NoisyRankError(f"{', '.join(idle)} can't be used with {what}.")


def _entry(name: str, declared: Declaration) -> str:
    """Return an option as an entry of a NumPy docstring."""
    choices = ", ".join(f'"{choice}"' for choice in declared.choices)
    form = f"{{{choices}}}" if choices else declared.metavar or declared.kind.__name__
    default = "optional" if declared.default is None else f"default {declared.default!r}"
    text = textwrap.fill(declared.help, 96, initial_indent="    ", subsequent_indent="    ")
    return f"{name} : {form}, {default}\n{text}"


def documents(options: type[Declared], *, more: bool = False) -> Callable[[Function], Function]:
    """List options in the signature and docstring of a function that takes them as ``**``.

    With `more`, the function takes other keywords as well, so ``**`` stays in the signature.
    """

    def decorate(function: Function) -> Function:
        signature, declared = inspect.signature(function), options.declarations()
        *named, rest = signature.parameters.values()
        keywords = [
            inspect.Parameter(name, rest.KEYWORD_ONLY, default=declaration.default)
            for name, declaration in declared.items()
            if name not in signature.parameters
        ]
        listed = [*named, *keywords, rest] if more else [*named, *keywords]
        function.__signature__ = signature.replace(parameters=listed)  # type: ignore[attr-defined]
        entries = "\n".join(_entry(name, declaration) for name, declaration in declared.items())
        opening = inspect.cleandoc(function.__doc__ or "")
        function.__doc__ = f"{opening}\n\nOther Parameters\n----------------\n{entries}"
        return function

    return decorate
