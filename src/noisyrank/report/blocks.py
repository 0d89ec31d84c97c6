"""The parts of a page: paragraphs, figures and tables."""

from __future__ import annotations

import base64
import io
import math
import re
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import matplotlib.style
import pandas as pd
from matplotlib.axes import Axes

from noisyrank.report.canvas import Sheet

_STYLE = {
    "svg.fonttype": "none",  # the browser draws the text, in any script that it has a font for
    "svg.hashsalt": "noisyrank",
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
}
_NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))
_MOST_ROWS, _OPEN_ROWS = 2000, 25
_TALL_INCHES = 12.5
_OTHER_OPTIONS = re.compile("--(prior-sd|starts|time-limit|contrast|method|ridge)")


def _svg(draw: Callable[[Axes], Any], narrow: bool) -> tuple[str, float]:
    """Return the drawing as a data URL, and its height in inches."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        sheet, content = Sheet(narrow=narrow), io.BytesIO()
        draw(sheet.subplots())
        sheet.savefig(content, format="svg", dpi=150, metadata=_NO_METADATA, bbox_inches="tight")
    encoded = base64.b64encode(content.getvalue()).decode()
    return f"data:image/svg+xml;base64,{encoded}", sheet.get_figheight()


@dataclass(frozen=True)
class Picture:
    """A figure, drawn once for a desk or paper and once for a phone."""

    title: str
    caption: str
    wide: str
    narrow: str
    tall: bool  # whether it would be illegible if shrunk to one sheet of paper
    kind = "picture"

    @classmethod
    def of(cls, title: str, caption: str, draw: Callable[[Axes], Any]) -> Picture:
        wide, height = _svg(draw, False)
        return cls(title, caption, wide, _svg(draw, True)[0], height > _TALL_INCHES)


@dataclass(frozen=True)
class Table:
    """Cells as text. A long table is folded on the screen."""

    title: str
    caption: str
    headings: list[str]
    numeric: list[bool]
    rows: list[tuple[str, ...]]
    kind = "table"

    @property
    def folded(self) -> bool:
        return len(self.rows) > _OPEN_ROWS

    @classmethod
    def of(cls, title: str, caption: str, columns: Mapping[str, Any], text: set[str]) -> Table:
        """Build from columns of finished cells. Those that `text` names are not numbers."""
        rows = list(zip(*columns.values(), strict=True))
        if len(rows) > _MOST_ROWS:
            caption += f" Only the first {_MOST_ROWS:,} of {len(rows):,} rows are shown."
        numeric = [heading not in text for heading in columns]
        return cls(title, caption, list(columns), numeric, rows[:_MOST_ROWS])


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


Part: TypeAlias = str | Picture | Table | Notes


def numbers(values: Any, decimals: int = 2) -> list[str]:
    """Return numbers as cells. A missing one is a dash."""
    return [
        f"{value:z,.{decimals}f}".replace("-", "−") if math.isfinite(value) else "–"
        for value in pd.Series(values, dtype=float)
    ]


def amounts(values: Any) -> list[str]:
    """Return counts or weights as cells."""
    return numbers(values, 1 if (pd.Series(values, dtype=float) % 1).any() else 0)


def spans(lower: Any, upper: Any, decimals: int = 2) -> list[str]:
    """Return intervals as cells."""
    ends = zip(numbers(lower, decimals), numbers(upper, decimals), strict=True)
    return [low if low == high else f"{low} to {high}" for low, high in ends]


def decimals_for(widths: Any) -> int:
    """Return enough decimals that the narrowest of these intervals keeps its width."""
    least = pd.Series(widths, dtype=float).min()
    return max(2, math.ceil(-math.log10(least)) + 1) if 0 < least < 0.1 else 2
