"""Tables that invite a wrong reading: each is read rightly or refused, and every hint is sound."""

import gzip
import io
import math
import re
import shlex

import openpyxl
import pytest

import noisyrank as nr


def merged_workbook():
    book = openpyxl.Workbook()
    for row in [["Tasting"], ["judge", "Fig", "Plum", "Lime"], ["x", 1, None, 3], ["y", 3, 2, 1]]:
        book.active.append(row)
    book.active.merge_cells("A1:D1")
    book.active.merge_cells("B3:C3")
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def praat_results(*trials):
    lines = [f'"{stimulus}" "{response}" 0 0.5' for stimulus, response in trials]
    return "\n".join(['"ooTextFile"', '"ResultsMFC 2"', str(len(trials)), *lines])


def qualtrics(*statuses):
    head = "Status,ResponseId,Q1_1,Q1_2\nResponse Type,Response ID,Rank - Fig,Rank - Plum\n"
    return head + "".join(f"{status},R_{row},1,2\n" for row, status in enumerate(statuses))


FILES = {
    "scores.csv": "team1,team2,score1,score2\nFig,Plum,0,2\nPlum,Lime,3,1\nLime,Fig,1,1\n",
    "home.csv": "date,home_team,away_team,home_score,away_score\n"
    "2021-03-01,Fig,Plum,0,2\n2021-03-02,Plum,Lime,5,1\n2021-03-03,Lime,Fig,1,1\n",
    "chess.csv": "White,Black,Result\nFig,Plum,0-1\nPlum,Lime,1-0\nLime,Fig,1/2-1/2\n",
    "codes.csv": "team1,team2,result\nFig,Plum,2\nPlum,Lime,1\nLime,Fig,3\n",
    "foreign.csv": "Heim,Gast,ToreH,ToreG\nFig,Plum,0,2\nPlum,Lime,3,1\nLime,Fig,1,1\n",
    "unheaded.csv": "player1,player2,sieger\nFig,Plum,Plum\nPlum,Lime,Plum\nLime,Fig,Lime\n",
    "no-result.csv": "team1,team2\nFig,Plum\nPlum,Lime\n",
    "two-results.csv": "home,away,home_sets,away_sets,home_points,away_points\n"
    "Fig,Plum,2,1,60,70\nPlum,Lime,2,0,50,30\n",
    "best-worst.csv": "Item1,Item2,Item3,Item4,BestItem,WorstItem\n"
    "Fig,Plum,Lime,Pear,Lime,Fig\nPear,Fig,Plum,Lime,Pear,Plum\n",
    "capitals.csv": "ITEM1,ITEM2,ITEM3,ITEM4,BESTITEM,WORSTITEM\n"
    "Fig,Plum,Lime,Pear,Lime,Fig\nPear,Fig,Plum,Lime,Pear,Plum\n",
    "tricot.csv": "variety_a,variety_b,variety_c,best,worst\n"
    "Fig,Plum,Lime,C,A\nPlum,Lime,Pear,A,B\n",
    "traits.csv": "option_a,option_b,option_c,yield_pos,yield_neg,taste_pos,taste_neg\n"
    "Fig,Plum,Lime,C,A,A,B\nPlum,Lime,Pear,A,B,Not observed,C\n",
    "shown.csv": "objet1,objet2,objet3,pris\nFig,Plum,Lime,Plum\nLime,Fig,Pear,Pear\n",
    "contest.csv": "player1,player2,player3,score1,score2,score3\n"
    "Fig,Plum,Lime,4,9,7\nLime,Fig,Pear,8,8,2\n",
    "chosen.csv": "judge,photo_chosen,photo_not_chosen\n3,14,27\n3,52,27\n4,14,52\n",
    "preferences.tsv": "Ward\tPaper\tCandidateName\tPrefMarking\tPrefCounted\n"
    "N\t901\tFig\t1\t1\nN\t902\tPlum\t1\t1\nN\t902\tFig\t2\t2\nN\t903\tLime\t1\t1\n"
    "N\t903\tFig\t40\t\n",
    "bookkeeping.csv": "ballot_id,Fig,Plum,Lime,overvote_rank,has_duplicate_rank\n"
    "a,1,2,3,,FALSE\nb,2,1,,3,FALSE\nc,1,,,2,FALSE\n",
    "bar.csv": "rank1,rank2\nFig,Plum\nFig|Plum,Lime\nLime,Fig\n",
    "na.csv": "winner,loser\nFig,Plum\nN/A,Fig\nPlum,N/A\nPlum,Fig\n",
    "exponent.txt": "Fig > Plum > Lime * 2e2\nPlum > Fig > Lime\n",
    "buttons.ResultsMFC": praat_results(("Fig,Plum|1, or|2", "left"), ("Lime,Fig|1|2", "right")),
    "weights.cvotes": "#/Candidates: Fig;Plum\nFig > Plum ^9\nPlum > Fig * 2\n",
    "undeclared.cvotes": "#/Candidates: Fig;Plum\nFig > Kiwi > Plum\nKiwi = Plum\n",
    "merged.xlsx": merged_workbook(),
    "previews.csv": qualtrics(1, 0, 1, 0, 0),
    "ballots.blt": '3 1\n5 1 3 2 0\n2 3 0\n0\n"Fig"\n"Plum"\n"Lime"\n"Fruit"\n',
    "blt.csv": '3,1,\n30,1,\n4,3,2,\n"Candidate 1","Fig","Red",\n"Candidate 2","Plum","Blue",\n'
    '"Candidate 3","Lime","Red",\n"Fruit",\n',
    "choice-ids.csv": "Cast Vote Record,Best Fruit Choice 1 (30),Best Fruit Choice 2 (25)\n"
    "1,Fig,Plum\n2,Plum,undervote\n",
    "grid.csv": "BallotID,Choice_1_1:1:Fig,Choice_2_1:1:Plum,Choice_3_1:2:Fig,Choice_4_1:2:Plum\n"
    "a,1,0,0,1\nb,0,1,1,0\n",
    "profile.csv": "Saved profile\nCandidates\n(Fig:F),(Plum:P)\nLength\n2\n=,=,=,=,=,=\n"
    "Ranking_1,Ranking_2,&,Weight\n{'Fig'},{'Plum'},&,3.0\n{'Plum'},{'Fig'},&,1.0\n",
    "r.txt": '"winner" "loser" "Freq"\n"1" "Fig" "Fig" NA\n"2" "Red Plum" "Fig" 2\n'
    '"3" "Fig" "Red Plum" 6\n',
    "spaces.txt": "winner loser\nFig Plum\nPlum Lime\n",
    "self.csv": "winner,loser\nFig,Plum\nPear,Pear\nPlum,Fig\n",
    "kind-of-tie.csv": "model_a,model_b,winner\nFig,Plum,model_b\nFig,Plum,tie (inconsistent)\n",
    "both-bad.csv": "model_a,model_b,winner\nFig,Plum,model_b\nFig,Plum,tie (bothbad)\n",
    "home-wins.csv": "home.team,away.team,home.wins,away.wins\nFig,Plum,6,2\nPlum,Fig,6,2\n",
    "shares.csv": "a,b,wins_a,wins_b\nFig,Plum,0.6,0.4\n",
    "zero.soi": "3\n0,Fig\n1,Plum\n2,Lime\n7,7,2\n5,0,1,2\n2,2,0\n",
    "lone.csv": "Fig,Plum,Lime,count\n1,2,3,5\n0,2,1,1\n0,0,1,2\n",
    "blank-group.csv": "g,Fig,Plum,Lime\nx,1,2,3\ny,2,1,3\n,3,2,1\n",
    "chances.csv": "left,right,winner\nFig,Plum,0.8\nPlum,Lime,0.25\n",
    "no-header.csv": "Fig,Plum\nPlum,Fig\nFig,Plum\n",
}
MATCHES = {"Plum>Fig": 1, "Plum>Lime": 1, "Fig=Lime": 1}
NAMES = {"Fig", "Plum", "Lime", "Pear", "Red Plum", "14", "27", "52"}


@pytest.fixture
def trap(file):
    return lambda name: file(FILES[name], name)


@pytest.mark.parametrize(
    ("name", "options", "expected", "warning"),
    [
        ("scores.csv", {}, MATCHES, None),
        ("home.csv", {}, MATCHES, None),
        ("chess.csv", {}, MATCHES, None),
        ("codes.csv", {"left_wins": 1, "tie": 3}, MATCHES, None),
        ("codes.csv", {"tie": 3}, MATCHES, None),
        ("foreign.csv", {"scores": "ToreH,ToreG"}, MATCHES, None),
        ("best-worst.csv", {}, {"Lime>Pear=Plum>Fig": 1, "Pear>Fig=Lime>Plum": 1}, None),
        ("tricot.csv", {}, {"Lime>Plum>Fig": 1, "Plum>Pear>Lime": 1}, None),
        ("chosen.csv", {}, {"14>27": 1, "52>27": 1, "14>52": 1}, None),
        ("preferences.tsv", {"rank": "PrefCounted"}, {"Fig": 1, "Plum>Fig": 1, "Lime": 1}, "empty"),
        ("bookkeeping.csv", {}, {"Fig>Plum>Lime": 1, "Plum>Fig": 1, "Fig": 1}, None),
        ("bar.csv", {}, {"Fig>Plum": 1, "Lime": 1, "Lime>Fig": 1}, "Overvoted.*1 of 3"),
        ("na.csv", {"missing": "N/A"}, {"Fig>Plum": 1, "Plum>Fig": 1}, "no response: 2 of 4"),
        ("exponent.txt", {}, {"Fig>Plum>Lime": 200, "Plum>Fig>Lime": 1}, None),
        ("buttons.ResultsMFC", {}, {"Fig>Plum": 1, "Fig>Lime": 1}, None),
        ("weights.cvotes", {}, {"Fig>Plum": 1, "Plum>Fig": 2}, "Weight Allowed: true"),
        ("undeclared.cvotes", {}, {"Fig>Plum": 1, "Plum": 1}, "ignored .'Kiwi'.: 2 of 2"),
        ("merged.xlsx", {}, {"Fig=Plum>Lime": 1, "Lime>Plum>Fig": 1}, None),
        ("previews.csv", {}, {"Fig>Plum": 3}, "previews.*2 of 5"),
        ("previews.csv", {"where": "Status!=1"}, {"Fig>Plum": 3}, None),
        ("ballots.blt", {}, {"Fig>Lime>Plum": 5, "Lime": 2}, None),
        ("blt.csv", {}, {"Fig": 30, "Lime>Plum": 4}, None),
        ("choice-ids.csv", {}, {"Fig>Plum": 1, "Plum": 1}, None),
        ("r.txt", {}, {"Red Plum>Fig": 2, "Fig>Red Plum": 6}, None),
        ("self.csv", {"self_pairs": "drop"}, {"Fig>Plum": 1, "Plum>Fig": 1}, "itself: 1 of 3"),
        ("kind-of-tie.csv", {}, {"Plum>Fig": 1, "Fig=Plum": 1}, None),
        ("both-bad.csv", {}, {"Plum>Fig": 1, "Fig!Plum": 1}, "fitted as a tie .--where"),
        ("shares.csv", {}, {"Fig>Plum": 0.6, "Plum>Fig": 0.4}, "not whole numbers"),
        ("zero.soi", {}, {"Fig>Plum>Lime": 5, "Lime>Fig": 2}, None),
        (
            "lone.csv",
            {"missing": 0, "unranked": "unknown"},
            {"Fig>Plum>Lime": 5, "Lime>Plum": 1, "Lime": 2},
            "no information.*2 of 8, first in data row 3",
        ),
    ],
)
def test_the_right_reading(trap, tally, name, options, expected, warning):
    data = nr.read(trap(name), **options)
    assert tally(data) == expected
    assert set(data.items) <= NAMES
    assert len(data.warnings) == bool(warning)
    assert not warning or re.search(warning, data.warnings[0])


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("codes.csv", "--left-wins 1 --tie 3"),
        ("foreign.csv", "--left Heim --right Gast --scores ToreH,ToreG"),
        ("unheaded.csv", "--winner sieger"),
        ("no-result.csv", "no column says who won"),
        ("two-results.csv", "--scores home_points,away_points"),
        ("traits.csv", "--best-column taste_pos --worst-column taste_neg"),
        ("shown.csv", "--best-column pris"),
        ("contest.csv", "--scores score1,score2,score3"),
        ("preferences.tsv", "--rank PrefMarking"),
        ("grid.csv", "0/1 marks"),
        ("profile.csv", "preamble"),
        ("spaces.txt", "--delimiter space"),
        ("self.csv", "--self-pairs drop"),
        ("chances.csv", "--left-wins 1"),
    ],
)
def test_the_refusal_names_the_cause(cli, trap, name, cause):
    outcome = cli("describe", trap(name))
    assert outcome.status == 2
    assert cause in outcome.err
    assert "quotation" not in outcome.err


def hints(message):
    """Return the options that a message offers: in a menu, or after "pass", "with" or "("."""
    value = r"--[a-z-]+ (?:'[^']*'|[\w/,!=-]+)"
    inline = re.findall(rf"(?:pass |such rows with |\()({value}(?: {value})*)", message)
    return re.findall(r"^  (--.*?)(?:  |$)", message, re.M) + inline


@pytest.mark.parametrize("name", FILES)
def test_every_hint_leads_to_a_sensible_reading(cli, trap, name):
    def follow(options, depth):
        outcome = cli("describe", trap(name), "--json", *options)
        offered = [h for h in map(shlex.split, hints(outcome.err)) if h[0] not in options]
        if outcome.status:
            assert offered or not depth, outcome.err
        elif "--missing N/A" not in outcome.err:
            assert set(outcome.json["items"]) <= NAMES, options
        for hint in offered if depth < 2 else []:
            follow([*options, *hint], depth + 1)

    follow([], 0)


@pytest.mark.parametrize("name", FILES)
def test_errors_in_python_name_keywords(trap, name):
    try:
        nr.read(trap(name))
    except nr.NoisyRankError as error:
        assert not re.search(r"--[a-z]|\\x00", str(error))


def test_a_name_that_may_mean_no_answer(trap):
    assert "--missing N/A" in nr.read(trap("na.csv")).warnings[0]


def test_ignored_weights_leave_the_majority(cli, trap):
    assert nr.read(trap("weights.cvotes")).sampling_weights is None
    assert cli("describe", trap("weights.cvotes"), "--json").json["condorcet_winner"] == "Plum"


def test_counts_of_home_wins_keep_their_sides(trap):
    found = nr.describe(trap("home-wins.csv")).to_dict()
    assert (found["left_wins"], found["right_wins"]) == (12, 4)
    (group,) = nr.rank(trap("home-wins.csv"), position_bias=True).to_dict()["groups"]
    assert [row["score"] for row in group["scores"]] == pytest.approx([0, 0], abs=1e-6)
    assert group["position_bias"]["estimate"] == pytest.approx(math.log(3))


def test_a_blank_group_is_counted_in_rows_of_the_file(cli, trap):
    assert (
        "1 of the 3 rows, first in data row 3"
        in cli("rank", trap("blank-group.csv"), "--by", "g").err
    )


def test_numbers_in_headings_alone_are_pointed_out(read, tally):
    text = "item1,item2,item3\nFig,Plum,Lime\nLime,Fig,Plum\n"
    assert tally(read(text)) == {"Fig>Plum>Lime": 1, "Lime>Fig>Plum": 1}
    assert "only their numbers" in read(text).warnings[0]
    assert read(text, layout="places").warnings == ()


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("winner,loser\nFig,Plum\nFig/Plum,Lime\n", "'Fig/Plum'"),
        ("Fig > Plum * many\nPlum > Fig\n", "'Plum * many'"),
        ("judge,item,rank\nj,['Fig',1\nj,'Plum'],2\n", "\"['Fig'\""),
    ],
)
def test_joined_names_and_leftover_syntax_are_pointed_out(read, text, name):
    assert name in read(text).warnings[0]


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (gzip.compress(b"winner,loser\nA,B\n", mtime=0), "packed file"),
        (b"ooBinaryFile\nResultsMFC\xff", "not utf-8 text"),
        (b"PAR1\x15\x04\xff", "Parquet"),
    ],
)
def test_a_binary_file_under_another_name_is_refused(refusal, content, kind):
    assert kind in refusal(content)


def test_headings_in_capitals_are_read_as_the_same(trap, tally):
    assert tally(nr.read(trap("capitals.csv"))) == tally(nr.read(trap("best-worst.csv")))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            "option1,option2,option3,chosen\nFigs,Plum,Lime,Fig\nPlum,Pear,Lime,Pear\n"
            "Figs,Lime,Pear,Fig\n",
            "could be the items shown",
        ),
        (
            "variety_b,variety_c,best,worst\nFig,Plum,C,A\nPlum,Lime,B,C\nLime,Fig,C,B\n",
            "can't be matched|not one of the row's items",
        ),
    ],
)
def test_answers_that_miss_their_items_give_no_other_reading(read, text, cause):
    with pytest.raises(nr.NoisyRankError, match=cause):
        read(text)
