"""One contract for every rule in the registry."""

import functools
import itertools

import numpy as np
import pandas as pd
import pytest

import noisyrank as nr
from noisyrank.choice.formula.alternatives import Alternatives
from noisyrank.choice.rules import RULES

pytestmark = pytest.mark.filterwarnings("ignore::noisyrank.NoisyRankWarning")
GRADES = ["A>>B", "A>B", "A=B", "B>A", "B>>A"]
FORMS = [(name, ties) for name, method in RULES.items() for ties in method.duels.ties]
OF_SETS = [name for name, method in RULES.items() if method.sets]


@functools.cache
def league(name, n=240):
    """Return matches with what the method reads: grades, or else scores."""
    rng = np.random.default_rng(1)
    left = rng.integers(4, size=n)
    right = (left + rng.integers(1, 4, size=n)) % 4
    margin = np.rint(0.5 * (left - right) + 0.3 + 1.5 * rng.standard_normal(n))
    names, judge = np.array(["Ash", "Elm", "Fir", "Oak"]), np.arange(n) % 6
    table = pd.DataFrame({"model_a": names[left], "model_b": names[right], "half": judge % 2})
    table["judge"] = judge
    if RULES[name].events == "grades":
        return table.assign(verdict=np.array(GRADES)[2 - margin.clip(-2, 2).astype(int)])
    return table.assign(score_a=margin.clip(0), score_b=(-margin).clip(0))


def bound(name, ties):
    """Return a rule as it is fitted to the league, and all the outcomes that it allows."""
    table = Alternatives(nr.read(league(name)), [])
    rule = RULES[name].duels.measured_on(table).suited_to(table, ties)
    outcomes = np.unique(rule.batches(table)[0].outcomes)
    if RULES[name].events == "margins":
        outcomes = np.arange(-400.0, 401)
    return rule, outcomes if rule.blocks else np.array([0.0, 1.0])


def differences(function, u):
    steps = 1e-5 * np.eye(u.shape[1])
    return np.stack([(function(u + h) - function(u - h)) / 2e-5 for h in steps], axis=-1)


def check_contract(rule, point, outcomes):
    """The information is a covariance of the slopes, on average over what the rule expects."""
    u = np.tile(point, (len(outcomes), 1))
    (logs, slopes), information = rule.evaluate(u, outcomes), rule.information(u, outcomes)
    assert slopes == pytest.approx(
        differences(lambda v: rule.evaluate(v, outcomes)[0], u), abs=1e-6
    )
    assert np.linalg.eigvalsh(information).min() > -1e-9
    bends = -differences(lambda v: rule.evaluate(v, outcomes)[1], u)
    return np.exp(logs), information, bends


@pytest.mark.parametrize(("name", "ties"), FORMS)
def test_a_rule_of_duels_meets_the_contract(name, ties):
    rule, outcomes = bound(name, ties)
    point = np.array([0.7, -0.4, 0.2])[: 1 + sum(map(len, rule.blocks))]
    chances, information, bends = check_contract(rule, point, outcomes)
    assert chances.sum() == pytest.approx(1)
    even = 0.0 if outcomes.min() < 0 else 0.5
    sides = [chances[outcomes > even].sum(), chances[outcomes < even].sum()]
    assert rule.first_chances(point[None])[0] == pytest.approx(sides)
    found, exact = (np.tensordot(chances, matrices, 1) for matrices in (information, bends))
    if RULES[name].events != "margins":
        assert information[:, 0] == pytest.approx(bends[:, 0], abs=1e-6)
        assert found == pytest.approx(exact, abs=1e-6)
    else:  # the far tails, where the true bend is negative, count as a little above 0
        near = np.abs(outcomes) <= 1
        assert information[near, 0] == pytest.approx(bends[near, 0], abs=1e-6)
        assert exact[0, 0] < found[0, 0] < 1.02 * exact[0, 0]


@pytest.mark.parametrize("name", OF_SETS)
def test_a_rule_of_sets_meets_the_contract(name):
    rule, point, places = RULES[name].sets, np.array([0.7, -0.4, 0.2]), np.int32([[0, 1, 2]])
    chances = {}
    for order in itertools.permutations(range(3)):
        (chances[order],), information, bends = check_contract(rule, point[[*order]], places)
        assert information == pytest.approx(bends, abs=1e-6)
    assert sum(chances.values()) == pytest.approx(1)
    firsts = [sum(p for order, p in chances.items() if order[0] == item) for item in range(3)]
    assert RULES[name].first_chances(point[None])[0] == pytest.approx(firsts)


@pytest.mark.parametrize(("name", "ties"), FORMS)
def test_a_saved_model_predicts_the_same(name, ties, tmp_path):
    table = league(name)
    result = nr.rank(table, name, ties=ties, formula="item + left", by="half")
    nr.save(result, tmp_path / "model.json")
    loaded = nr.load(tmp_path / "model.json")
    assert loaded.to_dict() == result.to_dict()
    predicted = result.predict(table)
    assert loaded.predict(table).to_dict() == predicted.to_dict()
    questions = table[["model_a", "model_b", "half"]]
    assert loaded.predict(questions).table["probability"].tolist() == pytest.approx(
        predicted.table["probability"].tolist()
    )


KINDS = [{"bootstrap": 30}, {"pool": True}, {"formula": "random(item) + left"}]


@pytest.mark.parametrize(
    ("name", "options"),
    [*itertools.product(["graded", "margin"], KINDS), ("margin", {"posterior": 400})],
    ids=str,
)
def test_a_rule_works_with_every_kind_of_fit(name, options):
    plain = nr.rank(league(name), name, cluster="none").table.set_index("item")
    result = nr.rank(league(name), name, **options)
    table = (result.population or result).table.set_index("item")
    assert (abs(table["score"] - plain["score"]) < plain["se"]).all()
    assert (table["se"] / plain["se"]).between(0.5, 2).all()
    assert not any("stopped short" in text for text in result.warnings)


@pytest.mark.parametrize(("name", "ties"), FORMS)
def test_a_win_rate_is_the_chance_against_the_reference(name, ties):
    result = nr.rank(league(name), name, ties=ties, scale="win-rate", reference="Elm")
    table = result.table.set_index("item")
    wins, losses = result.win_probability("Oak", "Elm"), result.win_probability("Elm", "Oak")
    assert table["score"]["Oak"] == pytest.approx(wins + (1 - wins - losses) / 2)
    assert table["score"]["Elm"] == 0.5
    others = table.drop("Elm")
    assert (others["upper"] - others["lower"]).to_numpy() == pytest.approx(
        2 * result.group().estimates.quantile * others["se"].to_numpy(), rel=0.1
    )
