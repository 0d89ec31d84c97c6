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
from noisyrank import parallel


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


def test_the_number_of_jobs_changes_nothing():
    assert everything(jobs=2) == everything(jobs=1)


@pytest.mark.parametrize("jobs", [1, 2])
def test_tasks_use_one_thread(jobs):
    for pools in parallel.run(threadpool_info, [(), ()], jobs=jobs):
        assert {pool["num_threads"] for pool in pools if pool["user_api"] == "blas"} == {1}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dask")
    shared = [
        "--scheduler-file",
        folder / "scheduler.json",
        "--host",
        "127.0.0.1",
        "--no-dashboard",
    ]
    shared += ["--dashboard-address", "127.0.0.1:0"]

    def start(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, *shared]
        return subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL)

    processes = [start("scheduler", "--port", "0")]
    processes += [start("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
    try:
        with Client(scheduler_file=str(folder / "scheduler.json"), timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
        yield json.loads((folder / "scheduler.json").read_text())["address"]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_local_results_even_if_a_worker_dies(cluster, cli, tmp_path):
    with nr.dask_cluster(cluster):
        assert os.getpid() not in parallel.run(os.getpid, [(), ()])
        remote = everything()
    assert remote == everything()

    nr.write(nr.example("drinks"), tmp_path / "drinks.csv")
    command = [
        "compare",
        tmp_path / "drinks.csv",
        "--models",
        "isr,affinity",
        "--splits",
        2,
        "--json",
    ]
    assert cli(*command, "--scheduler", cluster).json == cli(*command).json

    with Client(cluster) as client:
        victim = next(iter(client.run(os.getpid).values()))

    def kill_midway(results, total, label):
        for done, result in enumerate(results):
            if done == 3:
                os.kill(victim, signal.SIGKILL)
                time.sleep(0.2)
            yield result

    def run():
        return nr.compare(nr.example("drinks"), ["isr", "affinity"], splits=60).to_dict()

    token = parallel.tracker.set(kill_midway)
    try:
        with nr.dask_cluster(cluster):
            survived = run()
    finally:
        parallel.tracker.reset(token)
    with Client(cluster) as client:
        assert victim not in client.run(os.getpid).values()
    assert survived == run()


def test_an_unreachable_scheduler_is_a_clear_error(cli, tmp_path):
    nr.write(nr.example("drinks"), tmp_path / "drinks.csv")
    with socket.socket() as closed:  # bound by this test and never listening
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        outcome = cli("compare", tmp_path / "drinks.csv", "--scheduler", address)
    assert outcome.status == 2 and f"No Dask scheduler answers at {address}" in outcome.err
