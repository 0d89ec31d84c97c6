"""The posteriors of `rank`, against quadrature and importance sampling from the prior."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import xarray
from arviz_stats.base import array_stats
from numpy.testing import assert_allclose
from scipy import linalg, special, stats

import noisyrank as nr
from noisyrank.inference import hierarchy_chains, mcmc

PLANE = linalg.helmert(3)  # from two free coordinates to three scores with mean 0


@pytest.fixture
def short_chains(monkeypatch):
    monkeypatch.setattr(mcmc, "_LEAST_ITERATIONS", 10)
    monkeypatch.setattr(mcmc, "WARM_UP", 10)


@pytest.fixture
def any_chains(monkeypatch):
    """Accept the first chains, however little they have mixed."""
    monkeypatch.setattr(mcmc, "_CONVERGED", np.inf)
    monkeypatch.setattr(mcmc, "_ENOUGH", 1)


@pytest.mark.parametrize(
    ("method", "chance"), [("bradley-terry", special.expit), ("thurstone", special.ndtr)]
)
def test_a_skewed_posterior_matches_quadrature(wins, method, chance):
    result = nr.rank(wins("ab ab ac bc bc cb"), method, prior_sd=2, posterior=3000)
    axis = np.linspace(-9, 9, 300)
    a, b, c = scores = (np.stack(np.meshgrid(axis, axis), -1).reshape(-1, 2) @ PLANE).T
    mass = chance(a - b) ** 2 * chance(a - c) * chance(b - c) ** 2 * chance(c - b)
    mass *= np.exp(-(scores**2).sum(axis=0) / (2 * 2**2))
    mass /= mass.sum()
    table, posterior = result.table, result.posterior
    ends = [np.quantile(own, [0.025, 0.975], weights=mass, method="inverted_cdf") for own in scores]
    assert_allclose(table["score"], scores @ mass, atol=0.08)
    assert_allclose(table[["lower", "upper"]], ends, atol=0.25)
    ranks = (-scores).argsort(axis=0).argsort(axis=0)
    shares = np.array([np.bincount(own, mass) for own in ranks])
    assert_allclose(posterior.rank_probabilities, shares, atol=0.035)
    assert_allclose(table["first_chance"], shares[:, 0], atol=0.035)
    assert posterior.consensus_probability == pytest.approx(mass @ ((a > b) & (b > c)), abs=0.035)
    assert posterior.r_hat < 1.01 and posterior.effective_sample_size > 1000


def test_a_clustered_posterior_has_the_sandwich_errors():
    data = nr.example("nonce-loans")
    robust, plain = (nr.rank(data, cluster=own).table["se"] for own in (None, "none"))
    result = nr.rank(data, posterior=2000)
    assert (robust / plain).max() > 1.3
    assert_allclose(result.table["se"], robust, rtol=0.1)


@pytest.mark.parametrize(("unit", "odds"), [(1e-3, 2), (1.0, 400)])
def test_the_default_prior_rules_no_coefficient(unit, odds):
    sizes = {"left_size": [unit, unit], "right_size": [0.0, 0.0]}
    counts = [20 * odds, 20]
    data = nr.Comparisons.from_duels([*"aa"], [*"bb"], [*"ab"], counts=counts, metadata=sizes)
    found = nr.rank(data, formula="size", posterior=2000).coefficients["estimate"][0]
    exact = special.digamma(counts[0]) - special.digamma(counts[1])  # under a flat prior
    assert found * unit == pytest.approx(exact, abs=0.04)


def test_the_command_reports_diagnostics_and_writes_draws_for_arviz(cli, shared, tmp_path):
    words = "rank", shared / "choices/baseball.csv", "--position-bias", "--posterior", 2000
    found = cli(*words, "--json", "--draws", tmp_path / "d.nc", "--save", tmp_path / "m.json").json
    posterior, (left,) = found["posterior"], found["groups"][0]["coefficients"]
    assert (left["estimate"], left["se"]) == pytest.approx((0.30226, 0.13094), abs=0.02)
    assert_allclose(np.sum(list(posterior["rank_probabilities"].values()), axis=0), 1)
    with xarray.open_dataset(tmp_path / "d.nc", group="posterior") as draws:
        assert dict(draws.sizes) == {"chain": 4, "draw": 500, "parameter": 8}
        assert posterior["r_hat"] == pytest.approx(
            array_stats.rhat(draws["value"].values, 0, 1).max()
        )
    loaded = nr.load(tmp_path / "m.json")
    assert loaded.to_dict()["posterior"] == posterior
    assert "R-hat" in repr(loaded) and "effective sample size" in " ".join(repr(loaded).split())


# Each of six people's wins, losses and ties of a against b, and then of c against b.
TALLIES = np.array(
    [
        [[3, 0, 0], [2, 0, 1]],
        [[3, 0, 0], [3, 0, 0]],
        [[0, 2, 1], [0, 3, 0]],
        [[2, 0, 1], [1, 1, 1]],
        [[1, 2, 0], [0, 2, 1]],
        [[3, 0, 0], [1, 2, 0]],
    ]
)


def tallied(tallies=TALLIES):
    who, pair, outcome = np.nonzero(tallies)
    return nr.Comparisons.from_duels(
        np.array([*"ac"])[pair], ["b"] * len(who), np.array(["left", "right", "tie"])[outcome],
        counts=tallies[who, pair, outcome], metadata={"person": who},
    )  # fmt: skip


@pytest.fixture(scope="module")
def pooled():
    return nr.rank(tallied(), by="person", pool=True, ties="davidson", prior_sd=1, posterior=2400)


@pytest.fixture(scope="module")
def exact():
    """Populations from the prior, each with a grid of scores; and their posterior weights."""
    rng, count = np.random.default_rng(0), 12_000
    mean, log_tie = rng.normal(size=(count, 2)), rng.normal(size=(count, 1, 1))
    tastes = stats.invwishart(7, np.eye(2)).rvs(count, rng) * 4 * rng.exponential(4, (count, 1, 1))
    nodes, weights = np.polynomial.hermite_e.hermegauss(10)
    grid = np.stack(np.meshgrid(nodes, nodes)).reshape(2, -1)
    scores = (mean[:, None] + (np.linalg.cholesky(tastes) @ grid).transpose(0, 2, 1)) @ PLANE
    half = (scores[..., [0, 2]] - scores[..., [1]]) / 2
    logs = np.stack([half, -half, log_tie + 0 * half], axis=-1)
    logs -= np.log(2 * np.cosh(half) + np.exp(log_tie))[..., None]
    weights = np.outer(weights, weights).ravel() / weights.sum() ** 2
    own = np.exp(logs.reshape(count, -1, 6) @ TALLIES.reshape(6, 6).T) * weights[:, None]
    mass = own.sum(axis=1).prod(axis=1)
    mass /= mass.sum()
    return SimpleNamespace(
        population=mass @ np.column_stack([mean @ PLANE, log_tie.ravel()]),
        tastes=PLANE.T @ np.tensordot(mass, tastes, 1) @ PLANE,
        scores=scores.reshape(-1, 3),
        people=(own * (mass[:, None] / own.sum(axis=1))[:, None]).reshape(-1, 6).T,
        stranger=np.outer(mass, weights).ravel(),
        a_wins=np.exp(logs[..., 0, 0]).ravel(),
    )


def test_the_pooled_posterior_matches_importance_sampling_from_the_prior(pooled, exact):
    assert_allclose(pooled.posterior.estimates["estimate"], exact.population, atol=0.07)
    assert_allclose(pooled.population.covariance(), exact.tastes, rtol=0.12, atol=0.1)
    ratios = []  # the tails are heavy, so a single standard deviation is noisy
    for part, mass in zip(pooled.groups, exact.people, strict=True):
        table, mean = part.table.set_index("item").sort_index(), mass @ exact.scores
        assert_allclose(table["score"], mean, atol=0.1)
        ratios += list(table["se"] / np.sqrt(mass @ (exact.scores - mean) ** 2))
        ahead = mass @ (exact.scores[:, 0] > exact.scores[:, 2])
        assert part.chance_ahead("a", "c") == pytest.approx(ahead, abs=0.04)
    assert np.mean(ratios) == pytest.approx(1, abs=0.04)


def test_predictions_are_the_persons_or_else_the_populations(pooled, exact, tmp_path):
    duels = pd.DataFrame({"left": "a", "right": "b", "person": [1, 2, 99]})
    found = pooled.predict(duels)
    masses = np.vstack([exact.people[1:3], exact.stranger])
    assert_allclose(found.table["probability"][::2], masses @ exact.a_wins, atol=0.025)
    assert "does not know person '99'" in found.warnings[-1]
    nr.save(pooled, tmp_path / "model.json")
    loaded = nr.load(tmp_path / "model.json")
    pd.testing.assert_frame_equal(loaded.predict(duels).table, found.table)
    assert_allclose(loaded.table[["score", "lower"]], pooled.table[["score", "lower"]])
    assert loaded.population.to_dict() == pooled.population.to_dict()
    assert (tmp_path / "model.json").stat().st_size < 1e6


def test_the_command_writes_each_persons_scores(cli, short_chains, any_chains, tmp_path):
    data, out = tmp_path / "duels.csv", tmp_path / "people.csv"
    nr.write(tallied(), data)
    done = cli("rank", data, "--by", "person", "--pool", "--posterior", 200, "--out", out)
    assert "R-hat" in done.out and "How much tastes differ" in done.out
    table = pd.read_csv(out).dropna(subset=["lower", "rank_lower", "first_chance"])
    assert len(table) == 6 * 3
    assert table.set_index(["group", "rank"])["item"][[(0, 1), (2, 1)]].tolist() == ["a", "b"]


@pytest.mark.parametrize("options", [{}, {"by": "person", "pool": True}])
def test_a_seed_fixes_the_draws_for_any_jobs(any_chains, monkeypatch, options):
    class Brief(mcmc.Plan):  # unlike a patched constant, this reaches the workers
        thin, warm_up = 2, 30

    monkeypatch.setattr(mcmc, "Plan", Brief)
    one, two = (nr.rank(tallied(), posterior=8, jobs=n, **options).posterior for n in (1, 2))
    pd.testing.assert_frame_equal(one.to_frame(), two.to_frame(), check_exact=True)
    assert one.to_frame()["a"].nunique() > 4  # the chains have seeds of their own


def attempts(*diagnostics):
    """Return a sampler whose attempts have these R-hats, sizes and divergences, and its plans."""
    plans = []

    def run(plan):
        plans.append(plan)
        r_hat, size, divergences = diagnostics[plan.attempt]
        return mcmc.Sampled(np.zeros((plan.draws, 1)), r_hat, size, divergences=divergences), None

    return run, plans


@pytest.mark.parametrize(
    ("first", "iterations"), [((1.018, 900, 0), 2000), ((1.0, 200, 0), 2000), ((1.0, 900, 1), 500)]
)
def test_chains_run_on_or_adapt_until_they_converge(first, iterations):
    run, plans = attempts(first, (1.005, 900, 0))
    assert mcmc.converged(run, mcmc.Plan(2000))[0].r_hat == 1.005
    assert [(plan.warm_up, plan.iterations) for plan in plans] == [(200, 500), (400, iterations)]


def test_chains_that_can_run_on_start_again_only_if_they_are_far_apart():
    r_hats, plans = iter([1.3, 1.05, 1.011, 1.005]), []

    def run(plan):
        plans.append((plan.attempt, plan.iterations))
        return mcmc.Sampled(np.zeros((plan.draws, 1)), next(r_hats), 900), None

    mcmc.converged(run, mcmc.Plan(2000), runs_on=True)
    assert plans == [(0, 500), (1, 4000), (1, 8000), (1, pytest.approx(10_560, abs=1))]


@pytest.mark.parametrize("runs_on", [False, True])
def test_chains_that_never_converge_fail(runs_on):
    run, plans = attempts(*[(1.3, 12, 40)] * 3)
    with pytest.raises(nr.NoisyRankError, match=r"R-hat is 1.300 .* 40 paths diverged"):
        mcmc.converged(run, mcmc.Plan(2000), runs_on=runs_on)
    assert plans[-1].iterations == 32_000


def test_short_chains_are_lengthened(short_chains):
    posterior = nr.rank(tallied(), posterior=200).posterior
    assert posterior.r_hat <= 1.01 and posterior.draws == posterior.effective_sample_size == 200


def test_draws_that_are_too_many_to_keep_are_mentioned(short_chains, any_chains, monkeypatch):
    monkeypatch.setattr(hierarchy_chains, "_MOST_KEPT", 18 * 100)
    result = nr.rank(tallied(), by="person", pool=True, posterior=104)
    assert any("ask for at most 100 draws" in text for text in result.warnings)
    assert result.table["se"].notna().all() and result.table["rank_lower"].isna().all()


@pytest.mark.parametrize(
    ("people", "options", "message"),
    [
        (4, {"pool": True, "by": "person"}, "Too few judges"),
        (6, {"bootstrap": 100}, "choose one"),
        (6, {"method": "rank-centrality"}, "other likelihoods"),
        (6, {"posterior": 3}, "at least 4"),
    ],
)
def test_a_posterior_that_makes_no_sense_is_refused(people, options, message):
    with pytest.raises(nr.NoisyRankError, match=message):
        nr.rank(tallied(TALLIES[:people]), **{"posterior": 100} | options)


def test_a_model_that_is_too_large_is_refused_with_what_would_work():
    items = np.arange(2100)
    data = nr.Comparisons.from_pairs(items, np.roll(items, 1))
    with pytest.raises(nr.NoisyRankError, match=r"2,100 parameters.*These would work"):
        nr.rank(data, posterior=100)
