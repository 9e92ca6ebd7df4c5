"""Make the report, and download it."""

import streamlit as st

from careflow import Workspace
from careflow.app.pages import jobs, parts
from careflow.app.report import HTML, WORKBOOK, Report, about, report

_KINDS = {HTML: "text/html", WORKBOOK: "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"}


def page(workspace: Workspace) -> None:
    st.title("Report")
    st.write(
        "One file that opens offline and prints well, with the methods, settings and data version, and no case or "
        "patient id. It runs all that the study file names, with the study's own settings."
    )
    exact = workspace.study.report.exact_counts
    if exact:
        st.error(parts.plain(f"{about.EXACT} The study has exact_counts = true under [report]."))
    else:
        st.caption(parts.plain(about.PROTECTED))
    made = jobs.waited("Looking for a report", _made, workspace)
    if st.button("Make the report", type="secondary" if made else "primary"):
        jobs.waited("Making the report", _make, workspace)
        made = _made(workspace)
    if made:
        _downloads(made["report"])


def _made(workspace: Workspace) -> dict[str, Report]:
    """Where the report is held, until a load or a `forget` makes it stale."""
    return workspace.current.remembered("report", dict)


def _make(workspace: Workspace) -> None:
    made = _made(workspace)
    new = report(workspace.run(), progress=workspace.progress)
    new.write(workspace.folder)
    made["report"] = new


def _downloads(made: Report) -> None:
    st.success(parts.plain(f"The report is ready. It is also in the workspace's folder, under reports/{made.name}."))
    stem = made.name.replace("/", "-")
    with st.container(horizontal=True):
        for label, name in (("Report (HTML)", HTML), ("Tables (Excel)", WORKBOOK)):
            st.download_button(label, made.files[name], f"{stem} {name}", _KINDS[name], on_click="ignore")
        st.download_button("Both, with the figures as SVG (zip)", made.zipped, f"{stem}.zip", on_click="ignore")
    # Without a base, a link to a chapter would open the app inside the frame.
    st.iframe(made.files[HTML].decode().replace("<head>", '<head><base href="about:srcdoc">', 1), height=900)
