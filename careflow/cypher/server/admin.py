"""Neo4j's offline tools: import, dump and load. Each needs the home folder's server to be stopped."""

import os
import subprocess
from pathlib import Path
from typing import Any

from careflow.cypher.server import failures, java, processes, settings
from careflow.cypher.server.address import DEFAULT
from careflow.cypher.server.home import Home

_LOG_START = 1 << 16


def import_files(home: Home, files: Path, arguments: list[str]) -> None:
    """Build a store from CSV files, named bare in the arguments: the importer splits a path at its commas."""
    heap = settings.megabytes("CAREFLOW_HEAP")
    options = [java.archive_option("importer", home.path), f"-Xms{heap}m", f"-Xmn{heap // 2}m"]
    _run(home, "The import failed", ["import", "full", DEFAULT, *arguments], options, cwd=files)
    _trim_logs(home)


def dump(home: Home, folder: Path) -> Path:
    """Write a dump into a folder, and return its path."""
    _run(home, "The backup failed", ["dump", DEFAULT, f"--to-path={folder.resolve()}"], [])
    return folder / f"{DEFAULT}.dump"


def load(home: Home, dump: Path) -> None:
    with dump.open("rb") as stream:  # by path, Neo4j reads only a file named after the database
        _run(home, "The restore failed, and nothing was changed", ["load", DEFAULT, "--from-stdin"], [], stdin=stream)


def _run(home: Home, what: str, arguments: list[str], options: list[str], **how: Any) -> None:
    home.configure()
    log = home.path.parent / "admin.log"
    heap = f"-Xmx{settings.megabytes('CAREFLOW_HEAP')}m"
    command = java.command(home.mark, heap, *options, "org.neo4j.cli.AdminTool", "database", *arguments, "--verbose")
    environment = processes.environment() | {"NEO4J_HOME": str(home.path), "NEO4J_CONF": str(home.path / "conf")}
    with log.open("wb") as output:
        how.setdefault("stdin", subprocess.DEVNULL)
        failed = subprocess.run(command, env=environment, stdout=output, stderr=output, **how).returncode
    if failed:
        raise failures.explain(what, log.read_text(encoding="utf-8", errors="replace"), log)
    log.unlink()


def _trim_logs(home: Home) -> None:
    """The importer pads its log, of one short transaction, to 256 MB with zeros, whatever the settings say."""
    for log in (home.path / "data" / "transactions" / DEFAULT).iterdir():
        with log.open("rb") as stream:
            stream.seek(_LOG_START // 2)
            padded = stream.read(_LOG_START) == bytes(_LOG_START)
        if padded:
            os.truncate(log, _LOG_START)
