"""Clinical pathways in Neo4j. Start with `Workspace`."""

from careflow.errors import CareflowError, DatabaseError, InputError, QueryError, StudyError, WorkersError
from careflow.workspace import Workspace

__all__ = ["CareflowError", "DatabaseError", "InputError", "QueryError", "StudyError", "WorkersError", "Workspace"]
