"""Judge cases by guideline rules, in Cypher on their chains."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pandas as pd

from careflow.cypher.chains import batches
from careflow.cypher.studies import StoredStudy
from careflow.progress import Progress
from careflow.study.section import DAY, SECOND, microseconds
from careflow.study.watch import Guideline

NEVER = np.iinfo("int64").max  # in place of a time that a verdict does not have
_ORIGIN = 2_000_000 * DAY
_WORK = 200_000  # events times rules, in one statement
type Resolve = Callable[[Sequence[str]], list[str]]
"""From names, prefixes and classes to the dataset's activities."""


def parameters(rules: Sequence[Guideline], ends: Sequence[str], resolve: Resolve) -> list[dict[str, Any]]:
    """The rules as the query takes them. "B never before A" is "starts with A, among A and B"."""
    return [
        {
            "number": number,
            "kind": _kind(rule),
            "named": resolve(rule.starts_with or rule.before or rule.occurs or rule.never),
            "others": resolve(rule.among or rule.never) if rule.among or rule.before else None,
            "after": resolve(rule.after) if rule.after else None,
            "ends": sorted(set(resolve(ends)) - set(resolve(rule.after))),
            "within": rule.within and microseconds(rule.within),
            "every": rule.every and microseconds(rule.every),
            "early": microseconds(rule.early or "0s"),
        }
        for number, rule in enumerate(rules)
    ]


def judge(
    stored: StoredStudy, cases: pd.DataFrame, rules: list[dict[str, Any]], as_of: int, progress: Progress
) -> pd.DataFrame:
    """For each `case` and rule n: `status n`, the `time n` it was reached or is due, and when it was `opened n`.

    cases: `case`, its number of `events`, and the `time`, `offset` and `is_date` of its `start_` and its `stop_`.
    """
    activities = sorted(
        {name for rule in rules for key in ("named", "others", "after", "ends") for name in rule[key] or ()}
    )
    fixed = {"rules": rules, "activities": activities, "as_of": as_of, "day": DAY, "origin": _ORIGIN, "never": NEVER}
    shape = (len(rules), len(cases))
    found = {"status": np.zeros(shape, "int8"), "time": np.full(shape, NEVER), "opened": np.full(shape, NEVER)}

    def ask(rows: slice) -> dict[str, Any]:
        part = cases[rows]
        points = {name: _points(part, name) for name in ("start", "stop")}
        return stored.read("judge_rules", ids=part["case"].tolist(), **points, **fixed)[0]

    parts = list(batches(cases["events"].to_numpy() * len(rules), _WORK))
    with ThreadPoolExecutor(2) as pool:  # the server gives a query one core
        for rows, answer in zip(parts, pool.map(ask, parts), strict=True):
            progress("Checking rules", rows.start, len(cases))
            for name, table in found.items():
                table[answer["rule"], np.array(answer["row"], "int64") + rows.start] = answer[name]
    progress("Checking rules", len(cases), len(cases))
    columns = {f"{name} {number}": row for name, table in found.items() for number, row in enumerate(table)}
    return pd.DataFrame({"case": cases["case"].to_numpy()} | columns)


def _kind(rule: Guideline) -> str:
    if rule.starts_with or rule.before:
        return "first"
    return "never" if rule.never else "every" if rule.every else "occurs"


def _points(cases: pd.DataFrame, name: str) -> dict[str, list[int | None]]:
    time = cases[f"{name}_time"]
    local = time + cases[f"{name}_offset"].astype("int64") * SECOND + _ORIGIN
    columns = {"t": time, "local": local, "fine": time.mask(cases[f"{name}_is_date"])}
    return {key: column.to_numpy(object, na_value=None).tolist() for key, column in columns.items()}
