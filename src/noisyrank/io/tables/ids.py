"""Columns of a long file in which no text comes twice, such as ids. They are kept on disk.

Ten million ids as Python's strings take more memory than all the rest of a log, and few commands
look at them. The system maps a temporary file into memory only as far as it is read.
"""

from __future__ import annotations

import mmap
import tempfile
import weakref
from array import array
from typing import IO, Any

import numpy as np
import pandas as pd

from noisyrank.data.arrays import Array
from noisyrank.io.tables.text import cleaned

FIRST_ID = 2**30
"""A table's code for the text at position 0 of a `TextFile`. The other texts follow it."""

_MOST_COLUMNS = 8  # each holds some files open
_BLOCK = 20_000


class TextFile:
    """Texts in temporary files, laid out as an Arrow array: their bytes, and where each ends."""

    def __init__(self) -> None:
        self._ends, self._bytes = self._temporary(), self._temporary()
        self._ends.write(bytes(8))
        self._bytes.write(b" ")  # an empty file can't be mapped
        self._size, self._length = 0, 0

    def _temporary(self) -> IO[bytes]:
        file = tempfile.TemporaryFile()  # noqa: SIM115 (it is closed with this object)
        weakref.finalize(self, file.close)
        return file

    def extend(self, texts: Any) -> None:
        """Add a list of texts, or a new Arrow array of them."""
        import pyarrow

        _, offsets, content = pyarrow.array(texts, pyarrow.large_string()).buffers()
        ends = np.frombuffer(offsets, np.int64, len(texts) + 1)
        self._ends.write((ends[1:] + self._size).tobytes())
        self._bytes.seek(self._size)
        self._bytes.write(content[: ends[-1]])
        self._size, self._length = self._size + int(ends[-1]), self._length + len(texts)

    def _mapped(self) -> Any:
        """Return the texts as an Arrow array. What is read of it leaves memory when it does."""
        import pyarrow

        buffers = []
        for file in (self._ends, self._bytes):
            file.flush()
            buffers.append(pyarrow.py_buffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)))
        return pyarrow.LargeStringArray.from_buffers(self._length, *buffers)

    def of_codes(self, codes: Array) -> pd.Series:
        """Return the texts of some of a table's cells, in a file of their own."""
        import pyarrow

        chosen = TextFile()
        for start in range(0, len(codes), _BLOCK):
            block = codes[start : start + _BLOCK]
            positions = pyarrow.array(block - FIRST_ID, mask=block == 0)
            chosen.extend(self._mapped().take(positions))
        return pd.Series(pd.arrays.ArrowStringArray(pyarrow.chunked_array([chosen._mapped()])))

    def text(self, code: int) -> str:
        """Return the text of one of a table's cells."""
        return str(self._mapped()[code - FIRST_ID]) if code else ""


class IdColumn:
    """Takes one column's texts out of the rows as they are read."""

    def __init__(self, column: int, earlier: list[str]) -> None:
        self.column, self.file = column, TextFile()
        self._waiting, self._hashes = earlier, array("q")

    def _store(self) -> None:
        texts, self._waiting = list(map(cleaned, self._waiting)), []
        self.file.extend(texts)
        self._hashes.extend(map(hash, texts))

    def take_from(self, rows: list[list[str]]) -> None:
        """Keep the column's texts, and empty its cells."""
        for row in rows:
            if self.column < len(row):
                self._waiting.append(row[self.column])
                row[self.column] = ""
            else:
                self._waiting.append("")
        if len(self._waiting) >= _BLOCK:
            self._store()

    def fill(self, cells: Array) -> bool:
        """Put the codes into a table's cells, and return whether all the texts surely differ."""
        self._store()
        hashes = np.asarray(self._hashes)
        cells[:, self.column] = np.arange(FIRST_ID, FIRST_ID + len(cells), dtype=np.int32)
        cells[hashes == hash(""), self.column] = 0
        hashes.sort()
        return not ((hashes[1:] == hashes[:-1]) & (hashes[1:] != hash(""))).any()


def id_columns(cells: Array, texts: list[str]) -> list[IdColumn]:
    """Return the columns that are mostly filled in the first rows, and repeat no text there."""
    found: list[IdColumn] = []
    is_filled = np.array(list(map(bool, texts)))
    for column, codes in enumerate(cells.T):
        filled = pd.Index(codes[is_filled[codes]])
        if 2 * len(filled) > len(codes) and filled.is_unique and len(found) < _MOST_COLUMNS:
            found.append(IdColumn(column, [texts[code] for code in codes]))
    return found
