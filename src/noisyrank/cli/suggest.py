"""``noisyrank suggest``"""

from typing import Annotated, Any

import typer

from noisyrank.cli import goal_options, options
from noisyrank.cli.flags import with_flags
from noisyrank.cli.output import then_show, write_table
from noisyrank.cli.paths import table_option
from noisyrank.cli.reading import load
from noisyrank.io.options import Options


@with_flags(aim=goal_options.Aim, reading=Options)
def command(
    aim: dict[str, Any],
    reading: dict[str, Any],
    file: Annotated[
        str | None, typer.Argument(metavar="[FILE]", help="The answers so far, if there are any.")
    ] = None,
    n: Annotated[int, typer.Option("-n", metavar="N", min=0, help="The number of pairs.")] = 20,
    items: Annotated[
        str | None, typer.Option(metavar="FILE", help="Items to include, one name on each line.")
    ] = None,
    cluster: options.Cluster = None,
    out: Annotated[str | None, table_option("Also write the pairs")] = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Choose the pairs to ask next, and say how sure the answer is and whether to stop."""
    from noisyrank.api.suggesting import suggest

    data, unused = (None, reading) if file is None else (load(file, reading), {})
    with options.working():
        result = suggest(data, n, items=items, cluster=cluster, rng=seed, **aim, **unused)
    with then_show(result, as_json):
        write_table(result.table, out)
