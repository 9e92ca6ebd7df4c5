"""The choices that several pages offer: how careflows are mined, and which grouping to look at."""

import pandas as pd
import streamlit as st

from careflow import Workspace
from careflow.analytics.careflows.mined import Careflows
from careflow.app.pages import jobs, parts, state
from careflow.workspace import phenotypes, queries
from careflow.workspace.careflows import remembered


def careflows(workspace: Workspace) -> Careflows:
    """Mine with this tab's own settings. Nothing is stored until they are kept."""
    own = workspace.careflow_settings()
    with st.sidebar:
        settings = {
            "min_support": st.number_input(
                "Minimum support",
                1e-6,
                step=1.0,
                format="%g",
                help="The least number of cases on a step, or below 1 a fraction of the cohort.",
                **state.held("support", float(own.min_support), state.between(float, 1e-6, 2**53)),
            ),
            "max_length": st.number_input(
                "Maximum length",
                1,
                help="The most steps in a careflow.",
                **state.held("length", own.max_length, state.between(int, 1, 100_000)),
            ),
            "parallel": st.toggle(
                "Merge parallel steps",
                help="B, C and C, B become (B AND C) where both are frequent.",
                **state.held("parallel", own.parallel, lambda text: text == "True"),
            ),
        }
    result = jobs.waited("Mining", remembered, workspace, own.override(**settings))
    if st.sidebar.button("Keep these phenotypes", help="Store them as the groups that Cypher and the commands see."):
        jobs.waited("Storing the phenotypes", workspace.careflows, **result.settings.model_dump())
        st.toast("The phenotypes are stored.")
    return result


def grouping(workspace: Workspace) -> pd.Series:
    """Each cohort case's group, under the grouping's name."""
    with st.sidebar:
        name = state.select(
            "Grouping",
            phenotypes.groupings(workspace),
            "grouping",
            "careflows",
            help="By pathway, by a saved query or by an attribute. Families and clusters are those last kept.",
        )
    if name == "careflows":
        return careflows(workspace).groups
    if name not in phenotypes.FROM_PATHWAYS and (text := queries.saved(workspace, name)):
        parts.cypher(text)
    return jobs.waited("Grouping the cases", phenotypes.grouping, workspace, name)


def group(label: str, sizes: pd.Series, key: str, default: str | None = None, placeholder: str = "") -> str | None:
    """One of the groups, its size first. Careflows lose their shared start, which would hide the rest."""
    from careflow.app.charts.theme import short_names

    names = sizes.index.tolist()
    short = short_names(names)
    shown = {name: f"({size:,} cases)  {short[name]}" for name, size in sizes.items()}
    return state.select(label, names, key, default, format_func=lambda name: shown[name], placeholder=placeholder)
