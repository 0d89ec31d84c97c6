"""Transfers: where the supporters of each item turn next."""

from __future__ import annotations

from noisyrank.report import plots
from noisyrank.report.analysis.analysis import Analysis
from noisyrank.report.analysis.budget import PLOTTED_ITEMS
from noisyrank.report.blocks import Listing, Part, Picture, Words, named
from noisyrank.report.wording import name, series
from noisyrank.results.fit_transfers import likeliest_seconds

_MOST_TOLD = 3


def transfer_finding(analysis: Analysis) -> str:
    """Return where the commonest first choices transfer."""
    if (model := analysis.transfers) is None:
        return ""
    firsts, seconds = likeliest_seconds(model)
    (item, second, share), *others = (
        (name(item), name(seconds[item].index[0]), f"{seconds[item].iloc[0]:.0%}")
        for item in firsts.index[:_MOST_TOLD]
    )
    moves = [f"after {item} it is {second} ({share})" for item, second, share in others]
    return (
        f"A second choice depends on the first. For people who put {item} first, the likeliest "
        f"second choice is {second} ({share}); {series(moves)}."
    )


def transfer_section(analysis: Analysis) -> list[Part]:
    """Return the chance of each second choice after each first choice."""
    if (model := analysis.transfers) is None:
        return []
    firsts, seconds = likeliest_seconds(model)
    columns = {
        "First choice": named(firsts.index),
        "Likeliest second choices": Words(
            ", ".join(f"{name(item)} {share:.0%}" for item, share in own.items())
            for own in seconds.values()
        ),
    }
    frame = model.transfer_probabilities().loc[firsts.index, firsts.index]
    frame = frame.rename_axis("first").reset_index(allow_duplicates=True)
    caption = "Of those who put the row's item first, the share expected to put each other second."
    picture = Picture(
        "transfers", "From first to second choice", caption, lambda ax: plots.transfers(model, ax)
    )
    return [
        f"These are estimates of the model {model.model}, without error bars. They are for people "
        "who name a second choice, and they are not a count by the rules of an election.",
        *[picture] * (len(firsts) <= PLOTTED_ITEMS),
        Listing("transfers", "Where each first choice goes", "", columns, frame),
    ]
