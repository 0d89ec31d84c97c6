"""``noisyrank predict``"""

from typing import Annotated, Any

import typer

from noisyrank.cli import options
from noisyrank.cli.output import note, then_show, write_table
from noisyrank.cli.paths import output_option, table_option
from noisyrank.cli.reading import reads_table
from noisyrank.errors import NoisyRankError


@reads_table
def command(
    model: Annotated[
        str, typer.Argument(metavar="MODEL.json", help="Saved by `rank --save` or `fit --out`.")
    ],
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="Duels or sets, with or without their outcomes.")
    ],
    reading: dict[str, Any],
    out: Annotated[str | None, table_option("Also write the predictions")] = None,
    update: Annotated[
        bool,
        typer.Option("--update", help="Forecast each time from earlier ones, then learn from it."),
    ] = False,
    save: Annotated[
        str | None,
        output_option(
            "MODEL.json", "With --update, save what has been learned.", [".json"], "JSON"
        ),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Give each item's chance of coming first in new duels or sets."""
    from noisyrank.api.predicting import predict
    from noisyrank.api.saving import save as save_result

    if save is not None and not update:
        raise NoisyRankError("--save needs --update: without it, the model stays as it is.")
    result = predict(model, file, update=update, **reading)
    with then_show(result, as_json):
        write_table(result.table, out)
        if save is not None:
            save_result(result.model, save)
            note(f"Saved the updated model to {save}.")
