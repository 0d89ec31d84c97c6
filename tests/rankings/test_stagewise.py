"""The stagewise models' own parts, and ridges that the data choose."""

import itertools

import numpy as np
import pytest
from matplotlib.figure import Figure
from oracles import censored, enumerated, random_model
from scipy.optimize import minimize

import noisyrank as nr
from noisyrank.inference.learning import climbed, effective_parameters, log_evidence
from noisyrank.inference.problem import Problem
from noisyrank.rankings.families import stagewise
from noisyrank.rankings.fitting import estimation
from noisyrank.rankings.problem import RankingProblem
from noisyrank.rankings.rows import Rows
from noisyrank.report import plots


@pytest.fixture(params=["contextual", "sequential"])
def name(request):
    return request.param


def test_what_follows_a_first_choice_is_that_of_enumeration(name):
    model = random_model(name, 5)
    orders, chances = map(np.array, zip(*enumerated(model).items(), strict=True))
    for first in model.items:
        share = chances[own := orders[:, 0] == first].sum()
        assert model.first_probabilities()[first] == pytest.approx(share)
        for item in model.items:
            ranks, given = (orders[own] == item).argmax(axis=1) + 1, chances[own] / share
            assert model.transfer_probabilities()[item][first] == pytest.approx(
                given @ (ranks == 2)
            )
            assert model.ranks_given_first()[item][first] == pytest.approx(given @ ranks)


def test_simulated_ranks_after_a_first_choice_are_within_their_error(monkeypatch):
    exact = random_model("sequential", 6).ranks_given_first()
    monkeypatch.setattr(stagewise, "_SUMMED_ITEMS", 5)
    with pytest.warns(nr.NoisyRankWarning, match="simulated"):
        drawn = random_model("sequential", 6).ranks_given_first()
    assert 0 < (drawn - exact).abs().max().max() < 4 * drawn.attrs["standard_error"] < 0.1


@pytest.mark.parametrize("size", [2, 3, 4, 5, 6])
def test_the_count_of_parameters_is_the_rank_of_the_information(name, size):
    model = random_model(name, size, strength=0.2)
    rows = Rows.of(nr.Rankings.from_orderings(itertools.permutations(model.items)))
    information = RankingProblem(model, rows).information(model.vector)
    assert model.n_parameters == np.linalg.matrix_rank(information, 1e-8)


@pytest.mark.parametrize(
    ("unranked", "ties"), [("below", False), ("below", True), ("unknown", True)]
)
def test_the_information_matches_differences_of_the_gradient(name, unranked, ties):
    model = random_model(name, 5)
    problem = RankingProblem(model, Rows.of(censored(model.sample(40, rng=0), 0, unranked, ties)))
    numeric = Problem.information(problem, model.vector)
    assert problem.information(model.vector) == pytest.approx(numeric, abs=1e-6)
    assert problem.analytic
    direction = np.random.default_rng(0).normal(size=len(numeric))
    assert problem.product(model.vector)(direction) == pytest.approx(numeric @ direction, abs=1e-3)


def test_huge_utilities_keep_exact_probabilities(name):
    model = random_model(name, 4, strength=200)
    chances = enumerated(model)
    assert np.exp(model.logpmf(list(chances))) == pytest.approx(list(chances.values()), rel=1e-8)
    assert np.isfinite(model.logpmf(list(chances))).all()


@pytest.mark.parametrize("model", ["contextual", "babington-smith"])
def test_the_chosen_ridge_is_near_that_of_the_truth(model):
    for strength in (0.2, 1.0):
        truth = random_model(model, 7, strength=strength)
        fit = nr.fit(truth.sample(3000, rng=0), model, ridge="auto")
        (ridge,), table = fit.ridges.values(), truth.vector[truth.layout.penalised]
        assert ridge * np.mean(table**2) == pytest.approx(1, abs=0.3)
        assert fit.bic == pytest.approx(
            np.log(3000) * fit.effective_parameters - 2 * fit.log_likelihood
        )
        assert 0.7 * fit.n_parameters < fit.effective_parameters < fit.n_parameters


def test_tables_that_the_truth_lacks_cost_few_parameters():
    data = random_model("plackett-luce", 7).sample(1000, rng=0)
    fit = nr.fit(data, "sequential")
    assert min(fit.ridges.values()) > 40 and fit.effective_parameters < fit.n_parameters / 3
    assert nr.fit(data, "sequential", ridge=3).effective_parameters > fit.effective_parameters
    assert nr.fit(data, "babington-smith").ridge == 1


def test_the_ridges_maximise_the_evidence_and_probes_estimate_it(monkeypatch):
    data = random_model("sequential", 6, strength=0.5).sample(200, rng=0)
    fit = nr.fit(data, "sequential")
    problem, layout = RankingProblem(fit.distribution, Rows.of(data)), fit.distribution.layout
    x = fit.distribution.vector
    information = problem.information(x) + 1e-6 * np.eye(len(x))
    pull = (information + np.diag(layout.spread([0, *fit.ridges.values()]))) @ x

    def loss(logs):  # of the quadratic likelihood, with the prior s exp(-s / 2) on s = ridge**-0.5
        precision = layout.spread([1e-6, *np.exp(logs)])
        matrix = information + np.diag(precision)
        volume = np.log(precision).sum() - np.linalg.slogdet(matrix)[1]
        prior = (logs / 2 + np.exp(-logs / 2) / 2).sum()
        return prior - (volume + pull @ np.linalg.solve(matrix, pull)) / 2

    best = minimize(loss, np.full(4, 2.0), method="Powell")
    assert loss(np.log(list(fit.ridges.values()))) < best.fun + 0.1
    wide = climbed(fit.best, fit.best.prior.at(fit.best.prior.theta + 1), x)
    formed = log_evidence(fit.best) - log_evidence(wide)
    monkeypatch.setattr(estimation, "FORMED", 0)
    monkeypatch.setattr(estimation.FamilyProblem, "formed", 0)
    assert log_evidence(fit.best) - log_evidence(wide) == pytest.approx(formed, rel=0.1)
    counted = effective_parameters(fit.best.problem, x, fit.best.prior)
    assert counted == pytest.approx(fit.effective_parameters, rel=0.03)


def test_a_mixture_finds_two_camps():
    parts = [random_model("contextual", 6, seed) for seed in (1, 2)]
    truth = nr.Mixture(parts, [0.65, 0.35])
    data = truth.sample(2000, rng=0)
    fit = nr.fit(data, "contextual-x2", starts=2)
    assert fit.log_likelihood > truth.logpmf(data).sum() - 5
    assert fit.log_likelihood > nr.fit(data, "contextual").log_likelihood + 10
    assert fit.effective_parameters < fit.n_parameters
    assert fit.distribution.shares == pytest.approx([0.65, 0.35], abs=0.05)


def test_transfers_are_printed_exported_and_plotted(cli, tmp_path):
    rows = ["abcd"] * 60 + ["badc"] * 50 + ["cdab"] * 40 + ["dcba"] * 30
    nr.write(nr.Rankings.from_orderings([list(row) for row in rows]), file := tmp_path / "r.soc")
    transfers = cli("fit", file, "--model", "sequential", "--json").json["transfers"]
    assert [max(transfers[item], key=transfers[item].get) for item in "abcd"] == list("badc")
    assert f"b {transfers['a']['b']:.0%}" in cli("fit", file, "--model", "sequential").out
    ax = plots.transfers(nr.fit(file, "sequential"), Figure().subplots())
    assert f"{transfers['c']['d']:.0%}" in [text.get_text() for text in ax.texts]
    refused = cli("fit", file, "--model", "sequential", "--ridge", "some")
    assert refused.status == 2 and "a number or auto" in refused.err


def test_ridges_are_learned_from_ties_although_their_likelihood_is_not_concave(name, shared):
    data = nr.read(shared / "preflib/partial/00032-00000004.toc")
    fit = nr.fit(data, name)
    assert fit.converged and fit.exact
    assert nr.fit(data, "plackett-luce").log_likelihood < fit.log_likelihood < 0


def test_a_table_of_another_shape_is_refused_although_it_has_enough_cells():
    with pytest.raises(nr.NoisyRankError, match="a row per item"):
        nr.Contextual(dict.fromkeys("abcd", 0.0), np.zeros((2, 8)))
