import numpy as np
import pytest
from oracles import censored, random_model

import noisyrank as nr
from noisyrank.assess.tests.groups import groups_test
from noisyrank.assess.tests.questionnaire import Questionnaire


def p_values(result):
    return dict(zip(result.table.name, result.table.p_value, strict=True))


@pytest.mark.parametrize("unranked", [None, "below", "unknown"])
def test_the_true_model_stands_and_a_wrong_one_falls(unranked):
    data = random_model("plackett-luce", 5, strength=1.5).sample(2000, rng=0)
    data = data if unranked is None else censored(data, 0, unranked, ties=False)
    right, wrong = (nr.test(data, name, replicates=39) for name in ("plackett-luce", "mallows"))
    assert p_values(right)["goodness-of-fit"] > 0.05
    assert p_values(wrong)["goodness-of-fit"] == p_values(wrong)["uniformity"] == 1 / 40


def test_the_worst_cells_give_observed_and_expected_counts():
    theta = 0.8 * np.sign(np.subtract.outer(-np.arange(5), -np.arange(5)))
    theta[0, 2], theta[2, 0] = -1.5, 1.5
    data = nr.BabingtonSmith(theta, items=[*"abcde"]).sample(2000, rng=0)
    result, ranks = nr.test(data, "plackett-luce", replicates=39), data.to_ranks()
    fitted = nr.fit(data, "plackett-luce").distribution
    assert ("c", "a") in zip(result.worst_pairs["item"], result.worst_pairs.before, strict=True)
    for item, before, observed, expected, z in result.worst_pairs.to_numpy():
        assert observed == (ranks[item] < ranks[before]).sum() > expected and z > 4
        assert abs(expected - 2000 * fitted.pairwise_probabilities().loc[item, before]) < 15
    for item, position, observed, expected, _ in result.worst_positions.to_numpy():
        assert observed == (ranks[item] == position).sum()
        assert abs(expected - 2000 * fitted.rank_probabilities().loc[item, position]) < 15


def test_simulated_answers_have_the_shape_of_the_real_ones():
    data = nr.Rankings.from_orderings([["d", ("a", "b")], ["c", "a"]], unranked="unknown")
    asked = Questionnaire.of(data)
    certain = nr.Mallows(["b", "c", "d", "a"], 50.0, items=data.items)
    seen = asked.rankings(asked.simulate(certain, np.random.default_rng(0))).to_orderings()
    assert seen == [["b", ("a", "d")], ["c", "a"]]


def test_groups_that_differ_are_found_between_and_within_judges():
    data = nr.example("drinks")
    assert groups_test(data, "shift", None, 99, 0, 1)[1] == 0.01
    rows = [*nr.Mallows([*"abcd"], 1).sample(30, rng=0).to_orderings()]
    both = nr.Rankings.from_orderings(
        rows + [row[::-1] for row in rows],
        metadata={"who": [*range(30)] * 2, "time": ["before"] * 30 + ["after"] * 30},
    )
    assert groups_test(both, "time", "who", 99, 0, 1)[1] == 0.01


def test_comparisons_are_tested_for_cycles():
    data = nr.Comparisons.from_pairs([*"abc"] * 30, [*"bca"] * 30)
    assert p_values(nr.test(data, replicates=99)) == {"cycles": 0.01}


def test_sparse_subsets_make_no_difference_between_groups():
    rng, p_values = np.random.default_rng(0), []
    for _ in range(40):
        data = nr.Rankings.from_orderings(
            [rng.choice(12, 3, replace=False).tolist() for _ in range(80)],
            unranked="unknown",
            metadata={"g": np.arange(80) % 2},
        )
        p_values.append(groups_test(data, "g", None, 49, rng, 1)[1])
    assert np.mean(p_values) == pytest.approx(0.5, abs=0.15)


def test_groups_with_no_shape_in_common_are_refused():
    rows = [[*"abcd"], [*"badc"], ["a"], ["b"]]
    data = nr.Rankings.from_orderings(rows, metadata={"g": [*"xxyy"]}, unranked="below")
    with pytest.raises(nr.NoisyRankError, match="common length"):
        groups_test(data, "g", None, 39, 0, 1)
