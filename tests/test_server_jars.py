"""Fetching jars, from a Maven mirror that the test serves."""

import hashlib
import http.server
import threading
from functools import partial

import pytest

from careflow.cypher.server import jars
from careflow.errors import DatabaseError

JARS = {"org/a/1/a-1.jar": b"first", "org/b/2/b-2-linux.jar": b"second"}


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    for path, content in JARS.items():
        (tmp_path / path).parent.mkdir(parents=True)
        (tmp_path / path).write_bytes(content)
    (tmp_path / "list").write_text("".join(f"{hashlib.sha256(JARS[path]).hexdigest()}  {path}\n" for path in JARS))
    monkeypatch.setattr(jars, "LIST", tmp_path / "list")
    monkeypatch.setenv("CAREFLOW_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("CAREFLOW_JARS", raising=False)
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as web:
        threading.Thread(target=web.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("CAREFLOW_MAVEN_MIRROR", f"http://127.0.0.1:{web.server_port}/")
        yield tmp_path
        web.shutdown()


def install():
    """The progress that was reported."""
    steps = []
    jars.install(lambda task, done, total: steps.append((done, total)))
    return steps


def cached():
    return {jar.name: jar.read_bytes() for jar in jars.jar_folder().iterdir()}


def test_jars_are_fetched_once(mirror):
    assert install() == [(1, 2), (2, 2)]
    assert install() == []
    assert cached() == {"a-1.jar": b"first", "b-2-linux.jar": b"second"}


def test_a_damaged_jar_is_fetched_again_and_a_stray_is_removed(mirror):
    install()
    (jars.jar_folder() / "a-1.jar").write_bytes(b"fir")
    (jars.jar_folder() / "stray.jar").write_bytes(b"stray")
    assert install() == [(1, 1)]
    assert cached() == {"a-1.jar": b"first", "b-2-linux.jar": b"second"}


def test_a_wrong_checksum_is_refused(mirror):
    (mirror / "org/a/1/a-1.jar").write_bytes(b"other")
    with pytest.raises(DatabaseError, match=r"a-1\.jar does not have the expected checksum"):
        install()
    assert b"other" not in cached().values()


def test_a_failed_download_names_the_ways_round(mirror):
    (mirror / "org/a/1/a-1.jar").unlink()
    with pytest.raises(DatabaseError, match=r"CAREFLOW_MAVEN_MIRROR.*CAREFLOW_JARS"):
        install()


def test_an_offline_folder_takes_the_place_of_the_network(mirror, monkeypatch):
    (offline := mirror / "stick").mkdir()
    monkeypatch.setenv("CAREFLOW_JARS", str(offline))
    with pytest.raises(DatabaseError, match="does not hold"):
        install()
    for path in JARS:
        (mirror / path).rename(offline / (mirror / path).name)
    install()
    assert cached() == {"a-1.jar": b"first", "b-2-linux.jar": b"second"}


def test_the_list_is_of_this_version():
    assert f"org/neo4j/neo4j/{jars.VERSION}/neo4j-{jars.VERSION}.jar" in jars.listed()
