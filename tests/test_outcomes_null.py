"""Where the pathway has no effect and death cuts pathways short, 5% of intervals should exclude 1.

`python -m tests.test_outcomes_null` prints the rates, for the whole-pathway analysis too.
"""

import numpy as np
import pandas as pd

from careflow.analytics.outcomes.adjusted import adjusted_risk
from careflow.analytics.outcomes.cox import cox
from careflow.analytics.outcomes.followup import follow_up
from careflow.analytics.outcomes.risk import relative_risk
from tests.reference.outcomes import prepared, timelines

CASES, COHORTS = 1000, 200


def cohort(rng):
    """A visit or, at random, a scan each month, until cure after half a year or death. Only age bears on death."""
    age = rng.normal(50, 10, CASES)
    death = np.ceil(rng.exponential(450 / np.exp(0.04 * (age - 50))))
    end = np.minimum(death, 180)
    case, month = np.nonzero(np.arange(0, 180, 30) < end[:, None])
    care = {"_case": case, "day": 30 * month, "activity": np.where(rng.random(len(case)) < 0.2, "Scan", "Visit")}
    ends = {"_case": np.arange(CASES), "day": end, "activity": np.where(death <= 180, "Death", "Cure")}
    return timelines(pd.concat(map(pd.DataFrame, (care, ends))), age=age)


def rates(window, cohorts=COHORTS):
    """How often the interval for the pathways with a scan excludes 1. The outcome itself is no step."""
    settings = {"pathway": window | {"drop": ["Death", "Cure"]}}
    settings["outcomes"] = {"death": {"activities": "Death", "ruled_out_by": "Cure"}}
    rows = []
    for seed in range(cohorts):
        data, cases, edges, study = prepared(cohort(np.random.default_rng(seed)), settings)
        groups = cases.by_case(cases.pathways["steps"].map(lambda steps: "Scan" in steps).astype("category"))
        followed = follow_up(data, cases, edges, study.outcomes["death"], study.observation, study.pathway.whole)
        tables = {
            "relative risk": relative_risk(followed, groups),
            "adjusted relative risk": adjusted_risk(followed, groups, data.cases[["age"]]),
            "hazard ratio": cox(followed, groups).hazards.dropna(subset="hr"),
        }
        rows.append({name: not t["low"].iloc[-1] <= 1 <= t["high"].iloc[-1] for name, t in tables.items()})
    return pd.DataFrame(rows).mean()


def test_about_one_default_interval_in_twenty_excludes_one():
    # qbinom(c(0.025, 0.975), 200, 0.05) is 4 and 16
    assert rates({"until": "90d"}).between(4 / COHORTS, 16 / COHORTS).all()


def test_whole_pathways_find_an_effect_that_is_not_there():
    assert (rates({"whole": True}, 10) > 0.8).all()


if __name__ == "__main__":
    print(pd.DataFrame({"default": rates({"until": "90d"}), "whole": rates({"whole": True})}))
