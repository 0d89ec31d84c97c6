"""Ranking models with a formula, against enumeration, against groups, and on known effects."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special

import noisyrank as nr
from noisyrank.api.features import ranker_table
from noisyrank.features.problem import feature_task
from noisyrank.inference.problem import derivatives
from noisyrank.rankings import row_wise
from noisyrank.rankings.options import ModelOptions

pytestmark = pytest.mark.filterwarnings("ignore::noisyrank.NoisyRankWarning")
ITEMS = list("abcd")
ORDERS = list(itertools.permutations(ITEMS))


def people(n, seed=0, slope=1.0):
    """Age lifts a and sinks d. Shoe size and region do nothing."""
    rng = np.random.default_rng(seed)
    age = rng.normal(size=n)
    utility = (
        [0.6, 0.2, -0.2, -0.6] + slope * np.outer(age, [1, 0, 0, -1]) + rng.gumbel(size=(n, 4))
    )
    ranks = pd.DataFrame((-utility).argsort().argsort() + 1.0, columns=ITEMS)
    return ranks.assign(
        age=40 + 10 * age, shoe=rng.normal(42, 2, n), region=rng.choice(["n", "s", "w"], n)
    )


def rankings(table, kind="complete"):
    ranks = table[ITEMS].copy()
    if kind == "top":
        ranks[1::2] = ranks.where(ranks <= 2)[1::2]
    elif kind == "subset":
        ranks = ranks.mask(np.arange(len(ranks))[:, None] % 5 == np.arange(4))
    elif kind == "tied":
        ranks[::2] = ranks.replace(3.0, 2.0)[::2]
    unranked = "below" if kind == "top" else "unknown"
    return nr.Rankings.from_ranks(ranks, metadata=table.drop(columns=ITEMS), unranked=unranked)


def agreeing(ranks, below):
    """Return the orders that a row of ranks allows."""
    known = (ranks.fillna(9) if below else ranks.dropna()).to_dict()
    return [o for o in ORDERS if (seen := [known[i] for i in o if i in known]) == sorted(seen)]


@pytest.mark.parametrize(
    ("model", "kind"),
    [
        *(("gcns-insertion", kind) for kind in ("complete", "top", "subset", "tied")),
        *(("plackett-luce", kind) for kind in ("top", "subset", "tied")),
        ("affinity", "top"),
        ("babington-smith", "subset"),
        ("mallows", "tied"),
        ("cns-quick", "top"),
        ("isr", "complete"),
        ("contextual", "complete"),
        ("generalized-isr", "top"),
    ],
)
def test_the_likelihood_and_its_derivatives_agree_with_enumeration(model, kind):
    data = rankings(people(6), kind)
    options = ModelOptions(formula="age").for_model(model)
    problem = feature_task(ranker_table(data, ["age"], "none"), options).problem
    x = problem.layout.centred(np.random.default_rng(0).normal(0, 0.7, problem.layout.size))
    total, ranks = 0.0, data.to_ranks()
    for (row,), member in problem.distribution(x).members(problem.features):
        nearest = np.argsort(data.column("age").to_numpy())
        source = nearest[
            np.argsort(problem.features[:, 0] * problem.design.mixing[0, 0]).argsort()[row]
        ]
        possible = agreeing(ranks.iloc[source], kind == "top")
        total += special.logsumexp(member.logpmf(possible))
    value, gradient = problem.objective(x)
    assert value == pytest.approx(total, abs=1e-6)
    np.testing.assert_allclose(problem.scores(x), derivatives(problem.logs, x), atol=1e-5)
    np.testing.assert_allclose(gradient, problem.weights @ problem.scores(x), atol=1e-5)
    second = derivatives(lambda point: -problem.objective(point)[1], x)
    np.testing.assert_allclose(problem.information(x), second, atol=1e-4)


def test_the_maximum_and_its_errors_are_those_of_a_plain_regression():
    table = people(150)
    fit = nr.fit(rankings(table), "babington-smith", formula="age", ridge=0)
    pairs = list(itertools.combinations(ITEMS, 2))
    signs = np.array([[np.sign(o.index(j) - o.index(i)) / 2 for i, j in pairs] for o in ORDERS])
    seen = np.column_stack([np.sign(table[j] - table[i]) / 2 for i, j in pairs])
    features = np.column_stack([np.ones(150), table["age"] / 10 - 4])

    def loss(x):
        thetas = features @ x.reshape(2, 6)
        return special.logsumexp(thetas @ signs.T, axis=1).sum() - (seen * thetas).sum()

    best = optimize.minimize(loss, np.zeros(12))
    assert fit.log_likelihood == pytest.approx(-best.fun, abs=1e-6)
    assert fit.n_parameters == 12
    mean_of_a = np.array([0] * 6 + [1, 1, 1, 0, 0, 0]) / 4 / 10
    bends = derivatives(
        lambda x: derivatives(lambda y: np.array([loss(y)]), x, 1e-3)[0], best.x, 1e-3
    )
    row = fit.coefficients.iloc[0]
    assert (row["item"], row["estimate"]) == ("a", pytest.approx(mean_of_a @ best.x, rel=1e-3))
    assert row["se"] ** 2 == pytest.approx(mean_of_a @ np.linalg.solve(bends, mean_of_a), rel=1e-3)


@pytest.mark.parametrize(
    "model", ["plackett-luce", "babington-smith", "gcns-insertion", "affinity"]
)
def test_one_category_without_a_penalty_is_a_fit_for_each_group(model):
    data = rankings(people(300, slope=0), "top")
    fit, groups = (
        nr.fit(data, model, formula="region", ridge=0),
        nr.fit(data, model, by="region", ridge=0),
    )
    each = groups.groups.values()
    assert fit.log_likelihood == pytest.approx(sum(one.log_likelihood for one in each), abs=1e-5)
    assert fit.n_parameters == sum(one.n_parameters for one in each)


def test_a_dear_information_gives_the_same_fit(monkeypatch):
    data = rankings(people(200))
    quick = nr.fit(data, "gcns-insertion", formula="I(age > 40)")
    monkeypatch.setattr(row_wise, "_QUICK", 0)
    dear = nr.fit(data, "gcns-insertion", formula="I(age > 40)")
    assert quick.problem.newton > dear.problem.newton
    errors = quick.coefficients["se"]
    assert (abs(dear.coefficients["estimate"] - quick.coefficients["estimate"]) < errors / 4).all()


def test_no_terms_is_the_plain_fit():
    data = rankings(people(40))
    assert nr.fit(data, "gcns-quick", formula="1").to_dict() == nr.fit(data, "gcns-quick").to_dict()


def test_it_says_what_matters_whatever_the_units_and_names():
    table, formula = people(200), "age * region + shoe"
    fit = nr.fit(rankings(table), "gcns-insertion", formula=formula)
    assert fit.findings == [
        "age matters. A higher age moves 'a' up; moves 'd' down.",
        "Given the other terms, no effect is clear for 'region', 'age:region', 'shoe'.",
    ]
    moved = table.assign(age=1e5 + 365 * table["age"], region=table["region"].replace("n", "z"))
    other = nr.fit(rankings(moved), "gcns-insertion", formula=formula)
    assert other.log_likelihood == pytest.approx(fit.log_likelihood, abs=1e-4)


def test_the_careful_decide_the_centre():
    careful = nr.Mallows(ITEMS, 3.0).sample(50, rng=0).to_ranks()
    careless = nr.Mallows(list("bacd"), 0.5).sample(300, rng=1).to_ranks()
    table = pd.concat([careful.assign(trained=1), careless.assign(trained=0)], ignore_index=True)
    assert nr.fit(rankings(table), "mallows").consensus == list("bacd")
    fit = nr.fit(rankings(table), "mallows", formula="trained")
    assert fit.consensus == ITEMS
    assert fit.findings == ["trained matters. A higher trained goes with more careful sorting."]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"formula": "item:age"}, "rank --formula"),
        ({"formula": "random(age, region)"}, "rank --formula"),
        ({"formula": "I(0 * age)"}, "same for everyone"),
        ({"formula": "height"}, "height"),
        ({"formula": "age", "by": "region"}, "by can't be used"),
    ],
)
def test_bad_formulas_are_refused(options, message):
    with pytest.raises(nr.NoisyRankError, match=message):
        nr.fit(rankings(people(20)), "gcns-quick", **options)


def test_too_many_items_name_the_models_that_can_do_it():
    rng = np.random.default_rng(0)
    data = nr.Rankings.from_ranks(
        rng.random((300, 11)), items=range(11), metadata={"x": rng.random(300)}
    )
    with pytest.raises(nr.NoisyRankError, match=r"300 distinct rows.*plackett-luce, mallows"):
        nr.fit(data, "gcns-insertion", formula="x")


def test_compare_holds_out_and_gives_tau():
    result = nr.compare(
        rankings(people(120, slope=2)), "plackett-luce,mallows", formula="age", splits=2
    )
    best, worst = result.table.to_dict("records")
    assert (result.criterion, best["model"]) == ("held_out_log_likelihood", "plackett-luce")
    assert 1 > best["kendall_tau"] > worst["kendall_tau"] + 0.2
    choices = nr.compare(rankings(people(60)), formula=["item", "item + item:age"])
    assert "kendall_tau" not in choices.table


def test_the_estimator_works_with_scikit_learn():
    selection = pytest.importorskip("sklearn.model_selection")
    from scipy.stats import kendalltau
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    table = people(90, slope=3)
    features, ranks = table[["age", "shoe"]], table[ITEMS].to_numpy()
    pipeline = make_pipeline(StandardScaler(), nr.LabelRanker())
    assert selection.cross_val_score(pipeline, features, ranks, cv=2).min() > 0.5
    predicted = pipeline.fit(features, ranks).predict(features)
    taus = [kendalltau(*pair).statistic for pair in zip(predicted, ranks, strict=True)]
    assert pipeline.score(features, ranks) == pytest.approx(np.mean(taus))


@pytest.mark.parametrize("size", [2, 3, 4, 5, 6])
def test_the_dimensions_are_the_ranks_of_the_enumerated_statistics(size):
    items, pairs = tuple("abcdef"[:size]), math.comb(size, 2)
    places = np.array(list(itertools.permutations(range(size))))
    first, second = np.triu_indices(size, 1)

    def rank(statistics):
        return np.linalg.matrix_rank(statistics - statistics.mean(axis=0), 1e-9)

    for name in (
        "babington-smith",
        "affinity",
        *(f"gcns-{s}" for s in ("insertion", "quick", "merge", "heap")),
    ):
        model = ModelOptions().for_model(name).model.uniform(items)
        weights = np.triu(model.position_weights.matrix, 1)
        ahead, behind = (
            weights[places[:, i], places[:, j]] for i, j in [(first, second), (second, first)]
        )
        whole, differences = rank(np.hstack([ahead, behind])), rank(ahead - behind)
        assert differences == pairs
        assert model.n_parameters == (whole if name == "affinity" else differences)
        assert whole == (pairs if name == "babington-smith" else 2 * pairs - 1)
        if name.startswith("gcns"):
            centred = ModelOptions().for_model(name[1:]).model.uniform(items)
            assert centred.n_parameters == rank(behind.sum(axis=1, keepdims=True)) == 1


def test_the_columns_of_the_formula_are_not_taken_for_items(cli, shared):
    iris, words = shared / "features" / "iris.csv", ("--formula", "A1 + A2 + A3 + A4", "--json")
    found = cli("fit", iris, "--model", "plackett-luce", *words).json
    told = nr.fit(iris, "plackett-luce", formula=words[1], columns="L1..L3")
    assert found["items"] == ["L1", "L2", "L3"]
    assert found["log_likelihood"] == pytest.approx(told.log_likelihood)
    assert cli("compare", iris, "--models", "mallows", "--splits", 2, *words).json["best"]
