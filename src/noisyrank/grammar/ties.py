"""Candidates with equal marks, which no ranking and no weights can tell apart."""

import numpy as np
import pandas as pd

from noisyrank.data.arrays import Array, distinct_rows
from noisyrank.data.tableaux import Tableaux
from noisyrank.errors import listing


def first_equals(tableaux: Tableaux) -> Array:
    """Return, for each row, the first of its tableau that has the same marks."""
    marks = pd.factorize(tableaux.marks.ravel("F"))[0].reshape(len(tableaux.constraints), -1)
    firsts, index = distinct_rows([tableaux.tableau_of, *marks])
    return firsts[index]


def tied_candidates(tableaux: Tableaux, equals: Array) -> list[tuple[str, ...]]:
    """Return the input and the names of each set of `first_equals` that spans several forms."""
    spanning = np.unique(equals[tableaux.form_of != tableaux.form_of[equals]])
    sets: dict[int, list[str]] = {
        first: [tableaux.inputs[tableaux.tableau_of[first]]] for first in spanning
    }
    for row in np.flatnonzero(np.isin(equals, spanning)):
        sets[equals[row]].append(tableaux.labels[row])
    return list(map(tuple, sets.values()))


def tie_notes(tied: list[tuple[str, ...]]) -> list[str]:
    """Return a sentence about the ties, if there are any."""
    sets = listing((f"{form}: {', '.join(names)}" for form, *names in tied), 5)
    note = f"These candidates have equal marks, so they are tied, and win or lose together: {sets}."
    return [note] if tied else []
