"""``noisyrank design``"""

from typing import Annotated

import typer

from noisyrank.cli import options
from noisyrank.cli.output import show
from noisyrank.cli.paths import table_option


def command(
    items: Annotated[
        str,
        typer.Argument(
            metavar="ITEMS",
            help="A file with one name on each line, a folder, or a table of attribute and level.",
        ),
    ],
    size: Annotated[int, typer.Option(metavar="S", help="The number of alternatives in a set.")],
    sets: Annotated[int, typer.Option(metavar="N", help="The number of sets for each judge.")],
    judges: Annotated[
        int, typer.Option(metavar="J", help="The number of judges, or of versions.")
    ] = 1,
    forbid: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=LEVEL,...",
            help="Levels that no profile may hold together. Several can be given.",
        ),
    ] = None,
    out: Annotated[str | None, table_option("Write the sets")] = None,
    encoding: options.Encoding = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Choose the sets that each judge is to see, and say what standard errors to expect."""
    from noisyrank.api.designing import design

    with options.working():
        result = design(
            items, size=size, sets=sets, judges=judges, forbid=forbid or (), out=out,
            encoding=encoding, rng=seed,
        )  # fmt: skip
    show(result, as_json)
