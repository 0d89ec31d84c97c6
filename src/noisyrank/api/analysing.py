"""Running everything that a report shows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from noisyrank import parallel
from noisyrank.api.clustering import with_clusters
from noisyrank.api.columns import column_spec
from noisyrank.api.comparing import compare
from noisyrank.api.fitting import fit
from noisyrank.api.judging import judges as check_judges
from noisyrank.api.pairwise import as_taken_by, rank
from noisyrank.api.reading import Data
from noisyrank.assess.segments.profile import Profiler
from noisyrank.choice.options import BRADLEY_TERRY, PLACKETT_LUCE, Settings
from noisyrank.choice.rules import RULES
from noisyrank.choice.settings import METHODS, usual_method
from noisyrank.choice.teams import as_line_ups
from noisyrank.choice.timing import timed
from noisyrank.data.comparisons import Comparisons
from noisyrank.data.rankings import Rankings
from noisyrank.data.units import Units
from noisyrank.display import printable
from noisyrank.errors import NoisyRankError, choose
from noisyrank.rankings.registry import resolve
from noisyrank.report.analysis import budget, checks
from noisyrank.report.analysis.analysis import Analysis, Check, Groups, Models
from noisyrank.report.analysis.leaderboard import Leaderboard
from noisyrank.report.options import Contents
from noisyrank.results.fit import RankingFit
from noisyrank.results.group_scores import GroupScores
from noisyrank.results.judges import Judges
from noisyrank.results.scores import Scores
from noisyrank.results.tree import Tree


@dataclass(frozen=True)
class Brief:
    """What a report is asked for."""

    contents: Contents
    scoring: dict[str, Any]  # those options of `rank` that were given
    seed: int
    jobs: int

    @property
    def cluster(self) -> str | None:
        return self.scoring.get("cluster")


def _model_names(models: str | Sequence[str]) -> list[str]:
    given = [n for n in models.split(",") if n.strip()] if isinstance(models, str) else list(models)
    if not given or not all(isinstance(name, str) for name in given):
        raise NoisyRankError("Give the models of a report by name, and at least one.")
    return [model.label(components or 1) for model, components in map(resolve, given)]


def _has_classes(data: Data, brief: Brief) -> bool:
    """Return whether a profile is of the scores' latent classes, rather than of a ranking model."""
    of_attributes = brief.scoring.get("formula") and data.features is not None
    return bool(of_attributes or brief.scoring.get("components"))


def _check(data: Data, brief: Brief) -> None:
    """Refuse a mistake before any long work."""
    contents = brief.contents
    if isinstance(data, Comparisons) and (contents.models is not None or contents.splits):
        raise NoisyRankError("--models and --splits are for rankings, and these are comparisons.")
    camps = contents.profile and not _has_classes(data, brief)
    if isinstance(data, Comparisons) and (contents.split_by or camps):
        raise NoisyRankError(
            "--split-by and --profile are for rankings, and these are comparisons. Use --by, or a "
            "formula such as 'item + item:age'."
        )
    if contents.models is not None:
        _model_names(contents.models)
    Settings.checked(brief.scoring)
    parallel.check_jobs(brief.jobs)


def _method(data: Data, brief: Brief) -> tuple[str, bool]:
    """Return the method, and whether it stands in because the rankings hold too many pairs."""
    if "method" in brief.scoring:
        return choose("method", brief.scoring["method"], METHODS), False
    terms = brief.scoring.get("formula") or brief.scoring.get("time")
    method = usual_method(data, terms, brief.scoring.get("ties") or "half")
    pairs = budget.pair_count(data) if isinstance(data, Rankings) else 0
    large = method == BRADLEY_TERRY and pairs > budget.MOST_PAIRS
    return PLACKETT_LUCE if large else method, large


def _replicates(scored: Data, method: str, judges: int, asked: int | None) -> tuple[int, str]:
    """Return the size of the bootstrap, and a sentence if one is wanted and there is none."""
    if asked == 0 or (asked is None and method in RULES):  # a likelihood has errors of its own
        return 0, ""
    if judges < budget.LEAST_JUDGES:
        return 0, (
            f"There are too few judges for a bootstrap, which needs {budget.LEAST_JUDGES} "
            f"independent ones and has {judges}."
        )
    if count := asked or (isinstance(scored, Comparisons) and budget.bootstrap_replicates(scored)):
        return count, ""
    return 0, "There are no intervals: at this size the bootstrap runs only with --bootstrap."


def _compare(data: Rankings, judges: int, brief: Brief) -> Models:
    named, splits = brief.contents.models, brief.contents.splits
    models, left_out = budget.entrants(data, judges) if named is None else (_model_names(named), [])
    if splits is None:
        splits = budget.SPLITS if judges >= budget.FEW_JUDGES else 0
    if data.sampling_weights is not None:  # these leave BIC undefined
        splits = splits or budget.SPLITS
    try:
        comparison = compare(
            data, models, splits=splits, cluster=brief.cluster,
            time_limit=budget.time_limit(data), rng=brief.seed, jobs=brief.jobs,
        )  # fmt: skip
    except NoisyRankError as error:
        return Models(reason=printable(" ".join(str(error).splitlines())))
    return Models(comparison, splits, named is not None, left_out)


def _shared_warnings(pooled: Scores) -> tuple[str, ...]:
    """Return the warnings that are not about single groups."""
    own = tuple({text for group in pooled.groups for text in group.warnings})
    return tuple(text for text in pooled.warnings if not text.endswith(own))


def _one_unit_each(data: Data, by: str) -> Units:
    """Return the groups as the independent units, which is how a population's errors count."""
    return data.units(data.columns_named(by)[0]).clustered_by([data.column_codes(by)[0]])


def _leaderboard(scores: GroupScores, scored: Data, units: Units) -> Leaderboard | None:
    if len(scores.table):
        return Leaderboard.of(scores, scored, units)
    if scores.estimates.layout.blocks[0].scores:
        raise NoisyRankError("No item was shown as often as --min-count asks. Lower it.")
    return None


def _groups(data: Data, scored: Data, scores: Scores, within: str | None, brief: Brief) -> Groups:
    by, count, tables, check = str(scores.by), len(scores.groups), {}, None
    if count <= budget.TABLED_GROUPS:
        parts, sources = scored.groups(by), data.groups(by)
        for group in (group for group in scores.groups if len(group.table)):
            part = parts[name := str(group.group)]
            tables[name] = Leaderboard.of(group, part, part.units(within)).published(sources[name])
    if brief.scoring.get("by"):
        count, seed = len(data.column_codes(by)[1]), parallel.seeds(brief.seed, 2)[1]
        check = checks.check_groups(data, by, count, within, seed, brief.jobs)
    return Groups(by, count, scores, tables, check)


def _panel(data: Data, seed: int) -> Judges | None:
    """Return the check of the judges, if some answer more than once."""
    repeats = data.judge and data.gathers(data.cluster_codes(data.judge))
    if not (repeats and budget.checks_judges(data)):
        return None
    try:
        return check_judges(data, rng=seed)
    except NoisyRankError:  # as when every answer is a tie
        return None


def _tree(data: Data, brief: Brief) -> Tree | None:
    if not brief.contents.split_by:
        return None
    options = {"cluster": brief.cluster, "rng": brief.seed, "jobs": brief.jobs}
    return fit(data, budget.BASELINE, split_by=brief.contents.split_by, **options)


def _camps(
    data: Data, models: Models | None, profiler: Profiler | None, brief: Brief
) -> RankingFit | None:
    """Return a convincing mixture. A profile takes two camps if there is none."""
    camps, options = models.camps if models else None, {"rng": brief.seed, "jobs": brief.jobs}
    if profiler is None:
        return camps
    camps = camps or fit(data, budget.BASELINE, components=2, cluster=brief.cluster, **options)
    return profiler.added_to(camps, brief.seed, brief.jobs)


def analyse(data: Data, brief: Brief) -> Analysis:
    """Return the scores, and the comparisons and tests that suit the data."""
    _check(data, brief)
    data = as_line_ups(data)
    options = {name: value for name, value in brief.scoring.items() if name != "method"}
    by, pool = column_spec(data, options.pop("by", None)), options.pop("pool", False)
    cluster, bootstrap = options.pop("cluster", None), options.pop("bootstrap", None)
    cluster = cluster if data.means_none(cluster) else column_spec(data, cluster)
    segmenting = filter(None, (brief.contents.split_by, brief.contents.profile))
    besides = [name for names in segmenting for name in data.columns_named(names)]
    formula = timed(data, Settings.checked(brief.scoring)).formula
    data = with_clusters(data, cluster, formula=formula, by=by, besides=besides)
    within = None if cluster == by else cluster
    units, (method, large) = data.units(cluster), _method(data, brief)
    scored, profiler = as_taken_by(data, method), None
    if brief.contents.profile and _has_classes(data, brief):
        options = {"components": 2} | options | {"profile": brief.contents.profile}
    elif brief.contents.profile and isinstance(data, Rankings):
        profiler = Profiler.of(data, data.columns_named(brief.contents.profile), cluster)
    tree = _tree(data, brief)
    replicates, remark = _replicates(scored, method, units.size, bootstrap)
    score = partial(
        rank, scored, method, bootstrap=replicates, rng=brief.seed, jobs=brief.jobs, **options
    )
    grouped = score(by=by, pool=pool, cluster=within) if by or pool else None
    whole, leaderboard = None, None
    if grouped and grouped.population:
        scores, warnings = grouped.population.everyone, _shared_warnings(grouped)
        leaderboard = _leaderboard(scores, scored, _one_unit_each(scored, str(grouped.by)))
    elif large and not (options or replicates):
        leaderboard = Leaderboard.of_fit(fit(data, method, cluster=cluster, rng=brief.seed), units)
        scores, warnings = leaderboard.scores, leaderboard.scores.warnings
    else:
        whole = score(cluster=cluster)
        scores, warnings = whole.group(), whole.warnings
        leaderboard = _leaderboard(scores, scored, scored.units(cluster))
    seed, models, hits = parallel.seeds(brief.seed, 2)[0], None, None
    if isinstance(data, Comparisons) and scores.paths:
        check = Check(reason="It takes strengths as constant, so a change would pass for a cycle.")
    elif isinstance(data, Comparisons):
        check = checks.check_cycles(data, cluster, seed, brief.jobs)
    elif data.task and brief.contents.models is None and not brief.contents.splits:
        check, hits = Check(), checks.count_hits(data, whole)
    else:
        models = _compare(data, units.size, brief)
        check = checks.check_fit(models.best, cluster, seed, brief.jobs)
    return Analysis(
        data=data,
        judges=units.size,
        scores=scores,
        leaderboard=leaderboard,
        score_warnings=warnings,
        too_many_pairs=large,
        bootstrap_remark=remark,
        models=models,
        check=check,
        hits=hits,
        groups=_groups(data, scored, grouped, within, brief) if grouped else None,
        camps=_camps(data, models, profiler, brief),
        tree=tree,
        panel=_panel(data, brief.seed),
        name_judges=brief.contents.name_judges,
    )
