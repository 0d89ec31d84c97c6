"""Matches between teams, with a column for each player. Each line-up becomes an item."""

from dataclasses import replace

import pandas as pd

from noisyrank.data.comparisons import Comparisons
from noisyrank.data.headings import key, words
from noisyrank.errors import listing
from noisyrank.io.columns import headings, results
from noisyrank.io.columns.families import numbered_families
from noisyrank.io.columns.line_ups import MARKS, Teams, headed_line_ups, line_ups
from noisyrank.io.columns.names import without_missing
from noisyrank.io.columns.roles import Roles
from noisyrank.io.columns.sides import SIDES, Sides, paired_columns
from noisyrank.io.doubt import as_flag
from noisyrank.io.layouts.pairs import PAIRS, read_between
from noisyrank.io.options import Options
from noisyrank.io.registry import TableLayout, register
from noisyrank.io.tables.table import Table

_TEAM = Sides([], [], "team")
_ENOUGH_MATCHES = 20  # for it to be no accident that only the first two of four ever win


def _score_marks(table: Table, free: list[int]) -> tuple[str, str] | None:
    """Return what tells two columns of scores apart, as 1 and 2 do in score1 and score2."""
    found = paired_columns(table, free, [*SIDES, ("red", "blue")])
    return next((pair.marks for pair in found if results.is_score(pair.stem, _TEAM)), None)


def _given_sides(table: Table, free: list[int], options: Options) -> Sides:
    if not (options.left_team and options.right_team):
        raise table.error("give both --left-team and --right-team.")
    first = table.given(options, "left_team")
    second = table.given(options, "right_team")
    if set(first) & set(second):
        raise table.error("--left-team and --right-team must name different columns.")
    left, right = (
        set.intersection(*(set(words(name)) for name in table.headings(side)))
        for side in (first, second)
    )
    for one, two in MARKS:
        if one in left - right and two in right - left:
            return Sides(first, second, marks=(one, two))
        if two in left - right and one in right - left:
            return Sides(first, second, marks=(two, one))
    return Sides(first, second, marks=_score_marks(table, free) or ("1", "2"))


def _has_two_sides(table: Table, free: list[int], players: list[int]) -> bool:
    """Return whether a result speaks of just two sides: two scores, a scoreline or a winner."""
    sample = table.sample()
    others = [column for column in free if column not in players]
    scores = [column for column in table.named({"score", "result"}) if column in others]
    won = {key(text) for text in sample.distinct(headings.winner_columns(table, others))}
    numbered = won == {"1", "2"} and len(sample) >= _ENOUGH_MATCHES
    named = any(text.startswith("team") for text in won - set(map(key, sample.distinct(players))))
    scored = _score_marks(table, free) or any(results.holds_scorelines(sample, c) for c in scores)
    return bool(scored or numbered or named)


def _numbered_players(table: Table, free: list[int]) -> Sides | None:
    """Return the halves of four numbered players or more, if the result is for two sides."""
    for family in numbered_families(table, free):
        names, size = table.headings(family.columns), len(family.columns)
        if size < 4 or size % 2 or not (headings.speaks_of_things(names[0]) or family.stem == "p"):
            continue
        if _has_two_sides(table, free, family.columns):
            warning = (
                f"There are {size} players but two sides, so {listing(names[: size // 2])} are "
                "read as one team. If the columns take turns between the sides, pass "
                f"{as_flag('left_team', names[::2])} {as_flag('right_team', names[1::2])}."
            )
            if warning not in table.warnings:
                table.warnings.append(warning)
            halves = family.columns[: size // 2], family.columns[size // 2 :]
            return Sides(*halves, marks=_score_marks(table, free) or ("1", "2"))
    return None


def _find_sides(table: Table, roles: Roles, options: Options) -> Sides | None:
    free = roles.free(table)
    if options.left_team or options.right_team:
        return _given_sides(table, free, options)
    if set(options.given()) & {"left", "right", "loser", "columns", "item", "team", "question"}:
        return None
    found = headed_line_ups(table, free)
    if found is None and not options.best_column:
        return _numbered_players(table, free)
    return found


def read_teams(table: Table, roles: Roles, options: Options) -> Comparisons:
    """Return the matches of a table with both teams' players in each row."""
    sides = _find_sides(table, roles, options)
    assert sides is not None
    both, teams = (sides.first, sides.second), Teams()
    without_missing(table, sides.columns, options)
    names = [line_ups(table, table.codes(side), teams, split=len(side) == 1) for side in both]
    for row, match in pd.DataFrame(dict(enumerate(names))).drop_duplicates().iterrows():
        if shared := set(teams[match[0]]) & set(teams[match[1]]):
            raise table.error(f"{min(shared)!r} plays on both sides.", row)
    left, right = map(table.headings, both)
    table.notes.append(f"The teams are {listing(left)} and {listing(right)}.")
    others = [c for c in range(len(table.header)) if c not in sides.columns]
    table = table.select([sides.first[0], sides.second[0], *others])
    table.native = {column: values for column, values in table.native.items() if column > 1}
    table.spell({column: pd.Series(names[column]) for column in (0, 1)})
    table.header[:2] = [f"team {mark}" for mark in sides.marks]
    roles = replace(Roles.find(table, replace(options, missing=None)), record=roles.record)
    data = read_between(table, roles, options, Sides([0], [1], "team", sides.marks))
    roles.record.options = {"left_team": left, "right_team": right}
    return replace(data, teams={item: teams[item] for item in data.items})


register(
    TableLayout(
        ("pairs",),
        "matches between teams",
        read_teams,
        PAIRS.options - {"left", "right", "loser"} | {"left_team", "right_team"},
        claims=_find_sides,
    )
)
