"""Writing data as a tidy table."""

from typing import Any

import numpy as np
import pandas as pd

from noisyrank.data.arrays import Array
from noisyrank.data.cells import as_text, labelled
from noisyrank.data.comparisons import (
    CHANCE_HEADING,
    GRADE,
    GRADE_SCALE,
    LINE_UPS,
    MARGIN,
    OUTCOMES,
    SAME_ANSWER,
    SECOND,
    TIE,
    Comparisons,
)
from noisyrank.data.headings import key
from noisyrank.data.paired import turned_round
from noisyrank.data.rankings import Rankings
from noisyrank.errors import listing
from noisyrank.io.export import write_csv
from noisyrank.io.files import PathLike
from noisyrank.io.tables.text import cleaned, guarded

LINE_UP = "item_players"
RANKING_COLUMNS = ("ranking", "item", "rank")
COUNT_HEADINGS = {"count", "counts", "freq", "frequency"}
TIE_HEADINGS = {"tie", "tied", "draw", "istie", "isdraw"}
FURTHER_HEADINGS = (SAME_ANSWER, GRADE, GRADE_SCALE, MARGIN, *LINE_UPS, LINE_UP)
_RESERVED = COUNT_HEADINGS | TIE_HEADINGS | {"samplingweight", "unranked", "judgecolumn"}
_RESERVED |= {"rankingtask", *map(key, FURTHER_HEADINGS)}
"""The headings that a reader takes as part of the data, not as metadata."""


def _named(codes: Array, names: Any) -> pd.Categorical:
    return pd.Categorical.from_codes(codes, pd.Index(names, dtype=object))


def _whole_as_text(values: pd.Series) -> Any:
    """Return a column as it should be written. A whole number has no decimals."""
    if values.dtype.kind != "f":
        return values.array
    codes, texts = labelled(values)
    return _named(codes, texts)


def winner_heading(items: tuple[str, ...]) -> str:
    """Return the heading for the side that won, which must say so if an item is named like one."""
    return "winner_side" if set(map(key, OUTCOMES)) & set(map(key, items)) else "winner"


def _comparison_columns(data: Comparisons) -> dict[str, Any]:
    first, second, outcome = (part[data.index] for part in (data.first, data.second, data.outcome))
    if data.sided:
        return {
            "left": _named(first, data.items),
            "right": _named(second, data.items),
            winner_heading(data.items): _named(outcome, OUTCOMES),
        }
    columns = {
        "winner": _named(np.where(outcome == SECOND, second, first), data.items),
        "loser": _named(np.where(outcome == SECOND, first, second), data.items),
    }
    if (outcome >= TIE).any():
        columns["tie"] = _named(np.maximum(outcome - 1, 0), ["no", "yes", "both_bad"])
    return columns


def write_tidy(data: Rankings | Comparisons, path: PathLike) -> list[str]:
    """Write data as a table that reads back with no options; return what it could not hold."""
    losses = []
    if changed := [item for item in data.items if cleaned(guarded(item)) != item or not item]:
        losses.append(
            f"Outer spaces and invisible characters will not be read back: {listing(changed)}."
        )
    counts, features, swaps = data.counts, pd.DataFrame(), {}
    if data.item_table is not None:
        losses.append("The item table was not written. Pass it again with --item-table.")
    if isinstance(data, Rankings):
        rows, frame = data.long_rows(every_item=True)  # which keeps their order, and the unranked
        columns: dict[str, Any] = dict(frame.iloc[:, :3].items())
        features = frame.iloc[:, 3:]
        columns |= data.setting_columns
        counts = counts[rows]
        if data.teams is not None:
            columns[LINE_UP] = frame["item"].map(data.teams).map(as_text)
    else:
        columns, rows = _comparison_columns(data), np.arange(len(data))
        if data.probabilities:
            rows, counts, chances = data.chances()
            columns = {side: columns[side][rows] for side in ("left", "right")}
            columns[CHANCE_HEADING] = chances
        if swaps := turned_round(list(data.metadata.columns), data.sides, data.sided):
            losses.append(f"The sides changed places, so these headings did too: {listing(swaps)}.")
        if idle := sorted(set(range(len(data.items))) - set(np.union1d(data.first, data.second))):
            names = listing(data.items[code] for code in idle)
            losses.append(f"Items that are in no comparison were not written: {names}.")
        further = data.further_columns(winner_first=not data.sided)
        columns |= {name: values[rows] for name, values in further.items()}
        if "ranking" in further:
            losses.append("These pairs come from rankings. Read them with --cluster ranking.")
    columns |= data.amount_columns(rows, counts, "sampling_weight")
    taken = _RESERVED | set(map(key, columns))
    for name, values in [*features.items(), *data.metadata.iloc[rows].items()]:
        heading = wanted = swaps.get(str(name), str(name))
        while key(heading) in taken or heading in columns:
            heading = f"original {heading}"
        if heading != wanted:
            losses.append(f"Column {name!r} was written as {heading!r}, as its name is in use.")
        columns[heading] = _whole_as_text(values)
        if name == data.judge:
            columns["judge_column"] = heading
    write_csv(pd.DataFrame(columns), path)
    return losses
