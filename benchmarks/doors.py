"""Every feature through the command, the Python API and the app, each door in a new workspace."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks.browser import Browser
from benchmarks.common import command, heading, row, scratch, seconds
from benchmarks.workloads import Inputs, Workload
from careflow import Workspace
from careflow.app.report import report
from tests.bench import Bench


@dataclass(frozen=True)
class Feature:
    """needs: its table in the study. clicks: a link, and then a tab or a button; none if the app lacks it."""

    name: str
    needs: str
    words: str
    call: Callable[[Workspace], object]
    clicks: tuple[tuple[str, str], ...] = ()


def _page(name: str, **more: str) -> tuple[tuple[str, str], ...]:
    return (name, "link"), *((label, role) for role, label in more.items())


FEATURES = [
    Feature("Cohort", "", "cohort", lambda w: w.overview().tables()),
    Feature("Careflows", "careflows", "careflows", lambda w: w.careflows().tables(), _page("Careflows")),
    Feature("Grid", "careflows", "grid", lambda w: w.grid().tables(), (("Choose parameters", "tab"),)),
    Feature("Clusters", "clusters", "clusters", lambda w: w.clusters().tables(), _page("Clusters")),
    Feature("Fuzzy", "fuzzy", "fuzzy", lambda w: w.fuzzy().tables(), _page("Fuzzy mining")),
    Feature(
        "Outcomes", "outcomes", "outcomes careflows", lambda w: w.outcomes("careflows").tables(), _page("Outcomes")
    ),
    Feature("Watch", "watch", "watch", lambda w: w.watch().tables(), _page("Watch")),
    Feature("Query", "", "query activities", lambda w: w.query("activities").frame, _page("Cypher", button="Run")),
    Feature("Export", "", "export events events.parquet", lambda w: w.export_events("events.parquet")),
    Feature("Report", "", "run", lambda w: report(w.run()).write(w.folder), _page("Report", button="Make the report")),
]
type Times = dict[str, float]


def _features(workspace: Workspace) -> list[Feature]:
    return [feature for feature in FEATURES if feature.needs in {"", *workspace.study.model_fields_set}]


def by_command(workspace: Workspace, file: Path) -> Times:
    times = {"Load": command(workspace.folder, "load", file).seconds}
    return times | {one.name: command(workspace.folder, *one.words.split()).seconds for one in _features(workspace)}


def by_api(workspace: Workspace, file: Path) -> Times:
    times = {"Load": seconds(lambda: workspace.load(file))}
    return times | {one.name: seconds(partial(one.call, workspace)) for one in _features(workspace)}


def by_app(workspace: Workspace, file: Path) -> Times:
    """A load is the check and the load that follow an upload, and ends on the cohort's overview."""
    with Bench(workspace.folder).app() as page:
        browser = Browser(page)
        page.locator("input[type=file]").set_input_files(file)
        times = {"Load": browser.open("Check the file", "button") + browser.open("Load", "button")}
        page.get_by_text("Past loads").wait_for()
        for feature in _features(workspace):
            if feature.clicks:
                times[feature.name] = sum(browser.open(*click) for click in feature.clicks)
    return times


DOORS = {"Command": by_command, "API": by_api, "App": by_app}


def _through(door: str, workload: Workload) -> Times:
    with scratch(workload.study) as workspace:
        return DOORS[door](workspace, workload.file)


def run(inputs: Inputs, workloads: list[str], doors: list[str]) -> None:
    names = ["Load", *(feature.name for feature in FEATURES)]
    if "API" in doors:
        _through("API", inputs["sepsis"])  # imports, as in a notebook that is open
    for door in doors:
        heading(door, "Seconds", *names)
        for name in workloads:
            times = _through(door, inputs[name])
            row(name, *map(times.get, names))
