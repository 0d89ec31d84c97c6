"""The merged cells of an OpenDocument sheet (.ods), which calamine does not report."""

import zipfile
from collections.abc import Iterator
from xml.etree import ElementTree

CONTENT = "content.xml"
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"

Corner = tuple[int, int]  # a row and a column, each from 0


def _number(element: ElementTree.Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))


def merged_ranges(archive: zipfile.ZipFile, title: str) -> Iterator[tuple[Corner, Corner]]:
    """Yield the first and the last cell of each range. Equal rows are stored once, with a count."""
    sheet, top = None, 0
    for event, element in ElementTree.iterparse(archive.open(CONTENT), ("start", "end")):
        if event == "start" and element.tag == f"{_TABLE}table":
            sheet, top = element.get(f"{_TABLE}name"), 0
        elif event == "end" and element.tag == f"{_TABLE}table-row":
            rows, left = range(top, top := top + _number(element, "rows-repeated")), 0
            for cell in element if sheet == title else ():
                down, across = (_number(cell, f"{way}-spanned") - 1 for way in ("rows", "columns"))
                if (down or across) and len(cell):
                    yield from (((row, left), (row + down, left + across)) for row in rows)
                left += _number(cell, "columns-repeated")
            element.clear()
