"""Risk, survival, biomarkers and attributes, for any grouping."""

import streamlit as st

from careflow import Workspace
from careflow.analytics.outcomes.result import Outcomes
from careflow.app.charts import outcomes as charts
from careflow.app.pages import choices, jobs, parts, state

EXPLANATIONS = {
    "Risk": "A relative risk of 2 means that the outcome is twice as common in the group as in all the other cases. "
    "An adjusted risk is what it would be if the group and the rest had the same covariates.",
    "Survival": "A hazard ratio of 2 means that, among the cases still at risk, the outcome comes twice as fast as in "
    "the reference group. A small p for proportional hazards means that the ratio changes over time.",
    "Times and biomarkers": "Kruskal-Wallis asks whether any group's values tend to be higher. "
    "Dunn and Wilcoxon ask it of a pair. Holm's p allows for the number of tests.",
    "Cases": "A standardised difference beyond 0.1 either way shows that a group differs from the rest.",
}


def page(workspace: Workspace) -> None:
    st.title("Outcomes")
    groups = choices.grouping(workspace)
    own, attributes = list(workspace.study.compare.covariates), workspace.timelines().attributes
    covariates = st.sidebar.multiselect("Adjust for", list(dict.fromkeys([*own, *attributes])), own)
    show(jobs.waited("Comparing the groups", workspace.outcomes, groups, covariates=covariates))


def show(result: Outcomes, topic: str | None = None) -> None:
    """A result's notes, and its figures and tables for one outcome: of one topic, or with a tab for each."""
    names = list(result.settings["outcomes"])
    outcome = state.select("Outcome", names, "outcome", names[0], width=380) if names and topic != "Cases" else ""
    others = tuple(f"{name}: " for name in names if name != outcome)
    parts.notes(note for note in result.notes if not note.startswith(others))
    sections = {name: tables for name, tables in result.sections(outcome).items() if tables}
    topic = topic or state.view(list(sections), "topic")
    if topic not in sections:
        st.info("There is nothing to compare here. Name outcomes or biomarkers in the study.")
        parts.onward("Edit the study", "study", form="Measures" if topic == "Times and biomarkers" else "Outcomes")
        return
    st.caption(EXPLANATIONS[topic])
    for chart in _figures(result, topic, outcome).values():
        st.altair_chart(chart, width="content")
    for title, table in sections[topic].items():
        st.subheader(title, anchor=False)
        parts.table(table)


def _figures(result: Outcomes, topic: str, outcome: str) -> charts.Figures:
    if topic == "Survival":
        groups = result.groups["group"].tolist()
        chosen = (
            st.multiselect("Curves of", groups, placeholder="The largest groups", max_selections=charts.MAX_CURVES)
            if len(groups) > 2
            else None
        )
        return charts.survival_figures(result, outcome, chosen)
    if topic == "Times and biomarkers":
        return charts.measure_figures(result, outcome) | charts.measure_figures(result)
    return charts.risk_figures(result, outcome) if topic == "Risk" else {}
