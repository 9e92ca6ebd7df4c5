"""Dates and times."""

# ruff: noqa: F811

from datetime import datetime, timedelta, timezone

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from careflow.errors import InputError
from careflow.loader.rejects import describe_rejects
from careflow.loader.times import Written
from careflow.study.section import DAY, HOUR
from tests.reading import HEAD, cells, chain, events, faults, load, pathways, times, written  # noqa: F401


def log(*stamps):
    return HEAD + "".join(f'{case},A,"{stamp}"\n' for case, stamp in enumerate(stamps))


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("20200113", "2020-01-13"),
        ("1920-01-13", "1920-01-13"),
        ("2190/1/13", "2190-01-13"),
        ("13.01.2020 9:05", "2020-01-13 09:05:00"),
        ("1/13/2020 12:05:00 AM", "2020-01-13 00:05:00"),
        ("Jan 13, 2020, 12:05 p.m.", "2020-01-13 12:05:00"),
        ("13JAN2020:22:05:01", "2020-01-13 22:05:01"),
        ("13-fev-2020", "2020-02-13"),
        ("13 March 2020", "2020-03-13"),
        ("20200113103000", "2020-01-13 10:30:00"),
        ("2020-01-13T10:00:00.1234567Z", "2020-01-13 10:00:00.123456"),
        ("2020-01-13 10:00:00 -0330", "2020-01-13 10:00:00-03:30"),
        ("2020-01-13 10:00:00+01", "2020-01-13 10:00:00+01:00"),
        ("2020-01-13 24:00", "2020-01-14 00:00:00"),
    ],
)
def test_ways_to_write_a_time(load, text, meant):
    assert times(load(log(text))) == [meant]


@given(
    st.lists(st.datetimes(datetime(1801, 1, 1), datetime(2249, 1, 1)), min_size=1),
    st.integers(-12 * 4, 14 * 4),
    st.sampled_from(["%Y-%m-%dT%H:%M:%S.%f%z", "%d/%m/%Y %I:%M:%S,%f %p %z", "%d %b %Y %H:%M:%S.%f%z"]),
)
def test_times_written_by_python_come_back(moments, quarters, form):
    moments = [moment.replace(tzinfo=timezone(timedelta(minutes=15 * quarters))) for moment in moments]
    parsed = Written(pa.array([moment.strftime(form) for moment in moments])).parse("day-first", None)
    back = [
        written(int(instant), int(offset), False) for instant, offset in zip(parsed.instant, parsed.offset, strict=True)
    ]
    assert back == [moment.isoformat(" ").removesuffix("+00:00") for moment in moments]


def test_fractions_of_a_second_order_events(load):
    assert pathways(load(HEAD + "1,A,2020-01-13 10:00:00.900\n1,B,2020-01-13 10:00:00.100\n")) == {"1": ("B", "A")}


def test_offsets_make_instants_and_no_offset_is_utc(load):
    found = chain(load(HEAD + "1,B,2020-01-13 06:00Z\n1,A,2020-01-13 10:00+05:00\n1,C,2020-01-13 07:00\n"))
    assert list(found["activity"]) == ["A", "B", "C"]
    assert list(found["time"].diff()[1:]) == [HOUR, HOUR]


@pytest.mark.parametrize(
    "text",
    ["", "2020-02-30", "2020-13-01", "2020-01-13 25:00", "2020-01-13 10:00 CET", "2020-01", "9999-12-31", "43843"],
)
def test_a_bad_time_is_named_with_its_line(load, text):
    extract = load(log("2020-01-13", text))
    assert faults(extract) == [(3, "time", text)]
    assert f'log.csv, line 3, column "time": {f"{chr(34)}{text}" if text else "the cell is blank"}' in describe_rejects(
        extract.rejects
    )
    assert list(extract.tables[0].cases["case"]) == ["0"]


def test_one_date_settles_the_order_of_all(load):
    assert times(load(log("12/01/2020", "13/01/2020"))) == ["2020-01-12", "2020-01-13"]
    assert times(load(log("01/12/2020", "01/13/2020"))) == ["2020-01-12", "2020-01-13"]
    assert times(load({"a.csv": log("12/01/2020"), "b.csv": log("13/01/2020")})) == ["2020-01-12", "2020-01-13"]


def test_an_open_order_is_asked_for_and_then_holds(load):
    unclear = log("03/04/2020", "05/06/2020")
    with pytest.raises(InputError, match=r'line 2, column "time": "03/04/2020" may be day-first or month-first'):
        load(unclear)
    settled = load(unclear, 'date_order = "month-first"').settled
    assert times(load(unclear, settled=settled)) == ["2020-03-04", "2020-05-06"]
    with pytest.raises(InputError, match="earlier loads were month-first"):
        load(log("03/04/2020", "13/04/2020"), settled=settled)


def test_both_orders_in_one_file(load):
    both = log("13/01/2020", "01/14/2020")
    with pytest.raises(InputError, match=r"line 2.*is day-first, but.*line 3.*is month-first"):
        load(both)
    assert faults(load(both, 'date_order = "day-first"')) == [(3, "time", "01/14/2020")]


def test_dates_that_a_spreadsheet_half_converted(load):
    with pytest.raises(InputError, match="swaps days and months"):
        load(log("2020-12-01", "13/01/2020"))


def test_two_digit_years_need_their_century(load):
    short = log("13/01/20", "13/01/68")
    with pytest.raises(InputError, match="first_year"):
        load(short)
    assert times(load(short, "first_year = 1950")) == ["2020-01-13", "1968-01-13"]


@pytest.mark.parametrize("midnight", ["", " 00:00:00.000"])
def test_date_and_clock_in_two_columns(load, midnight):
    extract = load(f"case,activity,time,date\n1,A,9:30,13/01/2020{midnight}\n1,B,,14/01/2020{midnight}\n")
    assert times(extract) == ["2020-01-13 09:30:00", "2020-01-14"]


def test_relative_times(load):
    extract = load(log(0, 3, 10, -1.5), 'time_unit = "d"')
    assert list(chain(extract)["time"]) == [0, 3 * DAY, 10 * DAY, -36 * HOUR]
    assert extract.settled["relative"] is True
    assert "time_unit" in describe_rejects(load(log(0, 3, 10)).rejects)
    with pytest.raises(InputError, match="has calendar times, and the dataset has relative times"):
        load(log("2020-01-13"), settled=extract.settled)


def test_overlaps_are_kept_and_an_early_end_makes_a_point(load):
    rows = [("A", "10:00", "11:00"), ("B", "10:00", "10:30"), ("C", "12:00", "11:00")]
    extract = load("case,activity,start,end\n" + "".join(f"1,{a},2020-01-13 {s},2020-01-13 {e}\n" for a, s, e in rows))
    found = extract.tables[0].events
    assert cells(found["end"] - found["time"]) == [HOUR, HOUR // 2, None]
    assert extract.oddities == {"events that end before they start, kept as points in time": 1}


def test_pm4py_columns_start_first(load):
    head = "case:concept:name,concept:name,time:timestamp,start_timestamp\n"
    extract = load(head + "1,A,2020-01-14,2020-01-13\n")
    assert events(extract) == [("1", "A", "2020-01-13")]
    assert cells(extract.tables[0].events["end"] - extract.tables[0].events["time"]) == [DAY]


def test_two_columns_that_could_be_the_time(load):
    with pytest.raises(InputError, match='both "start_date" and "date" could be the time'):
        load("case,activity,start_date,date\n1,A,2020-01-13,2020-02-13\n")
