"""CSV and its relatives: finding the delimiter, and the line on which each row starts."""

import contextlib
import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from noisyrank.errors import NoisyRankError, option
from noisyrank.io.files import lines_of
from noisyrank.io.tables.table import Table, check_width, from_rows

_DELIMITERS = "\t;,|"
_NAMED = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_NO_DELIMITER = "\0"  # decoded text never holds it
_DECLARATION = re.compile(r'"?sep=(.)"?(?=[\r\n])', re.I)
_QUOTED_AND_SPACED = re.compile(r'\s*"[^"\r\n]*"( +"[^"\r\n]*")+ *[\r\n]')  # R's write.table
_LINE_END = re.compile(r"\r\n?|\n")
_SAMPLE = 1 << 20
_BATCH = 256  # small enough to stay in the processor's cache
_LONGEST_CELL = 1 << 24


def _is_one_column(sample: str) -> bool:
    """Return whether a lone heading is followed by orderings, whose marks delimit no cells."""
    lines = [line.strip() for line in sample.splitlines() if line.strip()][:50]
    rest = list(itertools.dropwhile(lambda line: not re.search(f"[>{_DELIMITERS}]", line), lines))
    if len(rest) in (0, len(lines)):
        return False
    if ">" in rest[0]:
        return True
    later = {name for line in rest[1:] for name in line.split(";")}
    return all(line.endswith(";") for line in rest) and set(rest[0].split(";")) <= later


def _find_delimiter(sample: str) -> str:
    """Return the delimiter that splits the most rows, and then the most into equal numbers."""

    def merit(delimiter: str) -> tuple[float, int]:
        reader = csv.reader(lines_of(sample), delimiter=delimiter, skipinitialspace=True)
        widths = [len(row) for row in itertools.islice(filter(None, reader), 200)]
        split = Counter(width for width in widths if width > 1)
        first = next((width for width in widths if width > 1), 0)
        return (split.total() + max(split.values(), default=0)) / max(len(widths), 1), split[first]

    best = max(_DELIMITERS, key=merit)
    if _QUOTED_AND_SPACED.match(sample) and merit(" ") > merit(best):
        return " "
    return _NO_DELIMITER if _is_one_column(sample) or not merit(best)[0] else best


def _batches(
    texts: Iterable[str], name: str, delimiter: str
) -> Iterator[tuple[list[int], list[list[str]]]]:
    lines = itertools.chain.from_iterable(map(lines_of, texts))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)

    spaces = f" If spaces separate the cells, pass {option('delimiter', 'space')}."

    def starts(first: int, rows: list[list[str]]) -> list[int]:
        heights = (1 + sum(len(_LINE_END.findall(cell)) for cell in row) for row in rows)
        return list(itertools.accumulate(heights, initial=first))

    while True:
        first = reader.line_num + 1
        rows: list[list[str]] = []
        try:
            rows.extend(itertools.islice(reader, _BATCH))
        except csv.Error as error:
            if "field limit" in str(error):
                raise NoisyRankError(
                    f"{name}, line {starts(first, rows)[-1]}: a cell is over the limit of "
                    f"{_LONGEST_CELL:,} characters. Is a quotation mark not closed?"
                ) from None
            raise NoisyRankError(
                f"{name}, line {starts(first, rows)[-1]}: a quotation mark is not closed where "
                "its cell ends. Is the file truncated? No space may follow a closing mark, and one "
                f'inside a quoted cell is written "".{spaces if delimiter == _NO_DELIMITER else ""}'
            ) from None
        if not rows:
            return
        simple = reader.line_num + 1 - first == len(rows)
        yield list(range(first, first + len(rows))) if simple else starts(first, rows)[:-1], rows


@contextlib.contextmanager
def _long_cells() -> Iterator[None]:
    """Let a cell hold a whole conversation, as arena logs do."""
    before = csv.field_size_limit(_LONGEST_CELL)
    try:
        yield
    finally:
        csv.field_size_limit(before)


def read_delimited(text: str, name: str, delimiter: str | None, rest: Iterable[str] = ()) -> Table:
    """Return every row of a delimited text and of the `rest` of it, the header among them."""
    if declared := _DECLARATION.match(text):
        delimiter, text = delimiter or declared[1], text[declared.end() :]
    with _long_cells():
        delimiter = _NAMED.get(delimiter.lower(), delimiter) if delimiter else None
        delimiter = delimiter or _find_delimiter(text[:_SAMPLE])
        if len(delimiter) != 1 or delimiter in '"\r\n':
            raise NoisyRankError(f"--delimiter must be one character or 'tab', not {delimiter!r}.")
        opening = csv.reader(lines_of(text[:_SAMPLE]), delimiter=delimiter, skipinitialspace=True)
        check_width(name, len(next(opening, [])))  # before a huge line is split
        table = from_rows(name, _batches(itertools.chain([text], rest), name, delimiter))
    table.semicolons = delimiter == ";"
    return table
