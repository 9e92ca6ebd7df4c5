"""Careflow mining: count in Cypher, describe in Python, and store the phenotypes."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from careflow.analytics.careflows.grid import Grid, search
from careflow.analytics.careflows.mined import Careflows, mined
from careflow.analytics.careflows.tree import step_name
from careflow.errors import StudyError
from careflow.study.careflows import CareflowSettings
from careflow.workspace import Workspace

MOST_CELLS = 10_000


def mine(workspace: Workspace, settings: CareflowSettings, keep: bool) -> Careflows:
    with workspace.locked():
        cohort = workspace.cohort()
        prefixes = workspace.stored.prefixes(
            settings.support(len(cohort.cases)),
            settings.max_length,
            settings.parallel_share if settings.parallel else None,
        )
        result = mined(prefixes, cohort, settings)
        if keep:
            _keep(workspace, result)
    return result


def remembered(workspace: Workspace, settings: CareflowSettings) -> Careflows:
    """Careflows that are not stored, and are mined again only when the data or the settings differ."""
    return workspace.current.remembered("careflows", lambda: mine(workspace, settings, keep=False), settings)


def grid(workspace: Workspace, supports: Sequence[int], lengths: Sequence[int]) -> Grid:
    if not 0 < len(supports) * len(lengths) <= MOST_CELLS or min(*supports, *lengths) < 1:
        raise StudyError(f"A grid has from 1 to {MOST_CELLS:,} cells, with supports and lengths of at least 1.")
    with workspace.locked():
        prefixes = workspace.stored.prefixes(min(supports), max(lengths), None)
        return search(prefixes, workspace.cohort(), sorted(set(supports)), sorted(set(lengths)))


def refresh(workspace: Workspace) -> None:
    mine(workspace, workspace.careflow_settings(), keep=True)


def measurements(workspace: Workspace, name: str) -> pd.DataFrame:
    from careflow.analytics.outcomes.measures import measured

    biomarkers = workspace.study.compare.biomarkers
    if name not in biomarkers:
        raise StudyError(f"The study has no [compare.biomarkers.{name}]. It has: {', '.join(biomarkers) or 'none'}.")
    with workspace.locked():
        timelines, inside = workspace.timelines(), workspace.inside()
    return measured(timelines, biomarkers[name], inside)


def _keep(workspace: Workspace, result: Careflows) -> None:
    sizes = result.groups.value_counts(sort=False)
    settings = {"mined": result.settings.model_dump(), "study": workspace.study.careflows.model_dump()}
    members = result.pathway_groups.set_axis(result.cohort.pathways["key"])
    groups = [{"name": name, "cases": cases} for name, cases in zip(sizes.index, sizes.tolist(), strict=True)]

    nodes = result.nodes.rename(columns={"step": "activities"})
    nodes["step"] = ["Start", *map(step_name, nodes["activities"][1:])]
    arcs = nodes.filter(regex="^(cases|wait|overlap)")
    rows = [
        {
            "parent": node.pop("parent"),
            "node": _given(node) | {"activities": list(node["activities"])},
            "arc": _given(arc),
        }
        for node, arc in zip(
            nodes.filter(regex="^(?!wait|overlap)").to_dict("records"), arcs.to_dict("records"), strict=True
        )
    ]
    workspace.stored.save_groups("careflows", settings, members, groups, rows)


def _given(properties: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in properties.items() if value == value}  # not NaN
