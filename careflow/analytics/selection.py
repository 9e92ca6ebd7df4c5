"""Which cases a study's rules admit, and an account of the rest."""

from datetime import date

import numpy as np
import pandas as pd

from careflow.analytics.timelines import Timelines
from careflow.analytics.window import AFTER, BEFORE, DURING, Windows
from careflow.errors import StudyError
from careflow.frames import as_text
from careflow.study import Study
from careflow.study.pathway import Rule

ADMITTED = -1


def exclusions(timelines: Timelines, windows: Windows, study: Study) -> np.ndarray:
    """For each case, the first of `reasons` that removes it, or ADMITTED."""
    removed = [~windows.start.exists] if study.pathway.start else []
    removed += [~_meets(rule, timelines, windows) for rule in study.cohort.include]
    removed += [_meets(rule, timelines, windows) for rule in study.cohort.exclude]
    if not removed:
        return np.full(len(timelines.cases), ADMITTED)
    return np.select(removed, range(len(removed)), ADMITTED)


def reasons(study: Study) -> list[str]:
    return [
        *([f"Include: has the index event, {' or '.join(study.pathway.start)}"] if study.pathway.start else []),
        *(f"Include: {rule.name or _describe(rule)}" for rule in study.cohort.include),
        *(f"Exclude: {rule.name or _describe(rule)}" for rule in study.cohort.exclude),
    ]


def attrition(excluded: np.ndarray, study: Study) -> pd.DataFrame:
    """Every case is removed by exactly one rule, or remains."""
    rules = ["All cases", *reasons(study)]
    removed = np.bincount(excluded[excluded != ADMITTED] + 1, minlength=len(rules))
    return pd.DataFrame({"rule": rules, "removed": removed, "remaining": len(excluded) - removed.cumsum()})


def _meets(rule: Rule, timelines: Timelines, windows: Windows) -> np.ndarray:
    if rule.attribute:
        return _has_value(rule, timelines.attribute(rule.attribute))
    if rule.activities:
        counted = timelines.named(rule.activities)
        if rule.when != "ever":
            counted &= windows.sides == {"before": BEFORE, "during": DURING, "after": AFTER}[rule.when]
        return np.bincount(timelines.events["_case"][counted], minlength=len(timelines.cases)) >= rule.at_least
    if timelines.relative:
        raise StudyError("This dataset's times are relative, so a cohort rule cannot go by `first_day` or `last_day`.")
    first, last = ((day - date(1970, 1, 1)).days for day in (rule.first_day or date.min, rule.last_day or date.max))
    return windows.start.exists & (windows.start.day >= first) & (windows.start.day <= last)


def _has_value(rule: Rule, values: pd.Series) -> np.ndarray:
    met = values.isna().to_numpy() & rule.missing
    if rule.values:
        wanted = {as_text(value) for value in rule.values}
        met |= values.isin([value for value in values.dropna().unique() if as_text(value) in wanted]).to_numpy(bool)
    if (rule.min is not None or rule.max is not None) and values.notna().any():
        if values.dtype != "float64":
            raise StudyError(
                f'`min` and `max` need numbers, and "{rule.attribute}" holds text. '
                "Use `values`, or list what is not a number under the source's `missing` and load the dataset anew."
            )
        low, high = (-np.inf if rule.min is None else rule.min), (np.inf if rule.max is None else rule.max)
        met |= values.between(low, high).to_numpy()
    return met


def _describe(rule: Rule) -> str:
    if rule.attribute:
        tests = [*map(as_text, rule.values), _range(rule.min, rule.max), "missing" * rule.missing]
        return f"{rule.attribute} is {' or '.join(filter(None, tests))}"
    if rule.activities:
        times = f" at least {rule.at_least} times" * (rule.at_least > 1)
        return f"has {' or '.join(rule.activities)}{times}" + f" {rule.when} the window" * (rule.when != "ever")
    return f"the window starts {_range(rule.first_day, rule.last_day)}"


def _range(low: float | date | None, high: float | date | None) -> str:
    ends = [f"{word} {as_text(end)}" for word, end in (("from", low), ("up to", high)) if end is not None]
    return " ".join(ends)
