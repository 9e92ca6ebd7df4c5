"""A Neo4j home folder: one store, with its settings, password, logs and the record of its last server."""

import hashlib
import json
import secrets
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path

from careflow.cypher.server import settings
from careflow.cypher.server.address import DEFAULT, Address

_HASH_ROUNDS = 1024


@dataclass(frozen=True)
class Run:
    """A server that was started. Whether it still runs is for the system to say."""

    path: str
    identity: str
    port: int
    pid: int
    keeper: int
    ready: bool = False

    @property
    def home(self) -> Home:
        """The folder as the server knows it."""
        return Home(Path(self.path))

    @property
    def uri(self) -> str:
        return f"bolt://127.0.0.1:{self.port}"


@dataclass(frozen=True)
class Home:
    path: Path

    @property
    def mark(self) -> str:
        """The argument by which every Java process that works on this folder is known."""
        return f"-Dcareflow.home={self.path}"

    @property
    def log(self) -> Path:
        return self.path / "server.log"

    @property
    def password_file(self) -> Path:
        return self.path.parent / "password"

    @property
    def has_store(self) -> bool:
        return self._has(DEFAULT) and DEFAULT not in self._unfinished()

    def identity(self) -> str:
        """What the folder keeps when it is moved, and does not pass on to a copy. Empty if there is no folder."""
        try:
            found = self.path.stat()
        except FileNotFoundError, NotADirectoryError:
            return ""
        return f"{found.st_dev}:{found.st_ino}"

    def address(self, run: Run) -> Address:
        return Address(run.uri, DEFAULT, self.password_file.read_text().strip(), DEFAULT)

    def last_run(self) -> Run | None:
        try:
            return Run(**json.loads((self.path / "run.json").read_text()))
        except FileNotFoundError, ValueError, TypeError:
            return None

    def record(self, run: Run) -> None:
        _write(self.path / "run.json", json.dumps(asdict(run)))

    def configure(self, port: int = 0) -> None:
        """Write neo4j.conf, before every run: without one Neo4j starts on unsafe defaults."""
        _write(self.path / "conf" / "neo4j.conf", settings.neo4j_conf(port))

    def prepare(self) -> None:
        """Get ready for a start. Neo4j cannot open a database whose creation was cut short, so such a one goes."""
        for database in self._unfinished():
            self._drop(database)
        if not self.password_file.exists():
            _write(self.password_file, secrets.token_hex(20))
        self._set_password(self.password_file.read_text().strip())
        if absent := [database for database in ("system", DEFAULT) if not self._has(database)]:
            _write(self.path / "creating", " ".join(absent))

    def finish_creating(self) -> None:
        (self.path / "creating").unlink(missing_ok=True)

    def _set_password(self, password: str) -> None:
        """Write what `set-initial-password` would, without a Java start or the password on a command line.

        Neo4j reads it only when it creates its system database, which holds the login and none of our data.
        """
        salt = hashlib.sha256(b"salt" + password.encode()).digest()
        digest = salt + password.encode()
        for _ in range(_HASH_ROUNDS):
            digest = hashlib.sha256(digest).digest()
        login = f"{DEFAULT}:SHA-256,{digest.hex()},{salt.hex()},{_HASH_ROUNDS}:\n"
        file = self.path / "data" / "dbms" / "auth.ini"
        if not file.exists() or file.read_text() != login:
            self._drop("system")
            _write(file, login)

    def _unfinished(self) -> list[str]:
        try:
            return (self.path / "creating").read_text().split()
        except FileNotFoundError:
            return []

    def _has(self, database: str) -> bool:
        return (self.path / "data" / "databases" / database).is_dir()

    def _drop(self, database: str) -> None:
        for part in ("transactions", "databases"):
            remove(self.path / "data" / part / database)


def remove(folder: Path) -> None:
    if folder.exists():
        shutil.rmtree(folder)


def _write(file: Path, text: str) -> None:
    """Write a file whole or not at all, for its owner only."""
    file.parent.mkdir(parents=True, exist_ok=True)
    partial = file.with_suffix(".partial")
    partial.touch(mode=0o600)
    partial.write_text(text, newline="\n")
    partial.replace(file)
