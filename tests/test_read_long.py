"""Long tables: ids, attributes, and rows that contradict each other."""

# ruff: noqa: F811

import csv
import io

import pytest

from careflow.errors import InputError, StudyError
from careflow.loader.rejects import describe_rejects
from tests.reading import HEAD, cells, events, faults, load, pathways  # noqa: F401

DAY = "2020-01-13"


def table(*rows, head="case,activity,time", separator=","):
    """Each row is a case, an activity and any further cells."""
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([head.split(","), *([*row[:2], DAY, *row[2:]] for row in rows)])
    return text.getvalue()


def column(*values, name="x", separator=","):
    rows = [(case, "A", value) for case, value in enumerate(values)]
    return table(*rows, head=f"case,activity,time,{name}", separator=separator)


def test_words_for_nothing_are_ordinary_ids_and_activities(load):
    rows = [("NA", "None"), ("NULL", "NA"), ("nan", "null")]
    assert events(load(table(*rows))) == [(*row, DAY) for row in rows]


def test_ids_are_text_and_a_blank_one_is_rejected(load):
    ids = ["007", "7", "9007199254740992", "9007199254740993"]
    extract = load(table(*[(case, "A") for case in [*ids, "", "9.0072E+15"]]))
    assert list(extract.tables[0].cases["case"]) == ids
    assert faults(extract) == [(6, "case", ""), (7, "case", "9.0072E+15")]


def test_activities_are_spelt_as_given(load):
    names = ["250.00", "250.0", "038.9", "Start", "End", "Other", "A AND B", "Lab: HbA1c", 'X-ray "chest"', "<b>"]
    names += ["=1+1", "a|b", "two\nlines"]
    assert pathways(load(table(*[(1, name) for name in names]))) == {"1": tuple(sorted(names))}


def test_row_order_counts_only_when_asked_for(load):
    forth, back = table((1, "B"), (2, "X"), (1, "A")), table((1, "A"), (1, "B"), (2, "X"))
    assert events(load(forth)) == events(load(back))
    extract = load(forth, 'order = "row position"')
    assert pathways(extract)["1"] == ("B", "A")
    assert extract.tables[0].positional
    assert pathways(load(table((1, "A", 10), (1, "B", 9), head="case,activity,time,n"), 'order = "n"')) == {
        "1": ("B", "A")
    }


def test_attributes_overwrite_nothing(load):
    extract = load(table((1, "A", "a", "b", "c", "d"), head="case,activity,timestamp,id,time,dataset,_id"))
    row = extract.tables[0].events.iloc[0]
    assert events(extract) == [("1", "A", DAY)]
    assert cells(row[["attr_id", "attr_time", "attr_dataset", "attr__id", "_id"]]) == ["a", "b", "c", "d", None]


def test_a_patient_with_two_cases(load):
    rows = [(1, "A", "p"), (1, "B", ""), (2, "C", "p"), (2, "D", "p"), (3, "E", "")]
    extract = load(table(*rows, head="case,activity,time,Patient ID"))
    assert pathways(extract) == {"1": ("A", "B"), "2": ("C", "D"), "3": ("E",)}
    assert list(extract.tables[0].cases["patient"]) == ["p", "p", None]


def test_a_patient_column_alone_is_the_case(load):
    assert load(table(("p", "A"), head="patient_id,event,date")).tables[0].cases.to_numpy().tolist() == [["p", "p"]]


def test_a_key_of_several_columns_cannot_collide(load):
    keys = [("a|b", "c"), ("a", "b|c"), ("a\\", "|c"), ("a", "\\|c"), ("a", "b")]
    extract = load(table(*[(one, "A", two) for one, two in keys], head="k,activity,time,l"), 'case = ["k", "l"]')
    assert len(extract.tables[0].cases) == 5
    assert extract.tables[0].cases["case"].iloc[-1] == "a|b"


def test_identical_rows_are_two_events_unless_dropped(load):
    twice = table((1, "A"), (1, "A"))
    assert pathways(load(twice)) == {"1": ("A", "A")}
    assert pathways(load(twice, "drop_duplicates = true")) == {"1": ("A",)}


def test_event_ids(load):
    rows = [(1, "A", "e1"), (1, "A", "e1"), (2, "B", "e1"), (3, "C", "e2"), (3, "D", "e2"), (4, "E", ""), (4, "E", "")]
    extract = load(table(*rows, head="case,activity,time,event_id"))
    assert faults(extract) == [(5, "event_id", "e2"), (6, "event_id", "e2")]
    assert cells(extract.tables[0].events["_id"]) == ["e1", "e1", None, None]
    assert extract.oddities == {"rows that repeat another exactly, read once": 1}


def test_case_attributes_are_declared_and_must_agree(load):
    rows = [(1, "A", 70, "F", "x"), (1, "B", "", "F", "x"), (2, "A", 50, "M", "y"), (2, "B", "50.0", "F", "y")]
    extract = load(table(*rows, head="case,activity,time,case:age,sex,ward"), 'case_attributes = ["sex"]')
    assert extract.tables[0].cases.to_dict("records") == [{"case": "1", "patient": None, "sex": "F", "age": 70}]
    assert cells(extract.tables[0].events["ward"]) == ["x", "x"]
    assert faults(extract) == [(4, "sex", "M"), (5, "sex", "F")]


def test_a_case_has_one_patient(load):
    extract = load(table((1, "A", "p"), (1, "B", "q"), head="case,activity,time,patient"))
    assert faults(extract) == [(2, "patient", "p"), (3, "patient", "q")]


@pytest.mark.parametrize(
    ("given", "kind", "values"),
    [
        (["85", "12.50", "-1e-3", "", "NA", "\u22124"], "number", [85, 12.5, -0.001, None, None, -4]),
        (["1,234", "1,234,567.5"], "number", [1234, 1234567.5]),
        (["1,234", "0,5", "1 000"], "number", [1.234, 0.5, 1000]),
        (["1.020"], "number", [1.02]),
        (["TRUE", "false", ""], "boolean", [True, False, None]),
        (["007", "8"], "text", None),
        (["250.00", "401.9"], "text", None),
        (["12345678901"], "text", None),
        (["12E3"], "text", None),
        (["5", "<5", "NA"], "text", None),
        (["", ""], None, [None, None]),
    ],
)
def test_types_are_inferred_conservatively(load, given, kind, values):
    extract = load(column(*given))
    assert extract.settled["types"].get("x") == kind
    assert cells(extract.tables[0].events["x"]) == (values or given)


@pytest.mark.parametrize(("cell", "separator"), [("1,234", ","), ("1.234", ";")])
def test_an_open_decimal_mark_is_asked_for(load, cell, separator):
    text = column(cell, separator=separator)
    with pytest.raises(InputError, match=f'line 2, column "x": "{cell}" may have a decimal mark'):
        load(text)
    assert cells(load(text, f'decimal = "{cell[1]}"').tables[0].events["x"]) == [1.234]


def test_later_loads_obey_the_settled_type(load):
    settled = load(column(1, 2)).settled
    later = column(3, "unknown", "007", name="X")
    extract = load(later, settled=settled)
    assert faults(extract) == [(3, "X", "unknown"), (4, "X", "007")]
    assert "List it under `missing`, or list the column under `text`" in describe_rejects(extract.rejects)
    assert cells(load(later, 'missing = ["unknown", "007"]', settled).tables[0].events["x"]) == [3, None, None]
    as_text = load(later, 'text = "x"', settled)
    assert cells(as_text.tables[0].events["x"]) == ["3", "unknown", "007"]
    assert (settled["types"], as_text.settled["types"]) == ({"x": "number"}, {"x": "text"})
    assert cells(load(column(5), settled=as_text.settled).tables[0].events["x"]) == ["5"]
    with pytest.raises(StudyError, match="already stored as text"):
        load(later, 'numbers = "x"', as_text.settled)


def test_types_do_not_depend_on_the_order_of_files(load):
    files = {"a.csv": column(1), "b.csv": column("one"), "c.csv": column("")}
    assert load(files).settled == load(dict(reversed(files.items()))).settled
    assert load(files).settled["types"] == {"x": "text"}


def test_results_in_words_under_value(load):
    text = column("5.5", "positive", name="value")
    found = load(text).tables[0].events
    assert (cells(found["value"]), cells(found["attr_value"])) == ([5.5, None], [None, "positive"])
    assert faults(load(text, 'value = "value"')) == [(3, "value", "positive")]
    assert faults(load(column("(5.5)", "5.5-", name="value"))) == [(2, "value", "(5.5)"), (3, "value", "5.5-")]


def test_text_that_was_perhaps_not_meant_is_pointed_out(load):
    extract = load(
        table(
            (1, "Cure", "60 kg", 1),
            (2, "cure.", "", 2),
            (3, "A", "", 3),
            (4, "A", "", "?"),
            head="case,activity,time,w,n",
        )
    )
    assert extract.oddities == {
        'cells in "w" that have a unit, and so are text': 1,
        'cells such as "?" that make "n" text, though most of it is numbers': 1,
        'activities spelt in several ways, such as "Cure" and "cure.", and kept apart': 1,
    }


def test_missing_values_spare_ids(load):
    extract = load(table(("NA", "A", "NA"), head="case,activity,time,x"), 'missing = "NA"\ntext = "x"')
    assert events(extract) == [("NA", "A", DAY)]
    assert cells(extract.tables[0].events["x"]) == [None]


@pytest.mark.parametrize(
    "study", ['case = "kase"', 'labels.kase = { 1 = "a" }', 'case_attributes = ["kase"]', 'ignore = "kase"']
)
def test_a_misspelt_column_is_refused(load, study):
    with pytest.raises(InputError, match='has no column "kase"'):
        load(column(1), study)
