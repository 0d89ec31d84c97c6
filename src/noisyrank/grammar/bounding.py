"""Harmonic bounding: the candidates that no ranking, or no weights, can make win."""

import numpy as np

from noisyrank.data.arrays import Array
from noisyrank.data.tableaux import Tableaux
from noisyrank.grammar.model import Grammar
from noisyrank.grammar.weighting import has_weights, margins
from noisyrank.numerics.compiled import kernel


@kernel
def _can_win(marks: Array, row: int, rivals: Array) -> bool:
    """Rank any constraint on which no rival left does better, until none but equals are left."""
    n_left, n_before = len(rivals), -1
    while n_left != n_before:
        n_before, all_equal = n_left, True
        for constraint in range(marks.shape[1]):
            mark, beaten = marks[row, constraint], False
            for place in range(n_left):
                if marks[rivals[place], constraint] < mark:
                    beaten, all_equal = True, False
                    break
            if not beaten:
                n_kept = 0
                for place in range(n_left):
                    if marks[rivals[place], constraint] == mark:
                        rivals[n_kept] = rivals[place]
                        n_kept += 1
                n_left = n_kept
        if all_equal:
            return True
    return False


@kernel
def _contenders(marks: Array, starts: Array) -> Array:
    found = np.zeros(len(marks), np.bool_)
    for tableau in range(len(starts) - 1):
        for row in range(starts[tableau], starts[tableau + 1]):
            found[row] = _can_win(marks, row, np.arange(starts[tableau], starts[tableau + 1]))
    return found


def contenders(tableaux: Tableaux) -> Array:
    """Return whether each row wins its tableau under some ranking, alone or tied with equals."""
    return _contenders(tableaux.marks, tableaux.starts)


def unlearnable(grammar: Grammar) -> Array:
    """Return whether each row is attested, though the grammar's strategy can't let it win.

    MaxEnt gives every candidate a share, so only a tableau's most frequent form has to win there.
    """
    tableaux, frequencies = grammar.tableaux, grammar.tableaux.frequencies
    hopeless = (frequencies > 0) & ~contenders(tableaux)
    if "Entropy" in grammar.strategy:
        favourite = frequencies == tableaux.totals(frequencies, np.maximum)
        hopeless &= favourite & (tableaux.totals(favourite.astype(int)) == 1)
    if grammar.strategy != "OptimalityTheory":
        for row in np.flatnonzero(hopeless):
            hopeless[row] = not has_weights(margins(tableaux, np.array([row]))[0])
    return hopeless
