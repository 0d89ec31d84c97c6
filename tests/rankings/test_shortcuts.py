"""The fast ways to partial rankings, against the sum over every complete ordering."""

import itertools

import numpy as np
import pytest
from oracles import censored, names, random_model
from scipy.special import gammaln, logsumexp
from scipy.stats import chisquare

import noisyrank as nr
from noisyrank.data.arrays import all_orderings
from noisyrank.inference.problem import derivatives
from noisyrank.rankings.family import Family
from noisyrank.rankings.fitting.search import moves, promising_moves
from noisyrank.rankings.kernels import insertion, inversions, quicksort
from noisyrank.rankings.likelihood import Likelihood
from noisyrank.rankings.problem import RankingProblem
from noisyrank.rankings.rows import Rows


def summed(model, rows):
    """Return each row's log-probability as a sum over the orderings that agree with it."""
    orders = all_orderings(rows.size)
    logs, places = model._log_scores(orders), orders.argsort(axis=1)
    totals = []
    for order, length, below in zip(rows.orders, rows.lengths, rows.below, strict=True):
        own = places[:, order[:length]]
        agree = own == np.arange(length) if below else np.diff(own) > 0
        totals.append(logsumexp(logs[agree.all(axis=1)]))
    return np.array(totals) - logsumexp(logs)


@pytest.mark.parametrize(
    ("name", "unranked", "strength"),
    [
        *itertools.product(["babington-smith", "gcns-merge"], ["below"], [1, 400]),
        *itertools.product(["recursive-inversion", "isr", "generalized-isr"], ["below"], [1]),
        *itertools.product(["mallows"], ["unknown"], [1e-3, 1, 300]),
    ],
)
def test_partial_rankings_of_eight_items(name, unranked, strength):
    model = random_model(name, 8, strength=strength)
    draws = nr.Mallows(model.items, 0.1).sample(30, rng=0)
    rows = Rows.of(censored(draws, 0, unranked, ties=False))
    likelihood = Likelihood.of(model, rows)
    assert model._handles(rows).mean() > 0.7
    logs, gradient = likelihood.evaluate(model)
    assert logs == pytest.approx(summed(model, rows), rel=1e-9)
    value, slopes = model._objective(rows)(model)
    assert value == pytest.approx(logs @ rows.weights)
    assert slopes == pytest.approx(gradient(rows.weights), abs=1e-8)
    way = np.random.default_rng(0).normal(size=len(model.vector))
    along = derivatives(lambda t: likelihood.evaluate(model.at(model.vector + t * way))[0], [0.0])
    assert slopes @ way == pytest.approx(rows.weights @ along[:, 0], rel=1e-5)


@pytest.mark.parametrize("size", [11, 12])
def test_top_k_lists_of_flat_weights_agree_by_every_route(size):
    """The blocked sum, the sum over subsets and the closed form share no code."""
    model = random_model("mallows", size, strength=0.4)
    data = censored(model.sample(60, rng=0), 0, "below", ties=False)
    blocked = nr.CNS(model.consensus, model.vector[0], "flat", items=model.items)
    exact = model._objective(Rows.of(data))(model)
    for blocked._flat in (True, False):
        assert blocked.logpmf(data) == pytest.approx(model.logpmf(data), rel=1e-10)
        assert blocked._objective(Rows.of(data))(blocked)[1] == pytest.approx(exact[1], rel=1e-8)


@pytest.mark.parametrize("apart", [False, True])
def test_quicksort_falls_back_on_logs_for_very_rare_orderings(apart):
    model, rng = random_model("noisy-quicksort", 12, strength=60), np.random.default_rng(0)
    orders = np.vstack([model.draw(5, rng), model.draw(6, rng)[:, ::-1]])
    weights = rng.random(11)
    logs, wins = quicksort.chances(orders, orders.shape[1], model._chances(), weights, apart)
    slow = quicksort._in_logs(orders, model._chances(), weights, apart)
    assert logs.min() < -800 and logs.max() > -1
    assert logs == pytest.approx(slow[0], abs=1e-9) and wins == pytest.approx(slow[1], abs=1e-9)


def test_the_ceiling_of_a_merge_is_just_above_its_profile():
    rng, knots = np.random.default_rng(0), inversions._knots(128)
    for a, b, share in zip(
        *rng.integers(1, 65, (2, 600)), np.linspace(0, 1, 600) ** 4, strict=True
    ):
        seen = share * a * b / 2
        gap = (
            inversions._ceiling(knots, seen, a, b)
            - inversions.profiles(*np.atleast_1d(seen, a, b))[0, 0]
        )
        assert 0 < gap < 0.5


@pytest.mark.parametrize("name", ["mallows", "plackett-luce", "isr", "mixture"])
def test_draws_among_a_few_items_follow_their_probabilities(name):
    parts = [random_model("mallows", 8, seed, 0.4) for seed in (0, 1)]
    model = nr.Mixture(parts, [0.7, 0.3]) if name == "mixture" else random_model(name, 8, 0, 0.4)
    shown = np.tile(np.array([[6, 1, 3, 0], [2, 7, 5, -1]], np.int32), (6000, 1))
    orders = model.draw_among(shown, np.random.default_rng(0))
    seen, counts = np.unique(orders, axis=0, return_counts=True)
    data = nr.Rankings.from_codes(model.items, seen, unranked="unknown")
    assert chisquare(counts, 6000 * np.exp(model.logpmf(data))).pvalue > 1e-3


def test_mallows_on_triples_of_many_items_is_exact_and_finds_the_order():
    model, rng = nr.Mallows(names(60), 0.15), np.random.default_rng(0)
    shown = rng.random((3000, 60)).argsort(axis=1)[:, :3].astype(np.int32)
    data = nr.Rankings.from_codes(model.items, model.draw_among(shown, rng), unranked="unknown")
    fit = nr.fit(data, "mallows")
    assert fit.exact and fit.converged and fit.log_likelihood > model.logpmf(data).sum()
    assert fit.parameters["theta"] == pytest.approx(0.15, rel=0.15)
    pairs = nr.Rankings.from_orderings([["i40", "i03"]], items=model.items, unranked="unknown")
    assert np.exp(model.logpmf(pairs)) == pytest.approx(model.marginals().pairs[40, 3])


@pytest.mark.parametrize(
    ("name", "partial"), [("isr", False), ("isr", True), ("noisy-quicksort", False)]
)
def test_one_pass_gives_the_gain_of_every_swap_of_neighbours(name, partial):
    model = random_model(name, 8)
    draws = nr.Mallows(model.items, 0.1).sample(30, rng=0)
    rows = Rows.of(censored(draws, 0, "below", ties=False) if partial else draws)
    gains, objective = model._reversal_gains(rows), model._objective(rows)
    for place in range(7):
        centre = model.centre_codes.copy()
        first, second = centre[place : place + 2] = centre[[place + 1, place]]
        gain = objective(model._recentred(centre))[0] - objective(model)[0]
        assert gains[first, second] == pytest.approx(gain, abs=1e-9)


def test_promising_moves_are_all_the_moves_by_the_pairs_that_they_reverse():
    rng = np.random.default_rng(0)
    centre, gains = rng.permutation(7), rng.normal(size=(7, 7))
    gains += gains.T

    def total(moved):
        before, after = (order.argsort()[:, None] < order.argsort() for order in (centre, moved))
        return gains[before & ~after].sum()

    singles = list(promising_moves(centre, gains))[-36:]
    assert sorted(map(tuple, singles)) == sorted(map(tuple, moves(centre)))
    assert np.diff(list(map(total, singles))).max() <= 0


@pytest.mark.parametrize(
    "name", ["generalized-mallows", "recursive-inversion", "gcns-heap", "isr", "sequential"]
)
def test_ties_are_listed_without_the_items_below_them(name):
    model = random_model(name, 8)
    a, b, c, d, e, f, g, h = model.items
    seen = [[(a, c, h), b], [d, (b, e), (a, f)], [(g, h)], [b, c], [h, (a, b), c, d, e, f, g]]
    data = nr.Rankings.from_orderings(seen, items=model.items, unranked="below")
    rows, orders = Rows.of(data), all_orderings(8)
    assert len(Likelihood.of(model, rows)._inner) == 6 + 4 + 2 + 1 + 2
    logs, levels = model._log_scores(orders), rows.item_levels[:, orders]
    totals = [logsumexp(logs[agree]) for agree in (np.diff(levels) >= 0).all(axis=2)]
    assert model.logpmf(data) == pytest.approx(totals - logsumexp(logs), rel=1e-9)
    numeric = derivatives(lambda x: model.at(x).logpmf(data), model.vector).sum(axis=0)
    assert model._objective(rows)(model)[1] == pytest.approx(numeric, abs=1e-6)


def test_a_theta_of_0_among_many_items_has_an_information():
    """Its differences step below 0. With theta 0, a stage's count is uniform."""
    model = nr.GeneralizedMallows(names(14), np.zeros(13))
    information = RankingProblem(model, Rows.of(model.sample(1, rng=0))).information(model.vector)
    assert information.diagonal() == pytest.approx((np.arange(14, 1, -1) ** 2 - 1) / 12, rel=1e-5)


@pytest.mark.parametrize("size", [14, 15, 17])
def test_insertion_sort_of_many_items_has_its_closed_forms(size):
    """Few rows share a vector here. Under fair comparisons every ordering has the chance 1 / K!.

    The item that is put in k-th goes on to a j-th comparison with the chance 2^(1 - j), for j < k.
    """
    orders = np.random.default_rng(0).random((5, size)).argsort(axis=1).astype(np.int32)
    logs, wins = insertion.chances(orders, size, np.full((size, size), 0.5), np.ones(5), True)
    assert logs == pytest.approx(-gammaln(size + 1), rel=1e-12)
    assert wins.sum(axis=(1, 2)) == pytest.approx(
        sum(2 - 2.0 ** (2 - k) for k in range(2, size + 1))
    )


def test_chains_lead_an_exact_fit_to_the_same_maximum(monkeypatch):
    data = censored(random_model("gcns-quick", 8).sample(400, rng=0), 0, "below", ties=False)
    plain = nr.fit(data, "gcns-quick")
    monkeypatch.setattr(nr.GCNS, "_is_dear", lambda *_: True)
    led = nr.fit(data, "gcns-quick")
    assert led.exact and led.converged
    assert led.distribution.vector == pytest.approx(plain.distribution.vector, abs=1e-3)
    assert (led.distribution.vector != plain.distribution.vector).any()


@pytest.mark.parametrize("name", ["cns-merge", "recursive-inversion"])
def test_one_pass_gives_the_likelihood_of_many_centres(name):
    model = random_model(name, 8)
    rows = Rows.of(censored(model.sample(12, rng=0), 0, "below"))
    likelihood, centres = Likelihood.of(model, rows), list(moves(model.centre_codes))[::9]
    each = [likelihood.evaluate(model._recentred(centre))[0] for centre in centres]
    renamings = model.centre_codes[np.argsort(centres)]
    assert likelihood.renamed(model, renamings) == pytest.approx(np.array(each))


@pytest.mark.parametrize("unranked", ["below", "unknown"])
def test_plackett_luce_summed_by_sets_is_the_product_of_its_choices(unranked):
    model = random_model("plackett-luce", 4)
    data = censored(model.sample(400, rng=0), 0, unranked, ties=False)
    worths, expected = model.parameters["worths"], 0.0
    for order in data.to_orderings():
        rest = set(model.items if unranked == "below" else order)
        for item in order:
            expected += np.log(worths[item] / sum(map(worths.get, rest)))
            rest.remove(item)
    problem = RankingProblem(model, Rows.of(data))
    assert problem.rows.lengths.sum() > 4 * 2**4
    value, gradient = problem.objective(model.vector)
    assert value == pytest.approx(expected, rel=1e-12)
    assert gradient == pytest.approx(problem.weights @ problem.scores(model.vector))


@pytest.mark.parametrize("name", ["isr", "generalized-isr", "generalized-noisy-quicksort"])
def test_a_noisy_sorts_features_are_the_slopes_of_its_log_probabilities(name):
    model = random_model(name, 5)
    orders = model.draw(20, np.random.default_rng(0))
    assert model._features(orders) == pytest.approx(Family._features(model, orders), abs=1e-6)
