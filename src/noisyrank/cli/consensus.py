"""``noisyrank consensus``"""

from typing import Annotated, Any

import typer

from noisyrank.cli.model_options import TimeLimit
from noisyrank.cli.options import File, Json
from noisyrank.cli.output import show
from noisyrank.cli.reading import load, reads_table


@reads_table
def command(
    file: File,
    reading: dict[str, Any],
    method: Annotated[str, typer.Option(help="kemeny or borda.")] = "kemeny",
    time_limit: TimeLimit = 20.0,
    as_json: Json = False,
) -> None:
    """Find the order that rankings agree on."""
    from noisyrank.api.fitting import consensus

    show(consensus(load(file, reading), method, time_limit=time_limit), as_json)
