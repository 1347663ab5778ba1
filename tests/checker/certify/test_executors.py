"""Local processes, and a real Dask cluster on loopback."""

import os
import signal
import socket
import subprocess
import sys
import time
from math import sqrt

import psutil
import pytest

from lemmaformer import InputError, approximate, certify_network
from lemmaformer.checker import executors
from lemmaformer.checker.certify import branching
from lemmaformer.checker.executors import run_tasks
from random_networks import soft_maximum

TARGET, EPS = "sin(x11+2*x12)/2", "0.01"


@pytest.fixture(scope="module")
def network():
    return approximate(TARGET, shape="1x2", eps=EPS, smoothness=2)


@pytest.fixture(scope="module")
def local(network):
    certificate = certify_network(network, TARGET, eps=EPS)
    assert certificate.outcome == "proved" and certificate.cells > 100
    return certificate


def start_cluster(workers):
    return pytest.importorskip("distributed").LocalCluster(
        n_workers=workers,
        threads_per_worker=2,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        silence_logs=100,
    )


@pytest.fixture(scope="module")
def cluster():
    with start_cluster(2) as started:
        yield started


def test_one_job_runs_here_and_lazily():
    seen = []
    results = run_tasks(seen.append, [1, 2, 3])
    next(results)
    assert seen == [1]


def test_processes_keep_the_order_and_pass_errors_on():
    results = run_tasks(sqrt, [9, 1, 4, -1], jobs=2)
    assert [next(results) for _ in range(3)] == [3, 1, 2]
    with pytest.raises(ValueError):
        next(results)


def test_a_process_that_ends_is_named():
    with pytest.raises(InputError, match="a worker process ended"):
        list(run_tasks(os._exit, [1, 1], jobs=2))


def test_two_jobs_give_the_same_certificate(network, local):
    assert certify_network(network, TARGET, eps=EPS, jobs=2) == local


def test_a_cluster_gives_the_same_proof_and_the_same_refutation(network, local, cluster):
    address = cluster.scheduler_address
    assert certify_network(network, TARGET, eps=EPS, scheduler=address) == local
    refuted = certify_network(network, TARGET, eps="0.001", scheduler=address)
    assert refuted.outcome == "refuted"
    assert refuted == certify_network(network, TARGET, eps="0.001")


def test_a_cluster_bounds_the_boxes_of_real_attention(cluster, monkeypatch):
    question, address = (
        (soft_maximum(4, tokens=3), "max(x11,x12,x13)+x11/1e9"),
        cluster.scheduler_address,
    )
    monkeypatch.setattr(branching, "boxes_at_once", lambda tape: 4)
    here = certify_network(*question, eps="0.13")
    with pytest.importorskip("distributed").Client(address) as client:
        before = client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks)
        assert here and certify_network(*question, eps="0.13", scheduler=address) == here
        assert client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks) > before + 4


def test_the_threads_of_a_worker_do_not_change_one_anothers_precision(cluster):
    def precision_after_a_pause(bits):
        from flint import ctx  # The worker's own, and not a pickled copy.

        with ctx.workprec(bits):
            time.sleep(0.05)
            return ctx.prec

    asked = list(range(100, 112))
    found = run_tasks(precision_after_a_pause, asked, scheduler=cluster.scheduler_address)
    assert list(found) == asked


def test_the_certificate_survives_a_worker_that_is_ended_midway(network, local, cluster):
    ended = []

    def end_a_worker(done, total):
        if not ended:
            ended.append((done, total))
            os.kill(next(iter(cluster.workers.values())).pid, signal.SIGKILL)

    address = cluster.scheduler_address
    found = certify_network(network, TARGET, eps=EPS, scheduler=address, progress=end_a_worker)
    assert found == local and ended[0][0] < ended[0][1]


def test_a_task_whose_worker_ends_under_it_is_run_again(cluster, tmp_path):
    def double(k):
        if k == 3 and not (tmp_path / "ended").exists():
            (tmp_path / "ended").touch()
            os._exit(1)
        return 2 * k

    results = run_tasks(double, range(6), scheduler=cluster.scheduler_address)
    assert list(results) == [0, 2, 4, 6, 8, 10] and (tmp_path / "ended").exists()


def test_a_task_that_ends_its_workers_is_named():
    with (
        pytest.importorskip("dask").config.set({"distributed.scheduler.allowed-failures": 0}),
        start_cluster(1) as frail,
        pytest.raises(InputError, match="ended every Dask worker"),
    ):
        list(run_tasks(os._exit, [1], scheduler=frail.scheduler_address))


def test_a_lost_scheduler_is_named(monkeypatch):
    monkeypatch.setattr(executors, "CONNECT_SECONDS", 2)
    with start_cluster(1) as brief:
        results = run_tasks(time.sleep, [0] + [0.1] * 200, scheduler=brief.scheduler_address)
        next(results)
    with pytest.raises(InputError, match="was lost"):
        list(results)


def test_a_missing_scheduler_or_worker_is_named(monkeypatch):
    with start_cluster(0) as empty:
        monkeypatch.setattr(executors, "WORKER_SECONDS", 0.2)
        with pytest.raises(InputError, match="has no worker"):
            list(run_tasks(sqrt, [1], scheduler=empty.scheduler_address))
    monkeypatch.setattr(executors, "CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="no Dask scheduler answers"):
            list(run_tasks(sqrt, [1], scheduler=f"tcp://127.0.0.1:{deaf.getsockname()[1]}"))


@pytest.mark.parametrize("address", ["", "tcp://127.0.0.1", "127.0.0.1:port", "foo://127.0.0.1:0"])
def test_a_malformed_address_is_refused_before_connecting(monkeypatch, address):
    monkeypatch.setattr(pytest.importorskip("distributed"), "Client", None)
    with pytest.raises(InputError, match="is not the address"):
        list(run_tasks(sqrt, [1], scheduler=address))


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"lemmaformer\[dask\]"):
        list(run_tasks(sqrt, [1], scheduler="never used"))


def test_workers_end_when_their_parent_is_killed():
    script = (
        "import time; from lemmaformer.checker.executors import run_tasks\n"
        "for _ in run_tasks(time.sleep, [0, 600, 600], jobs=2): print(flush=True)"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        workers = psutil.Process(parent.pid).children()
        parent.kill()
        # The workers share the pipe, so it closes only once they have all ended.
        parent.communicate(timeout=60)
    assert len(workers) >= 2
