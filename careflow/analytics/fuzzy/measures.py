"""What a set of aggregates is worth in each subgroup: class probabilities, coverage and discrimination."""

from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial.distance import pdist

from careflow.analytics.fuzzy.hierarchy import NOISE, Hierarchy
from careflow.frames import starts_run

ALL = "All cases"
GOOD_COVERAGE = 0.94  # the least that the paper accepts
READABLE = 12  # aggregates in one model
_COMPARABLE = 500  # discrimination looks at every pair of aggregates, so it is left out for more


@dataclass(frozen=True)
class Subgroup:
    """windows: the rows of its windows. case, item: theirs, with its cases numbered from 0.
    counts, vectors: for each item, its windows here and its window event.
    """

    windows: np.ndarray
    case: np.ndarray
    item: np.ndarray
    counts: np.ndarray
    vectors: sparse.csr_array

    @classmethod
    def of(cls, hierarchy: Hierarchy, case: np.ndarray, members: np.ndarray) -> Subgroup:
        """`case` is each window's; `members` is a mask of cases."""
        windows = np.flatnonzero(members[case])
        item = hierarchy.item[windows]
        counts = np.bincount(item, minlength=len(hierarchy.counts))
        return cls(windows, np.cumsum(starts_run(case[windows])) - 1, item, counts, hierarchy.vectors)

    @property
    def cases(self) -> int:
        """Those with any window."""
        return int(self.case[-1]) + 1 if len(self.case) else 0

    def probabilities(self, aggregate: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The aggregates that occur here, and the mean of each one's window events. `aggregate` is each item's."""
        items = np.flatnonzero((aggregate != NOISE) & (self.counts > 0))
        shape = (aggregate.max() + 1, len(aggregate))
        members = sparse.csr_array((self.counts[items].astype(float), (aggregate[items], items)), shape=shape)
        occurrences = members.sum(axis=1)
        present = np.flatnonzero(occurrences)
        return present, (members @ self.vectors)[present].toarray() / occurrences[present, None]

    def score(self, aggregate: np.ndarray) -> dict[str, float]:
        present, probabilities = self.probabilities(aggregate)
        losing = np.count_nonzero(np.bincount(self.case[aggregate[self.item] == NOISE]))
        return {
            "aggregates": len(present),
            "coverage": 1 - losing / self.cases if self.cases else np.nan,
            "discrimination": discrimination(probabilities),
            "explained": self._explained(np.bincount(aggregate + 1, self.counts)[present + 1], probabilities),
        }

    @cached_property
    def _spread(self) -> tuple[np.ndarray, float]:
        """The mean window event, and the sum of squared distances from it."""
        mean = self.counts @ self.vectors / max(len(self.windows), 1)
        return mean, self.counts @ self.vectors.power(2).sum(axis=1) - len(self.windows) * mean @ mean

    def _explained(self, occurrences: np.ndarray, probabilities: np.ndarray) -> float:
        """The share of the variance of window events that lies between aggregates."""
        mean, total = self._spread
        return float(occurrences @ ((probabilities - mean) ** 2).sum(axis=1) / total) if total > 1e-6 else np.nan


def discrimination(probabilities: np.ndarray) -> float:
    """The mean, over pairs of aggregates, of the greatest difference in a class's probability."""
    return float(pdist(probabilities, "chebyshev").mean()) if 1 < len(probabilities) <= _COMPARABLE else np.nan


def cuts_to_try(hierarchy: Hierarchy) -> list[float]:
    """From 0 to where one cluster is left: in tenths, or in larger steps for a tall tree."""
    tenths = int(np.ceil(10 * hierarchy.tree[:, 2].max(initial=0)))
    step = 1 + tenths // 40
    return [tenth / 10 for tenth in range(0, tenths + step, step)]


def suggest(table: pd.DataFrame, setting: str) -> float:
    """The middle of the longest run of a setting over which the number of aggregates stands still.

    Coverage and discrimination are both high when one aggregate swallows nearly all windows, so a row competes only
    if it explains at least half as much as the best. It must then have a choice of aggregates, good coverage and a
    readable model; each of those demands is eased to what the best row offers if no row meets it.
    """
    rows = table[table["group"] == ALL].reset_index(drop=True)
    rows = rows[~(rows["explained"] < rows["explained"].max() / 2)]
    rows = rows[rows["aggregates"] >= min(2, rows["aggregates"].max())]
    rows = rows[rows["coverage"] >= min(GOOD_COVERAGE, rows["coverage"].max())]
    rows = rows[rows["aggregates"] <= max(READABLE, rows["aggregates"].min())]
    stretches = zip(rows["aggregates"], rows.index - np.arange(len(rows)), rows[setting], strict=True)
    longest = max((list(run) for _, run in groupby(stretches, lambda row: row[:2])), key=len)
    return float(longest[len(longest) // 2][2])
