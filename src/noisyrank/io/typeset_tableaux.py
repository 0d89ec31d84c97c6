"""Tableaux as LaTeX and Markdown."""

import math
from collections.abc import Iterator
from pathlib import Path

from noisyrank.data.tableaux import Tableaux
from noisyrank.display import aligned, printable
from noisyrank.errors import NoisyRankError
from noisyrank.grammar import Grammar, Orders, Prediction
from noisyrank.grammar.evaluation import Evaluation, evaluate
from noisyrank.io.export import latex_text, markdown_lines, markdown_text
from noisyrank.io.files import PathLike
from noisyrank.io.writing import write_text

Grid = list[list[str]]
"""The rows of one tableau. The first two cells of each are the hand and the name."""

_HAND, _MINUS = "☞", "−"
_MOST_STARS = 6
_PREAMBLE = r"% Needs \usepackage{pifont}, and XeLaTeX or LuaLaTeX for phonetic symbols."


def _number(value: float, form: str) -> str:
    return "" if math.isnan(value) else format(value, form).replace("-", _MINUS)


def _stars(marks: float, allowed: float | None) -> str:
    """Return a cell's marks, with "!" after the first that is more than `allowed`."""
    if marks not in range(_MOST_STARS + 1):
        return _number(marks, "g") + ("" if allowed is None else "!")
    if allowed is None:
        return "*" * int(marks)
    fatal = min(max(math.floor(allowed) + 1, 0), int(marks))
    return "*" * fatal + "!" + "*" * (int(marks) - fatal)


def _mark(evaluation: Evaluation, row: int, constraint: int) -> str:
    marks = float(evaluation.tableaux.marks[row, constraint])
    if evaluation.weights is not None:
        return _number(marks, "g") if marks else ""
    fatal, allowed = evaluation.fatal.get(row, (None, None))
    return _stars(marks, allowed if fatal == constraint else None)


def _grids(evaluation: Evaluation) -> Iterator[tuple[Grid, Grid]]:
    """Yield the heading rows and the candidates' rows of each tableau."""
    tableaux, figures = evaluation.tableaux, evaluation.figures
    order = [constraint for stratum in evaluation.strata for constraint in stratum]
    names = [printable(tableaux.constraints[constraint]) for constraint in order]
    weights = []
    if evaluation.weights is not None:
        values = [_number(weight, "z.2f") for weight in evaluation.weights[order]]
        weights = [["", "weight", *values, *[""] * len(figures)]]
    for tableau, form in enumerate(tableaux.inputs):
        rows = [
            [
                _HAND if evaluation.wins[row] else "",
                printable(tableaux.labels[row]),
                *(_mark(evaluation, row, constraint) for constraint in order),
                *(_number(column[row], "z.2f") for column in figures.values()),
            ]
            for row in range(tableaux.starts[tableau], tableaux.starts[tableau + 1])
        ]
        yield [["", printable(form), *names, *figures], *weights], rows


def _padded(grid: Grid) -> list[tuple[str, ...]]:
    return aligned([(heading, False, cells) for heading, *cells in zip(*grid, strict=True)])


def _markdown(evaluation: Evaluation) -> Iterator[str]:
    for head, body in _grids(evaluation):
        heading, *rows = _padded([list(map(markdown_text, row)) for row in head + body])
        rule = [
            "-" * (len(cell) + 2) if column < 2 else f":{'-' * len(cell)}:"
            for column, cell in enumerate(heading)
        ]
        yield "\n".join(markdown_lines([heading, *rows], rule))


def _latex(evaluation: Evaluation) -> Iterator[str]:
    def escaped(cell: str) -> str:
        return latex_text(cell).replace(_HAND, r"\ding{43}").replace(_MINUS, "$-$")

    constraints = "|".join("c" * len(stratum) for stratum in evaluation.strata)
    figures = "|" + "r|" * len(evaluation.figures) if evaluation.figures else ""
    yield _PREAMBLE
    for head, body in _grids(evaluation):
        cells = _padded([list(map(escaped, row)) for row in head + body])
        rows = [" & ".join(row) + r" \\" for row in cells]
        yield "\n".join(
            [
                rf"\begin{{tabular}}{{|rl||{constraints}|{figures}}} \hline",
                *rows[: len(head)],
                r"\hline\hline",
                *(rf"{row} \hline" for row in rows[len(head) :]),
                r"\end{tabular}\par\medskip",
            ]
        )


_FORMATS = {".md": _markdown, ".tex": _latex}


def write_tableaux(source: Orders | Prediction | Grammar | Tableaux, path: PathLike) -> None:
    """Write tableaux as LaTeX (``.tex``) or Markdown (``.md``), with a hand at each winner.

    Under a ranking, "!" follows each fatal mark. Under weights there are harmonies. The result
    of ``grammar.fit``, ``learn`` or ``predict`` adds the predicted and the observed shares.
    """
    if (typeset := _FORMATS.get(Path(path).suffix.lower())) is None:
        raise NoisyRankError(f"{path}: the extension chooses the format. Use .tex or .md.")
    write_text(path, "\n\n".join(typeset(evaluate(source))) + "\n")
