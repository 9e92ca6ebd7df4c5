"""`careflow careflows`, `grid` and `lines`."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from careflow import StudyError
from careflow.app.terminal import AsJson, StudyFile, opened, printable, show, show_json, show_notes, show_table

if TYPE_CHECKING:
    import pandas as pd

    from careflow.analytics.careflows.mined import Careflows


def careflows(
    min_support: Annotated[
        float | None, typer.Option(help="The least number of cases, or below 1 a fraction of the cohort.")
    ] = None,
    max_length: Annotated[int | None, typer.Option(help="The most steps in a careflow.")] = None,
    parallel: Annotated[
        bool | None, typer.Option(help="Merge B, C and C, B into (B AND C) where both are frequent.")
    ] = None,
    view: Annotated[int | None, typer.Option(help="Cut the mined tree to this many steps.")] = None,
    families: Annotated[bool, typer.Option("--families", help="Also gather similar careflows into families.")] = False,
    similarity: Annotated[str | None, typer.Option(help="jaccard or edit.")] = None,
    values: Annotated[
        str | None, typer.Option(help="Show this biomarker of the study on steps and arcs.", metavar="NAME")
    ] = None,
    study: StudyFile = None,
    as_json: AsJson = False,
) -> None:
    """Mine the frequent careflows, and store them as groups."""
    from careflow.result import records

    with opened(study) as workspace, workspace.locked():
        measured = workspace.measurements(values) if values else None
        result = workspace.careflows(
            min_support=min_support, max_length=max_length, parallel=parallel, view=view, similarity=similarity
        )
    clinical = None if measured is None else result.values(measured)
    if as_json:
        document = result.to_json()
        if families:
            document |= {"families": records(result.families), "similarity": result.similarity.to_numpy().tolist()}
        show_json(document | ({} if clinical is None else {"values": records(clinical)}))
    else:
        print("\n".join(_tree(result, values or "", clinical)))
        if families:
            show_table("Families", result.families.set_axis(["Family", "Careflow", "Cases"], axis=1))
    show_notes(result.notes)


def grid(
    supports: Annotated[str, typer.Option(help="A range or a list, such as 1-10 or 5,10,50.")] = "1-10",
    lengths: Annotated[str, typer.Option(help="A range or a list.")] = "3-10",
    study: StudyFile = None,
    as_json: AsJson = False,
) -> None:
    """Try many values of min_support and max_length, and suggest a pair."""
    with opened(study) as workspace:
        result = workspace.grid(_numbers(supports), _numbers(lengths))
    show(result, as_json)


def lines(
    most: Annotated[int, typer.Option(min=1, help="How many lines to show.")] = 5,
    study: StudyFile = None,
    as_json: AsJson = False,
) -> None:
    """Count the cohort's steps by line of therapy."""
    with opened(study) as workspace:
        result = workspace.lines(most)
    show(result, as_json)


def _numbers(text: str) -> range | list[int]:
    if ends := re.fullmatch(r"(\d{1,9})-(\d{1,9})", text):
        return range(int(ends[1]), int(ends[2]) + 1)
    if not re.fullmatch(r"\d{1,9}(, ?\d{1,9})*", text):
        raise StudyError(f'"{text}" is neither a range, such as 1-10, nor a list, such as 5,10,50.')
    return [int(number) for number in text.split(",")]


def _tree(result: Careflows, biomarker: str, clinical: pd.DataFrame | None) -> Iterator[str]:
    from careflow.analytics.careflows.tree import step_name
    from careflow.app.words import node_facts

    nodes = result.nodes if clinical is None else result.nodes.join(clinical)
    last_child = dict(zip(nodes["parent"], nodes.index, strict=True))
    number = {node: rank for rank, node in enumerate(result.careflows["node"], 1)}
    yield f"{result.cases:,} cases"
    indents = [""]
    for index, node in list(enumerate(nodes.to_dict("records")))[1:]:
        last = last_child[node["parent"]] == index
        indents.append(indents[node["parent"]] + ("   " if last else "│  "))
        facts = ", ".join(node_facts(node, biomarker))
        mark = f"  <- careflow {number[index]}" if index in number else ""
        branch = indents[node["parent"]] + ("└─" if last else "├─")
        yield f"{branch} {printable(step_name(node['step']))}  {node['cases']:,}" + f"  ({facts})" * bool(facts) + mark
    yield (
        f"\n{len(number):,} careflows hold {result.cases - result.other:,} cases; {result.other:,} are Other. "
        f"Support {result.settings.support(result.cases):,}, length {result.settings.max_length}. Times are medians.\n"
    )
