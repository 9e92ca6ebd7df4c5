"""The risk model: a logistic regression on landmark rows, and its validation forward in time."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from careflow.analytics.outcomes.inference import p_of_z
from careflow.analytics.outcomes.risk import wilson
from careflow.analytics.watch.features import STAGES, History, Moments, Terms

PATHWAY, BASELINE, BASE_RATE = "Pathway and attributes", "Attributes only", "Base rate"
VALIDATION = ["model", "auc", "brier", "predicted", "observed", "p"]
CALIBRATION = ["model", "rows", "predicted", "observed", "low", "high"]
LATER_SHARE = 0.3  # of the cases, for validation
MOST_CASES = 20_000  # the latest so many are enough for a fit
_BASELINE_KINDS = ["stage", "number", "value"]


@dataclass(frozen=True)
class Model:
    terms: Terms
    weights: pd.Series  # log odds for each unit of a term
    intercept: float
    usual: pd.DataFrame  # each term's mean at each stage
    base_rate: float

    @classmethod
    def fit(cls, terms: Terms, table: pd.DataFrame, moments: Moments, result: np.ndarray) -> Model:
        from sklearn.linear_model import LogisticRegression
        from threadpoolctl import threadpool_limits

        values = table.to_numpy()
        centre, spread = values.mean(axis=0), values.std(axis=0)
        scale = np.where(np.ptp(values, axis=0) > 1, spread, 1)  # a rare yes-or-no term is shrunk, not magnified
        # A case has several rows, and the penalty is set as if it had one.
        penalty = len(values) / len(np.unique(moments.case))
        with threadpool_limits(1):  # beside a busy database, BLAS threads spend their time waiting for each other
            fitted = LogisticRegression(alpha=penalty, solver="newton-cholesky").fit((values - centre) / scale, result)
        weights = fitted.coef_[0] / scale
        usual = table.groupby(terms.stage(moments)).mean().reindex(range(STAGES)).ffill().bfill()
        intercept = float(fitted.intercept_[0] - weights @ centre)
        return cls(terms, pd.Series(weights, table.columns), intercept, usual, float(result.mean()))

    def risk(self, table: pd.DataFrame) -> np.ndarray:
        from scipy.special import expit

        return expit(table[self.weights.index].to_numpy() @ self.weights.to_numpy() + self.intercept)


def landmarks(cases: pd.DataFrame, longest: float) -> tuple[Moments, np.ndarray]:
    """A moment in each stage that a case was still open in, and its `result`. Like extracts, they fall on any day."""
    phase = pd.util.hash_array(cases["case"].to_numpy(object)) / 2.0**64
    ages = np.floor((np.arange(STAGES) + phase[:, None]) * longest / STAGES)
    row, stage = np.nonzero(ages < cases[["age"]].to_numpy())
    return Moments(cases.index.to_numpy()[row], ages[row, stage]), cases["result"].to_numpy()[row]


def split(cases: pd.DataFrame, longest: float) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Of cases in order of `start`: those that could have been learned from when the later ones began, and those."""
    cut = cases["start"].iloc[int(len(cases) * (1 - LATER_SHARE))]
    later = cases[cases["start"] >= cut]
    known = cases["start"] + np.maximum(cases["age"], longest) < cut
    earlier = cases[known & ~cases["patient"].isin(later["patient"])]
    return earlier.tail(MOST_CASES), later.iloc[:: -(-len(later) // MOST_CASES)]


def trained(history: History, cases: pd.DataFrame, longest: float, baseline: bool = False) -> list[Model]:
    """The pathway model, and if asked the one on attributes and time in care alone."""
    moments, result = landmarks(cases, longest)
    terms = Terms.of(history, moments, longest)
    table = terms.table(history, moments)
    tables = [table, table.loc[:, table.columns.isin(_BASELINE_KINDS, level="kind")]] if baseline else [table]
    return [Model.fit(terms, own, moments, result) for own in tables]


def validate(
    history: History, earlier: pd.DataFrame, later: pd.DataFrame, longest: float
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """VALIDATION and CALIBRATION on the later cases. `p` is that of doing no better than their own base rate."""
    from sklearn.metrics import roc_auc_score

    models = trained(history, earlier, longest, baseline=True)
    moments, result = landmarks(later, longest)
    table = models[0].terms.table(history, moments)
    risks = {PATHWAY: models[0].risk(table), BASELINE: models[1].risk(table)}
    patients = pd.factorize(later["patient"].loc[moments.case])[0]
    rate = result.mean()
    rows = [
        (
            name,
            roc_auc_score(result, risk),
            np.mean((risk - result) ** 2),
            risk.mean(),
            rate,
            _p(risk, result, patients),
        )
        for name, risk in risks.items()
    ]
    rows.append((BASE_RATE, 0.5, rate * (1 - rate), rate, rate, np.nan))
    bins = [(name, *row) for name, risk in risks.items() for row in _calibration(risk, result, moments.case)]
    return pd.DataFrame(rows, columns=VALIDATION), pd.DataFrame(bins, columns=CALIBRATION)


def _p(risk: np.ndarray, result: np.ndarray, patients: np.ndarray) -> float:
    """One-sided, for the gain in Brier score, summed by patient since a patient's rows are not independent."""
    gains = np.bincount(patients, (result.mean() - result) ** 2 - (risk - result) ** 2)
    if gains.mean() <= 0 or not gains.std():
        return 1.0
    return float(p_of_z(gains.mean() / gains.std(ddof=1) * np.sqrt(len(gains)))) / 2


def _calibration(risk: np.ndarray, result: np.ndarray, case: np.ndarray) -> list[tuple[float, ...]]:
    """By tenth of predicted risk. An interval counts cases, not rows."""
    tenth = np.quantile(risk, np.linspace(0, 1, 11)[1:-1]).searchsorted(risk)
    rows: list[tuple[float, ...]] = []
    for inside in (tenth == number for number in np.unique(tenth)):
        observed, cases = result[inside].mean(), len(np.unique(case[inside]))
        rows.append((int(inside.sum()), risk[inside].mean(), observed, *wilson(observed * cases, cases)))
    return rows
