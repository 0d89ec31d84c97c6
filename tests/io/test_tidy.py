import csv

import pandas as pd
import pytest

import noisyrank as nr
from noisyrank.io.tidy import write_csv


def test_text_is_never_a_formula_and_numbers_stay_numbers(tmp_path):
    texts = ["=1+1", "+x", "-x", "@x", "\t=x", "'=x", "-1.5", "plain"]
    write_csv(pd.DataFrame({"=name": texts, "score": [-0.5] * 8}), tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(newline="") as stream:
        header, *rows = csv.reader(stream)
    assert header == ["'=name", "score"]
    assert [row[0] for row in rows] == [*("'" + text for text in texts[:6]), "-1.5", "plain"]
    assert {row[1] for row in rows} == {"-0.5"}


def test_the_tidy_table_of_rankings(tmp_path):
    data = nr.Rankings.from_orderings([["B"], [("A", "C"), "B"]], counts=[2, 1], unranked="below")
    nr.write(data, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().split() == [
        "ranking,item,rank,unranked,count",
        *["1,A,,below,2", "1,B,1,below,2", "1,C,,below,2"],
        *["2,A,1,below,1", "2,C,1,below,1", "2,B,3,below,1"],
    ]


def test_metadata_with_a_reserved_name_is_renamed_aloud(tmp_path):
    data = nr.Rankings.from_orderings([["A", "B"]], metadata={"Freq": [9], "rank": ["major"]})
    with pytest.warns(nr.NoisyRankWarning, match="was written as"):
        nr.write(data, tmp_path / "out.csv")
    again = nr.read(tmp_path / "out.csv")
    assert again.n == 1
    assert again.metadata.to_dict("list") == {"original Freq": ["9"], "original rank": ["major"]}


def test_a_failed_write_leaves_nothing(tmp_path):
    data = nr.Rankings.from_orderings([["A", "B"]])
    for name, cause in [("missing/out.csv", "can't write"), ("out.xyz", "extension")]:
        with pytest.raises(nr.NoisyRankError, match=cause):
            nr.write(data, tmp_path / name)
    assert list(tmp_path.iterdir()) == []
