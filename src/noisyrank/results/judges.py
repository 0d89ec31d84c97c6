"""The result of checking a study's judges."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import pandas as pd

from noisyrank.display import Block, Result
from noisyrank.errors import on_command_line, option

_MOST_ROWS, _MOST_MOVES, _MOST_NAMED = 30, 10, 12
FLAGS = {
    "random": "their answers follow the others' order little better than a coin would",
    "one-sided": "they choose one side far more often than the items explain",
    "contrary": "they tend to choose what the others reject",
}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Judges(Result):
    """Each judge against everyone else, and the reliability of the whole study.

    Attributes
    ----------
    column : str
        The column that says who answered.
    cluster_by : tuple of str
        The columns that the errors behind `reliability` are clustered by.
    table : DataFrame
        A row per judge, in order of appearance: `judge`; `n`, the number of duels or rankings;
        `agreement`, the share of decided pairs that follow the others' order; `infit`, which is
        near 1 for a judge as predictable as the rest; `left_share`, of the decided duels; and
        `flag`, which is None, "random", "one-sided" or "contrary".
    reliability : float
        The scale separation reliability: the share of the scores' variance that is not error.
    split_half : float or None
        The correlation between two halves of the judges, stepped up to the size of the whole.
        None if they share too few items, or if the pairs were chosen from earlier answers.
    orders : DataFrame
        Each item's `score` and `rank` in its `component`, and its `score_without` and
        `rank_without` the flagged judges.
    """

    column: str
    cluster_by: tuple[str, ...]
    table: pd.DataFrame
    reliability: float
    split_half: float | None
    orders: pd.DataFrame
    warnings: tuple[str, ...]

    @property
    def flagged(self) -> tuple[str, ...]:
        """The judges who have a flag."""
        return tuple(self.table["judge"][self.table["flag"].notna()])

    @property
    def leaders(self) -> list[list[str]]:
        """The items in first place with the flagged judges, and without them."""
        return [list(self.orders["item"][self.orders[c] == 1]) for c in ("rank", "rank_without")]

    @property
    def meanings(self) -> str:
        """What each flag that was given means."""
        seen = set(self.table["flag"])
        return " ".join(f"{flag.capitalize()}: {FLAGS[flag]}." for flag in FLAGS if flag in seen)

    @property
    def shifts(self) -> pd.Series:
        """How many places each item of `orders` moves without the flagged judges."""
        return (self.orders["rank_without"] - self.orders["rank"]).abs()

    def to_dict(self) -> dict[str, Any]:
        """Return the object that ``noisyrank judges --json`` prints."""
        without = {
            "mean_rank_shift": self.shifts.mean(),
            "largest_rank_shift": self.shifts.max(),
            "items": self.orders.astype({"rank_without": "Int64"}),
        }
        names = ("column", "cluster_by", "reliability", "split_half", "warnings")
        return self._json(*names, judges=self.table, without_flagged=without)

    def _judge_blocks(self) -> list[Block]:
        table = self.table.assign(clear=self.table["flag"].isna())
        table = table.sort_values(["clear", "agreement"], kind="stable").drop(columns="clear")
        text = (
            f"{len(table):,} judges in {self.column!r}, of whom {len(self.flagged) or 'none'} "
            f"{'is' if len(self.flagged) < 2 else 'are'} flagged. Agreement is the share of a "
            "judge's decided pairs that follow the order of everyone else. Infit is near 1 for a "
            "judge as predictable as the rest, and higher for one who is less so."
        )
        if len(table) > (most := max(_MOST_ROWS, min(len(self.flagged), 10 * _MOST_ROWS))):
            text += " The flagged and the least agreeing are shown; --out and --json give all."
        if table["left_share"].isna().all():
            table = table.drop(columns="left_share")
        return [text, table.assign(flag=table["flag"].fillna("")).head(most)]

    def _flag_blocks(self) -> list[Block]:
        conditions = [f"{self.column}!={name}" for name in self.flagged[:_MOST_NAMED]]
        where = " ".join(option("where", condition) for condition in conditions)
        where = where if on_command_line.get() else option("where", conditions)
        return [
            f"{self.meanings} The flags allow for the number of judges. A minority taste is "
            "not a fault, and can earn the same flag as carelessness, so read a judge's answers "
            "before you decide.",
            *self._move_blocks(),
            f"Nobody has been dropped. To leave the flagged judges out of any command, add {where}"
            + (", and so on for the rest." if len(self.flagged) > _MOST_NAMED else ""),
        ]

    def _move_blocks(self) -> list[Block]:
        shifts = self.shifts
        lost = f" {shifts.isna().sum():,} items would have no place." if shifts.isna().any() else ""
        if not shifts.max() > 0:
            return [f"Without the flagged judges, no item moves.{lost}"]
        moved = self.orders.loc[shifts[shifts > 0].nlargest(_MOST_MOVES).index]
        places = "places" if shifts.max() > 1 else "place"
        first = [set(items) for items in self.leaders]
        return [
            f"Without the flagged judges, {(shifts > 0).sum():,} of the {len(shifts):,} items "
            f"move, the furthest by {shifts.max():,.0f} {places}, and "
            f"first place {'stays' if first[0] == first[1] else 'changes'}.{lost} These move most:",
            moved[["item", "rank", "rank_without"]],
        ]

    def blocks(self) -> list[Block]:
        halves = "needs pairs that no answers chose, and halves of the judges that share items"
        share = "that share of the scores' variance is not error"
        if not self.reliability:
            share = "the items differ no more than chance would make them"
        if self.split_half is not None:
            halves = f"is {self.split_half:.2f}, from how well two halves of the judges agree"
        return [
            *self._judge_blocks(),
            *(self._flag_blocks() if self.flagged else []),
            f"The separation reliability is {self.reliability:.2f}: {share}. "
            f"The split-half reliability {halves}.",
        ]
