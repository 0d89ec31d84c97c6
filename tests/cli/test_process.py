"""What only a real process shows: its imports, and Ctrl-C."""

import os
import signal
import subprocess
import sys
import time

import pytest
from oracles import names

import noisyrank as nr


@pytest.mark.parametrize("arguments", [["--help"], ["--version"], ["fit", "--help"]])
def test_help_imports_nothing_heavy(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "noisyrank", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported and not imported & {"numba", "pandas", "numpy"}


@pytest.mark.skipif(os.name != "posix", reason="needs process groups")
@pytest.mark.parametrize(
    ("size", "options"),
    [
        (130, ["--model", "mallows", "--time-limit", "600"]),
        (50, ["--model", "affinity", "--time-limit", "0", "--bootstrap", "999"]),
        (16, ["--model", "isr", "--bootstrap", "999"]),
        (6, ["--model", "affinity", "--bootstrap", "999999", "--jobs", "2"]),
    ],
)
def test_ctrl_c_leaves_no_traceback_and_no_file(tmp_path, size, options):
    nr.write(nr.Mallows(names(size), 0).sample(21, rng=0), tmp_path / "data.soc")
    command = [
        sys.executable,
        "-m",
        "noisyrank",
        "fit",
        "data.soc",
        "--out",
        "model.json",
        *options,
    ]
    with subprocess.Popen(
        command,
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            assert "Read as" in process.stderr.readline()
            time.sleep(6)
            os.killpg(process.pid, signal.SIGINT)
            errors = process.communicate(timeout=120)[1]
        finally:
            process.kill()
    assert process.returncode == 130
    assert "Traceback" not in errors and "Warning" not in errors
    assert [path.name for path in tmp_path.iterdir()] == ["data.soc"]
