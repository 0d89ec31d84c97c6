"""Which columns of a long table say that two rows belong to the same ranking."""

import functools
import itertools
import re
from collections.abc import Callable, Iterator

import numpy as np

from noisyrank.data.arrays import Array
from noisyrank.data.headings import key, vocabulary, words
from noisyrank.errors import listing
from noisyrank.io.columns.headings import is_background, is_identifier
from noisyrank.io.doubt import doubt, hint
from noisyrank.io.tables.table import Table

_EVENTS = {"race", "event", "contest", "match", "game", "query", "list", "set", "task"}
_SETS = _EVENTS | vocabulary(
    "chid qid question block round screen situation scenario obs observation individual resp"
)
_QUESTIONS = _SETS - {"individual", "resp"} | vocabulary("prompt trial q scene year session wave")
_NUMBERING = re.compile("(id|no|nr|num|number)$")
_FEW_COLUMNS = 8  # among more, only a column with a usual heading is tried with a second one


def is_key(table: Table, columns: list[int], item: int) -> bool:
    """Return whether these columns make rankings of several items with none twice."""
    return table.n_groups(columns) < len(table) == table.n_groups([*columns, item])


def are_alike(table: Table, columns: list[int]) -> bool:
    """Return whether some columns name the same things, as ids and names do."""
    return table.n_groups(columns) == min(table.n_groups([column]) for column in columns)


def _choices(table: Table, keys: list[list[int]]) -> list[tuple[str, str]]:
    return [
        (hint(judge=table.headings(columns)), f"{table.n_groups(columns):,} rankings")
        for columns in keys
    ]


def _may_identify(table: Table, column: int, item: int) -> bool:
    """Return whether a column is headed like a judge or an event, and numbers no rows or items."""
    heading = table.header[column]
    giver = words(heading)[:1] == ["from"]
    if not (is_identifier(heading) or giver or key(heading).removesuffix("id") in _EVENTS):
        return False
    size = table.n_groups([column])
    return size == 1 or (size < len(table) and not key(heading).startswith(key(table.header[item])))


def names_a_set(heading: str) -> bool:
    """Return whether a heading is usual for who answered, or for which question."""
    parts = [word for word in words(heading) if word not in ("no", "nr", "num", "number")]
    last = parts[-1] if parts else ""
    return is_identifier(heading) or last in _SETS or last.removesuffix("id") in _SETS


def names_a_question(heading: str) -> bool:
    """Return whether a heading is usual for which question, task or event a row belongs to."""
    return key(heading) in _QUESTIONS or _NUMBERING.sub("", key(heading)) in _QUESTIONS


def is_discrete(table: Table, column: int) -> bool:
    """Return whether a column could label rows: it is no DataFrame's column of measurements."""
    return column not in table.native or not (table.native[column][:100] % 0.5 > 0).any()


class Sets:
    """The search for columns that divide a table into sets with one marked row each."""

    def __init__(self, table: Table, given: list[int], others: list[int]) -> None:
        self._table, self._given = table, given
        self._others = [column for column in others if is_discrete(table, column)]
        self._groups = functools.lru_cache(256)(lambda keys: table.groups(list(keys)))

    def _trials(self, marked: Array) -> Iterator[list[tuple[int, ...]]]:
        """Yield the keys to try, the likeliest kinds first."""
        named = [c for c in self._others if names_a_set(self._table.header[c])]
        rest = [c for c in self._others if c not in named and marked.sum() > 1]
        if self._given:
            yield [tuple(self._given)]
            yield from ([(*self._given, c) for c in columns] for columns in (named, rest))
            return
        yield from (list(itertools.combinations(named, size)) for size in (1, 2))
        yield [(column,) for column in rest]
        yield [tuple(sorted(pair)) for pair in itertools.product(named, rest)]
        yield list(itertools.combinations(rest, 2)) if len(rest) <= _FEW_COLUMNS else []
        yield [()]

    def _shares(self, keys: tuple[int, ...], marked: Array) -> tuple[float, float]:
        """Return the shares of the sets that have one marked row, and that have several."""
        first, index = self._groups(keys)
        marks = np.bincount(index[marked], minlength=len(first))
        if len(first) > 0.8 * len(index):  # nearly every row would be a set by itself
            return 0, 1
        return float(np.mean(marks == 1)), float(np.mean(marks > 1))

    def around(
        self, marked: Array, least: float, credible: Callable[[list[int]], bool] = lambda _: True
    ) -> list[int] | None:
        """Return credible keys under which at least this share of the sets have one marked row."""
        best = 0.0
        found: list[tuple[int, ...]] = []
        for trials in self._trials(marked):
            clean = False
            for keys in trials:
                single, several = self._shares(keys, marked)
                if single >= max(least, best) and several <= 0.1 and credible(list(keys)):
                    if single > best:
                        best, found = single, []
                    found.append(keys)
                    clean = clean or not several
            if clean:
                break
        rivals = [
            k for k in found if not np.array_equal(self._groups(k)[1], self._groups(found[0])[1])
        ]
        if rivals:
            choices = _choices(self._table, [list(keys) for keys in [found[0], *rivals]])
            raise doubt(self._table, "several columns could identify a set.", choices)
        return list(found[0]) if found else None


def _guess(table: Table, others: list[int], item: int, ranks: Array | None) -> list[int]:
    """Return the one column that identifies the rankings, or the likeliest if none does."""
    named = [column for column in others if _may_identify(table, column, item)]
    valid = [c for c in named or others if is_key(table, [c], item)]
    if valid and are_alike(table, valid):
        return valid[:1]
    if valid:
        problem = "several columns could identify a ranking."
        raise doubt(table, problem, _choices(table, [[column] for column in valid]))
    if not named and len(others) != 1:
        if ranks is not None and (keys := Sets(table, [], others).around(ranks == 1, 0.9)):
            return keys
        problem = "no column says whose ranking a row is in. Name it with --judge; the columns are "
        raise doubt(table, f"{problem}{listing(table.header, 20)}.", [])
    return (named or others)[:1]


def _separates_ties(table: Table, columns: list[int], ranks: Array) -> bool:
    """Return whether, grouped by these columns, every ranking has exactly one rank of 1."""
    first, index = table.groups(columns)
    return bool((np.bincount(index[ranks == 1], minlength=len(first)) == 1).all())


def key_columns(
    table: Table, given: list[int], others: list[int], item: int, ranks: Array | None
) -> list[int]:
    """Return the columns that identify a ranking, or stop if a judge seems to have made several."""
    keys = given or _guess(table, others, item, ranks)
    wider = [[*keys, column] for column in others if column not in keys]
    if table.recurs([*keys, item]):
        size = table.n_groups(keys)
        wider = [c for c in wider if is_key(table, c, item) and table.n_groups(c) >= 1.1 * size]
        added = table.headings(columns[-1] for columns in wider)
        alike = len({table.groups(columns)[1].tobytes() for columns in wider}) == 1
        for columns, name in zip(wider, added, strict=True):
            if alike and (names_a_set(name) or names_a_question(name) or is_background(name)):
                return columns
        if wider:
            row = table.repeated([*keys, item]).argmax()
            problem = (
                f"{table.where(row)} repeats a judge and an item, so one column does not "
                "identify a ranking."
            )
            raise doubt(table, problem, _choices(table, wider))
    elif not given and ranks is not None and not _separates_ties(table, keys, ranks):
        wider = [c for c in wider if is_key(table, c, item) and _separates_ties(table, c, ranks)]
        if wider:
            problem = "a judge has several items in first place, which could be ties or rankings."
            raise doubt(table, problem, _choices(table, [*wider, keys]))
    return keys
