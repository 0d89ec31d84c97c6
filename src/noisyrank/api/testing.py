"""Hypothesis tests."""

from typing import Any

from noisyrank.api.clustering import with_clusters
from noisyrank.api.reading import as_data
from noisyrank.assess.tests.hypotheses import Tests, run_tests
from noisyrank.choice.teams import as_line_ups
from noisyrank.data.arrays import Seed
from noisyrank.data.rankings import Rankings
from noisyrank.errors import NoisyRankError, emit
from noisyrank.inference.resample import check_replicates
from noisyrank.rankings.options import ModelOptions
from noisyrank.rankings.registry import Model


def test(
    data: Any,
    model: str | Model | None = None,
    *,
    by: str | None = None,
    cluster: str | None = None,
    replicates: int = 499,
    ridge: float | str | None = None,
    rng: Seed = 0,
    jobs: int = -1,
    **reading: Any,
) -> Tests:
    """Test rankings for a model's fit and for uniformity, or comparisons for cycles.

    Parameters
    ----------
    data : Rankings, Comparisons, path or DataFrame
    model : str or Model, default "plackett-luce"
        The ranking model whose fit is tested. It is refitted to every replicate.
    by : str, optional
        Also test whether the groups of this column differ.
    replicates : int, default 499
        Simulated data sets or permutations for each test.

    The other arguments are those of `fit` and `read`.
    """
    check_replicates("--replicates", replicates, least=19)
    observations = as_line_ups(as_data(data, **reading))
    observations = with_clusters(observations, cluster, by=by)
    options = ModelOptions.checked({"ridge": ridge, "cluster": cluster})
    if isinstance(observations, Rankings):
        options = options.for_model(model or "plackett-luce")
    elif model not in (None, "bradley-terry"):
        raise NoisyRankError("Comparisons are tested against Bradley-Terry; leave out the model.")
    result = run_tests(observations, options, by, replicates, rng, jobs)
    emit(result.warnings)
    return result


test.__test__ = False  # type: ignore[attr-defined]  # keeps users' test runners from collecting it
