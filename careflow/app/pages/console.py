"""Ask in Cypher: read-only, with examples, parameters and saved queries."""

import json
from typing import Any

import pandas as pd
import streamlit as st

from careflow import CareflowError, Workspace
from careflow.app.charts import answers, theme
from careflow.app.pages import jobs, parts, state
from careflow.result import cell_text
from careflow.workspace import facts, profile, queries
from careflow.workspace.queries import Query

_LONGEST_CELL = 300
_SCHEMA = """\
// What was loaded
(:Patient {dataset, id})-[:HAS_CASE]->(:Case {dataset, id})
(:Case)-[:FIRST]->(:Event {activity, time, end, value})-[:NEXT]->(:Event)
(:Event)-[:OF]->(:Case)
// What a study made of it. These nodes have dataset and study too.
(:Case)-[:FOLLOWS]->(:Pathway {steps, cases})-[:IN_GROUP]->(:Group {grouping, name})
(:Prefix {step, cases, length})-[:THEN {wait_median}]->(:Prefix)
(:Case)-[:HAD {position, time}]->(:Aggregate {category, name})"""


def page(workspace: Workspace) -> None:
    st.title("Cypher")
    held, examples = state.memory(), queries.examples()
    saved = queries.library(workspace)
    timelines = jobs.waited("Opening the database", facts.facts, workspace, workspace.study.dataset)
    activities = [] if timelines is None else profile.activities(timelines).index.tolist()
    with st.container(horizontal=True):
        _opener("Example questions", "example", examples, lambda name: examples[name].title)
        _opener("Saved queries", "saved", saved, str)
    with st.expander("What the graph holds"):
        st.code(_SCHEMA, "cypher")
        if timelines is not None:
            for kind, frame in (("Case or Patient", timelines.cases), ("Event", timelines.events)):
                st.text(f"Attributes of a {kind}: {', '.join(n for n in timelines.attributes if n in frame) or 'none'}")
        st.caption("`$dataset` and `$study` are set for you. Compare a time with `datetime('2020-01-01')`.")

    st.session_state["cypher"] = held.setdefault("cypher", examples["activities"].text)
    st.text_area("Query", key="cypher", height="content", on_change=lambda: held.update(cypher=st.session_state.cypher))
    query = Query(held["cypher"])
    with st.container(horizontal=True):
        values = {name: _parameter(name, query.defaults.get(name), activities) for name in query.parameters}
    cap = st.sidebar.number_input("Most rows", 1, 1_000_000, 10_000, 1000)
    timeout = st.sidebar.number_input("Give up after (seconds)", 1, 600, 30)
    with st.container(horizontal=True, vertical_alignment="center"):
        run = st.button("Run", type="primary", shortcut="Mod+Enter")
        _saver(workspace, query.given(values), saved)
        st.caption(f"Read-only. At most {cap:,} rows and {timeout} seconds.")
    asked = query.given(values)
    if run:
        limits = {"max_rows": cap, "truncate": True, "timeout": timeout}
        held["answer"] = asked, jobs.start("Asking", workspace.query, query.text, values, **limits)
    if held.get("answer") and held["answer"][0] == asked:
        _answer(workspace, held["answer"][1])


def _opener(label: str, key: str, found: dict[str, Query], title: Any) -> None:
    name = state.select(label, list(found), key, format_func=title, placeholder=f"{len(found)} to choose from")
    held = state.memory()
    if name and held.get(f"open {key}") != name:
        held["cypher"] = found[name].text
        state.choose("saved" if key == "example" else "example", None)
        held[f"open {key}"] = name
        st.rerun()
    held[f"open {key}"] = name


def _parameter(name: str, default: Any, activities: list[str]) -> Any:
    """A parameter whose default is text stays text, so that the id 7 is not a number."""
    label = f"${name}"
    if name.endswith("activity") and activities and not isinstance(default, list):
        return st.selectbox(label, activities, activities.index(default) if default in activities else 0)
    if isinstance(default, str):
        return st.text_input(label, default)
    told = 'A number, a list such as ["a", "b"], or text. Put an id such as "7" in quotes.'
    return queries.value_of(st.text_input(label, "" if default is None else json.dumps(default), help=told))


def _saver(workspace: Workspace, text: str, saved: dict[str, Query]) -> None:
    with st.popover("Save, or use as a grouping"):
        name = st.text_input("Name of the query")
        overwrite = name.strip() in saved and st.checkbox("Replace the query of that name")
        st.caption("A grouping returns `case` and `group`. Its parameters are saved with it.")
        with st.container(horizontal=True):
            save, use = st.button("Save"), st.button("Use as a grouping", disabled=not Query(text).groups)
        try:
            if use:
                jobs.waited("Grouping the cases", workspace.grouping, text)
            if save or use:
                name = queries.save(workspace, name, text, overwrite=overwrite)
        except CareflowError as error:
            st.error(parts.plain(str(error)))
            return
    if use:
        parts.go("phenotypes", grouping=name)
    if save:
        state.choose("saved", name)
        st.rerun()


def _answer(workspace: Workspace, job: jobs.Job) -> None:
    try:
        answer = job.follow()
    except CareflowError as error:
        words, _, place = str(error).partition("\n")
        st.error(parts.plain(words))
        if place:
            st.code(place, None)
        return
    parts.notes(answer.notes)
    count = len(answer.rows)
    if answer.truncated:
        st.warning(f"The query has more rows than the cap of {count:,}. Narrow it, or raise the cap in the sidebar.")
    with st.container(horizontal=True, vertical_alignment="center"):
        shown = f", of which the first {parts.MOST_ROWS:,} are shown" * (count > parts.MOST_ROWS)
        st.markdown(f"**{count:,} row{'s' * (count != 1)}**{shown}", width="stretch")
        parts.download("Download", answer.tables()[""], "answer.csv")
    if answer.nodes and state.view(["Graph", "Table"], "answer_as") == "Graph":
        colours = theme.step_colours(workspace.cohort()) if profile.ready(workspace) else {}
        parts.graph(answers.graph(answer, colours), "answer")
        st.caption(f"Nodes drawn: {len(answer.nodes)}, from the first rows. Point at one for its properties.")
    elif count:
        rows = pd.DataFrame(answer.rows[: parts.MOST_ROWS], columns=answer.columns, dtype=object)
        parts.table(pd.DataFrame({name: _column(rows[name]) for name in rows}))


def _column(values: pd.Series) -> pd.Series:
    """Numbers that a browser holds exactly stay numbers, so that they sort. The rest is text, cut to a length."""
    if all(type(value) in (int, float) and abs(value) < 2**53 for value in values.dropna()):
        return pd.to_numeric(values)
    texts = values.map(cell_text)
    return texts.where(texts.str.len() <= _LONGEST_CELL, texts.str[:_LONGEST_CELL] + "…")
