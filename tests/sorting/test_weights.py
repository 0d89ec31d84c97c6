import itertools
import math

import numpy as np
import pytest
from oracles import SORTS, random_model

import noisyrank as nr
from noisyrank.sorting import (
    insertion_sort,
    noisy_sort,
    position_weights,
    quicksort,
    run_probability,
    trace_weights,
)


@pytest.mark.parametrize("sort", SORTS)
@pytest.mark.parametrize("size", range(2, 8))
def test_weights_equal_tracing_every_input_order(sort, size):
    traced = trace_weights(SORTS[sort], size)
    assert position_weights(sort, size).matrix == pytest.approx(traced.matrix, abs=1e-12)
    assert traced.sampled_orders is None


def test_the_exponents_for_seven_items():
    exponents = {sort: (5040 * position_weights(sort, 7).matrix[0, 1:]).round() for sort in SORTS}
    assert exponents["insertion"].tolist() == [5040, 3360, 2940, 2772, 2688, 2640]
    assert exponents["quick"].tolist() == [5040, 3360, 2520, 2016, 1680, 1440]
    assert exponents["merge"].tolist() == [5040, 3360, 2256, 1584, 1200, 960]


def chance(a, b):
    return {(1, 2): 0.25, (2, 1): 0.75}.get((a, b), 0.5)


def test_the_papers_examples():
    assert run_probability(insertion_sort, [1, 2, 3], [1, 2, 3], chance) == 0.0625
    assert run_probability(insertion_sort, [3, 2, 1], [1, 2, 3], chance) == 0.125
    assert run_probability(quicksort, [1, 2, 3], [1, 2, 3], chance) == 0.125
    assert run_probability(quicksort, [2, 1, 3], [1, 2, 3], chance) == 0.0625


@pytest.mark.parametrize("sort", ["insertion", "quick", "merge"])
def test_noisy_runs_follow_their_probabilities(sort):
    rng = np.random.default_rng(0)
    runs = [tuple(noisy_sort(SORTS[sort], [2, 1, 3], chance, rng=rng)) for _ in range(4000)]
    for output in itertools.permutations([1, 2, 3]):
        expected = run_probability(SORTS[sort], [2, 1, 3], output, chance)
        assert runs.count(output) / 4000 == pytest.approx(expected, abs=4 * 0.5 / math.sqrt(4000))


def test_sampled_weights_are_close_and_say_so():
    traced = trace_weights(quicksort, 9, samples=2000)
    assert traced.sampled_orders == 2000
    assert traced.matrix == pytest.approx(position_weights("quick", 9).matrix, abs=0.05)
    fit = nr.fit(random_model("mallows", 11).sample(50, rng=0), "cns-heap")
    assert "random input orders" in fit.warnings[0]


@pytest.mark.parametrize("generalized", [False, True])
def test_a_users_sort_fits_and_saves_like_a_built_in_one(generalized, tmp_path):
    data = random_model("gcns-merge", 5).sample(300, rng=0)
    prefix = "gcns" if generalized else "cns"
    own = nr.fit(data, nr.sorting_model(SORTS["merge"], generalized=generalized, name="mine"))
    assert own.model == f"{prefix}-mine"
    assert own.log_likelihood == pytest.approx(nr.fit(data, f"{prefix}-merge").log_likelihood)
    nr.save(own, tmp_path / "own.json")
    assert nr.load(tmp_path / "own.json").logpmf(data).sum() == pytest.approx(own.log_likelihood)


def spins(items, beats):
    while True:
        pass


def compares_for_ever(items, beats):
    while beats(items[0], items[1]) or True:
        pass


@pytest.mark.parametrize(
    ("sort", "message"),
    [
        (lambda items, beats: items, "does not sort"),
        (lambda items, beats: quicksort(items, beats)[1:], "does not sort"),
        (lambda items, beats: sorted(items), r"only by beats\(a, b\)"),
        (lambda items: items, r"must take \(items, beats\)"),
        (spins, "does not end"),
        (compares_for_ever, "does not end"),
    ],
)
def test_a_faulty_sort_gets_a_clear_error(sort, message):
    with pytest.raises(nr.NoisyRankError, match=message):
        nr.fit(nr.example("drinks"), nr.sorting_model(sort))
