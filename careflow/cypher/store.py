"""The store's format, its datasets and their records of loads."""

import json
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self
from uuid import uuid4

from neo4j import ManagedTransaction
from neo4j.exceptions import ClientError

from careflow.cypher.database import Database, Statement, cypher
from careflow.cypher.server import LocalServer
from careflow.errors import DatabaseError

FORMAT = 1
FORGETTING = "forgetting"  # in place of an unfinished load's digest
_AS_JSON = ("settled", "columns", "attributes")


@dataclass(frozen=True)
class Dataset:
    """What the store records about a dataset."""

    name: str
    version: int = 0  # counts changes; a case's `_version` is the one that last touched it
    stamp: str = ""  # new with each change, and never used twice, even after a restore
    serials: int = 0  # how many serial numbers have been given to cases
    loads: int = 0
    extracted: int | None = None  # the end of the latest extract date that a load has stated
    undated: int | None = None  # when the latest load was made, if it stated no extract date
    unfinished: str = ""  # the digest of a load that has begun and not ended
    settled: dict[str, Any] = field(default_factory=dict)  # see Extract
    columns: dict[str, list[str]] = field(default_factory=dict)  # the event columns seen so far, by source
    attributes: list[str] = field(default_factory=list)  # of cases, patients and events, even if always blank
    describes_patients: bool = False  # a table of patients has been loaded

    def changed(self, **changes: Any) -> Self:
        return replace(self, version=self.version + 1, stamp=uuid4().hex, **changes)

    def properties(self) -> dict[str, Any]:
        known = {key: value for key, value in asdict(self).items() if value is not None}
        return known | {key: json.dumps(known[key]) for key in _AS_JSON}

    @property
    def types(self) -> dict[str, str]:
        return self.settled.get("types", {})

    def unfinished_error(self) -> DatabaseError:
        if self.unfinished == FORGETTING:
            return DatabaseError(f'Dataset "{self.name}" is partly removed. Run `careflow forget --dataset` again.')
        return DatabaseError(
            f'Load {self.loads} of dataset "{self.name}" was cut short, so the data is incomplete. Run the same '
            "load again to finish it. If those files are gone, load a full extract with --abandon-unfinished."
        )


def datasets(database: Database) -> dict[str, Dataset]:
    """The recorded datasets, which all work reads first. A store of a newer format is refused."""
    if isinstance(database.server, LocalServer) and not database.server.exists:
        return {}
    [store] = database.read_latest("datasets")
    if (store["format"] or 0) > FORMAT:
        raise DatabaseError(
            f"This store has format {store['format']}, and this careflow reads up to format {FORMAT}. "
            "Upgrade careflow. The store was not changed."
        )
    if store["format"] and not store["indexed"]:
        prepare(database)
    return {
        row["name"]: Dataset(**row | {key: json.loads(row[key]) for key in _AS_JSON if key in row})
        for row in store["datasets"]
    }


def studies(database: Database, dataset: str) -> dict[str, dict[str, Any]]:
    """Each stored study's `settings`, `stamp` and `recipe`, by name."""
    rows = database.read("studies", dataset=dataset)
    return {row["name"]: row | {"settings": json.loads(row["settings"])} for row in rows}


def prepare(database: Database) -> None:
    """Make the indexes and the store's own node, if they are not there."""

    def create(transaction: ManagedTransaction) -> None:
        for statement in cypher("schema").split(";"):
            transaction.run(statement).consume()

    with database.session() as session:
        try:
            session.execute_write(create)
        except ClientError as error:  # another command has just made the same
            if "AlreadyExists" not in str(error.code):
                raise
    database.write("open_store", format=FORMAT)


def is_empty(database: Database) -> bool:
    return database.read("is_empty")[0]["empty"]


def refuse_foreign_name(database: Database, name: str) -> None:
    """A new dataset must not adopt nodes that careflow did not make."""
    if database.read("name_in_use", dataset=name)[0]["used"]:
        raise DatabaseError(
            f'This server has nodes with dataset "{name}" that careflow did not make. '
            "Choose another `dataset` name in the study."
        )


def saving(dataset: Dataset) -> Statement:
    return "save_dataset", {"properties": dataset.properties()}


def load_properties(dataset: Dataset, record: dict[str, Any]) -> dict[str, Any]:
    """A load's record as a node's properties: what a node cannot hold is kept as JSON."""
    flat = {key: json.dumps(value) if isinstance(value, dict | list) else value for key, value in record.items()}
    return flat | {"dataset": dataset.name, "number": dataset.loads}


def save_load(database: Database, dataset: Dataset, record: dict[str, Any]) -> None:
    """Record the dataset's state and its latest load together."""
    database.write_together(saving(dataset), ("save_load", {"properties": load_properties(dataset, record)}))


def loads(database: Database, dataset: str) -> list[dict[str, Any]]:
    """The records of a dataset's loads, oldest first."""
    records = [row["load"] for row in database.read("loads", dataset=dataset)]
    return [record | {key: json.loads(record[key]) for key in ("files", "oddities")} for record in records]
