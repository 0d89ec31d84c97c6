"""The same results from one process, several, and a real Dask cluster on loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
import time

import pytest
from distributed import Client
from threadpoolctl import threadpool_info

import noisyrank as nr
from noisyrank import errors, parallel
from noisyrank.parallel.steps import Step


def everything(jobs=1):
    drinks, duels = nr.example("drinks"), nr.example("nonce-loans")
    results = [
        nr.compare(drinks, ["mallows", "affinity"], splits=3, jobs=jobs),
        nr.fit(drinks, "plackett-luce", components=2, starts=3, bootstrap=4, jobs=jobs),
        nr.fit(drinks, "gcns-quick", by="shift", jobs=jobs),
        nr.test(drinks, "mallows", by="shift", replicates=19, jobs=jobs),
        nr.rank(duels, bootstrap=40, rng=0, jobs=jobs),
    ]
    return [result.to_dict() for result in results]


@pytest.mark.parametrize(
    ("jobs", "seconds", "expected"),
    [
        (-1, [0.01] * 100, 1),
        (-1, [500, 1], 1),
        (-1, [3] * 4, 3),
        (-1, [60] * 2, 2),
        (-1, [60] * 100, 8),
        (1, [60] * 100, 1),
        (4, [0.01] * 4, 4),
    ],
)
def test_only_long_jobs_get_workers_unasked(monkeypatch, jobs, seconds, expected):
    monkeypatch.setattr(parallel, "cores", lambda: 8)
    assert parallel.workers(jobs, [1e9 * each for each in seconds]) == expected


def test_a_long_job_runs_in_other_processes(monkeypatch):
    monkeypatch.setattr(parallel, "cores", lambda: 2)
    assert parallel.run(os.getpid, [(), ()], jobs=-1, costs=1e6) == [os.getpid()] * 2
    assert os.getpid() not in parallel.run(os.getpid, [(), ()], jobs=-1, costs=1e11)


def test_the_number_of_jobs_changes_nothing():
    assert everything(jobs=2) == everything(jobs=1)


@pytest.mark.parametrize("jobs", [1, 2])
def test_tasks_use_one_thread(jobs):
    for pools in parallel.run(threadpool_info, [(), ()], jobs=jobs):
        assert {pool["num_threads"] for pool in pools if pool["user_api"] == "blas"} == {1}


@pytest.mark.parametrize("flags", [True, False])
def test_a_workers_error_is_worded_for_the_caller(flags):
    def complain():
        raise nr.NoisyRankError(f"Drop --prior-sd, or add {errors.option('ties', 'drop')}.")

    token = errors.on_command_line.set(flags)
    try:
        with pytest.raises(nr.NoisyRankError) as caught:
            parallel.run(complain, [(), ()], jobs=2)
    finally:
        errors.on_command_line.reset(token)
    assert str(caught.value) == (
        "Drop --prior-sd, or add --ties drop." if flags else 'Drop prior_sd=, or add ties="drop".'
    )


def killer(mark):
    """Return a task that squares. The one for 3 kills its process, until `mark` exists."""

    def square(number):
        if number == 3 and not (mark and mark.exists()):
            if mark:
                mark.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return number**2

    return square


def test_a_killed_workers_tasks_run_again(tmp_path):
    squares = parallel.run(killer(tmp_path / "mark"), [(n,) for n in range(6)], jobs=2)
    assert squares == [0, 1, 4, 9, 16, 25] and (tmp_path / "mark").exists()


def test_a_task_that_always_kills_its_worker_is_a_clear_error():
    with pytest.raises(nr.NoisyRankError, match="killed in each of 3 attempts"):
        parallel.run(killer(None), [(3,), (3,)], jobs=2)


@pytest.mark.parametrize("wrapped", [False, True])
def test_ctrl_c_hands_over_the_finished_results_of_the_outer_run(wrapped):
    def inner(number):
        if number == 5 and wrapped:
            raise SystemError from KeyboardInterrupt()  # as Numba does
        if number == 5:
            raise KeyboardInterrupt
        return number

    def outer(first):
        return sum(parallel.run(inner, [(first,), (first + 1,)]))

    with pytest.raises(parallel.Interrupted) as caught:
        parallel.run(outer, [(0,), (2,), (4,), (6,)])
    assert caught.value.done == {0: 1, 1: 5}


@pytest.mark.filterwarnings("ignore:.*have been cancelled")
def test_ctrl_c_keeps_results_that_finished_out_of_order(monkeypatch):
    def interrupt(step, cost):
        raise KeyboardInterrupt

    monkeypatch.setattr(Step, "advance", interrupt)
    with pytest.raises(parallel.Interrupted) as caught:
        parallel.run(time.sleep, [(600,), (0,)], jobs=2)
    assert caught.value.done == {1: None}


@pytest.fixture
def cluster(tmp_path):
    """A scheduler's address, and its process followed by those of two workers of one thread."""
    shared = ["--scheduler-file", tmp_path / "scheduler.json", "--host", "127.0.0.1"]
    shared += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]

    def start(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, *shared]
        return subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL)

    processes = [start("scheduler", "--port", "0")]
    processes += [start("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
    try:
        with Client(scheduler_file=str(tmp_path / "scheduler.json"), timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
        yield json.loads((tmp_path / "scheduler.json").read_text())["address"], processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_local_results_while_any_of_it_lives(cluster, cli, tmp_path):
    address, (scheduler, *workers) = cluster
    with nr.dask_cluster(address):
        remote = everything()
    assert remote == everything()

    nr.write(nr.example("drinks"), tmp_path / "drinks.csv")
    command = ["compare", tmp_path / "drinks.csv", "--models", "isr,affinity", "--splits", 2]
    assert cli(*command, "--json", "--scheduler", address).json == cli(*command, "--json").json

    with nr.dask_cluster(address):
        squares = parallel.run(killer(tmp_path / "mark"), [(n,) for n in range(6)])
        assert squares == [0, 1, 4, 9, 16, 25]
        (survivor,) = [worker.pid for worker in workers if worker.poll() is None]
        assert parallel.run(os.getpid, [(), ()]) == [survivor, survivor]  # one thread is enough
        with pytest.raises(ZeroDivisionError):
            parallel.run(divmod, [(1, 0)])

    lost = pytest.raises(nr.NoisyRankError, match=f"scheduler at {address} was lost")
    with lost, nr.dask_cluster(address):
        parallel.run(os.kill, [(scheduler.pid, signal.SIGKILL)])


def test_an_unreachable_scheduler_is_a_clear_error(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("noisyrank.parallel.cluster._CONNECT_SECONDS", 0.3)
    nr.write(nr.example("drinks"), tmp_path / "drinks.csv")
    with socket.socket() as closed:  # bound by this test and never listening
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        outcome = cli("compare", tmp_path / "drinks.csv", "--scheduler", address)
    assert outcome.status == 2 and f"No Dask scheduler answers at {address}" in outcome.err
