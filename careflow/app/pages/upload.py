"""Bring a file: confirm its columns, see what would change, and load it."""

from datetime import date
from typing import Any

import streamlit as st

from careflow import CareflowError, Workspace
from careflow.app.pages import forms, jobs, parts, state
from careflow.workspace import editing, uploads
from careflow.workspace.uploads import Preview, Uploads

_ROLES = {
    "case": "One episode of care.",
    "activity": "What happened.",
    "time": "When it started.",
    "end": "When it ended, if it lasts.",
    "patient": "The person, who may have several cases.",
    "value": "A measured number, such as a test's result.",
}
_MODES = {
    "Ask, if a row looks like a correction": {},
    "Replace the stored events of the cases in the file": {"replace_cases": True},
    "Add every row that is not stored": {"add": True},
}


def finish() -> None:
    """Follow this tab's load, whenever it was started, and open its study when it has ended."""
    if "load" in st.session_state:
        job, file = st.session_state["load"]
        try:
            st.session_state["loaded"] = job.follow()
        except CareflowError as error:
            del st.session_state["load"]
            st.error(parts.plain(str(error)))
            return
        del st.session_state["load"]
        st.session_state["uploads"] = st.session_state.get("uploads", 0) + 1  # a new uploader lets the files go
        state.forget()
        st.query_params["study"] = file
        st.rerun()
    if summary := st.session_state.pop("loaded", None):
        record = summary.record
        st.success(f"Loaded {record['events']:,} events of {record['cases']:,} cases.")
        parts.notes(summary.notes)


def form(workspace: Workspace, loaded: bool) -> None:
    key = f"upload {st.session_state.get('uploads', 0)}"
    chosen = st.file_uploader("CSV, Excel, Parquet, DBF or XES", accept_multiple_files=True, key=key)
    if not chosen:
        state.memory().pop("upload", None)
        return
    own = loaded or workspace.file.exists()
    targets = [f"A later extract for this study ({parts.plain(workspace.name)})", "The start of a new study"]
    new = not own or st.radio("This is", targets, horizontal=True) == targets[1]
    held = state.memory().setdefault("upload", {})
    if held.get("of") != (of := ([file.file_id for file in chosen], new)):
        files = {file.name: file.getvalue() for file in chosen}
        if len(files) < len(chosen):
            raise CareflowError("Two of the files have the same name. Rename one.")
        draft = jobs.waited("Reading", uploads.drafted, workspace, files) if new else editing.Draft.of(workspace.file)
        held.clear()
        held.update(of=of, files=files, draft=draft)
    fields = forms.Fields(held)
    fields.change(uploads.without_ignored)

    st.subheader("1. Confirm the columns", anchor=False)
    try:
        if held.get("previewed") != fields.draft.text:
            held["preview"] = jobs.waited("Reading", uploads.preview, fields.draft, held["files"])
            held["previewed"] = fields.draft.text
        _columns(fields, held["preview"])
    finally:
        with st.expander("All the settings, as they will be saved"):
            fields.whole()
    draft = fields.draft
    st.subheader("2. Check, and load", anchor=False)
    with st.container(horizontal=True):
        if new and own:
            draft = draft.named(st.text_input("Name of the new study", draft.study.dataset))
        when = "The last day that the data speaks for. Follow-up ends there. By default, that of its latest event."
        options: dict[str, Any] = {
            "extract_date": st.date_input("Extract date", None, date(1900, 1, 1), help=when, width=220)
        }
        if not new and loaded:
            options |= _MODES[st.selectbox("Rows that differ from stored ones", list(_MODES))]
    _check(workspace, held, draft, options)


def _columns(fields: forms.Fields, preview: Preview) -> None:
    if not (columns := list(preview.rows)):
        st.caption("This format names its own cases, activities and times.")
        return
    source = fields.draft.study.source
    if preview.problem:
        st.warning(parts.plain(preview.problem))
    if source.rows == "events" and not source.events and not fields.draft.study.sources:
        for column, (role, meaning) in zip(st.columns(len(_ROLES)), _ROLES.items(), strict=True):
            with column:
                guess = next(iter(preview.roles.get(role, ())), None)
                fields.one(role.title(), ("source", role), columns, guess, blank="", help=meaning)
    elif source.rows == "cases":
        st.caption("This is a registry, with a row for each case. Check the lines marked CHECK in the settings below.")
    roles = {name: f"{name}  ({role})" for role, names in reversed(preview.roles.items()) for name in names}
    titles = {name: roles.get(name, name) for name in columns}
    parts.table(
        preview.rows.set_axis(list(titles.values()), axis=1) if len({*titles.values()}) == len(titles) else preview.rows
    )
    st.caption(f"The first {len(preview.rows)} of {preview.total:,} rows, as they are written.")
    spare = [name for name in columns if name not in roles]
    with st.container(horizontal=True):
        if source.rows == "events":
            told = "They are the same on all of a case's rows, such as sex. Groups are described by them."
            fields.many("Attributes of the case", ("source", "case_attributes"), spare, help=told)
        fields.many("Leave out", ("source", "ignore"), spare, help="Leave out all that names a person.")
        fields.one("Dates", ("source", "date_order"), ["day-first", "month-first"], placeholder="As the file shows")
        units = ["s", "min", "h", "d", "w", "y"]
        fields.one("Unit of times", ("source", "time_unit"), units, placeholder="They are dates")


def _check(workspace: Workspace, held: dict[str, Any], draft: editing.Draft, options: dict[str, Any]) -> None:
    files: Uploads = held["files"]
    asked = (draft.text, options)
    if st.button("Check the file", type="secondary" if held.get("asked") == asked else "primary"):
        held.update(asked=asked, check=jobs.start("Checking", uploads.check, workspace, draft, files, **options))
    if held.get("asked") != asked:
        return
    summary = held["check"].follow()
    st.markdown("**What would change.** Nothing is written yet.")
    for table in summary.tables().values():
        parts.table(table, width="content")
    skip, bad = False, summary.record["rejected"]
    if bad:
        st.warning(f"Rows that cannot be read: {bad:,}. Correct the file and bring it again, or load without them.")
        parts.cases(summary.rejects.rename(columns=str.title))
        parts.download("Download the rejected rows", summary.rejects, "rejects.csv")
        skip = st.checkbox("Load without these rows")
    if st.button("Load", type="primary", disabled=bool(bad) and not skip):
        job = jobs.start("Loading", uploads.load, workspace, draft, files, skip_bad_rows=skip, **options)
        st.session_state["load"] = job, st.session_state["study"] if draft.file == workspace.file else draft.file.name
        st.rerun()
