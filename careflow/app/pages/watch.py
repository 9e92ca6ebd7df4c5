"""What an officer looks at after a load: the worklist, the guideline rules, trends and changes."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

import pandas as pd
import streamlit as st

from careflow import Workspace
from careflow.analytics.watch import wording
from careflow.analytics.watch.guidelines import STATUSES
from careflow.analytics.watch.result import Watch
from careflow.analytics.watch.trends import ALL_CASES
from careflow.app.charts import watch as charts
from careflow.app.pages import jobs, outcomes, parts, state
from careflow.study.watch import Period
from careflow.workspace.queries import FROM_PATHWAYS

_RISK = st.column_config.ProgressColumn("Risk", format="percent", min_value=0, max_value=1, step=0.01, width="small")


def page(workspace: Workspace) -> None:
    st.title("Watch")
    own, periods = workspace.study.watch, get_args(Period)
    groupings = list(dict.fromkeys([own.grouping, *FROM_PATHWAYS]))
    with st.sidebar:
        grouping = state.select("Grouping", groupings, "groups", own.grouping)
        period = state.select("Period", periods, "period", own.period)
    result = jobs.waited("Checking the rules and rating open cases", workspace.watch, grouping=grouping, period=period)
    st.caption(f"After load {result.load}" + (f", as of {result.as_of}." if result.as_of else "."))
    views = {
        "Worklist": _worklist,
        "Guidelines": _guidelines,
        "Trends": _trends,
        "Last load": _changes,
        "Model": _model,
    }
    views[state.view(list(views), "watch")](workspace, result)
    parts.notes(result.notes)


def _worklist(workspace: Workspace, result: Watch) -> None:
    for table in [result.tables()["Alerts"]] if result.alerts.useful else []:
        for column, (name, value) in zip(st.columns(4), table.iloc[0].items(), strict=True):
            column.metric(name, value)
    lists = {"Alerts": result.worklist, "New alerts": result.worklist.query("new"), "All open cases": result.open_cases}
    cases = lists[st.radio("Show", list(lists), horizontal=True)]
    if "site" in cases and (sites := st.multiselect("Sites", sorted(result.open_cases["site"].unique()))):
        cases = cases[cases["site"].isin(sites)]
    _listed(workspace, cases, "worklist")


def _guidelines(workspace: Workspace, result: Watch) -> None:
    if result.rates.empty:
        return
    parts.table(wording.rates(result.rules))
    rule = state.select("Rule", list(result.judged), "rule", next(iter(result.judged)))
    rates = result.rates[result.rates["name"] == rule]
    if series := [rows for _, rows in _series(result, "broken", rule).groupby("site", sort=False)]:
        st.altair_chart(charts.control(series[0]), width="content")
    for by in ("site", "group"):
        if len(rows := rates[rates["by"] == by]):
            st.altair_chart(charts.compliance(rows, f"By {by}"), width="content")
    st.subheader("The cases", anchor=False)
    status = st.radio("Status", STATUSES[::-1], horizontal=True)
    st.caption("The day is when the status was reached. For a case that is not yet due, it is the deadline.")
    _listed(workspace, result.verdicts(rule).loc[lambda cases: cases["status"] == status].drop(columns="rule"), "cases")
    if result.outcome and st.toggle("Outcomes by compliance, as it stood when follow-up began"):
        outcomes.show(jobs.waited("Following up", workspace.outcomes, result.compliance(rule)))


def _trends(_: Workspace, result: Watch) -> None:
    if result.trends.empty:
        return
    st.subheader("Signals in the latest periods", anchor=False)
    if len(result.signals):
        parts.table(wording.trends(result.signals))
    else:
        st.write("Every recent point is within its control limits.")
    left, middle, right = st.columns([1, 2, 1])
    measures = [name for name in wording.MEASURES if (result.trends["measure"] == name).any()]
    measure = left.selectbox("Measure", measures, format_func=wording.MEASURES.__getitem__)
    name = middle.selectbox("Of", result.trends.loc[result.trends["measure"] == measure, "name"].unique())
    series = _series(result, measure, name)
    series = series[series["site"] == right.selectbox("Site", series["site"].unique())]
    st.altair_chart(
        charts.control(series, result.descriptive and measure == "outcome" and name != ALL_CASES), width="content"
    )
    parts.table(wording.trends(series[::-1]).drop(columns=["Measure", "Of", "Site"]))


def _changes(workspace: Workspace, result: Watch) -> None:
    if result.changes.empty:
        st.write("After the next load, this shows which groups grew and which cases moved.")
        parts.onward("Load a file", "data", data="Load a file")
        return
    st.caption(
        "A case moves when a load adds to its pathway, or when careflows are mined again and come out otherwise."
    )
    parts.table(wording.changes(result.changes))
    st.subheader("Cases that moved", anchor=False)
    _listed(workspace, result.moved, "moved")


def _model(_: Workspace, result: Watch) -> None:
    alerts = result.alerts
    if alerts.validation.empty:
        return
    st.caption(
        "AUC is the chance that a case with the outcome ranks above one without: 0.5 is a guess. "
        "The Brier score is the mean squared error of the risks: lower is better."
    )
    parts.table(wording.validation(alerts.validation))
    parts.table(alerts.sides.rename(columns=str.capitalize))
    st.altair_chart(charts.calibration(alerts.calibration), width="content")
    if alerts.useful:
        st.caption("Each term multiplies the odds of the outcome by its ratio, for each unit. It shows no cause.")
        parts.table(alerts.terms)


def _series(result: Watch, measure: str, name: str) -> pd.DataFrame:
    return result.trends[(result.trends["measure"] == measure) & (result.trends["name"] == name)]


def _listed(workspace: Workspace, cases: pd.DataFrame, name: str) -> None:
    def csv() -> bytes:
        with TemporaryDirectory() as folder:
            return workspace.export_cases(cases, Path(folder, "cases.csv")).read_bytes()

    parts.cases(cases, column_config={name: name.replace("_", " ").capitalize() for name in cases} | {"risk": _RISK})
    st.download_button(f"Download all {len(cases):,} as CSV", csv, f"{name}.csv", "text/csv")
