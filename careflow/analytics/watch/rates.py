"""Rates that cases still open do not distort, with their intervals and control limits.

Bad endings come early, so among recent cases the ones with a result are a biased sample. Older cases show what
share of events has come by each age. A recent period's count is set against the share that it can have shown so far.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from careflow.analytics.outcomes.risk import wilson

DROPPED, WITHOUT, OPEN, WITH = range(4)  # how a case stands: no result ever, no event, not known yet, the event
TAIL = 0.00135  # beyond each control limit, as beyond three standard deviations
LEAST_SEEN = 0.2  # the share of its events that a period must have had time to show
LEAST_BASELINE = 30  # cases in earlier periods, before limits are drawn
RATE = ["cases", "open", "events", "rate", "low", "high"]
LIMITS = ["expected", "lower_limit", "upper_limit", "signal"]


@dataclass(frozen=True)
class Course:
    """How each case stands, the age at which it got there, and the age that the extract lets it have."""

    state: np.ndarray
    age: np.ndarray
    reach: np.ndarray

    def take(self, rows: np.ndarray) -> Course:
        return Course(self.state[rows], self.age[rows], self.reach[rows])

    def share(self, among: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Ages from 0, and the share of the cases old enough that got to one of some states by each."""
        ages = np.sort(np.clip(self.age, 0, np.maximum(self.reach, 0))[among])
        old_enough = len(self.reach) - np.sort(np.maximum(self.reach, 0)).searchsorted(ages)
        return np.append(-np.inf, ages), np.append(0, np.cumsum(1 / old_enough))

    def settled_by(self) -> float:
        """The age by which 99% of the cases that end have ended, or infinity if most have not been seen to end."""
        ages, shares = self.share(self.state != OPEN)
        return float(ages[shares.searchsorted(0.99 * shares[-1])]) if shares[-1] >= 0.5 else np.inf

    def weights(self) -> pd.DataFrame:
        """By case: its chance of ever having a result (`counts`), and the share of events `seen` by its age."""

        def reached(among: np.ndarray) -> tuple[np.ndarray, float]:
            ages, shares = self.share(among)
            return shares[ages.searchsorted(self.reach, "right") - 1], shares[-1]

        waiting = self.state == OPEN
        (events, all_events), (ended, all_ended) = reached(self.state == WITH), reached(~waiting)
        known, all_known = reached(~waiting & (self.state != DROPPED))
        chance = (all_known - known) / np.maximum(max(all_ended, 1) - ended, 1e-12)
        seen = events / all_events if all_events else known / all_known if all_known else known
        columns = {
            "cases": self.state != DROPPED,
            "open": waiting,
            "events": self.state == WITH,
            "counts": np.where(waiting, chance, self.state != DROPPED),
            "seen": seen * (all_ended >= 0.5),
            "all": 1,
        }
        return pd.DataFrame(columns)


def rates(weights: pd.DataFrame, keys: list[pd.Series]) -> pd.DataFrame:
    """RATE for each combination of the keys. With no open case it is events over cases."""
    cells = weights.groupby(keys, observed=True).sum()
    cells["seen"] /= cells.pop("all")
    cells.loc[cells["open"] == 0, "seen"] = cells["seen"].where(cells["seen"] == 0, 1)
    return estimated(cells.reset_index())


def estimated(cells: pd.DataFrame) -> pd.DataFrame:
    """Add the rate and its 95% interval to cells of `events`, `counts` and `seen`."""
    usable = (cells["seen"] >= LEAST_SEEN) & (cells["counts"] > 0)
    found = [
        (events / counts, *wilson(events, counts)) if ok else (np.nan,) * 3
        for events, counts, ok in zip(cells["events"], cells["counts"], usable, strict=True)
    ]
    scaled = np.minimum(np.reshape(found, (-1, 3)) / cells[["seen"]].where(usable).to_numpy(float), 1)
    return cells.assign(rate=scaled[:, 0], low=scaled[:, 1], high=scaled[:, 2])


def with_limits(cells: pd.DataFrame, series: list[str]) -> pd.DataFrame:
    """Add LIMITS to cells in order of period: what all earlier periods of the series lead one to expect."""
    own = pd.DataFrame({"events": cells["events"], "exposed": cells["counts"] * cells["seen"]}).astype(float)
    earlier = own.groupby([cells[name] for name in series], observed=True).cumsum() - own
    usable = cells["rate"].notna() & (earlier["exposed"] >= LEAST_BASELINE)
    expected = np.minimum(earlier["events"] / earlier["exposed"], 1).where(usable)
    bounds = np.full((len(cells), 2), np.nan)
    columns = [column.to_numpy() for column in (cells["counts"], cells["seen"], expected, earlier["exposed"])]
    for row in np.flatnonzero(usable):
        bounds[row] = _count_limits(*(column[row] for column in columns))
    signal = np.select([own["events"] < bounds[:, 0], own["events"] > bounds[:, 1]], ["low", "high"], "")
    lower, upper = (np.minimum(bound / own["exposed"], 1) for bound in bounds.T)
    return cells.assign(expected=expected, lower_limit=lower, upper_limit=upper, signal=signal.astype(object))


def _count_limits(counts: float, seen: float, rate: float, baseline: float) -> tuple[int, int]:
    """The fewest and most events within the limits: beta-binomial, since the earlier rate is itself an estimate."""
    size, a = int(np.ceil(counts - 1e-9)), rate * baseline + 0.5
    b = (baseline + 1) / (seen * counts / size) - a
    k = np.arange(size)
    logs = np.append(0, np.cumsum(np.log((size - k) * (k + a) / ((k + 1) * (size - k - 1 + b)))))
    cumulative = np.cumsum(np.exp(logs - logs.max()))
    low, high = cumulative.searchsorted(np.array([TAIL, 1 - TAIL]) * cumulative[-1])
    return int(low), int(high)
