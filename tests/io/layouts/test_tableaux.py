import math

import pandas as pd
import pytest

import noisyrank as nr
from noisyrank.api.pairwise_files import read_frequencies, read_grammar

PLAIN = "Input,Output,Frequency,NoCoda,Max\ntak,tak,20,1,0\ntak,ta,80,0,1\n"


def test_a_grammar_is_fitted_to_a_table(file):
    weights = nr.grammar.fit(read_grammar(file(PLAIN))).grammar.weights
    assert weights["NoCoda"] - weights["Max"] == pytest.approx(math.log(4), abs=1e-4)


@pytest.mark.parametrize(
    "text",
    [
        "UR;SR;count;NoCoda;Max\ntak;tak;20,0;*!;\n;ta;80;;*\n",
        ",,,NoCoda,Max\n,,,NC,M\ntak,tak,20,1,\n,ta,80,,1\n",
        "input,candidate,frequency,speaker,NoCoda,Max\ntak,tak,20,7,1,0\ntak,ta,80,7,0,1\n",
    ],
)
def test_however_they_were_typed(file, text):
    expected = read_grammar(file(PLAIN)).to_frame()
    pd.testing.assert_frame_equal(read_grammar(file(text)).to_frame(), expected)


def test_a_workbook(file, tmp_path):
    pd.read_csv(file(PLAIN)).to_excel(tmp_path / "tableaux.xlsx", index=False)
    assert read_grammar(tmp_path / "tableaux.xlsx").frequencies.tolist() == [20, 80]


def test_other_columns_stay_text_and_are_named(file):
    path = file("input,output,freq,speaker,Max\ntak,tak,2,007,0\ntak,ta,8,007,1\n")
    assert read_grammar(path).to_frame().iloc[1].tolist() == ["tak", "ta", 8, 1]
    assert "'speaker'" in read_grammar(path).warnings[0]


def test_frequencies_alone(file):
    assert read_frequencies(file("input,output,frequency\ntak,ta,8\n")).pairs == (("tak", "ta", 8),)


@pytest.mark.parametrize(
    ("text", "cause"),
    [(PLAIN + "tak,a,1,0,l\n", "line 4, column 'Max'"), ("a,b\n1,2\n", "input and candidate")],
)
def test_bad_tables(file, text, cause):
    with pytest.raises(nr.NoisyRankError, match=cause):
        read_grammar(file(text))


def test_tableaux_are_no_rankings(refusal):
    assert "grammar fit" in refusal(PLAIN)


@pytest.mark.parametrize("column", ["speaker", "session"])
def test_errors_are_clustered_by_a_column_of_the_file(file, cli, column):
    kept = [9, 1, 8, 2, 7, 9]
    rows = (f"tak,tak,{n},{who},0\ntak,ta,{10 - n},{who},1\n" for who, n in enumerate(kept))
    path = file(f"input,output,frequency,{column},Max\n{''.join(rows)}")
    (found,) = cli("grammar", "fit", path, "--cluster", column, "--json").json["scores"]
    residuals, information = [n - 6 for n in kept], 60 * 0.6 * 0.4
    assert found["se"] == pytest.approx((sum(r**2 for r in residuals)) ** 0.5 / information)
