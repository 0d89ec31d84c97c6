"""A set of items in each row, with the one chosen or with the best and the worst.

These are MaxDiff surveys, tricot trials, and choices with a column for each alternative.
"""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from noisyrank.data.arrays import Array
from noisyrank.data.headings import key, person_rank, words
from noisyrank.data.name_rows import in_name_order
from noisyrank.data.rankings import TASKS, Rankings
from noisyrank.errors import listing
from noisyrank.io.build import build_rankings
from noisyrank.io.columns import headings
from noisyrank.io.columns.answers import answer_columns, answer_options
from noisyrank.io.columns.availability import absent_cells
from noisyrank.io.columns.families import (
    ColumnFamily,
    family_of,
    numbered_families,
    suffixed_families,
    understood,
)
from noisyrank.io.columns.long_columns import marks_in
from noisyrank.io.columns.names import (
    UNKNOWN,
    renumbering,
    repeats_a_name,
    repeats_in_rows,
    without_missing,
)
from noisyrank.io.columns.roles import Roles
from noisyrank.io.doubt import columns_hint, doubt, hint
from noisyrank.io.options import Options
from noisyrank.io.registry import TableLayout, register
from noisyrank.io.tables.numbers import holds_numbers
from noisyrank.io.tables.table import Table


@dataclass(frozen=True)
class SetColumns:
    """One set in each row. Without answers, the family's own cells mark the best and the worst."""

    family: ColumnFamily
    answers: list[int]


def _merit(sample: Table, family: ColumnFamily, answers: list[int], told: bool) -> tuple | None:
    """Return how well a family fits as the items that some answers choose among, if it does."""
    size, heading = len(family.columns), sample.header[family.columns[0]]
    if size < 3 - (told or len(answers) > 1) or set(answers) & set(family.columns):
        return None
    items, codes = family.shown(sample)
    names = np.array([family.by_name(sample, column, items, codes) for column in answers])
    places = np.array([family.by_position(sample, column) for column in answers])
    numeric, things = holds_numbers(sample, family.columns[0]), headings.speaks_of_things(heading)
    named = understood(names) > 0.5 and (len(items) > size or not numeric)
    placed = understood(places) > 0.5 and (things and len(items) > size if numeric else True)
    if not told:
        worded = headings.speaks_of_places(heading) or headings.speaks_of_order(heading)
        varied = names[0].max() > 0 and len(sample.distinct(answers[0])) > 1
        named &= things or (varied and (not worded or family.stem == "choice"))
        placed &= things or (len(answers) > 1 and not worded)
    if not (named or placed) or repeats_a_name(sample, family.columns) > 0.1:
        return None
    own = set(family.stem.split())  # set2_item goes with set2_best, and not with set1_best
    asked = set(words(sample.header[answers[0]]))
    kinship = sum(word.isdigit() for word in own & asked) - sum(map(str.isdigit, own - asked))
    return kinship, named, things, not numeric


def _listed(
    table: Table, free: list[int], answers: list[int], options: Options
) -> SetColumns | None:
    """Return the task of some answers whose items stand in the same row."""
    if listed := table.given(options, "columns"):
        return SetColumns(family_of(table, listed), answers)
    sample, told = table.sample(200), bool(options.best_column or options.layout)
    without_missing(sample, free, options)
    families = numbered_families(table, free)
    merits = [_merit(sample, family, answers, told) for family in families]
    best = max(filter(None, merits), default=None)
    found = [f for f, merit in zip(families, merits, strict=True) if best and merit == best]
    if len(found) > 1:
        choices = [
            (
                columns_hint(table, f.columns, **answer_options(table, answers)),
                f"starts {table.text(0, f.columns[0])[:40]!r}",
            )
            for f in found
        ]
        raise doubt(table, "several groups of columns could hold the items shown.", choices)
    return SetColumns(found[0], answers) if found else None


def _described(table: Table, free: list[int], options: Options) -> list[SetColumns]:
    """Return the choices among alternatives that only headings name, as price.bus does."""
    sample, headed = table.sample(200), answer_columns(table, free, options)
    turned = suffixed_families(table, free, reverse=True)
    worded = suffixed_families(table, free) + [f for f in turned if not f.stem.isdecimal()]
    least = 2 if options.layout or options.best_column else 3
    counted = [f for f in numbered_families(table, free) if len(f.columns) >= least]
    counted = [f for f in counted if holds_numbers(table, f.columns[0])]
    counted = [replace(f, marks=[mark.upper() for mark in f.marks]) for f in counted]
    others = [] if options.best_column or options.winner else [[column] for column in free[:100]]
    for answers in headed + others:
        values = set(map(key, sample.distinct(answers)))
        for family in sorted(worded + counted, key=lambda family: -len(family.columns)):
            fits = False
            if family in counted:  # a single series of numbers could as well be ratings
                alike = [other for other in counted if other.marks == family.marks]
                fits = answers in headed and len(answers) == 1 and (len(alike) > 1 or least == 2)
                fits = fits and understood(family.by_position(sample, answers[0])) > 0.9
            if family in worded and not fits:
                fits = len(values & set(map(key, family.marks))) > max(len(values) / 2, 1)
                if min(map(len, family.marks)) == 1:  # variety_b holds an item, and is none
                    names = not holds_numbers(table, family.columns[0])
                    fits &= answers in headed and not (
                        names and headings.speaks_of_things(family.stem)
                    )
            if fits and set(answers).isdisjoint(family.columns):
                return [SetColumns(replace(family, headed=True), answers)]
    return []


def _marked(table: Table, free: list[int]) -> list[SetColumns]:
    """Return the questions with a column per item, in which 1 marks the best and -1 the worst."""
    sample, groups = table.sample(200), defaultdict[str, dict[int, str]](dict)
    for column in free:
        marks = marks_in(sample, column)
        name, label = headings.question_parts(table, column)
        if not np.isinf(marks).any() and (name or not np.isnan(marks).all()):
            groups[name][column] = label
    found = []
    for name, labels in groups.items():
        marks = marks_in(sample, list(labels))
        marks = marks[(np.abs(marks) == 1).any(axis=1)]
        whole = ((marks == 1).sum(axis=1) == 1) & ((marks == -1).sum(axis=1) == 1)
        if len(labels) > 2 and whole.sum() > 0.8 * len(marks) and (name or 0 in marks):
            family = ColumnFamily(name, list(labels), list(labels.values()), headed=True)
            found.append(SetColumns(family, []))
    return found


def find_tasks(table: Table, roles: Roles, options: Options, *, guess: bool) -> list[SetColumns]:
    """Return the sets in each row. `guess` looks for those whose items only headings name."""
    free = roles.free(table)
    if guess:
        return _described(table, free, options) or _marked(table, free)
    tasks = [
        _listed(table, free, answers, options) for answers in answer_columns(table, free, options)
    ]
    found = [task for task in tasks if task]
    if len({tuple(task.family.columns) for task in found}) < len(found):
        choices = [(hint(**answer_options(table, task.answers)), "") for task in found]
        raise doubt(table, "there are several questions about the same items.", choices)
    return found


def _positions(table: Table, task: SetColumns, items: list[str], codes: Array) -> Array:
    """Return which of its row's columns each answer picks, by the item's name or by position."""
    family, answers = task.family, task.answers
    found = places = np.column_stack([family.by_position(table, column) for column in answers])
    places[(places >= 0) & (np.take_along_axis(codes, places.clip(0), axis=1) < 0)] = UNKNOWN
    if not family.headed:
        names = np.column_stack([family.by_name(table, column, items, codes) for column in answers])
        found = names if np.sum(names == UNKNOWN) <= np.sum(places == UNKNOWN) else places
        if found is names and UNKNOWN not in places:
            table.warn(
                (names != places).any(axis=1),
                "The answers could name items or positions, and were read as items",
            )
    problem = (
        "is not one of the row's items, nor its position. Correct it, or pass it to --missing if "
        "it means no answer."
    )
    table.refuse(found == UNKNOWN, answers, problem)
    return found


def _ranked(table: Table, task: SetColumns, options: Options) -> tuple[list[str], Array, Array]:
    """Return a task's items, each row's codes, and their levels, all 0 if it has no answer."""
    family = task.family
    without_missing(table, family.columns + task.answers, options)
    items, codes = family.shown(table)
    if (twice := repeats_in_rows(codes).any(axis=1)).any():
        raise table.error("an item is shown twice in this set.", twice.argmax())
    if task.answers:
        picked = _positions(table, task, items, codes)[:, :, None] == np.arange(codes.shape[1])
        marks = picked[:, 0].astype(float) - picked[:, 1:].sum(axis=1)
    else:
        marks = marks_in(table, family.columns)
        table.refuse(np.isinf(marks), family.columns, "is not a mark for best, worst or neither.")
        if 0 in marks:
            codes[np.isnan(marks)] = -1
    ends = (1,) if len(task.answers) == 1 else (1, -1)
    codes[absent_cells(table, family.marks, np.abs(marks) == 1, options)] = -1
    marks[~np.all([(marks == end).sum(axis=1) == 1 for end in ends], axis=0)] = 0
    return items, codes, -np.nan_to_num(marks)


def _stacked(table: Table, roles: Roles, times: int) -> tuple[Table, Roles]:
    """Return each row once for each of its sets, with a judge to say whose they are."""
    free = roles.free(table)
    people = [c for c in free if person_rank(table.header[c]) is not None]
    people += [c for c in free if headings.is_identifier(table.header[c])]
    judge = roles.judge or [c for c in people if table.cells[:, c].all()][:1]
    if not judge:
        judge = [len(table.header)]
        table = table.with_columns({"respondent row": np.arange(len(table)) + 1})
    table.notes.append(f"Each row holds {times} sets of one judge, {table.header[judge[0]]!r}.")
    return table.take(np.repeat(np.arange(len(table)), times)), replace(roles, judge=judge)


def read_sets(table: Table, roles: Roles, options: Options, tasks: list[SetColumns]) -> Rankings:
    """Return the choices of a table with one or more sets in each row."""
    parts = [_ranked(table, task, options) for task in tasks]
    items = in_name_order(name for names, _, _ in parts for name in names)
    shape = len(table), len(tasks), max(len(task.family.columns) for task in tasks)
    codes: Array = np.full(shape, -1, dtype=np.int32)
    levels: Array = np.zeros(shape)
    for at, (names, own, marks) in enumerate(parts):
        renumbered = renumbering(names, items)
        codes[:, at, : own.shape[1]], levels[:, at, : own.shape[1]] = renumbered[own], marks
    first = tasks[0]
    kind = "choice" if len(first.answers) == 1 else "best-worst"
    shown = first.family.marks if first.family.headed else table.headings(first.family.columns)
    answers = listing(table.headings(first.answers)) or "their own columns"
    note = f"{kind}: a set of {listing(shown, 6)} in each row, with the answer in {answers}"
    used = [c for task in tasks for c in task.answers]
    used += [c for t in tasks if not (t.family.headed and t.answers) for c in t.family.columns]
    if len(tasks) > 1:
        table, roles = _stacked(table, roles, len(tasks))
    elif not first.family.headed:
        roles.record.name(table, columns=first.family.columns)
        roles.record.options |= {} if options.winner else answer_options(table, first.answers)
        roles.record.answers = table.headings(first.answers)
    codes, levels = codes.reshape(len(table), -1), levels.reshape(len(table), -1)
    roles, answered = replace(roles, task=kind), np.asarray(levels.any(axis=1))
    return build_rankings(
        table, roles, options, used, note, items, codes, levels, answered=answered
    )


_OPTIONS = {"best_column", "worst_column", "winner", "columns", "available"}
SETS = register(TableLayout(TASKS, "a set of items in each row", read_sets, _OPTIONS))
