"""The sheets of an Excel or OpenDocument workbook, as tables."""

import io
import zipfile
from dataclasses import replace
from datetime import date, time
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from careflow.errors import InputError
from careflow.loader.cells import Column, Table
from careflow.loader.files import check_size
from careflow.loader.header import SAMPLE_ROWS, header_row


class Workbook:
    def __init__(self, data: bytes, file: str) -> None:
        self._file = file
        self._excel = b"opendocument" not in data[:100]  # calamine reads only Excel's merged cells
        try:
            if data.startswith(b"PK"):
                with zipfile.ZipFile(io.BytesIO(data)) as archive:
                    check_size(file, sum(member.file_size for member in archive.infolist()), len(data))
            self._book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        except (CalamineError, zipfile.BadZipFile) as error:
            raise self._unreadable(error) from None
        sheets = [sheet for sheet in self._book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        self.sheets = [sheet.name for sheet in sheets]
        self.visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]

    def table(self, name: str, header_line: int | None) -> Table:
        rows = self._rows(name)
        at = header_line - 1 if header_line else header_row([list(map(_text, row)) for row in rows[:SAMPLE_ROWS]])
        body = [i for i in range(at + 1, len(rows)) if rows[i].count("") < len(rows[i])]
        columns = [_column(cells) for cells in zip(*rows[at : at + 1], *(rows[i] for i in body), strict=True)]
        file = f"{self._file}, sheet {name}" if len(self.sheets) > 1 else self._file
        return Table.of(file, columns, np.array(body, int) + 1, sheet=name, decimal=None)

    def _rows(self, name: str) -> list[list[Any]]:
        try:
            sheet = self._book.get_sheet_by_name(name, load_merged_cells=self._excel)
            rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            merged = (self._excel and sheet.merged_cell_ranges) or []
        except CalamineError as error:
            raise self._unreadable(error) from None
        for (top, left), (bottom, _) in merged:  # a cell merged down a column stands for each of its rows
            for row in rows[top + 1 : bottom + 1]:
                row[left : left + 1] = rows[top][left : left + 1]
        return rows

    def _unreadable(self, error: Exception) -> InputError:
        hint = "Delete any stray cell far from the table." if "limit" in str(error) else "Is it damaged, or locked?"
        return InputError(f"{self._file} cannot be read as a workbook ({error}). {hint}")


def _column(cells: tuple[Any, ...]) -> Column:
    kinds = {type(cell) for cell in cells[1:] if cell != ""}
    texts = pa.array([_text(cell) for cell in cells[1:]], pa.string())
    if kinds and kinds <= {int, float}:
        return Column.of(_text(cells[0]), texts, "number")
    fractions = {_text(cell) for cell in cells[1:] if isinstance(cell, float) and cell % 1} if float in kinds else ()
    return replace(Column.of(_text(cells[0]), texts), number_cells=tuple(fractions))


def _text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, float):
        return f"{cell:.15g}"  # all the digits that a spreadsheet keeps
    if isinstance(cell, date | time):
        return cell.isoformat()
    return str(getattr(cell, "value", cell))  # an error such as #N/A has a value
