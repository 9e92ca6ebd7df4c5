"""Figures of pathway clusters: how they were found, and what their pathways look like."""

from collections.abc import Callable
from itertools import pairwise

import altair as alt
import numpy as np
import pandas as pd

from careflow.analytics.clusters.comparison import COMPARED, LinkageComparison
from careflow.analytics.clusters.result import ClusterResult
from careflow.app.charts import theme

MOST_PANELS, MOST_POSITIONS, MOST_BANDS, MOST_ARCS = 16, 40, 100, 25
RARER = "(rarer steps)"
UNITS = {"levenshtein": "steps edited", "normalised": "share of steps edited", "lcs": "steps not in common"}
INDICES = {
    "twss": ("Total within-cluster sum of squares", "The elbow is where more clusters stop helping."),
    "silhouette": ("Mean silhouette", "Near 1, cases are far nearer their own cluster."),
    "calinski_harabasz": ("Calinski-Harabasz", "Spread between clusters over that within."),
}
type Colours = dict[str, str]
type Arc = tuple[str | None, str | None]  # None is the start or the end


def figures(result: ClusterResult, colours: Colours) -> dict[str, alt.TopLevelMixin]:
    """Every chart, by title. `colours` are those of `theme.step_colours`."""
    drawn: dict[str, alt.TopLevelMixin] = {}
    for stratum in result.groups["stratum"].unique():
        suffix = f": {stratum}" if stratum else ""
        if (result.tree["stratum"] == stratum).any():
            drawn[f"Dendrogram{suffix}"] = dendrogram(result, stratum)
        if (result.curve["stratum"] == stratum).any():
            drawn[f"Number of clusters{suffix}"] = elbow(result, stratum)
        drawn[f"Sequence index plot{suffix}"] = index_plot(result, colours, stratum)
        drawn[f"Step distribution{suffix}"] = distribution(result, colours, stratum)
    return drawn


def dendrogram(result: ClusterResult, stratum: str = "") -> alt.LayerChart:
    """The top of the tree, coloured by cluster below the cut."""
    from scipy.cluster.hierarchy import leaves_list

    merges = result.tree.loc[result.tree["stratum"] == stratum, ["left", "right", "height"]]
    groups = result.branches.loc[result.branches["stratum"] == stratum, "group"].tolist()
    x = (leaves_list(merges.assign(items=2).to_numpy(float)).argsort() + 0.5).tolist()
    names = pd.DataFrame({"group": groups, "x": x}).groupby("group", as_index=False)["x"].mean()
    y, lines = [0.0] * len(x), []
    for left, right, height in merges.itertuples(index=False):
        groups.append(groups[left] if groups[left] == groups[right] else "")
        lines += [(x[node], x[node], y[node], height, groups[node]) for node in (left, right)]
        lines.append((x[left], x[right], height, height, groups[-1]))
        x.append((x[left] + x[right]) / 2)
        y.append(height)

    order = result.groups.loc[result.groups["stratum"] == stratum, "name"].tolist()
    palette = [theme.PALETTE[rank % len(theme.PALETTE)] for rank in range(len(order))]
    colour = alt.Color("group:N", scale=alt.Scale(domain=["", *order], range=[theme.GREY, *palette]), legend=None)
    across = alt.X("x:Q", axis=None, scale=alt.Scale(domain=[0, len(merges) + 1], nice=False))
    kind = "Ward's criterion" if result.settings.linkage.startswith("ward") else "Distance"
    height = alt.Y("y:Q", title=f"{kind} ({UNITS[result.settings.distance]})")
    tree = alt.Chart(pd.DataFrame(lines, columns=["x", "x2", "y", "y2", "group"])).mark_rule(strokeWidth=1.3)
    names["number"] = names["group"].str.removeprefix(f"{stratum}: ")
    labels = alt.Chart(names).mark_text(y="height", dy=12, fontWeight="bold").encode(across, colour, text="number:N")
    explanation = f"The last {len(merges):,} merges, by {result.settings.linkage} linkage. Numbers are clusters."
    layers = [tree.encode(across, height, colour, x2="x2:Q", y2="y2:Q"), labels]
    return alt.LayerChart(
        layer=layers, title=_title("Dendrogram", explanation, result.approximate), width=800, height=300
    )


def elbow(result: ClusterResult, stratum: str = "") -> alt.HConcatChart:
    """Each index against k, with the elbow and the chosen k marked."""
    curve = result.curve[result.curve["stratum"] == stratum]

    def panel(index: str) -> alt.LayerChart:
        base = alt.Chart(curve).encode(_k_axis(curve), alt.Y(f"{index}:Q", title=None, axis=alt.Axis(format=",.9~r")))
        return alt.LayerChart(
            layer=[
                base.mark_line(color=theme.PALETTE[0], point={"color": theme.PALETTE[0]}).encode(
                    tooltip=["k:Q", alt.Tooltip(f"{index}:Q", format=",.4~r")]
                ),
                base.transform_filter("datum.elbow").mark_point(size=160, color=theme.PALETTE[5], opacity=1),
                alt.Chart(curve[curve["chosen"]]).mark_rule(strokeDash=[4, 3]).encode(_k_axis(curve)),
            ]
        )

    explanation = "The ring is the elbow, and the dashed line the k in use."
    return _by_index(panel).properties(title=_title("Number of clusters", explanation, result.approximate))


def comparison(result: LinkageComparison, stratum: str = "") -> alt.HConcatChart:
    curves = result.curves[result.curves["stratum"] == stratum]
    colour = alt.Color("linkage:N", scale=alt.Scale(domain=COMPARED, range=theme.PALETTE), legend={"orient": "bottom"})

    def panel(index: str) -> alt.LayerChart:
        value = alt.Y(f"{index}:Q", title=None, axis=alt.Axis(format=",.9~r"))
        base = alt.Chart(curves).encode(_k_axis(curves), value, colour)
        return base.mark_line() + base.transform_filter("datum.chosen").mark_circle(size=90, opacity=1)

    return _by_index(panel).properties(title=_title("Linkages", "A dot is the k chosen.", result.approximate))


def index_plot(result: ClusterResult, colours: Colours, stratum: str = "") -> alt.ConcatChart:
    """Each cluster's pathways, sorted, with a band for each hundredth of its cases."""

    def cells(group: str) -> pd.DataFrame:
        pathways = result.pathways[result.pathways["group"] == group]
        ends = pathways["cases"].cumsum().to_numpy()
        count = min(ends[-1], MOST_BANDS)
        rows, first, bands = np.unique(
            ends.searchsorted((np.arange(count) + 0.5) * ends[-1] / count), return_index=True, return_counts=True
        )
        found = [
            (position, step, low / count, high / count)
            for steps, low, high in zip(pathways["steps"].iloc[rows], first, first + bands, strict=True)
            for position, step in enumerate(steps[:MOST_POSITIONS], 1)
        ]
        return pd.DataFrame(found, columns=["position", "step", "low", "high"])

    explanation = (
        f"A row is a pathway, as tall as its share of the cases, read from up to {MOST_BANDS} evenly spaced ones."
    )
    return _panels(result, colours, stratum, cells, "Sequence index plot", explanation)


def distribution(result: ClusterResult, colours: Colours, stratum: str = "") -> alt.ConcatChart:
    """The share of each cluster's cases on each step, position by position."""
    moves = result.moves[result.moves["to"].notna() & (result.moves["position"] <= MOST_POSITIONS)]
    sizes, rank = result.groups.set_index("name")["cases"], {step: rank for rank, step in enumerate(colours)}

    def cells(group: str) -> pd.DataFrame:
        own = moves[moves["group"] == group]
        step = _coloured(own["to"].astype(object), colours).rename("step")
        shares = (own.groupby(["position", step])["cases"].sum() / sizes[group]).reset_index()
        shares = shares.sort_values("step", key=lambda steps: steps.map(rank), kind="stable")
        high = shares.groupby("position")["cases"].cumsum()
        return shares[["position", "step"]].assign(low=high - shares["cases"], high=high)

    explanation = "The share of a cluster's cases on each step. Blank is the share whose pathway has ended."
    return _panels(result, colours, stratum, cells, "Step distribution", explanation)


def transition_graph(result: ClusterResult, colours: Colours, group: str) -> str:
    """A cluster's commonest transitions as SVG. Those of the representative pathway are red, and numbered in order."""
    route = result.groups.set_index("name").at[group, "representative"]
    turns: dict[Arc, list[str]] = {}
    for turn, arc in enumerate(pairwise([None, *route, None]), 1):
        turns.setdefault(arc, []).append(str(turn))
    counts = _common_arcs(result.transitions[result.transitions["group"] == group], set(turns))

    graph = theme.digraph(nodesep=0.25, ranksep=0.35)
    graph.add_node("start", label="Start", shape="plaintext", style="")
    graph.add_node("end", label="End", shape="plaintext", style="")
    nodes: dict[str | None, str] = {}
    for step in dict.fromkeys(step for arc in counts for step in arc if step is not None):
        nodes[step] = f"step{len(nodes)}"
        graph.add_node(nodes[step], label=theme.label(step, width=18), fillcolor=theme.tint(colours[step]))
    most = max(counts.values())
    for arc, count in counts.items():
        style = {"label": f" {count:,} ", "penwidth": round(0.5 + 3 * count / most, 2)}
        if arc in turns:
            order = ", ".join(turns[arc][:4]) + ", …" * (len(turns[arc]) > 4)
            style |= {"label": rf" {count:,} \n({order})", "color": theme.PALETTE[5], "fontcolor": theme.PALETTE[5]}
        graph.add_edge(nodes.get(arc[0], "start"), nodes.get(arc[1], "end"), **style)
    return theme.svg(graph)


def _common_arcs(transitions: pd.DataFrame, route: set[Arc]) -> dict[Arc, int]:
    """The counts of a route's arcs and of the commonest, with a way into and out of each of their steps."""
    rows = transitions.sort_values("count", ascending=False, kind="stable").astype(object)
    rows = rows.where(rows.notna(), None)
    counts = dict(zip(zip(rows["from"], rows["to"], strict=True), rows["count"], strict=True))
    drawn = route | {arc for arc in list(counts)[:MOST_ARCS] if counts[arc] >= rows["count"].iloc[0] / 100}
    steps = {step for arc in drawn for step in arc}
    for side in (0, 1):
        drawn |= {*{arc[side]: arc for arc in reversed(counts) if arc[0] != arc[1] and {*arc} <= steps}.values()}
    return {arc: count for arc, count in counts.items() if arc in drawn}


def _panels(
    result: ClusterResult,
    colours: Colours,
    stratum: str,
    cells: Callable[[str], pd.DataFrame],
    title: str,
    explanation: str,
) -> alt.ConcatChart:
    """A panel a cluster, of cells at a `position` that reach from a `low` to a `high` share of its cases."""
    groups = result.groups[result.groups["stratum"] == stratum]
    longest = int(result.moves.loc[result.moves["group"].isin(groups["name"]), "position"].max()) - 1
    frames = {
        f"Cluster {name} ({cases:,} cases)": (frame := cells(name)).assign(shown=_coloured(frame["step"], colours))
        for name, cases in zip(groups["name"][:MOST_PANELS], groups["cases"], strict=False)
    }
    used = {step for frame in frames.values() for step in frame["shown"]}
    legend = {step: colour for step, colour in (colours | {RARER: theme.GREY}).items() if step in used}
    last = max(min(longest, MOST_POSITIONS), 1)
    across = alt.Scale(domain=[0.5, last + 0.5], nice=False, zero=False)
    encoding = {
        "x": alt.X("left:Q", title="Position in the pathway", scale=across, axis=_whole_numbers(last)),
        "x2": alt.X2("right:Q"),
        "y": alt.Y("low:Q", title="Cases", scale=alt.Scale(domain=[0, 1]), axis=alt.Axis(format="%", grid=False)),
        "y2": alt.Y2("high:Q"),
        "color": alt.Color("shown:N", title="Step", scale=alt.Scale(domain=[*legend], range=[*legend.values()])),
        "tooltip": ["step:N", "position:Q"],
    }
    panels = [
        alt.Chart(frame, title=alt.Title(name, fontSize=11, anchor="start"), width=190, height=150)
        .transform_calculate(left="datum.position - 0.5", right="datum.position + 0.5")
        .mark_rect()
        .encode(**encoding)
        for name, frame in frames.items()
    ]
    explanation += f" The first {MOST_POSITIONS} steps are drawn." * (longest > MOST_POSITIONS)
    explanation += f" The first {MOST_PANELS} clusters are drawn." * (len(groups) > MOST_PANELS)
    return alt.concat(*panels, columns=3, title=_title(title, explanation, result.approximate))


def _coloured(steps: pd.Series, colours: Colours) -> pd.Series:
    return steps.where(steps.map(colours) != theme.GREY, RARER)


def _by_index(panel: Callable[[str], alt.LayerChart]) -> alt.HConcatChart:
    titles = {
        index: alt.Title(name, subtitle=explanation, fontSize=12, subtitleFontSize=10, anchor="start")
        for index, (name, explanation) in INDICES.items()
    }
    return alt.hconcat(
        *(panel(index).properties(title=title, width=230, height=190) for index, title in titles.items())
    )


def _k_axis(curve: pd.DataFrame) -> alt.X:
    last = int(curve["k"].max())
    return alt.X("k:Q", title="Clusters (k)", scale=alt.Scale(domain=[1, last], nice=False), axis=_whole_numbers(last))


def _whole_numbers(last: int) -> alt.Axis:
    step = 1 if last <= 10 else 5 if last <= 50 else 20
    return alt.Axis(values=sorted({1, *range(step, last + 1, step)}), format="d", grid=False)


def _title(text: str, explanation: str, approximate: bool) -> alt.Title:
    return alt.Title(f"{text} (approximate)" if approximate else text, subtitle=explanation, anchor="start")
