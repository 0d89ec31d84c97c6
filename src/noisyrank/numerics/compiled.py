"""The decorator for compiled kernels, and the notice that the first run is compiling.

Numba's disk cache notices a change only in a kernel's own file, so a kernel calls only kernels
of that file. A kernel can't be interrupted: callers keep each call under about a second.
"""

import multiprocessing
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered and fused so that loops vectorise; infinities keep their meaning.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract"},
}


class _CompilingNotice(event.Listener):
    shown = False

    def on_start(self, event: Any) -> None:
        ours = event.data["dispatcher"].py_func.__module__.startswith("noisyrank.")
        if ours and not self.shown and multiprocessing.parent_process() is None:
            self.shown = True
            print(
                "noisyrank: compiling kernels for this machine; later runs reuse them.",
                file=sys.stderr,
                flush=True,
            )

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _CompilingNotice())


def kernel(function: Function) -> Function:
    """Compile `function` on first use, and keep the result on disk."""
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # neither the package's folder nor the user's cache can be written
        return cast(Function, numba.njit(**_OPTIONS)(function))
