"""Every statistic against R. tests/data/outcomes/expected.R holds the call behind each value."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from careflow.analytics.outcomes.adjusted import adjusted_risk
from careflow.analytics.outcomes.cox import cox
from careflow.analytics.outcomes.describe import describe
from careflow.analytics.outcomes.ranks import rank_tests
from careflow.analytics.outcomes.risk import relative_risk
from careflow.analytics.outcomes.survival import curves, log_rank
from tests.reference.outcomes import followed, two_by_two

DATA = Path(__file__).parent / "data" / "outcomes"
R = json.loads((DATA / "expected.json").read_text())
CASES = pd.read_csv(DATA / "cases.csv")
GROUPS, COVARIATES = CASES["group"].astype("category"), CASES[["age", "sex", "site"]]
CLUSTERED, INDEPENDENT = followed(CASES), followed(CASES.drop(columns="patient"))
RISKS, HAZARDS = ["rr", "low", "high", "rd", "rd_low", "rd_high"], ["hr", "low", "high", "p"]


def same(ours, theirs, tolerance=1e-6):
    np.testing.assert_allclose(np.asarray(ours, float), np.asarray(theirs, float), rtol=tolerance, atol=1e-12)


def test_crude_risk_is_epirs():
    same(relative_risk(INDEPENDENT, GROUPS)[RISKS], R["risk"])


def test_the_worked_example():
    # epi.2by2(c(30, 70, 45, 855))
    row = relative_risk(*two_by_two(30, 100, 45, 900)).iloc[0]
    assert [round(row[key], 4) for key in RISKS[:3]] == [6.0, 3.9692, 9.0699]


def test_crude_risk_clustered_by_patient():
    same(relative_risk(CLUSTERED, GROUPS)[RISKS], R["risk_clustered"])


@pytest.mark.parametrize("row", R["zero_cell"])
def test_a_zero_cell_gets_the_score_interval(row):
    table = relative_risk(*two_by_two(*row[:4]))
    full = row[0] == row[1] or row[2] == row[3]
    same(table.loc[0, ["low", "high"]], row[4:6], 1e-4 if full else 1e-6)  # there epiR searches in steps of 0.01%
    same(table.loc[0, ["p", "rd_low", "rd_high"]], row[6:])
    assert "zero" in table.loc[0, "note"]


def test_adjusted_risk():
    same(adjusted_risk(INDEPENDENT, GROUPS, COVARIATES)[RISKS], R["adjusted"])
    same(adjusted_risk(CLUSTERED, GROUPS, COVARIATES)[RISKS], R["adjusted_clustered"])


def test_adjusted_risk_is_close_to_marginaleffects():
    table, theirs = adjusted_risk(INDEPENDENT, GROUPS, COVARIATES), np.array(R["marginaleffects"])
    same(table["rr"], theirs[:, 0])
    same(table[["low", "high"]], theirs[:, 1:], 2e-3)  # it leaves out the sampling error of the covariates


@pytest.mark.parametrize(
    ("name", "columns"),
    [("kaplan_meier", ["survival", "survival_low", "survival_high"]), ("aalen_johansen", ["incidence", "low", "high"])],
)
def test_curves_with_bands_and_numbers_at_risk(name, columns):
    points, theirs = (
        curves(INDEPENDENT, GROUPS).points.query("group == 'b'").set_index("days"),
        np.array(R[name], float),
    )
    same(points.loc[theirs[:, 0], ["at_risk", *columns]], theirs[:, 1:])


def test_medians_and_log_rank():
    same(curves(followed(CASES.replace({"status": {"competing": "open"}})), GROUPS).medians, R["medians"])
    same(log_rank(INDEPENDENT, GROUPS), R["log_rank"])


def test_cox():
    same(cox(INDEPENDENT, GROUPS).hazards[HAZARDS][1:], R["cox"])
    same(cox(INDEPENDENT, GROUPS, COVARIATES).hazards[HAZARDS][1:], R["cox_adjusted"])


def test_cox_clustered_by_patient():
    same(cox(CLUSTERED, GROUPS, COVARIATES).hazards[HAZARDS][1:], R["cox_clustered"])
    same(cox(CLUSTERED, GROUPS).tests.query("test == 'Wald'")["statistic"], R["wald_clustered"])


def test_proportional_hazards_check():
    same(cox(INDEPENDENT, GROUPS, COVARIATES).tests.query("test != 'Wald'")[["statistic", "df", "p"]], R["zph"])


def test_terms_without_events_get_a_statement_and_leave_the_others_right():
    cases = CASES.assign(status=CASES["status"].mask((CASES["group"] == "d") | (CASES["site"] == "west"), "open"))
    table = cox(followed(cases.drop(columns="patient")), GROUPS, CASES[["site"]]).hazards.set_index("level")
    same(table.loc[["b", "c", "north"], HAZARDS], [R["cox_no_events"][row] for row in (0, 1, 3)])
    assert table.loc[["d", "west"], HAZARDS].isna().all(axis=None)
    assert table.loc["d", "note"] == "No case had the outcome."
    assert table.loc["west", "note"].startswith("No finite estimate")


def test_cox_agrees_with_lifelines():
    from lifelines import CoxPHFitter

    frame = pd.get_dummies(CASES[["days", "group"]], drop_first=True).assign(event=CASES["status"] == "outcome")
    theirs = CoxPHFitter().fit(frame, "days", "event", fit_options={"precision": 1e-12, "r_precision": 1e-15}).summary
    same(cox(INDEPENDENT, GROUPS).hazards[["hr", "p"]][1:], theirs[["exp(coef)", "p"]])


def test_rank_tests():
    overall, pairs = rank_tests(CASES["marker"], GROUPS)
    same(overall, R["kruskal"])
    same(pairs.filter(like="dunn"), R["dunn"])
    same(pairs.filter(like="wilcoxon"), R["wilcoxon"])


def test_wilcoxon_is_exact_in_small_samples_without_ties():
    values = CASES["marker"].dropna()
    values = (values + np.arange(1, len(values) + 1) / 1000).iloc[:70]
    same(rank_tests(values, GROUPS)[1].filter(like="wilcoxon"), R["wilcoxon_exact"])


def test_descriptive_table():
    table = describe(COVARIATES, GROUPS)
    same(table.query("attribute == 'age'")[["missing", "mean", "sd", "median", "q1", "q3", "smd"]], R["age"])
    same(table.query("level == 'west'")[["share", "smd"]], R["west"])
