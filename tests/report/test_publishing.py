"""The leaderboard, and the files that go with it."""

import csv
import html
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt

import noisyrank as nr

pytestmark = pytest.mark.usefixtures("text_only")
NAMES = ["=1+1", r"\input{a} 5%", "<b>|*x*", "$x^$"]


def rows(page):
    """Return the cells of the first table."""
    table = page[page.index("<table") : page.index("</table>")]
    return [
        [html.unescape(re.sub("<[^>]*>", "", c)) for c in re.findall(r"<t[dh]\b.*?</t[dh]>", row)]
        for row in table.split("<tr>")[1:]
    ]


def test_an_arena_gets_the_anchored_leaderboard_of_rank(cli, shared, out):
    file = shared / "choices" / "llmfao_lengths.csv"
    options = ["--formula", "item + left + share(length)", "--cluster", "worker", "--scale", "elo"]
    options += ["--reference", "GPT 4=1200", "--min-count", 150, "--json"]
    report = cli("report", file, *options, "--title", "An <arena>", "--out", out).json
    scores = pd.DataFrame(cli("rank", file, *options).json["groups"][0]["scores"])
    board, page = pd.DataFrame(report["leaderboard"]), out.read_text("utf-8")
    same = ["rank", "item", "score", "lower", "upper", "count", "first_chance"]
    pd.testing.assert_frame_equal(board[same], scores[same])

    chance, (head, first, second, *_) = f"{board['first_chance'][0]:.0%}", rows(page)
    assert head[:6] == ["Rank", "Item", "Elo", "95% interval", "Chance of first", "Votes"]
    assert first[:6] == ["1", "GPT 4", "1200", "fixed", chance, "158"]
    assert second[3] == f"{board['lower'][1]:.0f} to {board['upper'][1]:.0f}"
    answer = report["findings"]["first"]
    assert answer.startswith(f"'GPT 4' is probably first: the chance of that is {chance}.")
    assert f"leaves out {59 - len(board)} items shown fewer than 150 times" in answer
    assert list(board["rank_lower"] == 1) == list(board["first_chance"] > 0.025)
    effects = report["findings"]["effects"]  # the logistic function of 0.09008, and of 0.08881 / 3
    assert "that side wins 52.3%" in effects and "twice the 'length' wins 50.7%" in effects
    assert "<h1>An &lt;arena&gt;</h1>" in page and "position-bias" not in page
    assert str(shared) not in page and str(out.parent) not in page


def test_no_path_of_any_input_is_on_the_page(shared, out):
    data, items = (shared / "choices" / name for name in ("salad.csv", "salad_items.csv"))
    options = {"formula": "acetic + gluconic", "models": "plackett-luce", "splits": 0}
    nr.write_report(data, out, item_table=items, export=out.parent / "t", formats="csv", **options)
    page = out.read_text("utf-8")
    assert "salad_items.csv" in page and str(shared) not in page and str(out.parent) not in page


def test_each_group_has_its_table_and_whole_numbers_as_names(out):
    wins = [(58.0, 7.0, 1.0, 30), (7.0, 58.0, 1.0, 10), (58.0, 7.0, 2.0, 12), (7.0, 58.0, 2.0, 24)]
    frame = pd.DataFrame(wins, columns=["winner", "loser", "site", "count"])
    table = nr.write_report(frame, out, by="site", reference="7").tables["groups"]
    assert list(zip(table["group"], table["item"], strict=True)) == [
        *[("1", "58"), ("1", "7"), ("2", "7"), ("2", "58")]
    ]
    assert list(table["score"]) == pytest.approx([np.log(3), 0, 0, -np.log(2)])
    page = out.read_text("utf-8")
    assert rows(page[page.index("Group <bdi>2</bdi>") :])[2][:3] == ["2", "58", "−0.69"]


def test_scores_in_percent_are_shares_and_not_log_strengths(out):
    data = nr.Comparisons.from_pairs(["a", "b"], ["b", "a"], counts=[60, 20])
    assert list(nr.write_report(data, out, scale="percent").table["score"]) == pytest.approx(
        [75, 25]
    )
    page = out.read_text("utf-8")
    assert "They add up to 100." in page and "Gaps are between the logs" in page
    assert "leads another by" not in page


def test_a_rule_of_thumb_for_gaps_is_given_only_in_the_units_of_the_scores(out):
    items = [f"i{number}" for number in range(14)]
    data = nr.Comparisons.from_rankings(nr.Mallows(items, 0.25).sample(60, rng=0))
    for scale, given in {"log": True, "win-rate": False}.items():
        gaps = nr.write_report(data, out, scale=scale, reference="i0").findings["gaps"]
        assert ("or more in score is clear" in gaps) == given


def test_the_coefficients_of_margins_are_said_to_be_in_points(out):
    data = nr.example("league").filter("date<2018")
    nr.write_report(data, out, method="margin", formula="item + left")
    assert "score, in points of margin." in out.read_text("utf-8")


def test_a_best_worst_survey_has_shares_of_preference(shared, out):
    report = nr.write_report(shared / "choices" / "issues_maxdiff.csv", out)
    table = report.table.set_index("item")
    assert table["share"].sum() == pytest.approx(1)
    ratio = table["share"]["healthcare"] / table["share"]["biasmedia"]
    assert ratio == pytest.approx(np.exp(0.91579 + 1.05340), rel=1e-4)
    lead = report.tables["gaps"]["chance_ahead"][0]  # only two items contend
    assert lead == pytest.approx(table["first_chance"]["healthcare"], abs=0.01)


def test_names_stay_text_in_every_export(out):
    data = nr.Mallows(NAMES, 1.0).sample(60, rng=0)
    folder = out.parent / "files"
    report = nr.write_report(nr.Comparisons.from_rankings(data), out, export=folder)
    assert sorted(report.exported) == sorted(map(str, folder.iterdir()))

    with (folder / "leaderboard.csv").open(newline="", encoding="utf-8") as file:
        table = list(csv.DictReader(file))
    assert [row["item"] for row in table] == ["'=1+1", *NAMES[1:]]
    assert [float(row["score"]) for row in table] == list(report.table["score"])

    text = (folder / "leaderboard.md").read_text("utf-8")
    shown = MarkdownIt("js-default", {"html": True}).render(text).replace("\n", "")
    assert rows(shown) == rows(out.read_text("utf-8"))

    latex = (folder / "leaderboard.tex").read_text("utf-8")
    assert r"\textbackslash{}input\{a\} 5\%" in latex and r"\$x\textasciicircum{}\$" in latex
    assert latex.isascii() and not re.search(r"(?<!\\)%", latex)
    assert "${:.2f}$ to ${:.2f}$".format(*report.table.iloc[-1][["lower", "upper"]]) in latex

    assert set(NAMES) <= set(ElementTree.parse(folder / "scores.svg").getroot().itertext())
    assert b"/FontFile2" in (folder / "scores.pdf").read_bytes()  # a font, and not outlines
    assert (folder / "scores.png").read_bytes().startswith(b"\x89PNG")


def test_an_export_never_replaces_the_data(tmp_path, out):
    (data := tmp_path / "counts.csv").write_text(text := "winner,loser\na,b\nb,a\n")
    with pytest.raises(nr.NoisyRankError, match="would replace this file"):
        nr.write_report(data, out, export=tmp_path)
    assert data.read_text() == text
