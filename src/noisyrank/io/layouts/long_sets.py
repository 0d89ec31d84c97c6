"""Choices in a long table: a row for each alternative shown, with the best and worst marked."""

import functools
from dataclasses import dataclass, replace

import numpy as np

from noisyrank.data.arrays import Array
from noisyrank.data.rankings import TASKS, Rankings
from noisyrank.errors import listing
from noisyrank.io.columns import long_columns
from noisyrank.io.columns.answers import answer_columns, answer_options
from noisyrank.io.columns.availability import speaks_of_availability
from noisyrank.io.columns.long_keys import Sets, names_a_set
from noisyrank.io.columns.names import without_missing
from noisyrank.io.columns.roles import Roles
from noisyrank.io.doubt import doubt, hint
from noisyrank.io.gather import gather
from noisyrank.io.options import Options
from noisyrank.io.registry import TableLayout, register
from noisyrank.io.tables.numbers import holds_numbers, rank_numbers
from noisyrank.io.tables.table import Table

_LEAST_SETS = 5  # fewer are no evidence for a column that no heading speaks for
_SURELY_SETS, _MAYBE_SETS = 0.3, 0.9  # the share that must be answered, by what the headings say


@dataclass(frozen=True)
class Marked:
    """The columns that mark the answers, each row's mark, and the columns that identify a set."""

    columns: list[int]
    marks: Array  # 1 for best, -1 for worst, 0 for neither and NaN for not shown
    keys: list[int]


def _marks(table: Table, columns: list[int], items: list[int], options: Options) -> Array | None:
    """Return the marks of one column, or of a best and a worst, which may also repeat the item."""
    parts = []
    for column in columns:
        if long_columns.holds_only_marks(table, column) or options.missing:
            trial = table.trial() if options.missing else table
            without_missing(trial, [column], options)
            marks = long_columns.marks_in(trial, column)
            if np.isinf(marks).mean() <= 0.02:
                parts.append(marks if (marks == 0).any() else np.nan_to_num(marks, posinf=np.inf))
                continue
        head = table.take(slice(500))
        answers = set(head.distinct(column))
        naming = [c for c in items if c != column and len(answers & set(head.distinct(c))) > 1]
        naming = [c for c in naming if len(answers - set(head.distinct(c))) <= 1]
        if not naming or len(answers) < 2 + holds_numbers(table, column):
            return None
        same = [table.codes(c) == table.codes(column) for c in naming]
        parts.append(max(same, key=np.sum).astype(float))
    if len(parts) == 1:
        return parts[0]
    faults = np.isinf(parts).any(axis=0)
    return np.where(faults, np.inf, np.where(faults, 0, parts[0]) - np.abs(parts[1]))


def _credible(table: Table, options: Options, others: list[int], keys: list[int]) -> bool:
    """Return whether enough speaks for some keys, as one mark in each set can be a coincidence.

    Two of these must hold: usual headings, a column of items, and more than a few sets.
    """
    rest = [column for column in others if column not in keys]
    items = options.item or long_columns.items_within(table, keys, rest)
    if not keys:
        return bool(options.item or long_columns.headed_items(table, rest))
    headed = bool(options.judge) or any(names_a_set(table.header[column]) for column in keys)
    return headed + bool(items) + (table.n_groups(keys) >= _LEAST_SETS) >= 2


def _key_candidates(table: Table, columns: list[int]) -> list[int]:
    """Return the columns that are not headed as items, ranks or scores."""
    ranks, scores = long_columns.value_columns(table, columns)
    spent = {*ranks, *scores, *long_columns.headed_items(table, columns)}
    return [column for column in columns if column not in spent]


def _headed(table: Table, roles: Roles, options: Options, told: bool) -> list[Marked]:
    free = roles.free(table)
    ranks, scores = long_columns.value_columns(table, free)
    trials = answer_columns(table, free, options) or [[column] for column in scores]
    trials = [table.given(options, "score")] if options.score else trials
    if not trials:
        return []
    headed = long_columns.headed_items(table, free)
    numbered = long_columns.numbered_alternatives(table, free)
    items = headed + numbered
    items += [column for column in free[:100] if not holds_numbers(table, column)]
    items = table.given(options, "item") or items
    least = _SURELY_SETS if told or headed or numbered or options.item else _MAYBE_SETS
    least = np.finfo(float).tiny if told and roles.judge else least
    found = []
    for columns in trials:
        if (marks := _marks(table, columns, items, options)) is None:
            continue
        if ranks and not told and _come_first(table, ranks[0], marks == 1):
            continue
        others = [column for column in free if column not in columns]
        credible = functools.partial(_credible, table, options, others)
        sets = Sets(table, roles.judge, _key_candidates(table, others))
        keys = sets.around(marks == 1, least) if told else sets.around(marks == 1, least, credible)
        if keys is not None:
            found.append(Marked(columns, marks, keys))
    return found


def _come_first(table: Table, column: int, marked: Array) -> bool:
    """Return whether the marked rows have the position 1, so that positions are the result."""
    return not marked.any() or bool(np.mean(rank_numbers(table, column)[marked] == 1) >= 0.9)


def _unheaded(table: Table, roles: Roles, options: Options) -> list[Marked]:
    free, found = roles.free(table)[:100], []
    flags = [column for column in free if long_columns.holds_only_marks(table, column)]
    others = [column for column in free if column not in flags]
    sets = Sets(table, roles.judge, _key_candidates(table, others))
    for column in flags:
        if speaks_of_availability(table.header[column], options):
            continue
        marks = _marks(table, [column], [], options)
        if marks is None or (marks == 1).sum() < _LEAST_SETS:
            continue
        if keys := sets.around(
            marks == 1, 0.95, functools.partial(_credible, table, options, others)
        ):
            items = long_columns.items_within(table, keys, [c for c in others if c not in keys])
            if not any(long_columns.follows_the_item(table, item, marks) for item in items):
                found.append(Marked([column], marks, keys))
    return found


def find_marks(table: Table, roles: Roles, options: Options, *, guess: bool) -> Marked | None:
    """Return the answers, if a column marks one row of each set. `guess` asks for no heading."""
    told = bool(options.best_column or options.winner or options.score)
    if options.best or options.rank or options.columns or (guess and told):
        return None
    free = roles.free(table)
    ranks = table.headings(long_columns.value_columns(table, free)[0])
    if ranks and not told and (guess or not all(map(long_columns.may_be_presentation, ranks))):
        return None  # the ranks say more
    found = _unheaded(table, roles, options) if guess else _headed(table, roles, options, told)
    if not found:
        return None
    choices = [(hint(**answer_options(table, m.columns)), "it marks the answer") for m in found]
    if guess:
        scores = table.headings(long_columns.value_columns(table, free)[1])
        choices += [(hint(score=name), "this is the result") for name in scores]
    if len(choices) > 1:
        raise doubt(table, "several columns could hold the answers.", choices)
    return found[0]


def read_long_sets(table: Table, roles: Roles, options: Options, found: Marked) -> Rankings:
    """Return the choices of a table with a row for each alternative."""
    marks, keys, column = found.marks, found.keys, found.columns[0]
    problem = (
        "is not a mark such as 1 or 0. Correct it, or pass it to --missing if it means unseen."
    )
    table.refuse(np.isinf(marks), column, problem)
    task = "best-worst" if (marks == -1).any() else "choice"
    first, index = table.groups(keys)
    answered = np.ones(len(first), dtype=bool)
    for end in (1, -1) if task == "best-worst" else (1,):
        times = np.bincount(index[marks == end], minlength=len(first))[index]
        problem = "is one of several such marks in its set. Correct that, or add to --judge."
        table.refuse(
            (times > 1) & (marks == end), found.columns[-1] if end < 0 else column, problem
        )
        answered &= times[first] == 1
    others = [c for c in roles.free(table) if c not in keys + found.columns]
    given = table.given(options, "item")
    item = given[0] if given else long_columns.item_within(table, keys, others)
    if item is not None:
        table.refuse(table.cells[:, item] == 0, item, "names no item.")
    table.warn(np.isnan(marks) & answered[index], "Items with no mark count as not shown")
    shown = "the rows" if item is None else repr(table.header[item])
    note = (
        f"{task}: a set of {shown} for each {listing(table.headings(keys)) or 'table'}, with the "
        f"answer marked in {listing(table.headings(found.columns))}"
    )
    roles = replace(roles, task=task, judge=roles.judge[:1])
    roles.record.options |= (
        {} if options.score or options.winner else answer_options(table, found.columns)
    )
    refused = (marks == 0) & (table.cells[:, column] > 0)
    unmarked = (np.bincount(index, ~refused) == 0) & (task == "choice")
    values = np.where(answered[index], -marks, 0)
    return gather(
        table, roles, options, keys, item, values, found.columns, note,
        answered=answered, unmarked=unmarked,
    )  # fmt: skip


_OPTIONS = {"best_column", "worst_column", "winner", "item", "score", "available", "unmarked"}
LONG_SETS = register(TableLayout(TASKS, "a row for each alternative", read_long_sets, _OPTIONS))
