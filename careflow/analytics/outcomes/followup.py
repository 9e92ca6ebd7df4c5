"""How each case's follow-up ended, and when. It starts where the pathway's window ends."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from careflow.analytics.cohort import Cohort
from careflow.analytics.timelines import Timelines, local_day
from careflow.analytics.window import AFTER, BEFORE, Edge, Windows
from careflow.errors import StudyError
from careflow.study.outcomes import Observation, Outcome
from careflow.study.section import DAY, SECOND, microseconds

STATUSES = ["outcome", "competing", "ruled out", "lost", "event-free", "open"]
OUTCOME, COMPETING, RULED_OUT, LOST, EVENT_FREE, OPEN = range(len(STATUSES))


@dataclass(frozen=True)
class FollowUp:
    """cases: the followed cases, indexed like `Cohort.cases`: `patient` (a number), `days` of follow-up, its
        `status` (one of STATUSES) and `result`: 1 with the outcome, 0 known to be without, NaN if not known.
    attrition: `rule`, `removed`, `remaining`, from the cohort down to the followed cases.
    competes: whether another event can end a case's risk, so that incidence is Aalen-Johansen.
    """

    cases: pd.DataFrame
    attrition: pd.DataFrame
    competes: bool


def follow_up(
    timelines: Timelines,
    cohort: Cohort,
    windows: Windows,
    outcome: Outcome,
    observation: Observation,
    whole: bool = False,
) -> FollowUp:
    """Follow the cohort from each window's close or, for the descriptive `whole` analysis, from its start."""
    zero, later = (windows.start, windows.sides != BEFORE) if whole else (windows.close, windows.sides == AFTER)
    recorded = later & (timelines.events["time"].to_numpy() <= timelines.as_of)
    roles = [outcome.activities, outcome.competing, outcome.ruled_out_by, observation.lost]  # as in STATUSES
    masks = [timelines.named(names) for names in roles]
    endings = [Edge.at(timelines.events, timelines.first(mask & recorded)) for mask in masks]

    seen = elapsed(zero, Edge.at(timelines.events, last_among(timelines, recorded)))
    extract = np.full(len(seen), np.inf) if timelines.relative else np.fmax(time_until(zero, timelines.as_of), seen)
    observed = seen if timelines.relative or observation.until == "last_event" else extract
    limit = last_day(timelines, zero, observation)
    status, time = _first_ending(zero, endings, observed)
    status, time = np.where(limit < time, LOST, status), np.fmin(time, limit)

    # With no horizon and no ruling-out event, nothing tells a case without the outcome from one yet to have it.
    known = (status <= RULED_OUT) & bool(outcome.ruled_out_by)
    if outcome.horizon:
        horizon = microseconds(outcome.horizon)
        reached = (time > horizon) | ((time == horizon) & (status >= LOST))
        # Where the data records how cases end well, silence is no success: the case must be seen at the horizon.
        free = np.where(seen >= horizon, EVENT_FREE, OPEN) if outcome.ruled_out_by else EVENT_FREE
        status, time = np.where(reached, free, status), np.minimum(time, horizon)
        # A case too recent to reach the horizon could only be known by having an event, which would inflate the risk.
        known = (status != OPEN) & (status != LOST) & (extract >= horizon)

    rows = cohort.cases.index.to_numpy()
    out = {
        "Had the outcome before follow-up": (timelines.first(masks[0] & ~later) >= 0) & (not outcome.recurrent),
        "Ended before follow-up": timelines.first((masks[1] | masks[2] | masks[3]) & ~later) >= 0,
        "The window has not closed": ~zero.exists | (extract < 0),
        "Not observed after the window": np.isnan(observed) | (limit < 0),
    }
    kept, attrition = _attrition({rule: removed[rows] for rule, removed in out.items()})
    cases = {
        "patient": pd.factorize(cohort.cases["patient"])[0],
        "days": time[rows] / DAY,
        "status": pd.Categorical.from_codes(status[rows], STATUSES),
        "result": np.where(known, status == OUTCOME, np.nan)[rows],
    }
    competes = bool(outcome.competing or outcome.ruled_out_by)
    return FollowUp(pd.DataFrame(cases, cohort.cases.index)[kept], attrition, competes)


def elapsed(start: Edge, end: Edge) -> np.ndarray:
    """Microseconds from each case's start to its end, in whole days if either is a date. NaN without both."""
    gap = np.where(start.is_date | end.is_date, (end.day - start.day) * DAY, end.time - start.time)
    return np.where(start.exists & end.exists, np.maximum(gap, 0), np.nan)


def last_among(timelines: Timelines, among: np.ndarray) -> np.ndarray:
    """For each case, the row of its last event among a mask of events, or -1."""
    rows, found = np.flatnonzero(among), np.full(len(timelines.cases), -1)
    np.maximum.at(found, timelines.events["_case"].to_numpy()[rows], rows)
    return found


def time_until(zero: Edge, instant: np.ndarray | int) -> np.ndarray:
    gap = np.asarray(instant - zero.time, float)
    return np.where(zero.is_date, (local_day(np.asarray(instant), zero.offset) - zero.day) * DAY, gap)


def last_day(timelines: Timelines, zero: Edge, observation: Observation) -> np.ndarray:
    """The time to the end of each case's last observed day, or NaN where none is given."""
    name = observation.last_day
    if not name or (name not in timelines.cases and "last_day" not in observation.model_fields_set):
        return np.full(len(zero.time), np.nan)
    codes, texts = pd.factorize(timelines.attribute(name))
    days = pd.to_datetime(texts.astype(str), format="%Y-%m-%d", errors="coerce")
    if days.hasnans:
        raise StudyError(
            f'"{name}" ends observation, so it must hold dates such as 2024-12-31, not "{texts[days.isna()][0]}". '
            'To ignore it, set last_day = "" under [observation].'
        )
    day = np.append(days.to_numpy("datetime64[D]").astype("int64"), 0)[codes]
    return np.where(codes < 0, np.nan, time_until(zero, (day + 1) * DAY - 1 - zero.offset.astype("int64") * SECOND))


def _first_ending(zero: Edge, endings: list[Edge], observed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The status and time of what came first. A tie, by day if either event is a date, goes by STATUSES."""
    status, time = np.full(len(observed), OPEN), np.full(len(observed), np.inf)
    day, is_date = np.full(len(observed), np.nan), np.zeros(len(observed), bool)
    for code, ending in reversed(list(enumerate(endings))):
        when = elapsed(zero, ending)
        wins = (when <= time) | (ending.exists & (ending.is_date | is_date) & (ending.day == day))
        status[wins], time[wins], day[wins], is_date[wins] = code, when[wins], ending.day[wins], ending.is_date[wins]
    return status, np.where(status == OPEN, observed, time)


def _attrition(rules: dict[str, np.ndarray]) -> tuple[np.ndarray, pd.DataFrame]:
    """The cases that no rule leaves out, and each of the others counted under its first rule."""
    kept, rows = np.ones_like(next(iter(rules.values()))), []
    for rule, out in rules.items():
        rows.append((rule, (kept & out).sum(), (kept & ~out).sum()))
        kept &= ~out
    return kept, pd.DataFrame(rows, columns=["rule", "removed", "remaining"])
