"""Figures of surveillance: compliance, calibration and control charts."""

import altair as alt
import pandas as pd

from careflow.analytics.outcomes.notes import DESCRIPTIVE
from careflow.analytics.watch.result import Watch
from careflow.analytics.watch.trends import ALL_CASES, ALL_SITES
from careflow.analytics.watch.wording import MEASURES
from careflow.app.charts.outcomes import LABEL, ROW, WIDTH
from careflow.app.charts.theme import GREY, PALETTE, short_names

BLUE, ORANGE, RED = PALETTE[0], PALETTE[1], PALETTE[5]
MOST_LABELS = 24
_PAD = alt.AutoSizeParams(type="pad")  # or Streamlit fits titles and axes into the plot's own size


def figures(result: Watch) -> dict[str, alt.LayerChart]:
    """The main figures by title. They do not hide small counts."""
    drawn = {"Guideline rules": compliance(result.rules.assign(value=result.rules["name"]))} if result.judged else {}
    if len(result.alerts.calibration):
        drawn["Calibration"] = calibration(result.alerts.calibration)
    trends = result.trends
    main = trends[(trends["site"] == ALL_SITES) & ((trends["measure"] == "broken") | (trends["name"] == ALL_CASES))]
    return drawn | {_name(rows): control(rows) for _, rows in main.groupby(["measure", "name"], sort=False)}


def compliance(rates: pd.DataFrame, title: str = "Guideline rules") -> alt.LayerChart:
    """The share that meets a rule, for rows of `Watch.rates`."""
    data = rates[["rate", "low", "high"]].assign(value=rates["value"].map(short_names(rates["value"].tolist())))
    data["text"] = [
        f"{met:,} met, {broken:,} broken" for met, broken in zip(rates["met"], rates["broken"], strict=True)
    ]
    scale, axis = alt.Scale(domain=[0, 1]), alt.Axis(format="%", title="Cases that meet the rule (95% interval)")
    rows = alt.Y("value:N", sort=None, axis=alt.Axis(title=None, labelLimit=LABEL, ticks=False, domain=False))
    base = alt.Chart(data).encode(rows, tooltip=["value:N", alt.Tooltip("rate:Q", format=".1%"), "text:N"])
    layers = [
        base.mark_text(align="left", dx=10, x="width").encode(text="text:N"),
        base.mark_rule(color=BLUE, strokeWidth=2).encode(alt.X("low:Q", scale=scale, axis=axis), x2="high:Q"),
        base.mark_square(color=BLUE, size=70, opacity=1).encode(alt.X("rate:Q", scale=scale, axis=axis)),
    ]
    heading = alt.Title(title, subtitle="The rate allows for cases that are not yet due.", anchor="start")
    return alt.LayerChart(layer=layers, autosize=_PAD, title=heading, width=WIDTH * 0.8, height=alt.Step(ROW))


def calibration(bins: pd.DataFrame) -> alt.LayerChart:
    most = min(1.05 * max(bins["high"].max(), bins["predicted"].max()), 1)
    scale = alt.Scale(domain=[0, most])
    x = alt.X("predicted:Q", scale=scale, axis=alt.Axis(format="%", title="Predicted risk"))
    axis = alt.Axis(format="%", title="Had the outcome (95% interval)")
    colours = alt.Scale(domain=bins["model"].unique().tolist(), range=[BLUE, ORANGE])
    base = alt.Chart(bins).encode(x, alt.Color("model:N", scale=colours, legend=alt.Legend(title=None, orient="top")))
    perfect = alt.Chart(pd.DataFrame({"predicted": [0, most], "observed": [0, most]}))
    observed = alt.Y("observed:Q", scale=scale, axis=axis)
    tooltip = [alt.Tooltip(f"{name}:Q", format=".1%") for name in ("predicted", "observed")]
    layers = [
        perfect.mark_line(color=GREY, strokeDash=[4, 3]).encode(x, observed),
        base.mark_rule().encode(alt.Y("low:Q", scale=scale, axis=axis), y2="high:Q"),
        base.mark_line(point=True).encode(observed, tooltip=tooltip),
    ]
    explanation = "Later cases, by tenth of risk. The dashed line is perfect."
    return alt.LayerChart(
        layer=layers,
        autosize=_PAD,
        title=alt.Title("Calibration", subtitle=explanation, anchor="start"),
        width=WIDTH,
        height=340,
    )


def control(series: pd.DataFrame, descriptive: bool = False) -> alt.LayerChart:
    """One series of `Watch.trends`, with its intervals and control limits."""
    periods = series["period"].tolist()
    ticks = periods[:: -(-len(periods) // MOST_LABELS)]
    x = alt.X("period:O", axis=alt.Axis(title="Period in which the cases began", values=ticks, labelAngle=-45))
    axis = alt.Axis(format="~%", title=MEASURES[series["measure"].iloc[0]])
    base = alt.Chart(series.assign(provisional=series["open"] > 0)).encode(x)
    rate = alt.Y("rate:Q", axis=axis)
    tooltip = ["period:O", "cases:Q", "open:Q", "events:Q", alt.Tooltip("rate:Q", format=".1%"), "signal:N"]
    fill = alt.condition(alt.datum.provisional, alt.value("white"), alt.value(BLUE))
    layers = [
        base.mark_bar(color=GREY, opacity=0.35).encode(alt.Y("lower_limit:Q", axis=axis), y2="upper_limit:Q"),
        base.mark_line(color="grey", strokeDash=[4, 3]).encode(alt.Y("expected:Q", axis=axis)),
        base.mark_rule(color=BLUE).encode(alt.Y("low:Q", axis=axis), y2="high:Q"),
        base.mark_line(color=BLUE, strokeWidth=1).encode(rate),
        base.mark_point(color=BLUE, size=45, opacity=1).encode(rate, fill=fill, tooltip=tooltip),
        base.transform_filter(alt.datum.signal != "").mark_point(color=RED, size=260, strokeWidth=2.5).encode(rate),
    ]
    explanation = [
        "Grey: the control limits, from all earlier periods. A ringed point is beyond them. Lines are 95% intervals.",
        "A hollow point has open cases, and is projected from how older cases went on.",
        *[DESCRIPTIVE] * descriptive,
    ]
    title = alt.Title(_name(series), subtitle=explanation, anchor="start", limit=WIDTH * 1.6)
    return alt.LayerChart(layer=layers, autosize=_PAD, title=title, width=WIDTH * 1.6, height=280)


def _name(series: pd.DataFrame) -> str:
    measure, name, site = series[["measure", "name", "site"]].iloc[0]
    return f"{MEASURES[measure]}: {name}" + (f", {site}" if site != ALL_SITES else "")
