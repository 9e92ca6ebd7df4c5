"""A dataset at a glance: its size, its period and how complete it is."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from careflow.analytics.timelines import Timelines, local_day
from careflow.frames import is_tied, starts_run
from careflow.workspace import Workspace


@dataclass(frozen=True)
class Profile:
    """months: `month` and `events`; empty, like `period`, where times are relative."""

    patients: int
    cases: int
    events: int
    period: tuple[date, date] | None
    activities: pd.Series  # events by activity, most first
    months: pd.DataFrame
    quality: pd.DataFrame  # `what`, `count`, `share`


def profile(workspace: Workspace) -> Profile:
    return workspace.current.remembered("profile", lambda: _profile(workspace.timelines()))


def activities(timelines: Timelines) -> pd.Series:
    counts = timelines.events["activity"].value_counts()
    return counts[counts > 0].rename(index=str)


def _profile(timelines: Timelines) -> Profile:
    cases, events = timelines.cases, timelines.events
    months, period = pd.DataFrame({"month": [], "events": []}), None
    if len(events) and not timelines.relative:
        days = local_day(events["time"].to_numpy(), events["_offset"].to_numpy())
        counts = np.bincount(days - days.min())
        dates = np.arange(days.min(), days.max() + 1).astype("datetime64[D]")
        period = dates[0].item(), dates[-1].item()
        each = dates.astype("datetime64[M]")
        first = np.flatnonzero(starts_run(each))
        months = pd.DataFrame({"month": each[first].astype(str), "events": np.add.reduceat(counts, first)})
    sizes = cases["patient"].nunique(), len(cases), len(events)
    return Profile(*sizes, period, activities(timelines), months, _quality(timelines))


def _quality(timelines: Timelines) -> pd.DataFrame:
    cases, events = timelines.cases, timelines.events
    case, time = events["_case"].to_numpy(), events["time"].to_numpy()
    sizes = np.bincount(case, minlength=len(cases))
    found = {
        "Cases with no event": sizes == 0,
        "Cases with one event": sizes == 1,
        "Events at the same instant as another of their case": is_tied(events),
        "Events with a date and no time of day": events["_date"].to_numpy(),
        "Events dated after the extract": (time > timelines.as_of) & (not timelines.relative),
        **{f"Cases with no {name}": cases[name].isna().to_numpy() for name in timelines.attributes if name in cases},
    }
    rows = [(what, int(marks.sum()), float(marks.mean())) for what, marks in found.items() if marks.any()]
    return pd.DataFrame(rows, columns=["what", "count", "share"]).astype({"share": float})


def ready(workspace: Workspace) -> bool:
    """Whether the study's dataset is loaded. If so, the study is brought up to date."""
    return workspace.study.dataset in workspace.datasets() and workspace.cohort() is not None
