"""One group against the rest or against another: who is in it, its timings and its outcomes; and one case."""

import streamlit as st

from careflow import Workspace
from careflow.app import words
from careflow.app.charts import theme, timelines
from careflow.app.pages import choices, jobs, outcomes, parts, state
from careflow.frames import as_text
from careflow.workspace.phenotypes import Phenotype


def page(workspace: Workspace) -> None:
    st.title("Phenotypes")
    groups = choices.grouping(workspace)
    sizes = groups.value_counts(sort=False)
    if sizes.empty:
        st.info("The cohort has no cases. Loosen its rules.")
        parts.onward("Edit the study", "study", True)
        return
    left, right = st.columns([3, 2])
    with left:
        name = choices.group("Group", sizes, "group", sizes.index[0]) or sizes.index[0]
    with right:
        against = choices.group("Against", sizes.drop(name), "against", placeholder="The rest of the cohort")
    chosen = workspace.phenotype(groups, name, against)
    st.markdown(
        f"**{parts.plain(name)}**: {sizes[name]:,} cases, {sizes[name] / len(groups):.1%} of the cohort, against "
        f"{chosen.sizes.iloc[1]:,} in {f'**{parts.plain(against)}**' if against else 'the rest'}."
    )
    topics = {"Who they are": "Cases", "Biomarkers": "Times and biomarkers", "Risk": "Risk", "Survival": "Survival"}
    view = state.view(["Cases", "Timings", *topics])
    if view == "Cases":
        _cases(workspace, chosen)
    elif view == "Timings":
        _timings(chosen)
    else:
        if against:
            st.caption("Only these two groups are compared, so for each of them “the rest” is the other.")
        outcomes.show(jobs.waited("Comparing", chosen.outcomes, topics[view]), topics[view])


def _cases(workspace: Workspace, chosen: Phenotype) -> None:
    members = chosen.members()
    key = f"cases of {next(iter(chosen.sizes.items()))}"
    picked = parts.cases(members, height=250, key=key, on_select="rerun", selection_mode="single-cell")
    row = next((row for row, _ in picked.selection.cells if row < len(members)), 0)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        typed = st.text_input("Timeline of case", placeholder="Click a row above, or type any case's id", width=380)
        parts.download("Download all these cases", members, "cases.csv")
    _timeline(workspace, typed.strip() or members["case"].iloc[row])


def _timeline(workspace: Workspace, case: str) -> None:
    found = workspace.case(case)
    st.subheader(f"Case {parts.plain(case)}", anchor=False)
    facts = {"patient": found.patient} | found.attributes
    st.caption(parts.plain("; ".join(f"{name}: {as_text(value)}" for name, value in facts.items())))
    st.text("Not in the cohort" if found.steps is None else f"Pathway: {' → '.join(found.steps) or 'no steps'}")
    if len(found.events):
        st.altair_chart(timelines.case(found, theme.step_colours(workspace.cohort())), width="content")
        parts.cases(found.events.drop(columns=["_from", "_to"]))


def _timings(chosen: Phenotype) -> None:
    table = jobs.waited("Timing the steps", chosen.timings)
    if table.empty:
        st.info("These cases have no steps in their windows.")
        return
    st.altair_chart(timelines.timings(table), width="content")
    st.caption(f"The time is among the cases that take the step. At most {timelines.MOST_STEPS} steps are drawn.")
    spans = {name: table[name].map(words.span) for name in ("q1", "median", "q3")}
    shown = table.assign(share=(100 * table["share"]).round(1), **spans)[[*table.columns[1:], "group"]]
    parts.table(shown.set_axis(["Step", "Cases", "% of group", "Q1", "Median", "Q3", "Group"], axis=1))
