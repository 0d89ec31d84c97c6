"""The findings on the order, in plain sentences. Each claims no more than its figures show."""

from __future__ import annotations

import re
from pathlib import PurePath

import numpy as np

from noisyrank.report.analysis import budget
from noisyrank.report.analysis.analysis import Analysis
from noisyrank.report.analysis.effects import subject
from noisyrank.report.analysis.leaderboard import CLEAR, Leaderboard
from noisyrank.report.wording import chance, counted, method_title, name, names, order, series

_MOST_LISTED, _MOST_RIVALS = 13, 3
_PROBABLY, _VERY_LIKELY = 2 / 3, 0.95


def simulated(analysis: Analysis) -> str:
    """Return a sentence if the data say that they are simulated."""
    data = analysis.data
    if any(re.match(r"These \w+ are simulated", note) for note in data.notes):
        return "These data are simulated."
    words = re.findall("[a-z]+", PurePath(data.source or "").name.lower())
    if "simulated" in words and not {"not", "non"} & set(words):
        return "These data are simulated, according to their file's name."
    return ""


def _likely_first(leaderboard: Leaderboard) -> bool:
    """Return whether to name a winner. Pure noise often gives some item a high chance."""
    return bool(leaderboard.table["first_chance"].iloc[0] >= _PROBABLY and leaderboard.ahead.any())


def _lead(leaderboard: Leaderboard) -> str:
    """Say who is first, from the table's own chances."""
    table, best = leaderboard.table, name(leaderboard.items[0])
    chances = table.set_index("item")["first_chance"]
    if len(table) == 1:
        return f"{best} is the only item in the table."
    if leaderboard.ahead[0, 1:].all():
        return f"{best} is clearly first, ahead of {name(leaderboard.items[1])}."
    if chances.isna().any():
        level = list(table["item"][table["rank"] == 1])
        text = f"{names(level)} {'has' if len(level) == 1 else 'share'} the highest score"
        return f"{text}, but these data can't say how sure that is."
    own, rivals = chances.iloc[0], chances.iloc[1:].nlargest(_MOST_RIVALS)
    rivals = rivals[(rivals > (1 - leaderboard.level) / 2) | (np.arange(len(rivals)) == 0)]
    others = series([f"{name(item)} ({chance(share)})" for item, share in rivals.items()])
    others = f"likeliest {'is' if len(rivals) == 1 else 'are'} {others}."
    if not _likely_first(leaderboard):
        opening = "First place is open" if own < _PROBABLY else "First place is not settled"
        return (
            f"{opening}. {best} has the highest score, and its chance of truly being first is "
            f"{chance(own)}. Of the others, the {others}"
        )
    how = "very likely" if own >= _VERY_LIKELY else "probably"
    text = f"{best} is {how} first: the chance of that is {chance(own)}."
    return text + (f" The next {others}" if rivals.iloc[0] >= 0.005 else "")


def _conditions(analysis: Analysis) -> str:
    """Say what the scores allow for, and for whom they hold."""
    table, parts = analysis.scores.coefficients, []
    common = list(table["term"][table["item"].isna()])
    if common and analysis.scores.estimates.layout.find("item"):
        sides = (
            {"left": "the side on which an item was shown"}
            if analysis.kind == "comparisons"
            else {}
        )
        things = [sides.get(term) or name(subject(term)) for term in common]
        adjusted = series([f"for {thing}" for thing in dict.fromkeys(things)], 4)
        parts.append(f"The scores are adjusted {adjusted}.")
    numbers = [slopes for slopes in analysis.slopes if not slopes.categorical]
    if averaged := [f for slopes in numbers if slopes.origin is None for f in slopes.factors]:
        parts.append(f"This is the order at the average of {names([*dict.fromkeys(averaged)])}.")
    for slopes in numbers:
        if slopes.origin is not None:
            parts.append(f"This is the order where {names(slopes.factors)} is {slopes.origin:g}.")
    categories = [f for slopes in analysis.slopes if slopes.categorical for f in slopes.factors]
    if categories:
        first = names([*dict.fromkeys(categories)])
        parts.append(f"This order holds for the first category of {first}; Effects has the others.")
    return " ".join(parts)


def first_finding(analysis: Analysis) -> str:
    """Return the direct answer: who is first, and how sure that is."""
    if (leaderboard := analysis.leaderboard) is None or leaderboard.parts > 1:
        return ""
    parts = [_lead(leaderboard), _conditions(analysis)]
    if (least := analysis.scores.settings.min_count) and analysis.unlisted:
        rare = counted(analysis.unlisted, "item")
        parts.append(f"This leaves out {rare} shown fewer than {least:,} times.")
    if leaderboard.judged and (few := round(leaderboard.judges[0])) < budget.LEAST_JUDGES:
        worth = counted(few, f"independent {'judge' if analysis.cluster_by else 'answer'}")
        parts.append(f"Take care: the highest score rests on the worth of only {worth}.")
        if leaderboard.table["count"].iloc[0] < leaderboard.table["count"].median() / 2:
            parts.append("--min-count leaves out items that were seldom shown.")
    return " ".join(filter(None, parts))


def order_finding(analysis: Analysis) -> str:
    """Return the order in one sentence."""
    if (leaderboard := analysis.leaderboard) is None:
        return "The formula gives the items no scores of their own, so there is no order."
    settings = analysis.scores.settings
    text = f"By {method_title(settings)} score, the estimated order is, best first: "
    text += f"{order(leaderboard.table, _MOST_LISTED)}."
    if analysis.unlisted:
        why = "shown too rarely for --min-count" if settings.min_count else "that nobody compared"
        text += f" This leaves out {counted(analysis.unlisted, 'item')} {why}."
    if leaderboard.parts > 1:
        text = (
            f"There is no one order: the items fall into {leaderboard.parts:,} sets that no "
            f"comparison links. {text}"
        )
    return text


def _neighbours(leaderboard: Leaderboard) -> str:
    gaps = leaderboard.neighbours
    clear = gaps[gaps["verdict"] == CLEAR]
    if len(clear) == len(gaps):
        return "Every gap between neighbours in the order is clear."
    if clear.empty:
        return "No item is clearly ahead of the very next one."
    pairs = [f"{name(a)} over {name(b)}" for a, b in zip(clear["item"], clear["next"], strict=True)]
    return (
        f"Of the {len(gaps):,} gaps between neighbours in the order, {len(clear):,} "
        f"{'is' if len(clear) == 1 else 'are'} clear: {series(pairs, 4)}."
    )


def _contested(leaderboard: Leaderboard, analysis: Analysis) -> str:
    """Name the clear gaps that the best model's consensus turns round."""
    if (best := analysis.best) is None or analysis.scores.settings.formula:
        return ""
    if not (turned := leaderboard.reversed_by(best.consensus)):
        return ""
    cases = [f"{name(item)} before {names(others, 3)}" for item, others in turned.items()]
    return (
        "Even where a gap is clear, another way of counting can reverse it: the best model "
        f"puts {'; '.join(cases[:3])}{', among other changes' if len(cases) > 3 else ''}."
    )


def _standard(leaderboard: Leaderboard) -> str:
    """Say what clear means, and why that asks more than a high chance of being first."""
    text = f"“Clear” means {leaderboard.scores.estimates.percent} confidence for all pairs at once"
    if leaderboard.ahead.sum() == leaderboard.pairs:
        return f"{text}."
    text += ", which is a strict test: a gap that is not clear may still be real"
    if not leaderboard.ahead[0, 1:].all() and _likely_first(leaderboard):
        text += f", as the lead of {name(leaderboard.items[0])} probably is"
    return f"{text}."


def gap_finding(analysis: Analysis) -> str:
    """Return which gaps are more than chance."""
    if (leaderboard := analysis.leaderboard) is None:
        return "Without scores for the items, there are no gaps to judge."
    if not leaderboard.pairs:
        return "No two items in the table can be compared, so there are no gaps to judge."
    if not leaderboard.judged:
        reason = "the gaps have no usable standard errors"
        if (leaderboard.judges.round() >= budget.LEAST_JUDGES).sum() < 2:
            judged = analysis.cluster_by or analysis.population or analysis.kind == "rankings"
            unit = "judges" if judged else "comparisons"
            reason = f"that takes at least {budget.LEAST_JUDGES} independent {unit} for each item"
        return f"No gap can be called real or chance: {reason}. Read the order as a description."
    clear, pairs = int(leaderboard.ahead.sum()), leaderboard.pairs
    parts = [] if clear else ["No item is clearly ahead of any other."]
    if 0 < clear < pairs:
        parts.append(f"Of all {pairs:,} pairs of items, the order is clear in {clear:,}.")
    if clear:
        if (lead := leaderboard.usual_lead) is not None:
            rough = f"{float(f'{lead:.2g}'):g}"
            parts.append(f"As a rule of thumb, a lead of {rough} or more in score is clear.")
        parts.append(_neighbours(leaderboard))
    parts += [_standard(leaderboard), _contested(leaderboard, analysis)]
    if unjudged := pairs - leaderboard.judged:
        parts.append(f"There are too few data to judge {unjudged:,} of the {pairs:,} pairs.")
    return " ".join(filter(None, parts))
