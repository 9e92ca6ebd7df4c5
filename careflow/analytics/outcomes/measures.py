"""One value a case: biomarkers, times between events, and attributes as known when the window closed."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from careflow.analytics.outcomes.describe import is_number
from careflow.analytics.outcomes.followup import elapsed
from careflow.analytics.timelines import Timelines
from careflow.analytics.window import AFTER, DURING, Edge, Windows
from careflow.errors import StudyError
from careflow.frames import attribute_name
from careflow.study.outcomes import Biomarker, TimeBetween
from careflow.study.section import UNITS


def measured(timelines: Timelines, settings: Biomarker, among: np.ndarray) -> pd.DataFrame:
    """A biomarker's measurements among a mask of events: `_case`, `time` and `value`."""
    column = attribute_name(settings.attribute) if settings.attribute else "value"
    if column not in timelines.events or not is_number(timelines.events[column]):
        raise StudyError(f'A biomarker needs numbers, and no event attribute "{settings.attribute}" holds them.')
    events = timelines.events.loc[timelines.named(settings.activities) & among, ["_case", "time", column]]
    return events.rename(columns={column: "value"}).dropna()


def biomarker(timelines: Timelines, windows: Windows, settings: Biomarker) -> pd.Series:
    """Repeated measurements are reduced first, so that a case tested often counts once."""
    values = measured(timelines, settings, windows.sides == (DURING if settings.during == "window" else AFTER))
    return values.groupby("_case")["value"].agg(settings.reduce).reindex(timelines.cases.index)


def time_between(timelines: Timelines, settings: TimeBetween) -> pd.Series:
    """Missing for a case that lacks either event."""
    first = timelines.first(timelines.named(settings.start))
    start = Edge.at(timelines.events, first)
    closes = timelines.named(settings.until) & (start.lead(timelines.events) >= 0)
    closes[first[start.exists]] = False
    gap = elapsed(start, Edge.at(timelines.events, timelines.first(closes)))
    return pd.Series(gap / UNITS[settings.unit], timelines.cases.index)


def baseline(timelines: Timelines, windows: Windows, names: Sequence[str]) -> pd.DataFrame:
    """Attributes by case. An event attribute first recorded after the window is missing: it may follow the outcome."""
    columns = {}
    for name in names:
        source = timelines
        if (stored := timelines.stored_name(name)) in timelines.events:
            source = replace(timelines, events=timelines.events.loc[windows.sides != AFTER, ["_case", stored]])
        columns[name] = source.attribute(name)
    return pd.DataFrame(columns, timelines.cases.index)
