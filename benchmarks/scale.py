"""Whole commands: the registry from CSV to report, and it and the inpatient cohort at ten times their size."""

from statistics import median

from benchmarks.common import command, heading, row, scratch
from benchmarks.workloads import CASES, PATIENTS, Inputs, Workload

REGISTRY = {
    "Derive pathways": "cohort",
    "Mine careflows": "careflows",
    "Cluster exactly": "clusters",
    "The same, by average linkage": "clusters --linkage average",
}
INPATIENT = {"Derive pathways, then fuzzy mining": "fuzzy"}


def _report(inputs: Inputs) -> None:
    heading("From CSV to report", "", "Seconds", "GB with Neo4j")
    workload = inputs.registry(CASES)
    with scratch(workload.study) as workspace:
        costs = command(workspace.folder, "load", workload.file), command(workspace.folder, "run")
        row("`load`, then `run`", sum(cost.seconds for cost in costs), max(cost.together for cost in costs))
        for words in (["--help"], ["query", "MATCH (c:Case) RETURN count(c)"], ["query", "pathways"]):
            row(f"`{' '.join(words)}`", median(command(workspace.folder, *words).seconds for _ in range(5)), None)
        for month in (1, 2):
            for words in (["load", inputs.registry(2000, month).file], ["watch"]):
                cost = command(workspace.folder, *words)
                row(f"Month {month}, 2,000 new cases: `{words[0]}`", cost.seconds, cost.together)


def _growth(name: str, workloads: list[Workload], steps: dict[str, str]) -> None:
    costs = []
    for workload in workloads:
        with scratch(workload.study) as workspace:
            load = {f"Load {name}": command(workspace.folder, "load", workload.file)}
            costs.append(load | {step: command(workspace.folder, *words.split()) for step, words in steps.items()})
    for step in costs[0]:
        one, ten = (cost[step] for cost in costs)
        row(
            step, one.seconds, ten.seconds, ten.seconds / one.seconds, one.own, ten.own, ten.own / one.own, ten.together
        )


def run(inputs: Inputs) -> None:
    _report(inputs)
    heading("Ten times the size", "", "s", "s at 10x", "Ratio", "GB", "GB at 10x", "Ratio", "With Neo4j, at 10x")
    _growth("the registry", [inputs.registry(times * CASES).whole for times in (1, 10)], REGISTRY)
    _growth("the inpatients", [inputs.inpatient(times * PATIENTS) for times in (1, 10)], INPATIENT)
