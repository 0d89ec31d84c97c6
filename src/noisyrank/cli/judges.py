"""``noisyrank judges``"""

from typing import Annotated, Any

from noisyrank.cli import options
from noisyrank.cli.output import then_show, write_table
from noisyrank.cli.paths import table_option
from noisyrank.cli.reading import load, reads_table


@reads_table
def command(
    file: options.File,
    reading: dict[str, Any],
    out: Annotated[str | None, table_option("Also write each judge's figures")] = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Flag judges who answer at random, on one side or against the rest, and give reliability."""
    from noisyrank.api.judging import judges

    data = load(file, reading)
    with options.working():
        result = judges(data, rng=seed)
    with then_show(result, as_json):
        write_table(result.table, out)
