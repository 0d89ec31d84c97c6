"""Options that several commands share."""

import contextlib
from collections.abc import Iterable, Iterator
from typing import Annotated, Any

import typer

File = Annotated[
    str,
    typer.Argument(
        metavar="FILE",
        help="A PrefLib file or a table; - for standard input; preflib:NAME to download one.",
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object instead of tables.")]
Seed = Annotated[int, typer.Option(min=0, help="Seed for everything random.")]
Jobs = Annotated[int, typer.Option(help="Number of processes; -1 for one per core.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run the work on this Dask scheduler.")
]
By = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="Give one result per value of this column.")
]
Cluster = Annotated[
    str | None,
    typer.Option(metavar="COLUMN", help="Rows with the same value here are not independent."),
]
Bootstrap = Annotated[
    int, typer.Option(metavar="N", min=0, help="Bootstrap replicates, for intervals of ranks.")
]


def _progress_bar(results: Iterable[Any], total: int, label: str) -> Iterable[Any]:
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    if not console.is_terminal:
        return results
    return track(results, label, total=total, console=console, transient=True)


@contextlib.contextmanager
def working(scheduler: str | None = None) -> Iterator[None]:
    """Show the progress of parallel work, and send it to the scheduler if there is one."""
    from noisyrank import parallel

    token = parallel.tracker.set(_progress_bar)
    try:
        with parallel.dask_cluster(scheduler) if scheduler else contextlib.nullcontext():
            yield
    finally:
        parallel.tracker.reset(token)
