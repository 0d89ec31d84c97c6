"""``noisyrank fit``"""

from typing import Annotated, Any

import typer

from noisyrank.cli import options
from noisyrank.cli.flags import with_flags
from noisyrank.cli.options import File, Jobs, Json, Scheduler, Seed, working
from noisyrank.cli.output import (
    save_model,
    then_show,
    write_covariance,
    write_draws,
    write_plot,
    write_table,
)
from noisyrank.cli.paths import model_option, plot_option, table_option
from noisyrank.cli.reading import load
from noisyrank.errors import NoisyRankError
from noisyrank.io.options import Options
from noisyrank.rankings.options import ModelOptions


@with_flags(given=ModelOptions, reading=Options)
def command(
    file: File,
    given: dict[str, Any],
    reading: dict[str, Any],
    model: Annotated[str, typer.Option(metavar="NAME", help="The model; see the list below.")],
    plot: Annotated[
        str | None, plot_option("Draw the effects of --formula, or the tree of --split-by.")
    ] = None,
    out: Annotated[str | None, model_option("MODEL.json", "JSON")] = None,
    membership: Annotated[str | None, table_option("Save each judge's mixture membership")] = None,
    covariance: options.Covariance = None,
    draws: options.Draws = None,
    seed: Seed = 0,
    jobs: Jobs = -1,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Fit one model to rankings."""
    asked = ModelOptions.checked(given).for_model(model)
    by, split_by = asked.by, asked.split_by
    if (by or split_by) and (out or membership or covariance or draws):
        raise NoisyRankError(
            "--out, --membership, --covariance and --draws save one fit, so they can't go with "
            f"{'--by' if by else '--split-by'}."
        )
    if draws and not asked.posterior:
        raise NoisyRankError("--draws needs --posterior.")
    if plot and not (split_by or asked.formula):
        raise NoisyRankError("--plot draws a tree or effects: add --split-by or --formula.")
    if covariance and asked.formula:
        raise NoisyRankError("--covariance can't go with --formula.")
    if membership and asked.components == 1:
        raise NoisyRankError("--membership needs a mixture: add --components.")

    from noisyrank.api.fitting import fit
    from noisyrank.results.fit import RankingFit

    with working(scheduler):
        result = fit(load(file, reading, asked.formula), model, rng=seed, jobs=jobs, **given)
    with then_show(result, as_json):
        if out:
            from noisyrank.api.saving import save

            save_model(result, out, lambda path: save(result, path))
        if membership and isinstance(result, RankingFit):
            write_table(result.membership().add_prefix("component_").reset_index(), membership)
        write_covariance(result, covariance)
        write_draws(result, draws)
        write_plot("tree" if split_by else "effects", result, plot)
