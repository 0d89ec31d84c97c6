"""A permutation test of whether groups of judges rank the items differently."""

import numpy as np

from noisyrank import parallel
from noisyrank.data.arrays import Array, Seed
from noisyrank.data.rankings import Rankings
from noisyrank.errors import NoisyRankError
from noisyrank.evaluation.design import answers
from noisyrank.evaluation.goodness import p_value
from noisyrank.models.sample import Sample

_PAIRED_ITEMS = 12


def _margins(sample: Sample) -> Array:
    """Return each row's outcome for each pair or, for many items, each item's wins less losses."""
    levels = sample.item_levels
    signs = (
        np.sign(levels - levels[:, [item]]) * ((levels >= 0) & (levels[:, [item]] >= 0))
        for item in range(sample.size)
    )
    if sample.size <= _PAIRED_ITEMS:
        return np.hstack([own[:, item + 1 :] for item, own in enumerate(signs)]).astype(float)
    return np.column_stack([own.sum(axis=1) for own in signs]).astype(float)


def _shuffled(groups: Array, judges: Array | None, rng: np.random.Generator) -> Array:
    """Shuffle among answers, among judges who are each in one group, or else within judges."""
    if judges is None:
        return rng.permutation(groups)
    _, first, judges = np.unique(judges, return_index=True, return_inverse=True)
    if (groups[first][judges] == groups).all():
        return rng.permutation(groups[first])[judges]
    shuffled = np.empty_like(groups)
    shuffled[np.argsort(judges, kind="stable")] = groups[
        np.lexsort((rng.random(len(groups)), judges))
    ]
    return shuffled


def _statistics(
    margins: Array,
    rows: Array,
    weights: Array,
    groups: Array,
    judges: Array | None,
    seeds: list[Seed],
) -> list[float]:
    """Return the between-group sum of squares for each seed; None stands for the real labels."""
    count, statistics = groups.max() + 1, []
    for seed in seeds:
        labels = groups if seed is None else _shuffled(groups, judges, np.random.default_rng(seed))
        table = np.bincount(labels * len(margins) + rows, weights, count * len(margins))
        table = table.reshape(count, -1)
        statistics.append(float(((table @ margins) ** 2).sum(axis=1) @ (1 / table.sum(axis=1))))
    return statistics


def group_difference(
    data: Rankings, by: str, cluster: str | None, replicates: int, rng: Seed, jobs: int
) -> tuple[float, float]:
    """Return the statistic and p-value. It needs no model."""
    source, sample, units = answers(data), Sample.of(data), data._units(cluster)
    labels, groups = np.unique(data._codes(by)[0][source], return_inverse=True)
    if len(labels) < 2:
        raise NoisyRankError(
            f"Column {by!r} has one value only, so there are no groups to compare."
        )
    margins = _margins(sample)
    margins -= sample.weights @ margins / sample.n
    margins /= np.sqrt(np.maximum(sample.weights @ margins**2 / sample.n, 1e-12))
    judges = units.codes[source] if units.clustered else None
    seeds: list[Seed] = [None, *parallel.seeds(rng, replicates)]
    shared = margins, data.index[source], data._row_scale[source], groups, judges
    tasks = [(*shared, seeds[i : i + 100]) for i in range(0, len(seeds), 100)]
    statistics = np.concatenate(parallel.run(_statistics, tasks, jobs=jobs, label="Permuting"))
    return float(statistics[0]), p_value(statistics)
