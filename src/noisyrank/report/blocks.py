"""The parts of a page: paragraphs, figures and tables."""

from __future__ import annotations

import base64
import io
import math
import re
import warnings
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import matplotlib.style
import pandas as pd
from matplotlib.axes import Axes

from noisyrank.display import Column, table_cells
from noisyrank.report.canvas import Sheet
from noisyrank.report.wording import name, unfenced
from noisyrank.results.score_table import percent

_STYLE = {
    "svg.fonttype": "none",  # the browser draws the text, in any script that it has a font for
    "svg.hashsalt": "noisyrank",
    "pdf.fonttype": 42,  # TrueType, which journals accept and in which names can be searched
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
}
_NO_METADATA = {
    "svg": dict.fromkeys(("Creator", "Date", "Format", "Type")),
    "pdf": {"CreationDate": None},
}
_MOST_ROWS, _OPEN_ROWS = 2000, 25
_TALL_INCHES, _PRINT_DPI, _MOST_PIXELS = 12.5, 300, 20_000
_OTHER_OPTIONS = re.compile("--(starts|time-limit|ridge)")


def _drawn(draw: Callable[[Axes], Any], form: str, narrow: bool = False) -> tuple[bytes, float]:
    """Return the drawing as the content of a file, and its height in inches."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        sheet, content = Sheet(narrow=narrow, own_fonts=form != "svg"), io.BytesIO()
        draw(sheet.subplots())
        dpi = 150 if form == "svg" else min(_PRINT_DPI, _MOST_PIXELS / sheet.get_figheight())
        metadata = _NO_METADATA.get(form)
        sheet.savefig(content, format=form, dpi=dpi, metadata=metadata, bbox_inches="tight")
    return content.getvalue(), sheet.get_figheight()


def _svg(draw: Callable[[Axes], Any], narrow: bool) -> tuple[str, float]:
    """Return the drawing as a data URL, and its height in inches."""
    content, height = _drawn(draw, "svg", narrow)
    return f"data:image/svg+xml;base64,{base64.b64encode(content).decode()}", height


@dataclass(frozen=True)
class Picture:
    """A figure, drawn once for a desk or paper and once for a phone. `name` is that of its file."""

    name: str
    title: str
    caption: str
    draw: Callable[[Axes], Any]
    kind = "picture"

    @cached_property
    def _wide(self) -> tuple[str, float]:
        return _svg(self.draw, False)

    @property
    def wide(self) -> str:
        return self._wide[0]

    @property
    def narrow(self) -> str:
        return _svg(self.draw, True)[0]

    @property
    def tall(self) -> bool:
        """Whether it would be illegible if shrunk to one sheet of paper."""
        return self._wide[1] > _TALL_INCHES

    def drawn(self, form: str) -> bytes:
        """Return the content of a "pdf", "svg" or "png" file."""
        return _drawn(self.draw, form)[0]


class Words(list[str]):
    """The cells of a column that holds no numbers."""


@dataclass(frozen=True, eq=False)
class Listing:
    """Finished cells, and the unrounded `frame`. `name` is that of its files, if it has any.

    `marked` holds the row and column of the cells that stand out. A long table is folded on the
    screen, and one without a title is only exported.
    """

    name: str
    title: str
    caption: str
    columns: Mapping[str, Sequence[str]]
    frame: pd.DataFrame
    always_open: bool = False
    marked: Collection[tuple[int, int]] = ()
    kind = "table"

    @cached_property
    def text(self) -> set[str]:
        """The headings of the columns that hold no numbers."""
        return {heading for heading, cells in self.columns.items() if isinstance(cells, Words)}

    @cached_property
    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*self.columns.values(), strict=True))[:_MOST_ROWS]

    @property
    def cells(self) -> list[Column]:
        """Every row as plain text."""
        return [
            (heading, heading not in self.text, list(map(unfenced, cells)))
            for heading, cells in self.columns.items()
        ]

    @property
    def cut(self) -> str:
        """A sentence if the page does not show every row."""
        if (count := len(next(iter(self.columns.values())))) <= _MOST_ROWS:
            return ""
        return f" Only the first {_MOST_ROWS:,} of {count:,} rows are shown."

    @property
    def folded(self) -> bool:
        return not self.always_open and len(self.rows) > _OPEN_ROWS


@dataclass(frozen=True)
class Notes:
    """A list of warnings."""

    title: str
    lines: tuple[str, ...]
    kind = "notes"

    @property
    def names_other_options(self) -> bool:
        """Whether a remedy is an option that the report itself lacks."""
        return any(map(_OTHER_OPTIONS.search, self.lines))


Part: TypeAlias = str | Picture | Listing | Notes


def named(values: Iterable[object]) -> Words:
    """Return names as cells."""
    return Words(map(name, values))


def numbers(values: Any, decimals: int = 2) -> list[str]:
    """Return numbers as cells. A missing one is a dash."""
    return [
        f"{value:z,.{decimals}f}".replace("-", "−") if math.isfinite(value) else "–"
        for value in pd.Series(values, dtype=float)
    ]


def amounts(values: Any) -> list[str]:
    """Return counts or weights as cells."""
    return numbers(values, 1 if (pd.Series(values, dtype=float) % 1).any() else 0)


def percents(values: Any, decimals: int = 0) -> list[str]:
    """Return shares as cells."""
    cells = numbers(100 * pd.Series(values, dtype=float), decimals)
    return [cell if cell == "–" else f"{cell}%" for cell in cells]


def chances(values: Any) -> list[str]:
    """Return estimated chances as cells, none of which claims certainty."""
    return [percent(value).strip() if math.isfinite(value) else "–" for value in values]


def rounded(frame: pd.DataFrame) -> dict[str, list[str]]:
    """Return each column's cells, with the digits that a terminal shows."""
    return {
        heading: ["–" if cell == "-" else cell.replace("-", "−") for cell in cells]
        for heading, numeric, cells in table_cells(frame)
        if numeric
    }


def spans(lower: Sequence[str], upper: Sequence[str]) -> list[str]:
    """Return the cells of intervals, from those of their ends."""
    ends = zip(lower, upper, strict=True)
    return [low if low == high else f"{low} to {high}" for low, high in ends]


def estimated(
    table: pd.DataFrame, level: str, heading: str = "Estimate", key: str = "estimate"
) -> dict[str, list[str]]:
    """Return the column `key` under a heading, and the column of its intervals."""
    cells = rounded(table[[key, "se", "lower", "upper"]].astype(float))
    return {heading: cells[key], f"{level} interval": spans(cells["lower"], cells["upper"])}
