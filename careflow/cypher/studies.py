"""What a study keeps in the graph: its pathways, its groupings and its history."""

import io
import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from careflow.cypher.chains import batches
from careflow.cypher.database import Database, Rows
from careflow.progress import Progress


@dataclass(frozen=True)
class StoredStudy:
    """One study's part of the graph. Write to it only while the dataset is locked."""

    database: Database
    dataset: str
    name: str

    def read(self, query: str, /, **parameters: Any) -> Rows:
        """Run a .cypher file with $dataset and $study filled in."""
        return self.database.read(query, **self._key, **parameters)

    def write(self, query: str, /, **parameters: Any) -> Rows:
        return self.database.write(query, **self._key, **parameters)

    def mark(self, settings: dict[str, Any], stamp: str, recipe: str) -> None:
        """Record the settings, and which data (`stamp`) and pathway rules (`recipe`) all its results are for."""
        self.write("save_study", settings=json.dumps(settings), stamp=stamp, recipe=recipe)

    def follow(self, cases: pd.DataFrame, pathways: pd.DataFrame, progress: Progress) -> None:
        """Link each `case` to the pathway with its `key`, or to none where that is missing."""
        if self.read("has_pathways")[0]["any"]:
            for start in range(0, len(cases), 20_000):
                part = cases[start : start + 20_000]
                keys = part["key"].astype(object).where(part["key"].notna(), None)
                self.write("unlink_cases", ids=part["case"].tolist(), keys=keys.tolist())
        members = cases.dropna(subset="key").sort_values("key")
        pathways = pathways.sort_values("key", ignore_index=True)
        ids = np.split(members["case"].to_numpy(), np.cumsum(pathways["cases"].to_numpy())[:-1])
        rows = [
            {"key": key, "stratum": stratum, "steps": list(steps), "ids": own[start : start + 20_000].tolist()}
            for key, stratum, steps, own in zip(
                *(pathways[c].tolist() for c in ("key", "stratum", "steps")), ids, strict=False
            )
            for start in range(0, len(own), 20_000)
        ]
        for part in batches(np.array([len(row["ids"]) + len(row["steps"]) // 4 for row in rows], "int64"), 20_000):
            progress("Storing pathways", part.start, len(rows))
            self.write("link_cases", pathways=rows[part])
        progress("Storing pathways", len(rows), len(rows))
        self.write("drop_empty_pathways")

    def prefixes(self, min_support: int, max_length: int, min_share: float | None) -> Rows:
        """The frequent prefixes, with parallel steps if `min_share` is given."""
        if min_share is None and max_length > 32:
            min_share = 1  # nothing merges, but that query leaves out rare prefixes as it goes, which long ones need
        query = "prefixes" if min_share is None else "parallel_prefixes"
        given = {"min_support": min_support, "max_length": max_length, "min_share": min_share}
        return self.database.read_many(query, ("prefix", "cases", "ended"), **self._key, **given)

    def groupings(self) -> dict[str, dict[str, Any]]:
        """The settings that each stored grouping was saved with."""
        return {row["name"]: json.loads(row["settings"]) for row in self.read("groupings")}

    def groups(self, grouping: str) -> pd.Series:
        """Each linked pathway's group name, by the pathway's key. The categories keep the groups' order."""
        rows = self.read("read_groups", grouping=grouping)
        codes = np.repeat(np.arange(len(rows)), [len(row["keys"]) for row in rows])
        keys = pd.Index([key for row in rows for key in row["keys"]], dtype="int64")
        return pd.Series(pd.Categorical.from_codes(codes, [row["name"] for row in rows]), keys)

    def save_groups(
        self,
        grouping: str,
        settings: dict[str, Any],
        members: pd.Series,
        groups: list[dict[str, Any]],
        prefixes: Rows | None = None,
    ) -> None:
        """Replace a grouping in one transaction, writing only the links that differ.

        members: group names by pathway key. groups: each group's properties, `name` among them, in order.
        """
        before = self.groups(grouping).astype(object).reindex(members.index)
        moved = members.astype(object)[before.ne(members.astype(object))]
        key = self._key | {"grouping": grouping}
        ranked = [group | {"rank": rank} for rank, group in enumerate(groups, 1)]
        links = {name: keys.tolist() for name, keys in moved.groupby(moved).groups.items()}
        self.database.write_together(
            ("save_grouping", key | {"settings": json.dumps(settings), "groups": ranked}),
            ("link_pathways", key | {"links": links}),
            ("save_prefixes", key | {"prefixes": prefixes or []}),
        )

    def record_groups(self, ids: list[str], load: int) -> None:
        """Keep the groups that these cases are in before a load moves them, as the table "before load N".

        Mining again can move untouched cases too, so all pathways' groups are kept as "pathways before load N".
        """
        name = f"before load {load}"
        if ids and self.groupings() and name not in self.kept_names():
            [found] = self.read("groups_of_cases", ids=ids)
            groups = pd.DataFrame(found, dtype=object)
            self.keep(name, pd.DataFrame({"case": ids}).merge(groups, how="left", on="case"))
            linked = [
                self.groups(grouping)
                .astype(object)
                .rename_axis("key")
                .reset_index(name="group")
                .assign(grouping=grouping)
                for grouping in self.groupings()
            ]
            self.keep(f"pathways {name}", pd.concat(linked))

    def drop_groups(self, grouping: str) -> None:
        self.write("drop_grouping", grouping=grouping)

    def keep(self, name: str, table: pd.DataFrame) -> None:
        """Store a table as history. `forget` drops its rows by a `case`, `patient` or pathway `key` column."""
        self.write("keep_table", name=name, data=table.to_parquet(index=False, compression="zstd"))

    def kept(self, name: str) -> pd.DataFrame | None:
        rows = self.read("read_table", name=name)
        return pd.read_parquet(io.BytesIO(rows[0]["data"])) if rows else None

    def kept_names(self) -> list[str]:
        return [row["name"] for row in self.read("table_names")]

    @property
    def _key(self) -> dict[str, str]:
        return {"dataset": self.dataset, "study": self.name}
