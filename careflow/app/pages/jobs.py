"""Long work, in a thread of its own: it shows its progress, and goes on when its page is left."""

import json
import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from typing import Any

import pandas as pd
import streamlit as st

from careflow.app.pages.parts import plain

_running: dict[Hashable, Job] = {}
_starting = threading.Lock()


class Job(threading.Thread):
    def __init__(self, title: str, key: Hashable, work: Callable[[], Any]) -> None:
        super().__init__(daemon=True)
        self.title, self._key, self._work = title, key, work
        self.outcome: Future[Any] = Future()
        self.at = ("", 0, 0)

    def run(self) -> None:
        try:
            try:
                value = self._work()
            finally:
                with _starting:
                    del _running[self._key]
        except Exception as error:
            self.outcome.set_exception(error)
        else:
            self.outcome.set_result(value)

    def follow(self) -> Any:
        """Wait for the result under a progress bar. Each redraw is a point at which the page can be left."""
        bar, seconds = st.empty(), 0.0
        while not wait([self.outcome], 0.5).done:
            (task, done, total), seconds = self.at, seconds + 0.5
            words = f"{self.title}{f': {task.lower()}' if task else ''} ({seconds:.0f} s). It goes on if you leave."
            bar.progress(min(done / total, 1.0) if total else 0.0, plain(words))
        bar.empty()
        return self.outcome.result()


def progress(task: str, done: int, total: int) -> None:
    """For the workspace that all tabs share: each report goes to the job whose thread made it."""
    if isinstance(job := threading.current_thread(), Job):
        job.at = (task, done, total)


def start(title: str, work: Callable[..., Any], *arguments: Any, **keywords: Any) -> Job:
    """Start the work, or join it if some tab has already asked for the very same."""
    key = (work, json.dumps([arguments, keywords], default=_identity))
    with _starting:
        if key not in _running:
            _running[key] = Job(title, key, lambda: work(*arguments, **keywords))
            _running[key].start()
        return _running[key]


def _identity(value: Any) -> object:
    """A grouping is the same as another with its content. Anything else is only ever itself."""
    if isinstance(value, pd.Series):
        return [str(value.name), len(value), int(pd.util.hash_pandas_object(value).sum())]
    return id(value)


def waited[T](title: str, work: Callable[..., T], *arguments: Any, **keywords: Any) -> T:
    return start(title, work, *arguments, **keywords).follow()
