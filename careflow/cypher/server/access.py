"""Who may use a server: any number of users together, or one that has it alone.

Each user holds a lock file of its own, taken while passing a gate. Whoever holds the gate and finds no users is alone.
The system frees the locks of a process that dies, so none can go stale.
"""

import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from careflow.errors import DatabaseError
from careflow.progress import Progress

_WAITING = "Waiting for another careflow command"


class BusyError(DatabaseError):
    """Others did not leave in time."""


class _Held(threading.local):
    """What this thread holds, by folder, so that it never waits for itself."""

    def __init__(self) -> None:
        self.uses: dict[Path, BaseFileLock] = {}
        self.alone: set[Path] = set()


_held = _Held()


@contextmanager
def shared(folder: Path, progress: Progress) -> Iterator[None]:
    if folder in _held.uses or folder in _held.alone:
        yield
        return
    use = FileLock(folder / "locks" / f"{uuid.uuid4().hex}.user")
    with turn(folder, "gate", progress):
        use.acquire()
    _held.uses[folder] = use
    try:
        yield
    finally:
        del _held.uses[folder]
        note_use(folder)
        use.release()
        with suppress(OSError):
            Path(use.lock_file).unlink()


@contextmanager
def alone(folder: Path, progress: Progress, patience: float) -> Iterator[None]:
    """Shut others out, once those inside have left. The caller's own use is set aside meanwhile."""
    own = _held.uses.get(folder)
    if own:
        own.release()
    try:
        with _gate_without_users(folder, progress, patience):
            _held.alone.add(folder)
            try:
                yield
            finally:
                _held.alone.remove(folder)
                if own:
                    own.acquire()
    finally:
        if own and not own.is_locked:
            with turn(folder, "gate", progress):
                own.acquire()


@contextmanager
def turn(folder: Path, name: str, progress: Progress) -> Iterator[None]:
    """Hold a named lock, however long it takes to get."""
    lock = FileLock(folder / "locks" / name)
    while not _acquire(lock, 0.5):
        progress(_WAITING, 0, 0)
    try:
        yield
    finally:
        lock.release()


def note_use(folder: Path) -> None:
    with suppress(OSError):  # the folder may have been deleted, or the disk be full
        (folder / "locks" / "used").touch()


def last_use(folder: Path) -> int:
    """A number that changes with each use."""
    with suppress(FileNotFoundError):
        return (folder / "locks" / "used").stat().st_mtime_ns
    return 0


@contextmanager
def _gate_without_users(folder: Path, progress: Progress, patience: float) -> Iterator[None]:
    # The gate stays open while we wait: a user may need one of its other threads to get in before it can finish.
    waited = 0.0
    while True:
        with turn(folder, "gate", progress):
            if not _has_users(folder):
                yield
                return
        if waited >= patience:
            raise BusyError("Another careflow command is using the database. Try again when it has finished.")
        progress(_WAITING, 0, 0)
        time.sleep(0.1)
        waited += 0.1


def _has_users(folder: Path) -> bool:
    for file in (folder / "locks").glob("*.user"):
        lock = FileLock(file)
        if not _acquire(lock, 0):
            return True
        lock.release()
        with suppress(OSError):
            file.unlink()
    return False


def _acquire(lock: BaseFileLock, seconds: float) -> bool:
    try:
        lock.acquire(timeout=seconds, poll_interval=0.01)
    except Timeout:
        return False
    return True
