"""CSV and its relatives, split by Arrow, with the line that each row starts on."""

import codecs
import csv
import io
import re
from collections import Counter
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from careflow.errors import InputError
from careflow.loader.cells import Column, Table, may_hold
from careflow.loader.files import encoding
from careflow.loader.header import SAMPLE_ROWS, header_row
from careflow.spreadsheet import intact

_BLOCK = 1 << 23  # also the longest row that is sure to be read
_SAMPLE_BYTES = 1 << 17


def read_delimited(data: bytes, file: str, header_line: int | None) -> Table:
    if (found := encoding(data, file)) != "utf_8":
        data = data.decode(found).encode()
    data = data.removeprefix(codecs.BOM_UTF8).removesuffix(b"\x1a")
    if re.match(rb"\s*<(?i:html|table|!doctype|\?xml)|[^\r\n]{0,200}?[\x00-\x08]", data):
        raise InputError(f"{file} is a web page, or is binary, or is UTF-16 with no mark. Save it as CSV in UTF-8.")
    head = data[:_SAMPLE_BYTES].splitlines(keepends=True)
    head = head[:-1] if len(data) > _SAMPLE_BYTES else head
    skipped = header_line - 1 if header_line else int(bool(head and re.match(rb'"?sep=', head[0])))
    sample = [line.decode() for line in head[skipped:]]
    separator = max(",;\t|", key=lambda candidate: _regularity(_split(sample, candidate)[0]))
    rows, ends = _split(sample, separator)
    if not any(cell.strip() for row in rows for cell in row):
        raise InputError(f"{file} has no line of column names. Is it empty?")
    at = 0 if header_line else header_row(rows)
    above = skipped + ends[at]
    body = pa.py_buffer(data)[sum(map(len, head[:above])) :]
    if any(f'{separator} "' in line for line in sample) and f"{separator} " in sample[ends[at] - 1]:
        body = _close_up(body, separator)
    names = _names(rows[at], rows[at + 1 :])
    columns, lines, broken = _body(body, names, separator, above + 1, file)
    return Table.of(file, columns, lines, broken=broken, decimal=None if separator == ";" else ".")


def _split(lines: list[str], separator: str) -> tuple[list[list[str]], list[int]]:
    """The first rows, and the line on which each ends."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows = [(row, reader.line_num) for row in islice(reader, SAMPLE_ROWS)]
    return [row for row, _ in rows], [end for _, end in rows]


def _regularity(rows: list[list[str]]) -> tuple[int, int]:
    """How many rows split into the same number of cells, and that number."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _close_up(body: pa.Buffer, separator: str) -> pa.Buffer:
    """Arrow takes a quote for one only right after the separator, so remove the spaces between them."""
    pattern = rf'({re.escape(separator)}|^) *("[^"]*(?:""[^"]*)*")'.encode()
    return pa.py_buffer(re.sub(pattern, rb"\1\2", body.to_pybytes(), flags=re.MULTILINE))


def _names(header: list[str], rows: list[list[str]]) -> list[str]:
    """The column names, allowing for a separator at the end of only the header, or of only the rows."""
    width = _regularity(rows)[1] or len(header)
    shared = min(width, len(header))
    if any(cell.strip() for row in [header, *rows] if len(row) in (width, len(header)) for cell in row[shared:]):
        width = len(header)
    return intact(pa.array((header + [""] * width)[:width])).to_pylist()


def _body(
    body: pa.Buffer, names: list[str], separator: str, first_line: int, file: str
) -> tuple[list[Column], np.ndarray, list[tuple[int, str, str]]]:
    try:
        cells, ragged = _parse(body, len(names), separator)
    except pa.ArrowException as error:
        _check_quotes(body, separator, first_line, file)
        cause = f"a row is longer than the limit of {_BLOCK >> 20} MB" if "straddl" in str(error) else error
        raise InputError(f"{file} cannot be split into rows: {cause}.") from None

    whole = np.ones(cells.num_rows + len(ragged), bool)
    heights = np.ones(len(whole), np.int32)
    for row in ragged:
        whole[row.number - 1] = False
        heights[row.number - 1] += len(re.findall(r"\r\n?|\n", row.text))
    columns, swallowed = [], (heights > 1).any()
    for name, chunks in zip(names, cells.columns, strict=True):
        encoded = chunks.combine_chunks()
        texts = encoded.dictionary
        if may_hold(texts, b"\r\n") and (tall := pc.match_substring_regex(texts, r"[\r\n]")).true_count:
            heights[whole] += pc.count_substring_regex(texts, r"\r\n?|\n").to_numpy()[encoded.indices.to_numpy()]
            swallowed |= pc.match_substring(texts.filter(tall), separator).true_count > 0
        column = Column.of(name, encoded)
        if may_hold(texts, b"="):  # ="007" is how exports keep a spreadsheet from dropping zeros
            column = column.rewrite(pc.replace_substring_regex(column.texts, r'^="([^"]*)"$', r"\1"))
        columns.append(column.rewrite(intact(column.texts)) if may_hold(texts, b"'") else column)
    if swallowed:
        _check_quotes(body, separator, first_line, file)
    lines = np.cumsum(heights, dtype=np.int32) - heights + first_line
    broken = [
        (int(lines[row.number - 1]), row.text, f"splits into {row.actual_columns}, not {len(names)} cells")
        for row in ragged
        if row.text.strip(f'{separator} \t"\x00')
    ]
    return columns, lines[whole], broken


def _parse(body: pa.Buffer, width: int, separator: str) -> tuple[pa.Table, list[Any]]:
    """The rows that have `width` cells, and the others."""
    names = [str(position) for position in range(width)]
    ragged = []

    def set_aside(row: Any) -> str:
        ragged.append(row)
        return "skip"

    def parse(handler: Any) -> pa.Table:
        return pa.csv.read_csv(
            pa.BufferReader(body if body.size else b"\n"),
            pa.csv.ReadOptions(column_names=names, use_threads=not handler, block_size=_BLOCK),
            pa.csv.ParseOptions(
                delimiter=separator, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=handler
            ),
            pa.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.dictionary(pa.int32(), pa.string()))),
        )

    try:
        return parse(None), ragged
    except pa.ArrowInvalid:  # rows are numbered only on one thread, so that is the second try
        return parse(set_aside), ragged


def _check_quotes(body: pa.Buffer, separator: str, first_line: int, file: str) -> None:
    """Arrow lets a quote that is never closed swallow the rows after it. Python's strict reader does not."""
    text = io.TextIOWrapper(pa.BufferReader(body), "utf-8", newline="")
    reader = csv.reader((re.sub(r" +(?=[\r\n])", "", line) for line in text), delimiter=separator, strict=True)
    while True:
        done = reader.line_num
        try:
            if next(reader, None) is None:
                return
        except csv.Error:
            if reader.line_num > done + 1:
                raise InputError(
                    f'{file}, line {first_line + done}: a cell opens a quote (") and does not close it within 128 kB.'
                ) from None
