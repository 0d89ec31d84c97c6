"""The text of one cell: cleaning it, comparing it, and keeping it from being a formula."""

import json
import re
import unicodedata
from collections.abc import Iterable

import numpy as np
import pandas as pd

_FORMULA = re.compile(r"'*\s*[=+\-@]")
_PLAIN_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_INVISIBLE = str.maketrans({"\ufeff": None, "\u200b": None, "\xa0": " ", "\u202f": " "})

NO_ANSWER = frozenset(
    ["", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", "-", "--", "–", "—", ".", "?"]
)
"""What stands for no answer, in lower case, where a cell can't be an item's name."""


def guarded(text: str) -> str:
    """Return `text` behind an apostrophe if a spreadsheet would run it. `cleaned` undoes this."""
    return "'" + text if _FORMULA.match(text) and not _PLAIN_NUMBER.fullmatch(text) else text


def normalised(text: str) -> str:
    """Return a text without outer spaces or invisible characters, and with composed accents."""
    if not text.isascii():
        text = text.encode(errors="replace").decode()  # JSON can spell half a character
        text = unicodedata.normalize("NFC", text.translate(_INVISIBLE))
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.strip()


def cleaned(text: str) -> str:
    """Return a cell normalised, and without a guard against formulas."""
    if text.isalnum() and text.isascii():  # most ids, of which there can be millions
        return text
    text = normalised(text)
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def as_text(value: object) -> str:
    """Return a typed cell as text. A whole number has no decimals, and a missing one is empty."""
    if isinstance(value, str):
        return value
    if isinstance(value, float | np.floating):
        if value != value:
            return ""
        return str(int(value)) if value.is_integer() and abs(float(value)) < 1e16 else str(value)
    if isinstance(value, list | tuple | dict | np.ndarray):
        nested = value.tolist() if isinstance(value, np.ndarray) else value
        return json.dumps(nested, ensure_ascii=False, default=str, skipkeys=True)
    return "" if value is None or value is pd.NA or value is pd.NaT else str(value)


def words(text: str) -> list[str]:
    """Return the words and numbers of a heading in lower case: modelA_2 is model, a and 2."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)
    return re.findall(r"\d+|[^\W\d_]+", spaced.casefold())


def vocabulary(text: str) -> frozenset[str]:
    """Return the set of keywords that a text lists with spaces between."""
    return frozenset(text.split())


def key(text: str) -> str:
    """Return a heading or a keyword without its letter case, spaces and punctuation."""
    return "".join(words(text))


def in_name_order(names: Iterable[str]) -> list[str]:
    """Return the names sorted, with whole numbers by value."""
    return sorted(names, key=lambda name: (name.zfill(20) if name.isdigit() else name, name))
