"""Numbers as people write them, and what type an attribute's cells suggest."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from careflow.loader.cells import Column, matches

_SIGN = r"[-+\x{2212}]?"
_SPACE = r"[ '\x{202f}\x{2009}]"
_WRITTEN = {
    mark: rf"{_SIGN}(?:(?:\d+|[1-9]\d{{0,2}}(?:(?:[{group}]|{_SPACE})\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
    r"(?:[eE][-+]?\d+)?"
    for mark, group in (".,", ",.")
}
NO_VALUE = r"(?i:na|n/a|nan|null|none|#n/a|<na>|\\n|\.|-+)"
BOOLEAN = "(?i:true|false)"
LEADING_ZERO = r"0\d.*"


def marks(texts: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Which texts are numbers with a decimal point, and which with a decimal comma. 12 and 1,234 are both."""
    return matches(texts, _WRITTEN["."]), matches(texts, _WRITTEN[","])


def shown_marks(texts: pa.Array) -> set[str]:
    """The decimal marks that a column of numbers is seen to use. A column of other text shows none."""
    point, comma = marks(texts)
    if (point | comma).sum() * 2 < len(texts):
        return set()
    return {mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()}


def ambiguous(texts: pa.Array) -> np.ndarray:
    """Which texts are one number with a decimal point, and another with a decimal comma."""
    return matches(texts, rf"{_SIGN}(?:[1-9]\d{{0,2}})[.,]\d{{3}}")


def parse_numbers(texts: pa.Array, decimal: str) -> np.ndarray:
    """Each text's number, or NaN. `decimal` settles the texts that are ambiguous."""
    point, comma = marks(texts)
    by_comma = comma & ~point if decimal == "." else comma
    bare = pc.replace_substring(pc.replace_substring_regex(texts, rf"^\+|{_SPACE}", ""), "\u2212", "-")
    with_point = pc.replace_substring(bare, ",", "")
    with_comma = pc.replace_substring(pc.replace_substring(bare, ".", ""), ",", ".")
    chosen = pc.if_else(pa.array(by_comma), with_comma, pc.if_else(pa.array(point), with_point, None))
    numbers = chosen.cast(pa.float64()).to_numpy(zero_copy_only=False)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def suggested_type(column: Column) -> str | None:
    """What a column is, going by its cells, or None if they say nothing. Numbers that look like codes are text."""
    if column.type == "text":
        return "text"
    texts = column.texts.filter(pa.array(~matches(column.texts, NO_VALUE)))
    if not len(texts):
        return None
    if matches(texts, BOOLEAN).all():
        return "boolean"
    if matches(texts, r"\d{10,}").any():
        return "text"
    if column.type == "number":
        return "number"
    return "number" if np.logical_or(*marks(texts)).all() and not _codes(texts) else "text"


def _codes(texts: pa.Array) -> bool:
    """A zero that a number would lose: in front (007), or at the end of a diagnosis code (250.00)."""
    diagnoses = matches(texts, r"\d{3}(?:\.\d\d?)?").all() and matches(texts, r".*\.\d0").any()
    return bool(diagnoses or matches(texts, rf"{LEADING_ZERO}|\d+[eE]\d+").any())
