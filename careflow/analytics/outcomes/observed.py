"""What is known of the cases that are compared, whichever groups they are in. Each part is worked out once."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from careflow.analytics.cohort import Cohort
from careflow.analytics.outcomes import measures
from careflow.analytics.outcomes.describe import MAX_LEVELS, is_number
from careflow.analytics.outcomes.followup import FollowUp, follow_up
from careflow.analytics.timelines import Timelines
from careflow.analytics.window import Windows
from careflow.frames import is_attribute
from careflow.study import Study

UNIT_NAMES = {"min": "minutes", "h": "hours", "d": "days", "w": "weeks", "y": "years"}


@dataclass(frozen=True)
class Observed:
    timelines: Timelines
    cohort: Cohort
    windows: Windows
    study: Study

    @cached_property
    def followed(self) -> dict[str, FollowUp]:
        """By outcome."""
        study, given = self.study, (self.timelines, self.cohort, self.windows)
        return {n: follow_up(*given, o, study.observation, study.pathway.whole) for n, o in study.outcomes.items()}

    @cached_property
    def covariates(self) -> pd.DataFrame:
        return measures.baseline(self.timelines, self.windows, self.study.compare.covariates)

    @cached_property
    def described(self) -> pd.DataFrame:
        """By default the covariates and the attributes, but not text with many values, which may identify people."""
        cases, names = self.timelines.cases, self.study.compare.describe
        if names is None:
            own = [n for n in cases if is_attribute(n) and (is_number(cases[n]) or cases[n].nunique() <= MAX_LEVELS)]
            names = (*self.study.compare.covariates, *own)
        return measures.baseline(self.timelines, self.windows, names).loc[self.cohort.cases.index]

    @cached_property
    def measured(self) -> list[tuple[str, str, str, pd.Series]]:
        """Each measure's name, kind and unit, and its value by case."""
        timelines, settings, rows = self.timelines, self.study.compare, self.cohort.cases.index
        onsets = [
            (name, "onset", "days", followed.cases["days"][followed.cases["status"] == "outcome"])
            for name, followed in self.followed.items()
        ]
        markers = [
            (name, "biomarker", marker.unit, measures.biomarker(timelines, self.windows, marker).loc[rows])
            for name, marker in settings.biomarkers.items()
        ]
        times = [
            (name, "time", UNIT_NAMES[between.unit], measures.time_between(timelines, between).loc[rows])
            for name, between in settings.times.items()
        ]
        return onsets + markers + times
