"""Ranking models beside their rivals, each on data in its own natural form."""

import math
import os
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numba
import numpy as np
from harness import SHARED, Row, best_of, duration, in_turns, process_cost, speed_row

import noisyrank as nr
from noisyrank.rankings.kernels.normaliser import exact_normaliser

PREFLIB = SHARED / "preflib"
RANKCLUSTER_SECONDS = 11.0
COMMAND = [sys.executable, "-m", "noisyrank"]


def names(size: int) -> list[str]:
    return [str(item) for item in range(size)]


def orderings(model: nr.Distribution, n: int) -> np.ndarray:
    return np.array(model.sample(n, rng=0).to_orderings()).astype(int)


def random_affinity(size: int) -> nr.Affinity:
    theta, near = np.random.default_rng(0).normal(0, 0.5, (2, size, size))
    return nr.Affinity(theta - theta.T, near + near.T, items=names(size))


@numba.njit
def loop_over_orderings(position: np.ndarray, scores: np.ndarray) -> tuple[float, np.ndarray]:
    """Return log Z and its gradient by visiting every ordering in lexicographic order."""
    size = len(position)
    order, total, table = np.arange(size), 0.0, np.zeros((size, size))
    while True:
        score = 0.0
        for a in range(size):
            for b in range(a + 1, size):
                score += position[a, b] * scores[order[a], order[b]]
        weight = math.exp(score)
        total += weight
        for a in range(size):
            for b in range(a + 1, size):
                table[order[a], order[b]] += weight * position[a, b]
        i = size - 2
        while i >= 0 and order[i] > order[i + 1]:
            i -= 1
        if i < 0:
            return math.log(total), table / total
        j = size - 1
        while order[j] < order[i]:
            j -= 1
        order[i], order[j] = order[j], order[i]
        for step in range((size - i - 1) // 2):
            a, b = i + 1 + step, size - 1 - step
            order[a], order[b] = order[b], order[a]


def normaliser_call(model: nr.Affinity) -> tuple[float, np.ndarray]:
    sums = exact_normaliser(model._position, model._scores)
    return sums.log_z, sums.pair_sums(model._position)


def normaliser() -> Row:
    model = random_affinity(10)
    (theirs, slow), (ours, fast) = in_turns(
        (lambda: loop_over_orderings(model._position, model._scores), 1),
        (lambda: normaliser_call(model), 10),
    )
    assert abs(slow[0] - fast[0]) < 1e-9 and np.allclose(slow[1], fast[1])
    work = "Normaliser with its gradient, 10 items"
    return speed_row(work, "a compiled loop over all orderings", 20, theirs, ours)


def affinity_fit() -> Row:
    model = random_affinity(10)
    data = model.sample(5000, rng=0)
    one, _ = best_of(lambda: normaliser_call(model), 10)
    whole, fit = best_of(lambda: nr.fit(data, "affinity"))
    assert fit.converged
    work, measured = (
        "`affinity`, 5,000 rankings of 10 items",
        f"{whole / one:.0f} times the time ({duration(whole)})",
    )
    return Row(work, "one normaliser evaluation", "at most 60", measured, whole / one <= 60)


def twelve_items() -> Row:
    with tempfile.TemporaryDirectory() as folder:
        nr.write(random_affinity(12).sample(5000, rng=0), file := Path(folder, "twelve.soc"))
        seconds, peak = process_cost([*COMMAND, "fit", file, "--model", "affinity"])
    measured = f"{peak / 1e9:.2f} GB ({duration(seconds)})"
    work = "`fit --model affinity`, 5,000 rankings of 12 items"
    return Row(work, "", "under 1 GB", measured, peak < 1e9)


def _against_choix(work: str, rows: np.ndarray, lists: list[list[int]], size: int) -> Row:
    import choix

    def fitted(given: object) -> nr.Fit:
        data = nr.Rankings.from_orderings(given, items=names(size), unranked="unknown")
        return nr.fit(data, "plackett-luce")

    calls = (lambda: choix.ilsr_rankings(size, lists), 1), (lambda: fitted(lists), 10)
    runs = [in_turns(*calls, (lambda: fitted(rows), 10), rounds=1) for _ in range(5)]
    runs.sort(key=lambda run: run[0][0] / run[1][0])
    (theirs, expected), (ours, fit), (from_array, _) = runs[2]
    assert np.allclose(list(fit.parameters["log_worths"].values()), expected, atol=1e-5)
    row = speed_row(work, "choix", 60, theirs, ours)
    array = f"{theirs / from_array:,.1f} times from an array; the median of five runs"
    return replace(row, measured=f"{row.measured} from lists; {array}")


def plackett_luce() -> Row:
    model = nr.PlackettLuce(dict(zip(names(10), np.linspace(1, -1, 10), strict=True)))
    rows = orderings(model, 5000)
    return _against_choix("Plackett-Luce, 5,000 rankings of 10 items", rows, rows.tolist(), 10)


def dublin_north() -> Row:
    """Both sides read the short ballots as subsets, which is what choix's fastest call does."""
    data = nr.read(PREFLIB / "partial" / "00001-00000001.soi")
    padded = np.repeat(data.orders[data.index], data.counts.astype(int), axis=0)
    lists = [row[row >= 0].tolist() for row in padded]
    rows = np.where(padded < 0, np.nan, padded)
    return _against_choix("Plackett-Luce, the Dublin North ballots", rows, lists, 12)


def mallows_sampling() -> Row:
    from prefsampling.ordinal import mallows

    model = nr.Mallows(names(10), 0.5)
    theirs, votes = best_of(
        lambda: mallows(100_000, 10, phi=math.exp(-0.5), seed=0), 1, warm_up=False
    )
    ours, draws = best_of(lambda: model.sample(100_000, rng=0), 5)
    assert np.allclose(
        np.argsort(votes, axis=1).mean(axis=0) + 1, draws.to_ranks().mean(), atol=0.05
    )
    return speed_row(
        "Sampling 100,000 Mallows rankings of 10 items", "prefsampling", 200, theirs, ours
    )


def isr() -> Row:
    data = nr.read(PREFLIB / "paper" / "00009-00000001.soc")
    ours, fit = best_of(lambda: nr.fit(data, "isr"))
    assert abs(fit.log_likelihood + 1603.693) < 0.002
    rival = "Rankcluster (a stated time, not run here)"
    return speed_row("ISR, 146 rankings of 9 items", rival, 20, RANKCLUSTER_SECONDS, ours)


def kemeny(size: int) -> Row:
    from corankco import Dataset, ScoringScheme
    from corankco.algorithms.exact.exactalgorithmpulp import ExactAlgorithmPulp

    rows = orderings(nr.Mallows(names(size), 1 / size), 21)
    dataset = Dataset.from_raw_list([[{item} for item in row] for row in rows.tolist()])
    scheme = ScoringScheme.get_unifying_scoring_scheme()
    solver = ExactAlgorithmPulp()
    theirs, score = best_of(
        lambda: solver.compute_consensus_rankings(dataset, scheme, True).kemeny_score, 2
    )
    ours, found = best_of(lambda: nr.consensus(nr.Rankings.from_orderings(rows)))
    assert found.optimal and found.distance == score
    return speed_row(
        f"Exact Kemeny, 21 noisy rankings of {size} items", "corankco", 1, theirs, ours
    )


def start_up() -> Row:
    fit = [*COMMAND, "fit", PREFLIB / "paper" / "00024-00000001.soc", "--model", "mallows"]
    imports = [sys.executable, "-c", "import numpy, pandas, numba, scipy.optimize"]
    runs = [(process_cost(fit)[0], process_cost(imports)[0]) for _ in range(12)]
    ours, theirs = np.min(runs, axis=0)
    measured = f"{ours / theirs:.2f} times the time ({duration(ours)} against {duration(theirs)})"
    work, rival = "A warm `fit` of a small file, whole process", "importing the dependencies"
    return Row(work, rival, "at most 1.5 times", measured, ours <= 1.5 * theirs)


def _first_compare(*options: object) -> float:
    """Return the seconds by the clock that a `compare` takes while no kernel is compiled yet."""
    command = [*COMMAND, "compare", PREFLIB / "paper" / "00009-00000001.soc", *options]
    with tempfile.TemporaryDirectory() as empty, patch.dict(os.environ, NUMBA_CACHE_DIR=empty):
        start = time.perf_counter()
        process_cost(command)
        return time.perf_counter() - start


def first_run() -> Row:
    seconds, alone = _first_compare(), _first_compare("--jobs", 1)
    work = "The first `compare` of all models, compiling included, by the clock"
    measured = f"{duration(seconds)}; {duration(alone)} with `--jobs 1`"
    return Row(work, "", "under 11 s", measured, seconds < 11)


CASES = [
    plackett_luce,
    dublin_north,
    mallows_sampling,
    isr,
    normaliser,
    affinity_fit,
    twelve_items,
    *(lambda size=size: kemeny(size) for size in (10, 15, 23, 30)),
    start_up,
    first_run,
]
