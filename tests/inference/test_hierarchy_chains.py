import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from noisyrank.inference import hierarchy_chains
from noisyrank.inference.hierarchy import Hierarchy
from noisyrank.inference.layout import Block, Layout
from noisyrank.inference.mcmc import Plan
from noisyrank.inference.partial_centring import PartialCentring
from noisyrank.inference.prior import Prior
from noisyrank.inference.problem import derivatives


class NoData:
    n_groups = 5

    def evaluate(self, x):
        return np.zeros(5), np.zeros_like(x)

    def information(self, x):
        return np.zeros((5, 2, 2))


NO_DATA = Hierarchy(NoData(), Layout([Block("x", "ab")]), Prior(np.full(2, 0.25)), np.ones(2))
START = np.zeros(2), np.zeros((5, 2)), 1.0


@pytest.mark.parametrize("moves", ["sweep", "_move_population"])
def test_without_data_a_chain_draws_from_the_prior(moves):
    chain, rows = hierarchy_chains._PanelChain(NO_DATA, START, np.random.default_rng(0)), []
    chain.warm_up(100)
    for _ in range(1200):
        getattr(chain, moves)()
        shape = np.linalg.slogdet(chain.tastes / chain._variance)[1]
        rows.append([shape, chain._variance, chain.mean @ chain.mean / 2])
    shape, variance, square = np.mean(rows, axis=0)
    prior = np.linalg.slogdet(stats.invwishart(7, 4 * np.eye(2)).rvs(20_000, 0))[1]
    assert shape == pytest.approx(prior.mean(), abs=0.12)
    assert (variance, square) == pytest.approx((4, 4), rel=0.2)


def test_the_populations_move_has_the_models_density_times_its_jacobian():
    class Skewed:
        def evaluate(self, x):
            return (counts * x - np.exp(x)).sum(axis=1), counts - np.exp(x)

    rng, upper = np.random.default_rng(0), np.triu_indices(3)
    counts, basis, root = rng.poisson(2, (2, 4)), rng.normal(size=(4, 3)), rng.normal(size=(3, 5))
    model, tastes = Hierarchy(Skewed(), None, Prior(np.full(4, 0.5)), None), root @ root.T / 5
    move = PartialCentring(model, basis, tastes, np.eye(4), *rng.normal(size=(2, 2, 4)))
    before = rng.normal(size=4), rng.normal(0, 0.3, (2, 3)), np.linalg.inv(tastes + np.eye(3)), 0.7
    start = move.hold(*before)[0]
    for found, given in zip(move.state(start[None]), before, strict=True):
        assert_allclose(found, given)
    fixed = move._fixed.copy()

    def state(both):  # the point, and then the e
        move._fixed[:, 3:6] = both[len(start) :].reshape(2, 3)
        return move.state(both[None, : len(start)])

    def flat(both):
        mean, z, precision, variance = state(both)
        return np.concatenate([mean @ basis, *z, np.linalg.inv(precision)[upper], [variance]])

    gaps = []
    for x in start + rng.normal(0, 0.2, (3, len(start))):
        volume = np.linalg.slogdet(derivatives(flat, both := np.append(x, fixed[:, 3:6])))[1]
        mean, z, precision, variance = state(both)
        covariance = np.linalg.inv(precision)
        literal = (
            Skewed().evaluate(mean + z @ basis.T)[0].sum()
            + stats.norm(0, 2**0.5).logpdf(mean).sum()
            + stats.multivariate_normal(cov=covariance).logpdf(z).sum()
            + stats.invwishart(9, 5 * variance * np.eye(3)).logpdf(covariance)
            + stats.expon(scale=4).logpdf(variance)
        )
        value, gradient = move.target(x[None])[:2]
        gaps.append(value[0] - literal - volume)
        assert_allclose(gradient, derivatives(lambda x: move.target(x[None])[0], x), atol=1e-6)
    assert np.ptp(gaps) < 1e-6


def test_relaxed_draws_keep_the_wishart_distribution():
    rng, scale = np.random.default_rng(0), np.array([[2.0, 0.8], [0.8, 1.0]])
    old = (exact := stats.wishart(5, scale)).rvs(2000, rng)
    new = np.array(
        [hierarchy_chains._relaxed_wishart(x, np.linalg.inv(scale), 5, rng) for x in old]
    )
    assert_allclose(new.mean(axis=0), exact.mean(), rtol=0.08)
    assert_allclose(new.var(axis=0), exact.var(), rtol=0.15)
    assert np.corrcoef(old[:, 0, 0], new[:, 0, 0])[0, 1] < -0.6


def test_a_chain_that_runs_on_has_its_draws_from_all_of_its_length():
    class Brief(Plan):
        thin, warm_up = 1, 10

    record, whole = (hierarchy_chains._Record(NO_DATA, START, Brief(80), 0, 0) for _ in range(2))
    record.run_on(Brief(80))
    for chain in (record, whole):
        chain.run_on(Brief(80, stretch=2.5))
    assert_allclose(record.trace, whole.trace, rtol=0)
    assert_allclose(record.moments.values[1], whole.moments.values[1])
    assert (len(record.draws), set(np.diff([*record.draws, 50]))) == (20, {2, 3})
    for step, values in record.draws.items():
        assert values[0, 0] == pytest.approx(record.trace[step][4])
