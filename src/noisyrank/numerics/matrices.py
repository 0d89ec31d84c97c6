"""Operations on matrices that NumPy and SciPy lack."""

import contextlib

import numpy as np
from scipy import sparse

from noisyrank.data.arrays import Array


def positive_part(matrix: Array) -> Array:
    """Return the nearest matrix that has no negative eigenvalue."""
    rounding = 1e-12 * np.abs(matrix.diagonal()).max(initial=0) * np.eye(len(matrix))
    with contextlib.suppress(np.linalg.LinAlgError):  # a quick proof that it has none already
        np.linalg.cholesky(matrix + rounding)
        return matrix
    values, axes = np.linalg.eigh(matrix)
    return (axes * values.clip(0)) @ axes.T


def block_diagonal(*stacks: Array) -> sparse.csr_array:
    """Return the matrix with the blocks of each stack, in turn, along its diagonal."""
    parts = [sparse.bsr_array((s, np.arange(len(s)), np.arange(len(s) + 1))) for s in stacks]
    return parts[0].tocsr() if len(parts) == 1 else sparse.block_diag(parts, "csr")


def run_sums(factors: Array, starts: Array) -> sparse.csr_array:
    """Return the matrix that sums each run of rows, ``starts[r]:starts[r + 1]``, with factors."""
    return sparse.csr_array((factors, np.arange(len(factors)), starts))
