"""The private server's life, with real processes. The tests share one workspace, to save starts."""

import http.server
import json
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from dataclasses import replace

import neo4j
import psutil
import pytest

from careflow.cypher.server import Address, LocalServer, access, failures, java, local, processes, running
from careflow.cypher.server.home import Home
from careflow.errors import DatabaseError
from tests.servers import connect, eventually, javas, kill, names, other_process, posix_only, query


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    server = LocalServer(tmp_path_factory.mktemp("server") / "São Paulo, 100% (TB) #1" / ".careflow")
    both = [other_process(server, "print(server.start().uri, server.status().pid)") for _ in range(2)]
    server.first_answers = [process.communicate()[0] for process in both]
    query(server.start(), "CREATE (:Case {name: 'kept'})")
    yield server
    server.stop()


def home(server):
    return Home(server.folder / "store")


def test_two_starts_at_once_share_a_server_that_outlives_them(server):
    [process] = javas(server)
    assert server.first_answers == [f"{server.start().uri} {process.pid}\n"] * 2


def test_it_listens_on_one_loopback_port_and_needs_its_password(server):
    address = server.start()
    process = psutil.Process(server.status().pid)
    [listening] = [each.laddr for each in process.net_connections() if each.status == psutil.CONN_LISTEN]
    assert f"bolt://{listening.ip.removeprefix('::ffff:')}:{listening.port}" == address.uri
    assert address.uri.startswith("bolt://127.0.0.1:")
    with pytest.raises(neo4j.exceptions.AuthError):
        query(replace(address, password="neo4j"), "RETURN 1")
    assert address.password not in repr((address, server.status(), process.cmdline(), process.environ()))


@posix_only
def test_the_folder_is_private_and_ignored_by_git(server):
    server.folder.chmod(0o755)
    server.start()
    assert server.folder.stat().st_mode & 0o777 == 0o700
    assert os.stat(server.status().password_file).st_mode & 0o777 == 0o600  # noqa: PTH116
    assert (server.folder / ".gitignore").read_text() == "*\n"


def test_the_running_server_has_the_safe_settings(server):
    found = dict(query(server.start(), "SHOW SETTINGS YIELD name, value RETURN [name, value]"))
    expected = {
        "dbms.usage_report.enabled": "false",
        "db.tx_log.preallocate": "false",
        "db.tx_log.rotation.retention_policy": "keep_none",
        "db.transaction.timeout": "10m",
        "db.memory.transaction.max": "1.00GiB",
        "server.memory.pagecache.size": "1.00GiB",
    }
    assert {name: found[name] for name in expected} == expected


def test_a_query_reads_no_file_and_reaches_no_server(server, tmp_path):
    (tmp_path / "secret.csv").write_text("secret\n")
    asked = []

    class Recorder(http.server.BaseHTTPRequestHandler):
        def handle(self):
            asked.append(self.client_address)

    with http.server.HTTPServer(("127.0.0.1", 0), Recorder) as web:
        threading.Thread(target=web.serve_forever, daemon=True).start()
        for url in ((tmp_path / "secret.csv").as_uri(), f"http://127.0.0.1:{web.server_port}/secret.csv"):
            with pytest.raises(neo4j.exceptions.Neo4jError, match=r"allow_csv_import_from_file_urls|blocklist"):
                query(server.start(), "LOAD CSV FROM $url AS row RETURN row", url=url)
        web.shutdown()
    assert not asked


def test_a_user_holds_off_a_stop_until_it_dies(server, monkeypatch):
    monkeypatch.setattr(local, "_PATIENCE_SECONDS", 0.3)
    user = other_process(server, "with server.in_use():\n print('in'); time.sleep(600)")
    try:
        user.stdout.readline()
        with pytest.raises(DatabaseError, match="Another careflow command"):
            server.stop()
        assert names(server) == ["kept"]
    finally:
        user.kill()
        user.communicate()
    with server.in_use(), access.alone(server.folder, print, patience=0):  # its lock file is stale, and ours is ours
        assert server.status().running


def test_users_never_overlap_one_that_is_alone(tmp_path):
    server, inside, clashes, finished = LocalServer(tmp_path), [], [], []

    def work():
        for _ in range(10):
            with server.in_use():
                clashes.append("alone" in inside)
                inside.append("user")
                time.sleep(0.002)
                inside.remove("user")
                with access.alone(server.folder, lambda *_: None, patience=60):
                    inside.append("alone")
                    time.sleep(0.002)
                    clashes.append(inside != ["alone"])
                    inside.remove("alone")
        finished.append(True)

    threads = [threading.Thread(target=work) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(finished) == 3 and not any(clashes)


def test_a_lost_keeper_is_replaced(server):
    before = home(server).last_run()
    processes.kill(psutil.Process(before.keeper))
    server.start()
    after = home(server).last_run()
    assert after.pid == before.pid and running.is_kept(after)


def test_after_a_kill_a_reused_pid_and_a_taken_port_are_left_alone(server, monkeypatch):
    kill(server)
    run = home(server).last_run()
    bystander = subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE)
    home(server).record(replace(run, pid=bystander.pid, keeper=bystander.pid))
    assert not server.status().running and not server.stop()
    # The port is taken after it was found free, while Java starts.
    free_port, first = running._free_port, [run.port]
    monkeypatch.setattr(running, "_free_port", lambda port: first.pop() if first else free_port(port))
    with socket.create_server(("127.0.0.1", run.port)):
        assert free_port(run.port) != run.port
        assert names(server) == ["kept"]
    assert server.status().uri != run.uri and bystander.poll() is None
    bystander.communicate(b"\n")


@pytest.mark.skipif(sys.platform != "linux", reason="limits the file size of another process")
@pytest.mark.parametrize("then", ["an error", "a stop"])
def test_a_write_that_finds_no_room_loses_nothing(server, then):
    address = server.start()
    process = psutil.Process(server.status().pid)
    log = home(server).path / "data" / "transactions" / "neo4j" / "neostore.transaction.db.0"
    process.rlimit(psutil.RLIMIT_FSIZE, (log.stat().st_size + 700_000, psutil.RLIM_INFINITY))
    with pytest.raises(neo4j.exceptions.DatabaseError, match="Could not append"):
        query(address, "UNWIND range(1, 20000) AS n CREATE (:Case {name: n + $text})", text="x" * 99)
    process.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY, psutil.RLIM_INFINITY))
    if then == "a stop":
        server.stop()
    else:
        with pytest.raises(DatabaseError, match="disk"), server.in_use():
            raise DatabaseError("The database failed")
    assert names(server) == ["kept"]


@posix_only
def test_a_copy_is_its_own_and_a_deleted_folder_ends_its_server(server, tmp_path):
    pid = server.status().pid
    shutil.copytree(server.folder, tmp_path / "copy")
    copy = LocalServer(tmp_path / "copy")
    try:
        assert not copy.status().running
        (copy.folder / "password").unlink()
        query(copy.start(), "CREATE (:Case {name: 'only in the copy'})")
        assert copy.start().password != server.start().password
        assert names(server) == ["kept"] and server.status().pid == pid

        moved = LocalServer(copy.folder.rename(tmp_path / "moved"))
        assert names(moved) == ["kept", "only in the copy"]
        assert not javas(copy) and not copy.folder.exists()
    finally:
        shutil.rmtree(tmp_path / "moved", ignore_errors=True)
    eventually(lambda: not javas(moved))
    assert not moved.folder.exists()


def test_it_stops_when_idle_but_not_under_a_user_or_a_transaction(server, monkeypatch):
    monkeypatch.setenv("CAREFLOW_IDLE_MINUTES", "0.015")
    server.start()
    processes.kill(psutil.Process(home(server).last_run().keeper))
    with server.in_use():
        address = server.start()
        time.sleep(3)
        assert server.status().running
        driver = connect(address)
        transaction = driver.session().begin_transaction()
        transaction.run("RETURN 1").consume()
    with driver:
        time.sleep(2.5)
        transaction.commit()
        for _ in range(50):  # short transactions, which no look finds open
            driver.execute_query("RETURN 1")
            time.sleep(0.05)
    eventually(lambda: not javas(server))
    assert home(server).log.read_text().rstrip().endswith("Stopped.")
    eventually(lambda: not running.is_kept(home(server).last_run()))


def test_java_accepts_the_class_archive(server):
    server.stop()
    option = eventually(
        lambda: "SharedArchiveFile" in (found := java.archive_option("server", server.folder)) and found
    )
    assert subprocess.run(java.command(option, "-Xshare:on", "-version"), capture_output=True).returncode == 0


def test_a_first_start_that_is_killed_is_done_again(tmp_path):
    server = LocalServer(tmp_path / ".careflow")
    starter = other_process(server, "server.start()")
    eventually((server.folder / "store" / "data" / "databases" / "neo4j").exists)
    starter.kill()
    starter.communicate()
    try:
        assert not server.exists and not server.status().running
        assert names(server) == [] and len(javas(server)) == 1
    finally:
        server.stop()


def test_a_start_on_a_full_disk_fails_at_once(tmp_path, monkeypatch):
    monkeypatch.setattr(failures, "_NEARLY_FULL", 1 << 62)
    server = LocalServer(tmp_path)
    with pytest.raises(DatabaseError, match="the disk is full"):
        server.start()
    assert not javas(server)


@pytest.mark.parametrize(
    ("variable", "value"), [("CAREFLOW_HEAP", "2"), ("CAREFLOW_PAGE_CACHE", "1g\na=b"), ("CAREFLOW_IDLE_MINUTES", "0")]
)
def test_a_bad_setting_is_named(tmp_path, monkeypatch, variable, value):
    monkeypatch.setenv(variable, value)
    with pytest.raises(DatabaseError, match=variable):
        LocalServer(tmp_path).start()


def test_the_environment_names_an_existing_server(monkeypatch):
    assert Address.from_environment() is None
    monkeypatch.setenv("NEO4J_URI", "neo4j+s://db.example")
    monkeypatch.setenv("NEO4J_PASSWORD", "secret")
    assert Address.from_environment() == Address("neo4j+s://db.example", "neo4j", "secret", "neo4j")


def test_status_and_stop_make_nothing(tmp_path):
    for command in ("status", "stop"):
        output = subprocess.check_output([sys.executable, "-m", "careflow", "db", command, "--json"], cwd=tmp_path)
        assert json.loads(output)["exists"] is False
    assert not list(tmp_path.iterdir())
