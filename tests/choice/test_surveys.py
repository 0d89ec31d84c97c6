"""Part-worths, willingness to pay, the mixed logit and latent classes."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special

import noisyrank as nr
from noisyrank.examples import conjoint
from noisyrank.inference.problem import derivatives

FORMULA = "brand + milk + price"


@pytest.fixture(scope="module")
def survey():
    return conjoint.simulate()


@pytest.fixture(scope="module")
def plain(survey):
    return nr.rank(survey, formula=FORMULA, price="price")


@pytest.fixture(scope="module")
def classes(survey):
    return nr.rank(survey, formula=FORMULA, components=2, profile="age", price="price")


def purchases(people=80, each=6, slope=-1.0, spread=1.0, seed=0):
    """Return choices between two products, by people whose price coefficients are normal."""
    rng, shape = np.random.default_rng(seed), (people, each, 2)
    price, large = rng.uniform(0, 3, shape), rng.integers(2, size=shape)
    utility = rng.normal(slope, spread, (people, 1, 1)) * price + 0.7 * large
    utility += rng.gumbel(size=shape)
    person, task, option = np.indices(shape).reshape(3, -1)
    chosen = (utility == utility.max(axis=2, keepdims=True)).astype(int)
    columns = {"price": price, "large": large, "chosen": chosen}
    table = {"person": person, "set": task, "option": option}
    return pd.DataFrame(table | {name: values.ravel() for name, values in columns.items()})


def leads(frame):
    """Return the chosen product's price and size less the other's, by person and set."""
    signed = frame[["price", "large"]].mul(2 * frame["chosen"] - 1, axis=0).to_numpy()
    return signed.reshape(frame["person"].nunique(), -1, 2, 2).sum(axis=2)


def test_part_worths_are_the_coefficients_centred(plain):
    bolt, cora, wand, price = plain.coefficients["estimate"]
    brands, prices = np.array([0, bolt, cora]), price * np.array(conjoint.PRICES)
    worths = plain.part_worths
    assert list(worths["level"][:3]) == conjoint.LEVELS["brand"]
    expected = [*(brands - brands.mean()), -wand / 2, wand / 2, *(prices - prices.mean())]
    np.testing.assert_allclose(worths["estimate"], expected, atol=1e-12)
    assert worths["se"][3] == pytest.approx(plain.coefficients["se"][2] / 2)
    ranges = np.array([np.ptp(brands), abs(wand), np.ptp(prices)])
    np.testing.assert_allclose(plain.importance["share"], ranges / ranges.sum())


def test_a_curved_price_is_one_attribute_and_an_interaction_has_no_importance(survey):
    curved = nr.rank(survey, formula="milk + price + I(price**2) + I(price**3)").part_worths
    levels = nr.rank(survey, formula="milk + C(price)").part_worths
    np.testing.assert_allclose(curved["estimate"], levels["estimate"], atol=1e-6)
    crossed = nr.rank(survey, formula="brand * price + milk")
    assert set(crossed.part_worths["term"]) == {"milk"} and crossed.importance.empty


def test_a_smooth_price_is_shown_at_a_few_of_its_values():
    frame = purchases(spread=0)
    worths = nr.rank(frame, formula="smooth(price) + large").part_worths.query("term == 'price'")
    prices = worths["level"].astype(float)
    assert [len(prices), prices.min()] == pytest.approx([5, frame["price"].min()])
    np.testing.assert_allclose(worths["estimate"], prices.mean() - prices, atol=0.5)


def test_at_the_ends_of_a_payment_the_product_is_just_clearly_better_or_worse(plain):
    matrix, values = plain.covariance().to_numpy(), plain.coefficients["estimate"].to_numpy()
    for number, row in enumerate(plain.willingness_to_pay.itertuples()):
        assert row.estimate == pytest.approx(-values[number] / values[3])
        for end, sign in ((row.lower, 1), (row.upper, -1)):
            offer = np.eye(4)[number] + end * np.eye(4)[3]
            z = offer @ values / np.sqrt(offer @ matrix @ offer)
            assert z == pytest.approx(sign * plain.group().estimates.quantile)


def test_willingness_to_pay_is_unbounded_if_price_does_nothing():
    with pytest.warns(nr.NoisyRankWarning, match="unbounded"):
        result = nr.rank(purchases(slope=0, spread=0), formula="price + large", price="price")
    (row,) = result.to_dict()["groups"][0]["willingness_to_pay"]
    assert (row["term"], row["lower"], row["upper"]) == ("large", None, None)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"formula": FORMULA, "price": "brand"}, "needs a number"),
        ({"formula": FORMULA, "price": "cost"}, "cost"),
        ({"formula": "price + I(price**2)", "price": "price"}, "no single worth"),
        ({"price": "price"}, "add formula"),
        ({"formula": FORMULA, "profile": "age"}, "add components"),
        ({"formula": FORMULA, "components": 2, "pool": True}, "pool can"),
        ({"formula": FORMULA, "components": 61}, "Too few judges"),
        ({"formula": "price + random(price, person)", "components": 2}, "choose one"),
    ],
)
def test_what_cannot_be_answered_is_refused(survey, options, message):
    with pytest.raises(nr.NoisyRankError, match=message):
        nr.rank(survey, **options)


def test_percent_sums_to_100_for_each_person():
    data = nr.example("maxdiff").take(np.arange(300))
    pooled = nr.rank(data, pool=True, scale="percent").table
    np.testing.assert_allclose(pooled.groupby("group")["score"].sum(), 100)
    shares, percent = (nr.rank(data, scale=scale).table for scale in ("probability", "percent"))
    figures = ["score", "se", "lower", "upper"]
    np.testing.assert_allclose(percent[figures], 100 * shares[figures])


def test_the_mixed_logit_agrees_with_quadrature():
    frame = purchases()
    result = nr.rank(frame, formula="price + large + random(price, person)").group()
    (nodes, weights), gaps = np.polynomial.hermite_e.hermegauss(80), leads(frame)
    size = np.sqrt(np.mean(gaps[..., 0] ** 2))

    def terms(x):
        slopes = x[0] + np.exp(x[2]) * nodes
        chances = special.expit(gaps[..., :1] * slopes + x[1] * gaps[..., 1:])
        return chances.prod(axis=1) * weights / weights.sum(), slopes

    def logs(x):
        return np.log(terms(x)[0].sum(axis=1))

    def loss(x):
        return size * np.exp(x[2]) / 2 - x[2] - logs(x).sum()

    x = optimize.minimize(loss, np.zeros(3)).x
    found = [*result.coefficients["estimate"], np.log(result.spreads["sd"][0])]
    np.testing.assert_allclose(found, x, atol=0.03)
    assert result.log_likelihood == pytest.approx(logs(x).sum(), abs=0.2)
    assert result.n_parameters == 3
    bread = np.linalg.inv(derivatives(lambda y: derivatives(loss, y, 1e-4)[0], x, 1e-4))
    errors = np.linalg.norm(derivatives(logs, x) @ bread, axis=0)
    np.testing.assert_allclose(result.coefficients["se"], errors[:2], rtol=0.05)
    chances, slopes = terms(x)
    people = result.individuals.query("term == 'price'")
    np.testing.assert_allclose(people["estimate"], chances @ slopes / chances.sum(axis=1), atol=0.1)


def test_a_spread_of_nothing_is_not_told_from_0():
    formula = "price + large + random(price, person)"
    for seed in range(3):
        assert nr.rank(purchases(spread=0, seed=seed), formula=formula).spreads["lower"][0] == 0


def test_the_mixed_logit_of_electricity_matches_xlogit(shared):
    names = ["pf", "cl", "loc", "wk", "tod", "seas"]
    formula = " + ".join(f"{name} + random({name}, id)" for name in names)
    result = nr.rank(shared / "choices/electricity.csv", formula=formula).group()
    means = [-1.011, -0.235, 2.388, 1.669, -9.650, -9.861]
    np.testing.assert_allclose(result.coefficients["estimate"], means, rtol=0.07)
    spreads = [0.216, 0.412, 1.907, 1.247, 2.476, 1.555]
    np.testing.assert_allclose(result.spreads["sd"], spreads, rtol=0.2)
    assert result.log_likelihood == pytest.approx(-3880.9, abs=6)


def test_two_classes_are_recovered(classes):
    group = classes.to_dict()["groups"][0]
    truths = (conjoint.SAVERS, 0.6), (conjoint.ENTHUSIASTS, 0.4)
    for found, age, (truth, share) in zip(
        group["components"], group["profile"], truths, strict=True
    ):
        table = pd.DataFrame(found["coefficients"])
        values = [*truth["brand"][1:], truth["milk"][1], truth["price"]]
        assert (abs(table["estimate"] - values) < 3 * table["se"]).all()
        assert found["lower"] < share < found["upper"]
        assert age["lower"] < truth["age"] < age["upper"]
    assert group["n_parameters"] == 9


def test_classes_agree_with_the_likelihood_written_out():
    frame = purchases(120, 10, spread=2.0)
    result, gaps = nr.rank(frame, formula="price + large", components=2).group(), leads(frame)

    def logs(x):
        chances = special.expit(gaps @ x[1:].reshape(2, 2).T).prod(axis=1)
        return np.log(chances @ special.expit([x[0], -x[0]]))

    tables = pd.concat([part.coefficients for part in result.components])
    x = np.array([special.logit(result.shares["share"][1]), *tables["estimate"]])
    assert result.log_likelihood == pytest.approx(logs(x).sum())
    assert -optimize.minimize(lambda y: -logs(y).sum(), x).fun < result.log_likelihood + 1e-3
    bread = np.linalg.inv(derivatives(lambda y: derivatives(logs, y, 1e-4).sum(axis=0), x, 1e-4))
    errors = np.linalg.norm(derivatives(logs, x) @ bread, axis=0)
    np.testing.assert_allclose(tables["se"], errors[1:], rtol=0.02)
    frame["price"] *= 1e4
    in_cents = nr.rank(frame, formula="price + large", components=2).group()
    assert in_cents.log_likelihood == pytest.approx(result.log_likelihood, abs=1e-3)


def test_auto_finds_one_class_where_people_are_alike():
    with pytest.warns(nr.NoisyRankWarning, match="no better than one"):
        result = nr.rank(purchases(spread=0), formula="price + large", components="auto")
    assert not result.group().components


def test_classes_of_duels():
    rng, judge = np.random.default_rng(0), np.arange(60).repeat(20)
    left = rng.integers(4, size=len(judge))
    right = (left + rng.integers(1, 4, size=len(judge))) % 4
    won = rng.random(len(judge)) < special.ndtr(np.where(judge < 40, 0.5, -0.5) * (right - left))
    items = np.array(list("abcd"))
    columns = {"left": items[left], "right": items[right], "winner": np.where(won, "left", "right")}
    result = nr.rank(pd.DataFrame(columns | {"judge": judge}), "thurstone", components=2)
    assert ["".join(part.consensus) for part in result.group().components] == ["abcd", "dcba"]
    assert list(result.individuals["component"]) == [1] * 40 + [2] * 20
    with pytest.raises(nr.NoisyRankError, match="who answered"):
        nr.rank(pd.DataFrame(columns), components=2)


def test_classes_are_saved_whole(classes, tmp_path):
    nr.save(classes, tmp_path / "model.json")
    assert nr.load(tmp_path / "model.json").to_dict() == classes.to_dict()


def test_fit_points_to_rank_for_attributes(survey):
    with pytest.warns(nr.NoisyRankWarning, match=r"positions.*noisyrank rank.*--components"):
        nr.fit(survey, "plackett-luce")
