"""noisyrank grammar typology"""

from typing import Annotated

import typer

from noisyrank.cli import options
from noisyrank.cli.grammar import files
from noisyrank.cli.output import then_show, write_table
from noisyrank.cli.paths import table_option


def typology(
    file: files.TableauxFile,
    distribution: files.Distribution = None,
    weighted: Annotated[
        bool, typer.Option("--weighted", help="Add the languages that only weights can give.")
    ] = False,
    out: Annotated[str | None, table_option("Write every language")] = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """List the languages that the constraints can make, and mark the attested one."""
    from noisyrank.grammar import typology

    result = typology(*files.read(file, distribution, encoding), weighted=weighted)
    with then_show(result, as_json):
        write_table(result, out)
