"""Users' own Cypher: read-only, with a deadline and a cap on rows."""

import math
import re
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import TYPE_CHECKING, Any

import neo4j
from neo4j.exceptions import Neo4jError
from neo4j.graph import Node, Path, Relationship
from neo4j.spatial import Point
from neo4j.time import Date, DateTime, Duration, Time

from careflow.cypher.database import Database
from careflow.errors import QueryError
from careflow.result import Result, as_data

if TYPE_CHECKING:
    import pandas as pd

# These only read, by Neo4j's reckoning, yet they reach files, other hosts or other users' work.
_REFUSED = {
    "LoadCSV": "LOAD CSV",
    "ShowSettings": "SHOW SETTINGS",
    "ShowTransactions": "SHOW TRANSACTIONS",
    "TerminateTransactions": "TERMINATE",
}
_DESCRIBING = ("db.labels(", "db.relationshipTypes(", "db.propertyKeys(", "db.schema.")  # the procedures allowed
MOST_NODES = 200  # that an answer keeps for drawing


@dataclass(frozen=True, eq=False)
class Answer(Result):
    """The rows of a query. A node or a relationship is the map of its properties, and a path is a list of those."""

    columns: list[str]
    rows: list[list[Any]] = field(repr=False)
    truncated: bool = False  # there were more rows than the cap
    notes: tuple[str, ...] = ()
    nodes: dict[str, tuple[str, dict[str, Any]]] = field(default_factory=dict, repr=False)  # label and properties
    links: dict[str, tuple[str, str, str]] = field(default_factory=dict, repr=False)  # from, type and to

    @property
    def frame(self) -> pd.DataFrame:
        return self.tables()[""].convert_dtypes(convert_string=False)

    def tables(self) -> dict[str, pd.DataFrame]:
        import pandas as pd

        return {"": pd.DataFrame(self.rows, columns=self.columns, dtype=object)}

    def to_csv(self) -> bytes:
        """UTF-8 that a spreadsheet shows as text. Lists and maps are written as JSON."""
        from careflow.spreadsheet import to_csv

        return to_csv(self.columns, self.rows)

    def to_json(self) -> Any:
        return as_data([dict(zip(self.columns, row, strict=True)) for row in self.rows])


def ask(database: Database, text: str, parameters: dict[str, Any], max_rows: int, timeout: float) -> Answer:
    """The server's timeout does not stop every query, so the caller does not wait for it."""
    if not 0 < timeout <= 86_400 or max_rows < 1:
        raise QueryError("The timeout must be above 0 and at most 86,400 seconds, and the cap on rows at least 1.")
    if re.match(r"\s*(EXPLAIN|PROFILE)\b", text, re.IGNORECASE):
        raise QueryError(
            "Leave out EXPLAIN and PROFILE. For a query's plan, connect another client: see `careflow db status`."
        )
    outcome: Future[Answer] = Future()

    def work() -> None:
        try:
            outcome.set_result(_run(database, text, parameters, max_rows, timeout))
        except Exception as error:
            outcome.set_exception(error)

    with database.connected():
        threading.Thread(target=work, daemon=True).start()
        try:
            return outcome.result(timeout + 0.5)
        except TimeoutError:
            raise _too_slow(timeout) from None


def _run(database: Database, text: str, parameters: dict[str, Any], max_rows: int, timeout: float) -> Answer:
    @neo4j.unit_of_work(timeout=timeout)
    def read(transaction: neo4j.ManagedTransaction) -> Answer:
        drawn = Answer([], [])
        try:
            _guard(transaction.run(f"EXPLAIN {text}", parameters).consume())
            result = transaction.run(text, parameters)
            rows = [[_plain(value) for value in record] for record in _noting(islice(result, max_rows), drawn)]
            more = result.peek() is not None
        except Neo4jError as error:
            if "TransactionTimedOut" in str(error.code):
                raise _too_slow(timeout) from None
            if "Memory" in str(error.code):
                raise QueryError("The query needs more memory than the server allows. Make it collect less.") from None
            if error.is_retryable():
                raise
            raise QueryError(_without_explain(str(error.message))) from None
        raise _Read(replace(drawn, columns=list(result.keys()), rows=rows, truncated=more))

    with database.session(neo4j.READ_ACCESS) as session:
        try:
            return session.execute_read(read)
        except _Read as done:
            return done.args[0]


class _Read(Exception):
    """Ends the transaction with a rollback. A commit would first work out all the rows past the cap."""


def _noting(found: Iterator[neo4j.Record], drawn: Answer) -> Iterator[neo4j.Record]:
    """Pass the records on, and note the nodes and relationships of the first ones."""
    for number, record in enumerate(found):
        if number < 10 * MOST_NODES:
            _note(list(record), drawn)
        yield record


def _note(value: Any, drawn: Answer) -> None:
    match value:
        case Node() if len(drawn.nodes) < MOST_NODES or value.element_id in drawn.nodes:
            drawn.nodes[value.element_id] = (":".join(sorted(value.labels)), _plain(value))
        case Relationship():
            _note(list(value.nodes), drawn)
            start, end = (node.element_id if node is not None else "" for node in value.nodes)
            if start in drawn.nodes and end in drawn.nodes:
                drawn.links[value.element_id] = (start, value.type, end)
        case Path():
            _note([*value.nodes, *value.relationships], drawn)
        case list() | dict():
            for item in value.values() if isinstance(value, dict) else value:
                _note(item, drawn)


def _guard(summary: neo4j.ResultSummary) -> None:
    if summary.query_type != "r" or summary.plan is None:
        raise QueryError("Queries are read-only, and this one would change or manage the database.")
    for operator in _operators(summary.plan):
        kind = operator["operatorType"].partition("@")[0]
        if kind in _REFUSED:
            raise QueryError(f"Queries are read-only and stay within the graph, so {_REFUSED[kind]} is not allowed.")
        if kind == "ProcedureCall" and not operator["args"].get("Details", "").startswith(_DESCRIBING):
            raise QueryError("Queries are read-only, so only procedures that describe the graph, like db.labels, run.")


def _operators(plan: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield plan
    for child in plan.get("children", []):
        yield from _operators(child)


def _without_explain(message: str) -> str:
    """Neo4j quotes the line at fault above a caret. Take our own first word out of both."""
    return re.sub(r'^"EXPLAIN (.*)\n {8}', r'"\1\n', message, flags=re.MULTILINE)


def _too_slow(timeout: float) -> QueryError:
    return QueryError(f"The query was stopped after {timeout:g} seconds. Narrow it, or raise the timeout.")


def _plain(value: Any) -> Any:
    match value:
        case str() | int() | None:
            return value
        case float():
            return value if math.isfinite(value) else None
        case DateTime() | Date() | Time():
            return value.to_native()
        case Duration():
            return value.iso_format()
        case Node() | Relationship() | dict():
            return {key: _plain(item) for key, item in value.items()}
        case Path():
            return [_plain(node) for node in value.nodes]
        case list() | Point():
            return [_plain(item) for item in value]
        case bytes() | bytearray():
            return f"({len(value):,} bytes)"
    return str(value)
