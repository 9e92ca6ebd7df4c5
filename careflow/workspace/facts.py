"""What is read for a study that may not be usable yet: its dataset's events, and a classification."""

from pathlib import Path

from careflow.analytics.classification import Classification
from careflow.analytics.timelines import Timelines
from careflow.cypher import store
from careflow.errors import InputError, StudyError
from careflow.loader.tables import read_table
from careflow.workspace import Workspace
from careflow.workspace.packing import packed_chains, unpack


def facts(workspace: Workspace, dataset: str) -> Timelines | None:
    """A dataset's events, even if the saved study cannot be used. None if it is not loaded."""
    database = workspace.database
    if dataset not in store.datasets(database):
        return None
    try:
        if workspace.study.dataset == dataset:
            return workspace.timelines()
    except StudyError, InputError:
        pass
    with database.locked(dataset):
        stored = store.datasets(database)[dataset]
        if stored.unfinished:
            raise stored.unfinished_error()
        return unpack(packed_chains(database, stored, workspace.progress), stored, None)


def read_classification(path: Path) -> Classification:
    return Classification(read_table(path, needs=("activity",)).fillna(""), path.name)
