"""Windows, aggregates and curves, against the paper, SciPy and a naive reference."""

import json
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.metrics import adjusted_rand_score

from careflow.analytics.fuzzy import hierarchy
from careflow.analytics.fuzzy.aggregates import grow, names
from careflow.analytics.fuzzy.measures import ALL, discrimination, suggest
from careflow.demo.pancreatitis import SEVERITIES, SURGERY, generate
from careflow.errors import StudyError
from careflow.study.fuzzy import FuzzySettings
from tests.reference import fuzzy as reference
from tests.reference.fuzzy import by_day, mined, stays_of

HEADER = "activity,class,category,kind,value,weight\n"
CARE = HEADER + "".join(f"{name},,care,temporary,,\n" for name in "ABCD")
NURSING = HEADER + "high,grade,nursing,long-term,4,\nmid,grade,nursing,,2,\nlow,grade,nursing,,1,\n"


def windows_of(frame, classes, similarity):
    (grown,) = grow(stays_of(frame, classes), FuzzySettings(similarity=similarity))
    windows = grown.windows
    vectors = [{n: v for n, v in zip(grown.classes, row, strict=True) if v} for row in windows.vectors.toarray()]
    return grown, list(zip(windows.case, windows.first_day, windows.last_day, vectors, strict=True))


def test_the_papers_worked_window():
    days = {4: ["8", "9", "11"], 5: ["8", "9", "11", "12"]}
    frame = by_day(("p", "admitted", 1), *(("p", name, day) for day in days for name in days[day]))
    classes = HEADER + "".join(f"{name},,care,temporary,,\n" for name in days[5])
    grown, windows = windows_of(frame, classes, 0.75)
    assert grown.similarity[1] == 0.75
    assert windows == [(0, 4, 5, {"8": 1, "9": 1, "11": 1, "12": 0.5})]
    assert len(windows_of(frame, classes, 0.76)[1]) == 2


def test_an_empty_day_or_another_case_ends_a_window():
    frame = by_day(("p", "A", 1), ("p", "A", 3), ("q", "other", 1), ("q", "A", 4), ("q", "B", 5))
    assert [window[:3] for window in windows_of(frame, CARE, 0)[1]] == [(0, 1, 1), (0, 3, 3), (1, 4, 5)]


@settings(max_examples=40)
@given(
    st.lists(st.tuples(st.integers(0, 2), st.sampled_from("aAbc"), st.integers(1, 5)), min_size=1, max_size=30),
    st.sampled_from(["0", "0.1", "0.3", "0.5", "0.75", "1"]),
)
def test_windows_match_the_reference(events, threshold):
    meaning = {"a": ("A", "0.3"), "A": ("A", "1"), "b": ("B", "0.1"), "c": ("C", "1")}
    weights = {"A": 3, "B": 1, "C": 2}
    classes = HEADER + "".join(f"{a},{c},care,temporary,{v},{weights[c]}\n" for a, (c, v) in meaning.items())
    frame = by_day(*((case, "admitted", 1) for case in range(3)), *events)
    expected = reference.window_events([(c, day, *meaning[a]) for c, a, day in events], weights, threshold)
    found = windows_of(frame, classes, float(threshold))[1]
    assert [window[:3] for window in found] == [window[:3] for window in expected]
    assert [window[3] for window in found] == [pytest.approx(window[3]) for window in expected]


def test_equations_4_and_5_on_the_papers_table_1():
    srg2 = [0, 0, 0.03, 0.08, 0, 0.01, 0, 0.58, 0, 0.58]
    srg3 = [1, 0, 0, 0, 0, 0, 0, 0, 0, 0]
    srg5 = [0, 0.01, 0.99, 0, 0.82, 0, 0, 0.8, 0.16, 0]
    srg6 = [0, 0.32, 0.01, 0.02, 1, 0.01, 0.2, 0.66, 0.1, 0]
    assert discrimination(np.array([srg5, srg6])) == pytest.approx(0.98)
    assert discrimination(np.array([srg2, srg3, srg5, srg6])) == pytest.approx(2 * (1 + 0.96 + 1 + 1 + 1 + 0.98) / 12)
    assert np.isnan(discrimination(np.array([srg2])))


def test_the_suggested_cut_on_the_papers_table_2_is_the_papers():
    severe = {"cut": [1, 1.2, 1.4, 1.5, 1.6, 1.7], "aggregates": [20, 16, 14, 8, 7, 5], "group": ALL, "explained": 1}
    assert suggest(pd.DataFrame(severe | {"coverage": [0.826, 0.891, 0.951, 0.964, 0.979, 0.994]}), "cut") == 1.5


def test_the_suggested_cut_is_not_one_that_swallows_all_but_an_oddity():
    odd = [(f"odd{n}", name, 1) for n in range(10) for name in "QRSTUVWXYZ"]
    common = [(f"{name}{n}", name, 1) for name in "AB" for n in range(500)]
    classes = CARE + "".join(f"{name},,care,temporary,,\n" for name in "QRSTUVWXYZ")
    care = mined(by_day(*odd, *common), classes).category("care")
    assert care.over_cuts["aggregates"].value_counts().index[0] == 2  # the longest run, with A and B as one
    assert {"A", "B"} <= set(care.aggregates["aggregate"])
    assert care.summary["explained"][0] == pytest.approx(1)


@pytest.mark.parametrize("cut", [0, 0.4, 0.6, 0.8, 2])
def test_the_tree_is_that_of_scipy_on_every_window(cut):
    rng = np.random.default_rng(1)
    windows = rng.random((60, 4))[rng.integers(0, 60, 300)]
    tree = hierarchy.build(sparse.csr_array(windows), 100)
    expected = fcluster(linkage(windows, "average"), cut, "distance")
    assert adjusted_rand_score(expected, tree.aggregates(cut, 1)[tree.item]) == 1


def test_a_distance_equal_to_the_cut_joins():
    tree = hierarchy.build(sparse.csr_array([[0.1, 0.7], [0.4, 0.3]]), 100)
    assert tree.aggregates(0.5, 1).tolist() == [0, 0]


def test_a_sampled_tree_finds_the_same_bundles_even_a_rare_one():
    rng = np.random.default_rng(2)
    bundle = np.repeat(range(4), [9000, 6000, 5000, 12])
    windows = np.kron(np.eye(4), np.full(3, 0.8))[bundle] + 0.2 * rng.random((len(bundle), 12))
    tree = hierarchy.build(sparse.csr_array(windows), 200)
    assert (tree.leaves, len(tree.counts)) == (200, len(bundle))
    assert tree.aggregates(1, 10)[tree.item].tolist() == bundle.tolist()
    backwards = hierarchy.build(sparse.csr_array(windows[::-1]), 200)
    assert np.array_equal(backwards.aggregates(0.3, 10)[backwards.item][::-1], tree.aggregates(0.3, 10)[tree.item])


def test_noise_and_coverage():
    rows = [(f"a{n}", "A", 1) for n in range(10)] + [(f"b{n}", "B", 1) for n in range(9)]
    result = mined(by_day(*rows, ("a0", "C", 3), ("none", "other", 1)), CARE, cut=1)
    care = result.category("care")
    assert care.aggregates[["aggregate", "occurrences", "cases"]].to_numpy().tolist() == [["A", 10, 10]]
    assert care.coverage == pytest.approx(9 / 19)
    assert result.unclassified.to_numpy().tolist() == [["other", 1]]
    assert json.loads(json.dumps(result.to_json(), allow_nan=False))["categories"][0]["discrimination"] is None


def test_when_all_is_noise_the_tables_keep_their_columns():
    result = mined(by_day(("p", "A", 1)), CARE, over_similarities=True)
    care = result.category("care")
    assert (care.models, care.coverage, len(care.composition())) == ({}, 0, 0)
    assert {"aggregate", "cases"} <= set(care.aggregates)
    assert {"case", "activity", "time", "end"} <= set(result.events)
    assert "no model" in result._repr_html_()
    assert result.to_json()["categories"][0]["aggregates"] == []


def test_nothing_after_the_window_or_the_observation_period_is_mined():
    frame = by_day(("p", "A", 1), ("p", "A", 2), ("p", "A", 3), ("p", "B", 4))
    for limit in ({"rules": {"until": "2d"}}, {"max_days": 2}):
        events = mined(frame, CARE, min_occurrences=1, **limit).events
        assert events[["activity", "first_day", "last_day"]].to_numpy().tolist() == [["A", 1, 2]]
        assert (events["end"] - events["time"]).tolist() == [86_400_000_000]


def test_aggregates_are_named_for_their_main_classes():
    probabilities = np.array([[1, 0.8, 0.1, 0, 0], [0.9, 0.6, 0, 0, 0.3], [0, 0, 0.25, 0, 0], [1, 1, 1, 1, 1]])
    assert names(probabilities, np.zeros(4, bool), list("ABCDE")) == ["A + B", "A + B [2]", "C", "C + D + E + 2 more"]


def test_an_aggregate_with_no_common_class_is_called_mixed():
    result = mined(by_day(("p", "A", 1), ("q", "B", 1), ("r", "C", 1)), CARE, cut=2, min_occurrences=1)
    assert set(result.events["activity"]) == {"Mixed: A + B + C"}


@settings(max_examples=40)
@given(
    st.lists(
        st.tuples(st.integers(0, 2), st.sampled_from(["high", "mid", "low"]), st.integers(-2, 7), st.integers(0, 5)),
        max_size=12,
    ),
    st.lists(st.integers(2, 8), min_size=3, max_size=3),
)
def test_curves_match_the_reference(orders, discharges):
    orders = [(case, name, first, first + days) for case, name, first, days in [(0, "low", 1, 0), *orders]]
    stays = dict(enumerate(discharges))
    frame = by_day(*((c, "in", 1) for c in stays), *((c, "out", day) for c, day in stays.items()), *orders)
    found = mined(frame, NURSING, {"start": "in", "until": "out"}).curves
    spans = [(case, first, last, {"high": 1, "mid": 0.5, "low": 0.25}[name]) for case, name, first, last in orders]
    expected = [reference.curve(spans, stays, day) for day in range(1, max(discharges) + 1)]
    assert found[["value", "cases"]].to_numpy() == pytest.approx(np.array(expected))


def test_curves_can_average_over_all_admitted():
    frame = by_day(("p", "high", 1, 3), ("q", "mid", 1))
    assert mined(frame, NURSING).curves["value"].tolist() == [0.75, 1, 1]
    assert mined(frame, NURSING, average_over="admitted").curves["value"].tolist() == [0.75, 0.5, 0.5]


def test_an_order_with_no_real_end_stops_with_the_window_or_the_curve():
    frame = by_day(("p", "high", 1, 100_000))
    assert mined(frame, NURSING, {"until": "3d"}).curves["day"].tolist() == [1, 2, 3]
    assert mined(frame, NURSING).curves["day"].max() == 365


def test_an_order_that_stopped_hours_before_admission_is_not_counted():
    frame = by_day(("p", "high", 0.5, 1.2), ("p", "mid", 0.5, 1.8), ("p", "in", 1.5), ("p", "low", 2.5))
    assert mined(frame, NURSING, {"start": "in"}).curves["value"].tolist() == [0.5, 0.25]


def test_a_case_with_too_many_windows_is_refused():
    with pytest.raises(StudyError, match="max_days"):
        mined(by_day(*(("p", "A", 2 * day) for day in range(1001))), CARE)


@pytest.fixture(scope="module", params=[0, 1])
def demo(request):
    frame = generate(seed=request.param)
    classes = (files("careflow.demo") / "pancreatitis_classes.csv").read_text(encoding="utf-8")
    frame = frame[~frame["activity"].isin([row.split(",")[0] for row in classes.split("\n") if "laboratory" in row])]
    severity = frame.groupby("case", observed=True)["case:severity"].first()
    return mined(frame, classes, groups=severity, over_similarities=True, max_days=40)


def test_the_planted_bundles_are_recovered_in_every_subgroup(demo):
    surgery = demo.category("surgery")
    found = surgery.composition().loc[ALL]
    assert len(found) == len(SURGERY)
    for bundle in SURGERY.values():
        planted = pd.Series(bundle).reindex(found.columns, fill_value=0)
        assert ((found - planted).abs().max(axis=1) < 0.15).sum() == 1
    assert set(surgery.summary["group"]) == set(surgery.models) == {ALL, *SEVERITIES}
    assert (surgery.summary["coverage"] > 0.94).all()
    assert (surgery.summary["discrimination"] > 0.838).all()


def test_both_sensitivity_tables_hold_the_result_itself(demo):
    columns = ["group", "aggregates", "coverage", "discrimination"]
    for found in demo.categories.values():
        for rows in (found.over_cuts.query("cut == @found.cut"), found.over_similarities.query("similarity == 0.5")):
            pd.testing.assert_frame_equal(rows[columns].reset_index(drop=True), found.summary[columns])
        assert found.over_cuts.query("group == @ALL")["coverage"].is_monotonic_increasing
        assert found.over_similarities.query("group == @ALL")["windows"].is_monotonic_increasing
