"""Each group's risk against that of all the rest."""

import numpy as np
import pandas as pd

from careflow.analytics.outcomes.followup import FollowUp
from careflow.analytics.outcomes.inference import Z, by_group, difference, holm, ratio, repeated, variance

COUNTS = ["group", "known", "events", "unknown", "rest_known", "rest_events"]
ESTIMATES = ["risk", "rest_risk", "rr", "low", "high", "p", "rd", "rd_low", "rd_high"]


def relative_risk(followed: FollowUp, groups: pd.Series) -> pd.DataFrame:
    """One row a group: COUNTS, ESTIMATES, `p_holm`, and a `note` wherever a number is missing or made differently."""
    codes, names = by_group(followed.cases, groups)
    known = followed.cases["result"].notna().to_numpy()
    unknown = np.bincount(codes[~known], minlength=len(names))
    codes, result, patients = codes[known], *(followed.cases[c].to_numpy()[known] for c in ("result", "patient"))
    totals, events = (np.bincount(among, minlength=len(names)) for among in (codes, codes[result == 1]))
    clustered, rows = repeated(patients), []
    for code, name in enumerate(names):
        a, n, c, m = map(int, (events[code], totals[code], events.sum() - events[code], len(codes) - totals[code]))
        row = dict(zip(COUNTS, (name, n, a, unknown[code], m, c), strict=True))
        row |= {"risk": a / n if n else np.nan, "rest_risk": c / m if m else np.nan, "note": _obstacle(a, n, c, m)}
        if 0 < a < n and 0 < c < m:
            spread = _clustered(result, codes == code, patients) if clustered else _independent(a, n, c, m)
            estimates = *ratio(np.log(a / n / (c / m)), spread[0]), *difference(a / n - c / m, spread[1])
            row |= zip(ESTIMATES[2:], estimates, strict=True)
        elif not row["note"]:
            row |= _with_zero_cell(a, n, c, m)
        rows.append(row)
    table = pd.DataFrame(rows, columns=[*COUNTS, *ESTIMATES, "note"]).astype(dict.fromkeys(ESTIMATES, float))
    table.insert(len(table.columns) - 1, "p_holm", holm_against_rest(table["p"], totals))
    return table


def holm_against_rest(p: pd.Series, sizes: np.ndarray) -> np.ndarray:
    """Two groups, each against the rest, are one comparison and need no adjustment."""
    return p.to_numpy(float) if np.count_nonzero(sizes) == 2 else holm(p)


def wilson(events: int, cases: int) -> tuple[float, float]:
    """The 95% Wilson interval of a risk."""
    centre, margin = events + Z**2 / 2, Z * np.sqrt(events * (cases - events) / cases + Z**2 / 4)
    return max((centre - margin) / (cases + Z**2), 0), min((centre + margin) / (cases + Z**2), 1)


def _obstacle(a: int, n: int, c: int, m: int) -> str:
    if not n:
        return "No case in this group has a known result."
    if not m:
        return "No other case has a known result to compare with."
    if a + c == 0:
        return "No case had the outcome."
    return "Every case with a known result had the outcome." if a + c == n + m else ""


def _independent(a: int, n: int, c: int, m: int) -> tuple[float, float]:
    """The variances of the log ratio and of the difference, for a of n against c of m."""
    return 1 / a - 1 / n + 1 / c - 1 / m, a * (n - a) / n**3 + c * (m - c) / m**3


def _clustered(result: np.ndarray, inside: np.ndarray, patients: np.ndarray) -> tuple[float, float]:
    """The same two variances by patient. With one case a patient they equal the others."""
    risk = np.where(inside, result[inside].mean(), result[~inside].mean())
    influence = (result - risk) / np.where(inside, inside.sum(), -(~inside).sum())
    return variance(influence / risk, patients, inside), variance(influence, patients, inside)


def _with_zero_cell(a: int, n: int, c: int, m: int) -> dict[str, float | str]:
    """A Wald interval is undefined or far too narrow here, and adding 0.5 can turn no events into a raised risk."""
    from scipy.stats import fisher_exact

    risk, rest, (low, high), (rest_low, rest_high) = a / n, c / m, wilson(a, n), wilson(c, m)
    note = "Score intervals and Fisher's test, because a cell is zero."
    return {
        "rr": risk / rest if c else np.nan,
        "low": _koopman_low(a, n, c, m) if a else 0.0,
        "high": 1 / _koopman_low(c, m, a, n) if c else np.nan,
        "p": fisher_exact([[a, n - a], [c, m - c]]).pvalue,
        "rd": risk - rest,
        "rd_low": risk - rest - np.hypot(risk - low, rest_high - rest),  # Newcombe's interval
        "rd_high": risk - rest + np.hypot(high - risk, rest - rest_low),
        "note": note if c else f"No other case had the outcome, so the ratio has only a lower limit. {note}",
    }


def _koopman_low(a: int, n: int, c: int, m: int) -> float:
    """The smallest ratio that the score test does not reject."""
    from scipy.optimize import brentq

    def excess(log: float) -> float:
        rr = np.exp(log)
        b = rr * (n + c) + a + m
        rest = 2 * (a + c) / (b + np.sqrt(max(b * b - 4 * rr * (n + m) * (a + c), 0)))  # most likely, given the ratio
        spread = rr * rest * (1 - rr * rest) / n + rr * rr * rest * (1 - rest) / m
        return a / n - rr * c / m - Z * np.sqrt(max(spread, 0))

    return float(np.exp(brentq(excess, -40, np.log(a / n / (c / m)) if c else 40)))
