"""Sums of exponentials, without SciPy's per-call overhead, which small fits would feel."""

import numpy as np

from noisyrank.data.arrays import Array


def normalise(logs: Array) -> tuple[Array, Array]:
    """Return the log of the sum of ``exp(logs)`` along the last axis, and each term's share."""
    top = logs.max(axis=-1, keepdims=True)
    shares = np.exp(logs - top)
    total = shares.sum(axis=-1, keepdims=True)
    shares /= total
    return (top + np.log(total))[..., 0], shares


def normalise_runs(logs: Array, starts: Array) -> tuple[Array, Array]:
    """Return the same for consecutive runs of a flat array; run r is ``starts[r]:starts[r+1]``."""
    sizes = np.diff(starts)
    top = np.maximum.reduceat(logs, starts[:-1])
    shares = np.exp(logs - np.repeat(top, sizes))
    total = np.add.reduceat(shares, starts[:-1])
    return top + np.log(total), shares / np.repeat(total, sizes)
