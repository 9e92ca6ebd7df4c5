"""The folder's studies, and the workspaces that all tabs share."""

import os
import threading
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from careflow import CareflowError, Workspace
from careflow.app.pages import jobs
from careflow.workspace import editing, profile

_opening = threading.Lock()


def files() -> list[str]:
    """The first is shown until a tab chooses another."""
    given = os.environ.get("CAREFLOW_STUDY")
    return list(dict.fromkeys([*filter(None, [given]), *editing.studies(Path())])) or ["study.toml"]


def opened(file: str) -> Workspace:
    with _opening:
        return _workspace(file, Path(file).read_bytes() if Path(file).is_file() else None)


def read_ahead() -> None:
    """Start the database and read the first study's data, while the browser opens. Its page reports any error."""
    with suppress(CareflowError):
        if profile.ready(workspace := opened(files()[0])):
            profile.profile(workspace)


@lru_cache(3)
def _workspace(file: str, content: bytes | None) -> Workspace:
    """It notices loads by itself. It is never closed, as a job may still be using it."""
    return Workspace(".", None if content is None and file == "study.toml" else file, progress=jobs.progress)
