"""Shares of a market: chances averaged over people, with intervals.

For a person that the model knows, the interval is for that person's own chance. For anyone else it
is for the population's share, by the delta method on the scale of log-odds.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse, special

from noisyrank.choice.formula.alternatives import Alternatives
from noisyrank.choice.people import People
from noisyrank.choice.predict import SURE, Averaging, Parameters, Predictor
from noisyrank.data.arrays import Array, members
from noisyrank.inference.covariance import DenseCovariance
from noisyrank.inference.estimates import Estimates
from noisyrank.inference.layout import Layout
from noisyrank.inference.mixture import shares_of
from noisyrank.results.group_scores import GroupScores
from noisyrank.results.methods import method_of
from noisyrank.results.scores import Scores

_MOST_SLOPES, _AT_ONCE = 3e8, 2000  # alternatives times parameters; alternatives
_SAMPLED_GROUPS = 50


@dataclass(frozen=True, eq=False)
class Market:
    """The observations of a table, as predicted for each latent class, or for everyone.

    Attributes
    ----------
    memberships : array
        The weight of each predictor (column) in each observation.
    personal : array
        Whether each observation's chances are averaged over the doubt about one person or item.
    doubt : callable
        Gives the margin of error that the estimates add to each alternative's chance.
    """

    table: Alternatives
    predictors: Sequence[Averaging]
    memberships: Array
    personal: Array
    doubt: Callable[[], Array]

    @classmethod
    def of_one(
        cls, table: Alternatives, predictor: Averaging, personal: Any, doubt: Any = float
    ) -> Market:
        personal = np.broadcast_to(personal, len(table))
        return cls(table, [predictor], np.ones((len(table), 1)), personal, doubt)

    def logs(self) -> Array:
        """Return the log of each observation's probability."""
        logs = np.column_stack([predictor.logs() for predictor in self.predictors])
        return special.logsumexp(logs, axis=1, b=self.memberships)

    def shares(self, level: float) -> Array:
        """Return the rows probability, lower and upper: each alternative's, of coming first."""
        owner, each = self.table.owner, [predictor.moments for predictor in self.predictors]
        chances = (np.column_stack([m[0] for m in each]) * self.memberships[owner]).sum(axis=1)
        held, (_, centre, variance) = chances.clip(SURE, 1 - SURE), each[0]
        personal, quantile = self.personal[owner], special.ndtri((1 + level) / 2)
        centre = np.where(personal, centre, special.logit(held))
        margin = np.hypot(self.doubt() / (held * (1 - held)), quantile * personal * variance**0.5)
        lower, upper = special.expit([centre - margin, centre + margin])
        return np.array([chances, np.minimum(lower, chances), np.maximum(upper, chances)])


def _margins(estimates: Estimates, count: int, slopes: Callable[[], Any]) -> Array:
    """Return half the width of the interval of `count` functions, given their slopes as rows."""
    known = isinstance(estimates.covariance, DenseCovariance) or estimates.draws is not None
    if not known or count * estimates.layout.size > _MOST_SLOPES:
        return np.full(count, np.nan)
    rows, margins = sparse.csr_array(slopes()), []
    for start in range(0, count, _AT_ONCE):
        _, _, lower, upper = estimates.intervals(rows[start : start + _AT_ONCE].T.tocsc())
        margins.append((upper - lower) / 2)
    return np.where(abs(rows).sum(axis=1) == 0, 0.0, np.concatenate(margins))


def _covariance(estimates: Estimates) -> Array:
    """Return the covariance of the parameters, with 0 where it is not known."""
    matrix = estimates.matrix(sparse.eye_array(size := estimates.layout.size, format="csc"))
    return np.zeros((size, size)) if matrix is None else np.nan_to_num(matrix)


def _parameters(fit: GroupScores, pooled: bool, more: Array | None = None) -> Parameters:
    """Return a fit's parameters; if `pooled`, with their covariance, whose end gets `more`."""
    matrix = _covariance(fit.estimates) if pooled else None
    if matrix is not None and more is not None:
        matrix[-len(more) :, -len(more) :] += more
    return Parameters(fit.estimates.layout, fit.estimates.values, matrix, fit.sds)


def _predictor(
    result: Scores, table: Alternatives, beliefs: list[Parameters], groups: Array
) -> Predictor:
    method, even = method_of(result.settings), result.population is None
    return Predictor(table, result.coding, method, beliefs, groups, even)


def _spread_error(result: Scores) -> float:
    """Return the error of the log of pooled groups' spread: ``1 / (r sqrt(2 G k))``.

    The G groups' answers settle the share r of the variance of their tastes, and k directions of
    taste share one spread. Under a posterior each has its own.
    """
    assert result.population is not None
    tastes = result.population.tastes
    varies = np.flatnonzero(tastes.diagonal() > 0) - len(tastes)
    some = (_covariance(fit.estimates) for fit in result.groups[:_SAMPLED_GROUPS])
    left = np.mean([np.diagonal(m)[varies] / tastes.diagonal()[varies] for m in some])
    count = len(result.groups) * (1 if result.posterior else len(varies))
    return min(1 / (max(1 - left, 0.05) * np.sqrt(2 * count)), 1.0)


def _of_groups(result: Scores, table: Alternatives, names: list[Any], groups: Array) -> Market:
    """Return the market of a plain fit, of one for each group, or of pooled groups."""
    population = result.population
    fits = [result.fits.get(name) for name in names]
    stranger = population and _parameters(population.everyone, True, population.tastes)
    beliefs: Any = [_parameters(fit, bool(population)) if fit else stranger for fit in fits]
    predictor = _predictor(result, table, beliefs, groups)
    personal = np.array([bool(fit and population) for fit in fits])

    def doubt() -> Array:
        margins, cells = np.zeros(len(table.item)), members(groups[table.owner])
        for group in np.flatnonzero(~personal):
            estimates, some = (fits[group] or population.everyone).estimates, cells[group]  # type: ignore[union-attr]
            slopes = partial(predictor.slopes, estimates.layout, some)
            margins[some] = _margins(estimates, len(some), slopes)
        if population and not personal.all():
            reach = population.everyone.estimates.quantile * _spread_error(result)
            strangers = ~personal[groups[table.owner]]
            margins = np.hypot(margins, reach * strangers * predictor.spread_slopes())
        return margins

    return Market.of_one(table, predictor, personal[groups] | bool(predictor.new_items), doubt)


def _of_tastes(
    result: Scores, people: People, table: Alternatives, known: Array, groups: Array
) -> Market:
    """Return the market of a mixed logit. `known` has each group's place in `people`, or -1."""
    assert people.covariances is not None
    joint, means = people.joint, people.part(Layout(people.joint.layout.blocks[:-1]), 0)
    layout, varies = means.layout, means.layout.penalised
    sds, errors, beliefs = result.group().sds, _covariance(means), []
    tastes = np.diag([sds.get(term, 0.0) ** 2 for term in layout.terms])
    for person in known:
        values, matrix = means.values.copy(), tastes
        if person >= 0:
            matrix = errors.copy()
            values[varies] += people.values[person]
            matrix[np.ix_(varies, varies)] += people.covariances[person]
        beliefs.append(Parameters(layout, values, matrix, sds))
    predictor = _predictor(result, table, beliefs, groups)
    cells = np.flatnonzero(known[groups[table.owner]] < 0)

    def slopes() -> Any:
        of_spreads = np.column_stack([predictor.spread_slopes(term)[cells] for term in sds])
        return sparse.hstack([predictor.slopes(layout, cells), sparse.csr_array(of_spreads)])

    def doubt() -> Array:
        margins = np.zeros(len(table.item))
        margins[cells] = _margins(joint, len(cells), slopes) if len(cells) else 0.0
        return margins

    return Market.of_one(table, predictor, known[groups] >= 0, doubt)


def _of_classes(
    result: Scores, people: People, table: Alternatives, known: Array, groups: Array
) -> Market:
    """Return the market of latent classes, weighted by their shares or by a person's answers."""
    joint, fit = people.joint, result.group()
    count, cells = len(fit.components), np.arange(len(table.item))
    layout = Layout(joint.layout.blocks[1 : 1 + (len(joint.layout.blocks) - 1) // count])
    belief = replace(_parameters(fit, False), layout=layout)
    predictors = [
        _predictor(result, table, [replace(belief, values=values)], 0 * groups)
        for values in joint.values[count:].reshape(count, -1)
    ]
    memberships = np.vstack([people.values, shares_of(joint.values[:count])])[known[groups]]

    def slopes() -> Any:
        weights = memberships[table.owner]
        each = np.column_stack([predictor.moments[0] for predictor in predictors])
        of_shares = weights * (each - (each * weights).sum(axis=1, keepdims=True))
        parts = zip(predictors, weights.T, strict=True)
        scaled = (sparse.diags_array(w) @ one.slopes(layout, cells) for one, w in parts)
        return sparse.hstack([sparse.csr_array(of_shares), *scaled])

    doubt = partial(_margins, joint, len(cells), slopes)
    return Market(table, predictors, memberships, np.zeros(len(table), dtype=bool), doubt)


def market(result: Scores, table: Alternatives, names: list[Any], groups: Array) -> Market:
    """Return the predictions of a table, given the group or person of each observation."""
    if not (people := result.groups[0].people):
        return _of_groups(result, table, names, groups)
    places = {name: place for place, name in enumerate(people.names)}
    known = np.array([places.get(name, -1) for name in names])
    kind = _of_tastes if people.covariances is not None else _of_classes
    return kind(result, people, table, known, groups)
