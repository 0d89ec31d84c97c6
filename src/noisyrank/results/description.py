"""What a data set holds, before any model: counts, first places, mean ranks, pairwise shares."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from noisyrank.data.arrays import Array
from noisyrank.data.comparisons import BOTH_BAD, FIRST, SECOND, TIE, Comparisons
from noisyrank.data.rankings import Rankings
from noisyrank.display import Block, Result

MAX_SHARED_ITEMS = 200
_SHOWN_ITEMS = 60
_SHOWN_PAIRS = 12


@dataclass(frozen=True, eq=False, repr=False)
class Description(Result):
    """A summary of rankings or comparisons. All amounts are counts, or rescaled weights.

    Attributes
    ----------
    kind : {"rankings", "comparisons"}
    table : DataFrame
        One row per item, best first. For rankings: ``ranked``, ``first_places`` (alone in first
        place) and ``mean_rank`` (where it is ranked; tied items share the mean of their places).
        For comparisons: ``wins``, ``losses``, ``ties``, ``both_bad`` and ``win_share``.
    pairwise_shares : DataFrame or None
        How often the row's item is ahead of the column's, of the times that one of them is.
        None above 200 items.
    head_to_head : DataFrame or None
        The number of times that the row's item is ahead of the column's. None above 200 items.
    condorcet_winner : str or None
        The item that is ahead of each other one more often than behind it. None if there is no
        such item, if that depends on what unranked items mean, or above 200 items.
    totals : dict
        For rankings ``partial``, ``tied``, ``distinct`` and ``unranked``; for comparisons
        ``ties``, ``both_bad`` and, if the sides are known, ``left_wins`` and ``right_wins``.
    """

    kind: str
    items: tuple[str, ...]
    n: int | float
    table: pd.DataFrame
    pairwise_shares: pd.DataFrame | None
    totals: dict[str, Any]
    columns: tuple[str, ...]
    warnings: tuple[str, ...]
    head_to_head: pd.DataFrame | None = None
    condorcet_winner: str | None = None

    def to_dict(self) -> dict[str, Any]:
        by_item = self.table.set_index("item").loc[list(self.items)]
        keys = {"first_places": "first_places", "mean_ranks": "mean_rank", "ranked": "ranked"}
        keys = keys if self.kind == "rankings" else {"wins": "wins", "losses": "losses"}
        content = {key: by_item[column].to_dict() for key, column in keys.items()} | self.totals
        content |= {"pairwise_shares": None, "head_to_head": None}
        if self.pairwise_shares is not None and (counts := self.head_to_head) is not None:
            content["pairwise_shares"] = self.pairwise_shares.to_dict("index")
            content["head_to_head"] = {i: row.drop(i).to_dict() for i, row in counts.iterrows()}
        names = ("kind", "items", "n", "condorcet_winner", "columns", "warnings")
        return self._json(*names, **content)

    def _headline(self) -> str:
        totals = {key: _amount(value) for key, value in self.totals.items()}
        if self.kind == "comparisons":
            text = f"{_amount(self.n)} comparisons of {len(self.items):,} items."
            text += f" Ties: {totals['ties']}."
            if self.totals["both_bad"]:
                text += f" Both bad: {totals['both_bad']}."
            if self.totals["left_wins"] is not None:
                text += f" Left won {totals['left_wins']}, right won {totals['right_wins']}."
            return text
        text = (
            f"{_amount(self.n)} rankings of {len(self.items):,} items, {totals['distinct']} "
            f"different. Partial: {totals['partial']}. With ties: {totals['tied']}."
        )
        if self.totals["partial"]:
            text += " Mean ranks count only the rankings that list the item."
        return text

    def blocks(self) -> list[Block]:
        table = self.table.head(_SHOWN_ITEMS)
        if self.kind == "comparisons" and not self.totals["both_bad"]:
            table = table.drop(columns="both_bad")
        blocks = [self._headline(), table.rename(columns=lambda name: name.replace("_", " "))]
        if len(self.items) > len(table):
            blocks.append(f"{len(self.items) - len(table):,} more items are in the JSON (--json).")
        if self.pairwise_shares is not None and len(self.items) <= _SHOWN_PAIRS:
            text = "How often the row is ahead of the column, of the times that one of them is"
            if self.totals.get("partial"):
                below = self.totals["unranked"] == "below"
                text += " (unranked items are last)" if below else " (where both are ranked)"
            blocks += [text + ":", self._square(self.pairwise_shares)]
        return blocks + self._ballot_blocks()

    def _square(self, table: pd.DataFrame) -> pd.DataFrame:
        order = list(self.table["item"])
        square = table.loc[order, order].set_axis(range(1, len(order) + 1), axis=1)
        square.insert(0, "item", [f"{i} {item}" for i, item in enumerate(order, 1)])
        return square

    def _ballot_blocks(self) -> list[Block]:
        """Return the head-to-head counts, where every judge could have ranked every item."""
        subsets = self.totals.get("partial") and self.totals["unranked"] == "unknown"
        if self.kind != "rankings" or self.head_to_head is None or subsets:
            return []
        if self.condorcet_winner is not None:
            verdict = f"{self.condorcet_winner} beats every other item head to head, so it is the"
            verdict += " Condorcet winner."
        elif self.totals["partial"] and self.totals["unranked"] is None:
            verdict = "For the Condorcet winner, say what unranked items mean with --unranked."
        else:
            verdict = "No item beats every other head to head, so there is no Condorcet winner."
        if len(self.items) > _SHOWN_PAIRS:
            return [verdict]
        counts = self.head_to_head.convert_dtypes().mask(np.eye(len(self.items), dtype=bool))
        text = "Head to head, the number of rankings with the row ahead of the column:"
        return [text, self._square(counts), verdict]


def _amount(value: Any) -> str:
    if isinstance(value, int | float):
        return f"{value:,.0f}" if value % 1 == 0 else f"{value:,.2f}"
    return str(value)


def _whole(values: Any) -> Any:
    """Return amounts as integers if they all are."""
    amounts = np.asarray(values)
    exact = not (amounts % 1).any() and amounts.max() < 2.0**62
    amounts = amounts.astype(np.int64) if exact else amounts
    return amounts if amounts.ndim else amounts.item()


def _ratio(part: Array, total: Array) -> Array:
    return np.divide(part, total, out=np.full(part.shape, np.nan), where=total > 0)


def _ranking_wins(data: Rankings, ranked: Array) -> Array:
    """Return the weight with which each item is ahead of each other one."""
    size, width = len(data.items), data.orders.shape[1]
    ahead, together = np.zeros((2, size * size))
    orders, levels = np.asfortranarray(data.orders), np.asfortranarray(data.levels)
    for late in range(1, width):
        rows = np.flatnonzero(orders[:, late] >= 0)
        pairs = (orders[rows, :late] * size + orders[rows, late, None]).ravel()
        weights = np.repeat(data.merged_weights[rows], late)
        strict = (levels[rows, :late] < levels[rows, late, None]).ravel()
        together += np.bincount(pairs, weights, size * size)
        ahead += np.bincount(pairs, weights * strict, size * size)
    ahead, together = ahead.reshape(size, size), together.reshape(size, size)
    if data.unranked == "below":
        alone = ranked[:, None] - together - together.T
        ahead += np.where(alone > 1e-12 * ranked[:, None], alone, 0)
        np.fill_diagonal(ahead, 0)
    return ahead


def placings(data: Rankings) -> tuple[Array, Array, Array, Array]:
    """Return each listed item of each ranking, its weight, its place, and how many share that."""
    rows, places = np.nonzero(data.orders >= 0)
    starts = data.places[rows, places]
    ties = np.cumsum(starts == places + 1) - 1
    return data.orders[rows, places], data.merged_weights[rows], starts, np.bincount(ties)[ties]


def _of_rankings(data: Rankings) -> tuple[pd.DataFrame, Array | None, dict[str, Any]]:
    size, weights = len(data.items), data.merged_weights
    codes, amounts, starts, tied = placings(data)
    ranked = np.bincount(codes, amounts, size)
    firsts = np.bincount(codes, amounts * ((starts == 1) & (tied == 1)), size)
    ranks = np.bincount(codes, amounts * (starts + (tied - 1) / 2), size)
    table = pd.DataFrame(
        {
            "item": data.items,
            "ranked": _whole(ranked),
            "first_places": _whole(firsts),
            "mean_rank": _ratio(ranks, ranked),
        }
    )
    if data.has_unranked and data.unranked != "unknown":
        table = table.sort_values(["first_places", "mean_rank"], ascending=[False, True])
    else:
        table = table.sort_values("mean_rank", kind="stable")
    totals = {
        "partial": _whole(weights[data.lengths < size].sum()),
        "tied": _whole(weights[data.tied].sum()),
        "distinct": int(np.count_nonzero(weights)),
        "unranked": data.unranked,
    }
    return table, _ranking_wins(data, ranked) if size <= MAX_SHARED_ITEMS else None, totals


def _of_comparisons(data: Comparisons) -> tuple[pd.DataFrame, Array | None, dict[str, Any]]:
    size, weights = len(data.items), data.merged_weights
    first, second = (
        np.bincount(side.astype(np.int64) * 4 + data.outcome, weights, 4 * size).reshape(size, 4)
        for side in (data.first, data.second)
    )
    wins, losses = first[:, FIRST] + second[:, SECOND], first[:, SECOND] + second[:, FIRST]
    both, by_outcome = first + second, first.sum(axis=0)
    table = pd.DataFrame(
        {
            "item": data.items,
            "wins": _whole(wins),
            "losses": _whole(losses),
            "ties": _whole(both[:, TIE]),
            "both_bad": _whole(both[:, BOTH_BAD]),
            "win_share": _ratio(wins, wins + losses),
        }
    )
    totals = {
        "ties": _whole(by_outcome[TIE]),
        "both_bad": _whole(by_outcome[BOTH_BAD]),
        "left_wins": _whole(by_outcome[FIRST]) if data.sided else None,
        "right_wins": _whole(by_outcome[SECOND]) if data.sided else None,
    }
    ahead = None
    if size <= MAX_SHARED_ITEMS:
        cells = (data.first * size + data.second) * 4 + data.outcome
        counts = np.bincount(cells, weights, 4 * size * size).reshape(size, size, 4)
        ahead = counts[..., FIRST] + counts[..., SECOND].T
    return table.sort_values("win_share", ascending=False, kind="stable"), ahead, totals


def _condorcet_winner(data: Rankings | Comparisons, ahead: Array) -> str | None:
    """Return the item that beats all others, whatever unranked items mean if that is not set."""
    tables: list[Any] = [ahead]
    if isinstance(data, Rankings) and data.unranked is None and data.has_unranked:
        tables.append(_of_rankings(data.with_unranked("below"))[1])
    beats = np.all([table > table.T * (1 + 1e-12) for table in tables], axis=0)
    winners = np.flatnonzero(beats.sum(axis=1) == len(beats) - 1)
    return data.items[winners[0]] if len(winners) else None


def describe_data(data: Rankings | Comparisons) -> Description:
    """Return the summary of a data set."""
    table, ahead, totals = (
        _of_rankings(data) if isinstance(data, Rankings) else _of_comparisons(data)
    )
    names, shares, counts, winner = list(data.items), None, None, None
    if ahead is not None:
        shares = pd.DataFrame(_ratio(ahead, ahead + ahead.T), names, names)
        counts, winner = pd.DataFrame(_whole(ahead), names, names), _condorcet_winner(data, ahead)
    return Description(
        kind="rankings" if isinstance(data, Rankings) else "comparisons",
        items=data.items,
        n=data.n,
        table=table.reset_index(drop=True),
        pairwise_shares=shares,
        totals=totals,
        columns=tuple(data.metadata.columns),
        warnings=data.warnings,
        head_to_head=counts,
        condorcet_winner=winner,
    )
