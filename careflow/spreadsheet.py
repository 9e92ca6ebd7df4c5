"""CSV that a spreadsheet shows as text and careflow reads back unchanged.

Text that a spreadsheet would run as a formula is written with an apostrophe in front. Text that
already looks guarded gets one more, so taking one off always gives the original.
"""

import csv
import io
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from careflow.result import cell_text

_FORMULA = r"^'*[=+\-@\t\r]"
_GUARDED = r"^'('*[=+\-@\t\r])"
_NUMBER = r"^[+-]\d+(\.\d+)?$"


def inert(text: pa.Array) -> pa.Array:
    """Guard each text that would run as a formula. A signed number needs no guard."""
    risky = pc.and_not(pc.match_substring_regex(text, _FORMULA), pc.match_substring_regex(text, _NUMBER))
    return pc.if_else(risky, pc.utf8_replace_slice(text, 0, 0, "'"), text)


def intact(text: pa.Array) -> pa.Array:
    """Undo `inert`."""
    return pc.replace_substring_regex(text, _GUARDED, r"\1")


def to_csv(columns: list[str], rows: list[list[Any]]) -> bytes:
    """Cells of any kind as guarded UTF-8. Lists and maps are written as JSON."""
    texts = inert(pa.array([cell_text(value) for row in (columns, *rows) for value in row], pa.string())).to_pylist()
    width, file = len(columns), io.StringIO()
    csv.writer(file, lineterminator="\n").writerows(
        texts[start : start + width] for start in range(0, len(texts), width or 1)
    )
    return file.getvalue().encode()
