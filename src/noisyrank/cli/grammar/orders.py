"""noisyrank grammar orders"""

from typing import Annotated

from noisyrank.cli import options
from noisyrank.cli.grammar import files
from noisyrank.cli.output import note, then_show, write_plot, write_table
from noisyrank.cli.paths import table_option


def orders(
    file: files.TableauxFile,
    distribution: files.Distribution = None,
    plot: files.Plot = None,
    tableaux: files.Typeset = None,
    out: Annotated[str | None, table_option("Write the strata and the least weights")] = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Find the rankings that give the winners: what they all share, or why there is none."""
    from noisyrank.grammar import orders

    result = orders(*files.read(file, distribution, encoding))
    with then_show(result, as_json):
        files.typeset(result, tableaux)
        write_table(result, out)
        if result.consistent:
            write_plot("hasse", result, plot)
        elif plot is not None:
            note(f"No ranking works, so there is no diagram, and {plot} was not written.")
