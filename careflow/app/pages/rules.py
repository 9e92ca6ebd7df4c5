"""The form for a study's cohort rules."""

from datetime import date
from functools import partial
from typing import Any

import streamlit as st

from careflow.analytics.selection import reasons
from careflow.analytics.timelines import Timelines
from careflow.app.pages import parts
from careflow.app.pages.forms import Fields
from careflow.frames import as_text
from careflow.study import Study
from careflow.study.pathway import Rule
from careflow.workspace.editing import Draft

_MOST_VALUES = 200  # an attribute with more may identify people


def form(fields: Fields, timelines: Timelines, names: list[str]) -> None:
    st.caption("A case is in the cohort if it meets every rule that includes, and none that excludes.")
    for kind in ("include", "exclude"):
        key = ("cohort", kind)
        for position, words in enumerate(reasons(Study.parse({"cohort": {kind: fields.draft.get(key, [])}}))):
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(parts.plain(words), width="stretch")
                remove = partial(Draft.remove, key=key, position=position)
                st.button("Remove", key=f"remove {kind} {position}", on_click=fields.change, args=[remove])
    with st.container(border=True):
        with st.container(horizontal=True):
            kind = st.selectbox("New rule", ["Include", "Exclude"]).lower()
            tests = {"Their events": _by_events}
            tests |= {"An attribute": _by_attribute} if timelines.attributes else {}
            tests |= {} if timelines.relative else {"The day their window starts": _by_day}
            test = tests[st.selectbox("Cases by", list(tests))]
        with st.container(horizontal=True):
            rule = {key: value for key, value in test(timelines, names).items() if value not in (None, [])}
        if st.button("Add the rule"):
            if not rule.keys() - {"attribute", "at_least", "when"}:
                st.warning("Fill in what the rule tests.")
                return
            Rule.parse(rule, "The rule")
            fields.change(lambda draft: draft.add(("cohort", kind), rule))
            st.rerun()


def _by_events(timelines: Timelines, names: list[str]) -> dict[str, Any]:
    activities = st.multiselect("Any of", names, accept_new_options=True, select_all=False)
    at_least = st.number_input("At least (times)", 1)
    when = st.selectbox("Beside the window", ["ever", "before", "during", "after"])
    return {
        "activities": activities,
        "at_least": at_least if at_least > 1 else None,
        "when": None if when == "ever" else when,
    }


def _by_attribute(timelines: Timelines, names: list[str]) -> dict[str, Any]:
    name = st.selectbox("Attribute", timelines.attributes)
    values = timelines.attribute(name)
    if values.dtype == "float64":
        low, high = (st.number_input(label, value=None, format="%g") for label in ("From", "Up to"))
        return {"attribute": name, "min": low, "max": high}
    distinct = values.dropna().unique()
    offered = sorted(map(as_text, distinct)) if len(distinct) <= _MOST_VALUES else []
    return {"attribute": name, "values": st.multiselect("Is one of", offered, accept_new_options=True)}


def _by_day(timelines: Timelines, names: list[str]) -> dict[str, Any]:
    bounds = date(1800, 1, 1), date(2300, 1, 1)
    return {"first_day": st.date_input("From", None, *bounds), "last_day": st.date_input("Up to", None, *bounds)}
