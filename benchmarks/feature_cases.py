"""Ranking models with a formula, beside a random forest on the ranks: accuracy and speed."""

from functools import partial

import numpy as np
import pandas as pd
from harness import SHARED, Row, best_of, duration
from scipy.stats import kendalltau
from sklearn.ensemble import RandomForestRegressor

import noisyrank as nr

PROTOTYPE_NATS = {"iris": 0.496, "vehicle": 0.775, "stock": 2.046, "glass": 1.716}


def _split(name: str) -> list[tuple[pd.DataFrame, pd.DataFrame]]:
    """Return the features and the ranks to fit, and those of every third row."""
    table = pd.read_csv(SHARED / "features" / f"{name}.csv")
    held = np.arange(len(table)) % 3 == 2
    return [
        (part.filter(regex="^A"), part.filter(regex="^L")) for part in (table[~held], table[held])
    ]


def _tau(predicted: np.ndarray, ranks: pd.DataFrame) -> float:
    orders = predicted.argsort().argsort()
    return np.mean(
        [kendalltau(*pair).statistic for pair in zip(orders, ranks.to_numpy(), strict=True)]
    )


def linear(name: str) -> Row:
    train, test = _split(name)
    held = pd.concat(test, axis=1)
    result = nr.predict(nr.LabelRanker().fit(*train).model_, held, columns=list(test[1]))
    nats, most = -result.log_likelihood / len(held), PROTOTYPE_NATS[name] + 0.05
    work = f"`{name}`, linear `gcns-insertion`: held-out nats"
    return Row(work, "", f"at most {most:.3f}", f"{nats:.3f}", nats <= most)


def smooth() -> Row:
    taus = {}
    for name in PROTOTYPE_NATS:
        train, (features, ranks) = _split(name)
        models = nr.LabelRanker(smooth=True), RandomForestRegressor(random_state=0)
        taus[name] = [_tau(model.fit(*train).predict(features), ranks) for model in models]
    taus["mean"] = np.mean(list(taus.values()), axis=0)
    measured = "; ".join(
        f"{name} {ours:.3f} ({forest:.3f})" for name, (ours, forest) in taus.items()
    )
    work = "`gcns-insertion` with `smooth` of all features: held-out tau"
    return Row(
        work,
        "a random forest (in brackets)",
        "a mean of at least 0.917",
        measured,
        taus["mean"][0] >= 0.917,
    )


def speed() -> Row:
    rng = np.random.default_rng(0)
    features = pd.DataFrame(rng.normal(size=(10_000, 20))).add_prefix("x")
    utility = features.to_numpy() @ rng.normal(0, 0.3, (20, 6)) + rng.gumbel(size=(10_000, 6))
    ranks = pd.DataFrame((-utility).argsort().argsort() + 1).add_prefix("item ")
    data, formula = nr.Rankings.from_ranks(ranks, metadata=features), " + ".join(features)
    nr.fit(data.take(np.arange(200)), "gcns-insertion", formula="x0")  # loads what is compiled
    calls = (
        lambda: nr.fit(data, "gcns-insertion", formula=formula).to_dict(),
        lambda: RandomForestRegressor(random_state=0).fit(features, ranks),
    )
    ours, forest = (best_of(call, 1, warm_up=False)[0] for call in calls)
    work = "10,000 rankings of 6 items, 20 linear features, with errors"
    measured = f"{ours / forest:.2f} times the time ({duration(ours)} against {duration(forest)})"
    return Row(work, "a random forest", "at most 10 times the time", measured, ours <= 10 * forest)


CASES = [*(partial(linear, name) for name in PROTOTYPE_NATS), smooth, speed]
