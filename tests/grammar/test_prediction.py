import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import noisyrank as nr
from noisyrank.grammar import STRATEGIES, Grammar, PairDistribution, predict

TWO = nr.Tableaux.from_frame({"input": "in", "candidate": ["a", "b"], "A": [0, 1], "B": [1, 0]})


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("noise", [0, 2])
def test_output_distributions_are_those_of_praat(shared, strategy, noise):
    folder = shared / "grammar/praat"
    praat = pd.read_csv(folder / "output_distributions.csv")
    expected = praat[(praat.strategy == strategy) & (praat.noise == noise)]["frequency"]
    grammar = nr.read_praat(folder / "three_candidates.OTGrammar").replace(strategy=strategy)
    result = predict(grammar, noise=noise, draws=10**6, rng=0)
    assert_allclose(result.predictions["predicted"], expected, atol=0.003)
    assert (result.exact, result.standard_error) == (noise == 0, noise and 0.0005)


def test_stochastic_ot_with_two_constraints_is_a_probit():
    result = predict(Grammar(TWO, {"B": 100, "A": 103}, strategy="stochastic-ot"), rng=0)
    assert result.predictions["predicted"][0] == pytest.approx(
        stats.norm.cdf(3 / 8**0.5), abs=0.004
    )


def test_tied_constraints_pool_their_marks_and_tied_candidates_share():
    marks = {"A": [0, 1, 2, 0], "B": [2, 1, 0, 3], "C": [0, 0, 1, 0]}
    tableaux = nr.Tableaux.from_frame({"input": "in", "candidate": list("abcd"), **marks})
    result = predict(Grammar(tableaux, [5, 5, 1]), noise=0)
    assert result.predictions["predicted"].tolist() == [0.5, 0.5, 0, 0]


def test_observed_frequencies_give_a_likelihood():
    heard = PairDistribution([("in", "a", 2), ("in", "b", 1), ("in", "a", 1)])
    result = predict(Grammar(TWO, [np.log(3), 0], strategy="maxent"), heard, noise=0)
    assert result.log_likelihood == pytest.approx(3 * np.log(0.75) + np.log(0.25))
    assert result.to_dict()["observed"] == {"in": {"a": 0.75, "b": 0.25}}
    strict = predict(Grammar(TWO, [2, 1]), heard, noise=0)
    assert strict.log_likelihood is None
    assert "never produces these observed forms: 'in -> b'" in strict.warnings[0]


def test_maxent_with_the_default_noise_says_so():
    with pytest.warns(nr.NoisyRankWarning, match="--noise 0"):
        predict(Grammar(TWO, strategy="maxent"), draws=10)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weights": {"A": 1}}, "check 'B'"),
        ({"weights": [1, 2, 3]}, "one for each of the 2"),
        ({"weights": np.nan}, "finite"),
        ({"strategy": "Harmonic"}, "Unknown strategy"),
    ],
)
def test_bad_grammars_are_refused(options, message):
    with pytest.raises(nr.NoisyRankError, match=message):
        Grammar(TWO, **options)
