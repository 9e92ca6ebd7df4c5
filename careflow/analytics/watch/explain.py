"""Why a case's risk is high, and what is likely to happen next, in plain words."""

import numpy as np
import pandas as pd

from careflow.analytics.watch.features import LEAST_CASES, History, Moments, Terms
from careflow.analytics.watch.model import Model
from careflow.frames import as_text

MOST = 3  # reasons, and next steps
LEAST_PULL = 0.15  # in log odds
_OF_STEPS = ("count", "ever", "latest")


def reasons(model: Model, history: History, moments: Moments, table: pd.DataFrame) -> list[str]:
    """The steps and attributes that raise each risk most, against the usual case at the same stage."""
    usual = model.usual.to_numpy()[model.terms.stage(moments)]
    pulls = (table.to_numpy() - usual) * model.weights.to_numpy()
    topics = [("step" if kind in _OF_STEPS else "attribute" if name else kind, name) for kind, name, _ in table.columns]
    codes, distinct = pd.factorize(pd.Series(topics))
    totals = pulls @ np.eye(len(distinct))[codes]
    words = np.array([_facts(kind, name, history, moments, table) for kind, name in distinct], object).T
    order = np.argsort(-totals, axis=1, kind="stable")[:, :MOST]
    return [
        "; ".join(facts[topic] for topic in best if total[topic] >= LEAST_PULL)
        for facts, total, best in zip(words, totals, order, strict=True)
    ]


def next_steps(history: History, terms: Terms, known: Moments, endings: pd.DataFrame, moments: Moments) -> list[str]:
    """What came next for earlier cases at the same stage and after the same step; failing those, at the same stage.

    endings: by case, the `age` at which each of the `known` ones ended, and the name of its `ending`.
    """
    steps = history.steps
    names = np.append(steps["step"].to_numpy(object), "")
    cases, ages = np.append(steps["_case"], -1), np.append(steps["age"], 0)

    def context(at: Moments) -> pd.DataFrame:
        first, past = history.span(at)
        return pd.DataFrame({"stage": terms.stage(at), "last": np.where(past > first, names[past - 1], "")})

    past, ended = history.span(known)[1], endings.loc[known.case]
    goes_on = (cases[past] == known.case) & (ages[past] < ended["age"].to_numpy())
    seen = context(known).assign(next=np.where(goes_on, names[past], ended["ending"]))
    close, rough = _likely(seen, ["stage", "last"]), _likely(seen, ["stage"])
    return [close.get((stage, last)) or rough.get((stage,), "") for stage, last in context(moments).to_numpy()]


def _likely(seen: pd.DataFrame, keys: list[str]) -> dict[tuple, str]:
    counts = seen.groupby([*keys, "next"]).size().reset_index(name="count")
    counts["total"] = counts.groupby(keys)["count"].transform("sum")
    best = counts[counts["total"] >= LEAST_CASES].sort_values("count", ascending=False, kind="stable")
    found: dict[tuple, list[str]] = {}
    for *key, step, count, total in best.groupby(keys).head(MOST).itertuples(index=False):
        found.setdefault(tuple(key), []).append(f"{step} ({count / total:.0%})")
    return {key: "; ".join(texts) for key, texts in found.items()}


def _facts(kind: str, name: str, history: History, moments: Moments, table: pd.DataFrame) -> list[str]:
    if kind == "step":
        counts, latest = table["count", name, ""].astype(int), table["latest", name, ""]
        return [_times(name, count, bool(now)) for count, now in zip(counts, latest, strict=True)]
    if kind == "attribute":
        return [f"{name} is {'not recorded' if pd.isna(v) else as_text(v)}" for v in history.value(name, moments)]
    if kind == "silence":
        return [f"the latest step was {days:.0f} days ago" for days in table["silence", "", ""]]
    return [""] * len(table)  # the stage never differs from the usual at that stage


def _times(step: str, count: int, latest: bool) -> str:
    if not count:
        return f"no {step} so far"
    if count == 1:
        return f"{step} at the latest record" if latest else f"{step} once"
    return f"{step} {count} times" + ", including the latest record" * latest
