"""A first load beside the usual recipe, and a monthly load into a large store and a small one."""

from functools import partial
from statistics import median

import neo4j
import pandas as pd

from benchmarks.common import command, heading, row, scratch, seconds
from benchmarks.workloads import CASES, Inputs
from careflow import Workspace

# The recipe of event knowledge graphs: events in batches, then their entities, then links by sorting.
EVENTS = """UNWIND $rows AS row
CREATE (:Event {case: row.case, activity: row.activity, time: datetime(row.time), order: row.order})"""
AFTERWARDS = [
    "CREATE CONSTRAINT FOR (c:Case) REQUIRE c.id IS UNIQUE",
    "MATCH (e:Event) CALL (e) { MERGE (c:Case {id: e.case}) CREATE (e)-[:OF]->(c) } IN TRANSACTIONS OF 50000 ROWS",
    """MATCH (c:Case) CALL (c) {
      MATCH (c)<-[:OF]-(e) WITH e ORDER BY e.time, e.order WITH collect(e) AS chain
      UNWIND range(1, size(chain) - 1) AS i WITH chain[i - 1] AS a, chain[i] AS b CREATE (a)-[:NEXT]->(b)
    } IN TRANSACTIONS OF 5000 ROWS""",
]


def usual_recipe(events: pd.DataFrame) -> float:
    """It starts from a long frame in memory and a running server, and writes no patients and no attributes."""
    with scratch() as workspace, workspace.database.session() as session:

        def load() -> None:
            for start in range(0, len(events), 20_000):
                session.run(EVENTS, rows=events[start : start + 20_000].to_dict("records")).consume()
            for text in AFTERWARDS:
                session.run(neo4j.Query(text, timeout=0)).consume()

        return seconds(load)


def monthly(workspace: Workspace, inputs: Inputs) -> list[float]:
    """The median of five loads of 2,000 new cases, after two that warm the server; then with stored careflows."""
    medians = []
    for prepare in (workspace.cohort, workspace.careflows):
        prepare()
        files = [inputs.registry(2000, len(workspace.loads()) + month).file for month in range(7)]
        medians.append(median([seconds(partial(workspace.load, file)) for file in files][2:]))
    return medians


def run(inputs: Inputs) -> None:
    registry = inputs.registry(CASES).whole
    with scratch(registry.study) as workspace:
        first, again = (command(workspace.folder, "load", registry.file) for _ in range(2))
        timelines, large = workspace.timelines(), monthly(workspace, inputs)
    with inputs.registry(CASES // 10).whole.loaded() as workspace:
        small = monthly(workspace, inputs)
    events = timelines.events
    times = events["time"].to_numpy().astype("datetime64[us]").astype("datetime64[s]").astype(str)
    ids = timelines.cases["case"].to_numpy()[events["_case"]]
    usual = usual_recipe(events[["activity", "order"]].assign(case=ids, time=times))

    heading("Loading", "", "Seconds", "Against", "Its seconds", "Ratio")
    row(f"A first load, in {first.own:.1f} GB", first.seconds, "The usual recipe", usual, usual / first.seconds)
    row("The same extract again", again.seconds, None, None, None)
    for what, ours, tenth in zip(("pathways", "pathways and careflows"), large, small, strict=True):
        row(f"2,000 new cases, refreshing {what}", ours, "A store a tenth the size", tenth, tenth / ours)
