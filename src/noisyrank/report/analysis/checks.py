"""The report's tests. One that can't be run gives its reason, and the page goes on."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from noisyrank.assess.outcomes import hit_rate
from noisyrank.assess.tests.cycles import cycle_test
from noisyrank.assess.tests.goodness import goodness_of_fit, one_answer_each
from noisyrank.assess.tests.groups import groups_test
from noisyrank.choice.formula.alternatives import Alternatives
from noisyrank.data.arrays import Seed
from noisyrank.data.comparisons import Comparisons
from noisyrank.data.rankings import Rankings
from noisyrank.errors import NoisyRankError
from noisyrank.rankings.options import ModelOptions
from noisyrank.report.analysis import budget
from noisyrank.report.analysis.analysis import Check, Hits
from noisyrank.results.fit import RankingFit
from noisyrank.results.scores import Scores


def _run(test: Callable[[int], Check], replicates: int, command: str) -> Check:
    """Run a test with the replicates that the budget allows, which may be none."""
    if not replicates:
        return Check(reason=f"At this size it is more work than a report does; {command} runs it.")
    try:
        return test(replicates)
    except NoisyRankError as error:
        return Check(reason=str(error))


def check_fit(best: RankingFit | None, cluster: str | None, rng: Seed, jobs: int) -> Check:
    """Test whether the best model could have produced the rankings."""
    if best is None:
        return Check(reason="There is no best model to test.")
    if (data := one_answer_each(best.data, cluster, rng)).n < budget.LEAST_JUDGES:
        return Check(reason=f"That needs at least {budget.LEAST_JUDGES} independent judges.")
    options = ModelOptions(time_limit=budget.time_limit(data)).for_model(best.model)

    def test(replicates: int) -> Check:
        misfit = goodness_of_fit(data, options, replicates, rng, jobs)
        return Check(misfit.tests["goodness-of-fit"][1], replicates, misfit=misfit)

    command = f"`noisyrank test --model {best.model}`"
    return _run(test, budget.fit_replicates(best.model, data), command)


def check_cycles(data: Comparisons, cluster: str | None, rng: Seed, jobs: int) -> Check:
    """Test whether one scale of strengths could have produced the comparisons."""

    def test(replicates: int) -> Check:
        statistic, p_value, warnings = cycle_test(data, cluster, replicates, rng, jobs)
        if statistic == 0 and warnings:  # there is no ring of wins to test
            return Check(reason=" ".join(warnings))
        return Check(p_value, replicates, warnings=tuple(warnings))

    return _run(test, budget.cycle_replicates(data), "`noisyrank test`")


def check_groups(
    data: Rankings | Comparisons, by: str, count: int, cluster: str | None, rng: Seed, jobs: int
) -> Check:
    """Test whether the `count` groups of a column differ."""

    def test(replicates: int) -> Check:
        _, p_value, warnings = groups_test(data, by, cluster, replicates, rng, jobs)
        return Check(p_value, replicates, warnings=tuple(warnings))

    return _run(test, budget.group_replicates(data, count), "`noisyrank test --by`")


def count_hits(data: Rankings, scores: Scores | None) -> Hits | None:
    """Return how often the likeliest item of a set was picked first. Equally likely ones share."""
    if scores is None or not scores.settings.by_likelihood:
        return None
    try:
        predictions, table = scores.predict(data), Alternatives(data, [])
    except NoisyRankError:  # some set has an item without a score, or lacks a covariate
        return None
    guessed = hit_rate(table, np.zeros(len(table.item)), table.weights)
    return Hits(predictions.hit_rate or 0.0, guessed or 0.0)
