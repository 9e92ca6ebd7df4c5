"""Files as people save them give what the clean file gives."""

# ruff: noqa: F811

import bz2
import gzip
import io
import lzma
import struct
import zipfile
from datetime import date, datetime, timedelta, timezone

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from careflow.errors import InputError
from careflow.loader import files
from careflow.loader.delimited import read_delimited
from careflow.loader.rejects import describe_rejects, write_rejects
from careflow.loader.tables import read_table
from tests.reading import HEAD, cells, events, faults, load, times  # noqa: F401

CLEAN = "case,activity,time,value\n1,Admissão,2020-01-13,1.5\n1,Óbito,2020-01-14,1200.25\n"
EVENTS = [("1", "Admissão", "2020-01-13"), ("1", "Óbito", "2020-01-14")]
EUROPEAN = "Altas\n\n Case ID ;Activity;Time;Value\n1;Admissão;13/01/2020;1,5\n;;;\n\n1;Óbito;14/01/2020;1.200,25\n"


def zipped(**members):
    held = io.BytesIO()
    with zipfile.ZipFile(held, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(f"{name}.csv", text)
    return held.getvalue()


def workbook(merge=None, **sheets):
    book, held = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if merge:
        sheet.merge_cells(merge)
    book.save(held)
    return held.getvalue()


def dbf(fields, records):
    width = 1 + sum(size for _, _, size in fields)
    head = struct.pack("<B3xIHH20x", 3, len(records), 33 + 32 * len(fields), width)
    head += b"".join(struct.pack("11sc4xB15x", name.encode(), kind.encode(), size) for name, kind, size in fields)
    rows = [flag + "".join(c.ljust(f[2]) for c, f in zip(row, fields, strict=True)) for flag, *row in records]
    return head + b"\r" + "".join(rows).encode("latin-1") + b"\x1a"


SAVED = {
    "bom.csv": CLEAN.encode("utf-8-sig"),
    "windows.csv": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "unicode.txt": CLEAN.replace(",", "\t").encode("utf-16"),
    "mac.csv": CLEAN.replace("\n", "\r").replace("ã", "a\u0303"),
    "european.csv": EUROPEAN.encode("cp1252"),
    "sep.csv": "sep=|\n" + CLEAN.replace(",", "|"),
    "details.csv": "Exported by,someone\nOn,2020-02-01\n" + CLEAN + "   \n,,,\n",
    "spaced.csv": CLEAN.replace(",", ", ").replace("Óbito", '"Óbito"'),
    "joined.csv": CLEAN.replace("1.5\n", "1.5\n\ufeffcase,activity,time,value\n"),
    "guarded.csv": CLEAN.replace("\n1,", '\n="1",'),
    "trailing.csv": CLEAN.replace("5\n", "5,\n"),
    "indexed.csv": ',case,activity,time,value\n0,1,Admissão,2020-01-13,1.5\n1,1,Óbito,2020-01-14,"1,200.25"',
    "log.csv.gz": gzip.compress(CLEAN.encode()),
    "log.csv.bz2": bz2.compress(CLEAN.encode()),
    "log.csv.xz": lzma.compress(CLEAN.encode()),
    "log.csv.zst": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
    "log.zip": zipped(log=CLEAN),
    "log.parquet": pd.read_csv(io.StringIO(CLEAN), parse_dates=["time"]).to_parquet(),
    "frame": pd.read_csv(io.StringIO(CLEAN), parse_dates=["time"], dtype={"activity": "category"}, index_col="case"),
    "log.xlsx": workbook(
        notes=[["Read me"]],
        data=[
            ["Altas"],
            [],
            [None, "case", "activity", "time", "value"],
            [None, 1, "Admissão", date(2020, 1, 13), 1.5],
            [None, None, "Óbito", date(2020, 1, 14), 1200.25],
        ],
        merge="B4:B5",
    ),
    "log.dbf": dbf(
        [("CASE", "N", 4), ("ACTIVITY", "C", 10), ("TIME", "D", 8), ("VALUE", "N", 8)],
        [
            (" ", "1", "Admissão", "20200113", "1.50"),
            ("*", "2", "Deleted", "", ""),
            (" ", "1", "Óbito", "20200114", "1200.25"),
        ],
    ),
}


@pytest.mark.parametrize("name", SAVED)
def test_as_the_clean_file(load, name):
    extract = load({name: SAVED[name]})
    assert events(extract) == EVENTS
    assert cells(extract.tables[0].events["value"]) == [1.5, 1200.25]
    assert extract.settled["types"] == {}


@pytest.mark.parametrize("word", ["Não", "Óbito", "é", "Ação", "1ª série", "São João", "µg", "À", "Falência"])
@pytest.mark.parametrize("code", ["utf-8", "cp1252", "utf-16"])
def test_short_portuguese_files(load, word, code):
    assert events(load(f"{HEAD}1,{word},2020-01-13".encode(code))) == [("1", word, "2020-01-13")]


def test_one_accent_at_the_end_of_a_large_windows_file(load):
    text = HEAD + "1,A,2020-01-13\n" * 700_000 + "1,Óbito,2020-01-14\n"
    assert list(load(text.encode("cp1252")).tables[0].events["activity"].cat.categories) == ["A", "Óbito"]


@settings(max_examples=150)
@given(
    st.lists(st.lists(st.text('aé1,;" \n', max_size=4), min_size=3, max_size=3), max_size=6),
    st.sampled_from(",;\t"),
    st.sampled_from(["\n", "\r\n"]),
)
def test_cells_and_lines_survive_pandas_writing_them(rows, separator, newline):
    rows = [[f"x{cell}x" for cell in row] for row in rows]
    text = pd.DataFrame(rows, columns=list("abc")).to_csv(sep=separator, index=False, lineterminator=newline)
    table = read_delimited(text.encode(), "f", None)
    assert [table.columns[name].arrow().to_pylist() for name in "abc"] == [[row[i] for row in rows] for i in range(3)]
    assert list(table.lines) == [2 + i + "".join(map("".join, rows[:i])).count("\n") for i in range(len(rows))]


def test_lines_count_titles_blank_lines_and_line_breaks(load):
    extract = load(
        f'Title\n{HEAD}1,"A\nB",2020-01-13\n\n1,B\n1,C,never\n1,D,2020-01-13,x\n1,E,2020-01-13\n2,E,2020-01-13\n'
    )
    assert faults(extract) == [(6, "", "1,B"), (7, "time", "never"), (8, "", "1,D,2020-01-13,x")]
    assert len(extract.tables[0].events) == 3


@pytest.mark.parametrize("rest", ["", '3,2020-01-15,"C"\n'])
def test_an_open_quote_does_not_swallow_rows(load, rest):
    with pytest.raises(InputError, match="line 2: a cell opens a quote"):
        load('case,time,activity\n1,2020-01-13,"A\n2,2020-01-14,B\n' + rest)


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.csv", "", "Is it empty"),
        ("a.csv", "case,activity,time,time\n1,A,2020-01-13,2020-01-14\n", 'two different columns called "time"'),
        ("a.csv", "who,what,when\n1,A,2020-01-13\n", r'usual name for the case.*"who", "what", "when"'),
        ("a.csv", bytes(range(256)), "is not text"),
        ("a.csv.gz", gzip.compress(CLEAN.encode())[:-9], "cannot be read"),
        ("a.zip", zipped(a=CLEAN, b=CLEAN), "holds 2 files"),
        ("a.xlsx", SAVED["log.xlsx"][:900], "cannot be read as a workbook"),
        ("a.parquet", SAVED["log.parquet"][:900], "cannot be read as Parquet"),
        ("a.dbf", SAVED["log.dbf"][:-9], "not a whole DBF"),
        ("a.xls", "<html><table>", "is a web page"),
        ("a.csv", HEAD.encode("utf-16-le"), "UTF-16 with no mark"),
        ("a.csv", "case,activity,time,lifecycle\n1,A,20200113,start\n1,A,20200114,complete", "would count twice"),
        ("a.dbc", b"x", "Convert it"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unreadable_files_name_the_cause(load, name, data, message):
    with pytest.raises(InputError, match=message):
        load({name: data})


def test_a_header_alone_is_an_empty_extract(load):
    extract = load(HEAD)
    assert events(extract) == []
    assert "relative" not in extract.settled


@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz", "a.zip", "a.xlsx"])
def test_size_limit_counts_decompressed_bytes(load, monkeypatch, name):
    monkeypatch.setattr(files, "MAX_BYTES", 10_000)
    text = HEAD + "1,A,2020-01-13\n" * 1000
    data = {
        "a.csv": text,
        "a.csv.gz": gzip.compress(text.encode()),
        "a.zip": zipped(a=text),
        "a.xlsx": SAVED["log.xlsx"],
    }
    with pytest.raises(InputError, match="the limit for one file"):
        load({name: data[name]})


def test_expansion_limit(load):
    with pytest.raises(InputError, match="expands to more than 500 times"):
        load({"a.csv.gz": gzip.compress(bytes(1 << 24)) * 200})


def test_sheets_that_all_fit_must_be_named(load):
    rows = [["case", "activity", "time"], [1, "A", datetime(2020, 1, 13, 10, 30)]]
    book = {"a.xlsx": workbook(Jan=rows, Feb=[rows[0], [2, "B", "soon"]])}
    with pytest.raises(InputError, match=r'sheet = \["Jan", "Feb"\]'):
        load(book)
    assert times(load(book, 'sheet = "Jan"')) == ["2020-01-13 10:30:00"]
    assert 'a.xlsx, sheet Feb, line 2, column "time"' in describe_rejects(load(book, 'sheet = ["Jan", "Feb"]').rejects)


def test_number_cells_among_numbers_typed_as_text(load):
    rows = [[1, "A", date(2020, 1, 13), value] for value in (1.234, "1,5", "2.500")]
    extract = load({"a.xlsx": workbook(a=[["case", "activity", "time", "value"], *rows])})
    assert cells(extract.tables[0].events["value"]) == [1.234, 1.5, 2500]


def test_rows_wider_than_the_header_do_not_pass_for_it(load):
    assert faults(load(HEAD + "1,A, b,2020-01-13\n")) == [(2, "", "1,A, b,2020-01-13")]
    extract = load({"a.xlsx": workbook(a=[["case", "activity", "time"], [1, "A", date(2020, 1, 13), "note"]])})
    assert extract.oddities == {"cells not read in column 4, which has no name": 1}


def test_a_spreadsheet_error_is_not_a_blank(load):
    book = workbook(a=[["case", "activity", "time", "end"], [1, "A", date(2020, 1, 13), "#REF!"]])
    assert faults(load({"a.xlsx": book})) == [(2, "end", "#REF!")]


def test_frames_keep_zones_and_whole_ids(load):
    zoned = pd.to_datetime(["2020-01-13 10:00", "2020-07-13 10:00", None]).tz_localize("Europe/London")
    extract = load(pd.DataFrame({"case": [12345678901.0, 7, None], "activity": ["A", 250, None], "time": zoned}))
    assert events(extract) == [("12345678901", "A", "2020-01-13 10:00:00"), ("7", "250", "2020-07-13 10:00:00+01:00")]
    mixed = [datetime(2020, 1, 13, 9, tzinfo=timezone(timedelta(hours=h))) for h in (5.5, -3)] + [date(2020, 1, 14)]
    extract = load(pd.DataFrame({"case": 1, "activity": "A", "time": mixed, "blank": None}))
    assert times(extract) == ["2020-01-13 09:00:00+05:30", "2020-01-13 09:00:00-03:00", "2020-01-14"]


def test_rejects_are_summed_up_and_written_inert(load, tmp_path):
    extract = load(HEAD + "1,A,=1+1\n" * 8 + ",A,2020-01-13\n")
    message = describe_rejects(extract.rejects).splitlines()
    assert message[0] == "9 bad rows:"
    assert message[1].startswith('  log.csv, line 2, column "time": "=1+1" is not a date')
    assert message[-2].startswith('  log.csv, line 10, column "case": the cell is blank')
    assert message[-1] == "  and 4 more"
    write_rejects(extract.rejects, tmp_path / "rejects.csv")
    assert list(pd.read_csv(tmp_path / "rejects.csv")["value"][:8]) == ["'=1+1"] * 8


def test_read_table_gives_plain_text(tmp_path):
    (tmp_path / "classes.csv").write_text("Activity;weight\n007;0,5\nNA;\n")
    table = read_table(tmp_path / "classes.csv", needs=["activity"])
    assert table.to_dict("index") == {2: {"activity": "007", "weight": "0,5"}, 3: {"activity": "NA", "weight": None}}
    with pytest.raises(InputError, match='no column "class"'):
        read_table(tmp_path / "classes.csv", needs=["class"])
