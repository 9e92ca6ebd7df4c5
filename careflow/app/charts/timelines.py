"""Figures along time: a dataset's events, when two groups take each step, and one case."""

import altair as alt
import pandas as pd

from careflow.analytics.phenotype import CaseTimeline
from careflow.app.charts import theme

MOST_STEPS = 30
_UNITS = [("Minutes", 60, 240), ("Hours", 3600, 96), ("Days", 86_400, 1100), ("Years", 31_557_600, float("inf"))]


def volume(months: pd.DataFrame) -> alt.Chart:
    """Events a month, or a year where the period is long."""
    unit = "month" if len(months) <= 360 else "year"
    if unit == "year":
        months = months.groupby(months["month"].str[:4])["events"].sum().reset_index()
    x = alt.X("month:O", title=unit.title(), axis=alt.Axis(labelOverlap=True, labelSeparation=25, labelAngle=0))
    bars = alt.Chart(months, height=240).mark_bar(color=theme.PALETTE[0])
    return bars.encode(x, alt.Y("events:Q", title=f"Events a {unit}"), tooltip=["month:O", "events:Q"])


def timings(table: pd.DataFrame) -> alt.HConcatChart:
    """For the commonest steps of `Phenotype.timings`: the share of each group that takes it, and when."""
    common = table.groupby("step")["share"].max().nlargest(MOST_STEPS).index
    table = table[table["step"].isin(common)]
    unit, size = _unit(table["q3"].max())
    groups = list(dict.fromkeys(table["group"]))
    data = table.assign(**{name: table[name] / size for name in ("q1", "median", "q3")})
    legend = alt.Legend(title=None, orient="top", direction="vertical", labelLimit=800)
    y = alt.Y("step:N", title=None, scale=alt.Scale(domain=list(dict.fromkeys(table["step"]))))
    base = alt.Chart(data, height=alt.Step(13)).encode(
        yOffset=alt.YOffset("group:N", scale=alt.Scale(domain=groups)),
        color=alt.Color("group:N", scale=alt.Scale(domain=groups, range=[theme.INK, theme.GREY]), legend=legend),
        tooltip=["group:N", "step:N", "cases:Q", alt.Tooltip("median:Q", format=",.3~f")],
    )
    shares = base.mark_bar().encode(
        alt.X("share:Q", title="Cases that take it").axis(format="%", orient="top"), y.axis(labelLimit=240)
    )
    axis = alt.Axis(title=f"{unit} from the window's start to its first time (median and quartiles)", orient="top")
    when = base.mark_rule(strokeWidth=2).encode(alt.X("q1:Q", axis=axis), y.axis(None), x2="q3:Q")
    when += base.mark_circle(size=70, opacity=1).encode(alt.X("median:Q", axis=axis), y.axis(None))
    return alt.hconcat(shares.properties(width=200), when.properties(width=480))


def case(timeline: CaseTimeline, colours: dict[str, str]) -> alt.LayerChart:
    """One row an activity. What is no step of the study is grey."""
    events = timeline.events
    unit, size = _unit(events["_to"].max() - events["_from"].min())
    data = events.filter(["activity", "time", "value"]).assign(start=events["_from"] / size, stop=events["_to"] / size)
    names = list(dict.fromkeys(data["activity"]))
    x = alt.X("start:Q", title=f"{unit} from the window's start (the window is shaded)")
    scale = alt.Scale(domain=names, range=[colours.get(name, theme.GREY) for name in names])
    base = alt.Chart(data).encode(
        x,
        alt.Y("activity:N", title=None, scale=alt.Scale(domain=names), axis=alt.Axis(labelLimit=260, grid=True)),
        alt.Color("activity:N", scale=scale, legend=None),
        tooltip=[f"{name}:N" for name in ("activity", "time", "value") if name in data],
    )
    close = data["stop"].max() if timeline.close is None else timeline.close / size
    window = alt.Chart(pd.DataFrame({"start": [0], "stop": [close]})).mark_rect(color=theme.PALETTE[0], opacity=0.08)
    marks = base.mark_rule(strokeWidth=7).encode(x2="stop:Q"), base.mark_circle(size=110, opacity=1)
    return alt.LayerChart(layer=[window.encode(x, x2="stop:Q"), *marks], width=720, height=alt.Step(24))


def _unit(seconds: float) -> tuple[str, int]:
    return next(((name, size) for name, size, most in _UNITS if seconds / size < most), _UNITS[2][:2])
