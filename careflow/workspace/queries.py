"""Ad-hoc Cypher, with what the user must know about the state of the graph."""

import json
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from importlib.resources import files as package
from typing import Any

from careflow.cypher import adhoc, store
from careflow.errors import QueryError
from careflow.workspace import Workspace, files

_DERIVED = re.compile(r":[\s`]*(Pathway|Group\w*|Prefix|Aggregate|FOLLOWS|IN_GROUP|THEN|HAD|HAS_PATHWAY)\b")

_DEFAULT = re.compile(r"^// \$(\w+) = (.*)\n?", re.MULTILINE)
_QUOTED = re.compile(r"""//.*|/\*(?s:.*?)\*/|'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|`[^`]*`""")
FROM_PATHWAYS = ("careflows", "families", "largest_family", "clusters")


@dataclass(frozen=True)
class Query:
    """A query's text. Its first comment is its title, and a line such as `// $days = 30` gives a default."""

    text: str

    @property
    def title(self) -> str:
        return self.text.partition("\n")[0].removeprefix("//").strip()

    @property
    def defaults(self) -> dict[str, Any]:
        return {name: value_of(value.strip()) for name, value in _DEFAULT.findall(self.text)}

    @property
    def parameters(self) -> list[str]:
        """Those that the user must give."""
        names = dict.fromkeys(re.findall(r"\$(\w+)", _QUOTED.sub("", self.text)))
        return [name for name in names if name not in ("dataset", "study")]

    @property
    def groups(self) -> bool:
        """Whether it looks like a grouping."""
        return bool(re.search(r"\bAS\s+`?group\b", self.text, re.IGNORECASE))

    def given(self, values: dict[str, Any]) -> str:
        """The text with these values as its defaults, below its opening comments."""
        head, body = re.fullmatch(r"((?://.*\n)*)((?s:.*))", _DEFAULT.sub("", self.text)).groups()  # type: ignore[union-attr]
        lines = (f"// ${name} = {json.dumps(value, ensure_ascii=False)}\n" for name, value in values.items())
        return head + "".join(lines) + body


def value_of(written: str) -> Any:
    """A parameter as it is typed: JSON, or else text."""
    try:
        return json.loads(written, parse_constant=str)
    except ValueError:
        return written


def examples() -> dict[str, Query]:
    """The questions that ship with careflow, by name."""
    return _named(sorted((package("careflow.cypher") / "examples").iterdir(), key=lambda file: file.name))


def library(workspace: Workspace) -> dict[str, Query]:
    """The queries that are saved in the workspace, by name."""
    return _named(sorted((workspace.folder / "queries").glob("*.cypher")))


def _named(found: Iterable[Any]) -> dict[str, Query]:
    return {
        file.name.removesuffix(".cypher"): Query(file.read_bytes().decode("utf-8-sig", "replace")) for file in found
    }


def save(workspace: Workspace, name: str, text: str, *, overwrite: bool = False) -> str:
    """Keep a query as queries/NAME.cypher, and give the name that it goes by."""
    name = files.checked(name.strip().removesuffix(".cypher"))
    path = workspace.folder / "queries" / f"{name}.cypher"
    loaded = store.datasets(workspace.database).get(workspace.study.dataset)
    if name.lower() in {taken.lower() for taken in (*FROM_PATHWAYS, *(loaded.types if loaded else ()))}:
        raise QueryError(f'"{name}" already names a grouping or an attribute. Choose another name.')
    if path.exists() and not overwrite and saved(workspace, name) != text:
        raise QueryError(f'Another query is saved as "{name}". Choose another name, or replace that one.')
    files.write(path, text.encode())
    return name


def saved(workspace: Workspace, name: str) -> str | None:
    """The text of a .cypher file, or of the query that is saved in queries/ under this name."""
    if len(name) > 200 or "\n" in name:
        return None
    path = workspace.folder / (name if name.endswith(".cypher") else f"queries/{name}.cypher")
    return path.read_text(encoding="utf-8-sig") if os.path.isfile(path) else None  # noqa: PTH113 - any text is no error


def ask(
    workspace: Workspace, text: str, parameters: dict[str, Any], max_rows: int, truncate: bool, timeout: float
) -> adhoc.Answer:
    """A query keeps no load out. But one that meets a load of its dataset is run after it, and sees it whole."""
    database, dataset = workspace.database, workspace.study.dataset
    text = saved(workspace, text) or examples().get(text, Query(text)).text
    given = {"dataset": dataset, "study": workspace.name} | Query(text).defaults | parameters

    def attempt(datasets: dict[str, store.Dataset]) -> adhoc.Answer:
        notes = _prepare(workspace, text, datasets)
        return replace(adhoc.ask(database, text, given, max_rows, timeout), notes=notes)

    with database.connected():
        before = store.datasets(database)
        answer = None if dataset in before and before[dataset].unfinished else attempt(before)
        if answer is None or store.datasets(database).get(dataset) != before.get(dataset):
            with database.locked(dataset):
                answer = attempt(store.datasets(database))
    if answer.truncated and not truncate:
        raise QueryError(f"The query gives more than {max_rows:,} rows. Add a LIMIT, or raise --max-rows.")
    return answer


def _prepare(workspace: Workspace, text: str, datasets: dict[str, store.Dataset]) -> tuple[str, ...]:
    """Bring the study up to date if the query reads its results, and say what else in the graph is not."""
    notes = [
        f'Dataset "{name}" is incomplete: a change to it is under way, or was cut short.'
        for name, dataset in datasets.items()
        if dataset.unfinished
    ]
    if _DERIVED.search(text):
        if workspace.study.dataset in datasets:
            with workspace.locked():
                pass
        stale = workspace.database.read("stale_studies")
        notes += [f'The results of study "{row["name"]}" are out of date.' for row in stale]
    return tuple(notes)
