"""A simulated forced-choice experiment in the design of Smith and Tashiro's nonce loanwords.

No person gave these answers. The design is theirs: 40 participants, five constraints, four trials
a pair. The weights are made up, with NoSI far above the rest.
"""

import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special

from noisyrank import parallel
from noisyrank.data.arrays import Seed
from noisyrank.data.comparisons import Comparisons

POPULATION = {"NoSI": 2.5, "NoTI": 0.5, "NoDD": -0.5, "NoNT": -1.0, "NoP": -1.5}
SPREAD = 0.8
PARTICIPANTS = 40
TRIALS_PER_PAIR = 4


def simulate_with_weights(rng: Seed = 0) -> tuple[Comparisons, pd.DataFrame]:
    """Return simulated trials, and the true weights with a row per participant and mean 0."""
    rng, names = parallel.generator(rng), np.array(list(POPULATION))
    people = [f"sim{number:02}" for number in range(1, PARTICIPANTS + 1)]
    weights = rng.normal(list(POPULATION.values()), SPREAD, (PARTICIPANTS, len(names)))
    weights -= weights.mean(axis=1, keepdims=True)
    design = list(itertools.permutations(range(len(names)), 2)) * (TRIALS_PER_PAIR // 2)
    left, right = np.concatenate([rng.permutation(design) for _ in people]).T
    person = np.repeat(np.arange(PARTICIPANTS), len(design))
    left_wins = rng.random(len(left)) < special.expit(
        weights[person, left] - weights[person, right]
    )
    data = Comparisons.from_duels(
        names[left],
        names[right],
        np.where(left_wins, "left", "right"),
        items=names,
        metadata={
            "participant": np.array(people)[person],
            "trial": np.tile(np.arange(1, len(design) + 1), PARTICIPANTS),
        },
        judge="participant",
    )
    labelled = replace(data, source="nonce-loans (simulated)")
    return labelled, pd.DataFrame(weights, people, list(POPULATION))


def simulate(rng: Seed = 0) -> Comparisons:
    """Return simulated trials, drawn from each participant's own Bradley-Terry weights."""
    return simulate_with_weights(rng)[0]
