"""The tables of surveillance as people read them."""

import pandas as pd

from careflow.analytics.outcomes.wording import interval
from careflow.analytics.watch.guidelines import COUNTS

MEASURES = {"share": "Share of cases", "outcome": "Outcome rate", "broken": "Rule broken"}


def rates(table: pd.DataFrame, by: str | None = None) -> pd.DataFrame:
    kept = {"Rule": table["name"]} | ({by: table["value"]} if by else {})
    return pd.DataFrame(kept | _titled(table, COUNTS) | {"Meet it (95% interval)": _rate(table)})


def compliance(table: pd.DataFrame) -> pd.DataFrame:
    columns = {
        "Rule": table["name"],
        "If broken": _fraction(table["events"], table["known"]),
        "If not": _fraction(table["rest_events"], table["rest_known"]),
        "Relative risk (95% interval)": interval(table["rr"], table["low"], table["high"]),
        "Note": table["note"],
    }
    return pd.DataFrame(columns)


def validation(table: pd.DataFrame) -> pd.DataFrame:
    scores = {"AUC": _text(table["auc"], ".3f"), "Brier score": _text(table["brier"], ".4f")}
    means = {"Mean risk": _text(table["predicted"]), "Observed": _text(table["observed"])}
    return pd.DataFrame({"Model": table["model"]} | scores | means)


def alerts(counts: pd.DataFrame) -> pd.DataFrame:
    names = {"open": "Open cases", "worklist": "On the worklist", "new": "New on it", "min_risk": "From a risk of"}
    return counts.assign(min_risk=_text(counts["min_risk"])).rename(columns=names)


def trends(table: pd.DataFrame) -> pd.DataFrame:
    columns = {"Period": table["period"], "Measure": table["measure"].map(MEASURES), "Of": table["name"]}
    columns |= _titled(table, ["site", "cases", "open", "events"]) | {"Rate (95% interval)": _rate(table)}
    limits = interval(table["expected"], table["lower_limit"], table["upper_limit"], ".1%")
    return pd.DataFrame(columns | {"Expected (limits)": limits, "Signal": table["signal"]})


def changes(table: pd.DataFrame) -> pd.DataFrame:
    """The groups that the load did anything to."""
    changed = table[table[["new_cases", "moved_in", "moved_out"]].any(axis=1)]
    return pd.DataFrame(_titled(changed, list(table)))


def _titled(table: pd.DataFrame, names: list[str]) -> dict[str, pd.Series]:
    return {name.replace("_", " ").capitalize(): table[name] for name in names}


def _rate(table: pd.DataFrame) -> list[str]:
    return interval(table["rate"], table["low"], table["high"], ".1%")


def _text(values: pd.Series, style: str = ".1%") -> list[str]:
    return [format(value, style) for value in values]


def _fraction(events: pd.Series, cases: pd.Series) -> list[str]:
    return [f"{a:,} of {n:,}" + (f" ({a / n:.1%})" if n else "") for a, n in zip(events, cases, strict=True)]
