import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special
from statsmodels.discrete.conditional_models import ConditionalLogit
from statsmodels.tools.numdiff import approx_hess

import noisyrank as nr
from noisyrank.grammar import fit
from noisyrank.grammar.problem import MaxEnt


def tableaux_of(marks, counts):
    n, size, k = marks.shape
    table = {"input": np.repeat(range(n), size), "candidate": np.tile(range(size), n)}
    columns = {f"C{c}": marks[..., c].ravel() for c in range(k)}
    return nr.Tableaux.from_frame(table | {"frequency": np.ravel(counts)} | columns)


def simulated(n, each):
    rng = np.random.default_rng(0)
    marks = rng.integers(0, 3, (n, 4, 3))
    return marks, rng.multinomial(each, special.softmax(-marks @ [1.0, 0.5, -0.7], axis=1))


def test_the_hungarian_wug_test(shared):
    result = fit(nr.read_otsoft(shared / "grammar/otsoft/sample_hu_wug.txt"))
    expected = [3.581, 2.223, 0.950, 1.053, 1.939, 1.037, 0.433, 0.368, 0.688, 0.804]
    assert_allclose(list(result.weights.values()), expected, atol=0.002)
    assert result.log_likelihood == pytest.approx(-695.730, abs=0.002)
    assert result.aic == pytest.approx(2 * 695.730 + 20, abs=0.004)
    assert result.bic == pytest.approx(2 * 695.730 + 10 * np.log(1703), abs=0.004)
    assert len(result.to_dict()["predictions"]) == 1703


def test_weights_and_errors_are_those_of_conditional_logit():
    marks, counts = simulated(150, 1)
    peer = ConditionalLogit(counts.ravel(), -marks.reshape(-1, 3), groups=np.repeat(range(150), 4))
    peer = peer.fit(method="newton", disp=0)
    result = fit(tableaux_of(marks, counts), signed=True)
    assert_allclose(list(result.weights.values()), peer.params, atol=1e-6)
    assert_allclose(list(result.standard_errors.values()), peer.bse, rtol=1e-4)
    assert (result.converged, result.warnings, result.prior_sd) == (True, (), None)


@pytest.mark.parametrize("nonnegative", [False, True])
def test_priors_and_bounds_match_a_general_optimiser(nonnegative):
    marks, counts = simulated(8, 20)
    mean, sd = np.array([2.0, 0.0, 0.5]), np.array([0.3, 1.0, 2.0])

    def cost(w):
        fits = (counts * special.log_softmax(-marks @ w, axis=1)).sum()
        return (((w - mean) / sd) ** 2).sum() / 2 - fits

    bounds = [(0 if nonnegative else None, None)] * 3
    best = optimize.minimize(cost, np.ones(3), jac="3-point", bounds=bounds, tol=1e-14).x
    result = fit(tableaux_of(marks, counts), prior_mean=mean, prior_sd=sd, nonnegative=nonnegative)
    assert_allclose(list(result.weights.values()), best, atol=1e-6)
    errors = np.sqrt(np.diag(np.linalg.inv(approx_hess(best, cost))))
    assert_allclose(
        list(result.standard_errors.values()), np.where(best == 0, np.nan, errors), 1e-4
    )
    assert ("'C2' are held at 0" in " ".join(result.warnings)) == nonnegative


def test_categorical_data_need_a_prior():
    marks = np.array([[[0, 0], [1, 0]], [[0, 0], [0, 1]]])
    result = fit(tableaux_of(marks, [[9, 0], [6, 3]]))
    assert "no finite maximum" in result.warnings[0]
    assert "'C0'" in result.warnings[0] and "'C1'" not in result.warnings[0]
    assert result.weights == fit(tableaux_of(marks, [[9, 0], [6, 3]]), prior_sd="auto").weights
    weight, sd = result.weights["C0"], result.spreads["sd"][0]
    assert result.prior_sd == pytest.approx({"C0": sd, "C1": sd})
    assert 9 * special.expit(-weight) == pytest.approx(weight / sd**2)


@pytest.mark.parametrize("name", ["syllables.csv", "gang.csv"])
@pytest.mark.parametrize("count", [1, 3])
def test_winners_are_predicted_sharply(shared, name, count):
    tableaux = nr.read_tableaux(shared / "grammar" / name).to_frame()
    tableaux["frequency"] *= count
    result = fit(tableaux)
    assert result.predictions.query("frequency > 0")["predicted"].min() > 0.99
    assert fit(tableaux, prior_sd=result.prior_sd).weights == pytest.approx(result.weights)


def test_a_form_that_never_occurs_does_not_blunt_proportions():
    result = fit(tableaux_of(np.array([[[0, 0], [1, 0], [0, 1]]]), [[0.7, 0.3, 0]]))
    assert_allclose(result.predictions["predicted"], [0.7, 0.3, 0], atol=0.001)


def test_a_learned_prior_finds_the_spread_of_the_weights():
    rng = np.random.default_rng(0)
    marks, weights = rng.poisson(0.3, (300, 3, 40)), abs(rng.normal(0, 0.6, 40))
    counts = rng.multinomial(5, special.softmax(-marks @ weights, axis=1))
    result = fit(tableaux_of(marks, counts), prior_sd="Auto")
    assert result.spreads["sd"][0] == pytest.approx(np.sqrt(np.mean(weights**2)), rel=0.1)
    assert result.effective_parameters < 40 and "finite" not in " ".join(result.warnings)
    assert result.aic == pytest.approx(2 * result.effective_parameters - 2 * result.log_likelihood)


def test_simulated_answers_follow_the_model():
    table = {"input": [*"xxyyy"], "candidate": [*"ababc"], "frequency": [9e4, 0, 0, 0, 7e4]}
    problem = MaxEnt(nr.Tableaux.from_frame(table | {"C": [0, 1, 0, 1, 2]}), True)
    drawn = problem.simulated(np.log([2.0]), np.random.default_rng(0)).weights
    assert_allclose(drawn, [6e4, 3e4, 4e4, 2e4, 1e4], rtol=0.03)
    assert (drawn[:2].sum(), drawn[2:].sum()) == (9e4, 7e4)


@pytest.mark.parametrize(("sd", "found"), [(0.0, ()), (1.5, ("stem",))])
def test_answers_that_go_together_are_found(tmp_path, cli, sd, found):
    rng = np.random.default_rng(0)
    stems = np.arange(240) // 8
    kept = rng.binomial(3, special.expit(1 + rng.normal(0, sd, 30)[stems]))
    rows = [
        f"w{word},{form},{count},s{stem},{form}{word % 7},{mark}\n"
        for word, (stem, n) in enumerate(zip(stems, kept, strict=True))
        for form, count, mark in (("kept", n, 0), ("lost", 3 - n, 1))
    ]
    (file := tmp_path / "t.csv").write_text("input,output,count,stem,kind,Max\n" + "".join(rows))
    result = fit(nr.read_tableaux(file))
    named = cli("grammar", "fit", file, "--cluster", found[0] if found else "none", "--json").json
    assert (result.cluster_by, result.standard_errors) == (found, named["standard_errors"])


def test_a_bootstrap_under_a_prior_doubts_a_weight_that_nothing_speaks_against():
    """Every resample of these data is the same, so resampling would show no error at all."""
    result = fit(tableaux_of(np.array([[[0], [1]]]), [[9, 0]]), prior_sd=2, bootstrap=2000)
    assert result.fitted.replicates.std() == pytest.approx(result.standard_errors["C0"], rel=0.1)


def test_a_bound_can_make_the_maximum_finite():
    result = fit(tableaux_of(np.array([[[1], [0]]]), [[9, 0]]), nonnegative=True)
    assert (result.weights, result.prior_sd) == ({"C0": 0}, None)


@pytest.mark.parametrize("nonnegative", [False, True])
def test_weights_that_cannot_be_told_apart_have_no_errors(nonnegative):
    marks = np.array([[[0, 0, 0, 1], [1, 1, 0, 1]], [[0, 0, 0, 0], [0, 0, 1, 0]]])
    result = fit(tableaux_of(marks, [[8, 2], [7, 3]]), nonnegative=nonnegative)
    assert (result.n_parameters, result.converged) == (2, True)
    assert list(result.weights.values()) == pytest.approx(
        [np.log(2), np.log(2), np.log(7 / 3), 0], abs=1e-5
    )
    errors = [np.nan, np.nan, np.sqrt(1 / 7 + 1 / 3), np.nan]
    assert_allclose(list(result.standard_errors.values()), errors)
    assert "'C0', 'C1', 'C3'" in result.warnings[0]


def test_a_bound_that_does_not_bind_leaves_differences_their_errors():
    result = fit(tableaux_of(np.array([[[1, 0], [0, 1]]]), [[30, 70]]))
    gap = result.difference("C0", "C1")
    assert (gap.estimate, gap.se) == pytest.approx((np.log(7 / 3), np.sqrt(1 / 30 + 1 / 70)))


def test_on_pairs_it_is_bradley_terry(shared):
    folder = shared / "grammar"
    grammar = nr.read_praat(folder / "praat/nonce_loans.OTGrammar")
    heard = nr.read_praat(folder / "praat/nonce_loans_p01.PairDistribution")
    result = fit(grammar, heard, signed=True)
    trials = nr.read(folder / "nonce_loans_simulated.csv").groups("participant")["p01"]
    assert result.weights == pytest.approx(
        nr.rank(trials).table.set_index("item")["score"].to_dict(), abs=0.01
    )


def test_fractions_and_missing_frequencies_are_pointed_out():
    marks = np.array([[[0], [1]]])
    assert "not whole numbers" in fit(tableaux_of(marks, [[7.5, 3.5]])).warnings[0]
    with pytest.raises(nr.NoisyRankError, match="No candidate has a frequency"):
        fit(tableaux_of(marks, [[0, 0]]))
