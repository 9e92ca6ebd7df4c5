"""What a reader needs to trust and repeat a report: its marks, cohort, versions and settings."""

import json
from collections.abc import Iterator
from datetime import date
from importlib.metadata import version
from typing import Any

import pandas as pd

from careflow.analytics.disclosure import BASE, HIDDEN, MOST_HIDDEN, Disclosure
from careflow.analytics.outcomes.notes import DESCRIPTIVE
from careflow.analytics.selection import reasons
from careflow.app.report.document import Part, grouping_name, percents, table
from careflow.workspace.run import Run

EXACT = "EXACT COUNTS: small counts are not protected, and can identify people. Do not pass this on."
SYNTHETIC = "Synthetic data: nothing here describes a real person."
PROTECTED = (
    f"Small counts are protected. {HIDDEN} stands for any count from 0 to {MOST_HIDDEN}, and other counts are rounded "
    f"to the nearest {BASE}, so parts may not add up to their total. Groups, steps and values with so few cases are "
    "not listed. Shares, crude relative risks and curves come from the rounded counts, so one that rests on 10 events "
    "can be a quarter off; their intervals are widened to allow for that. A blank estimate rests on too few cases."
)
_LIBRARIES = ("pandas", "numpy", "scipy", "lifelines", "scikit-learn")


def marks(run: Run, rules: Disclosure) -> list[str]:
    """The warnings that head every page, sheet and figure."""
    descriptive = run.study.pathway.whole and bool(run.study.outcomes)
    return [EXACT] * rules.exact + [SYNTHETIC] * run.synthetic + [DESCRIPTIVE] * descriptive


def facts(run: Run, rules: Disclosure) -> dict[str, str]:
    extracts = [load["extract_date"] for load in run.loads if load.get("extract_date")]
    extract = f", extract date {max(extracts)}" if extracts else ""
    return {
        "Study": run.name,
        "Cohort": f"{rules.text(run.overview.cases)} cases",
        "Data version": f"dataset {run.study.dataset}, load {run.loads[-1]['number']}{extract}",
        "Software": f"careflow {version('careflow')}",
        "Made on": date.today().isoformat(),
    }


def cohort(run: Run, rules: Disclosure) -> Iterator[Part]:
    pathway, attrition = run.study.pathway, run.overview.attrition
    start = f"its first {' or '.join(pathway.start)}" if pathway.start else "its first event"
    end = " or ".join(pathway.until)
    until = f"lasts {end}" if pathway.span else f"closes at {end}" if end else "has no end"
    yield (
        f"A case is one episode of care. Its window starts at {start} and {until}. "
        "Its pathway is the sequence of its steps in that window."
    )
    yield table(
        "Attrition",
        "From all the dataset's cases to the cohort. A case is counted under the first rule that removes it.",
        {
            "Rule": ["All cases", *reasons(run.study)],
            "Removed": ["", *rules.cells(attrition["removed"])[1:]],
            "Remaining": rules.cells(attrition["remaining"]),
        },
    )
    steps = rules.listed(run.overview.steps, "step")
    shares = percents(rules.shares(steps["cases"], run.overview.cases))
    columns = {"Step": steps["step"], "Cases": rules.cells(steps["cases"]), "Of the cohort": shares}
    yield table("Steps", "The cases that have each step at least once.", columns)


def provenance(run: Run, rules: Disclosure) -> Iterator[Part]:
    if rules.exact:
        yield from run.notes
    elif run.cohort.notes:
        yield "The study or its classification does not match all the data's activities. `careflow cohort` says how."
    loads = pd.DataFrame(run.loads).reindex(columns=["number", "loaded_at", "extract_date", "state"]).fillna("")
    yield table(
        "Loads",
        "The loads that make up this version of the data. Unless one was given, an extract date is its last event's.",
        dict(zip(["Load", "Loaded at (UTC)", "Extract date", "State"], map(loads.get, loads), strict=True)),
    )
    used = {"cohort", "pathway", *run.methods, *["outcomes", "observation", "compare"] * bool(run.outcomes)}
    used |= {"fuzzy"} if run.study.pathway.aggregates else set()
    dumped = run.study.model_dump(mode="json", include=used)
    dumped["report"] = {"groupings": list(map(grouping_name, run.outcomes)), "exact_counts": rules.exact}
    settings = dict(_flat(dumped, ""))
    yield table(
        "Settings",
        "As in the study file, with the defaults filled in. Settings that are empty or off are left out.",
        {"Setting": settings, "Value": settings.values()},
    )
    names = ["careflow", *_LIBRARIES]
    yield table("Software", "The versions that made this report.", {"Package": names, "Version": map(version, names)})


def _flat(value: Any, key: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _flat(inner, f"{key}.{name}" if key else name)
    elif isinstance(value, list) and value and isinstance(value[0], dict):
        yield from _flat(dict(enumerate(value, 1)), key)
    elif value or (value == 0 and (value is not False or key.startswith("pathway.include_"))):
        shown = grouping_name(value) if key in ("fuzzy.by", "watch.grouping") else value
        yield key, json.dumps(shown, ensure_ascii=False)
