"""What all parts of surveillance know about the cohort's cases: where, when, and how each stands."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from careflow.analytics.cohort import Cohort
from careflow.analytics.outcomes import followup
from careflow.analytics.pathways import labels
from careflow.analytics.timelines import Timelines
from careflow.analytics.watch.rates import DROPPED, OPEN, WITH, WITHOUT, Course
from careflow.analytics.window import Edge, Windows
from careflow.errors import StudyError
from careflow.study import Study
from careflow.study.outcomes import Outcome
from careflow.study.section import DAY, SECOND, microseconds

_FREQUENCIES = {"week": "W", "month": "M", "quarter": "Q", "year": "Y"}
_STATES = {"outcome": WITH, "lost": DROPPED, "open": OPEN}


@dataclass(frozen=True)
class Watched:
    """A study's data at one extract date."""

    study: Study
    timelines: Timelines
    cohort: Cohort
    windows: Windows

    @cached_property
    def outcome_name(self) -> str | None:
        name, outcomes = self.study.watch.outcome, self.study.outcomes
        if name is not None and name not in outcomes:
            raise StudyError(
                f'watch.outcome: the study has no outcome "{name}". It has: {", ".join(outcomes) or "none"}.'
            )
        return name or next(iter(outcomes), None)

    @property
    def outcome(self) -> Outcome | None:
        return self.study.outcomes[self.outcome_name] if self.outcome_name else None

    @property
    def has_results(self) -> bool:
        """Whether a case can be known to be free of the outcome."""
        return bool(self.outcome and (self.outcome.ruled_out_by or self.outcome.horizon))

    @property
    def ends(self) -> tuple[str, ...]:
        """The activities after which no rule is due."""
        if self.study.watch.ends is not None:
            return self.study.watch.ends
        names, outcome = self.study.observation.lost, self.outcome
        if outcome:
            names += (*(() if outcome.recurrent else outcome.activities), *outcome.ruled_out_by, *outcome.competing)
        return names

    @property
    def until_last_event(self) -> bool:
        return self.timelines.relative or self.study.observation.until == "last_event"

    @cached_property
    def last(self) -> Edge:
        """Each case's last event up to the extract."""
        events = self.timelines.events
        return Edge.at(events, followup.last_among(self.timelines, events["time"].to_numpy() <= self.timelines.as_of))

    @cached_property
    def stop(self) -> Edge:
        """Where a case's observation stopped before the extract, if it did."""
        start = self.windows.start
        span = followup.last_day(self.timelines, start, self.study.observation)
        day = start.day + (np.nan_to_num(span) + np.where(start.is_date, 0, _clock(start))).astype("int64") // DAY
        midnight = day * DAY - start.offset.astype("int64") * SECOND
        given = ~np.isnan(span) & (midnight + DAY <= self.timelines.as_of)
        if not self.until_last_event:
            return Edge(given, midnight, start.offset, given)
        last = self.last
        given &= midnight < last.time
        time, offset = np.where(given, midnight, last.time), np.where(given, start.offset, last.offset)
        return Edge(last.exists, time, offset, given | last.is_date)

    def reach(self, zero: Edge) -> np.ndarray:
        """For each case of the dataset, the time from an edge to the extract. Without a calendar, none is recent."""
        if self.timelines.relative:
            return np.full(len(zero.time), np.inf)
        return followup.time_until(zero, self.timelines.as_of)

    @cached_property
    def cases(self) -> pd.DataFrame:
        """The cohort's cases that have begun: `case`, `patient`, `site` and `period`, where there are such."""
        start, settings = self.windows.start, self.study.watch
        begun = start.exists & (start.time <= self.timelines.as_of)
        cases = self.cohort.cases.loc[begun[self.cohort.cases.index], ["case", "patient"]]
        if settings.site:
            cases = cases.assign(site=labels(self.timelines.attribute(settings.site).loc[cases.index]))
        if not self.timelines.relative:
            days, which = np.unique(start.day[cases.index], return_inverse=True)
            periods = pd.DatetimeIndex(days.astype("datetime64[D]")).to_period(_FREQUENCIES[settings.period])
            codes, distinct = pd.factorize(periods)
            names = [str(period).split("/")[0] for period in distinct]  # a week goes by its Monday
            cases = cases.assign(period=pd.Categorical.from_codes(codes[which], pd.Index(names, dtype=object)))
        return cases

    @cached_property
    def from_start(self) -> followup.FollowUp:
        """Follow-up from the first day, with a horizon that ends where the study's does."""
        outcome, span = self.outcome, self.study.pathway.span
        assert outcome
        if outcome.horizon and span:
            outcome = outcome.model_copy(update={"horizon": f"{(microseconds(outcome.horizon) + span) / SECOND:f}s"})
        return self._followed(outcome, True)

    @cached_property
    def from_close(self) -> followup.FollowUp:
        """Follow-up as `careflow outcomes` has it."""
        assert self.outcome
        return self.from_start if self.study.pathway.whole else self._followed(self.outcome, False)

    def course(self, from_start: bool) -> tuple[pd.Index, Course]:
        """The followed cases, and how they stand."""
        cases = (self.from_start if from_start else self.from_close).cases
        cases = cases[cases.index.isin(self.cases.index)]
        zero = self.windows.start if from_start or self.study.pathway.whole else self.windows.close
        states = np.array([_STATES.get(status, WITHOUT) for status in followup.STATUSES])
        age = np.round(cases["days"].to_numpy() * DAY)
        return cases.index, Course(states[cases["status"].cat.codes], age, self.reach(zero)[cases.index])

    def _followed(self, outcome: Outcome, whole: bool) -> followup.FollowUp:
        return followup.follow_up(self.timelines, self.cohort, self.windows, outcome, self.study.observation, whole)


def _clock(edge: Edge) -> np.ndarray:
    """The time of day, as written."""
    return (edge.time + edge.offset.astype("int64") * SECOND) % DAY
