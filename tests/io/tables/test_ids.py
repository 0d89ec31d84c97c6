"""A long file's unique ids are kept on disk, and still do all that another column does."""

import openpyxl
import pandas as pd
import pytest

import noisyrank as nr
from noisyrank.io import files
from noisyrank.io.tables import delimited, ids, table

ROWS = 40
IDS = [f"é{7 * row % ROWS}" for row in range(ROWS)]
DUELS = [f"{'ABC'[row % 3]},{'BCA'[row % 3]}" for row in range(ROWS)]


@pytest.fixture(autouse=True)
def every_file_is_long(monkeypatch):
    monkeypatch.setattr(files, "LONG_FILE", 0)
    monkeypatch.setattr(files, "_BLOCK", 64)
    monkeypatch.setattr(delimited, "_BATCH", 4)
    monkeypatch.setattr(table, "_ROWS_BEFORE_IDS", 8)
    monkeypatch.setattr(ids, "_BLOCK", 6)


def log(names, heading="id", end=""):
    rows = [f"{name},{duel}\n" for name, duel in zip(names, DUELS, strict=True)]
    return f"{heading},winner,loser\n{''.join(rows)}{end}"


def test_ids_are_kept_and_written(read, tmp_path):
    data = read(log([f" {name} " for name in IDS[:-2]] + ["", "''=x"]))
    assert (data.id_columns, data.judge) == (("id",), None)
    assert data.metadata["id"].tolist() == [*IDS[:-2], "", "'=x"]
    nr.write(read(log(IDS)), tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv")["id"].tolist() == IDS


def test_options_can_name_them(read):
    data = read(log(range(ROWS)), where="id>=30")
    assert data.column("id").tolist() == list(range(30, ROWS))
    assert read(log(IDS), missing=IDS[-1]).n == ROWS
    assert read(log(range(ROWS)), count="id").n == sum(range(ROWS))
    assert list(read(log(IDS)).groups("id")) == IDS
    assert read(log(IDS)).units("id").size == ROWS


def test_a_layout_can_use_them(read):
    text = "winner,loser\n" + "".join(f"{name},A\n" for name in IDS)
    assert set(read(text).items) == {"A", *IDS}


def test_an_id_that_comes_again_late_says_who_answered(read):
    data = read(log([*IDS[:-1], IDS[1]]))
    assert (data.id_columns, data.judge, data.units().size) == ((), "id", ROWS - 1)


def test_other_rows_are_left_out_as_in_a_short_file(read):
    data = read("# exported\n" + log(IDS, end="\nsilent,,\nSource: our lab\n"))
    assert data.metadata["id"].tolist() == IDS
    assert any("footer, from line 45" in warning for warning in data.warnings)


def test_a_bad_byte_is_named_by_its_line(refusal):
    assert f"line {ROWS + 2}: this is not utf-8" in refusal(log(IDS).encode() + b"\xff,A,B\n")


def test_a_frame_s_numbered_judges_may_have_gaps():
    frame = pd.DataFrame({"winner": list("ABA"), "loser": list("BAB"), "voter": [7, None, 7]})
    assert nr.read(frame).metadata["voter"].tolist() == ["7", "unnamed, row 2", "7"]


def test_a_merged_cell_shares_its_id(tmp_path):
    book = openpyxl.Workbook()
    for line in log(IDS).splitlines():
        book.active.append(["copy", *line.split(",")][::-1])
    book.active.merge_cells("C2:D2")
    book.save(tmp_path / "log.xlsx")
    assert nr.read(tmp_path / "log.xlsx").metadata["copy"].tolist()[:2] == [IDS[0], "copy"]
