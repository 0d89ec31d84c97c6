"""The normaliser of a position-weighted score at any size, annealed from a fitted Mallows model."""

import math

import numpy as np

from noisyrank.data.arrays import Array
from noisyrank.rankings import effort
from noisyrank.rankings.kernels import inversions
from noisyrank.rankings.kernels.annealing import LogEstimate, Path, even_schedule, log_means
from noisyrank.rankings.kernels.chains import Gibbs, random_orderings
from noisyrank.rankings.kernels.kemeny import weight_against
from noisyrank.rankings.kernels.merging import sample_tree
from noisyrank.rankings.kernels.pair_sums import flat_weights, ordering_scores, pair_sums

_PILOT, _LEAST, _MOST = 16, 64, 1 << 16  # particles
_BURN_IN = 20


def estimate_log_z(
    position: Array,
    scores: Array,
    rng: np.random.Generator,
    *,
    typical: Array | None = None,
    n: float = effort.USUAL_RANKINGS,
) -> LogEstimate:
    """Estimate log Z as closely as `n` rankings need, and check it by annealing back.

    A forward run that misses a mode is too low without any sign. A backward run from `typical`
    orderings, such as the fitted data, then disagrees with it.
    """
    size, flat, target = len(position), flat_weights(len(position)), Gibbs(position, scores)
    draws = random_orderings(_LEAST, size, rng) if typical is None else rng.choice(typical, _LEAST)
    for _ in range(_BURN_IN):
        target.sweep(draws, rng)
    shares = pair_sums(draws, np.full(len(draws), 1 / len(draws)), flat, size)
    centre = np.argsort(-shares.sum(axis=1), kind="stable")
    theta = inversions.dispersion_for(weight_against(shares, centre) + 0.01, size)
    nodes, thetas = inversions.stage_nodes(size), np.full(size - 1, theta)
    place = centre.argsort()
    start = -theta * (place[:, None] > place)
    tempered = Gibbs(position, scores, start)
    path = Path(
        gap=lambda x: ordering_scores(x, position, scores) - ordering_scores(x, flat, start),
        walk=lambda x, beta: tempered.sweep(x, rng, beta=beta),
    )
    betas, lengths = path.pilot(sample_tree(centre, nodes, thetas, _PILOT, rng)[None])

    def forward(count: int) -> Array:
        return path.log_weights(sample_tree(centre, nodes, thetas, count, rng), schedule)

    most_steps = effort.affordable(2 * effort.DRAWING, target.cost * _LEAST, 16, math.inf)
    steps = min(max(16, math.ceil(3 * lengths[-1] ** 2)), most_steps)
    while True:
        schedule = even_schedule(betas, lengths, steps)
        _, variance, effective = log_means(logs := forward(_LEAST))
        if effective > _LEAST / 3 or 2 * steps > most_steps:
            break
        steps = min(3 * steps, most_steps)
    wanted = min(effort.draws_for_error(float(variance) * _LEAST, n), _MOST)
    if (count := effort.affordable(effort.DRAWING, target.cost * steps, 0, wanted)) > _LEAST:
        logs = np.append(logs, forward(count - _LEAST))
    ratio, variance, effective = log_means(logs)

    returning = draws[: max(len(logs) // 4, _LEAST // 2)]
    back, back_variance, _ = log_means(path.log_weights(returning, schedule[::-1]))
    mismatch = abs(float(ratio + back))
    agrees = mismatch < 5 * math.sqrt(variance + back_variance) + 0.01
    return LogEstimate(
        value=float(ratio + inversions.node_moments(nodes, thetas)[0].sum()),
        standard_error=math.sqrt(variance) if agrees else mismatch,
        effective_size=float(effective),
        reliable=agrees and bool(effective >= max(25, len(logs) / 20)),
    )
