"""The report as one HTML file. It has no script, and its policy forbids the browser to fetch anything."""

import re
from collections.abc import Iterator
from html import escape
from importlib.resources import files

from careflow.app.report.document import Chapter, Figure, Table, visible

MOST_ROWS = 60
_FIGURES = re.compile(r"[\d≤≥<.,%() -]*(to [\d.,%)-]+)?|reference|above [\d.]+")


def page(title: str, marks: list[str], facts: dict[str, str], preface: str, chapters: list[Chapter]) -> str:
    """Each figure's drawing must be SVG."""
    style = (files(__package__) / "style.css").read_text(encoding="utf-8")
    running = "  ·  ".join(mark.partition(":")[0] for mark in marks)  # our own words, so they are safe in CSS
    lines = [
        '<!doctype html><html lang="en"><head><meta charset="utf-8">',
        """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">""",
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f'<title>{_text(title)}</title><style>{style}@page {{ @top-center {{ content: "{running}" }} }}</style>',
        f"</head><body><header><h1>{_text(title)}</h1>",
        *(f'<p class="mark">{_text(mark)}</p>' for mark in marks),
        "<dl>",
        *(f"<dt>{name}</dt><dd>{_text(value)}</dd>" for name, value in facts.items()),
        f'</dl><p class="preface">{_text(preface)}</p>' if preface else "</dl>",
        "<nav><ol>",
        *(f'<li><a href="#c{n}">{_text(chapter.title)}</a></li>' for n, chapter in enumerate(chapters, 1)),
        "</ol></nav></header>",
    ]
    for number, chapter in enumerate(chapters, 1):
        lines.append(f'<section id="c{number}"><h2>{number}. {_text(chapter.title)}</h2>')
        for part in chapter.parts:
            if isinstance(part, Table):
                lines += _table(part)
            elif isinstance(part, Figure):
                lines.append(f"<figure><figcaption>{_caption(part)}</figcaption>{part.drawing}</figure>")
            else:
                lines.append(f"<p>{_text(part)}</p>")
        lines.append("</section>")
    return "\n".join([*lines, "</body></html>\n"])


def _table(table: Table) -> Iterator[str]:
    frame = table.frame.iloc[:MOST_ROWS, : table.most_columns]
    columns = [[f"{c:,}" if isinstance(c, int) else str(c) for c in cells] for _, cells in frame.items()]
    kinds = [' class="n"' * all(map(_FIGURES.fullmatch, cells)) for cells in columns]
    yield f'<table class="{"short" if len(frame) <= 22 else "long"}"><caption>{_caption(table)}</caption><thead><tr>'
    yield "".join(f"<th{kind}>{_text(name)}</th>" for kind, name in zip(kinds, frame, strict=True))
    yield "</tr></thead><tbody>"
    for row in zip(*columns, strict=True):
        yield f"<tr>{''.join(f'<td{kind}>{_text(cell)}</td>' for kind, cell in zip(kinds, row, strict=True))}</tr>"
    yield "</tbody></table>"
    for what, shown, whole in zip(("rows", "columns"), frame.shape, table.frame.shape, strict=True):
        if shown < whole:
            yield f'<p class="more">The workbook has {whole - shown:,} more {what}.</p>'


def _caption(part: Table | Figure) -> str:
    return f"<b>{_text(part.title)}</b><span>{_text(part.explanation)}</span>"


def _text(text: str) -> str:
    return escape(visible(text))
