import csv
import shutil
import tomllib
from pathlib import Path

from careflow.study.source import Source, expand
from tests.reading import events, faults, pathways, read_with
from tests.test_read_files import dbf

STUDIES = Path(__file__).parents[1] / "docs" / "studies"
STUDY = (STUDIES / "sinan_tb.toml").read_text(encoding="utf-8")
SOURCE = Source.parse(tomllib.loads(STUDY)["source"])
COLUMNS = list(
    dict.fromkeys([*SOURCE.case, *SOURCE.attributes, *(n for e in SOURCE.events for n in e.time + e.activity)])
)
NOTIFIED = {"ID_MUNICIP": "355030", "DT_NOTIFIC": "20230201", "DT_DIAG": "20230130", "CS_SEXO": "M"}
NOTIFIED |= {"NU_IDADE_N": "4035", "DT_INIC_TR": "20230131", "BACILOSC_E": "1", "EXTRAPU_OU": "não há"}
KEY = "355030|2023-02-01|2023-01-30|male|35"


def extract_of(folder, *records):
    """A DBF of cases that differ from NOTIFIED as given."""
    fields = [(n, *(("D", 8) if n.startswith("DT_") else ("N", 4) if n == "NU_IDADE_N" else ("C", 6))) for n in COLUMNS]
    fields.append(("EXTRAPU_OU", "C", 10))
    rows = [[" ", *((NOTIFIED | record).get(name, "") for name, _, _ in fields)] for record in records]
    (folder / "TUBEBR23.dbf").write_bytes(dbf(fields, rows))
    return folder / "TUBEBR23.dbf"


def read(folder, *records):
    return read_with([extract_of(folder, *records)], STUDY, STUDIES)


def closed(code, day="20230801"):
    return {"SITUA_ENCE": code, "DT_ENCERRA": day}


def test_a_record_becomes_its_events(tmp_path):
    smears = {"BACILOSC_1": "1", "BACILOSC_2": "3", "BACILOSC_4": "2", "BACILOSC_5": "4"}
    assert events(read(tmp_path, smears | closed("1"))) == [
        (KEY, "Diagnosis", "2023-01-30"),
        (KEY, "Smear at diagnosis: positive", "2023-01-30"),
        (KEY, "Treatment start", "2023-01-31"),
        (KEY, "Smear: positive", "2023-02-28"),
        (KEY, "Smear: not done", "2023-03-31"),
        (KEY, "Smear: negative", "2023-05-31"),
        (KEY, "Cure", "2023-08-01"),
    ]


def test_codes_and_ages(tmp_path):
    ages = {"4035": "03", "3011": "3", "4101": "10"}
    extract = read(tmp_path, *({"NU_IDADE_N": age} | closed(code) for age, code in ages.items()))
    cases = extract.tables[0].cases
    assert list(cases["NU_IDADE_N"]) == [35, 0, 101] and set(cases["ID_MUNICIP"]) == {"355030"}
    assert [pathways(extract)[case][-1] for case in cases["case"]] == ["Death from TB"] * 2 + ["Primary default"]


def test_bad_records(tmp_path):
    extract = read(tmp_path, {}, closed("1", ""), closed("11"), {"DT_INIC_TR": "19230131"}, {"NU_IDADE_N": "35"})
    assert faults(extract) == [
        (2, "DT_ENCERRA", ""),
        (3, "SITUA_ENCE", "11"),
        (4, "DT_INIC_TR", "1923-01-31"),
        (5, "NU_IDADE_N", "35"),
    ]


def test_people_who_share_the_key_stay_apart_in_any_row_order(tmp_path):
    people = [closed("1"), closed("2"), closed("1")]
    extract = read(tmp_path, *people)
    ends = {case: steps[-1] for case, steps in pathways(extract).items()}
    assert ends == {KEY: "Cure", f"{KEY}|#2": "Cure", f"{KEY}|#3": "Default"}
    assert extract.oddities == {"rows that share their key with another, kept as separate cases": 3}
    assert events(read(tmp_path, *people[1:], people[0])) == events(extract)


def test_the_next_extract_updates_its_cases_and_the_study_runs(bench):
    shutil.copy(STUDIES / "sinan_tb_ages.csv", bench.folder)
    workspace = bench.study(STUDY)
    workspace.load(extract_of(bench.folder, {"HIV": "2"}, {"HIV": "1"}))
    smear = {"BACILOSC_1": "2"}
    later = [{"HIV": "1"} | closed("2"), {"HIV": "2"} | smear | closed("01"), {"CS_SEXO": "F"} | closed("6")]
    record = workspace.load(extract_of(bench.folder, *later, {"NU_IDADE_N": "4020", "NDUPLIC_N": "2"})).record
    assert (record["new_cases"], record["changed_cases"], record["removed_events"]) == (2, 2, 0)
    assert sorted(workspace.cohort().pathways["steps"]) == [
        ("Treatment start",),
        ("Treatment start", "Smear: negative"),
    ]


def test_the_study_has_the_published_columns_and_codes(shared):
    with (shared / "tuberculosis_columns" / "sinan_tb_columns_and_codes.csv").open(encoding="utf-8") as file:
        published = {row["column"]: row["codes"] for row in csv.DictReader(file)}
    assert set(COLUMNS) <= set(published)
    for names, labels in SOURCE.labels.items():
        for name in expand((names,)):
            codes = {pair.split("=")[0].strip() for pair in published[name].split("|")} - {""}
            assert codes == {*labels, *SOURCE.missing.get(names, ())}, name
