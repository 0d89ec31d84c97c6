"""Tables that were once read wrongly or refused, and others of their kinds."""

import io
import json
import math
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import noisyrank as nr
from noisyrank.api.reading import read_questions

pytestmark = pytest.mark.filterwarnings("ignore::noisyrank.errors.NoisyRankWarning")


def table(text):
    return pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False)


def read(text, **options):
    return nr.read(table(text), **options)


def refusal(text, **options):
    with pytest.raises(nr.NoisyRankError) as caught:
        read(text, **options)
    return str(caught.value)


def duels(data):
    signs = ">", "<", "=", "="
    return [
        data.items[data.first[i]] + signs[data.outcome[i]] + data.items[data.second[i]]
        for i in data.index
    ]


def orders(data):
    return [
        ">".join(place if isinstance(place, str) else "=".join(sorted(place)) for place in row)
        for row in data.to_orderings()
    ]


def round_trips(data, tmp_path):
    nr.write(data, tmp_path / "tidy.csv")
    return nr.read(tmp_path / "tidy.csv"), nr.read(data.to_frame())


def test_five_grades(faults, tmp_path):
    data = nr.read(faults / "five-grades.csv")
    assert Counter(duels(data)) == {
        "strong>base": 3, "base<strong": 3, "base=strong": 1, "strong<base": 1,
    }  # fmt: skip
    for same in (data, *round_trips(data, tmp_path)):
        assert same.grades == ("A>>B", "A>B", "A=B", "B>A", "B>>A")
        assert same.grade.tolist() == [0, 4, 1, 3, 1, 2, 3, 3]
    assert data.filter("question_id=q3").grade.tolist() == [1, 2]


@pytest.mark.parametrize(
    ("heading", "cells", "options"),
    [
        ("verdict", "[[A>>B]]|[[A>B]]|[[A=B]]|[[B>A]]|[[B>>A]]", {}),
        ("winner", "A >> B|A > B|A ~ B|A < B|A << B", {}),
        ("x", "A much better|A slightly better|About the same|A is a bit worse|B much better", {}),
        ("verdict", ">>|>|=|<|<<", {}),
        ("label", "A+|A|same|B|B+", {"grades": "A+,A,same,B,B+"}),
        ("rating", "2|1|0|-1|-2", {"grades": [2, 1, 0, -1, -2]}),
        ("x", "++|+|=|-|--", {"grades": "++,+,=,-,--"}),
    ],
)
def test_grades_in_other_spellings(heading, cells, options):
    rows = "".join(f"x,y,{cell}\n" for cell in cells.split("|"))
    data = read(f"model_a,model_b,{heading}\n{rows}", **options)
    assert data.grade.tolist() == [0, 1, 2, 3, 4]
    assert duels(data) == ["x>y", "x>y", "x=y", "x<y", "x<y"]


def test_a_grade_that_was_never_given_is_on_the_scale():
    data = read("model_a,model_b,verdict\nx,y,A>>B\nx,y,B>A\n")
    assert (data.grades, data.grade.tolist()) == (("A>>B", "A>B", "B>A", "B>>A"), [0, 2])


@pytest.mark.parametrize("heading", ["preference", "score", "rating", "overall_preference"])
def test_a_numbered_scale_asks_which_end_is_the_left(cli, file, heading):
    path = file(f"left,right,{heading}\nx,y,-3\nx,y,0\nx,y,2\ny,x,1\n")
    stopped = cli("describe", path)
    assert stopped.status == 2
    assert "--grades -3,-2,-1,0,1,2,3" in stopped.err
    found = cli("describe", path, "--grades", "-3,-2,-1,0,1,2,3", "--json").json
    assert (found["left_wins"], found["right_wins"], found["ties"]) == (1, 2, 1)


@pytest.mark.parametrize("options", [[], ["--grades", "A>>B,A>B,B>A,B>>A"]])
def test_an_unknown_grade_names_its_row(cli, file, options):
    path = file("model_a,model_b,verdict\nx,y,A>>B\nx,y,B>A\nx,y,A>C\n")
    stopped = cli("describe", path, *options)
    assert stopped.status == 2
    assert "line 4" in stopped.err


def test_verdicts_are_no_ranking_of_a_and_b():
    assert "verdicts on two sides" in refusal("model,verdict\nx,A>>B\ny,B>A\nz,A>B\n")


@pytest.mark.parametrize(
    "options",
    [{}, {"winner": "verdict", "left_wins": "A>B", "tie": "A=B"}, {"left_wins": "A>B"}],
)
def test_signs(faults, options):
    found = nr.describe(faults / "signs.csv", **options).to_dict()
    assert (found["left_wins"], found["right_wins"], found["ties"]) == (2, 3, 1)


@pytest.mark.parametrize("name", ["left_wins", "tie", "missing"])
def test_a_value_that_matches_nothing_is_an_error(faults, name):
    with pytest.raises(nr.NoisyRankError, match=r"'(A>>B|a>>b)'"):
        nr.read(faults / "signs.csv", winner="verdict", **{name: "A>>B"})


def test_a_value_may_be_only_in_rows_that_are_left_out():
    text = "left,right,winner,day\nx,y,left,1\nx,y,level,2\n"
    assert duels(read(text, tie="level", where="day=1")) == ["x>y"]


def test_availability(faults):
    result = nr.rank(faults / "availability.csv").to_dict()["groups"][0]
    assert result["log_likelihood"] == pytest.approx(-25.660, abs=1e-3)
    assert [row["score"] for row in result["scores"]] == pytest.approx([0, 0, 0], abs=1e-6)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (
            "set,item,Available,chosen\n1,A,yes,1\n1,B,yes,0\n1,C,no,0\n2,A,no,0\n2,B,yes,0\n2,C,yes,1\n",
            {},
        ),
        (
            "set,item,open,chosen\n1,A,1,1\n1,B,1,0\n1,C,0,0\n2,A,0,0\n2,B,1,0\n2,C,1,1\n",
            {"available": "open"},
        ),
        ("choice,A_av,B_av,C_av,A_cost,B_cost,C_cost\nA,1,1,0,2,3,4\nC,0,1,1,2,3,4\n", {}),
        ("choice,av_A,av_B,av_C,cost_A,cost_B,cost_C\nA,1,1,0,2,3,4\nC,0,1,1,2,3,4\n", {}),
        (
            "choice,open.A,open.C,cost.A,cost.B,cost.C\nA,1,0,2,3,4\nC,0,1,2,3,4\n",
            {"available": "open"},
        ),
        ("judge,item,avail,rank\n1,A,1,1\n1,B,1,\n1,C,0,\n2,A,0,\n2,B,1,2\n2,C,1,1\n", {}),
    ],
)
def test_availability_in_other_layouts(text, options):
    data = read(text, **options)
    assert (orders(data), data.unranked) == (["A>B", "C>B"], "unknown")


def test_what_was_chosen_was_on_offer():
    text = "set,item,avail,chosen\n1,A,1,0\n1,B,0,1\n2,A,0,1\n2,B,1,0\n"
    assert orders(read(text)) == orders(read(text, available="none")) == ["B>A", "A>B"]
    assert "not on offer, and yet" in refusal(text, available="avail")


def test_doubles(faults, tmp_path):
    rows = pd.read_csv(faults / "doubles.csv").to_numpy()
    data = nr.read(faults / "doubles.csv")
    numbered = nr.read(faults / "doubles-numbered.csv")
    for same in (data, numbered, *round_trips(data, tmp_path)):
        found = [
            [set(same.teams[same.items[s[i]]]) for s in (same.first, same.second)]
            for i in same.index
        ]
        assert found == [[set(row[:2]), set(row[2:4])] for row in rows]
        assert same.margin.tolist() == (rows[:, 4] - rows[:, 5]).tolist()
    assert set(data.filter(np.arange(40) < 1).teams) == {"Ann + Cat", "Bob + Dan"}
    assert "player1,player3" in numbered.warnings[0]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (
            "home_player1,home_player2,away_player1,away_player2,home_pts,away_pts\nb,a,c,d,2,1\n",
            {},
        ),
        (
            "team_a_p1,team_a_p2,team_b_p1,team_b_p2,winner\na,b,c,d,Team A\n",
            {},
        ),
        ("player1_team1,player2_team1,player1_team2,player2_team2,winner\na,b,c,d,team1\n", {}),
        ("player_a1,player_a2,player_b1,player_b2,score_a,score_b\na,b,c,d,2,1\n", {}),
        ("winner1,winner2,loser1,loser2\na,b,c,d\n", {}),
        ("w_player1,w_player2,l_player1,l_player2\na,b,c,d\n", {}),
        ("a1,a2,b1,b2,score_a,score_b\na,b,c,d,2,1\n", {}),
        ("us,them,score1,score2\nb & a,c/d,2,1\n", {"left_team": "us", "right_team": "them"}),
        ("match,team,player,won\n1,x,a,1\n1,y,c,0\n1,x,b,1\n1,y,d,0\n", {}),
        ("game,colour,name,result\n1,p,a,W\n1,q,c,L\n1,p,b,W\n1,q,d,L\n", {"team": "colour"}),
    ],
)
def test_teams_under_other_headings(text, options, tmp_path):
    data = read(text, **options)
    for same in (data, *round_trips(data, tmp_path)):
        assert duels(same) == ["a + b>c + d"]
        assert same.teams == {"a + b": ("a", "b"), "c + d": ("c", "d")}


@pytest.mark.parametrize(
    ("heading", "results"), [("score", ["21-9"]), ("winner", ["Team 2"]), ("winner", [1, 2] * 10)]
)
def test_four_players_with_a_result_for_two_sides(heading, results):
    rows = "".join(f"a,b,c,d,{result}\n" for result in results)
    data = read(f"player1,player2,player3,player4,{heading}\n{rows}")
    assert data.teams == {"a + b": ("a", "b"), "c + d": ("c", "d")}
    assert sum("read as one team" in text for text in data.warnings) == 1


def test_three_teams_in_a_match_are_a_ranking(tmp_path):
    data = read("match,team,player,place\n1,x,a,2\n1,x,b,2\n1,y,c,1\n1,z,d,3\n", team="team")
    nr.write(data, tmp_path / "tidy.csv")
    for same in (data, nr.read(tmp_path / "tidy.csv")):
        assert (orders(same), same.teams["a + b"]) == (["c>a + b>d"], ("a", "b"))


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("winner1,winner2,loser1,loser2\na,b,c,d\na,b,c,a\n", []),
        ("match,team,player,won\n1,x,a,1\n1,y,a,0\n", ["--team", "team"]),
    ],
)
def test_a_player_on_both_sides_names_the_row(cli, file, text, options):
    stopped = cli("describe", file(text), *options)
    assert stopped.status == 2
    assert "line 3" in stopped.err
    assert "'a' plays on both sides" in stopped.err


def test_margins(shared):
    games = pd.read_csv(shared / "choices/nfl_games.csv")
    data = nr.read(shared / "choices/nfl_games.csv")
    assert data.margin.tolist() == (games.score1 - games.score2).tolist()
    assert read("home,away,score\nx,y,1-3\n").margin.tolist() == [-2]
    assert read("a,b,score_a,score_b\nx,y,70,72\n", best="low").margin.tolist() == [2]
    beside = read("home,away,home_goals,away_goals,winner\nx,y,1,1,x\nx,y,0,2,y\n")
    assert (duels(beside), beside.margin.tolist()) == (["x>y", "x<y"], [0, -2])


def test_both_orders_of_a_judged_pair(tmp_path):
    data = read(
        "question_id,model_1,model_2,g1_winner,g2_winner,length_1,length_2\n"
        "1,x,y,model_1,model_1,10,20\n2,x,z,model_1,model_2,30,40\n3,y,z,error,tie,50,60\n"
    )
    for same in (data, *round_trips(data, tmp_path)):
        assert duels(same) == ["x>y", "y<x", "x>z", "z>x", "z=y"]
        assert same.column("length_1").tolist() == [10, 20, 30, 40, 60]
        assert same.units("none").codes.tolist() == [0, 0, 1, 1, 2]


def test_did_not_finish(faults):
    rows = pd.read_csv(faults / "did-not-finish.csv").replace({"position": {"DNF": "9"}})
    expected = nr.read(rows, best="low")
    for options in ({}, {"last": "DNF"}):
        data = nr.read(faults / "did-not-finish.csv", **options)
        assert (orders(data), data.unranked) == (orders(expected), "unknown")


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("race,driver,place\n1,A,1\n1,B,Ret\n1,C,DSQ\n1,D,DNS\n1,E,2\n", {}),
        ("race,driver,place\n1,A,1\n1,B,out\n1,C,99\n1,D,\n1,E,2\n", {"last": "out,99"}),
        ("race,driver,time\n1,A,1:01\n1,B,DNF\n1,C,dnf\n1,D,DNS\n1,E,1:02\n", {"best": "low"}),
        ("race,driver,place,status\n1,A,1,ok\n1,B,,DNF\n1,C,,DNF\n1,D,,DNS\n1,E,2,ok\n", {}),
        ("A,B,C,D,E\n1,DNF,DNF,DNS,2\n1,2,3,4,5\n", {}),
    ],
)
def test_other_ways_not_to_finish(text, options):
    data = read(text, **options)
    assert (orders(data)[0], data.unranked) == ("A>E>B=C", "unknown")


def test_an_overvote_with_a_line_break(faults):
    data = nr.read(faults / "overvote-line-break.csv")
    assert (data.items, orders(data)[2]) == (("Cola", "Milk", "Tea"), "Milk")


def test_a_column_of_votes(faults):
    data = nr.read(faults / "votes-column.csv")
    assert (data.n, data.warnings) == (42, ())
    assert nr.read(faults / "votes-column.csv", count="none").n == 3
    assert nr.read(nr.read(faults / "votes-column.csv", count="none").to_frame()).n == 3
    assert read("ballot,item,rank,votes\n1,A,1,7\n1,B,2,7\n2,B,1,5\n2,A,2,5\n").n == 12
    assert read("ward,1st,2nd,Number of voters\nN,A,B,7\nN,B,A,5\n").n == 12
    assert read("A,B,C,voters\n1,2,3,3\n2,1,3,1\n").n == 4
    assert read("winner,loser,n\nA,B,7\nB,A,5\n").n == 12
    assert read("n,ranking\n1,A>B\n2,B>A\n3,A>B\n").n == 3


@pytest.mark.parametrize("ends", [("Most", "Least"), ("Most important", "Least important")])
def test_most_and_least(faults, file, ends):
    text = (faults / "most-least.csv").read_text().replace("Most", ends[0])
    data = nr.read(file(text.replace("Least", ends[1])))
    assert (data.n, data.task, data.judge) == (960, "best-worst", "ResponseId")
    assert orders(data)[0] == "Feature 7>Feature 13=Feature 5=Feature 6>Feature 20"


def test_a_preference_from_1_to_2(faults):
    scores = nr.rank(faults / "preference-1-to-2.json").table.set_index("item").score
    assert scores["mine"] - scores["base"] == pytest.approx(math.log(0.6 / 0.4), abs=1e-4)
    text = "generator_1,generator_2,preference\nx,y,1\nx,y,1.5\nx,y,2\n"
    assert duels(read(text)) == ["x>y", "x=y", "x<y"]


def test_empty_columns(faults):
    data = nr.read(faults / "empty-columns.csv")
    assert (data.n, len(data.items), orders(data)[0]) == (8, 4, "Carpania>Dinotopia>Borduria")


def test_the_order_of_a_tidy_table_s_columns(faults):
    frame = pd.read_csv(faults / "maxdiff-columns-reversed.csv")
    data, usual = nr.read(frame), nr.read(frame.iloc[:, ::-1])
    assert (orders(data), data.task, data.judge) == (orders(usual), "best-worst", "person")


@pytest.mark.parametrize("name", ["none-blank", "none-level-0", "none-unmarked"])
def test_none_of_these(faults, name):
    result = nr.rank(faults / f"{name}.csv", formula="brand + size + price + none")
    found = dict(
        zip(result.coefficients.term.str.lower(), result.coefficients.estimate, strict=True)
    )
    # Sawtooth's level 1 of the size is "small", whereas "large" comes first by name.
    none = found["none"] - found.get("size[level 2]", 0)
    assert (none, found["price"]) == pytest.approx((-2.292, -0.244), abs=1e-3)
    assert result.to_dict()["groups"][0]["log_likelihood"] == pytest.approx(-1498.404, abs=1e-3)


def test_sets_with_no_mark_can_be_left_out(faults):
    assert nr.read(faults / "none-unmarked.csv", unmarked="drop").n == 1200 - 266


def test_new_sets_get_the_none_of_the_fitted_ones(faults):
    like = nr.read(faults / "none-unmarked.csv").reading
    new = table("task,concept,brand,size,price\n1,1,Cora,small,8\n1,2,Bolt,small,8\n")
    data, _ = read_questions(new, like=like)
    assert data.features.iloc[-1].tolist() == ["Acme", "large", 0, 1]


def test_an_item_called_weight(faults):
    assert nr.read(faults / "brand-called-weight.csv").warnings == ()


def test_new_sets_are_read_as_the_fitted_ones(faults):
    like = json.loads(json.dumps(nr.read(faults / "numbered-fit.csv").reading))
    data, answered = read_questions(faults / "numbered-new.csv", like=like)
    assert (data.items, answered.tolist()) == (("1", "2", "3"), [False, False])
    result = nr.rank(faults / "numbered-fit.csv", formula="price + organic")
    first = nr.predict(result, faults / "numbered-new.csv").table.query("obsID == '13'")
    assert first.probability.tolist() == pytest.approx([0.221, 0.225, 0.554], abs=1e-3)


@pytest.mark.parametrize(
    ("old", "options", "new", "expected"),
    [
        (
            "u,v,w\nA,B,1\nB,A,0\n",
            {"left": "u", "right": "v", "winner": "w", "left_wins": 1},
            "V,U,W\nB,A,0\nB,A,\n",
            [True, False],
        ),
        ("u,v,w\nA,B,A\n", {"left": "u", "right": "v", "winner": "w"}, "v,u\nB,A\n", [False]),
        (
            "u,v,w\nA,B,A\n",
            {"left": "u", "right": "v", "winner": "w"},
            "left,right,winner\nA,B,B\n",
            [True],
        ),
        ("winner,loser\nA,B\n", {}, "left,right\nA,B\n", [False]),
        (
            "k,p,y\n1,A,1\n1,B,0\n",
            {"judge": "k", "item": "p", "best_column": "y"},
            "k,p,y\n1,A,\n1,B,\n2,A,0\n2,B,1\n3,A,\n3,B,\n",
            [False, True, False],
        ),
        (
            "k,p,y\n1,A,1\n1,B,2\n",
            {"judge": "k", "item": "p", "rank": "y"},
            "p,k\nA,1\nB,1\n",
            [False],
        ),
        (
            "p,q,r,y\nA,B,C,B\n",
            {"columns": "p,q,r", "best_column": "y"},
            "p,q,r,y\nA,B,C,\nA,B,C,C\n",
            [False, True],
        ),
        ("p,q,r,y\nA,B,C,B\n", {"columns": "p,q,r", "best_column": "y"}, "p,q,r\nA,B,C\n", [False]),
        (
            "p,q,r,s,x1,x2\nA,B,C,D,1,0\n",
            {"left_team": "p,q", "right_team": "r,s", "scores": "x1,x2"},
            "p,q,r,s\nA,C,B,D\n",
            [False],
        ),
        (
            "match,team,player,won\n1,x,a,1\n1,x,b,1\n1,y,c,0\n",
            {},
            "match,team,player\n1,x,a\n1,y,b\n1,y,c\n",
            [False],
        ),
    ],
)
def test_a_record_is_followed_where_it_fits(old, options, new, expected):
    fitted = read(old, **options)
    data, answered = read_questions(table(new), like=fitted.reading)
    assert answered.tolist() == expected
    assert (data.teams is None) == (fitted.teams is None)
    assert fitted.teams or data.items == fitted.items


def test_partly_answered_rows_are_all_predicted(faults):
    path, result = faults / "predict-partly-answered.csv", nr.rank(nr.example("arena"))
    found = nr.predict(result, path)
    assert (found.n, found.n_answered, len(found.table)) == (4, 3, 8)
    won = found.table.probability[[1, 4, 6]]
    assert found.log_likelihood == pytest.approx(np.log(won).sum())


@pytest.mark.parametrize(
    ("name", "judge"),
    [
        ("repeated-voter", "voter"),
        ("panel-wide", "id"),
        ("conjoint", "respID"),
        ("upper-case-headers", "VOTER"),
        ("repeated-prompts", "judge"),
        ("numbered-fit", None),
        ("five-grades", None),
    ],
)
def test_the_judge_is_found(faults, name, judge):
    assert nr.read(faults / f"{name}.csv").judge == judge
    assert nr.read(faults / f"{name}.csv", judge="none").judge is None


@pytest.mark.parametrize(
    "layout",
    [
        "{},winner,loser\n1,A,B\n1,A,C\n2,A,B\n",
        "{},A,B,C\n71,1,2,3\n71,2,1,3\n72,1,3,2\n",
        "{},ranking\n1,A>B\n1,B>A\n2,A>B\n",
        "{},item1,item2,item3,best,worst\n1,A,B,C,A,B\n1,A,B,D,B,A\n2,A,B,C,A,C\n",
        "{},a,b,wins_a,wins_b\n1,A,B,2,1\n1,A,C,2,1\n2,A,B,0,3\n",
        "question,{},item,rank\n1,1,A,1\n1,1,B,2\n1,2,A,2\n1,2,B,1\n2,1,A,1\n2,1,B,2\n",
    ],
)
def test_the_judge_is_found_in_every_layout(layout):
    for heading in (
        "RATER",
        "WorkerId",
        "subj_no",
        "Participant Name",
        "judge_model",
        "user",
        "id",
    ):
        assert read(layout.format(heading)).judge == heading


@pytest.mark.parametrize("heading", ["prompt_id", "question", "user_age", "judge_score", "id"])
def test_other_columns_are_no_judge(heading):
    assert read(f"{heading},winner,loser\n1,A,B\n1,B,A\n2,A,C\n2,A,C\n").judge is None


def test_rows_with_no_judge_are_independent():
    data = read("voter,winner,loser\nv,A,B\n,A,B\nv,B,A\n,B,A\n")
    assert data.units().size == 3


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        (
            "judge,lot,item,score\nj,1,A,5\nj,1,B,6\nj,2,A,5\nj,2,B,3\n",
            ["--best high", "--judge judge,lot"],
        ),
        ("item,value,x,y\nA,5,1,1\nA,6,1,1\nB,5,1,1\n", ["--best high", "--judge"]),
        (
            "name_a,name_b,team_a,team_b,choice\nA,B,C,D,0\nB,C,D,E,1\nA,C,D,C,1\n",
            ["--left name_a", "--left-wins"],
        ),
    ],
)
def test_one_message_names_every_missing_option(cli, file, text, flags):
    stopped = cli("describe", file(text))
    assert stopped.status == 2
    assert all(flag in stopped.err for flag in flags), stopped.err


def test_what_surely_means_no_answer_is_no_item():
    assert read("1st,2nd\nA,B\nN/A,B\nB,NaN\n").items == ("A", "B")
    assert orders(read("1st,2nd,3rd\nA,B,C\nB,NA,NA\nC,A,NA\n")) == ["A>B>C", "B", "C>A"]
    assert "NA" in read("1st,2nd,3rd\nA,B,NA\nNA,B,A\n").items


def test_codes_for_most_and_least_are_no_ranks():
    headings = ",".join(f"Most and least useful? [{item}]" for item in "ABC")
    assert "which is which" in refusal(f"{headings}\n1,2,\n,1,2\n")


def test_an_unknown_set_is_refused():
    assert "whose ranking" in refusal("ranking,item,rank\n1,A,1\n1,B,2\n2,A,1\n2,B,2\nNA,A,1\n")


def test_matching_columns_need_not_be_teams():
    questions = "A1,A2,B1,B2\n" + "tea,milk,oak,elm\nmilk,tea,elm,oak\n" * 6
    assert "several ranking questions" in refusal(questions)
    profiles = "left,right,left_x1,left_x2,right_x1,right_x2,winner\n"
    data = read(profiles + "A,B,red,big,blue,small,A\nB,A,blue,big,red,small,A\n" * 6)
    assert (data.items, data.teams) == (("A", "B"), None)
