"""Where the column names are, in a file that may have a title or export details above them."""

import re
from collections import Counter
from collections.abc import Sequence

SAMPLE_ROWS = 200


def header_row(rows: Sequence[Sequence[str]]) -> int:
    """The first row that fills most columns, among them all that the rows further down nearly always fill.

    The first column may lack a name, as it does where pandas or R wrote row numbers.
    """
    filled = [{i for i, cell in enumerate(row) if cell.strip()} for row in rows]
    body = [columns for columns in filled if columns]
    body = body[len(body) // 2 :]
    counts = Counter(i for columns in body for i in columns)
    used = {i for i, count in counts.items() if count > len(body) / 2}
    needed = used - {min(used, default=0)}
    widest = max(map(len, filled), default=0)
    fitting = (i for i, columns in enumerate(filled) if needed <= columns and len(columns) > widest / 2)
    at = next(fitting, [len(columns) for columns in filled].index(widest) if filled else 0)
    while at and _dated(rows[at]) and len(filled[at - 1]) > max(widest / 2, 2):
        at -= 1  # rows can fill a column that the header does not name
    return at


def _dated(row: Sequence[str]) -> bool:
    """Whether a row has a date or a time among its cells."""
    return any(re.search(r"\d[-/.]\d\d?[-/.]\d|\d:\d\d", cell) for cell in row)
