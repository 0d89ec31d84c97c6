"""The Gradual Learning Algorithm, with Praat's update rules and plasticity schedule."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from noisyrank import parallel
from noisyrank.data.arrays import Array, Seed, frozen
from noisyrank.data.tableaux import Tableaux
from noisyrank.declared import documents
from noisyrank.errors import NoisyRankError, check_whole, emit, listing
from noisyrank.grammar import alias, kernels
from noisyrank.grammar.bounding import unlearnable
from noisyrank.grammar.distribution import PairDistribution, check_observed
from noisyrank.grammar.model import STRATEGIES, Grammar, praat_name
from noisyrank.grammar.options import Schedule
from noisyrank.grammar.prediction import (
    DRAWS,
    Prediction,
    listed_forms,
    predicted_fields,
    with_data,
)

RULES = (
    "Demotion only",
    "Symmetric one",
    "Symmetric all",
    "Symmetric all (skippable)",
    "Weighted uncancelled",
    "Weighted all",
    "EDCD",
    "EDCD with vacation",
    "Weighted all up, highest down",
    "Weighted all up, highest down (2012)",
    "Weighted all up, high down",
    "Weighted all up, high down (2012)",
)
"""Praat's update rules. The kernels know them by their place here."""

_POINTS_PER_STAGE = 25
_MOST_WANDERING = 4  # in standard deviations of a random walk
_FAILURES = {
    kernels.TIED: "The rule {rule!r} needs to know which constraint is higher, but two are tied. "
    "Use evaluation noise above 0, or start from different weights.",
    kernels.UP_ABOVE_DOWNS: "The rule {rule!r} can't handle an error in which the highest "
    "constraint already prefers the correct form. It is meant for OptimalityTheory; use that "
    "strategy or the rule 'Symmetric all'.",
    kernels.STUCK: "A fixed ranking is too far from holding for steps of this plasticity. Start "
    "from weights that respect the fixed rankings.",
}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Learning(Prediction):
    """A learned grammar, its predictions at the noise of learning, and the path to it."""

    _schedule: Schedule
    _steps: Array
    _path: Array

    @property
    def path(self) -> pd.DataFrame:
        """The weights during learning: a column per constraint, indexed by the data seen."""
        index = pd.Index(self._steps, name="data")
        return pd.DataFrame(self._path, index, list(self.grammar.tableaux.constraints))

    def _details(self) -> dict[str, Any]:
        return {"schedule": asdict(self._schedule)}

    def _heading(self) -> str:
        learned = f"Learned from {self._steps[-1]:,} data by the rule {self._schedule.rule!r}."
        return f"{super()._heading()} {learned}"


def _checkpoints(replications: int, first: bool, batch: int) -> Array:
    """Return where in a stage to record the weights: often at the start, where they move most."""
    points = [
        np.linspace(0, replications, _POINTS_PER_STAGE + 1),
        np.arange(0, replications, batch),
    ]
    if first:
        points.append(np.geomspace(1, replications, 2 * _POINTS_PER_STAGE))
    return np.unique(np.rint(np.concatenate(points)).astype(np.int64))


def run_learner(grammar: Grammar, schedule: Schedule, rng: Seed) -> tuple[Array, Array]:
    """Learn from the tableaux' frequencies; return the data seen and the weights at checkpoints."""
    tableaux, generator = grammar.tableaux, parallel.generator(rng)
    arrays = (*kernels.layout(tableaux), tableaux.tableau_of)
    seen = np.flatnonzero(tableaux.frequencies)
    sampler = alias.alias_table(tableaux.frequencies[seen])
    code = {name: place for place, name in enumerate(tableaux.constraints)}
    fixed = np.array([[code[name] for name in pair] for pair in grammar.fixed_rankings], np.int64)
    strategy, rule = STRATEGIES.index(grammar.strategy), RULES.index(schedule.rule)
    batch = max(kernels.MARKS_PER_CALL // ((len(code) + 10) * np.diff(tableaux.starts).max()), 1)
    weights, plasticity = grammar._weights.copy(), schedule.plasticity
    steps, path = [0], [weights.copy()]
    for stage in range(schedule.stages):
        for n in np.diff(_checkpoints(schedule.replications, stage == 0, batch)).tolist():
            data = seen[alias.draw(*sampler, generator.random(n))]
            status = kernels.learn(
                *arrays, data, strategy, rule, schedule.noise, plasticity,
                schedule.plasticity_noise, grammar.leak, grammar._plasticities,
                fixed.reshape(-1, 2), weights, generator,
            )  # fmt: skip
            if status != kernels.DONE:
                raise NoisyRankError(_FAILURES[status].format(rule=schedule.rule))
            if not np.isfinite(weights).all():
                raise NoisyRankError("The weights overflowed. Use a smaller plasticity or leak.")
            steps.append(steps[-1] + n)
            path.append(weights.copy())
        plasticity *= schedule.decrement
    return frozen(steps), frozen(path)


def _failures(grammar: Grammar, schedule: Schedule, steps: Array, path: Array) -> list[str]:
    """Return warnings of attested forms that can't be learned, and of values that run away.

    Over n data, a value that has settled wanders by at most about sqrt(n) steps. One that keeps
    its direction moves in proportion to n.
    """
    tableaux, warnings = grammar.tableaux, []
    if (hopeless := unlearnable(grammar)).any():
        under = "any ranking" if grammar.strategy == STRATEGIES[0] else "weights of 0 or more"
        warnings.append(
            f"These attested forms are harmonically bounded, and can never win under {under}: "
            f"{listed_forms(tableaux, hopeless)}. Check their marks, or "
            "add a constraint that prefers them."
        )
    halfway = np.searchsorted(steps, steps[-1] - schedule.replications / 2, "right") - 1
    step = schedule.plasticity * schedule.decrement ** (schedule.stages - 1)
    wandering = step * abs(grammar._plasticities) * np.sqrt(steps[-1] - steps[halfway])
    if (moving := abs(path[-1] - path[halfway]) > _MOST_WANDERING * wandering).any():
        verdict = "diverged" if hopeless.any() else "diverged, or was stopped too soon"
        warnings.append(
            f"Learning {verdict}: the values of "
            f"{listing(np.array(tableaux.constraints, dtype=object)[moving])} were still moving "
            "steadily at the end, so their size only shows how long it ran."
        )
    return warnings


@documents(Schedule)
def learn(
    grammar: Grammar,
    data: PairDistribution | Tableaux | None = None,
    *,
    draws: int = DRAWS,
    rng: Seed = 0,
    **options: Any,
) -> Learning:
    """Run the Gradual Learning Algorithm [1]_ from `grammar`. The defaults are Praat's.

    Parameters
    ----------
    grammar : Grammar
        The initial state.
    data : PairDistribution or Tableaux, optional
        What the learner hears. By default, the frequencies of the grammar's tableaux.
    draws : int, default 100,000
        Evaluations per tableau for the final predictions.
    rng : int or Generator, default 0

    References
    ----------
    .. [1] Boersma and Hayes (2001). Linguistic Inquiry 32, 45-86.
    """
    schedule = Schedule.checked(options)
    schedule = replace(schedule, rule=praat_name("update rule", schedule.rule, RULES))
    draws = check_whole("The number of draws", draws, 1)
    grammar, generator = with_data(grammar, data), parallel.generator(rng)
    check_observed(grammar.tableaux)
    grammar.tableaux.check_overt("The learner")
    steps, path = run_learner(grammar, schedule, generator)
    warnings = _failures(grammar, schedule, steps, path)
    fields = predicted_fields(
        grammar.replace(weights=path[-1]), schedule.noise, draws, generator, warnings
    )
    result = Learning(**fields, _schedule=schedule, _steps=steps, _path=path)
    emit(result.warnings)
    return result
