"""The tests of groups and of uniformity hold their level. These simulations take long."""

import numpy as np
import pytest
from oracles import random_model

import noisyrank as nr
from noisyrank.assess.tests.goodness import uniformity
from noisyrank.assess.tests.groups import groups_test


def test_uniformity_and_groups_hold_their_level_with_repeated_answers():
    found = []
    for seed in range(60):
        rows = random_model("mallows", 4, strength=0).sample(30, rng=seed).to_orderings()
        who = np.tile(np.arange(30), 4)
        data = nr.Rankings.from_orderings(rows * 4, metadata={"who": who, "group": who % 2})
        found.append(
            [
                uniformity(data, "who", 39, seed, 1)[1],
                groups_test(data, "group", "who", 39, seed, 1)[1],
                groups_test(data, "group", None, 39, seed, 1)[1],
            ]
        )
    rejected = (np.array(found) <= 0.05).sum(axis=0)
    assert rejected[0] <= 8 and rejected[1] <= 8 and rejected[2] > 30


def asked_differently(asked, seed):
    rng = np.random.default_rng(seed)
    rows = random_model("plackett-luce", 5).sample(200, rng=rng).to_orderings()
    first, options = np.arange(200) < 60, {"metadata": {"who": np.arange(200)}}
    if asked == "subsets":
        rows[:60] = [[row[i] for i in sorted(rng.permutation(5)[:3])] for row in rows[:60]]
        options["unranked"] = "unknown"
    elif asked == "lengths":
        short = rng.random(200) < np.where(first, 0.8, 0.2)
        rows = [row[:2] if cut else row for row, cut in zip(rows, short, strict=True)]
        options["unranked"] = "below"
    elif asked == "weights":
        options["weights"] = np.where(first, rng.lognormal(0, 0.8, 200), 1)
    else:
        who = np.where(first, np.arange(200) // 6 * 6, np.arange(200))
        rows, options["metadata"] = [rows[i] for i in who], {"who": who}
    options["metadata"]["group"] = first
    return nr.Rankings.from_orderings(rows, **options)


@pytest.mark.parametrize("asked", ["subsets", "lengths", "weights", "repeats"])
def test_groups_that_were_only_asked_differently_do_not_differ(asked):
    found = [
        groups_test(asked_differently(asked, seed), "group", "who", 39, seed, 1)[1]
        for seed in range(200)
    ]
    assert 2 <= (np.array(found) <= 0.05).sum() <= 19


def test_a_group_of_a_few_busy_judges_does_not_differ_for_that():
    rng, p_values = np.random.default_rng(0), []
    who = np.repeat(range(150), [60] * 10 + [5] * 140)
    for _ in range(200):
        strengths = np.linspace(-1, 1, 5) + rng.normal(size=(150, 5))
        left = rng.integers(5, size=len(who))
        right = (left + rng.integers(1, 5, size=len(who))) % 5
        won = rng.logistic(size=len(who)) < strengths[who, left] - strengths[who, right]
        data = nr.Comparisons.from_duels(
            left, right, np.where(won, left, right), metadata={"who": who, "g": who < 10}
        )
        _, p_value, warnings = groups_test(data, "g", "who", 39, rng, 1)
        p_values.append(p_value)
    assert 2 <= (np.array(p_values) <= 0.05).sum() <= 19
    assert "counts as 10 independent judges" in warnings[0]
