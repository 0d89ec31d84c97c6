"""Tableaux: inputs, their candidate outputs, and each candidate's violations and frequency."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from noisyrank.data.arrays import Array, distinct_rows, frozen
from noisyrank.data.selection import Names, split_names
from noisyrank.data.tableau_rows import tableau_fields
from noisyrank.data.units import Units
from noisyrank.errors import NoisyRankError, choose, listing

_LARGEST = 1e15
_FEWEST_LABELS = 5  # fewer are strata, such as a dialect, and no sample of anything
_ROUNDING = 0.025  # how far from a whole the sum of rounded shares may be


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Tableaux:
    """Any number of tableaux over the same constraints.

    Build them with `from_frame`, or read any file of them with ``nr.read_tableaux``.

    Attributes
    ----------
    constraints, inputs : tuple of str
    candidates : tuple of str
        The candidates of all the tableaux, in order. With hidden structure, a candidate has a row
        for each of its analyses.
    hidden : tuple of str or None
        The analysis in each row, such as the feet behind a stress pattern.
    marks : array
        The violations, with a row per candidate and a column per constraint.
    frequencies : array
        How often each candidate was observed. That stands in the first of its analyses.
    judge : str or None
        The column that says who answered.
    """

    constraints: tuple[str, ...]
    inputs: tuple[str, ...]
    candidates: tuple[str, ...]
    marks: Array
    frequencies: Array
    starts: Array  # each tableau's first row, then the number of rows
    hidden: tuple[str, ...] | None = None
    answers: pd.DataFrame | None = None  # per source row: metadata, indexed by candidate and count
    judge: str | None = None
    called_shares: bool = False  # the source says that its frequencies are no counts
    negated: bool = False  # the source writes violations as negative numbers
    minimal_weights: tuple[float, ...] | None = None  # from the footer of an OT-Help file
    source: str | None = None
    warnings: tuple[str, ...] = ()

    @classmethod
    def from_frame(cls, frame: Any, *, metadata: Sequence[str] = ()) -> Tableaux:
        """Build from a table with a row per candidate.

        The columns are input, candidate, optionally frequency and hidden, and one per constraint
        with its violations. Empty numbers are 0, and marks that are all 0 or less count as
        violations. All rows with the same input form one tableau.

        `metadata` names columns that are no constraints; one such as speaker or participant need
        not be named. A candidate may then have several rows, whose frequencies are added.
        """
        return cls.build(**tableau_fields(frame, metadata, None)).as_violations()

    def as_violations(self) -> Tableaux:
        """Return the tableaux with positive marks, if they all have Harmonic Grammar's minus."""
        if self.marks.min() < 0 >= self.marks.max():
            return replace(self, marks=frozen(abs(self.marks)), negated=True)
        return self

    @property
    def notes(self) -> list[str]:
        """What was assumed in reading the tableaux."""
        negated = "No mark is above 0, so each -1 was read as one violation."
        return [negated] if self.negated else []

    def _answered(self) -> tuple[Array, Array, pd.DataFrame]:
        """Return the candidate, the frequency and the metadata of each source row."""
        if self.answers is None:
            rows = np.arange(len(self.candidates))
            return rows, self.frequencies, pd.DataFrame({"input": self.tableau_of})
        rows, counts = (self.answers.index.get_level_values(n).to_numpy() for n in (0, 1))
        return rows, counts, self.answers.assign(input=self.tableau_of[rows])

    @property
    def has_shares(self) -> bool:
        """Whether the frequencies are proportions or percentages, which hide the sample's size."""
        _, counts, columns = self._answered()
        if self.called_shares or not (counts % 1).any():
            return self.called_shares
        keys = [columns[name].to_numpy() for name in ("input", self.judge) if name in columns]
        totals = pd.Series(counts).groupby(keys, dropna=False).sum().to_numpy()
        percent = abs(np.append(totals[totals > 0], totals.sum()) / 100 - 1) < _ROUNDING
        return bool(totals.max() < 1 + _ROUNDING or percent[:-1].all() or percent[-1])

    def cluster_by(self, cluster: Names | None = None) -> list[str]:
        """Return the columns of "A" or "A,B". By default it is the judge, if there are several."""
        _, counts, columns = self._answered()
        if cluster is None:
            several = self.judge in columns and columns[self.judge][counts > 0].nunique(False) > 1
            return [str(self.judge)] if several else []
        if str(cluster).casefold() == "none" and cluster not in columns:
            return []
        names = [choose("column", name, columns) for name in split_names(cluster, columns)]
        if columns[names].drop(columns=[self.judge], errors="ignore").isna().any(axis=None):
            raise NoisyRankError("The column of --cluster is empty in some rows.")
        return names

    def label_codes(self) -> dict[str, Array]:
        """Return the judge, and each column that could say what else some answers have in common.

        That is none with empty cells or few values, nor one that only names the input or the
        candidate again. The codes are for the source rows.
        """
        rows, counts, columns = self._answered()
        codes = {name: pd.factorize(columns[name], use_na_sentinel=False)[0] for name in columns}

        def may_be_labels(name: str) -> bool:
            given = columns[name][counts > 0]
            if given.isna().any() or (given == "").any() or given.nunique() < _FEWEST_LABELS:
                return False
            keys = rows, codes["input"]
            per_row, per_input = (len(distinct_rows([key, codes[name]])[0]) for key in keys)
            spans_inputs = per_input == len(self) > codes[name].max() + 1
            return per_row > len(np.unique(rows)) or spans_inputs

        return {name: codes[name] for name in codes if name == self.judge or may_be_labels(name)}

    def units(self, cluster: Names | None = None) -> Units:
        """Return the independent units: the values of `cluster_by`, or single observations."""
        rows, counts, columns = self._answered()
        each = np.arange(len(rows))
        single = Units(each, counts, np.ones(len(rows)), rows, len(self.candidates), False, False)
        if not (names := self.cluster_by(cluster)):
            return single
        labels = [pd.factorize(columns[name], use_na_sentinel=False)[0] for name in names]
        return replace(single, row_weights=counts).clustered_by(labels)

    @classmethod
    def build(
        cls,
        *,
        constraints: Sequence[str],
        inputs: Sequence[str],
        sizes: Any,
        candidates: Sequence[str],
        marks: Any,
        frequencies: Any = None,
        hidden: Sequence[str] | None = None,
        places: Sequence[str] | None = None,
        **details: Any,
    ) -> Tableaux:
        """Check and build. `places` says where each candidate came from, for errors.

        The analyses of a candidate must be next to one another. `details` are further attributes.
        """
        prefix = f"{details['source']}: " if details.get("source") else ""
        if not (len(constraints) and len(candidates)):
            raise NoisyRankError(f"{prefix}Tableaux need at least one constraint and candidate.")
        if twice := [name for name, times in Counter(constraints).items() if times > 1]:
            raise NoisyRankError(f"{prefix}Constraints must differ; repeated: {listing(twice)}.")
        labels, repeated = _distinct(inputs)
        warning = (
            f"{len(repeated):,} tableaux repeat an earlier input ({listing(repeated, 3)}). They "
            "stay separate, with (2), (3) and so on after the input."
        )
        tableaux = cls(
            constraints=tuple(constraints),
            inputs=labels,
            candidates=tuple(candidates),
            marks=frozen(marks, float),
            frequencies=frozen(
                np.zeros(len(candidates)) if frequencies is None else frequencies, float
            ),
            starts=frozen(np.append(0, np.cumsum(sizes)), np.int64),
            hidden=None if hidden is None else tuple(hidden),
            warnings=(warning,) if repeated else (),
            **details,
        )
        forms = pd.MultiIndex.from_arrays([tableaux.tableau_of, tableaux.labels])
        counted = (tableaux.frequencies >= 0) & (tableaux.frequencies < _LARGEST**2)
        faults = {
            "appears twice in its tableau": forms.duplicated(),
            "has a frequency that is negative, missing or above 1e30": ~counted,
            "has a mark that is missing or beyond 1e15": ~(abs(tableaux.marks) < _LARGEST).all(
                axis=1
            ),
        }
        for fault, rows in faults.items():
            if rows.any():
                row = rows.argmax()
                place = places[row] if places else f"Row {row + 1}"
                raise NoisyRankError(f"{place}: the candidate {candidates[row]!r} {fault}.")
        return tableaux

    @cached_property
    def tableau_of(self) -> Array:
        """The tableau of each candidate."""
        return np.repeat(np.arange(len(self.inputs)), np.diff(self.starts))

    def totals(self, values: Array, by: np.ufunc = np.add) -> Array:
        """Return for each candidate the sum, or another reduction, of `values` in its tableau."""
        return by.reduceat(values, self.starts[:-1])[self.tableau_of]

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The name of each row: its candidate, and then its analysis if it has one."""
        if self.hidden is None:
            return self.candidates
        pairs = zip(self.candidates, self.hidden, strict=True)
        return tuple(f"{form} = {analysis}" if analysis else form for form, analysis in pairs)

    @cached_property
    def form_starts(self) -> Array:
        """The first row of each overt form, then the number of rows."""
        names = np.array(self.candidates, dtype=object)
        return np.union1d(self.starts, 1 + np.flatnonzero(names[1:] != names[:-1]))

    @cached_property
    def form_of(self) -> Array:
        """The overt form of each row, as a row of `forms`."""
        return np.repeat(np.arange(len(self.form_starts) - 1), np.diff(self.form_starts))

    @property
    def has_hidden(self) -> bool:
        """Whether some candidate has several analyses."""
        return len(self.form_starts) <= len(self.candidates)

    def check_overt(self, task: str) -> None:
        """Refuse a task that takes each row for a form that can be heard."""
        if self.has_hidden:
            raise NoisyRankError(
                f"{task} can't sum over hidden structure, and some candidates have several "
                "analyses. Keep one analysis of each, or make each a candidate."
            )

    def _rows(self) -> pd.DataFrame:
        inputs = np.array(self.inputs, dtype=object)[self.tableau_of]
        return pd.DataFrame(
            {"input": inputs, "candidate": self.candidates, "frequency": self.frequencies}
        )

    def forms(self) -> pd.DataFrame:
        """Return a row per overt form: its input, candidate and frequency."""
        return self._rows().iloc[self.form_starts[:-1]].reset_index(drop=True)

    def to_frame(self) -> pd.DataFrame:
        """Return the table that `from_frame` takes."""
        rows = self._rows()
        if self.hidden is not None:
            rows.insert(2, "hidden", list(self.hidden))
        return pd.concat([rows, pd.DataFrame(self.marks, columns=list(self.constraints))], axis=1)

    def __len__(self) -> int:
        """Return the number of tableaux."""
        return len(self.inputs)

    def __repr__(self) -> str:
        return (
            f"<Tableaux: {len(self):,} inputs, {len(self.candidates):,} candidates, "
            f"{len(self.constraints):,} constraints: {listing(self.constraints)}>"
        )


def _distinct(inputs: Sequence[str]) -> tuple[tuple[str, ...], list[str]]:
    """Return the inputs with a number after each repeat, and the repeats."""
    taken, times = set(inputs), Counter[str]()
    labels, repeated = [], []
    for name in inputs:
        label = name
        if times[name]:
            repeated.append(name)
            while label in taken:
                times[name] += 1
                label = f"{name} ({times[name]})"
            taken.add(label)
        else:
            times[name] = 1
        labels.append(label)
    return tuple(labels), repeated
