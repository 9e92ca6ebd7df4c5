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

type Likelihood = Callable[[np.ndarray], tuple[float, np.ndarray, np.ndarray]]
"""From coefficients to the log likelihood, the score and the information."""


@dataclass(frozen=True)
class Fit:
    """A coefficient is not `estimable` if it runs off to infinity or cannot be told from others. The rest hold."""

    coefficients: np.ndarray
    covariance: np.ndarray
    estimable: np.ndarray


def design(covariates: pd.DataFrame) -> tuple[np.ndarray, sparse.csr_array, pd.DataFrame]:
    """Each case's pattern of covariates, a row for each pattern, and what the columns are. No value may be missing.

    Numbers are standardised, and other covariates have an indicator for each level but the commonest.
    The frame has each column's `term`, its `level`, the level it is `against`, and its `scale`.
    """
    pattern, blocks, terms = np.zeros(len(covariates), "int64"), [], []
    for name, values in covariates.items():
        codes, levels = pd.factorize(values, sort=True)
        pattern = pd.factorize(pattern * len(levels) + codes)[0]
        if is_number(values):
            scale = values.std(ddof=0) if len(levels) > 1 else 1.0
            blocks.append((codes, sparse.csr_array(((levels - values.mean()) / scale).to_numpy(float)[:, None])))
            terms.append((name, "", "", scale))
            continue
        if len(levels) > MAX_LEVELS:
            raise StudyError(f'The covariate "{name}" has {len(levels):,} values, and the limit is {MAX_LEVELS}.')
        base = np.bincount(codes).argmax()
        others = np.delete(np.arange(len(levels)), base)
        blocks.append((codes, sparse.eye_array(len(levels), format="csr")[:, others]))
        terms += [(name, str(levels[other]), str(levels[base]), 1.0) for other in others]
    example = np.empty(pattern.max() + 1, "int64")
    example[pattern] = np.arange(len(pattern))
    columns = [sparse.csr_array((len(example), 0)), *(by_level[codes[example]] for codes, by_level in blocks)]
    described = pd.DataFrame(terms, columns=["term", "level", "against", "scale"]).astype({"scale": float})
    return pattern, sparse.hstack(columns, format="csr"), described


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
