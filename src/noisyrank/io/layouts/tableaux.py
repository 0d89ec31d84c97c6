"""Tableaux as a table: a row for each candidate, with its input, frequency and violations."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from noisyrank.data.arrays import Array
from noisyrank.data.cells import number
from noisyrank.data.headings import key
from noisyrank.data.selection import split_names
from noisyrank.data.tableau_rows import judge_columns, tableau_fields
from noisyrank.data.tableaux import Tableaux
from noisyrank.errors import choose, listing, prefixed
from noisyrank.io.columns.roles import distinct_headings
from noisyrank.io.tables.numbers import amounts, holds, numbers
from noisyrank.io.tables.table import Table

_SHARES = "probability prob proportion prop share percent percentage pct %"
_HEADINGS = {
    "input": "input inputs ur underlying underlyingform tableau",
    "candidate": "candidate candidates output outputs sr surface surfaceform overt overtform",
    "hidden": "hidden hiddenstructure hr analysis",
    "frequency": f"frequency frequencies freq count counts observed {_SHARES} winner optimal n p",
}
"""The headings of each column, with the surest first: N can be a constraint too."""

_WORDS = re.compile(r"[\w\s.()%-]+")  # a heading such as *N or *Output is a constraint's
_VERDICTS = dict.fromkeys(["☞", "✓", "x", "yes", "true"], "1") | {"no": "0", "false": "0"}
_STARS = re.compile(r"[*!]+")


def _role_columns(header: list[str]) -> dict[str, int]:
    keys = [(key(heading) or heading) if _WORDS.fullmatch(heading) else "" for heading in header]
    found = {
        role: [keys.index(name) for name in names.split() if name in keys]
        for role, names in _HEADINGS.items()
    }
    return {role: columns[0] for role, columns in found.items() if columns}


def looks_like_tableaux(grid: Table) -> bool:
    """Return whether one of the first rows has headings for inputs and for candidates."""
    rows = [grid.header, *(grid.row(row) for row in range(min(len(grid), 30)))]
    return any({"input", "candidate"} <= set(_role_columns(row)) for row in rows)


def _rewrite(table: Table, column: int, texts: dict[str, str]) -> None:
    if texts:
        table.spell({column: table.values(column).replace(texts)})


def _violations(table: Table, column: int) -> Array:
    """Return a constraint's marks, which may be written as stars."""
    if table.values(column).dtype == object:
        stars = filter(_STARS.fullmatch, table.distinct(column))
        _rewrite(table, column, {text: str(text.count("*")) for text in stars})
    return np.nan_to_num(numbers(table, column, "number of violations"))


def _frequencies(table: Table, column: int) -> tuple[Array, bool]:
    """Return the frequencies, and whether their heading or a percent sign calls them shares."""
    percents = {text: text[:-1] for text in table.distinct(column) if text.endswith("%")}
    verdicts = (text for text in table.distinct(column) if text.casefold() in _VERDICTS)
    _rewrite(table, column, percents | {text: _VERDICTS[text.casefold()] for text in verdicts})
    heading = table.header[column]
    called_shares = bool(percents) or "%" in heading or key(heading) in [*_SHARES.split(), "p"]
    return np.nan_to_num(amounts(table, column, "frequency")), called_shares


def _latest(written: Array) -> Array:
    """Return, for each row, the last one so far that is `written`."""
    return np.maximum.accumulate(np.where(written, np.arange(len(written)), 0))


def _continued(table: Table, column: int) -> Array:
    """Return a column's texts, where an empty cell continues the one above."""
    codes = table.codes(column)
    return table.texts[codes[_latest(codes > 0)]]


def _names(table: Table, roles: dict[str, int]) -> pd.DataFrame:
    """Return the input, candidate and analysis of each row that has marks, by its position.

    An input or a candidate may be written once, on the first of its rows or on a row above them.
    """
    given = {role: table.codes(column) > 0 for role, column in roles.items()}
    inputs = _continued(table, roles["input"])
    table.refuse(inputs == "", roles["input"], "names no input.")
    names = pd.DataFrame({"input": inputs, "candidate": _continued(table, roles["candidate"])})
    filled = (table.cells > 0).sum(axis=1)
    bare = filled == sum(given[role] for role in roles if role != "hidden")
    named = given["candidate"]
    above = bare & ~named & ~given.get("frequency", np.False_)
    if "hidden" in roles:
        names["hidden"] = table.strings(roles["hidden"])
        continues = ~named & given["hidden"] & (inputs == inputs[_latest(named)])
        continues &= np.cumsum(named) > 0
        forms = names[["input", "candidate"]]
        same_form = (forms == forms.shift(-1)).all(axis=1).to_numpy()
        above |= bare & named & same_form & np.append(given["hidden"][1:], False)
        named = named | continues
    table.refuse(~named & ~above, roles["candidate"], "names no candidate.")
    empty = above & ~names["input"].isin(inputs[~above]).to_numpy()
    table.refuse(empty, roles["input"], "has no candidates.")
    return names[~above]


def read_frame(table: Table) -> tuple[pd.DataFrame, bool]:
    """Return the table for `Tableaux.from_frame`, and whether its frequencies are called shares.

    Constraints are floats, and columns of other things, such as the speaker, are text.
    """
    roles = _role_columns(table.header)
    if not {"input", "candidate"} <= set(roles):
        raise table.error(
            "a table of tableaux needs the columns input and candidate (or output), then frequency "
            f"and one for each constraint. Its columns are {listing(table.header, 20)}."
        )
    names, called_shares = _names(table, roles), False
    rows = names.index.to_numpy()
    columns = dict(names.items())
    if "frequency" in roles:
        frequencies, called_shares = _frequencies(table, roles["frequency"])
        above = np.append(0, frequencies)[rows] * (np.diff(rows, prepend=-1) > 1)
        columns["frequency"] = np.where(frequencies[rows] > 0, frequencies[rows], above)
    others = [column for column in range(len(table.header)) if column not in roles.values()]
    headings = distinct_headings(table, others)
    for name, column in headings.items():
        if name in columns or name != table.header[column] != "":
            raise table.error(f"two columns are called {table.header[column]!r}. Rename one.")
    texts = {name: table.values(column).to_numpy()[rows] for name, column in headings.items()}
    judges = judge_columns(pd.DataFrame(columns | texts))
    for name, column in headings.items():
        if name in judges:
            columns[name] = _continued(table, column)[rows]
        elif _is_no_constraint(table, column):
            columns[name] = table.strings(column)[rows]
        else:
            columns[name] = _violations(table, column)[rows]
    return pd.DataFrame(columns), called_shares


def _is_no_constraint(table: Table, column: int) -> bool:
    """Return whether a column has no heading, or holds words or a second kind of frequency."""
    heading = table.header[column]
    if not heading or heading.casefold() in f"frequency observed predicted {_SHARES}".split():
        return True
    return holds(table, column, lambda text: np.isnan(number(text)) and not _STARS.fullmatch(text))


def text_columns(frame: pd.DataFrame) -> list[str]:
    """Return the columns of `read_frame` that are neither names of rows nor numbers."""
    return [name for name in frame if name not in _HEADINGS and frame[name].dtype.kind != "f"]


def as_tableaux(
    table: Table, frame: pd.DataFrame, called_shares: bool, cluster: str | None
) -> Tableaux:
    """Return the tableaux of `read_frame`. The columns that `cluster` names are no constraints."""
    wanted = [] if str(cluster).casefold() == "none" else split_names(cluster or (), frame)
    named = [choose("column", name, frame) for name in wanted]
    texts = text_columns(frame)
    cells = frame.replace({name: {"": None} for name in named})
    places = [table.where(row) for row in frame.index]
    with prefixed(table.name):
        fields = tableau_fields(cells, [*named, *texts], places)
        tableaux = Tableaux.build(**fields, called_shares=called_shares).as_violations()
    if unused := [name for name in texts if name not in (*named, *tableaux.cluster_by())]:
        table.warnings.append(f"These columns were not taken for constraints: {listing(unused)}.")
    return replace(tableaux, source=table.name, warnings=(*table.warnings, *tableaux.warnings))
