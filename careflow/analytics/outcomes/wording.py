"""The outcome frames as people read them: each estimate beside its interval. A missing number is blank."""

import pandas as pd

from careflow.analytics.outcomes.cox import GROUP

MAX_PAIRS = 5


def risk(table: pd.DataFrame) -> pd.DataFrame:
    table = table[table.groupby("outcome")["known"].transform("sum") > 0]
    counts = {"Outcome": "outcome", "Group": "group", "Events": "events", "Known": "known", "Not known": "unknown"}
    return _table(
        table,
        counts,
        {
            "Risk": _text(table["risk"], ".1%"),
            "Relative risk (95% CI)": interval(table["rr"], table["low"], table["high"]),
            "Difference, % points": interval(100 * table["rd"], 100 * table["rd_low"], 100 * table["rd_high"], ".1f"),
            "p (Holm)": _p(table["p_holm"]),
            "Note": table["note"],
        },
    )


def onset(groups: pd.DataFrame, incidence: pd.DataFrame, measures: pd.DataFrame) -> pd.DataFrame:
    """For each group and outcome, how many had it and how soon: the careflow paper's Table 2."""
    times = measures[measures["kind"] == "onset"].rename(columns={"measure": "outcome"})
    keys = dict.fromkeys(["outcome", "group"], object)
    table = incidence.astype(keys).merge(times.astype(keys), on=list(keys))
    table["size"] = table["group"].map(groups.set_index("group")["cases"])
    return _table(
        table,
        {"Outcome": "outcome", "Group": "group", "Cases": "size", "Followed": "cases", "Events": "events"},
        {
            "Share": _text(table["share"], ".1%"),
            "Mean days": _text(table["mean"], ",.1f"),
            "Median days (quartiles)": interval(table["median"], table["q1"], table["q3"], ",.1f"),
        },
    )


def incidence(table: pd.DataFrame) -> pd.DataFrame:
    table = table.assign(ended=table["competing"] + table["ruled_out"], censored=table["lost"] + table["open"])
    counts = {"Events": "events", "Other end": "ended", "Event-free": "event_free", "Censored": "censored"}
    return _table(
        table,
        {"Outcome": "outcome", "Group": "group", "Followed": "cases"} | counts,
        {
            "By day": _text(table["days"], ",.0f"),
            "Incidence, % (95% CI)": interval(100 * table["incidence"], 100 * table["low"], 100 * table["high"], ".1f"),
            "Method": table["method"],
        },
    )


def hazards(table: pd.DataFrame) -> pd.DataFrame:
    terms = [
        level if term == GROUP else f"{term}: {level} against {against}" if level else f"{term}, per unit"
        for term, level, against in zip(table["term"], table["level"], table["against"], strict=True)
    ]
    return _table(
        table.assign(term=terms),
        {"Outcome": "outcome", "Model": "model", "Group or covariate": "term", "Events": "events", "Cases": "cases"},
        {
            "Hazard ratio (95% CI)": interval(table["hr"], table["low"], table["high"]),
            "p": _p(table["p"]),
            "p (Holm)": _p(table["p_holm"]),
            "Note": table["note"],
        },
    )


def tests(table: pd.DataFrame) -> pd.DataFrame:
    return _table(
        _titled(table) if "measure" in table else table,
        {name.capitalize(): name for name in ("measure", "outcome", "test", "model", "term")},
        {
            "Chi-squared": _text(table["statistic"], ",.2f"),
            "df": _text(table["df"], ".0f"),
            "p": _p(table["p"]),
            "p (Holm)": _p(table["p_holm"]),
        },
    )


def measures(table: pd.DataFrame) -> pd.DataFrame:
    table = table[table["kind"] != "onset"]
    return _table(
        table,
        {"Measure": "measure", "Group": "group", "Cases": "count", "Missing": "missing"},
        {"Median (quartiles)": interval(table["median"], table["q1"], table["q3"], ""), "Unit": table["unit"]},
    )


def pairs(table: pd.DataFrame) -> pd.DataFrame:
    """The MAX_PAIRS pairs of each measure that differ most. Their p-values are adjusted for all the pairs."""
    closest = table.sort_values("dunn_p", kind="stable").groupby(["kind", "measure"]).head(MAX_PAIRS)
    table = _titled(closest).sort_values("measure", kind="stable")
    return _table(
        table,
        {"Measure": "measure", "Group": "group", "Other group": "other"},
        {
            "Dunn z": _text(table["dunn_z"], ".2f"),
            "Dunn p (Holm)": _p(table["dunn_p_holm"]),
            "Wilcoxon p (Holm)": _p(table["wilcoxon_p_holm"]),
        },
    )


def attributes(table: pd.DataFrame) -> pd.DataFrame:
    spread = [f"{_number(m, '')} ({_number(s, '')})" for m, s in zip(table["mean"], table["sd"], strict=True)]
    return _table(
        table,
        {"Attribute": "attribute", "Value": "level", "Group": "group", "Cases": "count", "Missing": "missing"},
        {
            "Share": _text(table["share"], ".1%"),
            "Mean (SD)": [text.removesuffix(" ()") for text in spread],
            "Median (quartiles)": interval(table["median"], table["q1"], table["q3"], ""),
            "Standardised difference": _text(table["smd"], ".2f"),
        },
    )


def interval(estimates: pd.Series, lows: pd.Series, highs: pd.Series, style: str = ".2f") -> list[str]:
    def one(estimate: str, low: str, high: str) -> str:
        if not low:
            return estimate
        return f"{estimate} ({low} to {high})" if high else f"above {low}"

    return list(map(one, *(_text(column, style) for column in (estimates, lows, highs)), strict=True))


def _table(table: pd.DataFrame, kept: dict[str, str], worded: dict[str, list[str] | pd.Series]) -> pd.DataFrame:
    """Names and counts as they are, then the worded columns that are not blank throughout."""
    columns = {title: table[name].reset_index(drop=True) for title, name in kept.items() if name in table}
    return pd.DataFrame(columns | {title: list(texts) for title, texts in worded.items() if any(texts)})


def _titled(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(
        measure=[f"Onset of {m}" if k == "onset" else m for k, m in zip(table["kind"], table["measure"], strict=True)]
    )


def _text(values: pd.Series, style: str) -> list[str]:
    return [_number(value, style) for value in values]


def _number(value: float, style: str) -> str:
    """Without a style, three significant digits or all the whole ones."""
    if pd.isna(value):
        return ""
    return format(value, style or (",.0f" if abs(value) >= 100 else ".3g"))


def _p(values: pd.Series) -> list[str]:
    return ["<0.001" if value < 0.001 else _number(value, ".3f") for value in values]
