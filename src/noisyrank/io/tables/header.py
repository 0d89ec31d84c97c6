"""Finding the header among titles and blank rows, and the end of the data above any footer."""

import re
from dataclasses import replace

import numpy as np

from noisyrank.io.tables.surveys import has_surveymonkey_rows, without_survey_rows
from noisyrank.io.tables.table import Table
from noisyrank.io.tables.text import key

_SEARCHED_ROWS = 30
_NUMBER = re.compile(r"[-+]?[\d.,]+")
_TOTALS = {"total", "totals", "grandtotal", "sum", "mean", "average"}
_SURE_HEADINGS = [{"winner", "loser"}, {"left", "right", "winner"}, {"item", "rank"}]


def _is_title(grid: Table, row: int, width: int) -> bool:
    """Return whether a row is too slight to be the header of a table of this width."""
    cells = grid.row(row)
    filled = [cell for cell in cells if cell]
    if row + 1 == len(grid) or (len(filled) >= width > 2):
        return False
    if len(filled) == 1:
        return width > 1
    if (filled[0].startswith("#") and len(filled[0]) > 1) or filled[0].endswith(":"):
        return True
    below = grid.row(row + 1)
    if has_surveymonkey_rows(cells, below) or len(filled) >= width:
        return False
    # One heading may be missing, above row names. Then what follows is data, not a full header.
    repeats = np.isin(grid.cells[row + 1], grid.cells[row + 2 : row + 200])
    heads = [cell and not _NUMBER.fullmatch(cell) for cell in below]
    return bool(np.count_nonzero(np.array(heads, dtype=bool) & ~repeats) > len(filled)) or (
        2 * len(filled) <= width and grid.lines[row + 1] > grid.lines[row] + 1
    )


def _find_header(grid: Table) -> int:
    searched = range(min(len(grid), _SEARCHED_ROWS))
    filled = np.count_nonzero(grid.cells[:200], axis=1)
    width = int(filled.max())
    if np.count_nonzero(filled > 1) <= 1 < len(filled) - 1 and filled[0] == 1:
        width = 1
    first = next((row for row in searched if not _is_title(grid, row, width)), 0)
    for row in searched:
        keys = set(map(key, grid.row(row)))
        if any(sure <= keys for sure in _SURE_HEADINGS):
            return (
                row
                if row <= first or (grid.cells[row].any() and filled[row] >= filled[first])
                else first
            )
    return first


def _has_row_names(body: Table, header: list[str], width: int) -> bool:
    """Return whether every row starts with a name that has no heading, as R writes them."""
    if len(body) < 2 or (body.widths != width + 1).any() or not body.cells[:, width].any():
        return False
    names = body.distinct(0)
    plausible = len(names) > 4 or all(name.isdigit() or name in header for name in names)
    return len(names) == len(body) and plausible


def _split_header(grid: Table, header_row: int | None) -> Table:
    if header_row == 0:
        return replace(grid, header=[str(n + 1) for n in range(grid.cells.shape[1])])
    if header_row is None:
        row = _find_header(grid)
    elif header_row in grid.lines:
        row = int(np.argmax(grid.lines == header_row))
    else:
        raise grid.error(f"--header-row {header_row}: no row with any text starts there.")
    if row:
        grid.notes.append(f"The header is {grid.where(row)}; what is above it was skipped.")
    header, width = grid.row(row), int(grid.widths[row])
    body = replace(grid.take(slice(row + 1, None)), header=header)
    if _has_row_names(body, header, width):
        body.header = ["", *header[:-1]]
        body.notes.append("The first cell of each row is a row name with no heading.")
    elif (beyond := body.cells[:, width:].any(axis=1)).any():
        at = beyond.argmax()
        raise body.error(
            f"there are {body.widths[at]} cells, but {width} headings in {grid.where(row)}. "
            "Put a name that holds the delimiter in quotation marks, or set --delimiter or "
            "--header-row (0 if there is no header).",
            at,
        )
    elif list(np.flatnonzero(body.widths < width)) == [len(body) - 1] and len(body) > 1:
        body.warnings.append(
            f"The last row ({body.where(-1)}) alone has fewer cells than the header. "
            "Is the file truncated?"
        )
    return _without_repeated_header(body, grid.cells[row])


def _without_repeated_header(body: Table, codes: np.ndarray) -> Table:
    """Drop the headers of files joined end to end, unless the first row looks like data."""
    column = int(codes.argmax())
    suspects = np.flatnonzero(body.cells[:, column] == codes[column])
    repeats = np.zeros(len(body), dtype=bool)
    repeats[suspects] = (body.cells[suspects] == codes).all(axis=1)
    if not repeats.any() or repeats.all() or np.isin(codes[codes > 0], body.cells[~repeats]).all():
        return body
    if all(_NUMBER.fullmatch(heading) for heading in body.header if heading):
        return body
    body.warn(repeats, "Left out rows that repeat the header")
    return body.take(~repeats)


def _without_footer(table: Table) -> Table:
    """Drop a last row of totals, and remarks that stand alone below a blank row."""
    start = len(table)
    for row in range(len(table) - 1, max(len(table) - 6, 0), -1):
        codes = table.cells[row][table.cells[row] > 0]
        text = table.texts[codes[0]]
        remark = len(codes) == 1 < np.count_nonzero(table.cells[:200], axis=1).max()
        if not (remark or key(text) in _TOTALS) or (table.cells[:row] == codes[0]).any():
            break
        if text in table.header:
            break
        apart = table.lines[row] > table.lines[row - 1] + 1
        if key(text) in _TOTALS or text.startswith("# ") or (apart and " " in text):
            start = row
    if start < len(table):
        text = next(cell for cell in table.row(start) if cell)
        table.warnings.append(
            f"Left out the footer, from {table.where(start)} on, which starts {text[:40]!r}."
        )
    return table.take(slice(start))


def with_header(grid: Table, header_row: int | None) -> Table:
    """Return the rows of data under their headings."""
    filled = grid.cells.any(axis=1)
    if not filled.any():
        raise grid.error("the table is empty.")
    if not filled.all():
        if inner := np.count_nonzero(
            ~filled[filled.argmax() : len(filled) - filled[::-1].argmax()]
        ):
            grid.notes.append(f"Blank rows skipped: {inner:,}.")
        grid = grid.take(filled)
    table = grid if grid.header else _split_header(grid, header_row)
    if header_row != 0:
        table = without_survey_rows(table)
    if not len(table):
        raise table.error("there are no rows of data below the header.")
    kept = [c for c, heading in enumerate(table.header) if heading or table.cells[:, c].any()]
    if len(kept) < len(table.header):
        labels = {new: table.labels[old] for new, old in enumerate(kept) if old in table.labels}
        table = replace(
            table, cells=table.cells[:, kept], header=table.headings(kept), labels=labels
        )
    return _without_footer(table)
