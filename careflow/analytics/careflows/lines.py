"""The table by line of therapy: what comes first, second and third, whatever came before it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from careflow.analytics.cohort import Cohort
from careflow.frames import ranges
from careflow.result import Result, records
from careflow.study.section import DAY


@dataclass(frozen=True, eq=False)
class Lines(Result):
    """lines: `line`, `step`, `cases`, their shares, and median days from the window's start and on the step."""

    lines: pd.DataFrame = field(repr=False)
    attrition: pd.DataFrame = field(repr=False)
    notes: tuple[str, ...] = ()

    def tables(self) -> dict[str, pd.DataFrame]:
        shown = self.lines.assign(**{name: self.lines[name] * 100 for name in ("share_of_line", "share_of_cohort")})
        titles = ["Line", "Step", "Cases", "% of line", "% of cohort", "Starts on day (median)", "Lasts days (median)"]
        return {"Lines of therapy": shown.round(1).set_axis(titles, axis=1)}

    def to_json(self) -> dict[str, Any]:
        return {"lines": records(self.lines), "attrition": records(self.attrition), "notes": list(self.notes)}


def lines(cohort: Cohort, most: int) -> Lines:
    sizes = np.minimum(cohort.lengths[cohort.cases["pathway"].to_numpy()], most)
    steps = cohort.steps.take(ranges(cohort.first_steps, sizes))
    start = np.repeat(cohort.cases["start"].to_numpy("int64", na_value=0), sizes)
    steps = steps.assign(
        line=ranges(np.ones_like(sizes), sizes),
        day=np.maximum(steps["time"] - start, 0) / DAY,
        days=(steps["end"] - steps["time"]) / DAY,
    )
    table = (
        steps.groupby(["line", "step"], observed=True)
        .agg(cases=("day", "size"), median_start_day=("day", "median"), median_days=("days", "median"))
        .reset_index()
        .astype({"step": object})
    )
    table.insert(3, "share_of_line", table["cases"] / table.groupby("line")["cases"].transform("sum"))
    table.insert(4, "share_of_cohort", table["cases"] / len(cohort.cases))
    table = table.sort_values(["line", "cases", "step"], ascending=[True, False, True], ignore_index=True)
    return Lines(table, cohort.attrition, cohort.notes)
