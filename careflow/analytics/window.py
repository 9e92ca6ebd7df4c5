"""Each case's window, and which side of it each event is on."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from careflow.analytics.timelines import Timelines, local_day
from careflow.study.pathway import PathwayRules
from careflow.study.section import DAY

BEFORE, DURING, AFTER = -1, 0, 1


@dataclass(frozen=True)
class Edge:
    """One end of every case's window."""

    exists: np.ndarray
    time: np.ndarray
    offset: np.ndarray
    is_date: np.ndarray

    @classmethod
    def at(cls, events: pd.DataFrame, rows: np.ndarray) -> Edge:
        """The edge at one event of each case; -1 for a case that has none."""
        columns = [events[name].to_numpy() for name in ("time", "_offset", "_date")]
        return cls(rows >= 0, *(c[rows] if len(c) else np.zeros(len(rows), c.dtype) for c in columns))

    @property
    def day(self) -> np.ndarray:
        return local_day(self.time, self.offset)

    @property
    def instants(self) -> pd.arrays.IntegerArray:
        return pd.arrays.IntegerArray(self.time, ~self.exists)

    def lead(self, events: pd.DataFrame) -> np.ndarray:
        """Above 0 for an event past its case's edge, and 0 for one on it. A date meets anything by day."""
        case, time = events["_case"].to_numpy(), events["time"].to_numpy()
        by_day = events["_date"].to_numpy() | self.is_date[case]
        if not by_day.any():
            return time - self.time[case]
        days = local_day(time, events["_offset"].to_numpy()) - self.day[case]
        return days if by_day.all() else np.where(by_day, days, time - self.time[case])


@dataclass(frozen=True)
class Windows:
    start: Edge
    close: Edge
    sides: np.ndarray  # BEFORE, DURING or AFTER for each event; all BEFORE in a case with no index event


def windows(timelines: Timelines, rules: PathwayRules) -> Windows:
    events = timelines.events
    case = events["_case"].to_numpy()
    index = timelines.first(timelines.named(rules.start) if rules.start else np.ones(len(events), bool))
    start = Edge.at(events, index)
    since = start.lead(events)

    if rules.span:
        close = Edge(start.exists, start.time + rules.span, start.offset, start.is_date & (rules.span % DAY == 0))
    else:
        closes = timelines.named(rules.closing) & (since >= 0) & start.exists[case]
        closes[index[start.exists]] = False
        close = Edge.at(events, timelines.first(closes))

    sides = np.zeros(len(events), "int8")
    if close.exists.any():
        past = close.lead(events)
        after = past > 0 if rules.includes_end else past >= 0
        if rules.span:
            after &= since > 0  # a window of some hours still holds the dates of its first day
        sides[after & close.exists[case]] = AFTER
    sides[(since < 0 if rules.include_start else since <= 0) | ~start.exists[case]] = BEFORE
    return Windows(start, close, sides)
