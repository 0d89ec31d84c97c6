import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special
from statsmodels.tools.numdiff import approx_hess

import noisyrank as nr
from noisyrank.examples import stress
from noisyrank.grammar.binding import problem_of
from noisyrank.grammar.options import SharedOptions
from noisyrank.inference.problem import Problem

HEADER = "input,candidate,hidden,frequency,Iamb,Trochee\n"
EACH_ROW = HEADER + "x,aAa,(aA)a,6,0,1\nx,aAa,a(Aa),6,1,0\nx,Aaa,(Aa)a,2,1,0\n"


@pytest.mark.parametrize(
    "text",
    [
        EACH_ROW,
        HEADER + "x,aAa,(aA)a,6,0,1\nx,Aaa,(Aa)a,2,1,0\nx,aAa,a(Aa),0,1,0\n",
        HEADER + "x,aAa,(aA)a,6,,*\n,,a(Aa),,*,\n,Aaa,(Aa)a,2,*,\n",
        HEADER + "x,aAa,,6,,\n,,(aA)a,,0,1\n,,a(Aa),,1,0\n,Aaa,,2,,\n,,(Aa)a,,1,0\n",
        HEADER + "x,aAa,,6,,\nx,aAa,(aA)a,,0,1\nx,aAa,a(Aa),,1,0\nx,Aaa,(Aa)a,2,1,0\n",
        "UR,SR,p,HR,Iamb,Trochee\nx\n,aAa,6\n,,,(aA)a,0,1\n,,,a(Aa),1,0\n,Aaa,2\n,,,(Aa)a,1,0\n",
    ],
)
def test_each_layout_gives_the_same_tableaux(file, text):
    tableaux = nr.read_tableaux(file(text))
    rows = [
        ["x", "aAa", "(aA)a", 6, 0, 1],
        ["x", "aAa", "a(Aa)", 0, 1, 0],
        ["x", "Aaa", "(Aa)a", 2, 1, 0],
    ]
    assert tableaux.to_frame().to_numpy().tolist() == rows
    assert nr.Tableaux.from_frame(tableaux.to_frame()).to_frame().to_numpy().tolist() == rows


def test_speakers_each_count_a_form_once(file):
    table = pd.read_csv(file(EACH_ROW))
    tableaux = nr.Tableaux.from_frame(pd.concat(table.assign(speaker=who) for who in "AB"))
    assert tableaux.frequencies.tolist() == [12, 0, 4]
    assert tableaux.units().loadings.toarray().tolist() == [[6, 0, 2]] * 2


def test_a_prediction_sums_over_the_analyses(cli, file, tmp_path):
    plain = nr.Tableaux.from_frame({"input": ["y"], "candidate": "y", "Trochee": 0, "Iamb": 0})
    grammar = nr.grammar.Grammar(plain, {"Trochee": np.log(2), "Iamb": 0}, strategy="maxent")
    nr.write_praat(grammar.replace(noise=0), tmp_path / "grammar")
    found = cli("grammar", "predict", tmp_path / "grammar", file(EACH_ROW), "--json").json
    assert found["predictions"]["x"] == pytest.approx({"aAa": 0.6, "Aaa": 0.4})
    assert found["observed"]["x"] == {"aAa": 0.75, "Aaa": 0.25}
    assert found["log_likelihood"] == pytest.approx(6 * np.log(0.6) + 2 * np.log(0.4))


def test_the_learner_cannot_sum_and_refuses(cli, file):
    outcome = cli("grammar", "learn", file(EACH_ROW))
    assert (outcome.status, "hidden structure" in outcome.err) == (2, True)


@pytest.fixture(scope="module")
def heard():
    """Tableaux of three forms with two analyses each, and their log-likelihood written out."""
    rng = np.random.default_rng(0)
    marks = rng.integers(0, 3, (12, 6, 3))

    def chances(weights):
        return special.softmax(-marks @ weights, axis=1).reshape(12, 3, 2).sum(axis=2)

    counts, rows = rng.multinomial(40, chances([1.5, 0.5, 1.0])), np.arange(72)
    table = pd.DataFrame(marks.reshape(-1, 3), columns=[*"ABC"]).assign(
        input=rows // 6, candidate=rows // 2, hidden=rows % 2, frequency=counts.repeat(2)
    )
    return table, lambda weights: (counts * np.log(chances(weights))).sum()


def test_the_fit_sums_over_the_analyses(heard):
    table, likelihood = heard
    best = optimize.minimize(lambda weights: -likelihood(weights), np.ones(3), jac="3-point").x
    result = nr.grammar.fit(table, starts=5, bootstrap=40)
    assert list(result.weights.values()) == pytest.approx(best, abs=1e-5)
    assert result.log_likelihood == pytest.approx(likelihood(best))
    errors = np.sqrt(np.diag(np.linalg.inv(-approx_hess(best, likelihood))))
    assert list(result.standard_errors.values()) == pytest.approx(errors, rel=1e-4)
    assert result.fitted.replicates.std(axis=0) == pytest.approx(errors, rel=0.35)
    assert (result.prior_sd, result.search.starts, result.search.perfect) == (None, 5, False)
    assert f"reached this maximum: {result.search.reached} of 5" in " ".join(str(result).split())


def test_hidden_structure_has_scores_and_can_be_simulated(heard):
    problem, x = problem_of(nr.Tableaux.from_frame(heard[0]), SharedOptions()), np.ones(3)
    assert problem.scores(x) == pytest.approx(Problem.scores(problem, x), abs=1e-7)
    drawn = problem.reweighted(1e4 * problem.weights).simulated(x, np.random.default_rng(0))
    assert drawn.weights / 4e5 == pytest.approx(np.exp(problem.logs(x)), abs=0.003)
    assert nr.grammar.fit(heard[0], cluster="input", starts=1).cluster_by == ("input",)


def test_more_starts_leave_a_lower_maximum():
    """Either analysis of x's winner will do. Weights of 1 lean to the one that y speaks against."""
    rows = [
        ["x", "won", "by A", 90, 0, 3],
        ["x", "won", "by B", 90, 2, 0],
        ["x", "lost", "", 0, 1, 1],
        ["y", "won", "", 9, 0, 1],
        ["y", "lost", "", 1, 1, 0],
    ]
    table = pd.DataFrame(rows, columns=["input", "candidate", "hidden", "frequency", "A", "B"])
    one, many = nr.grammar.fit(table, starts=1), nr.grammar.fit(table)
    assert many.log_likelihood > one.log_likelihood + 1
    assert "Only one start of 1" in " ".join(one.warnings)


def test_a_stress_system_is_learned_without_its_feet():
    result = nr.grammar.fit(stress.simulate(0, stress.WORDS[:20]))
    assert result.predictions.query("frequency > 0")["predicted"].min() > 0.99
    assert result.search.perfect and result.converged


def test_a_faint_likelihood_is_climbed_to_the_top_of_its_posterior():
    """Categorical data leave slopes of about 1e-4, and a bounded climb must not stall on those."""
    tableaux = stress.simulate(0, stress.WORDS[:14])
    result, problem = nr.grammar.fit(tableaux), problem_of(tableaux, SharedOptions())
    weights, sd = result.estimates.values, result.spreads["sd"][0]
    slopes = problem.objective(weights)[1] - weights / sd**2
    assert slopes[weights > 0] == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (EACH_ROW.replace("a(Aa),6", "a(Aa),5"), "line 3: .* different frequencies"),
        (EACH_ROW.replace("a(Aa)", "(aA)a"), "line 3: .* one analysis twice"),
        (EACH_ROW + "y,,(a),1,0,0\n", "line 5, .* names no candidate"),
        (EACH_ROW + "y\n", "line 5, .* 'y' has no candidates"),
    ],
)
def test_bad_tables_name_their_line(file, text, message):
    with pytest.raises(nr.NoisyRankError, match=message):
        nr.read_tableaux(file(text))


def test_the_stress_systems_have_every_analysis():
    tableaux = stress.tableaux(("LL", "LHL", "LLLL", "LLLLL"))
    assert np.diff(tableaux.starts).tolist() == [6, 24, 88, 300]
    marks = tableaux.to_frame().set_index("hidden").loc["(L2) (H1 L)"].iloc[3:]
    violated = {"FtBin", "Iambic", "FootNonfinal", "Nonfinal", "MainLeft", "AllFeetLeft"}
    assert marks[marks > 0].to_dict() == dict.fromkeys(violated, 1) | {"AllFeetRight": 2}
    assert (len(marks), len(stress.WORDS)) == (12, 62)


def test_a_simulated_stress_system_is_a_ranked_language():
    words = ("LL", "LH", "LLL")
    languages = [stress.simulate(seed, words) for seed in (0, 0, 1, 2)]
    assert len({language.frequencies.tobytes() for language in languages}) == 3
    assert all(nr.grammar.typology(language).attested.sum() == 1 for language in languages[1:])
