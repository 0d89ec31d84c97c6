"""Running calls in other processes of this machine."""

import contextlib
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from noisyrank.errors import NoisyRankError

T = TypeVar("T")

_ATTEMPTS = 3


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


def _end_with(parent: int) -> None:
    """Make this worker end when its parent does, even one that had no time to stop it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    if os.name == "posix":  # elsewhere, an orphan keeps the number of its parent
        threading.Thread(target=watch, daemon=True).start()


def cores() -> int:
    """Return how many cores this process may use: only its own, if it can't have children."""
    import joblib

    return 1 if multiprocessing.current_process().daemon else int(joblib.cpu_count())


def _numbered(number: int, call: Callable[[], T]) -> tuple[int, T]:
    return number, call()


def _rehearse(parent: int, calls: Sequence[Callable[[], object]]) -> None:
    _end_with(parent)
    for call in calls:
        with contextlib.suppress(Exception):  # the parent meets it too, and reports it
            call()


@contextlib.contextmanager
def rehearsing(calls: Sequence[Callable[[], object]]) -> Iterator[None]:
    """If this process has to compile, let another compile what the last of the calls need.

    That one makes the calls from the end, and drops their results. Its kernels reach this process
    through the cache on disk.
    """
    from joblib.externals.loky.backend import get_context
    from numba.core import event

    helpers: list[Any] = []

    class Starter(event.Listener):
        def on_start(self, _: object) -> None:
            if not helpers and cores() > 1:
                arguments = os.getpid(), calls[::-1]
                helpers.append(
                    get_context("loky").Process(target=_rehearse, args=arguments, daemon=True)
                )
                with _deaf_children():
                    helpers[0].start()

        def on_end(self, _: object) -> None:
            pass

    try:
        with event.install_listener("numba:compile", Starter()):
            yield
    finally:
        for helper in helpers:
            helper.terminate()
            helper.join()


def in_processes(
    calls: Mapping[int, Callable[[], T]], jobs: int
) -> Generator[tuple[int, T], None, None]:
    """Yield each call's number and result as it ends. If a worker dies, the rest start again."""
    import joblib
    from joblib.externals.loky.process_executor import TerminatedWorkerError

    waiting = dict(calls)
    for _ in range(_ATTEMPTS):
        pool = joblib.Parallel(
            jobs, backend="loky", return_as="generator_unordered", max_nbytes=None,
            initializer=_end_with, initargs=(os.getpid(),),
        )  # fmt: skip
        with contextlib.suppress(TerminatedWorkerError):
            with _deaf_children():
                results = pool([joblib.delayed(_numbered)(*entry) for entry in waiting.items()])
            for number, result in results:
                del waiting[number]
                yield number, result
            return
    raise NoisyRankError(
        f"A worker process was killed in each of {_ATTEMPTS} attempts, perhaps for lack of "
        "memory. Try fewer --jobs."
    )
