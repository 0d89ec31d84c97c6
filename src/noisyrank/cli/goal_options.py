"""The options that the commands for running a study share."""

from dataclasses import dataclass
from typing import Annotated

import typer

from noisyrank.declared import Declared, declare

Budget = Annotated[
    int | None, typer.Option(metavar="N", help="Stop once the file holds this many answers.")
]


@dataclass(frozen=True, kw_only=True)
class Aim(Declared):
    """What a study is to find, and how surely."""

    goal: str | None = declare(
        "What the study is to find; by default, the order.", "order|scores|best|top"
    )
    top: int | None = declare("Find the best K items, in any order.", "K", kind=int)
    margin: float | None = declare(
        "An error this small, in log-odds, does not matter. By default 0, or 0.25 for scores.",
        "GAP",
        kind=float,
    )
    confidence: float = declare(
        "The chance of being right at which to stop.", "SHARE", default=0.95, kind=float
    )
    repeats: bool = declare("Whether a pair may be asked again.", default=True, kind=bool)
