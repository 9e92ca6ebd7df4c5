"""From a category's events to day events, flexible windows and window events."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from careflow.frames import starts_run

TOLERANCE = 1e-9  # a figure that equals its threshold on paper must do so in floating point


@dataclass(frozen=True)
class Periods:
    """Runs of hospital days, by case and then by day: single days, or windows.

    vectors: a row a period and a column a class. first_event, last_event: rows of `Timelines.events`.
    """

    case: np.ndarray
    first_day: np.ndarray
    last_day: np.ndarray
    first_event: np.ndarray
    last_event: np.ndarray
    vectors: sparse.csr_array

    def __len__(self) -> int:
        return len(self.case)


def day_events(
    rows: np.ndarray, case: np.ndarray, day: np.ndarray, column: np.ndarray, value: np.ndarray, classes: int
) -> Periods:
    """One vector for each day with events. A class that a day has several times takes its greatest value."""
    keys = (case.astype("int64") * (int(day.max()) + 1) + day) * classes + column
    order = np.argsort(keys, kind="stable")
    keys, rows = keys[order], rows[order]
    cells, days = np.flatnonzero(starts_run(keys)), np.flatnonzero(starts_run(keys // classes))
    vectors = sparse.csr_array(
        (np.maximum.reduceat(value[order], cells), keys[cells] % classes, np.r_[cells.searchsorted(days), len(cells)]),
        shape=(len(days), classes),
    )
    first, last = np.minimum.reduceat(rows, days), np.maximum.reduceat(rows, days)
    day = day[order[days]]
    return Periods(case[order[days]], day, day, first, last, vectors)


def similarities(days: Periods, weights: np.ndarray) -> np.ndarray:
    """Each day's weighted Jaccard similarity to the day before it, or -1 if that day had no events."""
    shared = days.vectors[1:].minimum(days.vectors[:-1]) @ weights
    own = days.vectors @ weights
    adjacent = (np.diff(days.case) == 0) & (np.diff(days.first_day) == 1)
    return np.r_[-1, np.where(adjacent, shared / (own[1:] + own[:-1] - shared), -1)]


def window_events(days: Periods, similarity: np.ndarray, threshold: float) -> Periods:
    """The mean of each run of days that are at least `threshold` alike."""
    first = np.flatnonzero(similarity < threshold - TOLERANCE)
    bounds = np.r_[first, len(days)]
    members = sparse.csr_array((np.ones(len(days)), np.arange(len(days)), bounds))
    vectors = members @ days.vectors
    vectors.sort_indices()
    vectors.data /= np.repeat(np.diff(bounds), np.diff(vectors.indptr))
    last = bounds[1:] - 1
    return Periods(
        days.case[first],
        days.first_day[first],
        days.last_day[last],
        days.first_event[first],
        days.last_event[last],
        vectors,
    )
