"""The outcomes of a grouping, as frames and as tables for people."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from careflow.analytics.outcomes import cox, describe, ranks, risk, survival, wording
from careflow.result import Result, records

TOPICS = [RISK, SURVIVAL, MEASURES, CASES] = ["Risk", "Survival", "Times and biomarkers", "Cases"]
_ESTIMATES = [*risk.ESTIMATES, "p_holm", "note"]
_ENDINGS = ["events", "share", "competing", "ruled_out", "lost", "event_free", "open", "person_years"]
_CURVE_END = ["method", "days", "incidence", "low", "high", "median_days"]
COLUMNS = {
    "attrition": ["outcome", "rule", "removed", "remaining"],
    "risk": ["outcome", *risk.COUNTS, *_ESTIMATES],
    "adjusted_risk": ["outcome", "group", "known", "events", *_ESTIMATES],
    "incidence": ["outcome", "group", "cases", *_ENDINGS, *_CURVE_END],
    "curves": ["outcome", "group", *survival.CURVE],
    "at_risk": ["outcome", "group", "days", "at_risk"],
    "hazards": ["outcome", "model", *cox.HAZARDS],
    "tests": ["outcome", "test", "model", "term", "statistic", "df", "p", "p_holm"],
    "measures": ["measure", "kind", "unit", "group", "count", "missing", *describe.SUMMARY],
    "measure_tests": ["measure", "kind", "statistic", "df", "p", "p_holm"],
    "pairs": ["measure", "kind", *ranks.PAIRS],
    "attributes": describe.COLUMNS,
}


@dataclass(frozen=True, eq=False, repr=False)
class Outcomes(Result):
    """Each frame has the columns in COLUMNS, and in a `descriptive` analysis a column `analysis` that says so."""

    grouping: str
    descriptive: bool
    settings: dict[str, Any]
    notes: tuple[str, ...]
    groups: pd.DataFrame  # `group`, `cases`
    attrition: pd.DataFrame  # from all the dataset's cases to those followed for each outcome
    risk: pd.DataFrame  # each group against the rest
    adjusted_risk: pd.DataFrame
    incidence: pd.DataFrame  # how follow-up ended, and the last point of each curve
    curves: pd.DataFrame
    at_risk: pd.DataFrame
    hazards: pd.DataFrame  # each group against the reference, in a "crude" and an "adjusted" model
    tests: pd.DataFrame  # log-rank, Wald and proportional hazards
    measures: pd.DataFrame  # of the kinds "biomarker", "time", and "onset" among the cases with an outcome
    measure_tests: pd.DataFrame  # Kruskal-Wallis
    pairs: pd.DataFrame  # Dunn and Wilcoxon
    attributes: pd.DataFrame  # the descriptive table

    def tables(self) -> dict[str, pd.DataFrame]:
        return {title: table for section in self.sections().values() for title, table in section.items()}

    def sections(self, outcome: str = "") -> dict[str, dict[str, pd.DataFrame]]:
        """The tables for people, by topic and title; of one outcome, if it is given."""
        if outcome:
            return replace(self, **{name: _about(getattr(self, name), outcome) for name in COLUMNS}).sections()
        mark = " (descriptive)" if self.descriptive else ""
        topics = {
            RISK: {
                "Risk against the rest": wording.risk(self.risk),
                "Adjusted risk against the rest": wording.risk(self.adjusted_risk),
            },
            SURVIVAL: {
                "Cumulative incidence": wording.incidence(self.incidence),
                "Hazard ratios": wording.hazards(self.hazards),
                "Tests of hazards": wording.tests(self.tests),
            },
            MEASURES: {
                "Outcomes and days to onset": wording.onset(self.groups, self.incidence, self.measures),
                "Biomarkers and times": wording.measures(self.measures),
                "Kruskal-Wallis tests": wording.tests(self.measure_tests),
                "Pairs of groups that differ most": wording.pairs(self.pairs),
            },
            CASES: {
                "Groups": self.groups.rename(columns=str.capitalize),
                "Who is in each group": wording.attributes(self.attributes),
                "Attrition": self.attrition[COLUMNS["attrition"]].rename(columns=str.capitalize),
            },
        }
        return {
            topic: {title + mark: table for title, table in tables.items() if not table.empty}
            for topic, tables in topics.items()
        }

    def to_json(self) -> dict[str, Any]:
        about = {"grouping": self.grouping, "descriptive": self.descriptive, "notes": list(self.notes)}
        frames = {name: records(getattr(self, name)) for name in ["groups", *COLUMNS]}
        return about | {"cases": int(self.groups["cases"].sum()), "settings": self.settings} | frames

    def __repr__(self) -> str:
        return f"<Outcomes by {self.grouping}: {len(self.groups):,} groups, {self.groups['cases'].sum():,} cases>"


def _about(table: pd.DataFrame, outcome: str) -> pd.DataFrame:
    """Without the rows of the other outcomes."""
    if "kind" in table:
        return table[(table["kind"] != "onset") | (table["measure"] == outcome)]
    return table[table["outcome"] == outcome] if "outcome" in table else table
