"""What the tests of the private server share."""

import subprocess
import sys
import time

import neo4j
import pytest

from careflow.cypher.server import LocalServer, processes

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX files and signals")


def query(address, text, /, **parameters):
    with connect(address) as driver, driver.session() as session:
        return session.run(text, parameters).value()


def connect(address):
    return neo4j.GraphDatabase.driver(address.uri, auth=(address.username, address.password))


def names(server):
    return query(server.start(), "MATCH (n:Case) RETURN n.name ORDER BY n.name")


def import_names(server, *cases, is_empty=lambda address: True):
    """Make a store of named cases with the offline importer."""
    files = server.folder.parent
    files.mkdir(parents=True, exist_ok=True)
    (files / "store.csv").write_text(":ID,format:int\n0,1\n")
    (files / "cases.csv").write_text(":ID,name\n" + "".join(f"{n},{name}\n" for n, name in enumerate(cases, 1)))
    arguments = ["--nodes=CareflowStore=store.csv", "--nodes=Case=cases.csv", "--id-type=actual"]
    return server.import_store(files, arguments, is_empty)


def other_process(server, code):
    """Run code, in which `server` is the same workspace's, in another process."""
    start = "import os, sys, time, psutil, pathlib, careflow.cypher.server as s\nserver = s.LocalServer(sys.argv[1])\n"
    return subprocess.Popen([sys.executable, "-uc", start + code, server.folder], stdout=subprocess.PIPE, text=True)


def javas(server: LocalServer):
    """Every Java process at work in a workspace."""
    marks = [f"-Dcareflow.home={server.folder / home}" for home in ("store", "candidate")]
    return [process for mark in marks for process in processes.find_all(mark)]


def kill(server):
    [process] = javas(server)
    processes.kill(process)


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result
