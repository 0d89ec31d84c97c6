"""noisyrank grammar fit"""

from typing import Any

from noisyrank.cli import options
from noisyrank.cli.flags import with_flags
from noisyrank.cli.grammar import files
from noisyrank.cli.output import then_show, write_covariance, write_plot
from noisyrank.grammar.options import MaxEntOptions


@with_flags(settings=MaxEntOptions)
def fit(
    file: files.TableauxFile,
    settings: dict[str, Any],
    distribution: files.Distribution = None,
    out: files.Out = None,
    predictions: files.Predictions = None,
    plot: files.Plot = None,
    tableaux: files.Typeset = None,
    covariance: options.Covariance = None,
    encoding: options.Encoding = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = -1,
    as_json: options.Json = False,
) -> None:
    """Fit MaxEnt weights to all the data at once, with standard errors."""
    from noisyrank.grammar import fit

    grammar, data = files.read(file, distribution, encoding, cluster=settings.get("cluster"))
    with options.working():
        result = fit(grammar, data, **settings, rng=seed, jobs=jobs)
    with then_show(result, as_json):
        files.save(result, out, predictions, tableaux)
        write_covariance(result, covariance)
        write_plot("hasse", result, plot)
