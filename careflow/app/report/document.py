"""What a report is made of. Only text and protected figures are put in it."""

import re
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from careflow.analytics.outcomes import wording

_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ufffe\uffff]")
_QUERY = re.compile(r"\bRETURN\b", re.IGNORECASE)


@dataclass(frozen=True)
class Table:
    """A cell is text or a whole number. The page shows the first `most_columns`, and the workbook all."""

    title: str
    explanation: str
    frame: pd.DataFrame
    most_columns: int = 12


@dataclass(frozen=True)
class Figure:
    """drawing: an Altair chart, or SVG."""

    title: str
    explanation: str
    drawing: Any


type Part = str | Table | Figure


@dataclass(frozen=True)
class Chapter:
    title: str
    parts: list[Part] = field(default_factory=list)


def table(title: str, explanation: str, columns: dict[str, Any], most_columns: int = 12) -> Table:
    """A table of these columns and no others, so that a new column of a result is never published by itself."""
    frame = pd.DataFrame({name: pd.Series(list(cells), dtype=object) for name, cells in columns.items()})
    return Table(title, explanation, frame, most_columns)


def percents(shares: pd.Series) -> list[str]:
    return numbers(shares, ".1%")


def numbers(values: pd.Series, style: str = ",.6g") -> list[str]:
    return ["" if pd.isna(value) else format(value, style) for value in values]


def intervals(estimates: pd.DataFrame, style: str = ".2f") -> list[str]:
    """Three columns as "a (b to c)"."""
    middle, low, high = (estimates.iloc[:, column] for column in range(3))
    return wording.interval(middle, low, high, style)


def grouping_name(name: str) -> str:
    """A query's text may hold ids."""
    return "a query" if _QUERY.search(name) else name


def visible(text: str) -> str:
    """Text without the characters that XML cannot hold."""
    return _CONTROL.sub("\ufffd", text)
