"""Pooled MaxDiff scores: held-out sets beside R's bayesm, and the cost of a large survey.

    python benchmarks/pooled_maxdiff.py

That runs the first, which needs the reference data in ../shared, and an R that has bayesm: name its
Rscript in the variable RSCRIPT if it is not on the path. The second is a row of `make bench`.
"""

import os
import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import ONE_THREAD, SHARED, Row, best_of, duration, process_cost

import noisyrank as nr

PEOPLE, ITEMS, SETS, SHOWN = 5000, 30, 18, 5
MOST_SECONDS = 40


def _bayesm(parts: list[pd.DataFrame], folder: Path) -> tuple[float, float]:
    """Return the CPU seconds of bayesm's sampler alone, and its held-out score."""
    files = [folder / "train.csv", folder / "test.csv"]
    for part, path in zip(parts, files, strict=True):
        part = part.sort_values(["id", "block", "value"], ascending=[True, True, False])
        person, items = (pd.factorize(part[name], sort=True)[0] + 1 for name in ("id", "issue"))
        pd.DataFrame(np.column_stack([person[::4], items.reshape(-1, 4)])).to_csv(path, index=False)
    script = Path(__file__).with_name("bayesm_maxdiff.R")
    command = [os.environ.get("RSCRIPT", "Rscript"), script, *files]
    seconds, score = subprocess.check_output(command, env=os.environ | ONE_THREAD).split()
    return float(seconds), float(score)


def held_out(folder: Path) -> bool:
    frame = pd.read_csv(SHARED / "choices/issues_maxdiff.csv")
    held = (frame["id"] + frame["block"]) % 13 < 3
    train, test = frame[~held], frame[held]
    nr.rank(train[train["id"] < 9], pool=True, posterior=4)  # compiles and imports
    for options in ({}, {"pool": True}, {"pool": True, "posterior": 2000}):
        seconds, result = best_of(partial(nr.rank, train, **options), 1, warm_up=False)
        score = (found := result.predict(test)).log_likelihood / found.n
        print(f"{options}: {score:.3f} a set, in {duration(seconds)}", flush=True)
    print(result.posterior)
    theirs, rival = _bayesm([train, test], folder)
    print(f"bayesm: {rival:.3f} a set, in {duration(theirs)}: {theirs / seconds:.1f} times as long")
    return score >= -1.63 and theirs >= 5 * seconds


def _survey(rng: np.random.Generator, people: int) -> pd.DataFrame:
    """Return best-worst sets from people whose tastes have three common factors."""
    factors = rng.normal(size=(people, 3)) @ rng.normal(0, 0.5, (3, ITEMS))
    tastes = np.linspace(2, -2, ITEMS) + factors + rng.normal(size=(people, ITEMS))
    person, block = np.divmod(np.arange(people * SETS), SETS)
    shown = rng.random((len(person), ITEMS)).argsort(axis=1)[:, :SHOWN]
    u, (best, worst) = tastes[person[:, None], shown], np.nonzero(1 - np.eye(SHOWN))
    pair = (u[:, best] - u[:, worst] + rng.gumbel(size=(len(u), len(best)))).argmax(axis=1)
    marks = np.eye(SHOWN, dtype=int)[best[pair]] - np.eye(SHOWN, dtype=int)[worst[pair]]
    columns = {"id": person.repeat(SHOWN), "block": block.repeat(SHOWN)}
    return pd.DataFrame(columns | {"issue": np.char.add("i", shown.ravel().astype(str))}).assign(
        value=marks.ravel()
    )


def large_survey(people: int = PEOPLE) -> Row:
    with tempfile.TemporaryDirectory() as scratch:
        survey, saved = Path(scratch, "survey.csv"), Path(scratch, "model.json")
        _survey(np.random.default_rng(0), people).to_csv(survey, index=False)
        command = [sys.executable, "-m", "noisyrank", "rank", survey, "--pool", "--jobs", 1]
        outputs = ["--out", Path(scratch, "people.csv"), "--save", saved]
        seconds, peak = process_cost([*command, "--posterior", 2000, *outputs])
        size = nr.load(saved).posterior.effective_sample_size
    each = 100 * seconds / size
    return Row(
        f"`rank --pool --posterior 2000`, {people:,} people and {ITEMS} items",
        "",
        f"under {MOST_SECONDS} s for each 100 effective draws",
        f"{duration(each)} for each 100 effective draws ({size:,.0f} in {duration(seconds)})",
        each < MOST_SECONDS,
    ).with_memory(peak, 2)


CASES = [large_survey]

if __name__ == "__main__":
    warnings.simplefilter("ignore", nr.NoisyRankWarning)
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not held_out(Path(scratch)))
