"""What the server's own upkeep asks of a database."""

from pathlib import Path
from typing import Any

from careflow.cypher.server.address import Address
from careflow.errors import DatabaseError


def ask(address: Address, question: str) -> dict[str, Any]:
    """The one row of a query in queries/."""
    import neo4j

    query = (Path(__file__).with_name("queries") / f"{question}.cypher").read_text(encoding="utf-8")
    login = (address.username, address.password)
    try:
        with (
            neo4j.GraphDatabase.driver(address.uri, auth=login, notifications_min_severity="OFF") as driver,
            driver.session(database=address.database) as session,
        ):
            return session.run(query).data()[0]
    except neo4j.exceptions.AuthError as error:
        raise DatabaseError("The database refuses its password. Was it changed from another client?") from error
    except (neo4j.exceptions.Neo4jError, neo4j.exceptions.DriverError) as error:
        raise DatabaseError(f"The database does not answer: {error}") from error


def has_failed(address: Address) -> bool:
    """Whether the database has given up, as it does after a failed write, while its process lives on."""
    try:
        ask(address, "ready")
    except DatabaseError as error:
        return "critical error" in str(error)
    return False


def holds_data(address: Address) -> bool:
    return ask(address, "contents")["nodes"] > 0


def check_format(address: Address) -> None:
    """Refuse a restored database that is not careflow's, or is from a later release."""
    from careflow.cypher.store import FORMAT

    found = ask(address, "contents")["format"]
    if not isinstance(found, int):
        raise DatabaseError("The backup holds a Neo4j database, but not one that careflow made. Nothing was changed.")
    if found > FORMAT:
        raise DatabaseError(
            f"The backup is in format {found}, and this careflow reads up to format {FORMAT}. "
            "Upgrade careflow. Nothing was changed."
        )
