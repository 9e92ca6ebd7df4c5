import gzip
import io

import pandas as pd
import pytest

from careflow.errors import InputError
from tests.reading import cells, chain, events, faults, read_with

CDM = {
    "person": "person_id,gender_concept_id,year_of_birth,race_concept_id,race_source_value\n"
    "1,8532,1950,0,mixed\n2,8507,1960,0,\n100000,8507,1970,0,\n",
    "observation_period": "person_id,observation_period_start_date,observation_period_end_date\n"
    "1,1960-01-01,1965-01-01\n1,2019-01-01,2020-06-30\n2,2019-01-01,2021-01-01\n9,2019-01-01,2021-01-01\n",
    "visit_occurrence": "visit_occurrence_id,person_id,visit_concept_id,visit_start_date,visit_end_date\n"
    "10,1,9201,2020-01-01,2020-01-05\n11,1,9201,2020-03-01,2020-03-02\n",
    "condition_occurrence": "condition_occurrence_id,person_id,condition_concept_id,condition_start_date,"
    "condition_start_datetime,condition_source_value,visit_occurrence_id\n"
    "1,1.0,31.0,2020-01-02,2020-01-02 00:00:00,x,10.0\n1,2,32,2020-01-02,2020-01-02 09:30:00,x,10\n"
    "1,2,0,1969-01-03,,K92.2,\n2,2,77,2020-01-04,NULL,x,NULL\n",
    "measurement": "measurement_id,person_id,measurement_concept_id,measurement_date,value_as_number,unit_concept_id\n"
    "5,1,40,2020-01-03,7.125,41\n5,1,40,2020-01-03,7.125,41\n",
    "death": "person_id,death_date,cause_concept_id\n1,2020-06-30,31\n",
    "concept": 'concept_id,concept_name\n8532,FEMALE\n9201,Inpatient\n30,Bleed\n31,"Bleed, gastric"\n32,Nosebleed\n'
    "40,HbA1c\n41,percent\n",
    "concept_ancestor": "ancestor_concept_id,descendant_concept_id\n30.0,30\n30.0,31\n30.0,32\n",
}
EVENTS = [
    ("1", "Inpatient", "2020-01-01"),
    ("1", "Bleed, gastric", "2020-01-02"),
    ("1", "HbA1c", "2020-01-03"),
    ("1", "HbA1c", "2020-01-03"),
    ("1", "Inpatient", "2020-03-01"),
    ("1", "Death", "2020-06-30"),
    ("2", "Unmapped condition: K92.2", "1969-01-03"),
    ("2", "Nosebleed", "2020-01-02 09:30:00"),
    ("2", "Concept 77", "2020-01-04"),
]


@pytest.fixture
def cdm(tmp_path):
    """Write the folder, with some tables changed or, with None, left out."""

    def write(**changes):
        folder = tmp_path / "cdm"
        folder.mkdir(exist_ok=True)
        for name, text in (CDM | changes).items():
            if text is not None:
                (folder / f"{name}.csv").write_text(text, encoding="utf-8")
        return folder

    return write


def read(folder, study=""):
    return read_with([folder], f"[source]\n[source.omop]\n{study}", folder)


def test_a_case_is_a_person_and_repeated_row_ids_lose_nothing(cdm):
    extract = read(cdm())
    assert events(extract) == EVENTS
    rows = chain(extract)
    assert list(rows.loc[2, ["value", "unit", "domain", "concept_id"]]) == [7.125, "percent", "Measurement", "40"]
    assert rows.loc[0, "end"] == pd.Timestamp("2020-01-05").value // 1000
    persons = extract.tables[0].cases
    assert {name: cells(persons[name]) for name in persons.columns.drop(["patient", "ethnicity"])} == {
        "case": ["1", "2", "100000"],
        "gender": ["FEMALE", "Concept 8507", "Concept 8507"],
        "race": ["mixed", None, None],
        "year_of_birth": [1950, 1960, 1970],
        "observation_start": ["1960-01-01", "2019-01-01", None],
        "observation_end": ["2020-06-30", "2021-01-01", None],
    }
    assert extract.oddities["persons with several observation periods, taken as one"] == 1
    assert extract.oddities["OMOP tables that are not in the folder: drug_exposure"] == 1


@pytest.mark.parametrize("ending", [".CSV.gz", ".tsv", ".parquet"])
def test_however_it_was_dumped(tmp_path, ending):
    for name, text in CDM.items():
        frame = pd.read_csv(io.StringIO(text)).rename(columns=str.upper)
        path = tmp_path / f"{name.upper()}{ending}"
        if ending == ".parquet":
            frame.to_parquet(path)
        else:
            data = frame.to_csv(index=False, sep="\t" if ending == ".tsv" else "|").encode("utf-8-sig")
            path.write_bytes(gzip.compress(data) if ending.endswith("gz") else data)
    assert events(read(tmp_path)) == EVENTS


def test_athena_quotes_are_text(cdm):
    filler = "".join(f"{n}\tfiller\n" for n in range(1000, 400_000) if n != 9201)
    extract = read(
        cdm(concept=f'concept_id\tconcept_name\n31\t"Open\n{filler}32\t5" wound\n'), 'tables = ["conditions"]'
    )
    assert {'"Open', '5" wound'} < set(chain(extract)["activity"])


def test_ids_as_r_writes_them(cdm):
    extract = read(cdm(death="person_id,death_date\n1e+05,20200630\n"), 'tables = ["death"]')
    assert events(extract) == [("100000", "Death", "2020-06-30")]


@pytest.mark.parametrize(
    ("sets", "expected"),
    [
        ("B = { concepts = [30] }", ["1 B", "2 B"]),
        ("B = { concepts = [30], exclude = [32] }", ["1 B"]),
        ("B = { concepts = [30, 32], descendants = false }", ["2 B"]),
        ("B = { concepts = [30] }\nN = { concepts = [32] }", ["1 B", "2 B", "2 N"]),
    ],
)
def test_concept_sets(cdm, sets, expected):
    extract = read(cdm(), f"only_concept_sets = true\n[source.omop.concept_sets]\n{sets}")
    assert sorted(f"{case} {name}" for case, name, _ in events(extract)) == sorted([*expected, "1 Death"])


def test_rows_in_no_set_keep_their_names(cdm):
    extract = read(cdm(), "concept_sets = { B = { concepts = [31] }, Typo = { concepts = [13] } }")
    assert events(extract) == [(case, name.replace("Bleed, gastric", "B"), time) for case, name, time in EVENTS]
    assert extract.oddities['concept sets that match no row: "Typo"'] == 1


def test_a_case_can_be_a_visit(cdm):
    extract = read(cdm(), 'case = "visit"')
    assert [row[:2] for row in events(extract)] == [
        ("10", "Inpatient"),
        ("10", "Bleed, gastric"),
        ("10", "Death"),
        ("11", "Inpatient"),
        ("11", "Death"),
    ]
    assert extract.oddities["rows of condition_occurrence.csv that belong to no visit, left out"] == 3
    assert set(extract.tables[1].cases["patient"]) == {"1"} and len(extract.tables[0].patients) == 3


def test_bad_rows(cdm):
    rows = "9,31,2020-01-01\n1,abc,2020-01-01\n1,31,2020-02-30\n1,31,\n,31,2020-01-01\n"
    extract = read(cdm(condition_occurrence=f"person_id,condition_concept_id,condition_start_date\n{rows}"))
    assert faults(extract) == [
        (2, "person_id", "9"),
        (3, "condition_concept_id", "abc"),
        (4, "condition_start_date", "2020-02-30"),
        (5, "condition_start_date", ""),
        (6, "person_id", ""),
    ]


@pytest.mark.parametrize(
    ("changes", "study", "message"),
    [
        ({}, 'tables = ["drugs"]', "no DRUG_EXPOSURE table"),
        ({"concept_ancestor": None}, "concept_sets.B.concepts = [30]", "no CONCEPT_ANCESTOR"),
        ({"death": "person_id,day\n1,2020-01-01\n"}, "", 'no column "death_date"'),
        ({"concept": "id,name\n"}, "", 'no column "concept_id"'),
        ({"concept": "concept_id,concept_name\nx,y\n"}, "", "concept.csv cannot be read"),
    ],
)
def test_refusals(cdm, changes, study, message):
    with pytest.raises(InputError, match=message):
        read(cdm(**changes), study)


def test_a_later_release_replaces_the_earlier_one(cdm, bench):
    workspace = bench.workspace(cdm())
    assert workspace.load(cdm()).record["unchanged_events"] == len(EVENTS)
    workspace.load(cdm(death="person_id,death_date\n", measurement=CDM["measurement"].replace("5,1,", "6,2,")))
    found = workspace.query(
        "MATCH (e:Event)-[:OF]->(c:Case {dataset: $dataset}) "
        "WHERE e.activity IN ['Death', 'HbA1c'] RETURN c.id, e.activity"
    )
    assert found.rows == [["2", "HbA1c"]] * 2
