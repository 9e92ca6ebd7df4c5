"""Starting, finding and stopping the server of one home folder. The caller holds the locks."""

import socket
import sys
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import psutil

from careflow.cypher.server import failures, jars, java, processes, questions, settings
from careflow.cypher.server.home import Home, Run
from careflow.errors import DatabaseError
from careflow.progress import Progress

_KEEPER = "careflow.cypher.server.keeper"
_PORT_TRIES = 3
_START_SECONDS = 1800  # recovery after a kill replays the log
_OPEN_SECONDS = 5


def current(home: Home) -> Run | None:
    """The server that answers for this very folder, if there is one."""
    run = home.last_run()
    if run and run.ready and run.identity == home.identity() == run.home.identity() and _server(run):
        return run
    return None


def is_kept(run: Run) -> bool:
    return processes.find(run.keeper, run.path) is not None


def is_stopping(home: Home) -> bool:
    """Whether something else, such as the system's own tools, has asked the server to end."""
    return home.log.exists() and "Neo4j Server shutdown initiated" in _output(home)


def start(home: Home, progress: Progress) -> Run:
    """Start a server, or give the one that runs a keeper if it has lost its own."""
    if run := current(home):
        if not is_kept(run):
            home.record(run := replace(run, keeper=_start_keeper(run.home, run.pid)))
        return run
    settings.idle_seconds()  # a bad value is refused before there is a process to clear away
    jars.install(progress)
    progress("Starting the database", 0, 0)
    last = home.last_run()
    port = last.port if last and last.path == str(home.path) else 0
    for _ in range(_PORT_TRIES):
        kill_strays(home)
        if run := _launch(home, _free_port(port)):
            progress("Starting the database", 1, 1)
            return run
        if "already in use" not in _output(home):  # another program took the port while Java was starting
            break
        port = 0
    raise failures.explain("The database did not start", _output(home), home.log)


def stop(home: Home) -> bool:
    """Stop the server in order. Returns whether one was running."""
    run = current(home)
    if run and not kill_if_failed(home) and (server := _server(run)):
        processes.shut_down(server)
    kill_strays(home)
    return run is not None


def kill_if_failed(home: Home) -> bool:
    """Kill a server whose database has given up, so that the next start recovers it.

    It must not stop in order: it would write its last buffer again after the torn end of its log, beyond recovery.
    """
    run = current(home)
    if run and home.password_file.exists() and questions.has_failed(home.address(run)) and (server := _server(run)):
        processes.kill(server)
        return True
    return False


def kill_strays(home: Home) -> None:
    """End what a killed command left at work here, and a server from before the folder was moved."""
    strays = processes.find_all(home.mark)
    run = home.last_run()
    if run and run.identity == home.identity() and (moved := _server(run)):
        strays.append(moved)
    for process in strays:
        processes.kill(process)


def _server(run: Run) -> psutil.Process | None:
    return processes.find(run.pid, run.home.mark)


def _launch(home: Home, port: int) -> Run | None:
    home.configure(port)
    home.prepare()
    command = java.command(
        home.mark,
        java.archive_option("server", home.path),
        f"-Xmx{settings.megabytes('CAREFLOW_HEAP')}m",
        "org.neo4j.server.CommunityEntryPoint",
        f"--home-dir={home.path}",
        f"--config-dir={home.path / 'conf'}",
        "--console-mode",
    )
    with home.log.open("wb") as log:
        pid = processes.detach(command, home.path, log)
    try:
        run = Run(str(home.path), home.identity(), port, pid, _start_keeper(home, pid))
        home.record(run)
        if not _wait_until_ready(home, run):
            return None
        home.finish_creating()
        home.record(run := replace(run, ready=True))
    finally:
        if not current(home):
            kill_strays(home)
    return run


def _wait_until_ready(home: Home, run: Run) -> bool:
    """Wait for our own server to say that it has the port, so that no other gets the password; then for a query."""
    import neo4j  # noqa: F401 - a slow import, done while Java starts

    deadline = time.monotonic() + _START_SECONDS
    try:
        server = psutil.Process(run.pid)
    except psutil.NoSuchProcess:
        return False
    while "Bolt enabled on" not in _output(home):
        # On a full disk Neo4j can spin for ever, neither starting nor failing.
        if not processes.is_alive(server) or failures.is_full(home.path) or time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    deadline = time.monotonic() + _OPEN_SECONDS
    while processes.is_alive(server):
        try:
            return questions.ask(home.address(run), "ready")["ready"]
        except DatabaseError as error:
            if time.monotonic() > deadline:
                details = home.path / "logs" / "debug.log"
                this_start = details.read_text(encoding="utf-8", errors="replace").rpartition("System diagnostics")[2]
                raise failures.explain("The database did not open", f"{this_start}\n{error}", details) from error
            time.sleep(0.1)
    return False


def _start_keeper(home: Home, pid: int) -> int:
    arguments = [str(home.path), home.identity(), str(pid), str(settings.idle_seconds())]
    # It runs from where the package is, so that no file of the workspace can be imported in its place.
    return processes.detach([sys.executable, "-m", _KEEPER, *arguments], Path(__file__).parents[3])


def _free_port(preferred: int) -> int:
    """The same port as last time if it is free, so that other clients keep their settings."""
    with suppress(OSError), socket.create_server(("127.0.0.1", preferred)) as probe:
        return probe.getsockname()[1]
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _output(home: Home) -> str:
    return home.log.read_text(encoding="utf-8", errors="replace")
