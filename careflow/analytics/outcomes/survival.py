"""Kaplan-Meier and Aalen-Johansen curves, numbers at risk and the log-rank test."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from careflow.analytics.outcomes.followup import OUTCOME, RULED_OUT, FollowUp
from careflow.analytics.outcomes.inference import Z, by_group

MAX_POINTS = 400
CURVE = ["days", "at_risk", "survival", "survival_low", "survival_high", "incidence", "low", "high"]
type Columns = dict[str, np.ndarray]


@dataclass(frozen=True)
class Curves:
    """points: `group` and CURVE at day 0, at each event and at the end; MAX_POINTS of them at most, each exact.
        `survival` is Kaplan-Meier, which censors competing events. `incidence`, `low` and `high` are by `method`.
    at_risk: `group`, `days`, `at_risk`, at round times.
    medians: by group, the days until half had the outcome; missing if that was not reached.
    """

    points: pd.DataFrame
    at_risk: pd.DataFrame
    medians: pd.Series
    method: str


def curves(followed: FollowUp, groups: pd.Series) -> Curves:
    """Each group's curve, with 95% log-log bands."""
    table, names = _tally(followed, groups), groups.cat.categories
    ticks = _round_times(table["days"].to_numpy().max(initial=0))
    points, at_risk, medians = [], [], pd.Series(np.nan, names)
    for code, rows in table.groupby("group"):
        days, status, cases = (rows[name].to_numpy() for name in ("days", "status", "cases"))
        curve = _curve(days, status, cases, followed.competes)
        medians.iloc[code] = _median(curve)
        kept = _thinned(curve)
        points.append(pd.DataFrame({"group": names[code], **{name: curve[name][kept] for name in CURVE}}))
        at_risk += [(names[code], tick, cases[days >= tick].sum()) for tick in ticks]
    return Curves(
        pd.concat(points, ignore_index=True) if points else pd.DataFrame(columns=["group", *CURVE]),
        pd.DataFrame(at_risk, columns=["group", "days", "at_risk"]),
        medians,
        "Aalen-Johansen" if followed.competes else "Kaplan-Meier",
    )


def log_rank(followed: FollowUp, groups: pd.Series) -> tuple[float, int, float] | None:
    """Chi-squared, degrees of freedom and p for equal hazards in all groups, or None with nothing to compare."""
    from lifelines.statistics import multivariate_logrank_test

    table = _tally(followed, groups)
    event = table["status"] == OUTCOME
    times = np.unique(table["days"][event])
    # Only the order matters: a case leaves after the last event that it was at risk for, which makes far fewer rows.
    table = table.assign(rank=np.searchsorted(times, table["days"], side="right"), event=event).query("rank > 0")
    table = table.groupby(["group", "rank", "event"], as_index=False)["cases"].sum()
    if table["group"].nunique() < 2 or (len(times) == 1 and table["event"].all()):
        return None
    test = multivariate_logrank_test(table["rank"], table["group"], table["event"], weights=table["cases"])
    return float(test.test_statistic), int(test.degrees_of_freedom), float(test.p_value)


def _tally(followed: FollowUp, groups: pd.Series) -> pd.DataFrame:
    """Cases counted by group, time and status. Curves and tests on these weighted rows are exact."""
    cases = followed.cases
    keys = {"group": by_group(cases, groups)[0], "days": cases["days"], "status": cases["status"].cat.codes}
    return pd.DataFrame(keys).value_counts(sort=False).sort_index().reset_index(name="cases")


def _curve(days: np.ndarray, status: np.ndarray, cases: np.ndarray, competes: bool) -> Columns:
    from lifelines import KaplanMeierFitter

    fit = KaplanMeierFitter().fit(days, status == OUTCOME, weights=cases)
    times, survival = fit.event_table.index.to_numpy(), fit.survival_function_.to_numpy()[:, 0]
    at_risk, events = (fit.event_table[name].to_numpy() for name in ("at_risk", "observed"))
    low, high = np.where((survival > 0) & (survival < 1), fit.confidence_interval_.to_numpy().T, np.nan)
    curve = {"days": times, "at_risk": at_risk.astype(int), "events": events}
    curve |= {"survival": survival, "survival_low": low, "survival_high": high}
    if not competes:
        return curve | {"incidence": 1 - survival, "low": 1 - high, "high": 1 - low}
    ended = np.bincount(times.searchsorted(days), cases * (status <= RULED_OUT), len(times))
    return curve | _aalen_johansen(at_risk.astype(float), events.astype(float), ended)


def _aalen_johansen(at_risk: np.ndarray, events: np.ndarray, ended: np.ndarray) -> Columns:
    """Incidence with its delta-method variance. lifelines breaks tied times at random, so it cannot serve here."""
    before = np.cumprod(np.append(1, 1 - ended / at_risk)[:-1])
    incidence = np.cumsum(before * events / at_risk)
    greenwood = ended / at_risk / np.maximum(at_risk - ended, 1)
    cross = before * events / at_risk**2
    variance = (
        incidence**2 * np.cumsum(greenwood)
        - 2 * incidence * np.cumsum(incidence * greenwood + cross)
        + np.cumsum(incidence**2 * greenwood + 2 * incidence * cross + before * cross * (at_risk - events) / at_risk)
    )
    inner = np.where((incidence > 0) & (incidence < 1 - 1e-12), incidence, np.nan)
    stretch = np.exp(Z * np.sqrt(np.maximum(variance, 0)) / (inner * -np.log(inner)))
    return {"incidence": np.minimum(incidence, 1), "low": inner**stretch, "high": inner ** (1 / stretch)}


def _median(curve: Columns) -> float:
    """When incidence reaches a half; the middle of the stretch where it is exactly a half, as in R."""
    reached, passed = (curve["days"][curve["incidence"] > 0.5 + margin][:1] for margin in (-1e-9, 1e-9))
    return np.append(reached, passed).mean() if len(reached) else np.nan


def _thinned(curve: Columns) -> np.ndarray:
    """The first and last rows and the steps between; of too many, those that keep the drawn curve closest."""
    steps = np.union1d(np.flatnonzero(curve["events"]), [0, len(curve["days"]) - 1])
    if len(steps) > MAX_POINTS:
        days, incidence = curve["days"][steps], curve["incidence"][steps]
        along = days / days[-1] + incidence / incidence[-1]
        steps = np.unique(steps[np.searchsorted(along, np.linspace(0, 2, MAX_POINTS))])
    return steps


def _round_times(longest: float) -> np.ndarray:
    """Up to seven times from 0, a round number of days apart."""
    if not longest:
        return np.zeros(1)
    steps = 10.0 ** np.floor(np.log10(longest / 6)) * np.array([1, 2, 5, 10])
    step = next(step for step in ([30, 60, 90, 180, 365, 730] if 100 < longest < 5000 else steps) if step * 7 > longest)
    return np.round(np.arange(longest // step + 1) * step, 12)
