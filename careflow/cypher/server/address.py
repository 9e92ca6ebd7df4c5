"""Where a Neo4j database is, and how to log in to it."""

import os
from dataclasses import dataclass, field

DEFAULT = "neo4j"
"""Neo4j's own name for its first user, and for its first database."""


@dataclass(frozen=True)
class Address:
    uri: str
    username: str
    password: str = field(repr=False)
    database: str

    @classmethod
    def from_environment(cls) -> Address | None:
        """The server that NEO4J_URI names, if it is set."""
        uri = os.environ.get("NEO4J_URI", "").strip()
        if not uri:
            return None
        return cls(
            uri=uri,
            username=os.environ.get("NEO4J_USERNAME") or DEFAULT,
            password=os.environ.get("NEO4J_PASSWORD", ""),
            database=os.environ.get("NEO4J_DATABASE") or DEFAULT,
        )
