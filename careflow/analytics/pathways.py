"""Derive each case's pathway, and gather derived cases into a cohort."""

import json
from collections.abc import Callable
from hashlib import blake2b

import numpy as np
import pandas as pd

from careflow.analytics.cohort import Cohort
from careflow.analytics.selection import ADMITTED, attrition, exclusions
from careflow.analytics.steps import distinct_sequences, steps
from careflow.analytics.timelines import Timelines
from careflow.analytics.window import DURING, Windows, windows
from careflow.frames import as_text
from careflow.study import Study

MISSING = "(missing)"
type Aggregator = Callable[[Timelines, Windows, np.ndarray], pd.DataFrame]
"""Makes other events out of a mask of events."""


def derive(
    timelines: Timelines, study: Study, name: str, aggregate: Aggregator | None = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """One row a case, with the rule that `excluded` it or its pathway's `key`; and the cases' steps."""
    window = windows(timelines, study.pathway)
    excluded = exclusions(timelines, window, study)
    mask = inside(timelines, window, excluded == ADMITTED)
    if aggregate:
        found = steps(aggregate(timelines, window, mask), study.pathway, None)
    else:
        events = timelines.events[["_case", "activity", "time", "end", "order"]]
        found = steps(events if mask.all() else events[mask], study.pathway, timelines.classification)

    stratum = pd.Series("", timelines.cases.index, dtype="category")
    if study.pathway.stratify:
        stratum = labels(timelines.attribute(study.pathway.stratify))
    which, sequences = distinct_sequences(found["step"], np.bincount(found["_case"], minlength=len(excluded)))
    strata = stratum.cat.categories.tolist()
    pathway, pairs = pd.factorize(which.astype("int64") * len(strata) + stratum.cat.codes.to_numpy())
    keys = [_key(study.dataset, name, strata[p % len(strata)], sequences[p // len(strata)]) for p in pairs.tolist()]
    cases = timelines.cases[["case", "patient"]].assign(
        excluded=excluded,
        stratum=stratum,
        key=pd.arrays.IntegerArray(np.array(keys, "int64")[pathway], excluded != ADMITTED),
        start=window.start.instants,
        close=window.close.instants,
    )
    return cases, found


def inside(timelines: Timelines, window: Windows, admitted: np.ndarray) -> np.ndarray:
    """A mask of the events that lie in the windows of the admitted cases."""
    return (window.sides == DURING) & admitted[timelines.events["_case"].to_numpy()]


def labels(values: pd.Series, missing: str = MISSING) -> pd.Series:
    """An attribute's values as names, in the values' order, with a name for the missing ones."""
    codes, distinct = pd.factorize(values.astype(object), sort=True)
    names = np.array([*map(as_text, distinct), missing], object)
    column = pd.Categorical(names, pd.unique(names))[codes]
    return pd.Series(column.remove_unused_categories(), values.index)


def gather(cases: pd.DataFrame, found: pd.DataFrame, study: Study, notes: tuple[str, ...] = ()) -> Cohort:
    """The cohort, from what `derive` gave."""
    excluded = cases["excluded"].to_numpy("int64")
    members = cases[excluded == ADMITTED]
    keys, first, pathway, counts = np.unique(
        members["key"].to_numpy("int64"), return_index=True, return_inverse=True, return_counts=True
    )
    edges = np.concatenate([[0], np.cumsum(np.bincount(found["_case"], minlength=len(cases)))])
    names, codes = found["step"].cat.categories.to_numpy(object), found["step"].cat.codes.to_numpy()
    rows = members.index.to_numpy()[first]
    sequences = [tuple(names[codes[a:b]]) for a, b in zip(edges[rows].tolist(), edges[rows + 1].tolist(), strict=True)]
    strata = members["stratum"].take(first).tolist()
    order = np.array(sorted(range(len(keys)), key=lambda p: (strata[p], sequences[p])), "int64")
    pathways = pd.DataFrame(
        {
            "key": keys,
            "stratum": pd.Series(strata, dtype=object),
            "steps": pd.Series(sequences, dtype=object),
            "cases": counts,
        }
    )
    return Cohort(
        cases=members[["case", "patient", "start", "close"]].assign(pathway=order.argsort()[pathway]),
        steps=found,
        pathways=pathways.take(order).reset_index(drop=True),
        attrition=attrition(excluded, study),
        notes=notes,
    )


def _key(*identity: object) -> int:
    """A pathway's id, the same in every load and on every machine."""
    return int.from_bytes(blake2b(json.dumps(identity).encode(), digest_size=8).digest(), signed=True)
