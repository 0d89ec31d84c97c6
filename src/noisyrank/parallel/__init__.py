"""The one place that runs work in parallel and splits seeds."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Generator, Mapping, Sequence
from contextvars import ContextVar
from functools import cache, partial
from typing import Any, TypeVar

import numpy as np

from noisyrank.data.arrays import Seed
from noisyrank.errors import check_whole, is_interrupt, on_command_line
from noisyrank.parallel.cluster import connection, on_cluster
from noisyrank.parallel.cluster import dask_cluster as dask_cluster
from noisyrank.parallel.processes import cores, in_processes, rehearsing
from noisyrank.parallel.steps import counting
from noisyrank.parallel.steps import progress as progress

T = TypeVar("T")

_WORTH_A_WORKER = 4e9  # nominal nanoseconds: a few times as long as a worker takes to start

_nested: ContextVar[bool] = ContextVar("nested", default=False)


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during `run`. `done` holds the finished results, by the index of their task."""

    def __init__(self, done: dict[int, Any]) -> None:
        super().__init__()
        self.done = done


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


def _call(function: Callable[..., T], arguments: tuple[Any, ...], flags: bool) -> T:
    """Run one task, in whatever process, with errors worded as they would be for its caller."""
    if _nested.get():
        return function(*arguments)
    nested, wording = _nested.set(True), on_command_line.set(flags)
    try:
        with one_thread():
            return function(*arguments)
    finally:
        _nested.reset(nested)
        on_command_line.reset(wording)


def check_jobs(jobs: int) -> None:
    """Refuse a number of processes that makes no sense."""
    if jobs != -1:
        check_whole("jobs (or -1 for all cores)", jobs, 1)


def workers(jobs: int, costs: Sequence[float]) -> int:
    """Return `jobs`, or for -1 as many processes as the tasks are worth, up to one per core."""
    if jobs != -1:
        return jobs
    beside_longest = sum(costs) - max(costs, default=0.0)
    worth = min(len(costs), 1 + int(beside_longest / _WORTH_A_WORKER))
    return 1 if worth < 2 else min(worth, cores())


def _in_turn(
    calls: Mapping[int, Callable[[], T]], rehearsed: bool
) -> Generator[tuple[int, T], None, None]:
    with rehearsing([*calls.values()]) if rehearsed else contextlib.nullcontext():
        for number, call in calls.items():
            yield number, call()


def run(
    function: Callable[..., T],
    tasks: Sequence[tuple[Any, ...]],
    *,
    jobs: int = 1,
    label: str = "Working",
    costs: Sequence[float] | float = 1.0,
    varied: bool = False,
) -> list[T]:
    """Return ``function(*task)`` for each task, in order.

    `jobs` is the number of processes, or -1 to let `workers` choose it. Inside `dask_cluster` the
    tasks go to the cluster instead. A run inside a task stays in that task's process. `costs` are
    the nominal nanoseconds of each task, from sizes alone. They also estimate the time left.
    `varied` tasks need different kernels, which two cores then compile, however short the job is.

    Raises
    ------
    Interrupted
        On Ctrl-C, once the workers have been stopped.
    """
    check_jobs(jobs)
    costs = costs if isinstance(costs, Sequence) else [costs] * len(tasks)
    flags, nested = on_command_line.get(), _nested.get()
    calls = {number: partial(_call, function, task, flags) for number, task in enumerate(tasks)}
    if connection.get() and not nested:
        results = on_cluster(calls)
    elif nested or len(tasks) < 2 or (count := workers(jobs, costs)) == 1:
        results = _in_turn(calls, varied and jobs == -1 and not nested)
    else:
        results = in_processes(calls, count)
    done: dict[int, T] = {}
    try:
        with contextlib.closing(results), counting(label, len(tasks), sum(costs)) as step:
            for number, result in results:
                done[number] = result
                step.advance(costs[number])
    except BaseException as error:
        if is_interrupt(error):
            raise Interrupted(dict(sorted(done.items()))) from None
        raise
    return [done[number] for number in calls]
