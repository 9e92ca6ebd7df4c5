"""Reading and writing files, with no database."""

import tomllib
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pandas as pd
import pm4py
import r4pm

from benchmarks.common import Race, seconds
from benchmarks.workloads import CASES, Inputs, Workload
from careflow.frames import in_chain_order
from careflow.loader.export import write_events
from careflow.loader.extract import EventTable
from careflow.loader.read import read
from careflow.study import Study


def table(workload: Workload) -> EventTable:
    source = Study.parse(tomllib.loads(workload.study)).source
    return read([workload.file], source, {}, {}, workload.file.parent).tables[0]


def pandas_wide(path: Path) -> pd.DataFrame:
    rows = pd.read_csv(path, dtype={"case_id": str}, parse_dates=["start_date", "outcome_date"])
    monthly = {name: int(name.partition("_")[2]) for name in rows if name.startswith(("smear_", "state_"))}
    events = rows.melt(["case_id", "start_date"], ["regimen", *monthly], value_name="activity").dropna()
    events["time"] = events["start_date"] + pd.to_timedelta(30 * events["variable"].map(monthly).fillna(0), "D")
    outcomes = rows.rename(columns={"outcome": "activity", "outcome_date": "time"})
    return pd.concat([frame[["case_id", "activity", "time"]] for frame in (events, outcomes)])


def pandas_long(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype={"case_id": str, "activity": str}, parse_dates=["time"])


def races(inputs: Inputs) -> Iterator[Race]:
    wide, long = inputs.registry(CASES), Workload(inputs.made / "registry-long.csv", "")
    pandas_wide(wide.file).sort_values(["case_id", "time"]).to_csv(long.file, index=False)
    for shape, workload, peer in (("wide", wide, pandas_wide), ("long", long, pandas_long)):
        times = seconds(partial(table, workload), 3), seconds(partial(peer, workload.file), 3)
        yield f"Read and check the registry, {shape}", "pandas, with no checks", *times

    log, written = inputs["bpic"], inputs.made / "written.xes"
    found, frames, ours = table(log), [], seconds(partial(table, log), 3)
    theirs = seconds(lambda: frames.append(pm4py.read_xes(str(log.file), "iterparse", show_progress_bar=False)))
    yield "Read BPIC 2011", "pm4py", ours, theirs
    yield "Read BPIC 2011", "r4pm, in Rust", ours, seconds(lambda: r4pm.df.import_xes(str(log.file)), 3)
    ours = seconds(lambda: write_events(found.cases, in_chain_order(found.events), written))
    theirs = seconds(
        lambda: pm4py.write_xes(frames[0], str(written), variant_str="line_by_line", show_progress_bar=False)
    )
    yield "Write it as XES", "pm4py", ours, theirs
