"""Who is followed, from when, and how follow-up ends."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from careflow.errors import StudyError
from tests.reference.outcomes import follow, histories, naive_follow_up, timelines

BAD = {"activities": "Bad"}
ENDS = BAD | {"ruled_out_by": "Cure", "competing": "Death"}


def rows(followed):
    cases = followed.cases
    results = [None if pd.isna(result) else bool(result) for result in cases["result"]]
    return dict(zip(cases.index, zip(cases["status"], cases["days"].round(6), results, strict=True), strict=True))


def test_follow_up_starts_where_the_window_ends_and_an_open_case_is_censored():
    data = histories("A@0 Bad@15", "A@0 Cure@30 Bad@40", "A@0 Death@12", "A@0 A@20", as_of=100)
    expected = [("outcome", 5, True), ("ruled out", 20, False), ("competing", 2, False), ("open", 90, None)]
    assert list(rows(follow(data, ENDS)).values()) == expected


def test_attrition_accounts_for_every_case():
    data = histories("A@0 Bad@9", "A@0 Cure@3", "A@0 Death@3", "A@95", "A@0", "A@0 A@50", as_of=100)
    followed = follow(data, ENDS, observation={"until": "last_event"})
    assert followed.attrition["removed"].tolist() == [1, 2, 1, 1]
    assert followed.attrition["remaining"].tolist() == [5, 3, 2, 1]
    assert rows(followed) == {5: ("open", 40, None)}


def test_an_outcome_before_the_index_event_leaves_the_case_out_unless_it_recurs():
    data, window = histories("Bad@0 A@5 Bad@20"), {"start": "A", "until": "10d"}
    assert rows(follow(data, BAD, window)) == {}
    assert rows(follow(data, BAD | {"recurrent": True}, window)) == {0: ("outcome", 5, None)}


def test_a_date_meets_the_edge_by_day():
    data = histories(
        "A@0 Visit@5.5 Bad@5", "A@0 Visit@5.5 Bad@6", "A@0 Visit@5 Bad@5.9", "A@0 Visit@5.5 Bad@5.75", "A@0"
    )
    assert rows(follow(data, ENDS, {"until": "Visit"})) == {1: ("outcome", 1, True), 3: ("outcome", 0.25, True)}


def test_the_outcome_wins_a_tie_even_against_a_date():
    data = histories("A@0 Cure@20 Bad@20", "A@0.0 Cure@20 Bad@20.5", "A@0.0 Cure@20.25 Bad@20.5")
    assert follow(data, ENDS).cases["status"].tolist() == ["outcome", "outcome", "ruled out"]


def test_without_a_horizon_or_a_ruling_out_event_no_result_is_known():
    assert (
        follow(histories("A@0 Bad@15", "A@0 Death@15", "A@0"), BAD | {"competing": "Death"})
        .cases["result"]
        .isna()
        .all()
    )


def test_a_horizon_makes_results_known_but_not_for_recent_cases():
    data = histories("A@0 Bad@40", "A@0 Bad@41", "A@60", "A@61", "A@61 Bad@75", as_of=100)
    expected = [("outcome", 30, True), *[("event-free", 30, False)] * 2, ("open", 29, None), ("outcome", 4, None)]
    assert list(rows(follow(data, BAD | {"horizon": "30d"})).values()) == expected


def test_silence_is_no_success_where_the_data_records_success():
    followed = follow(histories("A@0", "A@0 Cure@50"), ENDS | {"horizon": "30d"})
    assert rows(followed) == {0: ("open", 30, None), 1: ("event-free", 30, False)}


def test_the_whole_pathway_analysis_follows_from_the_start():
    assert rows(follow(histories("A@0 Bad@0", "A@2 Bad@5"), ENDS, {"whole": True})) == {
        0: ("outcome", 0, True),
        1: ("outcome", 3, True),
    }


def test_relative_times_have_no_extract_date():
    assert rows(follow(histories("A@0 A@25", relative=True), BAD)) == {0: ("open", 15, None)}


def test_observation_ends_on_a_cases_last_day():
    days = ["1970-01-21", "1970-01-21", "1970-01-05", None]
    data = histories("A@0.5 Bad@20.75", "A@0 Bad@21", "A@0", "A@0", as_of=100, observation_end=days)
    assert rows(follow(data, ENDS)) == {0: ("outcome", 10.25, True), 1: ("lost", 10, None), 3: ("open", 90, None)}
    with pytest.raises(StudyError, match='not "soon"'):
        follow(histories("A@0", observation_end=["soon"]), BAD)


EVENT = st.tuples(st.integers(0, 14), st.sampled_from(["A", "A", "Bad", "Cure", "Death", "Moved"]))


@given(
    st.lists(st.lists(EVENT, max_size=4), min_size=1, max_size=8),
    st.integers(1, 3),
    st.integers(0, 12),
    st.integers(0, 6),
)
def test_follow_up_agrees_with_a_walk_through_each_day(cases, window, as_of, horizon):
    cases = [[(number % 3, "A"), *events] for number, events in enumerate(cases)]
    frame = pd.DataFrame(
        [(n, *event) for n, case in enumerate(cases) for event in case], columns=["_case", "day", "activity"]
    )
    outcome = ENDS | {"horizon": f"{horizon}d" if horizon else None}
    followed = follow(timelines(frame, as_of), outcome, {"until": f"{window}d"}, {"lost": "Moved"})
    expected = {n: row for n, case in enumerate(cases) if (row := naive_follow_up(case, window, as_of, horizon))}
    assert rows(followed) == expected
    assert followed.attrition["removed"].sum() == len(cases) - len(expected)
