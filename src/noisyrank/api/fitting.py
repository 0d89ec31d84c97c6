"""Fitting one ranking model."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, overload

from noisyrank.api.clustering import with_clusters
from noisyrank.api.columns import column_spec, many_values
from noisyrank.api.requests import as_rankings
from noisyrank.assess.procedure import fit_groups, fit_rankings
from noisyrank.data.arrays import Seed
from noisyrank.data.rankings import Rankings
from noisyrank.declared import documents
from noisyrank.errors import NoisyRankError, check_number, choose, emit, listing
from noisyrank.rankings.options import TIME_LIMIT, ModelOptions
from noisyrank.rankings.registry import Model
from noisyrank.results.consensus import Consensus, find_consensus
from noisyrank.results.fit import GroupFits, RankingFit
from noisyrank.results.tree import Tree

_POSITION = r"((alt|alternative|concept|option|profile)[ _.-]?)?(\d\d?|[a-h])|none"


def _with_attributes_noted(data: Rankings, options: ModelOptions) -> Rankings:
    """Point to `rank` where the items are only positions, or where segments would ignore more."""
    if data.features is None or data.features.columns.empty:
        return data
    positions = all(re.fullmatch(_POSITION, item, re.IGNORECASE) for item in data.items)
    if not positions and options.components == 1:
        return data
    text = (
        f"The items {listing(data.items)} look like positions on the screen. " if positions else ""
    )
    text += (
        "`fit` ignores the attributes of what was shown. To model those, use `noisyrank rank "
        f'--formula "{" + ".join(data.features.columns)}"`, with --components for segments.'
    )
    return replace(data, warnings=(*data.warnings, text))


def _fit_divided(
    data: Rankings, options: ModelOptions, rng: Seed, jobs: int
) -> RankingFit | GroupFits:
    """Fit all the judges, or divide them by at most one of `by`, `split_by` and `profile`."""
    columns = {"--by": options.by, "--split-by": options.split_by, "--profile": options.profile}
    given = {flag: names for flag, names in columns.items() if names is not None}
    if len(given) > 1:
        raise NoisyRankError(
            f"{' and '.join(given)} can't go together. To select one group, use --where."
        )
    names = data.columns_named(*given.values()) if given else []
    by = None if options.by is None else str(column_spec(data, names))
    data = with_clusters(data, options.cluster, by=by, besides=names)
    if not given:
        return fit_rankings(data, options, rng, jobs)
    if by is not None:
        data = replace(data, warnings=(*data.warnings, *many_values(data, by)))
        return fit_groups(data, by, options, rng, jobs)
    if options.split_by is not None:
        from noisyrank.assess.segments.trees import grow_tree

        return grow_tree(data, names, options, rng, jobs)
    if options.components == 1:
        raise NoisyRankError("--profile describes the segments of a mixture: add --components.")

    from noisyrank.assess.segments.profile import Profiler

    profiler = Profiler.of(data, names, options.cluster)
    return profiler.added_to(fit_rankings(data, options, rng, jobs), rng, jobs)


@overload
def fit(
    data: Any, model: str | Model, *, split_by: str | Sequence[str], **options: Any
) -> Tree: ...
@overload
def fit(data: Any, model: str | Model, *, by: None = None, **options: Any) -> RankingFit: ...
@overload
def fit(data: Any, model: str | Model, *, by: str, **options: Any) -> GroupFits: ...
@overload
def fit(data: Any, model: str | Model, *, by: Any, **options: Any) -> Any: ...
@documents(ModelOptions, more=True)
def fit(data: Any, model: str | Model, *, rng: Seed = 0, jobs: int = -1, **keywords: Any) -> Any:
    """Fit a ranking model by maximum likelihood.

    With `by` the result is `GroupFits`, and with `split_by` a `Tree` with a fit in each leaf. With
    `formula` it is a `FormulaFit`. Other keywords are the options of `read`.

    Parameters
    ----------
    data : Rankings, path or DataFrame
    model : str or Model
        One of `model_names`, or the result of `sorting_model`.
    rng : int or Generator, default 0
    jobs : int, default -1
        Processes, or -1 for every core if the job is long. The result does not depend on it.
    """
    options, reading = ModelOptions.taken_from(keywords)
    options = options.for_model(model)
    options.check_paper_method()
    if options.posterior and options.bootstrap:
        raise NoisyRankError("--posterior and --bootstrap answer the same question; choose one.")
    rankings = as_rankings(data, options.formula, **reading)
    rankings = _with_attributes_noted(rankings, options)
    if options.formula:
        from noisyrank.api.features import fit_formula

        emit((found := fit_formula(rankings, options, rng)).warnings)
        return found
    result = _fit_divided(rankings, options.among(rankings.items), rng, jobs)
    emit(result.warnings)
    return result


def consensus(
    data: Any, method: str = "kemeny", *, time_limit: float = TIME_LIMIT, **reading: Any
) -> Consensus:
    """Return the order that the rankings agree on.

    Parameters
    ----------
    data : Rankings, path or DataFrame
    method : {"kemeny", "borda"}
        The order with the fewest pairs against it, or the order by wins less losses.
    time_limit : float, default 20
        Seconds for the integer program. If they run out, the result gives the gap that is left.
    **reading
        The options of `read`.
    """
    method = choose("method", method, ("kemeny", "borda"))
    result = find_consensus(
        as_rankings(data, **reading), method, check_number("--time-limit", time_limit)
    )
    emit(result.warnings)
    return result
