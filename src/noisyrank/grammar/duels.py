"""Comparisons as a grammar: each item is a constraint, and each pair that met is a tableau."""

import numpy as np
from scipy import special

from noisyrank.choice.graph.pairs import Pairs
from noisyrank.choice.rules.logistic import Logistic
from noisyrank.data.arrays import Array, Seed
from noisyrank.data.tableaux import Tableaux
from noisyrank.errors import NoisyRankError
from noisyrank.grammar.learner import run_learner
from noisyrank.grammar.model import Grammar
from noisyrank.grammar.options import Schedule

START = 50.0
_MOST_MARKS = 10**7


def start_grammar(pairs: Pairs) -> Grammar:
    """Return the MaxEnt grammar that learning starts from, with the wins as its frequencies.

    The candidate named after one constraint satisfies it, and violates the other once.
    """
    n, names = len(pairs.first), pairs.items
    if 2 * n * len(names) > _MOST_MARKS:
        raise NoisyRankError(
            f"{len(names):,} items in {n:,} pairs are too many for a grammar. "
            "Use --method bradley-terry, which is what this learner approaches without noise."
        )
    chosen = np.column_stack([pairs.first, pairs.second])
    marks = np.zeros((2 * n, len(names)))
    marks[np.arange(2 * n), chosen[:, ::-1].ravel()] = 1
    tableaux = Tableaux.build(
        constraints=names,
        inputs=[f"{names[i]}-{names[j]}" for i, j in chosen],
        sizes=np.full(n, 2),
        candidates=[names[i] for i in chosen.ravel()],
        marks=marks,
        frequencies=np.column_stack(pairs.wins).ravel(),
    )
    return Grammar(tableaux, START, strategy="MaximumEntropy")


def weights(pairs: Pairs, rng: Seed) -> Array:
    """Return the weights after Praat's default schedule."""
    return run_learner(start_grammar(pairs), Schedule(), rng)[1][-1]


class NoisyMaxEnt(Logistic):
    """What the learned weights predict: the logistic curve, averaged over the evaluation noise."""

    def evaluate(self, u: Array, outcomes: Array) -> tuple[Array, Array]:
        nodes, masses = special.roots_hermitenorm(80)
        spread = np.sqrt(2) * Schedule().noise
        won, lost = (special.expit(s * u + spread * nodes) @ masses / masses.sum() for s in (1, -1))
        logs = special.xlogy(outcomes, won) + special.xlogy(1 - outcomes, lost)
        return logs, np.full_like(u, np.nan)
