"""The columns that mean the same in every layout: count, weight, judge, and the metadata."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from noisyrank.data.arrays import Array
from noisyrank.data.cells import typed
from noisyrank.data.headings import key, words
from noisyrank.data.rankings import TASKS, UNRANKED
from noisyrank.errors import listing
from noisyrank.io.columns.names import check_missing
from noisyrank.io.columns.people import Pairs, find_count, find_judge, speaks_of_repeats
from noisyrank.io.doubt import as_flag, only
from noisyrank.io.options import Options
from noisyrank.io.record import Record
from noisyrank.io.tables.numbers import amounts, holds_numbers
from noisyrank.io.tables.table import Table
from noisyrank.io.tidy import COUNT_HEADINGS, FURTHER_HEADINGS

_AMOUNT_WORDS = {"weight", "weights", "count", "counts", "wt", "wgt"}


def _amount_column(table: Table, name: str | None, flag: str, usual: set[str]) -> list[int]:
    if name is None:
        return table.named(usual)
    if name.casefold() == "none" and not table.named({"none"}):
        return []
    return [table.column(name, flag)]


def _setting(table: Table, heading: str, allowed: Collection[str]) -> tuple[list[int], str | None]:
    """Return the column in which a tidy table records a setting, and its one value."""
    for column in table.named({heading}):
        values = table.distinct(column)
        if len(values) == 1 and key(values[0]) in map(key, allowed):
            return [column], max(allowed, key=lambda a: (a == values[0], key(a) == key(values[0])))
    return [], None


def distinct_headings(table: Table, columns: list[int]) -> dict[str, int]:
    """Return some columns by name, with a number where the heading is empty or comes again."""
    names: dict[str, int] = {}
    for column in columns:
        name = table.header[column] or f"column {column + 1}"
        names[name if name not in names else f"{name} (column {column + 1})"] = column
    return names


def typed_frame(table: Table, columns: list[int]) -> pd.DataFrame:
    """Return some columns by name, each as numbers if it can be."""
    names = distinct_headings(table, columns).items()
    values = {name: typed(table.values(column), table.decimal_mark) for name, column in names}
    return pd.DataFrame(values, index=range(len(table)), copy=False)


@dataclass
class Roles:
    """The columns that hold no part of a ranking or a pair."""

    count: int | None = None
    weight: int | None = None
    judge: list[int] = field(default_factory=list)
    settings: list[int] = field(default_factory=list)
    unranked: str | None = None
    declined: bool = False  # the user has said which columns are amounts, or that none is
    task: str | None = None
    anonymous: bool = False  # the user has said that no column is the judge
    further: dict[str, int] = field(default_factory=dict)  # what a tidy table adds, by its heading
    record: Record = field(default_factory=Record)

    @classmethod
    def find(cls, table: Table, options: Options) -> Roles:
        """Return the columns that the options name, or that have the usual headings."""
        check_missing(table, options)
        counts = _amount_column(table, options.count, "--count", COUNT_HEADINGS)
        weights = _amount_column(table, options.weight, "--weight", {"samplingweight"})
        claimed = table.given(options, "columns")
        if options.count is None:
            counts = [c for c in counts if c not in weights and c not in claimed]
        elif options.weight is None:
            weights = [c for c in weights if c not in counts]
        if counts and counts == weights:
            raise table.error("--count and --weight name the same column. Choose one.")
        meaning_column, meaning = _setting(table, "unranked", UNRANKED)
        task_column, task = _setting(table, "rankingtask", TASKS)
        judge_column, judge = _setting(table, "judgecolumn", table.header)
        anonymous = isinstance(options.judge, str) and options.judge.casefold() == "none"
        judges = None if anonymous else options.judge or judge
        return cls(
            count=only(table, counts, "the counts", "count") if counts else None,
            weight=only(table, weights, "the weights", "weight") if weights else None,
            judge=table.columns(judges, "--judge") if judges else [],
            settings=meaning_column + task_column + judge_column,
            task=task,
            unranked=meaning,
            declined=bool(options.count or options.weight),
            anonymous=anonymous,
            further={name: c for name in FURTHER_HEADINGS for c in table.named({key(name)})},
        )

    @property
    def hidden(self) -> list[int]:
        """The columns that are no part of the metadata."""
        columns = (self.count, self.weight, *self.settings, *self.further.values())
        return [column for column in columns if column is not None]

    def free(self, table: Table) -> list[int]:
        """Return the columns that a layout may use."""
        taken = {*self.hidden, *self.judge}
        return [column for column in range(len(table.header)) if column not in taken]

    def amounts(self, table: Table, what: str) -> Array | None:
        """Return each row's "count" or "weight", if a column holds them."""
        column = self.count if what == "count" else self.weight
        if column is None:
            return None
        values = amounts(table, column, what)
        table.refuse(np.isnan(values), column, f"is not a {what}. Fill it in, or remove the row.")
        return values

    def others(self, table: Table, used: Collection[int]) -> list[int]:
        """Return the columns of the metadata, given those that hold the answers."""
        spent = {*used, *self.hidden} - {*self.judge}
        return [column for column in range(len(table.header)) if column not in spent]

    def with_count(self, table: Table, used: Collection[int], *, ballots: bool) -> Roles:
        """Return the roles with a column such as "votes" as the count, if it surely is."""
        if self.declined or self.count is not None or self.judge:
            return self
        count = find_count(table, self.others(table, used), list(used), ballots=ballots)
        return replace(self, count=count)

    def fields(
        self, table: Table, used: Collection[int], items: list[str], pairs: Pairs | None = None
    ) -> dict[str, Any]:
        """Return the counts, weights, metadata and judge of the rows, for a constructor.

        `pairs` are the two items of each row, if it is a comparison.
        """
        if len(self.judge) > 1:
            raise table.error("--judge takes several columns only in a long table.")
        others = self.others(table, used)
        names = distinct_headings(table, others)
        metadata = {name: table.values(column) for name, column in names.items()}
        for role, what in [(self.count, "counts"), (self.weight, "sampling weights")]:
            if role is not None:
                table.notes.append(f"Column {table.header[role]!r} gives the {what}.")
        if not self.declined:
            self._warn_of_unused_amounts(table, others, items)
        judge = next((name for name, column in names.items() if column in self.judge), None)
        found = None if self.judge or self.anonymous else find_judge(table, others, pairs)
        if found is not None:
            judge = next(name for name, column in names.items() if column == found)
            table.notes.append(f"Column {judge!r} says who answered.")
            if (blank := table.cells[:, found] == 0).any():
                table.warn(blank, f"Each row with no {judge!r} counts as another judge's")
                labels = table.strings(found)
                labels[blank] = [f"unnamed, {table.where(row)}" for row in np.flatnonzero(blank)]
                metadata[judge] = pd.Series(labels, dtype=object)
        if rest := [name for name, column in names.items() if column != found]:
            table.notes.append(f"Other columns: {listing(rest, 6)}.")
        return {
            "counts": self.amounts(table, "count"),
            "weights": self.amounts(table, "weight"),
            "metadata": pd.DataFrame(metadata, index=range(len(table)), copy=False),
            "judge": judge,
            "id_columns": tuple(
                n for n, c in names.items() if c in table.ids and not table.recurs([c])
            ),
        }

    def _warn_of_unused_amounts(self, table: Table, columns: list[int], items: list[str]) -> None:
        for column in columns:
            name = table.header[column]
            last = "".join(words(name)[-1:])
            if not (speaks_of_repeats(name) or last in _AMOUNT_WORDS) or column in self.judge:
                continue
            of_an_item = last != key(name) and last in map(key, items)  # as in price.weight
            if not of_an_item and holds_numbers(table, column):
                table.warnings.append(
                    f"Column {name!r} was not used. Pass {as_flag('count', name)} if it counts "
                    f"repeats, {as_flag('weight', name)} if it holds sampling weights, or "
                    "--weight none if neither."
                )
