import functools
import itertools

import numpy as np
import pytest

import noisyrank as nr


@pytest.fixture(scope="session")
def random_case():
    """Seeded tableaux, and the rows that win each tableau under every order of the constraints."""

    @functools.cache
    def make(seed):
        rng = np.random.default_rng(seed)
        n, n_tableaux, size = rng.integers(2, 7), rng.integers(1, 5), rng.integers(2, 5)
        marks = rng.poisson(rng.uniform(0.4, 1.2), (n_tableaux, size, n))

        def winners(order):
            profiles = marks[:, :, order].tolist()
            return tuple(tuple(i for i, p in enumerate(t) if p == min(t)) for t in profiles)

        outcomes = {order: winners(order) for order in itertools.permutations(range(n))}
        ranked = [rows[0] for rows in outcomes[tuple(rng.permutation(n))]]
        chosen = np.where(
            rng.random(n_tableaux) < 0.25, rng.integers(size, size=n_tableaux), ranked
        )
        tableaux = nr.Tableaux.build(
            constraints=list(map(str, range(n))),
            inputs=list(map(str, range(n_tableaux))),
            sizes=[size] * n_tableaux,
            candidates=list(map(str, range(size))) * n_tableaux,
            marks=marks.reshape(-1, n),
            frequencies=np.eye(size)[chosen].ravel(),
        )
        return tableaux, marks, chosen, outcomes

    return make
