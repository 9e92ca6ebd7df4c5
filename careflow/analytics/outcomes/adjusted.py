"""Risks adjusted for covariates: a logistic model, standardised to all the cases in it (g-computation).

Unlike an odds ratio this estimates the ratio and the difference of risks themselves, both from one model,
and unlike a log-binomial model it has no boundary to fail at.
"""

import numpy as np
import pandas as pd
from scipy.special import expit

from careflow.analytics.outcomes.followup import FollowUp
from careflow.analytics.outcomes.inference import by_group, difference, ratio, variance
from careflow.analytics.outcomes.regression import Fit, design, maximise, overfitted
from careflow.analytics.outcomes.risk import ESTIMATES, holm_against_rest


def adjusted_risk(followed: FollowUp, groups: pd.Series, covariates: pd.DataFrame) -> pd.DataFrame:
    """Each group against the rest, among the cases that have a known result and every covariate."""
    known = followed.cases.dropna(subset="result")
    complete = covariates.loc[known.index].dropna()
    codes, names = by_group(complete, groups)
    result, patients = (known[column].loc[complete.index].to_numpy() for column in ("result", "patient"))
    model, rows = _Model(complete, result, patients) if len(complete) else None, []
    for code, name in enumerate(names):
        inside = codes == code
        row = {"group": name, "known": inside.sum(), "events": int(result[inside].sum())}
        if model and all(0 < result[side].sum() < side.sum() for side in (inside, ~inside)):
            rows.append(row | model.compare(inside))
        else:
            rows.append(row | {"note": "Adjusting needs cases with and without the outcome in the group and the rest."})
    table = pd.DataFrame(rows, columns=["group", "known", "events", *ESTIMATES, "note"])
    table.insert(len(table.columns) - 1, "p_holm", holm_against_rest(table["p"], table["known"].to_numpy()))
    return table.astype(dict.fromkeys(ESTIMATES, float))


class _Model:
    """Cases with the same covariates share a row of `x`: an intercept, the group, then the covariates."""

    def __init__(self, covariates: pd.DataFrame, result: np.ndarray, patients: np.ndarray) -> None:
        self.result, self.patients = result, patients
        self.pattern, x, _ = design(covariates)
        rest = np.column_stack([np.ones(x.shape[0]), np.zeros(x.shape[0]), x.toarray()])
        self.x = np.vstack([rest, rest])  # every pattern outside the group, then inside it
        self.x[len(rest) :, 1] = 1
        self.cases = np.bincount(self.pattern)
        shared = self._fit(self.pattern, np.zeros(self.x.shape[1]))
        self.start = shared.coefficients if shared and shared.estimable[2:].all() else np.zeros(self.x.shape[1])

    def compare(self, inside: np.ndarray) -> dict[str, float | str]:
        rows = self.pattern + inside * len(self.cases)
        fit = self._fit(rows, self.start)
        if fit is None:
            return {"note": "The model did not converge. Try fewer covariates."}
        if not fit.estimable[1]:
            return {"note": "The covariates determine the group or the outcome, so the group's own effect is unknown."}
        predicted = expit(self.x @ fit.coefficients)
        residual = self.result - predicted[rows]
        (rest, on_rest), (risk, on_risk) = (self._standardised(fit, predicted, rows, residual, side) for side in (0, 1))
        estimates = (
            *(risk, rest),
            *ratio(np.log(risk / rest), variance(on_risk / risk - on_rest / rest, self.patients, inside)),
            *difference(risk - rest, variance(on_risk - on_rest, self.patients, inside)),
        )
        note = overfitted(int(min(self.result.sum(), (1 - self.result).sum())), self.x.shape[1] - 1)
        return dict(zip(ESTIMATES, estimates, strict=True)) | {"note": note}

    def _fit(self, rows: np.ndarray, start: np.ndarray) -> Fit | None:
        cases, events = np.bincount(rows), np.bincount(rows, self.result)
        used = np.flatnonzero(cases)
        x, cases, events = self.x[used], cases[used], events[used]

        def likelihood(beta: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
            linear = x @ beta
            risk = expit(linear)
            value = events @ linear - cases @ np.logaddexp(0, linear)
            return value, (events - cases * risk) @ x, (x.T * (cases * risk * (1 - risk))) @ x

        return maximise(likelihood, start)

    def _standardised(
        self, fit: Fit, predicted: np.ndarray, rows: np.ndarray, residual: np.ndarray, side: int
    ) -> tuple[float, np.ndarray]:
        """The risk if every case were outside (0) or inside (1) the group, and each case's influence on it."""
        x, risks, shares = np.split(self.x, 2)[side], np.split(predicted, 2)[side], self.cases / len(rows)
        risk, slope = shares @ risks, (shares * risks * (1 - risks)) @ x
        return risk, (risks[self.pattern] - risk) / len(rows) + (self.x @ (fit.covariance @ slope))[rows] * residual
