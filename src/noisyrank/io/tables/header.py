"""Finding the header among titles and blank rows, and the end of the data above any footer."""

import re
from dataclasses import replace

import numpy as np

from noisyrank.data.arrays import Array
from noisyrank.data.headings import key
from noisyrank.errors import option
from noisyrank.io.tables.surveys import has_surveymonkey_rows, without_survey_rows
from noisyrank.io.tables.table import Table

_SEARCHED_ROWS = 30
_NUMBER = re.compile(r"[-+]?[\d.,]+")
_REMARK = re.compile(r"#\s|.*:$|(source|notes?):", re.I)
TOTALS = {"total", "totals", "grandtotal", "sum", "mean", "average"}
_SURE_HEADINGS = [{"winner", "loser"}, {"left", "right", "winner"}, {"item", "rank"}]


def _looks_like_headings(grid: Table, row: int) -> int:
    """Return how many cells of a row hold words that no later row repeats."""
    repeats = np.isin(grid.cells[row], grid.cells[row + 1 : row + 200])
    worded = np.array([bool(cell) and not _NUMBER.fullmatch(cell) for cell in grid.row(row)])
    return int(np.count_nonzero(worded & ~repeats))


def _is_title(grid: Table, row: int, width: int) -> bool:
    """Return whether a row stands above the header of a table of this width."""
    if row + 2 >= len(grid):
        return row + 1 < len(grid) and np.count_nonzero(grid.cells[row]) == 1 < width
    cells, below = grid.row(row), grid.row(row + 1)
    filled = [cell for cell in cells if cell]
    if width == 1:  # a column of orderings: the next row is neither one nor the name of an item
        later = "\n".join(grid.take(slice(row + 2, 200)).distinct(0))
        name = max(below)
        return ">" in later and not re.search("[>;,|=]", name) and name not in later
    if len(filled) == 1 or (len(filled) < width and _REMARK.match(filled[0])):
        return True
    gaps = np.diff(grid.lines[row : row + 3]) > 1
    apart, headings = gaps[0] and not gaps[1], _looks_like_headings(grid, row + 1)
    if len(filled) >= width:
        return bool(apart) and headings == width > _looks_like_headings(grid, row + 2)
    if has_surveymonkey_rows(cells, below) and not apart:
        return False
    # One heading may be missing, above row names. Then what follows is data, not a full header.
    return headings > len(filled) or bool(apart and (headings > 1 or 2 * len(filled) <= width))


def _find_header(grid: Table) -> int:
    searched = range(min(len(grid), _SEARCHED_ROWS))
    for row in searched[:8]:
        if any(sure <= set(map(key, grid.row(row))) for sure in _SURE_HEADINGS):
            if np.count_nonzero(grid.cells[:row], axis=1).max(initial=0) <= 2:
                return row
            break
    width = int(np.count_nonzero(grid.cells[:200], axis=1).max())
    return next((row for row in searched if not _is_title(grid, row, width)), 0)


def _has_row_names(body: Table, header: list[str], width: int) -> bool:
    """Return whether every row starts with a name that has no heading, as R writes them."""
    if len(body) < 2 or (body.widths != width + 1).any() or not body.cells[:, width].any():
        return False
    if 0 in body.ids:
        return bool(body.cells[:, 0].all())
    names = body.distinct(0)
    plausible = len(names) > 4 or all(name.isdigit() or name in header for name in names)
    return len(names) == len(body) and plausible


def _refuse_preamble(grid: Table, wide: int) -> None:
    """Stop if the first row that is too wide belongs to a preamble, above the real header."""
    for row in range(wide, min(len(grid) - 1, _SEARCHED_ROWS)):
        worded = [cell for cell in grid.row(row) if re.search(r"[^\W\d]", cell)]
        even = (grid.widths[row:] == grid.widths[row]).all() and grid.widths[row] != grid.widths[0]
        if even and 1 < len(worded) <= _looks_like_headings(grid, row):
            raise grid.error(
                f"what stands above {grid.where(row)} looks like a preamble, and no part of the "
                f"table. Remove it, or pass {option('header_row', int(grid.lines[row]))}."
            )


def _split_header(grid: Table, header_row: int | None) -> Table:
    if header_row == 0:
        return replace(grid, header=[str(n + 1) for n in range(grid.cells.shape[1])])
    if header_row is None:
        row = _find_header(grid)
    elif header_row in grid.lines:
        row = int(np.argmax(grid.lines == header_row))
    else:
        raise grid.error(f"{option('header_row', header_row)}: no row with any text starts there.")
    if row:
        grid.notes.append(f"The header is {grid.where(row)}; what is above it was skipped.")
    header, width = grid.row(row), int(grid.widths[row])
    body = replace(grid.take(slice(row + 1, None)), header=header)
    if _has_row_names(body, header, width):
        body.header = ["", *header[:-1]]
        body.notes.append("The first cell of each row is a row name with no heading.")
    elif (beyond := body.cells[:, width:].any(axis=1)).any():
        at = beyond.argmax()
        if header_row is None:
            _refuse_preamble(grid, row + 1 + int(at))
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


def _without_repeated_header(body: Table, codes: Array) -> Table:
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
    """Drop a last row of totals, and remarks that stand alone at the end."""
    start = len(table)
    for row in range(len(table) - 1, max(len(table) - 6, 0), -1):
        text, *rest = filter(None, table.row(row))
        remark = not rest and len(table.header) > 1
        total = key(text) in TOTALS and all(map(_NUMBER.fullmatch, rest))
        code = next(filter(None, table.cells[row]))
        if not (remark or total) or text in table.header or (table.cells[:row] == code).any():
            break
        apart = table.lines[row] > table.lines[row - 1] + 1
        if total or _REMARK.match(text) or (apart and " " in text):
            start = row
    if start == len(table):
        return table
    text = next(cell for cell in table.row(start) if cell)
    table.warnings.append(
        f"Left out the footer, from {table.where(start)} on, which starts {text[:40]!r}."
    )
    return table.take(slice(start))


def _fill_merged_cells(table: Table) -> None:
    """Give each cell of a workbook's merged range the value that the range shows."""
    if table.merges:
        table.codes(list(table.ids))  # the code of an id means nothing in another column
    filled = np.zeros(len(table), dtype=bool)
    for left, top, right, bottom in table.merges:
        start, stop = np.searchsorted(table.lines, [top, bottom + 1])
        if start < stop and table.lines[start] == top and left <= len(table.header):
            table.cells[start:stop, left - 1 : right] = table.cells[start, left - 1]
            filled[start:stop] = True
    if filled.any():
        table.notes.append(f"Merged cells share their value, in {filled.sum():,} of the rows.")


def with_header(grid: Table, header_row: int | None) -> Table:
    """Return the rows of data under their headings."""
    kept = np.asarray(grid.cells.any(axis=1))
    if not kept.any():
        raise grid.error("the table is empty.")
    if inner := np.count_nonzero(~np.trim_zeros(kept)):
        grid.notes.append(f"Blank rows skipped: {inner:,}.")
    guessing = not grid.header and header_row is None
    if guessing and (sizes := np.count_nonzero(grid.cells, axis=1)).max() > 1:
        lone = np.flatnonzero(sizes == 1)
        remarks = lone[
            grid.take(lone).convert(0, lambda text: text.startswith(("# ", "```")), bool)
        ]
        kept[remarks] = False
        if len(remarks):
            grid.notes.append(f"Comment lines skipped: {len(remarks):,}.")
    grid = grid if kept.all() else grid.take(kept)
    table = grid if grid.header else _split_header(grid, header_row)
    if header_row != 0:
        table = without_survey_rows(table)
    if not len(table):
        raise table.error("there are no rows of data below the header.")
    table = _without_footer(table)
    used = [c for c, heading in enumerate(table.header) if heading or table.cells[:, c].any()]
    _fill_merged_cells(table)
    table.data_lines = table.lines
    return table.select(used) if len(used) < len(table.header) else table
