"""What a reader must be told to read the outcome tables rightly."""

from collections.abc import Iterator

import pandas as pd

from careflow.analytics.outcomes.cox import ALL, GROUP
from careflow.analytics.outcomes.followup import FollowUp
from careflow.analytics.outcomes.inference import repeated
from careflow.study import Study
from careflow.study.outcomes import Outcome

DESCRIPTIVE = "Descriptive only: the pathways overlap the outcome, so they can predict it by construction."


def on_study(study: Study) -> Iterator[str]:
    if study.pathway.whole:
        yield DESCRIPTIVE
    if not study.outcomes:
        yield 'The study names no outcome. For risk and survival, add [outcomes.NAME] with activities = ["..."].'
    rules = [*study.cohort.include, *study.cohort.exclude]
    if study.outcomes and any(rule.activities and rule.when in ("ever", "after") for rule in rules):
        yield 'A cohort rule looks past the window, which can bias outcomes. Give it when = "before" or "during".'


def on_outcome(name: str, outcome: Outcome, followed: FollowUp, covariates: pd.DataFrame) -> Iterator[str]:
    cases = followed.cases
    if cases.empty:
        yield f"{name}: no case is left to follow after its window. The attrition table says why."
        return
    if not (outcome.horizon or outcome.ruled_out_by):
        yield f'{name}: no case is known to be free of it, so there is no relative risk. Set a horizon, such as "1y".'
    elif unknown := cases["result"].isna().sum():
        why = "open, lost, or too recent to reach the horizon" if outcome.horizon else "open or lost"
        yield (
            f"{name}: the risks leave out {unknown:,} of {len(cases):,} cases, which are {why}. "
            "The curves and hazard ratios use them for as long as they were observed."
        )
    if lacking := covariates.loc[cases.index].isna().any(axis=1).sum():
        yield f"{name}: the adjusted estimates leave out {lacking:,} of {len(cases):,} cases, which lack a covariate."
    if repeated(cases["patient"].to_numpy()):
        yield (
            "Some patients have several cases. Risks, hazard ratios and the Wald test are clustered by patient. "
            "Bands, the other tests, and intervals with a zero cell take cases as independent."
        )


def on_survival(study: Study, tables: dict[str, pd.DataFrame]) -> Iterator[str]:
    tests, hazards = tables["tests"], tables["hazards"]
    failed = tests[(tests["test"] == "proportional hazards") & tests["term"].isin([GROUP, ALL]) & (tests["p"] < 0.05)]
    for name in failed["outcome"]:
        yield f"{name}: hazards do not look proportional, so a hazard ratio is an average over time. See the curves."
    for name in study.outcomes:
        if name not in set(tests["outcome"]):
            yield f"{name}: there is no log-rank test, which needs events and two groups at risk."
    wanted = study.compare.reference
    if wanted and (hazards.loc[hazards["term"] == GROUP, "against"] != wanted).any():
        yield f'Where no group "{wanted}" has events, hazard ratios are against the largest group that has.'


def on_measures(tables: dict[str, pd.DataFrame]) -> Iterator[str]:
    tested = set(zip(tables["measure_tests"]["measure"], tables["measure_tests"]["kind"], strict=True))
    for (name, kind), count in tables["measures"].groupby(["measure", "kind"], sort=False)["count"].sum().items():
        if kind != "onset" and (name, kind) not in tested:
            yield f"{name}: " + ("a test needs two groups and values that differ." if count else "no case has a value.")
