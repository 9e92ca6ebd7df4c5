"""The private Neo4j server of a workspace, and the address of any server."""

from careflow.cypher.server.address import Address
from careflow.cypher.server.local import LocalServer, Status

__all__ = ["Address", "LocalServer", "Status"]
