"""Whether a study's results are those of today's facts and settings, and what is remembered while they are."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from hashlib import blake2b
from typing import TYPE_CHECKING, Any

from careflow.cypher import store
from careflow.errors import DatabaseError
from careflow.study.section import Section

if TYPE_CHECKING:
    from careflow.analytics.classification import Classification
    from careflow.workspace import Workspace


_RULES = "1"  # change it when the same settings would give other pathways


class Current:
    """dataset: its record, as of the last time that the lock was taken."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._database, self._study = workspace, workspace.database, workspace.study
        self._memory: dict[str, tuple[Any, Any]] = {}
        self._turn = threading.RLock()  # holds even when a restart of the server has taken the dataset's lock away
        self._inside = False  # the lock's holder has checked that all is current
        self._stamp = ""
        self.dataset = store.Dataset(self._study.dataset)

    @contextmanager
    def locked(self) -> Iterator[str]:
        if not self._database.holds_lock:
            self._require(store.datasets(self._database))
        with self._database.locked(self._study.dataset), self._turn:
            if self._inside:
                yield self._stamp
                return
            self.dataset = self._require(store.datasets(self._database))
            if self.dataset.unfinished:
                raise self.dataset.unfinished_error()
            recipe = self._recipe()
            self._stamp, self._inside = f"{self.dataset.stamp} {recipe}", True
            try:
                self._refresh(recipe)
                yield self._stamp
            finally:
                self._inside = False

    def remembered[T](self, name: str, compute: Callable[[], T], also: object = None) -> T:
        """Compute under the lock, and again only when the stamp or `also` has changed."""
        with self.locked() as stamp:
            return self._cached(name, (stamp, also), compute)

    def kept_settings[S: Section](self, grouping: str, key: str, own: S) -> S:
        """The settings that a grouping stores under `key`, unless its `study` table is no longer the study's own."""
        with self.locked():
            kept = self._workspace.stored.groupings().get(grouping)
        return own.parse(kept[key]) if kept and own.parse(kept["study"]) == own else own

    def classification(self) -> Classification | None:
        if not self._study.pathway.classification:
            return None
        from careflow.workspace.facts import read_classification

        path = self._workspace.file.parent / self._study.pathway.classification
        saved = path.is_file() and (path.stat().st_mtime_ns, path.stat().st_size)
        return self._cached("classification", saved, lambda: read_classification(path))

    def _cached[T](self, name: str, key: object, compute: Callable[[], T]) -> T:
        if name not in self._memory or self._memory[name][0] != key:
            self._memory.pop(name, None)
            self._memory[name] = (key, compute())
        return self._memory[name][1]

    def _require(self, datasets: dict[str, store.Dataset]) -> store.Dataset:
        if self._study.dataset not in datasets:
            others = f" The database has: {', '.join(sorted(datasets))}." if datasets else ""
            raise DatabaseError(
                f'Dataset "{self._study.dataset}" is not loaded. Run `careflow load FILE` first.{others}'
            )
        return datasets[self._study.dataset]

    def _recipe(self) -> str:
        """A digest of all that decides the pathways, apart from the data."""
        study, classification = self._study, self.classification()
        parts = [_RULES, *(rules.model_dump_json(exclude_defaults=True) for rules in (study.cohort, study.pathway))]
        parts += [classification.digest] if classification else []
        parts += [study.fuzzy.model_dump_json(exclude_defaults=True)] if study.pathway.aggregates else []
        return blake2b(json.dumps(parts).encode(), digest_size=12).hexdigest()

    def _refresh(self, recipe: str) -> None:
        workspace, folder = self._workspace, self._workspace.file.parent
        was = store.studies(self._database, self.dataset.name).get(workspace.name, {})
        inside = folder.is_relative_to(workspace.folder)
        settings = {
            "study": self._study.model_dump(mode="json", exclude_unset=True, exclude={"source", "sources"}),
            "folder": folder.relative_to(workspace.folder).as_posix() if inside else str(folder),
        }
        if not (was.get("stamp") == self.dataset.stamp and was["recipe"] == recipe and was["settings"] == settings):
            workspace.derived.refresh(settings, recipe, record_moves=was.get("recipe") == recipe)
