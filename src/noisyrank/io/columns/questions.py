"""Finding the ranking questions among the columns of a table that has one row per ranking."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from noisyrank.data.cells import is_blank
from noisyrank.data.headings import key, words
from noisyrank.errors import listing
from noisyrank.io.columns import headings
from noisyrank.io.columns.answers import end_columns
from noisyrank.io.columns.families import suffixed_families
from noisyrank.io.columns.item_columns import (
    holds_marks,
    item_columns,
    looks_like_ratings,
    rank_values,
    strict_share,
)
from noisyrank.io.columns.long_columns import mark
from noisyrank.io.columns.long_keys import is_discrete
from noisyrank.io.columns.names import repeats_a_name, without_missing
from noisyrank.io.columns.orderings import ordering_evidence
from noisyrank.io.columns.roles import Roles
from noisyrank.io.doubt import UnrecognisedError, doubt, hint, menu
from noisyrank.io.options import Options
from noisyrank.io.tables.numbers import ordinal, rank_of
from noisyrank.io.tables.table import Table

_GLANCE = 300  # rows that are enough to choose between layouts


@dataclass(frozen=True)
class RankingQuestion:
    """Columns that may hold one ranking per row."""

    name: str
    columns: list[int]
    labels: list[str]
    kind: str  # what the cells hold: "numbers", "names" or "orderings"
    likely: bool = True  # if not, it is read only when the user asks for it
    guessed: bool = False  # no heading says that these columns belong together

    @property
    def unworded(self) -> bool:
        """Whether these are numbers that no heading calls ranks. x1 and x2 may be features."""
        neutral = all(map(headings.is_neutral, self.labels)) and not self.labels[0].isdigit()
        return self.guessed or (self.kind == "numbers" and neutral)


def _kind(sample: Table, columns: list[int]) -> str | None:
    """Return what most cells of these columns hold, or None if they are all empty."""
    filled = sample.convert(columns, lambda text: not is_blank(text), bool).sum()
    ranks = sample.convert(columns, lambda text: not np.isnan(rank_of(text)), bool).sum()
    if not filled:
        return None
    # One column with ranks and a mark of its own for "unranked" must not pass for metadata.
    marks = [t for t in sample.distinct(columns) if np.isnan(rank_of(t)) and not is_blank(t)]
    marked = ranks > 0 and len(marks) == len(columns) == 1
    return "numbers" if 2 * ranks >= filled or marked else "names"


def _share_names(sample: Table, columns: list[int]) -> bool:
    """Return whether the same names turn up in several columns, and seldom twice in a row."""
    each = sum(len(sample.distinct(column)) for column in columns)
    return len(sample.distinct(columns)) < each and repeats_a_name(sample, columns) <= 0.5


def _grouped(sample: Table, name: str, labels: dict[int, str]) -> RankingQuestion | None:
    """Return the question of columns that share a heading, if they could hold a ranking."""
    columns, kind = list(labels), _kind(sample, list(labels))
    places = [headings.place_number(label) for label in labels.values()]
    if len(columns) < 2 or kind is None:
        return None
    if kind == "numbers":
        as_places = all(map(headings.is_maybe_place, labels.values()))
        likely = as_places or not (
            headings.speaks_of_scores(name)
            or looks_like_ratings(rank_values(sample, columns))
            or holds_marks(sample, columns)
        )
    elif None in places or {mark(text) for text in sample.distinct(columns)} == {1, -1}:
        return None
    else:
        worded = any(headings.PLACE_WORDS.intersection(words(text)) for text in labels.values())
        worded = (
            worded
            or all(map(headings.is_surely_place, labels.values()))
            or headings.speaks_of_order(name)
        )
        likely = worded or _share_names(sample, columns)
    return RankingQuestion(name, columns, list(labels.values()), kind, likely)


def _place_stem(heading: str) -> str | None:
    """Return what the headings of one question's places have in common."""
    if rank_of(heading) % 1 == 0:
        return ""
    if ordinal(heading):
        return " ".join(w for w in words(heading) if w.isalpha() and len(w) > 2 and not ordinal(w))
    parts = headings.numbered(heading)
    return parts[0].casefold() if parts else None


def _ungrouped(sample: Table, columns: list[int]) -> list[RankingQuestion]:
    """Return the questions among columns whose headings name none."""
    found, stems = [], defaultdict[str, dict[int, str]](dict)
    kinds = {column: _kind(sample, [column]) for column in columns}
    for column in columns:
        heading = sample.header[column]
        evidence = ordering_evidence(sample, column) if kinds[column] == "names" else None
        if evidence is not None:
            found.append(RankingQuestion(heading, [column], [heading], "orderings", evidence))
        elif (stem := _place_stem(heading)) is not None and not sample.labels:
            stems[stem][column] = heading
    for stem, labels in stems.items():
        as_places = all(map(headings.is_maybe_place, labels.values()))
        if as_places or _kind(sample, list(labels)) == "names":
            question = _grouped(sample, stem or "places", labels)
            found += [question] if question else []
    taken = {column for question in found for column in question.columns}
    numeric = [
        c for c in columns if c not in taken and kinds[c] != "names" and c not in sample.labels
    ]
    items, likely = item_columns(sample, numeric)
    if np.count_nonzero(sample.cells[:, items].any(axis=0)) > 1:
        found.append(
            RankingQuestion("items", items, sample.headings(items), "numbers", likely, True)
        )
    return found


def _rejoined(
    sample: Table, free: list[int], found: list[RankingQuestion]
) -> list[RankingQuestion]:
    """Undo the grouping of items that merely look alike, as "Tea [hot]" and "Tea [iced]" do."""
    numeric = [question for question in found if question.kind == "numbers"]
    if sample.labels or all(question.guessed for question in numeric):
        return found
    items, likely = item_columns(sample, [c for c in free if _kind(sample, [c]) != "names"])
    parts = [question for question in numeric if set(question.columns) <= set(items)]
    if not (likely and parts):
        return found
    apart = max(strict_share(rank_values(sample, question.columns)) for question in parts)
    if strict_share(rank_values(sample, items)) <= max(apart, 0.5):
        return found
    whole = RankingQuestion("items", items, sample.headings(items), "numbers", guessed=True)
    return [whole, *(question for question in found if question not in parts)]


def _parallel(sample: Table, free: list[int]) -> dict[int, tuple[str, str]]:
    """Return the question and item of columns such as ch.Xbox, where own.Xbox shows the item."""
    alike = defaultdict(list)
    for family in suffixed_families(sample, free):
        alike[frozenset(family.marks)].append(family)
    return {
        column: (family.stem, mark)
        for families in alike.values()
        if len(families) > 1
        and any(
            strict_share(rank_values(sample, f.columns)) > 0.5
            and not holds_marks(sample, f.columns)
            for f in families
        )
        for family in families
        for column, mark in zip(family.columns, family.marks, strict=True)
    }


def _parts(sample: Table, free: list[int]) -> dict[int, tuple[str, str]]:
    """Return the question that each column belongs to, or "", and its label there."""
    parts = {column: headings.question_parts(sample, column) for column in free}
    return parts | _parallel(sample, [column for column in free if not parts[column][0]])


def find_questions(sample: Table, free: list[int]) -> list[RankingQuestion]:
    """Return every set of columns that could hold a ranking, from left to right."""
    groups: dict[str, tuple[str, dict[int, str]]] = {}
    books = [column for column in free if headings.is_bookkeeping(sample.header[column])]
    free = [column for column in free if column not in books]
    for column, (name, label) in _parts(sample, free).items():
        groups.setdefault(name.casefold(), (name, {}))[1][column] = label
    loose = list(groups.pop("", ("", {}))[1])
    found = []
    for name, labels in groups.values():
        if question := _grouped(sample, name, labels):
            found.append(question)
        else:
            loose += labels
    found = _rejoined(sample, free, found + _ungrouped(sample, sorted(loose)))
    return sorted(found, key=lambda question: question.columns[0])


def has_clear_question(table: Table, roles: Roles) -> bool:
    """Return whether some columns hold a ranking in each row beyond reasonable doubt."""
    sample = table.sample(_GLANCE)
    free = [column for column in roles.free(table) if is_discrete(table, column)]
    return any(
        question.likely
        and (question.kind != "numbers" or len(question.columns) > 2)
        and (not question.unworded or strict_share(rank_values(sample, question.columns)) > 0.9)
        for question in find_questions(sample, free)
    )


def has_readable_question(table: Table, roles: Roles, options: Options) -> bool:
    """Return whether a ranking in each row is a good enough guess to look for no other."""
    sample = table.sample(_GLANCE)
    free = [column for column in roles.free(table) if is_discrete(table, column)]
    without_missing(sample, free, options)

    def readable(question: RankingQuestion) -> bool:
        size = len(question.columns)
        if question.kind != "numbers":
            return size != 2 or not all(map(headings.speaks_of_things, question.labels))
        values = sample.convert(question.columns, rank_of, float)
        if end_columns(table, question.columns):  # the positions of the best and the worst
            return size > 2 and strict_share(values) > 0.9
        if not question.unworded:
            return True
        ranks = not ((values < 1) | (values > size)).any()
        return ranks and (size > 2 or strict_share(values) > 0.9)

    return any(q.likely and readable(q) for q in find_questions(sample, free))


def _given(sample: Table, columns: list[int]) -> RankingQuestion:
    parts = _parts(sample, list(range(len(sample.header))))
    names, labels = zip(*(parts[column] for column in columns), strict=True)
    together = len({name.casefold() for name in names}) == 1
    kind = "orderings" if len(columns) == 1 else _kind(sample, columns) or "names"
    return RankingQuestion(
        "", columns, list(labels) if together else sample.headings(columns), kind
    )


def _choices(table: Table, questions: list[RankingQuestion]) -> list[tuple[str, str]]:
    def flags(question: RankingQuestion) -> str:
        code = question.name.partition(": ")[0] if table.labels else question.name
        return hint(question=code[:60])

    return [
        (
            flags(question),
            f"an ordering in one cell, such as {table.distinct(question.columns)[0][:50]!r}"
            if question.kind == "orderings"
            else f"{len(question.columns)} columns: {listing(question.labels, 3)}",
        )
        for question in questions
    ]


def _asked(table: Table, found: list[RankingQuestion], wanted: str) -> RankingQuestion:
    """Return the question that the user means, by its name, its code or part of its wording."""
    text = wanted.strip().casefold()
    tests = [
        lambda name: name == text,
        lambda name: name.partition(": ")[0] == text,
        lambda name: key(name) == key(text) != "",
        lambda name: text in name,
    ]
    for test in tests:
        matches = [question for question in found if test(question.name.casefold())]
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise doubt(table, f"several questions match {wanted!r}.", _choices(table, matches))
    raise doubt(table, f"no ranking question is called {wanted!r}.", _choices(table, found))


def choose_question(table: Table, roles: Roles, options: Options) -> RankingQuestion:
    """Return the columns to read, or stop if there is a choice."""
    sample, free = table.sample(), roles.free(table)
    without_missing(sample, free, options)
    if options.columns:
        options.refuse(["question"], "--columns")
        return _given(sample, table.given(options, "columns"))
    whole_rows = options.header_row == 0 and options.layout in ("places", "ranks")
    if whole_rows and not options.question:
        return _given(sample, free)
    found = find_questions(sample, free)
    if options.covariates and not any(question.likely for question in found):
        covariates = table.named(set(map(key, options.covariates)))
        found = find_questions(sample, [column for column in free if column not in covariates])
    if options.question and found:
        return _asked(table, found, options.question)
    if options.layout == "ordering" or options.separator:
        found = [question for question in found if question.kind == "orderings"]
        if not found and len(free) == 1:
            return _given(sample, free)
    elif options.layout:
        found = [question for question in found if question.kind != "orderings"]
        found = [q for q in found if (q.kind == "numbers") == (options.layout == "ranks")] or found
        rest = [column for column in free if not headings.is_identifier(table.header[column])]
        if not found and len(rest) > 1:
            return _given(sample, rest)
    likely = [question for question in found if question.likely]
    if any(not question.guessed for question in likely):  # stray numbers are no rival to a question
        likely = [q for q in likely if not q.guessed or len(q.columns) > 2]
    if (
        not likely
        and len(found) == 1
        and (found[0].kind == "numbers" or options.layout or options.separator)
    ):
        return found[0]
    if len(likely) == 1:
        if others := [q.name for q in found if q is not likely[0] and not q.guessed]:
            table.notes.append(f"Not taken for ranking questions: {listing(others, 4)}.")
        return likely[0]
    if found:
        problem = (
            "there are several ranking questions."
            if likely
            else (
                "no question is clearly a ranking: these could be ratings, or lists with no order."
            )
        )
        raise doubt(table, problem, _choices(table, found))
    raise _unrecognised(table)


def _unrecognised(table: Table) -> UnrecognisedError:
    problem = f"{table.name}: no layout fits the columns {listing(table.header, 12)}."
    if len(table.header) == 1 and " " in table.header[0] and " " in table.text(0, 0):
        return UnrecognisedError(
            f"{problem} If spaces separate the cells, pass {hint(delimiter='space')}."
        )
    forms = [
        (hint(layout="ranks", columns="A,B,C"), "a column per item, holding its rank"),
        (hint(layout="places", columns="A,B,C"), "a column per place, holding an item"),
        (hint(layout="ordering", columns="A"), "a whole ordering in one cell"),
        (hint(judge="A", item="B", rank="C"), "a row per judge and item"),
        (hint(judge="A", item="B", best_column="C"), "the same, with a mark for the one chosen"),
        (hint(columns="A,B,C", best_column="D"), "the items shown, and the one chosen"),
        (hint(winner="A", loser="B"), "a row per comparison"),
        (hint(left="A", right="B", winner="C"), "the same, with sides"),
        (hint(left="A", right="B", scores="C,D"), "a row per match, with its scores"),
    ]
    return UnrecognisedError(
        f"{menu(problem, forms)}\nPut your own headings for A to D. If the headings are in another "
        "line, give its number with --header-row, or 0 if there are none."
    )
