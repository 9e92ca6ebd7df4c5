"""From each case's verdicts to rates by group, site and period, and to outcomes by compliance."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from careflow.analytics.outcomes.risk import relative_risk
from careflow.analytics.selection import ADMITTED, exclusions
from careflow.analytics.timelines import local_day
from careflow.analytics.watch.cases import Watched
from careflow.analytics.watch.rates import Course, rates
from careflow.analytics.watch.trends import series
from careflow.analytics.window import Edge
from careflow.study.pathway import CohortRules
from careflow.study.section import DAY
from careflow.study.watch import Guideline

STATUSES = ["out of scope", "met", "not yet due", "broken"]  # numbered as in the query, and as the states of a Course
OUT_OF_SCOPE, MET, NOT_YET_DUE, BROKEN = range(4)
COUNTS = ["met", "broken", "not_yet_due", "out_of_scope"]
RATES = ["name", "by", "value", *COUNTS, "rate", "low", "high"]
COMPLIANCE = ["Broken", "Not broken"]
_LAST_DAY = 2_932_896  # of the year 9999; a later time stands for none


@dataclass(frozen=True)
class Judged:
    """One rule's verdicts, a row for each of `Watched.cases`."""

    watched: Watched
    name: str
    status: np.ndarray
    time: np.ndarray  # when the status was reached; for a case that is not yet due, its deadline
    opened: np.ndarray  # when the rule began to apply

    @classmethod
    def of(cls, watched: Watched, number: int, verdicts: pd.DataFrame) -> Judged:
        name, rule = list(watched.study.watch.rules.items())[number]
        status, time, opened = (verdicts[f"{column} {number}"].to_numpy() for column in ("status", "time", "opened"))
        inside, none = _in_scope(watched, rule), np.iinfo("int64").max
        return cls(watched, name, status * inside, np.where(inside, time, none), np.where(inside, opened, none))

    def weights(self) -> pd.DataFrame:
        start, rows = self.watched.windows.start, self.watched.cases.index
        age = np.where(self.opened <= self.watched.timelines.as_of, self.time.astype(float) - start.time[rows], 0)
        age = np.where(start.is_date[rows], age // DAY * DAY, age)
        return Course(self.status, age, self.watched.reach(start)[rows]).weights().set_axis(rows)

    def rates(self, weights: pd.DataFrame, groups: pd.Series) -> Iterator[pd.DataFrame]:
        """The share that meets the rule: of all cases, and by group, site and period."""
        cases = self.watched.cases.assign(all=pd.Series("", weights.index, "category"), group=groups)
        for by in (name for name in ("all", "group", "site", "period") if name in cases):
            cells = rates(weights, [cases[by].rename("value")])
            sizes = cases[by].value_counts().reindex(cells["value"]).to_numpy()
            counts = (
                cells["cases"] - cells["open"] - cells["events"],
                cells["events"],
                cells["open"],
                sizes - cells["cases"],
            )
            kept = {"rate": 1 - cells["rate"], "low": 1 - cells["high"], "high": 1 - cells["low"]}
            yield cells.astype({"value": object}).assign(
                name=self.name, by=by, **dict(zip(COUNTS, counts, strict=True)), **kept
            )[RATES]

    def trend(self, weights: pd.DataFrame) -> pd.DataFrame:
        return series(weights, self.watched.cases, "broken", self.name)

    def compliance(self) -> pd.Series:
        """Whether each case had broken the rule when its follow-up began. What came later predicts nothing."""
        rows = self.watched.cases.index
        broken, applies = self.status == BROKEN, self.status != OUT_OF_SCOPE
        if not self.watched.study.pathway.whole:
            broken, applies = broken & self._in_window(self.time), self._in_window(self.opened)
        codes = np.where(applies, np.where(broken, 0, 1), -1)
        return pd.Series(pd.Categorical.from_codes(codes, COMPLIANCE), rows, name=self.name)

    def risk(self) -> pd.DataFrame:
        """The outcome's risk after a broken rule, against the other cases that it applied to."""
        groups, followed = self.compliance().dropna(), self.watched.from_close
        own = replace(followed, cases=followed.cases[followed.cases.index.isin(groups.index)])
        return relative_risk(own, groups).head(1).assign(name=self.name)

    def days(self) -> np.ndarray:
        """`time` as the local day."""
        given = self.time < _LAST_DAY * DAY
        days = local_day(self.time * given, self.watched.windows.start.offset[self.watched.cases.index])
        return np.where(given, days.astype("datetime64[D]"), np.datetime64("NaT", "D"))

    def _in_window(self, time: np.ndarray) -> np.ndarray:
        pathway, rows, close = self.watched.study.pathway, self.watched.cases.index, self.watched.windows.close
        edge = Edge(*(column[rows] for column in (close.exists, close.time, close.offset, close.is_date)))
        return edge.exists & (time < edge.time + pathway.includes_end * np.where(edge.is_date, DAY, 1))


def _in_scope(watched: Watched, rule: Guideline) -> np.ndarray:
    study = watched.study.model_copy(update={"cohort": CohortRules(include=rule.only)})
    return exclusions(watched.timelines, watched.windows, study)[watched.cases.index] == ADMITTED
