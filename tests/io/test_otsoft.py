import pytest

import noisyrank as nr

TEXT = """,,,Onset,No coda,,
,,,Ons,NoC
pa,pa,3,,1,,
,a,,2

ta,ta,1
ta,at,0.5,1,1
pa,pa,1,1
""".replace(",", "\t")


def test_blanks_continue_a_tableau_and_a_returning_input_starts_one(tmp_path):
    (tmp_path / "t").write_text(TEXT, "utf-16", newline="\r\n")
    tableaux = nr.read_otsoft(tmp_path / "t")
    assert tableaux.constraints == ("Onset", "No coda")
    assert tableaux.to_frame().to_numpy().tolist() == [
        ["pa", "pa", 3, 0, 1],
        ["pa", "a", 0, 2, 0],
        ["ta", "ta", 1, 0, 0],
        ["ta", "at", 0.5, 1, 1],
        ["pa (2)", "pa", 1, 1, 0],
    ]
    assert "repeat an earlier input ('pa')" in tableaux.warnings[0]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.5,1,1", "0.5,1,1,1", "line 7: the candidate 'at' has 3 marks, but there are 2"),
        ("0.5,1,1", "0.5,*,1", "line 7, column 4: the mark '\\*' is not a number"),
        ("0.5,1,1", "-2,1,1", "line 7: the candidate 'at' has a frequency that is negative"),
        ("ta,at", "ta,", "line 7: there is no candidate"),
        ("pa,pa,3", ",pa,3", "line 3: there is no input"),
        (",,,Ons,NoC\n", "", "line 2: OTSoft tableaux start with two rows"),
        ("Ons,NoC", "Ons", "line 2: there are 1 short names for 2"),
    ],
)
def test_bad_tableaux_get_their_line_and_cause(tmp_path, old, new, message):
    (tmp_path / "t").write_text(TEXT.replace(old.replace(",", "\t"), new.replace(",", "\t")))
    with pytest.raises(nr.NoisyRankError, match=message):
        nr.read_otsoft(tmp_path / "t")
