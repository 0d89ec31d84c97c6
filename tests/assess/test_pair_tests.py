import itertools

import numpy as np
import pytest
from scipy import special, stats

import noisyrank as nr
from noisyrank.assess.tests.cycles import cycle_test
from noisyrank.assess.tests.groups import groups_test


def wins(text, **options):
    return nr.Comparisons.from_pairs(*zip(*text.split(), strict=True), **options)


def run(test, data, *by, replicates=49, cluster=None, rng=0, jobs=1):
    return test(data, *by, cluster, replicates, rng, jobs)


def judged(rng, k=5, n=600, *, quirk=0.0, ties=0.0, cycle=0.0, shift=0.0, crossed=False):
    """Duels by 20 judges, with leanings on single pairs that cancel over the population."""
    strengths, left, who = rng.normal(0, 0.6, k), rng.integers(k, size=n), np.arange(n) % 20
    right = (left + rng.integers(1, k, size=n)) % k
    group = rng.integers(2, size=n) if crossed else who % 2
    gaps = strengths[left] - strengths[right] + cycle * ((left - right + 1) % 3 - 1)
    gaps += shift * group * (1.0 * (left == 0) - (right == 0))
    leaning = rng.normal(0, quirk, (20, k, k))
    noise = rng.standard_normal(n) + leaning[who, left, right] - leaning[who, right, left]
    won = special.ndtr(noise / np.sqrt(1 + 2 * quirk**2)) < special.expit(gaps)
    winner = np.where(rng.random(n) < ties, "tie", np.where(won, "left", "right"))
    return nr.Comparisons.from_duels(left, right, winner, metadata={"who": who, "g": group})


def rejections(test, *by, runs=100, cluster=None, **design):
    rng = np.random.default_rng(0)
    p_values = [
        run(test, judged(rng, **design), *by, replicates=19, cluster=cluster, rng=rng)[1]
        for _ in range(runs)
    ]
    return np.mean(np.array(p_values) <= 0.05)


def test_the_cycle_p_value_is_that_of_enumerating_all_results_with_the_same_wins():
    pairs, won, n = list(itertools.combinations("abcd", 2)), np.array([4, 1, 3, 3, 2, 4]), 4
    text = " ".join([a + b for a, b in pairs] + [b + a for a, b in pairs])
    data = wins(text, counts=[*won, *n - won])
    chances = np.array([nr.rank(data).win_probability(*pair) for pair in pairs])
    signs = np.array([[(item == a) - (item == b) for item in "abcd"] for a, b in pairs])
    tables = np.array(list(itertools.product(range(n + 1), repeat=6)))
    tables = tables[((tables - won) @ signs == 0).all(axis=1)]
    ways = special.comb(n, tables).prod(axis=1)

    def pearson(table):
        return ((table - n * chances) ** 2 / (n * chances * (1 - chances))).sum(axis=-1)

    exact = ways[pearson(tables) >= pearson(won) - 1e-6].sum() / ways.sum()
    statistic, p_value, warnings = run(cycle_test, data, replicates=6000)
    assert (statistic, warnings) == (pytest.approx(pearson(won)), [])
    assert 0.02 < exact < 0.5
    assert p_value == pytest.approx(exact, abs=0.015)


def test_with_large_counts_the_cycle_statistic_is_chi_squared():
    data = wins("ab ba bc cb ca ac", counts=[50_200, 49_800, 50_100, 49_900, 50_100, 49_900])
    statistic, p_value, _ = run(cycle_test, data, replicates=2000)
    assert p_value == pytest.approx(stats.chi2(1).sf(statistic), abs=0.025)


@pytest.mark.parametrize(
    "design",
    [{"ties": 0.4}, {"k": 25, "n": 300}, {"quirk": 1.0, "ties": 0.2, "cluster": "who"}],
)
def test_the_cycle_test_holds_its_level(design):
    assert 0.01 <= rejections(cycle_test, **design) <= 0.11  # 5%, and the error of 100 runs
    assert rejections(cycle_test, runs=20, cycle=2.0, **design) >= 0.4


def test_judges_who_differ_on_items_make_no_cycles_in_a_sparse_design():
    rng, who, p_values = np.random.default_rng(0), np.arange(1500) % 30, []
    for _ in range(150):
        left = rng.integers(40, size=1500)
        right = (left + rng.integers(1, 40, size=1500)) % 40
        leaning = rng.normal(0, 2, (30, 40))
        won = rng.standard_normal(1500) < leaning[who, left] - leaning[who, right]
        data = nr.Comparisons.from_duels(
            left, right, np.where(won, left, right), metadata={"j": who}
        )
        p_values.append(run(cycle_test, data, replicates=19, cluster="j", rng=rng)[1])
    assert np.mean(np.array(p_values) <= 0.05) <= 0.1
    assert np.mean(p_values) == pytest.approx(0.525, abs=0.08)  # uniform on 0.05, 0.1, ..., 1


def test_the_cycle_test_finds_cycles_and_needs_its_clusters():
    assert rejections(cycle_test, runs=10, cycle=0.8) == 1
    assert rejections(cycle_test, runs=10, cycle=0.8, cluster="who", quirk=0.5) >= 0.9
    assert rejections(cycle_test, runs=20, n=3000, quirk=1.0) > 0.5


def test_data_without_a_ring_have_no_cycles():
    for data in (wins("ab bc ac ba"), nr.Comparisons.from_duels(["a"], ["b"], ["tie"])):
        statistic, p_value, warnings = run(cycle_test, data)
        assert (statistic, p_value) == (0, 1)
        assert "no cycle" in warnings[0]


@pytest.mark.parametrize(("ring", "found"), [(0.0, False), (0.8, True)])
def test_a_side_bias_in_an_unbalanced_design_is_no_cycle(ring, found):
    rng = np.random.default_rng(0)
    left = rng.integers(6, size=3000)
    right = (left + rng.integers(1, 3, size=3000)) % 6  # each item is always left of the next two
    won = rng.logistic(size=3000) < 0.8 + 0.2 * (left - right) + ring * (left % 2 == right % 2)
    data = nr.Comparisons.from_duels(left, right, np.where(won, "left", "right"))
    assert (run(cycle_test, data)[1] <= 0.05) == found
    sideless = nr.Comparisons.from_pairs(np.where(won, left, right), np.where(won, right, left))
    assert run(cycle_test, sideless)[1] <= 0.05


@pytest.mark.parametrize("counted", [True, False])
def test_two_groups_and_two_items_give_an_exact_test(counted):
    rows = np.arange(4) if counted else np.repeat(range(4), [14, 6, 8, 12])
    data = wins(
        " ".join(np.array(["ab", "ba"] * 2)[rows]),
        counts=[14, 6, 8, 12] if counted else None,
        metadata={"g": rows // 2},
    )
    fisher = stats.fisher_exact([[14, 6], [8, 12]]).pvalue
    assert run(groups_test, data, "g", replicates=3000)[1] == pytest.approx(fisher, abs=0.02)


@pytest.mark.parametrize("crossed", [False, True])
def test_the_test_of_groups_holds_its_level_and_has_power_with_clusters(crossed):
    design = {"cluster": "who", "quirk": 0.7, "ties": 0.2, "crossed": crossed, "n": 1000}
    assert rejections(groups_test, "g", **design) <= 0.11
    assert rejections(groups_test, "g", runs=10, shift=2.0, **design) >= 0.8


def test_many_items_with_few_answers_each_make_no_difference_between_groups():
    rng, p_values = np.random.default_rng(0), []
    for _ in range(40):
        left = rng.integers(150, size=1000)
        right = (left + rng.integers(1, 150, size=1000)) % 150
        data = nr.Comparisons.from_pairs(
            left, right, weights=rng.lognormal(0, 0.7, 1000), metadata={"g": np.arange(1000) % 2}
        )
        p_values.append(run(groups_test, data, "g", rng=rng)[1])
    assert np.mean(p_values) == pytest.approx(0.5, abs=0.15)


def test_groups_must_differ_from_clusters():
    data = judged(np.random.default_rng(0))
    with pytest.raises(nr.NoisyRankError, match="is one cluster"):
        run(groups_test, data, "who", cluster="who")
    with pytest.raises(nr.NoisyRankError, match="one value"):
        run(groups_test, wins("ab ba", metadata={"g": [1, 1]}), "g")


def test_both_tests_are_the_same_for_any_number_of_jobs():
    data = judged(np.random.default_rng(0))
    for arguments in [(cycle_test, data), (groups_test, data, "g")]:
        assert run(*arguments, replicates=120, jobs=2) == run(*arguments, replicates=120)
