"""`fit --posterior`, against enumeration of the centres and quadrature over the parameters."""

import itertools

import numpy as np
import pandas as pd
import pytest
from oracles import SORTS, names, random_model
from scipy.special import expit, logsumexp, softmax

import noisyrank as nr
from noisyrank.inference import mcmc
from noisyrank.inference.mcmc import Plan, Sampled
from noisyrank.rankings import centre_problems
from noisyrank.rankings.rows import Rows
from noisyrank.sorting import trace_weights

GRID = (np.arange(800) + 0.5) / 100  # of theta, which has the prior below
SD = 2.0
LOG_PRIOR = -(GRID**2) / (2 * SD**2)


def orderings(size):
    return np.array(list(itertools.permutations(range(size))))


def rankings(rows, size):
    rows = [[names(size)[code] for code in row] for row in rows]
    return nr.Rankings.from_orderings(rows, items=names(size), unranked="below")


def drawn(model, size, n, strength):
    truth = random_model(model, size, strength=strength)
    return truth.draw(n, np.random.default_rng(1))


def joint(model, rows, size):
    """Return the posterior of each centre (row) and theta, for rows that begin an ordering."""
    every, sort = orderings(size), model.removeprefix("cns-")
    weights = trace_weights(SORTS[sort], size).matrix if sort in SORTS else np.ones((size, size))
    a, b = np.triu_indices(size, 1)

    def distances(orders):  # of each ordering (column) from each centre
        places = every.argsort(axis=1)[:, orders]
        return (places[..., a] > places[..., b]) @ weights[a, b]

    logs = LOG_PRIOR - len(rows) * logsumexp(-np.outer(distances(every)[0], GRID), axis=0)
    for row in rows:
        completions = every[(every[:, : len(row)] == row).all(axis=1)]
        logs = logs + np.log(np.exp(-distances(completions)[..., None] * GRID).sum(axis=1))
    return softmax(logs)


def check_centre(posterior, chances, size):
    """Hold the sampled centres to the chance of each of `orderings`, within 4 standard errors."""
    places = orderings(size).argsort(axis=1)
    expected = np.tensordot(chances, places[:, :, None] == np.arange(size), 1)
    assert expected[expected < 0.9].max() > 0.1, "the centre should be in doubt"
    assert posterior.mixed and posterior.effective_sample_size > 150
    noise = 4 * np.sqrt((expected * (1 - expected) + 1e-3) / posterior.effective_sample_size)
    found = posterior.rank_probabilities.loc[list(names(size))].to_numpy()
    assert (np.abs(found - expected) < noise).all()
    first = posterior.ranks.set_index("item").first_chance[list(names(size))]
    assert first.tolist() == pytest.approx(found[:, 0])
    own = places[:, pd.Index(names(size)).get_indexer(first_to_last(posterior))] == range(size)
    assert posterior.consensus_probability == pytest.approx(chances[own.all(axis=1)][0], abs=0.06)


def first_to_last(posterior):
    return posterior.ranks["item"].tolist()


def check_theta(posterior, density, row=0):
    """Hold theta's mean and interval to its density on the grid."""
    mean, found = density @ GRID, posterior.estimates.iloc[row]
    error = np.sqrt(density @ (GRID - mean) ** 2 / posterior.effective_sample_size)
    assert found.estimate == pytest.approx(mean, abs=4 * error)
    below = np.interp(
        [found.lower, found.upper], np.append(0, GRID + 0.005), np.append(0, density.cumsum())
    )
    assert below == pytest.approx([0.025, 0.975], abs=0.02)


@pytest.mark.parametrize(
    ("model", "size", "n", "top", "strength"),
    [
        ("mallows", 6, 10, 6, 0.5),
        ("mallows", 5, 12, 2, 0.8),
        ("mallows", 4, 20, 4, 0.0),
        ("mallows", 3, 2, 3, 9.0),
        ("cns-insertion", 6, 10, 6, 0.8),
        ("cns-quick", 5, 40, 5, 0.4),
    ],
)
def test_the_posterior_of_centre_and_theta_is_that_of_enumeration(model, size, n, top, strength):
    rows = drawn(model, size, n, strength)[:, :top]
    if strength > 5:  # the judges agree on all but the last two, so theta has a long tail
        rows[0, -2:] = rows[0, -2:][::-1]
    fit = nr.fit(rankings(rows, size), model, posterior=2000, prior_sd=SD)
    chances = joint(model, rows, size)
    check_centre(fit.posterior, chances.sum(axis=1), size)
    check_theta(fit.posterior, chances.sum(axis=0))


def test_the_sweeps_for_many_items_have_the_same_posterior(monkeypatch):
    monkeypatch.setattr(centre_problems, "_DRAWN_ITEMS", 0)
    rows = drawn("mallows", 6, 10, 0.5)
    fit = nr.fit(rankings(rows, 6), "mallows", posterior=2000, prior_sd=SD)
    check_centre(fit.posterior, joint("mallows", rows, 6).sum(axis=1), 6)


@pytest.mark.parametrize("n", [5, 10**6])
def test_the_interpolated_likelihood_bends_theta_by_a_hundredth_of_its_error(n):
    model = random_model("cns-quick", 7)
    rows = model.sample(5, rng=0).to_orderings()
    data = nr.Rankings.from_orderings(rows, items=model.items, counts=[n // 5] * 5)
    problem = centre_problems.with_free_centre(model, Rows.of(data))
    for theta in np.geomspace(0.01, 3, 15):
        error = problem.curvature(np.array([theta]))[0] ** -0.5
        ends = np.array([[theta], [theta + error]])
        gaps = [problem.conditional()(x) - model.at(x).logpmf(data).sum() * (n // 5) for x in ends]
        assert abs(gaps[1] - gaps[0]) < 0.01


def shapes(start, stop):
    """Yield the nodes (start, split, stop) of every binary tree over these places."""
    if stop - start == 1:
        yield []
    for split in range(start + 1, stop):
        for left, right in itertools.product(shapes(start, split), shapes(split, stop)):
            yield [(start, split, stop), *left, *right]


@pytest.mark.parametrize("model", ["generalized-mallows", "recursive-inversion"])
def test_the_posterior_of_a_tree_is_that_of_enumeration(model, monkeypatch):
    monkeypatch.setattr(centre_problems, "_PROPOSALS", 1)  # to be quick
    rows, size = drawn(model, 4, 12, 0.8), 4
    trees = list(shapes(0, size))[: 1 if model == "generalized-mallows" else None]
    chances, thetas = np.zeros(24), np.zeros((size - 1, len(GRID)))
    for (number, centre), nodes in itertools.product(enumerate(orderings(size)), trees):
        places, densities = rows.argsort(axis=1)[:, centre], np.empty(thetas.shape)
        for start, split, stop in nodes:
            seen = (places[:, start:split, None] > places[:, None, split:stop]).sum()
            merges = itertools.combinations(range(stop - start), split - start)
            counts = [sum(own) - sum(range(split - start)) for own in merges]
            log_z = np.log(np.exp(-np.outer(counts, GRID)).sum(axis=0))
            densities[split - 1] = np.exp(LOG_PRIOR - seen * GRID - len(rows) * log_z)
        totals = densities.sum(axis=1, keepdims=True)
        chances[number] += totals.prod()
        thetas += totals.prod() * densities / totals
    posterior = nr.fit(rankings(rows, size), model, posterior=2000, prior_sd=SD).posterior
    check_centre(posterior, chances / chances.sum(), size)
    for row, density in enumerate(thetas):
        check_theta(posterior, density / density.sum(), row)


def test_a_centre_that_the_data_leave_even_is_sampled_evenly(monkeypatch):
    monkeypatch.setattr(centre_problems, "_PROPOSALS", 1)
    posterior = nr.fit(rankings([[0, 1], [1, 0]], 2), "isr", posterior=2000, prior_sd=SD).posterior
    check_centre(posterior, np.array([0.5, 0.5]), 2)
    density = np.exp(LOG_PRIOR) * expit(GRID) * expit(-GRID)
    check_theta(posterior, density / density.sum())


@pytest.mark.parametrize(
    ("model", "variance"), [("plackett-luce", 2 * SD**2), ("babington-smith", 2.0)]
)
def test_a_model_without_a_centre_matches_quadrature(model, variance):
    data, gaps = rankings([[0, 1]] * 4 + [[1, 0]] * 2, 2), np.linspace(-9, 9, 1800)
    density = softmax(np.log(expit(gaps) ** 4 * expit(-gaps) ** 2) - gaps**2 / (2 * variance))
    fit = nr.fit(data, model, posterior=2000, prior_sd=SD, ridge=0.5, contrast=names(2))
    gap = fit.posterior.estimates.estimate[0] * (2 if model == "plackett-luce" else 1)
    assert gap == pytest.approx(density @ gaps, abs=0.12)
    assert fit.posterior.ranks.first_chance[0] == pytest.approx(density[gaps > 0].sum(), abs=0.05)
    assert fit.differences.chance_ahead[0] == fit.posterior.ranks.first_chance[0]


def test_chains_that_sit_at_different_centres_have_not_mixed():
    thetas = np.random.default_rng(0).normal(size=(4, 500, 1))
    places = np.array([0, 0, 1, 1.0])[:, None, None] + np.zeros((4, 500, 1))
    assert Sampled.of(Plan(2000), thetas).mixed
    assert not Sampled.of(Plan(2000), np.dstack([thetas, places])).mixed


def test_chains_that_have_not_mixed_give_no_figures(monkeypatch):
    """Two centres fit these camps equally well, and no move of one item links them."""
    monkeypatch.setattr(centre_problems, "_DRAWN_ITEMS", 0)
    camps = [[3, 4, 2, 5, 0, 1], [0, 1, 2, 5, 3, 4], [1, 5, 4, 0, 2, 3]] * 300
    monkeypatch.setattr(mcmc, "_LEAST_ITERATIONS", 10)
    monkeypatch.setattr(mcmc, "WARM_UP", 40)
    with pytest.raises(nr.NoisyRankError, match="did not converge"):
        nr.fit(rankings(camps, 6), "mallows", posterior=40)


def test_a_judges_repeats_do_not_narrow_the_posterior_of_a_centre():
    rows = random_model("mallows", 4, strength=0.5).sample(30, rng=0).to_orderings()
    repeated = nr.Rankings.from_orderings(rows * 6, metadata={"who": np.tile(np.arange(30), 6)})
    once = nr.fit(nr.Rankings.from_orderings(rows), "mallows", posterior=1000).posterior
    again = nr.fit(repeated, "mallows", cluster="who", posterior=1000).posterior
    assert again.estimates.se[0] == pytest.approx(once.estimates.se[0], rel=0.15)


def test_a_seed_fixes_the_draws_for_any_jobs(monkeypatch):
    class Brief(Plan):  # unlike a patched constant, this reaches the workers
        thin, warm_up = 5, 20

    monkeypatch.setattr(mcmc, "Plan", Brief)
    monkeypatch.setattr(mcmc, "_CONVERGED", np.inf)
    data = rankings(drawn("mallows", 4, 10, 0.5), 4)
    one, two, other = (
        nr.fit(data, "mallows", posterior=40, rng=seed, jobs=jobs).posterior.to_frame()
        for seed, jobs in [(1, 1), (1, 2), (2, 1)]
    )
    assert one.equals(two) and not one.equals(other)


@pytest.mark.parametrize(
    ("model", "size", "options", "message"),
    [
        ("cns-quick", 14, {}, "not exact .* would work: mallows, .*plackett-luce"),
        ("sequential", 30, {}, "3,510 parameters.* would work: mallows"),
        ("isr", 20, {}, "half an hour"),
        ("mallows-x2", 4, {}, "mixture.* would work: plackett-luce"),
        ("mallows", 4, {"method": "hill-climb"}, "exact method"),
        ("mallows", 4, {"bootstrap": 100}, "choose one"),
    ],
)
def test_what_is_out_of_reach_is_refused(model, size, options, message):
    data = random_model("mallows", size).sample(20, rng=0)
    with pytest.raises(nr.NoisyRankError, match=message):
        nr.fit(data, model, posterior=2000, **options)


def test_the_command_prints_and_exports_the_posterior(cli, tmp_path):
    nr.write(rankings(drawn("mallows", 4, 10, 0.5), 4), file := tmp_path / "r.soc")
    words = "fit", file, "--model", "cns-quick"
    content = cli(*words, "--posterior", 400, "--draws", tmp_path / "d.csv", "--json").json
    posterior, draws = content["posterior"], pd.read_csv(tmp_path / "d.csv")
    assert posterior["draws"] == len(draws) == 400 and posterior["r_hat"] < 1.05
    assert posterior["estimates"][0]["estimate"] == pytest.approx(draws.theta.mean())
    for item, chances in posterior["rank_probabilities"].items():
        assert chances[0] == pytest.approx((draws[f"rank[{item}]"] == 1).mean())
    assert not any("takes it as given" in text for text in content["warnings"])
    assert "needs --posterior" in cli(*words, "--draws", tmp_path / "d.csv").err
