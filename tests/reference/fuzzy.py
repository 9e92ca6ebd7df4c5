"""Fuzzy mining a day and a case at a time, in exact fractions, and a way to run the real thing with no database."""

from collections import defaultdict
from fractions import Fraction
from io import StringIO

import numpy as np
import pandas as pd

from careflow.analytics.classification import Classification
from careflow.analytics.fuzzy.aggregates import grow
from careflow.analytics.fuzzy.analysis import analyse, members_of
from careflow.analytics.fuzzy.stays import Stays
from careflow.analytics.timelines import Timelines
from careflow.analytics.window import DURING, windows
from careflow.study.fuzzy import FuzzySettings
from careflow.study.pathway import PathwayRules
from careflow.study.section import DAY


def window_events(events, weights, threshold):
    """events: (case, day, class, value). Gives (case, first day, last day, {class: mean value})."""
    days = defaultdict(dict)
    for case, day, name, value in events:
        days[case, day][name] = max(Fraction(value), days[case, day].get(name, 0))

    def similarity(a, b):
        pairs = [(weights[name], a.get(name, 0), b.get(name, 0)) for name in a | b]
        return sum(w * min(x, y) for w, x, y in pairs) / sum(w * max(x, y) for w, x, y in pairs)

    runs = []
    for case, day in sorted(days):
        if (case, day - 1) not in days or similarity(days[case, day - 1], days[case, day]) < Fraction(threshold):
            runs.append([])
        runs[-1].append((case, day))
    return [
        (*run[0], run[-1][1], {n: sum(days[d].get(n, 0) for d in run) / len(run) for d0 in run for n in days[d0]})
        for run in runs
    ]


def curve(orders, stays, day):
    """orders: (case, first day, last day, value) of one class. stays: each case's last day."""
    present = [case for case, last in stays.items() if last >= day]
    values = [max((v for c, a, b, v in orders if c == case and a <= day <= b), default=0) for case in present]
    return sum(values) / len(present), len(present)


def classification(text):
    table = pd.read_csv(StringIO(text), dtype=str, keep_default_na=False, skipinitialspace=True)
    return Classification(table.set_axis(table.index + 2), "classes.csv")


def by_day(*rows):
    """Events from (case, activity, day) or (case, activity, day, last day)."""
    frame = pd.DataFrame([(*row, None)[:4] for row in rows], columns=["case", "activity", "time", "end"])
    return frame.assign(**{name: pd.to_datetime(frame[name].astype(float), unit="D") for name in ("time", "end")})


def stays_of(frame, classes=None, max_days=None, **rules):
    frame = frame.sort_values(["case", "time"], kind="stable", ignore_index=True)
    case, ids = pd.factorize(frame["case"])
    time, end = (frame[name].to_numpy("datetime64[us]").astype("int64") for name in ("time", "end"))
    offset = np.zeros(len(frame), "int32")
    events = {"_case": case, "activity": frame["activity"].astype("category"), "time": time, "_offset": offset}
    events |= {"_date": time % DAY == 0, "end": pd.arrays.IntegerArray(end, frame["end"].isna().to_numpy())}
    events |= {"_end_offset": offset, "_end_date": end % DAY == 0}
    table = classification(classes) if classes else None
    timelines = Timelines(pd.DataFrame({"case": np.array(ids)}), pd.DataFrame(events), 30_000 * DAY, False, table)
    found = windows(timelines, PathwayRules(**rules))
    return Stays(timelines, found, found.sides == DURING, max_days)


def mined(frame, classes=None, rules=None, groups=None, over_similarities=False, **settings):
    settings = FuzzySettings(**settings)
    stays = stays_of(frame, classes, settings.max_days, **(rules or {}))
    cases = stays.timelines.cases
    members = members_of(len(cases), cases.index, None if groups is None else cases["case"].map(groups))
    return analyse(stays, grow(stays, settings), members, settings, pd.DataFrame(), over_similarities)
