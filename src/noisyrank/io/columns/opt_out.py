"""The alternative "none of these" in a long table, however it is coded.

Its row has empty features, or zeros, or else there is no such row and the set has no mark. Each way
it gets the feature "none", numbers of 0, and the first level of each category. So the coefficient
of "none" is the utility of declining, against a product of the base levels that costs nothing.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from noisyrank.data.arrays import Array
from noisyrank.data.cells import as_text
from noisyrank.data.headings import key, vocabulary, words
from noisyrank.data.name_rows import in_name_order
from noisyrank.io.options import Options
from noisyrank.io.record import Record
from noisyrank.io.tables.table import Table

_NONE = vocabulary(
    "none isnone ascnone noneoption noneofthese noneoftheabove neither nochoice nobuy nopurchase "
    "optout outside outsideoption outsidegood"
)
_AMOUNTS = vocabulary("price cost fee")
_LEAST_SETS, _LEAST_SHARE = 5, 0.02  # fewer sets with no mark are taken for skipped questions


class LongRows(NamedTuple):
    """The rows of a long table: each one's set, item, value (lowest best) and features."""

    items: list[str]
    sets: Array
    codes: Array
    values: Array
    features: pd.DataFrame
    answered: Array  # per set


def _is_empty(values: pd.Series) -> Array:
    if values.dtype.kind == "f":
        return np.asarray(~(np.abs(values) > 0))
    codes, texts = pd.factorize(values)
    return np.array([key(text) in {"", "0", "na", *_NONE} for text in texts] + [True])[codes]


def _none_rows(shown: LongRows) -> tuple[str | None, Array | None]:
    """Return the feature that marks "none of these", and its rows, where there are such."""

    def once_a_set(rows: Array) -> bool:
        if not 0.5 <= rows.sum() / len(shown.answered) <= 1:
            return False
        return bool(np.bincount(shown.sets[rows]).max() == 1)

    features = shown.features
    for name in features:
        if key(name) in _NONE and once_a_set(rows := np.asarray(features[name] == 1)):
            return name, rows
    named = np.array([key(item) in _NONE for item in shown.items])[shown.codes]
    if once_a_set(named):
        return None, named
    if not all(map(str.isdigit, shown.items)):
        return None, None
    empty = {name: _is_empty(features[name]) for name in features}
    found = [
        rows
        for name, rows in empty.items()
        if once_a_set(rows) and (features[name].hasnans or features[name][~rows].nunique() > 1)
    ]
    enough = len(found) >= min(2, len(empty)) and all((rows == found[0]).all() for rows in found)
    return None, found[0] if enough else None


def _with_none_rows(shown: LongRows, declined: Array) -> LongRows:
    n_sets = len(shown.answered)
    return LongRows(
        [*shown.items, "none"],
        np.append(shown.sets, np.arange(n_sets)),
        np.append(shown.codes, np.full(n_sets, len(shown.items), dtype=shown.codes.dtype)),
        np.append(shown.values, -declined.astype(float)),
        shown.features.reindex(range(len(shown.sets) + n_sets)),
        shown.answered | declined,
    )


def _coding(features: pd.DataFrame, none: Array) -> tuple[dict[str, Any], list[str]]:
    """Return what fills each feature of "none", and the columns whose 0 shows them to be levels."""
    fill: dict[str, Any] = {}
    levels = []
    for name, values in features.items():
        others = values[~none].dropna().unique().tolist()
        if not others or not _is_empty(values[none]).all():
            continue
        counted = len(others) > 1 and set(others) == set(range(1, len(others) + 1))
        counted = counted and _AMOUNTS.isdisjoint(words(name))
        if counted and (values[none] == 0).all():
            levels.append(name)
            fill[name] = "level 1"
        else:
            fill[name] = float(counted) if values.dtype.kind == "f" else in_name_order(others)[0]
    return fill, levels


def _level_name(code: object) -> str | None:
    return f"level {text}" if (text := as_text(code)) else None


def with_none(
    table: Table, record: Record, options: Options, shown: LongRows, unmarked: Array
) -> LongRows:
    """Return the rows with "none of these" as an alternative like any other, if it was on offer.

    `unmarked` are the sets in which every row says that it was not chosen.
    """
    if shown.features.columns.empty and options.unmarked != "none":
        return shown
    known = (options.like or {}).get("none", {})
    column, none = _none_rows(shown)
    often = unmarked.sum() >= max(_LEAST_SETS, _LEAST_SHARE * len(unmarked))
    declining = known.get("added", False) if options.like else often
    added = none is None and (options.unmarked == "none" if options.unmarked else declining)
    if added:
        table.notes.append(
            f"In {unmarked.sum():,} sets no row is marked, which was read as choosing none of them "
            "(--unmarked drop leaves them out)."
        )
        none = np.arange(len(shown.sets) + len(unmarked)) >= len(shown.sets)
        shown = _with_none_rows(shown, unmarked)
    if none is None:
        return shown
    features = shown.features.copy()
    column = known.get("column") or column or "none"
    others = features.drop(columns=column, errors="ignore")
    fill, levels = (known["fill"], known["levels"]) if known else _coding(others, none)
    for name in fill.keys() & set(features):
        values = features[name].map(_level_name) if name in levels else features[name]
        features[name] = values.mask(none, fill[name])
    features[column] = none.astype(float)
    record.none = {"column": column, "added": bool(added), "fill": fill, "levels": levels}
    table.notes.append(
        f"The feature {column!r} marks 'none of these', which has the first level of each category."
    )
    return shown._replace(features=features)
