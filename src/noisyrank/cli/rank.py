"""noisyrank rank"""

from typing import Annotated, Any

from noisyrank.choice.options import Settings
from noisyrank.cli import options
from noisyrank.cli.flags import with_flags
from noisyrank.cli.output import (
    note,
    then_show,
    write_covariance,
    write_draws,
    write_plot,
    write_table,
)
from noisyrank.cli.paths import output_option, plot_option, table_option
from noisyrank.cli.reading import load
from noisyrank.errors import NoisyRankError
from noisyrank.io.options import Options


@with_flags(settings=Settings, reading=Options)
def command(
    file: options.File,
    settings: dict[str, Any],
    reading: dict[str, Any],
    out: Annotated[
        str | None, table_option("Also write the scores, or each class's or person's")
    ] = None,
    save: Annotated[
        str | None,
        output_option("MODEL.json", "Save the result, for `predict`.", [".json"], "JSON"),
    ] = None,
    history: Annotated[
        str | None, table_option("With --time, also write each item's path and its interval")
    ] = None,
    plot: Annotated[
        str | None,
        plot_option(
            "Draw the Hasse diagram of the gaps that are clear; or a formula's curves or "
            "part-worths; or, with --time, each item's path."
        ),
    ] = None,
    covariance: options.Covariance = None,
    draws: options.Draws = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = -1,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Score and order items from duels, rankings or choices, and say what drives them."""
    from noisyrank.api.pairwise import rank

    if draws and not settings.get("posterior"):
        raise NoisyRankError("--draws needs --posterior.")
    if covariance and settings.get("by") and not settings.get("pool"):
        raise NoisyRankError("--covariance saves one fit, so it can't go with --by.")
    if history and not (settings.get("time") or "drift" in settings.get("formula", "")):
        raise NoisyRankError("--history needs --time, to say which column holds the times.")
    data = load(file, reading)
    with options.working(scheduler):
        result = rank(data, **settings, rng=seed, jobs=jobs)
    with then_show(result, as_json):
        if out is not None:
            write_table(result.estimates, out)
        if history is not None:
            write_table(result.history, history)
        if save is not None:
            from noisyrank.api.saving import save as save_result

            save_result(result, save)
            note(f"Saved the result to {save}.")
        write_covariance(result, covariance)
        write_draws(result, draws)
        if plot is not None:
            write_plot(_picture(result), result, plot)


def _picture(result: Any) -> str:
    """Return the name of the plot that shows most of a result."""
    if result.settings.time:
        return "history"
    if len(result.curves):
        return "effects"
    return "part_worths" if (result.part_worths["term"] != "item").any() else "hasse"
