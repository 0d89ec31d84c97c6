"""noisyrank grammar learn"""

from typing import Annotated, Any

from noisyrank.cli import options
from noisyrank.cli.flags import with_flags
from noisyrank.cli.grammar import files
from noisyrank.cli.grammar.files import option
from noisyrank.cli.output import then_show
from noisyrank.cli.paths import table_option
from noisyrank.grammar.options import Schedule


@with_flags(schedule=Schedule)
def learn(
    file: files.GrammarFile,
    schedule: dict[str, Any],
    distribution: files.Distribution = None,
    strategy: files.Strategy = None,
    initial: Annotated[
        float | None, option("X", "Start every constraint here; for OTSoft files, 100.")
    ] = None,
    draws: files.Draws = 100_000,
    out: files.Out = None,
    predictions: files.Predictions = None,
    tableaux: files.Typeset = None,
    path: Annotated[str | None, table_option("Write the weights during learning")] = None,
    encoding: options.Encoding = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Run the Gradual Learning Algorithm. The defaults are Praat's."""
    from noisyrank.grammar import learn
    from noisyrank.io.export import write_table

    grammar, data = files.read(file, distribution, encoding)
    grammar = grammar.replace(
        strategy=strategy or grammar.strategy,
        weights=grammar.weights if initial is None else initial,
    )
    with options.working():
        result = learn(grammar, data, **schedule, draws=draws, rng=seed)
    with then_show(result, as_json):
        files.save(result, out, predictions, tableaux)
        if path is not None:
            write_table(result.path.reset_index(allow_duplicates=True), path)
