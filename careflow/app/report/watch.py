"""The report's chapter on surveillance. The worklist names cases, so only its length is given."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from careflow.analytics.clusters.result import ClusterResult
from careflow.analytics.disclosure import Disclosure
from careflow.analytics.watch.rates import LIMITS
from careflow.analytics.watch.result import NO_DEVICE, RECENT, Watch
from careflow.analytics.watch.trends import ALL_CASES, ALL_SITES
from careflow.analytics.watch.wording import MEASURES
from careflow.app.charts import watch as charts
from careflow.app.report.document import Figure, Part, Table, intervals, numbers, table

MOST_TRENDS = 3


def chapter(result: Watch, clusters: ClusterResult | None, rules: Disclosure) -> Iterator[Part]:
    if clusters and result.settings.grouping == "clusters":
        result = _without(result, clusters.groups["name"].drop(rules.listed(clusters.groups, "name", known=True).index))
    yield (
        "Each case meets a guideline rule, breaks it, or is not yet due. Rates allow for cases that are still open. "
        "A signal is a rate beyond the control limits that earlier periods give."
    )
    mark = " (descriptive)" * result.descriptive
    for by in ("all", "site", "group", "period"):
        yield _rates(result.rates[result.rates["by"] == by], by, rules)
    risk = result.compliance_risk.reset_index(drop=True)
    if len(risk):
        totals = pd.DataFrame({name: risk[name] + risk[f"rest_{name}"] for name in ("events", "known")})
        yield table(
            f"Outcome after a broken rule: {result.outcome}{mark}",
            "Cases that had broken the rule when follow-up began, against the others that it applied to.",
            {
                "Rule": risk["name"],
                "Events": rules.cells(risk["events"]),
                "Known": rules.cells(risk["known"]),
                "Relative risk (95% interval)": intervals(rules.risks(risk, totals)),
            },
        )
    yield _signals(result.signals, mark, rules)
    yield from _trends(result, rules)
    if result.alerts.useful:
        scores = result.alerts.validation
        auc = numbers(rules.summaries(scores["auc"], result.alerts.sides["events"].min()), ".2f")[0]
        yield (
            f"Of {rules.text(len(result.open_cases))} open cases, {rules.text(len(result.worklist))} are on the "
            f"worklist. On later cases than it learnt from, the risk model had an AUC of {auc}. {NO_DEVICE}"
        )


def _without(result: Watch, groups: pd.Series) -> Watch:
    """A cluster that its own chapter leaves out must not turn up here."""
    rates, trends = result.rates, result.trends
    return replace(
        result,
        rates=rates[(rates["by"] != "group") | ~rates["value"].isin(groups)],
        trends=trends[(trends["measure"] == "broken") | ~trends["name"].isin(groups)],
    )


def _rates(rows: pd.DataFrame, by: str, rules: Disclosure) -> Table:
    rows = rows.assign(cases=rows["met"] + rows["broken"] + rows["not_yet_due"])
    if by == "period":
        rows = rows[rules.counts(rows["cases"]) > 0].groupby("name", sort=False).tail(RECENT)
    elif by != "all":
        rows = rules.listed(rows, "value").sort_values("name", kind="stable")
    titles = {"all": "Guideline rules", "period": "Rules in the latest periods"}
    return table(
        titles.get(by, f"Rules by {by}"),
        "Among the cases that each rule applies to.",
        {
            "Rule": rows["name"],
            **({} if by == "all" else {by.capitalize(): rows["value"]}),
            "Met": rules.cells(rows["met"]),
            "Broken": rules.cells(rows["broken"]),
            "Not yet due": rules.cells(rows["not_yet_due"]),
            "Meet it (95% interval)": _rate(rows, rows["met"], rules),
        },
    )


def _signals(rows: pd.DataFrame, mark: str, rules: Disclosure) -> Table:
    rows = rows[rules.counts(rows["events"]).notna()].reset_index(drop=True)
    return table(
        f"Signals in the latest periods{mark}",
        "When nothing changes, a few points are still beyond their limits."
        + " Signals that rest on few events are not listed." * (not rules.exact),
        {
            "Period": rows["period"],
            "Measure": rows["measure"].map(MEASURES),
            "Of": rows["name"],
            "Site": rows["site"],
            "Cases": rules.cells(rows["cases"]),
            "Events": rules.cells(rows["events"]),
            "Rate (95% interval)": _rate(rows, rows["events"], rules),
            "Signal": rows["signal"],
        },
    )


def _trends(result: Watch, rules: Disclosure) -> Iterator[Figure]:
    """The overall outcome rate, and the series of the latest signals."""
    keys = ["measure", "name", "site"]
    signals = result.signals[rules.counts(result.signals["events"]).notna()]
    wanted = dict.fromkeys([("outcome", ALL_CASES, ALL_SITES), *signals[keys].itertuples(index=False, name=None)])
    for key in list(wanted)[:MOST_TRENDS]:
        rows = result.trends[(result.trends[keys] == key).all(axis=1)]
        rows = rows[rules.counts(rows["cases"]).notna()]
        enough = rules.counts(rows["events"]).notna()
        if rows["rate"][enough].count() > 1:
            shown = rows[[*keys, "period"]].assign(
                signal=rows["signal"].where(enough, ""),
                **rules.rates(rows["rate"].where(enough), rows["low"], rows["high"], rows["cases"]),
                **{name: rules.counts(rows[name]) for name in ("cases", "events")},
                **{name: rules.summaries(rows[name], rows["cases"]) for name in LIMITS[:3]},
                open=rules.counts(rows["open"]).fillna(0),
            )
            descriptive = result.descriptive and key[0] == "outcome" and key[1] != ALL_CASES
            chart = charts.control(shown.rename(columns={"estimate": "rate"}), descriptive)
            explanation = "A period with few events has no point. Signals are from the true counts." * (not rules.exact)
            yield Figure(f"Trend: {MEASURES[key[0]]}, {key[1]}, {key[2]}", explanation, chart)


def _rate(rows: pd.DataFrame, events: pd.Series, rules: Disclosure) -> list[str]:
    rate = rows["rate"].astype(float).where(rules.counts(events).notna())
    return intervals(rules.rates(rate, rows["low"], rows["high"], rows["cases"]), ".0%")
