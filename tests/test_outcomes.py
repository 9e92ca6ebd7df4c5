"""A whole comparison: its measures, its notes, and what it says where there is nothing to estimate."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from careflow.analytics.outcomes.adjusted import adjusted_risk
from careflow.analytics.outcomes.comparison import MAX_GROUPS, SMALLER
from careflow.analytics.outcomes.cox import cox
from careflow.analytics.outcomes.result import COLUMNS
from careflow.analytics.outcomes.risk import relative_risk
from careflow.analytics.outcomes.survival import MAX_POINTS, curves
from careflow.app.charts.outcomes import figures
from careflow.errors import StudyError
from careflow.study import Study
from tests.reference.outcomes import compared, followed, histories, timelines, two_by_two

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::FutureWarning")
OUTCOMES = {"bad": {"activities": "Bad", "ruled_out_by": "Cure"}}
SIX = ["A@0 Bad@15", "A@0 Bad@18", "A@0 Cure@30", "A@0 Bad@25", "A@0 Cure@20", "A@0 Cure@40"]


def test_outcomes_without_a_window_end_are_refused_with_the_fix():
    with pytest.raises(StudyError, match=r"until = .*whole = true"):
        Study.parse({"outcomes": OUTCOMES})


def test_an_activity_has_one_role():
    with pytest.raises(StudyError, match='"Bad" can be in only one'):
        Study.parse({"pathway": {"until": "1d"}, "outcomes": {"bad": {"activities": "Bad", "competing": "Bad"}}})


def test_every_table_and_figure_of_whole_pathways_is_marked_descriptive():
    result = compared(histories(*SIX), list("xxxyyy"), outcomes=OUTCOMES, pathway={"whole": True})
    assert all(title.endswith("(descriptive)") for title in result.tables())
    assert all((getattr(result, name)["analysis"] == "descriptive").all() for name in COLUMNS)
    drawn = figures(result)
    assert len(drawn) == 4
    assert all("Descriptive only" in chart.to_json() for chart in drawn.values())


def test_empty_groups_and_groups_without_events_get_a_statement():
    groups = pd.Categorical(list("xxzyyy"), list("wxyz"))
    result = compared(histories(*SIX), groups, outcomes=OUTCOMES)
    risk, hazards = result.risk.set_index("group"), result.hazards.set_index("level")
    assert risk.loc["w", "note"] == "No case in this group has a known result."
    assert risk.loc["z", ["rr", "low"]].tolist() == [0, 0]
    assert hazards.loc[["w", "z"], "note"].tolist() == ["No case was followed.", "No case had the outcome."]
    assert hazards["hr"].isna().all()  # both of x's events came before y's


def test_cases_in_no_group_are_counted():
    attrition = compared(histories(*SIX), [None, *"xxyyy"], outcomes=OUTCOMES).attrition.set_index("rule")
    assert attrition.loc["In no group", ["removed", "remaining"]].tolist() == [1, 5]
    with pytest.raises(StudyError, match="no case of the cohort is in a group"):
        compared(histories(*SIX), [None] * 6)


def test_two_groups_are_one_comparison():
    table = relative_risk(*two_by_two(30, 100, 200, 900))
    assert table["p_holm"].tolist() == table["p"].tolist()


def test_a_covariate_that_is_the_group_gives_no_estimate():
    cases, groups = two_by_two(30, 100, 45, 900)
    twin = pd.DataFrame({"twin": groups})
    risk = adjusted_risk(cases, groups, twin)
    assert risk["rr"].isna().all()
    assert risk["note"].str.startswith("The covariates determine").all()
    assert cox(cases, groups, twin).hazards["hr"].isna().all()


def test_adjusting_removes_confounding():
    # Within each sex the groups have the same risk: 10% in women and 50% in men.
    cells = [("x", "F", 10, 90), ("x", "M", 150, 150), ("y", "F", 30, 270), ("y", "M", 50, 50)]
    rows = [(g, sex, status) for g, sex, bad, good in cells for status in ["outcome"] * bad + ["ruled out"] * good]
    cases = pd.DataFrame(rows, columns=["group", "sex", "status"]).assign(days=1.0)
    inputs = followed(cases), cases["group"].astype("category")
    assert relative_risk(*inputs).loc[0, "rr"] == pytest.approx(2)
    assert adjusted_risk(*inputs, cases[["sex"]]).loc[0, ["risk", "rr"]].tolist() == pytest.approx([0.3, 1])


def test_a_group_of_one_patient_is_not_made_certain_by_clustering():
    status = ["outcome", "ruled out"] * 3 + ["outcome"] * 40 + ["ruled out"] * 360
    cases = pd.DataFrame({"days": 1.0, "status": status, "patient": [0] * 6 + list(range(1, 401))})
    groups = (cases["patient"] > 0).astype(str).astype("category")
    clustered, independent = (relative_risk(followed(c), groups) for c in (cases, cases.drop(columns="patient")))
    assert clustered["low"].tolist() == pytest.approx(independent["low"].tolist())


def test_measurements_are_reduced_to_one_value_a_case_within_the_window():
    rows = [(0, "Lab", 0, 1), (0, "Lab", 1, 2), (0, "Lab", 2, 9), (0, "Lab", 50, 99), (1, "Lab", 0, 4), (2, "A", 0, 7)]
    data = timelines(pd.DataFrame(rows, columns=["_case", "activity", "day", "value"]))
    markers = {"usual": {"activities": "Lab"}, "later": {"activities": "Lab", "during": "follow_up", "reduce": "max"}}
    table = compared(data, list("xxx"), compare={"biomarkers": markers}).measures
    assert table[["count", "missing", "mean"]].to_numpy().tolist() == [[2, 1, 3], [1, 2, 99]]


def test_times_between_events():
    data = histories("B@1 C@0 C@3 C@9", "B@0.5 A@0.5", "B@0.5 C@2.0", "C@4")
    times = {"wait": {"start": "B", "until": ["A", "C"], "unit": "h"}}
    table = compared(data, list("wxyz"), compare={"times": times}).measures
    assert table["median"].tolist() == pytest.approx([48, 0, 36, np.nan], nan_ok=True)


def test_an_event_attribute_recorded_after_the_window_is_not_a_covariate():
    events = pd.DataFrame({"_case": [0, 0, 1], "activity": "A", "day": [0, 50, 0], "score": [np.nan, 9, 1]})
    table = compared(timelines(events), ["x", "x"], compare={"covariates": "score"}).attributes
    assert table[["missing", "mean"]].to_numpy().tolist() == [[1, 1]]


def test_text_with_many_values_is_described_only_on_request():
    data = histories(*["A@0"] * 30, name=[f"person {n}" for n in range(30)], sex=["F", "M"] * 15)
    assert set(compared(data, ["x"] * 30).attributes["attribute"]) == {"sex"}
    asked = compared(data, ["x"] * 30, compare={"describe": "name"}).attributes
    assert (len(asked), asked["count"].sum()) == (20, 30)


def test_the_smallest_of_very_many_groups_are_pooled():
    names = [*range(MAX_GROUPS + 10), MAX_GROUPS + 9]
    sizes = compared(histories(*["A@0"] * len(names)), names).groups.set_index("group")["cases"]
    assert (len(sizes), sizes[SMALLER], sizes[str(MAX_GROUPS + 9)]) == (MAX_GROUPS, 11, 2)


def test_a_long_curve_is_thinned_to_exact_points():
    cases = pd.DataFrame({"days": np.arange(1.0, 3001), "status": "outcome"})
    points = curves(followed(cases), pd.Series("x", cases.index, "category")).points
    assert MAX_POINTS / 2 < len(points) <= MAX_POINTS
    assert points["incidence"].tolist() == pytest.approx((points["days"] / 3000).tolist())
    assert points["days"].iloc[[0, -1]].tolist() == [0, 3000]


CASE = st.tuples(
    st.sampled_from(["", "Bad@3", "Bad@10", "Bad@12", "Bad@20", "Cure@12", "Cure@30"]),
    st.sampled_from(["x", "y", "z", None]),
    st.sampled_from([np.nan, 0.0, 1.0, 70.0]),
    st.sampled_from(["F", "M", None]),
    st.sampled_from("pqrstu"),
)


@settings(max_examples=25)
@given(st.lists(CASE, min_size=1, max_size=14).filter(lambda cases: any(case[1] for case in cases)))
def test_tiny_cohorts_give_a_number_or_a_statement(cases):
    endings, groups, age, sex, patient = map(list, zip(*cases, strict=True))
    data = histories(*(f"A@0 {ending}" for ending in endings), age=age, sex=pd.Categorical(sex), patient=patient)
    compare = {"covariates": ["age", "sex"], "biomarkers": {"m": {"activities": "A"}}}
    result = compared(data, groups, outcomes=OUTCOMES, compare=compare)
    json.dumps(result.to_json(), allow_nan=False)
    assert "Attrition" in result._repr_html_()
    for table, estimate in ((result.risk, "rr"), (result.adjusted_risk, "rr"), (result.hazards, "hr")):
        given_ = table.dropna(subset=estimate)
        assert ((given_["low"] <= given_[estimate]) & (given_[estimate] <= given_["high"])).all()
        assert ((given_["low"] < given_["high"]) & np.isfinite(given_["high"].astype(float))).all()
        assert (table.loc[table[estimate].isna(), "note"] != "").all()
