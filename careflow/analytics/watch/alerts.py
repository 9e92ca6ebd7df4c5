"""Each open case's risk of the outcome, from a model that has shown it can predict later cases."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from careflow.analytics.watch import explain, model
from careflow.analytics.watch.cases import Watched
from careflow.analytics.watch.features import History, Moments
from careflow.analytics.watch.rates import OPEN, WITH, WITHOUT
from careflow.analytics.window import BEFORE
from careflow.study.section import DAY

LEAST_EVENTS = 20  # cases with the outcome, and cases without, on each side of the validation
ALPHA = 0.01
FILLED_LATER = 0.2  # an attribute that open cases lack this much more often is recorded when cases end
RISKS = ["days_open", "risk", "alert", "reasons", "next_steps"]
SIDES = ["side", "from", "to", "cases", "events"]
TERMS = ["kind", "subject", "level", "odds_ratio"]


@dataclass(frozen=True)
class Alerts:
    """risks: RISKS for each open case, indexed like `Cohort.cases`. Without a `useful` model no case has a risk."""

    risks: pd.DataFrame
    notes: tuple[str, ...]
    useful: bool = False
    min_risk: float | None = None
    validation: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=model.VALIDATION))
    calibration: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=model.CALIBRATION))
    sides: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=SIDES))
    terms: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=TERMS))


def alerts(watched: Watched) -> Alerts:
    if obstacle := _obstacle(watched):
        return Alerts(_unrated(pd.Series([], dtype=float)), (f"No alerts: {obstacle}",))
    rows, course = watched.course(from_start=True)
    start, longest = watched.windows.start, course.settled_by()
    cases = watched.cases.loc[rows].assign(start=start.time[rows], age=course.age, result=course.state == WITH)
    ages = pd.Series(course.reach, rows)[course.state == OPEN]
    # Cases are chosen by their start alone: among recent ones, only those that ended early have a result.
    known = cases[np.isin(course.state, [WITH, WITHOUT]) & (course.reach >= longest) & (course.age > 0)]
    known = known.sort_values(["start", "case"])
    sides = model.split(known, longest) if len(known) else (known, known)
    if min(count for side in sides for count in (side["result"].sum(), (~side["result"]).sum())) < LEAST_EVENTS:
        why = (
            f"a model needs {LEAST_EVENTS} ended cases with the outcome and {LEAST_EVENTS} without, both to learn from"
        )
        return Alerts(_unrated(ages), (f"No alerts: {why} and, starting after those had ended, to be tested on.",))

    names, notes = _attributes(watched, known.index, ages.index)
    latest = known.tail(model.MOST_CASES)
    history = History.of(watched, np.concatenate([side.index for side in (*sides, latest, ages)]), names)
    validation, calibration = model.validate(history, *sides, longest)
    found = Alerts(_unrated(ages), notes, validation=validation, calibration=calibration, sides=_sides(*sides))
    if validation["p"].iloc[0] >= ALPHA:
        return replace(found, notes=(*notes, "No alerts: on later cases the model did no better than the base rate."))
    return _rated(found, watched, history, latest, ages, longest)


def _obstacle(watched: Watched) -> str:
    if not watched.outcome:
        return "the study has no [outcomes]."
    if not watched.has_results:
        return f'without `ruled_out_by` or a `horizon`, no case is known to be free of "{watched.outcome_name}".'
    return "times are relative, so no case is known to be open today." if watched.timelines.relative else ""


def _unrated(ages: pd.Series) -> pd.DataFrame:
    columns = ((ages // DAY).astype(int), np.nan, False, "", "")
    return pd.DataFrame(dict(zip(RISKS, columns, strict=True)), ages.index)


def _attributes(watched: Watched, ended: pd.Index, waiting: pd.Index) -> tuple[list[str], tuple[str, ...]]:
    """The attributes that may be used. A case's own carry no time, so one that only ended cases have is left out."""
    study, cases = watched.study, watched.timelines.cases
    names = list(dict.fromkeys(study.compare.covariates if study.watch.attributes is None else study.watch.attributes))
    blank = cases[[name for name in names if name in cases]].isna()
    late = blank.columns[blank.loc[waiting].mean() - blank.loc[ended].mean() > FILLED_LATER]
    notes = [f'The model leaves out "{name}": open cases lack it far more often than ended ones.' for name in late]
    return [name for name in names if name not in late], tuple(notes)


def _sides(earlier: pd.DataFrame, later: pd.DataFrame) -> pd.DataFrame:
    rows = [
        (
            name,
            *(str(np.datetime64(int(t), "us"))[:10] for t in side["start"].iloc[[0, -1]]),
            len(side),
            side["result"].sum(),
        )
        for name, side in (("learned from", earlier), ("tested on", later))
    ]
    return pd.DataFrame(rows, columns=SIDES)


def _rated(
    found: Alerts, watched: Watched, history: History, known: pd.DataFrame, ages: pd.Series, longest: float
) -> Alerts:
    """Fit again on the latest ended cases, and rate the open ones."""
    [fitted] = model.trained(history, known, longest)
    min_risk = watched.study.watch.min_risk or min(2 * fitted.base_rate, (1 + fitted.base_rate) / 2)
    risks, notes, current = found.risks.copy(), found.notes, ages[ages <= longest]
    if stale := len(ages) - len(current):
        risks["reasons"] = f"open for longer than the {longest / DAY:,.0f} days in which 99% of cases end"
        notes += (
            f"{stale:,} open cases are older than {longest / DAY:,.0f} days, and get no risk. Check their records.",
        )
    if len(current):
        moments = Moments(current.index.to_numpy(), current.to_numpy())
        table = fitted.terms.table(history, moments)
        joined = History.of(watched, np.append(known.index, current.index), [], joined=True)
        endings = known[["age"]].assign(ending=_endings(watched)[known.index])
        risks.loc[current.index, "risk"] = fitted.risk(table)
        risks.loc[current.index, "reasons"] = explain.reasons(fitted, history, moments, table)
        risks.loc[current.index, "next_steps"] = explain.next_steps(
            joined, fitted.terms, model.landmarks(known, longest)[0], endings, moments
        )
    terms = np.exp(fitted.weights).reset_index(name="odds_ratio")
    risks["alert"] = risks["risk"] >= min_risk
    return replace(found, risks=risks, notes=notes, useful=True, min_risk=min_risk, terms=terms)


def _endings(watched: Watched) -> np.ndarray:
    """The activity that ended each case, or a word for reaching the horizon."""
    timelines, outcome = watched.timelines, watched.outcome
    assert outcome
    ends = timelines.named([*outcome.activities, *outcome.ruled_out_by, *outcome.competing])
    rows = timelines.first(ends & (watched.windows.sides != BEFORE))
    names = timelines.events["activity"].take(rows).to_numpy(object)
    free = watched.from_start.cases["status"].reindex(timelines.cases.index) == "event-free"
    return np.where(free, "nothing further", names)
