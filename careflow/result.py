"""What all results share: tables that show themselves in a terminal, in a notebook and as JSON."""

import json
from abc import ABC, abstractmethod
from html import escape
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd


class Result(ABC):
    """A frozen result. It carries the settings and the attrition that it was made with."""

    notes: tuple[str, ...]  # what a reader must know to read the tables rightly

    @abstractmethod
    def tables(self) -> dict[str, pd.DataFrame]:
        """The tables for people, by title. They hold no case or patient id."""

    @abstractmethod
    def to_json(self) -> dict[str, Any]:
        """Plain data, as `--json` prints it."""

    def _repr_html_(self) -> str:
        notes = [f"<p>{escape(note)}</p>" for note in self.notes]
        tables = [
            f"<h4>{escape(title)}</h4>{table.to_html(index=False, max_rows=40, na_rep='')}"
            for title, table in self.tables().items()
        ]
        return "".join(notes + tables)


def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    return as_data(frame.to_dict("records"))


def as_data(value: Any) -> Any:
    """Plain data, with null for what is missing or infinite."""
    return json.loads(json.dumps(value, default=_plain), parse_constant=lambda _: None)


def is_missing(value: Any) -> bool:
    return not isinstance(value, str) and str(value) in ("None", "nan", "NaT", "<NA>")


def cell_text(value: Any) -> str:
    """A table's cell in words: times in ISO 8601, and lists, maps and truth values as JSON."""
    if isinstance(value, list | tuple | dict | bool):
        return json.dumps(value, ensure_ascii=False, default=_plain)
    return "" if is_missing(value) else value.isoformat() if hasattr(value, "isoformat") else str(value)


def _plain(value: Any) -> Any:
    if is_missing(value):
        return None
    return value.isoformat() if hasattr(value, "isoformat") else value.tolist()
