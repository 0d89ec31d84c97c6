"""``noisyrank reproduce noisy-sorting``"""

from typing import Annotated, Any

import typer

from noisyrank.cli.model_options import Files, Ridge
from noisyrank.cli.options import Jobs, Json, Scheduler, Seed, working
from noisyrank.cli.output import fail_for, show
from noisyrank.cli.reading import load_all, reads_table


@reads_table
def command(
    files: Files,
    reading: dict[str, Any],
    splits: Annotated[int, typer.Option(metavar="N", help="Random half splits.")] = 20,
    ridge: Ridge = 1.0,
    out: Annotated[
        str | None, typer.Option(metavar="FILE.csv", help="Save each file's KL.")
    ] = None,
    seed: Seed = 0,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Rerun Table 1 of the noisy-sorting paper."""
    from noisyrank.io.tidy import write_csv
    from noisyrank.studies.noisy_sorting import noisy_sorting_study

    with working(scheduler):
        data = load_all(files, reading)
        study = noisy_sorting_study(data, ridge=ridge, splits=splits, rng=seed, jobs=jobs)
    if out:
        write_csv(study.kl, out)
    show(study, as_json)
    fail_for(study.failed, len(files))
