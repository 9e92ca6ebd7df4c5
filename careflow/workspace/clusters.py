"""Pathway clustering: fit once, keep the fit as history, and put each load's pathways into its clusters."""

from typing import Any
from uuid import uuid4

import pandas as pd

from careflow.analytics.clusters.comparison import LinkageComparison, compare_linkages
from careflow.analytics.clusters.model import Model
from careflow.analytics.clusters.placement import place
from careflow.analytics.clusters.result import ClusterResult, summarise
from careflow.study.clusters import Clusters
from careflow.workspace import Workspace

GROUPING = "clusters"


def cluster(workspace: Workspace, settings: Clusters, keep: bool, refit: bool) -> ClusterResult:
    """The long work is done without the lock, and again if a load or a `forget` came in between."""
    while True:
        with workspace.locked() as stamp:
            cohort, name, memory = workspace.cohort(), _fit_name(settings, stamp), _memory(workspace)
            if not (keep or refit) and (last := memory.get("result")) and last.settings == settings:
                return last
            stored = None if refit else _stored(workspace, name)
        model = stored or (not refit and memory.get(name)) or Model.of(cohort, settings, workspace.progress)
        model = model.rated(settings, workspace.progress)
        result = summarise(model, cohort, settings, workspace.progress)
        if not keep:
            memory.update({} if refit else {"result": result, name: model})
            return result
        with workspace.locked() as now:
            if now == stamp:
                if model is not stored and model.fits:
                    workspace.stored.keep(name, model.to_table())
                _save(workspace, result.pathways, settings)
                return result


def compare(workspace: Workspace, settings: Clusters) -> LinkageComparison:
    with workspace.locked():
        cohort, memory = workspace.cohort(), _memory(workspace)
    if "comparison" not in memory or memory["comparison"].settings != settings:
        memory["comparison"] = compare_linkages(cohort, settings, workspace.progress)
    return memory["comparison"]


def grouping(workspace: Workspace) -> pd.Series:
    """Each case's stored cluster. Without any, the cohort is clustered first."""
    with workspace.locked():
        if GROUPING not in workspace.stored.groupings():
            cluster(workspace, workspace.study.clusters, keep=True, refit=False)
        cohort = workspace.cohort()
        return cohort.by_case(workspace.stored.groups(GROUPING).reindex(cohort.pathways["key"]))


def refresh(workspace: Workspace) -> None:
    """A load never fits. If the study now asks for another fit, the groups go until they are asked for."""
    with workspace.locked() as stamp:
        settings = workspace.cluster_settings()
        model = _stored(workspace, _fit_name(settings, stamp))
        if model and all(fitted.reaches(settings) for fitted in model.fits.values()):
            _save(workspace, place(model, workspace.cohort(), settings, workspace.progress), settings)
        else:
            workspace.stored.drop_groups(GROUPING)


def _fit_name(settings: Clusters, stamp: str) -> str:
    """All that decides a fit, apart from the data. Trying other settings loses no earlier fit."""
    method = f"kmedoids to {settings.depth}" if settings.linkage == "kmedoids" else settings.linkage
    sample = f", sample {settings.sample}, seed {settings.seed}" if settings.sample else ""
    return f"clusters: {method}, {settings.distance}{sample}, rules {stamp.split()[1]}"


def _stored(workspace: Workspace, name: str) -> Model | None:
    table = workspace.stored.kept(name)
    model = None if table is None else Model.from_table(table)
    return model if model and model.fits else None


def _memory(workspace: Workspace) -> dict[str, Any]:
    """Fits that were tried and not kept, and the last results. It is emptied when any process saves clusters."""
    return workspace.current.remembered(GROUPING, dict, workspace.stored.groupings().get(GROUPING))


def _save(workspace: Workspace, pathways: pd.DataFrame, settings: Clusters) -> None:
    sizes = pathways.groupby(["group", "stratum"], observed=True, as_index=False)["cases"].sum()
    kept = {"used": settings.model_dump(), "study": workspace.study.clusters.model_dump(), "saved": uuid4().hex}
    groups = sizes.rename(columns={"group": "name"}).to_dict("records")
    workspace.stored.save_groups(GROUPING, kept, pathways["group"].set_axis(pathways["key"]), groups)
