"""Matches between teams, with a row for each player. Each line-up becomes an item."""

from dataclasses import replace

import numpy as np
import pandas as pd

from noisyrank.data.arrays import Array
from noisyrank.data.cells import is_blank
from noisyrank.data.comparisons import Comparisons
from noisyrank.data.headings import key
from noisyrank.data.rankings import Rankings
from noisyrank.errors import listing
from noisyrank.io.build import build_comparisons
from noisyrank.io.columns import long_columns, results
from noisyrank.io.columns.headings import winner_columns
from noisyrank.io.columns.line_ups import Teams, line_ups
from noisyrank.io.columns.long_keys import names_a_set
from noisyrank.io.columns.names import item_codes, without_missing
from noisyrank.io.columns.outcomes import TIES
from noisyrank.io.columns.roles import Roles
from noisyrank.io.columns.sides import Contestants
from noisyrank.io.doubt import only
from noisyrank.io.gather import gather
from noisyrank.io.options import Options
from noisyrank.io.ragged import padded
from noisyrank.io.registry import TableLayout, register
from noisyrank.io.tables.numbers import numbers
from noisyrank.io.tables.table import Table

_POINTS = (
    dict.fromkeys(["w", "win", "won", "winner", "1", "true", "yes"], 1.0)
    | dict.fromkeys(["l", "loss", "lost", "lose", "loser", "0", "false", "no"], 0.0)
    | dict.fromkeys(["d", "t", "05", *TIES], 0.5)
)
_LEFT_SIDES = {"home", "left", "white"}


def _columns(table: Table, roles: Roles, options: Options) -> dict[str, list[int]]:
    """Return the columns that could play each part, by the option that would name it."""
    free = roles.free(table)
    ranks, scores = long_columns.value_columns(table, free)
    players = table.named({"player", "playername"}) or table.named({"playerid"})
    found = {
        "team": table.named({"team", "teamname"}) or table.named({"teamid", "side"}),
        "item": players or table.named({"item", "name"}),
    }
    answers = {"rank": ranks, "winner": winner_columns(table, free), "score": scores}
    told = [name for name in answers if getattr(options, name)]
    kind = next(iter(told or [name for name in answers if answers[name]]), "score")
    found[kind] = answers[kind]
    found = {name: table.given(options, name) or columns for name, columns in found.items()}
    spent = {column for columns in found.values() for column in columns} | set(players)
    keys = [c for c in free if c not in spent and names_a_set(table.header[c])]
    keys = [c for c in keys if not key(table.header[c]).startswith(("team", "player"))]
    return found | {"judge": roles.judge or [c for c in keys if table.recurs([c])]}


def _claims(table: Table, roles: Roles, options: Options) -> bool:
    """Return whether --team is given, or else players of one team always share their result."""
    if options.team or not table.named({"player", "playername", "playerid"}):
        return bool(options.team)
    if options.item or not all((found := _columns(table, roles, options)).values()):
        return False
    team, _, result, keys = found.values()
    sides = table.n_groups(keys + team)
    several = table.n_groups(keys) < sides < len(table)
    return several and sides == table.n_groups(keys + team + result)


def _points(table: Table, kind: str, column: int, options: Options) -> Array:
    """Return each row's result as a number of which more is better."""
    without_missing(table, [column], options)
    if kind != "winner":
        best = options.best or ("low" if kind == "rank" else "high")
        return numbers(table, column, kind) * (1 if best == "high" else -1)
    points = table.convert(
        column, lambda text: np.nan if is_blank(text) else _POINTS.get(key(text), np.inf), float
    )
    table.refuse(np.isinf(points), column, "is not a win, a loss or a draw.")
    return points


def read_long_teams(table: Table, roles: Roles, options: Options) -> Rankings | Comparisons:
    """Return duels if every match has two teams, and otherwise rankings of the line-ups."""
    found = _columns(table, roles, options)
    kind, keys = list(found)[2], found.pop("judge")
    if options.asked and not found[kind]:
        found[kind] = found["team"]
    if lacking := [name for name, columns in (found | {"judge": keys}).items() if not columns]:
        meanings = {"item": "the player", "judge": "the match", "team": "the team"}
        needs = [f"{meanings.get(name, 'the result')} with --{name}" for name in lacking]
        raise table.error(
            f"name {', and '.join(needs)}; the columns are {listing(table.header, 20)}."
        )
    team, player, result = (only(table, found[name], f"the {name}", name) for name in found)
    named = [*keys, team, player]
    table.refuse(table.cells[:, named] == 0, named, "leaves the match, team or player unknown.")
    again = table.repeated([*keys, player])
    table.refuse(again, player, "plays on both sides of this match, or is listed twice in it.")
    first, side = table.groups([*keys, team])
    points = (
        np.full(len(table), np.nan) if result == team else _points(table, kind, result, options)
    )
    differs = (points != points[first][side]) & ~np.isnan(points[first][side] + points)
    table.refuse(differs, result, "differs from the result of a player of the same team.")
    points = pd.Series(points).groupby(side).max().to_numpy()
    players = table.codes(player)[np.argsort(side, kind="stable")]
    labels = table.strings(team)[first]
    table, teams = table.take(first), Teams()
    names = line_ups(table, padded(table.name, players, np.bincount(side), fill=0), teams)
    table.native.pop(player, None)
    table.spell({player: pd.Series(names)})
    note = (
        f"teams: a line-up of {table.header[player]!r} for each "
        f"{listing(table.headings([*keys, team]))}, with the result in {table.header[result]!r}"
    )
    roles = replace(roles, judge=[], unranked="unknown")
    match = table.groups(keys)[1]
    data: Rankings | Comparisons
    if (np.bincount(match) == 2).all():
        at_left = np.array([key(label) in _LEFT_SIDES for label in labels])
        left, right = (
            np.lexsort((pd.factorize(labels, sort=True)[0], ~at_left, match)).reshape(-1, 2).T
        )
        items, codes = item_codes(table, [player])
        margin = points[left] - points[right]
        varying = [c for c in roles.free(table) if table.n_groups([*keys, c]) > len(left)]
        met = Contestants(items, codes[left, 0], codes[right, 0], [player, team, *varying])
        scored = margin if kind == "score" else None
        outcome = results.Outcome(results.by_margin(margin), [result], margin=scored)
        sided = bool(at_left[left].all())
        data = build_comparisons(table.take(left), roles, options, note, met, outcome, sided=sided)
    else:
        data = gather(table, roles, options, keys, player, -points, [result], note)
    roles.record.name(table, judge=keys, item=player, team=team)
    roles.record.answers, roles.record.sets = [table.header[result]], table.headings(keys)
    return replace(data, teams={item: teams[item] for item in data.items})


register(
    TableLayout(
        ("long",),
        "a row for each player of a team",
        read_long_teams,
        {"team", "item", "rank", "score", "winner", "best"},
        claims=_claims,
    )
)
