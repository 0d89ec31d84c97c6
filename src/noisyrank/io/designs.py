"""A design's file, and joining it to answers that give only a version, a set and a choice."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from noisyrank.data.cells import as_text, number
from noisyrank.data.headings import key, vocabulary
from noisyrank.errors import listing
from noisyrank.io.columns.headings import is_identifier
from noisyrank.io.columns.names import missing_values
from noisyrank.io.options import Options
from noisyrank.io.tables.frames import read_frame
from noisyrank.io.tables.table import Table

_SETS = vocabulary("set task question screen")
_POSITIONS = vocabulary("concept position alternative alt")
_BEST = vocabulary("choice chosen response answer selected winner best most")
_WORST = vocabulary("worst least")
_FOR_EVERYONE = "0"  # the version of Sawtooth's fixed tasks
_NUMBERED_ITEM = re.compile(r"item\d+")
_SAWTOOTH_ATTRIBUTE = re.compile(r"att ?\d+ ?- ?(.+)", re.IGNORECASE)
_ANSWER_HEADING = re.compile(  # CBC_Random3, CBC_Fixed1, MaxDiff_3_b, set 3, best_3
    r"(?P<stem>.*?)(?P<kind>random|fixed|set|task|choice|best|worst|(?=_\d+_[bw]$))[ _.]?"
    r"(?P<set>\d+)([ _.]?(?P<end>b|w|best|worst))?",
    re.IGNORECASE,
)

Key = tuple[str, str]
"""A version and a set."""


def _label(text: str) -> str:
    """Return a version or a set, with 7, 07 and 7.0 alike."""
    return as_text(number(text)) or text


@dataclass(frozen=True, eq=False)
class Shown:
    """A design: a row for each alternative, with its `item` or its attributes."""

    name: str
    alternatives: pd.DataFrame
    sets: dict[Key, list[int]]  # the rows of each, in the order shown
    sawtooth: bool  # whether the number after the last alternative's means "none of these"

    @classmethod
    def of(cls, table: Table) -> Shown:
        """Read our own layout, or Sawtooth's: a row for each concept, or a column for each item."""
        keys = (table.named({"version"}) or table.named({"judge"}))[:1] + table.named(_SETS)[:1]
        if len(keys) < 2 or len(table.header) < 3:
            raise table.error(
                "a design has the columns judge (or version), set (or task), and item or the "
                f"attributes; this has {listing(table.header)}."
            )
        table.refuse(table.codes(keys) == 0, keys, "does not say which set the row is in.")
        positions = table.named(_POSITIONS)[:1]
        rest = [column for column in range(len(table.header)) if column not in keys + positions]
        if not rest:
            rest, positions = positions, []
        if positions:
            table = table.take(
                np.argsort(table.convert(positions[0], number, float), kind="stable")
            )
        labels, cells = table.convert(keys, _label, object), table.strings(rest)
        if len(rest) > 1 and all(_NUMBERED_ITEM.fullmatch(key(table.header[c])) for c in rest):
            labels = labels.repeat(len(rest), axis=0)[cells.ravel() != ""]
            frame = pd.DataFrame({"item": cells[cells != ""]})
        else:
            frame = pd.DataFrame(dict(map(_attribute, table.headings(rest), cells.T)))
        sets: dict[Key, list[int]] = {}
        for row, (version, label) in enumerate(labels):
            sets.setdefault((version, label), []).append(row)
        return cls(table.name, frame, sets, table.headings(positions) == ["Concept"])


def _attribute(heading: str, levels: np.ndarray) -> tuple[str, np.ndarray]:
    """Return a column of a design. Sawtooth numbers the levels, which are no amounts."""
    if found := _SAWTOOTH_ATTRIBUTE.fullmatch(heading):
        return found[1], np.where(np.char.isdigit(levels.astype(str)), "level " + levels, levels)
    return "item" if key(heading) == "item" else heading, levels


def _version_column(table: Table, question: str | None) -> int:
    found = [c for c, heading in enumerate(table.header) if "version" in key(heading)]
    found = table.named({"version"}) or found or table.named({"judge"})
    if len(found) > 1 and question:
        found = [c for c in found if key(table.header[c]).endswith(key(question))]
    if len(found) != 1:
        raise table.error(
            "with --design, one column must say which version was shown, headed 'version' or "
            "'judge'. Of several exercises, choose one with --question. The columns are "
            f"{listing(table.header, 20)}."
        )
    return found[0]


def _answer_columns(table: Table, options: Options) -> dict[int | str, list[int]]:
    """Return the columns of the best and any worst, by the column of their set or by its name."""
    if sets := table.named(_SETS):
        ends = table.given(options, "best_column") or table.given(options, "winner")
        ends = ends or table.named(_BEST)
        if len(ends) == 1:
            ends += table.given(options, "worst_column") or table.named(_WORST)[:1]
            return {sets[0]: ends}
    found: dict[int | str, dict[bool, int]] = {}
    for column, heading in enumerate(table.header):
        parts = _ANSWER_HEADING.fullmatch(heading)
        if parts and options.question in (None, parts["stem"].rstrip(" _.")):
            kind = parts["kind"].lower()
            label = f"fixed {int(parts['set'])}" if kind == "fixed" else _label(parts["set"])
            is_worst = (parts["end"] or kind).lower().startswith("w")
            if found.setdefault(label, {}).setdefault(is_worst, column) != column:
                raise table.error(f"set {label} has several answers. Choose one with --question.")
    if not found or any(False not in ends for ends in found.values()):
        raise table.error(
            "with --design, the answers need the columns 'set' and 'choice' (name it with "
            "--best-column), or a column for each set, such as set1 or CBC_Random1. The columns "
            f"are {listing(table.header, 20)}."
        )
    return {label: [ends[end] for end in sorted(ends)] for label, ends in found.items()}


@dataclass(frozen=True)
class _Reply:
    """One answered set: where it stands among the answers, and its rows in the design."""

    row: int
    label: str
    columns: list[int]
    cells: list[str]
    shown: list[int]


def _replies(
    table: Table, shown: Shown, version: int, answers: dict[int | str, list[int]], options: Options
) -> list[_Reply]:
    missing, replies, blank = missing_values(options), [], 0
    for row in range(len(table)):
        for where, columns in answers.items():
            cells = [table.text(row, column) for column in columns]
            if any(cell.casefold() in missing or cell in ("", "NA") for cell in cells):
                blank += 1
                continue
            label = where if isinstance(where, str) else _label(table.text(row, where))
            wanted = _label(table.text(row, version)), label
            if label.startswith("fixed "):
                wanted = _FOR_EVERYONE, label.removeprefix("fixed ")
            if wanted not in shown.sets:
                problem = f"{shown.name} has no set {wanted[1]!r} in version {wanted[0]!r}."
                raise table.error(problem, row)
            replies.append(_Reply(row, label, columns, cells, shown.sets[wanted]))
    if not replies:
        raise table.error("no set is answered.")
    if blank:
        table.warnings.append(
            f"Left out sets with no answer: {blank:,} of {blank + len(replies):,}."
        )
    return replies


def _places(table: Table, shown: Shown, replies: list[_Reply]) -> tuple[list[list[int]], str]:
    """Return the place in its set of each best and worst, and whether cells are items or places.

    The place after the last is "none of these", and -1 is a cell that can't be understood.
    """
    items = list(map(_label, shown.alternatives.get("item", ())))

    def by_position(cell: str, rows: list[int]) -> int:
        if key(cell) == "none":
            return len(rows)
        last = len(rows) + shown.sawtooth
        return int(place) - 1 if (place := number(cell)) in range(1, last + 1) else -1

    def by_item(cell: str, rows: list[int]) -> int:
        names = [*(items[row] for row in rows), "none"]
        return names.index(_label(cell)) if _label(cell) in names else -1

    readers = {"items": by_item, "positions": by_position} if items else {"positions": by_position}
    readings = {
        meaning: [[read(cell, reply.shown) for cell in reply.cells] for reply in replies]
        for meaning, read in readers.items()
    }
    faults = {meaning: sum(-1 in ends for ends in found) for meaning, found in readings.items()}
    places = readings[meaning := min(faults, key=faults.__getitem__)]
    if not any(faults.values()) and places != readings["positions"]:
        raise table.error(
            "the answers could be the items' numbers, or their positions in the set. Give the "
            "items names in both files."
        )
    for reply, ends in zip(replies, places, strict=True):
        if -1 in ends:
            raise table.error(
                f"{reply.cells[ends.index(-1)]!r} is not among the {meaning} of set {reply.label}, "
                f"which shows {len(reply.shown)}. Correct it, or pass it to --missing. Write "
                "'none' for none of them.",
                reply.row,
                reply.columns[ends.index(-1)],
            )
        if len(set(ends)) < len(ends):
            raise table.error(f"the best of set {reply.label} is also its worst.", reply.row)
    return places, meaning


def _person_column(table: Table, version: int, spent: list[int], options: Options) -> int | None:
    others = [column for column in range(len(table.header)) if column not in (version, *spent)]
    named = table.given(options, "judge") or table.named({"sysrespnum"})
    named = named or [c for c in others if is_identifier(table.header[c])]
    return named[0] if named else version if key(table.header[version]) == "judge" else None


def with_design(table: Table, design: Table, options: Options) -> tuple[Table, Options]:
    """Return the answers with a row for each alternative shown, and the options that read that."""
    shown, version = Shown.of(design), _version_column(table, options.question)
    answers = _answer_columns(table, options)
    replies = _replies(table, shown, version, answers, options)
    places, meaning = _places(table, shown, replies)
    offers_none = any(len(r.shown) in ends for r, ends in zip(replies, places, strict=True))
    alternatives, none = shown.alternatives.copy(), len(shown.alternatives)
    if offers_none and "item" in alternatives:
        alternatives.loc[none, "item"] = "none"
    elif offers_none:
        alternatives = alternatives.assign(none=0).reindex(range(none + 1)).fillna({"none": 1})
    rows = [
        (reply.row, serial, reply.label, place + 1, (place == best) - (place in worst), row)
        for serial, (reply, (best, *worst)) in enumerate(zip(replies, places, strict=True), 1)
        for place, row in enumerate([*reply.shown, none] if offers_none else reply.shown)
    ]
    long = pd.DataFrame(rows, columns=["row", "answer", "set", "concept", "chosen", "alternative"])
    sources = long.pop("row").to_numpy()
    long = long.join(alternatives, on="alternative").drop(columns="alternative")

    spent = [c for where, ends in answers.items() for c in (where, *ends) if isinstance(c, int)]
    person = _person_column(table, version, spent, options)
    for column, heading in enumerate(table.header):
        if column not in spent:
            heading = f"original {heading}" if key(heading) in map(key, long) else heading
            long[heading] = table.values(column).to_numpy()[sources]
        if column == person:
            judge = [heading]
    if person is None and isinstance(next(iter(answers)), str):  # each row is then a person
        long["respondent"], judge = sources + 1, ["respondent"]
    elif person is None:
        judge = []
    item = "item" if "item" in long else "concept"
    table.notes.append(f"The sets are those of {shown.name}, and the answers are {meaning}.")
    joined = replace(
        read_frame(long.drop(columns="concept") if item == "item" else long, table.name),
        lines=table.lines[sources],
        unit=table.unit,
        semicolons=table.semicolons or design.semicolons,
        notes=table.notes,
        warnings=table.warnings,
    )
    spent_options: dict[str, Any] = dict.fromkeys(
        ["design", "question", "winner", "worst_column", "missing"]
    )
    return joined, replace(
        options, judge=[*judge, "answer"], item=item, best_column="chosen", **spent_options
    )
