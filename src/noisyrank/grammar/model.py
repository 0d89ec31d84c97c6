"""A grammar: tableaux, a value for each constraint, and a way to decide between candidates."""

from __future__ import annotations

import graphlib
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from noisyrank.data.arrays import Array, frozen
from noisyrank.data.tableaux import Tableaux
from noisyrank.errors import NoisyRankError, check_number, choose, listing

STRATEGIES = (
    "OptimalityTheory",
    "HarmonicGrammar",
    "LinearOT",
    "ExponentialHG",
    "MaximumEntropy",
    "PositiveHG",
    "ExponentialMaximumEntropy",
)
"""Praat's decision strategies. The kernels know them by their place here."""

_ALIASES = {"ot": 0, "stochasticot": 0, "hg": 1, "noisyhg": 1, "maxent": 4}


def _letters(name: object) -> str:
    return re.sub(r"[\W_]", "", str(name)).casefold()


def praat_name(what: str, name: str, names: tuple[str, ...]) -> str:
    """Return the one of `names` that is meant, whatever the case, spaces and punctuation."""
    known = {_letters(choice): choice for choice in names}
    return known.get(_letters(name)) or choose(what, name, names)


def per_constraint(what: str, values: Any, constraints: tuple[str, ...]) -> Array:
    """Return a finite number per constraint, from one number, a list, or a mapping by name."""
    if isinstance(values, Mapping | pd.Series):
        named = {str(name): value for name, value in values.items()}
        if odd := sorted(set(named) ^ set(constraints)):
            raise NoisyRankError(f"The {what} must name each constraint; check {listing(odd)}.")
        values = [named[name] for name in constraints]
    try:
        numbers = frozen(np.broadcast_to(np.asarray(values, dtype=float), len(constraints)))
    except (TypeError, ValueError):
        raise NoisyRankError(
            f"The {what} must be one number, or one for each of the {len(constraints)} constraints."
        ) from None
    if not np.isfinite(numbers).all():
        raise NoisyRankError(f"The {what} must be finite.")
    return numbers


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Grammar:
    """What Praat calls an OTGrammar.

    Parameters
    ----------
    tableaux : Tableaux
    weights : number, list or dict, default 100
        Each constraint's ranking value or weight.
    strategy : str, default "OptimalityTheory"
        One of `STRATEGIES`, or "stochastic-ot", "noisy-hg" or "maxent".
    leak : float, default 0
        How much each update also draws a weight towards 0.
    plasticities : number, list or dict, default 1
        Each constraint's own factor on the learning step.
    fixed_rankings : pairs of names
        Each (higher, lower) is restored after every update.
    noise : float, optional
        The evaluation noise that the weights are meant for. Without it, Praat's 2 is assumed.
    """

    tableaux: Tableaux
    strategy: str
    leak: float
    fixed_rankings: tuple[tuple[str, str], ...]
    noise: float | None
    _weights: Array
    _plasticities: Array

    def __init__(
        self,
        tableaux: Tableaux,
        weights: Any = 100.0,
        *,
        strategy: str = "OptimalityTheory",
        leak: float = 0.0,
        plasticities: Any = 1.0,
        fixed_rankings: Iterable[tuple[str, str]] = (),
        noise: float | None = None,
    ) -> None:
        if not isinstance(tableaux, Tableaux):
            raise NoisyRankError(f"A grammar needs Tableaux, not {type(tableaux).__name__}.")
        if not math.isfinite(leak):
            raise NoisyRankError(f"The leak must be finite, not {leak}.")
        names = tableaux.constraints
        if _letters(strategy) in _ALIASES:
            strategy = STRATEGIES[_ALIASES[_letters(strategy)]]
        fixed = tuple(
            (choose("constraint", higher, names), choose("constraint", lower, names))
            for higher, lower in fixed_rankings
        )
        _check_acyclic(fixed)
        vars(self).update(
            tableaux=tableaux,
            strategy=praat_name("strategy", strategy, STRATEGIES),
            leak=float(leak),
            fixed_rankings=fixed,
            noise=None if noise is None else check_number("The noise", noise),
            _weights=per_constraint("weights", weights, names),
            _plasticities=per_constraint("plasticities", plasticities, names),
        )

    @property
    def weights(self) -> dict[str, float]:
        """Each constraint's ranking value or weight."""
        return dict(zip(self.tableaux.constraints, self._weights.tolist(), strict=True))

    @property
    def plasticities(self) -> dict[str, float]:
        """Each constraint's own factor on the learning step."""
        return dict(zip(self.tableaux.constraints, self._plasticities.tolist(), strict=True))

    def effective_weights(self) -> Array:
        """Return what each mark costs without noise, as the strategy transforms the values."""
        if self.strategy.startswith("Exponential"):
            return np.exp(np.minimum(self._weights, 600))  # as in the kernels, to stay finite
        least = {"LinearOT": 0, "PositiveHG": 1}.get(self.strategy, -np.inf)
        return np.maximum(self._weights, least)

    def replace(self, **changes: Any) -> Grammar:
        """Return a grammar with some of the constructor's arguments changed."""
        names = ("tableaux", "weights", "strategy", "leak", "plasticities", "fixed_rankings")
        return Grammar(**{name: getattr(self, name) for name in (*names, "noise")} | changes)

    def __repr__(self) -> str:
        ranked = sorted(self.weights.items(), key=lambda entry: -entry[1])
        shown = listing(f"{name} {weight:.4g}" for name, weight in ranked)
        return f"<Grammar: {self.strategy}, {len(self.tableaux):,} tableaux: {shown}>"


def _check_acyclic(fixed: tuple[tuple[str, str], ...]) -> None:
    order = graphlib.TopologicalSorter[str]()
    for higher, lower in fixed:
        order.add(lower, higher)
    try:
        order.prepare()
    except graphlib.CycleError as error:
        raise NoisyRankError(
            f"The fixed rankings form a cycle ({listing(error.args[1])}), which no grammar can "
            "satisfy. Remove one of them."
        ) from None
