"""The posterior of a `Hierarchy` with a full covariance of tastes, by Gibbs sweeps.

The deviations are ``Q @ z[g]``, where Q spans the d directions in which groups can differ. Then

    z[g] ~ Normal(0, S),    S ~ InverseWishart(d + 1 + k, k v I),    v ~ Exponential(mean 4),

with k = d + 2. So S has the mean v I: it is shrunk towards one spread, by about 2d groups' worth.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy import linalg, special

from noisyrank import parallel
from noisyrank.data.arrays import Array, Seed
from noisyrank.inference.hamiltonian import Evaluated, Hamiltonian
from noisyrank.inference.hierarchy import Hierarchy, Pooled
from noisyrank.inference.mcmc import GibbsChain, Plan, Sampled, evenly, gibbs, whitening
from noisyrank.inference.partial_centring import VARIANCE_MEAN, PartialCentring

GROUP_DRAWS = "group_value"  # among the extras of the result
_WATCHED = 60  # groups' parameters whose mixing is checked
_MOST_KEPT = 2.5e7  # draws of the groups' parameters that are kept
_LEAST_COST, _PAIR_COST = 1e6, 15.0  # nominal ns of a sweep, and for a group's pair of parameters
_GROUP_PATH = 2.15  # to the far side of its mean, so that what held S back now pushes it on
_RELAXATION = 0.9  # minus the correlation of two draws of S from one conditional distribution
_WINDOWS = (0.15, 0.6)  # the shares of the warm-up after which the moves are tuned
_CURVATURES = 20  # the sweeps of a warm-up at which the information may be found
_BLOCK = 32  # sweeps whose squares are summed by one product, which is much faster

Start = tuple[Array, Array, float]
"""The mode of m and of each group's parameters, and the spread at which it was found."""


def taste_basis(model: Hierarchy) -> Array:
    """Return Q: orthonormal directions among the parameters that vary, times their units."""
    centring = model.layout.centred(np.diag(1.0 * (model.unit > 0)))
    return model.unit[:, None] * linalg.orth(centring, 1e-8)


def _relaxed_wishart(old: Array, scatter: Array, freedom: int, rng: np.random.Generator) -> Array:
    """Return a draw from ``Wishart(freedom, scatter**-1)`` on the far side from an `old` one.

    Bartlett's factor has independent entries. Each is made standard normal and over-relaxed (Adler
    1981), so that a chain goes nearly twice as far as by a fresh draw.
    """
    lower, freedoms = np.linalg.cholesky(scatter), freedom - np.arange(len(old))
    factor = np.linalg.cholesky(lower.T @ old @ lower)
    normals = special.ndtri(special.chdtr(freedoms, factor.diagonal() ** 2))
    np.fill_diagonal(factor, normals.clip(-8, 8))  # beyond which the chance rounds to 0 or 1
    noise = np.sqrt(1 - _RELAXATION**2) * rng.standard_normal(old.shape)
    factor = np.tril(noise - _RELAXATION * factor)
    np.fill_diagonal(factor, np.sqrt(special.chdtri(freedoms, special.ndtr(-factor.diagonal()))))
    root = np.linalg.solve(lower.T, factor)
    return root @ root.T


class _PanelChain:
    """The state, and one sweep's moves. `_at` is each group's log-likelihood and its gradient."""

    def __init__(self, model: Hierarchy, start: Start, rng: np.random.Generator) -> None:
        (mean, values, spread), likelihood = start, model.likelihood
        self._model, self._rng, self.basis = model, rng, taste_basis(model)
        n, d = len(values), self.basis.shape[1]
        self._variance = spread**2 * np.exp(rng.normal(0, 0.5))
        self._precision = np.eye(d) / self._variance
        self.mean, self._z = mean, (values - mean) @ np.linalg.pinv(self.basis).T
        self._at: Evaluated = likelihood.evaluate(values)
        self._groups = Hamiltonian(n, _GROUP_PATH)
        self._population, self._whole, self._size = (Hamiltonian(1) for _ in range(3))
        self._tune(self._curvatures(), self._moments())
        shift = 2 * self._root @ rng.standard_normal(self._root.shape[1])
        noise = self._axes @ (self._scales() * rng.standard_normal((n, d)))[..., None]
        self.mean = model.layout.centred(mean) + shift
        self._z += self._follows @ shift + noise[..., 0]
        self._at = likelihood.evaluate(self.values)

    @property
    def values(self) -> Array:
        return self.mean + self._z @ self.basis.T

    @property
    def tastes(self) -> Array:
        return self.basis @ np.linalg.solve(self._precision, self.basis.T)

    def _curvatures(self) -> list[Any]:
        """Return each group's information A, and the curvature along a unit of all of z."""
        information, gaps = self._model.likelihood.information(self.values), self.values - self.mean
        bend = np.vdot(gaps, information @ gaps[..., None])
        return [information, abs(bend) / max(np.vdot(self._z, self._z), 1e-300)]

    def _moments(self) -> list[Array]:
        return [np.linalg.inv(self._precision), self.values, self._at[1]]

    def warm_up(self, sweeps: int) -> None:
        """Sweep, and fit the moves to the averages over each window of those sweeps."""
        ends, every = [int(share * sweeps) for share in _WINDOWS], max(sweeps // _CURVATURES, 1)
        curvatures, moments = _Average(), _Average()
        moves = self._groups, self._population, self._whole, self._size
        for number in parallel.progress(range(1, sweeps + 1), sweeps, "Warming up"):
            self.sweep()
            if number <= ends[-1]:
                moments.add(self._moments())
                if number % every == 0 or number in ends:
                    curvatures.add(self._curvatures())
            if number in ends:
                self._tune(curvatures.values, moments.values)
                curvatures, moments = _Average(), _Average()
                self._groups.tuned = self._population.tuned = 0
        for move in moves:
            move.tuning = False

    def _tune(self, curvatures: list[Any], moments: list[Array]) -> None:
        """When m moves, the mode of z[g] moves by ``-(Q'AQ + S**-1)**-1 Q'A`` times as much."""
        model, (information, self._bend), (tastes, *groups) = self._model, curvatures, moments
        self._tuned_tastes, root, total = (
            tastes,
            np.linalg.cholesky(tastes),
            information.sum(axis=0),
        )
        crossed = (self.basis @ root).T @ information
        gains, axes = np.linalg.eigh(crossed @ self.basis @ root)
        self._axes, self._gains = (root @ axes).astype(np.float32), np.abs(gains)
        within = (axes / (1 + self._gains[:, None])) @ axes.mT @ crossed
        self._follows = -root @ within
        about_mean = total - np.tensordot(crossed, within, ((0, 1), (0, 1)))
        self._root = whitening(about_mean + np.diag(model.prior.precision), model.layout)
        self._centring = PartialCentring(model, self.basis, tastes, total / len(gains), *groups)

    def _scales(self) -> Array:
        """Whiten each z[g] at the present size of S. Fixed steps would stick where S is small."""
        tighter = np.vdot(self._tuned_tastes, self._precision) / len(self._precision)
        return 1 / np.sqrt(self._gains + tighter)

    def sweep(self) -> None:
        self._move_groups()
        self._draw_population()
        if not self._model.unit.all():  # shared parameters have no other move
            self._move_mean()
        self._move_population()
        self._scale_all()

    def _move_groups(self) -> None:
        """Given the population the groups are independent, so all take their step together."""

        def target(z: Array, at: Evaluated | None = None) -> Evaluated:
            logs, slopes = at or self._model.likelihood.evaluate(self.mean + z @ self.basis.T)
            pull = z @ self._precision
            return logs - np.vecdot(pull, z) / 2, slopes @ self.basis - pull, logs, slopes

        self._z, found = self._groups.move(
            target, self._z, target(self._z, self._at), self._rng, self._scales(), self._axes
        )
        self._at = found[2:]

    def _draw_population(self) -> None:
        """Draw m, S and v from their exact distributions, given the groups' own parameters."""
        (n, d), rng, prior = self._z.shape, self._rng, self._model.prior
        precision = n * self._precision + self.basis.T * prior.precision @ self.basis
        pull = self._precision @ self._z.sum(axis=0) + prior.log_density(self.mean)[1] @ self.basis
        noise = np.linalg.cholesky(precision) @ rng.standard_normal(d)
        shift = np.linalg.solve(precision, pull + noise)
        self.mean, self._z = self.mean + self.basis @ shift, self._z - shift

        weight, freedom = d + 2, 2 * d + 3
        scatter = self._z.T @ self._z + weight * self._variance * np.eye(d)
        self._precision = _relaxed_wishart(self._precision, scatter, freedom + n, rng)
        rate = 1 / VARIANCE_MEAN + weight * np.trace(self._precision) / 2
        self._variance = rng.gamma(1 + freedom * d / 2, 1 / rate)

    def _together(
        self, move: Hamiltonian, target: Callable[..., Evaluated], x: Array, *guess: Array
    ) -> Array:
        """Return the end of a move that all groups accept or refuse as one."""
        x, found = move.move(target, x, target(x, self._at), self._rng, *guess)
        self._at = found[2][0], found[3][0]
        return x

    def _move_mean(self) -> None:
        """Move m, and each z[g] as its mode would. This mixes however much is known of a group."""

        def target(shift: Array, at: Evaluated | None = None) -> Evaluated:
            mean, z = self.mean + shift[0], self._z + self._follows @ shift[0]
            logs, slopes = at or self._model.likelihood.evaluate(mean + z @ self.basis.T)
            (penalty, pull), inward = self._model.prior.log_density(mean), z @ self._precision
            pull = pull + np.tensordot(slopes @ self.basis - inward, self._follows)
            value = logs.sum(keepdims=True) + penalty - np.vdot(inward, z) / 2
            return value, slopes.sum(axis=0)[None] + pull, logs[None], slopes[None]

        guess = np.ones_like(self._root[:1]), self._root[None]
        (shift,) = self._together(self._whole, target, 0 * self.mean[None], *guess)
        self.mean, self._z = self.mean + shift, self._z + self._follows @ shift

    def _move_population(self) -> None:
        centring = self._centring
        x = centring.hold(self.mean, self._z, self._precision, self._variance)
        x = self._together(self._population, centring.target, x, centring.scales)
        self.mean, self._z, self._precision, self._variance = centring.state(x)

    def _scale_all(self) -> None:
        """Move to z times c, and S and v times c squared. Only v's prior and the data change.

        This serves where answers are nearly free of noise, and so the likelihood far from normal.
        """
        gaps = self._z @ self.basis.T

        def target(x: Array, at: Evaluated | None = None) -> Evaluated:
            logs, slopes = at or self._model.likelihood.evaluate(self.mean + x * gaps)
            size = x**2 * self._variance / VARIANCE_MEAN
            value = logs.sum() + np.log(np.abs(x)) - size
            return value[0], np.vdot(slopes, gaps) + (1 - 2 * size) / x, logs[None], slopes[None]

        scale = np.full((1, 1), self._bend * np.vdot(self._z, self._z) + self._variance) ** -0.5
        factor = self._together(self._size, target, np.ones((1, 1)), scale).item()
        self._z, self._variance = factor * self._z, factor**2 * self._variance
        self._precision = self._precision / factor**2


class _Average:
    """The running means of several arrays."""

    def __init__(self) -> None:
        self._totals: list[Any] = []
        self._count = 0

    def add(self, totals: list[Any], count: int = 1) -> None:
        """Take in the sums of so many more of each."""
        before = self._totals or [0] * len(totals)
        self._totals = [old + new for old, new in zip(before, totals, strict=True)]
        self._count += count

    @property
    def values(self) -> list[Any]:
        return [total / self._count for total in self._totals]


class _Record(GibbsChain):
    """A chain after its warm-up, and what is kept of it.

    Attributes
    ----------
    trace : list
        For each sweep: m, the sd of each parameter that varies, and some of the groups' parameters.
    draws : dict
        For each sweep that is kept: all the groups' parameters, or None if those are too many.
    moments : _Average
        Of the groups' parameters, their squares, and the covariance of the tastes.
    """

    def __init__(self, model: Hierarchy, start: Start, plan: Plan, _: int, seed: Seed) -> None:
        self._chain = _PanelChain(model, start, np.random.default_rng(seed))
        self._chain.warm_up(plan.warm_up)
        self._varies, self._keeps = np.flatnonzero(model.unit), _can_keep(start, plan)
        groups = np.linspace(0, len(start[1]) - 1, _WATCHED).astype(int)
        self._watched = groups, np.resize(self._varies, _WATCHED)
        self.trace = []
        self.draws: dict[int, Array | None] = {}
        self.moments = _Average()

    def run_on(self, plan: Plan) -> None:
        """Sweep until the chain has the plan's length, with its draws spread over all of it."""
        chain, done, earlier = self._chain, len(self.trace), list(self.draws.items())
        staying, left = plan.kept * done // plan.iterations, plan.iterations - done
        self.draws = dict(earlier[place] for place in evenly(len(earlier), staying))
        kept, recent = set(done + evenly(left, plan.kept - staying)), []
        for step in parallel.progress(range(done, plan.iterations), left, "Sweeps"):
            chain.sweep()
            values, tastes = chain.values, chain.tastes
            spreads = np.sqrt(tastes.diagonal()[self._varies])
            self.trace.append(np.concatenate([chain.mean, spreads, values[self._watched]]))
            if step in kept:
                self.draws[step] = values.astype(np.float32) if self._keeps else None
            recent.append((values, tastes))
            if len(recent) == _BLOCK or step == plan.iterations - 1:
                block = np.stack([values for values, _ in recent], axis=1)
                totals = [block.sum(axis=1), block.mT @ block, sum(each for _, each in recent)]
                self.moments.add(totals, len(recent))
                recent = []


def _can_keep(start: Start, plan: Plan) -> bool:
    return plan.draws * start[1].size <= _MOST_KEPT


def sample_hierarchy(
    model: Hierarchy, start: Start, names: list[str], plan: Plan, rng: Seed, jobs: int
) -> tuple[Pooled, Sampled]:
    """Return the posterior's means and covariances, and the draws of m. `names` are the groups'."""
    size, labels = model.layout.size, np.array(model.layout.labels())
    cost = _LEAST_COST + _PAIR_COST * len(names) * size**2
    sampled, chains = gibbs(partial(_Record, model, start), plan, cost, rng, jobs)
    traces = np.array([chain.trace for chain in chains])
    draws = plan.interleaved(traces[:, list(chains[0].draws)])
    extras = {"taste_sd": (draws[:, size:-_WATCHED], {"taste": labels[model.unit > 0].tolist()})}
    sampled = replace(sampled, draws=draws[:, :size], extras=extras)
    if _can_keep(start, plan):
        kept = np.array([list(chain.draws.values()) for chain in chains])
        extras[GROUP_DRAWS] = plan.interleaved(kept), {"group": names, "parameter": labels.tolist()}
    else:
        warning = (
            "The groups' own draws are too many to keep. Each group has its scores with their "
            "intervals, but no intervals of ranks; for those, ask for at most "
            f"{_MOST_KEPT // start[1].size:,.0f} draws."
        )
        sampled = replace(sampled, warnings=(warning,))
    moments = _Average()
    for chain in chains:
        moments.add(chain.moments.values)
    (values, squares, tastes), means = moments.values, traces[:, :, :size].reshape(-1, size)
    unscale = np.linalg.pinv(taste_basis(model))
    typical = float(np.sqrt(np.diag(unscale @ tastes @ unscale.T).mean()))
    of_mean = np.atleast_2d(np.cov(means, rowvar=False))
    covariances = squares - values[:, None] * values[..., None]
    return Pooled(means.mean(axis=0), of_mean, values, covariances, typical, tastes), sampled
