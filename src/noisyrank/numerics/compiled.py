"""The decorator for compiled kernels, and the notice that the first run is compiling.

Numba's disk cache notices a change only in a kernel's own file, so a kernel calls only kernels
of that file. A kernel can't be interrupted: callers keep each call under about a second.
"""

import gc
import multiprocessing
import sys
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered and fused so that loops vectorise; infinities keep their meaning.
_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract"},
    "no_cfunc_wrapper": True,
}


class _Compiling(event.Listener):
    """Says once that kernels are compiled, and pauses the garbage collector, which slows that."""

    shown = False
    _paused_for: Any = None

    def on_start(self, event: Any) -> None:
        if not event.data["dispatcher"].py_func.__module__.startswith("noisyrank."):
            return
        if gc.isenabled():
            gc.disable()
            self._paused_for = event.data["dispatcher"]
        if not self.shown and multiprocessing.parent_process() is None:
            self.shown = True
            print(
                "noisyrank: compiling kernels for this machine; later runs reuse them.",
                file=sys.stderr,
                flush=True,
            )

    def on_end(self, event: Any) -> None:
        if event.data["dispatcher"] is self._paused_for:
            self._paused_for = None
            gc.enable()


event.register("numba:compile", _Compiling())


@cache
def _edition(file: str) -> str:
    return f"{zlib.crc32(Path(file).read_bytes() + numba.__version__.encode()):08x}"


def kernel(function: Function) -> Function:
    """Compile `function` on first use, and keep the result on disk.

    Numba lists a kernel in its cache before it writes the code. If it is stopped in between, the
    list would name the code of an earlier edition, unless each edition has its own file names.
    """
    function.__qualname__ += f"_{_edition(function.__code__.co_filename)}"
    try:
        return cast(Function, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))
    except RuntimeError:  # neither the package's folder nor the user's cache can be written
        return cast(Function, numba.njit(nogil=True, **_OPTIONS)(function))


def helper(function: Function) -> Function:
    """Mark a function that only kernels call, and that makes no array. It compiles sooner."""
    return cast(Function, register_jitable(_nrt=False, **_OPTIONS)(function))
