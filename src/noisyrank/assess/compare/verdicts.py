"""The result of comparing models: who is best, by how much, and how often."""

from __future__ import annotations

import itertools
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from noisyrank.assess.compare import verdict_text
from noisyrank.assess.compare.entries import LOSS, WIN, Entry, Skipped
from noisyrank.display import Block, Result, gathered
from noisyrank.errors import NoisyRankError

_FILES_IN_FULL, _MODELS_IN_MATRIX = 3, 7


@dataclass(frozen=True, eq=False, repr=False)
class ModelComparison(Result):
    """Models fitted to one or more data sets.

    Attributes
    ----------
    criterion : {"bic", "held_out_log_likelihood"}
    skipped : tuple
        The models that could not be fitted, each with ``file``, ``model`` and ``reason``.
    failed : dict
        The message for each file that could not be used.
    """

    criterion: str
    skipped: tuple[Skipped, ...]
    failed: dict[str, str]
    warnings: tuple[str, ...]
    entries: dict[str, list[Entry]]  # by file, best first

    @classmethod
    def _of(
        cls, entries: list[Entry], skipped: list[Skipped], failed: dict[str, str]
    ) -> ModelComparison:
        if not entries:
            reasons = dict.fromkeys([*failed.values(), *(skip.reason for skip in skipped)])
            raise NoisyRankError("\n".join(reasons))
        files = {
            file: sorted(ranked, key=lambda entry: (not entry.reliable, -round(entry.nats, 5)))
            for file, ranked in itertools.groupby(entries, lambda entry: entry.file)
        }
        warnings = []
        for file, ranked in files.items():
            prefix = f"{file}: " if len(files) + len(failed) > 1 else ""
            each = ((entry.label, text) for entry in ranked for text in entry.fit.warnings)
            for text, names in gathered(each).items():
                general = len(names) == len(ranked) or text.startswith(names[0])
                warnings.append(prefix + ("" if general else f"{', '.join(names)}: ") + text)
        criterion = "held_out_log_likelihood" if entries[0].score else "bic"
        return cls(criterion, tuple(skipped), failed, tuple(warnings), files)

    @property
    def fits(self) -> dict[str, dict[str, Any]]:
        """The results of `fit`, or those of `rank`, by file and then by model, best first."""
        return {file: {e.label: e.result for e in ranked} for file, ranked in self.entries.items()}

    @cached_property
    def wins(self) -> dict[str, dict[str, list[int]]]:
        """``wins[a][b]`` counts the files on which model a wins, ties and loses against b."""
        names = dict.fromkeys(entry.label for ranked in self.entries.values() for entry in ranked)
        counts = {a: {b: [0, 0, 0] for b in names if b != a} for a in names}
        for ranked in self.entries.values():
            for a, b in itertools.permutations((entry for entry in ranked if entry.reliable), 2):
                counts[a.label][b.label][a.outcome(b)] += 1
        return counts

    def _totals(self, model: str) -> list[int]:
        return [sum(counts[i] for counts in self.wins[model].values()) for i in range(3)]

    def _standings(self) -> list[str]:
        """Return the models by wins less losses; on one file, by the criterion."""
        if len(self.entries) == 1:
            return list(self.wins)
        return sorted(
            self.wins, key=lambda model: self._totals(model)[LOSS] - self._totals(model)[WIN]
        )

    @property
    def best(self) -> str | None:
        """The best model, or that with most wins less losses. None if no fit is reliable."""
        reliable = any(ranked[0].reliable for ranked in self.entries.values())
        return self._standings()[0] if reliable else None

    @property
    def cluster_by(self) -> tuple[str, ...]:
        """The columns, of any file, within whose values the answers are not independent."""
        firsts = (ranked[0].fit for ranked in self.entries.values())
        return tuple(dict.fromkeys(name for fit in firsts for name in fit.cluster_by))

    @cached_property
    def _rows(self) -> list[dict[str, Any]]:
        return [entry.row(ranked[0]) for ranked in self.entries.values() for entry in ranked]

    @property
    def table(self) -> pd.DataFrame:
        """One row per file and model, best first within each file."""
        figures = ["log_likelihood", "standard_error", "kl", "aic", "bic"]
        figures += [self.criterion] * (self.criterion != "bic")
        figures += ["kendall_tau"] if "kendall_tau" in self._rows[0] else []
        figures += ["difference", "difference_se"]
        names = ["file", "model", *["formula"] * any(row["formula"] for row in self._rows)]
        table = pd.DataFrame(self._rows)[[*names, "n_parameters", *figures, "verdict"]]
        return table.astype(dict.fromkeys(figures, float))

    def to_dict(self) -> dict[str, Any]:
        names = ("criterion", "best", "cluster_by", "skipped", "wins", "warnings")
        failed = [{"file": file, "reason": text} for file, text in self.failed.items()]
        return self._json(*names, results=self._rows, failed=failed)

    def _across_files(self) -> list[Block]:
        order = self._standings()
        labels = [entry.label for ranked in self.entries.values() for entry in ranked]
        table = self.table.assign(model=labels)
        firsts = Counter(table.loc[table["verdict"] == "best", "model"])
        rivals = order if len(order) <= _MODELS_IN_MATRIX else order[:3]

        def record(counts: list[int] | None) -> str:
            return "-" if counts is None else "/".join(map(str, counts))

        mean_kl = table[table["verdict"] != "unreliable"].groupby("model")["kl"].mean()
        columns = {
            "model": order,
            "best on": [firsts[model] for model in order],
            "mean KL": mean_kl.reindex(order).to_numpy(),
            "against all": [record(self._totals(model)) for model in order],
        }
        columns |= {b: [record(self.wins[a].get(b)) for a in order] for b in rivals}
        return [
            f"Win/tie/loss of each row's model on {len(self.entries):,} files, by "
            f"{verdict_text.CRITERIA[self.criterion]}. --json gives every file and pair of models.",
            pd.DataFrame(columns).dropna(axis=1, how="all"),
            f"The best model across the files, by wins less losses, is {self.best or 'unknown'}.",
        ]

    def blocks(self) -> list[Block]:
        blocks: list[Block] = []
        table, in_full = self.table, len(self.entries) <= _FILES_IN_FULL
        for file, ranked in self.entries.items() if in_full else ():
            blocks += verdict_text.file_blocks(ranked, table[table["file"] == file], self.criterion)
        if len(self.entries) > 1:
            blocks += self._across_files()
        blocks += verdict_text.key(blocks, dict.fromkeys(table["model"]))
        reasons: dict[tuple[str, str], list[str]] = {}
        for skip in self.skipped:
            reason = skip.reason.partition(" These models")[0].replace(skip.model, "it")
            reasons.setdefault((skip.file, reason), []).append(skip.model)
        for (file, reason), models in reasons.items():
            blocks.append(f"Skipped {', '.join(models)} on {file}: {reason[0].lower()}{reason[1:]}")
        return blocks
