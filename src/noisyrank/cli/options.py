"""Options that several commands share."""

import contextlib
from collections.abc import Iterator
from typing import Annotated

import typer

from noisyrank.cli.paths import output_option, table_option

File = Annotated[
    str,
    typer.Argument(
        metavar="FILE",
        help="A PrefLib file or a table; - for standard input; preflib:NAME to download one.",
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object instead of tables.")]
Seed = Annotated[int, typer.Option(min=0, help="Seed for everything random.")]
Jobs = Annotated[
    int, typer.Option(help="Number of processes; -1 for every core if the job is long.")
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run the work on this Dask scheduler.")
]
By = Annotated[
    str | None,
    typer.Option(metavar="COLUMN,...", help="Give one result per value of this column, or of A,B."),
]
Cluster = Annotated[
    str | None,
    typer.Option(
        metavar="COLUMN,...",
        help="Rows with the same value here are not independent; by default, the judge. A,B "
        "crosses two columns, and 'none' takes every answer as independent.",
    ),
]
Encoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="The text encoding, if it is not UTF-8.")
]
Draws = Annotated[
    str | None,
    output_option(
        "FILE.nc",
        "Write the posterior's draws: for ArviZ, or as a .csv table.",
        [".nc", ".csv", ".tsv"],
    ),
]
Covariance = Annotated[str | None, table_option("Write the parameters' covariance matrix")]


@contextlib.contextmanager
def working(scheduler: str | None = None) -> Iterator[None]:
    """Show the progress of the work in this block, and send it to the scheduler if there is one.

    Print results after the block, since a terminal's last line is in use during it.
    """
    from noisyrank.cli.progress import showing_progress
    from noisyrank.parallel import dask_cluster

    with showing_progress(), dask_cluster(scheduler) if scheduler else contextlib.nullcontext():
        yield
