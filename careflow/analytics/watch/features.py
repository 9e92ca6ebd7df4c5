"""What was known about a case at a given age, as numbers and in words. Ages count from the window's start."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from careflow.analytics.outcomes.describe import MAX_LEVELS, is_number
from careflow.analytics.outcomes.followup import elapsed
from careflow.analytics.steps import steps
from careflow.analytics.timelines import local_day
from careflow.analytics.watch.cases import Watched
from careflow.analytics.window import BEFORE, Edge
from careflow.frames import as_text
from careflow.study.section import DAY

MOST_STEPS = 40
LEAST_CASES = 10  # that a step or a value needs to be a term
STAGES = 12  # of time in care


@dataclass(frozen=True)
class Moments:
    """Times of prediction: a case, by its row in the dataset, and its age then."""

    case: np.ndarray
    age: np.ndarray


@dataclass(frozen=True)
class History:
    """Some cases' steps up to the extract, past the window's end too, and their attributes.

    steps: `_case`, `step` and `age`, by case and age. attributes: for each, its `value` and the `age` it is known from.
    """

    steps: pd.DataFrame
    attributes: dict[str, pd.DataFrame]

    @classmethod
    def of(cls, watched: Watched, rows: np.ndarray, names: list[str], joined: bool = False) -> History:
        timelines, start = watched.timelines, watched.windows.start
        wanted = np.zeros(len(timelines.cases), bool)
        wanted[rows] = True
        recorded = wanted[timelines.events["_case"].to_numpy()] & (
            timelines.events["time"].to_numpy() <= timelines.as_of
        )
        events = timelines.events[recorded & (watched.windows.sides != BEFORE)]
        case, time = events["_case"].to_numpy(), events["time"].to_numpy()
        days = local_day(time, events["_offset"].to_numpy()) - start.day[case]
        age = np.where(events["_date"].to_numpy() | start.is_date[case], days * DAY, time - start.time[case])
        aged = events[["_case", "activity", "end", "order"]].assign(time=age)
        # These rules would let later events, or other cases, decide an earlier step.
        plain = {"aggregates": False, "min_cases": 1, "join_simultaneous": joined}
        rules = watched.study.pathway.model_copy(update=plain)
        found = steps(aged.take(np.lexsort((age, case))), rules, timelines.classification)
        attributes = {name: _attribute(watched, name) for name in names}
        return cls(found.rename(columns={"time": "age"}), attributes)

    @cached_property
    def _keys(self) -> np.ndarray:
        return self.steps["_case"].to_numpy() + 1j * self.steps["age"].to_numpy()  # complex numbers sort as pairs

    def span(self, moments: Moments) -> tuple[np.ndarray, np.ndarray]:
        """For each moment, the rows of `steps` from the case's first to just past its latest."""
        first = self.steps["_case"].to_numpy().searchsorted(moments.case)
        return first, self._keys.searchsorted(moments.case + 1j * moments.age, "right")

    def latest(self, moments: Moments) -> tuple[np.ndarray, np.ndarray]:
        """The age at each moment's latest step, and the first row of the steps at that age."""
        first, past = self.span(moments)
        age = np.where(past > first, np.append(0, self.steps["age"])[past], 0)
        return age, np.minimum(self._keys.searchsorted(moments.case + 1j * age), past)

    def value(self, name: str, moments: Moments) -> pd.Series:
        known = self.attributes[name].take(moments.case)
        return known["value"].where(known["age"].to_numpy() <= moments.age)


@dataclass(frozen=True)
class Terms:
    """The columns of the model, chosen from its training rows alone."""

    longest: float  # the greatest age that is modelled
    steps: list[str]
    levels: dict[str, list]
    medians: dict[str, float]

    @classmethod
    def of(cls, history: History, moments: Moments, longest: float) -> Terms:
        cases, last = np.unique(moments.case[::-1], return_index=True)
        oldest = Moments(cases, moments.age[::-1][last])
        seen = history.steps[history.steps["age"] <= history.steps["_case"].map(pd.Series(oldest.age, cases))]
        levels, medians = {}, {}
        for name in history.attributes:
            values = history.value(name, oldest)
            if is_number(values) and values.nunique() > 2:
                medians[name] = float(values.median())
            else:
                levels[name] = _common(values, MAX_LEVELS)
        return cls(longest, _common(seen.drop_duplicates(["_case", "step"])["step"], MOST_STEPS), levels, medians)

    def stage(self, moments: Moments) -> np.ndarray:
        return np.minimum(moments.age * STAGES // self.longest, STAGES - 1).astype(int)

    def table(self, history: History, moments: Moments) -> pd.DataFrame:
        """A column for each term, named by its (kind, subject, level)."""
        stage = self.stage(moments)
        columns: dict[tuple[str, str, str], np.ndarray] = {("stage", "", str(s + 1)): stage == s for s in range(STAGES)}
        for name, median in self.medians.items():
            values = history.value(name, moments)
            columns["number", name, ""] = values.fillna(median).to_numpy()
            columns["value", name, "not recorded"] = values.isna().to_numpy()
        for name, levels in self.levels.items():
            values = history.value(name, moments)
            columns |= {("value", name, as_text(level)): values.isin([level]).to_numpy(bool) for level in levels}
        (first, past), (age, latest) = history.span(moments), history.latest(moments)
        columns["silence", "", ""] = (moments.age - age) / DAY
        for name in self.steps:
            before = np.append(0, np.cumsum((history.steps["step"] == name).to_numpy()))
            count = before[past] - before[first]
            columns["count", name, ""] = count
            columns["ever", name, ""] = count > 0
            columns["latest", name, ""] = before[past] > before[latest]
        values = np.array(list(columns.values()), float).T
        return pd.DataFrame(values, columns=pd.MultiIndex.from_tuples(columns, names=["kind", "subject", "level"]))


def _common(values: pd.Series, most: int) -> list:
    counts = values.astype(object).value_counts().sort_index().sort_values(ascending=False, kind="stable")
    return counts.index[counts >= LEAST_CASES][:most].tolist()


def _attribute(watched: Watched, name: str) -> pd.DataFrame:
    """A case's attribute is taken as known from the start, and an event's from that event on."""
    timelines = watched.timelines
    known = pd.DataFrame({"value": timelines.attribute(name), "age": 0.0})
    stored = timelines.stored_name(name)
    if stored not in timelines.cases:
        source = Edge.at(timelines.events, timelines.first(timelines.events[stored].notna().to_numpy()))
        known["age"] = np.where(source.time <= timelines.as_of, elapsed(watched.windows.start, source), np.inf)
    return known
