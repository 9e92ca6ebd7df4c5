"""The result of careflow mining."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from careflow.analytics.careflows import families, timing
from careflow.analytics.careflows.tree import ARROW, END, OTHER, Step, grow, step_name, walk
from careflow.analytics.cohort import Cohort
from careflow.result import Result, records
from careflow.study.careflows import CareflowSettings


@dataclass(frozen=True, eq=False)
class Careflows(Result):
    """The frequent tree and its careflows.

    nodes: row 0 is the root and the rest come depth first, largest first: `parent`, `step`, `length`, `cases`;
        how many of those `went_on`, `ended` or `left` by a rare step; durations and waits in seconds.
    reach: the deepest node of each of the cohort's pathways.
    """

    settings: CareflowSettings
    nodes: pd.DataFrame = field(repr=False)
    reach: np.ndarray = field(repr=False)
    cohort: Cohort = field(repr=False)
    notes: tuple[str, ...] = ()

    @property
    def cases(self) -> int:
        """The size of the cohort."""
        return len(self.cohort.cases)

    @property
    def attrition(self) -> pd.DataFrame:
        return self.cohort.attrition

    @cached_property
    def careflows(self) -> pd.DataFrame:
        """One row a leaf, largest first: `name`, `steps`, `ended`, `cases` and its `node`."""
        paths: list[tuple[Step, ...]] = [()]
        names = [""]
        words = {step: step_name(step) for step in set(self.nodes["step"])}
        for parent, step in zip(self.nodes["parent"].tolist()[1:], self.nodes["step"].tolist()[1:], strict=True):
            paths.append((*paths[parent], step))
            names.append(names[parent] + ARROW + words[step] if parent else words[step])
        leaves = self.nodes.index.difference([0, *self.nodes["parent"].unique()]).tolist()
        table = pd.DataFrame(
            {
                "name": pd.Series([names[leaf] for leaf in leaves], dtype=object),
                "steps": pd.Series([tuple(filter(None, paths[leaf])) for leaf in leaves], dtype=object),
                "ended": np.array([paths[leaf][-1] == END for leaf in leaves], bool),
                "cases": self.nodes["cases"].to_numpy()[leaves],
                "node": np.array(leaves, "int64"),
            }
        )
        return table.sort_values(["cases", "name"], ascending=[False, True], ignore_index=True)

    @property
    def other(self) -> int:
        """The number of cases on no careflow."""
        return self.cases - int(self.careflows["cases"].sum())

    @cached_property
    def pathway_groups(self) -> pd.Series:
        """Each pathway's careflow, or Other."""
        codes = np.full(len(self.nodes), len(self.careflows))
        codes[self.careflows["node"].to_numpy()] = np.arange(len(self.careflows))
        groups = pd.Categorical.from_codes(codes[self.reach], [*self.careflows["name"], OTHER])
        return pd.Series(groups.remove_unused_categories(), name="careflows")

    @property
    def groups(self) -> pd.Series:
        """Each case's careflow, indexed like the cohort's cases."""
        return self.cohort.by_case(self.pathway_groups)

    def members(self, name: str) -> pd.DataFrame:
        """The `case` and `patient` of a phenotype."""
        return self.cohort.cases.loc[self.groups == name, ["case", "patient"]]

    @cached_property
    def similarity(self) -> pd.DataFrame:
        """How alike each two careflows are, from 0 to 1."""
        matrix = families.similarity(self.careflows["steps"].tolist(), self.settings.similarity)
        return pd.DataFrame(matrix, self.careflows["name"].tolist(), self.careflows["name"].tolist())

    @cached_property
    def families(self) -> pd.DataFrame:
        """Each careflow's `family`. Family 1 has the most cases."""
        number = families.families(
            self.similarity.to_numpy(), self.careflows["cases"].to_numpy(), self.settings.family_threshold
        )
        table = self.careflows[["name", "cases"]].assign(family=number).sort_values("family", kind="stable")
        return table.assign(family="Family " + table["family"].astype(str))[["family", "name", "cases"]]

    def values(self, measured: pd.DataFrame) -> pd.DataFrame:
        """A measurement on each node and arc, indexed like `nodes`. See `Workspace.measurements`."""
        return timing.values(self.cohort, walk(self.cohort, self.nodes), self.nodes, measured)

    def tables(self) -> dict[str, pd.DataFrame]:
        sizes = self.groups.value_counts(sort=False)
        table = pd.DataFrame({"Careflow": sizes.index.astype(object), "Cases": sizes.to_numpy()})
        return {"Careflows": table.assign(**{"% of cohort": (100 * table["Cases"] / self.cases).round(1)})}

    def to_json(self) -> dict[str, Any]:
        def written(step: Step) -> str | list[str] | None:
            return list(step) if len(step) > 1 else step[0] if step else None

        careflows = self.careflows.assign(steps=[list(map(written, steps)) for steps in self.careflows["steps"]])
        return {
            "cases": self.cases,
            "careflows": records(careflows),
            "other": self.other,
            "nodes": records(self.nodes.assign(step=[written(step) for step in self.nodes["step"]])),
            "settings": self.settings.model_dump() | {"support": self.settings.support(self.cases)},
            "attrition": records(self.attrition),
            "notes": list(self.notes),
        }


def mined(prefixes: list[dict[str, Any]], cohort: Cohort, settings: CareflowSettings) -> Careflows:
    """Build the result from the prefixes that Cypher found frequent."""
    support = settings.support(len(cohort.cases))
    limit = min(settings.view or settings.max_length, settings.max_length)
    nodes = grow(prefixes, len(cohort.cases), support, limit)
    strides = list(walk(cohort, nodes))
    reach = np.zeros(len(cohort.pathways), "int64")
    for stride in strides:
        reach = np.where(stride.node >= 0, stride.node, reach)

    # Each pathway stops at its deepest node because it has ended, has reached the limit or takes a rare step.
    length, counts = nodes["length"].to_numpy()[reach], cohort.pathways["cases"].to_numpy()
    over = length == cohort.lengths
    ended, left = (
        np.bincount(reach, counts * which, len(nodes)).astype("int64") for which in (over, ~over & (length < limit))
    )
    ends = nodes.index[1:][nodes["step"][1:].map(len) == 0]
    ended[ends] = nodes["cases"][ends]
    end_of = np.arange(len(nodes))
    end_of[nodes["parent"][ends]] = ends
    nodes = nodes.assign(went_on=nodes["cases"] - ended - left, ended=ended, left=left)

    notes = cohort.notes
    if len(nodes) == 1:
        notes += (f"No first step has {support:,} cases among the cohort's {len(cohort.cases):,}. Lower min_support.",)
    nodes = pd.concat([nodes, timing.timings(cohort, strides, nodes)], axis=1)
    return Careflows(settings, nodes, np.where(over, end_of[reach], reach), cohort, notes)
