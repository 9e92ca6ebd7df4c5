import csv
import warnings

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from careflow.errors import CareflowError
from careflow.loader import export, xes_writer
from careflow.loader.export import write_events
from careflow.spreadsheet import inert, intact
from tests.bench import log
from tests.reading import chain, faults, read_with

AWKWARD = ["Start", "A AND B", "Lab: HbA1c", 'X-ray "chest"', "<b>", "=1+1", "'=1", "-ve", "a|b", "two\nlines", "Óbito"]
AWKWARD += ["None", "038.9", "a;b,c", "&amp;"]
TIMES = ["1920-01-13", "2020-01-13T10:00:00.900+05:30", "2020-01-13T10:00-03:00", "2190-01-13T00:00:00.000001"]
FORMATS = ["csv", "csv.gz", "parquet", "xes", "xes.gz"]


def awkward():
    return pd.DataFrame(
        {
            "case": ["NA", "007", "=7"][n % 3],
            "patient": ["p", "p", "007"][n % 3],
            "activity": name,
            "time": TIMES[n % 4],
            "end": [None, "2200-01-01", "2200-01-01T01:00+01:00"][n % 3],
            "value": [None, -1.25, 1e-7, 12345678901.0][n % 4],
            "order": n,
            "event_id": f"e{n}" if n % 2 else None,
            "id": f"@{n}",
            "=note": name,
            "urgent": [True, False, None][n % 3],
            "case:age": [30, None, 50.5][n % 3],
            "case:time": ["early", "late", None][n % 3],
        }
        for n, name in enumerate(AWKWARD)
    )


def facts(extract):
    assert faults(extract) == []
    cases = extract.tables[0].cases.astype(object).set_index("case").dropna(axis=1, how="all")
    return chain(extract).drop(columns="_case").join(cases, on="case", rsuffix=" of case").sort_index(axis=1)


def exported(frame, path):
    extract = read_with([frame], "", path.parent)
    write_events(extract.tables[0].cases, extract.tables[0].events, path)
    return extract


@pytest.mark.parametrize("ending", FORMATS)
def test_careflow_reads_back_the_same(tmp_path, ending, monkeypatch):
    monkeypatch.setattr(export, "_BATCH", 4)
    monkeypatch.setattr(xes_writer, "_BATCH", 4)
    extract = exported(awkward(), path := tmp_path / f"out.{ending}")
    assert set(chain(extract)["activity"]) == set(AWKWARD)
    pd.testing.assert_frame_equal(facts(read_with([path], "", tmp_path)), facts(extract))
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("ending", ["csv", "parquet", "xes"])
def test_pm4py_reads_back_the_same(tmp_path, ending):
    pm4py = pytest.importorskip("pm4py")
    frame = awkward().replace({"case": {"NA": "a"}})
    exported(frame, path := tmp_path / f"out.{ending}")
    with warnings.catch_warnings(action="ignore"):
        if ending == "xes":
            found = pm4py.read_xes(str(path), show_progress_bar=False).rename(columns={"careflow:value": "value"})
        else:
            table = (
                pd.read_parquet(path) if ending == "parquet" else pd.read_csv(path, keep_default_na=False, na_values="")
            )
            found = pm4py.format_dataframe(table, case_id="case", activity_key="activity", timestamp_key="time")
    guard = {name: f"'{name}" for name in ("=1+1", "'=1", "-ve", "=7")} if ending == "csv" else {}
    frame = frame.replace(guard).assign(time=pd.to_datetime(frame["time"], format="mixed", utc=True))
    found = found[["case:concept:name", "concept:name", "time:timestamp", "value", "case:age"]]
    expected = frame[["case", "activity", "time", "value", "case:age"]]
    assert set(found.fillna(0).itertuples(False, None)) == set(expected.fillna(0).itertuples(False, None))
    assert len(found) == len(frame)


TEXT = st.text("=+-'\"<&;,|\\\n\té1a", min_size=1, max_size=4).map(lambda text: text.strip() or "x")


@settings(max_examples=25)
@given(st.lists(st.tuples(TEXT, TEXT, st.sampled_from(TIMES)), min_size=1, max_size=6))
def test_any_text_comes_back(tmp_path_factory, rows):
    folder = tmp_path_factory.getbasetemp()
    for ending in ("csv", "parquet", "xes"):
        extract = exported(pd.DataFrame(rows, columns=["case", "activity", "time"]), path := folder / f"any.{ending}")
        pd.testing.assert_frame_equal(facts(read_with([path], "", folder)), facts(extract))


@given(st.text("'=+-@\t\r1.a", max_size=5))
def test_the_guard_is_lossless(text):
    assert intact(inert(pa.array([text]))).to_pylist() == [text]


def test_no_cell_is_a_formula(tmp_path):
    exported(awkward(), path := tmp_path / "out.csv")
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    with path.open(encoding="utf-8-sig", newline="") as file:
        assert {cell for row in csv.reader(file) for cell in row if cell[:1] in set("=+-@")} == {"-1.25"}


def test_two_sources_may_use_one_id(tmp_path):
    events = pd.DataFrame({"_case": 0, "activity": ["A", "B"], "time": 0, "_id": "1", "_source": ["lab", "ward"]})
    write_events(pd.DataFrame({"case": ["c"]}), events, path := tmp_path / "out.csv")
    assert list(chain(read_with([path], "", tmp_path))["_id"]) == ["lab:1", "ward:1"]


def test_a_failure_leaves_the_earlier_file(tmp_path):
    (path := tmp_path / "out.xes").write_text("earlier")
    with pytest.raises(CareflowError, match="control character"):
        exported(log(["a\x01b"]), path)
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "earlier"
    with pytest.raises(CareflowError, match="Cannot write"):
        exported(log("A"), tmp_path / "absent" / "out.csv")
    with pytest.raises(CareflowError, match="End its name in"):
        exported(log("A"), tmp_path / "out.xlsx")


@pytest.mark.parametrize("ending", ["csv", "parquet", "xes"])
def test_loading_an_export_into_its_dataset_changes_nothing(bench, ending):
    workspace = bench.workspace(awkward())
    assert workspace.export_events(f"out.{ending}")["events"] == len(AWKWARD)
    record = workspace.load(f"out.{ending}").record
    assert (record["unchanged_cases"], record["unchanged_events"], record["new_events"]) == (3, len(AWKWARD), 0)


def test_the_commands(bench):
    log("AB", "AB", "C").assign(**{"case:sex": list("ffmmm")}).to_csv(bench.folder / "log.csv", index=False)
    workspace = bench.study("[careflows]\nmin_support = 2\nmax_length = 2")
    workspace.load("log.csv")
    assert "Events: 5. Cases: 3." in bench.run("export", "events", "out.xes").stdout
    assert bench.json("export", "groups", "groups.csv")["groups"] == 2
    groups = pd.read_csv(bench.folder / "groups.csv").set_index("case")
    assert groups["group"]["c0"] == groups["group"]["c1"] != groups["group"]["c2"] == "Other"
    workspace.export_groups("groups.csv", "sex")
    assert sorted(pd.read_csv(bench.folder / "groups.csv").to_numpy().tolist()) == [
        ["c0", "c0", "f"],
        ["c1", "c1", "m"],
        ["c2", "c2", "m"],
    ]
    before = (bench.folder / "log.csv").read_bytes()
    with pytest.raises(CareflowError, match="input files"):
        workspace.export_events("log.csv")
    assert (bench.folder / "log.csv").read_bytes() == before
