"""Edit a study file as text, so that its comments and all that an edit does not name stay as they are."""

import re
import tomllib
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd
import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import Array, InlineTable

from careflow.analytics import selection, window
from careflow.analytics.checks import check_names
from careflow.analytics.classification import Classification
from careflow.analytics.timelines import Timelines
from careflow.errors import InputError, StudyError
from careflow.loader.export import write_table
from careflow.loader.tables import SUFFIXES
from careflow.study import Study
from careflow.workspace import files
from careflow.workspace.facts import read_classification

_STRING_OR_COMMENT = re.compile(r'(?s:"{3}.*?"{3}|\'{3}.*?\'{3})|"(?:\\.|[^"\\])*"|\'[^\']*\'|#.*')
type Key = tuple[str, ...]
"""The tables that lead to a setting, and its name."""


@dataclass(frozen=True)
class Draft:
    """A study file while it is edited. `saved` is what the file held at the start, or None if there was none."""

    file: Path
    saved: str | None
    text: str

    @classmethod
    def of(cls, file: Path) -> Draft:
        saved = _read(file)
        return cls(file, saved, saved or "")

    @property
    def settings(self) -> dict[str, Any]:
        try:
            return tomllib.loads(self.text)
        except tomllib.TOMLDecodeError as error:
            raise StudyError(f"{self.file.name} is not valid TOML: {error}.") from None

    @property
    def study(self) -> Study:
        return Study.parse(self.settings, "The study")

    def get(self, key: Key, default: Any = None) -> Any:
        found: Any = self.settings
        for name in key[:-1]:
            found = found.get(name, {})
        return found.get(key[-1], default)

    def set(self, key: Key, value: Any) -> Draft:
        """None takes the setting out."""
        if self.get(key) == value:
            return self
        if value is None:
            return self._edited(key, lambda table: table.pop(key[-1]))
        return self._edited(key, lambda table: table.update({key[-1]: _fitted(value, table)}))

    def add(self, key: Key, entry: Mapping[str, Any]) -> Draft:
        """Append to a list of tables, such as the cohort's rules."""
        if not self.get(key):
            return self.set(key, None).set(key, [dict(entry)])
        return self._edited(key, lambda table: table[key[-1]].append(_fitted(dict(entry), table[key[-1]])))

    def remove(self, key: Key, position: int) -> Draft:
        return self._edited(key, lambda table: table[key[-1]].pop(position))

    def _edited(self, key: Key, change: Callable[[Any], object]) -> Draft:
        """tomlkit garbles some rare layouts. The file is then laid out afresh, with its comments at the top."""
        wanted, document = self.settings, tomlkit.parse(self.text)
        change(_table(wanted, key[:-1]))
        with suppress(ValueError, TOMLKitError):
            change(_table(document, key[:-1]))
            if tomllib.loads(text := tomlkit.dumps(document)) == wanted:
                return replace(self, text=text)
        comments = [found for found in _STRING_OR_COMMENT.findall(self.text) if found.startswith("#")]
        return replace(self, text="\n".join([*comments, tomlkit.dumps(wanted)]))

    def named(self, name: str) -> Draft:
        """The same text, as a new study beside this one."""
        file = self.file.with_name(f"{files.checked(name.strip().removesuffix('.toml'))}.toml")
        if file.exists() or file.name.lower() == "pyproject.toml":
            raise StudyError(f"The name {file.name} is taken. Choose another.")
        return Draft(file, None, self.text)

    def save(self) -> None:
        self.study  # noqa: B018 - what the command would refuse is not written
        if _read(self.file) not in (self.saved, self.text):
            raise StudyError(
                f"{self.file.name} has been changed elsewhere meanwhile, and was left alone. "
                "Save under another name, or discard these changes to see those."
            )
        files.write(self.file, self.text.encode())


def _read(file: Path) -> str | None:
    try:
        return file.read_text(encoding="utf-8-sig") if file.is_file() else None
    except UnicodeDecodeError:
        raise StudyError(f"{file.name} is not UTF-8 text. Save it as UTF-8.") from None


def _table(table: Any, key: Key) -> Any:
    for name in key:
        if name not in table:
            table[name] = _fitted({}, table)
        table = table[name]
    return table


def _fitted(value: Any, table: Any) -> Any:
    """An inline table or list can hold only inline ones."""
    if not (isinstance(table, InlineTable | Array) and isinstance(value, dict)):
        return value
    inline = tomlkit.inline_table()
    inline.update(value)
    return inline


def studies(folder: Path) -> list[str]:
    """The folder's study files, with study.toml first."""
    names = [path.name for path in folder.glob("*.toml") if path.name != "pyproject.toml" and path.name[0] != "."]
    return sorted(names, key=lambda name: (name != "study.toml", name))


def classification(draft: Draft) -> Classification | None:
    if not (name := draft.get(("pathway", "classification"))):
        return None
    return read_classification(draft.file.parent / name)


def tables(draft: Draft) -> list[str]:
    """The files beside the study that could be its classification."""
    found = (path for path in draft.file.parent.iterdir() if path.suffix.lower() in SUFFIXES)
    return sorted(path.name for path in found if not path.name.endswith(".rejects.csv"))


def keep_table(draft: Draft, name: str, table: bytes | pd.DataFrame) -> Draft:
    """Put a classification beside the study, under a name that is free, and use it."""
    wanted = path = draft.file.with_name(files.tamed(name))
    if wanted.suffix.lower() not in SUFFIXES:
        raise InputError(f"A classification is a table: one of {', '.join(SUFFIXES)}.")
    number = 1
    while path.exists():
        path = wanted.with_stem(f"{wanted.stem} {(number := number + 1)}")
    if isinstance(table, bytes):
        files.write(path, table)
    else:
        write_table(table, path)
    using = draft.set(("pathway", "classification"), path.name)
    try:
        found = classification(using)
    except InputError, StudyError:
        path.unlink()
        raise
    return using.set(("pathway", "level"), found.levels[0] if found and found.levels else None)


def trial(draft: Draft, timelines: Timelines) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """The attrition that the draft would give, and notes on the names in it. Nothing is stored."""
    study, timelines = draft.study, replace(timelines, classification=classification(draft))
    notes = check_names(study, timelines.events["activity"].cat.categories.tolist(), timelines.classification)
    for name in filter(None, [study.pathway.stratify, *study.compare.covariates]):
        timelines.attribute(name)
    excluded = selection.exclusions(timelines, window.windows(timelines, study.pathway), study)
    return selection.attrition(excluded, study), notes
