"""What a study is about: attributes with their levels, or items with what judges see of them."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from noisyrank.data.headings import key, vocabulary
from noisyrank.errors import NoisyRankError, listing, prefixed
from noisyrank.io.files import extension, read_text
from noisyrank.io.grids import side_table
from noisyrank.io.item_list import NAME_HEADINGS, listed_items
from noisyrank.io.tables.table import Table

_TEXT = "text/plain"
_MEDIA_TYPES = {  # the system's own list differs between machines
    **dict.fromkeys([".txt", ".text", ".md"], _TEXT),
    **dict.fromkeys([".html", ".htm"], "text/html"),
    **dict.fromkeys([".jpg", ".jpeg"], "image/jpeg"),
    **dict.fromkeys([".ogg", ".oga", ".opus"], "audio/ogg"),
    **dict.fromkeys([".mp4", ".m4v", ".mov"], "video/mp4"),
    **{f".{name}": f"image/{name}" for name in ("png", "gif", "webp", "avif", "bmp")},
    **{f".{name}": f"audio/{name}" for name in ("wav", "flac", "aac")},
    ".svg": "image/svg+xml",
    ".mp3": "audio/mpeg",
    ".m4a": "audio/mp4",
    ".webm": "video/webm",
    ".ogv": "video/ogg",
    ".pdf": "application/pdf",
}
_TEXT_HEADINGS = vocabulary("text content body essay response answer description")
_FILE_HEADINGS = vocabulary("file filename path image picture audio sound video pdf")
_RESERVED = vocabulary("judge version set task concept item choice chosen")
_LONGEST_TEXT = 1 << 20  # bytes


def _table(source: Any, encoding: str | None) -> Table | None:
    """Return a table with its headings, or None for a list, which needs none."""
    if not isinstance(source, str | os.PathLike):
        return side_table(source, "items") if hasattr(source, "columns") else None
    if extension(source) in ("txt", "") or str(source) == "-":
        return None
    try:
        return side_table(source, "items", encoding)
    except NoisyRankError:  # read as a list, it either works or gets a message of its own
        return None


def _names(source: Any, table: Table | None, encoding: str | None) -> list[str]:
    if table is None or not (named := table.named(NAME_HEADINGS)):
        return list(listed_items(source, encoding))
    table.refuse(table.codes(named[0]) == 0, named[0], "names no item.")
    return list(listed_items(table.strings(named[0])))


def items_or_attributes(source: Any, encoding: str | None) -> list[str] | dict[str, list[str]]:
    """Return the names of a list, or the levels of a dict or of a table of attribute and level."""
    if not isinstance(source, Mapping):
        table = _table(source, encoding)
        columns = table and table.named({"attribute", "attributes"})[:1]
        if table is None or not columns:
            return _names(source, table, encoding)
        if len(columns := columns + table.named({"level", "levels"})) != 2:
            raise table.error("a table of attributes needs one column headed 'level'.")
        table.refuse(table.codes(columns) == 0, columns, "must name an attribute and a level.")
        source = {}
        for name, level in table.strings(columns):
            source.setdefault(name, []).append(level)
    attributes = {}
    for name, levels in source.items():
        if key(str(name)) in _RESERVED:
            raise NoisyRankError(f"A design has its own use for {name!r}. Rename that attribute.")
        with prefixed(f"The levels of {name!r}"):
            attributes[str(name)] = [] if isinstance(levels, str) else list(listed_items(levels))
        if len(attributes[str(name)]) < 2:
            raise NoisyRankError(f"The attribute {name!r} needs at least two levels.")
    return attributes or []


@dataclass(frozen=True)
class Exhibit:
    """What judges see of an item: a text, or a file of some media type."""

    text: str = ""
    path: Path | None = None
    media_type: str = _TEXT

    @classmethod
    def of_file(cls, path: Path, encoding: str | None) -> Exhibit:
        """Return a text file's text, or else the file."""
        if (media_type := _MEDIA_TYPES.get(path.suffix.lower())) is None or not path.is_file():
            raise NoisyRankError(f"{path}: this must be a file of {listing(_MEDIA_TYPES, 40)}.")
        if media_type != _TEXT:
            return cls(path=path.resolve(), media_type=media_type)
        if path.stat().st_size > _LONGEST_TEXT:
            raise NoisyRankError(f"{path}: a text is at most {_LONGEST_TEXT >> 20} MB.")
        return cls(read_text(path, encoding).strip())

    def digest(self) -> str:
        """Return what tells this content from any other."""
        if self.path is None:
            return hashlib.sha256(self.text.encode()).hexdigest()
        with self.path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()


def _in_folder(folder: Path, encoding: str | None) -> tuple[dict[str, Exhibit], list[str]]:
    paths = [path for path in sorted(folder.iterdir()) if not path.name.startswith(".")]
    inside = [path for path in paths if path.resolve().is_relative_to(folder.resolve())]
    files = [path for path in inside if path.is_file() and path.suffix.lower() in _MEDIA_TYPES]
    reasons = {
        "links that lead out of the folder": set(paths) - set(inside),
        "folders, and files that a browser can't show": set(inside) - set(files),
    }
    warnings = [
        f"Left out {reason}: {listing(sorted(path.name for path in left))}."
        for reason, left in reasons.items()
        if left
    ]
    if len(files) < 2:
        raise NoisyRankError(" ".join([f"{folder}: at least two items are needed.", *warnings]))
    names = listed_items(path.name for path in files)
    shown = [Exhibit.of_file(path, encoding) for path in files]
    return dict(zip(names, shown, strict=True)), warnings


def exhibits(source: Any, encoding: str | None) -> tuple[dict[str, Exhibit], list[str]]:
    """Return what judges see of each item of a list, a table or a folder; and warnings."""
    is_path = isinstance(source, str | os.PathLike)
    if is_path and Path(source).is_dir():
        return _in_folder(Path(source), encoding)
    table = _table(source, encoding)
    files = table.named(_FILE_HEADINGS) if table else []
    columns = files + (table.named(_TEXT_HEADINGS) if table else [])
    if table is None or not columns:
        names = _names(source, table, encoding)
        hint = "Judges see the items' names. To show more, head a column 'text' or 'file'."
        warnings = [hint] if table and len(table.header) > 1 else []
        return {name: Exhibit(name) for name in names}, warnings
    if len(columns) > 1 and len(columns := table.named({"text", "file"})) != 1:
        raise table.error("several columns could be shown. Head just one of them 'text' or 'file'.")
    used = [(table.named(NAME_HEADINGS) or [0])[0], columns[0]]
    table.refuse(table.codes(used) == 0, used, "leaves an item without its name or content.")
    names, cells = table.strings(used).T
    folder = Path(source).parent if is_path else Path()
    shown = [
        Exhibit.of_file(folder / cell, encoding) if columns[0] in files else Exhibit(cell)
        for cell in cells
    ]
    return dict(zip(listed_items(names), shown, strict=True)), []
