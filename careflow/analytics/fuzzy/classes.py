"""The classification's four levels: activity, class, category and kind, with fuzzy values and weights."""

import math
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any

import pandas as pd

from careflow.errors import StudyError

TEMPORARY, LONG_TERM = "temporary", "long-term"
COLUMNS = ["activity", "class", "category", "kind", "value", "weight"]
_KINDS = {"temporary": TEMPORARY, "longterm": LONG_TERM}
_MOST_SHOWN = 20

type Mistake = tuple[int, str]


def check(table: pd.DataFrame, origin: str) -> pd.DataFrame:
    """The rows that have a category, typed and with their blanks filled in. `table` is text, indexed by row number.

    A long-term value is divided by the greatest of its class.
    """
    table = table.rename(columns=lambda name: name.strip().lower())
    if len(twice := table.columns[table.columns.duplicated()]):
        raise StudyError(f'{origin} has two columns called "{twice[0]}".')
    for name in table.columns.difference(COLUMNS):
        if meant := get_close_matches(name, [column for column in COLUMNS if column not in table], 1):
            raise StudyError(f'{origin} has a column "{name}". Call it "{meant[0]}", or something unlike that.')
    if missing := [column for column in ("category", "kind") if column not in table]:
        raise StudyError(
            f'{origin} has no column "{missing[0]}". Fuzzy mining reads {", ".join(COLUMNS)}. '
            "`careflow fuzzy --draft FILE` writes such a table."
        )
    text = table.reindex(columns=COLUMNS).astype(object).fillna("").map(str.strip)
    text["class"] = text["class"].where(text["class"] != "", text["activity"])
    rows = text.assign(
        category=text["category"].where(text["category"] != ""),
        kind=text["kind"].str.lower().str.replace(r"[\W_]", "", regex=True).map(_KINDS),
        value=text["value"].map(_number).astype(float),
        weight=text["weight"].map(_number).astype(float),
    )
    mistakes = [*_disagreements(rows, "class", "category")]
    rows["category"] = rows["category"].fillna(rows.groupby("class")["category"].transform("first"))
    homeless = rows.index[rows["category"].isna() & (text["kind"] != "")]
    mistakes += [(row, "it has a kind and no category: give it both, or neither to leave it out") for row in homeless]
    rows = rows.dropna(subset="category")
    if rows.empty:
        raise StudyError(f"{origin} gives no activity a category, so there is nothing to mine.")
    mistakes += [*_disagreements(rows, "category", "kind"), *_disagreements(rows, "class", "weight")]
    mistakes += [*_respelt(rows, "category"), *_respelt(rows, "class"), *_bad_cells(text.loc[rows.index], rows)]
    rows = rows.assign(
        kind=rows.groupby("category")["kind"].transform("first"),
        value=rows["value"].fillna(1),
        weight=rows.groupby("class")["weight"].transform("first").fillna(1),
    )
    _refuse([*mistakes, *_out_of_place(rows)], origin)
    greatest = rows.groupby("class")["value"].transform("max")
    return rows.assign(value=rows["value"] / greatest.where((rows["kind"] == LONG_TERM) & (greatest > 0), 1))


def _number(text: str) -> float:
    """A cell's number, written with a point, a comma or a percent sign; NaN if it has none."""
    try:
        number = float(text.removesuffix("%").replace(",", ".")) / (100 if text.endswith("%") else 1)
    except ValueError:
        return math.nan
    return number if math.isfinite(number) else math.nan


def _bad_cells(text: pd.DataFrame, rows: pd.DataFrame) -> Iterator[Mistake]:
    for column, good, wanted in [
        ("kind", rows["kind"].notna(), f"{TEMPORARY} or {LONG_TERM}"),
        ("value", rows["value"] >= 0, "a number, 0 or more"),
        ("weight", rows["weight"] > 0, "a number above 0"),
    ]:
        for row, cell in text.loc[~good & (text[column] != ""), column].items():
            yield row, f'the {column} "{cell}" must be {wanted}'


def _out_of_place(rows: pd.DataFrame) -> Iterator[Mistake]:
    for row, category in rows.loc[rows["kind"].isna(), "category"].drop_duplicates().items():
        yield row, f'the category "{category}" needs a kind: {TEMPORARY} or {LONG_TERM}'
    for row, value in rows.loc[(rows["kind"] == TEMPORARY) & (rows["value"] > 1), "value"].items():
        yield row, f"the value {value:g} of a temporary activity must be from 0 to 1"


def _disagreements(rows: pd.DataFrame, owner: str, column: str) -> Iterator[Mistake]:
    """A class has one category and one weight, and a category has one kind."""
    first: dict[str, tuple[int, Any]] = {}
    for row, name, cell in rows[[owner, column]].dropna().itertuples():
        earlier, said = first.setdefault(name, (row, cell))
        if cell != said:
            yield row, f'the {owner} "{name}" has the {column} "{cell}" here, and "{said}" in row {earlier}'


def _respelt(rows: pd.DataFrame, column: str) -> Iterator[Mistake]:
    """Names typed in two ways would silently be mined apart. An activity's own name is the data's to spell."""
    first: dict[str, tuple[int, str]] = {}
    for row, name in rows.loc[rows[column] != rows["activity"], column].drop_duplicates().items():
        earlier, spelt = first.setdefault(" ".join(name.casefold().split()), (row, name))
        if name != spelt:
            yield row, f'the {column} "{name}" is spelt "{spelt}" in row {earlier}'


def _refuse(mistakes: list[Mistake], origin: str) -> None:
    if mistakes:
        lines = [f"row {row}: {what}" for row, what in sorted(mistakes)[:_MOST_SHOWN]]
        more = [f"and {len(mistakes) - _MOST_SHOWN:,} more"] if len(mistakes) > _MOST_SHOWN else []
        raise StudyError("\n  ".join([f"{origin} cannot be used:", *lines, *more]))
