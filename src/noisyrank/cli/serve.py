"""``noisyrank serve``"""

import json
from typing import Annotated, Any

import typer

from noisyrank.cli import goal_options, options
from noisyrank.cli.flags import with_flags
from noisyrank.cli.output import say, warn
from noisyrank.cli.paths import output_option


@with_flags(aim=goal_options.Aim)
def command(
    aim: dict[str, Any],
    items: Annotated[
        str,
        typer.Argument(
            metavar="ITEMS",
            help="A list of names, a table with the columns item and text or file, or a folder of "
            "texts, images, sounds, videos or PDFs.",
        ),
    ],
    out: Annotated[
        str, output_option("STUDY.sqlite", "Keep the study here, and resume from it.", [".sqlite"])
    ],
    judges: Annotated[
        str | None, typer.Option(metavar="A,B,...", help="Their names. Each gets a secret link.")
    ] = None,
    question: Annotated[
        str | None, typer.Option(metavar="TEXT", help="By default, 'Which is better?'")
    ] = None,
    design: Annotated[
        str | None, typer.Option(metavar="FILE", help="Ask the pairs of this file from `design`.")
    ] = None,
    budget: goal_options.Budget = None,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Where to listen; 0.0.0.0 for every network.")
    ] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(metavar="N", help="With 0, the study's last port, or any that is free.")
    ] = 0,
    url: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="What the links begin with, behind a proxy."),
    ] = None,
    encoding: options.Encoding = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Let many judges compare pairs at once, each in a browser."""
    from noisyrank.api.serving import print_links, serve

    def announce(owner: str, links: dict[str, str], warnings: list[str]) -> None:
        warn(warnings)
        if as_json:
            say(json.dumps({"owner": owner, "links": links}))
        else:
            print_links(owner, links, [])

    serve(
        items, out, judges=() if judges is None else judges, question=question, design=design,
        budget=budget, host=host, port=port, url=url, encoding=encoding, announce=announce,
        rng=seed, **aim,
    )  # fmt: skip
