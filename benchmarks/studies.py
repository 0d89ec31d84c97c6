"""Simulated studies: the tables of docs/studies.md.

Usage: python benchmarks/studies.py [--jobs N] [--runs N] [TABLE ...]
"""

import argparse
import math
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from harness import process_cost
from scipy import special

import noisyrank as nr
from noisyrank import parallel

SIZE, TOP = 20, 5
RANDOM_BUDGETS = (1000, 1500, 2000, 4000)
Repeat = Callable[..., np.ndarray]
Rows = Iterator[list[str]]


def strengths(seed: int, sd: float, size: int = SIZE) -> np.ndarray:
    """Every design meets the same strengths for the same seed."""
    values = np.random.default_rng([seed, 0]).normal(0, sd, size)
    return values - values.mean()


def chosen_pairs(seed: int, truth: np.ndarray, budget: int, **goal: Any) -> nr.Collection:
    rng, values = np.random.default_rng([seed, 1]), truth.tolist()

    def compare(a: int, b: int) -> int:
        return a if rng.random() * (1 + math.exp(values[b] - values[a])) < 1 else b

    return nr.collect(range(len(truth)), compare, budget, rng=seed, **goal)


def random_pairs(
    seed: int, truth: np.ndarray, n: int, behave: Any = None, **rows: Any
) -> nr.Comparisons:
    """`behave` turns each row's gap into the chance that its left item wins."""
    rng, size = np.random.default_rng([seed, 2]), len(truth)
    left = rng.integers(size, size=n)
    right = (left + rng.integers(1, size, size=n)) % size
    won = rng.random(n) < (behave or special.expit)(truth[left] - truth[right])
    return nr.Comparisons.from_duels(left, right, np.where(won, "left", "right"), **rows)


def column(scores: nr.Scores, name: str = "score") -> np.ndarray:
    table = scores.table
    return table[name].to_numpy()[np.argsort(table["item"].astype(int).to_numpy())]


def loss(goal: str, scores: np.ndarray, truth: np.ndarray) -> float:
    if goal == "scores":
        return float(np.sqrt(np.mean((scores - truth) ** 2)))
    order = np.argsort(-scores)
    if goal == "order":
        above, below = np.triu_indices(len(truth), 1)
        return float(np.mean(truth[order[above]] < truth[order[below]]))
    count = 1 if goal == "best" else TOP
    return float(set(order[:count]) != set(np.argsort(-truth)[:count]))


def gain_run(seed: int, goal: str, sd: float) -> list[float]:
    truth, top = strengths(seed, sd), TOP if goal == "top" else None
    fits = [chosen_pairs(seed, truth, 1000, goal=goal, top=top, confidence=1).scores]
    fits += [nr.rank(random_pairs(seed, truth, n), intervals=False) for n in RANDOM_BUDGETS]
    return [loss(goal, column(fit), truth) for fit in fits]


def gains(repeat: Repeat) -> Rows:
    yield ["goal", "sd", "runs", "1,000 chosen", *(f"{n:,} random" for n in RANDOM_BUDGETS)]
    cases = [(goal, sd) for goal in ("order", "best") for sd in (1, 2)]
    for goal, sd in [*cases, ("top", 1), ("scores", 1), ("order", 0.3)]:
        losses = repeat(gain_run, goal, sd, times=2 if (goal, sd) == ("order", 1) else 1)
        form = {"scores": ".3f", "order": ".2%"}.get(goal, ".1%")
        means, errors = losses.mean(axis=0), losses.std(axis=0, ddof=1) / np.sqrt(len(losses))
        cells = [f"{m:{form}} ± {e:{form}}" for m, e in zip(means, errors, strict=True)]
        yield [f"`{goal}`", f"{sd}", f"{len(losses):,}", *cells]


def stop_run(seed: int, goal: str, size: int, sd: float, margin: float) -> list[float]:
    truth, top = strengths(seed, sd, size), TOP if goal == "top" else None
    found = chosen_pairs(seed, truth, 4000, goal=goal, top=top, margin=margin)
    sought = [int(name) for name in found.answer]
    if goal == "scores":
        error = np.abs(column(found.scores) - truth).max()
    elif goal == "order":
        error = np.triu(truth[sought] - truth[sought, None]).max()
    else:
        error = np.delete(truth, sought).max() - truth[sought].min()
    return [found.done, found.comparisons.n, error <= margin]


def stops(repeat: Repeat) -> Rows:
    yield ["goal", "items", "sd", "margin", "runs", "stopped", "median answers", "right"]
    for goal, size, sd, margin, times in [
        ("best", SIZE, 1, 0, 2),
        ("best", SIZE, 2, 0, 2),
        ("best", SIZE, 0.3, 0, 1),
        ("best", SIZE, 1, 0.2, 1),
        ("top", SIZE, 1, 0, 1),
        ("order", SIZE, 1, 0.5, 1),
        ("scores", SIZE, 1, 0.5, 1),
    ]:
        runs = repeat(stop_run, goal, size, sd, margin, times=times)
        _, answers, right = runs[runs[:, 0] == 1].T
        error = right.std(ddof=1) / np.sqrt(len(right))
        cells = [f"`{goal}`", size, sd, margin, f"{len(runs):,}", f"{runs[:, 0].mean():.0%}"]
        yield [*map(str, cells), f"{np.median(answers):,.0f}", f"{right.mean():.1%} ± {error:.1%}"]


def repeats_run(seed: int, size: int, kept: float) -> list[float]:
    """The judge gives its first answer to a pair again with the chance `kept`."""
    truth, rng, first = strengths(seed, 1, size), np.random.default_rng([seed, 4]), {}

    def compare(a: int, b: int) -> int:
        fresh = a if rng.random() < special.expit(truth[a] - truth[b]) else b
        earlier = first.setdefault(frozenset([a, b]), fresh)
        return earlier if rng.random() < kept else fresh

    found = nr.collect(range(size), compare, 500, goal="best", rng=seed)
    return [found.done, found.comparisons.n, found.chance, int(found.answer[0]) == truth.argmax()]


def repeats(repeat: Repeat) -> Rows:
    yield ["repeats its answer", "runs", "settled", "median answers", "mean chance", "right"]
    for kept in (1, 0.9, 0.5, 0):
        done, answers, chance, right = repeat(repeats_run, 10, kept).T
        error = right.std(ddof=1) / np.sqrt(len(right))
        cells = [f"{kept:.0%}", f"{len(done):,}", f"{done.mean():.0%}", f"{np.median(answers):.0f}"]
        yield [*cells, f"{chance.mean():.1%}", f"{right.mean():.1%} ± {error:.1%}"]


def judges_run(seed: int, sd: float, bad: int, keenness: float) -> list[float]:
    """Of 60 judges, `bad` answer at random, as many on the left, and as many in reverse.

    All gaps are multiplied by a judge's own factor, whose logarithm has the sd `keenness`.
    """
    rng = np.random.default_rng([seed, 3])
    kinds = np.repeat([0, 1, 2, 3], [bad, bad, bad, 60 - 3 * bad])
    judge, factors = np.repeat(np.arange(60), 100), np.exp(rng.normal(0, keenness, 60))

    def behave(gaps: np.ndarray) -> np.ndarray:
        usual = special.expit(gaps * factors[judge])
        return np.choose(kinds[judge], [0.5, 1, 1 - usual, usual])

    data = random_pairs(seed, strengths(seed, sd), 6000, behave, metadata={"judge": judge})
    flagged = nr.judges(data).table["flag"].notna().to_numpy()
    return [flagged[kinds == kind].sum() for kind in range(4)]


def judges(repeat: Repeat) -> Rows:
    yield ["study", "runs", "random", "one-sided", "contrary", "all the bad", "the others"]
    for label, sd, bad, keenness in [
        ("sd 1", 1, 3, 0),
        ("sd 2", 2, 3, 0),
        ("sd 0.5", 0.5, 3, 0),
        ("sd 1, judges differ in keenness", 1, 3, 0.3),
        ("sd 1, nobody is bad", 1, 0, 0),
    ]:
        runs = repeat(judges_run, sd, bad, keenness)
        *found, others = runs.mean(axis=0)
        shares = [f"{count / bad:.1%}" if bad else "" for count in [*found, np.mean(found)]]
        yield [label, f"{len(runs):,}", *shares, f"{others / (60 - 3 * bad):.2%}"]


def reliability_run(seed: int, sd: float, n: int, chosen: bool) -> list[float]:
    truth = strengths(seed, sd)
    if chosen:
        data = chosen_pairs(seed, truth, n, goal="order", confidence=1).comparisons
    else:
        data = random_pairs(seed, truth, n)
    checked = nr.judges(data.to_frame().assign(judge=np.arange(n) % 20))
    real = np.corrcoef(column(nr.rank(data)), truth)[0, 1] ** 2
    return [real, checked.reliability, np.nan if checked.split_half is None else checked.split_half]


def reliability(repeat: Repeat) -> Rows:
    yield ["sd", "answers", "pairs", "runs", "true", "separation", "split-half"]
    for sd, n in [(0.3, 200), (1, 200), (1, 1000)]:
        for chosen in (False, True):
            runs = repeat(reliability_run, sd, n, chosen)
            cells = [f"{sd}", f"{n:,}", "chosen" if chosen else "random", f"{len(runs):,}"]
            known = [figures[~np.isnan(figures)] for figures in runs.T]
            yield [*cells, *(f"{x.mean():.2f}" if 2 * len(x) > len(runs) else "" for x in known)]


_TIMED = """
import sys, time, warnings
import noisyrank as nr
warnings.simplefilter("ignore")
file, cluster, goal, out = sys.argv[1:]
def work(data):
    if goal == "rank":
        return nr.rank(data, cluster=cluster).table
    return nr.suggest(data, 100, goal=goal, cluster=cluster)
data = nr.read(file)
work(data.filter(data.metadata.index < 100))
start = time.process_time()
work(data)
print(time.process_time() - start, file=open(out, "w"))
"""


def speed(_: Repeat) -> Rows:
    """Each call has a process of its own, for its peak memory, and is timed after a small one."""
    yield ["answers", "goal", "`rank`", "`suggest`", "ratio", "peak memory"]
    with tempfile.TemporaryDirectory() as folder:
        file, out = Path(folder, "duels.csv"), Path(folder, "seconds")
        metadata = {"desk": np.arange(60_000) % 300}
        nr.write(random_pairs(0, strengths(0, 1, 2000), 60_000, metadata=metadata), file)

        def cost(cluster: str, goal: str) -> tuple[float, int]:
            peak = process_cost([sys.executable, "-c", _TIMED, file, cluster, goal, out])[1]
            return float(out.read_text()), peak

        cost("desk", "best")  # fills the cache of compiled kernels
        for label, cluster, goals in [
            ("independent", "none", ["order", "best", "scores"]),
            ("from 300 judges", "desk", ["order"]),
        ]:
            base = cost(cluster, "rank")[0]
            for goal in goals:
                seconds, peak = cost(cluster, goal)
                figures = [f"{base:.2f} s", f"{seconds:.2f} s", f"{seconds / base:.1f}"]
                yield [label, f"`{goal}`", *figures, f"{peak / 1e6:,.0f} MB"]


TABLES = gains, stops, repeats, judges, reliability, speed


def quietly(run: Callable[..., list[float]], *arguments: Any) -> list[float]:
    warnings.simplefilter("ignore", nr.NoisyRankWarning)
    return run(*arguments)


def main() -> None:
    tables = {table.__name__: table for table in TABLES}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=", ".join(tables))
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--runs", type=int, default=200, help="the fewest runs for a row")
    options = parser.parse_args()

    def repeat(run: Callable[..., list[float]], *arguments: Any, times: int = 1) -> np.ndarray:
        tasks = [(run, seed, *arguments) for seed in range(times * options.runs)]
        return np.array(parallel.run(quietly, tasks, jobs=options.jobs), dtype=float)

    for name in options.tables or tables:
        for number, row in enumerate(tables[name](repeat)):
            print(f"| {' | '.join(row)} |" + f"\n{'|---' * len(row)}|" * (not number), flush=True)
        print()


if __name__ == "__main__":
    main()
