"""What all plots share: their axes, their colours, and names that are drawn as typed."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text
from rich.cells import cell_len

from noisyrank.display import printable
from noisyrank.errors import NoisyRankError, emit, listing

# From Okabe and Ito's palette. A series always differs in its marker too.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = ("o", "s", "^", "D", "v", "P", "X")
GREY = "#666666"
WIDTH = 6.6  # inches

_MOST_INCHES = 200.0
_ROOMY_ROWS = 25
_LAST_RESORT = "Last Resort High-Efficiency"  # asked for by name, it draws boxes in silence


class Sheet(Figure):
    """A figure whose plot sets its size. Without `own_fonts`, a browser supplies the fonts."""

    def __init__(self, *, narrow: bool = False, own_fonts: bool = False) -> None:
        super().__init__(layout="constrained")
        self.narrow, self.own_fonts = narrow, own_fonts

    def resize(self, width: float, height: float) -> None:
        self.set_size_inches(4.2 if self.narrow else width, min(height, _MOST_INCHES))


def canvas(ax: Axes | None, width: float, height: float) -> Axes:
    """Return the axes to draw on. The caller's own figure keeps its size."""
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.subplots(figsize=(width, min(height, _MOST_INCHES)), layout="constrained")[1]
    elif isinstance(ax.figure, Sheet):
        ax.figure.resize(width, height)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def is_narrow(ax: Axes | None) -> bool:
    """Return whether the axes belong to a figure for a phone."""
    return ax is not None and isinstance(ax.figure, Sheet) and ax.figure.narrow


def percent(share: float, _position: object = None) -> str:
    """Return a share as the label of a tick."""
    return f"{100 * share:z.4g}%"


def wrong_input(plot: str, wanted: str, given: object) -> NoisyRankError:
    """Return the error for a plot of the wrong kind of thing."""
    name = getattr(getattr(given, "distribution", given), "model", type(given).__name__)
    return NoisyRankError(f"plots.{plot} takes {wanted}, not {name}.")


def taken(plot: str, wanted: str, given: Any, kind: Any) -> Any:
    """Return `given` or else its distribution, whichever is of the `kind` that a plot takes."""
    for found in (given, getattr(given, "distribution", None)):
        if isinstance(found, kind):
            return found
    raise wrong_input(plot, wanted, given)


def style(series: int) -> dict[str, Any]:
    """Return the colour and the marker of a series."""
    return {"color": COLOURS[series % len(COLOURS)], "marker": MARKERS[series % len(MARKERS)]}


def banded(ax: Axes, x: Any, y: Any, bounds: Any, series: int, **marks: Any) -> Any:
    """Draw and return a line, within the band from ``lower`` to ``upper`` of a table."""
    colour = style(series)["color"]
    ax.fill_between(x, bounds["lower"], bounds["upper"], color=colour, alpha=0.12, lw=0)
    return ax.plot(x, y, **style(series), **marks)[0]


def label(name: object, width: int = 32, lines: int = 3) -> str:
    """Return a name wrapped to `width`. One that needs more `lines` loses its middle."""
    text = printable(name)
    if cell_len(text) <= width:
        return text
    width = max(4, width * len(text) // cell_len(text))
    wrapped = textwrap.wrap(text, width)
    if len(wrapped) > lines:
        room = width * lines - 1
        text = text if len(text) <= room else f"{text[: room // 2]}…{text[-(room // 2) :]}"
        wrapped = [text[start : start + width] for start in range(0, len(text), width)]
    return "\n".join(wrapped)


class NameAxis:
    """The labels of a plot with one row per name, and the height that they need."""

    def __init__(self, names: Sequence[object], ax: Axes | None, *, numbered: bool = False) -> None:
        roomy = len(names) <= _ROOMY_ROWS
        width = (22 if roomy else 30) if is_narrow(ax) else (32 if roomy else 44)
        long = sum(cell_len(printable(name)) > width for name in names)
        most = 3 if roomy else 2 if 4 * long > len(names) else 1  # a few don't double the height
        self.labels = [label(name, width, most) for name in names]
        if numbered or len(set(self.labels)) < len(names):
            self.labels = [f"{text}  ({row})" for row, text in enumerate(self.labels, 1)]
        self.size = 9.5 if roomy else 8.0
        lines = 1 + max(text.count("\n") for text in self.labels)
        self.height = len(names) * (lines * self.size / 62 + (0.15 if roomy else 0.035))

    def draw(self, ax: Axes, *, guides: bool = True) -> None:
        count = len(self.labels)
        ax.set_yticks(range(count), self.labels, fontsize=self.size, parse_math=False)
        ax.set_ylim(count - 0.5, -0.5)
        ax.tick_params(axis="y", length=0)
        if guides:
            ax.grid(axis="y", color="0.92", linewidth=0.6)
            ax.set_axisbelow(True)
            ax.tick_params(axis="x", labeltop=count > _ROOMY_ROWS)


def row_canvas(
    names: Sequence[object], ax: Axes | None, margin: float, least: float = 0.0, guides: bool = True
) -> Axes:
    """Return axes with a named row for each. The rows get at `least` so many inches in all."""
    rows = NameAxis(names, ax)
    rows.draw(ax := canvas(ax, WIDTH, margin + max(rows.height, least)), guides=guides)
    return ax


def legend(
    ax: Axes, handles: Sequence[Any], names: Iterable[str], columns: int = 1, **place: Any
) -> None:
    """Add a legend, by default above the axes. Matplotlib would hide a name that starts with _."""
    pad = 1.8 if len(ax.get_yticks()) > _ROOMY_ROWS else 0.2
    place = place or {"loc": "lower right", "bbox_to_anchor": (1, 1), "borderaxespad": pad}
    blank = ["name"] * len(handles)
    box = ax.legend(handles, blank, ncols=columns, frameon=False, fontsize=9, **place)
    for text, name in zip(box.get_texts(), names, strict=True):
        text.set_text(name)


@cache
def _characters(path: str) -> frozenset[int]:
    try:
        return frozenset(FT2Font(path).get_charmap())
    except (OSError, RuntimeError):
        return frozenset()


def _fallback_fonts(missing: set[int]) -> list[str]:
    """Return installed fonts that hold the characters, and warn once of any that none holds."""
    fonts = sorted(font_manager.fontManager.ttflist, key=lambda font: font.name)
    families = []
    for font in fonts:
        usable = font.style == "normal" and font.weight == 400 and "Last" not in font.name
        if missing and usable and (found := missing & _characters(font.fname)):
            families.append(font.name)
            missing = missing - found
    if missing:
        emit(
            [
                f"No installed font has {listing(map(chr, sorted(missing)))}, so they are drawn as "
                "boxes. Install one that does, such as a Noto font."
            ]
        )
        families += [_LAST_RESORT] * any(font.name == _LAST_RESORT for font in fonts)
    return families


def literal(ax: Axes) -> Axes:
    """Keep the names on the axes from being read as formulas, and find fonts for them."""
    box = ax.get_legend()
    texts: Iterable[Text] = [
        *(ax.get_xticklabels() if ax.images else []),
        *ax.get_yticklabels(),
        *ax.texts,
        *(box.get_texts() if box else []),
    ]
    for text in texts:
        if "\\mathdefault" not in text.get_text():  # Matplotlib's own way to write a number
            text.set(parse_math=False, usetex=False)
    foreign = [text for text in texts if not text.get_text().isascii()]
    if foreign and (not isinstance(ax.figure, Sheet) or ax.figure.own_fonts):
        own = _characters(font_manager.findfont(foreign[0].get_fontproperties()))
        needed = {ord(letter) for text in foreign for letter in text.get_text() if letter != "\n"}
        families = _fallback_fonts(needed - own)
        for text in foreign:
            text.set_fontfamily([*text.get_fontfamily(), *families])
    return ax
