"""`careflow query`."""

import sys
from enum import StrEnum
from typing import Annotated, Any

import typer

from careflow import QueryError
from careflow.app.terminal import AsJson, StudyFile, opened, show_json, show_notes, show_table
from careflow.lean import without_frames


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


def query(
    cypher: Annotated[str, typer.Argument(help="Cypher, a .cypher file, or the name of a query saved in queries/.")],
    param: Annotated[
        list[str] | None, typer.Option(help="A parameter. The value is JSON, or else text.", metavar="NAME=VALUE")
    ] = None,
    form: Annotated[Format, typer.Option("--format", help="How to print the rows.")] = Format.table,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    max_rows: Annotated[int, typer.Option(help="Fail past this many rows.")] = 1_000_000,
    timeout: Annotated[float, typer.Option(help="Give up after this many seconds.")] = 120,
    study: StudyFile = None,
    as_json: AsJson = False,
) -> None:
    """Run read-only Cypher. $dataset and $study are set for you."""
    with without_frames():
        import careflow.workspace.queries  # noqa: F401

    with opened(study) as workspace:
        answer = workspace.query(cypher, dict(map(_parameter, param or [])), max_rows=max_rows, timeout=timeout)
    if as_csv or form == Format.csv:
        sys.stdout.buffer.write(answer.to_csv())
    elif as_json or form == Format.json:
        show_json(answer.to_json())
    else:
        show_table("", {name: [row[at] for row in answer.rows] for at, name in enumerate(answer.columns)})
    show_notes(answer.notes)


def _parameter(given: str) -> tuple[str, Any]:
    from careflow.workspace.queries import value_of

    name, equals, value = given.partition("=")
    if not equals:
        raise QueryError(f'Write a parameter as NAME=VALUE, and not as "{given}".')
    return name, value_of(value)
