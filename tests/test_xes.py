import gzip
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from careflow.errors import InputError
from careflow.loader import xes_parser
from tests.reading import cells, chain, events, faults, load, pathways, read_with  # noqa: F401

# ruff: noqa: F811

PAIRED = "XES starts and completes paired into one event"


def event(name, minute, transition=None, more=""):
    lifecycle = f'<string key="lifecycle:transition" value="{transition}"/>' if transition else ""
    time = f"2020-01-01T10:{minute:02}:00.000+01:00"
    return (
        f'<event><string key="concept:name" value="{name}"/><date key="time:timestamp" value="{time}"/>'
        f"{lifecycle}{more}</event>\n"
    )


def trace(name, *inside):
    return f'<trace><string key="concept:name" value="{name}"/>\n{"".join(inside)}</trace>\n'


def xes(*inside):
    return {"log.xes": f"<log>\n{''.join(inside)}</log>"}


def spans(extract):
    """(activity, first minute, last minute)"""
    rows = chain(extract)
    minutes = [[time and time // 60_000_000 % 60 for time in cells(rows[name])] for name in ("time", "end")]
    return list(zip(rows["activity"], *minutes, strict=True))


def test_ties_keep_the_order_of_the_trace(load):
    extract = load(xes(trace("NA", event("B", 0), event("A", 0)), trace("007", event("A", 0))))
    time = "2020-01-01 10:00:00+01:00"
    assert events(extract) == [("007", "A", time), ("NA", "B", time), ("NA", "A", time)]
    assert extract.tables[0].positional and not extract.oddities


PLAIN = xes(trace("1", event("Óbito &amp; &#x3c;b>", 0)))["log.xes"]
SAVED = {
    "packed.XES.GZ": gzip.compress(PLAIN.encode()),
    "latin.xes": ('<?xml version="1.0" encoding="ISO-8859-1"?>' + PLAIN).encode("latin-1"),
    "wide.xes": PLAIN.encode("utf-16"),
    "bom.xes": PLAIN.encode("utf-8-sig"),
    "quotes.xes": PLAIN.replace('"', "'").replace("<event>", "<!-- <event> --><event >"),
    "default.xes": PLAIN.replace("<log>", '<log xmlns="http://www.xes-standard.org/">'),
    "prefix.xes": PLAIN.replace("<", "<x:").replace("<x:/", "</x:").replace("<x:log>", '<x:log xmlns:x="urn:x">'),
    "globals.xes": PLAIN.replace("<log>", '<log><global><string key="concept:name" value="__INVALID__"/></global>'),
}


@pytest.mark.parametrize("name", SAVED)
def test_however_it_was_saved(load, name):
    assert events(load({name: SAVED[name]})) == [("1", "Óbito & <b>", "2020-01-01 10:00:00+01:00")]


def test_attributes_keep_their_declared_types(load):
    first = '<string key="bed" value="7"/><int key="n" value="7"/><boolean key="ok" value="1"/><int key="x" value="1"/>'
    second = '<float key="n" value="1.250"/><float key="bed" value="nan"/><string key="x" value="M13"/>'
    third = '<string key="time" value="late"/><boolean key="stop" value="false"/>'
    extract = load(xes(trace("1", event("A", 0, more=first), event("B", 1, more=second + third))))
    found = {name: cells(chain(extract)[name]) for name in extract.settled["types"]}
    assert found == {
        "bed": ["7", None],
        "n": [7, 1.25],
        "ok": [True, None],
        "x": ["1", "M13"],
        "attr_time": [None, "late"],
        "stop": [None, False],
    }


def test_a_type_that_varies_between_files_does_not_depend_on_their_order(load):
    files = {
        f"{kind}.xes": xes(trace(kind, event("A", 0, more=f'<{kind} key="x" value="{value}"/>')))["log.xes"]
        for kind, value in (("int", 1), ("string", "M13"))
    }
    assert cells(chain(load(files))["x"]) == cells(chain(load(dict(reversed(files.items()))))["x"]) == ["1", "M13"]


def test_nested_attributes_and_lists(load):
    more = (
        '<string key="dose" value="high"><string key="concept:name" value="inner"/></string>'
        '<container key="lab"><int key="crp" value="5"/></container>'
        '<list key="codes"><values><int key="code" value="1"/><int key="code" value="2"/></values></list>'
    )
    row = chain(load(xes(trace("1", event("A", 0, more=more))))).iloc[0]
    assert list(row[["activity", "dose", "dose/concept:name", "lab/crp", "codes/code"]]) == [
        "A",
        "high",
        "inner",
        5,
        "1; 2",
    ]


def test_traces_give_cases_even_without_events(load):
    age, patient = '<int key="age" value="{}"/>'.format, '<string key="patient" value="p"/>'
    extract = load(xes(trace("1", event("A", 0), age(30), patient), trace("2", age(40), patient)))
    assert [t.cases.to_dict("records") for t in extract.tables] == [
        [{"case": "1", "patient": "p", "age": 30}],
        [{"case": "2", "patient": "p", "age": 40}],
    ]
    assert len(events(extract)) == 1 and extract.oddities == {"XES traces with no events": 1}
    assert not any(table.whole for table in extract.tables)


def test_traces_of_one_name_are_one_case(load):
    extract = load(xes(trace("1", event("B", 0)), trace("1", event("A", 0))))
    assert pathways(extract) == {"1": ("B", "A")} and list(extract.oddities.values()) == [1]


def test_the_study_can_name_other_keys(load):
    more = '<string key="ward" value="ICU"/><float key="CRP" value="2.5"/>'
    extract = load(xes(trace("1", event("A", 0, more=more))), 'activity = "ward"\nvalue = "CRP"')
    assert list(chain(extract).loc[0, ["activity", "value", "concept:name"]]) == ["ICU", 2.5, "A"]


@pytest.mark.parametrize(
    ("moves", "expected", "oddities"),
    [
        ("start 1, start 2, COMPLETE 3, complete 4", [("A", 1, 3), ("A", 2, 4)], [2]),
        ("complete 3, start 1", [("A", 1, 3)], [1]),
        ("complete 1, start 1", [("A", 1, 1)], [1]),
        ("start 1, complete 2, start 2, complete 3", [("A", 1, 2), ("A", 2, 3)], [2]),
        ("complete 1, start 2", [("A", 1, None), ("A", 2, None)], [1, 1]),
        ("complete 1, complete 2", [("A", 1, None), ("A", 2, None)], []),
        ("schedule 1, start 2, complete 3", [("A (schedule)", 1, None), ("A", 2, 3)], [1, 1]),
        (
            "start 1, ate_abort 2, start 3, complete 4",
            [("A", 1, None), ("A (ate_abort)", 2, None), ("A", 3, 4)],
            [1] * 3,
        ),
    ],
)
def test_lifecycles(load, moves, expected, oddities):
    extract = load(xes(trace("1", *(event("A", int(m.split()[1]), m.split()[0]) for m in moves.split(",")))))
    assert spans(extract) == expected and list(extract.oddities.values()) == oddities


def test_instances_pair_before_turns_and_cases_never_pair(load):
    def move(minute, transition, instance):
        return event("A", minute, transition, f'<string key="concept:instance" value="{instance}"/>')

    first = trace("1", move(1, "start", 1), move(2, "start", 2), move(3, "complete", 2), move(4, "complete", 1))
    extract = load(xes(first, trace("2", move(5, "start", 1)), trace("3", move(6, "complete", 1))))
    assert spans(extract) == [("A", 1, 4), ("A", 2, 3), ("A", 5, None), ("A", 6, None)]


def test_a_complete_loses_no_attribute(load):
    who = '<string key="who" value="{}"/>'.format
    moves = event("A", 1, "start", who("x")), event("A", 2, "complete", who("y") + '<int key="n" value="5"/>')
    assert list(chain(load(xes(trace("1", *moves)))).loc[0, ["who", "complete:who", "n"]]) == ["x", "y", 5]


def test_pm4py_intervals(load):
    start = '<date key="start_timestamp" value="2020-01-01T10:01:00+01:00"/>'
    assert spans(load(xes(trace("1", event("A", 5, "complete", start))))) == [("A", 1, 5)]


@given(
    st.lists(
        st.tuples(st.sampled_from("AB"), st.sampled_from(["start", "complete", "suspend"])), min_size=1, max_size=12
    )
)
def test_pairing_against_a_naive_queue(tmp_path_factory, moves):
    expected = []
    for minute, (name, transition) in enumerate(moves, 1):
        waiting = [row for row in expected if row[0] == name and row[3]]
        if transition == "complete" and waiting:
            waiting[0][2:] = minute, False
        else:
            expected.append(
                [f"{name} (suspend)" if transition == "suspend" else name, minute, None, transition == "start"]
            )
    path = tmp_path_factory.getbasetemp() / "pairs.xes"
    path.write_text(xes(trace("1", *(event(n, m, t) for m, (n, t) in enumerate(moves, 1))))["log.xes"])
    extract = read_with([path], "", path.parent)
    assert spans(extract) == [tuple(row[:3]) for row in expected]
    assert len(expected) + Counter(extract.oddities)[PAIRED] == len(moves)


def test_faults_name_their_own_lines(load):
    untimed = '<event><string key="concept:name" value="B"/></event>\n'
    log = xes(trace("1", event("A", 1, "start"), event("A", 61, "complete"), untimed, event("", 2)), event("C", 3))
    assert faults(load(log)) == [
        (4, "time:timestamp", "2020-01-01T10:61:00.000+01:00"),
        (5, "time:timestamp", ""),
        (6, "concept:name", ""),
        (8, "case:concept:name", ""),
    ]


REFUSED = {
    "line 1: XES has no DOCTYPE": '<!DOCTYPE log [<!ENTITY a "b">]>' + PLAIN,
    "line 3: the XML is damaged": PLAIN.replace("&amp;", "&a;"),
    "cut short": PLAIN[:-10],
    "not <html>": "<html/>",
    "no traces": "<log/>",
    "not in its place": xes(trace("1", trace("2")))["log.xes"],
    'has no "time:timestamp"': PLAIN.replace("time:timestamp", "when"),
    "unknown encoding": '<?xml version="1.0" encoding="nothing"?>' + PLAIN,
    "32 levels": PLAIN.replace("</event>", '<list key="a">' * 40),
    "limit of 2,000": PLAIN.replace(
        "</event>", "".join(f'<int key="k{n}" value="1"/>' for n in range(2001)) + "</event>"
    ),
    "100,000 characters": PLAIN.replace("</event>", '<int key="k" value="12345678"/>' * 11_000 + "</event>"),
}


@pytest.mark.parametrize("message", REFUSED)
def test_refusals(load, message):
    with pytest.raises(InputError, match=message):
        load({"log.xes": REFUSED[message]})


def test_limits_on_expansion(load, monkeypatch):
    with pytest.raises(InputError, match="500 times its size"):
        load({"log.xes.gz": gzip.compress(b"<log>" + b" " * (40 << 20))})
    with pytest.raises(InputError, match="a tag is longer"):
        load({"log.xes": b'<log><string key="' + b"a" * (20 << 20)})
    with pytest.raises(InputError, match="cannot be read"):
        load({"log.xes.gz": SAVED["packed.XES.GZ"][:-20]})
    monkeypatch.setattr(xes_parser, "MAX_CELLS", 2)
    with pytest.raises(InputError, match="limit of 2 cells"):
        load({"log.xes": PLAIN})


def test_batches_with_different_keys(load, monkeypatch):
    monkeypatch.setattr(xes_parser, "_BATCH", 2)
    log = xes(*(trace(n, event("A", n, more=f'<int key="k{n // 3}" value="{n}"/>')) for n in range(5)))
    rows = chain(load(log))
    assert cells(rows["k0"]) == [0, 1, 2, None, None] and cells(rows["k1"]) == [None, None, None, 3, 4]
