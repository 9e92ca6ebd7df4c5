"""Guideline rules on real chains."""

import random
import tomllib
from collections import Counter
from datetime import UTC, date, datetime, timedelta, timezone
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from careflow import StudyError
from careflow.cypher import rules
from careflow.study import Study
from tests.reference import watch as reference

RULES = {
    "starts": {"starts_with": "A"},
    "starts among": {"starts_with": "A", "among": "B"},
    "occurs": {"occurs": "B"},
    "occurs soon": {"occurs": "B", "within": "2d"},
    "follows": {"occurs": "B", "after": "A"},
    "within a day": {"occurs": "B", "after": "A", "within": "1d"},
    "within hours": {"occurs": "B", "after": "A", "within": "6h"},
    "around": {"occurs": "B", "after": "A", "within": "12h", "early": "12h"},
    "after the end": {"occurs": "B", "after": "Z", "within": "2d"},
    "never": {"never": "B"},
    "not again": {"never": "A", "after": "A", "within": "1d"},
    "not before": {"never": "B", "before": "A"},
    "every": {"occurs": "B", "every": "2d"},
    "every, for a while": {"occurs": "B", "after": "A", "every": "1d", "within": "3d"},
}


def frame(cases):
    rows = [(case, name, str(when)) for case, events in cases.items() for name, when in events]
    return pd.DataFrame(rows, columns=["case", "activity", "time"])


def timelines(seed, year):
    """Times on a grid of six hours, so that many fall on a deadline. Cases have dates, offsets, or both."""
    rng, cases = random.Random(seed), {}
    for case in range(400):
        first, dated = rng.randrange(24), rng.choice([0, 0, 0.4, 1])
        events = {}
        for _ in range(rng.randint(1, 8)):
            when = datetime(year, 3, 1, tzinfo=UTC) + timedelta(hours=6 * (first + rng.randrange(16)))
            when += timedelta(seconds=rng.choice([0, 0, 0, 1]))
            when = (
                when.date() if rng.random() < dated else when.astimezone(timezone(timedelta(hours=rng.choice([0, 2]))))
            )
            events[reference.instant(when), rng.random() * (not dated)] = (rng.choice("AABBBCZ"), when)
        cases[f"c{case}"] = list(events.values())
    return cases


def statuses(result):
    return result.verdicts().set_index(["case", "rule"])["status"].to_dict()


@pytest.mark.parametrize("year", [1965, 2020])
def test_rules_agree_with_the_reference_from_load_to_load(bench, year):
    workspace = bench.workspace(watch={"ends": "Z", "rules": RULES})
    cases, seen = timelines(year, year), Counter()
    early = {case: events[:3] if int(case[1:]) % 3 == 0 else events for case, events in cases.items()}
    for loaded, day in ((early, 5), (early, 7), (cases, 8)):
        extract = date(year, 3, day)
        workspace.load(frame(loaded), extract_date=extract)
        expected = {
            (case, name): reference.judge(events, rule, "Z", extract)
            for case, events in loaded.items()
            for name, rule in RULES.items()
            if min(reference.instant(when) for _, when in events).astimezone(UTC).date() <= extract
        }
        found = statuses(workspace.watch())
        assert found.keys() == expected.keys()
        assert [(key, loaded[key[0]], found[key]) for key in found if found[key] != expected[key]][:3] == []
        seen.update((name, status) for (_, name), status in found.items())
    assert all(seen[name, status] for name in RULES for status in ("met", "broken"))
    assert all(seen["within a day", status] for status in reference.ORDER)


def test_a_monthly_test_is_judged_at_the_extract_and_not_after_the_end(bench):
    cases = {
        "on the day": [("Start", "2020-01-01"), ("Smear", "2020-01-31"), ("Smear", "2020-03-01")],
        "a day late": [("Start", "2020-01-01"), ("Smear", "2020-02-01")],
        "cured": [("Start", "2020-01-01"), ("Smear", "2020-01-20"), ("Cure", "2020-02-10")],
        "died at once": [("Start", "2020-01-01"), ("Death", "2020-01-10")],
        "due tomorrow": [("Start", "2020-02-10")],
        "due today": [("Start", "2020-02-09")],
    }
    workspace = bench.workspace(
        pathway={"until": "5d"},
        outcomes={"bad": {"activities": "Death", "ruled_out_by": "Cure"}},
        watch={"rules": {"monthly": {"occurs": "Sm*", "every": "30d"}}},
    )
    workspace.load(frame(cases), extract_date=date(2020, 3, 10))
    found = workspace.watch().verdicts().set_index("case")[["status", "day"]]
    assert {case: tuple(row) for case, row in found.iterrows()} == {
        "on the day": ("not yet due", "2020-03-31"),
        "a day late": ("broken", "2020-01-31"),
        "cured": ("met", "2020-02-10"),
        "died at once": ("out of scope", "2020-01-10"),
        "due tomorrow": ("not yet due", "2020-03-11"),
        "due today": ("broken", "2020-03-10"),
    }


def test_only_cases_that_can_have_changed_are_judged_again(bench, monkeypatch):
    judged, judge = [], rules.judge
    monkeypatch.setattr(
        rules, "judge", lambda s, cases, *rest: judged.append(set(cases["case"])) or judge(s, cases, *rest)
    )
    cases = {"done": [("A", "2020-01-01"), ("B", "2020-01-02")], "waiting": [("A", "2020-01-08")]}
    workspace = bench.workspace(watch={"rules": {"soon": {"occurs": "B", "within": "5d"}}})
    workspace.load(frame(cases), extract_date=date(2020, 1, 10))
    workspace.watch()
    workspace.load(frame({"new": [("A", "2020-01-19")]}), extract_date=date(2020, 1, 20))
    assert list(statuses(workspace.watch()).values()) == ["met", "broken", "not yet due"]
    stricter = workspace.watch(rules={"soon": {"occurs": "B", "within": "0d"}})
    assert set(statuses(stricter).values()) == {"broken"}
    assert judged == [{"done", "waiting"}, {"waiting", "new"}, {"done", "waiting", "new"}]


def test_compliance_is_taken_as_it_stood_when_follow_up_began(bench):
    start = [("Start", "2020-01-01")]
    cases = {
        "broke it early": [*start, ("X", "2020-01-05"), ("Death", "2020-03-01")],
        "broke it later": [*start, ("X", "2020-02-25"), ("Death", "2020-03-01")],
        "kept it": [*start, ("Cure", "2020-03-01")],
    }
    workspace = bench.workspace(
        frame(cases),
        pathway={"until": "30d"},
        outcomes={"bad": {"activities": "Death", "ruled_out_by": "Cure"}},
        watch={"rules": {"no X": {"never": "X"}}},
    )
    result = workspace.watch()
    groups = {"broke it early": "Broken", "broke it later": "Not broken", "kept it": "Not broken"}
    assert result.compliance("no X").to_dict() == groups
    assert result.compliance_risk.loc[0, ["events", "known", "rest_events", "rest_known"]].tolist() == [1, 1, 1, 2]
    assert workspace.outcomes(result.compliance("no X")).risk["risk"].tolist() == [1, 0.5]


def test_scope_and_the_last_observed_day(bench):
    rows = [("adult", 40, None), ("child", 5, None), ("left", 40, "2020-01-03"), ("stayed", 40, "2020-02-01")]
    events = pd.DataFrame(rows, columns=["case", "case:age", "case:observation_end"]).assign(
        activity="A", time="2020-01-01"
    )
    rule = {"occurs": "B", "within": "5d", "only": [{"attribute": "age", "min": 18}]}
    workspace = bench.workspace(watch={"rules": {"r": rule}})
    workspace.load(events, extract_date=date(2020, 6, 1))
    found = workspace.watch().verdicts().set_index("case")["status"].to_dict()
    assert found == {"adult": "broken", "child": "out of scope", "left": "out of scope", "stayed": "broken"}


def test_rules_that_cannot_be_judged_are_refused(bench):
    events = frame({"c": [("Smear", "2020-01-01")]})
    with pytest.raises(StudyError, match="does not say how one ends"):
        bench.workspace(events, watch={"rules": {"r": {"occurs": "Smear", "every": "30d"}}}).watch()
    with pytest.raises(StudyError, match='Did you mean "Smear"'):
        bench.workspace(watch={"rules": {"r": {"starts_with": "smear"}}}).watch()


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ({"within": "1d"}, "exactly one of"),
        ({"occurs": "A", "never": "B"}, "exactly one of"),
        ({"never": "A", "every": "1d"}, "`every` does not go with `never`"),
        ({"occurs": "A", "early": "1d"}, "needs `after`"),
        ({"occurs": "A", "every": "9d", "within": "1d"}, "nothing would ever be due"),
        ({"occurs": "A", "within": "soon"}, "is not a span"),
    ],
)
def test_a_rule_is_of_one_kind(rule, message):
    with pytest.raises(StudyError, match=message):
        Study.parse({"watch": {"rules": {"r": rule}}})


def test_the_sepsis_rates_agree_with_pandas(bench, shared):
    study = tomllib.loads((Path(__file__).parents[1] / "docs/studies/sepsis.toml").read_text(encoding="utf-8"))
    del study["dataset"]
    result = bench.workspace(shared / "sepsis/sepsis.xes.gz", **study).watch()

    log = pd.read_csv(shared / "sepsis/sepsis_disco_export.csv.gz", sep=";", keep_default_na=False, usecols=[0, 1, 2])
    log = log.set_axis(["case", "activity", "time"], axis=1).assign(time=lambda log: pd.to_datetime(log["time"]))
    log = log[log["case"].isin(result.cases["case"])]
    first = log.groupby(["activity", "case"])["time"].min()
    log = log[log["time"] >= log["case"].map(first["ER Registration"])]
    triage = log[log["activity"] == "ER Sepsis Triage"].set_index("case")["time"]
    hours = (log["time"] - log["case"].map(triage)) / np.timedelta64(1, "h")
    for row, activity, early, within in ((0, "IV Antibiotics", 0, 1), (1, "LacticAcid", -3, 3)):
        met = set(log["case"][(log["activity"] == activity) & hours.between(early, within)])
        released = set(log["case"][log["activity"].str.startswith("Release") & (hours <= within)])
        broken = set(triage.index) - met - released
        assert result.rules.iloc[row][["met", "broken"]].tolist() == [len(met), len(broken)]
        assert result.rules.iloc[row]["rate"] == pytest.approx(len(met) / len(met | broken))
