"""Pathway clusters: what they hold, how they were found, and how their cases ended."""

from typing import Any, get_args

import streamlit as st

from careflow import Workspace
from careflow.analytics.clusters.memory import TooLargeError
from careflow.analytics.clusters.result import ClusterResult, spelt
from careflow.app.charts import clusters as charts
from careflow.app.charts import theme
from careflow.app.pages import choices, jobs, parts, state
from careflow.study.clusters import MOST_CLUSTERS, Clusters, Distance, Linkage

RESAMPLES = 20  # unless the study gives a number
MOST_STEPS = 100  # in a transition matrix that is sent to the browser


def page(workspace: Workspace) -> None:
    st.title("Clusters")
    own = workspace.cluster_settings()
    settings = own.model_dump() | _controls(own) | {"sample": state.memory().get("sample", own.sample)}
    try:
        result = jobs.waited("Clustering", workspace.clusters, keep=False, **settings)
    except TooLargeError as error:
        st.warning(parts.plain(str(error)))
        sampled = {"sample": error.sample}
        st.button(f"Cluster a sample of {error.sample:,} cases", on_click=state.memory().update, args=[sampled])
        return
    _keep(workspace, result)

    parts.notes(result.notes)
    if result.groups.empty:
        return
    st.markdown(
        f"**{len(result.groups):,} clusters** hold the cohort's {result.cases:,} cases, "
        f"on {len(result.pathways):,} distinct pathways."
    )
    strata = result.groups["stratum"].unique()
    stratum = state.select("Stratum", strata, "stratum", strata[0]) if len(strata) > 1 else strata[0]
    views = {
        "Overview": _overview,
        "Sequences": _sequences,
        "One cluster": _cluster,
        "Outcomes": _outcomes,
        "Compare linkages": _comparison,
    }
    views[state.view(list(views), "clusters")](workspace, result, stratum)


def _controls(own: Clusters) -> dict[str, Any]:
    count = state.held("k", own.k, state.between(int, 1, MOST_CLUSTERS), optional=True)
    with st.sidebar:
        settings: dict[str, Any] = {
            "linkage": state.select("Linkage", get_args(Linkage), "linkage", own.linkage),
            "distance": state.select("Distance", get_args(Distance), "distance", own.distance),
            "k": st.number_input("Number of clusters", 1, MOST_CLUSTERS, None, placeholder="By the elbow", **count),
        }
        resamples = own.bootstraps or RESAMPLES
        rate = st.toggle("Rate stability", help=f"Clusters {resamples} resamples of the cases.")
    return settings | {"bootstraps": resamples * rate}


def _keep(workspace: Workspace, result: ClusterResult) -> None:
    keep = st.sidebar.button("Keep these clusters", help="Store them as the groups that outcomes and Cypher see.")
    moved = result.drift.new or result.drift.changed or result.drift.gone
    refit = bool(moved) and st.sidebar.button("Refit", help="Cluster today's cohort afresh. Names may change.")
    if keep or refit:
        settings = result.settings.override(bootstraps=0).model_dump()
        jobs.waited("Storing the clusters", workspace.clusters, refit=refit, **settings)
        st.toast("The clusters are stored.")
        st.rerun()


def _overview(workspace: Workspace, result: ClusterResult, stratum: str) -> None:
    tables = result.tables()
    parts.table(tables["Clusters"])
    stability = " Stability is the mean overlap (Jaccard) with the best match in a resample: below 0.6, doubt it."
    st.caption(
        "A silhouette near 1 means that cases are far nearer their own cluster than any other."
        + stability * bool(result.settings.bootstraps)
    )
    if (result.tree["stratum"] == stratum).any():
        st.altair_chart(charts.dendrogram(result, stratum), width="content")
    if (result.curve["stratum"] == stratum).any():
        st.altair_chart(charts.elbow(result, stratum), width="content")
    parts.table(tables["Typical pathways"])


def _sequences(workspace: Workspace, result: ClusterResult, stratum: str) -> None:
    colours = theme.step_colours(workspace.cohort())
    st.altair_chart(charts.index_plot(result, colours, stratum), width="content")
    st.altair_chart(charts.distribution(result, colours, stratum), width="content")


def _cluster(workspace: Workspace, result: ClusterResult, stratum: str) -> None:
    groups = result.groups[result.groups["stratum"] == stratum].set_index("name")
    name = choices.group("Cluster", groups["cases"], "cluster", groups.index[0]) or groups.index[0]
    group = groups.loc[name]
    explanations = {
        "representative": "**Representative pathway**, the most probable route from start to end",
        "medoid": "**Medoid**, the fitted pathway that is nearest to all the others",
    }
    for kind, explanation in explanations.items():
        if isinstance(group[kind], tuple):
            st.markdown(f"{explanation}. Cases that took it: {group[f'{kind}_cases']:,}.")
            st.text(spelt(group[kind]))
    parts.graph(charts.transition_graph(result, theme.step_colours(workspace.cohort()), name), "transitions")
    st.caption(
        "The commonest transitions, with their counts. The representative pathway is red, its order in brackets."
    )

    st.subheader("Transition matrix")
    matrix = result.matrix(name)
    if len(matrix) > MOST_STEPS:
        st.caption(f"Its {len(matrix) - 1:,} steps are listed as pairs, commonest first.")
        pairs = result.transitions[result.transitions["group"] == name].drop(columns="group")
        parts.table(pairs.sort_values("count", ascending=False))
    else:
        st.caption("How often a case goes from the step of a row to that of a column.")
        st.dataframe(matrix)
    st.subheader("Cases")
    parts.cases(result.members(name).rename(columns=str.title))


def _outcomes(workspace: Workspace, result: ClusterResult, stratum: str) -> None:
    from careflow.app.pages import outcomes

    outcomes.show(jobs.waited("Following up", workspace.outcomes, result.by_case.rename("clusters")))


def _comparison(workspace: Workspace, result: ClusterResult, stratum: str) -> None:
    compared = jobs.waited("Clustering by each linkage", workspace.compare_linkages, **result.settings.model_dump())
    parts.table(compared.tables()["Linkages"])
    st.caption("A high silhouette with nearly all cases in the largest cluster only sets outliers apart.")
    st.altair_chart(charts.comparison(compared, stratum), width="content")
