"""Slow results are kept for other processes, and are never passed off for other data or settings."""

from importlib.resources import files

import pandas as pd
import pytest

from careflow.analytics.outcomes import comparison
from careflow.demo import tuberculosis
from careflow.workspace import saved, watch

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


def test_another_process_reads_what_a_run_worked_out(bench, monkeypatch):
    study = (files("careflow.demo") / "tuberculosis.toml").read_text(encoding="utf-8")
    first = bench.study(study)
    first.load(tuberculosis.registry(5000))
    outcomes, watched = first.outcomes("careflows"), first.watch()
    assert len(watched.worklist) and len(watched.trends)
    for module, name in ((comparison, "compare"), (watch, "alerts"), (watch, "rated")):
        monkeypatch.setattr(module, name, refuse)
    second = bench.study(study)
    assert second.outcomes("careflows").to_json() == outcomes.to_json()
    assert second.watch().to_json() == watched.to_json()
    pd.testing.assert_frame_equal(second.watch().worklist, watched.worklist)
    for other in ({"period": "year"}, {"min_risk": 0.9}):
        with pytest.raises(AssertionError, match="worked out again"):
            second.watch(**other)


def test_a_load_an_edit_and_other_groups_each_give_a_new_result(five):
    assert risks(five.workspace(**STUDY)) == {"A": 1 / 3, "B": 1 / 2}
    swapped = STUDY | {"outcomes": {"bad": {"activities": "Cure", "ruled_out_by": "Death"}}}
    assert risks(five.workspace(**swapped)) == {"A": 2 / 3, "B": 1 / 2}
    assert risks(five.workspace(**swapped), pd.Series([*"ABBBB"], [*"12345"], name="careflows")) == {"A": 0, "B": 3 / 4}
    assert risks(five.workspace(**STUDY)) == {"A": 1 / 3, "B": 1 / 2}
    five.workspace(**STUDY).load(cases(("2", "A", "Death")), replace_cases=True)
    assert risks(five.workspace(**STUDY)) == {"A": 2 / 3, "B": 1 / 2}


def test_another_careflow_works_it_out_again(five, monkeypatch):
    monkeypatch.setattr(comparison, "compare", refuse)
    monkeypatch.setattr(saved, "_code", lambda: "another")
    with pytest.raises(AssertionError, match="worked out again"):
        risks(five.workspace(**STUDY))


def test_forgetting_a_patient_removes_them(five):
    workspace = five.workspace(**STUDY)
    assert len(workspace.query(KEPT).frame) == 1
    workspace.forget(patients=["1"])
    assert workspace.query(KEPT).frame.empty and risks(workspace) == {"A": 0, "B": 1 / 2}
