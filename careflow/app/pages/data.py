"""The dataset at a glance, and the way in for a file."""

import pandas as pd
import streamlit as st

from careflow import CareflowError, Workspace
from careflow.app.pages import jobs, parts, state, upload
from careflow.workspace.profile import profile as profiled

_LOADS = {
    "number": "Load",
    "state": "State",
    "loaded_at": "Loaded at",
    "extract_date": "Extract date",
    "new_cases": "New cases",
    "changed_cases": "Changed cases",
    "new_events": "New events",
    "rejected": "Rows left out",
    "files": "Files",
}


def page(workspace: Workspace) -> None:
    st.title("Data")
    upload.finish()
    loads = jobs.waited("Opening the database", workspace.loads)
    if not loads:
        st.markdown(
            "**Nothing is loaded yet.** Bring a table with a row for each event (a case, an activity and a time), "
            "a registry with a row for each case, an XES log or OMOP tables. To look around first, run "
            "`careflow demo` in an empty folder."
        )
        upload.form(workspace, loaded=False)
    elif state.view(["Overview", "Load a file"], "data") == "Overview":
        try:
            _overview(workspace)
        except CareflowError as error:
            st.error(parts.plain(str(error)))
            parts.onward("Edit the study", "study")
        _loads(loads)
    else:
        upload.form(workspace, loaded=True)


def _overview(workspace: Workspace) -> None:
    from careflow.app.charts import timelines

    profile = jobs.waited("Bringing the study up to date", profiled, workspace)
    overview = workspace.current.remembered("overview", workspace.overview)
    counts = {
        "Patients": profile.patients,
        "Cases": profile.cases,
        "Events": profile.events,
        "Activities": len(profile.activities),
        "In the cohort": overview.cases,
        "Pathways": overview.pathways,
    }
    for column, (name, count) in zip(st.columns(len(counts)), counts.items(), strict=True):
        column.metric(name, f"{count:,}")
    with st.container(horizontal=True, vertical_alignment="center"):
        period = "From {} to {}.".format(*profile.period) if profile.period else "There are no calendar dates."
        st.markdown(f"Dataset **{parts.plain(workspace.study.dataset)}**. {period}", width="stretch")
        parts.onward("Define the study", "study")
        parts.onward("See the careflows", "careflows", True)
    parts.notes(overview.notes)
    if profile.period:
        st.altair_chart(timelines.volume(profile.months))
    left, right = st.columns(2)
    for title, table in overview.tables().items():
        left.subheader(title, anchor=False)
        with left:
            parts.table(table)
    with right:
        st.subheader("Data quality", anchor=False)
        quality = profile.quality.assign(share=(100 * profile.quality["share"]).round(1))
        if len(quality):
            parts.table(quality.set_axis(["What", "Count", "%"], axis=1))
        else:
            st.caption("No value is missing, and no two events of a case share an instant.")


def _loads(loads: list[dict]) -> None:
    st.subheader("Past loads", anchor=False)
    table = pd.DataFrame(loads[::-1], columns=list(_LOADS)).rename(columns=_LOADS)
    noted = ["; ".join(f"{count:,} {what}" for what, count in load["oddities"].items()) for load in loads[::-1]]
    parts.table(table.assign(Files=table["Files"].map(", ".join), **{"Worth a look": noted}))
