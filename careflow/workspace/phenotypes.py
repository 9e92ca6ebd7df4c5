"""Look into one group of a grouping, and into one case."""

from __future__ import annotations  # so that a notebook can show signatures whose types are not imported yet

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from careflow.analytics import phenotype
from careflow.analytics.careflows.mined import Careflows
from careflow.analytics.cohort import Cohort
from careflow.analytics.outcomes.describe import MAX_LEVELS
from careflow.cypher.database import cypher
from careflow.errors import DatabaseError, StudyError
from careflow.frames import is_attribute
from careflow.workspace import Workspace, queries
from careflow.workspace.queries import FROM_PATHWAYS

if TYPE_CHECKING:
    from careflow.analytics.outcomes.result import Outcomes


@dataclass(frozen=True)
class Phenotype:
    """sides: for each of the cohort's cases, this group, the one that it is set against, or neither."""

    workspace: Workspace
    cohort: Cohort
    sides: pd.Series

    @property
    def sizes(self) -> pd.Series:
        return self.sides.value_counts(sort=False)

    def members(self) -> pd.DataFrame:
        """Each `case` with its `patient` and its attributes."""
        with self.workspace.locked():
            cases = self._current().timelines().cases
        rows = self.sides.index[self.sides.cat.codes == 0]
        return cases.loc[rows, ["case", "patient", *filter(is_attribute, cases)]]

    def timings(self) -> pd.DataFrame:
        """How many of each side take each step, and when they first do."""
        with self.workspace.locked():
            arrived = self._current().current.remembered("arrivals", lambda: phenotype.arrivals(self.cohort))
        return phenotype.timings(arrived, self.sides)

    def outcomes(self, topic: str | None = None) -> Outcomes:
        """All the tables, or sooner those of one topic: "Risk", "Survival", "Times and biomarkers" or "Cases"."""
        from careflow.workspace.outcomes import UNCHECKED, compare

        other = self.sizes.index[1] if self.sizes.iloc[1] else None
        covariates = [name for name in self.workspace.study.compare.covariates if name != self.sides.name]
        with self.workspace.locked():
            result = compare(self._current(), self.sides.rename("sides"), covariates, other, topic)
        return replace(
            result, notes=tuple(n for n in result.notes if n != UNCHECKED or self.sides.name not in FROM_PATHWAYS)
        )

    def _current(self) -> Workspace:
        if self.workspace.cohort() is not self.cohort:
            raise DatabaseError("The data has just changed. Choose the group again.")
        return self.workspace


def chosen(workspace: Workspace, groups: pd.Series, name: str, against: str | None) -> Phenotype:
    cohort = workspace.cohort()
    if not groups.index.equals(cohort.cases.index):
        raise DatabaseError("These groups are not those of today's cohort. Choose the grouping again.")
    if absent := {name, against} - {None, *groups.unique()}:
        raise StudyError(f'No group is called "{absent.pop()}".')
    return Phenotype(workspace, cohort, phenotype.sides(groups, name, against))


def case(workspace: Workspace, name: str) -> phenotype.CaseTimeline:
    with workspace.locked():
        return phenotype.timeline(workspace.timelines(), workspace.windows(), workspace.cohort(), name)


def groupings(workspace: Workspace) -> list[str]:
    """Those worth offering: by pathway, by a saved query that gives one, and by an attribute with a few values."""

    def few() -> list[str]:
        timelines = workspace.timelines()
        return [name for name in timelines.attributes if 1 < timelines.attribute(name).nunique() <= MAX_LEVELS]

    attributes = workspace.current.remembered("attributes that group", few)
    saved = [name for name, query in queries.library(workspace).items() if query.groups]
    return list(dict.fromkeys([*FROM_PATHWAYS, *saved, *attributes]))


def grouping(workspace: Workspace, name: str) -> pd.Series:
    """A query can take seconds, so it is asked again only when its text, the data or the stored groups differ."""
    if (text := queries.saved(workspace, name)) is None:
        return workspace.grouping(name)
    asked = (name, text, workspace.stored.groupings())
    return workspace.current.remembered("queried grouping", lambda: workspace.grouping(name), asked)


def mining_query(result: Careflows) -> str:
    """The Cypher that counted these careflows, with its parameters, ready to run."""
    settings = result.settings
    values: dict[str, Any] = {"min_support": settings.support(result.cases), "max_length": settings.max_length}
    if settings.parallel:
        return queries.Query(cypher("parallel_prefixes")).given(values | {"min_share": settings.parallel_share})
    return queries.Query(cypher("prefixes")).given(values)
