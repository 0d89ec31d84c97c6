"""The last step of every layout: leaving out rows with no answer, and building the data."""

import re
from collections.abc import Collection
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from noisyrank.data.arrays import Array, frozen
from noisyrank.data.comparisons import FIRST, SECOND, TIE, Comparisons
from noisyrank.data.headings import key
from noisyrank.data.rankings import Rankings, feature_index
from noisyrank.errors import listing, prefixed
from noisyrank.io.columns.names import warn_of_odd_names
from noisyrank.io.columns.results import Outcome
from noisyrank.io.columns.roles import Roles
from noisyrank.io.columns.sides import Contestants
from noisyrank.io.columns.stored import stored_fields
from noisyrank.io.doubt import NoOutcomeError, as_flag, hint
from noisyrank.io.options import Options
from noisyrank.io.tables.numbers import amounts
from noisyrank.io.tables.table import Table

_WRITE_IN = re.compile(r"uwi|(undeclared|unresolved|unqualified)?writeins?\d*")
_REAL_NAMES = ("na", "none")  # North America, and the option of choosing nothing
_PER_ROW = ("chances", "margin", "grade", "tallies", "bundles")  # the arrays of an `Outcome`
_UNANSWERED = {
    None: "that rank no item",
    "choice": "with no choice",
    "best-worst": "that lack a best and a different worst",
}


class Features(NamedTuple):
    """The rows of a long table, in order of ranking: their columns, rankings and items."""

    values: pd.DataFrame
    rankings: Array
    items: Array


def _construct(table: Table, note: str, constructor: Any, *arguments: Any, **fields: Any) -> Any:
    id_columns = fields.pop("id_columns")
    with prefixed(table.name):
        data = constructor(*arguments, **fields)
    lines = table.data_lines
    whole = lines is None or np.array_equal(lines, table.lines)
    return replace(
        data,
        notes=(f"Read as {note}.", *table.notes),
        warnings=tuple(table.warnings),
        file_rows=None if whole else frozen(np.searchsorted(np.asarray(lines), table.lines)),
        decimal_mark=table.decimal_mark,
        id_columns=id_columns,
    )


def without_items(items: list[str], gone: Array) -> tuple[list[str], Array]:
    """Return the items that are not marked, and each old code's new one. The code -1 stays."""
    renumbered = np.append(np.where(gone, -1, np.cumsum(~gone) - 1), -1).astype(np.int32)
    return [item for item, is_gone in zip(items, gone, strict=True) if not is_gone], renumbered


def _absent(items: list[str], *codes: Array) -> Array:
    absent = np.ones(len(items) + 1, dtype=bool)
    for part in codes:
        absent[part] = False
    return absent[:-1]


def _dropped_write_ins(table: Table, items: list[str], codes: Array, drop: bool) -> Array:
    written = np.array([bool(_WRITE_IN.fullmatch(key(item))) for item in items] + [False])
    if written.any():
        names = listing(items[code] for code in np.flatnonzero(written))
        rule = "were dropped" if drop else "count as one item (--write-ins drop removes them)"
        table.warn(written[codes].any(axis=1), f"Write-ins, marked {names}, {rule}")
    return written[:-1] & drop


def _indexed(features: Features, kept: Array, renumbered: Array) -> pd.DataFrame:
    """Return the features of the rankings that were kept, as `Rankings` holds them."""
    items = renumbered[features.items]
    rows = kept[features.rankings] & (items >= 0)
    rankings = (np.cumsum(kept) - 1)[features.rankings]
    index = feature_index(rankings[rows], items[rows], int(kept.sum()), int(renumbered.max()) + 1)
    return (features.values if rows.all() else features.values[rows]).set_axis(index)


def build_rankings(
    table: Table,
    roles: Roles,
    options: Options,
    used: Collection[int],
    note: str,
    items: list[str],
    codes: Array,
    levels: Array | None = None,
    *,
    features: Features | None = None,
    headed: bool = False,
    tidy: bool = False,
    answered: Array | None = None,
) -> Rankings:
    """Return the rankings of a table, given the item codes and ranks of each row.

    With `headed`, the items' names are headings, so that each is surely meant. The rows that are
    not `answered` list the items shown, and are kept only to be predicted. In a `tidy` table,
    which we wrote, no further column is taken for the counts.
    """
    if answered is not None and not options.asked:
        codes = np.where(answered[:, None], codes, -1)
    if roles.task and not roles.settings:  # nothing is known of an item that no answered set shows
        options.refuse(["write_ins", "overvote"], "choices from a set")
        gone = _absent(items, codes)
    else:
        gone = _dropped_write_ins(table, items, codes, options.write_ins == "drop")
    items, renumbered = without_items(items, gone)
    codes = renumbered[codes] if gone.any() else codes
    kept = np.asarray((codes >= 0).any(axis=1))
    if not kept.any():
        problem = "no set has an answer" if roles.task else "no row ranks any item"
        raise NoOutcomeError(f"{table.name}: {problem}.")
    if not kept.all():
        table.warn(~kept, f"Left out rows {_UNANSWERED[roles.task]}")
        table, codes = table.take(kept), codes[kept]
        levels = None if levels is None else levels[kept]
    if not headed:
        warn_of_odd_names(table, items, _REAL_NAMES)
    if not tidy:
        roles = roles.with_count(table, used, ballots=True)
    if not roles.record.answers and not roles.record.sets:
        roles.record.answers = table.headings(used)
    fields = roles.fields(table, used, items)
    if roles.count is not None:
        table.refuse(
            fields["counts"] % 1 != 0,
            roles.count,
            "is not a whole number. A count means repetition; give sampling weights with "
            f"{hint(weight=table.header[roles.count])}.",
        )
    unranked = roles.unranked or ("unknown" if roles.task else None)
    data: Rankings = _construct(
        table, note, Rankings.from_codes, items, codes, levels, unranked=unranked, **fields
    )
    varying = None if features is None else _indexed(features, kept, renumbered)
    answered = frozen(answered[kept]) if options.asked and answered is not None else None
    return replace(data, task=roles.task, features=varying, answered=answered)


def _note_scenes(table: Table) -> None:
    for column in table.named({"scene"}):
        if len(scenes := table.distinct(column)) > 1:
            table.notes.append(
                f"The {len(scenes):,} scenes ({listing(scenes, 3)}) are pooled unless you pass "
                f"{as_flag('by', table.header[column])}."
            )


def build_comparisons(
    table: Table,
    roles: Roles,
    options: Options,
    note: str,
    contestants: Contestants,
    result: Outcome,
    *,
    sided: bool = False,
) -> Comparisons:
    """Return the comparisons of a table, where a negative outcome is no response."""
    items, first, second, columns, sides = contestants
    outcome, used = result.codes, columns + result.columns
    per_row = {n: values for n in _PER_ROW if (values := getattr(result, n)) is not None}
    if options.asked:
        per_row["answered"] = outcome >= 0
        outcome = np.where((outcome < 0) & (first >= 0) & (second >= 0), TIE, outcome)
    if result.tallies is None:
        roles = roles.with_count(table, used, ballots=False)
    silent, same = outcome < 0, (first == second) & (first >= 0)
    idle = np.zeros(len(table), dtype=bool)
    if roles.count is not None:
        counts = amounts(table, roles.count, "count")
        idle = (first == second) & ~(counts > 0)  # the diagonal of a table of counts
        silent = (silent | np.isnan(counts)) & ~idle
    table.warn(silent, "Left out rows with no response")
    same &= ~(silent | idle)
    if same.any() and options.self_pairs != "drop":
        raise table.error(
            f"{items[first[same.argmax()]]!r} is compared with itself. Correct the row, or leave "
            f"out such rows with {hint(self_pairs='drop')}.",
            same.argmax(),
        )
    table.warn(same, "Left out comparisons of an item with itself")
    if not (kept := ~(silent | idle | same)).any():
        raise NoOutcomeError(f"{table.name}: no row holds a response.")
    if (lacking := kept & ((first < 0) | (second < 0))).any():
        raise table.error(
            "one of the two items is missing. Is the row cut short?", lacking.argmax()
        )
    if not kept.all():
        items, renumbered = without_items(items, _absent(items, first[kept], second[kept]))
        first, second = renumbered[first[kept]], renumbered[second[kept]]
        table, outcome = table.take(kept), outcome[kept]
        per_row = {name: values[kept] for name, values in per_row.items()}
    chosen = [  # a judge who was shown an item called NA, and chose it, vouches for it
        item.casefold()
        for code, item in enumerate(items)
        if sided
        and item.casefold() in _REAL_NAMES
        and (code in first[outcome == FIRST] or code in second[outcome == SECOND])
    ]
    warn_of_odd_names(table, items, chosen)
    _note_scenes(table)
    fields = roles.fields(table, used, items, (first, second))
    fields["counts"], chances = (
        per_row.pop("tallies", fields["counts"]),
        per_row.pop("chances", None),
    )
    if fields["counts"] is not None and (fields["counts"] % 1).any():
        table.warnings.append(
            "Some counts are not whole numbers. Standard errors take them for numbers of "
            "comparisons, so they are wrong if these are shares or weights."
        )
    data: Comparisons = _construct(
        table, note, Comparisons.from_codes, items, first, second, outcome, sided=sided, **fields
    )
    further: dict[str, Any] = {name: frozen(values) for name, values in per_row.items()}
    further |= {"grades": tuple(result.grades)} if result.grades else {}
    further |= stored_fields(table, roles.further, items, first, second)
    data = replace(data, sides=sides, **further)
    return data if chances is None else data.won_with(np.nan_to_num(chances, nan=0.5))
