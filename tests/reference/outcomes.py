"""For the tests of outcomes: inputs without a database, and follow-up worked out one case at a time."""

import numpy as np
import pandas as pd

from careflow.analytics.outcomes.comparison import compare
from careflow.analytics.outcomes.followup import STATUSES, FollowUp, follow_up
from careflow.analytics.outcomes.observed import Observed
from careflow.analytics.pathways import derive, gather
from careflow.analytics.timelines import Timelines
from careflow.analytics.window import windows
from careflow.study import Study
from careflow.study.section import DAY


def followed(cases):
    """From `days`, `status` and perhaps `patient`."""
    frame = cases[["days"]].assign(
        patient=cases.get("patient", np.arange(len(cases))),
        status=pd.Categorical(cases["status"], STATUSES),
        result=(cases["status"] == "outcome").astype(float).mask(cases["status"] == "open"),
    )
    return FollowUp(frame, pd.DataFrame(), competes=bool(cases["status"].isin(["competing", "ruled out"]).any()))


def two_by_two(a, n, c, m):
    """a of n cases in the first group had the outcome, and c of m in the second."""
    status = np.repeat(["outcome", "ruled out"] * 2, [a, n - a, c, m - c])
    groups = pd.Series(pd.Categorical.from_codes(np.repeat([0, 1], [n, m]), ["1", "2"]))
    return followed(pd.DataFrame({"days": 1.0, "status": status})), groups


def timelines(events, as_of=1000, relative=False, **attributes):
    """From a frame of `_case`, `activity` and `day`, and perhaps `_date` (true by default), `_offset` and `value`."""
    defaults = {"_date": True, "_offset": 0, "value": np.nan, "order": np.nan, "end": pd.NA}
    events = events.assign(time=(events["day"] * DAY).round(), **{k: v for k, v in defaults.items() if k not in events})
    events = events.astype({"activity": "category", "time": "int64", "_offset": "int32", "end": "Int64"})
    events = events.sort_values(["_case", "time", "activity"], ignore_index=True).drop(columns="day")
    ids = np.arange(events["_case"].max() + 1).astype(str)
    return Timelines(pd.DataFrame({"case": ids, "patient": ids} | attributes), events, (as_of + 1) * DAY - 1, relative)


def histories(*cases, **options):
    """From texts such as "A@0 Death@3.5". A whole day is a date, and "3.0" is an instant."""
    rows = [(case, *event.split("@")) for case, text in enumerate(cases) for event in text.split()]
    events = pd.DataFrame(rows, columns=["_case", "activity", "day"])
    return timelines(
        events.assign(_date=~events["day"].str.contains(".", regex=False), day=events["day"].astype(float)), **options
    )


def prepared(data, settings):
    study = Study.parse(settings)
    return data, gather(*derive(data, study, "test"), study), windows(data, study.pathway), study


def follow(data, outcome, pathway=None, observation=None):
    settings = {"pathway": pathway or {"until": "10d"}, "outcomes": {"bad": outcome}, "observation": observation or {}}
    *inputs, study = prepared(data, settings)
    return follow_up(*inputs, study.outcomes["bad"], study.observation, study.pathway.whole)


def compared(data, groups, **settings):
    return compare(Observed(*prepared(data, {"pathway": {"until": "10d"}} | settings)), pd.Series(groups), "test")


def naive_follow_up(events, window, as_of, horizon):
    """Walk one case's (day, activity) day by day: its status, days and result, or None if it is left out."""
    close = min(day for day, _ in events) + window
    if close > as_of or any(day < close and activity != "A" for day, activity in events):
        return None
    status = "open"
    for today in range(close, (min(as_of, close + horizon) if horizon else as_of) + 1):
        endings = {"Bad": "outcome", "Death": "competing", "Cure": "ruled out", "Moved": "lost"}
        if found := [name for activity, name in endings.items() if (today, activity) in events]:
            status = found[0]
            break
    if horizon and today == close + horizon and status in ("open", "lost"):
        status = "event-free" if any(today <= day <= as_of for day, _ in events) else "open"
    known = status not in ("open", "lost") and close + (horizon or 0) <= as_of
    return status, today - close, (status == "outcome") if known else None
