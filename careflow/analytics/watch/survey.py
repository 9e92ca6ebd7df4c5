"""Put the parts of surveillance together."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from careflow.analytics.outcomes import risk
from careflow.analytics.watch import changes, guidelines, trends
from careflow.analytics.watch.alerts import Alerts
from careflow.analytics.watch.cases import Watched
from careflow.analytics.watch.guidelines import BROKEN, Judged
from careflow.analytics.watch.rates import TAIL
from careflow.analytics.watch.result import NO_DEVICE, Watch
from careflow.study.section import DAY

type Changed = list[tuple[pd.DataFrame, pd.DataFrame]]
"""For each stored grouping, what `changes.changes` gave."""


@dataclass(frozen=True)
class Rated:
    """The tables of rates, as in `Watch`."""

    rates: pd.DataFrame
    compliance_risk: pd.DataFrame
    trends: pd.DataFrame


def rated(watched: Watched, judged: list[Judged], groups: pd.Series) -> Rated:
    dated = "period" in watched.cases and len(watched.cases) > 0
    weights = [(rule, rule.weights()) for rule in judged]
    series = [*trends.trends(watched, groups), *(r.trend(w) for r, w in weights)] if dated else []
    risks = [rule.risk() for rule in judged] if watched.has_results and len(watched.cases) else []
    return Rated(
        _stacked([part for rule, own in weights for part in rule.rates(own, groups)], guidelines.RATES),
        _stacked(risks, ["name", *risk.COUNTS[1:], *risk.ESTIMATES, "note"]),
        _stacked(series, trends.COLUMNS),
    )


def survey(
    watched: Watched,
    judged: list[Judged],
    tables: Rated,
    alerts: Alerts,
    groups: pd.Series,
    changed: Changed,
    load: int,
    earlier: tuple[int, pd.Series] | None,
) -> Watch:
    """earlier: the load that the last worklist before this one's was for, and its cases."""
    study, cases = watched.study, watched.cases.assign(group=groups)
    return Watch(
        settings=study.watch,
        as_of=None if watched.timelines.relative else str(np.datetime64(watched.timelines.as_of // DAY, "D")),
        load=load,
        outcome=watched.outcome_name,
        descriptive=study.pathway.whole,
        notes=(*watched.cohort.notes, *alerts.notes, *_notes(watched, cases, alerts, tables.trends, changed, earlier)),
        attrition=watched.cohort.attrition,
        **vars(tables),
        alerts=alerts,
        changes=_stacked([sizes for sizes, _ in changed], changes.CHANGES),
        cases=cases,
        open_cases=_ranked(cases, alerts, judged, earlier[1] if earlier else pd.Series([], dtype=object)),
        moved=_stacked([moved for _, moved in changed], changes.MOVED),
        judged={rule.name: rule for rule in judged},
    )


def _stacked(parts: list[pd.DataFrame], columns: list[str]) -> pd.DataFrame:
    parts = [part[columns] for part in parts if len(part)]
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=columns)


def _ranked(cases: pd.DataFrame, alerts: Alerts, judged: list[Judged], listed: pd.Series) -> pd.DataFrame:
    rows = cases.index.get_indexer(alerts.risks.index)
    table = cases.take(rows).drop(columns=["period", "group"], errors="ignore").join(alerts.risks)
    table.insert(2, "new", table["alert"] & ~table["case"].isin(listed))
    table["broken_rules"] = ["; ".join(rule.name for rule in judged if rule.status[row] == BROKEN) for row in rows]
    table = table.sort_values(["risk", "case"], ascending=[False, True], ignore_index=True)
    table.insert(0, "rank", table.index + 1)
    return table


def _notes(
    watched: Watched,
    cases: pd.DataFrame,
    alerts: Alerts,
    table: pd.DataFrame,
    changed: Changed,
    earlier: tuple[int, pd.Series] | None,
) -> Iterator[str]:
    if alerts.useful:
        since = (
            f"New means not on the worklist of load {earlier[0]}." if earlier else "It is the first, so all are new."
        )
        yield f"{NO_DEVICE} {since}"
    if not watched.study.watch.rules:
        yield "The study has no guideline rules. Add them as [watch.rules.NAME]."
    if watched.timelines.relative:
        yield "Times are relative, so there are no periods or trends, and a case ends with its last event."
    for column, most in (("group", trends.MOST_GROUPS), ("site", trends.MOST_SITES)):
        if len(table) and column in cases and (count := len(set(cases[column].unique()) - {trends.TOO_RECENT})) > most:
            yield f"Trends follow the {most} largest of {count:,} {column}s."
    if (table["signal"] != "").any():
        yield f"When nothing changes, up to 1 point in {1 / (2 * TAIL):.0f} is still beyond its control limits."
    if not changed:
        yield "No change of groups is on record for the last load: it touched no case, or no grouping was stored yet."
