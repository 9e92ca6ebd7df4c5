"""Intervals, p-values and clustered errors, as all the statistics here use them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import special

Z = float(special.ndtri(0.975))
FEW_PATIENTS = 30  # clustered errors run too small in a group with fewer


def p_of_z(z: np.ndarray | float) -> np.ndarray:
    return 2 * special.ndtr(-np.abs(z))


def ratio(log: float, variance: float) -> tuple[float, float, float, float]:
    """A ratio with its 95% Wald interval on the log scale, and its p-value."""
    error = np.sqrt(variance)
    return np.exp(log), np.exp(log - Z * error), np.exp(log + Z * error), float(p_of_z(log / error))


def difference(estimate: float, variance: float) -> tuple[float, float, float]:
    """A difference of two risks with its 95% Wald interval, kept to what is possible."""
    margin = Z * np.sqrt(variance)
    return estimate, max(estimate - margin, -1), min(estimate + margin, 1)


def holm(p: pd.Series | np.ndarray | Sequence[float]) -> np.ndarray:
    """Holm-adjusted p-values. Missing ones are no part of the family."""
    adjusted = np.array(p, dtype=float)
    order = np.argsort(adjusted)[: np.isfinite(adjusted).sum()]
    adjusted[order] = np.minimum(np.maximum.accumulate(adjusted[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted


def repeated(patients: np.ndarray) -> bool:
    """Whether any of these numbered patients has several cases."""
    return bool(np.bincount(patients).max(initial=0) > 1)


def variance(influence: np.ndarray, patients: np.ndarray, inside: np.ndarray) -> float:
    """The sandwich variance of a comparison of the cases `inside` a group with the rest, clustered by patient."""
    clustered = float(np.square(np.bincount(patients, influence)).sum())
    few = min(np.count_nonzero(np.bincount(patients[side])) for side in (inside, ~inside)) < FEW_PATIENTS
    return max(clustered, float(influence @ influence)) if few else clustered


def by_group(cases: pd.DataFrame | pd.Series, groups: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """The group number of each of these cases, and the names of all groups, also the empty ones."""
    return groups.cat.codes.loc[cases.index].to_numpy("int64"), groups.cat.categories
