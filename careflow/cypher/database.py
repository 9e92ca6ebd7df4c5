"""The driver: named queries, transactions and the lock on a dataset."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib.resources import files
from typing import Any

import neo4j
from neo4j.exceptions import AuthError, DriverError, Neo4jError

from careflow.cypher.server import Address, LocalServer
from careflow.errors import DatabaseError

type Rows = list[dict[str, Any]]
type Statement = tuple[str, dict[str, Any]]
"""The name of a .cypher file, and its parameters."""
_UNTIMED = neo4j.unit_of_work(timeout=0)


@cache
def cypher(name: str) -> str:
    """The text of a query that ships with careflow."""
    return (files("careflow.cypher") / "queries" / f"{name}.cypher").read_text(encoding="utf-8")


class _Held(threading.local):
    """What the calling thread holds at this moment."""

    driver: neo4j.Driver | None = None
    lock: neo4j.Transaction | None = None


class Database:
    """A private or an existing Neo4j server. It can be shared between threads."""

    def __init__(self, server: LocalServer | Address) -> None:
        self.server = server
        self._address: Address | None = None
        self._driver: neo4j.Driver | None = None
        self._connecting = threading.Lock()
        self._bookmarks = neo4j.GraphDatabase.bookmark_manager()
        self._held = _Held()

    def close(self) -> None:
        """Close the connections. The next query opens new ones."""
        if self._driver:
            self._driver.close()
        self._driver = self._address = None

    @contextmanager
    def connected(self) -> Iterator[neo4j.Driver]:
        """Keep the server up for the length of the block, and put its failures in plain words."""
        if self._held.driver:
            yield self._held.driver
            return
        with ExitStack() as stack:
            if isinstance(self.server, LocalServer):
                stack.enter_context(self.server.in_use())
            try:
                self._held.driver = self._connect()
                yield self._held.driver
            except (Neo4jError, DriverError) as error:
                raise self._explain(error) from error
            finally:
                self._held.driver = None

    @contextmanager
    def session(self, access: str = neo4j.WRITE_ACCESS) -> Iterator[neo4j.Session]:
        with self.connected() as driver:
            database = self._address.database if self._address else None
            with driver.session(
                database=database, default_access_mode=access, bookmark_manager=self._bookmarks
            ) as session:
                yield session

    def read(self, query: str, /, **parameters: Any) -> Rows:
        with self.session() as session:
            return session.execute_read(_run, [(query, parameters)])

    def read_many(self, query: str, columns: Sequence[str], /, **parameters: Any) -> Rows:
        """The same rows, sent as one list: the driver takes far longer over a record than over a map."""
        text = f"CALL () {{ {cypher(query)} }} RETURN collect({{{', '.join(f'{name}: {name}' for name in columns)}}})"
        with self.session() as session:
            return session.execute_read(_UNTIMED(lambda transaction: transaction.run(text, parameters).value()[0]))

    def read_latest(self, query: str, /, **parameters: Any) -> Rows:
        """Read on a cluster's leader. Its bookmark makes later reads wait for what other processes have committed."""
        with self.session() as session:
            return session.execute_write(_run, [(query, parameters)])

    def write(self, query: str, /, **parameters: Any) -> Rows:
        return self.write_together((query, parameters))

    def write_together(self, *statements: Statement) -> Rows:
        """Run statements in one transaction. It may be retried, so a second run must change nothing."""
        with self.session() as session:
            return session.execute_write(_run, statements, self._held.lock)

    @property
    def holds_lock(self) -> bool:
        return self._held.lock is not None

    @contextmanager
    def locked(self, dataset: str) -> Iterator[None]:
        """Wait for sole use of a dataset, against other threads, processes and machines.

        The lock is a transaction that is never committed, so it ends when its owner or the server dies.
        """
        if self.holds_lock:
            yield
            return
        with self.session() as session:
            lock = session.begin_transaction(timeout=0)
            lock.run(cypher("lock"), dataset=dataset).consume()
            self._held.lock = lock
            try:
                yield
                _check(lock)  # or what was read could be of two versions
            finally:
                self._held.lock = None

    def _connect(self) -> neo4j.Driver:
        address = self.server.start() if isinstance(self.server, LocalServer) else self.server
        with self._connecting:
            if self._driver is None or address != self._address:
                self.close()
                driver = neo4j.GraphDatabase.driver(
                    address.uri,
                    auth=(address.username, address.password),
                    notifications_min_severity="OFF",
                    telemetry_disabled=True,
                    max_transaction_retry_time=2 if isinstance(self.server, LocalServer) else 30,
                    liveness_check_timeout=1,
                )
                driver.verify_connectivity()
                self._driver, self._address = driver, address
            return self._driver

    def _explain(self, error: Neo4jError | DriverError) -> DatabaseError:
        cause = error.message if isinstance(error, Neo4jError) else str(error)
        if isinstance(error, AuthError):
            return DatabaseError("Neo4j refused the sign-in. Check NEO4J_USERNAME and NEO4J_PASSWORD.")
        if isinstance(self.server, Address):
            return DatabaseError(f"Neo4j at {self.server.uri} failed: {cause}\nCheck NEO4J_URI and the server.")
        return DatabaseError(f"The database failed: {cause}\nNothing stored is lost. Run the command again.")


def _check(lock: neo4j.Transaction) -> None:
    """Fails if a restart of the server has taken the lock away."""
    lock.run("RETURN 1").consume()


@_UNTIMED
def _run(
    transaction: neo4j.ManagedTransaction, statements: Sequence[Statement], lock: neo4j.Transaction | None = None
) -> Rows:
    if lock:
        _check(lock)
    rows: Rows = []
    for query, parameters in statements:
        rows = [dict(record) for record in transaction.run(cypher(query), parameters)]
    return rows
