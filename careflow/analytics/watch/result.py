"""The result of surveillance: tables without ids, and beside them the lists of cases."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from careflow.analytics.watch import wording
from careflow.analytics.watch.alerts import Alerts
from careflow.analytics.watch.guidelines import COUNTS, STATUSES, Judged
from careflow.errors import StudyError
from careflow.result import Result, records
from careflow.study.watch import WatchSettings

RECENT = 4  # periods at the end of each series whose signals are listed
NO_DEVICE = "The worklist supports review by people who know the cases. It is not a medical device."


@dataclass(frozen=True, eq=False, repr=False)
class Watch(Result):
    settings: WatchSettings
    as_of: str | None  # the extract's date; None where times are relative
    load: int
    outcome: str | None
    descriptive: bool  # outcomes by group and by compliance are of whole pathways
    notes: tuple[str, ...]
    attrition: pd.DataFrame
    rates: pd.DataFrame  # of meeting each rule, `by` all, group, site and period
    compliance_risk: pd.DataFrame  # of the outcome after a broken rule, against the rest
    alerts: Alerts
    trends: pd.DataFrame  # of the measures "share", "outcome" and "broken"
    changes: pd.DataFrame
    # The rest names cases.
    cases: pd.DataFrame
    open_cases: pd.DataFrame  # by falling risk
    moved: pd.DataFrame
    judged: dict[str, Judged]

    @property
    def rules(self) -> pd.DataFrame:
        """One row a rule."""
        return self.rates[self.rates["by"] == "all"].drop(columns=["by", "value"])

    @property
    def worklist(self) -> pd.DataFrame:
        """The open cases with an alert, by falling risk."""
        return self.open_cases[self.open_cases["alert"]].drop(columns="alert")

    @property
    def signals(self) -> pd.DataFrame:
        """The points beyond their control limits, among the last few of each series."""
        recent = self._recent
        return recent[recent["signal"] != ""].sort_values("period", ascending=False, kind="stable")

    def verdicts(self, rule: str | None = None) -> pd.DataFrame:
        """Each case's `status` by one rule or all, with the `day` it was reached or, if not yet due, the deadline."""
        parts = []
        for judged in [self._judged(rule)] if rule else self.judged.values():
            status = np.array(STATUSES, object)[judged.status]
            days = judged.days()
            parts.append(self.cases.assign(rule=judged.name, status=status))
            if self.as_of:
                parts[-1]["day"] = pd.Series(days.astype(str), self.cases.index, object).mask(np.isnat(days), None)
        return pd.concat(parts) if parts else self.cases[:0].assign(rule="", status="")

    def compliance(self, rule: str) -> pd.Series:
        """A grouping for `Workspace.outcomes`: by case id, whether it had broken the rule when follow-up began."""
        return self._judged(rule).compliance().set_axis(self.cases["case"].to_numpy()).dropna()

    def tables(self) -> dict[str, pd.DataFrame]:
        mark = " (descriptive)" if self.descriptive else ""
        by = self.rates["by"]
        periods = self.rates[by == "period"].groupby("name", sort=False).tail(RECENT)
        tables = {
            "Guideline rules": wording.rates(self.rates[by == "all"]),
            "Rules by group": wording.rates(self.rates[by == "group"], "Group"),
            "Rules by site": wording.rates(self.rates[by == "site"], "Site"),
            "Rules in the latest periods": wording.rates(periods, "Period"),
            f"Outcome after a broken rule{mark}": wording.compliance(self.compliance_risk),
            "Cases behind the risk model": self.alerts.sides.rename(columns=str.capitalize),
            "Risk model on later cases": wording.validation(self.alerts.validation),
            "Alerts": pd.DataFrame([self._alert_counts()]).pipe(wording.alerts) if self.alerts.useful else by[:0],
            f"Signals in the latest periods{mark}": wording.trends(self.signals),
            f"Changes in load {self.load}": wording.changes(self.changes),
        }
        return {title: table for title, table in tables.items() if not table.empty}

    def to_json(self) -> dict[str, Any]:
        """It holds no case id. `export` writes the lists of cases."""
        alerts = self.alerts
        model = {name: records(getattr(alerts, name)) for name in ("sides", "validation", "calibration", "terms")}
        frames = ("attrition", "rates", "compliance_risk", "trends", "signals", "changes")
        return {
            "cases": len(self.cases),
            "as_of": self.as_of,
            "load": self.load,
            "outcome": self.outcome,
            "descriptive": self.descriptive,
            "rules": records(self.rules.astype(dict.fromkeys(COUNTS, int))),
            "alerts": {"useful": alerts.useful} | self._alert_counts() | model,
            **{name: records(getattr(self, name)) for name in frames},
            "settings": self.settings.model_dump(mode="json", exclude_defaults=True),
            "notes": list(self.notes),
        }

    def __repr__(self) -> str:
        return f"<Watch of {len(self.cases):,} cases: {len(self.judged)} rules, {len(self.worklist):,} alerts>"

    @property
    def _recent(self) -> pd.DataFrame:
        """The last points with limits, by the periods of each measure: a series that has died out has none."""
        tested = self.trends[self.trends["expected"].notna()]
        rank = tested.groupby("measure")["period"].rank(method="dense", ascending=False)
        return tested[rank <= RECENT]

    def _alert_counts(self) -> dict[str, Any]:
        counts = {"open": len(self.open_cases), "worklist": len(self.worklist), "new": int(self.worklist["new"].sum())}
        return counts | {"min_risk": self.alerts.min_risk}

    def _judged(self, rule: str) -> Judged:
        if rule not in self.judged:
            raise StudyError(f'No rule is called "{rule}". The study has: {", ".join(self.judged) or "none"}.')
        return self.judged[rule]
