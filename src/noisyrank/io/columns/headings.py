"""What a heading says about its column: an item, a place, a question, or the respondent."""

import re

from noisyrank.data.headings import key, person_rank, vocabulary, words
from noisyrank.io.columns.people import speaks_of_repeats
from noisyrank.io.tables.numbers import PLACE_WORDS, ordinal, rank_of
from noisyrank.io.tables.table import Table

_ROW_NAMES = vocabulary("id ballot ranking response row index case trial")
WINNERS = [  # the most telling headings first
    vocabulary("winner winnerside"),
    vocabulary("choice chosen selected selection preferred preference won win better"),
    vocabulary("response answer outcome result vote label judgment judgement"),
]
_BACKGROUND = vocabulary(
    "age gender sex group condition wave round session year month day date time timestamp "
    "duration progress finished status precinct ward district region batch block cohort class "
    "grade version order weight wt n votes total"
)
_SCORES = vocabulary("score scores points pts rating ratings rate stars")
_ITEM_WORDS = vocabulary("item option candidate alternative object product sample")
_BOOKKEEPING = re.compile(
    r"overvot|undervot|exhausted|spoil(ed|t)|(duplicate|skipped|invalid|repeated)(rank|choice)"
    r"|^(n|num|number|numberof|max|last|total)(ranks?|ranked|rankings)$|^ranksused$"
)
_NAMED_THINGS = _ITEM_WORDS | vocabulary(
    "name model player team condition stimulus stim system image method constraint contestant "
    "alt variety brand concept attribute statement shown club fighter"
)
_PLACE_WITHIN = re.compile(r"(.*?(?:choice|rank|preference|place))\W*(\d{1,3})\b(.*)", re.I | re.S)
_BRACKETED = re.compile(r"(.*?)\s*\[(.+)\]", re.S)
_PREFIXED = re.compile(r"(.+?)(?: - |: |_|\.)(.+)", re.S)
_RANK_AFTER = re.compile(r"(.+?)[\s_.-]+\(?(rank(?:ing)?)\)?", re.S | re.I)
_RANK_BEFORE = re.compile(r"(rank(?:ing)?)(?: of)?\s+(.+)", re.S | re.I)
_NUMBERED = re.compile(r"(.*?)[\s_.#-]*(\d{1,5})", re.S)
_NEUTRAL = re.compile(r"(|v|x|c|q|col|column|var|field)\d+")


def is_identifier(heading: str) -> bool:
    """Return whether a column says who answered, or merely numbers the rows."""
    parts = words(heading)
    if heading in ("", "#") or parts[-1:] == ["id"] or key(heading) in ("nr", "number"):
        return True
    if parts[-1:] in (["no"], ["nr"], ["number"], ["num"]):
        parts.pop()
    return "".join(parts).removesuffix("id") in _ROW_NAMES or person_rank(heading) is not None


def is_background(heading: str) -> bool:
    """Return whether a column probably describes the respondent. An item could be so named too."""
    return bool(_BACKGROUND.intersection(words(heading)[:1])) or speaks_of_repeats(heading)


def is_bookkeeping(heading: str) -> bool:
    """Return whether a column records something about the ranks, as overvote_rank does."""
    return bool(_BOOKKEEPING.search(key(heading)))


def speaks_of_scores(heading: str) -> bool:
    """Return whether a heading says that its numbers are points or ratings, not ranks."""
    return bool(_SCORES.intersection(words(heading))) and not speaks_of_order(heading)


def speaks_of_order(heading: str) -> bool:
    """Return whether a heading says that its column holds a ranking."""
    worded = re.search(r"rank|order|ballot|preference|priorit|^votes?$", key(heading))
    return bool(worded) and "allthatapply" not in key(heading)


def speaks_of_items(heading: str) -> bool:
    """Return whether a heading calls its column an item, as "candidate 2" does."""
    parts = words(heading)
    return bool(_ITEM_WORDS.intersection(parts)) and not PLACE_WORDS.intersection(parts)


def speaks_of_things(heading: str) -> bool:
    """Return whether a heading calls its cells the things compared, as "team 2" does."""
    return bool(_NAMED_THINGS.intersection(words(heading))) and not speaks_of_places(heading)


def speaks_of_places(heading: str) -> bool:
    """Return whether a heading has a word for a place in a ranking. A number alone is none."""
    return bool(PLACE_WORDS.intersection(words(heading)) - {"no", "nr", "number"})


def is_neutral(heading: str) -> bool:
    """Return whether a heading is only a number that a program gave, as V1 and Q1[2] are."""
    return bool(_NEUTRAL.fullmatch(key(heading)))


def numbered(text: str) -> tuple[str, int] | None:
    """Split "choice 3-1" into "choice 3" and 1."""
    found = _NUMBERED.fullmatch(text)
    if not found and (within := _PLACE_WITHIN.fullmatch(text)):  # as in "Mayor Choice 1 (10)"
        return within[1] + re.sub(r"[\d()]", "", within[3]).rstrip(), int(within[2])
    return (found[1], int(found[2])) if found else None


def place_number(label: str) -> int | None:
    """Return the place that a label could stand for, such as 2 for "2nd choice" or "Q1_2"."""
    if (rank := rank_of(label)) % 1 == 0:
        return int(rank)
    parts = numbered(label)
    return ordinal(label) or (parts[1] if parts else None)


def is_surely_place(label: str) -> bool:
    """Return whether a label names a place. "Rank 1" and "choice 1" could name item 1 instead."""
    parts = words(label)
    plain = rank_of(label) % 1 == 0
    return plain and bool(ordinal(label) or {"place", "position", "pos", "preference"} & set(parts))


def is_maybe_place(label: str) -> bool:
    """Return whether a label is a place, or a bare number that could be one."""
    if rank_of(label) % 1 == 0 or is_neutral(label):
        return True
    return numbered(label) is not None and bool(PLACE_WORDS.intersection(words(label)))


def _by_brackets(heading: str) -> tuple[str, str] | None:
    found = _BRACKETED.fullmatch(heading)
    return (found[1] or "[]", found[2].strip()) if found else None


def _by_rank_word(heading: str) -> tuple[str, str] | None:
    if found := _RANK_AFTER.fullmatch(heading):
        return found[2].lower(), found[1]
    found = _RANK_BEFORE.fullmatch(heading)
    return (found[1].lower(), found[2]) if found and not found[2].isdigit() else None


def _by_prefix(heading: str) -> tuple[str, str] | None:
    found = _PREFIXED.fullmatch(heading)
    if not found:
        return None
    prefix, label = found[1].strip(), found[2].strip()
    is_question = re.fullmatch(r"q\d+[a-z]?", key(prefix)) or speaks_of_order(prefix)
    is_question = is_question or speaks_of_scores(prefix) or prefix.endswith("?")
    return (prefix, label) if is_question else None


def question_parts(table: Table, column: int) -> tuple[str, str]:
    """Return the question that a column belongs to, or "", and its label within the question."""
    if column in table.labels:
        question, label = table.labels[column]
        return question, label if question else table.header[column]
    heading = table.header[column]
    return _by_brackets(heading) or _by_prefix(heading) or _by_rank_word(heading) or ("", heading)


def winner_columns(table: Table, free: list[int]) -> list[int]:
    """Return the columns with the most telling of the usual headings for a winner."""
    for keys in WINNERS:
        if found := [column for column in table.named(keys) if column in free]:
            return found
    return []
