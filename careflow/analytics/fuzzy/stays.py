"""The cohort's events by category and hospital day."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from careflow.analytics.classification import Classification, named
from careflow.analytics.fuzzy.classes import COLUMNS, LONG_TERM, TEMPORARY, check
from careflow.analytics.timelines import Timelines, local_day
from careflow.analytics.window import BEFORE, Windows
from careflow.frames import starts_run


@dataclass(frozen=True)
class Category:
    """classes, weights: the classes that occur, by name.
    rows, column, value: for each of its events, the row of `Timelines.events`, the class and the fuzzy value.
    """

    name: str
    classes: list[str]
    weights: np.ndarray
    rows: np.ndarray
    column: np.ndarray
    value: np.ndarray


@dataclass(frozen=True)
class Stays:
    """Day 1 is the day, as written, on which a case's window starts. `inside` masks the cohort's events in it."""

    timelines: Timelines
    windows: Windows
    inside: np.ndarray
    max_days: int | None
    markers: tuple[str, ...] = ()  # the activities that open and close windows

    @cached_property
    def case(self) -> np.ndarray:
        return self.timelines.events["_case"].to_numpy()

    @cached_property
    def day(self) -> np.ndarray:
        """The hospital day on which each event starts."""
        events = self.timelines.events
        day = self._hospital_day(events["time"].to_numpy(), events["_offset"].to_numpy(), self.case)
        return np.where(self.inside, np.maximum(day, 1), day)

    @cached_property
    def end_day(self) -> np.ndarray:
        """The hospital day on which each event ends. Nothing is known of days after the extract's date."""
        events, day = self.timelines.events, self.day.copy()
        if "end" in events:
            rows = np.flatnonzero(events["end"].notna())
            end = np.minimum(events["end"].iloc[rows].to_numpy("int64"), self.timelines.as_of)
            ends = self._hospital_day(end, events["_end_offset"].to_numpy()[rows], self.case[rows])
            day[rows] = np.maximum(day[rows], ends)
        return day

    @cached_property
    def length(self) -> np.ndarray:
        """Each case's days in hospital: up to its last record, or to the close of its window."""
        close = self.windows.close
        closed = self._hospital_day(close.time - 1, close.offset, np.arange(len(close.time)))
        closed = np.maximum(closed, self._greatest(self.day * self.inside))
        recorded = self._greatest(self.end_day)
        return np.where(close.exists, np.minimum(recorded, closed), recorded)

    @cached_property
    def observed(self) -> np.ndarray:
        """The events in the window and in the observation period."""
        return self.inside & (self.day <= self.max_days) if self.max_days else self.inside

    @cached_property
    def classification(self) -> Classification:
        """The study's, or a draft where it has none."""
        return self.timelines.classification or Classification(self.draft(), "The draft classification")

    @cached_property
    def classified(self) -> pd.DataFrame:
        """A row for each activity, in the order of their codes; blank for one without a category."""
        table = self.classification.table
        checked = check(table, self.classification.file).reindex(table.index).reset_index(drop=True)
        return checked.reindex(self.classification.rows(self._activity.categories)).reset_index(drop=True)

    def categories(self, kind: str) -> Iterator[Category]:
        """Those that have events. A long-term order counts if it runs into the window from before it."""
        counted, codes = self.observed, self._activity.codes
        if kind == LONG_TERM:
            counted = counted | self._running_at_start()
        classified = self.classified[(self.classified["kind"] == kind) & (self.classified["value"] > 0)]
        occurring = np.bincount(codes[counted], minlength=len(self.classified))[classified.index] > 0
        for name, own in classified[occurring].groupby("category"):
            weights = own.groupby("class")["weight"].first()
            column = np.full(len(self.classified), -1, "int32")
            column[own.index] = weights.index.get_indexer(own["class"])
            rows = np.flatnonzero(counted & (column >= 0)[codes])
            values = self.classified["value"].to_numpy()[codes[rows]]
            yield Category(name, weights.index.tolist(), weights.to_numpy(), rows, column[codes[rows]], values)

    def unclassified(self) -> pd.DataFrame:
        """The observed activities that the classification lacks, commonest first."""
        events = np.bincount(self._activity.codes[self.observed], minlength=len(self.classified))
        table = pd.DataFrame({"activity": self._activity.categories.astype(object), "events": events})
        table = table[(self.classification.rows(table["activity"]) < 0) & (events > 0)]
        return table.sort_values(["events", "activity"], ascending=[False, True], ignore_index=True)

    def draft(self) -> pd.DataFrame:
        """A classification to edit, with a class for each activity, the commonest first.

        An activity is long-term if most of its events run into another day. Markers are listed without a category.
        """
        codes, activities = self._activity.codes, self._activity.categories.astype(object)
        events = np.bincount(codes, minlength=len(activities))
        lasting = np.bincount(codes, self.end_day > self.day, len(activities)) > events / 2
        table = pd.DataFrame(
            {"activity": activities, "class": activities, "events": events, "value": "1", "weight": "1"}
        )
        table["category"] = np.where(lasting, "long-term care", "care")
        table["kind"] = np.where(lasting, LONG_TERM, TEMPORARY)
        table.loc[named(activities, self.markers, None), ["category", "kind", "value", "weight"]] = ""
        table = table[events > 0].sort_values(["category", "events", "activity"], ascending=[True, False, True])
        return table[COLUMNS].set_axis(range(2, len(table) + 2))

    @property
    def _activity(self) -> pd.Categorical:
        return self.timelines.events["activity"].array

    def _hospital_day(self, time: np.ndarray, offset: np.ndarray, case: np.ndarray) -> np.ndarray:
        return (local_day(time, offset) - self.windows.start.day[case] + 1).astype("int32")

    def _greatest(self, days: np.ndarray) -> np.ndarray:
        greatest = np.zeros(len(self.timelines.cases), "int32")
        first = np.flatnonzero(starts_run(self.case))
        greatest[self.case[first]] = np.maximum.reduceat(days, first)
        return greatest

    def _running_at_start(self) -> np.ndarray:
        running = (self.windows.sides == BEFORE) & (self.end_day >= 1)
        rows = np.flatnonzero(running)
        orders = self.timelines.events.take(rows)
        if "end" not in orders:
            return np.zeros_like(running)
        has_end = orders["end"].notna().to_numpy()
        ends = {"_case": orders["_case"], "time": orders["end"].fillna(0).astype("int64")}
        ends |= {"_offset": orders["_end_offset"], "_date": orders["_end_date"]}
        running[rows] = has_end & (self.windows.start.lead(pd.DataFrame(ends)) >= 0)
        return running
