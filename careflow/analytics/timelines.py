"""A dataset's cases and their events, in memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches

import numpy as np
import pandas as pd

from careflow.analytics.classification import Classification, named
from careflow.errors import StudyError
from careflow.frames import attribute_name, is_attribute, starts_run
from careflow.study.section import DAY, SECOND


@dataclass(frozen=True)
class Timelines:
    """cases: `case`, `patient` and attributes (the patient's too), numbered from 0.
    events: `_case` (a row of `cases`), EVENT_COLUMNS and attributes; by case, then in chain order.
    as_of: the last instant that the data speaks for: the end of the extract's date.
    relative: times count from each case's own zero, so nothing goes by the calendar.
    """

    cases: pd.DataFrame
    events: pd.DataFrame
    as_of: int
    relative: bool = False
    classification: Classification | None = None

    @property
    def attributes(self) -> list[str]:
        """The names of case attributes, then of event attributes."""
        return [name for name in dict.fromkeys([*self.cases, *self.events]) if is_attribute(name)]

    def stored_name(self, name: str) -> str:
        """An attribute may be called by its column's name, too."""
        return attribute_name(name) if name not in self.attributes and attribute_name(name) in self.attributes else name

    def attribute(self, name: str) -> pd.Series:
        """One value a case. A case with none of its own has the first among its events."""
        name = self.stored_name(name)
        if name not in self.attributes:
            near = get_close_matches(name, self.attributes, n=3) or self.attributes[:20]
            raise StudyError(f'No attribute is called "{name}". The dataset has: {", ".join(near) or "none"}.')
        if name not in self.events:
            return self.cases[name]
        first = self.events[["_case", name]].dropna().drop_duplicates("_case")
        values = first.set_index("_case")[name].reindex(self.cases.index)
        if name not in self.cases:
            return values
        own = self.cases[name]
        return own.astype(object).where(own.notna(), values.astype(object)).astype(own.dtype.name)

    def named(self, names: Sequence[str]) -> np.ndarray:
        """A mask of the events whose activity has one of these names, prefixes (`E11*`) or classes."""
        activity = self.events["activity"].cat
        return named(activity.categories, names, self.classification)[activity.codes.to_numpy()]

    def first(self, among: np.ndarray) -> np.ndarray:
        """For each case, the row of its first event among a mask of events, or -1."""
        rows = np.flatnonzero(among)
        cases = self.events["_case"].to_numpy()[rows]
        opens = starts_run(cases)
        found = np.full(len(self.cases), -1)
        found[cases[opens]] = rows[opens]
        return found


def local_day(time: np.ndarray, offset: np.ndarray) -> np.ndarray:
    """The day as it was written, counted from 1970."""
    return (time + offset.astype("int64") * SECOND) // DAY
