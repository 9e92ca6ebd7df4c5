"""The charts of fuzzy mining: what aggregates hold, sensitivity, and long-term care by day."""

import altair as alt
import pandas as pd

from careflow.analytics.fuzzy.measures import ALL
from careflow.analytics.fuzzy.result import FuzzyCategory
from careflow.app.charts.theme import INK, PALETTE

MOST_AGGREGATES = 15  # of each group
MOST_CLASSES = 30


def composition(category: FuzzyCategory) -> alt.FacetChart:
    """The paper's Table 1 as a heat map: each class's probability in each aggregate, by group."""
    drawn = category.aggregates.groupby("group", sort=False).head(MOST_AGGREGATES)[["group", "aggregate", "cases"]]
    cells = drawn.merge(category.probabilities).query("probability >= 0.005")
    # Each class stands with the first aggregate in which it is at its most probable.
    peaks = cells.sort_values("probability", ascending=False, kind="stable").drop_duplicates("class")[:MOST_CLASSES]
    aggregates = drawn["aggregate"].drop_duplicates().tolist()
    classes = peaks.sort_values("aggregate", key=lambda names: names.map(aggregates.index), kind="stable")["class"]
    base = alt.Chart(cells[cells["class"].isin(classes)]).encode(
        alt.X("class:N", title=None, scale=alt.Scale(domain=classes.tolist())).axis(
            labelAngle=-40, orient="top", labelLimit=200, labelOverlap=False
        ),
        alt.Y("aggregate:N", sort=aggregates, title=None).axis(labelLimit=360),
        tooltip=["aggregate", "cases", "class", alt.Tooltip("probability", format=".3f")],
    )
    colour = alt.Color("probability:Q", legend=None, scale=alt.Scale(domain=[0, 1], range=["#F4F9FC", PALETTE[0]]))
    ink = alt.when(alt.datum.probability > 0.6).then(alt.value("white")).otherwise(alt.value(INK))
    text = base.mark_text(fontSize=9).encode(text=alt.Text("probability:Q", format=".2f"), color=ink)
    layers = (base.mark_rect().encode(colour) + text).properties(width=alt.Step(27), height=alt.Step(20))
    rows = alt.Row("group:N", title=None, sort=category.summary["group"].tolist())
    return layers.facet(row=rows).resolve_scale(y="independent")


def sensitivity(table: pd.DataFrame, setting: str, title: str, chosen: float) -> alt.ConcatChart:
    """Each measure over `cut` or `similarity`, with a rule at the chosen value."""
    rule = alt.Chart(pd.DataFrame({setting: [chosen]})).mark_rule(strokeDash=[4, 3], color=INK).encode(x=setting)
    lines = alt.Chart(table).mark_line(point=True).encode(alt.X(setting, title=title), _groups(table), tooltip=[*table])
    scales = {name: alt.Scale(domain=[0, 1]) for name in ("coverage", "discrimination", "explained")}
    scales["aggregates"] = alt.Scale(type="symlog")
    ticks = {"aggregates": alt.Axis(values=[1, 3, 10, 30, 100, 300, 1000, 3000])}
    panels = [
        lines.encode(alt.Y(name, title=name.capitalize(), scale=scale, axis=ticks.get(name, alt.Axis()))) + rule
        for name, scale in scales.items()
    ]
    return alt.concat(*(panel.properties(width=340, height=170) for panel in panels), columns=2)


def curves(table: pd.DataFrame) -> alt.VConcatChart:
    """Some classes of `FuzzyResult.curves`, a panel each, above the cases that each day is the mean of."""
    day = alt.X("day:Q", title="Hospital day", scale=alt.Scale(domainMin=1, nice=False), axis=alt.Axis(tickMinStep=1))
    size = {"width": 250, "height": 150}
    value = alt.Y("value:Q", title="Mean fuzzy value", scale=alt.Scale(domain=[0, 1]))
    lines = alt.Chart(table).mark_line().encode(day, value, _groups(table), tooltip=["group", "day", "value", "cases"])
    present = alt.Chart(table.drop_duplicates(["group", "day"]), title=alt.Title("Cases behind each mean", fontSize=11))
    counts = present.mark_line().encode(day, alt.Y("cases:Q", title="Cases"), _groups(table), tooltip=["day", "cases"])
    panels = lines.properties(**size).facet(alt.Facet("class:N", title=None), columns=3).resolve_axis(x="independent")
    return alt.vconcat(panels, counts.properties(**size))


def _groups(table: pd.DataFrame) -> alt.Color:
    subgroups = [name for name in table["group"].unique() if name != ALL]
    colours = [INK, *(PALETTE[number % len(PALETTE)] for number in range(len(subgroups)))]
    legend = alt.Legend(orient="top") if subgroups else None
    return alt.Color("group:N", title=None, legend=legend, scale=alt.Scale(domain=[ALL, *subgroups], range=colours))
