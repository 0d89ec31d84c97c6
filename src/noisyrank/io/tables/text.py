"""The text of one cell: cleaning it, and keeping it from being a formula."""

import re
import unicodedata

_FORMULA = re.compile(r"'*\s*[=+\-@]")
_PLAIN_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_INVISIBLE = str.maketrans({"\ufeff": None, "\u200b": None, "\xa0": " ", "\u202f": " "})


def guarded(text: str) -> str:
    """Return a cell to write: with no control characters but tabs and line breaks.

    If a spreadsheet would run it, it gets an apostrophe in front, which `cleaned` removes.
    """
    text = re.sub(r"\r\n?", "\n", _CONTROL.sub("", text))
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
