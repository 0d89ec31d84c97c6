"""noisyrank grammar compare"""

from typing import Annotated, Any

from noisyrank.cli import options
from noisyrank.cli.flags import with_flags
from noisyrank.cli.grammar import files
from noisyrank.cli.output import then_show, write_table
from noisyrank.cli.paths import table_option
from noisyrank.grammar.options import ComparisonOptions


@with_flags(settings=ComparisonOptions)
def compare(
    file: files.TableauxFile,
    settings: dict[str, Any],
    distribution: files.Distribution = None,
    out: Annotated[str | None, table_option("Write the comparison")] = None,
    encoding: options.Encoding = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = -1,
    as_json: options.Json = False,
) -> None:
    """Find which constraints earn their place in a MaxEnt grammar."""
    from noisyrank.grammar import compare

    grammar, data = files.read(file, distribution, encoding, cluster=settings.get("cluster"))
    with options.working():
        result = compare(grammar, data, **settings, rng=seed, jobs=jobs)
    with then_show(result, as_json):
        write_table(result, out)
