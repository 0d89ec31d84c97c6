"""Large models: strengths that drift, crossed random effects, and many slopes."""

import json
import sys
import tempfile
import time
import warnings
from contextlib import nullcontext
from functools import cache
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
from harness import SHARED, Row, best_of, duration, process_cost, speed_row

import noisyrank as nr

ITEMS, DAYS, WALK, FORM, MEMORY = 1000, 100, 0.7, 0.4, 10.0  # the last in days
DUELS, BATTLES = 500_000, 1_000_000


def _table(rng: np.random.Generator, sides: np.ndarray, worths: np.ndarray) -> pd.DataFrame:
    won = worths[0] - worths[1] + rng.logistic(size=sides.shape[1]) > 0
    names = np.array([f"item {number}" for number in range(sides.max() + 1)], dtype=object)
    columns = {"left": names[sides[0]], "right": names[sides[1]]}
    return pd.DataFrame(columns | {"winner": np.where(won, "left", "right")})


def _sides(rng: np.random.Generator, items: int, rows: int) -> np.ndarray:
    left = rng.integers(items, size=rows)
    return np.array([left, (left + rng.integers(1, items, size=rows)) % items])


def _matches(rows: int) -> pd.DataFrame:
    rng, kept = np.random.default_rng(0), np.exp(-1 / MEMORY)
    walks = rng.normal(0, WALK / np.sqrt(DAYS), (DAYS, ITEMS)).cumsum(0) + rng.normal(0, 0.7, ITEMS)
    forms = rng.normal(0, FORM, (DAYS, ITEMS))
    for day in range(1, DAYS):
        forms[day] = kept * forms[day - 1] + np.sqrt(1 - kept**2) * forms[day]
    sides, days = _sides(rng, ITEMS, rows), np.sort(rng.integers(DAYS, size=rows))
    return _table(rng, sides, (walks + forms)[days, sides]).assign(day=days)


def _battles(rows: int, items: int, **counts: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    sides = _sides(rng, items, rows)
    groups = {name: rng.integers(count, size=rows) for name, count in counts.items()}
    worths = rng.normal(0, 0.7, items)[sides]
    for name, codes in groups.items():
        worths += rng.normal(0, 0.5, (counts[name], items))[codes, sides]
    return _table(rng, sides, worths).assign(**groups)


def _work(case: str, rows: int) -> float:
    """Return the time from a DataFrame to the table with its errors."""
    if case == "crossed":  # a tenth of the rows has a tenth of the prompts and judges
        data = _battles(rows, 200, prompt=rows // 200, judge=rows // 50)
        options = {"formula": "item + random(item, prompt) + random(item, judge)"}
    else:
        data, options = _matches(rows), {"time": "day"}
    nr.rank(_matches(3000), time="day")  # loads the compiled kernels
    with mock.patch("noisyrank.inference.maxima.learn", list) if case == "fixed" else nullcontext():
        start = time.process_time()
        result = nr.rank(data, **options)
        assert result.table[["se", "first_chance"]].notna().all(axis=None)
        seconds = time.process_time() - start
    truth = [0.5, 0.5] if case == "crossed" else [WALK, 0.7, FORM, MEMORY / DAYS]
    print(case, rows, seconds, result.spreads["sd"].tolist(), "true:", truth, file=sys.stderr)
    return seconds


@cache
def _cost(case: str, rows: int) -> tuple[float, int]:
    """Return the time of the work, and the peak memory of its whole process."""
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "seconds.json")
        peak = process_cost([sys.executable, __file__, "--work", case, rows, out])[1]
        return json.loads(out.read_text()), peak


def _kickscore(table: pd.DataFrame) -> None:
    import kickscore as ks

    model = ks.BinaryModel(obs_type="logit")
    kernel = ks.kernel.Wiener(WALK**2 / DAYS, 0.0, 0.7**2) + ks.kernel.Exponential(FORM**2, MEMORY)
    for name in pd.unique(table[["left", "right"]].to_numpy().ravel()):
        model.add_item(name, kernel=kernel)
    for left, right, winner, day in table.itertuples(index=False):
        won, lost = (left, right) if winner == "left" else (right, left)
        model.observe([won], [lost], t=float(day))
    model.fit()


def drift() -> Row:
    """kickscore's time is linear in the rows, so it gets a tenth of them."""
    _kickscore(_matches(100))
    tenth = _matches(DUELS // 10)
    theirs = 10 * best_of(lambda: _kickscore(tenth), 1, warm_up=False)[0]
    ours, peak = _cost("fixed", DUELS)
    work = "Drift on 500,000 duels among 1,000 items over 100 days, with θ fixed"
    row = speed_row(work, "kickscore, as ten times a tenth of the rows", 30, theirs, ours)
    return row.with_memory(peak, 2)


def _at_most(work: str, rival: str, most: int, slow: float, quick: float) -> Row:
    measured = f"{slow / quick:.1f} times the time ({duration(slow)} against {duration(quick)})"
    return Row(work, rival, f"at most {most} times the time", measured, slow <= most * quick)


def learning_the_drift() -> Row:
    times = _cost("learned", DUELS)[0], _cost("fixed", DUELS)[0]
    return _at_most("The same, learning θ", "θ fixed", 15, *times)


def growth_of_drift() -> Row:
    times = _cost("learned", DUELS)[0], _cost("learned", DUELS // 10)[0]
    return _at_most("The same", "a tenth of the rows", 12, *times)


def crossed() -> Row:
    (whole, peak), tenth = _cost("crossed", BATTLES), _cost("crossed", BATTLES // 10)[0]
    work = "Crossed effects of 5,000 prompts and 20,000 judges, in a million battles of 200 models"
    row = _at_most(work, "a tenth of the rows, prompts and judges", 12, whole, tenth)
    return row.with_memory(peak, 4)


def many_slopes() -> Row:
    def seconds(topics: int) -> float:
        data = _battles(20_000, 30, topic=topics).astype({"topic": str})
        data["topic"] = "topic " + data["topic"]
        taken, table = best_of(
            lambda: nr.rank(data, formula="item + item:topic").coefficients, 1, warm_up=topics < 10
        )
        assert table["se"].notna().all()
        return taken

    few = seconds(5)
    work = "`item + item:topic` on 20,000 duels among 30 items, with 500 topics"
    return _at_most(work, "5 topics", 100, seconds(500), few)


def football() -> Row:
    games = pd.read_csv(SHARED / "choices" / "nfl_games.csv").query("score1 != score2")
    early, columns = games["date"] < "2000-07-01", ["date", "team1", "team2", "score1", "score2"]
    losses = []
    for method in ("bradley-terry", "margin"):
        fit = nr.rank(games.loc[early, columns], method, time="date", position_bias=True)
        forecasts = fit.predict(games.loc[~early, columns], update=True)
        losses.append(-forecasts.log_likelihood / forecasts.n)
    published = np.where(games["result1"] == 1, games["elo_prob1"], 1 - games["elo_prob1"])
    return Row(
        "American football from July 2000, forecast day by day",
        f"FiveThirtyEight: {-np.log(published[~early]).mean():.4f}",
        "a log loss of at most 0.640 from wins, and 0.630 from margins",
        "{:.4f} and {:.4f}".format(*losses),
        losses[0] <= 0.640 and losses[1] <= 0.630,
    )


CASES = [drift, learning_the_drift, growth_of_drift, crossed, many_slopes, football]

if __name__ == "__main__":
    warnings.simplefilter("ignore", nr.NoisyRankWarning)
    if sys.argv[1:2] == ["--work"]:
        Path(sys.argv[4]).write_text(json.dumps(_work(sys.argv[2], int(sys.argv[3]))))
        sys.exit()
    for case in CASES:
        if case.__name__ in sys.argv[1:] or not sys.argv[1:]:
            print(case(), flush=True)
