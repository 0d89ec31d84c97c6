"""Workbooks as LibreOffice saves them."""

import zipfile

import noisyrank as nr

TYPE = "application/vnd.oasis.opendocument.spreadsheet"
SPACES = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for name in ("office", "table", "text", "manifest")
)


def cell(text, extra=""):
    start = f'<table:table-cell office:value-type="string" {extra}>'
    return f"{start}<text:p>{text}</text:p></table:table-cell>"


def row(*cells, times=1):
    start = f'<table:table-row table:number-rows-repeated="{times}">'
    return f"{start}{''.join(cells)}</table:table-row>"


def saved(path, **sheets):
    tables = "".join(
        f'<table:table table:name="{name}">{"".join(rows)}</table:table>'
        for name, rows in sheets.items()
    )
    body = f"<office:body><office:spreadsheet>{tables}</office:spreadsheet></office:body>"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", TYPE)
        archive.writestr("META-INF/manifest.xml", f"<manifest:manifest {SPACES}/>")
        content = f"<office:document-content {SPACES}>{body}</office:document-content>"
        archive.writestr("content.xml", content)
    return path


def test_merged_ranks_are_a_tie_in_their_own_sheet_and_rows(tmp_path):
    tie = cell(2, 'table:number-columns-spanned="2"') + "<table:covered-table-cell/>"
    head = row(*map(cell, ["Fig", "Lime", "Plum"]))
    strict = row(cell(3), cell(2), cell(1), times=3)
    first = [row("<table:table-cell/>", times=2), head, strict, row(cell(1), tie, times=2)]
    path = saved(tmp_path / "a.ods", First=first, Second=[head, strict, strict, strict])
    tied = nr.read(path, sheet="First").to_ranks()[["Fig", "Lime", "Plum"]]
    assert tied.rank(axis=1, method="min").value_counts().to_dict() == {
        (3, 2, 1): 3,
        (1, 2, 2): 2,
    }
    assert nr.read(path, sheet="Second").to_orderings() == [["Plum", "Lime", "Fig"]] * 9
