"""From choices and settings to the result of `rank`: the groups' problems, their fit, its text."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from noisyrank import parallel
from noisyrank.assess.classes import latent_classes
from noisyrank.choice.binding import Binding
from noisyrank.choice.bradley_terry import BradleyTerry, Estimator
from noisyrank.choice.formula.attributes import Attribute, attributes_of
from noisyrank.choice.formula.columns import Data
from noisyrank.choice.formula_problem import FormulaProblem
from noisyrank.choice.graph import rank_centrality
from noisyrank.choice.graph.connectivity import diagnose, graph_warnings
from noisyrank.choice.graph.pairs import Pairs
from noisyrank.choice.groups import ONLY_TIES, Group, tallied_group, used_count
from noisyrank.choice.options import BRADLEY_TERRY, GLA, RANK_CENTRALITY, REGULARIZED, Settings
from noisyrank.choice.pooling import pool
from noisyrank.choice.problem import ITEM, LEFT
from noisyrank.choice.rules.rule import RESULTS
from noisyrank.choice.tastes import Varied, mixed_logit
from noisyrank.choice.teams import players_of
from noisyrank.choice.terms.drift import drift_of
from noisyrank.choice.terms.random import thin_warnings
from noisyrank.choice.terms.term import Coding
from noisyrank.choice.timing import set_standing
from noisyrank.data.arrays import Seed
from noisyrank.data.comparisons import FIRST, SECOND, TIE, Comparisons
from noisyrank.errors import NoisyRankError, listing
from noisyrank.grammar import duels
from noisyrank.inference.fit import Fitted, Task, Uncertainty, fit
from noisyrank.inference.mcmc import check_draws
from noisyrank.inference.options import NONE
from noisyrank.inference.prior import USUAL_SD
from noisyrank.inference.problem import Maximum
from noisyrank.inference.resample import check_replicates
from noisyrank.results.group_scores import GroupScores
from noisyrank.results.history import History, at_one_time, with_draws
from noisyrank.results.methods import method_of
from noisyrank.results.scores import Population, Scores
from noisyrank.results.survey import price_term

_ONE_SIDED = {
    RANK_CENTRALITY: "Rank Centrality gives exactly 0 to every item below the unbeaten, and can't "
    f"order those. --method {REGULARIZED} or {BRADLEY_TERRY} gives finite scores.",
    REGULARIZED: "The size of that gap comes from the {epsilon:g} added to the wins on each side "
    "of a pair (set by --epsilon).",
    GLA: "That gap keeps growing as long as the learner runs, so its size reflects the schedule. "
    f"--method {BRADLEY_TERRY} gives a finite estimate.",
}
_BY_PRIOR = "Maximum likelihood has no finite answer, so the size of that gap comes from the prior."


def is_tallied(data: Data, settings: Settings) -> bool:
    """Return whether the tallies of pairs are all that the method needs, which is the fast path."""
    if not isinstance(data, Comparisons) or settings.pool or data.teams:
        return False
    if settings.components != 1 or settings.price:
        return False
    plain = settings.terms.strip() == ITEM or (settings.terms == "item + left" and data.sided)
    logistic = method_of(settings).logistic and settings.ties in ("half", "drop")
    return plain and (logistic or not settings.by_likelihood)


def _check_sides(data: Data, settings: Settings) -> None:
    """Raise if the left side's advantage is infinite, whatever the other terms."""
    if method_of(settings).events != RESULTS:  # a narrow win sets a limit to it
        return
    if isinstance(data, Comparisons) and LEFT in (t.label for t in Coding(settings.terms).terms):
        seen = set(np.unique(data.outcome[data.merged_weights > 0]).tolist())
        if data.sided and (seen if settings.ties == "half" else seen & {FIRST, SECOND}) in (
            {FIRST},
            {SECOND},
        ):
            raise NoisyRankError(
                f"The {'right' if FIRST in seen else 'left'} side never wins, so the position bias "
                "has no finite estimate."
            )


def group_of(name: str | None, data: Data, binding: Binding | None, settings: Settings) -> Group:
    """Return the problem of some data. Without a `binding`, it is that of the tallies."""
    _check_sides(data, settings)
    with_units = settings.bootstrap or settings.posterior or settings.intervals
    units = data.units(settings.cluster) if with_units else None
    units = units if settings.bootstrap or (units and units.robust) else None
    if binding is not None:
        return (binding if name is None else binding.on(data)).group(name, units)
    assert isinstance(data, Comparisons)
    biased = settings.terms.strip() != ITEM
    pairs = Pairs.of(data, ties=settings.ties, sided=biased)
    if settings.by_likelihood:
        return tallied_group(name, data, BradleyTerry(pairs, biased=biased), settings.ties, units)
    centrality = partial(rank_centrality.log_scores, epsilon=settings.epsilon or 0.0)
    scorer = duels.weights if settings.method == GLA else centrality
    problem = Estimator(pairs, scorer, method_of(settings).duels)
    return tallied_group(name, data, problem, settings.ties, units)


def _graph_warnings(
    group: Group, values: Any, items: tuple[str, ...], settings: Settings
) -> list[str]:
    if (pairs := group.problem.pairs) is None:
        return []
    consequence = _ONE_SIDED.get(settings.method, _BY_PRIOR).format(epsilon=settings.epsilon or 0)
    warnings = graph_warnings(diagnose(pairs, items), consequence)
    if settings.bootstrap and not (settings.by_likelihood or pairs.strong):
        warnings.append(
            "A bootstrap can't draw a result that was never seen, so under this method it "
            "overstates how sure the place is of whatever never loses or never wins."
        )
    if (undecided := np.isnan(values[: len(pairs.items)])).any():
        rivals = listing(np.array(pairs.items, dtype=object)[undecided])
        warnings.append(
            f"Rank Centrality has no unique answer, because no win decides between the unbeaten "
            f"among {rivals}. They get no score; --method {REGULARIZED} gives them one."
        )
    return warnings


def _held_warnings(held: frozenset[str], groups: list[Group]) -> list[str]:
    """Say which terms have no finite maximum, unless the win graph's own warning does."""
    graphs = [group.problem.pairs for group in groups]
    one_sided, warnings = sum(not pairs.strong for pairs in graphs if pairs), []
    if held and one_sided and len(groups) > 1:
        warnings.append(
            f"{one_sided:,} of {len(groups):,} groups have no finite maximum likelihood. All "
            "groups have the same learned prior, so that they stay comparable."
        )
    if terms := held - {ITEM} if one_sided else held:
        warnings.append(
            f"Maximum likelihood has no single finite answer for {listing(sorted(terms))}: such a "
            "term separates the winners from the losers in some of the data, or the data can't "
            "tell it apart from the others. A learned prior holds it, and decides how large its "
            "largest effects are."
        )
    return warnings


def _with_used_prior(settings: Settings, best: Maximum, coding: Coding) -> Settings:
    """Return the settings with the sd of the prior on the terms that have none of their own."""
    plain = {term.label for term in coding.terms if term.unseen({term.label: 1.0}) is None}
    learned = [spread for spread in best.prior.spreads if spread.term in plain]
    if learned:
        first = min(learned, key=lambda spread: spread.term != ITEM)
        return replace(settings, prior_sd=float(np.exp(first.theta[0])))
    return replace(
        settings, prior_sd=settings.fixed_sd or (USUAL_SD if settings.posterior else None)
    )


def _groups(
    data: Data, binding: Binding | None, settings: Settings
) -> tuple[list[Group], dict[Any, tuple[Any, str]]]:
    """Return the groups that can be fitted, and the size of each other one with the reason."""
    parts: dict[Any, Any] = {None: data} if settings.by is None else data.groups(settings.by)
    groups, refused = [], {}
    for name, part in parts.items():
        if n := part.n if binding else used_count(part, settings.ties):
            try:
                groups.append(group_of(name, part, binding, settings))
            except NoisyRankError as error:
                if name is None:
                    raise
                refused[name] = n, f"There is no estimate. {error}"
    if not groups:
        reasons = [reason for _, reason in refused.values()]
        raise NoisyRankError(f"In every group: {reasons[0]}" if reasons else ONLY_TIES)
    return groups, refused


def _varied(binding: Binding, asked: Uncertainty, rng: Seed) -> Varied | str | None:
    """Return the fit of people who differ, if that is asked for, or why a plain fit stands in."""
    with parallel.one_thread():
        model = mixed_logit if binding.settings.components == 1 else latent_classes
        found = model(binding, asked, rng)
    if not (isinstance(found, Varied) and asked.bootstrap):
        return found
    check_replicates("--bootstrap", asked.bootstrap, found.group.problem.layout.size)
    draws = found.fitted.estimates.normal_draws(asked.bootstrap, parallel.generator(rng))
    return replace(found, fitted=replace(found.fitted, replicates=draws))


def _fitted(
    groups: list[Group], coding: Coding, settings: Settings, asked: Uncertainty, rng: Seed
) -> tuple[Maximum, list[tuple[Group, Fitted]], dict[Any, History]]:
    """Return the first group's maximum, each group's fit and, under a drift, their paths."""
    tasks = [Task(g.problem, g.problem.prior_for(settings), g.units) for g in groups]
    drifts, fits, paths = drift_of(coding) is not None, [], {}
    wanted = replace(asked, intervals=True, bootstrap=0) if drifts else asked
    found = fit(tasks, wanted, rng, plain=settings.prior_sd == NONE)
    for group, (best, fitted) in zip(groups, found, strict=True):
        if drifts:
            with parallel.one_thread():
                fitted, paths[group.name] = at_one_time(best, fitted, coding, settings.reference)
            fitted = with_draws(fitted, asked.bootstrap, rng)
        if isinstance(problem := group.problem, FormulaProblem):
            fitted = fitted.warned(*thin_warnings(problem.parts, problem.table))
        fits.append((group, fitted))
    return found[0][0], fits, paths


def score(
    data: Data, settings: Settings, rng: Seed, jobs: int, predictor: Callable[..., Any]
) -> Scores:
    """Fit the model to all the data, or to each group."""
    rng, plan = parallel.generator(rng), check_draws(settings.posterior)
    asked = Uncertainty(settings.intervals, settings.bootstrap, plan, settings.level, jobs)
    binding = None if is_tallied(data, settings) else Binding.of(data, settings)
    coding = binding.coding if binding else Coding(settings.terms, centred=[ITEM])
    used, pooled = binding.table.data if binding else data, None
    refused: dict[Any, tuple[Any, str]] = {}
    paths: dict[Any, History] = {}
    set_standing(coding, settings.at)
    if settings.price:
        settings = replace(settings, price=price_term(settings.price, coding))
    varied, cluster_by = binding and _varied(binding, asked, rng), data.cluster_by or ()
    if isinstance(varied, Varied):
        _check_sides(used, settings)
        best, cluster_by = varied.maximum, varied.cluster_by
        checked = fits = [(varied.group, varied.fitted)]
    elif binding and settings.pool:
        _check_sides(used, settings)
        with parallel.one_thread():
            pooled = pool(binding, asked, rng)
        best, checked, fits = pooled.maximum, [pooled.everyone], pooled.groups
    else:
        groups, refused = _groups(used, binding, settings)
        best, fits, paths = _fitted(groups, coding, settings, asked, rng)
        checked = fits
    remarks = [*data.warnings, *(binding.warnings if binding else ())]
    remarks += [varied] if isinstance(varied, str) else []
    names = [None] if settings.by is None else data.column_codes(settings.by)[1]
    if empty := sorted({*names} - {group.name for group, _ in fits} - {*refused}):
        remarks.append(
            f"These groups have no comparison to use, and are left out: {listing(empty)}."
        )
    remarks += _held_warnings(best.held, [group for group, _ in checked])
    learned = {spread.term for spread in best.prior.spreads} - best.held
    chosen = ITEM in learned and settings.prior_sd is None
    settings = _with_used_prior(settings, best, coding)
    counted = settings.by_likelihood and not (settings.pool or plan)
    counted = counted and data.sampling_weights is None and data.n_answers == data.n

    players = players_of(data)

    @cache
    def attributes(problem: Any) -> tuple[Attribute, ...]:
        """Duels between items are no survey, unless a price or a person's tastes are asked for."""
        if not (settings.formula and isinstance(problem, FormulaProblem)):
            return ()
        wanted = not (problem.table.duels and coding.terms[0].scores) or settings.price or varied
        return attributes_of(problem) if wanted else ()

    def result(group: Group, fitted: Fitted) -> GroupScores:
        if any(group is other for other, _ in checked):
            first = _graph_warnings(group, fitted.estimates.values, players, settings)
            fitted = replace(fitted, warnings=(*first, *group.problem.remarks, *fitted.warnings))
        found = attributes(group.problem)
        scores = GroupScores.of(group, fitted, settings, coding, cluster_by, counted, found)
        return replace(scores, paths=paths.get(group.name))

    results = {group.name: result(group, fitted) for group, fitted in fits}
    results |= {name: GroupScores.empty(name, *why, settings) for name, why in refused.items()}
    if isinstance(varied, Varied):
        classes = tuple(result(varied.group, fitted) for fitted in varied.classes)
        differing = {"people": varied.people, "components": classes, "profile": varied.profile}
        results[None] = replace(results[None], **differing)  # type: ignore[arg-type]
    if settings.by is None:
        results[None], remarks = results[None].after(remarks), []
    population = None
    if pooled:
        everyone = result(*pooled.everyone)
        population = Population(pooled.spread * everyone.stretch, everyone, pooled.tastes)
        remarks += everyone.fitted.warnings
    known = binding and any(
        source.picked_by == "table" for source in binding.table.sources.values()
    )
    return Scores(
        by=settings.by,
        fits={name: results[name] for name in names if name in results},
        remarks=tuple(remarks),
        notes=(checked[0][0].problem.why_stretched,) if chosen else (),
        population=population,
        settings=settings,
        coding=coding,
        item_table=data.item_table if known else None,
        reading=data.reading,
        tied=isinstance(data, Comparisons) and bool((data.outcome >= TIE).any()),
        predictor=predictor,
    )
