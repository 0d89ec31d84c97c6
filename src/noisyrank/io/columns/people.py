"""The column that says who answered, and the one that says how many did."""

from typing import TypeAlias

import numpy as np

from noisyrank.data.arrays import Array, distinct_rows
from noisyrank.data.headings import VOTES, key, person_rank
from noisyrank.io.tables.numbers import rank_numbers
from noisyrank.io.tables.table import Table

Pairs: TypeAlias = tuple[Array, Array]

_REPEATS = {"n", "times", "wins", "number", "num", "total", "quantity"}


def _numbers_the_pairs(table: Table, column: int, pairs: Pairs) -> bool:
    """Return whether there are several pairs, and a column's value always goes with one."""
    questions = distinct_rows([np.minimum(*pairs), np.maximum(*pairs)])[1]
    first, index = table.groups([column])
    return bool(questions.any()) and len(distinct_rows([index, questions])[0]) == len(first)


def find_judge(table: Table, columns: list[int], pairs: Pairs | None = None) -> int | None:
    """Return the column that says who answered, in a table with one answer in each row.

    A bare "id" does if it recurs, unless it always goes with the same one of the `pairs`.
    """

    def merit(column: int) -> tuple[bool, int | None, int, str]:
        size, heading = table.n_groups([column]), table.header[column]
        return not 1 < size < len(table), person_rank(heading), -size, key(heading)

    filled = [column for column in columns if table.cells[:1000, column].any()]
    if people := [column for column in filled if person_rank(table.header[column]) is not None]:
        return min(people, key=merit)
    for column in set(table.named({"id"})) & set(filled):
        recurs = 1 < table.n_groups([column]) < np.count_nonzero(table.cells[:, column])
        if recurs and not (pairs and _numbers_the_pairs(table, column, pairs)):
            return column
    return None


def speaks_of_repeats(heading: str) -> bool:
    """Return whether a heading could say how many times its row was observed."""
    return key(heading) in _REPEATS or bool(VOTES.fullmatch(key(heading)))


def find_count(table: Table, columns: list[int], used: list[int], *, ballots: bool) -> int | None:
    """Return the column, such as "votes", that says how many gave each row's answer.

    `used` are the columns of the answer, and `columns` the others. Beside `ballots`, a heading that
    speaks of voters is enough unless the rows name theirs. Otherwise it must be the only other
    column, and no answer may come twice.
    """
    found = [column for column in columns if speaks_of_repeats(table.header[column])]
    if len(found) != 1 or any(person_rank(name) is not None for name in table.headings(columns)):
        return None
    (column,) = found
    values = rank_numbers(table, column)
    whole = ((values >= 0) & (values % 1 == 0)).all()
    if ballots and VOTES.fullmatch(key(table.header[column])):
        return column if whole else None
    serial = len(values) > 2 and (np.diff(np.sort(values)) == 1).all()
    tallied = columns == found and table.n_groups(used) == len(table)
    return column if whole and tallied and not serial else None
