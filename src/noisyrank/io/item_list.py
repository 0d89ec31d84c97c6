"""A list of items: in a file, or as Python's objects."""

import os
import re
from collections.abc import Iterable
from typing import Any

from noisyrank.data.cells import as_text
from noisyrank.data.headings import key, vocabulary
from noisyrank.data.observations import item_names
from noisyrank.errors import NoisyRankError, prefixed
from noisyrank.io.files import PathLike, extension, lines_of, read_text
from noisyrank.io.tables.delimited import read_delimited
from noisyrank.io.tables.text import normalised

_DELIMITERS = {"csv": ",", "tsv": "\t"}
NAME_HEADINGS = vocabulary("item items name names id model models candidate candidates")


def _lines(path: PathLike, encoding: str | None) -> list[str]:
    """Return a name from each line. Of a table, that is the first column, without its heading."""
    text = read_text(path, encoding)
    if (delimiter := _DELIMITERS.get(extension(path))) is None:
        return list(filter(None, map(normalised, lines_of(text))))
    # Only a heading tells what the delimiter is: without one, a name may hold any mark.
    headed = key(re.split(r"[,;\t|\r\n]", text.lstrip(), maxsplit=1)[0]) in NAME_HEADINGS
    several = headed and re.match(r"\s*[^\r\n]*[,;\t|]", text)
    table = read_delimited(text, str(path), None if several else delimiter)
    table = table.take(table.cells.any(axis=1))
    if not headed and table.cells[:, 1:].any():
        raise NoisyRankError(
            f"{path}: head the first column 'item', or give a .txt file with one name on each line."
        )
    return list(table.values(0)[int(headed) :])


def listed_items(items: PathLike | Iterable[Any], encoding: str | None = None) -> dict[str, Any]:
    """Return each item by its name, which is spelled as it would be read from a table."""
    where = None
    if isinstance(items, str | os.PathLike):
        where, items = str(items), _lines(items, encoding)
    if not isinstance(items, Iterable) or getattr(items, "ndim", 1) != 1:
        raise NoisyRankError("--items must be a list of names, or a file with one on each line.")
    things = sorted(items, key=as_text) if isinstance(items, set | frozenset) else list(items)
    names = [normalised(as_text(thing)) for thing in things]
    with prefixed(where):
        if "" in names:
            raise NoisyRankError(f"Item {names.index('') + 1} has no name.")
        return dict(zip(item_names(names) if names[1:] else names, things, strict=True))
