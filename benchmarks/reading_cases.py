"""How the time and memory of reading and fitting rankings grow with the number of rows."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Row, duration, process_cost

SIZES = (100_000, 1_000_000)
ITEMS = np.array([f"item {letter}" for letter in "ABCDEFGHIJ"], dtype=object)
COMMAND = [sys.executable, "-m", "noisyrank", "compare", "--models", "mallows,plackett-luce"]


def _table(layout: str, rows: int) -> pd.DataFrame:
    """Return random rankings of ten items, nearly all different, with a column of ids."""
    orders = np.random.default_rng(0).random((rows, len(ITEMS))).argsort(axis=1)
    if layout == "ranks":
        table = pd.DataFrame(orders + 1, columns=ITEMS)
    else:
        table = pd.DataFrame(ITEMS[orders[:, :5]], columns=[f"rank{n}" for n in range(1, 6)])
    return table.rename_axis("id")


def _cost(layout: str, rows: int) -> np.ndarray:
    """Return the least time and memory of three processes that read and fit such a file."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "rankings.csv"
        _table(layout, rows).to_csv(path)
        runs = [process_cost([*COMMAND, path, "--unranked", "below"]) for _ in range(3)]
        return np.min(runs, axis=0)


def _growth(layout: str, work: str) -> Row:
    """Compare whole processes at the two sizes."""
    small, large = (_cost(layout, rows) for rows in SIZES)
    whole = large / small
    return Row(
        f"`compare` of two models from a CSV of {work}, a million rows",
        "a tenth of the rows",
        "at most 10 times the time and memory",
        f"{whole[0]:.1f} times the time and {whole[1]:.1f} times the memory "
        f"({duration(large[0])}, {large[1] / 1e9:.2f} GB)",
        bool(whole.max() <= 10),
    )


def _unique_ids(what: str, form: str, rows: int = 10_000_000) -> Row:
    """Compare the peak memory of ranking a log of duels with and without a column of ids."""
    rng = np.random.default_rng(0)
    first = rng.integers(len(ITEMS), size=rows)
    second = (first + rng.integers(1, len(ITEMS), size=rows)) % len(ITEMS)
    ids = pd.Index(map(form.format, range(rows)), name="id")
    log = pd.DataFrame({"winner": ITEMS[first], "loser": ITEMS[second]}, ids)
    peaks = []
    with tempfile.TemporaryDirectory() as folder:
        for with_ids in (False, True):
            log.to_csv(path := Path(folder) / "log.csv", index=with_ids)
            peaks.append(process_cost([sys.executable, "-m", "noisyrank", "rank", path])[1])
    return Row(
        f"`rank` from a CSV of ten million duels with a column of unique ids, {what}",
        "the same file without the column",
        "at most 1.2 times the memory",
        f"{peaks[1] / peaks[0]:.2f} times the memory "
        f"({peaks[1] / 1e9:.2f} GB against {peaks[0] / 1e9:.2f})",
        peaks[1] <= 1.2 * peaks[0],
    )


def _arena(rows: int) -> pd.DataFrame:
    """Return duels among 100 items, with a unique id and four columns whose values recur."""
    rng = np.random.default_rng(0)
    left = rng.integers(100, size=rows)
    right = (left + rng.integers(1, 100, size=rows)) % 100
    won = rng.logistic(size=rows) < (left - right) / 50
    table = {"left": left, "right": right, "winner": np.where(won, "left", "right")}
    sizes = {"voter": 50_000, "prompt": 200_000, "day": 300, "topic": 10}
    table |= {name: rng.integers(size, size=rows) for name, size in sizes.items()}
    frame = pd.DataFrame(table).rename_axis("id")
    return frame.assign(**{name: name[0] + frame[name].astype(str) for name in sizes})


def _search() -> Row:
    """Compare `rank` when it looks for dependence, and when it is told the same clusters."""
    with tempfile.TemporaryDirectory() as folder:
        _arena(SIZES[1]).to_csv(path := Path(folder) / "duels.csv")
        command = [sys.executable, "-m", "noisyrank", "rank", path]
        commands = command, [*command, "--cluster", "voter"]
        turns = [[process_cost(words)[0] for words in commands] for _ in range(3)]
    looking, told = np.min(turns, axis=0)
    return Row(
        "`rank` of a million duels from a CSV, looking for dependence in four more columns",
        "`--cluster voter`",
        "at most 30% more time",
        f"{looking / told - 1:.0%} more ({duration(looking)} against {duration(told)})",
        bool(looking <= 1.3 * told),
    )


CASES = [
    _search,
    lambda: _growth("ranks", "ranks of 10 items"),
    lambda: _growth("places", "top-5 ballots"),
    lambda: _unique_ids("numbered from 0", "{}"),
    lambda: _unique_ids("of 32 characters", "{:032x}"),
]
