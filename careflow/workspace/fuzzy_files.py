"""The files of fuzzy mining: a classification to edit, and nets and logs for other tools."""

import re
from io import BytesIO
from pathlib import Path

import pandas as pd

from careflow.analytics.fuzzy.classes import COLUMNS, LONG_TERM, TEMPORARY
from careflow.analytics.fuzzy.measures import ALL
from careflow.analytics.fuzzy.result import FuzzyResult
from careflow.analytics.fuzzy.stays import Stays
from careflow.analytics.timelines import Timelines
from careflow.analytics.window import DURING, windows
from careflow.errors import CareflowError
from careflow.loader.export import format_of, write_events, write_table
from careflow.loader.xes_writer import xes_chunks
from careflow.study.pathway import PathwayRules
from careflow.workspace import Workspace
from careflow.workspace.facts import facts


def draft(workspace: Workspace, path: Path) -> pd.DataFrame:
    """Write the study's classification as it stands, followed by a row for each activity that it lacks."""
    kind = format_of(path, (".xlsx", ".csv"))
    if path.exists():
        raise CareflowError(f"{path.name} exists, and may have been edited. Name a new file for the draft.")
    timelines = _timelines(workspace)
    whole = windows(timelines, PathwayRules())
    markers = workspace.study.pathway.start + workspace.study.pathway.closing
    table = Stays(timelines, whole, whole.sides == DURING, None, markers).draft()
    if known := timelines.classification:
        kept = known.table.rename(columns=lambda name: name.lower() if name.lower() in COLUMNS else name)
        table = pd.concat([kept, table]).fillna("")[[True] * len(kept) + list(known.rows(table["activity"]) < 0)]
    if kind == "csv":
        write_table(table, path)
    else:
        _write_sheet(table, path)
    return table


def export(result: FuzzyResult, folder: Path) -> list[Path]:
    """Write each category's log as XES, and each of its models as PNML."""
    paths: list[Path] = []
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, category in result.categories.items():
            for group, model in category.models.items():
                title = name if group == ALL else f"{name} - {group}"
                paths.append(folder / f"{_new_stem(title, paths)}.pnml")
                paths[-1].write_text(model.net.to_pnml(title), encoding="utf-8")
                if group == ALL:
                    paths.append(paths[-1].with_suffix(".xes"))
                    write_events(*_log(result, name), paths[-1])
    except OSError as error:
        raise CareflowError(f'Cannot write to "{folder}": {error.strerror}.') from None
    return paths


def xes(result: FuzzyResult, category: str) -> bytes:
    return b"".join(xes_chunks(*_log(result, category), lambda done: None))


def _log(result: FuzzyResult, category: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The cases and events that the category's model was mined from."""
    events = result.events[result.events["category"] == category].reset_index(drop=True)
    of_case = events.columns.intersection(["case", "group"])
    cases = events.drop_duplicates("_case", ignore_index=True)[of_case]
    events = events.astype({"first_day": float, "last_day": float}).assign(_case=pd.factorize(events["_case"])[0])
    return cases, events.drop(columns=[*of_case, "category"])


def _new_stem(title: str, taken: list[Path]) -> str:
    """A file name for users' text that is safe on any system, and differs from those taken by more than case."""
    stem = "fuzzy-" + re.sub(r"\W+", "-", title.lower())[:50].strip("-")
    return f"{stem}.{len(taken)}" if any(path.stem == stem for path in taken) else stem


def _timelines(workspace: Workspace) -> Timelines:
    """The study may name its classification before the draft of it exists."""
    named = workspace.study.pathway.classification
    awaited = named and not (workspace.file.parent / named).exists()
    return (awaited and facts(workspace, workspace.study.dataset)) or workspace.timelines()


def _write_sheet(table: pd.DataFrame, path: Path) -> None:
    """Every cell is text, so that Excel neither runs an activity's name nor turns a code into a number."""
    import xlsxwriter

    content = BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        sheet, text = book.add_worksheet("classification"), book.add_format({"num_format": "@"})
        for column, name in enumerate(table):
            sheet.set_column(column, column, 40 if name in ("activity", "class") else 20, text)
            sheet.write_string(0, column, name, book.add_format({"bold": True}))
            for row, cell in enumerate(table[name], 1):
                sheet.write_string(row, column, cell)
        kind = table.columns.get_loc("kind")
        sheet.data_validation(1, kind, len(table), kind, {"validate": "list", "source": [TEMPORARY, LONG_TERM]})
        sheet.autofilter(0, 0, len(table), table.shape[1] - 1)
        sheet.freeze_panes(1, 1)
    try:
        path.write_bytes(content.getvalue())
    except OSError as error:
        raise CareflowError(f'Cannot write "{path}": {error.strerror}.') from None
