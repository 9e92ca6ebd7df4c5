"""Protect small counts. Every number that is made to be passed on goes through here.

A count up to 7 is hidden, zero included, and any other is rounded to the nearest 5. Shares and crude ratios are
worked out from the rounded counts, so they add nothing to them. The hidden range reaches past 1 to 4 at both ends
because a sum of rounded counts can force a hidden one to an end of its range. docs/report.md has the argument.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from careflow.analytics.outcomes.inference import Z
from careflow.analytics.outcomes.risk import wilson
from careflow.analytics.timelines import Timelines
from careflow.frames import as_text
from careflow.study import Study

MOST_HIDDEN, BASE = 7, 5
LEAST_SUMMARISED = 18  # values, so that five lie beyond each quartile
HIDDEN, WITHHELD = f"≤{MOST_HIDDEN}", "(withheld)"
ESTIMATE = ["estimate", "low", "high"]


@dataclass(frozen=True)
class Disclosure:
    """Each method takes true figures and gives those that may be shown, with NaN for what may not."""

    exact: bool = False

    def counts(self, true: pd.Series) -> pd.Series:
        true = true.astype(float)
        return true if self.exact else (BASE * np.floor(true / BASE + 0.5)).where(true >= MOST_HIDDEN + 0.5)

    def count(self, true: float) -> float:
        return float(self.counts(pd.Series([true])).iloc[0])

    def cells(self, true: pd.Series) -> pd.Series:
        """Counts as a table shows them."""
        return pd.Series([HIDDEN if np.isnan(n) else int(n) for n in self.counts(true)], true.index, object)

    def text(self, true: float) -> str:
        return HIDDEN if np.isnan(count := self.count(true)) else f"{count:,.0f}"

    def listed(self, rows: pd.DataFrame, name: str, size: str = "cases", known: bool = False) -> pd.DataFrame:
        """The rows that may be named, largest first. A hidden count has no row, which would show that it is not 0.

        Where the reader has `known` all along how many rows there are, a small remainder takes the next row with it.
        """
        kept = rows[self.counts(rows[size]) > 0]
        if known and len(kept) and 0 < rows[size].sum() - kept[size].sum() <= MOST_HIDDEN:
            kept = kept.drop(kept[size].idxmin())
        order = pd.DataFrame({"size": -self.counts(kept[size]), "name": kept[name].astype(str)})
        return kept.loc[order.sort_values(["size", "name"]).index]

    def shares(self, part: pd.Series, whole: pd.Series | float) -> pd.Series:
        whole = self.counts(pd.Series(whole, part.index))
        return (self.counts(part) / whole.where(whole > 0)).clip(upper=1)

    def means(self, mean: pd.Series, cases: pd.Series) -> pd.Series:
        """A mean of values from 0 to 1 is a count in disguise, and is rounded as that count."""
        return mean.astype(float) if self.exact else self.shares((mean * cases).astype(float).round(6), cases)

    def rates(self, rate: pd.Series, low: pd.Series, high: pd.Series, cases: pd.Series) -> pd.DataFrame:
        """ESTIMATE of a rate that allows for censoring.

        Its interval is as much wider than Wilson's as the true one, and allows for the rounding too.
        """
        if self.exact:
            return _estimates(rate, low, high)
        shown, size = self.means(rate, cases), self.counts(cases)
        true_low, true_high = _wilson(rate, cases)
        wider = _coarse_factor((high - low).astype(float) / (true_high - true_low))
        off = BASE // 2
        least, most = (shown * size - off) / (size + off), ((shown * size + off) / (size - off)).clip(upper=1)
        return _estimates(shown, _wilson(least, size / wider**2)[0], _wilson(most, size / wider**2)[1])

    def risks(self, rows: pd.DataFrame, total: pd.Series | pd.DataFrame) -> pd.DataFrame:
        """ESTIMATE of the relative risk of each row's `events` among `known`, against the rest of the `total` of both.

        The interval covers those of all the true counts that round to these, so that rounding never makes a finding.
        It is widened by as much as clustering by patient widened the true one.
        """
        if self.exact:
            return _estimates(rows["rr"], rows["low"], rows["high"])
        a, n, c, m = self._two_by_two(rows, total)
        true = (rows[name].astype(float).where(a.notna()) for name in ("events", "known", "rest_events", "rest_known"))
        width = np.log(rows["high"].astype(float) / rows["low"].astype(float).where(a.notna()))
        wider = _coarse_factor(width / (2 * Z * _error(*true)))
        low, high = _widest(np.array([a, n, a + c, n + m], float), wider.to_numpy())
        return _estimates(a / n / (c / m), pd.Series(low, a.index), pd.Series(high, a.index))

    def modelled(self, rows: pd.DataFrame, ratio: str, supported: pd.Series) -> pd.DataFrame:
        """ESTIMATE of a model's ratio where it is `supported`, to two digits and with its interval rounded outwards."""
        shown = _estimates(rows[ratio], rows["low"], rows["high"])
        if self.exact:
            return shown
        ways = zip(ESTIMATE, (np.round, np.floor, np.ceil), strict=True)
        return pd.DataFrame({name: _digits(shown[name].where(supported), 2, way) for name, way in ways})

    def supports(self, rows: pd.DataFrame, total: pd.Series) -> pd.Series:
        """Whether each row, and the rest of the total, has enough cases with and without the outcome for a ratio."""
        return self._two_by_two(rows, total)[0].notna() | self.exact

    def summarised(self, cases: pd.Series) -> pd.Series:
        """Whether a median or an index of so many cases may be shown."""
        return (cases >= LEAST_SUMMARISED) | self.exact

    def summaries(self, values: pd.Series, cases: pd.Series | float) -> pd.Series:
        """Medians, quartiles or indices of so many cases, to two digits, or three from 100. Never give it extremes."""
        values = values.astype(float)
        if self.exact:
            return values
        values = values.where(self.summarised(pd.Series(cases, values.index)))
        return _digits(values, 2 + (values.abs() >= 100), np.round)

    def p_values(self, p: pd.Series) -> list[str]:
        """Protected, they only say which of the usual levels is passed."""

        def worded(value: float) -> str:
            levels = [level for level in ((0.001,) if self.exact else (0.001, 0.01, 0.05)) if value < level]
            return f"<{levels[0]}" if levels else f"{value:.3f}" if self.exact else "≥0.05"

        return ["" if np.isnan(value) else worded(value) for value in p.astype(float)]

    def _two_by_two(self, rows: pd.DataFrame, total: pd.Series | pd.DataFrame) -> list[pd.Series]:
        """Rounded events and cases of each row and of the rest, or NaN where one of the four cells is small."""
        a, n = self.counts(rows["events"]), self.counts(rows["known"])
        events, known = (self.counts(pd.Series(total[name], rows.index)) for name in ("events", "known"))
        c, m = events - a, known - n
        large = (n - a > MOST_HIDDEN) & (c > MOST_HIDDEN) & (m - c > MOST_HIDDEN)
        return [count.where(large) for count in (a, n, c, m)]


def without_ids(study: Study, timelines: Timelines) -> Study:
    """The study for others to read. A rule may list ids, or values so rare that they serve as ids."""

    def masked(rule: Any) -> Any:
        if not rule.values:
            return rule
        column = timelines.attribute(rule.attribute)
        sizes = column.value_counts()
        common = set() if column.name in ("case", "patient") else set(map(as_text, sizes.index[sizes > MOST_HIDDEN]))
        values = (value if as_text(value) in common else WITHHELD for value in rule.values)
        return rule.model_copy(update={"values": tuple(dict.fromkeys(values))})

    def within(section: Any, *keys: str) -> Any:
        given = [key for key in keys if getattr(section, key)]
        return section.model_copy(update={key: tuple(map(masked, getattr(section, key))) for key in given})

    watch = study.watch.model_copy(update={"rules": {n: within(r, "only") for n, r in study.watch.rules.items()}})
    return study.model_copy(update={"cohort": within(study.cohort, "include", "exclude"), "watch": watch})


def _estimates(*columns: pd.Series) -> pd.DataFrame:
    return pd.DataFrame(dict(zip(ESTIMATE, columns, strict=True)), dtype=float)


def _wilson(share: pd.Series, cases: pd.Series) -> tuple[pd.Series, pd.Series]:
    ends = [wilson(p * n, n) if n > 0 and 0 <= p <= 1 else (np.nan, np.nan) for p, n in zip(share, cases, strict=True)]
    low, high = np.reshape(ends, (-1, 2)).T
    return pd.Series(low, share.index), pd.Series(high, share.index)


def _widest(rounded: np.ndarray, wider: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The outermost Wald limits over all the true counts behind rounded events and cases, of groups and in all."""
    offsets = np.indices([BASE] * 4).reshape(4, -1, 1) - BASE // 2
    a, n, events, known = rounded[:, None, :] + offsets
    c, m = events - a, known - n
    ratio, margin = a / n / (c / m), np.exp(Z * wider * _error(a, n, c, m))
    return (ratio / margin).min(axis=0), (ratio * margin).max(axis=0)


def _error(a: Any, n: Any, c: Any, m: Any) -> Any:
    return (1 / a - 1 / n + 1 / c - 1 / m) ** 0.5


def _coarse_factor(factor: pd.Series) -> pd.Series:
    return factor.round(1).clip(lower=1).fillna(1)


def _digits(values: pd.Series, digits: int | pd.Series, way: Any) -> pd.Series:
    unit = 10.0 ** (np.floor(np.log10(values.abs().where(values != 0, 1))) + 1 - digits)
    return (way((values / unit).round(9)) * unit).round(12)
