"""Files that once became the wrong cells or values, and writes that lost something."""

import io
import json
import os
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

import noisyrank as nr
from noisyrank.io.answer_log import answer_log
from noisyrank.io.answers import Answer

DRINKS = '"Tea"\n"Milk"\n"Cola"\n"Drinks"\n'
LONG_IDS = [1234567890123456701, 1234567890123456701, 1234567890123456702, None]


def ballots(data):
    orders = (">".join(map(str, order)) for order in data.to_orderings())
    return sorted(zip(orders, data.counts, strict=True))


def workbook(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def zipped(members):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


def test_formulas_that_were_never_calculated(shared, read):
    path = shared / "faults/uncalculated.xlsx"
    with pytest.raises(nr.NoisyRankError, match=r"C2: the formula was never calculated.*save"):
        nr.read(path)
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    saved = {name: xml.replace(b' fullCalcOnLoad="1"', b"") for name, xml in parts.items()}
    assert nr.describe(read(zipped(saved), "saved.xlsx")).to_dict()["right_wins"] == 3


@pytest.mark.parametrize("error", ["#REF!", "#N/A", "#DIV/0!", "#BEZUG!", "#¡VALOR!", "Err:502"])
def test_an_error_is_no_item(read, error):
    text = f"winner,loser\nTea,Milk\nMilk,Tea\nTea,{error}\n"
    with pytest.raises(nr.NoisyRankError, match=r"line 4, column 'loser'.*spreadsheet's error"):
        read(text)


def test_an_error_in_a_workbook_is_no_empty_cell(read):
    rows = [
        ["rank1", "rank2"],
        ["Tea", "Milk"],
        ["#REF!", "Tea"],
        ["Milk", "Tea"],
        ["Tea", "#REF!"],
    ]
    with pytest.raises(nr.NoisyRankError, match="row 3, column 'rank1': '#REF!'"):
        read(workbook(rows), "a.xlsx")


def test_an_old_workbook():
    data = nr.read(Path(__file__).with_name("drinks.xls"))
    assert nr.describe(data).to_dict()["first_places"] == {"Tea": 0, "Milk": 2, "Cola": 0}
    assert data.n == 3


@pytest.mark.parametrize(
    "text",
    [
        "3 1\n2 1 2\n3 0\n2 2 3 1 0\n1 3\n1 0\n0\n" + DRINKS,
        "3 1\n2 1 2 3 0 2 2 3 1 0 1 3 1 0 0\n" + DRINKS,
        "3 1\n2\n1 2 3\n0\n2\n2 3 1\n0\n1\n3 1\n0\n0\n" + DRINKS,
        "3 1 2 1 2 3 0 2 2 3 1 0 1 3 1 0 0 " + DRINKS.replace("\n", " "),
        "3 1\n2 1 2 3\n2 2 3 1\n1 3 1\n0\n" + DRINKS,
        "3 1\n2 1 2 3 0 2 2\n3 1 0 1 3\n1 0 0\n" + DRINKS,
    ],
)
def test_blt_is_a_stream_of_numbers(read, text):
    expected = [("Cola>Tea", 1), ("Milk>Cola>Tea", 2), ("Tea>Milk>Cola", 2)]
    assert ballots(read(text, "a.blt")) == expected


def test_na_among_texts_is_missing(shared):
    path = shared / "faults/r-missing-text.csv"
    found = nr.rank(path, formula="item + item:region")
    clean = nr.rank(pd.read_csv(path).dropna(), formula="item + item:region")
    assert found.to_dict()["groups"][0]["log_likelihood"] == pytest.approx(
        clean.to_dict()["groups"][0]["log_likelihood"]
    )
    assert any("'region'" in warning for warning in found.warnings)


def test_none_is_a_level(shared):
    data = nr.read(shared / "faults/level-none.csv")
    assert set(data.column("dose")) == {"None", "10", "20"}
    assert nr.rank(data, formula="item + item:C(dose)").to_dict()["groups"][0]["n"] == 150


def test_long_ids(shared, read):
    assert nr.read(shared / "faults/long-ids.parquet", where="judge=1234567890123456701").n == 2
    rows = [{"judge": judge, "winner": "A", "loser": "B"} for judge in LONG_IDS]
    columns = pl.DataFrame(rows).to_dict(as_series=False)
    sources = [rows, columns, pl.DataFrame(rows), pl.DataFrame(rows).to_arrow()]
    for data in [*map(nr.read, sources), read(json.dumps(columns), "a.json")]:
        assert data.filter(f"judge={LONG_IDS[0]}").n == 2
        assert set(map(str, LONG_IDS[:3])) <= set(data.column("judge"))
        with pytest.raises(nr.NoisyRankError, match="Unknown 'judge' value"):
            data.filter("judge=1234567890123456703")


@pytest.mark.parametrize(
    ("real", "trials"),
    [
        ([0, 4, 16, 32], [1, 2, 8, 9, 12, 17, 40]),
        (
            ["IP Address", "Imported", "Offline"],
            ["Survey Preview", "Survey Test", "Spam", "EX Spam"],
        ),
    ],
)
def test_qualtrics_trials_are_left_out(read, real, trials):
    text = "ResponseId,Status,Q1_1,Q1_2\nResponse ID,Response Type,Rank - Tea,Rank - Milk\n"
    text += "".join(f"R_{n},{status},1,2\n" for n, status in enumerate(real + trials))
    data = read(text)
    assert data.n == len(real)
    assert all(f"1 of status '{status}'" in data.warnings[0] for status in trials)
    assert read(text, where=f"Status={real[0]},{trials[0]}").n == 2


def test_two_questions_with_one_wording(read):
    first = "Rank these,,,Rank these,,"
    text = f"Respondent ID,{first}\n,Tea,Milk,Cola,Tea,Milk,Cola\n1,1,2,3,3,2,1\n2,1,2,3,3,2,1\n"
    with pytest.raises(nr.NoisyRankError, match=r"Rank these \(2\)"):
        read(text)
    assert ballots(read(text, question="Rank these"))[0][0] == "Tea>Milk>Cola"
    assert ballots(read(text, question="Rank these (2)"))[0][0] == "Cola>Milk>Tea"


def test_a_rank_of_zero_needs_every_row_to_count_from_zero():
    with pytest.raises(nr.NoisyRankError, match="Row 1 has a rank of 0, but row 2"):
        nr.Rankings.from_ranks({"a": [1, 1], "b": [2, 2], "c": [0, 3]})
    data = nr.Rankings.from_ranks({"a": [1, 0], "b": [0, 1]})
    assert data.to_orderings() == [["b", "a"], ["a", "b"]]


def test_ordered_categories_keep_their_order(tmp_path):
    size = pd.Categorical(["large", None, "small", "mid"], ["small", "mid", "large"], ordered=True)
    frame = pd.DataFrame({"winner": [*"ABAB"], "loser": [*"BABA"], "size": size})
    frame.to_parquet(tmp_path / "a.parquet")
    for source in (frame, tmp_path / "a.parquet"):
        column = nr.read(source).column("size")
        assert column.cat.ordered and list(column.cat.categories) == ["small", "mid", "large"]
        assert list(column.cat.codes) == [2, -1, 0, 1]
        assert nr.read(source, where="size>=mid").n == 2


@pytest.mark.parametrize("orient", [None, "split", "table", "index", "records"])
@pytest.mark.parametrize("headings", [["winner", "loser"], ["Tea", "Milk", "Cola"]])
def test_json_as_pandas_writes_it(read, orient, headings):
    orders = np.random.default_rng(0).random((1500, 3)).argsort(axis=1)[:, : len(headings)]
    frame = pd.DataFrame(
        orders + 1 if len(headings) > 2 else np.array([*"ABC"])[orders], None, headings
    )
    for indent in (None, 1):
        found = read(frame.to_json(orient=orient, indent=indent), "a.json")
        assert found.n == 1500
        assert found.to_frame().equals(nr.read(frame).to_frame())


def test_json_columns_with_gaps(read):
    columns = {"winner": {"0": "A", "1": "B"}, "loser": {"1": "A", "0": "B"}, "note": {"1": "x"}}
    assert read(json.dumps(columns), "a.json").to_frame().note.tolist() == ["", "x"]


def test_json_whose_rows_are_unclear(read):
    with pytest.raises(nr.NoisyRankError, match="the columns could be"):
        read('{"ann": {"Tea": 1, "Milk": 2}, "bob": {"Tea": 2, "Milk": 1}}', "a.json")
    rows = [{"winner": "A", "loser": "B"}] * 3
    assert read(json.dumps({"name": "x", "season": {"games": rows}}, indent=1), "a.json").n == 3
    with pytest.raises(nr.NoisyRankError, match=r"several lists.*'may', 'june'"):
        read(json.dumps({"may": rows, "june": rows}), "a.json")


def test_archives(shared, read):
    assert nr.read(shared / "faults/from-a-mac.zip").n == 3
    book = workbook([["winner", "loser"], ["A", "B"]])
    members = {"x/": "", "x/a.xlsx": book, "x/.DS_Store": "", "__MACOSX/x/._a.xlsx": ""}
    assert read(zipped(members), "x.zip").n == 1
    with pytest.raises(nr.NoisyRankError, match=r"holds 'a.csv', 'b.csv'"):
        read(zipped({"a.csv": "", "b.csv": ""}), "x.zip")


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        ("latin-1", "Café"),
        ("utf-8-sig", "Café"),
        ("cp932", "紅茶"),
        ("mac_roman", "Café"),
        ("utf_16_le", "Café"),
        ("cp850", "Café"),
    ],
)
def test_pythons_names_of_encodings(read, encoding, name):
    assert name in read(f"winner,loser\n{name},Tea\n".encode(encoding), encoding=encoding).items


@pytest.mark.parametrize("encoding", ["hex", "no such"])
def test_unknown_encodings(read, encoding):
    with pytest.raises(nr.NoisyRankError, match="Unknown"):
        read("winner,loser\nA,B\n", encoding=encoding)


DATED = """winner,loser,age,day,british,american
A,B,9,2024-01-02 08:00,02/01/2024,1/2/24
A,B,30,2024-02-01 23:30,01/02/2024,2/1/24
B,A,100.5,2024-02-13 00:00,13/02/2024,2/13/24
B,A,NA,,,
"""


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ("age<30", [0]),
        ("age <= 30", [0, 1]),
        ("age>30", [2]),
        (["age>=9", "age<100", "age!=9"], [1]),
        *((f"{column}<=2024-02-01", [0, 1]) for column in ("day", "british", "american")),
        *((f"{column}>2024-01", [1, 2]) for column in ("day", "british", "american")),
        ("day<2024-02-01 12:00", [0]),
        ("british>=01/02/2024", [1, 2]),
    ],
)
def test_inequalities(read, where, rows):
    assert list(read(DATED, where=where).row_numbers) == rows
    assert list(read(DATED).filter(where).row_numbers) == rows


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        ("age=31", "Unknown 'age' value"),
        ("age!=31", "Unknown 'age' value"),
        ("age=30,31", "Unknown 'age' value"),
        ("age>200", "No row has"),
        ("age>old", "'old' is not one"),
        ("day>soon", "neither a number nor a date"),
        ("age", "one of = != <"),
    ],
)
def test_bad_conditions(read, where, cause):
    with pytest.raises(nr.NoisyRankError, match=cause):
        read(DATED, where=where)


def test_dates_that_could_be_read_two_ways(read):
    with pytest.raises(nr.NoisyRankError, match="its day or its month"):
        read("winner,loser,day\nA,B,01/02/2024\nB,A,03/01/2024\n", where="day>2024-01-15")


def test_no_control_character_is_written(tmp_path):
    names = ["\x1b[2Jtea", "\x00=1+1", "two\rlines"]
    nr.write_table(pd.DataFrame({"it\x07em": names}), tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_bytes() == b'item\r\n[2Jtea\r\n\'=1+1\r\n"two\nlines"\r\n'


def test_a_log_with_control_characters_is_resumed_without_them(tmp_path):
    (path := tmp_path / "a.csv").write_bytes(b"left,right,winner\r\nt\x1bea,milk,left\r\n")
    with answer_log(path, ("t\x1bea", "milk")) as log:
        assert log.earlier == [Answer(0, 1, "left")]
        log.append(Answer(1, 0, "left"))
    assert path.read_bytes() == b"left,right,winner\r\ntea,milk,left\r\nmilk,tea,left\r\n"


def test_taking_back_an_answer_does_not_shorten_the_open_file(tmp_path):
    with answer_log(path := tmp_path / "a.csv", ("a", "b")) as log:
        log.append(Answer(0, 1, "left"))
        log.append(Answer(0, 1, "right"))
        os.link(path, tmp_path / "before.csv")
        log.pop()
        log.append(Answer(1, 0, "tie"))
    assert nr.read(tmp_path / "before.csv").to_frame().winner.tolist() == ["left", "right"]
    assert nr.read(path).to_frame().winner.tolist() == ["left", "tie"]


def test_a_file_is_on_the_disk_before_it_gets_its_name(tmp_path, monkeypatch):
    path, flushed = tmp_path / "a.csv", []
    monkeypatch.setattr(os, "fsync", lambda file: flushed.append((os.fstat(file), path.exists())))
    nr.write_table(pd.DataFrame({"a": [1]}), path)
    ((status, named),) = flushed
    assert (status.st_ino, status.st_size, named) == (path.stat().st_ino, 6, False)
