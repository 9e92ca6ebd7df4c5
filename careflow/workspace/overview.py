"""What a study's rules make of the data, to be read before any method is run."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from careflow.result import Result, records
from careflow.workspace import Workspace


@dataclass(frozen=True, eq=False)
class Overview(Result):
    """steps: each step's number of `cases` and of `occurrences`. unmapped: `activity`, `events` and a `near` match."""

    cases: int
    pathways: int
    attrition: pd.DataFrame = field(repr=False)
    steps: pd.DataFrame = field(repr=False)
    unmapped: pd.DataFrame = field(repr=False)
    notes: tuple[str, ...] = ()

    def tables(self) -> dict[str, pd.DataFrame]:
        tables = {"Attrition": self.attrition, "Steps": self.steps}
        if len(self.unmapped):
            tables["Unmapped activities"] = self.unmapped.rename(columns={"near": "nearest in the table"})
        return {title: table.rename(columns=str.capitalize) for title, table in tables.items()}

    def to_json(self) -> dict[str, Any]:
        tables = {name: records(getattr(self, name)) for name in ("attrition", "steps", "unmapped")}
        return {"cases": self.cases, "pathways": self.pathways, **tables, "notes": list(self.notes)}


def overview(workspace: Workspace) -> Overview:
    with workspace.locked():
        cohort = workspace.cohort()
        unmapped = pd.DataFrame(columns=["activity", "events", "near"])
        if workspace.study.pathway.classification:
            timelines = workspace.timelines()
            assert timelines.classification
            activities = timelines.events["activity"][workspace.inside()]
            unmapped = timelines.classification.unmapped(activities, workspace.study.pathway.level)
    each = cohort.pathways[["steps", "cases"]].explode("steps").rename(columns={"steps": "step"})
    counts = {"cases": each.reset_index().drop_duplicates(["index", "step"]), "occurrences": each}
    steps = pd.DataFrame({name: rows.groupby("step")["cases"].sum() for name, rows in counts.items()})
    steps = steps.sort_values("cases", ascending=False, kind="stable").reset_index()
    return Overview(len(cohort.cases), len(cohort.pathways), cohort.attrition, steps, unmapped, cohort.notes)
