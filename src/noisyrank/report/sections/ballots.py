"""Ballots, head to head: the counts of each pair, and the Condorcet winner."""

from __future__ import annotations

import numpy as np

from noisyrank.report.analysis.analysis import Analysis
from noisyrank.report.blocks import Listing, Part, amounts, named
from noisyrank.report.wording import name

_MOST_SQUARED = 20


def ballot_finding(analysis: Analysis) -> str:
    """Return the Condorcet winner with its closest contest, and who has most first places."""
    if (counts := analysis.head_to_head) is None:
        return ""
    winner, leader = analysis.description.condorcet_winner, counts.index[0]
    text = "No item beats every other one head to head, so there is no Condorcet winner."
    if winner is not None:
        rival = (counts.loc[winner] - counts[winner]).drop(winner).idxmin()
        won, lost = amounts([counts.at[winner, rival], counts.at[rival, winner]])
        text = (
            f"{name(winner)} beats every other item head to head, which makes it the Condorcet "
            f"winner. Its closest contest is with {name(rival)}, which it wins by {won} to {lost}."
        )
        if winner != leader and analysis.leaderboard:
            why = "also counts how large each win is"
            why = "allows for the formula" if analysis.scores.settings.formula else why
            text += f" {name(leader)} still has the higher score, since a score {why}."
    firsts = analysis.description.table.set_index("item")["first_places"]
    if (firsts == firsts.max()).sum() == 1 and firsts.idxmax() != (winner or leader):
        text += f" {name(firsts.idxmax())} is ranked first most often."
    return text


def ballot_section(analysis: Analysis) -> list[Part]:
    """Return the counts: of all pairs, or with many items of those at the top."""
    if (counts := analysis.head_to_head) is None:
        return []
    top = counts.iloc[:_MOST_SQUARED, :_MOST_SQUARED]
    columns = {"No.": amounts(range(1, len(top) + 1)), "Item": named(top.index)}
    for place, (_, own) in enumerate(top.items()):
        columns[str(place + 1)] = amounts(own.where(np.arange(len(top)) != place))
    won = top.to_numpy() > top.to_numpy().T
    caption = (
        "The number of rankings that put the row's item ahead of the item with the column's "
        "number. The contests that the row wins are shaded. These are plain counts, with no claim "
        "that a narrow win is more than luck."
    )
    if np.tril(won).any():
        caption += (
            " An item can lose to one with a lower score, since a score counts all of its contests."
        )
    if analysis.description.totals["partial"]:
        caption += " An item that is listed counts as ahead of one that is not."
    if len(top) < len(counts):
        caption += f" Only the first {_MOST_SQUARED} items are shown."
    frame = counts.rename_axis("item").reset_index(allow_duplicates=True)
    marked = {(int(row), int(column) + 2) for row, column in np.argwhere(won)}
    title = "Each item against each other"
    return [Listing("head-to-head", title, caption, columns, frame, marked=marked)]
