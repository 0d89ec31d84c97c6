"""Shares of a market, averaged over people, and the hit rate."""

import numpy as np
import pandas as pd
import pytest
from scipy import special

import noisyrank as nr
from noisyrank.inference.problem import derivatives

FORMULA = "brand + milk + price"
PRODUCTS = pd.DataFrame(
    {
        "product": ["a", "b", "c"],
        "brand": ["Bolt", "Acme", "Cora"],
        "milk": ["steam wand", "no frother", "steam wand"],
        "price": [150, 100, 250],
    }
)
DESIGN = np.array([[1, 0, 1, 150], [0, 0, 0, 100], [0, 1, 1, 250]])


@pytest.fixture(scope="module")
def survey():
    return nr.example("conjoint")


@pytest.fixture(scope="module")
def plain(survey):
    return nr.rank(survey, formula=FORMULA)


def check(result, estimates, shares):
    """Compare the predictions with a function of the parameters, and with the delta method."""
    x, matrix = estimates.values, estimates.matrix(estimates.basis)
    slopes = derivatives(lambda y: special.logit(shares(y)), x, 1e-7)
    reach = estimates.quantile * np.sqrt(np.diag(slopes @ matrix @ slopes.T))
    ends = special.expit(special.logit(shares(x)) + np.outer([0, -1, 1], reach))
    table = result.predict(PRODUCTS).table
    np.testing.assert_allclose(table[["probability", "lower", "upper"]].T, ends, atol=1e-3)


def test_the_shares_of_a_plain_logit(plain):
    check(plain, plain.group().estimates, lambda x: special.softmax(DESIGN @ x))


def test_the_shares_of_classes_are_their_weighted_average(survey, tmp_path):
    nr.save(nr.rank(survey, formula=FORMULA, components=2), tmp_path / "model.json")
    result = nr.load(tmp_path / "model.json")

    def shares(x):
        return special.softmax(DESIGN @ x[2:].reshape(2, 4).T, axis=0) @ special.softmax(x[:2])

    check(result, result.group().people.joint, shares)


def test_the_shares_of_a_mixed_logit_are_an_integral(survey, tmp_path):
    nr.save(nr.rank(survey, formula=f"{FORMULA} + random(price, person)"), tmp_path / "model.json")
    result, (nodes, weights) = (
        nr.load(tmp_path / "model.json"),
        np.polynomial.hermite_e.hermegauss(40),
    )
    joint = result.group().people.joint
    unit = result.spreads["sd"][0] / np.exp(joint.values[-1])

    def shares(x):
        utilities = (DESIGN @ x[:4])[:, None] + np.outer(DESIGN[:, 3], unit * np.exp(x[-1]) * nodes)
        return special.softmax(utilities, axis=0) @ weights / weights.sum()

    check(result, joint, shares)


@pytest.fixture(scope="module")
def halves(survey):
    """The early sets, the late ones, and their prediction if all people are alike."""
    early, late = survey.filter("set<=8"), survey.filter("set>8")
    return early, late, nr.rank(early, formula=FORMULA).predict(late)


@pytest.mark.parametrize(
    "options",
    [{"components": 2}, {"pool": True}, {"formula": f"{FORMULA} + random(price, person)"}],
)
def test_people_that_the_model_knows_are_predicted_better(halves, options):
    early, late, alike = halves
    result = nr.rank(early, **{"formula": FORMULA} | options)
    known = result.predict(late)
    assert known.log_likelihood > alike.log_likelihood + 10
    assert known.hit_rate > alike.hit_rate
    for table in (known.table, result.predict(PRODUCTS).table):
        assert (
            (table["lower"] < table["probability"]) & (table["probability"] < table["upper"])
        ).all()


def test_products_as_users_list_them(plain, tmp_path):
    shares = plain.predict(PRODUCTS).table["probability"].to_numpy()
    renamed = PRODUCTS.rename(columns={"product": "Our name", "price": "Price"})
    renamed.to_csv(tmp_path / "products.csv", sep=";", index=False)
    scenarios = pd.concat([PRODUCTS.assign(scenario="now"), PRODUCTS.assign(scenario="later")])
    numbered = PRODUCTS.drop(columns="product").assign(id=[1, 2, 3])
    for products in (
        PRODUCTS.drop(columns="product"),
        numbered,
        tmp_path / "products.csv",
        scenarios,
    ):
        np.testing.assert_allclose(plain.predict(products).table["probability"][:3], shares)
    assert list(plain.predict(scenarios).table["scenario"]) == ["now"] * 3 + ["later"] * 3
    twins = PRODUCTS.assign(brand="Acme", milk="no frother", price=[100, 100, 100])
    table = plain.predict(twins).table
    np.testing.assert_allclose(table[["probability", "lower", "upper"]], 1 / 3)
    with pytest.raises(nr.NoisyRankError, match="Zeta"):
        plain.predict(PRODUCTS.assign(brand=["Acme", "Bolt", "Zeta"]))


def test_the_hit_rate_counts_decided_duels():
    duels = pd.DataFrame({"left": "a", "right": "b", "winner": ["left"] * 7 + ["right"] * 3})
    result = nr.rank(duels)
    found = result.predict(duels.assign(winner=["left"] * 6 + ["right"] * 2 + ["tie"] * 2))
    assert found.to_dict()["hit_rate"] == pytest.approx(0.75)
    gap = result.difference("a", "b")
    first = found.table.iloc[0]
    assert [first["lower"], first["upper"]] == pytest.approx(
        special.expit([gap.lower, gap.upper]), 1e-4
    )
    assert result.predict(duels[["left", "right"]]).hit_rate is None
