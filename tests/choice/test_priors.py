"""Learned priors, against a dense computation of the evidence."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special

import noisyrank as nr
from noisyrank.choice.formula_problem import FormulaProblem
from noisyrank.choice.rules import RULES

NAMES = np.array([f"i{n:02}" for n in range(12)])


def answers(rng, truth, left, right):
    won = rng.logistic(size=len(left)) < truth[left] - truth[right]
    columns = {"left": NAMES[left], "right": NAMES[right]}
    return pd.DataFrame(columns | {"winner": np.where(won, "left", "right")})


def random_duels(seed, n):
    rng = np.random.default_rng(seed)
    left = rng.integers(12, size=n)
    return answers(rng, rng.normal(size=12), left, (left + rng.integers(1, 12, size=n)) % 12)


def dense_fit(frame):
    """Return the sd with the highest Laplace evidence times ``sd exp(-sd / 2)``, and its mode."""
    sides = [frame[side].to_numpy()[:, None] == NAMES for side in ("left", "right")]
    design = (1.0 * sides[0] - sides[1]) * np.where(frame.winner == "left", 1, -1)[:, None]

    def mode(sd):
        x = np.zeros(12)
        for _ in range(30):
            p = special.expit(design @ x)
            matrix = design.T * (p * (1 - p)) @ design + np.eye(12) / sd**2
            x = x + np.linalg.solve(matrix, design.T @ (1 - p) - x / sd**2)
        value = special.log_expit(design @ x).sum() - x @ x / (2 * sd**2) - 12 * np.log(sd)
        return value - np.linalg.slogdet(matrix)[1] / 2 + np.log(sd) - sd / 2, x

    sd = optimize.minimize_scalar(lambda s: -mode(s)[0], bounds=(0.05, 9), method="bounded").x
    return sd, mode(sd)[1]


@pytest.mark.parametrize("options", [{"prior_sd": "auto"}, {"formula": "random(item)"}])
@pytest.mark.parametrize("seed", range(3))
def test_the_spread_has_the_highest_evidence(seed, options):
    frame = random_duels(seed, 150)
    result, (sd, mode) = nr.rank(frame, **options), dense_fit(frame)
    (spread,) = result.spreads.to_dict("records")
    assert spread["sd"] == pytest.approx(sd, rel=0.01)
    assert spread["lower"] < sd < spread["upper"]
    assert_allclose(result.table.sort_values("item")["score"], mode, atol=0.01)


def test_iterative_solves_learn_the_same_spread(monkeypatch):
    frame = random_duels(0, 150)
    monkeypatch.setattr(FormulaProblem, "formed", 5)
    monkeypatch.setattr("noisyrank.inference.solvers._PROBED", 12 * 20)  # as for 300 items
    found = nr.rank(frame, formula="random(item)").spreads["sd"][0]
    assert found == pytest.approx(dense_fit(frame)[0], rel=0.02)


def test_plain_maximum_likelihood_stands_on_random_pairs():
    frame = random_duels(0, 600)
    assert nr.rank(frame).prior_sd is None
    assert nr.rank(frame).table.equals(nr.rank(frame, prior_sd="none").table)


def test_chosen_pairs_get_the_prior_in_any_order_of_rows():
    rng, frame = np.random.default_rng(0), None
    truth = rng.normal(size=12)
    for _ in range(15):
        pairs = nr.suggest(frame, 20, items=NAMES, rng=rng).pairs
        frame = pd.concat([frame, answers(rng, truth, *np.searchsorted(NAMES, pairs).T)])
    result, shuffled = nr.rank(frame), nr.rank(frame.sample(frac=1, random_state=0))
    assert result.prior_sd == pytest.approx(dense_fit(frame)[0], rel=0.01)
    pd.testing.assert_frame_equal(result.table, shuffled.table)
    assert nr.rank(frame, prior_sd="none").prior_sd is None


def test_a_design_that_repeats_neighbours_is_not_taken_for_chosen_pairs():
    left = np.arange(11).repeat(30)
    frame = answers(np.random.default_rng(0), np.arange(12) / 2, left, left + 1)
    assert nr.rank(frame).prior_sd is None


def test_two_wins_do_not_make_a_sure_leader():
    lucky = pd.DataFrame({"left": "new", "right": NAMES[:2], "winner": "left"})
    result = nr.rank(pd.concat([random_duels(0, 600), lucky]), bootstrap=1000)
    new = result.table.set_index("item").loc["new"]
    assert new["first_chance"] < 0.5
    assert new["rank_upper"] >= 7


def test_a_spread_of_zero_is_reported_as_that():
    frame = random_duels(0, 600).assign(room=np.arange(600) % 30)
    result = nr.rank(frame, formula="item + random(left, room)")
    assert result.spreads["lower"][0] == 0
    assert "can't tell that of 'random(left, room)' from 0" in " ".join(str(result).split())


@pytest.mark.parametrize("method", [name for name in RULES if name not in ("graded", "margin")])
def test_random_item_works_with_everything(method, tmp_path):
    rng = np.random.default_rng(0)
    shown = rng.random((80, 6)).argsort(axis=1)[:, :3]
    orders = np.take_along_axis(shown, (rng.gumbel(size=(80, 3)) + shown / 2).argsort(axis=1), 1)
    data = nr.Rankings.from_orderings(NAMES[orders[:, ::-1]], unranked="unknown")
    plain = nr.rank(data, method, formula="item").table
    result = nr.rank(data, method, formula="random(item)", bootstrap=200)
    assert result.table["item"][0] == "i05"
    assert 0.5 < result.table["score"].std() / plain["score"].std() < 1
    assert result.chance_ahead("i05", "i00") > 0.99
    nr.save(result, tmp_path / "model.json")
    asked = {"left": ["new", "i05"], "right": ["other", "new"]}
    chances = nr.predict(tmp_path / "model.json", asked).table["probability"]
    assert chances[0] == pytest.approx(0.5) and 0.6 < chances[2] < 0.9
    contest = nr.compare(data, method, formula=["item", "random(item)"], splits=3)
    assert contest.table["held_out_log_likelihood"].notna().sum() == 2


def test_random_item_has_a_posterior_and_features_beside_it():
    frame = random_duels(0, 300)
    mode, sampled = (nr.rank(frame, formula="random(item)", posterior=n) for n in (0, 1000))
    assert_allclose(sampled.table["score"], mode.table["score"], atol=0.1)
    assert_allclose(sampled.table["se"], mode.table["se"], rtol=0.15)
    prices = mode.table[["item"]].assign(price=-mode.table["score"].round())
    both = nr.rank(frame, formula="price + random(item)", item_table=prices)
    assert both.coefficients["upper"][0] < 0
    assert both.spreads["sd"][0] < mode.spreads["sd"][0] / 2
    assert_allclose(*(r.table.sort_values("item")["score"] for r in (both, mode)), atol=0.5)


def test_bic_counts_what_a_prior_leaves_and_what_clusters_repeat():
    frame = random_duels(0, 300).assign(judge=np.arange(300))
    free, tight = nr.rank(frame).group(), nr.rank(frame, prior_sd=1e-4).group()
    assert free.bic == pytest.approx(11 * np.log(300) - 2 * free.log_likelihood)
    assert tight.bic == pytest.approx(600 * np.log(2), abs=0.01)
    copied = nr.rank(pd.concat([frame] * 5)).group()
    charge = (copied.bic + 2 * copied.log_likelihood) / 5
    assert charge == pytest.approx(11 * np.log(300), rel=0.1)
