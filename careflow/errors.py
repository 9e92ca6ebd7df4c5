"""The errors a user can put right. The CLI and the app show them without a traceback."""


class CareflowError(Exception):
    """Something the user can fix. The message names the cause and the fix."""


class StudyError(CareflowError):
    """The study, or a setting that overrides it, is wrong."""


class InputError(CareflowError):
    """A file cannot be read as it is."""


class DatabaseError(CareflowError):
    """The database cannot be reached, or is not in a state to answer."""


class QueryError(CareflowError):
    """An ad-hoc query is refused or has failed."""


class WorkersError(CareflowError):
    """The Dask cluster cannot do the work."""
