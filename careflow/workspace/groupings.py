"""Turn the name of a grouping into each case's group."""

import re

import pandas as pd

from careflow.analytics.careflows.tree import OTHER
from careflow.analytics.pathways import labels
from careflow.errors import QueryError, StudyError
from careflow.workspace import Workspace, careflows, queries

_CYPHER = re.compile(r"\bRETURN\b", re.IGNORECASE)


def grouping(workspace: Workspace, name: str) -> pd.Series:
    with workspace.locked():
        if name in ("careflows", "families", "largest_family"):
            groups = _mined(workspace, name)
        elif name == "clusters":
            from careflow.workspace import clusters

            groups = clusters.grouping(workspace)
        elif queries.saved(workspace, name) or (_CYPHER.search(name) and name not in workspace.timelines().attributes):
            groups = _queried(workspace, name)
        else:
            groups = _by_attribute(workspace, name)
    return groups.cat.remove_unused_categories().rename(name)


def _mined(workspace: Workspace, name: str) -> pd.Series:
    result = careflows.remembered(workspace, workspace.careflow_settings())
    if name == "careflows":
        return result.groups
    family = result.families.set_index("name")["family"]
    if name == "largest_family":
        family = family[family == "Family 1"]
    groups = result.pathway_groups.astype(object).map(family).fillna(OTHER)
    return result.cohort.by_case(groups.astype(pd.CategoricalDtype([*family.unique(), OTHER])))


def _queried(workspace: Workspace, text: str) -> pd.Series:
    answer = workspace.query(text, max_rows=50_000_000)
    if not {"case", "group"} <= set(answer.columns):
        raise QueryError(
            "A grouping's query must return `case` and `group`, as in: RETURN c.id AS case, c.sex AS group"
        )
    rows = answer.tables()[""][["case", "group"]].dropna()
    if not all(isinstance(case, str) for case in rows["case"]):
        raise QueryError("`case` must be a case's id, as in: RETURN c.id AS case")
    if any(isinstance(group, list | dict) for group in rows["group"]):
        raise QueryError("`group` must be one name or number, and not a list, a map or a node.")
    rows = rows.drop_duplicates()
    cases = workspace.cohort().cases["case"]
    rows = rows[rows["case"].isin(cases)]
    if len(twice := rows["case"][rows["case"].duplicated()]):
        raise QueryError(f'The query puts case "{twice.iloc[0]}" in several groups. A grouping puts each case in one.')
    if rows.empty:
        raise QueryError("The query puts no case of the cohort in a group.")
    return labels(cases.map(rows.set_index("case")["group"]), OTHER)


def _by_attribute(workspace: Workspace, name: str) -> pd.Series:
    try:
        values = workspace.timelines().attribute(name)
    except StudyError as error:
        raise StudyError(
            f"{error} A grouping can also be careflows, families, largest_family, clusters or a query."
        ) from None
    return labels(values.loc[workspace.cohort().cases.index])
