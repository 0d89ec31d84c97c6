"""Scoring items from duels, rankings and choices."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from noisyrank.api.clustering import with_clusters
from noisyrank.api.columns import column_spec, many_values
from noisyrank.api.predicting import predict
from noisyrank.assess.scoring import score
from noisyrank.choice.formula.columns import Data
from noisyrank.choice.formula.parsing import quoted
from noisyrank.choice.graph.connectivity import Connectivity, diagnose
from noisyrank.choice.graph.pairs import Pairs
from noisyrank.choice.groups import ONLY_TIES
from noisyrank.choice.options import TIES, WIN_RATE, Settings
from noisyrank.choice.rules import RULES
from noisyrank.choice.settings import for_method, usual_method
from noisyrank.choice.teams import as_line_ups, players_of
from noisyrank.choice.terms.term import Coding
from noisyrank.choice.timing import timed
from noisyrank.data.arrays import Seed
from noisyrank.data.comparisons import TIE, Comparisons
from noisyrank.data.rankings import Rankings
from noisyrank.declared import documents
from noisyrank.errors import NoisyRankError, choose, emit
from noisyrank.results.scores import Scores


def _as_data(data: Any, reading: dict[str, Any]) -> Data:
    if isinstance(data, Comparisons | Rankings) and not reading:
        return data
    from noisyrank.api.reading import as_data  # the readers are slow to import

    return as_data(data, **reading)


def as_comparisons(data: Any, **reading: Any) -> Comparisons:
    """Return comparisons as they are, read a path or a DataFrame, and break rankings into pairs."""
    data = _as_data(data, reading)
    return Comparisons.from_rankings(data) if isinstance(data, Rankings) else data


def stated_pairs(data: Data) -> Comparisons:
    """Return the data as pairs. The items that a choice passed over were not called equal."""
    pairs = as_comparisons(as_line_ups(data))
    if isinstance(data, Rankings) and data.task:
        return pairs.take(np.flatnonzero(pairs.outcome[pairs.index] < TIE))
    return pairs


def as_taken_by(data: Data, method: str) -> Data:
    """Return the data as the method takes them. Without a rule for sets, rankings become pairs."""
    return data if method in RULES and RULES[method].sets else as_comparisons(data)


def connectivity(data: Any, *, ties: str = "half", **reading: Any) -> Connectivity:
    """Return which items never lose, never win or never meet.

    Parameters
    ----------
    data : Comparisons, Rankings, path or DataFrame
    ties : {"half", "drop", "davidson"}, default "half"
        A tie links its items in both directions, unless ties are dropped.
    """
    data = as_line_ups(as_comparisons(data, **reading))
    pairs = Pairs.of(data, ties=choose("rule for ties", ties, TIES))
    if not pairs.items:
        raise NoisyRankError(ONLY_TIES)
    return replace(diagnose(pairs, data.items), warnings=data.warnings)


def _with_none(data: Data, settings: Settings) -> Settings:
    """Give "none of these" a term, or it would be fitted as a product with the first levels."""
    none = ((data.reading or {}).get("none") or {}).get("column")
    if not (none and settings.formula):
        return settings
    if any(name.casefold() in (none.casefold(), "item") for name in Coding(settings.formula).names):
        return settings
    return replace(settings, formula=f"{settings.formula} + {quoted(none)}")


def _settled(data: Data, settings: Settings) -> tuple[Data, Settings]:
    """Return the data and the options as the fit takes them, or raise if they can't go together."""
    method = settings.method or usual_method(data, settings.formula or settings.time, settings.ties)
    settings = timed(data, _with_none(data, for_method(settings, method)))
    data = data if settings.by_likelihood else as_line_ups(data)
    settings, by = settings.among(players_of(data), anchors=2), column_spec(data, settings.by)
    if settings.anchor is not None and settings.total:
        raise NoisyRankError(
            f"Scores that sum to {settings.total} can't be set to a value by --reference."
        )
    if settings.scale == WIN_RATE and (settings.reference is None or settings.anchor is not None):
        raise NoisyRankError(
            "A win rate is the chance of beating one item. Name it with --reference, with no value."
        )
    if settings.position_bias and not (isinstance(data, Comparisons) and data.sided):
        raise NoisyRankError("--position-bias needs data that say which item was on the left.")
    if settings.posterior and settings.bootstrap:
        raise NoisyRankError("--posterior and --bootstrap answer the same question; choose one.")
    cluster, warnings = settings.cluster, many_values(data, None if settings.pool else by)
    cluster = cluster if data.means_none(cluster) else column_spec(data, cluster)
    has_errors = settings.bootstrap or (settings.intervals and settings.by_likelihood)
    if cluster and not (settings.by_likelihood or settings.bootstrap):
        warnings.append(
            f"--cluster has no effect: {settings.method} has errors only with --bootstrap."
        )
    if has_errors or cluster or settings.pool or settings.posterior or settings.components != 1:
        traits = data.columns_named(settings.profile) if settings.profile else []
        data = with_clusters(data, cluster, formula=settings.formula, by=by, besides=traits)
    if settings.pool and not (by := by or data.judge or (*(data.cluster_by or ()), None)[0]):
        raise NoisyRankError("--pool needs --by, or a judge column (--judge), to say whom to pool.")
    data = replace(data, warnings=(*data.warnings, *warnings)) if warnings else data
    return as_taken_by(data, settings.method), replace(settings, by=by, cluster=cluster)


@documents(Settings, more=True)
def rank(
    data: Any, method: str | None = None, *, rng: Seed = 0, jobs: int = -1, **options: Any
) -> Scores:
    """Score and order items, and say what drives the choices.

    Parameters
    ----------
    data : Comparisons, Rankings, path or DataFrame
    rng : int or Generator, default 0
    jobs : int, default -1
        Processes, or -1 for every core if the job is long.
    **options
        Those below, and the options of `read`.
    """
    settings, reading = Settings.taken_from(options | {"method": method})
    result = score(*_settled(_as_data(data, reading), settings), rng, jobs, predict)
    emit(result.warnings)
    return result
