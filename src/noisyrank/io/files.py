"""Reading a file as bytes or as text."""

import bz2
import codecs
import contextlib
import gzip
import io
import itertools
import lzma
import os
import sys
import zipfile
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import IO, Any, TypeAlias

import webencodings

from noisyrank.errors import NoisyRankError, listing, option

PathLike: TypeAlias = str | os.PathLike[str]

MAX_BYTES = 2 * 1024**3
LONG_FILE = 16 * 1024**2
_BLOCK = 1 << 20
_NEEDS_EXTENSION = "A workbook, a Parquet file or a packed file needs its extension, such as .xlsx."


def _only_member(archive: zipfile.ZipFile) -> str:
    """Return the name of the one file in an archive, apart from the hidden ones that macOS adds."""
    files = [member.filename for member in archive.infolist() if not member.is_dir()]
    files = [name for name in files if not Path(name).name.startswith(".")]
    if len(files) != 1:
        raise ValueError(f"it must hold one file, and holds {listing(files) or 'none'}.")
    return files[0]


def _open_zip(stream: IO[bytes]) -> IO[bytes]:
    archive = zipfile.ZipFile(stream)
    return archive.open(_only_member(archive))


_UNPACKERS: dict[str, Any] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _open_zip,
}


def _read_stream(stream: IO[bytes]) -> bytes:
    """Return a stream's content, or enough of it to be over the limit."""
    content = io.BytesIO()
    while content.tell() <= MAX_BYTES and (block := stream.read(_BLOCK)):
        content.write(block)
    return content.getvalue()


def extension(path: PathLike) -> str:
    """Return the extension that tells a file's format, such as "csv" for votes.CSV.gz."""
    name = Path(str(path).lower())
    if name.suffix == ".zip":
        with (
            contextlib.suppress(OSError, ValueError, zipfile.BadZipFile),
            zipfile.ZipFile(path) as archive,
        ):
            return Path(_only_member(archive).lower()).suffix[1:]
    return (Path(name.stem) if name.suffix in _UNPACKERS else name).suffix[1:]


def read_bytes(path: PathLike) -> bytes:
    """Return the content of a file, unpacked, or that of standard input for ``-``."""
    too_large = NoisyRankError(f"{path}: the file is over the limit of {MAX_BYTES >> 30} GB.")
    try:
        if str(path) == "-":
            content = _read_stream(sys.stdin.buffer)
        elif Path(path).stat().st_size > MAX_BYTES:
            raise too_large
        else:
            with Path(path).open("rb") as stream:
                content = stream.read() if Path(path).is_file() else _read_stream(stream)
    except OSError as error:
        raise NoisyRankError(f"{path}: can't read the file: {error.strerror}.") from None
    if (suffix := Path(path).suffix.lower()) in _UNPACKERS:
        try:
            content = _read_stream(_UNPACKERS[suffix](io.BytesIO(content)))
        except Exception as error:  # each codec has errors of its own
            raise NoisyRankError(f"{path}: can't unpack this as a {suffix} file: {error}") from None
    if len(content) > MAX_BYTES:
        raise too_large
    return content


def _codec(encoding: str) -> webencodings.Encoding:
    """Return an encoding by its name on the web or in Python."""
    try:
        if found := webencodings.lookup(encoding):
            return found
        "a".encode(encoding)  # which refuses codecs that are not for text, such as hex
        return webencodings.Encoding(encoding, codecs.lookup(encoding))
    except (LookupError, ValueError):
        raise NoisyRankError(
            f"Unknown --encoding {encoding!r}. Examples: utf-8, windows-1252, latin-1, cp932."
        ) from None


def decode(content: bytes, name: PathLike, encoding: str | None = None) -> str:
    """Return the text of a file: by its byte-order mark, else by `encoding`, else as UTF-8."""
    codec = _codec(encoding or "utf-8")
    try:
        text: str = webencodings.decode(content, codec, errors="strict")[0]
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise NoisyRankError(
            f"{name}, line {line}: this is not {codec.name} text. Name the file's encoding, as in "
            f"{option('encoding', 'windows-1252')}. {_NEEDS_EXTENSION}"
        ) from None
    if "\0" in text:
        raise NoisyRankError(
            f"{name}: this is a binary file, or text that needs --encoding (such as utf-16le). "
            f"{_NEEDS_EXTENSION}"
        )
    if not text or text.isspace():
        raise NoisyRankError(f"{name}: the file is empty.")
    return text


def read_text(path: PathLike, encoding: str | None = None) -> str:
    """Return the text of a file, or of standard input for ``-``."""
    return decode(read_bytes(path), path, encoding)


def is_long(path: PathLike) -> bool:
    """Return whether a file is worth reading in blocks, and can be read again if that fails."""
    return Path(path).is_file() and LONG_FILE < Path(path).stat().st_size <= MAX_BYTES


def blocks_of(path: PathLike) -> Generator[str, None, None]:
    """Yield a UTF-8 file in blocks of whole lines. Any other raises a UnicodeError."""
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        while block := file.read(_BLOCK) + file.readline():
            if "\0" in block:
                raise UnicodeError
            yield block


def lines_of(text: str) -> Iterator[str]:
    """Return the lines with their ends, of any kind, without a second copy of a large text."""

    def blocks() -> Iterator[io.StringIO]:
        start = 0
        while start < len(text):
            stop = text.find("\n", start + _BLOCK) + 1 or len(text)
            yield io.StringIO(text[start:stop], newline="")
            start = stop

    return itertools.chain.from_iterable(blocks())
