"""Formulas and priors that once gave wrong results, each with the right value."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

import noisyrank as nr
from noisyrank.inference import mcmc


def duels(seed, n=400, ties=0.0):
    rng = np.random.default_rng(seed)
    left = rng.integers(5, size=n)
    right = (left + rng.integers(1, 5, size=n)) % 5
    sizes, age = rng.normal(size=(2, n)), rng.normal(size=n)
    gaps = (left - right) * (0.3 + 0.1 * age) + 0.5 * (sizes[0] - sizes[1]) + 0.2
    winner = np.where(rng.logistic(size=n) < gaps, "left", "right")
    names = np.array([*"abcde"])
    columns = {"left": names[left], "right": names[right], "age": age}
    columns |= {"winner": np.where(rng.random(n) < ties, "tie", winner)}
    return pd.DataFrame(columns | {"left_size": sizes[0], "right_size": sizes[1]})


@pytest.mark.parametrize("seed", range(6))
def test_a_covariates_unit_and_origin_change_no_result(seed):
    frame, rng = duels(seed), np.random.default_rng(seed)
    unit, origin = 10.0 ** rng.integers(-6, 10), rng.uniform(-1e4, 1e4)
    moved = frame.assign(
        **{c: unit * (frame[c] + origin) for c in ("age", "left_size", "right_size")}
    )
    formula = "item + left + size + item:age + left:age"
    options = {"prior_sd": "auto"} if seed % 2 else {}
    before, after = (nr.rank(table, formula=formula, **options) for table in (frame, moved))
    assert_allclose(after.table[["score", "se"]], before.table[["score", "se"]], atol=1e-5)
    assert_allclose(after.coefficients["p_value"], before.coefficients["p_value"], atol=1e-5)
    assert_allclose(after.terms["statistic"], before.terms["statistic"], rtol=1e-4)


def test_billions_and_dates_have_their_tests(faults):
    path = faults / "big-covariate-and-date.csv"
    frame, formula = pd.read_csv(path), "item + views + left + left:day"
    small = frame.assign(left_views=frame.left_views / 1e9, right_views=frame.right_views / 1e9)
    expected = nr.rank(small.assign(day=frame.day - 20240100), formula=formula).coefficients
    assert_allclose(
        nr.rank(path, formula=formula).coefficients["p_value"], expected["p_value"], 1e-6
    )


def test_shares_are_at_the_prices_seen(faults):
    frame = pd.read_csv(faults / "share-and-price.csv")
    table = nr.rank(frame, formula="item + price").table.set_index("item")
    chosen = frame.groupby("alt")["choice"].mean()
    assert table["share"]["Premium"] == pytest.approx(chosen["Premium"], abs=0.02)


def test_levels_differ_from_their_average_and_not_from_the_first(faults):
    (differing,) = nr.rank(faults / "three-levels.csv", formula="level").terms["differing"]
    assert sorted(differing) == ["level[A]", "level[C]"]


@pytest.mark.parametrize(
    "square", ["price**2", "price^2", "price:price", "price * price", "(price)**2", "log(price)**2"]
)
def test_a_square_does_not_vanish(faults, square):
    with pytest.raises(nr.NoisyRankError, match=r"I\((log\()?price\)?\*\*2\)"):
        nr.rank(faults / "price-curve.csv", formula=f"price + {square}")


def test_the_square_as_it_is_written(faults):
    result = nr.rank(faults / "price-curve.csv", formula="price + I(price**2)")
    assert list(result.coefficients["estimate"]) == pytest.approx([1.092, -0.128], abs=5e-4)


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("*".join(f"x{i}" for i in range(15)), "too many terms"),
        ("*".join(f"(x{i} + y{i})" for i in range(9)), "too many terms"),
        ("item + exp(1000 * size)", "exp overflows"),
        ("item + (left | age)", r"random\(left, age\)"),
        ("item + (1 | age)", r"random\(item, age\)"),
    ],
)
def test_a_bad_formula_is_told_its_cause(formula, words):
    with pytest.raises(nr.NoisyRankError, match=words):
        nr.rank(duels(0), formula=formula)


def test_two_references_fix_the_scale(cli, faults):
    path = faults / "essays.csv"
    logs = nr.rank(path).table.set_index("item")["score"]
    line = "--reference e01.pdf=12 --reference e02.pdf=30 --json"
    scores = cli("rank", path, *line.split()).json["groups"][0]["scores"]
    expected = 12 + 18 * (logs - logs["e01.pdf"]) / (logs["e02.pdf"] - logs["e01.pdf"])
    assert {row["item"]: row["score"] for row in scores} == pytest.approx(expected.to_dict())
    with pytest.raises(nr.NoisyRankError, match="turn every score round"):
        nr.rank(path, reference=["e01.pdf=30", "e02.pdf=12"])


@pytest.mark.parametrize("name", ["none-blank.csv", "none-level-0.csv", "none-unmarked.csv"])
def test_none_of_these_gets_its_term_unasked(faults, name):
    result = nr.rank(faults / name, formula="brand + size + price")
    found = result.coefficients.set_index("term")["estimate"]
    if "level-0" in name:  # its first level is the small size, and the others' the large
        found["none"] -= found.filter(like="size").item()
    assert [found["none"], found["price"]] == pytest.approx([-2.292, -0.244], abs=5e-4)
    assert result.group().log_likelihood == pytest.approx(-1498.404, abs=5e-4)


def test_an_ordered_category_has_its_first_level_as_the_base():
    frame, levels = duels(0), ["young", "middle", "old"]
    frame["band"] = pd.cut(frame["age"], [-9, -0.5, 0.5, 9], labels=levels)
    for band in ("band", "C(band)"):
        terms = nr.rank(frame, formula=f"item + left + left:{band}").coefficients["term"]
        assert list(terms) == ["left", f"left:{band}[middle]", f"left:{band}[old]"]


def test_pooling_writes_each_persons_coefficients(cli, shared, tmp_path):
    path, out = shared / "choices/electricity.csv", tmp_path / "people.csv"
    assert cli("rank", path, "--formula", "pf + cl", "--pool", "--out", out).status == 0
    people = pd.read_csv(out).pivot(index="group", columns="term", values="estimate")
    assert people.shape == (361, 2)
    assert (people.std() > 0.05).all()


def test_a_posteriors_prior_follows_the_unit_of_price(faults, monkeypatch):
    monkeypatch.setattr(mcmc, "_CONVERGED", 1.1)  # the first attempt places the mean well enough
    monkeypatch.setattr(mcmc, "_ENOUGH", 50)
    frame = pd.read_csv(faults / "price-units.csv")
    result = nr.rank(frame, formula="brand + size + price + none", pool=True, posterior=400)
    assert result.coefficients.set_index("term")["estimate"]["price"] == pytest.approx(-30, abs=5)


def test_position_bias_is_the_term_left():
    arena = nr.example("arena")
    found = [
        nr.rank(arena, prior_sd=0.05, **options).group().position_bias.estimate
        for options in (
            {"position_bias": True},
            {"formula": "item + left"},
            {"formula": "left + item"},
        )
    ]
    assert found == pytest.approx([0.0669] * 3, abs=5e-5)


@pytest.mark.parametrize("formula", ["item", "item + size"])
def test_half_ties_have_the_errors_of_their_own_variance(formula):
    frame = duels(1, n=1500, ties=0.4)
    design = (pd.get_dummies(frame.left) * 1.0 - pd.get_dummies(frame.right)).drop(columns="a")
    if "size" in formula:
        design["size"] = frame.left_size - frame.right_size
    points = frame.winner.map({"left": 1, "tie": 0.5, "right": 0})
    peer = sm.GLM(points, design, sm.families.Binomial()).fit(cov_type="HC0", tol=1e-12)
    table = nr.rank(frame, formula=formula, reference="a").table.set_index("item")
    assert_allclose(table["se"][[*"bcde"]], peer.bse[[*"bcde"]], rtol=1e-6)


def test_few_judges_keep_the_plain_sandwich_and_get_wider_intervals(faults):
    oak = nr.rank(faults / "panel-wide.csv").table.set_index("item").loc["oak"]
    assert oak["se"] == pytest.approx(0.41, abs=0.005)
    assert (oak["upper"] - oak["score"]) / oak["se"] == pytest.approx(2.5706 * 1.2**0.5, abs=1e-3)
