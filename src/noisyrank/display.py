"""One description of a result, shown alike in a terminal, a notebook and a report."""

from __future__ import annotations

import html
import math
import numbers
import re
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import is_dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

from rich.cells import cell_len

if TYPE_CHECKING:
    import pandas as pd

Block: TypeAlias = "str | pd.DataFrame"
"""A paragraph, or a table whose index is not shown."""

Column: TypeAlias = tuple[str, bool, list[str]]
"""A heading, whether the column holds numbers, and its cells."""

_ERRORS = {"se", "difference_se"}
_MEASURED = _ERRORS | {"estimate", "score", "weight", "difference", "lower", "upper", "quasi_se"}
_ONE_SCALE = 100  # the ratio of errors up to which rows share their decimals
_TINY, _HUGE = 1e-12, 1e13
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_PARAGRAPH_WIDTH = 100


def printable(text: object) -> str:
    """Return `text` with its control codes spelled out, so that no terminal obeys them."""
    return _CONTROL.sub(lambda found: repr(found.group())[1:-1], str(text))


def cell(value: object) -> str:
    """Return one table cell as text. A missing number is a dash."""
    if value is None or (isinstance(value, float) and not math.isfinite(value)):
        return "-"
    if not isinstance(value, float):
        return printable(value)
    if value != 0 and not 1e-4 <= abs(value) < _HUGE:
        return f"{value:.2e}" if abs(value) > _TINY else "0.0000"
    return f"{value:.2f}" if abs(value) >= 1000 else f"{value:.4f}"


def _supported(error: float) -> int:
    """Return the decimals that show `error` to two significant digits."""
    return max(0, 1 - int(f"{error:.1e}".partition("e")[2]))


def _decimals(errors: list[float]) -> list[int | None]:
    """Return the decimals that each row's error supports, or None where nothing says.

    Rows of one scale share those of a typical small error, the one at the lowest tenth.
    """
    known = sorted(error for error in errors if _TINY < error < math.inf)
    if known and known[-1] <= _ONE_SCALE * known[0]:
        shared = max(_supported(known[len(known) // 10]), _supported(known[0]) - 1)
        return [shared] * len(errors)
    return [_supported(error) if _TINY < error < math.inf else None for error in errors]


def _fixed(value: float, decimals: int | None) -> str:
    return f"{value:z.{decimals}f}" if decimals is not None and abs(value) < _HUGE else cell(value)


def _floats(values: pd.Series) -> list[float]:
    return values.to_numpy(float, na_value=math.nan).tolist()


def _column(name: object, values: pd.Series, supported: list[int | None]) -> list[str]:
    """Return the cells of one column. `supported` holds the decimals of the rows' errors."""
    if values.dtype.kind != "f":
        return [cell(value) for value in values.astype(object).where(values.notna(), None)]
    floats = _floats(values)
    if name == "p_value":
        return ["<0.0001" if value < 1e-4 else cell(value) for value in floats]
    if name == "effective":
        return [_fixed(value, 1) for value in floats]
    if name in _MEASURED and any(decimals is not None for decimals in supported):
        return list(map(_fixed, floats, supported))
    sizes = [abs(value) for value in floats if math.isfinite(value)]
    if all(size.is_integer() for size in sizes):
        return [_fixed(value, 0) for value in floats]
    shared = 2 if 1000 <= max(sizes) < _HUGE else None
    return [_fixed(value, shared) for value in floats]


def table_cells(frame: pd.DataFrame) -> list[Column]:
    """Return the columns as text, with estimates rounded to what their errors support."""
    errors = [values for name, values in frame.items() if name in _ERRORS]
    supported = _decimals(_floats(errors[0])) if errors and errors[0].dtype.kind == "f" else []
    return [
        (printable(name), values.dtype.kind in "iuf", _column(name, values, supported))
        for name, values in frame.items()
    ]


def aligned(columns: list[Column]) -> list[tuple[str, ...]]:
    """Return the headings and then the rows, with each cell padded to its column's width."""
    padded = []
    for heading, numeric, cells in columns:
        width = max(map(cell_len, [heading, *cells]))
        pads = ((text, " " * (width - cell_len(text))) for text in [heading, *cells])
        padded.append([pad + text if numeric else text + pad for text, pad in pads])
    return list(zip(*padded, strict=True)) or [()]


def _table_text(frame: pd.DataFrame) -> str:
    head, *body = aligned(table_cells(frame))
    rule = tuple("-" * cell_len(heading) for heading in head)
    return "\n".join("  ".join(row).rstrip() for row in [head, rule, *body])


def _table_html(frame: pd.DataFrame) -> str:
    columns = table_cells(frame)
    head = "".join(f"<th>{html.escape(heading)}</th>" for heading, _, _ in columns)
    body = "".join(
        "<tr>" + "".join(f"<td>{html.escape(text)}</td>" for text in row) + "</tr>"
        for row in zip(*(cells for _, _, cells in columns), strict=True)
    )
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"


def paragraph(text: str) -> str:
    """Return `text` wrapped for a terminal."""
    return textwrap.fill(
        printable(text), _PARAGRAPH_WIDTH, break_long_words=False, break_on_hyphens=False
    )


def as_text(blocks: list[Block]) -> str:
    """Return the blocks as plain text. No cell is cut or wrapped."""
    return "\n\n".join(paragraph(b) if isinstance(b, str) else _table_text(b) for b in blocks)


def gathered(pairs: Iterable[tuple[Any, Any]]) -> dict[Any, list[Any]]:
    """Return, for each text among some (name, text), the names that share it."""
    names: dict[Any, list[Any]] = {}
    for name, text in pairs:
        names.setdefault(text, []).append(name)
    return names


def plain(value: Any) -> Any:
    """Return `value` in the types of strict JSON: NaN and infinities become None.

    A table becomes a list of its rows, and a result or a dataclass an object.
    """
    if value is None or isinstance(value, str | bool):
        return value
    if isinstance(value, dict):
        return {str(key): plain(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [plain(entry) for entry in value]
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, Result):
        return value.to_dict()
    if hasattr(value, "columns"):
        return plain(value.to_dict("records"))
    return plain(vars(value)) if is_dataclass(value) else str(value)


class Result(ABC):
    """Base of every result: it prints readably, and converts to the JSON of its command."""

    warnings: tuple[str, ...]

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """Return the object that the command prints with ``--json``."""

    @abstractmethod
    def blocks(self) -> list[Block]:
        """Return what a person should read, without the warnings."""

    def _json(self, *names: str, **more: Any) -> dict[str, Any]:
        """Return the attributes with these `names`, and `more`, as a JSON object."""
        return plain({name: getattr(self, name) for name in names} | more)

    @property
    def all_warnings(self) -> tuple[str, ...]:
        """The warnings, with those of figures that are computed only when they are shown."""
        return self.warnings

    def _with_warnings(self) -> list[Block]:
        return [*self.blocks(), *(f"Warning: {text}" for text in self.all_warnings)]

    def __repr__(self) -> str:
        return as_text(self._with_warnings())

    def _repr_html_(self) -> str:
        return "".join(
            f"<p>{html.escape(block)}</p>" if isinstance(block, str) else _table_html(block)
            for block in self._with_warnings()
        )
