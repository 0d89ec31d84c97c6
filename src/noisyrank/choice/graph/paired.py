"""Kernels on the tallies of pairs.

A cell is two items with their tallies: wins of the first, wins of the second, and ties, which are
half a win each. The parameters are the log-strengths and, if `biased`, the first side's advantage.
"""

import numpy as np

from noisyrank.data.arrays import Array
from noisyrank.numerics.compiled import kernel


@kernel
def derivatives(
    first: Array, second: Array, tallies: Array, biased: bool, x: Array
) -> tuple[float, Array, Array, Array]:
    """Return the log-likelihood, its gradient, each cell's information, and the diagonal."""
    gradient, diagonal, bends = np.zeros(len(x)), np.zeros(len(x)), np.empty(len(first))
    bias, total, slopes = x[-1] if biased else 0.0, 0.0, 0.0
    for cell in range(len(first)):
        i, j = first[cell], second[cell]
        gap, halves = x[i] - x[j] + bias, tallies[cell, 2] / 2
        favourite = tallies[cell, 0 if gap >= 0 else 1] + halves
        outsider = tallies[cell, 1 if gap >= 0 else 0] + halves
        odds = np.exp(-abs(gap))
        high = 1.0 / (1.0 + odds)
        total += (favourite + outsider) * np.log(high) - outsider * abs(gap)
        slope = (1.0 if gap >= 0 else -1.0) * (favourite * odds - outsider) * high
        bends[cell] = bend = (favourite + outsider) * odds * high * high
        gradient[i] += slope
        gradient[j] -= slope
        diagonal[i] += bend
        diagonal[j] += bend
        slopes += slope
    if biased:
        gradient[-1], diagonal[-1] = slopes, diagonal.sum() / 2
    return total, gradient, bends, diagonal


@kernel
def settle(
    first: Array, second: Array, tallies: Array, biased: bool, inverse: Array, x: Array
) -> bool:
    """Move x by ``inverse @ gradient`` while the steps shrink; return whether they reached 0."""
    worths, gradient, before = np.empty(len(x)), np.empty(len(x)), np.inf
    while before > 1e-10:
        for i in range(len(x)):
            worths[i], gradient[i] = np.exp(x[i]), 0.0
        advantage, slopes, squares = worths[-1] if biased else 1.0, 0.0, 0.0
        for cell in range(len(first)):
            i, j, halves = first[cell], second[cell], tallies[cell, 2] / 2
            won, lost = tallies[cell, 0] + halves, tallies[cell, 1] + halves
            one, other = advantage * worths[i], worths[j]
            slope = (won * other - lost * one) / (one + other)
            gradient[i] += slope
            gradient[j] -= slope
            slopes += slope
        if biased:
            gradient[-1] = slopes
        for i in range(len(x)):
            step = 0.0
            for j in range(len(x)):
                step += inverse[i, j] * gradient[j]
            x[i] += step
            squares += step * step
        if not np.sqrt(squares) < 0.8 * before:
            return False
        before = np.sqrt(squares)
    return True


@kernel
def information(first: Array, second: Array, biased: bool, bends: Array, diagonal: Array) -> Array:
    """Return the information as a matrix."""
    matrix = np.zeros((len(diagonal), len(diagonal)))
    for cell in range(len(first)):
        i, j = first[cell], second[cell]
        matrix[i, j] = matrix[j, i] = matrix[i, j] - bends[cell]
        if biased:
            matrix[i, -1] = matrix[-1, i] = matrix[i, -1] + bends[cell]
            matrix[j, -1] = matrix[-1, j] = matrix[j, -1] - bends[cell]
    for i in range(len(diagonal)):
        matrix[i, i] = diagonal[i]
    return matrix


@kernel
def product(first: Array, second: Array, biased: bool, bends: Array, direction: Array) -> Array:
    """Return the information times a vector."""
    image, cell, flows = np.zeros(len(direction)), 0, 0.0
    while cell < len(first):  # cells that share their first item are summed in a register
        item = first[cell]
        lead, total = direction[item] + (direction[-1] if biased else 0.0), 0.0
        while cell < len(first) and first[cell] == item:
            flow = bends[cell] * (lead - direction[second[cell]])
            total += flow
            image[second[cell]] -= flow
            cell += 1
        image[item] += total
        flows += total
    if biased:
        image[-1] = flows
    return image


@kernel
def widest_gap(first: Array, second: Array, x: Array) -> float:
    """Return the largest difference between two items that met."""
    widest = 0.0
    for cell in range(len(first)):
        widest = max(widest, abs(x[first[cell]] - x[second[cell]]))
    return widest


@kernel
def surely_strong(first: Array, second: Array, tallies: Array, component: Array) -> bool:
    """Return True if a few sweeps prove each component strongly connected. False proves nothing."""
    k = len(component)
    reached = np.zeros(k, dtype=np.uint8)  # bit 0: from the component's root; bit 1: to it
    rooted = np.zeros(k, dtype=np.uint8)
    for i in range(k):
        if not rooted[component[i]]:
            rooted[component[i]], reached[i] = 1, 3
    for _ in range(6):
        for cell in range(len(first)):
            i, j = first[cell], second[cell]
            won = tallies[cell, 0] + tallies[cell, 2] > 0
            lost = tallies[cell, 1] + tallies[cell, 2] > 0
            reached[j] |= reached[i] & (won + 2 * lost)
            reached[i] |= reached[j] & (lost + 2 * won)
        missing = 0
        for i in range(k):
            missing += reached[i] != 3
        if missing == 0:
            return True
    return False
