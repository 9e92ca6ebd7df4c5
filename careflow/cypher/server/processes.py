"""Starting, recognising and ending background processes, on any system."""

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import psutil

_SHUTDOWN_SECONDS = 300  # the last checkpoint of a large load, on a slow disk

# Windows has no SIGTERM. Java shuts down in order on Ctrl+C, which only a process on its console can send.
_CTRL_C = """
import ctypes, sys
kernel = ctypes.windll.kernel32
kernel.FreeConsole()
attached = kernel.AttachConsole(int(sys.argv[1]))
kernel.SetConsoleCtrlHandler(None, True)
sys.exit(not (attached and kernel.GenerateConsoleCtrlEvent(0, 0)))
"""


def detach(command: list[str], folder: Path, output: IO[bytes] | int = subprocess.DEVNULL) -> int:
    """Start a process that outlives this one and its terminal. Returns its pid."""
    apart: dict[str, Any] = {"start_new_session": True}
    if sys.platform == "win32":
        import ctypes

        ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)  # or a child may inherit deafness to Ctrl+C
        apart = {"creationflags": subprocess.CREATE_NO_WINDOW}
    process = subprocess.Popen(
        command, cwd=folder, env=environment(), stdin=subprocess.DEVNULL, stdout=output, stderr=output, **apart
    )
    threading.Thread(target=process.wait, daemon=True).start()
    return process.pid


def environment() -> dict[str, str]:
    """Ours, less what other Java and Neo4j installations have put there."""
    foreign = ("NEO4J_", "JAVA_", "_JAVA_", "JDK_JAVA_", "CLASSPATH")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(foreign)}
    # Under an ASCII locale Java cannot open a path with an accent in it.
    return kept | {"LC_ALL": "C.UTF-8"} if sys.platform == "linux" else kept


def find(pid: int, mark: str) -> psutil.Process | None:
    """The process with this pid, if it has the mark among its arguments: pids are reused."""
    with suppress(psutil.Error, OSError):
        process = psutil.Process(pid)
        if mark in process.cmdline():
            return process
    return None


def find_all(mark: str) -> list[psutil.Process]:
    return [process for pid in psutil.pids() if (process := find(pid, mark))]


def shut_down(process: psutil.Process) -> None:
    """Ask a process to end in order, and kill it if it does not."""
    if not (_ask_to_end(process) and _has_ended(process, _SHUTDOWN_SECONDS)):
        kill(process)


def kill(process: psutil.Process) -> None:
    with suppress(psutil.NoSuchProcess):
        process.kill()
    _has_ended(process, _SHUTDOWN_SECONDS)


def is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        # The first thread shows as a zombie while the others still hold the process's files.
        return process.is_running() and (process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1)
    return False


def _ask_to_end(process: psutil.Process) -> bool:
    if sys.platform == "win32":
        command = [sys.executable, "-c", _CTRL_C, str(process.pid)]
        return subprocess.run(command, creationflags=subprocess.CREATE_NO_WINDOW).returncode == 0
    with suppress(psutil.NoSuchProcess):
        process.terminate()
    return True


def _has_ended(process: psutil.Process, seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while is_alive(process):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True
