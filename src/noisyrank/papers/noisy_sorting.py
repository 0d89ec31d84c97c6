"""Table 1 of El Mesaoudi-Paul, Hüllermeier and Busa-Fekete (2018), on any complete rankings."""

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from noisyrank import parallel
from noisyrank.api.comparing import gather, only_rankings
from noisyrank.assess.compare.entries import TIE
from noisyrank.assess.compare.splits import Splits
from noisyrank.data.arrays import Array, Seed
from noisyrank.display import Block, Result
from noisyrank.errors import NoisyRankError, check_whole
from noisyrank.inference.fit import Task
from noisyrank.inference.maxima import hold_out
from noisyrank.rankings.fitting.tasks import ranking_task
from noisyrank.rankings.kernels.normaliser import BLOCKED_ITEMS
from noisyrank.rankings.options import ModelOptions

_CNS_I, _CNS_Q, _GCNS_I, _GCNS_Q = "cns-insertion", "cns-quick", "gcns-insertion", "gcns-quick"
EXPERIMENTS = {1: (_CNS_I, _CNS_Q, "isr", "mallows"), 2: (_CNS_I, _CNS_Q, _GCNS_I, _GCNS_Q)}
_MODELS = tuple(dict.fromkeys(EXPERIMENTS[1] + EXPERIMENTS[2]))
SETTINGS = ("all data", "half splits")
PAPER = {  # win/tie/loss on the paper's 213 data sets, in each setting
    (_CNS_I, _CNS_Q): ((197, 0, 16), (204, 0, 9)),
    (_CNS_I, "isr"): ((197, 0, 16), (191, 0, 22)),
    (_CNS_I, "mallows"): ((170, 0, 43), (167, 0, 46)),
    (_CNS_Q, "isr"): ((165, 0, 48), (153, 0, 60)),
    (_CNS_Q, "mallows"): ((143, 0, 70), (139, 0, 74)),
    ("isr", "mallows"): ((60, 1, 152), (57, 0, 156)),
    (_CNS_I, _GCNS_I): ((0, 1, 212), (25, 0, 188)),
    (_CNS_I, _GCNS_Q): ((65, 0, 148), (81, 0, 132)),
    (_CNS_Q, _GCNS_I): ((4, 0, 209), (10, 0, 203)),
    (_CNS_Q, _GCNS_Q): ((8, 0, 205), (18, 0, 195)),
    (_GCNS_I, _GCNS_Q): ((170, 0, 43), (169, 0, 44)),
}


@dataclass(frozen=True, eq=False, repr=False)
class SortingStudy(Result):
    """Each file's KL under each model in each setting (`kl`), and the counts made from them."""

    kl: pd.DataFrame
    ridge: float | str
    splits: int
    failed: dict[str, str]
    warnings: tuple[str, ...]

    def _record(self, setting: str, model: str, rival: str) -> list[int]:
        own = self.kl[self.kl["setting"] == setting]
        lead = (own[rival] - own[model]) * own["n"]
        return [int(count.sum()) for count in (lead > TIE, lead.abs() <= TIE, lead < -TIE)]

    def _rows(self) -> list[dict[str, Any]]:
        return [
            {
                "experiment": experiment,
                "model": model,
                "against": rival,
                "setting": setting,
                "ours": self._record(setting, model, rival),
                "paper": PAPER[model, rival][number],
            }
            for experiment, models in EXPERIMENTS.items()
            for model, rival in itertools.combinations(models, 2)
            for number, setting in enumerate(SETTINGS[: 1 + bool(self.splits)])
        ]

    def to_dict(self) -> dict[str, Any]:
        failed = [{"file": file, "reason": text} for file, text in self.failed.items()]
        return self._json("ridge", "splits", "kl", "warnings", table=self._rows(), failed=failed)

    def blocks(self) -> list[Block]:
        ridge = self.ridge if self.ridge == "auto" else f"{self.ridge:g}"
        lines: dict[tuple[Any, ...], dict[str, Any]] = {}
        for row in self._rows():
            head = {name: row[name] for name in ("experiment", "model", "against")}
            line = lines.setdefault(tuple(head.values()), head)
            for source in ("ours", "paper"):
                line[f"{row['setting']}: {source}"] = "/".join(map(str, row[source]))
        return [
            f"Win/tie/loss by KL on {self.kl['file'].nunique():,} files, with ridge {ridge} "
            f"for GCNS and {self.splits} random half splits. Totals within {TIE} nats are a tie. "
            "The paper's counts are for its own 213 data sets.",
            pd.DataFrame(lines.values()),
        ]


def _divergences(task: Task, splits: int, seed: Seed) -> list[float]:
    """Return the KL on all the data, then on the held-out half of each split."""
    sides: list[tuple[Array, Array]] = [(task.problem.weights, task.problem.weights)]
    if splits:
        assert task.units is not None
        sides += Splits(task.units, splits, 0.5, seed).sides(task.units)
    divergences = []
    for train, test in sides:
        logs = hold_out(task.problem, task.prior, train, test, 0).values[test > 0]
        shares = test[test > 0] / test.sum()
        divergences.append(float(shares @ (np.log(shares) - logs)))
    return divergences


def noisy_sorting_study(
    files: Any, *, ridge: float | str | None = None, splits: int = 20, rng: Seed = 0, jobs: int = -1
) -> SortingStudy:
    """Run both experiments in both settings. All models share each file's splits."""
    given = ModelOptions.checked({"ridge": ridge})
    models = [given.for_model(name) for name in _MODELS]
    check_whole("splits", splits)
    datasets, failed = only_rankings(gather(files))
    for file, data in list(datasets.items()):
        incomplete = data.has_ties or data.has_unranked
        if incomplete or len(data.items) > BLOCKED_ITEMS or data.units().size < 2:
            failed[file] = (
                f"{file}: the study needs two or more complete rankings of up to 12 items."
            )
            del datasets[file]
    if not datasets:
        raise NoisyRankError("\n".join(failed.values()))
    seeds = zip(datasets.values(), parallel.seeds(rng, len(datasets)), strict=True)
    tasks = [
        (ranking_task(data, options), splits, seed) for data, seed in seeds for options in models
    ]
    costs = [(1 + splits) * task.problem.search_cost for task, *_ in tasks]
    results = np.reshape(
        parallel.run(_divergences, tasks, jobs=jobs, label="Fitting", costs=costs),
        (len(datasets), len(_MODELS), -1),
    )
    rows = []
    for (file, data), own in zip(datasets.items(), results, strict=True):
        settings = [(data.n, own[:, 0])]
        settings += [(data.n / 2, own[:, 1:].mean(axis=1))] if splits else []
        for setting, (n, values) in zip(SETTINGS, settings, strict=False):
            head = {"file": file, "setting": setting, "items": len(data.items), "n": n}
            rows.append(head | dict(zip(_MODELS, values, strict=True)))
    warnings = tuple(f"{file}: {text}" for file, data in datasets.items() for text in data.warnings)
    return SortingStudy(pd.DataFrame(rows), models[-1].ridge, splits, failed, warnings)
