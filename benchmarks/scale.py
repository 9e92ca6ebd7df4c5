"""Whole commands on the registry: from CSV to report, and at ten times the size."""

from statistics import median

from benchmarks.common import command, heading, row, scratch
from benchmarks.workloads import CASES, Inputs

STEPS = {"Derive pathways": ["cohort"], "Mine careflows": ["careflows"], "Cluster exactly": ["clusters"]}


def _report(inputs: Inputs) -> None:
    heading("From CSV to report", "", "Seconds", "GB with Neo4j")
    workload = inputs.registry(CASES)
    with scratch(workload.study) as workspace:
        costs = command(workspace.folder, "load", workload.file), command(workspace.folder, "run")
        row("`load`, then `run`", sum(cost.seconds for cost in costs), max(cost.together for cost in costs))
        for words in (["--help"], ["query", "MATCH (c:Case) RETURN count(c)"], ["query", "pathways"]):
            row(f"`{' '.join(words)}`", median(command(workspace.folder, *words).seconds for _ in range(5)), None)


def _growth(inputs: Inputs) -> None:
    costs = []
    for cases in (CASES, 10 * CASES):
        workload = inputs.registry(cases).whole
        with scratch(workload.study) as workspace:
            steps = {"Load": ["load", workload.file]} | STEPS
            costs.append({step: command(workspace.folder, *words) for step, words in steps.items()})
    heading("Ten times the registry", "", "s", "s at 10x", "Ratio", "GB", "GB at 10x", "Ratio", "With Neo4j, at 10x")
    for step in costs[0]:
        one, ten = (cost[step] for cost in costs)
        row(
            step, one.seconds, ten.seconds, ten.seconds / one.seconds, one.own, ten.own, ten.own / one.own, ten.together
        )


def run(inputs: Inputs) -> None:
    _report(inputs)
    _growth(inputs)
