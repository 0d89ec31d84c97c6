"""Writing a table as CSV, Markdown or LaTeX, so that every name in it stays text."""

import html
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from noisyrank.display import Column, Result, aligned, table_cells
from noisyrank.errors import NoisyRankError
from noisyrank.io.files import PathLike
from noisyrank.io.tables.text import guarded
from noisyrank.io.writing import replacing, write_text

# With CommonMark's syntax go the usual extensions: mathematics, emoji, citations and bare links.
_MARKDOWN = re.compile(r"[\\`*\[\]|~^$@{}:]|(?<![^\W_])_|_(?![^\W_])|(?<=www)\.")
_LATEX = str.maketrans(
    {sign: "\\" + sign for sign in "#$%&_{}"}
    | {sign: "{" + sign + "}" for sign in "[*"}  # or the \\ of the row above would take them
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "`": r"\textasciigrave{}",
        "<": r"\textless\kern0pt{}",
        ">": r"\textgreater\kern0pt{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",  # the default text font has no straight quote
    }
)
_NUMBER = re.compile(r"\S*\d\S*")
_LIGATURE = re.compile(r"([-',])(?=\1)")


def _guarded_column(values: pd.Series) -> Any:
    if values.dtype.kind in "biufmM":
        return values.array
    if values.dtype == object:
        values = values.map(str, na_action="ignore")
    codes, distinct = pd.factorize(values)
    return np.array([*(guarded(str(value)) for value in distinct), ""], dtype=object)[codes]


def write_csv(frame: pd.DataFrame, path: PathLike) -> None:
    """Write a table without its index, whole or not at all, with tabs if `path` ends in .tsv.

    Text that a spreadsheet would take for a formula is written behind an apostrophe, and control
    characters are removed.
    """
    safe = pd.DataFrame({i: _guarded_column(values) for i, (_, values) in enumerate(frame.items())})
    with replacing(path) as scratch:
        safe.to_csv(
            scratch,
            sep="\t" if Path(path).suffix.lower() == ".tsv" else ",",
            header=[guarded(str(name)) for name in frame.columns],
            index=False,
            lineterminator="\r\n",
            compression=None,
        )


def _cells(frame: pd.DataFrame) -> list[Column]:
    """Return the terminal's cells. A column that says nothing is left out."""
    said = [values.empty or values.dropna().astype(str).ne("").any() for _, values in frame.items()]
    return table_cells(frame.loc[:, said] if any(said) else frame)


def _escaped(
    columns: list[Column], text: Callable[[str], str], number: Callable[[str], str]
) -> list[Column]:
    return [
        (text(heading), numeric, list(map(number if numeric else text, cells)))
        for heading, numeric, cells in columns
    ]


def markdown_text(name: str) -> str:
    """Return a name that Markdown shows as it is."""
    return html.escape(_MARKDOWN.sub(r"\\\g<0>", name), quote=False)


def latex_text(name: str) -> str:
    """Return a name that LaTeX prints as it is."""
    return _LIGATURE.sub(r"\1\\kern0pt", name.translate(_LATEX))


def markdown_lines(rows: list[tuple[str, ...]], rule: list[str]) -> list[str]:
    """Return a Markdown table, with the `rule` that aligns its columns below the first row."""
    head, *body = (f"| {' | '.join(row)} |" for row in rows)
    return [head, f"|{'|'.join(rule)}|", *body]


def _markdown(columns: list[Column]) -> list[str]:
    columns = _escaped(columns, markdown_text, str)
    head, *body = aligned(columns)
    rule = [
        "-" * len(heading) + ("-:" if numeric else "--")
        for heading, (_, numeric, _) in zip(head, columns, strict=True)
    ]
    return markdown_lines([head, *body], rule)


def _latex(columns: list[Column]) -> list[str]:
    columns = _escaped(columns, latex_text, _formulas)
    head, *body = (" & ".join(row) + r" \\" for row in aligned(columns))
    sides = "".join("r" if numeric else "l" for _, numeric, _ in columns)
    rule = r"\hline"
    return [rf"\begin{{tabular}}{{{sides}}}", rule, head, rule, *body, rule, r"\end{tabular}"]


def _formulas(cell: str) -> str:
    """Return a cell of numbers, such as "-0.5 to 1,200" or "<1%", with each set as mathematics."""

    def formula(found: re.Match[str]) -> str:
        number = found[0].replace("−", "-").replace(",", "{,}").replace("%", r"\%")
        return "$" + re.sub(r"e\+?(-?)0*(\d+)", r"\\times10^{\1\2}", number) + "$"

    return "--" if cell in ("-", "–") else _NUMBER.sub(formula, cell)


_TYPESET = {".md": _markdown, ".tex": _latex}


def write_cells(columns: list[Column], path: PathLike) -> None:
    """Write finished cells as Markdown or LaTeX, as the extension of `path` says."""
    write_text(path, "\n".join(_TYPESET[Path(path).suffix.lower()](columns)) + "\n")


def _frame(source: Any) -> pd.DataFrame:
    """Return the table that `source` stands for, with any labels of its rows as columns."""
    table = source
    if isinstance(source, Result):
        table = source.summary() if hasattr(source, "summary") else getattr(source, "table", None)
    if not isinstance(table, pd.DataFrame):
        raise NoisyRankError(
            "Give a pandas DataFrame, or a result that has a table or a summary(), not a "
            f"{type(source).__name__}."
        )
    if table.index.name is None and table.index.dtype.kind in "iu":
        return table
    return table.reset_index(allow_duplicates=True, names=[n or "" for n in table.index.names])


def write_table(table: Result | pd.DataFrame, path: PathLike) -> None:
    """Write a table in the format that the extension of `path` names, whole or not at all.

    Parameters
    ----------
    table : result or DataFrame
        A result gives its ``summary()`` or its ``table``. An index is written too, unless it
        only numbers the rows.
    path : path
        ``.md`` is Markdown and ``.tex`` a LaTeX ``tabular``, both rounded as in a terminal.
        ``.tsv`` has tabs, and any other name is CSV; both keep full precision.
    """
    frame = _frame(table)
    if Path(path).suffix.lower() in _TYPESET:
        write_cells(_cells(frame), path)
    else:
        write_csv(frame, path)
