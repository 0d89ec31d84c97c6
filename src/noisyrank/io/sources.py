"""From whatever the user names to data: which format it is, and what holds for all of them."""

import contextlib
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from noisyrank.data.cells import SPREADSHEET_ERROR
from noisyrank.data.comparisons import Comparisons
from noisyrank.data.rankings import Rankings
from noisyrank.data.selection import Condition, conditions, meeting, selection_note
from noisyrank.errors import NoisyRankError, choose, prefixed
from noisyrank.io import joins
from noisyrank.io.columns.names import spelling_warnings
from noisyrank.io.designs import with_design
from noisyrank.io.doubt import UnrecognisedError, hint, menu
from noisyrank.io.files import PathLike, blocks_of, extension, is_long
from noisyrank.io.formats.blt import looks_like_blt, read_blt
from noisyrank.io.formats.ordering_text import looks_like_ordering_text, read_ordering_text
from noisyrank.io.formats.preflib import TYPES, looks_like_preflib, read_preflib
from noisyrank.io.grids import PRAAT, grid_of_text, is_json, name_of, opened, side_table
from noisyrank.io.options import Options
from noisyrank.io.recognise import read_table
from noisyrank.io.registry import layout_names
from noisyrank.io.study_file import SUFFIX, read_study
from noisyrank.io.tables.delimited import read_delimited
from noisyrank.io.tables.header import with_header
from noisyrank.io.tables.surveys import without_trials
from noisyrank.io.tables.table import Table
from noisyrank.io.unanswered import read_questions

Data: TypeAlias = Rankings | Comparisons

FOR_READY_DATA = {"unranked", "judge", "where", "item_table", "judge_table"}
"""The options that can be applied to rankings or comparisons after they were read."""

_HEADING = re.compile(r'[,;\t"]*[^\W\d]')  # which starts neither JSON nor BLT
_FOR_ANY_FILE = {"layout", "encoding"} | FOR_READY_DATA - {"judge"}
_FOR_TEXT = _FOR_ANY_FILE | {"count", "weight", "judge", "missing", "overvote", "write_ins"}


def _parse_text(text: str, name: str, options: Options) -> Data | None:
    """Return the data of a text that is in a format for ballots, and is no table."""
    suffix, layout, given = extension(name), options.layout, set(options.given())
    if layout == "preflib" or (layout is None and (suffix in TYPES or looks_like_preflib(text))):
        options.refuse(given - _FOR_ANY_FILE, f"{name}, a PrefLib file")
        return read_preflib(text, name)
    if layout == "blt" or (layout is None and (suffix == "blt" or looks_like_blt(text))):
        options.refuse(given - _FOR_ANY_FILE, f"{name}, a BLT file")
        return read_blt(text, name)
    tabular = given & {"delimiter", "header_row", "columns", "separator"}
    if tabular or layout not in (None, "ordering") or PRAAT.match(text) or is_json(text, name):
        return None
    if looks_like_ordering_text(text, suffix):
        options.refuse(given - _FOR_TEXT, f"{name}, a list of orderings")
        return read_ordering_text(text, name, options, suffix)
    return None


def _long_table(name: str, options: Options) -> Table | None:
    """Return the cells of a long CSV file, whose text is never in memory as a whole."""
    plain = name.lower().endswith((".csv", ".tsv")) and not (options.encoding or options.sheet)
    if not (plain and is_long(name)) or options.layout in ("preflib", "blt"):
        return None
    with contextlib.suppress(UnicodeError, OSError), contextlib.closing(blocks_of(name)) as blocks:
        start = next(blocks)
        other = (
            PRAAT.match(start) or looks_like_preflib(start) or looks_like_ordering_text(start, "")
        )
        if _HEADING.match(start) and not other:
            return read_delimited(start, name, options.delimiter, blocks)
    return None  # read as a whole, it either works or gets its message


def _parse(source: Any, options: Options) -> dict[str, Table] | Data:
    """Return the cells of each sheet of a source, or the data of a format for ballots."""
    if (name := str(name_of(source))).lower().endswith(SUFFIX):
        options.refuse(["sheet"], f"{name}, a study's file")
        return {"": read_study(source)}
    if (grid := _long_table(name, options)) is not None:
        return {"": grid}
    if not isinstance(found := opened(source, options), str):
        return found
    data = _parse_text(found, name, options)
    return {"": grid_of_text(found, name, options.delimiter)} if data is None else data


def _from_sheets(sheets: dict[str, Table], name: str | None, read: Callable[[Table], Any]) -> Any:
    """Return what `read` makes of the one sheet that holds data."""
    outcomes: dict[str, Any] = {}
    for title, grid in sheets.items():
        if title:
            grid.notes.append(f"The sheet is {title!r}.")
        if len(sheets) == 1:
            return read(grid)
        try:
            outcomes[title] = read(grid)
        except NoisyRankError as error:
            if len(grid) > 1 and not isinstance(error, UnrecognisedError):
                outcomes[title] = error
    if len(outcomes) != 1:
        choices = [(hint(sheet=title), f"{len(grid):,} rows") for title, grid in sheets.items()]
        raise NoisyRankError(menu(f"{name}: the workbook has several sheets.", choices))
    (outcome,) = outcomes.values()
    if isinstance(outcome, NoisyRankError):
        raise outcome
    return outcome


def _selected(table: Table, where: Any, later: list[str]) -> tuple[Table, list[Condition]]:
    """Return the rows that meet the conditions, and those that wait for the `later` columns."""
    with prefixed(f"{table.name}: --where"):
        wanted = [] if where is None else conditions(where, table.header + later)
        ready = [condition for condition in wanted if condition.column in table.header]
        if ready:
            kept = meeting(
                ready, lambda name: table.values(table.header.index(name)), table.decimal_mark
            )
            table.notes.append(selection_note(ready, int(kept.sum()), len(table)))
            table = table.take(kept)
    table = without_trials(
        table, [condition.column for condition in ready if condition.sign == "="]
    )
    return table, [condition for condition in wanted if condition not in ready]


def _refuse_errors(table: Table, data: Data) -> None:
    """Refuse an item that is a spreadsheet's error, such as #REF!."""
    for error in filter(SPREADSHEET_ERROR.fullmatch, data.items):
        problem = "is a spreadsheet's error, and no item. Mend the cell"
        if error in table.texts:
            table.refuse(
                table.cells == list(table.texts).index(error),
                list(range(len(table.header))),
                f"{problem}, or leave out its row.",
            )
        raise table.error(f"{error!r} {problem}.")


def _completed(data: Data, options: Options, judges: Table | None, where: Any) -> Data:
    """Return the data with what the options add that is the same for every source."""
    if judges is not None:
        data = joins.with_judge_table(data, judges)
    if isinstance(data, Rankings) and options.unranked:
        data = data.with_unranked(options.unranked)
    if where is not None:
        data = data.filter(where)
    if options.item_table is not None:
        data = joins.with_item_table(
            data, side_table(options.item_table, "item table", options.encoding)
        )
    return data


def _judges(options: Options) -> Table | None:
    source = options.judge_table
    return None if source is None else side_table(source, "judge table", options.encoding)


def amended(data: Data, options: Options) -> Data:
    """Return ready data with the options that still apply to them."""
    options.refuse(set(options.given()) - FOR_READY_DATA, "data that were already read")
    if options.judge:
        judge, *others = data.columns_named(options.judge)
        if others:
            raise NoisyRankError("--judge takes several columns only in a long table.")
        data = replace(data, judge=judge)
    return _completed(data, options, _judges(options), options.where)


def _lone_items(data: Data) -> Sequence[str]:
    """Return a warning of the subsets that hold a single item."""
    if not isinstance(data, Rankings) or data.unranked != "unknown":
        return []
    lone = (data.lengths[data.index] == 1) & (data.counts > 0)
    if not lone.any():
        return []
    return [
        f"Rankings of one item hold no information, as nothing is known about the unranked items: "
        f"{data.counts[lone].sum():,.0f} of {data.n:,}, first in data row "
        f"{data.row_numbers[lone.argmax()] + 1}."
    ]


def read_source(source: PathLike | Any, options: Options) -> Data:
    """Return the data of a file or a frame."""
    if options.layout is not None:
        known = ["preflib", "blt", *layout_names()]
        options = replace(options, layout=choose("--layout", options.layout, known))
    judges = _judges(options)

    def read_grid(grid: Table) -> tuple[Data, Any]:
        if grid.header:
            what = f"{grid.name}, whose columns are named"
            options.refuse(
                ["header_row", "delimiter"] + ([] if name_of(source) else ["sheet"]), what
            )
        joined = [] if judges is None else list(joins.other_columns(judges))
        table, later = _selected(with_header(grid, options.header_row), options.where, joined)
        remaining = options
        if options.design is not None:
            design = side_table(options.design, "design", options.encoding)
            table, remaining = with_design(table, design, options)
        data = (read_questions if options.asked else read_table)(table, remaining)
        _refuse_errors(table, data)
        return data, later or None

    name, parsed = name_of(source), _parse(source, options)
    if isinstance(parsed, dict):
        data, where = _from_sheets(parsed, name, read_grid)
    else:
        data, where = parsed, options.where
    data = _completed(replace(data, source=name), options, judges, where)
    warnings = (*data.warnings, *spelling_warnings(data.items), *_lone_items(data))
    return replace(data, warnings=warnings)
