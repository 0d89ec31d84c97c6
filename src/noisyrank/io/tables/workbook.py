"""The sheets of a workbook."""

import io
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from typing import Any
from xml.etree import ElementTree

from noisyrank.data.cells import as_text
from noisyrank.errors import NoisyRankError, choose, prefixed
from noisyrank.io.files import MAX_BYTES, extension
from noisyrank.io.ragged import check_cells
from noisyrank.io.tables.open_document import CONTENT, Corner, merged_ranges
from noisyrank.io.tables.table import Table, from_rows, one_by_one

WORKBOOKS = ("xlsx", "xlsm", "xltx", "xltm", "xlsb", "xls", "ods")
_WORKBOOK_PART = "xl/workbook.xml"


def _sheet_xml(archive: zipfile.ZipFile, title: str) -> bytes:
    sheets = ElementTree.fromstring(archive.read(_WORKBOOK_PART)).iterfind(".//{*}sheet")
    sheet = next(sheet for sheet in sheets if sheet.get("name") == title)
    link = next(value for attribute, value in sheet.items() if attribute.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(found.attrib["Target"] for found in links if found.get("Id") == link)
    return archive.read(str(PurePosixPath("/xl", target))[1:])


def _failed_cells(archive: zipfile.ZipFile, title: str, name: str) -> dict[Corner, str]:
    """Return the errors of an xlsx sheet, such as #REF!, and refuse formulas never calculated.

    Calamine would give either as an empty cell or 0. A program that writes a formula without
    calculating it saves no result, or saves 0 and asks for a calculation on opening.
    """
    xml = _sheet_xml(archive, title)
    if b"f>" not in xml and b't="e"' not in xml:  # neither a formula nor an error
        return {}
    settings = ElementTree.fromstring(archive.read(_WORKBOOK_PART)).find("{*}calcPr")
    pending = settings is not None and settings.get("fullCalcOnLoad") in ("1", "true")
    errors = {}
    for _, cell in ElementTree.iterparse(io.BytesIO(xml)):
        if cell.tag.endswith("}row"):
            cell.clear()
        if not cell.tag.endswith("}c"):
            continue
        value, kind, place = cell.findtext("{*}v"), cell.get("t", "n"), cell.get("r", "")
        unsaved = (not value and kind == "n") or (pending and value in (None, "", "0"))
        if unsaved and cell.find("{*}f") is not None:
            raise NoisyRankError(
                f"{name}, cell {place}: the formula was never calculated. Open the workbook in a "
                "spreadsheet program, recalculate it, and save it."
            )
        if kind == "e" and place:
            errors[_position(place)] = value or "#N/A"
    return errors


def _position(place: str) -> Corner:
    """Return the row and the column of a cell such as "C2", each from 0."""
    letters, column = place.rstrip("0123456789"), 0
    for letter in letters:
        column = 26 * column + ord(letter) - ord("A") + 1
    return int(place[len(letters) :]) - 1, column - 1


def _table(
    sheet: Any, name: str, errors: dict[Corner, str], merges: Iterable[tuple[Corner, Corner]]
) -> Table:
    check_cells(name, sheet.total_height + 1, sheet.total_width + 1)
    values = sheet.to_python(skip_empty_area=False)
    for (row, column), error in errors.items():
        values[row][column] = error

    def rows() -> Iterator[tuple[int, list[str]]]:
        for number, row in enumerate(values, 1):
            if any(texts := list(map(as_text, row))):
                yield number, texts

    table = from_rows(name, one_by_one(rows()))
    table.unit = "row"
    table.merges = [
        (left + 1, top + 1, right + 1, bottom + 1) for (top, left), (bottom, right) in merges
    ]
    return table


def _read_sheets(content: bytes, name: str, wanted: str | None) -> dict[str, Table]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    archive = None if extension(name) == "xls" else zipfile.ZipFile(io.BytesIO(content))
    if archive and sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
        raise NoisyRankError(f"{name}: unpacked, it is over the limit of {MAX_BYTES >> 30} GB.")
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    titles = [sheet.name for sheet in sheets if wanted or sheet.visible == SheetVisibleEnum.Visible]
    if wanted is not None:
        numbered = {str(number): title for number, title in enumerate(titles, 1)}
        title = wanted if wanted in titles else numbered.get(wanted, wanted)
        with prefixed(name):
            titles = [choose("--sheet", title, titles)]
    tables, parts = {}, archive.namelist() if archive else []
    for title in titles:
        label, errors = f"{name}, sheet {title!r}", {}
        if archive and _WORKBOOK_PART in parts:
            errors = _failed_cells(archive, title, label)
        if archive and CONTENT in parts:
            sheet = book.get_sheet_by_name(title, load_merged_cells=False)
            merges: Iterable[tuple[Corner, Corner]] = merged_ranges(archive, title)
        else:
            sheet = book.get_sheet_by_name(title, load_merged_cells=True)
            merges = sheet.merged_cell_ranges
        tables[title] = _table(sheet, label, errors, merges)
    return {title: table for title, table in tables.items() if table.cells.any()}


def read_sheets(content: bytes, name: str, wanted: str | None) -> dict[str, Table]:
    """Return the rows of the wanted sheet, or of every visible sheet that is not empty."""
    try:
        tables = _read_sheets(content, name, wanted)
    except NoisyRankError:
        raise
    except Exception as error:  # the archive, its XML and its cells each have errors of their own
        raise NoisyRankError(
            f"{name}: this is not a workbook, or it is damaged, truncated or encrypted ({error}). "
            "Save it as .xlsx or .csv."
        ) from None
    if not tables:
        raise NoisyRankError(f"{name}: the {'sheet' if wanted else 'workbook'} is empty.")
    return tables
