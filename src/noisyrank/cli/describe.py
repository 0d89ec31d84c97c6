"""``noisyrank describe``."""

from typing import Any

from noisyrank.cli.options import File, Json
from noisyrank.cli.output import show
from noisyrank.cli.reading import load, reads_table


@reads_table
def command(file: File, reading: dict[str, Any], as_json: Json = False) -> None:
    """Show how a file was understood, and how each item fared."""
    from noisyrank.api.reading import describe

    show(describe(load(file, reading)), as_json)
