"""What a load did, or would do."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from careflow.result import Result


@dataclass(frozen=True, eq=False)
class Load(Result):
    """record: what the dataset keeps of the load. rejects: the faults of the rows that were left out."""

    dataset: str
    record: dict[str, Any]
    rejects: pd.DataFrame = field(repr=False)
    dry_run: bool = False
    notes: tuple[str, ...] = ()

    def tables(self) -> dict[str, pd.DataFrame]:
        kinds = ("new", "changed", "unchanged", "removed")
        counts = [
            (what.title(), *(self.record.get(f"{kind}_{what}", 0) for kind in kinds)) for what in ("cases", "events")
        ]
        title = f'Dry run on "{self.dataset}": nothing was written' if self.dry_run else f'Loaded into "{self.dataset}"'
        tables = {title: pd.DataFrame(counts, columns=["", *map(str.title, kinds)])}
        ties = f"events at the same instant as another of their case ({self.record['tied_share']:.1%})"
        found = {ties: self.record["tied_events"], "bad rows left out": self.record["rejected"]} | self.record[
            "oddities"
        ]
        if rows := [(count, what) for what, count in found.items() if count]:
            tables["Worth a look"] = pd.DataFrame(rows, columns=["Count", "What"])
        return tables

    def to_json(self) -> dict[str, Any]:
        return {"dataset": self.dataset, "dry_run": self.dry_run, **self.record, "notes": list(self.notes)}
