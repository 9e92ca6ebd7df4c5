"""Figures of outcomes by group: the forest plot, curves with numbers at risk, and distributions."""

from collections.abc import Iterable

import altair as alt
import numpy as np
import pandas as pd

from careflow.analytics.careflows.tree import ARROW
from careflow.analytics.outcomes.cox import GROUP
from careflow.analytics.outcomes.notes import DESCRIPTIVE
from careflow.analytics.outcomes.result import Outcomes
from careflow.app.charts.theme import PALETTE, short_names

COLOURS = [colour for colour in PALETTE if colour != "#F0E442"][:8]  # a yellow line is too faint
MAX_CURVES = len(COLOURS)
WIDTH, ROW, LABEL = 460, 28, 320
LINE = 54  # characters that fit in a label
type Figures = dict[str, alt.VConcatChart]


def figures(result: Outcomes) -> Figures:
    """Every figure that has something to show, by title."""
    drawn: Figures = {}
    for name in dict.fromkeys(result.risk["outcome"]):
        drawn |= risk_figures(result, name) | survival_figures(result, name) | measure_figures(result, name)
    return drawn | measure_figures(result)


def risk_figures(result: Outcomes, outcome: str) -> Figures:
    tables = {"Relative risk": result.risk, "Adjusted relative risk": result.adjusted_risk}
    return _forests(result, outcome, tables)


def survival_figures(result: Outcomes, outcome: str, groups: list[str] | None = None) -> Figures:
    """The curves, of some `groups` if given, and the hazard ratios."""
    frames = result.curves, result.at_risk, result.incidence
    points, at_risk, ends = (f[(f["outcome"] == outcome) & f["group"].isin(groups or f["group"])] for f in frames)
    drawn: Figures = {}
    if len(points):
        method = ends["method"].iloc[0]
        title = f"{method} curves: {outcome}"
        drawn[title] = curves(points, at_risk, title, result.descriptive, survival=method == "Kaplan-Meier")
    hazards = result.hazards[result.hazards["term"] == GROUP]
    titles = {"Hazard ratio": "crude", "Adjusted hazard ratio": "adjusted"}
    return drawn | _forests(result, outcome, {t: hazards[hazards["model"] == model] for t, model in titles.items()})


def measure_figures(result: Outcomes, outcome: str | None = None) -> Figures:
    """The biomarkers and the times between events, or else the times to an outcome."""
    table, onset = result.measures, result.measures["kind"] == "onset"
    table = table[~onset] if outcome is None else table[onset & (table["measure"] == outcome)]
    drawn: Figures = {}
    for (name, _), rows in table.groupby(["measure", "kind"], sort=False):
        if rows["count"].any():
            title = str(name) if outcome is None else f"Onset of {name}, among the cases that had it"
            drawn[title] = distributions(rows, title, result.descriptive)
    return drawn


def _forests(result: Outcomes, outcome: str, tables: dict[str, pd.DataFrame]) -> Figures:
    chosen = {f"{title}: {outcome}": table[table["outcome"] == outcome] for title, table in tables.items()}
    return {
        title: forest(rows, title, result.descriptive) for title, rows in chosen.items() if rows["low"].notna().any()
    }


def forest(table: pd.DataFrame, title: str = "Relative risk", descriptive: bool = False) -> alt.VConcatChart:
    """Ratios with their intervals, on a log axis: one outcome's rows of a risk table, or of hazard ratios."""
    hazards = "hr" in table
    data = pd.DataFrame({"group": table["level" if hazards else "group"], "ratio": table["hr" if hazards else "rr"]})
    data["group"] = _short(data["group"], data["group"])
    data = data.assign(low=table["low"], high=table["high"], note=table["note"])
    counts = table["events"].astype(str) + "/" + table["cases" if hazards else "known"].astype(str)
    data["text"] = [f"{_interval(row)}, {count}" for row, count in zip(data.to_dict("records"), counts, strict=True)]
    ends = data[["ratio", "low", "high"]].to_numpy(float)
    ends = np.append(ends[np.isfinite(ends) & (ends > 0)], [0.6, 1.7])
    least, most = max(ends.min() / 1.2, 1e-3), min(ends.max() * 1.2, 1e3)
    # An open-ended interval runs to the edge, and an estimate beyond the axis has no point.
    data["high"] = data["high"].fillna(most).where(data["low"].notna()).clip(least, most)
    data["low"], data["ratio"] = data["low"].clip(least, most), data["ratio"].where(data["ratio"].between(least, most))

    steps = (1, 2, 5) if most / least < 300 else (1,)
    ticks = [tick for power in range(-3, 4) for step in steps if least <= (tick := step * 10.0**power) <= most]
    label = "Hazard ratio against the reference" if hazards else "Relative risk against the rest"
    axis = alt.Axis(values=ticks, format=".4~r", title=f"{label} (95% interval, log scale)")
    scale = alt.Scale(type="log", domain=[least, most], nice=False)
    base = alt.Chart(data).encode(_rows(data), tooltip=["group:N", alt.Tooltip("text:N", title="estimate"), "note:N"])
    layers = [
        base.mark_text(align="left", dx=10, x="width").encode(text="text:N"),
        base.mark_rule(color=COLOURS[0], strokeWidth=2).encode(alt.X("low:Q", scale=scale, axis=axis), x2="high:Q"),
        base.mark_square(color=COLOURS[0], size=70, opacity=1).encode(alt.X("ratio:Q", scale=scale, axis=axis)),
        alt.Chart(pd.DataFrame({"one": [1]})).mark_rule(strokeDash=[4, 3]).encode(alt.X("one:Q", axis=axis)),
    ]
    explanation = "Right of the dashed line is more than the comparison. After each estimate: events/cases."
    return _by_row(layers, _title(title, explanation, descriptive))


def curves(
    points: pd.DataFrame,
    at_risk: pd.DataFrame,
    title: str = "Incidence",
    descriptive: bool = False,
    survival: bool = False,
) -> alt.VConcatChart:
    """One outcome's incidence, or Kaplan-Meier `survival`, above the numbers at risk. Of many groups, the largest."""
    sizes = at_risk.groupby("group", sort=False)["at_risk"].max()
    shown = list(sizes.index[sizes.index.isin(sizes.astype(int).nlargest(MAX_CURVES).index)])
    columns = ["survival", "survival_low", "survival_high"] if survival else ["incidence", "low", "high"]
    data = points.loc[points["group"].isin(shown), ["group", "days", *columns]]
    data = data.set_axis(["group", "days", "share", "low", "high"], axis=1)
    data = data.assign(low=data["low"].fillna(data["share"]), high=data["high"].fillna(data["share"]))
    counts = at_risk.loc[at_risk["group"].isin(shown), ["group", "days", "at_risk"]]
    data, counts = (frame.assign(group=_short(frame["group"], shown)) for frame in (data, counts))

    scale = alt.Scale(domain=[0, float(points["days"].to_numpy().max(initial=0)) or 1], nice=False)
    since = "Days from the start of the window" if descriptive else "Days from the end of the window"
    x = alt.X(
        "days:Q", scale=scale, axis=alt.Axis(values=sorted(set(counts["days"].tolist())), title=since, format=",.10~r")
    )
    share = alt.Axis(format="~%", title="Free of the outcome (Kaplan-Meier)" if survival else "Cumulative incidence")
    legend = alt.Legend(title=None, orient="top", direction="vertical", labelLimit=WIDTH, symbolOpacity=1)
    colour = alt.Color("group:N", scale=alt.Scale(domain=_short(shown, shown), range=COLOURS), legend=legend)
    base = alt.Chart(data).encode(x, colour)
    band = base.mark_area(interpolate="step-after", opacity=0.3 / max(len(shown), 2)).encode(
        alt.Y("low:Q", axis=share), y2="high:Q"
    )
    line = base.mark_line(interpolate="step-after").encode(
        alt.Y("share:Q", axis=share),
        tooltip=["group:N", alt.Tooltip("days:Q", format=",.1f"), alt.Tooltip("share:Q", format=".1%")],
    )
    numbers = alt.Chart(
        counts, title=alt.Title("At risk", anchor="start", fontSize=11), width=WIDTH, height=alt.Step(17)
    )
    numbers = numbers.mark_text().encode(x.axis(None), _rows(counts, 22), alt.Text("at_risk:Q", format=","))
    explanation = "Bands are 95% intervals at each time."
    if len(shown) < len(sizes):
        explanation += f" The {len(shown)} largest of {len(sizes)} groups are drawn."
    plot = (band + line).properties(width=WIDTH, height=280)
    return alt.vconcat(plot, numbers.properties(view={"stroke": None}), title=_title(title, explanation, descriptive))


def distributions(summary: pd.DataFrame, title: str, descriptive: bool = False) -> alt.VConcatChart:
    """Box plots of one measure's rows of `Outcomes.measures`."""
    data = summary.loc[summary["count"] > 0, ["group", "count", "p5", "q1", "median", "q3", "p95"]]
    data = data.assign(group=_short(data["group"], data["group"]))
    axis = alt.Axis(title=next(iter(summary["unit"]), "") or "Value as recorded")
    base = alt.Chart(data).encode(_rows(data), tooltip=["group:N", "count:Q", alt.Tooltip("median:Q", format=",.4~g")])
    layers = [
        base.mark_rule().encode(alt.X("p5:Q", axis=axis, scale=alt.Scale(zero=False)), x2="p95:Q"),
        base.mark_bar(size=13, color=COLOURS[4]).encode(alt.X("q1:Q", axis=axis), x2="q3:Q"),
        base.mark_tick(size=15, thickness=2, color="black").encode(alt.X("median:Q", axis=axis)),
        base.transform_calculate(text="'n = ' + format(datum.count, ',')")
        .mark_text(align="left", dx=10, x="width")
        .encode(text="text:N"),
    ]
    explanation = "One value a case: the median, the quartiles, and the 5th and 95th percentiles."
    return _by_row(layers, _title(title, explanation, descriptive))


def _by_row(layers: list[alt.Chart], title: alt.Title) -> alt.VConcatChart:
    """As a concatenation, because Streamlit squeezes any other chart's labels into the width of its plot."""
    return alt.vconcat(alt.LayerChart(layer=layers, width=WIDTH * 0.8, height=alt.Step(ROW)), title=title)


def _short(names: Iterable[str], among: Iterable[str]) -> list[str]:
    short = short_names(list(among))
    return [short[name] for name in names]


def _rows(data: pd.DataFrame, padding: int = 6) -> alt.Y:
    """A long careflow takes two lines: cut short, it would look like those that differ from it only at the end."""
    cut = f"lastindexof(slice(datum.label, 0, {LINE}), '{ARROW}')"
    long = f"length(datum.label) > {LINE} && {cut} > 0"
    axis = alt.Axis(
        title=None,
        ticks=False,
        domain=False,
        labelExpr=f"{long} ? [slice(datum.label, 0, {cut}), slice(datum.label, {cut} + 1)] : datum.label",
        labelOffset=alt.ExprRef(f"{long} ? -5 : 0"),
        labelLineHeight=11,
        labelOverlap=False,
        labelLimit=LABEL,
        labelPadding=padding,
    )
    return alt.Y("group:N", scale=alt.Scale(domain=list(dict.fromkeys(data["group"]))), axis=axis)


def _title(text: str, explanation: str, descriptive: bool) -> alt.Title:
    return alt.Title(
        text, subtitle=[explanation, DESCRIPTIVE] if descriptive else explanation, anchor="start", limit=900
    )


def _interval(row: dict) -> str:
    if pd.isna(row["low"]):
        return "reference" if "reference" in row["note"] else "no estimate"
    if pd.isna(row["high"]):
        return f"above {row['low']:.2f}"
    return f"{row['ratio']:.2f} ({row['low']:.2f} to {row['high']:.2f})"
