"""How much a report does by default. Every rule reads sizes alone, never the clock.

Work is in the units of `Likelihood.cost`.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from noisyrank.data.comparisons import Comparisons
from noisyrank.data.rankings import Rankings
from noisyrank.rankings.fitting.estimation import FORMED
from noisyrank.rankings.likelihood import Likelihood
from noisyrank.rankings.options import TIME_LIMIT
from noisyrank.rankings.registry import MODELS, resolve
from noisyrank.rankings.rows import Rows
from noisyrank.report.analysis.leaderboard import LEAST_JUDGES as LEAST_JUDGES

BASELINE = "plackett-luce"
SPLITS = 5
FEW_JUDGES = 20  # fewer give no held-out splits
MIXTURE_JUDGES = 100
MOST_PAIRS = 3_000_000  # that rankings are broken into
PROVEN_ITEMS = 18  # above this, proving a centre best could run into a time limit
PLOTTED_ITEMS = 100
TABLED_GROUPS = 50

_MIXTURES = (f"{BASELINE}-x2", f"{BASELINE}-x3")
_COMPARISON_WORK, _TEST_WORK, _BOOTSTRAP_WORK = 4e9, 2.5e10, 1e10
_TEST_REPLICATES, _BOOTSTRAP_REPLICATES = (199, 99, 39), (1000, 200)
_SEARCHED_ITEMS = 12
_JUDGED_PAIRS, _JUDGED_ITEMS = 200_000, 300


def fit_work(name: str, data: Rows) -> float:
    """Return the rough work of one fit; infinity where the likelihood is not exact."""
    model, components = resolve(name)
    if not model.takes(data.size):
        return math.inf
    uniform = model.uniform(data.items)
    if not Likelihood.is_exact(uniform, data):
        return math.inf
    evaluations = 50
    if model.name == "mallows" and data.top.all():
        evaluations = 10
    elif model.auto_ridge:
        evaluations = 150 if uniform.layout.size <= FORMED else 2000
    elif uniform.centre_codes is not None or model.name == "recursive-inversion":
        if data.size > _SEARCHED_ITEMS or not data.complete.all():
            evaluations = 30 * data.size**2
        elif model.name in ("isr", "noisy-quicksort"):
            evaluations = 300
    if (components or 1) > 1:
        evaluations *= 20 * (components or 1)
    return 2e6 + evaluations * Likelihood.cost(uniform, data)


class Entrants(NamedTuple):
    """The models that are compared by default, and those that are not."""

    models: list[str]
    left_out: list[str]


def entrants(data: Rankings, judges: int) -> Entrants:
    """Admit Plackett-Luce, then the other models from the cheapest until the work is used up.

    The stagewise models have an allowance of their own, so that transfers don't crowd out camps.
    """
    rows = Rows.of(data).live()
    names = [*MODELS, *(_MIXTURES if judges >= MIXTURE_JUDGES else ())]
    work = {name: fit_work(name, rows) for name in names if name != BASELINE}
    admitted, spent = {BASELINE}, {False: 0.0, True: 0.0}
    for name in sorted(work, key=work.__getitem__):
        spent[stagewise := resolve(name)[0].auto_ridge] += work[name]
        if spent[stagewise] <= _COMPARISON_WORK:
            admitted.add(name)
    return Entrants([n for n in names if n in admitted], [n for n in names if n not in admitted])


def time_limit(data: Rankings) -> float:
    """Return the time for proving a centre: none where the result could depend on it."""
    return TIME_LIMIT if len(data.items) <= PROVEN_ITEMS else 0.0


def _affordable(ladder: tuple[int, ...], each: float, allowance: float) -> int:
    return next((count for count in ladder if count * each <= allowance), 0)


def fit_replicates(name: str, data: Rankings) -> int:
    """Return the replicates of the test of fit, each of which is simulated and refitted."""
    size = len(data.items)
    draws = max(5 * data.n, min(20_000, 200 * data.n))
    each = fit_work(name, Rows.of(data).live()) + draws * size * (80 + 1.5 * size)
    return _affordable(_TEST_REPLICATES, each, _TEST_WORK)


def cycle_replicates(data: Comparisons) -> int:
    """Return the replicates of the test for cycles."""
    each = 300 * min(data.n, 1e5) + 100 * len(data) + 2000 * data.n_distinct
    return _affordable(_TEST_REPLICATES, each, _TEST_WORK)


def group_replicates(data: Rankings | Comparisons, groups: int) -> int:
    """Return the replicates of the test of whether groups differ."""
    if isinstance(data, Rankings):
        each = 100 * data.n + 2 * groups * data.n_distinct * min(len(data.items) ** 2, 1000)
    else:
        each = 300 * len(data) * (groups if data.counts.max() > 1 else 1)
    return _affordable((999, *_TEST_REPLICATES), each, _TEST_WORK / 2)


def bootstrap_replicates(data: Comparisons) -> int:
    """Return the replicates of the bootstrap of Bradley-Terry scores."""
    size = len(data.items)
    each = 1e5 + 10 * len(data) + 500 * min(data.n_distinct, size * size / 2)
    return _affordable(_BOOTSTRAP_REPLICATES, each, _BOOTSTRAP_WORK)


def checks_judges(data: Rankings | Comparisons) -> bool:
    """Return whether there is time to compare each judge with the others."""
    pairs = pair_count(data) if isinstance(data, Rankings) else len(data)
    return pairs <= _JUDGED_PAIRS and len(data.items) <= _JUDGED_ITEMS


def pair_count(data: Rankings) -> int:
    """Return the number of pairs that the source rows hold."""
    lengths = data.lengths[data.index]
    unranked = (len(data.items) - lengths) * data.unranked_below()
    return int((lengths * (lengths - 1) // 2 + lengths * unranked).sum())
