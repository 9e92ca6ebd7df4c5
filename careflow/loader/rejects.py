"""Tell the user which rows are bad: the first few in a message, and all of them in a file."""

from pathlib import Path

import pandas as pd

from careflow.errors import CareflowError, InputError
from careflow.loader.export import write_table

REJECT_COLUMNS = {"file": object, "line": "int64", "column": object, "value": object, "reason": object}
_SHOWN = 5


def bad_rows(rejects: pd.DataFrame) -> int:
    """How many rows have a fault. One row can have several."""
    return len(rejects.drop_duplicates(["file", "line"]))


def describe_rejects(rejects: pd.DataFrame) -> str:
    """The total and the first few faults, with one of each kind before a second of any."""
    turn = rejects.groupby(["file", "column", "reason"], sort=False, dropna=False).cumcount()
    shown = rejects.loc[turn.nsmallest(_SHOWN).index.sort_values()]
    count = bad_rows(rejects)
    lines = [f"{count:,} bad row{'s' if count != 1 else ''}:"]
    for fault in shown.itertuples():
        column = f", column {quoted(fault.column)}" if fault.column else ""
        value = quoted(fault.value) if fault.value else "the cell"
        lines.append(f"{fault.file}, line {fault.line}{column}: {value} {fault.reason}")
    if len(rejects) > len(shown):
        lines.append(f"and {len(rejects) - len(shown):,} more")
    return "\n  ".join(lines)


def quoted(text: str) -> str:
    """A cell for a message: short, on one line, and with nothing that a terminal would act on."""
    shown = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text[:60])
    return f'"{shown}{"..." if len(text) > 60 else ""}"'


def write_rejects(rejects: pd.DataFrame, path: Path) -> None:
    try:
        write_table(rejects, path)
    except CareflowError as error:
        raise InputError(f"{describe_rejects(rejects)}\n{error}") from None
