"""Coverage of intervals, and level of tests, for rankings: the tables of docs/uncertainty.md."""

import sys
import warnings
from collections.abc import Callable

import numpy as np

import noisyrank as nr
from noisyrank import parallel

ITEMS = [*"abcde"]
WORTHS = np.array([0.9, 0.4, 0.0, -0.5, -0.8])
LUCE = nr.PlackettLuce(dict(zip(ITEMS, WORTHS, strict=True)))
THETA = np.triu(np.random.default_rng(0).normal(0.4, 0.4, (5, 5)), 1)
GCNS = nr.GCNS(THETA - THETA.T, "insertion", items=ITEMS)
TESTED = 400


def covers(fit: nr.Fit, truth: nr.Distribution) -> float:
    table = fit.summary().sort_values(["item", "other"])
    return float(((table.lower <= truth._vector) & (truth._vector <= table.upper)).mean())


def plain(truth: nr.Distribution, top: int) -> Callable[[int], float]:
    def run(seed: int) -> float:
        rows = [row[:top] for row in truth.sample(300, rng=seed).to_orderings()]
        data = nr.Rankings.from_orderings(rows, items=ITEMS, unranked="below")
        return covers(nr.fit(data, truth.model), truth)

    return run


def clustered(
    truth: nr.Distribution, cluster: str | None, unequal: bool = False
) -> Callable[[int], float]:
    """Judges repeat their first answer with chance 0.7. They answer five times, or 125/k times."""

    def run(seed: int) -> float:
        rng = np.random.default_rng(seed)
        rows = np.array(truth.sample(500, rng=rng).to_orderings())
        judges = (
            np.repeat(range(40), 125 // np.arange(1, 41))[:500] if unequal else np.arange(500) // 5
        )
        rows = np.where(rng.random((500, 1)) < 0.7, rows[np.searchsorted(judges, judges)], rows)
        data = nr.Rankings.from_orderings(rows, metadata={"judge": judges})
        return covers(nr.fit(data, truth.model, cluster=cluster), truth)

    return run


def rejects(truth: nr.Distribution, model: str, test: str, top: int) -> Callable[[int], float]:
    def run(seed: int) -> float:
        rows = [row[:top] for row in truth.sample(300, rng=seed).to_orderings()]
        groups = {"half": np.arange(300) % 2}
        data = nr.Rankings.from_orderings(rows, items=ITEMS, unranked="below", metadata=groups)
        table = nr.test(data, model, by="half", replicates=39, rng=seed + 10**6).table
        return float(table.set_index("name").p_value[test] <= 0.05)

    return run


def groups_rejected(judges: int) -> Callable[[int], float]:
    """Two groups that are alike. Each judge gives one answer six times."""

    def run(seed: int) -> float:
        rows = np.repeat(LUCE.sample(judges, rng=seed).to_orderings(), 6, axis=0)
        judge = np.arange(len(rows)) // 6
        data = nr.Rankings.from_orderings(rows, metadata={"judge": judge, "half": judge % 2})
        table = nr.test(data, "mallows", by="half", cluster="judge", replicates=39, rng=seed).table
        return float(table.set_index("name").p_value["groups"] <= 0.05)

    return run


def quietly(run: Callable[[int], float], seed: int) -> float:
    warnings.simplefilter("ignore")
    return run(seed)


def main(jobs: int) -> None:
    uniform, fit = nr.Mallows(ITEMS, 0.0), "goodness-of-fit"
    cases = {
        "Plackett-Luce": (plain(LUCE, 5), 1000),
        "Plackett-Luce, top 2": (plain(LUCE, 2), 1000),
        "GCNS": (plain(GCNS, 5), 1000),
        "Plackett-Luce, repeated answers, no `--cluster`": (clustered(LUCE, None), 1000),
        "Plackett-Luce, repeated answers, `--cluster`": (clustered(LUCE, "judge"), 1000),
        "the same, judges very unequal": (clustered(LUCE, "judge", True), 1000),
        "GCNS, repeated answers, no `--cluster`": (clustered(GCNS, None), 1000),
        "GCNS, repeated answers, `--cluster`": (clustered(GCNS, "judge"), 1000),
        "fit of Plackett-Luce, true": (rejects(LUCE, "plackett-luce", fit, 5), TESTED),
        "fit of Plackett-Luce, true, top 2": (rejects(LUCE, "plackett-luce", fit, 2), TESTED),
        "fit of Plackett-Luce to GCNS data": (rejects(GCNS, "plackett-luce", fit, 5), 100),
        "uniformity, true": (rejects(uniform, "plackett-luce", "uniformity", 5), TESTED),
        "groups, alike": (rejects(LUCE, "plackett-luce", "groups", 5), TESTED),
        "groups, alike, of 5 judges with repeats": (groups_rejected(10), TESTED),
    }
    for label, (run, count) in cases.items():
        shares = parallel.run(quietly, [(run, seed) for seed in range(count)], jobs=jobs)
        print(f"| {label} | {count:,} | {np.mean(shares):.1%} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else -1)
