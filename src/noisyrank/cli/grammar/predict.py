"""noisyrank grammar predict"""

from typing import Annotated

import typer

from noisyrank.cli import options
from noisyrank.cli.grammar import files
from noisyrank.cli.grammar.files import option
from noisyrank.cli.output import then_show


def predict(
    file: Annotated[str, typer.Argument(metavar="GRAMMAR", help="A Praat OTGrammar.")],
    distribution: files.Distribution = None,
    strategy: files.Strategy = None,
    noise: Annotated[
        float | None,
        option(
            "SD", "Evaluation noise. By default that of the fit or the learning; for Praat's, 2."
        ),
    ] = None,
    draws: files.Draws = 100_000,
    predictions: files.Predictions = None,
    tableaux: files.Typeset = None,
    encoding: options.Encoding = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Give each candidate's probability, beside its observed frequency if there is one."""
    from noisyrank.grammar import predict

    grammar, data = files.read(file, distribution, encoding, weighted=True)
    grammar = grammar.replace(strategy=strategy or grammar.strategy)
    result = predict(grammar, data, noise=noise, draws=draws, rng=seed)
    with then_show(result, as_json):
        files.save(result, None, predictions, tableaux)
