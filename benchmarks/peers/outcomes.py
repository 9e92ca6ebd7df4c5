"""All the outcome tables for 20 groups of the registry, beside the same estimates from lifelines and statsmodels."""

from collections.abc import Iterator

import pandas as pd

from benchmarks.common import Race, seconds
from benchmarks.workloads import Inputs
from careflow.analytics.outcomes.comparison import compare
from careflow.analytics.outcomes.followup import follow_up
from careflow.analytics.outcomes.observed import Observed

GROUPS = 20


def with_libraries(cases: pd.DataFrame, covariates: pd.DataFrame) -> None:
    """Curves, log-rank, both Cox models without their check, and a logistic model a group, from ready follow-up."""
    from lifelines import CoxPHFitter, KaplanMeierFitter, statistics
    from statsmodels.api import Logit

    cases = cases.assign(event=cases["status"] == "outcome", group=cases["group"].cat.remove_unused_categories())
    x = pd.get_dummies(covariates, drop_first=True, dtype=float)
    statistics.multivariate_logrank_test(cases["days"], cases["group"], cases["event"])
    crude = pd.get_dummies(cases[["days", "event", "group"]], drop_first=True, dtype=float)
    for frame in (crude, crude.join(x)):
        CoxPHFitter().fit(frame, "days", "event")
    for group, own in cases.groupby("group", observed=True):
        KaplanMeierFitter().fit(own["days"], own["event"])
        terms = x.assign(one=1.0, inside=(cases["group"] == group).astype(float))
        Logit(cases["result"], terms, missing="drop").fit(disp=False, cov_type="HC0")


def races(inputs: Inputs) -> Iterator[Race]:
    with inputs["registry"].loaded() as workspace:
        timelines, cohort, _ = given = workspace.timelines(), workspace.cohort(), workspace.windows()
    study = workspace.study
    rank = cohort.pathways["cases"].rank(method="first", ascending=False).clip(upper=GROUPS)
    groups = cohort.by_case(rank.astype(int).astype("category"))  # the commonest pathways, and the rest
    ours = seconds(lambda: compare(Observed(*given, study), groups, "").tables(), 3)
    cases = follow_up(*given, study.outcomes["bad"], study.observation).cases.assign(group=groups)
    theirs = seconds(lambda: with_libraries(cases, timelines.cases.loc[cases.index, list(study.compare.covariates)]))
    yield f"All outcome tables, {GROUPS} groups", "lifelines and statsmodels, the models alone", ours, theirs
