import choix
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import optimize, special, stats
from statsmodels.tools.numdiff import approx_fprime, approx_hess

import noisyrank as nr
from noisyrank.choice.bradley_terry import BradleyTerry
from noisyrank.choice.formula_problem import FormulaProblem
from noisyrank.choice.graph.pairs import Pairs
from noisyrank.inference import covariance, selected
from noisyrank.inference.maxima import maximum
from noisyrank.inference.optimise import maximise
from noisyrank.results import score_table


def design(table, k):
    return np.eye(k)[table["left"]] - np.eye(k)[table["right"]]


def test_seven_wins_to_three_in_closed_form():
    result = nr.rank(nr.Comparisons.from_pairs(["a", "b"], ["b", "a"], counts=[7, 3]))
    gap = result.difference("a", "b")
    assert (gap.estimate, gap.se) == pytest.approx((np.log(7 / 3), np.sqrt(1 / 7 + 1 / 3)))
    assert gap.upper == pytest.approx(gap.estimate + 1.959964 * gap.se)
    assert result.win_probability("b", "a") == pytest.approx(0.3)
    assert result.group().log_likelihood == pytest.approx(7 * np.log(0.7) + 3 * np.log(0.3))
    assert (result.prior_sd, result.warnings) == (None, ())


@pytest.mark.parametrize(("k", "n", "seed"), [(3, 60, 1), (12, 500, 2), (60, 3000, 3)])
def test_choix_agrees_with_and_without_a_prior(tournament, by_code, k, n, seed):
    table, data = tournament(k, n, seed)
    pairs = [(a, b) if w == "left" else (b, a) for a, b, w, _ in table.itertuples(index=False)]
    assert_allclose(by_code(nr.rank(data)), choix.ilsr_pairwise(k, pairs, tol=1e-12), atol=1e-8)
    if k < 60:
        penalised = choix.opt_pairwise(k, pairs, alpha=1 / (2 * 0.5**2), tol=1e-10)
        assert_allclose(by_code(nr.rank(data, prior_sd=0.5)), penalised, atol=1e-6)


@pytest.mark.parametrize("cluster", [None, "who"])
@pytest.mark.parametrize("bias", [False, True])
def test_errors_equal_those_of_statsmodels(tournament, by_code, cluster, bias):
    table, data = tournament(6, 700, bias=0.4)
    x = np.column_stack([design(table, 6)[:, 1:], np.ones((700, int(bias)))])
    robust = {"cov_type": "cluster", "cov_kwds": {"groups": table["who"], "use_correction": False}}
    peer = sm.Logit((table["winner"] == "left").to_numpy(), x).fit(
        disp=0, **((cluster and robust) or {})
    )
    result = nr.rank(data, cluster=cluster, position_bias=bias)
    found = [result.difference(str(i), "0") for i in range(1, 6)]
    found += [result.group().position_bias] * bias
    assert_allclose([gap.estimate for gap in found], peer.params, atol=1e-8)
    assert_allclose([gap.se for gap in found], peer.bse, rtol=1e-7)
    assert result.group().log_likelihood == pytest.approx(peer.llf)
    centring = (np.eye(6) - 1 / 6)[:, 1:]
    se = np.sqrt(np.diag(centring @ peer.cov_params()[:5, :5] @ centring.T))
    assert_allclose(by_code(result, "se"), se, rtol=1e-7)
    judges = 1 / (table["who"].value_counts(normalize=True) ** 2).sum()
    quantile = stats.t(judges - 1).ppf(0.975) if cluster else stats.norm.ppf(0.975)
    assert_allclose(by_code(result, "upper") - by_code(result), quantile * se, rtol=1e-7)


@pytest.mark.parametrize("cluster", [None, "who"])
def test_davidson_with_a_bias_matches_a_general_optimiser(tournament, cluster):
    table, data = tournament(4, 600, ties=0.3, bias=0.5)
    x, outcome = design(table, 4)[:, 1:], table["winner"].map({"left": 0, "right": 1, "tie": 2})

    def each(p):
        gap = x @ p[:3] + p[3]
        logs = special.log_softmax([gap / 2, -gap / 2, np.full(600, p[4])], axis=0)
        return logs[outcome, np.arange(600)]

    best = optimize.minimize(lambda p: -each(p).sum(), np.zeros(5), jac="3-point", tol=1e-9)
    matrix = np.linalg.inv(-approx_hess(best.x, lambda p: each(p).sum()))
    if cluster:
        sums = pd.DataFrame(approx_fprime(best.x, each, centered=True)).groupby(table["who"]).sum()
        matrix = matrix @ (sums.T @ sums).to_numpy() @ matrix
    part = nr.rank(data, ties="davidson", position_bias=True, cluster=cluster).group()
    found = [*(part.difference(str(i), "0") for i in (1, 2, 3)), part.position_bias]
    tie = part.tie_parameter
    assert_allclose([*(g.estimate for g in found), np.log(tie.estimate)], best.x, atol=1e-6)
    assert_allclose([*(g.se for g in found), tie.se / tie.estimate], np.diag(matrix) ** 0.5, 1e-4)
    assert part.log_likelihood == pytest.approx(-best.fun)
    wins = part.win_probability("1", "0"), part.win_probability("0", "1")
    assert (1 - sum(wins)) / np.sqrt(np.prod(wins)) == pytest.approx(tie.estimate)


def test_sampling_weights_give_sandwich_errors_whatever_their_scale(tournament):
    weights = np.random.default_rng(0).uniform(0.2, 3, 400)
    table, data = tournament(4, 400, weights=1000 * weights)
    y, x = (table["winner"] == "left").to_numpy(float), design(table, 4)[:, 1:]
    peer = sm.GLM(y, x, sm.families.Binomial(), var_weights=weights).fit(cov_type="HC0")
    gap = nr.rank(data).difference("2", "0")
    assert (gap.estimate, gap.se) == pytest.approx((peer.params[1], peer.bse[1]), rel=1e-6)


def test_a_count_equals_repetition_in_clusters_too(tournament):
    counts = np.random.default_rng(0).integers(0, 4, 300)
    table, counted = tournament(5, 300, ties=0.2, counts=counts)
    rows = table.loc[table.index.repeat(counts)]
    repeated = nr.Comparisons.from_duels(rows.left, rows.right, rows.winner, metadata=rows[["who"]])
    for cluster in (None, "who"):
        tables = (nr.rank(data, cluster=cluster).table for data in (counted, repeated))
        pd.testing.assert_frame_equal(*tables)


def test_pairs_from_a_ranking_are_one_cluster():
    orders = np.argsort(np.random.default_rng(0).gumbel(size=(60, 4)) + np.arange(4) / 2, axis=1)
    rankings = nr.Rankings.from_orderings(orders)
    table = nr.Comparisons.from_rankings(rankings).to_frame()
    flat = nr.Comparisons.from_pairs(table.winner, table.loser, metadata=table[["ranking"]])
    pd.testing.assert_frame_equal(nr.rank(rankings).table, nr.rank(flat, cluster="ranking").table)
    assert (nr.rank(rankings).table["se"] > nr.rank(flat, cluster="none").table["se"]).all()


@pytest.mark.parametrize(
    ("ties", "n", "leaders"),
    [
        ("half", 8931, {"GPT 4": 0.9909, "Platypus-2 Instruct (70B)": 0.6473, "command": 0.6342}),
        ("drop", 5460, {"GPT 4": 1.2551, "ReMM SLERP L2 13B": 1.1098}),
    ],
)
def test_the_leaders_of_a_real_arena(shared, ties, n, leaders):
    result = nr.rank(shared / "inputs/files/llmfao.csv", ties=ties)
    top = result.table.set_index("item")["score"].head(len(leaders))
    assert (top.to_dict(), result.group().n) == (pytest.approx(leaders, abs=5e-5), n)
    assert not any("--cluster" in warning for warning in result.warnings)


def test_scales_are_transformations_with_delta_method_errors(tournament, by_code):
    table, data = tournament(4, 300)
    log, elo, share = (nr.rank(data, scale=scale) for scale in ("log", "elo", "probability"))
    assert_allclose(by_code(elo, "lower"), 1000 + 400 * by_code(log, "lower") / np.log(10))
    gap = elo.difference("0", "1").estimate
    assert 1 / (1 + 10 ** (-gap / 400)) == pytest.approx(log.win_probability("0", "1"))
    peer = sm.Logit((table["winner"] == "left").to_numpy(), design(table, 4)[:, 1:]).fit(disp=0)
    slopes = approx_fprime(peer.params, lambda p: special.softmax(np.append(0, p)), centered=True)
    assert_allclose(by_code(share), special.softmax(by_code(log)))
    assert_allclose(
        by_code(share, "se"), np.diag(slopes @ peer.cov_params() @ slopes.T) ** 0.5, 1e-6
    )
    assert ((by_code(share, "lower") > 0) & (by_code(share, "lower") < by_code(share))).all()


@pytest.mark.parametrize(
    "options",
    [{}, {"cluster": "who", "prior_sd": 1.0}, {"ties": "davidson", "position_bias": True}],
)
def test_sparse_solves_give_the_dense_errors(tournament, monkeypatch, options):
    data = tournament(30, 2000, ties=0.2)[1]
    dense = nr.rank(data, **options)
    for module in (covariance, score_table, selected):
        monkeypatch.setattr(module, "DENSE", 10)
    for problem in (BradleyTerry, FormulaProblem):
        monkeypatch.setattr(problem, "formed", 10)
    large = nr.rank(data, contrast=["3", "7"], **options)
    found, expected = (r.table.set_index("item")["se"] for r in (large, dense))
    assert sorted(found.dropna().index) == ["3", "7"]
    assert_allclose(found[["3", "7"]], expected[["3", "7"]], rtol=1e-8)
    assert large.difference("1", "2").se == pytest.approx(dense.difference("1", "2").se, rel=1e-8)
    assert "--contrast" in large.warnings[-1]


@pytest.mark.parametrize("method", ["bradley-terry", "rank-centrality"])
@pytest.mark.parametrize("k", [400, 2500])
def test_a_long_ladder_has_its_closed_form(by_code, method, k):
    counts = np.random.default_rng(0).integers(2, 6, (2, k - 1))
    lower, upper = np.arange(k - 1), np.arange(1, k)
    data = nr.Comparisons.from_pairs([*upper, *lower], [*lower, *upper], counts=counts.ravel())
    result = nr.rank(data, method, intervals=False)
    logs = by_code(result, "score" if method == "bradley-terry" else "log_score")
    assert_allclose(np.diff(logs), np.log(counts[0] / counts[1]), atol=1e-7)
    assert result.warnings == ()


def test_counts_of_very_different_sizes(wins):
    result = nr.rank(wins("ab ba bc cb cd dc", counts=[1e12, 1, 1, 2, 1e9, 3e9]))
    gaps = [result.difference(*pair) for pair in ("ab", "bc", "cd")]
    assert_allclose([gap.estimate for gap in gaps], np.log([1e12, 1 / 2, 1 / 3]), atol=1e-6)
    assert gaps[1].se == pytest.approx(np.sqrt(1.5), rel=1e-5)


@pytest.mark.parametrize(("n", "settled"), [(2000, {True}), (30, {True, False})])
@pytest.mark.parametrize("bias", [False, True])
def test_a_sample_is_refitted_to_its_own_maximum(tournament, n, settled, bias):
    data, rng, seen = tournament(5, n, ties=0.2)[1], np.random.default_rng(0), set()
    whole = BradleyTerry(Pairs.of(data, sided=bias), biased=bias)
    start, prior = maximum(whole).point, whole.prior(None)
    for _ in range(20):
        sample = whole.reweighted(1.0 * rng.poisson(whole.weights))
        seen.add((found := sample.search(prior, start, rng)) is not None)
        if found:
            assert_allclose(found.point, maximise(sample, prior).point, atol=1e-7)
    assert seen == settled


def test_no_interval_has_zero_width(wins):
    few = nr.rank(wins("ab ba ab ba", metadata={"who": [1, 1, 2, 2]}), cluster="who")
    assert few.difference("a", "b").se == pytest.approx(1.0)  # the model's own: sqrt(1/2 + 1/2)
    alike = nr.rank(wins("ab ba " * 30, metadata={"who": np.arange(60) // 2}), cluster="who")
    assert alike.table[["se", "lower", "upper"]].isna().all(axis=None)
    assert "vary too little" in alike.warnings[-1]
    assert alike.difference("a", "b").se is None
    alone = nr.rank(wins("ab ba ab", metadata={"who": [1, 1, 1]}), cluster="who", bootstrap=10)
    assert alone.table[["se", "rank_lower"]].isna().all(axis=None)
    assert "one cluster" in " ".join(alone.warnings)


def test_an_item_seen_by_one_judge_has_no_clustered_error(wins):
    data = wins("ab ba ab ab ab ba ba ac ca", metadata={"who": [1, 1, 2, 2, 3, 3, 3, 1, 1]})
    result = nr.rank(data, cluster="who")
    assert result.table.set_index("item")["se"].isna().to_dict() == {"a": 0, "b": 0, "c": 1}
    assert "Only one cluster compares 'c'" in " ".join(result.warnings)


@pytest.mark.parametrize(
    ("winner", "options"),
    [
        (["a", "a", "b"], {"position_bias": True}),  # a is always on the left
        (["a", "tie", "tie"], {"ties": "davidson"}),  # b never wins outright
    ],
)
def test_an_extension_that_the_strengths_can_mimic_needs_the_prior(winner, options):
    result = nr.rank(nr.Comparisons.from_duels(["a"] * 3, ["b"] * 3, winner), **options)
    assert result.prior_sd == result.spreads.set_index("term")["sd"]["item"]
    assert "can't tell" in result.warnings[0]
    assert result.table["se"].between(0.3, 2).all()


def test_extensions_without_a_finite_estimate_are_refused():
    with pytest.raises(nr.NoisyRankError, match="right side never wins"):
        nr.rank(nr.Comparisons.from_duels(["a", "b"], ["b", "a"], ["a", "b"]), position_bias=True)
    tied = nr.Comparisons.from_duels(["a"], ["b"], ["tie"])
    for ties in ("davidson", "drop"):
        with pytest.raises(nr.NoisyRankError, match="Every comparison is a tie"):
            nr.rank(tied, ties=ties)
