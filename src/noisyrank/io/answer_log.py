"""The file of a study's answers, to which each one is added as it arrives."""

import codecs
import contextlib
import csv
import io
import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from noisyrank.data.cells import number
from noisyrank.data.comparisons import CHANCE_HEADING, OUTCOMES
from noisyrank.errors import NoisyRankError, listing
from noisyrank.io.answers import SKIP, Answer, has_probabilities
from noisyrank.io.columns.names import names_in
from noisyrank.io.files import PathLike, decode, read_bytes
from noisyrank.io.tables.delimited import read_delimited
from noisyrank.io.tables.text import cleaned, guarded
from noisyrank.io.tidy import winner_heading
from noisyrank.io.writing import check_writable, write_text

_HEADERS = [["left", "right", result] for result in ("winner", "winner_side", CHANCE_HEADING)]


def _written(name: str) -> str:
    """Return a name as it is read back, which is without its control characters."""
    return cleaned(guarded(name))


class AnswerLog:
    """The answers in a table of left, right and winner. It is not changed until one is added.

    Each answer is appended, and forced to the disk. The file is never truncated: to take back an
    answer, or to drop a line that a crash cut short, a whole new file takes its place. So it does
    at the first probability, since all the answers must then be numbers.
    """

    def __init__(self, path: PathLike, names: tuple[str, ...]) -> None:
        self._path, self._names = path, names
        self._codes = {_written(name): code for code, name in enumerate(names)}
        self._delimiter = "\t" if Path(path).suffix.lower() == ".tsv" else ","
        self._header = ["left", "right", winner_heading(names)]
        self._by_name = False  # whether winners are named, as in a file begun by other means
        self._appendable = False  # whether the file holds just the answers, and ends its last line
        self._answers: list[Answer] = []
        self.earlier: list[Answer] = []
        self.warnings: list[str] = []
        if Path(path).exists():
            self._read(read_bytes(path))

    def _rows(self, content: bytes) -> list[tuple[int, list[str]]]:
        """Return the line and the cells of each row that is not blank."""
        if not content.removeprefix(codecs.BOM_UTF8).strip():
            return []
        table = read_delimited(decode(content, self._path), str(self._path), self._delimiter)
        texts = table.strings(list(range(table.cells.shape[1])))
        rows = zip(table.lines, texts, table.widths, strict=True)
        return [(line, list(cells[:width])) for line, cells, width in rows if any(cells)]

    def _read(self, content: bytes) -> None:
        ended = content[: max(content.rfind(b"\n"), content.rfind(b"\r")) + 1]
        try:
            rows, cut = self._rows(content), False
        except NoisyRankError:  # a crash may have cut a character or a quoted name in two
            if not (rows := self._rows(ended)):
                raise
            cut = True
        if not rows:
            return
        spelled = [(line, list(map(_written, cells))) for line, cells in rows]
        self._appendable = ended == content and spelled == rows and b"\0" not in content
        (_, self._header), *rows = spelled
        if self._header not in _HEADERS:
            raise NoisyRankError(
                f"{self._path}: answers can be added only to a table with the columns left, right "
                f"and winner, and this has {listing(self._header)}. Choose another name."
            )
        if self._header[2] == "winner":
            if winner_heading(self._names) != "winner":
                raise NoisyRankError(
                    f"{self._path}: an item is named like an outcome. Write the winners as left, "
                    "right or tie, under the heading 'winner_side'."
                )
            self._by_name = any(len(row) == 3 and row[2] in row[:2] for *_, row in rows)
        if not cut and rows and content[len(ended) :].strip() and self._is_cut(rows[-1][1]):
            cut = bool(rows.pop())
        if cut:
            self.warnings.append(
                f"The last line of {self._path} was cut short, and holds no answer. The next "
                "answer takes its place."
            )
        if others := {name for _, cells in rows for name in cells[:2]} - set(self._codes):
            raise NoisyRankError(
                f"{self._path} holds answers about other items: {listing(sorted(others))}. Add "
                "them to the items, or choose another file."
            )
        self.earlier = [self._answer(line, cells) for line, cells in rows]
        self._answers = list(self.earlier)

    def _words(self, pair: list[str]) -> list[str]:
        """Return how this file writes each outcome of a pair."""
        return [*(pair if self._by_name else OUTCOMES[:2]), *OUTCOMES[2:]]

    def _is_cut(self, cells: list[str]) -> bool:
        if len(cells) != 3:
            return len(cells) < 3
        if self._header[2] == CHANCE_HEADING:
            return "0.".startswith(cells[2]) or not 0 <= number(cells[2]) <= 1
        words = self._words(cells[:2])
        return cells[2] not in words and any(word.startswith(cells[2]) for word in words)

    def _answer(self, line: int, cells: list[str]) -> Answer:
        outcome: str | float | None
        result, words = cells[-1], self._words(cells[:2])
        if self._header[2] == CHANCE_HEADING:
            wanted, outcome = "a probability", number(result) if 0 <= number(result) <= 1 else None
        else:
            wanted = f"one of {listing(words[:3])}"
            outcome = OUTCOMES[words.index(result)] if result in words else None
        if len(cells) != 3 or cells[0] == cells[1] or outcome is None:
            raise NoisyRankError(
                f"{self._path}, line {line}: an answer is two items and then {wanted}; not "
                f"{listing(cells)}. Mend or remove that line."
            )
        return Answer(self._codes[cells[0]], self._codes[cells[1]], outcome)

    def _text(self, answers: list[Answer], *, header: bool) -> str:
        writer = csv.writer(text := io.StringIO(), delimiter=self._delimiter)
        if header:
            writer.writerow(self._header)
        for answer in answers:
            pair, result = [self._names[answer.left], self._names[answer.right]], str(answer.points)
            if self._header[2] != CHANCE_HEADING:
                result = self._words(pair)[OUTCOMES.index(str(answer.outcome))]
            writer.writerow(map(guarded, [*pair, result]))
        return text.getvalue()

    def _replace(self, answers: list[Answer]) -> None:
        write_text(self._path, self._text(answers, header=True))
        self._answers, self._appendable = answers, True

    def append(self, answer: Answer) -> None:
        """Add an answer. The table has no place for a skip."""
        if answer.outcome == SKIP:
            return None
        if has_probabilities([answer]) and self._header[2] != CHANCE_HEADING:
            self._header, self._appendable = _HEADERS[-1], False
        if not self._appendable:
            return self._replace([*self._answers, answer])
        try:
            with Path(self._path).open("ab") as file:
                file.write(self._text([answer], header=False).encode())
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            self._appendable = False  # part of the line may have been written
            raise NoisyRankError(f"{self._path}: can't add the answer: {error.strerror}.") from None
        self._answers.append(answer)

    def pop(self) -> None:
        """Remove the last answer."""
        self._replace(self._answers[:-1])


def check_distinct(names: tuple[str, ...]) -> None:
    """Refuse names that a table would not keep apart."""
    spellings = names_in(list(map(_written, names)))
    read = [spellings[_written(name)] for name in names]
    shared = {spelling for spelling, times in Counter(read).items() if times > 1}
    if alike := [name for name, found in zip(names, read, strict=True) if name != found in shared]:
        raise NoisyRankError(
            f"In a table, {listing(alike)} would be read as another of the items. Rename it."
        )


@contextlib.contextmanager
def exclusive(path: PathLike) -> Iterator[None]:
    """Keep every other study from adding to a file."""
    from filelock import FileLock, Timeout

    check_writable(path)
    target = Path(path).resolve()
    lock = FileLock(target.with_name(f".{target.name}.lock"), timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise NoisyRankError(
            f"{path}: another collection is adding to this file. Give each its own."
        ) from None
    except (OSError, NotImplementedError) as error:
        raise NoisyRankError(f"{path}: can't lock the file: {error}. Use a local disk.") from None
    try:
        yield
    finally:
        lock.release()


@contextlib.contextmanager
def answer_log(path: PathLike, names: tuple[str, ...]) -> Iterator[AnswerLog]:
    """Open the answers about these items, for this process alone."""
    check_distinct(names)
    with exclusive(path):
        yield AnswerLog(path, names)
