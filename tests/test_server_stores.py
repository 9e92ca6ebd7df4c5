"""Import, backup and restore: the store is the old one or the new one, whatever happens on the way."""

import shutil
import sys
from pathlib import Path

import pytest

from careflow.cypher.server import LocalServer, local, running
from careflow.cypher.store import FORMAT
from careflow.errors import DatabaseError
from tests.bench import Bench, log
from tests.servers import eventually, import_names, javas, kill, names, other_process, query


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A stopped store of Ana and Bia, with a backup that was made after a kill."""
    server = LocalServer(tmp_path_factory.mktemp("stores") / "files, with a comma" / ".careflow")
    assert import_names(server, "Ana", is_empty=lambda address: pytest.fail("a server was started first"))
    query(server.start(), "CREATE (:Case {name: 'Bia'})")
    kill(server)
    server.backup(server.folder.parent / "ana and bia.dump")
    assert not server.status().running
    return server


@pytest.fixture
def dump(original):
    return original.folder.parent / "ana and bia.dump"


@pytest.fixture
def server(original, tmp_path):
    server = LocalServer(shutil.copytree(original.folder, tmp_path / ".careflow"))
    yield server
    server.stop()
    assert not javas(server)


def files(server):
    data = server.folder / "store" / "data"
    return {file: file.read_bytes() for file in data.rglob("*") if file.is_file()}


def folders(server):
    return sorted(path.name for path in server.folder.iterdir() if path.is_dir())


def test_an_import_leaves_no_large_log(original):
    assert original.exists and original.status().bytes < 10e6


def test_an_import_replaces_only_an_empty_store_that_nobody_uses(server, monkeypatch):
    before = server.start()
    assert not import_names(server, "Caio", is_empty=lambda address: not query(address, "MATCH (n) RETURN n"))
    monkeypatch.setattr(local, "_IMPORT_PATIENCE_SECONDS", 0.2)
    user = other_process(server, "with server.in_use():\n print('in'); time.sleep(600)")
    user.stdout.readline()
    imported = import_names(server, "Caio")
    user.kill()
    user.communicate()
    assert not imported and names(server) == ["Ana", "Bia"]
    with server.in_use():
        assert import_names(server, "Caio")
    assert server.status().uri == before.uri and names(server) == ["Caio"]


def test_a_failed_import_changes_nothing(server):
    before = files(server)
    with pytest.raises(DatabaseError, match="The import failed"), server._alone("", 0), server._new_store("") as home:
        local.admin.import_files(home, server.folder, ["--nodes=absent.csv"])
    assert files(server) == before and folders(server) == ["locks", "store"]


def test_a_backup_overwrites_nothing_and_is_private(original, dump, tmp_path):
    before = dump.read_bytes()
    for target, cause in ((dump, "already exists"), (tmp_path, "is a folder"), (tmp_path / "a" / "b", "no folder")):
        with pytest.raises(DatabaseError, match=cause):
            original.backup(target)
    with pytest.raises(DatabaseError, match="no database"):
        LocalServer(tmp_path / "none").backup(tmp_path / "new.dump")
    assert dump.read_bytes() == before and not list(tmp_path.iterdir())
    assert sys.platform == "win32" or dump.stat().st_mode & 0o777 == 0o600


def flipped(data):
    return data[:-2] + bytes([data[-2] ^ 1]) + data[-1:]


@pytest.mark.parametrize("damage", [lambda data: data[: len(data) // 2], flipped, lambda data: b"case,time\n1,2020\n"])
def test_a_damaged_backup_changes_nothing(server, dump, tmp_path, damage):
    (tmp_path / "bad.dump").write_bytes(damage(dump.read_bytes()))
    before = files(server)
    with pytest.raises(DatabaseError, match="damaged, cut short or not a backup"):
        server.restore(tmp_path / "bad.dump", replace=True)
    assert files(server) == before and folders(server) == ["locks", "store"]


def test_a_newer_or_foreign_backup_changes_nothing(server, tmp_path):
    address = server.start()
    query(address, "MATCH (s:CareflowStore) DELETE s")
    with pytest.raises(DatabaseError, match="not one that careflow made"):
        local.questions.check_format(address)
    query(address, "CREATE (:CareflowStore {format: $format})", format=FORMAT + 1)
    server.backup(tmp_path / "newer.dump")
    assert server.status().uri == address.uri  # it was running, so it runs again
    server.stop()
    before = files(server)
    with pytest.raises(DatabaseError, match=f"format {FORMAT + 1}"):
        server.restore(tmp_path / "newer.dump", replace=True)
    assert files(server) == before and folders(server) == ["locks", "store"]


DIE_AT_RENAME = """
rename = pathlib.Path.rename
def renaming(path, target):
    rename(path, target)
    if path.name == {after!r}:
        psutil.Process().kill()
pathlib.Path.rename = renaming
server.restore({dump!r}, lambda address: None, replace=True)
"""


def test_a_kill_at_any_point_of_a_restore_leaves_a_whole_store(server, dump):
    query(server.start(), "CREATE (:Case {name: 'Caio'})")

    checking = other_process(server, f"server.restore({str(dump)!r}, lambda _: time.sleep(600), replace=True)")
    eventually(lambda: running.current(server._candidate))
    checking.kill()
    checking.communicate()
    assert names(server) == ["Ana", "Bia", "Caio"]

    for after, expected in (("store", ["Ana", "Bia", "Caio"]), ("candidate", ["Ana", "Bia"])):
        swapping = other_process(server, DIE_AT_RENAME.format(after=after, dump=str(dump)))
        swapping.communicate()
        assert "replaced" in folders(server) and server.exists
        assert names(server) == expected
        assert folders(server) == ["locks", "store"] and len(javas(server)) == 1


def test_the_commands_back_up_and_restore_a_workspace(tmp_path, dump):
    bench = Bench(tmp_path)
    log("AB", "AC").to_csv(tmp_path / "events.csv", index=False)
    try:
        started = bench.json("db", "start")
        assert Path(started["password_file"]).read_text() not in (status := bench.run("db", "status").stdout)
        assert started["uri"] in status and started["password_file"] in status
        bench.run("load", "events.csv")
        assert bench.json("db", "backup", "mine.dump")["bytes"] == (tmp_path / "mine.dump").stat().st_size
        assert "--replace" in bench.run("db", "restore", dump, fails=True).stderr
        assert bench.json("db", "stop")["stopped"]
        shutil.rmtree(tmp_path / ".careflow")
        bench.run("db", "restore", "mine.dump")
        assert bench.json("query", "MATCH (e:Event) RETURN count(e) AS events") == [{"events": 4}]
    finally:
        LocalServer(tmp_path / ".careflow").stop()


def test_the_commands_leave_an_existing_server_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("NEO4J_URI", "bolt://db.example")
    assert "NEO4J_URI is set" in Bench(tmp_path).run("db", "stop", fails=True).stderr
