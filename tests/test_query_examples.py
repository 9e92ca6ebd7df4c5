"""Each example question, on a log whose answers can be counted by eye."""

from pathlib import Path

import pandas as pd

from careflow.workspace.queries import examples

ROWS = [
    ("1", "p", "Diagnosis", "2020-01-01", None),
    ("1", "p", "HbA1c", "2020-01-03", 50),
    ("1", "p", "Metformin", "2020-01-11", None),
    ("1", "p", "HbA1c", "2020-02-01", 70),
    ("1", "p", "First visit", "2020-03-01", None),
    ("2", "p", "Diagnosis", "2021-01-01", None),
    ("2", "p", "Metformin", "2021-12-27", None),
    ("3", "q", "Diagnosis", "2020-01-10", None),
    ("3", "q", "Metformin", "2020-01-20", None),
]
SHORT, LONG = ["Diagnosis", "Metformin"], ["Diagnosis", "HbA1c", "Metformin", "HbA1c", "First visit"]
ANSWERS = {
    "activities": [["Diagnosis", 3, 3], ["Metformin", 3, 3], ["HbA1c", 2, 1], ["First visit", 1, 1]],
    "first_activities": [["Diagnosis", 3]],
    "last_activities": [["Metformin", 2], ["First visit", 1]],
    "what_follows": [["Metformin", 2, 185], ["HbA1c", 1, 2]],
    "time_between": [[1, 60, 60]],
    "never_had": [["2"], ["3"]],
    "repeats": [["1", 2]],
    "gaps": [["2", "Diagnosis", "Metformin", 360]],
    "cases_by_month": [["2020-01", 2], ["2021-01", 1]],
    "longest_cases": [["2", 2, 360], ["1", 5, 60], ["3", 2, 10]],
    "returning_patients": [["p", 2]],
    "values": [["HbA1c", 2, 50, 60, 70]],
    "pathways": [[SHORT, 2], [LONG, 1]],
    "stored_groups": [["careflows", "Diagnosis → Metformin → End", 2, 1], ["careflows", "Other", 1, 1]],
    "group_by_activity": [["1", "Had it early"], ["2", "Did not"], ["3", "Had it early"]],
    "group_by_year": [["1", 2020], ["2", 2021], ["3", 2020]],
}
DRAWN = {"one_chain": (7, 6), "kept_tree": (4, 3)}


def test_every_example_gives_its_answer(bench):
    events = pd.DataFrame(ROWS, columns=["case", "patient", "activity", "time", "value"])
    workspace = bench.workspace(events, careflows={"min_support": 2})
    workspace.careflows()
    assert {name: workspace.query(name).rows for name in ANSWERS} == ANSWERS
    assert {
        name: (len(answer.nodes), len(answer.links)) for name in DRAWN for answer in [workspace.query(name)]
    } == DRAWN
    assert set(examples()) == {*ANSWERS, *DRAWN}
    assert workspace.grouping(examples()["group_by_year"].text).value_counts().to_dict() == {"2020": 2, "2021": 1}


def test_the_cookbook_lists_every_example():
    cookbook = (Path(__file__).parents[1] / "docs" / "cookbook.md").read_text(encoding="utf-8")
    assert [name for name, query in examples().items() if f"| `{name}` | {query.title} |" not in cookbook] == []
