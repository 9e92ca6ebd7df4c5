"""What every command shares: its options, its workspace with a progress bar, and how it prints."""

import json
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from careflow import Workspace

if TYPE_CHECKING:
    import pandas as pd

    from careflow.result import Result

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
StudyFile = Annotated[Path | None, typer.Option("--study", help="The study file, if not study.toml.", metavar="FILE")]

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


class Bar:
    """Progress on stderr: a bar in a terminal, and otherwise one line for each task that has some size."""

    def __init__(self) -> None:
        self._display: Any = None
        self._task = ""

    def __call__(self, task: str, done: int, total: int) -> None:
        if not sys.stderr.isatty():
            if task != self._task and 0 < done < total and total > 1000:
                self._task = task
                print(f"{task}...", file=sys.stderr)
            return
        if self._display is None:
            from rich import console, progress

            columns = (
                progress.TextColumn("{task.description}", markup=False),
                progress.BarColumn(),
                progress.TaskProgressColumn(),
                progress.TimeElapsedColumn(),
            )
            self._display = progress.Progress(*columns, console=console.Console(stderr=True), transient=True)
            self._display.start()
        if task != self._task:
            for earlier in self._display.task_ids:
                self._display.remove_task(earlier)
            self._task = task
            self._display.add_task(task, total=None)
        self._display.update(self._display.task_ids[0], completed=done, total=total or None)

    def stop(self) -> None:
        if self._display:
            self._display.stop()


@contextmanager
def opened(study: Path | None = None) -> Iterator[Workspace]:
    """The current folder's workspace. Print after the block, when the bar has gone."""
    bar = Bar()
    try:
        with Workspace(".", study, progress=bar) as workspace:
            yield workspace
    finally:
        bar.stop()


def show(result: Result, as_json: bool) -> None:
    """Print a result's tables or its JSON, and its notes on stderr."""
    if as_json:
        show_json(result.to_json())
    else:
        for title, table in result.tables().items():
            show_table(title, table)
    show_notes(result.notes)


def show_json(document: Any) -> None:
    print(json.dumps(document, allow_nan=False))


def show_notes(notes: tuple[str, ...] | list[str]) -> None:
    for note in notes:
        print(f"Note: {printable(note)}", file=sys.stderr)


def show_table(title: str, table: pd.DataFrame | dict[str, list[Any]]) -> None:
    """Plain aligned columns, with numbers on the right. Nothing is cut, and no cell is read as markup."""
    from rich.cells import cell_len

    from careflow.result import cell_text, is_missing

    columns = []
    for name, values in table.items():
        numbers = all(isinstance(value, int | float) or is_missing(value) for value in values)
        cells = [printable(cell_text(value)) for value in (name, *values)]
        width = max(map(cell_len, cells))
        cells.insert(1, "─" * width)
        pads = [" " * (width - cell_len(cell)) for cell in cells]
        columns.append([pad + cell if numbers else cell + pad for pad, cell in zip(pads, cells, strict=True)])
    lines = ["  ".join(row).rstrip() for row in zip(*columns, strict=True)]
    print("\n".join([printable(title), *lines, ""] if title else lines))


def printable(text: str) -> str:
    """Text on one line, with nothing in it that a terminal would act on."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)
