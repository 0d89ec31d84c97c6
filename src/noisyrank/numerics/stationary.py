"""The stationary distribution of an irreducible Markov chain, accurate in its smallest entries."""

import numpy as np
from scipy import sparse, special
from scipy.sparse import linalg

from noisyrank.data.arrays import Array
from noisyrank.errors import NoisyRankError
from noisyrank.numerics.compiled import kernel

_ELIMINATE_AT_ONCE = 300
_ELIMINATE_AT_MOST = 2000


def log_stationary(rates: sparse.csr_array) -> Array:
    """Return the log of the stationary distribution, given the rates from row to column."""
    k = rates.shape[0]
    if k <= _ELIMINATE_AT_ONCE:
        logs = _eliminate(rates.toarray())
    else:
        leaving = rates.sum(axis=1)
        jumps = (sparse.diags_array(1 / leaving) @ rates).T.tocsr()
        visits, settled = _iterate(jumps)
        if not settled and k <= _ELIMINATE_AT_MOST:
            logs = _eliminate(rates.toarray())
        else:
            logs = np.log((visits if settled else _solve(jumps, visits)) / leaving)
    return logs - special.logsumexp(logs)


@kernel
def _eliminate(rates: Array) -> Array:
    """Return unnormalised logs by Grassmann, Taksar and Heyman's method, which never subtracts."""
    k = len(rates)
    for last in range(k - 1, 0, -1):
        leaving = 0.0
        for j in range(last):
            leaving += rates[last, j]
        onward = rates[last, :last].copy()
        for i in range(last):
            rates[i, last] /= leaving
            share, row = rates[i, last], rates[i]
            if share > 0:
                for j in range(last):
                    row[j] += share * onward[j]
    logs = np.zeros(k)
    for j in range(1, k):
        top, total = -np.inf, 0.0
        for i in range(j):
            if rates[i, j] > 0:
                top = max(top, logs[i])
        for i in range(j):
            if rates[i, j] > 0:
                total += np.exp(logs[i] - top) * rates[i, j]
        logs[j] = top + np.log(total)
    return logs


def _balanced(visits: Array, arriving: Array, tolerance: float) -> bool:
    return bool((np.abs(arriving - visits) < tolerance * visits).all())


def _iterate(jumps: sparse.csr_array) -> tuple[Array, bool]:
    """Run the chain, a little lazily so that it can't oscillate."""
    visits = np.ones(jumps.shape[0])
    for _ in range(1000):
        arriving = jumps @ visits
        if _balanced(visits, arriving, 1e-13):
            return arriving, True
        visits = 0.9 * arriving + 0.1 * visits
    return visits, False


def _solve(jumps: sparse.csr_array, guess: Array) -> Array:
    """Solve the balance equations of a large chain that mixes slowly."""
    k, anchor = len(guess), guess.argmax()
    rest = np.delete(np.arange(k), anchor)
    system = (sparse.eye_array(k, format="csr") - jumps)[rest][:, rest]
    target = jumps[:, [anchor]].toarray()[rest, 0] * guess[anchor]
    visits = guess.copy()
    if jumps.nnz > 6 * k:  # factors of a well-linked graph would fill up
        visits[rest] = linalg.lgmres(system, target, guess[rest], rtol=1e-13, maxiter=200)[0]
    else:
        visits[rest] = linalg.spsolve(system.tocsc(), target)
    if not (np.isfinite(visits).all() and _balanced(visits, jumps @ visits, 1e-9)):
        raise NoisyRankError(
            "The random walk of Rank Centrality does not settle on these comparisons: they link "
            "the items too weakly. Use --method bradley-terry."
        )
    return visits
