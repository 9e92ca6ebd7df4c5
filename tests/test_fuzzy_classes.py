"""The classification as clinicians type it."""

import pytest

from careflow.analytics.fuzzy.classes import check
from careflow.errors import StudyError
from tests.reference.fuzzy import by_day, classification, stays_of

HEADER = "activity,class,category,kind,value,weight\n"


def checked(rows, header=HEADER):
    return check(classification(header + rows).table, "classes.csv")


def test_blanks_are_filled_from_the_class_or_category():
    table = checked('a,X,care, Temporary ,"0,5",2\nb,X,,,25%,\nc,,care,,,\nd,,,,,\ne,Y,ward,Long term,6,\nf,Y,,,24,')
    assert table.to_numpy().tolist() == [
        ["a", "X", "care", "temporary", 0.5, 2],
        ["b", "X", "care", "temporary", 0.25, 2],
        ["c", "c", "care", "temporary", 1, 1],
        ["e", "Y", "ward", "long-term", 0.25, 1],
        ["f", "Y", "ward", "long-term", 1, 1],
    ]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("b,Y,care,temprary,1,1", 'the kind "temprary" must be temporary or long-term'),
        ("b,Y,care,temporary,high,1", 'the value "high" must be a number'),
        ("b,Y,care,temporary,-1,1", 'the value "-1" must be a number, 0 or more'),
        ("b,Y,care,temporary,nan,1", 'the value "nan" must be a number'),
        ("b,Y,care,temporary,75,1", "the value 75 of a temporary activity must be from 0 to 1"),
        ("b,Y,care,temporary,1,0", 'the weight "0" must be a number above 0'),
        ("b,X,care,temporary,1,2", 'the class "X" has the weight .* in row 2'),
        ("b,X,drugs,temporary,1,1", 'the class "X" has the category "drugs" here, and "care" in row 2'),
        ("b,Y,care,long-term,1,1", 'the category "care" has the kind "long-term" here'),
        ("b,Y,Care,temporary,1,1", 'the category "Care" is spelt "care" in row 2'),
        ("b,Y,drugs,,1,1", 'the category "drugs" needs a kind'),
        ("b,Y,,temporary,1,1", "it has a kind and no category"),
    ],
)
def test_a_mistake_is_named_with_its_row(row, message):
    with pytest.raises(StudyError, match=f"classes.csv cannot be used:\n  row 3: {message}"):
        checked(f"a,X,care,temporary,1,1\n{row}")


def test_all_mistakes_are_listed_at_once():
    with pytest.raises(StudyError, match=r"(?s)row 2: .*row 21: .*and 10 more"):
        checked("".join(f"a{number},,care,temporary,x,\n" for number in range(30)))


def test_a_table_made_for_other_methods_says_what_it_lacks():
    with pytest.raises(StudyError, match='no column "category"'):
        checked("a,X", "activity,class\n")


def test_headings_are_read_in_any_case_and_a_misspelt_one_is_not_ignored():
    assert checked("a,care,temporary,0.5", "activity,Category,KIND,Value \n")["value"].tolist() == [0.5]
    for heading, meant in [("weights", "weight"), ("Fuzzy value", "value")]:
        with pytest.raises(StudyError, match=f'Call it "{meant}"'):
            checked("a,care,temporary,0.5", f"activity,category,kind,{heading}\n")


def test_the_draft_tells_orders_that_last_from_single_events():
    frame = by_day(("p", "scan", 1), ("p", "drip", 1, 4), ("q", "drip", 1, 2), ("q", "drip", 3, 3), ("q", "scan", 1, 1))
    assert check(stays_of(frame).draft(), "draft").to_numpy().tolist() == [
        ["scan", "scan", "care", "temporary", 1, 1],
        ["drip", "drip", "long-term care", "long-term", 1, 1],
    ]
