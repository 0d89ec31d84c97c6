"""Fitting by persistent chains, where the normaliser or the partial rows can't be summed.

Each round advances the chains and takes a damped Newton step. Once the steps are mostly noise,
the parameters are averaged. With partial rows this is Monte Carlo EM, sped up by subtracting the
information that the missing parts would have held.
"""

import math
from collections import deque
from collections.abc import Callable

import numpy as np
from scipy.linalg import cho_factor, cho_solve, eigh

from noisyrank.data.arrays import Array
from noisyrank.rankings import effort
from noisyrank.rankings.family import Family
from noisyrank.rankings.rows import Rows

_CLIMBING_ROUNDS = 80
_FEWEST_AVERAGED, _AVERAGED_ROUNDS = 10, 32
_REFRESH = 4
_MOST_MISSING = 0.9
_LEAST_CHAINS, _MOST_CHAINS = 128, 8192
_LEAST_FOR_ONE = 32  # chains, for one parameter, which has no covariances to estimate
_MOST_CELLS = 20_000_000  # of the features of the draws behind the information
_SURVEYED = 512  # the fewest draws behind a covariance
_ROUGH_ROWS, _ROUGH_ROUNDS, _SURVEYS = 3000, 20, 30  # for the start of an exact fit
_ROUGH_DRAWS = 20_000


class Completions:
    """Persistent chains over the completions of each partial row, as many in all as `wanted`."""

    def __init__(
        self,
        model: Family,
        rows: Rows,
        wanted: float,
        rng: np.random.Generator,
        allowance: float = effort.ROUND,
        burn_in: int = 10,
    ) -> None:
        uneven = rows.weights @ rows.weights / rows.n**2  # the share of the chains that a row needs
        most = min(max(wanted * uneven, 2), 256)
        self.copies = effort.affordable(allowance, model._walk_cost() * len(rows), 1, most)
        self.states = rows.random_completions(rng, self.copies)
        self.weights = np.repeat(rows.weights / self.copies, self.copies)
        self._levels = np.repeat(rows.item_levels, self.copies, axis=0)
        self._rng = rng
        self.advance(model, burn_in)

    def advance(self, model: Family, sweeps: int) -> None:
        for _ in range(sweeps):
            model._walk(self.states, self._rng, self._levels)

    def missing_information(self, model: Family, most: int) -> Array:
        """Return the weighted sum of the rows' covariances, from up to `most` pairs of chains."""
        count = min(len(self.states), most)
        first = self._rng.choice(len(self.states), count, p=self.weights / self.weights.sum())
        second = first - first % self.copies + (first + 1) % self.copies
        gaps = model._features(self.states[first]) - model._features(self.states[second])
        return gaps.T @ gaps * (self.weights.sum() / (2 * count))


class _Spread:
    """The covariance of features, as ``root.T @ root + diag(floor)``."""

    def __init__(self, batches: list[Array]) -> None:
        self.root = np.vstack([batch - batch.mean(axis=0) for batch in batches])
        count, size = self.root.shape
        self.root /= math.sqrt(count - len(batches))
        self.variances = (self.root**2).sum(axis=0)
        self.floor = size / (size + 2 * count) * self.variances + 1 / count  # for so few draws

    def square(self, step: Array) -> float:
        """Return the variance of the change that `step` makes in the log-probabilities."""
        return float(((self.root @ step) ** 2).sum() + self.floor @ step**2)

    def matrix(self, n: float, penalty: Array) -> Array:
        return n * self.root.T @ self.root + np.diag(n * self.floor + penalty)

    def solver(self, n: float, penalty: Array) -> Callable[[Array], Array]:
        """Return the inverse of `matrix`, by Woodbury's identity if the draws are the fewer."""
        if len(penalty) <= len(self.root):
            return _solver(self.matrix(n, penalty))
        scale = (n * self.floor + penalty) ** -0.5
        root = self.root * scale
        inner = _solver(root @ root.T + np.eye(len(root)) / n)
        return lambda x: scale * (scale * x - inner(root @ (scale * x)) @ root)


def _solver(matrix: Array) -> Callable[[Array], Array]:
    factor = cho_factor(matrix)
    return lambda x: cho_solve(factor, x, check_finite=False)


class _Newton:
    """Noisy gradients of the penalised likelihood, and a recent estimate of its curvature."""

    spread: _Spread

    def __init__(
        self,
        start: Family,
        data: Rows,
        chained: bool,
        rng: np.random.Generator,
        most_draws: float = math.inf,
    ) -> None:
        self._data, self._rng, self._most_draws = data, rng, most_draws
        self._whole = data.take(data.complete)
        needed = self._draws(min(len(start.vector), data.n * data.size))
        wanted = needed / (_AVERAGED_ROUNDS if needed < most_draws else _FEWEST_AVERAGED)
        most = min(wanted, _MOST_CHAINS)
        least = _LEAST_CHAINS if len(start.vector) > 1 else _LEAST_FOR_ONE
        self.count = effort.affordable(effort.ROUND / 2, start._walk_cost(), least, most)
        self._chains = None
        self._recent: deque[Array] = deque(maxlen=math.ceil(_SURVEYED / self.count))
        if chained:
            rows = rng.choice(len(data), self.count, p=data.weights / data.n)
            self._chains = data.take(rows).random_completions(rng)
            for _ in range(_REFRESH):
                self._advance(start, self._chains)
        self._partial = None
        if len(self._whole) < len(data):
            self._partial = Completions(start, data.take(~data.complete), wanted, rng)
            self.count = min(self.count, max(len(self._partial.states), 64))

    def _draws(self, parameters: float) -> float:
        """Return the draws that the fit needs in all, if the data determine so many parameters."""
        known = 1.0 if len(self._whole) == len(self._data) else 1 - _MOST_MISSING
        return min(effort.draws_for_fit(self._data.n, parameters) / known, self._most_draws)

    def rounds(self, noise: float) -> float:
        """Return how many rounds to average, given the `noise` of one."""
        return min(
            max(self._draws(noise**2 * self.count) / self.count, _FEWEST_AVERAGED), _AVERAGED_ROUNDS
        )

    def _advance(self, model: Family, chains: Array) -> None:
        for _ in range(2):
            model._walk(chains, self._rng)
        self._recent.append(chains.copy())

    def gradient(self, model: Family) -> Array:
        if self._chains is None:
            total = -self._data.n * model._log_z_gradient()
        else:
            self._advance(model, self._chains)
            shares = np.full(len(self._chains), self._data.n / len(self._chains))
            total = -model._score_gradient(self._chains, shares)
        if len(self._whole):
            total += model._score_gradient(self._whole.orders, self._whole.weights)
        if self._partial is not None:
            self._partial.advance(model, 2)
            total += model._score_gradient(self._partial.states, self._partial.weights)
        return total

    def solver(self, model: Family, penalty: Array) -> Callable[[Array], Array]:
        """Return the function from a gradient to its Newton step."""
        n, most = (
            self._data.n,
            effort.affordable(4 * effort.STEP, model._features_cost(), 256, 4096),
        )
        batches = self._recent or [model.draw(most, self._rng)]
        self.spread = _Spread([model._features(draws[:most]) for draws in batches])
        if self._partial is None or self._partial.copies < 2 or 8 * len(penalty) > most:
            return self.spread.solver(n, penalty)
        complete = self.spread.matrix(n, penalty)
        missing, axes = eigh(self._partial.missing_information(model, most), complete)
        root = complete @ axes
        return _solver((root * (1 - _MOST_MISSING * missing.clip(0, 1))) @ root.T)

    def information(self, model: Family) -> Array:
        """Return the information by Louis's identity, from the next draws."""
        assert self._chains is not None
        total = np.zeros((len(model.vector),) * 2)
        for survey in range(_SURVEYS):
            self._advance(model, self._chains)
            features = model._features(np.concatenate(self._recent))
            total += self._data.n * np.cov(features, rowvar=False)
            if self._partial is not None:
                if survey % _REFRESH == 0:  # a survey takes only some of these chains
                    self._partial.advance(model, 2)
                total -= self._partial.missing_information(model, 2 * _SURVEYED)
        return total / _SURVEYS

    def noise(self, penalty: Array) -> float:
        """Return the length of a step that is all noise. What the penalty holds adds little."""
        seen = self._data.n * (self.spread.variances + self.spread.floor)
        return math.sqrt((seen / (seen + penalty)).sum() / self.count)


def fit_by_chains(
    start: Family, data: Rows, penalty: Array, chained: bool, rng: np.random.Generator
) -> tuple[Array, bool]:
    """Return the parameters, and whether they settled. `chained` simulates log Z's slope too."""
    return _climb(_Newton(start, data, chained, rng), start, penalty, _CLIMBING_ROUNDS)


def approach(start: Family, data: Rows, penalty: Array) -> tuple[Array, Array]:
    """Return a point near the maximum and about the information there, from a few draws.

    From there, an exact likelihood that is dear to evaluate needs only a few steps.
    """
    rng = np.random.default_rng(0)
    if len(data) > _ROUGH_ROWS:
        rows = rng.choice(len(data), _ROUGH_ROWS, p=data.weights / data.n)
        data = data.take(rows).with_weights(np.full(_ROUGH_ROWS, data.n / _ROUGH_ROWS))
    newton = _Newton(start, data, True, rng, _ROUGH_DRAWS)
    model = start.at(_climb(newton, start, penalty, _ROUGH_ROUNDS)[0])
    values, axes = eigh(newton.information(model))
    return model.vector, (axes * np.abs(values)) @ axes.T


def _climb(newton: _Newton, start: Family, penalty: Array, rounds: int) -> tuple[Array, bool]:
    layout, bounded, model = start.layout, start.layout.non_negative, start
    points: list[Array] = []
    steps: list[Array] = []
    calm = 0
    for round_ in range(rounds + _AVERAGED_ROUNDS):
        gradient = newton.gradient(model) - penalty * model.vector
        if round_ % (_REFRESH * (4 if points else 1)) == 0:
            solve, noise = newton.solver(model, penalty), newton.noise(penalty)
        step = solve(gradient)
        step = np.where(bounded, np.maximum(step, -model.vector), step)
        length = math.sqrt(newton.spread.square(step))
        step /= max(1.0, length / (1.5 + noise), np.abs(step).max())
        calm = calm + 1 if length < 0.1 + 3 * noise else 0
        averaging = bool(points) or calm > 4 or round_ >= rounds
        model = model.at(model.vector + step * (0.4 if averaging else 0.7))
        if averaging:
            points.append(model.vector)
            steps.append(step)
        if len(points) >= newton.rounds(noise):
            break
    settled = newton.spread.square(np.mean(steps, axis=0)) < 0.01 + noise**2 / 2
    return layout.centred(np.mean(points[len(points) // 8 :], axis=0)), bool(settled)


def simulated_information(fitted: Family, data: Rows) -> tuple[Array, Array]:
    """Return the information by Louis's identity, and each row's score."""
    rng, size = np.random.default_rng(0), len(fitted.vector)
    count = effort.affordable(effort.STAGE, fitted._features_cost(), 2000, 200_000)
    count = min(count, max(_MOST_CELLS // size, 2000))
    features = fitted._features(fitted.draw(count, rng))
    information = data.n * np.atleast_2d(np.cov(features, rowvar=False))
    scores = np.empty((len(data), size))
    if data.complete.any():
        scores[data.complete] = fitted._features(data.orders[data.complete])
    if len(partial := data.take(~data.complete)):
        chains = Completions(fitted, partial, math.inf, rng)
        sums, squares, rounds = np.zeros((len(partial), size)), np.zeros((size, size)), 24
        for _ in range(rounds):
            chains.advance(fitted, 3)
            drawn = fitted._features(chains.states)
            sums += drawn.reshape(len(partial), -1, size).mean(axis=1)
            squares += (drawn.T * chains.weights) @ drawn
        scores[~data.complete] = means = sums / rounds
        draws = rounds * chains.copies
        information -= (
            (squares / rounds - (means.T * partial.weights) @ means) * draws / (draws - 1)
        )
    return information, scores - features.mean(axis=0)
