"""A column per place, holding an item; or a column per contestant, with a score for each."""

import numpy as np

from noisyrank.data.rankings import Rankings
from noisyrank.errors import listing
from noisyrank.io.build import build_rankings
from noisyrank.io.columns import headings
from noisyrank.io.columns.answers import answer_columns
from noisyrank.io.columns.ballots import ballot_codes
from noisyrank.io.columns.families import family_of, numbered_families, understood
from noisyrank.io.columns.finishing import placed_last, without_non_finishers
from noisyrank.io.columns.names import without_missing
from noisyrank.io.columns.questions import RankingQuestion
from noisyrank.io.columns.roles import Roles
from noisyrank.io.doubt import NoOutcomeError, columns_hint, doubt, hint
from noisyrank.io.options import Options
from noisyrank.io.tables.numbers import holds_numbers, numbers, ordinal
from noisyrank.io.tables.table import Table


def place_order(table: Table, question: RankingQuestion) -> list[int]:
    """Return the positions of the columns from the first place on."""
    places = [headings.place_number(label) for label in question.labels]
    if None in places or not question.name:
        return list(range(len(places)))
    if len(set(places)) < len(places):
        raise table.error(
            f"two of the columns {listing(table.headings(question.columns))} stand for the same "
            "place. Name one question's columns, best first, with --columns."
        )
    return sorted(range(len(places)), key=lambda position: places[position] or 0)


def says_places(table: Table, question: RankingQuestion) -> bool:
    """Return whether the headings give reason to take the columns for places."""
    names = table.headings(question.columns)
    return headings.speaks_of_order(question.name) or any(
        headings.speaks_of_places(name) or ordinal(name) or headings.is_neutral(name)
        for name in names + question.labels
    )


def _check_for_results(table: Table, roles: Roles, columns: list[int]) -> None:
    """Stop if numbered columns may be the items shown, with the result in other columns."""
    sample, shown = table.sample(), family_of(table, columns)
    items, codes = shown.shown(sample)
    others = [column for column in roles.free(table) if column not in columns]
    picks = {column: shown.by_name(sample, column, items, codes) for column in others}
    headed = {column for answer in answer_columns(table, others, Options()) for column in answer}
    answers = table.headings(
        c for c, at in picks.items() if at.max() > 0 and (c in headed or understood(at) > 0.9)
    )
    choices = [(hint(best_column=name), "it names the one chosen") for name in answers]
    if len(answers) == 2:
        choices = [
            (hint(best_column=best, worst_column=worst), "they name the best and the worst")
            for best, worst in (answers, answers[::-1])
        ]
    for family in numbered_families(table, others):
        if len(family.columns) == len(columns) and holds_numbers(table, family.columns[0]):
            scores = columns_hint(table, columns, scores=table.headings(family.columns))
            choices.append((scores, f"the highest wins; for the lowest, add {hint(best='low')}"))
    names = listing(table.headings(columns), 3)
    if choices:
        problem = (
            f"{names} could be the items shown, as other columns may hold the result. If they are "
            "places, best first, list them with --columns."
        )
        raise doubt(table, problem, choices, NoOutcomeError)
    table.warnings.append(
        f"The columns {names} were read as places, best first, though only their numbers suggest "
        "it. If that is right, --layout places says so."
    )


def _read_scored(table: Table, roles: Roles, options: Options, columns: list[int]) -> Rankings:
    scores = table.given(options, "scores")
    if len(scores) != len(columns):
        raise table.error(f"--scores needs a column for each of the {len(columns)} contestants.")
    without_missing(table, scores, options)
    items, codes = family_of(table, columns).shown(table)
    last = without_non_finishers(table, roles, options, scores)
    values = placed_last(
        numbers(table, scores, "score") * (1 if options.best == "low" else -1), last
    )
    unscored = np.isnan(values) & (codes >= 0)
    table.warn(unscored.any(axis=1), "Contestants with no score were left out")
    roles.unranked, codes[unscored] = "unknown", -1
    end = "lowest" if options.best == "low" else "highest"
    note = f"contests: the {end} of {listing(table.headings(scores), 6)} wins"
    return build_rankings(table, roles, options, columns + scores, note, items, codes, values)


def read_places(
    table: Table, roles: Roles, options: Options, question: RankingQuestion
) -> Rankings:
    """Return the rankings of a question whose columns are its places."""
    columns = [question.columns[position] for position in place_order(table, question)]
    if options.scores:
        return _read_scored(table, roles, options, columns)
    options.refuse(
        ["best", "last"], "a column per place; list the places, best first, with --columns"
    )
    asked = options.layout or options.columns or options.question
    if not asked and not says_places(table, question):
        _check_for_results(table, roles, columns)
    items, codes = ballot_codes(table, columns, options)
    sample, known = table.sample(), set(items)
    for column in set(roles.free(table)) - set(columns) if question.name else ():
        texts = sample.distinct(column)
        if 2 * len(known.intersection(texts)) > len(texts) and question.kind == "names":
            table.warnings.append(
                f"Column {table.header[column]!r} holds items too, but was not read as a place. "
                "If it is one, list the places with --columns."
            )
    note = f"places: the columns {listing(table.headings(columns), 6)} hold items, best first"
    return build_rankings(table, roles, options, columns, note, items, codes)
