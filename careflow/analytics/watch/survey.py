"""Put the parts of surveillance together."""

from collections.abc import Iterator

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

Changed = list[tuple[pd.DataFrame, pd.DataFrame]]
"""For each stored grouping, what `changes.changes` gave."""


def survey(
    watched: Watched,
    verdicts: pd.DataFrame,
    alerts: Alerts,
    groups: pd.Series,
    changed: Changed,
    load: int,
    earlier: tuple[int, pd.Series] | None,
) -> Watch:
    """earlier: the load that the last worklist before this one's was for, and its cases."""
    study, dated = watched.study, "period" in watched.cases and len(watched.cases) > 0
    judged = [Judged.of(watched, number, verdicts) for number in range(len(study.watch.rules))]
    weights = [(rule, rule.weights()) for rule in judged]
    series = [*trends.trends(watched, groups), *(r.trend(w) for r, w in weights)] if dated else []
    risks = [rule.risk() for rule in judged] if watched.has_results and len(watched.cases) else []
    cases = watched.cases.assign(group=groups)
    table = _stacked(series, trends.COLUMNS)
    return Watch(
        settings=study.watch,
        as_of=None if watched.timelines.relative else str(np.datetime64(watched.timelines.as_of // DAY, "D")),
        load=load,
        outcome=watched.outcome_name,
        descriptive=study.pathway.whole,
        notes=(*watched.cohort.notes, *alerts.notes, *_notes(watched, cases, alerts, table, changed, earlier)),
        attrition=watched.cohort.attrition,
        rates=_stacked([part for rule, own in weights for part in rule.rates(own, groups)], guidelines.RATES),
        compliance_risk=_stacked(risks, ["name", *risk.COUNTS[1:], *risk.ESTIMATES, "note"]),
        alerts=alerts,
        trends=table,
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
