"""The one place that runs work in parallel and splits seeds."""

from __future__ import annotations

import contextlib
import signal
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

import numpy as np

from noisyrank.data.arrays import Seed
from noisyrank.errors import NoisyRankError, check_whole

T = TypeVar("T")

Tracker = Callable[[Iterable[Any], int, str], Iterable[Any]]
tracker: ContextVar[Tracker | None] = ContextVar("tracker", default=None)
"""Wraps the results of a run, given their number and a label, to show progress."""

_remote: ContextVar[bool] = ContextVar("remote", default=False)
_nested: ContextVar[bool] = ContextVar("nested", default=False)
_CONNECT_SECONDS = 4


def generator(rng: Seed) -> np.random.Generator:
    """Return the generator that a user's ``rng=`` stands for."""
    if isinstance(rng, int):
        check_whole("The seed", rng)
    return np.random.default_rng(rng)


def seeds(rng: Seed, n: int) -> list[np.random.SeedSequence]:
    """Return `n` independent seeds. Give one to each task, and workers can't change a result."""
    return np.random.SeedSequence(generator(rng).integers(2**63, size=2).tolist()).spawn(n)


@cache
def _thread_pools() -> Any:
    import scipy.linalg  # noqa: F401  (loads the BLAS that must be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def one_thread() -> contextlib.AbstractContextManager[Any]:
    """Hold BLAS to one thread, so that workers don't compete and sums don't change order."""
    return _thread_pools().limit(limits=1)


def _call(function: Callable[..., T], arguments: tuple[Any, ...]) -> T:
    token = _nested.set(True)
    try:
        with one_thread():
            return function(*arguments)
    finally:
        _nested.reset(token)


@contextlib.contextmanager
def _deaf_children() -> Iterator[None]:
    """Let workers started here inherit deafness to Ctrl-C: their parent stops them, quietly."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def check_jobs(jobs: int) -> None:
    """Refuse a number of processes that makes no sense."""
    if jobs != -1:
        check_whole("jobs (or -1 for all cores)", jobs, 1)


def run(
    function: Callable[..., T],
    tasks: Sequence[tuple[Any, ...]],
    *,
    jobs: int = 1,
    label: str = "Working",
) -> list[T]:
    """Return ``function(*task)`` for each task, in order.

    `jobs` is the number of processes, or -1 for one per core. Inside `dask_cluster` the tasks go
    to the cluster instead. A run inside a task stays in that task's process.
    """
    check_jobs(jobs)
    if _nested.get():
        return [function(*task) for task in tasks]
    remote = _remote.get()
    results: Iterable[T]
    if not remote and (jobs == 1 or len(tasks) < 2):
        results = (_call(function, task) for task in tasks)
    else:
        import joblib

        backend = (
            {"backend": "dask", "n_jobs": -1} if remote else {"backend": "loky", "n_jobs": jobs}
        )
        with joblib.parallel_config(**backend), _deaf_children():
            pool = joblib.Parallel(return_as="generator", max_nbytes=None)
            results = pool(joblib.delayed(_call)(function, task) for task in tasks)
    track = tracker.get()
    return list(track(results, len(tasks), label) if track and len(tasks) > 1 else results)


@contextlib.contextmanager
def dask_cluster(address: str) -> Iterator[None]:
    """Send the parallel work inside this block to the Dask scheduler at `address`."""
    try:
        from distributed import Client
    except ImportError:
        raise NoisyRankError(
            "A scheduler needs Dask. Install noisyrank with its 'cluster' extra."
        ) from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise NoisyRankError(
            f"No Dask scheduler answers at {address}: {error}. Start one with `dask scheduler`."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        except TimeoutError:
            raise NoisyRankError(
                f"The scheduler has no workers. Start one with `dask worker {address}`."
            ) from None
        token = _remote.set(True)
        try:
            yield
        finally:
            _remote.reset(token)
