"""What the benchmarks share: a scratch workspace, stopwatches and tables."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

import psutil

from careflow import Workspace

type Race = tuple[str, str, float, float]
"""The work, the peer, careflow's seconds and the peer's."""


class Cost(NamedTuple):
    seconds: float
    own: float  # the process's peak GB
    together: float  # and with the Java processes of its folder
    printed: str


@contextmanager
def scratch(study: str = "") -> Iterator[Workspace]:
    """An empty workspace with a private server."""
    os.environ.pop("NEO4J_URI", None)
    with TemporaryDirectory() as folder:
        (Path(folder) / "study.toml").write_text(study, encoding="utf-8")
        with Workspace(folder) as workspace:
            try:
                yield workspace
            finally:
                assert workspace.server
                workspace.server.stop()
                shutil.rmtree(workspace.server.folder, ignore_errors=True)


def seconds(work: Callable[[], object], runs: int = 1) -> float:
    """The median time of some runs."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return median(times)


def program(folder: Path, *words: object) -> Cost:
    """Run a program in a folder. If it fails, CalledProcessError is raised."""
    own = together = java = looks = 0
    with (folder / "printed.txt").open("w+", encoding="utf-8") as output:
        start = time.perf_counter()
        process = psutil.Popen(list(map(str, words)), cwd=folder, stdout=output, stderr=output)
        while not psutil.wait_procs([process], 0.05)[0]:
            with suppress(psutil.Error):
                now, looks = process.memory_info().rss / 1e9, looks + 1
                java = _java(folder) if looks % 10 == 0 else java
                own, together = max(own, now), max(together, now + java)
        taken = time.perf_counter() - start
        output.seek(0)
        printed = output.read()
    if process.returncode:
        sys.stderr.write(printed[-2000:])
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return Cost(taken, own, together, printed)


def _java(folder: Path) -> float:
    javas = (found for found in psutil.process_iter() if found.name().startswith("java"))
    return sum(java.memory_info().rss for java in javas if str(folder) in " ".join(java.cmdline())) / 1e9


def command(folder: Path, *words: object) -> Cost:
    return program(folder, sys.executable, "-m", "careflow", *words)


def heading(title: str, *columns: str) -> None:
    """Start a Markdown table."""
    print(f"\n### {title}\n")
    row(*columns)
    print("|---" * len(columns) + "|", flush=True)


def row(*cells: object) -> None:
    print("|", " | ".join(map(figure, cells)), "|", flush=True)


def figure(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.{3 if value < 0.1 else 2 if value < 1 else 1 if value < 100 else 0}f}"
    return f"{value:,}" if isinstance(value, int) else "" if value is None else str(value)
