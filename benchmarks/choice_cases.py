"""Speed of formulas beside their rivals, from a DataFrame to estimates with errors."""

import json
import os
import sys
import tempfile
import warnings
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import SHARED, Row, best_of, duration, process_cost, speed_row

import noisyrank as nr

HERE = Path(__file__).resolve().parent
ARENA_PYTHON = os.environ.get("ARENA_PYTHON", HERE.parent / ".venv-arena/bin/python")
FEATURES = [f"feature_{letter}" for letter in "klmnopqrst"]
TARIFF, FROM_3000_DRAWS = ["pf", "cl", "loc", "wk", "tod", "seas"], -3880.9


@cache
def _battles(side: str, rows: int) -> tuple[float, list[float], int]:
    """Return the time of the fit, its estimates, and the peak memory of the whole process."""
    python = ARENA_PYTHON if side == "arena_rank" else sys.executable
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "result.json")
        peak = process_cost([python, HERE / "battles.py", side, rows, out])[1]
        return *json.loads(out.read_text()), peak


def style_control() -> Row:
    theirs, rival, _ = _battles("arena_rank", 10**6)
    ours, found, peak = _battles("noisyrank", 10**6)
    np.testing.assert_allclose(found, rival, atol=2e-3)  # a twentieth of a score's error or so
    work = "A million battles among 200 models, with four style features"
    row = speed_row(work, "arena-rank", 5, theirs, ours)
    return row.with_memory(peak, 1.5)


def _choices(sets: int) -> pd.DataFrame:
    """Return a long table of sets of five, each with one chosen."""
    rng = np.random.default_rng(0)
    features = rng.standard_normal((sets, 5, len(FEATURES)))
    utility = features @ rng.normal(0, 0.5, len(FEATURES)) + rng.gumbel(size=(sets, 5))
    return pd.DataFrame(features.reshape(-1, len(FEATURES)), columns=FEATURES).assign(
        set=np.arange(sets).repeat(5),
        item=np.tile(np.array(list("ABCDE"), dtype=object), sets),
        chosen=(utility == utility.max(axis=1, keepdims=True)).ravel().astype(int),
    )


def _logit(frame: pd.DataFrame) -> pd.DataFrame:
    return nr.rank(frame, formula=" + ".join(FEATURES)).coefficients


def conditional_logit() -> Row:
    from xlogit import MultinomialLogit

    frame, model = _choices(100_000), MultinomialLogit()
    columns = {"alts": frame["item"], "ids": frame["set"]}
    theirs, _ = best_of(
        lambda: model.fit(frame[FEATURES], frame["chosen"], FEATURES, **columns, verbose=0)
    )
    ours, found = best_of(lambda: _logit(frame))
    np.testing.assert_allclose(found["estimate"], model.coeff_, atol=1e-4)
    np.testing.assert_allclose(found["se"], model.stderr, rtol=1e-2)
    work = "A conditional logit of 100,000 sets of 5, with 10 features"
    return speed_row(work, "xlogit", 2, theirs, ours)


def mixed_logit() -> Row:
    """xlogit needs more draws, and so more time, to be as accurate. That favours it here."""
    from xlogit import MixedLogit

    frame, names = pd.read_csv(SHARED / "choices/electricity.csv"), TARIFF
    formula = " + ".join(f"{name} + random({name}, id)" for name in names)
    ours, found = best_of(lambda: nr.rank(frame, formula=formula).group(), 1)
    columns = {"alts": frame["alt"], "ids": frame["chid"], "panels": frame["id"]}
    options = columns | {"randvars": dict.fromkeys(names, "n"), "verbose": 0}
    model = MixedLogit()
    fit = partial(model.fit, frame[names], frame["choice"], names, n_draws=600, **options)
    theirs, _ = best_of(fit, 1, warm_up=False)
    assert abs(found.log_likelihood - FROM_3000_DRAWS) < abs(model.loglikelihood - FROM_3000_DRAWS)
    work = "A mixed logit of 361 people with six normal tastes, on real data"
    row = speed_row(work, "xlogit, 600 draws", 5, theirs, ours)
    values = f"log-likelihood {found.log_likelihood:.1f} against {model.loglikelihood:.1f}"
    return replace(row, measured=f"{row.measured}; {values}")


def growth() -> Row:
    small, large = _choices(10_000), _choices(100_000)
    times = {
        "battles": (_battles("noisyrank", 10**6)[0], _battles("noisyrank", 10**5)[0]),
        "sets": (best_of(lambda: _logit(large))[0], best_of(lambda: _logit(small))[0]),
    }
    measured = "; ".join(
        f"{name} {whole / tenth:.1f} times the time ({duration(whole)} against {duration(tenth)})"
        for name, (whole, tenth) in times.items()
    )
    met = all(whole <= 12 * tenth for whole, tenth in times.values())
    return Row(
        "The fits of the style features and of the conditional logit",
        "a tenth of the rows",
        "at most 12 times the time",
        measured,
        met,
    )


CASES = [style_control, conditional_logit, mixed_logit, growth]

if __name__ == "__main__":
    warnings.simplefilter("ignore", nr.NoisyRankWarning)
    for case in CASES:
        if case.__name__ in sys.argv[1:] or not sys.argv[1:]:
            print(case(), flush=True)
