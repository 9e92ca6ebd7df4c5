"""Durations, waits and clinical values on the tree, from the cases themselves."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from careflow.analytics.careflows.tree import Stride
from careflow.analytics.cohort import Cohort
from careflow.frames import ranges, starts_run
from careflow.study.section import SECOND

STATISTICS = ["cases", "q1", "median", "q3", "mean"]


@dataclass(frozen=True)
class _Visits:
    """The cases that arrive at a node in one stride, sorted by node."""

    node: np.ndarray
    case: np.ndarray
    since: np.ndarray  # when the case's previous node ended; its start at the first node
    start: np.ndarray
    end: np.ndarray


def timings(cohort: Cohort, strides: Iterable[Stride], nodes: pd.DataFrame) -> pd.DataFrame:
    """For each node, in seconds: its duration, the wait before it, and the overlaps that are no wait."""
    tables = {name: _blank(len(nodes)) for name in ("duration", "wait", "overlap")}
    for depth, visits in enumerate(_visits(cohort, strides)):
        _summarise(tables["duration"], visits.node, visits.end - visits.start)
        if depth:
            wait = visits.start - visits.since
            _summarise(tables["wait"], visits.node[wait >= 0], wait[wait >= 0])
            _summarise(
                tables["overlap"],
                visits.node[wait < 0],
                (np.minimum(visits.since, visits.end) - visits.start)[wait < 0],
            )
    columns = {
        f"{name}_{statistic}": tables[name][:, column] / SECOND
        for name in ("duration", "wait")
        for column, statistic in enumerate(STATISTICS)
        if column
    }
    overlaps = {"overlaps": tables["overlap"][:, 0].astype("int64"), "overlap_median": tables["overlap"][:, 2] / SECOND}
    return pd.DataFrame(columns | overlaps)


def values(cohort: Cohort, strides: Iterable[Stride], nodes: pd.DataFrame, measured: pd.DataFrame) -> pd.DataFrame:
    """For each node, a measurement during it and on the arc that leads to it. A case counts once, by its mean.

    measured: `_case`, `time` and `value`, by case and time.
    """
    times = np.unique(measured["time"].to_numpy())
    keys = measured["_case"].to_numpy() * (len(times) + 1) + times.searchsorted(measured["time"].to_numpy())
    numbers = measured["value"].to_numpy()

    def rows_before(case: np.ndarray, time: np.ndarray) -> np.ndarray:
        return keys.searchsorted(case * (len(times) + 1) + times.searchsorted(time))

    tables = {"node": _blank(len(nodes)), "arc": _blank(len(nodes))}
    for visits in _visits(cohort, strides):
        for name, begin, stop in (("node", visits.start, visits.end + 1), ("arc", visits.since + 1, visits.start)):
            low, high = rows_before(visits.case, begin), rows_before(visits.case, stop)
            some = np.flatnonzero(high > low)
            count = (high - low)[some]
            rows = ranges(low[some], count)
            sums = np.bincount(np.repeat(np.arange(len(some)), count), numbers[rows], len(some))
            _summarise(tables[name], visits.node[some], sums / count)
    frames = [
        pd.DataFrame(table, columns=STATISTICS).astype({"cases": int}).add_prefix(f"{name}_")
        for name, table in tables.items()
    ]
    return pd.concat(frames, axis=1)


def _visits(cohort: Cohort, strides: Iterable[Stride]) -> Iterator[_Visits]:
    time, end = cohort.steps["time"].to_numpy(), cohort.steps["end"].to_numpy()
    pathway, labels = cohort.cases["pathway"].to_numpy(), cohort.cases.index.to_numpy()
    members = np.argsort(pathway, kind="stable")
    counts = cohort.pathways["cases"].to_numpy()
    first_member = np.cumsum(counts) - counts
    reached = np.zeros(len(pathway), "int64")
    for depth, stride in enumerate(strides):
        going = np.flatnonzero(stride.node >= 0)
        going = going[np.argsort(stride.node[going], kind="stable")]
        count = counts[going]
        cases = members[ranges(first_member[going], count)]
        row = cohort.first_steps[cases] + np.repeat(stride.position[going], count)
        start, stop = time[row], end[row]
        if (stride.width[going] > 1).any():
            stop = np.maximum(stop, end[row + np.repeat(stride.width[going] - 1, count)])
        yield _Visits(
            np.repeat(stride.node[going], count), labels[cases], reached[cases] if depth else start, start, stop
        )
        reached[cases] = stop


def _blank(nodes: int) -> np.ndarray:
    table = np.full((nodes, len(STATISTICS)), np.nan)
    table[:, 0] = 0
    return table


def _summarise(table: np.ndarray, node: np.ndarray, numbers: np.ndarray) -> None:
    """Fill in STATISTICS for each run of `node`. Quartiles are interpolated, as in R and NumPy."""
    if not len(node):
        return
    first = np.flatnonzero(starts_run(node))
    count = np.diff(first, append=len(node))
    numbers = numbers.astype("float64")
    if numbers.any():
        for start, size in zip(first.tolist(), count.tolist(), strict=True):
            numbers[start : start + size].sort()
    place = (count[:, None] - 1) * np.array([0.25, 0.5, 0.75])
    low, high = (numbers[first[:, None] + side(place).astype("int64")] for side in (np.floor, np.ceil))
    table[node[first]] = np.column_stack(
        [count, low + (high - low) * (place % 1), np.add.reduceat(numbers, first) / count]
    )
