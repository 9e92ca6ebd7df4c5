"""Long-term events: the mean fuzzy value of each class by hospital day."""

import numpy as np
import pandas as pd

from careflow.analytics.fuzzy.classes import LONG_TERM
from careflow.analytics.fuzzy.stays import Stays

LONGEST = 365  # days drawn when the study sets no observation period
_COLUMNS = {"category": object, "class": object, "group": object, "day": int, "value": float, "cases": int}


def curves(stays: Stays, subgroups: dict[str, np.ndarray], average_over: str) -> pd.DataFrame:
    """A row for each class, subgroup and day. `cases` is how many the day's `value` is the mean of."""
    length = np.minimum(stays.length, stays.max_days or LONGEST)
    present = {name: _present(length[members], average_over) for name, members in subgroups.items()}
    frames = []
    for category in stays.categories(LONG_TERM):
        case = stays.case[category.rows]
        first = np.maximum(stays.day[category.rows], 1)
        last = np.minimum(stays.end_day[category.rows], length[case])
        order, first, last, value = _layers(
            case.astype("int64") * len(category.classes) + category.column, first, last, category.value
        )
        for name, cases in present.items():
            own = subgroups[name][case[order]]
            shape = (len(category.classes), len(cases))
            totals = _totals(category.column[order[own]], first[own], last[own], value[own], shape)
            column, day = np.indices(shape).reshape(2, -1)
            frame = {"category": category.name, "class": np.array(category.classes, object)[column], "group": name}
            frames.append(
                pd.DataFrame(frame | {"day": day + 1, "value": (totals / cases).ravel(), "cases": cases[day]})
            )
    table = pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=list(_COLUMNS))
    return table.astype(_COLUMNS)


def _present(lengths: np.ndarray, average_over: str) -> np.ndarray:
    """The denominator of each day, up to the last on which anyone is in hospital."""
    staying = np.bincount(np.maximum(lengths, 0))[::-1].cumsum()[::-1][1:]
    return staying if average_over == "in_hospital" else np.full(len(staying), len(lengths))


def _layers(key: np.ndarray, first: np.ndarray, last: np.ndarray, value: np.ndarray) -> tuple[np.ndarray, ...]:
    """Spans of days whose values add up, on each day, to the greatest value among the orders with one key.

    Each distinct value is a layer as thick as its step up from the one below, over the days of the orders that reach
    it. So orders are never expanded into days. Returns each span's order, first day, last day and value.
    """
    shift = key * (int(last.max()) + 1)  # keeps the keys' days apart
    orders = np.flatnonzero(first <= last)
    orders = orders[np.argsort((shift + first)[orders], kind="stable")]
    levels = np.unique(value)
    spans = []
    for level, thickness in zip(levels, np.diff(levels, prepend=0), strict=True):
        orders = orders[value[orders] >= level]
        covered = np.r_[0, np.maximum.accumulate(shift[orders] + last[orders])][:-1] - shift[orders]
        start = np.maximum(first[orders], covered + 1)
        adds = start <= last[orders]
        spans.append((orders[adds], start[adds], last[orders[adds]], np.full(adds.sum(), thickness)))
    return tuple(map(np.concatenate, zip(*spans, strict=True)))


def _totals(
    column: np.ndarray, first: np.ndarray, last: np.ndarray, value: np.ndarray, shape: tuple[int, int]
) -> np.ndarray:
    """[class, day]: the sum of the spans' values."""
    classes, days = shape
    start, size = column.astype("int64") * (days + 1), classes * (days + 1)
    changes = np.bincount(start + first - 1, value, size) - np.bincount(start + last, value, size)
    return np.abs(changes.reshape(classes, days + 1).cumsum(axis=1)[:, :days].round(6))
