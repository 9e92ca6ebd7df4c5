"""Slow results are kept for other processes, and are never passed off for other data or settings."""

import pandas as pd
import pytest

from careflow.analytics.outcomes import comparison
from careflow.workspace import saved

STUDY = {
    "pathway": {"until": "10d"},
    "careflows": {"min_support": 1, "max_length": 1},
    "outcomes": {"bad": {"activities": "Death", "ruled_out_by": "Cure"}},
}
KEPT = "MATCH (:Dataset {name: $dataset})-[:HOLDS]->(p:Pack) WHERE p.data IS NOT NULL RETURN p.name AS name"


def cases(*rows):
    """From (id, first step, ending)."""
    events = [(case, *event) for case, step, end in rows for event in ((step, "2020-01-01"), (end, "2020-03-01"))]
    return pd.DataFrame(events, columns=["case", "activity", "time"])


@pytest.fixture
def five(bench):
    rows = ("1", "A", "Death"), ("2", "A", "Cure"), ("3", "A", "Cure"), ("4", "B", "Death"), ("5", "B", "Cure")
    bench.workspace(cases(*rows), **STUDY).outcomes("careflows")
    return bench


def risks(workspace, grouping="careflows"):
    table = workspace.outcomes(grouping).risk
    return dict(zip(table["group"].str[0], table["risk"], strict=True))


def refuse(*_):
    raise AssertionError("worked out again")


def test_another_process_reads_what_was_worked_out(five, monkeypatch):
    monkeypatch.setattr(comparison, "compare", refuse)
    assert risks(five.workspace(**STUDY)) == {"A": 1 / 3, "B": 1 / 2}
    monkeypatch.setattr(saved, "_code", lambda: "another careflow")
    with pytest.raises(AssertionError, match="worked out again"):
        risks(five.workspace(**STUDY))


def test_a_load_an_edit_and_other_groups_each_give_a_new_result(five):
    assert risks(five.workspace(**STUDY)) == {"A": 1 / 3, "B": 1 / 2}
    swapped = STUDY | {"outcomes": {"bad": {"activities": "Cure", "ruled_out_by": "Death"}}}
    assert risks(five.workspace(**swapped)) == {"A": 2 / 3, "B": 1 / 2}
    assert risks(five.workspace(**swapped), pd.Series([*"ABBBB"], [*"12345"], name="careflows")) == {"A": 0, "B": 3 / 4}
    assert risks(five.workspace(**STUDY)) == {"A": 1 / 3, "B": 1 / 2}
    five.workspace(**STUDY).load(cases(("2", "A", "Death")), replace_cases=True)
    assert risks(five.workspace(**STUDY)) == {"A": 2 / 3, "B": 1 / 2}


def test_forgetting_a_patient_removes_them(five):
    workspace = five.workspace(**STUDY)
    assert len(workspace.query(KEPT).frame) == 1
    workspace.forget(patients=["1"])
    assert workspace.query(KEPT).frame.empty and risks(workspace) == {"A": 0, "B": 1 / 2}
