"""Teams: which columns hold each side's players, and the item that names a line-up."""

import re
from collections import defaultdict
from typing import TypeAlias

import numpy as np

from noisyrank.data.arrays import Array, distinct_rows
from noisyrank.data.cells import is_blank
from noisyrank.data.headings import vocabulary, words
from noisyrank.data.name_rows import in_name_order
from noisyrank.io.columns.names import repeats_a_name
from noisyrank.io.columns.sides import RESULTS, SIDES, Sides
from noisyrank.io.tables.numbers import holds_numbers
from noisyrank.io.tables.table import Table

Teams: TypeAlias = dict[str, tuple[str, ...]]

MARKS = [*SIDES, ("red", "blue"), *RESULTS, ("w", "l")]
_TEAM_WORDS = vocabulary("team t side pair")
_PLAYER_WORDS = vocabulary("player p partner member")
_TELLING_MARKS = vocabulary("left home white red winner winning")
_FEW_ROWS = 10  # in which the same names need not come again
_BETWEEN_PLAYERS = re.compile(r"\s*[+&/,;|]\s*")


def _players(table: Table, pairs: dict[tuple[str, ...], list[int]]) -> list[list[int]]:
    """Return the largest group of matching columns that hold the same kind of names."""

    def kind(rest: tuple[str, ...]) -> list[str]:
        return [word for word in rest if not word.isdecimal() and word not in ("a", "b")]

    def is_numbered(rest: tuple[str, ...]) -> bool:
        return "player" in rest and set(kind(rest)) <= {"player", "id", *_TEAM_WORDS}

    named = {rest: pair for rest, pair in pairs.items() if not holds_numbers(table, pair[0])}
    named = named or {rest: pair for rest, pair in pairs.items() if is_numbered(rest)}
    names = {rest: set(table.distinct(pair)) for rest, pair in named.items()}

    def is_vouched(rest: tuple[str, ...]) -> bool:
        return len(table) < _FEW_ROWS or not _PLAYER_WORDS.isdisjoint(rest)

    def alike(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
        shared = len(names[one] & names[other])
        if kind(one) == kind(other) and (shared or is_vouched(one)):
            return True
        return 2 * shared >= max(len(names[one]), len(names[other]), 1)

    def changes_sides(rest: tuple[str, ...]) -> bool:
        left, right = map(table.distinct, named[rest])
        return is_vouched(rest) or not set(left).isdisjoint(right)

    leaders = filter(changes_sides, sorted(named))
    groups = [[named[other] for other in named if alike(one, other)] for one in leaders]
    groups = [g for g in groups if repeats_a_name(table, [c for p in g for c in p]) <= 0.5]
    return max(groups, key=len, default=[])


def headed_line_ups(table: Table, columns: list[int]) -> Sides | None:
    """Return the players' columns, if headings such as team1_player2 divide them in two sides."""
    headings = {tuple(words(table.header[column])): column for column in columns}
    pairs: dict[tuple[bool, tuple[str, str]], dict] = defaultdict(dict)
    for heading, column in headings.items():
        for at, word in enumerate(heading):
            before, after = heading[:at], heading[at + 1 :]
            of_team = not _TEAM_WORDS.isdisjoint(before[-1:])
            of_players = not (before or _PLAYER_WORDS.isdisjoint(after))
            of_players |= word == "a" and not _PLAYER_WORDS.isdisjoint(heading)
            of_players |= word in ("a", "w") and not before and "".join(after).isdecimal()
            if of_team or of_players or word in _TELLING_MARKS:
                for marks in MARKS:
                    if word == marks[0] and (other := (*before, marks[1], *after)) in headings:
                        pairs[not of_team, marks][before + after] = [column, headings[other]]
    for (_, marks), matching in sorted(pairs.items()):
        if len(matching) > 1 and len(found := _players(table.sample(500), matching)) > 1:
            first, second = map(list, zip(*found, strict=True))
            return Sides(first, second, marks=RESULTS[0] if marks[0] == "w" else marks)
    return None


def line_ups(table: Table, cells: Array, teams: Teams, *, split: bool = False) -> Array:
    """Return the name of the line-up in each row of some cells, and add its players to `teams`.

    With `split`, one cell lists them all, as in "Ann & Bob".
    """
    first, index = distinct_rows(cells)
    names = []
    for row in first:
        texts = list(table.texts[cells[row]])
        texts = _BETWEEN_PLAYERS.split(texts[0]) if split else texts
        listed = [text for text in texts if not is_blank(text)]
        players = tuple(in_name_order(listed))
        if len(players) < len(listed):
            raise table.error("a player is listed twice in one team.", row)
        names.append(" + ".join(players))
        if teams.setdefault(names[-1], players) != players:
            raise table.error(f"two different line-ups would both be called {names[-1]!r}.", row)
    return np.array(names, dtype=object)[index]
