"""``noisyrank convert``."""

from typing import Annotated, Any

import typer

from noisyrank.cli.options import File, Json
from noisyrank.cli.output import print_json, warn
from noisyrank.cli.reading import load, reads_table
from noisyrank.display import printable

Out = Annotated[
    str,
    typer.Option(metavar="FILE", help="A .csv or .tsv table, or PrefLib: .soc, .soi, .toc, .toi."),
]


@reads_table
def command(file: File, out: Out, reading: dict[str, Any], as_json: Json = False) -> None:
    """Write any input as a tidy table or a PrefLib file."""
    from noisyrank.api.reading import write_data

    data = load(file, reading)
    warnings = [*data.warnings, *write_data(data, out)]
    if as_json:
        print_json({"out": out, "items": data.items, "n": data.n, "warnings": warnings})
    else:
        kind = type(data).__name__.lower()
        print(printable(f"Wrote {data.n:,} {kind} of {len(data.items):,} items to {out}."))
    warn(warnings)
