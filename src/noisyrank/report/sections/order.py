"""The page's section on the order: how the scores were made, their figures, and the gaps."""

from __future__ import annotations

from functools import partial

import numpy as np

from noisyrank.choice.options import WIN_RATE
from noisyrank.report.analysis.analysis import Analysis
from noisyrank.report.analysis.budget import LEAST_JUDGES, MOST_PAIRS, PLOTTED_ITEMS
from noisyrank.report.analysis.leaderboard import Leaderboard
from noisyrank.report.blocks import Listing, Part, Picture, Words, chances, estimated, percents
from noisyrank.report.plots import score_plots
from noisyrank.report.plots.hasse_diagram import MOST_IN_REPORT, hasse
from noisyrank.report.wording import counted, method_title, name
from noisyrank.results.group_scores import GroupScores
from noisyrank.results.methods import method_of


def _scale(scores: GroupScores) -> str:
    """Say what a score means; where gaps count, by the chance that a round lead gives."""
    settings, lead = scores.settings, 100.0 if scores.settings.scale == "elo" else 1.0
    if settings.scale == WIN_RATE:
        return (
            f"Each is the chance of beating {name(settings.reference)}, with a tie as half a win. "
            "Gaps between items are in log-odds."
        )
    if settings.total or not settings.by_likelihood:
        return f"They add up to {settings.total}." if settings.total else ""
    text, gaps = f"An item that leads another by {lead:g}", np.array([lead, -lead]) / scores.stretch
    if not scores.rule.blocks:
        wins = scores.rule.first_chances(gaps[:, None])[0, 0]
        return f"{text} is preferred to it {wins:.0%} of the time."
    won, lost = scores.rule.chances(gaps, scores.estimates)
    return f"{text} wins {won / (won + lost):.0%} of their comparisons that are not tied."


def _errors(analysis: Analysis) -> str:
    if analysis.population and analysis.groups:
        return f"They are the average over the values of {name(analysis.groups.by)}."
    if analysis.cluster_by:
        return (
            f"The errors allow for answers being alike when they share their "
            f"{' or their '.join(map(name, analysis.cluster_by))}."
        )
    return "The errors take the answers as independent."


def _source(scores: GroupScores) -> str:
    """Say where the chances and the likely ranks come from."""
    if posterior := scores.posterior:
        return f"Everything in the leaderboard comes from the posterior. {posterior.blocks()[0]}"
    if stability := scores.stability:
        same = round(stability.same_order * stability.replicates)
        return (
            f"The chances and the likely ranks come from {stability.replicates:,} bootstrap "
            f"samples, {same:,} of which gave back the whole order."
        )
    return ""


def _method(analysis: Analysis) -> str:
    settings = analysis.scores.settings
    text = f"These are {method_title(settings)} scores"
    if analysis.too_many_pairs:
        text += (
            f", because the rankings hold over {MOST_PAIRS:,} pairs, too many to score one by one"
        )
    else:
        text += ", as `noisyrank rank` gives them"
    whole = method_of(settings).sets
    if analysis.kind == "rankings" and not whole:
        text += ", from the pairs within each ranking"
    text += f", with the formula {name(settings.formula)}." if settings.formula else "."
    totals = analysis.description.totals
    tied = totals.get("ties") or totals.get("both_bad") or (totals.get("tied") and not whole)
    ties = analysis.scores.rule.about_ties(settings.ties) if tied else ""
    parts = [text, _scale(analysis.scores), ties, _errors(analysis)]
    if settings.prior_sd is not None:
        parts.append(f"The scores have a prior with standard deviation {settings.prior_sd:g}.")
    parts += [_source(analysis.scores), analysis.bootstrap_remark]
    parts.append("Intervals cover sampling error only, not a bias in who was asked.")
    return " ".join(filter(None, parts))


def _gap_table(leaderboard: Leaderboard) -> Listing:
    gaps, level = leaderboard.neighbours, leaderboard.scores.estimates.percent
    pairs = zip(gaps["item"], gaps["next"], strict=True)
    columns = {
        "Pair": Words(f"{name(one)} over {name(other)}" for one, other in pairs),
        "Verdict": Words(gaps["verdict"]),
        "Chance it is ahead": chances(gaps["chance_ahead"]),
        **estimated(gaps, level, "Gap", "difference"),
    }
    caption = (
        "The chance and the interval are for one pair alone. The verdict is stricter: among "
        f"{counted(leaderboard.pairs, 'pair')} some would look convincing by luck, so a clear gap "
        "must pass a step-down test of all of them at once. A verdict needs "
        f"{LEAST_JUDGES} independent judges or answers for each item."
    )
    if leaderboard.scores.settings.total:
        caption += " Gaps are between the logs of the scores."
    return Listing("gaps", "Gaps between neighbours", caption, columns, gaps)


def _contrasts(scores: GroupScores) -> list[Part]:
    if (table := scores.differences).empty:
        return []
    pairs = zip(table["item"], table["other"], strict=True)
    columns = {
        "Pair": Words(f"{name(one)} less {name(other)}" for one, other in pairs),
        **estimated(table, scores.estimates.percent, "Gap", "difference"),
        "First one wins": percents(table["win_probability"]),
    }
    caption = "Each interval is for its own pair."
    return [Listing("contrasts", "The gaps that were asked for", caption, columns, table)]


def _cut(leaderboard: Leaderboard) -> str:
    many = len(leaderboard.table) > PLOTTED_ITEMS
    return f" Only the first {PLOTTED_ITEMS} items are drawn." if many else ""


def score_picture(leaderboard: Leaderboard) -> Picture:
    """Return the plot that the page opens with."""
    table, unit = leaderboard.table, leaderboard.scores.scale.unit
    caption = "Further right is better. Two intervals can overlap although the gap is clear."
    if table["lower"].isna().any():
        caption += " A hollow point has no interval."
    draw = partial(score_plots.intervals, table, unit, top=PLOTTED_ITEMS, level=leaderboard.level)
    return Picture("scores", "Scores and their intervals", caption + _cut(leaderboard), draw)


def _hierarchy(leaderboard: Leaderboard) -> list[Part]:
    """Return the Hasse diagram of the clear gaps, if there are some and the items are few."""
    if not 2 < len(leaderboard.items) <= MOST_IN_REPORT or not leaderboard.gaps.pairs:
        return []
    caption = (
        "A path leads down from one item to another if it is clearly ahead, by a test of all pairs "
        f"at once at {leaderboard.scores.estimates.percent}. Without a path, the order is open."
    )
    draw = partial(hasse, leaderboard.gaps.pairs, names=leaderboard.items)
    return [Picture("hierarchy", "What is certain", caption, draw)]


def order_section(analysis: Analysis) -> list[Part]:
    """Return the method, the figure of ranks, and the gaps."""
    if (leaderboard := analysis.leaderboard) is None:
        return []
    table, level, cut = leaderboard.table, leaderboard.level, _cut(leaderboard)
    parts: list[Part] = [_method(analysis)]
    if (table["rank_lower"] < table["rank_upper"]).any():
        caption = "Each line is about its own item, and is rough where scores are close."
        draw = partial(score_plots.ranks, table, top=PLOTTED_ITEMS, level=level)
        parts.append(Picture("ranks", "Likely ranks", caption + cut, draw))
    gaps = [_gap_table(leaderboard)] if leaderboard.judged else []
    return [*parts, *_hierarchy(leaderboard), *gaps, *_contrasts(analysis.scores)]
