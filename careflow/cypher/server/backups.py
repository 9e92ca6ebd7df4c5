"""Backup files."""

import glob
import os
import tempfile
from contextlib import suppress
from pathlib import Path

from careflow.cypher.server import admin
from careflow.cypher.server.home import Home, remove
from careflow.errors import DatabaseError

_PARTIAL = ".careflow-partial"


def check_target(path: Path) -> None:
    if path.is_dir():
        raise DatabaseError(f"{path} is a folder. Name a new file, such as {path / 'careflow.dump'}.")
    if path.exists():
        raise DatabaseError(f"{path} already exists, and a backup overwrites nothing. Name a new file.")
    if not path.parent.is_dir():
        raise DatabaseError(f"There is no folder {path.parent} to put the backup in.")


def write(home: Home, path: Path) -> None:
    """Write a file for its owner only, which gets its name once it is whole and on the disk."""
    for left_by_a_kill in path.parent.glob(f"{glob.escape(path.name)}.*{_PARTIAL}"):
        remove(left_by_a_kill)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=f"{path.name}.", suffix=_PARTIAL) as partial:
        dump = admin.dump(home, Path(partial))
        with dump.open("ab") as file:
            os.fsync(file.fileno())
        with suppress(PermissionError):  # a FAT or shared drive has no permissions to set
            dump.chmod(0o600)
        check_target(path)
        dump.rename(path)
