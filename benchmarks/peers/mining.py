"""Careflows and the inductive miner, beside pm4py."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

import pandas as pd
import pm4py
from pm4py.objects.log.obj import Event, EventLog, Trace

from benchmarks.common import Race, seconds
from benchmarks.peers.files import table
from benchmarks.workloads import Inputs, Workload
from careflow.analytics.process.miner import mine
from careflow.frames import in_chain_order


def pathways(workload: Workload) -> list[tuple[str, ...]]:
    events = in_chain_order(table(workload).events)
    return events["activity"].astype(object).groupby(events["_case"]).agg(tuple).tolist()


def _careflows(name: str, workload: Workload) -> Iterator[Race]:
    """pm4py builds the whole tree from a frame in memory, with no counts or times. careflow mines at support 10."""
    with workload.whole.loaded() as workspace:
        timelines = workspace.timelines()
        frame = pd.DataFrame(
            {
                "case:concept:name": timelines.cases["case"].to_numpy()[timelines.events["_case"]],
                "concept:name": timelines.events["activity"].astype(object),
                "time:timestamp": pd.to_datetime(timelines.events["time"], unit="us", utc=True),
            }
        )
        peer = seconds(lambda: pm4py.discover_prefix_tree(frame), 3)
        more = [(5, False), (10, True), (30, False)] if name == "registry" else []
        for length, parallel in [(10, False), *more]:
            again = partial(workspace.careflows, min_support=10, max_length=length, parallel=parallel, keep=False)
            work = f"Mine {name} again, length {length}{', parallel' * parallel}"
            yield work, "pm4py's prefix tree", seconds(again, 9), peer
        if name == "registry":
            loosest = partial(workspace.careflows, min_support=1, max_length=10, keep=False)
            yield (
                "The grid of 80 cells",
                "careflow, mining its loosest",
                seconds(workspace.grid, 5),
                seconds(loosest, 5),
            )


def _miner(name: str, cases: list[tuple[str, ...]], noise: float) -> Race:
    """Both start from one pathway a case, in memory."""
    traces = {steps: Trace([Event({"concept:name": step}) for step in steps]) for steps in set(cases)}
    log, runs = EventLog([traces[steps] for steps in cases]), 5 if len(cases) < 10_000 else 1
    ours = seconds(lambda: mine(Counter(cases), noise), runs)
    theirs = seconds(lambda: pm4py.discover_process_tree_inductive(log, noise), runs)
    return f"Process tree of {name}, noise {noise}", "pm4py's inductive miner", ours, theirs


def races(inputs: Inputs, workloads: list[str]) -> Iterator[Race]:
    for name in workloads:
        if name != "inpatient":
            yield from _careflows(name, inputs[name])
    for name in ("sepsis", "registry"):
        cases = pathways(inputs[name])
        yield from (_miner(name, cases, noise) for noise in (0, 0.2))
