"""Text with one ordering in each line, and the Condorcet Election Format that builds on it."""

import re
from collections import Counter
from dataclasses import replace

from noisyrank.data.headings import key
from noisyrank.data.rankings import Rankings
from noisyrank.io.columns.roles import Roles
from noisyrank.io.files import lines_of
from noisyrank.io.layouts.ordering import read_orderings
from noisyrank.io.options import Options
from noisyrank.io.tables.table import from_rows, one_by_one
from noisyrank.io.tables.text import cleaned

_PARAMETER = re.compile(r"^[ \t]*#/([^:\r\n]+):([^#\r\n]*)", re.M)
_REMARK = re.compile(r"(^|\s)#(\s.*|$)|^#[^>]*$")  # "C#" and "#1 > #2" are names
_AMOUNT = re.compile(r"([*^])\s*([-+]?[\d.,]+(?:[eE][-+]?\d+)?)\s*$")
_LEADING_COUNT = re.compile(r"(\d+)\s*:\s*")
_MARKS = re.compile("[>=≻]")
_COLUMNS = ["ordering", "count", "sampling_weight", "tags"]


def looks_like_ordering_text(text: str, suffix: str) -> bool:
    """Return whether the lines are orderings, with no header and no other columns."""
    sample = text[:100_000]
    if suffix == "cvotes" or _PARAMETER.search(sample):
        return True
    lines = [_REMARK.sub("", line.strip()) for line in sample.splitlines()[:200]]
    rows = [
        [name.strip() for name in _MARKS.split(_split_amounts(line)[0])] for line in lines if line
    ]
    if not any(">" in line or "≻" in line for line in lines) or lines[0].startswith('"'):
        return False
    names = Counter(name for row in rows for name in row)
    if all(names[name] == 1 for name in rows[0]) and not re.search(
        "[>≻]", next(filter(None, lines))
    ):
        return False  # a heading
    ends = [name for row in rows for name in (row[0], row[-1]) if re.search("[,;\t]", name)]
    inner = {name for row in rows for name in row[1:]} & {name for row in rows for name in row[:-1]}
    return 2 * sum(name not in inner for name in ends) < len(rows) or (
        suffix == "txt" and "||" in sample
    )


def _split_amounts(line: str) -> tuple[str, dict[str, str]]:
    """Take a count ("* 4", or "4:" in front) and a weight ("^2") off a line."""
    amounts = {}
    while (found := _AMOUNT.search(line[-40:])) and found[1] not in amounts:
        amounts[found[1]] = found[2]
        line = line[: -len(found[0])].rstrip()
    if (
        "*" not in amounts
        and (found := _LEADING_COUNT.match(line))
        and not line[found.end(1) + 1 :][:1].isdigit()
    ):
        amounts["*"], line = found[1], line[found.end() :]
    return line, amounts


def read_ordering_text(text: str, name: str, options: Options, suffix: str) -> Rankings:
    """Return the rankings of a text with one in each line."""
    parameters = {key(found[1]): found[2].strip() for found in _PARAMETER.finditer(text)}
    condorcet = suffix == "cvotes" or bool(parameters)

    def cells(line: str) -> list[str]:
        line = line.partition("#")[0] if condorcet else _REMARK.sub("", line)
        tags, _, line = line.strip().rpartition("||")
        line, amounts = _split_amounts(line.strip())
        if not line and not amounts:
            return []
        ordering = "" if line in ("/EMPTY/", "/EMPTY_RANKING/") else line
        return [ordering, amounts.get("*", "1"), amounts.get("^", "1"), tags]

    lines = enumerate(map(cells, map(str.strip, lines_of(text))), 1)
    table = from_rows(name, one_by_one((number, row) for number, row in lines if row))
    if not len(table):
        raise table.error("there are no rankings.")
    kept = [0] + [c for c in (1, 2, 3) if table.distinct(c) not in (["1"] if c < 3 else [], [])]
    if condorcet and 2 in kept and parameters.get("weightallowed", "").lower() != "true":
        table.warnings.append(
            "The weights (^) were not used: the Condorcet Election Format ignores them unless the "
            "file says '#/Weight Allowed: true'."
        )
        kept.remove(2)
    table = replace(table, header=_COLUMNS, data_lines=table.lines).select(kept)
    roles = Roles.find(table, options)
    if condorcet:
        implicit = parameters.get("implicitranking", "true").lower() != "false"
        roles.unranked = "below" if implicit else "unknown"
        table.notes.append(
            f"It is in the Condorcet Election Format, where unranked items are {roles.unranked}."
        )
    declared = None
    if "candidates" in parameters:
        declared = list(filter(None, map(cleaned, parameters["candidates"].split(";"))))
        if len(set(declared)) < len(declared):
            raise table.error("the list of candidates names one twice.")
    return read_orderings(table, roles, replace(options, separator=">", header_row=0), 0, declared)
