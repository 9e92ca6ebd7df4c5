"""One group beside the rest or beside another, and one case's events."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import pandas as pd

from careflow.analytics.cohort import Cohort
from careflow.analytics.timelines import Timelines
from careflow.analytics.window import Windows
from careflow.errors import InputError
from careflow.frames import is_attribute, starts_run
from careflow.study.section import SECOND

REST = "The rest"


def sides(groups: pd.Series, name: str, against: str | None) -> pd.Series:
    """A grouping of two: the group, and another or all the rest. Any other case is in neither."""
    own = (groups == name).to_numpy()
    other = ~own if against is None else (groups == against).to_numpy() & ~own
    names = [name, against or (REST if name != REST else "All others")]
    codes = np.select([own, other], [0, 1], -1)
    return pd.Series(pd.Categorical.from_codes(codes, names), groups.index, name=groups.name)


def arrivals(cohort: Cohort) -> pd.DataFrame:
    """When each case first takes each of its steps: `case` (a position), `step`, `seconds` into its window; sorted."""
    steps = cohort.steps
    case = np.repeat(np.arange(len(cohort.cases)), cohort.lengths[cohort.cases["pathway"].to_numpy()])
    code = steps["step"].cat.codes.to_numpy()
    rows = np.argsort(code, kind="stable")
    rows = rows[starts_run(code[rows], case[rows])]
    since = steps["time"].to_numpy()[rows] - cohort.cases["start"].to_numpy("int64", na_value=0)[case[rows]]
    order = np.lexsort((since, code[rows]))
    step = steps["step"].array[rows[order]]
    return pd.DataFrame({"case": case[rows[order]], "step": step, "seconds": np.maximum(since[order], 0) / SECOND})


def timings(arrived: pd.DataFrame, two: pd.Series) -> pd.DataFrame:
    """For each `group` and `step`: the `cases` that take it, their `share`, and the quartiles of when, in seconds."""
    side, tables = two.cat.codes.to_numpy(), []
    for number, name in enumerate(two.cat.categories):
        own = arrived[side[arrived["case"].to_numpy()] == number]
        first = np.flatnonzero(starts_run(own["step"].cat.codes.to_numpy()))
        count = np.diff(first, append=len(own))
        table = pd.DataFrame({"group": name, "step": own["step"].array[first].astype(object), "cases": count})
        table["share"] = count / max((side == number).sum(), 1)
        seconds = own["seconds"].to_numpy()
        for column, quantile in (("q1", 0.25), ("median", 0.5), ("q3", 0.75)):
            place = (count - 1) * quantile
            low, high = (seconds[first + edge(place).astype("int64")] for edge in (np.floor, np.ceil))
            table[column] = low + (high - low) * (place % 1)
        tables.append(table.sort_values(["median", "step"]))
    return pd.concat(tables, ignore_index=True)


@dataclass(frozen=True)
class CaseTimeline:
    """events: `activity`, `time` and `end` as written, `window`, `value` and attributes, with `_from` and `_to`.

    `_from`, `_to` and `close` are seconds from the window's start.
    """

    case: str
    patient: str
    attributes: dict[str, object]
    events: pd.DataFrame
    steps: tuple[str, ...] | None  # None outside the cohort
    close: float | None


def timeline(timelines: Timelines, windows: Windows, cohort: Cohort, case: str) -> CaseTimeline:
    found = np.flatnonzero(timelines.cases["case"].to_numpy() == case)
    if not len(found):
        raise InputError(f'There is no case "{case}". An id is written exactly as in the file.')
    row = int(found[0])
    rows = slice(*timelines.events["_case"].to_numpy().searchsorted([row, row + 1]))
    own, record = timelines.events.iloc[rows], timelines.cases.iloc[row]
    start = windows.start.time[row] if windows.start.exists[row] else own["time"].min()
    events = pd.DataFrame(
        {
            "activity": own["activity"].astype(object),
            "time": list(map(_written, own["time"], own["_offset"], own["_date"], strict=True)),
            "end": list(map(_written, own["end"], own["_end_offset"], own["_end_date"], strict=True)),
            "window": np.array(["before", "in", "after"])[windows.sides[rows] + 1],
        }
    )
    details = own[["value", *filter(is_attribute, own)]]
    events = events.drop(columns=["time", "end"] * timelines.relative).join(details, rsuffix=" (attribute)")
    events = events.dropna(axis=1, how="all") if len(events) else events
    events["_from"] = (own["time"] - start) / SECOND
    events["_to"] = (own["end"].fillna(own["time"]).astype("int64") - start) / SECOND
    return CaseTimeline(
        case,
        record["patient"],
        record[list(filter(is_attribute, record.index))].dropna().to_dict(),
        events,
        cohort.pathways["steps"][cohort.cases["pathway"][row]] if row in cohort.cases.index else None,
        (windows.close.time[row] - start) / SECOND if windows.close.exists[row] else None,
    )


def _written(instant: int, offset: int, is_date: bool) -> str | None:
    if pd.isna(instant):
        return None
    moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(microseconds=int(instant))
    text = moment.astimezone(timezone(timedelta(seconds=int(offset)))).isoformat(" ")
    return text[:10] if is_date else text.removesuffix("+00:00")
