"""Speed of the pairwise methods and the learner, beside their rivals.

Both sides start from the same names or numbers, so our times include building `Comparisons`.
Bradley-Terry is also timed from ready `Comparisons`, since reading the names is most of its work.
"""

import sys
import tempfile
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from harness import SHARED, Row, best_of, duration, in_turns, process_cost, speed_row
from scipy import special

import noisyrank as nr
from noisyrank.grammar.distribution import with_frequencies
from noisyrank.grammar.learner import run_learner
from noisyrank.grammar.options import Schedule

MILLION = 10**6


def tournament(k: int, n: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the winners and losers of random pairs, and the true log-strengths."""
    rng = np.random.default_rng(0)
    strengths = rng.normal(0, 0.7, k)
    one = rng.integers(k, size=n)
    other = (one + rng.integers(1, k, size=n)) % k
    won = rng.random(n) < special.expit(strengths[one] - strengths[other])
    return np.where(won, one, other), np.where(won, other, one), strengths - strengths.mean()


def _names(codes: np.ndarray) -> np.ndarray:
    return np.array([f"item{code}" for code in range(codes.max() + 1)], dtype=object)[codes]


def _centred(logs: pd.Series) -> pd.Series:
    return (logs - logs.mean()).sort_index()


def _bradley_terry(k: int, target: int) -> Row:
    import evalica

    winners, losers = (_names(codes).tolist() for codes in tournament(k, MILLION)[:2])
    outcomes = [evalica.Winner.X] * MILLION
    theirs, rival = best_of(
        lambda: evalica.bradley_terry(winners, losers, outcomes, limit=10_000),
        3 if k < 1000 else 1,
        warm_up=k < 1000,
    )
    building, data = best_of(lambda: nr.Comparisons.from_pairs(winners, losers))
    ours, result = best_of(lambda: nr.rank(replace(data), intervals=False).table)  # nothing cached
    found = _centred(result.set_index("item")["score"])
    np.testing.assert_allclose(found, _centred(np.log(rival.scores)), atol=1e-4)
    work = f"Bradley-Terry, a million comparisons, {k:,} items"
    row = speed_row(work, "evalica", target, theirs, building + ours)
    alone = f"{theirs / ours:,.1f} times from ready `Comparisons`"
    return replace(row, measured=f"{row.measured} from lists of names; {alone}")


def bradley_terry_200() -> Row:
    return _bradley_terry(200, 3)


def bradley_terry_10000() -> Row:
    return _bradley_terry(10_000, 10)


def rank_centrality() -> Row:
    import choix

    k = 10_000
    winners, losers, _ = tournament(k, MILLION)
    pairs = list(zip(winners.tolist(), losers.tolist(), strict=True))
    choix.rank_centrality(2, [(0, 1), (1, 0)])
    theirs, rival = best_of(lambda: choix.rank_centrality(k, pairs), 1, warm_up=False)
    ours, result = best_of(
        lambda: nr.rank(nr.Comparisons.from_pairs(winners, losers), "rank-centrality").table
    )
    found = _centred(result.set_index(result["item"].astype(int))["log_score"])
    np.testing.assert_allclose(found, rival, atol=1e-6)
    return speed_row(
        "Rank Centrality, a million comparisons, 10,000 items", "choix", 20, theirs, ours
    )


def bootstrap() -> Row:
    import evalica

    table = pd.read_csv(SHARED / "inputs/files/llmfao.csv")
    left, right, winner = (table[name].tolist() for name in ("left", "right", "winner"))
    sides = {"left": evalica.Winner.X, "right": evalica.Winner.Y, "tie": evalica.Winner.Draw}
    outcomes = [sides[side] for side in winner]

    def resample(n: int) -> evalica.BootstrapResult:
        return evalica.bootstrap(
            evalica.bradley_terry, left, right, outcomes,
            n_resamples=n, bootstrap_method="percentile", random_state=0,
        )  # fmt: skip

    resample(10)
    theirs, rival = best_of(lambda: resample(1000), 2, warm_up=False)
    ours, result = best_of(
        lambda: nr.rank(nr.Comparisons.from_duels(left, right, winner), bootstrap=1000, rng=0)
    )
    found = result.table.set_index("item").sort_index()
    np.testing.assert_allclose(found["score"], _centred(np.log(rival.result.scores)), atol=1e-4)
    ranks = rival.distribution.rank(axis=1, ascending=False)
    for column, share in [("rank_lower", 0.025), ("rank_upper", 0.975)]:
        assert (found[column] - ranks.quantile(share)).abs().mean(skipna=False) < 1
    work = "1,000 bootstrap Bradley-Terry fits of llmfao.csv"
    return speed_row(work, "evalica", 10, theirs, ours)


def gradual_learning() -> Row:
    import parselmouth
    from parselmouth.praat import call, run

    folder = SHARED / "grammar/praat"
    paths = [folder / "nonce_loans.OTGrammar", folder / "nonce_loans_p01.PairDistribution"]
    start, heard = (parselmouth.read(str(path)) for path in paths)
    grammar, distribution = (nr.read_praat(path) for path in paths)
    run("random_initializeWithSeedUnsafelyButPredictably (1)")

    def praat() -> list[float]:
        learner = start.copy()
        call([learner, heard], "Learn", 2.0, "Symmetric all", 1.0, 100_000, 0.1, 4, 0.1, True, 1)
        return [call(learner, "Get ranking value", c) for c in range(1, 6)]

    def learn() -> np.ndarray:  # like Praat's Learn, this stops short of predictions
        observed = grammar.replace(tableaux=with_frequencies(grammar.tableaux, distribution))
        return run_learner(observed, Schedule(), 0)[1][-1]

    (theirs, rival), (ours, weights) = in_turns((praat, 2), (learn, 5))
    np.testing.assert_allclose(weights, rival, atol=3)
    return speed_row("The Gradual Learning Algorithm, 400,000 data", "Praat", 5, theirs, ours)


def _rank_file(k: int, n: int) -> tuple[float, int]:
    """Return the time and peak memory of the command, and check that it finds the truth."""
    winners, losers, strengths = tournament(k, n)
    with tempfile.TemporaryDirectory() as folder:
        source, out = Path(folder, "duels.csv"), Path(folder, "scores.csv")
        pd.DataFrame({"winner": _names(winners), "loser": _names(losers)}).to_csv(
            source, index=False
        )
        command = [sys.executable, "-m", "noisyrank", "rank", source, "--out", out]
        cost = min(process_cost(command) for _ in range(2))
        found = pd.read_csv(out, index_col="item")["score"][_names(np.arange(k))]
    assert np.sqrt(np.mean((found - strengths) ** 2)) < 0.2  # 200 comparisons an item allow 0.16
    return cost


def million_in_memory() -> Row:
    seconds, peak = _rank_file(10_000, MILLION)
    measured = f"{peak / 1e9:.2f} GB, {duration(seconds)}"
    work = "A million comparisons among 10,000 items, from a file"
    return Row(work, "none", "under 1 GB", measured, peak < 1e9)


def ten_million() -> Row:
    tenth = _rank_file(10_000, MILLION)[0]
    seconds, peak = _rank_file(100_000, 10 * MILLION)
    return Row(
        "Ten million comparisons among 100,000 items, from a file",
        "a tenth the size",
        "under 2 GB; at most 12 times the time",
        f"{peak / 1e9:.2f} GB; {seconds / tenth:.1f} times the time "
        f"({duration(seconds)} against {duration(tenth)})",
        peak < 2e9 and seconds <= 12 * tenth,
    )


CASES = [
    bradley_terry_200,
    bradley_terry_10000,
    rank_centrality,
    bootstrap,
    gradual_learning,
    million_in_memory,
    ten_million,
]

if __name__ == "__main__":
    warnings.simplefilter("ignore", nr.NoisyRankWarning)
    for case in CASES:
        if case.__name__ in sys.argv[1:] or not sys.argv[1:]:
            print(case(), flush=True)
