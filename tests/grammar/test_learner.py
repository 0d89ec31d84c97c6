import numpy as np
import pandas as pd
import parselmouth
import pytest
from numpy.testing import assert_allclose
from parselmouth.praat import call, run

import noisyrank as nr
from noisyrank.grammar import RULES, STRATEGIES, Grammar, PairDistribution, alias, learn

NOISELESS = {"noise": 0, "plasticity_noise": 0, "stages": 1, "replications": 1}


def one_error(correct, wrong, weights, **options):
    """A grammar of one tableau, in which only the first candidate is ever heard."""
    tableaux = nr.Tableaux.build(
        constraints=[f"C{c + 1}" for c in range(len(correct))],
        inputs=["in"],
        sizes=[2],
        candidates=["right", "wrong"],
        marks=[correct, wrong],
        frequencies=[1, 0],
    )
    return Grammar(tableaux, weights, **options)


def test_single_updates_are_those_of_praat(shared):
    steps = pd.read_csv(shared / "grammar/praat/one_step_updates.csv")
    checked = 0
    for (case, strategy, rule), rows in steps.groupby(["case", "strategy", "update_rule"]):
        if "highest down" in rule and strategy != "OptimalityTheory":
            continue  # Praat raises the constraint that should fall
        grammar = one_error(
            rows.correct_marks, rows.learner_marks, list(rows.before), strategy=strategy,
            leak=rows.leak.iloc[0], plasticities=list(rows.constraint_plasticity),
            fixed_rankings=[("C2", "C3")] * (case == "fixed"),
        )  # fmt: skip
        options = {"rule": rule, "plasticity": rows.plasticity.iloc[0], **NOISELESS}
        seeds = range(40 if rule == "Symmetric one" else 1)
        paths = ([*learn(grammar, rng=seed, **options).weights.values()] for seed in seeds)
        found = any(np.allclose(after, rows.after.to_numpy(), rtol=0, atol=1e-9) for after in paths)
        assert found, (case, strategy, rule)
        checked += 1
    assert checked == 252 - 3 * 6 * 2


def test_the_highest_down_falls_outside_optimality_theory():
    grammar = one_error([2, 0], [0, 1], [10, 5], strategy="HarmonicGrammar")
    result = learn(grammar, rule="Weighted all up, highest down", **NOISELESS)
    assert result.weights == {"C1": 8, "C2": 6}


@pytest.mark.parametrize(
    ("strategy", "rule"),
    [(strategy, "Symmetric all") for strategy in STRATEGIES]
    + [("OptimalityTheory", rule) for rule in RULES if rule != "Symmetric all"],
)
def test_noisy_learning_matches_praat_on_average(tmp_path, strategy, rule):
    marks = {"A": [1, 0, 0, 2, 0], "B": [0, 2, 1, 0, 1], "C": [0, 1, 3, 1, 0], "D": [0, 0, 0, 0, 1]}
    table = {"input": list("pppqq"), "candidate": list("abcde"), "frequency": [5, 2, 3, 1, 4]}
    grammar = Grammar(nr.Tableaux.from_frame(table | marks), [4, 3, 2, 1], strategy=strategy)
    nr.write_praat(grammar, tmp_path / "g")
    nr.write_praat(PairDistribution.from_tableaux(grammar.tableaux), tmp_path / "d")
    start, heard = (parselmouth.read(str(tmp_path / name)) for name in "gd")
    run("random_initializeWithSeedUnsafelyButPredictably (1)")
    options = {"rule": rule, "plasticity": 0.02, "replications": 400, "decrement": 0.5, "stages": 2}
    theirs, ours = [], []
    for seed in range(25):
        learner = start.copy()
        call([learner, heard], "Learn", 2.0, rule, 0.02, 400, 0.5, 2, 0.1, True, 1)
        theirs.append([call(learner, "Get ranking value", c) for c in (1, 2, 3, 4)])
        ours.append([*learn(grammar, rng=seed, draws=1, **options).weights.values()])
    error = np.sqrt((np.var(theirs, axis=0) + np.var(ours, axis=0)) / 25)
    assert (np.abs(np.mean(theirs, axis=0) - np.mean(ours, axis=0)) <= 4.5 * error + 1e-9).all()


def test_without_noise_maxent_learning_reaches_the_batch_fit():
    marks = {"A": [1, 0, 0], "B": [0, 2, 0]}
    table = {"input": "in", "candidate": list("abc"), "frequency": [2, 1, 7], **marks}
    result = learn(Grammar(nr.Tableaux.from_frame(table), 0, strategy="maxent"), noise=0, rng=0)
    assert result.weights == pytest.approx({"A": np.log(7 / 2), "B": np.log(7) / 2}, abs=0.06)
    assert_allclose(result.predictions["predicted"], result.predictions["observed"], atol=0.01)


def test_the_path_runs_from_the_start_to_the_result():
    grammar = one_error([1, 0], [0, 1], [60, 50])
    result = learn(grammar, replications=500, stages=2, draws=10, rng=0)
    assert result.path.index[[0, 1, -1]].tolist() == [0, 1, 1000]
    assert result.path.iloc[0].to_dict() == grammar.weights == {"C1": 60, "C2": 50}
    assert result.path.iloc[-1].to_dict() == result.weights
    assert result.path["C2"].is_monotonic_increasing


def test_data_are_drawn_by_their_weights():
    weights = np.array([0.1, 5, 1, 2.4, 1.5])
    evenly = (np.arange(100_000) + 0.5) / 100_000
    drawn = alias.draw(*alias.alias_table(weights), evenly)
    assert_allclose(np.bincount(drawn) / 100_000, weights / 10, atol=1e-4)


@pytest.mark.parametrize(
    ("grammar", "options", "message"),
    [
        (one_error([2, 0], [0, 1], 5), {"rule": "demotion-only"}, "two are tied"),
        (
            one_error([0, 3], [1, 0], [5, 4], strategy="hg"),
            {"rule": "Demotion only"},
            "can't handle",
        ),
        (one_error([1, 0], [0, 1], [1e9, 0], fixed_rankings=[("C2", "C1")]), {}, "fixed ranking"),
        (one_error([1], [0], 5), {"rule": "Symetric all"}, "Did you mean 'Symmetric all'"),
        (one_error([1], [0], 5), {"plasticity": -1}, "plasticity must be"),
    ],
)
def test_learning_that_cannot_go_on_says_why(grammar, options, message):
    with pytest.raises(nr.NoisyRankError, match=message):
        learn(grammar, **NOISELESS | options)


def test_a_cycle_of_fixed_rankings_is_refused():
    with pytest.raises(nr.NoisyRankError, match="form a cycle"):
        one_error([1, 0], [0, 1], 5, fixed_rankings=[("C1", "C2"), ("C2", "C1")])
