"""What the logistic and the Cox model share: covariates as columns, and Newton's method."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from careflow.analytics.outcomes.describe import is_number
from careflow.errors import StudyError

MAX_LEVELS = 100
EVENTS_PER_TERM = 10

Likelihood = Callable[[np.ndarray], tuple[float, np.ndarray, np.ndarray]]
"""From coefficients to the log likelihood, the score and the information."""


@dataclass(frozen=True)
class Fit:
    """A coefficient is not `estimable` if it runs off to infinity or cannot be told from others. The rest hold."""

    coefficients: np.ndarray
    covariance: np.ndarray
    estimable: np.ndarray


def design(covariates: pd.DataFrame) -> tuple[sparse.csr_array, pd.DataFrame]:
    """Standardised numbers, and an indicator for each level but the commonest. No value may be missing.

    The frame describes each column: its `term`, its `level`, the level it is `against`, and its `scale`.
    """
    blocks, terms = [sparse.csr_array((len(covariates), 0))], []
    for name, values in covariates.items():
        if is_number(values):
            scale = values.std(ddof=0) if values.nunique() > 1 else 1.0
            blocks.append(sparse.csr_array(((values - values.mean()) / scale).to_numpy(float)[:, None]))
            terms.append((name, "", "", scale))
            continue
        codes, levels = pd.factorize(values, sort=True)
        if len(levels) > MAX_LEVELS:
            raise StudyError(f'The covariate "{name}" has {len(levels):,} values, and the limit is {MAX_LEVELS}.')
        base = np.bincount(codes).argmax()
        others = np.delete(np.arange(len(levels)), base)
        blocks.append(indicators(codes, len(levels))[:, others])
        terms += [(name, str(levels[other]), str(levels[base]), 1.0) for other in others]
    described = pd.DataFrame(terms, columns=["term", "level", "against", "scale"]).astype({"scale": float})
    return sparse.hstack(blocks, format="csr"), described


def indicators(codes: np.ndarray, columns: int, values: np.ndarray | None = None) -> sparse.csr_array:
    """One row a code, with 1 or its value in that code's column."""
    data = np.ones(len(codes)) if values is None else values
    return sparse.csr_array((data, codes, np.arange(len(codes) + 1)), shape=(len(codes), columns))


def maximise(likelihood: Likelihood, start: np.ndarray) -> Fit | None:
    """Newton's method with step halving. None if it does not converge."""
    beta = start
    with np.errstate(all="ignore"):
        value, score, information = likelihood(beta)
        for _ in range(100):
            covariance, estimable, _ = invert(information)
            step = covariance @ score
            if np.abs(step).max() < 1e-9:
                return Fit(beta, covariance, estimable)
            for _ in range(40):
                trial = likelihood(beta + step)
                if np.isfinite(trial[2]).all() and trial[0] >= value - 1e-11 * (1 + abs(value)):
                    break
                step = step / 2
            else:
                return None
            beta, (value, score, information) = beta + step, trial
    return None


def invert(information: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
    """The inverse over the directions that hold information, the terms that lie within those, and their number."""
    values, vectors = np.linalg.eigh(information)
    kept = values > max(1e-8, 1e-11 * values.max())
    vectors = vectors[:, kept]
    return vectors / values[kept] @ vectors.T, np.square(vectors).sum(axis=1) > 1 - 1e-8, int(kept.sum())


def overfitted(events: int, terms: int) -> str:
    few = events < EVENTS_PER_TERM * terms
    return f"Only {events:,} events for {terms:,} terms, so the estimate may be too extreme." if few else ""
