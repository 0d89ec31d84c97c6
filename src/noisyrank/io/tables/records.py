"""Tables whose columns are already named: JSON Lines, JSON arrays and DataFrames."""

import json
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from noisyrank.errors import NoisyRankError
from noisyrank.io.files import lines_of
from noisyrank.io.ragged import check_cells
from noisyrank.io.tables.table import Table, from_codes, from_rows, one_by_one
from noisyrank.io.tables.text import as_text, cleaned

_JSON = re.compile(r'\s*(\{\s*"|\[\s*[\[{"]|\[\s*\d+\s*,)')
_ARRAY_OF_ROWS = re.compile(r"\s*\[\s*[\[{]")


def looks_like_json(text: str) -> bool:
    """Return whether the text starts with a JSON object or array."""
    return bool(_JSON.match(text))


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        raise ValueError("an object has the same key twice")
    return record


_DECODER = json.JSONDecoder(object_pairs_hook=_object)


def _parse(text: str, name: str, line: int) -> Any:
    try:
        return _DECODER.decode(text)
    except (ValueError, RecursionError) as error:
        line += getattr(error, "lineno", 1) - 1
        raise NoisyRankError(
            f"{name}, line {line}: this is not valid JSON ({getattr(error, 'msg', error)}). "
            "Give one object per line, or one array of objects."
        ) from None


def _is_one_array(text: str) -> bool:
    """Tell one array of rows from lines that each hold an ordering, which may start with a tie."""
    return bool(_ARRAY_OF_ROWS.match(text)) and not re.search(r"\]\s*[\r\n]\s*\[", text)


def read_json(text: str, name: str) -> Table:
    """Return the table of JSON objects, one per row. A row that is a list is an ordering."""
    header: dict[str, int] = {}
    whole = _is_one_array(text)

    def rows() -> Iterator[tuple[int, list[str]]]:
        lines = enumerate(() if whole else lines_of(text), 1)
        records = ((n, _parse(line.strip(), name, n)) for n, line in lines if line.strip())
        for number, record in enumerate(_parse(text, name, 1), 1) if whole else records:
            fields = record if isinstance(record, dict) else {"ordering": record}
            columns = [header.setdefault(field, len(header)) for field in fields]
            row = [""] * len(header)
            for column, value in zip(columns, fields.values(), strict=True):
                row[column] = as_text(value)
            yield number, row

    table = from_rows(name, one_by_one(rows()))
    table.header = [cleaned(field) for field in header] or [""]
    table.unit = "record" if whole else "line"
    return table


def read_frame(frame: pd.DataFrame, name: str) -> Table:
    """Return a DataFrame as text. An index with a name or with labels is a column too."""
    check_cells(name, *frame.shape)
    if frame.empty:
        raise NoisyRankError(f"{name}: the table is empty.")
    header = [
        " - ".join(map(as_text, label)) if isinstance(label, tuple) else as_text(label)
        for label in frame.columns
    ]
    header = [re.sub(r"^Unnamed: \d+$", "", heading) for heading in header]  # from pd.read_csv
    columns = [values for _, values in frame.items()]
    numbered_matrix = frame.index.equals(frame.columns) and not isinstance(
        frame.columns, pd.RangeIndex
    )
    for level, label in reversed(list(enumerate(frame.index.names))):
        values = frame.index.get_level_values(level)
        if as_text(label) not in header if label else values.dtype.kind != "i" or numbered_matrix:
            header.insert(0, as_text(label))
            columns.insert(0, pd.Series(values))
    cells, raw = np.empty((len(frame), len(columns)), dtype=np.int32), [""]
    for column, values in enumerate(columns):
        mixed = values.dtype == object and pd.api.types.infer_dtype(values) != "string"
        codes, distinct = pd.factorize(values.map(as_text) if mixed else values)
        cells[:, column] = np.where(codes < 0, 0, codes + len(raw))
        raw.extend(map(as_text, distinct))
    widths = np.full(len(frame), len(columns), dtype=np.int32)
    table = from_codes(name, cells, raw, np.arange(1, len(frame) + 1), widths)
    table.header, table.unit = [cleaned(heading) for heading in header], "row"
    return table
