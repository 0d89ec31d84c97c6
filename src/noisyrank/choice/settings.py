"""The methods of `rank`, and which options go with which."""

from __future__ import annotations

from dataclasses import replace

from noisyrank.choice.formula.columns import Data
from noisyrank.choice.formula.parsing import parse, term_label
from noisyrank.choice.options import (
    BRADLEY_TERRY,
    GLA,
    GRADED,
    MAX_DIFF,
    PLACKETT_LUCE,
    REGULARIZED,
    WIN_RATE,
    WITHOUT_LIKELIHOOD,
    Settings,
)
from noisyrank.choice.rules import RULES
from noisyrank.data.comparisons import Comparisons
from noisyrank.data.rankings import Rankings
from noisyrank.errors import NoisyRankError, choose, flag, option

METHODS = (*RULES, *WITHOUT_LIKELIHOOD)
_OF_LIKELIHOODS = {"prior_sd", "scale", "position_bias", "formula", "time", "pool", "posterior"}
_OF_LIKELIHOODS |= {"components", "profile", "price"}


def usual_method(data: Data, formula: object, ties: str = "half") -> str:
    """Return the method for data that name none."""
    if isinstance(data, Rankings) and (data.task or formula):
        return MAX_DIFF if data.task == "best-worst" else PLACKETT_LUCE
    graded = isinstance(data, Comparisons) and data.grades and ties in RULES[GRADED].duels.ties
    return GRADED if graded else BRADLEY_TERRY


def _misplaced(what: str, owner: str, method: str) -> NoisyRankError:
    return NoisyRankError(f"{what} belongs to {owner}, not to {method}.")


def for_method(settings: Settings, method: str) -> Settings:
    """Return the settings with the method's own defaults, or raise if an option is another's."""
    method, usual = choose("method", method, METHODS), option("method", BRADLEY_TERRY)
    rule, formula = RULES.get(method), settings.formula
    for name in () if rule else settings.given():
        if name in _OF_LIKELIHOODS:
            raise _misplaced(flag(name), f"{usual} and the other likelihoods", method)
    if settings.ties not in (rule.duels.ties if rule else ("half", "drop")):
        raise _misplaced(option("ties", settings.ties), usual, method)
    kind = "probability" if settings.total else settings.scale
    if rule and kind not in (None, WIN_RATE, *rule.scales):
        owners = (name for name, other in RULES.items() if kind in other.scales)
        owner = option("method", min(owners))
        raise _misplaced(option("scale", settings.scale), owner, method)
    if settings.epsilon is not None and method != REGULARIZED:
        raise _misplaced("--epsilon", option("method", REGULARIZED), method)
    if settings.components != 1:
        settings.refuse(["by", "pool", "posterior"], "--components")
    elif settings.profile:
        raise NoisyRankError("--profile describes latent classes: add --components.")
    if settings.price is not None and formula is None:
        raise NoisyRankError("--price names a term of a formula: add --formula.")
    labels = [term_label(term) for term in parse(settings.terms)]
    if formula is not None and settings.position_bias and "left" not in labels:
        formula += " + left"
    scale = rule.scales[0] if rule else "weight" if method == GLA else "probability"
    return replace(
        settings,
        method=method,
        formula=formula,
        scale=settings.scale or scale,
        epsilon=settings.epsilon or (1.0 if method == REGULARIZED else None),
    )
