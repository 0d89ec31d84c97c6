"""The files that the grammar commands read and write."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any

import typer

from noisyrank.cli.output import save_model, write_table
from noisyrank.cli.paths import model_option, output_option, plot_option, table_option
from noisyrank.errors import NoisyRankError

if TYPE_CHECKING:
    from noisyrank.grammar import Grammar, Orders, Prediction


def option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text)


_FORMATS = "A Praat OTGrammar, or tableaux from OTSoft, OT-Help or a table."
GrammarFile = Annotated[str, typer.Argument(metavar="GRAMMAR", help=_FORMATS)]
TableauxFile = Annotated[str, typer.Argument(metavar="TABLEAUX", help=_FORMATS)]
Distribution = Annotated[
    str | None,
    typer.Argument(
        metavar="[DISTRIBUTION]",
        help="A Praat PairDistribution. OTSoft tableaux bring their own frequencies.",
    ),
]
Strategy = Annotated[
    str | None,
    option(
        "NAME",
        "OptimalityTheory, HarmonicGrammar, LinearOT, ExponentialHG, MaximumEntropy, PositiveHG or "
        "ExponentialMaximumEntropy. By default the grammar's own; for OTSoft files, the first.",
    ),
]
Draws = Annotated[int, option("N", "Evaluations per tableau for predictions with noise.")]
Out = Annotated[str | None, model_option("FILE.OTGrammar", "a Praat OTGrammar")]
Predictions = Annotated[str | None, table_option("Write the observed and predicted frequencies")]
Plot = Annotated[str | None, plot_option("Draw the Hasse diagram.")]
Typeset = Annotated[
    str | None,
    output_option("FILE.tex", "Typeset the tableaux, as .tex or .md (Markdown).", [".tex", ".md"]),
]


def read(
    file: str,
    distribution: str | None,
    encoding: str | None,
    *,
    weighted: bool = False,
    cluster: str | None = None,
) -> tuple[Grammar, Any]:
    """Return a file's grammar, which must be `weighted` or else starts at 100, and the data."""
    from noisyrank.api.pairwise_files import read_frequencies, read_grammar
    from noisyrank.grammar import Grammar

    grammar = read_grammar(file, encoding, cluster)
    if not isinstance(grammar, Grammar):
        if weighted:
            raise NoisyRankError(
                f"{file}: tableaux hold no weights to predict from. Get a grammar with "
                "`grammar fit --out` or `grammar learn --out`."
            )
        grammar = Grammar(grammar)
    if distribution is None:
        return grammar, None
    return grammar, read_frequencies(distribution, encoding, marks=weighted)


def save(
    result: Prediction, out: str | None, predictions: str | None, tableaux: str | None
) -> None:
    """Write each of the files that was asked for."""
    from noisyrank.io.formats.praat import write_praat

    if out is not None:
        save_model(result, out, lambda path: write_praat(result.grammar, path))
    write_table(result.predictions, predictions)
    typeset(result, tableaux)


def typeset(result: Orders | Prediction, out: str | None) -> None:
    """Write a result's tableaux, if that was asked for."""
    from noisyrank.io.typeset_tableaux import write_tableaux

    if out is not None:
        write_tableaux(result, out)
