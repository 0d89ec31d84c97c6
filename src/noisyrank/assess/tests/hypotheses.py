"""The tests that suit a data set, as one result."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from noisyrank import parallel
from noisyrank.assess.tests.cycles import cycle_test
from noisyrank.assess.tests.goodness import goodness_of_fit, one_answer_each, uniformity
from noisyrank.assess.tests.groups import groups_test
from noisyrank.choice.formula.columns import Data
from noisyrank.data.arrays import Seed
from noisyrank.data.rankings import Rankings
from noisyrank.display import Block, Result
from noisyrank.rankings.fitting.tasks import ranking_task
from noisyrank.rankings.options import ModelOptions
from noisyrank.results.tree import SIGNIFICANCE

_FINDINGS = {
    "goodness-of-fit": (
        "{model} does not fit these rankings",
        "Nothing shows that {model} misfits",
    ),
    "uniformity": ("The rankings are not uniform", "The rankings could be uniform noise"),
    "groups": ("The groups differ", "Nothing shows that the groups differ"),
    "cycles": ("There are more cycles than one scale explains", "Cycles are within chance"),
}


@dataclass(frozen=True, eq=False, repr=False)
class Tests(Result):
    """Simulated p-values. The smallest possible is ``1 / (replicates + 1)``.

    Attributes
    ----------
    table : DataFrame
        Each test's ``name``, ``statistic`` and ``p_value``.
    worst_pairs, worst_positions : DataFrame or None
        Where the model is most wrong: counts observed and expected, and their gap in standard
        deviations.
    cluster_by : tuple of str
        The columns whose values make answers dependent.
    """

    __test__ = False  # keeps users' test runners from collecting the class

    table: pd.DataFrame
    replicates: int
    warnings: tuple[str, ...]
    cluster_by: tuple[str, ...]
    model: str | None = None
    worst_pairs: pd.DataFrame | None = None
    worst_positions: pd.DataFrame | None = None

    def to_dict(self) -> dict[str, Any]:
        names = ("replicates", "model", "cluster_by", "worst_pairs", "worst_positions", "warnings")
        return self._json(*names, tests=self.table)

    def _findings(self) -> list[str]:
        return [
            f"{_FINDINGS[name][int(p > SIGNIFICANCE)].format(model=self.model)} (p = {p:.3g})."
            for name, p in zip(self.table["name"], self.table["p_value"], strict=True)
            if name in _FINDINGS
        ]

    def blocks(self) -> list[Block]:
        least = (
            f"With {self.replicates:,} replicates, p is at least {1 / (self.replicates + 1):.3g}."
        )
        sentences = [*self._findings(), least]
        if self.cluster_by:
            names = " and ".join(map(repr, self.cluster_by))
            sentences.append(f"Answers that share a value of {names} count as dependent.")
            if self.model:
                sentences.append("The test of fit therefore takes one of them at random.")
        blocks: list[Block] = [" ".join(sentences), self.table]
        if self.worst_pairs is not None and self.worst_positions is not None:
            blocks += [f"The pairs on which {self.model} is most wrong:", self.worst_pairs]
            blocks += ["The positions on which it is most wrong:", self.worst_positions]
        return blocks


def run_tests(
    data: Data, options: ModelOptions, by: str | None, replicates: int, rng: Seed, jobs: int
) -> Tests:
    """Test a model's fit and uniformity, or duels for cycles; with `by`, whether groups differ."""
    found: dict[str, tuple[Any, ...]] = {}  # each test's statistic, p-value and any warnings
    cluster, worst = options.cluster, list[Any]()
    *seeds, group_seed = parallel.seeds(rng, 3 if isinstance(data, Rankings) else 2)
    if isinstance(data, Rankings):
        ranking_task(data, options)  # refuses at once what could not be fitted
        found["uniformity"] = uniformity(data, cluster, replicates, seeds[1], jobs)
    else:
        found["cycles"] = cycle_test(data, cluster, replicates, seeds[0], jobs)
    if by is not None:
        found["groups"] = groups_test(data, by, cluster, replicates, group_seed, jobs)
    if isinstance(data, Rankings):  # the slowest comes last, after any refusal
        single = one_answer_each(data, cluster, seeds[0])
        misfit = goodness_of_fit(single, options, replicates, seeds[0], jobs)
        found, worst = misfit.tests | found, [options.label, misfit.pairs, misfit.positions]
    rows = [(name, *figures[:2]) for name, figures in found.items()]
    table = pd.DataFrame(rows, columns=["name", "statistic", "p_value"])
    remarks = (text for figures in found.values() for texts in figures[2:] for text in texts)
    warnings = tuple(dict.fromkeys([*data.warnings, *remarks]))
    return Tests(table, replicates, warnings, data.cluster_columns, *worst)
