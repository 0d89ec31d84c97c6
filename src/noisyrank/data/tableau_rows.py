"""The rows of a table of tableaux: who answered, and which rows are one candidate."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from noisyrank.data.arrays import Array
from noisyrank.data.headings import key, person_rank
from noisyrank.errors import NoisyRankError, choose, listing

NAMING = ("input", "candidate", "hidden")
"""The columns that say which row of which tableau this is."""

_SPEAKERS = ("speaker spkr talker consultant signer child learner prolific",)  # elsewhere, items
_NO_PEOPLE = ("resp", "hh")  # here a response, and two high tones


def _numbered(table: pd.DataFrame, columns: Sequence[str]) -> Array:
    """Return each row's combination of values, numbered in order of appearance."""
    present = [name for name in dict.fromkeys(columns) if name in table]
    return table.groupby(present, sort=False, dropna=False).ngroup().to_numpy()


def judge_columns(table: pd.DataFrame) -> list[str]:
    """Return the columns that say who answered.

    A constraint can be called Subject too. Its marks follow from the candidate, and differ within
    a tableau.
    """

    def holds_marks(name: str) -> bool:
        cells = table[name].fillna("").astype(str)
        return bool(
            cells.str.fullmatch(r"[*!]*|[-−]?[\d.,]+").all()
            and cells.groupby(_numbered(table, NAMING)).nunique().max() == 1
            and cells.groupby(_numbered(table, ["input"])).nunique().max() > 1
        )

    plain = [name for name in table if "*" not in name and key(name) not in _NO_PEOPLE]
    headed = [name for name in plain if person_rank(name, _SPEAKERS) is not None]
    return [name for name in headed if not holds_marks(name)]


def _refuse(table: pd.DataFrame, bad: Array, fault: str) -> None:
    if bad.any():
        row = table.iloc[bad.argmax()]
        raise NoisyRankError(
            f"{row.name}: the candidate {row['candidate']!r} of {row['input']!r} {fault}."
        )


def _counted_once(table: pd.DataFrame, frequencies: Array, metadata: list[str]) -> Array:
    """Return the frequencies, with that of a candidate on only the first of its analyses."""
    _refuse(table, table.duplicated([*NAMING, *metadata]).to_numpy(), "has one analysis twice")
    answer = _numbered(table, ["input", "candidate", *metadata])
    shared = pd.Series(frequencies).groupby(answer).transform("max").to_numpy()
    written = np.bincount(answer, frequencies != 0)[answer]
    _refuse(
        table,
        (frequencies != shared) & (written > 1),
        "has analyses with different frequencies. They share the candidate's: write it on each "
        "row, or on the first",
    )
    return np.where(pd.Series(answer).duplicated(), 0.0, shared)


def _named_rows(frame: Any, places: Sequence[str] | None) -> pd.DataFrame:
    """Return the table indexed by place, with the rows of a tableau and a candidate together."""
    table = pd.DataFrame(frame).rename(columns=str)
    if missing := [name for name in ("input", "candidate") if name not in table]:
        raise NoisyRankError(f"The table of tableaux lacks the column {listing(missing)}.")
    table.index = pd.Index(places or [f"Row {row + 1}" for row in range(len(table))])
    if (blank := table[["input", "candidate"]].isna().any(axis=1)).any():
        raise NoisyRankError(f"{blank.idxmax()} has no input or no candidate.")
    for name in table.columns.intersection(NAMING):
        table[name] = table[name].fillna("").astype(str)
    return table.iloc[np.lexsort([_numbered(table, NAMING[:n]) for n in (2, 1)])]


def tableau_fields(
    frame: Any, metadata: Sequence[str], places: Sequence[str] | None
) -> dict[str, Any]:
    """Return the arguments of `Tableaux.build` for a table."""
    table = _named_rows(frame, places)
    judges = judge_columns(table)
    labels = list(dict.fromkeys([*judges, *(choose("column", name, table) for name in metadata)]))
    labels = [name for name in labels if name != "input"]
    columns = table.drop(columns=[*NAMING, "frequency", *labels], errors="ignore")
    try:
        marks = columns.astype(float).fillna(0).to_numpy()
        counts = pd.Series(table.get("frequency", 0), table.index).astype(float).fillna(0)
    except (TypeError, ValueError) as error:
        raise NoisyRankError(
            f"Violations and frequencies must be numbers: {error}. A column that says who "
            "answered is named with --cluster."
        ) from None
    frequencies = counts.to_numpy()
    _refuse(table, frequencies < 0, "has a negative frequency")
    if "hidden" in table:
        frequencies = _counted_once(table, frequencies, labels)
    rows, answers = np.arange(len(table)), None
    if labels:
        codes = _numbered(table, NAMING)
        rows = np.unique(codes, return_index=True)[1]
        differs = (marks != marks[rows][codes]).any(axis=1)
        _refuse(table, differs, "has other marks than in an earlier row")
        form = _numbered(table, NAMING[:2])
        codes = codes[np.unique(form, return_index=True)[1]][form]
        answers = table[labels].set_axis(pd.MultiIndex.from_arrays([codes, frequencies]))
        frequencies = np.bincount(codes, frequencies, len(rows))
    table = table.iloc[rows]
    tableau_of, inputs = pd.factorize(table["input"])
    return {
        "constraints": list(columns.columns),
        "inputs": list(inputs),
        "sizes": np.bincount(tableau_of),
        "candidates": list(table["candidate"]),
        "hidden": list(table["hidden"]) if "hidden" in table else None,
        "marks": marks[rows],
        "frequencies": frequencies,
        "places": list(table.index),
        "answers": answers,
        "judge": next(iter(judges), None),
    }
