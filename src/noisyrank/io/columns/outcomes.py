"""Who won each row: a winner given as an item, as a side, as a code or as a flag."""

import itertools
import math
import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from noisyrank.data.arrays import Array
from noisyrank.data.cells import as_text, is_blank, number
from noisyrank.data.comparisons import BOTH_BAD, FIRST, SECOND, TIE
from noisyrank.data.headings import key, words
from noisyrank.data.selection import split_names
from noisyrank.io.columns.names import NO_RESPONSE, UNKNOWN, check_values, named_items
from noisyrank.io.columns.sides import Contestants, Sides
from noisyrank.io.doubt import doubt, hint, menu
from noisyrank.io.options import Options
from noisyrank.io.tables.table import Table

TIES = dict.fromkeys(
    ["tie", "ties", "tied", "draw", "draws", "equal", "same", "bothgood", "nopreference"], TIE
) | dict.fromkeys(["tiebothbad", "bothbad", "botharebad"], BOTH_BAD)
_TRUTHS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}
_WON = {"selected", "chosen", "won", "wins", "win", "preferred", "better", "chose", "winner"}
_KIND_OF_TIE = re.compile(r"(tie|draw)\s*[(\[:_-]", re.I)  # as in "tie (inconsistent)"
_SIGNS = re.compile(r"([<>=+~≈≫≪≻≺←→]|^[-−]+|[-−]+$)")
_WIN_CODES, _TIE_CODES = {"w", "win", "won", "yes"}, {"d", "x", "t"}
_WORD_CODES = _WIN_CODES | _TIE_CODES | {"l", "loss", "lost", "lose", "no"}


def spelling(text: str) -> str:
    """Return a value in one spelling: 1.0 is 1, and "Model A" is modela. A>B keeps its sign."""
    if not math.isnan(value := number(text)):
        return as_text(value)
    parts = _SIGNS.split(text.strip())  # every other one is a sign
    return "".join(part if at % 2 else key(part) for at, part in enumerate(parts)) or text


def flag_subject(heading: str) -> str:
    """Return whose win a heading such as is_A_selected or winner_model_b records, or ""."""
    parts = words(heading)
    return "".join(w for w in parts if w not in _WON and w != "is") if _WON & set(parts) else ""


def side_words(table: Table, sides: Sides, items: Collection[str] = ()) -> dict[str, int]:
    """Return the words that name a side: the headings, and the usual ones that name no item."""
    one, two = sides.marks
    usual = [("left", "right"), ("first", "second")]
    if (one, two) in [*usual, ("1", "2")]:
        usual.append(("a", "b"))
    if one in ("left", "home"):
        usual.append((one[0], two[0]))
    names = {item.casefold() for item in items}
    pairs = [pair for pair in usual if names.isdisjoint(pair)]
    pairs += [(one, two), (key(table.header[sides.first[0]]), key(table.header[sides.second[0]]))]
    named = {word: side for pair in pairs for word, side in zip(pair, (FIRST, SECOND), strict=True)}
    if one in ("home", "white"):
        named |= {f"{word}win": side for word, side in named.items()}
        named |= {} if "d" in names else {"d": TIE}
    return {word: side for word, side in named.items() if not word.isdigit() and word != "?"}


def side_meant(table: Table, heading: str, sides: Sides) -> int | None:
    """Return the outcome that a column marks with 1, if its heading names one."""
    named = side_words(table, sides) | dict(zip(sides.marks, (FIRST, SECOND), strict=True)) | TIES
    return named.get(flag_subject(heading) or "!")


def truths(table: Table, column: int) -> Array:
    """Return a column of 1 and 0, true and false, or yes and no, with -1 for no answer."""
    values = table.convert(
        column,
        lambda text: -1 if is_blank(text) else _TRUTHS.get(spelling(text), UNKNOWN),
        np.int8,
    )
    table.refuse(values == UNKNOWN, column, "is not 1 or 0, true or false, or yes or no.")
    return values


def from_flags(table: Table, flags: dict[int, int]) -> Array:
    """Return the outcomes of columns that each hold 1 where their outcome happened."""
    marked = np.column_stack([truths(table, column) for column in flags])
    if (several := (marked == 1).sum(axis=1) > 1).any():
        raise table.error("more than one outcome is marked.", several.argmax())
    outcome = np.array(list(flags.values()), dtype=np.int8)[marked.argmax(axis=1)]
    unnamed = {FIRST, SECOND} - set(flags.values())
    unmarked = unnamed.pop() if unnamed else NO_RESPONSE
    otherwise = np.where(marked.min(axis=1) < 0, NO_RESPONSE, unmarked)
    return np.where(marked.max(axis=1) == 1, outcome, otherwise).astype(np.int8)


def _as_items(table: Table, column: int, contestants: Contestants) -> Array:
    """Return the outcomes if the column holds items."""
    winner = named_items(table, column, contestants.items)
    outcome = np.full(len(table), UNKNOWN, dtype=np.int8)
    outcome[winner == contestants.second] = SECOND
    outcome[winner == contestants.first] = FIRST
    return outcome


def _coding(table: Table, column: int, left_wins: str, taken: Array) -> dict[str, int]:
    """Return the two codes, given the one for the first side."""
    left = spelling(left_wins)
    codes = pd.Series(table.codes(column)[~taken]).value_counts(sort=True).index
    others = [value for value in dict.fromkeys(map(spelling, table.texts[codes])) if value != left]
    if len(others) > 1:
        problem = (
            f"{hint(left_wins=left_wins)} needs one other value, for the right side, but there are "
            f"{others[0]!r} and {others[1]!r}."
        )
        ties = others[::-1] if len(others) == 2 else []
        raise table.error(
            menu(problem, [(hint(tie=code), "this value means a tie") for code in ties]),
            table.convert(column, lambda text: spelling(text) == others[1], bool).argmax(),
            column,
        )
    return {left: FIRST} | dict.fromkeys(others, SECOND)


def _decode(table: Table, column: int, meanings: dict[str, int]) -> Array:
    def meaning(text: str) -> int:
        otherwise = NO_RESPONSE if is_blank(text) else TIE if _KIND_OF_TIE.match(text) else UNKNOWN
        return meanings.get(spelling(text), otherwise)

    return table.convert(column, meaning, np.int8)


def _codings(values: set[str], items: list[str]) -> list[dict[str, str]]:
    """Return the options that could decode a column with these values, if they are codes."""
    ties = sorted(values & _TIE_CODES)
    if values <= {"0", "1", "2", "-1", "true", "false"} and 0 < len(values) <= 2:
        other = {"0" if values == {"1"} else "1"} if len(values) == 1 else set()
        return [{"left_wins": code} for code in sorted(values | other)]
    if len(values) > 3 or len(ties) > 1 or not values.isdisjoint(map(spelling, items)):
        return []
    if values <= _WORD_CODES | {"1", "2"}:
        wins = sorted(values & (_WIN_CODES | {"1"}))
        return [{"left_wins": code} | ({"tie": ties[0]} if ties else {}) for code in wins]
    if len(values) < 3 or any(math.isnan(number(value)) for value in values):
        return []
    orders = itertools.permutations(sorted(values, key=number))
    return [{"left_wins": left, "tie": tie} for left, _, tie in orders]


def _from_codes(
    table: Table, column: int, sides: Sides, items: list[str], ties: dict[str, int]
) -> Array | None:
    """Return the outcomes if the column holds codes such as 1 and 2; stop if they are unclear."""
    decided = _decode(table, column, ties) == UNKNOWN
    values = set(map(spelling, table.take(decided).distinct(column)))
    if values == {"1", "2"} and sides.marks == ("1", "2"):
        table.notes.append("The value 1 means that the first won, and 2 the second.")
        return _decode(table, column, ties | {"1": FIRST, "2": SECOND})
    row = int(decided.argmax())
    shown = spelling(table.text(row, column))

    def meaning(coding: dict[str, str]) -> str:
        side = sides.first if shown == coding["left_wins"] else sides.second
        result = f"{table.text(row, side[0])!r} wins in {table.where(row)}"
        return f"{table.where(row)} is a tie" if shown == coding.get("tie") else result

    if codings := _codings(values, items):
        problem = f"column {table.header[column]!r} does not say which side its values mean."
        raise doubt(table, problem, [(hint(**coding), meaning(coding)) for coding in codings])
    return None


def by_side_words(
    table: Table, column: int, sides: Sides, items: Collection[str], ties: dict[str, int] = TIES
) -> Array:
    """Return the outcomes if the column holds sides, and UNKNOWN for any other cell."""
    return _decode(table, column, side_words(table, sides, items) | ties)


def by_item_names(
    table: Table, column: int, contestants: Contestants, ties: dict[str, int]
) -> Array:
    """Return the outcomes if the column holds the winning item, and UNKNOWN for any other cell."""
    named = _as_items(table, column, contestants)
    return np.where(named == UNKNOWN, _decode(table, column, ties), named)


def from_winner(
    table: Table, column: int, sides: Sides, contestants: Contestants, options: Options
) -> Array:
    """Return the outcomes of a column that holds the winning item, or the winning side."""
    items, first, second = contestants.items, contestants.first, contestants.second
    codes = split_names(options.tie, table.distinct(column)) if options.tie else []
    check_values(table, options, "tie", [column], spelling)
    given = dict.fromkeys(map(spelling, codes), TIE)
    ties = TIES | {"0.5": TIE, "a=b": TIE, "=": TIE} | given
    neutral = _decode(table, column, ties)
    if (left_wins := options.left_wins) is not None:
        if spelling(left_wins) in given:
            raise table.error("--left-wins and --tie must be different values.")
        if not (spelling(left_wins) in ("0", "1") and len(table.distinct(column)) == 1):
            check_values(table, options, "left_wins", [column], spelling)
        table.notes.append(f"The value {left_wins} means that the first won.")
        return _decode(table, column, ties | _coding(table, column, left_wins, neutral != UNKNOWN))
    by_side = by_side_words(table, column, sides, items, TIES | given)
    if key(table.header[column]) == "winnerside":
        table.refuse(by_side == UNKNOWN, column, "is not left, right, tie or both_bad.")
        return by_side
    named = _as_items(table, column, contestants)
    by_item = np.where(named == UNKNOWN, neutral, named)
    item_errors, side_errors = np.sum(by_item == UNKNOWN), np.sum(by_side == UNKNOWN)
    if item_errors and side_errors:
        coded = _from_codes(table, column, sides, items, ties)
        if coded is not None:
            return coded
    outcome = by_item if item_errors <= side_errors else by_side
    if (unknown := outcome == UNKNOWN).any():
        row = int(unknown.argmax())
        pair = " nor ".join(repr(items[c[row]] if c[row] >= 0 else "") for c in (first, second))
        expected = f"neither {pair}" if outcome is by_item else "not one of the two sides"
        table.refuse(
            unknown,
            column,
            f"is {expected}, nor 'tie' or 'both_bad'. Correct it, or pass it to --tie if it means "
            "a tie, or to --missing if it means no response.",
        )
    if not side_errors:
        table.warn(
            (named >= 0) & (by_side >= 0) & (named != by_side),
            "The winner names both an item and an outcome, and was read as the "
            + ("item (head the column winner_side for sides)" if outcome is by_item else "outcome"),
        )
    return outcome
