"""Fuzzy process mining: models, aggregates, sensitivity and long-term care."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from careflow import Workspace
from careflow.analytics.fuzzy.result import FuzzyCategory, FuzzyResult, readable
from careflow.app.charts import fuzzy as charts
from careflow.app.charts import nets
from careflow.app.pages import jobs, parts, state
from careflow.study.fuzzy import FuzzySettings
from careflow.workspace.fuzzy_files import xes

_MOST_CURVES = 12


def page(workspace: Workspace) -> None:
    st.title("Fuzzy process mining")
    own = workspace.fuzzy_settings()
    with st.sidebar:
        top = st.container()
        settings = own.model_dump() | _controls(workspace, own)
    # The choice of t comes with the result, as it is one category's. Until then, the last choice stands.
    chosen = state.memory().setdefault("cuts", {})
    settings["cuts"] = own.cuts | chosen
    result = jobs.waited("Mining", workspace.fuzzy, keep=False, **settings)
    parts.notes(result.notes)
    views: dict[str, Callable[..., None]] = {
        "Models": _models,
        "Aggregates": _aggregates,
        "Sensitivity": partial(_sensitivity, workspace),
    }
    if result.categories:
        with top:
            names = list(result.categories)
            category = result.category(state.select("Category", names, "category", names[0]))
            _cut_control(category, chosen)
    else:
        views = {}
    if st.sidebar.button("Keep these aggregates", help="Store their events in the graph, for Cypher."):
        jobs.waited("Storing the aggregates", workspace.fuzzy, **settings)
        st.sidebar.success("Stored.")

    if view := views.get(state.view([*views, "Long-term care"], "fuzzy")):
        view(result, category)
    else:
        _curves(result)


def _controls(workspace: Workspace, own: FuzzySettings) -> dict[str, Any]:
    groupings = list(
        dict.fromkeys([*filter(None, [own.by]), *workspace.timelines().attributes, "careflows", "clusters"])
    )
    share = state.between(float, 0, 1)
    return {
        "by": state.select("Subgroups", groupings, "by", own.by or None, placeholder="None") or "",
        "similarity": st.slider(
            "Similarity (λ)",
            0.0,
            1.0,
            step=0.05,
            help="Consecutive days this alike share a window.",
            **state.held("similarity", float(own.similarity), share),
        ),
        "min_occurrences": st.number_input(
            "Least occurrences",
            1,
            help="Rarer aggregates are noise.",
            **state.held("occurrences", own.min_occurrences, state.between(int, 1, 2**53)),
        ),
        "noise": st.slider(
            "Miner's filter",
            0.0,
            1.0,
            step=0.05,
            help="At 0 the model allows all that any case did.",
            **state.held("noise", float(own.noise), share),
        ),
    }


def _cut_control(category: FuzzyCategory, chosen: dict[str, float]) -> None:
    key = f"cut of {category.name}"
    st.session_state[key] = category.cut
    st.number_input(
        f"Cut (t), suggested {category.suggested_cut:g}",
        0.0,
        step=0.1,
        key=key,
        on_change=lambda: chosen.update({category.name: st.session_state[key]}),
        help="Windows this close, on average, are one aggregate.",
    )


def _models(result: FuzzyResult, category: FuzzyCategory) -> None:
    parts.table(readable(category.summary))
    st.caption(
        "Coverage: the share of cases that lose no window as noise. Discrimination: how far apart the aggregates are. "
        "Explained: the share of the differences between windows that the aggregates account for. "
        "Fitness: how much of what happened the model allows. Precision: how much of what it allows happened."
    )
    if not category.models:
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        as_tree = st.radio("Draw as", ["Petri net", "Process tree"], horizontal=True) == "Process tree"
        st.download_button("Log as XES (holds case ids)", partial(xes, result, category.name), "aggregates.xes")
    st.caption("Numbers are cases, and darker means more. In a net, a thin bar is a step that records nothing.")
    sizes = result.groups.set_index("group")["cases"]
    for number, (group, model) in enumerate(category.models.items()):
        with st.container(border=True):
            with st.container(horizontal=True, horizontal_alignment="distribute"):
                st.markdown(f"**{parts.plain(group)}**: {model.cases:,} of {sizes[group]:,} cases have an aggregate")
                st.download_button("PNML", model.net.to_pnml(category.name), "model.pnml", key=f"pnml {number}")
            parts.graph((nets.tree if as_tree else nets.net)(model), f"model {number}")


def _aggregates(result: FuzzyResult, category: FuzzyCategory) -> None:
    if len(category.aggregates):
        st.caption(
            "The probability of each class on a day of each aggregate. "
            f"At most {charts.MOST_AGGREGATES} aggregates and {charts.MOST_CLASSES} classes are drawn."
        )
        st.altair_chart(charts.composition(category), width="content")
        parts.table(readable(category.described()))


def _sensitivity(workspace: Workspace, result: FuzzyResult, category: FuzzyCategory) -> None:
    st.caption("A higher t gives fewer aggregates and covers more cases. The dashed line is the value in use.")
    st.altair_chart(charts.sensitivity(category.over_cuts, "cut", "Cut (t)", category.cut), width="content")
    with st.expander("As a table"):
        parts.table(readable(category.over_cuts))
    if st.toggle("The same over λ", help="Each value needs a tree of its own, so this takes longer."):
        settings = result.settings.model_dump() | {"keep": False, "over_similarities": True}
        found = jobs.waited("Clustering for each λ", workspace.fuzzy, **settings).category(category.name)
        assert found.over_similarities is not None
        st.caption(f"A higher λ gives shorter windows. Suggested: {found.suggested_similarity:g}.")
        chart = charts.sensitivity(found.over_similarities, "similarity", "Similarity (λ)", result.settings.similarity)
        st.altair_chart(chart, width="content")
        parts.table(readable(found.over_similarities))


def _curves(result: FuzzyResult) -> None:
    if result.curves.empty:
        st.info("No event of the cohort is in a long-term category.")
        return
    category = st.selectbox("Long-term category", result.curves["category"].unique())
    own = result.curves[result.curves["category"] == category]
    ranked = sorted(own["class"].unique(), key=result.main_classes().index)
    classes = st.multiselect("Classes", ranked, ranked[:6], max_selections=_MOST_CURVES)
    among = "still in hospital on that day" if result.settings.average_over == "in_hospital" else "admitted"
    st.caption(f"The mean over the cases {among}. A case with no order of the class counts as 0.")
    if classes:
        st.altair_chart(charts.curves(own[own["class"].isin(classes)]), width="content")
