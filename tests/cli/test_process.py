"""What only a real process shows: its imports, signals and broken streams."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from oracles import names

import noisyrank as nr


@pytest.mark.parametrize("arguments", [["--help"], ["--version"], ["fit", "--help"]])
def test_help_imports_nothing_heavy(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "noisyrank", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported and not imported & {"numba", "pandas", "numpy"}


def wait_until_at_work(process):
    """Wait until the process, or else two of its workers, are well into the job."""
    enough = process.cpu_times().user + 1.5
    while process.cpu_times().user < enough:
        assert process.status() != psutil.STATUS_ZOMBIE
        if sum(child.cpu_times().user > 2 for child in process.children()) >= 2:
            return
        time.sleep(0.05)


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
            wait_until_at_work(psutil.Process(process.pid))
            os.killpg(process.pid, signal.SIGINT)
            errors = process.communicate(timeout=120)[1]
        finally:
            process.kill()
    assert process.returncode == 130
    assert "Traceback" not in errors and "Warning" not in errors
    assert [path.name for path in tmp_path.iterdir()] == ["data.soc"]


# A signal that arrives in a callback from C, as it can while a kernel is being compiled.
IN_A_CALLBACK = """
import ctypes, signal, sys, time
from noisyrank.cli.ending import stoppable

signal.signal(signal.SIGINT, signal.default_int_handler)
with stoppable():
    ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal(int(sys.argv[1])))()
    for _ in range(int(sys.argv[2])):
        time.sleep(0.01)
    print("finished" * int(sys.argv[2]), end="")
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("work", [0, 500])
def test_a_signal_inside_a_callback_is_not_lost(number, work):
    command = [sys.executable, "-c", IN_A_CALLBACK, str(int(number)), str(work)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (128 + number, "", "")


# A command whose two workers print their process ids and sleep, while it has a file half written.
SLEEPER = """
import os, time
from noisyrank import parallel
from noisyrank.cli.main import app, main
from noisyrank.io.writing import replacing

def task():
    os.write(1, b"%d\\n" % os.getpid())
    time.sleep(600)

@app.command()
def sleep():
    try:
        with replacing("out.csv"):
            parallel.run(task, [(), ()], jobs=2)
    except parallel.Interrupted as stop:
        print("finished:", stop.done)

main(["sleep"])
"""


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGTERM", 143), ("SIGKILL", -9)])
def test_a_signal_to_the_parent_ends_the_workers(tmp_path, name, status):
    with subprocess.Popen(
        [sys.executable, "-c", SLEEPER],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            workers = [psutil.Process(int(process.stdout.readline())) for _ in range(2)]
            process.send_signal(getattr(signal, name))
            printed = process.communicate(timeout=120)  # which ends when no worker holds the pipes
        finally:
            process.kill()
    assert process.returncode == status
    if name != "SIGKILL":
        assert printed == ("finished: {}\n", "") and not list(tmp_path.iterdir())
        assert not any(worker.is_running() for worker in workers)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize(
    ("argument", "full", "status", "line"),
    [
        ("--version", True, 2, "can't write to standard output: No space left on device."),
        ("--version", False, 1, "can't write to standard output: Broken pipe."),
        ("--help", True, 2, "[Errno 28] No space left on device"),
    ],
)
def test_a_full_disk_or_a_closed_pipe_is_one_line(monkeypatch, argument, full, status, line):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as pipe, Path("/dev/full").open("w") as disk:
        command = [sys.executable, "-m", "noisyrank", argument]
        done = subprocess.run(command, stdout=disk if full else pipe, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr.decode()) == (status, f"Error: {line}\n")
