"""The packed copy of a dataset's chains, which every study reads."""

from dataclasses import replace

import numpy as np
import pandas as pd

from careflow.analytics.timelines import Timelines
from careflow.cypher import chains, store
from careflow.cypher.database import Database
from careflow.cypher.packs import BLOCK, LAYOUT, Pack
from careflow.cypher.store import Dataset
from careflow.frames import EVENT_COLUMNS, is_attribute, typed
from careflow.loader.writer import latest_event
from careflow.progress import Progress


def packed_chains(database: Database, dataset: Dataset, progress: Progress) -> Pack:
    """The pack, after reading from the graph the cases that were touched since it was last whole."""
    pack = Pack(database, dataset.name, "chains")
    version = pack.version(LAYOUT)
    if version != dataset.version:
        touched = chains.touched_since(database, dataset, version)
        done = 0
        for _, part in touched.groupby(touched["_serial"] // (16 * BLOCK)):
            progress("Reading chains", done, len(touched))
            cases = chains.read_cases(database, dataset, part["case"].tolist()).sort_values(
                "_serial", ignore_index=True
            )
            _update(pack, dataset, cases.drop(columns="_events"), chains.read_events(database, dataset, cases))
            done += len(part)
        progress("Reading chains", done, done)
        pack.mark(dataset.version)
    return pack


def pack_first_load(database: Database, dataset: Dataset, cases: pd.DataFrame, events: pd.DataFrame) -> None:
    """Pack what a first load has just written, which spares reading it all back from the graph."""
    pack = Pack(database, dataset.name, "chains")
    with database.locked(dataset.name):
        if store.datasets(database).get(dataset.name, Dataset("")).stamp == dataset.stamp and not pack.version(LAYOUT):
            _update(pack, dataset, cases, events)
            pack.mark(dataset.version)


def _update(pack: Pack, dataset: Dataset, cases: pd.DataFrame, events: pd.DataFrame) -> None:
    """Blank columns are left out, and the others are in one order wherever they came from."""

    def only(frame: pd.DataFrame, names: list[str]) -> pd.DataFrame:
        return pd.DataFrame({name: frame[name] for name in names}, copy=False)

    described = [name for name in sorted(filter(is_attribute, cases)) if cases[name].notna().any()]
    cases = _with_patients(pack.database, dataset, only(cases, ["case", "patient", "_serial", *described]))
    blank = ["_id", "_source", *(name for name in ("end", "value", "order") if events[name].isna().all())]
    own = ["_case", *(name for name in EVENT_COLUMNS if name not in blank)]
    pack.update(cases, only(events, [*own, *sorted(name for name in events if name in dataset.types)]))


def _with_patients(database: Database, dataset: Dataset, cases: pd.DataFrame) -> pd.DataFrame:
    """A patient's attribute stands in where the case has none of that name."""
    if dataset.describes_patients:
        patients = chains.read_patients(database, dataset, cases["patient"].unique())
        for name, values in patients.set_index("patient").reindex(cases["patient"]).reset_index(drop=True).items():
            own = cases[name].astype(object) if name in cases else pd.Series(None, cases.index, object)
            cases[name] = typed(own.where(own.notna(), values.astype(object)), dataset.types[name])
    return cases


def unpack(pack: Pack, dataset: Dataset, serials: np.ndarray | None = None) -> Timelines:
    """These cases, or all. Every attribute of the dataset is there, if only as a blank."""
    cases, events = pack.read(serials, filled=("time", "_date", "_end_date"))
    events = chains.complete(events)
    for name in dataset.attributes:
        if name not in cases and name not in events:
            cases[name] = typed([None] * len(cases), dataset.types.get(name, "text"))
    for frame in (cases, events):
        for name in filter(is_attribute, frame.select_dtypes("category")):
            frame[name] = frame[name].cat.reorder_categories(sorted(frame[name].cat.categories))
    timelines = Timelines(cases, events, dataset.extracted or 0, bool(dataset.settled.get("relative")))
    if dataset.undated is None:
        return timelines
    latest = latest_event([events], dataset.undated)
    return replace(timelines, as_of=latest if dataset.extracted is None else max(latest, dataset.extracted))
