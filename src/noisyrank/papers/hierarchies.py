"""Smith's comparison of Rank Centrality with the Gradual Learning Algorithm, on any trials."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from noisyrank.api.columns import likely_judge
from noisyrank.api.pairwise import as_comparisons, connectivity, rank
from noisyrank.choice.options import BRADLEY_TERRY, GLA, RANK_CENTRALITY, REGULARIZED
from noisyrank.data.arrays import Seed
from noisyrank.data.comparisons import Comparisons
from noisyrank.display import Block, Result
from noisyrank.errors import NoisyRankError, NoisyRankWarning, choose, emit, listing
from noisyrank.io.export import write_csv
from noisyrank.io.files import PathLike
from noisyrank.io.writing import make_folder, replacing

PAPER = {"participants": 40, "reversals": 11, "unbeaten": 14}
METHODS = (RANK_CENTRALITY, REGULARIZED, BRADLEY_TERRY)
_TIED = 1e-9
_PANELS_PER_PAGE = 40


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Hierarchies(Result):
    """The study's findings.

    Attributes
    ----------
    scores : DataFrame
        A row per participant and constraint, with a column per method.
    methods : DataFrame
        A row per method. `reversals` counts the participants for whom it and the learner order a
        pair in opposite ways; `score_of_one` and `exact_zeros`, those with such a score. `r` and
        `r_log` are the mean correlations of the learner's weights with its scores and their logs.
    unbeaten : dict
        For each participant who has any, the constraints that never lose.
    """

    scores: pd.DataFrame
    methods: pd.DataFrame
    unbeaten: dict[str, list[str]]
    epsilon: float
    prior_sd: float | None
    warnings: tuple[str, ...]

    @property
    def participants(self) -> int:
        """The number of participants."""
        return int(self.scores["participant"].nunique())

    def to_dict(self) -> dict[str, Any]:
        """Return the object that ``noisyrank reproduce hierarchies --json`` prints."""
        methods = self.methods.set_index("method").to_dict("index")
        return self._json(
            *("participants", "epsilon", "prior_sd", "scores", "warnings"),
            reversals=methods[RANK_CENTRALITY]["reversals"],
            unbeaten=len(self.unbeaten),
            exact_zeros=methods[RANK_CENTRALITY]["exact_zeros"],
            unbeaten_constraints=self.unbeaten,
            methods=methods,
            paper=PAPER,
        )

    def blocks(self) -> list[Block]:
        tops = pd.Series([name for names in self.unbeaten.values() for name in names], dtype=object)
        which = ", ".join(f"{name} {times}" for name, times in tops.value_counts().items())
        prior = "no prior" if self.prior_sd is None else f"a prior of sd {self.prior_sd:g}"
        return [
            f"{self.participants} participants, of whom {len(self.unbeaten)} have an unbeaten "
            f"constraint{f' ({which})' if which else ''}. Each method against GLA-MaxEnt:",
            self.methods,
            "reversals: participants with a pair in the opposite order; tied scores don't count. "
            "score_of_one, exact_zeros: participants with such a score. r, r_log: mean correlation "
            "of the learner's weights with the scores as shares, and with their logs. "
            f"Epsilon is {self.epsilon:g}; Bradley-Terry has {prior}.",
            f"Smith reports, for her own {PAPER['participants']} participants and plain Rank "
            f"Centrality, {PAPER['reversals']} with a reversal and {PAPER['unbeaten']} with a "
            "score of 1. Her data are not public, so these counts are not a replication of hers.",
        ]


def _correlation(one: pd.Series, other: pd.Series) -> float:
    usable = np.isfinite(one).all() and np.ptp(one) > _TIED and np.ptp(other) > _TIED
    return float(np.corrcoef(one, other)[0, 1]) if usable else np.nan


def _against_learner(logs: pd.Series, weights: pd.Series) -> dict[str, float]:
    """Return the findings for one participant, from a method's log scores."""
    values = logs.to_numpy()
    above = values[:, None] > values + _TIED
    return {
        "reversals": (above & np.less.outer(weights.to_numpy(), weights.to_numpy())).any(),
        "score_of_one": np.isneginf(values).sum() == len(values) - 1,
        "exact_zeros": np.isneginf(values).any(),
        "r": _correlation(np.exp(logs), weights),
        "r_log": _correlation(logs, weights),
    }


def _summary(method: str, logs: pd.Series, weights: pd.Series) -> dict[str, Any]:
    found = pd.DataFrame(
        _against_learner(own, weights[own.index]) for _, own in logs.groupby(level="group")
    )
    counts = found[["reversals", "score_of_one", "exact_zeros"]].sum()
    # Logs of the participants without zeros would be a different sample from that of `r`.
    r_log = np.nan if counts["exact_zeros"] else found["r_log"].mean()
    return {"method": method, **counts.to_dict(), "r": found["r"].mean(), "r_log": r_log}


def _participant_column(data: Comparisons, by: str | None) -> str:
    if (column := by or data.judge or likely_judge(data)) is None:
        raise NoisyRankError(
            "Name the column of participants with --by. "
            f"The columns are: {listing(data.metadata.columns) or 'none'}."
        )
    return choose("column", column, data.metadata.columns)


def hierarchies(
    data: Any, *, by: str | None = None, epsilon: float = 1.0, rng: Seed = None, jobs: int = -1
) -> Hierarchies:
    """Run the study of Smith, "From experiment results to a constraint hierarchy", on `data`.

    `by` names the column of participants, by default the judge column, or one called participant,
    subject or the like.
    """
    data = as_comparisons(data)
    by = _participant_column(data, by)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", NoisyRankWarning)  # one-sided graphs are the subject here
        results = {
            method: rank(
                data,
                method,
                by=by,
                epsilon=epsilon if method == REGULARIZED else None,
                intervals=False,
                rng=rng,
                jobs=jobs if method == GLA else 1,
            )
            for method in (*METHODS, GLA)
        }
    groups = data.groups(by)
    graphs = {str(p.group): connectivity(groups[str(p.group)]) for p in results[GLA].groups}
    if apart := [name for name, graph in graphs.items() if len(graph.components) > 1]:
        raise NoisyRankError(
            f"For {listing(apart)}, some constraints are never linked by comparisons, so they have "
            "no common hierarchy. Remove these participants."
        )
    tables = {method: found.table.set_index(["group", "item"]) for method, found in results.items()}
    weights = tables[GLA]["score"]
    scores = pd.DataFrame({m: table["score"].reindex(weights.index) for m, table in tables.items()})
    summaries = [
        _summary(m, tables[m]["score" if m == BRADLEY_TERRY else "log_score"], weights)
        for m in METHODS
    ]
    remarks = list(data.warnings)
    if empty := [name for name in groups if name not in graphs]:
        remarks.append(f"These participants have no trials, and are left out: {listing(empty)}.")
    if open_ := scores.index[scores[RANK_CENTRALITY].isna()].unique("group").tolist():
        remarks.append(
            f"Rank Centrality has no unique answer for {listing(open_)}, who have several unbeaten "
            "constraints or sets of them. Those scores are missing, and so are their correlations."
        )
    singles = {
        name: [s[0] for s in graph.unbeaten if len(s) == 1] for name, graph in graphs.items()
    }
    result = Hierarchies(
        scores=scores.rename_axis(["participant", "constraint"]).reset_index(),
        methods=pd.DataFrame(summaries),
        unbeaten={name: names for name, names in singles.items() if names},
        epsilon=epsilon,
        prior_sd=results[BRADLEY_TERRY].prior_sd,
        warnings=tuple(remarks),
    )
    emit(result.warnings)
    return result


def write_study(result: Hierarchies, folder: PathLike) -> list[Path]:
    """Write the scores, and each method's scatterplots with a panel per participant."""
    from noisyrank.report.plots.grammar_plots import (
        participant_panels,  # Matplotlib is slow to import
    )

    written = [make_folder(folder) / "scores.csv"]
    write_csv(result.scores, written[0])
    page = pd.factorize(result.scores["participant"])[0] // _PANELS_PER_PAGE
    for method in METHODS:
        for number, scores in result.scores.groupby(page):
            written.append(Path(folder) / f"{method}{f'-{number + 1}' if number else ''}.png")
            with replacing(written[-1]) as scratch:
                participant_panels(scores, method, GLA).savefig(scratch, dpi=110)
    return written
