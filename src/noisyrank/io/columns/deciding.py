"""Which columns decide each comparison, where a table offers more than one result."""

from __future__ import annotations

from dataclasses import replace

from noisyrank.data.comparisons import BOTH_BAD, TIE
from noisyrank.data.headings import key
from noisyrank.errors import NoisyRankError, listing
from noisyrank.io.columns import grades, outcomes, results
from noisyrank.io.columns.headings import WINNERS
from noisyrank.io.columns.names import without_missing
from noisyrank.io.columns.results import Offer, Outcome
from noisyrank.io.columns.sides import UNMARKED, Sides
from noisyrank.io.doubt import NoOutcomeError, as_flag, doubt, hint, only
from noisyrank.io.options import Options
from noisyrank.io.tables.table import Table


def flag_columns(table: Table, free: list[int], sides: Sides) -> dict[int, int]:
    """Return the columns such as is_A_selected or winner_tie, with the outcome that each marks."""
    marked = {c: outcomes.side_meant(table, table.header[c], sides) for c in free}
    flags = {column: outcome for column, outcome in marked.items() if outcome is not None}
    if not any(outcome < TIE for outcome in flags.values()):
        return {}
    return flags | {c: outcomes.TIES[key(table.header[c])] for c in table.named(outcomes.TIES)}


def _is_coded(options: Options) -> bool:
    """Return whether the options speak of a column of codes."""
    return options.left_wins is not None or bool(options.tie)


def _of_column(table: Table, column: int, sides: Sides, options: Options) -> Outcome:
    """Return the outcomes of one column: winners, scorelines or probabilities."""
    without_missing(table, [column], options)
    contestants = sides.contestants(table)
    if options.grades:
        options.refuse(["left_wins", "tie"], "--grades")
        return results.from_grades(
            table, column, *grades.from_listed(table, column, options.grades)
        )
    named = set(contestants.items).issuperset(table.sample(200).distinct(column))
    if not (named or _is_coded(options)):
        if leads := grades.leads(table, column, sides, contestants.items):
            return results.from_grades(table, column, *grades.from_leads(table, column, leads))
        if results.holds_preferences(table, column):
            return results.from_preferences(table, column)
        scale = grades.numbered_scale(table, column)
        if scale and len(set(map(str, scale)) & set(contestants.items)) < 2:
            raise grades.scale_doubt(table, column, sides, scale)
        if results.holds_scorelines(table, column):
            return results.from_scores(table, [column], options)
    if not named and results.holds_chances(table, column):
        return results.from_chances(table, column, sides, options)
    return Outcome(outcomes.from_winner(table, column, sides, contestants, options), [column])


def _no_outcome(table: Table, sides: Sides, problem: str, offers: list[Offer]) -> NoisyRankError:
    def named(offer: Offer) -> str:
        own = {offer.option: table.headings(offer.columns)}
        return sides.hint(table, **own) if sides.marks == UNMARKED else hint(**own)

    choices = [(named(offer), offer.meaning) for offer in offers]
    if not offers:
        problem += (
            " Name it with --winner or --scores, or list its --grades; the columns are "
            f"{listing(table.header, 20)}."
        )
        if sides.marks[0] in ("?", "1", "a"):
            one, two = table.headings(sides.columns)[:2]
            problem += f" If {one!r} always holds the winner, pass {hint(winner=one, loser=two)}."
    return doubt(table, problem, choices, NoOutcomeError)


def _of_offers(table: Table, offers: list[Offer], sides: Sides, options: Options) -> Outcome:
    """Return the one result on offer. Results that agree in every row are one."""
    if _is_coded(options):
        offers = [replace(o, merit=o.merit or 1) for o in offers if o.option == "winner"]
    merit = max((offer.merit for offer in offers), default=0)
    offers = [offer for offer in offers if offer.merit == merit]
    if not merit:
        raise _no_outcome(table, sides, "no column says who won.", offers)

    def read(offer: Offer, table: Table) -> Outcome:
        if offer.option == "scores":
            return results.from_scores(table, offer.columns, options)
        return _of_column(table, offer.columns[0], sides, options)

    outcome = read(offers[0], table)
    if not all(outcome.agrees_with(read(offer, table.trial())) for offer in offers[1:]):
        choices = [(hint(**{o.option: table.headings(o.columns)}), o.meaning) for o in offers]
        raise doubt(table, "several columns could hold the result, and they disagree.", choices)
    return outcome


def find_outcome(
    table: Table, free: list[int], options: Options, sides: Sides, winner: int | None
) -> Outcome:
    """Return the outcome that the options name, or else the headings, or else the cells."""
    if options.scores:
        options.refuse(["winner", "left_wins", "tie", "grades"], "--scores")
        return results.from_scores(table, table.given(options, "scores"), options)
    if options.grades:
        sample, own = table.sample(), sides.columns
        graded = [
            c for c in free if c not in own and grades.holds_listed(sample, c, options.grades)
        ]
        if winner is None or (graded and winner not in graded and not options.winner):
            if not graded:
                raise table.error("no column holds the values of --grades. Name it with --winner.")
            winner = only(table, graded, "the grades", "winner")
        return _of_column(table, winner, sides, options)
    flags = flag_columns(table, free if winner is None else [winner], sides)
    if winner is None and not flags:
        return _of_offers(table, results.on_offer(table, free, sides), sides, options)
    columns = list(flags) or [int(winner or 0)]
    # A vague heading, or flags that can't mark a draw, give way to the scores of a match.
    vague = TIE not in flags.values() if flags else columns[0] in table.named(WINNERS[2])
    told = options.winner or _is_coded(options)
    offers = results.on_offer(table, free, sides) if vague and not told else []
    scores = [offer for offer in offers if offer.option == "scores" and offer.merit]
    try:
        if not flags or _is_coded(options) or results.holds_chances(table, columns[0]):
            return _of_column(table, columns[0], sides, options)
    except NoisyRankError:
        if not scores or scores[0].columns == columns:
            raise
        return _of_offers(table, scores, sides, options)
    without_missing(table, columns, options)
    flagged = Outcome(outcomes.from_flags(table, flags), columns)
    if scores:
        scored = _of_offers(table.trial(), scores, sides, options)
        if TIE in scored.codes and (scored.codes == flagged.codes)[scored.codes != TIE].all():
            return _of_offers(table, scores, sides, options)
    return flagged


def warn_of_both_bad(table: Table, outcome: Outcome) -> None:
    """Say how the rows that call both items bad are fitted, and how to leave them out."""
    if (rows := outcome.codes == BOTH_BAD).any():
        bad, others = table.take(rows), table.take(~rows)
        for column in outcome.columns:
            if (values := bad.distinct(column)) and set(values).isdisjoint(others.distinct(column)):
                remedy = as_flag("where", f"{table.header[column]}!={','.join(values)}")
                table.warn(rows, f"'Both bad' is fitted as a tie ({remedy} drops it instead)")
                return
