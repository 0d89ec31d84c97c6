from collections import Counter

import pytest
from preflibtools.instances import OrdinalInstance

import noisyrank as nr

CURRENT = """# DATA TYPE: toi
# TITLE:
# NUMBER ALTERNATIVES: 3
# NUMBER VOTERS: 5
# ALTERNATIVE NAME 1: Tea
# ALTERNATIVE NAME 2: Milk: whole
# ALTERNATIVE NAME 3: 007
4: 2, {1, 3}
1: 3
"""
OLD = "3\n1,Tea \n2,Milk: whole \n3,007 \n5,5,2\n4,2,{1,3}\n1,3\n"


def by_preflibtools(path):
    peer = OrdinalInstance()
    peer.parse_file(str(path))
    counts = Counter()
    for order, times in peer.multiplicity.items():
        places = (sorted(peer.alternatives_name[i].strip() for i in group) for group in order)
        counts[">".join(map("=".join, places))] += times
    return dict(+counts)


@pytest.mark.parametrize("text", [CURRENT, OLD, CURRENT.replace("\n", "\r\n\r\n")])
@pytest.mark.parametrize("name", ["data.toi", "data.txt"])
def test_both_headers_under_any_name(read, tally, text, name):
    data = read(text, name)
    assert data.items == ("Tea", "Milk: whole", "007")
    assert tally(data) == {"Milk: whole>007=Tea": 4, "007": 1}
    assert data.unranked is None


def test_real_files_agree_with_preflibtools(shared, tally):
    folder = shared / "preflib"
    paths = [*sorted(folder.glob("paper/*"))[::5], *folder.glob("larger/*")]
    for path in [*paths, *folder.glob("partial/*")]:
        assert tally(nr.read(path)) == by_preflibtools(path), path.name


def test_old_files_agree_with_their_current_form(shared, tally):
    paths = list((shared / "preflib/old-format").iterdir())
    assert len(paths) == 2
    for old in paths:
        (current,) = (p for p in shared.glob(f"preflib/*/{old.name}") if p != old)
        assert tally(nr.read(old)) == by_preflibtools(current)


def test_preflibtools_reads_what_we_write(shared, tmp_path):
    source = shared / "preflib/partial/00005-00000002.toi"
    nr.write(nr.read(source, unranked="below"), tmp_path / "copy.toi")
    assert by_preflibtools(tmp_path / "copy.toi") == by_preflibtools(source)
    assert nr.read(tmp_path / "copy.toi").unranked == "below"


@pytest.mark.parametrize("text", [CURRENT, OLD])
def test_no_truncated_file_is_read_in_silence(read, text):
    for length in range(len(text)):
        try:
            data = read(text[:length], "data.toi")
        except nr.NoisyRankError:
            continue
        assert "no line end" in data.warnings[-1]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("1: 3\n", "1: 4\n", "line 9: unknown item 4"),
        ("1: 3\n", "1: 3,3\n", "line 9: item 3 is repeated"),
        ("1: 3\n", "-1: 3\n", "line 9: the count"),
        ("1: 3\n", "1: 3,{1\n", "line 9: '3,{1' is not"),
        ("1: 3\n", "2: 3\n", "line 9: the header says 5 voters"),
        ("toi", "soi", "line 8: there is a tie"),
        ("toi", "toc", "line 9: only 1 of the 3"),
        ("toi", "wmd", "line 1: the data type"),
        ("ALTERNATIVES: 3", "ALTERNATIVES: 1000000000", "line 3: the number of items"),
        ("ALTERNATIVES: 3", "ALTERNATIVES: 1", "at least two items"),
        ("ALTERNATIVES: 3", "ALTERNATIVES: 4", "item 4 is missing"),
        ("1: 3\n", "1: 3\n" + CURRENT, "second header"),
    ],
)
def test_bad_files(refusal, old, new, cause):
    assert cause in refusal(CURRENT.replace(old, new), "data.toi")


def test_a_count_of_a_billion_is_one_row(read):
    data = read(OLD.replace("5,5", "1000000001,1000000001").replace("4,", "1000000000,"), "a.toi")
    assert (data.n, len(data)) == (1_000_000_001, 2)


def test_items_with_one_name_stay_apart(read):
    data = read(CURRENT.replace("007", "Tea"), "data.toi")
    assert data.items == ("Tea (1)", "Milk: whole", "Tea (3)")
    assert "'Tea'" in data.warnings[0]


def test_what_preflib_cannot_hold(read, tmp_path):
    with pytest.raises(nr.NoisyRankError, match=r"extension \.toi"):
        nr.write(read(CURRENT), tmp_path / "out.soc")
    with pytest.raises(nr.NoisyRankError, match="weights"):
        nr.write(nr.Rankings.from_orderings([["A", "B"]], weights=[2]), tmp_path / "out.soc")
    with pytest.raises(nr.NoisyRankError, match="line break"):
        nr.write(nr.Rankings.from_orderings([["A\n1: 2", "B"]]), tmp_path / "out.soc")
    assert not (tmp_path / "out.soc").exists()
    with pytest.warns(nr.NoisyRankWarning, match="'id'"):
        nr.write(read("id,A,B\nx,1,2\n"), tmp_path / "out.soc")


def test_comparisons_become_subsets_of_two(read, tally, tmp_path):
    data = read("left,right,winner\nA,B,right\nA,C,tie\nB,A,left\n")
    with pytest.warns(nr.NoisyRankWarning, match="two items"):
        nr.write(data, tmp_path / "out.toi")
    assert by_preflibtools(tmp_path / "out.toi") == tally(data) == {"B>A": 2, "A=C": 1}
    assert nr.read(tmp_path / "out.toi").unranked == "unknown"
