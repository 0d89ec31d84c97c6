"""Formulas. formulaic expands the terms, and nothing in them is ever run as Python."""

from __future__ import annotations

import ast
import copy
import math
import pkgutil
import re
from dataclasses import dataclass
from functools import lru_cache
from keyword import iskeyword
from pathlib import Path

from noisyrank.errors import NoisyRankError

FUNCTIONS = ("share", "log", "log1p", "exp", "sqrt", "abs", "center", "scale", "C", "I")
_TERMS = Path(__file__).parents[1] / "terms"
KINDS = {module.name for module in pkgutil.iter_modules([str(_TERMS)])} - {"term"}
"""The functions that make a term with a prior of its own. Each is a file of its name in terms/."""
_OPERATORS = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Pow, ast.USub, ast.UAdd)
_COMPARISONS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq)
_LONGEST, _HIGHEST_POWER, _MOST_TERMS = 10_000, 4, 2000


@dataclass(frozen=True)
class Factor:
    """A column, or arithmetic on columns. In `tree`, the `id` of a Name is a column's name."""

    label: str
    tree: ast.expr

    @property
    def names(self) -> list[str]:
        called = {id(node.func) for node in ast.walk(self.tree) if isinstance(node, ast.Call)}
        found = (node for node in ast.walk(self.tree) if isinstance(node, ast.Name))
        return [node.id for node in found if id(node) not in called]

    @property
    def kind(self) -> str | None:
        """The one of `KINDS` that this factor calls, if any."""
        match self.tree:
            case ast.Call(ast.Name(name)) if name in KINDS:
                return name
        return None

    @property
    def arguments(self) -> list[Factor]:
        """The arguments of a call."""
        assert isinstance(self.tree, ast.Call)
        return [Factor(ast.unparse(argument), argument) for argument in self.tree.args]

    def as_category(self) -> Factor:
        return Factor(f"C({self.label})", ast.Call(ast.Name("C"), [self.tree], []))


Product = tuple[Factor, ...]
"""A product of factors."""


def term_label(term: Product) -> str:
    return ":".join(factor.label for factor in term)


def quoted(name: str) -> str:
    """Return a column's name as a formula must spell it."""
    return name if name.isidentifier() and not iskeyword(name) else f"`{name}`"


def written(factor: Factor) -> str:
    """Return text that `parse` reads as this factor."""
    tree = copy.deepcopy(factor.tree)
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            node.id = quoted(node.id)
    return ast.unparse(tree)


def _checked(node: ast.expr, headings: dict[str, str]) -> ast.expr:
    """Return the expression rebuilt from the parts that are allowed, or raise SyntaxError."""

    def inner(part: ast.expr) -> ast.expr:
        return _checked(part, headings)

    match node:
        case ast.Name(name):
            return ast.Name(headings.get(name, name))
        case ast.Attribute(value, name) if isinstance(stem := inner(value), ast.Name):
            return ast.Name(f"{stem.id}.{name}")  # a heading with a dot in it
        case ast.Constant(int() | float() | str()):
            return node
        case ast.BinOp(left, operator, right) if isinstance(operator, _OPERATORS):
            return ast.BinOp(inner(left), operator, inner(right))
        case ast.UnaryOp(sign, operand) if isinstance(sign, _OPERATORS):
            return ast.UnaryOp(sign, inner(operand))
        case ast.Compare(left, [test], [right]) if isinstance(test, _COMPARISONS):
            return ast.Compare(inner(left), [test], [inner(right)])
        case ast.Call(ast.Name(name), [argument], []) if name in FUNCTIONS:
            return ast.Call(ast.Name(name), [inner(argument)], [])
    raise SyntaxError


def _factor(text: str, is_name: bool) -> Factor:
    if is_name:
        return Factor(text, ast.Name(text))
    headings: dict[str, str] = {}

    def stand_in(found: re.Match[str]) -> str:
        headings[name := f"__quoted_{len(headings)}"] = found[1]
        return name

    try:
        tree = ast.parse(re.sub("`([^`]*)`", stand_in, text), mode="eval").body
        match tree:
            case ast.Call(ast.Name(name), [_, *_] as arguments, []) if name in KINDS:
                tree = ast.Call(
                    ast.Name(name), [_checked(part, headings) for part in arguments], []
                )
            case _:
                tree = _checked(tree, headings)
        return Factor(text.replace("`", ""), tree)
    except (SyntaxError, RecursionError, ValueError):
        raise NoisyRankError(
            f"A formula can't hold {text!r}, since it never runs code. It takes column names, "
            f"arithmetic, comparisons, these functions of one argument: {', '.join(FUNCTIONS)}; "
            f"and the terms {', '.join(f'{kind}(...)' for kind in sorted(KINDS))}."
        ) from None


def _most_terms(text: str) -> float:
    """Return a bound on the terms that a formula without functions or brackets expands into."""
    total = 0.0
    for part in re.split("[-+]", text):
        crossed = (math.prod(map(float, re.findall(r"[\d.]+", p))) for p in part.split("*"))
        total += min(math.prod(count + 1 for count in crossed) - 1, 1e9)
    return total


def _check_operators(formula: str) -> None:
    """Refuse what would be misread, or would take long to expand."""
    bare = re.sub(r"'[^']*'|\"[^\"]*\"", "x", formula).strip().removeprefix("~")
    bare = re.sub("`[^`]*`", lambda found: re.sub(r"\W", "_", found[0]), bare)
    if grouped := re.search(r"\(\s*(?:[01]\s*\+\s*)?([^()|]+?)\s*\|+\s*([^()|]+?)\s*\)", bare):
        varying = "item" if grouped[1] == "1" else grouped[1]
        raise NoisyRankError(
            f"Write {grouped[0]!r} as 'random({varying}, {grouped[2]})', with one such term for "
            "each thing that varies."
        )
    if re.search(r"[~|]", bare):
        raise NoisyRankError(
            f"The formula {formula!r} must be one list of terms, such as 'item + left'. The "
            "outcome comes from the data, so it has no ~ and no |."
        )
    calls: dict[str, str] = {}

    def stand_in(found: re.Match[str]) -> str:
        """Give each call one name, and keep what is arithmetic inside it from being read here."""
        text = re.sub(r"__call\d+", lambda name: calls[name[0]], found[0])
        calls[name := f"__call{len(calls)}"] = text
        return next((known for known, same in calls.items() if same == text), name)

    call = r"[A-Za-z_][\w.]*\((?:[^()]|\([^()]*\))*\)|\{[^{}]*\}"
    while len(formula) <= _LONGEST and re.search(call, bare):
        bare = re.sub(call, stand_in, bare)
    name = r"(?<![\w.])([^\W\d][\w.]*)"
    power = rf"{name}\s*(?:(?:\*\*|\^)\s*(?P<power>[\d.]+)|[*:]\s*\1(?![\w.]))"
    if found := re.search(power, re.sub(rf"\(\s*{name}\s*\)", r"\1", bare)):
        base = calls.get(found[1], found[1])
        raise NoisyRankError(
            f"In a formula, {base!r} times itself is just {base!r}. For its power, write "
            f"'I({base}**{found['power'] or 2})'."
        )
    counts = re.sub(r"[\w.]+", lambda word: word[0] if word[0].isdecimal() else "1", bare)
    powers = [int(n) for n in re.findall(r"\)\s*(?:\*\*|\^)\s*(\d+)", counts)]
    counts = re.sub(r"(\*\*|\^)\s*\d+", "", counts)
    while (inner := re.sub(r"\(([^()]*)\)", lambda m: f"{_most_terms(m[1]):f}", counts)) != counts:
        counts = inner
    long = len(formula) > _LONGEST or max(powers, default=0) > _HIGHEST_POWER
    if long or _most_terms(counts) > _MOST_TERMS:
        raise NoisyRankError("The formula is too long, or expands into too many terms.")


@lru_cache(maxsize=32)
def parse(formula: str) -> tuple[Product, ...]:
    """Return the terms of a formula, in the order in which it names them."""
    if formula in ("item", "item + left"):  # what most calls need, without a slow import
        return tuple((_factor(name, True),) for name in formula.split(" + "))
    from formulaic.errors import FormulaicError
    from formulaic.parser import DefaultFormulaParser

    _check_operators(formula)
    headings = list(dict.fromkeys(re.findall("`([^`]*)`", formula)))

    def restored(text: str, quote: str) -> str:
        return re.sub(r"__name(\d+)_", lambda found: quote + headings[int(found[1])] + quote, text)

    # In a call, formulaic garbles a quoted name that begins another.
    bare = re.sub("`([^`]*)`", lambda found: f"__name{headings.index(found[1])}_", formula)
    try:
        parsed = list(DefaultFormulaParser(include_intercept=False).get_terms(bare).root)
    except (FormulaicError, SyntaxError, KeyError, ValueError, RecursionError) as error:
        reason = restored(str(error), "`").partition("\n")[0].rstrip(".")
        raise NoisyRankError(
            f"The formula {formula!r} can't be read: {reason}. Join terms with +, and put a "
            "heading that has spaces or signs between backquotes. A formula never runs code."
        ) from None
    terms = []
    for term in parsed:
        kinds = [factor.eval_method.value for factor in term.factors]
        if "literal" in kinds and str(term) != "1":  # a constant changes no choice
            text = restored(str(term), "`")
            raise NoisyRankError(f"Put arithmetic inside I(), as in I(2 * x); not {text!r}.")
        if "literal" not in kinds:
            named = zip(term.factors, (kind == "lookup" for kind in kinds), strict=True)
            terms.append(tuple(_factor(restored(f.expr, "" if n else "`"), n) for f, n in named))
    if not terms:
        raise NoisyRankError(f"The formula {formula!r} has no terms. The simplest is 'item'.")
    return tuple(terms)
