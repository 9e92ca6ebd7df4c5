"""A study's cases with their pathways: what every method starts from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Cohort:
    """cases: the included cases, indexed by their row in `Timelines.cases`: `case`, `patient`,
        `pathway` (a row of `pathways`), and the window's `start` and `close` (Int64 instants;
        `close` is missing if the window has no end or its closing event has not happened).
    steps: `_case` (an index label of `cases`), `step` (category), `time` and `end` (`time` for a
        point in time); by case, then in pathway order.
    pathways: one row a distinct pathway, numbered from 0 in the order of `stratum` and `steps`:
        `key` (its id in the graph), `stratum` ("" without strata), `steps` (a tuple), `cases`.
    attrition: `rule`, `removed`, `remaining`, from all the dataset's cases down to the cohort.
    notes: what the study names that the data does not have.
    """

    cases: pd.DataFrame
    steps: pd.DataFrame
    pathways: pd.DataFrame
    attrition: pd.DataFrame
    notes: tuple[str, ...] = ()

    @cached_property
    def lengths(self) -> np.ndarray:
        """The number of steps of each pathway."""
        return np.array([len(steps) for steps in self.pathways["steps"]], "int64")

    @cached_property
    def first_steps(self) -> np.ndarray:
        """For each case, the row of `steps` where its own begin."""
        sizes = self.lengths[self.cases["pathway"].to_numpy()]
        return np.cumsum(sizes) - sizes

    def by_case(self, groups: pd.Series) -> pd.Series:
        """Turn one value a pathway into one value a case."""
        return groups.take(self.cases["pathway"].to_numpy()).set_axis(self.cases.index)
