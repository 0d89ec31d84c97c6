"""Segments: the kinds of judge that a tree finds, and what each prefers."""

from __future__ import annotations

import pandas as pd

from noisyrank.report import plots
from noisyrank.report.analysis.analysis import Analysis
from noisyrank.report.blocks import Listing, Part, Picture, Words, amounts, named
from noisyrank.report.wording import listed, name, names

_MOST_TOLD = 4


def segment_finding(analysis: Analysis) -> str:
    """Return which columns change the rankings, and each segment's favourites."""
    if (tree := analysis.tree) is None:
        return ""
    if not tree.splits:
        return f"A search for segments by {name(tree.by)} finds none that clearly rank differently."
    used = list(dict.fromkeys(split["column"] for split in tree.splits))
    parts = [
        f"The rankings change with {names(used)} by more than chance, which gives "
        f"{len(tree.root.leaves())} segments."
    ]
    for label, fit in sorted(tree.groups.items(), key=lambda own: -own[1].n)[:_MOST_TOLD]:
        parts.append(
            f"Where {name(label)} ({fit.n:,.0f} rankings), {name(fit.consensus[0])} scores "
            f"highest and {name(fit.consensus[-1])} lowest."
        )
    return " ".join([*parts, *["See Segments for the rest."] * (len(tree.groups) > _MOST_TOLD)])


def segment_section(analysis: Analysis) -> list[Part]:
    """Return the tree, and each leaf's order."""
    if (tree := analysis.tree) is None or not tree.splits:
        return []
    fits = tree.groups.values()
    columns = {
        "Segment": named(tree.groups),
        "Rankings": amounts([fit.n for fit in fits]),
        "Estimated order, best first": Words(listed(fit.consensus) for fit in fits),
    }
    frame = pd.DataFrame(
        [(label, fit.n, " > ".join(fit.consensus)) for label, fit in tree.groups.items()],
        columns=["segment", "n", "consensus"],
    )
    caption = (
        "Read from the left. Each fork is the split that separates the rankings best, and its "
        "p-value allows for all the columns and cut points that were tried. Where exactly a number "
        "is cut is uncertain."
    )
    remark = (
        "These are the orders of Plackett-Luce, with no claim that any gap is real. "
        "`noisyrank fit --model plackett-luce` with --split-by gives intervals."
    )
    return [
        Picture("segments", "How the judges divide", caption, lambda ax: plots.tree(tree, ax)),
        Listing("segments", "Each segment's order", remark, columns, frame),
    ]
