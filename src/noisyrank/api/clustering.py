"""Which columns the errors cluster by. Every command asks here, so that all use the same units."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from scipy import sparse

from noisyrank import parallel
from noisyrank.api.columns import likely_judge
from noisyrank.choice.binding import Binding
from noisyrank.choice.bradley_terry import BradleyTerry
from noisyrank.choice.formula.columns import Data
from noisyrank.choice.graph.pairs import Pairs
from noisyrank.choice.options import Settings
from noisyrank.choice.problem import ScoreProblem
from noisyrank.choice.settings import usual_method
from noisyrank.choice.terms.term import Coding
from noisyrank.data.arrays import Array, distinct_rows, members
from noisyrank.data.cells import labelled, typed
from noisyrank.data.comparisons import FIRST, Comparisons
from noisyrank.data.dependence import Answers, dependent_columns
from noisyrank.data.headings import words
from noisyrank.data.paired import paired_headings
from noisyrank.data.rankings import Rankings
from noisyrank.data.units import Units, nested
from noisyrank.errors import NoisyRankError
from noisyrank.inference.optimise import maximise

D = TypeVar("D", bound=Data)

_FEWEST_VALUES = 5  # fewer are strata, such as gender, and no sample of anything
_TELLING_REPEATS = 10  # so many rows that follow a pattern without exception are no accident
_MOST_GROUPS = 30  # of --by; each takes a fit
_SAMPLED_ROWS, _SAMPLED_CLUSTERS = 30_000, 30  # the least of each that a large file is tested on
_SAMPLED_LABELS = 200  # that tell a measurement from a label
_MOST_ITEMS = 20  # of long rankings, whose ranks are followed
_PRIOR_SD = 4.0  # keeps the quick fit finite, and hardly moves it
_MEASURE = re.compile(
    "age|income|price|cost|score|margin|points|goals|rating|confidence|duration|elapsed|latency|"
    "seconds|secs|ms|minutes|rt|length|len|tokens|words|chars|size|weight|height|count"
)


def with_clusters(
    data: D,
    cluster: str | None = None,
    *,
    formula: str | None = None,
    by: str | None = None,
    besides: Sequence[str] = (),
) -> D:
    """Return the data with `cluster_by`: the judge, then other columns whose answers go together.

    `cluster` overrides that. The columns of `formula`, `by` and `besides` are part of the question,
    and are not tested. Data that have their `cluster_by` already keep it.
    """
    built = not (data.reading or data.metadata.empty)  # in Python, so no reader has looked
    if built and not (data.judge or data.means_none(cluster)):
        data = replace(data, judge=likely_judge(data))
    if cluster:
        names = () if data.means_none(cluster) else data.columns_named(cluster)
        return replace(data, cluster_by=tuple(names))
    if data.cluster_by is not None:
        return data
    search = _Search(data, formula, by)
    known = [data.judge] if data.judge and data.gathers(search.codes(data.judge)) else []
    asked = [data.judge, *besides, *(data.columns_named(by) if by else ())]
    asked += Coding(formula).names if formula else []
    skipped = {str(name).casefold() for name in asked if name}
    others = [name for name in data.metadata if name.casefold() not in skipped]
    try:
        with parallel.one_thread():
            found = dependent_columns(known, search.candidates(others), search.evidence)
    except NoisyRankError:  # no model fits these data, and the command itself will say why
        found = known
    needless = dict(zip(found, nested([search.codes(name) for name in found]), strict=True))
    needed = (name for name in found if name == data.judge or not needless[name])
    return replace(data, cluster_by=tuple(needed))


class _Search:
    """The tests of the columns of one data set."""

    def __init__(self, data: Data, formula: str | None, by: str | None) -> None:
        self.data, self.formula, self.by = data, formula, by
        self._codes: dict[str, Array] = {}
        self._samples: dict[str, _TestedRows] = {}

    def codes(self, name: str) -> Array:
        if name not in self._codes:
            self._codes[name] = self.data.cluster_codes(name)
        return self._codes[name]

    def candidates(self, names: list[str]) -> list[str]:
        """Return the columns that could say what some answers have in common."""
        data = self.data
        if names and self.by and len(data.column_codes(self.by)[1]) > _MOST_GROUPS:
            return []
        if isinstance(data, Comparisons):
            per_side = paired_headings(names, data.sides, data.sided).values()
            names = [name for name in names if not any(name in pair for pair in per_side)]
        return [
            name
            for name in names
            if _may_be_labels(data, name) and self.codes(name).max() + 1 < self._answered
        ]

    @cached_property
    def _answered(self) -> int:
        """The number of answers, with a counted row as one."""
        return len(self.data.single_answers().copies)

    @cached_property
    def _whole(self) -> _Fitted:
        return _Fitted(self.data, self.formula, self.by)

    def _sample(self, name: str) -> _TestedRows:
        if name not in self._samples:
            rows, fitted = _whole_clusters(self.data.metadata[name], self.codes(name)), self._whole
            if len(rows) < len(self.data):
                fitted = _Fitted(self.data.take(rows), self.formula, self.by)
            self._samples[name] = _TestedRows(rows, pd.factorize(self.codes(name)[rows])[0], fitted)
        return self._samples[name]

    def evidence(self, name: str, chosen: list[str]) -> tuple[float, float]:
        sample = self._sample(name)
        ways = [self.codes(other)[sample.rows] for other in chosen]
        rows, answers = sample.fitted.answers
        p_value, growth = answers.evidence(sample.codes[rows], [way[rows] for way in ways])
        return (1.0, 0.0) if growth and sample.restates_answers else (p_value, growth)


def _may_be_labels(data: Data, name: str) -> bool:
    """Return whether a column has enough values, which recur and are no measurements."""
    if name in data.id_columns or any(map(_MEASURE.fullmatch, words(name)[-1:])):
        return False
    cells = data.metadata[name]
    if len(cells) > _SAMPLED_ROWS:  # if a tenth of the values recur, about 40 of these do
        rng = np.random.default_rng(0)
        cells = cells.iloc[rng.choice(len(cells), 20 * math.isqrt(len(cells)), replace=False)]
    labels = labelled(cells)[1]
    if len(labels) == len(cells):
        return False
    some = pd.Series(sorted(labels)[:_SAMPLED_LABELS], dtype=object)
    values = typed(some, data.decimal_mark).dropna()
    return len(values) >= _FEWEST_VALUES and not (values.dtype.kind == "f" and (values % 1).any())


def _whole_clusters(cells: pd.Series, codes: Array) -> Array:
    """Return the rows of enough clusters for a test. Large ones, which matter most, come first."""
    if len(codes) <= 2 * _SAMPLED_ROWS:
        return np.arange(len(codes))
    sizes, rows = np.bincount(codes), np.zeros(codes.max() + 1, dtype=np.intp)
    rows[codes] = np.arange(len(codes))
    lots = pd.util.hash_array(cells.iloc[rows].astype(str).to_numpy(object), categorize=False)
    order = np.argsort(lots / np.maximum(sizes - 1, 1e-9))
    enough = max(np.searchsorted(np.cumsum(sizes[order]), _SAMPLED_ROWS) + 1, _SAMPLED_CLUSTERS)
    kept = np.zeros(len(sizes), dtype=bool)
    kept[order[:enough]] = True
    return np.flatnonzero(kept[codes])


def _decides(key: Array, values: Array) -> bool:
    """Return whether the rows that share a key all have the same value."""
    one_of_each = np.zeros(key.max() + 1, dtype=values.dtype)
    one_of_each[key] = values
    return bool((one_of_each[key] == values).all())


@dataclass(frozen=True, eq=False)
class _TestedRows:
    """The rows that a column is tested on."""

    rows: Array
    codes: Array  # of the column, in those rows
    fitted: _Fitted

    @cached_property
    def restates_answers(self) -> bool:
        """Whether the column only names the items or the outcome again."""
        data, values = self.fitted.data, self.codes.max() + 1
        answers = len(data.single_answers().copies)

        if isinstance(data, Rankings):
            keys = [data.orders[:, 0], data.orders[np.arange(data.n_distinct), data.lengths - 1]]
        else:
            won = data.outcome == FIRST
            winners = np.where(won, data.first, data.second)
            keys = [data.first, data.second, winners, data.first + data.second - winners]
            outcomes = np.minimum(data.outcome, 2)[data.index]
            decides = outcomes.min() < outcomes.max() and _decides(self.codes, outcomes)
            pairings = len(distinct_rows([self.codes, data.index])[0]) if decides else 0
            if pairings >= values + _TELLING_REPEATS:
                return True  # as a grade or a margin does, whichever items met
        for key in (data.index, *(key[data.index] for key in keys)):
            repeats = max(data.n, answers) - np.count_nonzero(np.bincount(key))
            if repeats >= _TELLING_REPEATS and _decides(key, self.codes):
                return True
        return False


@dataclass(frozen=True, eq=False)
class _Fitted:
    """A quick fit of the items, or of the formula, in each group."""

    data: Data
    formula: str | None
    by: str | None

    @cached_property
    def answers(self) -> tuple[Array, Answers]:
        """The source row of each row that the fit uses, and the answers that those rows make."""
        data = replace(self.data, file_rows=None)
        if self.by is None:
            used, units, scores = _scores(data, self.formula)
            return used.row_numbers, Answers.of(units, scores)
        parts = [data.take(rows) for rows in members(data.column_codes(self.by)[0])]
        fits, each, scores = zip(*(_scores(part, self.formula) for part in parts), strict=True)
        rows = np.concatenate([used.row_numbers for used in fits])
        return rows, Answers.of(Units.side_by_side(each), sparse.block_diag(scores))


def _scores(data: Data, formula: str | None) -> tuple[Data, Units, Any]:
    """Return the rows that are used, their answers as units over observations, and the scores."""
    if isinstance(data, Rankings) and not formula:
        if data.unranked != "unknown" or not data.has_unranked:
            return data, data.single_answers(), _centred_ranks(data)
        data = data if data.task else Comparisons.from_rankings(data)
    problem: ScoreProblem
    if isinstance(data, Comparisons) and not formula:
        problem = BradleyTerry(pairs := Pairs.of(data))
        units: Any = pairs.units_by_slot(data.single_answers())
    else:
        binding = Binding.of(data, Settings(method=usual_method(data, True), formula=formula))
        data = binding.table.data
        group = binding.group(None, data.single_answers())
        problem, units = group.problem, group.units
    found = maximise(problem, problem.prior(None).made_proper((problem.sizes / _PRIOR_SD) ** 2))
    return data, units, problem.scores(found.point)


def _centred_ranks(data: Rankings) -> Array:
    """Return each ranking's ranks less the mean ranks: Bradley-Terry's scores, if all are shown."""
    size, weights = len(data.items), data.merged_weights.repeat(data.orders.shape[1])
    listed = np.bincount(data.orders.ravel() + 1, weights, size + 1)[1:]
    followed = np.lexsort((np.array(data.items), -listed))[:_MOST_ITEMS]
    ranks = np.column_stack([(data.places * (data.orders == item)).sum(1) for item in followed])
    ranks = np.where(ranks > 0, ranks, (data.lengths[:, None] + 1 + size) / 2)
    return ranks - np.average(ranks, axis=0, weights=data.merged_weights)
