"""One likelihood, fitted by rank, fit and grammar fit, has the same errors and options."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import optimize, special, stats
from statsmodels.stats.sandwich_covariance import cov_cluster_2groups

import noisyrank as nr

ITEMS = np.array([*"abcd"])


@pytest.fixture(scope="module")
def duels():
    rng = np.random.default_rng(0)
    who, topic = rng.integers(40, size=1500), rng.integers(30, size=1500)
    shown = rng.permuted(np.tile(np.arange(4), (1500, 1)), axis=1)[:, :2]
    worth = np.arange(4) / 2 + rng.normal(0, 0.7, (40, 4))[who] + rng.normal(0, 0.7, (30, 4))[topic]
    values = np.take_along_axis(worth, shown, 1) + rng.gumbel(size=shown.shape)
    winner, loser = ITEMS[np.take_along_axis(shown, np.argsort(-values), 1)].T
    return pd.DataFrame({"winner": winner, "loser": loser, "who": who, "topic": topic})


def three_fits(duels, **options):
    pairs = duels[["winner", "loser"]]
    metadata = duels[["who", "topic"]]
    comparisons = nr.Comparisons.from_pairs(duels.winner, duels.loser, metadata=metadata)
    rankings = nr.Rankings.from_orderings(pairs, metadata=metadata, unranked="unknown")
    rows = pd.concat(
        metadata.assign(
            input=pairs.min(axis=1) + pairs.max(axis=1), candidate=pairs[side], frequency=n
        )
        for side, n in (("winner", 1), ("loser", 0))
    )
    for item in ITEMS:
        rows[item] = 1 * (rows["candidate"] != item)
    tableaux = nr.Tableaux.from_frame(rows, metadata=["who", "topic"])
    return (
        nr.rank(comparisons, **options).group(),
        nr.fit(rankings, "plackett-luce", **options),
        nr.grammar.fit(tableaux, signed=True, **options),
    )


def scores_of(fit):
    table = pd.DataFrame(fit.to_dict()["scores"])
    return table.set_index("item").sort_index()[["score", "se", "lower", "upper", "quasi_se"]]


@pytest.mark.parametrize("cluster", ["none", "who", "who,topic"])
def test_errors_are_those_of_logistic_regression(duels, cluster):
    design = 1.0 * (duels[["winner"]].to_numpy() == ITEMS) - (duels[["loser"]].to_numpy() == ITEMS)
    signs = np.resize([1, -1], len(duels))
    peer = sm.Logit(signs > 0, design[:, 1:] * signs[:, None]).fit(disp=0)
    both, by_who, _ = cov_cluster_2groups(peer, duels.who, duels.topic, use_correction=False)
    expected = {"none": peer.cov_params(), "who": by_who, "who,topic": both}[cluster]
    for fit in three_fits(duels, cluster=cluster, reference="a=5", contrast=["d", "b"], level=0.8):
        table = scores_of(fit)
        assert_allclose(table["score"], 5 + np.append(0, peer.params), atol=1e-5)
        assert_allclose(fit.covariance().loc[[*"bcd"], [*"bcd"]], expected, rtol=1e-4)
        assert_allclose(table["se"][1:], np.sqrt(np.diag(expected)), rtol=1e-4)
        reach = ((table["upper"] - table["score"]) / table["se"])[1:]
        assert_allclose(reach, stats.norm.ppf(0.9), rtol=1e-9 if cluster == "none" else 0.03)
        (gap,) = fit.to_dict()["differences"]
        assert gap["se"] == pytest.approx(np.sqrt([-1, 0, 1] @ expected @ [-1, 0, 1]), rel=1e-4)


def test_a_prior_and_a_bootstrap_are_the_same_in_each(duels):
    first, *others = three_fits(duels, prior_sd=0.1, reference="a", bootstrap=200, contrast=[*"bc"])
    free = nr.rank(duels[["winner", "loser"]], reference="a").group()
    assert scores_of(first)["score"].max() < 0.9 * scores_of(free)["score"].max()
    for fit in others:
        assert_allclose(scores_of(fit).astype(float), scores_of(first).astype(float), atol=1e-5)
        chances = (own.differences["chance_ahead"][0] for own in (fit, first))
        assert next(chances) == pytest.approx(next(chances), abs=0.05)


def test_quasi_errors_minimise_their_criterion(duels):
    fit = three_fits(duels[:200], cluster="who")[0]
    i, j = np.triu_indices(4, 1)
    logs = np.log([fit.difference(ITEMS[a], ITEMS[b]).se ** 2 for a, b in zip(i, j, strict=True)])
    best = optimize.least_squares(
        lambda q: np.log(q[i] + q[j]) - logs, np.ones(4) / 9, bounds=(0, 9), xtol=1e-14
    )
    assert_allclose(scores_of(fit)["quasi_se"], np.sqrt(best.x), rtol=1e-4)


def test_the_published_contrast_of_salad_dressings(shared, cli):
    arguments = "--model", "plackett-luce", "--contrast", "B", "--contrast", "A", "--json"
    (gap,) = cli("fit", shared / "choices/salad.csv", *arguments).json["differences"]
    assert (gap["difference"], gap["se"]) == pytest.approx((2.7299, 0.4481), abs=5e-5)


def test_a_model_without_scores_gives_the_log_odds_of_coming_first():
    data = nr.Rankings.from_orderings([[*"ab"], [*"ba"]], counts=[70, 30])
    for model in ("mallows", "isr"):
        fit = nr.fit(data, model, reference="b")
        gap = fit.difference("a", "b")
        assert (gap.estimate, gap.se) == pytest.approx(
            (np.log(7 / 3), (1 / 70 + 1 / 30) ** 0.5), 1e-4
        )
        assert fit.scores["score"].tolist() == pytest.approx([gap.estimate, 0])


def test_the_chance_of_being_first_follows_from_the_gap():
    result = nr.rank(nr.Comparisons.from_pairs([*"ab"], [*"ba"], counts=[28, 22]))
    gap = result.difference("a", "b")
    assert result.table["first_chance"][0] == pytest.approx(
        special.ndtr(gap.estimate / gap.se), abs=0.01
    )
    assert result.table["count"].tolist() == [50, 50]


@pytest.mark.parametrize("judges", [6, 40])
def test_an_item_whose_votes_all_tie_keeps_the_model_s_own_error(duels, judges):
    ties = {"left": "new", "right": np.resize(ITEMS, judges), "winner": "tie", "who": range(judges)}
    table = pd.concat([duels.assign(left=duels.winner, right=duels.loser), pd.DataFrame(ties)])
    data = nr.Comparisons.from_duels(table.left, table.right, table.winner, metadata=table[["who"]])
    plain, clustered = nr.rank(data), nr.rank(data, cluster="who")
    errors = [own.table.set_index("item")["se"]["new"] for own in (plain, clustered)]
    assert errors[1] == pytest.approx(errors[0])
    assert clustered.difference("new", "a").se >= plain.difference("new", "a").se - 1e-12


def test_a_thin_item_has_the_widest_interval(shared):
    table = nr.rank(shared / "faults/thin-item.csv", cluster="judge", scale="elo").table
    errors = table.set_index("item")["se"]
    assert (errors.idxmax(), errors.max()) == ("NEW", pytest.approx(95, abs=0.6))


@pytest.mark.parametrize("unranked", ["below", "unknown"])
def test_the_analytic_information_of_plackett_luce(unranked):
    from oracles import censored, random_model

    from noisyrank.inference.problem import Problem
    from noisyrank.rankings.problem import RankingProblem
    from noisyrank.rankings.rows import Rows

    model = random_model("plackett-luce", 7)
    problem = RankingProblem(
        model, Rows.of(censored(model.sample(200, rng=0), 0, unranked, ties=True))
    )
    x = model.vector
    assert_allclose(problem.information(x), Problem.information(problem, x), atol=1e-5)
    assert problem.analytic
    assert_allclose(problem.scores(x).toarray(), Problem.scores(problem, x), atol=1e-7)


@pytest.mark.parametrize(
    ("command", "flag"), [("fit", "--bootstrap"), ("test", "--replicates"), ("rank", "--bootstrap")]
)
def test_an_absurd_number_of_replicates_is_refused(cli, tmp_path, command, flag):
    (file := tmp_path / "r.txt").write_text("a>b>c * 9\nc>b>a * 4\n")
    model = ["--model", "mallows"] * (command == "fit")
    outcome = cli(command, file, *model, flag, 10**12)
    assert (outcome.status, f"too many for {flag}" in outcome.err) == (2, True)


def test_errors_name_keywords_in_python_and_flags_on_the_command_line(cli, tmp_path):
    (file := tmp_path / "r.txt").write_text("a>b>c * 9\nc>b>a * 4\n")
    with pytest.raises(nr.NoisyRankError, match=r"^prior_sd must be"):
        nr.fit(file, "mallows", prior_sd=-1)
    assert (
        "Error: --prior-sd must be" in cli("fit", file, "--model", "mallows", "--prior-sd", -1).err
    )
