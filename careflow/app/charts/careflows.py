"""Figures of careflow mining."""

from typing import TYPE_CHECKING

import pandas as pd

from careflow.analytics.careflows.grid import INDICATORS, Grid
from careflow.analytics.careflows.mined import Careflows
from careflow.analytics.careflows.tree import step_name
from careflow.app.charts import theme
from careflow.app.words import arc_facts, step_facts

if TYPE_CHECKING:
    import altair as alt

MOST_DRAWN = 200


def tree(
    result: Careflows,
    chosen: str | None = None,
    most: int = MOST_DRAWN,
    biomarker: str = "",
    values: pd.DataFrame | None = None,
) -> str:
    """The tree of the `most` largest careflows and the chosen one, as SVG. A leaf's id is "node" and its row."""
    nodes = result.nodes if values is None else result.nodes.join(values)
    careflows = result.careflows
    marked = with_ancestors(nodes, careflows["node"][careflows["name"] == chosen])
    drawn = with_ancestors(nodes, careflows["node"][:most]) | marked
    ranks = {node: rank for rank, node in enumerate(careflows["node"], 1)}
    colours = theme.step_colours(result.cohort)

    tall = min(most, len(careflows)) > 12  # then the largest branch runs along the top, where reading starts
    graph = theme.digraph(ordering="out")
    graph.add_node(0, label=theme.label("All cases", f"{result.cases:,}"), fillcolor=theme.tint(theme.GREY))
    for index, node in nodes.loc[sorted(drawn - {0})].to_dict("index").items():
        step = node["step"]
        count = f"{node['cases']:,}" + (f"  ·  careflow {ranks[index]}" if index in ranks else "")
        name = " AND ".join(step_name((one,)) for one in step) or "End"
        fills = [theme.tint(colours[one]) for one in step] or ["white"]
        account = f"{node['went_on']:,} went on, {node['ended']:,} ended, {node['left']:,} left by a rare step"
        graph.add_node(
            index,
            label=theme.label(name, count, *step_facts(node, biomarker)),
            tooltip=account,
            fillcolor=";0.5:".join(fills),
            color=theme.INK if index in marked else theme.GREY,
            penwidth=2 if index in marked else 1,
            **({"id": f"node{index}", "class": "pick" + " chosen" * (index in marked)} if index in ranks else {}),
        )
        graph.add_edge(
            node["parent"],
            index,
            label=theme.label(*(fact.removeprefix("after ") for fact in arc_facts(node, biomarker)), width=18),
            weight=30 if tall and node["parent"] == index - 1 else 1,
            penwidth=0.7 + 5 * (node["cases"] / result.cases) ** 0.5,
            color=theme.INK if index in marked else "#9AA5B1",
        )
    return theme.svg(graph)


def with_ancestors(nodes: pd.DataFrame, leaves: pd.Series) -> set[int]:
    found: set[int] = set()
    parents = nodes["parent"].tolist()
    for node in leaves.tolist():
        while node >= 0 and node not in found:
            found.add(node)
            node = parents[node]
    return found


def grid(result: Grid) -> alt.ConcatChart:
    """One heat map an indicator, with the suggested cell outlined."""
    import altair as alt

    best = result.suggested or {}
    cells = result.cells.assign(
        suggested=(result.cells["min_support"] == best.get("min_support"))
        & (result.cells["max_length"] == best.get("max_length"))
    )
    base = alt.Chart(cells, width=260, height=200).encode(
        x=alt.X("min_support:O", title="min_support (cases)", axis=alt.Axis(labelAngle=0)),
        y=alt.Y("max_length:O", title="max_length (steps)", sort="descending"),
    )
    outline = base.transform_filter(alt.datum.suggested).mark_rect(filled=False, stroke="#D55E00", strokeWidth=3)
    maps = [
        alt.layer(
            base.mark_rect().encode(
                color=alt.Color(f"{name}:Q", title=None, scale=alt.Scale(scheme="viridis")),
                tooltip=["min_support", "max_length", alt.Tooltip(f"{name}:Q", title=title, format=".3~f")],
            ),
            outline,
            title=title,
        )
        for name, title in INDICATORS.items()
    ]
    return alt.concat(*maps, columns=2).resolve_scale(color="independent")


def similarity(result: Careflows, most: int = 60) -> alt.Chart:
    """The similarity of the largest careflows, by number, in the order of their families."""
    import altair as alt

    order = [row for row in result.families.index if row < most]
    matrix = pd.DataFrame(result.similarity.to_numpy()).iloc[order, order]
    pairs = matrix.rename(index=lambda row: row + 1, columns=lambda row: row + 1).stack().rename_axis(["one", "other"])
    numbers = [row + 1 for row in order]
    return (
        alt.Chart(pairs.rename("similarity").reset_index(), width=alt.Step(14), height=alt.Step(14))
        .mark_rect()
        .encode(
            x=alt.X("one:O", title="Careflow", sort=numbers),
            y=alt.Y("other:O", title="Careflow", sort=numbers),
            color=alt.Color("similarity:Q", title="Similarity", scale=alt.Scale(scheme="blues", domain=[0, 1])),
            tooltip=["one", "other", alt.Tooltip("similarity:Q", format=".2f")],
        )
    )
