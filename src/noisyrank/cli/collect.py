"""``noisyrank collect``"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from noisyrank.cli import goal_options, options
from noisyrank.cli.flags import with_flags
from noisyrank.cli.output import note, print_json, show
from noisyrank.cli.paths import output_option

if TYPE_CHECKING:
    from noisyrank.collecting.study import Study

_HELP = "Press 1 or 2 (or an arrow) for the better item, t for a tie, u to undo, q to quit."

_OUTCOMES = {"1": "left", "left": "left", "2": "right", "right": "right", "t": "tie"}


def _interview(study: Study, keys: Iterator[str]) -> None:
    while pair := study.question():
        left, right = (study.planner.names[code] for code in pair)
        note("")
        note(f"Question {len(study.answers) + 1:,}:   [1] {left}   [2] {right}")
        key = next((key for key in keys if not key.isspace()), "q")
        if key in _OUTCOMES:
            study.record(pair, _OUTCOMES[key])
            note("  " + {"left": left, "right": right, "tie": "A tie"}[_OUTCOMES[key]])
            continue
        study.put_back(pair)
        if key == "q":
            return
        if key == "u" and study.can_undo:
            study.undo()
            note("  The last answer was taken back.")
        else:
            note("  There is nothing to undo." if key == "u" else f"  {_HELP}")


@with_flags(aim=goal_options.Aim)
def command(
    aim: dict[str, Any],
    items: Annotated[
        str, typer.Argument(metavar="ITEMS", help="A text file with one name on each line.")
    ],
    out: Annotated[
        str,
        output_option(
            "ANSWERS.csv", "Add each answer here, and resume from it.", [".csv", ".tsv", ".sqlite"]
        ),
    ],
    budget: goal_options.Budget = None,
    encoding: options.Encoding = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Ask a person at the terminal about well-chosen pairs, until the goal is settled."""
    from noisyrank.api.collecting import concluded, new_study
    from noisyrank.cli.keys import keyboard
    from noisyrank.io.item_list import listed_items

    names = listed_items(items, encoding)
    goal = asdict(goal_options.Aim.checked(aim))
    study = new_study(names, budget, rng=seed, name=goal.pop("goal"), **goal)
    with study.kept_in(out):
        if pair := study.question():
            study.put_back(pair)
            with keyboard() as keys:
                note(f"{len(names):,} items. Each answer is saved in {out} as you give it.")
                note(_HELP)
                _interview(study, keys)
                note("")
    if study.answers:
        show(concluded(study), as_json)
    elif as_json:
        print_json({"n": 0, "done": False, "scores": None, "warnings": []})
    else:
        note("There are no answers yet.")
