"""The report's chapter on the outcomes of one grouping."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from careflow.analytics.careflows.tree import OTHER
from careflow.analytics.disclosure import Disclosure
from careflow.analytics.outcomes import notes
from careflow.analytics.outcomes.cox import ALL, GROUP
from careflow.analytics.outcomes.result import Outcomes
from careflow.app.charts import outcomes as charts
from careflow.app.charts.theme import short_names
from careflow.app.report import descriptives
from careflow.app.report.document import Figure, Part, intervals, numbers, percents, table
from careflow.study.outcomes import Outcome
from careflow.workspace.outcomes import FROM_PATHWAYS, UNCHECKED
from careflow.workspace.run import Run

MOST_DRAWN, LONGEST_NAME = 20, 55
POINTS_PER_TICK = 5


def chapter(run: Run, result: Outcomes, rules: Disclosure) -> Iterator[Part]:
    groups = rules.listed(result.groups, "group", known=result.grouping == "clusters")
    if groups.empty:
        yield "No group has enough cases to be shown."
        return
    names = _labels(result.grouping, groups["group"])
    if run.study.outcomes:
        yield from _methods(run, result)
    yield from descriptives.attributes(result, names, rules)
    for name, outcome in run.study.outcomes.items():
        yield from _Outcome(result, name, names, rules).parts(outcome, len(run.cohort.attrition) + 1)
    yield from descriptives.measures(result, names, rules)


def _labels(grouping: str, groups: pd.Series) -> dict[str, str]:
    """What each group is called, in the order of the tables. Careflows have the numbers of their own chapter."""
    if grouping == "clusters":
        return {name: f"Cluster {name}" for name in groups.sort_index()}
    names = {name: name for name in groups if name != OTHER}
    if grouping == "careflows":
        short = short_names(list(names))
        fit = max(map(len, short.values()), default=0) <= LONGEST_NAME
        names = {name: f"Careflow {number}" + f": {short[name]}" * fit for number, name in enumerate(names, 1)}
    return names | {name: name for name in groups if name == OTHER}


def _methods(run: Run, result: Outcomes) -> Iterator[str]:
    covariates = [name for name in run.study.compare.covariates if name != result.grouping]
    adjusted = f" Adjusted risks (standardised from a logistic model) and hazards allow for {', '.join(covariates)}."
    yield (
        f"Follow-up starts where the window {'starts' if result.descriptive else 'ends'}. A relative risk sets a group "
        "against all other cases, among those whose result is known. Hazard ratios are from Cox's model. An open case "
        "is censored. Intervals are 95% and allow for patients with several cases; p-values are Holm-adjusted."
        + adjusted
        * bool(covariates)
    )
    yield from notes.on_study(run.study)
    if result.grouping not in FROM_PATHWAYS and not result.descriptive:
        yield UNCHECKED


class _Outcome:
    def __init__(self, result: Outcomes, name: str, names: dict[str, str], rules: Disclosure) -> None:
        self.result, self.name, self.names, self.rules = result, name, names, rules

    def parts(self, outcome: Outcome, first_rule: int) -> Iterator[Part]:
        rules, attrition = self.rules, self._own(self.result.attrition)[first_rule:]
        within = f" within {outcome.horizon}" if outcome.horizon else ""
        definition = f"The outcome is {' or '.join(outcome.activities)}{within}"
        columns = {"Removed": rules.cells(attrition["removed"]), "Remaining": rules.cells(attrition["remaining"])}
        yield table(self._title("Cases followed"), f"{definition}.", {"Rule": attrition["rule"]} | columns)
        yield from self._risk()
        yield from self._hazards()
        yield from self._curves()

    def _title(self, text: str) -> str:
        return f"{text}: {self.name}" + " (descriptive)" * self.result.descriptive

    def _own(self, frame: pd.DataFrame) -> pd.DataFrame:
        return frame[frame["outcome"] == self.name]

    def _listed(self, frame: pd.DataFrame, key: str = "group") -> pd.DataFrame:
        """A row for each listed group, in order."""
        return frame.set_index(key).reindex(list(self.names)).rename_axis("group")

    def _risk(self) -> Iterator[Part]:
        rules, risk, adjusted = self.rules, self._own(self.result.risk), self._own(self.result.adjusted_risk)
        if not (self.result.settings["outcomes"][self.name]["horizon"] or risk["known"].any()):
            yield f"{self.name}: there is no relative risk without a horizon or cases known to be free of it."
            return
        rows = self._listed(risk)
        crude = rules.risks(rows, risk[["events", "known"]].sum())
        columns = {
            "Group": self.names.values(),
            "Events": rules.cells(rows["events"]),
            "Known": rules.cells(rows["known"]),
            "Risk": percents(rules.shares(rows["events"], rows["known"])),
            "Relative risk": intervals(crude),
            "p": rules.p_values(rows["p_holm"].where(crude["low"].notna())),
        }
        if len(adjusted):
            own = self._listed(adjusted)
            shown = rules.modelled(own, "rr", rules.supports(own, adjusted[["events", "known"]].sum()))
            columns["Adjusted relative risk"] = self._worded(shown)
        explanation = "Above 1, the outcome is more common than in the rest. Cases that are open or lost are not known."
        yield table(self._title("Risk"), explanation, columns)

        drawn = crude.assign(events=rules.cells(rows["events"]), known=rules.cells(rows["known"]), note="")
        drawn = drawn[drawn["low"].notna()].rename(self.names).rename(columns={"estimate": "rr"}).reset_index()
        if len(drawn):
            chart = charts.forest(drawn[:MOST_DRAWN], f"Relative risk: {self.name}", self.result.descriptive)
            which = f"The first {MOST_DRAWN} groups" if len(drawn) > MOST_DRAWN else "The groups"
            yield Figure(self._title("Relative risk"), f"{which} that have an estimate.", chart)

    def _worded(self, shown: pd.DataFrame) -> list[str]:
        """Two digits are written as two, as in 1.0."""
        if self.rules.exact:
            return intervals(shown)
        return [re.sub(r"(?<![\d.,])\d(?![\d.,])", r"\g<0>.0", text) for text in intervals(shown, ",.6g")]

    def _hazards(self) -> Iterator[Part]:
        rules, hazards = self.rules, self._own(self.result.hazards)
        rows = self._listed(self._own(self.result.incidence))
        columns = {"Group": self.names.values(), "Followed": rules.cells(rows["cases"])}
        columns["Events"] = rules.cells(rows["events"])
        for model, own in hazards[hazards["term"] == GROUP].groupby("model", sort=False):
            own, reference = self._listed(own, "level"), own["against"].iloc[0]
            enough = rules.counts(own["events"]).notna()
            if enough.get(reference, False):
                shown = rules.modelled(own, "hr", enough)
                worded = pd.Series(self._worded(shown), own.index).mask(own.index == reference, "reference")
                columns["Hazard ratio" if model == "crude" else "Adjusted hazard ratio"] = worded
        explanation = "Above 1, the outcome comes at a higher rate than in the reference group."
        if "Hazard ratio" not in columns:
            explanation = "The reference group has too few events for hazard ratios to be shown."
        tests = self._own(self.result.tests)
        if rules.counts(rows["events"]).count() > 1:
            for p in rules.p_values(tests.loc[tests["test"] == "log-rank", "p_holm"]):
                explanation += f" Log-rank test of all groups: p {p}."
            if (
                (tests["test"] == "proportional hazards") & tests["term"].isin([GROUP, ALL]) & (tests["p"] < 0.05)
            ).any():
                explanation += " Hazards do not look proportional, so a ratio is an average over time."
        yield table(self._title("Hazards"), explanation, columns)

    def _curves(self) -> Iterator[Figure]:
        rules, ends = self.rules, self._listed(self._own(self.result.incidence))
        ends = ends[rules.counts(ends["events"]).notna() & (ends["cases"] > 0)]
        points, at_risk = (self._own(frame) for frame in (self.result.curves, self.result.at_risk))
        at_risk = pd.concat([at_risk[:0], *(at_risk[at_risk["group"] == name] for name in ends.index)])
        ticks, explanation = np.unique(at_risk["days"]), ""
        if not rules.exact:
            if len(ticks) < 2:
                return
            grid = np.arange(len(ticks) * POINTS_PER_TICK + 1) * ticks[1] / POINTS_PER_TICK
            parts = [self._coarse(points[points["group"] == name], size, grid) for name, size in ends["cases"].items()]
            points = pd.concat(parts)
            at_risk = at_risk[["group", "days"]].assign(at_risk=rules.counts(at_risk["at_risk"])).dropna()
            at_risk = at_risk[(at_risk["days"] <= points["days"].max()) & at_risk["group"].isin(points["group"])]
            explanation = (
                f"Read every {numbers(pd.Series(grid[1:2]))[0]} days from rounded counts. "
                "A curve begins once it has enough events to show, and stops when few cases are at risk."
            )
        if len(at_risk):
            title = f"Incidence ({ends['method'].iloc[0]}): {self.name}"
            points, at_risk = (frame.assign(group=frame["group"].map(self.names)) for frame in (points, at_risk))
            chart = charts.curves(points, at_risk, title, self.result.descriptive)
            yield Figure(self._title("Cumulative incidence"), explanation, chart)

    def _coarse(self, points: pd.DataFrame, cases: int, grid: np.ndarray) -> pd.DataFrame:
        """One group's curve at fixed times, so that no step is one case's event."""
        points = points[self.rules.counts(points["at_risk"]).notna()]
        days = grid[: grid.searchsorted(points["days"].max()) + 1]
        at = points.iloc[points["days"].searchsorted(days, "right") - 1].reset_index(drop=True)
        shown = self.rules.rates(at["incidence"], at["low"], at["high"], pd.Series(cases, at.index))
        return shown.rename(columns={"estimate": "incidence"}).assign(group=at["group"], days=days).dropna()
