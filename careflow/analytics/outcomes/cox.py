"""Cox's model with Efron's ties, errors clustered by patient, and the proportional-hazards score test.

lifelines gives the same coefficients. Its clustered errors ignore ties and take quadratic time, and its
proportional-hazards test is an approximation, so all three are computed here from one set of sums.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import chdtrc

from careflow.analytics.outcomes.followup import FollowUp
from careflow.analytics.outcomes.inference import FEW_PATIENTS, by_group, holm, ratio, repeated
from careflow.analytics.outcomes.regression import Fit, design, indicators, invert, maximise, overfitted

HAZARDS = ["term", "level", "against", "cases", "events", "hr", "low", "high", "p", "p_holm", "note"]
TESTS = ["test", "term", "statistic", "df", "p"]
GROUP, ALL = "(group)", "(all terms)"


@dataclass(frozen=True)
class Cox:
    """hazards: HAZARDS, for each group (`term` is GROUP) and covariate. A number's ratio is per unit.
    tests: TESTS: "Wald" that the groups differ, and "proportional hazards" by term.
    """

    hazards: pd.DataFrame
    tests: pd.DataFrame


def cox(
    followed: FollowUp, groups: pd.Series, covariates: pd.DataFrame | None = None, reference: str | None = None
) -> Cox:
    """Cause-specific hazards against the reference, or else the largest group with events, among complete cases."""
    cases = followed.cases
    complete = cases[[]] if covariates is None else covariates.loc[cases.index].dropna()
    cases = cases.loc[complete.index]
    (codes, names), event = by_group(cases, groups), (cases["status"] == "outcome").to_numpy()
    sizes, events = (np.bincount(among, minlength=len(names)) for among in (codes, codes[event]))
    base = int(np.argmax(names == reference if reference in names[events > 0] else sizes * (events > 0)))
    table = pd.DataFrame({"term": GROUP, "level": names, "against": names[base], "cases": sizes, "events": events})
    table["note"] = np.select([sizes == 0, events == 0], ["No case was followed.", "No case had the outcome."], "")
    others = np.setdiff1d(np.flatnonzero(events), base)
    if events[base]:
        table.loc[base, "note"] = "The reference group." if len(others) else "No other group had the outcome."
    if not len(others):
        return Cox(table.reindex(columns=HAZARDS), pd.DataFrame(columns=TESTS))

    used = events[codes] > 0  # a group without events has a hazard of zero, and so no bearing on the others
    pattern, x, terms = design(complete[used])
    pattern, pairs = pd.factorize(pattern * len(names) + codes[used])
    x = sparse.hstack([indicators(pairs % len(names), len(names))[:, others], x[pairs // len(names)]], format="csr")
    table = pd.concat([table.assign(scale=1.0), terms.set_axis(terms.index + len(names)).assign(note="")])
    rows = np.append(others, terms.index + len(names))
    model = _Likelihood(x, pattern, cases["days"].to_numpy()[used], event[used])
    fit = maximise(model, np.zeros(x.shape[1]))
    if fit is None:
        table.loc[rows, "note"] = "The model did not converge. Try fewer covariates or larger groups."
        return Cox(table.reindex(columns=HAZARDS), pd.DataFrame(columns=TESTS))

    patients = cases["patient"].to_numpy()[used]
    covariance = _clustered(model, fit, patients, codes[used], base, others) if repeated(patients) else fit.covariance
    good, scale = fit.estimable, table["scale"].to_numpy(float)[rows]
    ratios = map(ratio, (fit.coefficients / scale)[good], (covariance.diagonal() / scale**2)[good], strict=True)
    table = table.join(pd.DataFrame(list(ratios), rows[good], ["hr", "low", "high", "p"], dtype=float))
    table.loc[rows[good], "note"] = overfitted(int(events.sum()), len(rows))
    table.loc[rows[~good], "note"] = "No finite estimate: too few events, or other terms say the same."
    table["p_holm"] = holm(table["p"].where(table["term"] == GROUP))
    tests = _tests(model, fit, covariance, table["term"].to_numpy()[rows])
    return Cox(table[HAZARDS].astype({"cases": "Int64", "events": "Int64"}), tests)


class _Likelihood:
    """The partial likelihood. A call leaves the sums at those coefficients, which the other methods then use.

    A case's `slot` is the last event time that it was at risk for, counted from 1; slot 0 comes before any.
    Cases of one `pattern` share a row of `x`, so a step costs what the distinct pairs of pattern and slot cost.
    """

    def __init__(self, x: sparse.csr_array, pattern: np.ndarray, days: np.ndarray, event: np.ndarray) -> None:
        self.x, self.pattern, self.event = x, pattern, event
        times, tied = np.unique(days[event], return_counts=True)
        self.slot, self.tied = np.searchsorted(times, days, side="right"), np.append(0, tied)
        self.leaving, self.dying = self._counted(slice(None)), self._counted(event)
        # Efron: before the k-th of d tied events, k/d of each of them has left the risk set.
        self.event_slot = np.repeat(np.arange(len(self.tied)), self.tied)
        self.gone = (np.arange(tied.sum()) - np.repeat(tied.cumsum() - tied, tied)) / np.repeat(tied, tied)

    def __call__(self, beta: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        linear = self.x @ beta
        linear -= linear.max()
        self.hazard = np.exp(linear)
        weighted = self.x.multiply(self.hazard[:, None]).tocsr()
        dying, self.dying_x = self.dying @ self.hazard, (self.dying @ weighted).toarray()
        at_risk = _from_here_on(self.leaving @ self.hazard)
        self.at_risk_x = _from_here_on((self.leaving @ weighted).toarray())
        total = at_risk[self.event_slot] - self.gone * dying[self.event_slot]
        self.h = [np.bincount(self.event_slot, self.gone**k / total) for k in range(2)]
        self.q = [np.bincount(self.event_slot, self.gone**k / total**2)[:, None] for k in range(3)]
        return (self.dying @ linear).sum() - np.log(total).sum(), self.score(1.0), self.information(1.0)

    def score(self, weight: np.ndarray | float) -> np.ndarray:
        """The score, with a weight for each slot."""
        return (np.broadcast_to(weight, self.tied.shape) @ self.dying - self._expected(weight)) @ self.x

    def information(self, weight: np.ndarray | float) -> np.ndarray:
        """The information, with a weight for each slot."""
        column = np.reshape(weight, (-1, 1))
        means = self.at_risk_x.T @ (column * self._mixed(self.q)) - self.dying_x.T @ (column * self._mixed(self.q[1:]))
        return (self.x.T @ self.x.multiply(self._expected(weight)[:, None]).tocsr()).toarray() - means

    def residuals(self, patients: np.ndarray) -> np.ndarray:
        """The score residuals, summed by patient."""

        def by_patient(weights: np.ndarray, rows: sparse.csr_array) -> sparse.csr_array:
            return indicators(patients, patients.max() + 1, weights.astype(float)).T @ rows

        slots, hazard = indicators(self.slot, len(self.tied)), self.hazard[self.pattern]
        mean = self._mixed([h[:, None] for h in self.h]) / np.maximum(self.tied, 1)[:, None]
        total = by_patient(hazard, slots) @ self._mixed(self.q).cumsum(axis=0)
        total -= by_patient(hazard * self.event, slots) @ self._mixed(self.q[1:])
        total -= by_patient(self.event, slots) @ mean
        expected = hazard * (self.h[0].cumsum()[self.slot] - self.event * self.h[1][self.slot])
        return total + by_patient(self.event - expected, self.x[self.pattern])

    def failed_before(self) -> np.ndarray:
        """One minus Kaplan-Meier just before each slot."""
        at_risk = _from_here_on(np.bincount(self.slot))
        return 1 - np.append(1, np.cumprod(1 - self.tied / at_risk)[:-1])

    def _counted(self, among: np.ndarray | slice) -> sparse.csr_array:
        """Cases by slot and pattern."""
        cells = self.slot[among], self.pattern[among]
        return sparse.csr_array((np.ones(len(cells[0])), cells), shape=(len(self.tied), self.x.shape[0]))

    def _expected(self, weight: np.ndarray | float) -> np.ndarray:
        """The events expected of each pattern."""
        return self.hazard * ((weight * self.h[0]).cumsum() @ self.leaving - (weight * self.h[1]) @ self.dying)

    def _mixed(self, factors: list[np.ndarray]) -> np.ndarray:
        return factors[0] * self.at_risk_x - factors[1] * self.dying_x


def _from_here_on(values: np.ndarray) -> np.ndarray:
    return values[::-1].cumsum(axis=0)[::-1]


def _clustered(
    model: _Likelihood, fit: Fit, patients: np.ndarray, codes: np.ndarray, base: int, others: np.ndarray
) -> np.ndarray:
    """The sandwich covariance. A group of few patients keeps the model's variance where that is larger."""
    residuals = model.residuals(patients)
    covariance = fit.covariance @ (residuals.T @ residuals) @ fit.covariance
    counts = pd.Series(patients).groupby(codes).nunique()
    few = np.flatnonzero(np.minimum(counts[others], counts[base]) < FEW_PATIENTS)
    covariance[few, few] = np.maximum(covariance[few, few], fit.covariance[few, few])
    return covariance


def _tests(model: _Likelihood, fit: Fit, covariance: np.ndarray, terms: np.ndarray) -> pd.DataFrame:
    """Wald for the groups; then Grambsch and Therneau's score test of each term times Kaplan-Meier time."""
    time = model.failed_before()
    score, cross = model.score(time), model.information(time)
    remaining = model.information(time**2) - cross @ fit.covariance @ cross
    checks = [("Wald", GROUP, fit.coefficients, covariance)]
    distinct = list(dict.fromkeys(terms))
    checks += [("proportional hazards", term, score, remaining) for term in distinct + [ALL] * (len(distinct) > 1)]
    rows = []
    for test, term, vector, matrix in checks:
        own = fit.estimable & ((terms == term) | (term == ALL))
        block = matrix[np.ix_(own, own)]
        inverse, _, df = invert(block) if own.any() else (block, own, 0)
        if df:
            statistic = vector[own] @ inverse @ vector[own]
            rows.append((test, term, statistic, df, chdtrc(df, statistic)))
    return pd.DataFrame(rows, columns=TESTS)
