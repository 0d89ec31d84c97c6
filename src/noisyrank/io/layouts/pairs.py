"""One comparison per row: a winner and a loser, or two sides and an outcome or a score."""

from __future__ import annotations

import math

import numpy as np

from noisyrank.data.cells import is_blank, number
from noisyrank.data.comparisons import CHANCE_HEADING, FIRST, TIE, Comparisons
from noisyrank.data.headings import key
from noisyrank.errors import listing
from noisyrank.io.build import build_comparisons
from noisyrank.io.columns import outcomes, results
from noisyrank.io.columns.deciding import find_outcome, flag_columns, warn_of_both_bad
from noisyrank.io.columns.headings import WINNERS, speaks_of_things, winner_columns
from noisyrank.io.columns.names import NO_RESPONSE, cells_among, missing_values
from noisyrank.io.columns.roles import Roles
from noisyrank.io.columns.sides import (
    RESULTS,
    SIDES,
    Sides,
    are_contestants,
    choose_sides,
    named_sides,
    paired_columns,
    sides_by_names,
    split_stimulus,
)
from noisyrank.io.doubt import NoOutcomeError, only
from noisyrank.io.options import Options
from noisyrank.io.registry import TableLayout, register
from noisyrank.io.tables.numbers import holds_numbers
from noisyrank.io.tables.table import Table
from noisyrank.io.tidy import TIE_HEADINGS


def side_candidates(table: Table, free: list[int]) -> list[Sides]:
    """Return the matching columns that could hold the two items. Their scores are none."""
    plain = [c for c in free if not outcomes.flag_subject(table.header[c])]
    found = paired_columns(table, plain, SIDES)

    def is_result(pair: Sides) -> bool:
        column = pair.first[0]
        headed = any(results.is_score(pair.stem, other) for other in found if other is not pair)
        headed = headed or results.speaks_of_chances(table.header[column])
        return headed and holds_numbers(table, column)

    return [pair for pair in found if not is_result(pair)] or found


def has_plain_headings(table: Table) -> bool:
    """Return whether the table starts with the columns that we write for comparisons."""
    keys = list(map(key, table.header))
    size = 2 if keys[0] == "winner" else 3
    plain = [["winner", "loser"], ["left", "right", "winner"], ["left", "right", "winnerside"]]
    plain.append(["left", "right", key(CHANCE_HEADING)])
    return keys[:size] in plain and set(keys[:size]).isdisjoint(keys[size:])


def looks_like_pairs(table: Table, roles: Roles) -> bool:
    """Return whether the headings name two contestants and an outcome."""
    free = roles.free(table)
    if paired_columns(table, free, RESULTS):
        return True
    found = side_candidates(table, free)
    if winner_columns(table, free):
        return bool(found) or any("," in table.text(0, c) for c in table.named({"stimulus"}))
    return any(flag_columns(table, free, sides) for sides in found) or has_result(table, roles)


def has_result(table: Table, roles: Roles) -> bool:
    """Return whether two contestants have scores, or another result that its heading calls one."""
    free = roles.free(table)
    return any(
        offer.merit
        for sides in side_candidates(table, free)[:10]
        if are_contestants(table, sides)
        for offer in results.on_offer(table, free, sides)
    )


def names_contestants(table: Table, roles: Roles) -> bool:
    """Return whether some matching columns hold names, or are headed as a winner and a loser."""
    free = roles.free(table)
    found = side_candidates(table, free)
    named = any(are_contestants(table, sides) for sides in found)
    return named or bool(paired_columns(table, free, RESULTS) or table.named({"loser"}))


def has_contestants(table: Table, roles: Roles) -> bool:
    """Return whether two columns surely name who met, whatever else the table holds."""
    free = roles.free(table)
    return bool(sides_by_names(table, free)) or any(
        are_contestants(table, sides)
        and (not sides.stem or speaks_of_things(table.header[sides.first[0]]))
        for sides in side_candidates(table, free)
    )


def lacks_only_a_winner(table: Table, roles: Roles) -> bool:
    """Return whether the headings speak of pairs, though not of all that a pair needs."""
    return bool(side_candidates(table, roles.free(table)) or table.named({"winner", "loser"}))


def _fitting(table: Table, found: list[Sides], winner: int) -> list[Sides]:
    """Return the pairs of columns that the winner column speaks of, by item or by side."""
    if len(found) == 1:
        return found
    sample = table.take(slice(10_000))
    won = sample.codes([winner])
    values = set(map(key, sample.distinct(winner)))
    worded = all(math.isnan(number(text)) for text in sample.distinct(winner))

    def hits(columns: list[int]) -> int:
        if worded and columns[0] in table.native:  # which spares turning numbers into text
            return 0
        return int(((sample.codes(columns) == won) & (won > 0)).sum())

    held = [hits(sides.columns) for sides in found]
    convincing = max(held) > 0.9 * int(np.count_nonzero(won)) or (any(held) and len(values) > 4)
    if convincing and not values <= {"0", "1", "2"}:
        return [sides for sides, own in zip(found, held, strict=True) if own == max(held)]
    headed = [s for s in found if values & set(map(key, table.headings(s.columns)))]
    return headed or [sides for sides in found if values & set(sides.marks)] or found


def _winners_and_losers(table: Table, roles: Roles, options: Options, sides: Sides) -> Comparisons:
    options.refuse(["left_wins", "tie", "best", "grades"], "a table of winners and losers")
    used = sides.columns
    declared = cells_among(table, used, missing_values(options)).any(axis=1)
    outcome = np.full(len(table), FIRST, dtype=np.int8)
    for column in table.named(TIE_HEADINGS):
        words = table.convert(column, lambda text: outcomes.TIES.get(key(text), FIRST), np.int8)
        outcome = np.maximum(outcome, words)
        plain = np.flatnonzero(words == FIRST)
        outcome[plain[outcomes.truths(table.take(plain), column) == 1]] = TIE
        used.append(column)
        table.notes.append(f"Column {table.header[column]!r} marks the ties.")
    for column in set(table.named(WINNERS[2])) - set(used):
        drawn = table.convert(column, lambda text: key(text) in outcomes.TIES, bool)
        table.warn(drawn, f"Column {table.header[column]!r} says tie, but a win was counted")
    winner, loser = sides.first[0], sides.second[0]
    silent = table.cells[:, winner] == 0
    same = np.flatnonzero(sides.meets_itself(table) | (table.cells[:, loser] == 0))
    silent[same] |= table.take(same).convert(winner, is_blank, bool)  # as in NA,NA
    outcome[silent | declared] = NO_RESPONSE
    contestants = sides.contestants(table)
    if odd := [item for item in contestants.items if key(item) in ("tie", "draw", "bothbad")]:
        table.warnings.append(
            f"{listing(odd)} was read as an item. To mark ties, add a column 'tie' with 1 or 0."
        )
    note = "a winner ({!r}) and a loser ({!r}) in each row".format(*table.headings(used))
    margin = results.margin_beside(table, roles.free(table), sides, outcome)
    roles.record.answers = table.headings(used)
    result = results.Outcome(outcome, used[len(sides.columns) :], margin=margin)
    return build_comparisons(table, roles, options, f"pairs: {note}", contestants, result)


def _sides_and_outcome(
    table: Table, roles: Roles, options: Options, sides: Sides, winner: int | None, spent: list[int]
) -> Comparisons:
    scores = table.given(options, "scores")
    if set(scores) & set(sides.columns) if scores else winner in sides.columns:
        raise table.error("the result must be in other columns than --left and --right.")
    try:
        outcome = find_outcome(table, roles.free(table), options, sides, winner)
    except NoOutcomeError:
        if not options.asked:
            raise
        outcome = results.Outcome.unanswered(table)
    if len(outcome.columns) == 1 and not results.holds_scorelines(table, outcome.columns[0]):
        options.refuse(["best"], "a column that names the winner")
    warn_of_both_bad(table, outcome)
    blanks = set(filter(is_blank, missing_values(options)))
    outcome.codes[cells_among(table, sides.columns, blanks).any(axis=1)] = NO_RESPONSE
    first, second = (" + ".join(map(repr, table.headings(s))) for s in (sides.first, sides.second))
    answers = roles.record.answers = table.headings(outcome.columns)
    result = f"the outcome in {listing(answers)}" if answers else "no outcome"
    if not spent:
        roles.record.name(table, left=sides.first, right=sides.second)
    margin = outcome.margin
    if margin is None and outcome.chances is None:
        margin = results.margin_beside(table, roles.free(table), sides, outcome.codes)
    outcome = outcome._replace(columns=outcome.columns + spent, margin=margin)
    note, contestants = f"pairs: {first} against {second}, with {result}", sides.contestants(table)
    return build_comparisons(table, roles, options, note, contestants, outcome, sided=True)


def _holds_winners(table: Table, sides: Sides, winner: list[int]) -> bool:
    sample = table.take(slice(1000))
    held = sample.codes(sides.columns) == sample.codes(winner)
    return bool(held.any(axis=1).mean() > 0.5)


def _winner_column(
    table: Table, free: list[int], options: Options, found: list[Sides]
) -> int | None:
    """Return the column of the winner, or None if there is none, or flags say it better."""
    if options.winner:
        return table.column(options.winner, "--winner")
    winners = winner_columns(table, free)
    flagged = any(flag_columns(table, free, sides) for sides in found)
    if options.scores or not winners or (flagged and not table.named(WINNERS[0])):
        return None
    return only(table, winners, "the winner", "winner")


def read_between(table: Table, roles: Roles, options: Options, sides: Sides) -> Comparisons:
    """Return the comparisons of a table whose two sides are known."""
    if sides.marks in RESULTS and not (options.winner or options.scores):
        return _winners_and_losers(table, roles, options, sides)
    winner = _winner_column(table, roles.free(table), options, [sides])
    return _sides_and_outcome(table, roles, options, sides, winner, [])


def _result_candidates(table: Table, free: list[int], options: Options) -> list[Sides]:
    """Return the pairs of columns that could hold a winner and a loser."""
    if not (options.winner or options.loser):
        return paired_columns(table, free, RESULTS)
    losers = table.given(options, "loser") or table.named({"loser"})
    winner = _winner_column(table, free, options, [])
    if winner is not None and losers:
        return [Sides([winner], losers[:1], marks=RESULTS[0])]
    return [sides for sides in paired_columns(table, free, RESULTS) if sides.first == [winner]]


def find_sides(table: Table, roles: Roles, options: Options) -> list[Sides]:
    """Return the columns that the options, the headings or the cells offer as the two sides."""
    if named := named_sides(table, options):
        return [named]
    scores = table.given(options, "scores")
    free = [column for column in roles.free(table) if column not in scores]
    return side_candidates(table, free) or sides_by_names(table, free)


def read_pairs(table: Table, roles: Roles, options: Options) -> Comparisons:
    """Return the comparisons of a table with one in each row."""
    free = roles.free(table)
    decided: list[Sides] = []  # the columns of a winner and a loser
    if options.left or options.right:
        options.refuse(["loser"], "--left and --right")
    elif options.scores:
        options.refuse(["loser"], "--scores")
    elif has_plain_headings(table) and not (options.winner or options.loser):
        if key(table.header[0]) == "left":
            return _sides_and_outcome(table, roles, options, Sides([0], [1]), 2, [])
        return _winners_and_losers(table, roles, options, Sides([0], [1], marks=RESULTS[0]))
    else:
        decided = _result_candidates(table, free, options)
    if decided:  # sides count only if the winner is one of them; else they are other data
        found = [] if options.loser else side_candidates(table, free)
        found = [sides for sides in found if _holds_winners(table, sides, decided[0].first)]
        if not found:
            return _winners_and_losers(table, roles, options, choose_sides(table, decided))
    else:
        found = [] if options.loser else find_sides(table, roles, options)
    stimulus = [] if found or options.loser else table.named({"stimulus"})[:1]
    if stimulus:
        table, sides = split_stimulus(table, stimulus[0])
        found = [sides]
    if not found:
        raise table.error(
            f"the columns of the pairs are missing: there are only {listing(table.header, 20)}. "
            "Name them with --winner and --loser, or with --left, --right and --winner."
        )
    winner = decided[0].first[0] if decided else _winner_column(table, free, options, found)
    sides = choose_sides(table, found if winner is None else _fitting(table, found, winner))
    return _sides_and_outcome(table, roles, options, sides, winner, stimulus)


_OPTIONS = {"left", "right", "winner", "loser", "scores", "best", "self_pairs"}
PAIRS = register(
    TableLayout(
        ("pairs",), "the layout 'pairs'", read_pairs, _OPTIONS | {"left_wins", "tie", "grades"}
    )
)
