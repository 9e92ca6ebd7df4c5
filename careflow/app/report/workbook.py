"""The report's tables as one Excel workbook. Text is written as text, so no cell is ever a formula or a link."""

import re
from io import BytesIO
from typing import Any

import xlsxwriter

from careflow.app.report.document import Chapter, Table, visible


def workbook(title: str, marks: list[str], facts: dict[str, str], preface: str, chapters: list[Chapter]) -> bytes:
    tables = [(chapter.title, part) for chapter in chapters for part in chapter.parts if isinstance(part, Table)]
    names = [re.sub(r"\W+", " ", table.title.removeprefix("Table "))[:31].strip() for _, table in tables]
    content = BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        styles: dict[str, dict] = {
            "title": {"bold": True},
            "mark": {"bold": True, "font_color": "#9B1C1C"},
            "plain": {},
        }
        styles |= {"heading": {"bold": True, "bottom": 1, "text_wrap": True}, "figure": {"align": "right"}}
        formats = {name: book.add_format(style | {"num_format": "@"}) for name, style in styles.items()}
        formats["count"] = book.add_format({"num_format": "#,##0"})
        heading = [("mark", [mark]) for mark in marks]

        contents = [
            ("plain", [name, f"{chapter}: {t.title}"]) for name, (chapter, t) in zip(names, tables, strict=True)
        ]
        about: list[tuple[str, list[Any]]] = [
            ("plain", list(row)) for row in (*facts.items(), *[("Small counts", preface)] * bool(preface))
        ]
        about += [("plain", []), ("heading", ["Sheet", "Table"])]
        sheet = book.add_worksheet("About")
        _fill(sheet, [("title", [title]), *heading, *about, *contents], formats)
        sheet.set_column(0, 0, 34)
        sheet.set_column(1, 1, 90)
        for name, (chapter, table) in zip(names, tables, strict=True):
            sheet = book.add_worksheet(name)
            top = [("title", [f"{chapter}: {table.title}"]), ("plain", [table.explanation]), *heading, ("plain", [])]
            rows = [("plain", row) for row in table.frame.to_numpy().tolist()]
            _fill(sheet, [*top, ("heading", list(table.frame)), *rows], formats)
            sheet.freeze_panes(len(top) + 1, 0)
            for column, (header, cells) in enumerate(table.frame.items()):
                sheet.set_column(column, column, min(max(cells.map(str).map(len).max(), len(str(header)), 8) + 2, 70))
    return content.getvalue()


def _fill(sheet: Any, rows: list[tuple[str, list[Any]]], formats: dict[str, Any]) -> None:
    for row, (style, cells) in enumerate(rows):
        for column, cell in enumerate(cells):
            if isinstance(cell, int):
                sheet.write_number(row, column, cell, formats["count"])
            elif text := visible(str(cell)):
                _write_text(sheet, row, column, text, formats["figure" if text.startswith("≤") else style])


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any) -> None:
    """XlsxWriter takes text between <r> and </r> for its own markup, unless it comes in pieces."""
    if text.startswith("<r>") and text.endswith("</r>"):
        sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:], style)
    else:
        sheet.write_string(row, column, text, style)
