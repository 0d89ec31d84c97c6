"""How far the running loops have come. The loops count, and whoever watches does the showing."""

import contextlib
import time
from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")

_SHOWS_PACE = 0.002  # the share of the work before which starting up is most of the time


@dataclass(eq=False)
class Step:
    """A loop of `total` turns, whose costs add up to `cost`. Times are `time.monotonic`'s."""

    label: str
    total: int
    cost: float
    started: float
    done: int = 0
    spent: float = 0.0
    advanced: float = 0.0

    def advance(self, cost: float = 1.0) -> None:
        """Count one finished turn."""
        self.advanced = time.monotonic()
        self.done += 1
        self.spent += cost

    def seconds_left(self, now: float) -> float | None:
        """Return the time left at the pace so far; None with no pace yet, or once it is overdue."""
        if self.spent <= _SHOWS_PACE * self.cost:
            return None
        left = self.started + (self.advanced - self.started) * self.cost / self.spent - now
        return left if left > 0 else None


watched: ContextVar[list[Step] | None] = ContextVar("watched", default=None)
"""A watcher sets a list here, which then holds the running loops, the outermost first."""


@contextlib.contextmanager
def counting(label: str, total: int, cost: float) -> Iterator[Step]:
    """Yield a new step, which a watcher sees until the block ends."""
    step, running = Step(label, total, cost, time.monotonic()), watched.get()
    running = [] if running is None else running
    running.append(step)
    try:
        yield step
    finally:
        running.remove(step)


def progress(iterable: Iterable[T], total: int, label: str) -> Iterator[T]:
    """Yield the `total` entries of `iterable`, and let the command line show how far it is."""
    with counting(label, total, total) as step:
        for entry in iterable:
            yield entry
            step.advance()
