"""Outcomes for any grouping of a workspace's cohort."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from careflow.analytics.outcomes import comparison
from careflow.analytics.outcomes.observed import Observed
from careflow.analytics.outcomes.result import Outcomes
from careflow.analytics.pathways import labels
from careflow.errors import StudyError
from careflow.workspace import Workspace
from careflow.workspace.queries import FROM_PATHWAYS
from careflow.workspace.saved import fingerprint, saved

UNCHECKED = "These groups must have been known when the window closed, or they give away the outcome. Check that."


def compare(
    workspace: Workspace,
    grouping: str | pd.Series,
    covariates: Sequence[str] | None,
    reference: str | None,
    topic: str | None = None,
) -> Outcomes:
    settings = workspace.study.compare.override(covariates=covariates)
    study = workspace.study.model_copy(update={"compare": settings})

    def observe() -> Observed:
        return Observed(workspace.timelines(), workspace.cohort(), workspace.windows(), study)

    def compute() -> Outcomes:
        observed = workspace.current.remembered("observed", observe, settings)
        return comparison.compare(observed, groups, name, reference, topic)

    with workspace.locked():
        cases = workspace.cohort().cases
        groups = workspace.grouping(grouping) if isinstance(grouping, str) else _given(grouping, cases)
        name = "groups" if groups.name is None else str(groups.name)
        if reference is not None and reference not in groups.cat.categories:
            raise StudyError(f'No group is called "{reference}". There are: {", ".join(groups.cat.categories[:20])}.')
        asked = [settings.covariates, reference, topic, name, fingerprint(groups)]
        if name in FROM_PATHWAYS:
            result = saved(workspace, f"outcomes by {name}", Outcomes, compute, asked)
        else:
            result = workspace.current.remembered("outcomes", compute, asked)
    if name == "clusters" and (clusters := workspace.cluster_settings()).sample:
        note = f"Approximate wherever a stratum has more than {clusters.sample:,} cases: only that many were clustered."
        result = replace(result, notes=(*result.notes, note))
    checked = name in FROM_PATHWAYS or result.descriptive or not study.outcomes
    return result if checked else replace(result, notes=(*result.notes, UNCHECKED))


def _given(groups: pd.Series, cases: pd.DataFrame) -> pd.Series:
    """A series by case id, or indexed like the cohort's cases."""
    if not groups.index.is_unique:
        raise StudyError("A grouping puts each case in one group, and this one names a case twice.")
    if not pd.api.types.is_integer_dtype(groups.index):
        groups = groups.reindex(cases["case"]).set_axis(cases.index)
    elif not groups.index.equals(cases.index):
        raise StudyError("Index the groups by case id, as text, or exactly like workspace.cohort().cases.")
    if isinstance(groups.dtype, pd.CategoricalDtype):
        return groups.cat.rename_categories(str)
    return labels(groups.dropna()).reindex(cases.index).rename(groups.name)
