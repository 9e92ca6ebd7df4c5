"""From the events in each case's window to its steps."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa

from careflow.analytics.classification import Classification, named
from careflow.frames import name_ranks, starts_run
from careflow.study.pathway import PathwayRules
from careflow.study.section import microseconds

JOINER = " + "


def steps(events: pd.DataFrame, rules: PathwayRules, classification: Classification | None) -> pd.DataFrame:
    """`_case`, `step`, `time` and `end`, in pathway order, from events in chain order."""
    found = _classified(events, rules, classification)
    if rules.min_cases > 1:
        cases = found[["_case", "step"]].drop_duplicates()["step"].value_counts()
        found = found[found["step"].isin(cases.index[cases >= rules.min_cases])]
    if rules.order or rules.level or rules.aggregates:
        found = _ties_settled(found, rules.order)
    found = found.drop(columns="order")
    if rules.drop_duplicates:
        same = found.groupby(["_case", "time", "step"], observed=True, sort=False)["end"]
        found = found.assign(end=same.transform("max"))[same.cumcount() == 0]
    if rules.join_simultaneous:
        found = _joined(found)
    if rules.merge_repeats:
        found = _repeats_merged(found, None if rules.merge_repeats is True else microseconds(rules.merge_repeats))
    if rules.first_only:
        found = found.drop_duplicates(["_case", "step"])
    return found.reset_index(drop=True)


def distinct_sequences(column: pd.Series, sizes: np.ndarray) -> tuple[np.ndarray, list[tuple[str, ...]]]:
    """Cut a categorical column into sequences of these sizes: the distinct ones, and which of them each is."""
    codes = column.cat.codes.to_numpy("int32")
    edges = np.concatenate([[0], np.cumsum(sizes)]).astype("int64")
    as_bytes = pa.Array.from_buffers(
        pa.large_binary(), len(sizes), [None, pa.py_buffer(edges * 4), pa.py_buffer(codes)]
    )
    encoded = as_bytes.dictionary_encode()
    names = column.cat.categories.to_numpy(object)
    distinct = [tuple(names[np.frombuffer(sequence, "int32")]) for sequence in encoded.dictionary.to_pylist()]
    return encoded.indices.to_numpy(), distinct


def _classified(events: pd.DataFrame, rules: PathwayRules, classification: Classification | None) -> pd.DataFrame:
    activities = events["activity"].cat.categories
    names = activities.to_numpy(object)
    kept = ~named(activities, rules.drop, classification)
    if rules.keep:
        kept &= named(activities, rules.keep, classification)
    if classification and not rules.aggregates:
        classes = classification.classes(activities, rules.level) if rules.level else names
        mapped = classes != "" if rules.level else classification.rows(activities) >= 0
        names = np.where(mapped, classes, names)
        kept &= mapped | (rules.unmapped == "keep")
    step, distinct = pd.factorize(names)
    codes = events["activity"].cat.codes.to_numpy()
    time = events["time"].to_numpy()
    columns = {
        "_case": events["_case"].to_numpy(),
        "step": pd.Categorical.from_codes(step[codes], pd.Index(distinct, dtype=object)),
        "time": time,
        "end": np.maximum(events["end"].to_numpy("int64", na_value=np.iinfo("int64").min), time),
        "order": events["order"].to_numpy() if "order" in events else np.nan,
    }
    found = pd.DataFrame(columns, copy=False)
    return found if kept.all() else found[kept[codes]]


def _ties_settled(found: pd.DataFrame, order: tuple[str, ...]) -> pd.DataFrame:
    """Among steps that time and `order` leave tied: those the study lists first, then the rest by name."""
    tie = np.cumsum(
        starts_run(found["_case"].to_numpy(), found["time"].to_numpy(), found["order"].fillna(np.inf).to_numpy())
    )
    categories = found["step"].cat.categories
    place = np.full(len(categories), len(order))
    for rank, name in reversed(list(enumerate(order))):
        place[named(categories, [name], None)] = rank
    key = (tie * (len(order) + 1) + place[found["step"].cat.codes.to_numpy()]) * len(categories)
    return found.take(np.argsort(key + name_ranks(found["step"]), kind="stable"))


def _joined(found: pd.DataFrame) -> pd.DataFrame:
    """One step for all that happens at an instant. A name that itself holds the joiner is quoted."""
    starts = starts_run(found["_case"].to_numpy(), found["time"].to_numpy())
    which, sets = distinct_sequences(found["step"], np.diff(np.flatnonzero(starts), append=len(found)))

    def plain(name: str) -> str:
        return json.dumps(name, ensure_ascii=False) if JOINER in f" {name} " or name.startswith('"') else name

    names = pd.Categorical([JOINER.join(map(plain, sorted(set(together)))) for together in sets])
    return _collapsed(found, starts).assign(step=names[which])


def _repeats_merged(found: pd.DataFrame, gap: int | None) -> pd.DataFrame:
    starts = starts_run(found["_case"].to_numpy(), found["step"].cat.codes.to_numpy())
    if gap is not None:
        reached = found["end"].groupby(np.cumsum(starts)).cummax().to_numpy()
        starts[1:] |= found["time"].to_numpy()[1:] - reached[:-1] > gap
    return _collapsed(found, starts)


def _collapsed(found: pd.DataFrame, starts: np.ndarray) -> pd.DataFrame:
    """One step for each run, lasting until the last of it has ended."""
    return found[starts].assign(end=np.maximum.reduceat(found["end"].to_numpy(), np.flatnonzero(starts)))
