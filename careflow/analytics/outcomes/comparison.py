"""Compare the groups of a grouping on everything that the study names."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from careflow.analytics.outcomes import notes
from careflow.analytics.outcomes.adjusted import adjusted_risk
from careflow.analytics.outcomes.cox import GROUP, cox
from careflow.analytics.outcomes.describe import describe, summarise
from careflow.analytics.outcomes.followup import STATUSES, FollowUp
from careflow.analytics.outcomes.inference import by_group, holm
from careflow.analytics.outcomes.observed import Observed
from careflow.analytics.outcomes.ranks import rank_tests
from careflow.analytics.outcomes.result import CASES, COLUMNS, MEASURES, RISK, SURVIVAL, TOPICS, Outcomes
from careflow.analytics.outcomes.risk import relative_risk
from careflow.analytics.outcomes.survival import Curves, curves, log_rank
from careflow.errors import StudyError

MAX_GROUPS = 200
SMALLER = "(smaller groups)"
type Parts = Iterator[tuple[str, pd.DataFrame]]
"""Rows for the result, each with the name of its table."""


def compare(
    observed: Observed, groups: pd.Series, grouping: str, reference: str | None = None, topic: str | None = None
) -> Outcomes:
    """`groups` has a name for each case of the cohort. A case without one is left out, and counted.

    reference: in place of the study's. topic: the only one of TOPICS to work out.
    """
    if topic not in (None, *TOPICS):
        raise StudyError(f'No topic is called "{topic}". There are: {", ".join(TOPICS)}.')
    cohort, study, topics = observed.cohort, observed.study, [topic] if topic else TOPICS
    study = study.model_copy(update={"compare": study.compare.override(reference=reference)})
    groups = groups.reindex(cohort.cases.index).dropna().astype("category").cat.rename_categories(str)
    if groups.empty:
        why = "no case of the cohort is in a group" if len(cohort.cases) else "the study's cohort has no cases"
        raise StudyError(f"There is nothing to compare: {why}.")
    remarks = [*cohort.notes, *notes.on_study(study)]
    if len(groups.cat.categories) > MAX_GROUPS:
        remarks.append(f'Of {len(groups.cat.categories):,} groups, all but the largest are pooled as "{SMALLER}".')
        groups = _pooled(groups)
    ungrouped = pd.DataFrame(
        [{"rule": "In no group", "removed": len(cohort.cases) - len(groups), "remaining": len(groups)}]
    )
    if len(groups) < len(cohort.cases):
        observed = replace(observed, cohort=replace(cohort, cases=cohort.cases.loc[groups.index]))
    covariates = observed.covariates.drop(columns=grouping, errors="ignore")

    parts = [("attributes", describe(observed.described, groups))] if CASES in topics else []
    for name, followed in observed.followed.items():
        found = [("attrition", pd.concat([cohort.attrition, ungrouped, followed.attrition]))]
        found += _outcome(followed, groups, covariates, study.compare.reference, topics)
        parts += [(table, rows.assign(outcome=name)) for table, rows in found]
        remarks += notes.on_outcome(name, study.outcomes[name], followed, covariates)
    for measure in observed.measured if MEASURES in topics else ():
        parts += _measure(*measure, groups)

    tables = _stacked(parts, study.pathway.whole)
    if SURVIVAL in topics:
        remarks += notes.on_survival(study, tables)
    sizes = groups.value_counts(sort=False)
    return Outcomes(
        grouping=grouping,
        descriptive=study.pathway.whole,
        settings=study.model_dump(mode="json", include={"pathway", "outcomes", "observation", "compare"}),
        groups=pd.DataFrame({"group": sizes.index.astype(object), "cases": sizes.to_numpy()}),
        notes=tuple(dict.fromkeys([*remarks, *notes.on_measures(tables)])),
        **tables,
    )


def _pooled(groups: pd.Series) -> pd.Series:
    small = groups.value_counts(sort=False).sort_values(ascending=False, kind="stable").index[MAX_GROUPS - 1 :]
    kept = groups.cat.categories.difference([*small, SMALLER], sort=False)
    return groups.cat.set_categories([*kept, SMALLER]).fillna(SMALLER)


def _outcome(
    followed: FollowUp, groups: pd.Series, covariates: pd.DataFrame, reference: str | None, topics: list[str]
) -> Parts:
    adjusting = len(covariates.columns) > 0
    if RISK in topics:
        yield "risk", relative_risk(followed, groups)
        if adjusting:
            yield "adjusted_risk", adjusted_risk(followed, groups, covariates)
    if SURVIVAL in topics or MEASURES in topics:
        drawn = curves(followed, groups)
        yield "incidence", _incidence(followed, groups, drawn)
        yield "curves", drawn.points
        yield "at_risk", drawn.at_risk
    if SURVIVAL in topics:
        if test := log_rank(followed, groups):
            yield "tests", pd.DataFrame([("log-rank", "crude", GROUP, *test)], columns=COLUMNS["tests"][1:-1])
        for name, among in ({"crude": None, "adjusted": covariates} if adjusting else {"crude": None}).items():
            model = cox(followed, groups, among, reference)
            yield "hazards", model.hazards.assign(model=name)
            yield "tests", model.tests.assign(model=name)


def _incidence(followed: FollowUp, groups: pd.Series, drawn: Curves) -> pd.DataFrame:
    """How each group's follow-up ended, and where its curve stops."""
    codes, names = by_group(followed.cases, groups)
    cells = codes * len(STATUSES) + followed.cases["status"].cat.codes.to_numpy()
    counts = np.bincount(cells, minlength=len(names) * len(STATUSES)).reshape(len(names), len(STATUSES))
    table = pd.DataFrame(counts, names, ["events", "competing", "ruled_out", "lost", "event_free", "open"])
    table["cases"] = counts.sum(axis=1)
    table["person_years"] = np.bincount(codes, followed.cases["days"], len(names)) / 365.25
    end = drawn.points.drop_duplicates("group", keep="last").set_index("group")[["days", "incidence", "low", "high"]]
    table = table.assign(share=table["events"] / table["cases"], median_days=drawn.medians, method=drawn.method)
    return table.join(end).rename_axis("group").reset_index()


def _measure(name: str, kind: str, unit: str, values: pd.Series, groups: pd.Series) -> Parts:
    present = values.dropna()
    codes, names = by_group(present, groups)
    summary = summarise(present.to_numpy(float), codes, len(names))
    missing = np.bincount(by_group(values, groups)[0], minlength=len(names)) - summary["count"]
    overall, pairs = rank_tests(present, groups)
    yield "measures", summary.assign(measure=name, kind=kind, unit=unit, group=names, missing=missing)
    yield "pairs", pairs.assign(measure=name, kind=kind)
    if overall:
        yield "measure_tests", pd.DataFrame([(name, kind, *overall)], columns=COLUMNS["measure_tests"][:-1])


def _stacked(parts: list[tuple[str, pd.DataFrame]], descriptive: bool) -> dict[str, pd.DataFrame]:
    """Each table from its parts. A test is one family with the same test of the other outcomes or measures."""
    rows: dict[str, list[pd.DataFrame]] = defaultdict(list)
    for name, part in parts:
        rows[name] += [part.dropna(axis=1, how="all")] * (not part.empty)
    tables = {
        name: pd.concat(rows[name] or [pd.DataFrame()], ignore_index=True).reindex(columns=columns)
        for name, columns in COLUMNS.items()
    }
    for name, family in (("tests", ["test", "model", "term"]), ("measure_tests", ["kind"])):
        tables[name]["p_holm"] = tables[name].groupby(family)["p"].transform(holm)
    tables["tests"].loc[tables["tests"]["test"] == "proportional hazards", "p_holm"] = np.nan  # a check, not a finding
    return {name: table.assign(analysis="descriptive") if descriptive else table for name, table in tables.items()}
