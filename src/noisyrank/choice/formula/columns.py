"""Where a name in a formula gets its value for each alternative."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from noisyrank.data.cells import as_text
from noisyrank.data.comparisons import Comparisons
from noisyrank.data.headings import words
from noisyrank.data.name_rows import in_name_order
from noisyrank.data.paired import marked, paired_headings
from noisyrank.data.rankings import Rankings
from noisyrank.errors import NoisyRankError, choose, listing

Data = Rankings | Comparisons


@dataclass(frozen=True)
class Source:
    """Columns, and what picks an alternative's value from them."""

    picked_by: str  # "row", "side" (a column each), "item" (a column each), "table" or "long"
    columns: list[pd.Series]


def _stems(data: Data) -> dict[str, tuple[str, list[str | None]]]:
    """Return each stem of paired columns: what picks among them, and their headings."""
    headings = list(data.metadata.columns)
    stems: dict[str, tuple[str, list[str | None]]] = {}
    if isinstance(data, Comparisons) and (data.sided or data.bundles is None):
        pairs = paired_headings(headings, data.sides, data.sided)
        stems = {stem: ("side", list(pair)) for stem, pair in pairs.items()}
    if len(data.items) <= len(headings) * 10:
        by_item = [dict(marked(headings, item)) for item in data.items]
        for stem in {stem for found in by_item for stem in found} - set(stems):
            columns: list[Any] = [found.get(stem) for found in by_item]
            if sum(name is not None for name in columns) > 1:
                stems[stem] = "item", columns
    return stems


def find_source(data: Data, name: str) -> Source:
    """Return the source of a name: a long table, the row, the item table, or paired columns."""
    tables = {"long": data.features, "row": data.metadata, "table": data.item_table}
    kinds = {str(c): kind for kind, t in reversed(tables.items()) if t is not None for c in t}
    if name.casefold() not in map(str.casefold, kinds):
        stems = _stems(data)
        if (stem := "_".join(words(name))) in stems:
            picked_by, headings = stems[stem]
            if None in headings:
                lacking = (item for item, had in zip(data.items, headings, strict=True) if not had)
                raise NoisyRankError(f"There is no column of {name!r} for {listing(lacking)}.")
            return Source(picked_by, [data.column(str(heading)) for heading in headings])
        choose("column in the formula", name, ["item", "left", *stems, *kinds])
        raise NoisyRankError(f"Write {name!r} in the formula in lower case.")
    name = choose("column", name, kinds)
    if kinds[name] == "row":
        return Source("row", [data.column(name)])
    column = tables[kinds[name]][name]
    return Source(kinds[name], [column.reindex(data.items) if kinds[name] == "table" else column])


def joined(source: Source) -> Any:
    """Return the source's columns end to end: as floats, or else as categories of text."""
    if all(column.dtype.kind == "f" for column in source.columns):
        return np.concatenate(source.columns)
    return categories(pd.concat(source.columns))


def categories(values: Any) -> pd.Categorical:
    """Return values as categories of text, in order of number or name unless they have an order."""
    codes, found = pd.factorize(values)
    labels = [as_text(value) for value in found.tolist()]
    numbers = pd.to_numeric(pd.Series(labels, dtype=object), errors="coerce")
    order = in_name_order(labels) if numbers.isna().any() else sorted(set(labels), key=float)
    if isinstance(values.dtype, pd.CategoricalDtype) and values.dtype.ordered:
        given = dict.fromkeys(map(as_text, values.dtype.categories))
        order = [text for text in given if text in order]
    places = np.append(pd.Index(order).get_indexer(labels), -1)
    return pd.Categorical.from_codes(places[codes], order)
