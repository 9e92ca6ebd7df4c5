"""The private server of one workspace."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from careflow.cypher.server import access, admin, backups, failures, jars, questions, running
from careflow.cypher.server.address import DEFAULT, Address
from careflow.cypher.server.home import Home, remove
from careflow.errors import DatabaseError
from careflow.progress import Progress, silent

_PATIENCE_SECONDS = 60
_IMPORT_PATIENCE_SECONDS = 10


@dataclass(frozen=True)
class Status:
    """The state of a private server, and how another client connects. The password itself stays in its file."""

    running: bool
    exists: bool
    uri: str | None
    pid: int | None
    folder: str
    bytes: int
    password_file: str
    username: str = DEFAULT
    database: str = DEFAULT
    version: str = jars.VERSION

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


class LocalServer:
    """Starts on demand, outlives the command that started it, and stops itself when idle.

    A new store is built as `candidate` and then swapped in by two renames: `store` to `replaced`, `candidate` to
    `store`. A kill between them is undone by the next command.
    """

    def __init__(self, folder: Path, progress: Progress = silent) -> None:
        self.folder = Path(folder).resolve()
        self._progress = progress
        self._store = Home(self.folder / "store")
        self._candidate = Home(self.folder / "candidate")
        self._replaced = Home(self.folder / "replaced")

    @property
    def exists(self) -> bool:
        """Whether there is a store."""
        return self._store.has_store or self._replaced.has_store

    def start(self) -> Address:
        """The server's address, after starting it if it is not running."""
        with self.in_use(), failures.of_files("The database did not start"):
            run = running.current(self._store)
            if not (run and running.is_kept(run)) or self._must_stop():
                with access.turn(self.folder, "start", self._progress):
                    self._tidy()
                    if self._must_stop():
                        running.stop(self._store)
                    run = running.start(self._store, self._progress)
            return self._store.address(run)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """While this is held, no other thread or process stops the server or replaces its store."""
        with ExitStack() as stack:
            with failures.of_files("The database's folder cannot be used"):
                self._make_folder()
                stack.enter_context(access.shared(self.folder, self._progress))
            try:
                yield
            except DatabaseError as error:
                if running.kill_if_failed(self._store):
                    raise failures.of_write(self.folder) from error
                raise

    def stop(self) -> bool:
        """Stop the server once other commands have finished with it. Returns whether it was running."""
        if not self.folder.exists():
            return False
        with self._alone("The database did not stop", _PATIENCE_SECONDS):
            return running.stop(self._store)

    def status(self) -> Status:
        """Starts nothing, and does not count as use."""
        run = running.current(self._store)
        return Status(
            running=run is not None,
            exists=self.exists,
            uri=run.uri if run else None,
            pid=run.pid if run else None,
            folder=str(self.folder),
            bytes=_size(self._store.path / "data"),
            password_file=str(self._store.password_file),
        )

    def backup(self, path: Path) -> None:
        """Write the whole database to a new file, as a Neo4j dump. The server is stopped meanwhile."""
        path = Path(path)
        if not self.exists:
            raise DatabaseError("There is no database here to back up. Load something first.")
        backups.check_target(path)
        with self._alone("The backup failed", _PATIENCE_SECONDS):
            was_running = running.current(self._store) is not None
            # After a kill, a store can be dumped only once it has been started and stopped in order.
            self.start()
            running.stop(self._store)
            jars.install(self._progress)
            self._progress("Backing up", 0, 0)
            backups.write(self._store, path)
        self._progress("Backing up", 1, 1)
        if was_running:
            self.start()

    def restore(
        self, path: Path, check: Callable[[Address], None] = questions.check_format, *, replace: bool = False
    ) -> None:
        """Put a backup in the store's place, once it has opened in another folder and `check` has not raised.

        A store that holds data is replaced only if `replace` is set.
        """
        if not Path(path).is_file():
            raise DatabaseError(f"There is no backup file at {path}.")
        with self._alone("The restore failed", _PATIENCE_SECONDS):
            if self.exists and not replace and questions.holds_data(self.start()):
                raise DatabaseError(
                    "This workspace's database holds data, which a restore would replace. "
                    "Back it up first if you want to keep it, then restore with --replace."
                )
            with self._new_store("Restoring") as home:
                admin.load(home, Path(path))
                check(home.address(running.start(home, self._progress)))

    def import_store(self, files: Path, arguments: list[str], is_empty: Callable[[Address], bool]) -> bool:
        """Build the store with the offline importer, from CSV files that `arguments` names bare, and start it.

        Returns False, having changed nothing, if there is a store that is not empty or that others keep using.
        """
        with suppress(access.BusyError), self._alone("The import failed", _IMPORT_PATIENCE_SECONDS):
            if self.exists and not is_empty(self.start()):
                return False
            running.stop(self._store)  # so that no other client writes to it meanwhile
            with self._new_store("Importing") as home:
                admin.import_files(home, files, arguments)
            self.start()
            return True
        return False

    @contextmanager
    def _alone(self, what: str, patience: float) -> Iterator[None]:
        with failures.of_files(what):
            self._make_folder()
            with access.alone(self.folder, self._progress, patience):
                self._tidy()
                yield

    @contextmanager
    def _new_store(self, task: str) -> Iterator[Home]:
        """A home to build a store in. It takes the present store's place if nothing is raised."""
        jars.install(self._progress)
        self._progress(task, 0, 0)
        try:
            yield self._candidate
            running.stop(self._candidate)
            running.stop(self._store)
            if run := self._store.last_run():
                self._candidate.record(run)  # for its port
            if self._store.path.exists():
                self._store.path.rename(self._replaced.path)
            self._candidate.path.rename(self._store.path)
        finally:
            self._tidy()
        self._progress(task, 1, 1)

    def _must_stop(self) -> bool:
        return running.is_stopping(self._store) or not self._store.password_file.exists()

    def _tidy(self) -> None:
        """Undo a swap that was cut short, and remove what a restore or an import has left."""
        if self._replaced.path.exists() and not self._store.path.exists():
            self._replaced.path.rename(self._store.path)
        if self._candidate.path.exists():
            running.kill_strays(self._candidate)
        remove(self._candidate.path)
        remove(self._replaced.path)

    def _make_folder(self) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if os.name == "posix" and self.folder.stat().st_mode & 0o077:  # a copy may have lost its permissions
            with suppress(PermissionError):  # a FAT or shared drive has none to set
                self.folder.chmod(0o700)
        (self.folder / "locks").mkdir(exist_ok=True)
        if not (ignore := self.folder / ".gitignore").exists() or not ignore.stat().st_size:
            ignore.write_text("*\n")


def _size(folder: Path) -> int:
    total = 0
    for file in folder.rglob("*"):
        with suppress(FileNotFoundError):  # a running server's files come and go
            total += file.stat().st_size if file.is_file() else 0
    return total
