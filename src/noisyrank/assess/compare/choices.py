"""The methods and formulas of `rank` as entrants, all on the same rows."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from noisyrank.assess.compare.contest import Entrant, Field, attempt
from noisyrank.assess.compare.future import units_in_time
from noisyrank.assess.scoring import group_of, is_tallied, score
from noisyrank.choice.binding import Binding, informative, with_values
from noisyrank.choice.formula.columns import Data
from noisyrank.choice.groups import Group
from noisyrank.choice.options import (
    BRADLEY_TERRY,
    GRADED,
    MAX_DIFF,
    PLACKETT_LUCE,
    REGULARIZED,
    Settings,
)
from noisyrank.choice.problem import ITEM
from noisyrank.choice.rules import RULES
from noisyrank.choice.settings import for_method, usual_method
from noisyrank.choice.terms.term import Coding
from noisyrank.choice.timing import timed, with_drift
from noisyrank.data.arrays import Array, Seed
from noisyrank.data.comparisons import Comparisons
from noisyrank.data.rankings import Rankings
from noisyrank.data.units import Units
from noisyrank.errors import NoisyRankError
from noisyrank.inference.maxima import hold_out
from noisyrank.inference.resample import HeldOut
from noisyrank.results.methods import METHODS


def _takes_sets(method: str) -> bool:
    return METHODS[method].sets is not None


def _only_ends(data: Rankings) -> bool:
    """Return whether each row says no more than which item is best, which is worst, or both."""
    trailing = (len(data.items) - data.lengths) * data.unranked_below()
    last = data.levels.max(axis=1, keepdims=True)
    best = (data.levels == 0).sum(axis=1) == 1
    worst = np.where(trailing > 0, trailing, (data.levels == last).sum(axis=1)) == 1
    places = last[:, 0] + 1 + (trailing > 0)
    return bool(
        np.where(places == 2, best | worst, (places < 2) | (places == 3) & best & worst).all()
    )


def _of_the_same_events(methods: list[str]) -> tuple[list[str], dict[str, str]]:
    """Keep the methods of duels that give the chance of the same thing as the first does."""
    events = {method: METHODS[method].events for method in methods}
    wanted = events[methods[0]]
    reasons = {
        method: f"Its likelihood is one of {found}, and that of {methods[0]} is one of {wanted}."
        for method, found in events.items()
        if found != wanted
    }
    return [method for method in methods if method not in reasons], reasons


def _methods(data: Data, named: list[str] | None, ties: str) -> tuple[list[str], dict[str, str]]:
    """Return the methods whose likelihoods are of the same events, and why the others are not."""
    if isinstance(data, Comparisons):
        usual = (BRADLEY_TERRY, "thurstone")
        methods = named or [method for method in usual if ties in RULES[method].duels.ties]
        return _of_the_same_events(methods)
    methods = named or ([MAX_DIFF, PLACKETT_LUCE] if data.task == "best-worst" else [PLACKETT_LUCE])
    reasons = {}
    if any(map(_takes_sets, methods)):
        broken = "It breaks rankings into pairs, so its likelihood is not one of whole rankings."
        reasons = {method: broken for method in methods if not _takes_sets(method)}
    if {MAX_DIFF, PLACKETT_LUCE} <= set(methods) and not _only_ends(data):
        reasons[MAX_DIFF] = "It explains only the first and the last place, and these say more."
    return [method for method in methods if method not in reasons], reasons


def _shared_rows(data: Data, entrants: list[Settings]) -> Data:
    """Return the rows that every entrant can use, as its likelihood takes them."""
    if isinstance(data, Rankings) and not _takes_sets(entrants[0].method):
        data = Comparisons.from_rankings(data)
    data, warnings = informative(data, entrants[0])
    names = dict.fromkeys(name for settings in entrants for name in Coding(settings.terms).names)
    table, remarks = with_values(data, list(names))
    return replace(table.data, warnings=(*data.warnings, *warnings, *remarks))


def _held(group: Group, train: Array, test: Array, rng: Seed) -> HeldOut:
    found = hold_out(group.problem, group.problem.prior(None), train, test, rng)
    if not np.isfinite(found.values).all():
        raise NoisyRankError(f"It gives some held-out results no chance. Use {REGULARIZED}.")
    return found


def _entrant(
    label: str, data: Data, settings: Settings, predictor: Callable[..., Any], times: Units | None
) -> Entrant:
    settings = timed(data, settings)
    binding = None if is_tallied(data, settings) else Binding.of(data, settings)
    group = group_of(None, data, binding, replace(settings, bootstrap=1))
    if times and binding:
        group = replace(group, units=times.over(binding.table.index, len(binding.table)))
    elif times and group.problem.pairs:
        group = replace(group, units=group.problem.pairs.units_by_slot(times))
    assert group.units is not None
    fit = partial(score, data, settings, jobs=1, predictor=predictor)
    held, cost = partial(_held, group), group.problem.search_cost
    return Entrant(label, fit, held, group.units, cost, settings.by_likelihood)


def choice_field(
    data: Data,
    methods: list[str] | None,
    formulas: Sequence[str],
    ties: str,
    predictor: Callable[..., Any],
    time: str | None = None,
) -> Field:
    """Return each method with each formula. By default, the methods that suit the data.

    With `time`, the units are the times, and constant strengths meet drifting ones by default.
    """
    if time is not None:
        units_in_time(data, time)  # a row without a time is an error, and is not left out
        formulas = formulas or [ITEM, with_drift(ITEM, data.columns_named([time])[0])]
    if formulas and not methods and usual_method(data, formulas, ties) == GRADED:
        methods = [GRADED]
    methods, reasons = _methods(data, methods, ties)
    wanted = {}
    for method in methods:
        for formula in formulas or (None,):
            label = f"{method} ({formula})" if len(formulas) > 1 else method
            terms = None if method not in RULES and formula == ITEM else formula
            try:
                if data.teams and method not in RULES:
                    raise NoisyRankError(f"{method} can't score the players of teams.")
                wanted[label] = for_method(Settings(ties=ties, formula=terms), method)
            except NoisyRankError as error:
                reasons[label] = str(error)
    if not wanted:
        raise NoisyRankError(next(iter(reasons.values())))
    data = _shared_rows(data, list(wanted.values()))
    times = None if time is None else units_in_time(data, time)

    def entrants() -> Iterator[Entrant | tuple[str, str]]:
        yield from reasons.items()
        for label, settings in wanted.items():
            found = attempt(_entrant, label, data, settings, predictor, times)
            yield found if isinstance(found, Entrant) else (label, str(found))

    return times or data.units(), entrants()
