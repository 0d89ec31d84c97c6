"""How the time and memory of reading rankings grow with the number of rows."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Row, duration, process_cost

SIZES = (100_000, 1_000_000)
ITEMS = np.array([f"item {letter}" for letter in "ABCDEFGHIJ"], dtype=object)
ALLOWED_GROWTH = 12  # for ten times the rows; larger tables fit the processor's cache less well

_READ = "import sys, noisyrank as nr; assert nr.read(sys.argv[1]).n == int(sys.argv[2])"


def _table(layout: str, rows: int) -> pd.DataFrame:
    """Return random rankings of ten items, nearly all different, with a column of ids."""
    orders = np.random.default_rng(0).random((rows, len(ITEMS))).argsort(axis=1)
    if layout == "ranks":
        table = pd.DataFrame(orders + 1, columns=ITEMS)
    else:
        table = pd.DataFrame(ITEMS[orders[:, :5]], columns=[f"rank{n}" for n in range(1, 6)])
    return table.rename_axis("id")


def _cost(layout: str, rows: int) -> np.ndarray:
    """Return the least time and memory of three processes that read such a file."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "rankings.csv"
        _table(layout, rows).to_csv(path)
        command = [sys.executable, "-c", _READ, path, rows]
        return np.min([process_cost(command) for _ in range(3)], axis=0)


def _growth(layout: str, work: str) -> Row:
    """Compare the costs at the two sizes, less that of starting and reading a tiny file."""
    baseline = _cost(layout, 100)
    times, peaks = np.transpose([_cost(layout, rows) - baseline for rows in SIZES])
    slower, larger = times[1] / times[0], peaks[1] / peaks[0]
    return Row(
        f"Reading {work}, a million rows",
        "a tenth of the rows",
        f"linear: at most {ALLOWED_GROWTH} times the time and memory",
        f"{slower:.1f} times the time ({duration(times[1])}), "
        f"{larger:.1f} times the memory ({peaks[1] / 1e6:,.0f} MB)",
        bool(max(slower, larger) <= ALLOWED_GROWTH),
    )


def reading_ranks() -> Row:
    return _growth("ranks", "ranks of 10 items")


def reading_ballots() -> Row:
    return _growth("places", "top-5 ballots")


CASES = [reading_ranks, reading_ballots]
