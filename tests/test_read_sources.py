"""Registries, several sources in one study, drafted studies and the public data sets."""

# ruff: noqa: F811

import subprocess
import sys
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from careflow.errors import InputError, StudyError
from careflow.loader.draft import draft
from careflow.loader.times import Times
from careflow.study.section import DAY, HOUR, SECOND
from tests.reading import HEAD, cells, chain, events, faults, load, pathways, read_with, times  # noqa: F401

ROOT = Path(__file__).parents[1]
REGISTRY = """
rows = "cases"
case = "id"
missing.m2 = [9]
ranges.age = [0, 120]
ranges.start = [2000-01-01, 2030-01-01]
labels."m{1..2}" = { 1 = "positive", 2 = "negative" }
labels.outcome = { 1 = "Cure", 3 = "Death" }
events = [
    { name = "Treatment", time = "start" },
    { name = "Smear", activity = "m{1..2}", time = "start", every = "1 month" },
    { activity = "outcome", time = "closed" },
]
"""
COLUMNS = "id,age,start,m1,m2,outcome,closed\n"


def test_a_registry_row_becomes_a_chain(load):
    extract = load(
        COLUMNS + "a,40,2020-01-31,1,2,03,2020-02-29\nb,,2020-01-31,,09,3.0,2020-03-01\nc,7,,,,,\n", REGISTRY
    )
    assert events(extract) == [
        ("a", "Treatment", "2020-01-31"),
        ("a", "Smear: positive", "2020-01-31"),
        ("a", "Smear: negative", "2020-02-29"),
        ("a", "Death", "2020-02-29"),
        ("b", "Treatment", "2020-01-31"),
        ("b", "Death", "2020-03-01"),
    ]
    (table,) = extract.tables
    assert (table.whole, table.source, set(table.events["_source"])) == (True, "registry", {"registry"})
    assert (list(table.cases["case"]), cells(table.cases["age"])) == (["a", "b", "c"], [40, None, 7])


@pytest.mark.parametrize(
    ("row", "fault"),
    [
        ("b,999,2020-01-31,,,,", ("age", "999")),
        ("b,4,1920-01-31,,,,", ("start", "1920-01-31")),
        ("b,4,2020-01-31,7,,,", ("m1", "7")),
        ("b,4,2020-01-31,,,1,", ("closed", "")),
        ("b,4,,1,,,", ("start", "")),
        ("Total,44,,,,,", ("id", "Total")),
    ],
)
def test_a_bad_registry_row_is_left_out_whole(load, row, fault):
    extract = load(f"{COLUMNS}a,40,2020-01-31,,,,\n{row}\n", REGISTRY)
    assert faults(extract) == [(3, *fault)]
    assert pathways(extract) == {"a": ("Treatment",)}
    assert list(extract.tables[0].cases["case"]) == ["a"]


def test_two_rows_with_one_key(load):
    extract = load(COLUMNS + "a,40,2020-01-31,,,,\n" * 2 + "b,40,2020-01-31,,,,\nb,41,2020-01-31,,,,\n", REGISTRY)
    assert faults(extract) == [(4, "id", "b"), (5, "id", "b")]
    assert pathways(extract) == {"a": ("Treatment",)}


@given(st.dates(date(1900, 1, 1), date(2200, 1, 1)), st.integers(0, 40), st.integers(-11, 11))
def test_calendar_months_agree_with_pandas(day, months, hours):
    def instant(local):
        return (local - pd.Timestamp(0)) // timedelta(microseconds=1) - hours * HOUR

    local = pd.Timestamp(day) + timedelta(hours=23)
    start = Times(np.array([instant(local)]), np.array([hours * HOUR // SECOND]), np.array([False]), np.array([True]))
    assert start.later(months, 0).instant[0] == instant(local + pd.DateOffset(months=months))


def test_offsets_from_relative_zero(load):
    extract = load(
        "id,a,b\n1,X,Y\n",
        'rows = "cases"\ncase = "id"\nevents = [{ activity = ["a", "b"], after = "1d", every = "30d" }]',
    )
    assert list(chain(extract)["time"]) == [DAY, 31 * DAY]
    assert extract.settled["relative"] is True


def test_several_kinds_of_event_from_a_long_row(load):
    study = """rows = "events"
    event_id = "stay"
    events = [{ name = "In", time = "in", attributes = "ward", value = "kg" }, { name = "Out", time = "out" }]"""
    found = chain(load("case,stay,in,out,ward,kg\n1,s1,2020-01-13,2020-01-13,W,70\n1,s2,2020-02-01,,V,\n", study))
    assert [cells(found[name]) for name in ("activity", "_id", "ward", "value")] == [
        ["In", "Out", "In"],
        ["s1|In", "s1|Out", "s2|In"],
        ["W", None, "V"],
        [70, None, None],
    ]


def test_a_code_spelt_just_so_comes_first(load, tmp_path):
    (tmp_path / "icd.csv").write_text("code,title\n0389,Sepsis\n389,Hearing loss\n07,Other\n")
    text = HEAD + "".join(f"{code},{code},2020-01-13\n" for code in ("0389", "389", "7", "00389"))
    extract = load(text, 'lookups.activity = { file = "icd.csv", code = "code", label = "title" }')
    assert pathways(extract) == {"0389": ("Sepsis",), "389": ("Hearing loss",), "7": ("Other",)}
    assert faults(extract) == [(5, "activity", "00389")]


@pytest.mark.parametrize(
    ("study", "message"),
    [
        ('events = [{ name = "A", time = "t" }]', "say what a row is"),
        ('rows = "cases"\nevents = [{ name = "A" }]', "`time` column, or an offset"),
        ('rows = "cases"\nevents = [{ activity = "a", every = "1m" }]', "calendar months"),
        ('rows = "cases"\ntime = "t"', "belongs in an `events` entry"),
        ("ranges.age = [120, 0]", "lower bound first"),
        ('tiem = "t"', "unknown key"),
    ],
)
def test_a_wrong_source_is_refused(load, study, message):
    with pytest.raises(StudyError, match=message):
        load(HEAD, study)


SOURCES = """
[sources.labs]
activity = "test"
time = "taken"
[sources.people]
files = "people*.csv"
rows = "patients"
"""


def test_files_go_to_sources_by_name_or_columns(load):
    files = {
        "a.csv": HEAD + "1,A,2020-01-13\n",
        "b.csv": "case,test,taken\n1,CRP,2020-01-14\n",
        "PEOPLE 1.CSV": "patient,sex\n1,F\n",
    }
    main, labs, people = load(files, SOURCES).tables
    assert (main.source, cells(main.events["_source"]), labs.source, cells(labs.events["_source"])) == (
        None,
        [None],
        "labs",
        ["labs"],
    )
    assert people.patients.to_dict("records") == [{"patient": "1", "sex": "F"}]


@pytest.mark.parametrize(
    "study",
    [
        '[sources.a]\nactivity = "activity"\n[sources.b]\ntime = "time"',
        '[source]\nactivity = "activity"\n[sources.a]\ntime = "time"',
        '[sources.a]\nfiles = "other.csv"\nactivity = "activity"',
    ],
)
def test_no_guessing_between_sources(load, study):
    with pytest.raises(InputError, match="Say with `files`"):
        load(HEAD + "1,A,2020-01-13\n", study)


@pytest.mark.parametrize(
    "text",
    [
        'Case ID;Activity;Timestamp;kg;"a ""b""\nc"\n1;A;13/01/2020;1,5;x\n1;B;14/01/2020;1,5;x\n',
        "sex,PAT_ID,born,seen,what\nF,1,1950-01-01,2020-01-13,A\nF,1,1950-01-01,2020-01-14,B\n",
        "id,A,B\n1,2020-01-13,2020-01-14\n",
    ],
)
def test_a_draft_works_as_it_stands(tmp_path, text):
    (path := tmp_path / "Março 2020.csv").write_text(text)
    study = draft(path)
    assert 'dataset = "marco_2020"' in study
    assert events(read_with([path], study, tmp_path)) == [("1", "A", "2020-01-13"), ("1", "B", "2020-01-14")]


@pytest.mark.parametrize(("name", "cases"), [("xes/pm4py_running-example.xes", 6), ("omop_gibleed", 2694)])
def test_drafts_for_xes_and_omop(shared, name, cases):
    extract = read_with([shared / name], draft(shared / name), shared)
    assert faults(extract) == []
    assert len({case for table in extract.tables for case in table.cases["case"]}) == cases


def test_a_draft_does_not_guess_the_date_order(tmp_path):
    (path := tmp_path / "a.csv").write_text(HEAD + "1,A,03/04/2020\n")
    with pytest.raises(InputError, match="day-first or month-first"):
        read_with([path], draft(path), tmp_path)
    assert times(read_with([path], draft(path).replace("# date_order", "date_order"), tmp_path)) == ["2020-04-03"]


def test_sepsis_as_disco_exports_it(shared):
    extract = read_with([shared / "sepsis/sepsis_disco_export.csv.gz"], 'order = "row position"', shared)
    found = pathways(extract)
    assert (len(found), len(events(extract)), len(set(found.values()))) == (1050, 15214, 846)
    assert "NA" in found
    assert chain(extract)["activity"].nunique() == 16


def test_mvad_from_its_draft(shared):
    found = pathways(read_with([shared / "mvad.csv"], draft(shared / "mvad.csv"), shared))
    assert (len(found), len({steps[2:] for steps in found.values()}), set(map(len, found.values()))) == (712, 490, {72})


def test_mimic_demo(shared):
    extract = read_with([shared / "mimic_demo"], (ROOT / "docs/studies/mimic.toml").read_text(), ROOT)
    tables = {table.source: table for table in extract.tables}
    assert faults(extract) == []
    assert (len(tables["patients"].patients), len(pathways(extract))) == (100, 275)
    assert (tables["admissions"].events["activity"] == "Death").sum() == 15
    assert len(tables["icu_procedures"].events) == 1468
    assert tables["icu_procedures"].events["activity"][0] == "Invasive Ventilation"
    assert extract.oddities["events that end before they start, kept as points in time"] == 753


def test_the_benchmark_registry_agrees_with_reading_row_by_row(shared, tmp_path):
    subprocess.run([sys.executable, shared.parent / "workloads/registry.py", "500", tmp_path / "r.csv"], check=True)
    months = [f"{name}_{month}" for month in range(1, 13) for name in ("smear", "state")]
    rows = pd.read_csv(tmp_path / "r.csv", dtype=str).set_index("case_id")[["regimen", *months, "outcome"]]
    extract = read_with([tmp_path / "r.csv"], (ROOT / "benchmarks/registry.toml").read_text(), tmp_path)
    assert pathways(extract) == {case: tuple(row.dropna()) for case, row in rows.iterrows()}
