"""Each group's share and outcome rate by period, overall and at each site."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from careflow.analytics.outcomes.followup import elapsed
from careflow.analytics.watch.cases import Watched
from careflow.analytics.watch.rates import LIMITS, RATE, WITH, Course, estimated, rates, with_limits

ALL_CASES, ALL_SITES, TOO_RECENT = "(all cases)", "(all sites)", "(too recent to group)"
COLUMNS = ["measure", "name", "site", "period", *RATE, *LIMITS]
MOST_GROUPS, MOST_SITES = 30, 100  # the largest are followed
OWN_TIMING = 30  # events that a group needs before it is trusted to show when its own come


def formed(watched: Watched, groups: pd.Series) -> pd.Series:
    """Groups by pathway, with the cases too recent to have a whole one set apart."""
    recent = watched.reach(watched.windows.start)[groups.index] < _time_to_form(watched)
    return groups.cat.add_categories(TOO_RECENT).mask(recent, TOO_RECENT)


def trends(watched: Watched, groups: pd.Series) -> list[pd.DataFrame]:
    """Series of the measures "share" and "outcome"."""
    cases = watched.cases.assign(group=groups)
    grouped = cases[cases["group"] != TOO_RECENT]
    names = largest(grouped["group"], MOST_GROUPS)
    found = list(_shares(grouped, names))
    if watched.has_results:
        rows, course = watched.course(from_start=True)
        found.append(series(course.weights(), cases.loc[rows], "outcome", ALL_CASES))
        rows, course = watched.course(from_start=False)
        found += _outcomes(course, cases.loc[rows], names)
    return found


def series(weights: pd.DataFrame, cases: pd.DataFrame, measure: str, name: str) -> pd.DataFrame:
    """One rate by period, overall and at each site. `weights` has a row for each of `cases`."""
    weights = weights.set_axis(cases.index)
    cells = pd.concat([rates(weights.loc[keys[0].index], keys) for keys in _splits(cases)], ignore_index=True)
    return _finished(cells, measure, name)


def largest(values: pd.Series, most: int) -> list[str]:
    """The commonest values, in their own order."""
    sizes = values.value_counts(sort=False).loc[lambda size: size > 0]
    return sizes.index[sizes.index.isin(sizes.nlargest(most).index)].tolist()


def _splits(cases: pd.DataFrame) -> Iterator[list[pd.Series]]:
    """Site and period, first for all sites together."""
    everywhere = pd.Categorical.from_codes(np.zeros(len(cases), "int8"), [ALL_SITES])
    yield [pd.Series(everywhere, cases.index, name="site"), cases["period"]]
    if "site" in cases:
        own = cases[cases["site"].isin(largest(cases["site"], MOST_SITES))]
        yield [own["site"], own["period"]]


def _finished(cells: pd.DataFrame, measure: str, name: str) -> pd.DataFrame:
    cells = cells.astype({"site": object, "period": object})
    return with_limits(cells, ["site"]).assign(measure=measure, name=name)[COLUMNS]


def _time_to_form(watched: Watched) -> float:
    """How old a case must be for its pathway to be whole. Going by age alone favours no kind of case."""
    if watched.study.pathway.span:
        return watched.study.pathway.span - 1
    windows, rows = watched.windows, watched.cases.index
    lengths = elapsed(windows.start, windows.close if watched.study.pathway.closing else watched.last)[rows]
    return float(np.nanquantile(lengths, 0.99)) if np.isfinite(lengths).any() else 0


def _shares(cases: pd.DataFrame, names: list[str]) -> Iterator[pd.DataFrame]:
    if cases.empty:
        return
    counts = pd.concat(
        cases.loc[keys[0].index].groupby([*keys, "group"], observed=True).size().unstack(fill_value=0)
        for keys in _splits(cases)
    )
    totals = counts.sum(axis=1)
    for name in names:
        cells = pd.DataFrame({"cases": totals, "open": 0, "events": counts.get(name, 0), "counts": totals, "seen": 1.0})
        yield _finished(estimated(cells.fillna(0).astype({"events": int}).reset_index()), "share", name)


def _outcomes(course: Course, cases: pd.DataFrame, names: list[str]) -> Iterator[pd.DataFrame]:
    pooled = course.weights()
    for name in names:
        rows = np.flatnonzero(cases["group"] == name)
        own = course.take(rows)
        if len(rows):
            weights = own.weights() if (own.state == WITH).sum() >= OWN_TIMING else pooled.take(rows)
            yield series(weights, cases.take(rows), "outcome", name)
