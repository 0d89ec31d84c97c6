"""``noisyrank reproduce noisy-sorting``"""

from typing import Annotated, Any

import typer

from noisyrank.cli.model_options import Files, Ridge
from noisyrank.cli.options import Jobs, Json, Scheduler, Seed, working
from noisyrank.cli.output import fail_for, then_show, write_table
from noisyrank.cli.paths import table_option
from noisyrank.cli.reading import load_all, reads_table


@reads_table
def command(
    files: Files,
    reading: dict[str, Any],
    splits: Annotated[int, typer.Option(metavar="N", help="Random half splits.")] = 20,
    ridge: Ridge = None,
    out: Annotated[str | None, table_option("Save each file's KL")] = None,
    seed: Seed = 0,
    jobs: Jobs = -1,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Rerun Table 1 of the noisy-sorting paper."""
    from noisyrank.papers.noisy_sorting import noisy_sorting_study

    with working(scheduler):
        data = load_all(files, reading)
        study = noisy_sorting_study(data, ridge=ridge, splits=splits, rng=seed, jobs=jobs)
    with then_show(study, as_json):
        write_table(study.kl, out)
    fail_for(study.failed, len(files))
