"""Where parts of the work run: on this computer's cores, or on the Dask cluster that CAREFLOW_DASK names."""

import operator
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from importlib.metadata import version
from typing import Any

from careflow.errors import WorkersError
from careflow.progress import Progress

type Work = Callable[[Any], Any]
type Place = Callable[[Work], AbstractContextManager[tuple[Work, int]]]
"""Given work, it gives a call that does a part of it there, and how many such calls to make at a time."""

CORES = os.cpu_count() or 1
_MOST_AT_ONCE = 64  # each holds a tile in this process
_WAIT_SECONDS = 30


def in_parallel[Part, Answer](
    work: Callable[[Part], Answer], parts: Sequence[Part], task: str, progress: Progress, threads: int = CORES
) -> list[Answer]:
    """Run work that releases the interpreter's lock in threads, and keep its order."""
    answers = []
    with ThreadPoolExecutor(threads) as pool:
        for answer in pool.map(work, parts):
            answers.append(answer)
            progress(task, len(answers), len(parts))
    return answers


def here(work: Work, threads: int = CORES) -> AbstractContextManager[tuple[Work, int]]:
    return nullcontext((work, threads))


def anywhere(work: Work, threads: int = CORES) -> AbstractContextManager[tuple[Work, int]]:
    """All that the work is bound to may leave this computer: give it encoded pathways and numbers only."""
    address = os.environ.get("CAREFLOW_DASK", "").strip()
    return _on_dask(work, address) if address else here(work, threads)


@contextmanager
def _on_dask(work: Work, address: str) -> Iterator[tuple[Work, int]]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise WorkersError('CAREFLOW_DASK is set, which needs careflow\'s "dask" extra.') from None
    try:
        with Client(address, set_as_default=False, direct_to_workers=False) as client:
            client.wait_for_workers(1, _WAIT_SECONDS)
            _check_versions(client)
            # A task's result is made again if its worker dies, and scattered data is not.
            sent = client.submit(partial(_itself, work), pure=False)
            threads = min(2 * sum(client.nthreads().values()), _MOST_AT_ONCE)
            yield lambda part: client.submit(operator.call, sent, part, pure=False).result(), threads
    except KilledWorker:
        raise WorkersError("Several Dask workers died on the same task. Give each more memory.") from None
    except (OSError, ValueError, ImportError, CancelledError) as error:
        raise WorkersError(
            f"Dask at {address} failed: {error}\nIts workers need careflow. To work here, unset CAREFLOW_DASK."
        ) from error


def _check_versions(client: Any) -> None:
    """Results are identical only with the same code, and the same random draws."""
    for package in ("careflow", "numpy"):
        if others := set(client.run(version, package).values()) - {version(package)}:
            raise WorkersError(f"A Dask worker has {package} {min(others)}. Give all of them {version(package)}.")


def _itself(work: Work) -> Work:
    return work
