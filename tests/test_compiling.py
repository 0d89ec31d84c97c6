"""The cache of compiled kernels, and the process that helps to fill it."""

import os
import subprocess
import sys

KERNELS = """
from noisyrank.numerics.compiled import kernel

@kernel
def first(x):
    return x + {}

@kernel
def last(x):
    return 2 * x
"""

STOPPED_WHILE_SAVING = """
import os, kernels
from numba.core.caching import IndexDataCacheFile
IndexDataCacheFile._save_data = lambda *_: os._exit(0)
kernels.first(0)
"""

VARIED_TASKS = """
import time, pathlib, kernels
from noisyrank import parallel

def task(name):
    value, deadline = getattr(kernels, name)(5), time.time() + 60
    while not list(pathlib.Path("cache").rglob("*last*.nbc")) and time.time() < deadline:
        time.sleep(0.05)
    return value

if __name__ == "__main__":
    print(parallel.run(task, [("first",), ("last",)], jobs=-1, varied=True))
    print([sum(kernel.stats.cache_hits.values()) for kernel in (kernels.first, kernels.last)])
"""


def printed(folder, code):
    settings = {"NUMBA_CACHE_DIR": str(folder / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}
    command = [sys.executable, "-c", code]
    return subprocess.check_output(command, cwd=folder, env=os.environ | settings, text=True)


def test_a_run_stopped_after_an_upgrade_does_not_leave_the_old_kernel_in_use(tmp_path):
    (tmp_path / "kernels.py").write_text(KERNELS.format(1))
    assert printed(tmp_path, "import kernels; print(kernels.first(0))") == "1\n"
    (tmp_path / "kernels.py").write_text(KERNELS.format(20))
    printed(tmp_path, STOPPED_WHILE_SAVING)
    assert printed(tmp_path, "import kernels; print(kernels.first(0))") == "20\n"


def test_a_second_process_compiles_what_the_last_task_needs(tmp_path):
    (tmp_path / "kernels.py").write_text(KERNELS.format(1))
    two_cores = "import joblib; joblib.cpu_count = lambda: 2"
    assert printed(tmp_path, two_cores + VARIED_TASKS) == "[6, 10]\n[0, 1]\n"
