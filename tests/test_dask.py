"""Clustering on a Dask cluster of separate processes."""

import socket
import threading
from contextlib import suppress

import numpy as np
import psutil
import pytest
from distributed import LocalCluster

from careflow import WorkersError
from careflow.analytics.clusters import distances
from tests.bench import log
from tests.reference import clusters as reference
from tests.servers import eventually
from tests.test_clusters import clustered, planted


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as made:
        yield made


def tasks_done(cluster):
    return {name: prefix.state_counts["memory"] for name, prefix in cluster.scheduler.task_prefixes.items()}.get(
        "call", 0
    )


@pytest.mark.parametrize(("linkage", "distance"), [("average", "normalised"), ("kmedoids", "lcs")])
def test_tiles_assignment_and_bootstraps_give_identical_results(cluster, monkeypatch, linkage, distance):
    cases, later = planted(each=60)[0], planted(each=20, seed=1)[0]
    settings = {"linkage": linkage, "distance": distance, "k": 4, "bootstraps": 3}
    alone, before = clustered(cases, later=later, **settings).to_json(), tasks_done(cluster)
    monkeypatch.setenv("CAREFLOW_DASK", cluster.scheduler_address)
    assert clustered(cases, later=later, **settings).to_json() == alone
    parts = len(distances.bands(len(set(cases)))) + len(distances.bands(len(set(later)))) + 3
    assert tasks_done(cluster) - before >= parts


def test_a_worker_that_is_killed_midway_changes_nothing(cluster, monkeypatch):
    pathways = planted(each=400)[0]
    encoded, victim = distances.encode(pathways), psutil.Process(next(iter(cluster.workers.values())).pid)
    alone, start = distances.all_pairs(encoded, "levenshtein").values, tasks_done(cluster)

    def kill_one(task, done, total):
        if done == 2:
            assert tasks_done(cluster) - start < total
            victim.kill()

    monkeypatch.setenv("CAREFLOW_DASK", cluster.scheduler_address)
    together = distances.all_pairs(encoded, "levenshtein", kill_one).values
    eventually(lambda: not victim.is_running())
    assert np.array_equal(together, alone)
    assert together[-len(pathways) :].tolist() == [reference.distance(pathways[-1], p, "levenshtein") for p in pathways]


def relay(listener, port, heard):
    """Pass connections on to a port of this computer, and keep all that is said."""

    def copy(source, target):
        with suppress(OSError), source:
            while data := source.recv(1 << 16):
                heard.extend(data)
                target.sendall(data)

    with suppress(OSError):
        while client := listener.accept()[0]:
            ends = client, socket.create_connection(("127.0.0.1", port))
            for pair in (ends, ends[::-1]):
                threading.Thread(target=copy, args=pair, daemon=True).start()


def test_neither_ids_nor_activities_leave(bench, cluster, monkeypatch):
    events = log(*planted(each=10)[0])
    events = events.assign(case="SECRET" + events["case"], activity="SECRET" + events["activity"])
    workspace, heard = bench.workspace(events[:300]), bytearray()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=relay, args=(listener, cluster.scheduler.port, heard), daemon=True).start()
        monkeypatch.setenv("CAREFLOW_DASK", f"tcp://127.0.0.1:{listener.getsockname()[1]}")
        workspace.clusters(k=3, bootstraps=2)
        assert not workspace.load(events).notes
    assert all(work in heard for work in (b"_tile", b"_search", b"bootstrap"))
    assert b"SECRET" not in heard and bench.dataset.encode() not in heard


def test_a_scheduler_that_is_gone_is_named_and_a_load_loses_nothing(bench, monkeypatch):
    import dask

    workspace = bench.workspace(log("AAB", "AAC", "DD"))
    workspace.clusters(k=2)
    with socket.socket() as silent, dask.config.set({"distributed.comm.timeouts.connect": "0.3s"}):
        silent.bind(("127.0.0.1", 0))
        monkeypatch.setenv("CAREFLOW_DASK", f"tcp://127.0.0.1:{silent.getsockname()[1]}")
        assert "unset CAREFLOW_DASK" in workspace.load(log("AAB", "AAC", "DD", "DDE")).notes[0]
        with pytest.raises(WorkersError, match=r"Dask at tcp://127\.0\.0\.1"):
            workspace.clusters(k=2)
    monkeypatch.delenv("CAREFLOW_DASK")
    assert workspace.clusters(k=2).groups["cases"].tolist() == [2, 2]
