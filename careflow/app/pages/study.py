"""Define a study in forms. They edit the file that the commands read."""

from collections.abc import Callable
from functools import partial

import pandas as pd
import streamlit as st

from careflow import CareflowError, Workspace
from careflow.analytics.timelines import Timelines
from careflow.app.pages import jobs, parts, rules, state
from careflow.app.pages.forms import Fields
from careflow.study.section import SPAN
from careflow.workspace import editing, facts, profile
from careflow.workspace.editing import Draft, Key

_NAMES = "Type a name with * at its end for all activities that start so."


def page(workspace: Workspace) -> None:
    st.title("Study")
    held = st.session_state.setdefault(f"editing {workspace.file}", {})  # unsaved changes outlast a look elsewhere
    if "draft" not in held or held["draft"].text == (held["draft"].saved or ""):
        held.update(draft=Draft.of(workspace.file), by_form=False)
    fields = Fields(held)
    form, side = st.columns([5, 3], gap="large")
    timelines = None
    with form:
        try:
            dataset = fields.draft.get(("dataset",), "default") if held["by_form"] else fields.draft.study.dataset
        except CareflowError:
            fields.whole()  # the forms cannot show what is not a study
        else:
            timelines = jobs.waited("Reading the dataset", facts.facts, workspace, dataset)
            _forms(fields, timelines)
    with side:
        _save(fields, timelines)


def _forms(fields: Fields, timelines: Timelines | None) -> None:
    if timelines is None:
        st.info("Load data first: the forms offer its activities and attributes.")
        parts.onward("Bring data", "data", True)
        fields.whole()
        return
    views = {"Window": _window, "Cohort": rules.form, "Steps": _steps, "Outcomes": _outcomes, "Measures": _measures}
    view = state.view([*views, "File"], "form")
    if view == "File":
        fields.text("Title", ("title",))
        fields.whole()
        return
    try:
        table = editing.classification(fields.draft)
    except CareflowError:
        table = None  # the check beside the form says why
    classes = pd.unique(table.table[table.levels].to_numpy().ravel()).tolist() if table else []
    views[view](fields, timelines, [*filter(None, dict.fromkeys([*profile.activities(timelines).index, *classes]))])


def _activities(fields: Fields, names: list[str]) -> Callable[..., None]:
    return partial(fields.many, options=names, accept_new_options=True, help=_NAMES)


def _window(fields: Fields, timelines: Timelines, names: list[str]) -> None:
    st.caption("A pathway is made of the events in a case's window. Outcomes are what happens after it closes.")
    activities, until = _activities(fields, names), ("pathway", "until")
    activities("It opens at the first of", ("pathway", "start"), placeholder="The case's first event")
    value = fields.draft.get(until) or ""
    is_span = bool(SPAN.fullmatch("".join(value)))
    if not value or is_span:
        fields.text("It closes after", until, placeholder="A span such as 90d, 24h or 1y")
    if not is_span:
        activities("It closes at the next of" if value else "Or it closes at the next of", until)
    if not value or fields.draft.get(("pathway", "whole")):
        told = "A whole pathway holds its own outcome, so such a comparison only describes."
        fields.flag("Compare outcomes on whole pathways, with no end to the window", ("pathway", "whole"), help=told)
    fields.one("Keep pathways apart by", ("pathway", "stratify"), timelines.attributes)


def _steps(fields: Fields, timelines: Timelines, names: list[str]) -> None:
    st.caption("A classification turns activities into broader steps: a table with `activity` and a column a level.")
    fields.one("Classification", ("pathway", "classification"), editing.tables(fields.draft))
    if fields.draft.get(("pathway",), {}).keys() & {"classification", "level", "unmapped"}:
        try:
            table = editing.classification(fields.draft)
        except CareflowError:
            table = None
        with st.container(horizontal=True):
            fields.one("Level", ("pathway", "level"), table.levels if table else [])
            fields.one("Activities that it lacks", ("pathway", "unmapped"), ["keep", "drop"], "keep")
    with st.expander("Bring a classification, or write one here"):
        file = st.file_uploader("A table with a column called activity")
        if file and st.button("Use this file"):
            _keep(fields, file.name, file.getvalue())
        blank = pd.DataFrame({"activity": profile.activities(timelines).index.astype(object), "class": ""})
        typed = st.data_editor(blank, hide_index=True, disabled=["activity"]).fillna("")
        if st.button("Use these classes", disabled=not typed["class"].any()):
            _keep(fields, "classes.csv", typed[typed["class"] != ""])
    activities = _activities(fields, names)
    activities("Keep only these steps", ("pathway", "keep"), placeholder="All")
    activities("Drop these steps", ("pathway", "drop"))
    fields.number("Drop steps that fewer cases have than", ("pathway", "min_cases"), 1)
    fields.flag("Merge repeats of a step", ("pathway", "merge_repeats"), help="A, A, B becomes A, B.")
    fields.flag("Keep only the first time of each step", ("pathway", "first_only"), help="A, B, A becomes A, B.")
    fields.flag("Join steps at the same instant into one", ("pathway", "join_simultaneous"))


def _keep(fields: Fields, name: str, table: bytes | pd.DataFrame) -> None:
    fields.change(lambda draft: editing.keep_table(draft, name, table))
    st.rerun()


def _outcomes(fields: Fields, timelines: Timelines, names: list[str]) -> None:
    activities = _activities(fields, names)

    def outcome(key: Key) -> None:
        activities("It is any of", (*key, "activities"))
        with st.container(horizontal=True):
            activities("Ruled out by", (*key, "ruled_out_by"), help="The case ended well, as with a cure.")
            activities("Competing", (*key, "competing"), help="It can no longer happen, as after a death.")
            fields.text("Follow up for", (*key, "horizon"), placeholder="Such as 1y")

    _named(fields, ("outcomes",), "outcome", outcome)
    activities("Lost to follow-up at", ("observation", "lost"), help="Observation ends there, as at a transfer out.")
    fields.many("Adjust for", ("compare", "covariates"), timelines.attributes)


def _measures(fields: Fields, timelines: Timelines, names: list[str]) -> None:
    st.caption("Groups are compared on each biomarker, reduced to one value a case.")

    def biomarker(key: Key) -> None:
        _activities(fields, names)("Measured at", (*key, "activities"))
        with st.container(horizontal=True):
            fields.one("Held in", (*key, "attribute"), timelines.attributes, placeholder="The event's value")
            fields.one("Take the", (*key, "reduce"), ["median", "mean", "first", "last", "min", "max"], "median")
            fields.text("Unit", (*key, "unit"))

    _named(fields, ("compare", "biomarkers"), "biomarker", biomarker)


def _named(fields: Fields, key: Key, what: str, form: Callable[[Key], None]) -> None:
    """A form for each table under the key, and a way to add one."""
    for name in fields.draft.get(key, {}):
        with st.container(border=True):
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(f"**{parts.plain(name)}**", width="stretch")
                remove = partial(Draft.set, key=(*key, name), value=None)
                st.button("Remove", key=f"remove {what} {name}", on_click=fields.change, args=[remove])
            form((*key, name))

    def add() -> None:
        name, st.session_state[what] = st.session_state[what].strip(), ""
        if name and name not in fields.draft.get(key, {}):
            fields.change(lambda draft: draft.set((*key, name), {"activities": []}))

    st.text_input(f"New {what}", key=what, on_change=add, placeholder="Type its name, and press Enter")


def _save(fields: Fields, timelines: Timelines | None) -> None:
    draft, fits = fields.draft, True
    changed = draft.text != (draft.saved or "")
    buttons = st.container()
    try:
        if timelines is not None:
            attrition, notes = editing.trial(draft, timelines)
            st.metric("Cases in the cohort", f"{attrition['remaining'].iloc[-1]:,}")
            parts.table(attrition.iloc[:, ::-1].rename(columns=str.capitalize))
            parts.notes(notes)
        else:
            draft.study  # noqa: B018 - to show what is wrong with it
    except CareflowError as error:
        fits = False
        st.warning(parts.plain(str(error)))
    with buttons, st.container(horizontal=True):
        if st.button("Save", type="primary", disabled=not (changed and fits)):
            _write(fields, draft)
        with st.popover("Save as", disabled=not fits):
            name = st.text_input("Name of the new study")
            if st.button("Save the copy"):
                _write(fields, draft.named(name), opened=True)
        st.button("Discard", disabled=not changed, on_click=fields.held.clear)
    file = parts.plain(draft.file.name)
    buttons.caption(
        f"Changes to {file} are not saved yet."
        if changed
        else f"Saved as {file}."
        if draft.saved is not None
        else "There is no study file yet."
    )


def _write(fields: Fields, draft: Draft, opened: bool = False) -> None:
    draft.save()
    fields.held.clear()
    state.forget()
    if opened:
        st.query_params["study"] = draft.file.name
    st.rerun()
