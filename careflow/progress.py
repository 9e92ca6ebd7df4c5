"""How long work tells its caller where it is."""

from collections.abc import Callable

type Progress = Callable[[str, int, int], None]
"""Called with a task's name, the units done and the units in all (0 when not known)."""


def silent(task: str, done: int, total: int) -> None:
    """Show nothing."""
