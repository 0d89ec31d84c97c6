"""The options that the commands for running a study share."""

from typing import Annotated

import typer

Goal = Annotated[
    str | None,
    typer.Option(
        metavar="order|scores|best|top", help="What the study is to find; by default, the order."
    ),
]
Top = Annotated[int | None, typer.Option(metavar="K", help="Find the best K items, in any order.")]
Margin = Annotated[
    float | None,
    typer.Option(
        metavar="GAP",
        help="An error this small, in log-odds, does not matter. By default 0, or 0.25 for scores.",
    ),
]
Confidence = Annotated[
    float, typer.Option(metavar="SHARE", help="The chance of being right at which to stop.")
]
Repeats = Annotated[
    bool, typer.Option("--repeats/--no-repeats", help="Whether a pair may be asked again.")
]
Budget = Annotated[
    int | None, typer.Option(metavar="N", help="Stop once the file holds this many answers.")
]
