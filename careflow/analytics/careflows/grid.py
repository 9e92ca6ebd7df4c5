"""The search for min_support and max_length: every cell from one count at the loosest."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from careflow.analytics.careflows.tree import grow, walk
from careflow.analytics.cohort import Cohort
from careflow.result import Result, records

INDICATORS = {
    "careflows": "Careflows",
    "cases_per_careflow": "Cases per careflow",
    "missed_events": "Missed events per case",
    "true_match_rate": "True match rate",
}


@dataclass(frozen=True, eq=False)
class Grid(Result):
    """cells: `min_support`, `max_length`, the four INDICATORS and `missed_median`."""

    cells: pd.DataFrame = field(repr=False)
    attrition: pd.DataFrame = field(repr=False)
    notes: tuple[str, ...] = ()

    @property
    def suggested(self) -> dict[str, int] | None:
        """The cell nearest to the best of all four indicators, each scaled to its range over the grid.

        The two counts go by their logarithm. Only cells that find two or more careflows compete.
        """
        cells = self.cells[self.cells["careflows"] > 1]
        if cells.empty:
            return None
        costs = pd.concat(
            [
                np.log(cells["careflows"]),
                -np.log(cells["cases_per_careflow"]),
                cells["missed_events"],
                -cells["true_match_rate"],
            ],
            axis=1,
        )
        distance = (((costs - costs.min()) / (costs.max() - costs.min())).fillna(0) ** 2).sum(axis=1)
        return {name: int(cells.loc[distance.idxmin(), name]) for name in ("min_support", "max_length")}

    def tables(self) -> dict[str, pd.DataFrame]:
        title = "Grid search"
        if self.suggested:
            title += ": min_support {min_support} and max_length {max_length} are suggested".format(**self.suggested)
        return {title: self.cells[["min_support", "max_length", *INDICATORS]].round(3).rename(columns=INDICATORS)}

    def to_json(self) -> dict[str, Any]:
        return {
            "cells": records(self.cells),
            "suggested": self.suggested,
            "attrition": records(self.attrition),
            "notes": list(self.notes),
        }


def search(prefixes: list[dict[str, Any]], cohort: Cohort, supports: Sequence[int], lengths: Sequence[int]) -> Grid:
    """prefixes: those frequent at the least support and the greatest length, without parallel steps."""
    nodes = grow(prefixes, len(cohort.cases), min(supports), max(lengths))
    cases, length = nodes["cases"].to_numpy(), nodes["length"].to_numpy()
    largest_child = np.zeros(len(nodes), "int64")
    np.maximum.at(largest_child, nodes["parent"].to_numpy()[1:], cases[1:])
    along = [np.where(stride.node >= 0, cases[stride.node], 0) for stride in walk(cohort, nodes)]
    weights = cohort.pathways["cases"].to_numpy()

    cells = []
    for support in supports:
        frequent = sum(counts >= support for counts in along)  # each pathway's longest frequent prefix
        for limit in lengths:
            leaves = cases[
                (cases >= support) & (length > 0) & (length <= limit) & ((length == limit) | (largest_child < support))
            ]
            missing = np.bincount(cohort.lengths - np.minimum(frequent, limit), weights, 1)  # cases by events missed
            cells.append((support, limit, len(leaves), leaves.mean() if len(leaves) else np.nan, *_missed(missing)))
    return Grid(
        pd.DataFrame(cells, columns=["min_support", "max_length", *INDICATORS, "missed_median"]),
        cohort.attrition,
        cohort.notes,
    )


def _missed(cases: np.ndarray) -> tuple[float, float, float]:
    """The mean, the share with none and the median, from the number of cases that miss 0, 1, 2... events."""
    total = cases.sum()
    if not total:
        return np.nan, np.nan, np.nan
    middle = np.cumsum(cases).searchsorted([(total + 1) // 2, total // 2 + 1])
    return cases @ np.arange(len(cases)) / total, cases[0] / total, middle.mean()
