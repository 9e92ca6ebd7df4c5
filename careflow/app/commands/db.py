"""`careflow db`: the workspace's private database."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from careflow.app.terminal import AsJson, opened, show_json
from careflow.errors import DatabaseError

if TYPE_CHECKING:
    from careflow.cypher.server import LocalServer, Status

db = typer.Typer(help="Start, stop, back up or restore this folder's private database.", no_args_is_help=True)


@db.command()
def start(as_json: AsJson = False) -> None:
    """Start the database. Other commands do so when they need it."""
    with _server() as server:
        server.start()
    _show_status(server.status(), as_json)


@db.command()
def stop(as_json: AsJson = False) -> None:
    """Stop the database, once other commands have finished with it."""
    with _server() as server:
        stopped = server.stop()
    text = "The database has stopped." if stopped else "The database was not running."
    _show(server.status().to_json() | {"stopped": stopped}, text, as_json)


@db.command()
def status(as_json: AsJson = False) -> None:
    """Say whether the database is running, and how to connect another client."""
    with _server() as server:
        found = server.status()
    _show_status(found, as_json)


@db.command()
def backup(file: Annotated[Path, typer.Argument(help="A new file.")], as_json: AsJson = False) -> None:
    """Write the whole database to a file."""
    with _server() as server:
        server.backup(file)
    size = file.stat().st_size
    _show({"file": str(file.resolve()), "bytes": size}, f"Backed up to {file} ({_megabytes(size)}).", as_json)


@db.command()
def restore(
    file: Annotated[Path, typer.Argument(help="A file from `careflow db backup`.")],
    replace: Annotated[bool, typer.Option("--replace", help="Discard the data that the database holds now.")] = False,
    as_json: AsJson = False,
) -> None:
    """Put a backup in the database's place, once it has been checked."""
    with _server() as server:
        server.restore(file, replace=replace)
    _show({"file": str(file.resolve())}, f"Restored from {file}.", as_json)


@contextmanager
def _server() -> Iterator[LocalServer]:
    with opened() as workspace:
        if workspace.server is None:
            raise DatabaseError(
                "NEO4J_URI is set, so careflow uses that server, which it does not start, stop or back up. "
                "Unset NEO4J_URI to work with this folder's private database."
            )
        yield workspace.server


def _show_status(found: Status, as_json: bool) -> None:
    if found.running:
        text = (
            f"Neo4j {found.version} is running (process {found.pid}), with {_megabytes(found.bytes)} of files.\n"
            "To connect another client on this computer:\n"
            f"  URI       {found.uri}\n"
            f"  Username  {found.username}\n"
            f"  Password  in {found.password_file}\n"
            f"  Database  {found.database}"
        )
    elif found.exists:
        text = (
            f"The database is stopped, with {_megabytes(found.bytes)} of files.\n"
            "`careflow db start` starts it and tells how to connect another client."
        )
    else:
        text = "This folder has no database yet. `careflow load` makes one."
    _show(found.to_json(), text, as_json)


def _show(document: dict[str, Any], text: str, as_json: bool) -> None:
    if as_json:
        show_json(document)
    else:
        print(text)


def _megabytes(size: int) -> str:
    return f"{size / 1e6:,.1f} MB"
