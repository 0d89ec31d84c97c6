"""The groups of --by or --pool: whether they differ, and each one's own leaderboard."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import pandas as pd

from noisyrank.display import gathered
from noisyrank.inference.result import stacked
from noisyrank.report import plots
from noisyrank.report.analysis.analysis import Analysis, Groups
from noisyrank.report.analysis.budget import PLOTTED_ITEMS, TABLED_GROUPS
from noisyrank.report.analysis.gaps import Gaps
from noisyrank.report.blocks import Listing, Notes, Part, Picture, Words, named, rounded
from noisyrank.report.plots import score_plots
from noisyrank.report.plots.hasse_diagram import MOST_IN_REPORT, MOST_PANELS, hasse_panels
from noisyrank.report.sections.leaderboard_table import leaderboard_table
from noisyrank.report.sections.model_findings import evidence
from noisyrank.report.wording import counted, name, names, order, series
from noisyrank.results.scores import Population, Scores

_MOST_DOTS, _MOST_NAMED = 50_000, 3


def _leaders(groups: Groups) -> str:
    """Say which item has the highest score in which groups."""
    tables = {str(group.group): group.table for group in groups.scores.groups}
    firsts = {group: list(table["item"][table["rank"] == 1]) for group, table in tables.items()}
    led = gathered((group, items[0]) for group, items in firsts.items() if len(items) == 1)
    if not led:
        return ""
    most = sorted(led.items(), key=lambda entry: -len(entry[1]))[: _MOST_NAMED + 1]
    if len(most[0][1]) == len(tables):
        return f"{name(most[0][0])} has the highest score in every group."
    few = len(tables) <= _MOST_NAMED + 1
    parts = [f"{name(i)} in {names(own) if few else counted(len(own), 'group')}" for i, own in most]
    rest = ["other items elsewhere"] * (len(led) > len(most))
    return f"The highest score goes to {series([*parts, *rest])}."


def _tastes(population: Population) -> str:
    table = population.table if len(population.everyone.table) else pd.DataFrame({"taste_sd": []})
    if not (population.everyone.posterior and len(table) > 2):
        return f"Their scores typically lie {population.sd:.3g} from the average's."
    divided = list(table.sort_values("taste_sd", ascending=False)["item"])
    return f"They disagree most about {name(divided[0])}, and least about {name(divided[-1])}."


def group_finding(analysis: Analysis) -> str:
    """Return whether the groups differ, and who leads in them."""
    if (groups := analysis.groups) is None:
        return ""
    check, which = groups.check, f"{counted(groups.count, 'group')} by {name(groups.by)}"
    if check is None:
        text = f"Each of the {which} has scores of its own, drawn towards the average's."
    elif not check.replicates:
        text = f"The groups by {name(groups.by)} were not tested. {check.reason}"
    elif not check.rejects:
        text = f"Nothing shows that the {which} differ {evidence(check)}, though they may."
    else:
        text = (
            f"The {which} differ by more than chance {evidence(check)}. The test does not say "
            "which of them do, and the leaderboard is of all together."
        )
    tastes = _tastes(analysis.population) if analysis.population else ""
    return " ".join(filter(None, [text, tastes, _leaders(groups)]))


def _group_picture(scores: Scores) -> Part:
    table = scores.table
    size = table["item"].nunique()
    if size > PLOTTED_ITEMS or len(table) > _MOST_DOTS:
        return "There are too many scores to draw."
    caption = "Each mark is one group's score."
    if table["component"].max() > 1:
        caption += " In some groups not all items are linked, and those scores can't be compared."
    if len(scores.groups) <= score_plots.MOST_SERIES and size <= 25:
        return Picture("groups", "Scores by group", caption, partial(plots.scores, scores))

    caption += " The dots spread by sampling error as well as by real differences."
    return Picture("groups", "Scores by group", caption, partial(plots.hierarchies, scores))


def _hierarchies(scores: Scores) -> list[Part]:
    """Return each group's Hasse diagram, if there are few enough and any has a line."""
    fits = {str(group.group): group for group in scores.groups if len(group.table)}
    if len(fits) > MOST_PANELS or not 2 < scores.table["item"].nunique() <= MOST_IN_REPORT:
        return []
    if not any(Gaps.of(fit).pairs for fit in fits.values()):
        return []
    caption = (
        "A path leads down from one item to another if it is clearly ahead in that group, by a "
        f"test of all the group's pairs at once at {100 * scores.level:.6g}%. A missing line "
        "may only mean few data, so two diagrams can differ where the groups don't."
    )
    draw = partial(hasse_panels, fits)
    return [Picture("group-hierarchies", "What is certain in each group", caption, draw)]


def _taste_table(population: Population) -> list[Part]:
    if not population.everyone.posterior:  # the approximation gives every item the same spread
        return []
    table = population.table[["item", "score", "se", "taste_sd"]]
    table = table.sort_values("taste_sd", ascending=False)
    cells = rounded(table.rename(columns={"taste_sd": "difference"}))
    columns = {
        "Item": named(table["item"]),
        "Disagreement": cells["difference"],
        "Average score": cells["score"],
    }
    caption = "Disagreement is the standard deviation of the item's score from group to group."
    return [Listing("tastes", "What divides people most", caption, columns, table)]


def group_section(analysis: Analysis) -> list[Part]:
    """Return each group's scores and order."""
    if (groups := analysis.groups) is None:
        return []
    scores = groups.scores
    warnings = Notes("Warnings about the groups' scores", analysis.group_warnings)
    if not (own := [group for group in scores.groups if len(group.table)]):
        return [warnings] if warnings.lines else []
    columns = {
        "Group": named(group.group for group in own),
        "Estimated order, best first": Words(order(group.table) for group in own),
    }
    caption = "These are estimates, with no claim that any gap is real."
    if not groups.tables:
        caption += f" Above {TABLED_GROUPS} groups, only --export gives each one's whole table."
    how = "with help from the others, which steadies small groups" if scores.population else "alone"
    every = stacked(groups.tables) if groups.tables else scores.table
    return [
        f"Each value of {name(groups.by)} is scored {how}.",
        *(_taste_table(scores.population) if scores.population else []),
        _group_picture(scores),
        *_hierarchies(scores),
        Listing("", "Each group's order", caption, columns, every),
        replace(leaderboard_table(every, analysis, "all"), name="groups", title=""),
        *(
            leaderboard_table(table, analysis, f"Group {name(group)}")
            for group, table in groups.tables.items()
        ),
        warnings,
    ]
