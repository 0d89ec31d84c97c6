"""Local search for a centre or tree where none can be proven best."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from noisyrank.data.arrays import Array
from noisyrank.inference.optimise import maximise
from noisyrank.inference.prior import Prior
from noisyrank.inference.problem import Maximum
from noisyrank.inference.runaway import FAINT_SD
from noisyrank.rankings import effort
from noisyrank.rankings.distribution import Distribution
from noisyrank.rankings.families.centred import Centred
from noisyrank.rankings.families.noisy_sorts import OneChance
from noisyrank.rankings.family import Family
from noisyrank.rankings.fitting.stochastic import Completions
from noisyrank.rankings.kernels.tails import small_orderings
from noisyrank.rankings.likelihood import Likelihood
from noisyrank.rankings.problem import RankingProblem, fitted
from noisyrank.rankings.rows import Rows

_GAIN = 1e-6
_NEAR = 0.5  # nats: a neighbour that is further behind does not catch up by a refit
_DEAR = effort.STEP / 4  # of one evaluation
_MANY, _ROUGH = 5, 0.1  # rivals; the tolerance of a climb that only screens them
_LISTED_ITEMS = 5  # the most for which every centre is a neighbour
_LEAST_TRIED = 3  # of the moves that look best


def moves(centre: Array) -> Iterator[Array]:
    """Yield the orderings in which one item has moved, the shortest moves first."""
    size = len(centre)
    for reach in range(1, size):
        for start in range(size - reach):
            for shift in (1,) if reach == 1 else (1, -1):
                moved = centre.copy()
                moved[start : start + reach + 1] = np.roll(centre[start : start + reach + 1], shift)
                yield moved


def promising_moves(centre: Array, gains: Array) -> Iterator[Array]:
    """Yield the moves of one item, by the sum of the `gains` of the pairs that they reverse.

    If several that look good don't overlap, all of those together come first.
    """
    along, size = gains[np.ix_(centre, centre)], len(centre)
    sums = np.triu(along, 1).cumsum(axis=1) + np.tril(along, -1)[:, ::-1].cumsum(axis=1)[:, ::-1]
    sources, targets = np.nonzero(1 - np.eye(size) - np.eye(size, k=-1))
    order = np.argsort(-sums[sources, targets], kind="stable")
    ranked = np.column_stack([sources, targets])[order]

    def moved(start: Array, source: int, target: int) -> Array:
        return np.insert(np.delete(start, source), target, start[source])

    together, touched, count = centre, np.zeros(size, dtype=bool), 0
    for move in ranked[: (sums[sources, targets] > _GAIN).sum()].tolist():
        if not touched[span := slice(min(move), max(move) + 1)].any():
            together, touched[span], count = moved(together, *move), True, count + 1
    if count > 1:
        yield together
    yield from (moved(centre, *move) for move in ranked)


def completed(model: Family, data: Rows, rng: np.random.Generator) -> Rows:
    """Return the sample with each row spread over completions drawn from the model."""
    chains = Completions(model, data, math.inf, rng, effort.STEP / 8, burn_in=4)
    return Rows.of_orderings(data.items, chains.states, chains.weights)


class _LocalSearch:
    """Screens neighbours at the current parameters, and refits the most promising."""

    def __init__(self, problem: RankingProblem, prior: Prior) -> None:
        self._problem, self._prior, self._data = problem, prior, problem.rows
        self._likelihood, self._cost = Likelihood.of(problem.model, problem.rows), problem.cost
        self._work = 0.0
        self._visited: set[str] = set()
        self._left: set[bytes] = set()  # the centres that a descent has stepped from
        self.tied = False

    def _value(self, candidate: Distribution) -> float:
        return float(self._likelihood.evaluate(candidate)[0] @ self._data.weights)

    def _likelihood_at(self, best: Maximum) -> float:
        return self._value(fitted(best)) if best.prior.precision.any() else best.value

    def _most_promising(self, model: OneChance, value: float) -> tuple[Centred, float]:
        """Return the first of the promising neighbours that gains, or else the best of them."""
        tried = effort.affordable(3 * effort.STEP, self._cost, _LEAST_TRIED, self._data.size)
        gains, closest, top = model._reversal_gains(self._data), model, -math.inf
        self._work += 3 * self._cost
        for centre in islice(promising_moves(model.centre_codes, gains), tried):
            self._work += self._cost
            if (reached := self._value(rival := model._recentred(centre))) > top:
                closest, top = rival, reached
            if top > value + _GAIN:
                break
        return closest, top

    def _best_at_once(self, model: Centred, value: float) -> tuple[Centred, float]:
        """Return the best of the near neighbours, all of which one normaliser serves.

        Another centre gives the rankings the chances that this one gives them under other names.
        """
        each = self._cost - model._fixed_cost(self._data)
        tried = effort.affordable(effort.STEP, each, self._data.size - 1, math.inf)
        self._work += self._cost + tried * each
        centres = np.array(list(islice(moves(model.centre_codes), tried)))
        logs = self._likelihood.renamed(model, model.centre_codes[centres.argsort(axis=1)])
        values = logs @ self._data.weights
        return model._recentred(centres[values.argmax()]), values.max()

    def _descended(self, model: Centred, value: float, step: Callable[..., Any]) -> list[Family]:
        """Take steps while any gains. Return the end, or else a close neighbour.

        Where steps are dear, one that joins an earlier path stops: it seldom ends elsewhere.
        """
        ends = list[Family]()
        while self._work < effort.STAGE:
            self._left.add(model.centre_codes.tobytes())
            closest, top = step(model, value)
            if top <= value + _GAIN:
                return ends or ([closest] if top > value - _NEAR else [])
            if self._cost > _DEAR and closest.centre_codes.tobytes() in self._left:
                return ends
            model, value, ends = closest, top, [closest]
        return ends

    def _rivals(self, best: Centred, value: float) -> list[Family]:
        """Return the structures worth a refit, beside one whose log-likelihood is `value`."""
        data = self._data
        dear = self._cost * (data.size - 1) ** 2 > effort.STEP and data.size > _LISTED_ITEMS
        if dear and isinstance(best, OneChance):
            return self._descended(best, value, self._most_promising)
        shared = best._fixed_cost(data)
        if len(best.vector) == 1 and shared > max(0.95 * self._cost, effort.QUICK_EVALUATION):
            return self._descended(best, value, self._best_at_once)
        most = effort.affordable(effort.SEARCH_PASS, self._cost, data.size - 1, math.inf)
        if data.size <= _LISTED_ITEMS and math.factorial(data.size) <= most:
            centres = list(best.centre_codes[small_orderings(data.size)[1:]])
        else:
            centres = list(islice(moves(best.centre_codes), most))
        rivals = [best._recentred(centre) for centre in centres]
        shapes = best._reshaped()
        cheap = self._cost <= effort.QUICK_EVALUATION
        if not cheap:  # screen the other trees too, rather than refit them all
            rivals, shapes = rivals + shapes[:most], []
        values = list(map(self._value, rivals))
        self._work += len(rivals) * self._cost
        refits = 8 if cheap and len(best.vector) != 1 else 1
        least = -math.inf if cheap or len(best.vector) != 1 else value - _NEAR
        leading = np.argsort(-np.array(values), kind="stable")[:refits]
        chosen = [rivals[i] for i in leading if values[i] > least]
        stepped = best._proposals(data, lambda: completed(best, data, np.random.default_rng(0)))
        return [*chosen, *stepped, *shapes]

    def _shortlist(self, rivals: list[Family]) -> list[Family]:
        """Return those of many rivals that a rough climb, under the faint prior, leaves near."""
        if len(rivals) < _MANY:
            return rivals
        faint = self._prior.made_proper(FAINT_SD**-2)
        problems = map(self._problem.with_model, rivals)
        ends = [maximise(one, faint, one.model.vector, tolerance=_ROUGH) for one in problems]
        top = max(end.value for end in ends)
        return [fitted(end) for end in ends if end.value > top - _NEAR]

    def improve(self, best: Maximum) -> Maximum:
        while self._work < effort.STAGE:
            model = fitted(best)
            structure = f"{model.centre_codes.tolist()}{model.layout.labels()}"
            if structure in self._visited:
                break
            self._visited.add(structure)
            rivals = self._rivals(model, self._likelihood_at(best))
            if not rivals:
                break
            self._work += 20 * len(rivals) * self._cost
            rivals = self._shortlist(rivals)
            fits = [self._problem.climbed(rival, self._prior, draft=True) for rival in rivals]
            rival = max(fits, key=lambda fit: fit.value)
            if rival.value > best.value + _GAIN:
                best = (
                    rival if not rival.held else self._problem.climbed(fitted(rival), self._prior)
                )
            elif rival.value > best.value - _GAIN:
                self.tied |= bool((fitted(rival).centre_codes != model.centre_codes).any())
        return best

    def tied_by_name(self, best: Centred) -> Centred:
        """Put neighbours in order of name wherever the data can't tell them apart."""
        table, names, at = self._data.precedences, best.items, 0
        value = self._value(best) if (table == table.T).sum() > len(names) else math.nan
        while at < len(names) - 1:
            centre = best.centre_codes.copy()
            b, a = centre[at : at + 2] = centre[[at + 1, at]]
            swapped = best._recentred(centre)
            if table[a, b] == table[b, a] and abs(self._value(swapped) - value) < _GAIN:
                self.tied = True
                if names[b] < names[a]:
                    best, at = swapped, max(at - 1, 0)
                    continue
            at += 1
        return best


def search(problem: RankingProblem, starts: list[Maximum], prior: Prior) -> tuple[Maximum, bool]:
    """Improve each start by moving single items. Return the best, and whether no tie was met."""
    state = _LocalSearch(problem, prior)
    ends = [state.improve(start) for start in sorted(starts, key=lambda fit: -fit.value)]
    best = max(ends, key=lambda fit: fit.value)
    return replace(
        best, problem=problem.with_model(state.tied_by_name(fitted(best)))
    ), not state.tied
