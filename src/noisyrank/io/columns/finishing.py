"""Results of a race that are no place: DNF (did not finish), DNS (did not start) and the like."""

import numpy as np

from noisyrank.data.arrays import Array
from noisyrank.data.headings import vocabulary
from noisyrank.data.selection import split_names
from noisyrank.errors import listing
from noisyrank.io.columns.names import check_values
from noisyrank.io.columns.outcomes import spelling
from noisyrank.io.columns.roles import Roles
from noisyrank.io.options import Options
from noisyrank.io.tables.table import Table

_BEHIND = vocabulary("dnf didnotfinish ret retired dsq dq disqualified nc notclassified otl")
_ABSENT = vocabulary("dns didnotstart dnq dnpq didnotqualify dnp wd withdrawn scr scratched")


def is_non_finish(text: str) -> bool:
    """Return whether a cell is one of the usual words for such a result."""
    return spelling(text) in _BEHIND | _ABSENT


def without_non_finishers(
    table: Table, roles: Roles, options: Options, columns: list[int], status: int | None = None
) -> Array:
    """Empty the cells that hold such a result, and return which of them come last.

    With one column, `status` is another that may explain its empty cells.
    """
    searched = columns if status is None else [*columns, status]
    if not options.last and table.native.keys() >= set(searched):
        return np.zeros((len(table), len(columns)), dtype=bool)
    check_values(table, options, "last", searched, spelling)
    texts = table.distinct(searched)
    given = set(map(spelling, split_names(options.last or [], texts)))
    spelled = {text: spelling(text) for text in texts if given or not text[0].isdigit()}
    behind = [text for text, word in spelled.items() if word in given or word in _BEHIND]
    absent = [text for text, word in spelled.items() if word in _ABSENT and word not in given]
    last = table.convert(searched, set(behind).__contains__, bool)
    gone = last | table.convert(searched, set(absent).__contains__, bool)
    if status is not None:
        last = last[:, :1] | (last[:, 1:] & (bool(given) | (table.cells[:, columns] == 0)))
    table.cells[:, columns] *= ~(gone[:, : len(columns)] | last)
    if behind:
        table.notes.append(f"{listing(sorted(behind))} comes after all who finished.")
    if behind or absent:
        roles.unranked = roles.unranked or "unknown"
        marked = f", or with {listing(sorted(absent))}," if absent else ""
        table.notes.append(f"Those with no result{marked} took no part.")
    return last


def placed_last(values: Array, last: Array) -> Array:
    """Return values, lowest best, in which the cells that `last` marks are tied after the rest."""
    if not last.any():
        return values
    return np.where(last, 2 * np.nanmax(np.abs(values), initial=0) + 1, values)
