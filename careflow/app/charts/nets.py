"""A mined model as a Petri net and as a process tree. The more cases pass, the darker a step or an arc."""

from typing import Any

from careflow.analytics.process.model import Model
from careflow.analytics.process.net import SINK, SOURCE
from careflow.analytics.process.tree import Tree
from careflow.app.charts.theme import INK, PALETTE, digraph, label, svg, tint

_OPERATORS = {
    "sequence": "in order",
    "choice": "one of",
    "parallel": "in any order",
    "loop": "repeat",
    "skip": "nothing",
}


def net(model: Model) -> str:
    """SVG. Circles are places, and thin bars are silent steps."""
    graph = digraph(ranksep=0.2, nodesep=0.25)
    for place in range(model.net.places):
        shape = "doublecircle" if place == SINK else "circle"
        fill = INK if place == SOURCE else "white"
        graph.add_node(f"p{place}", label="", shape=shape, width=0.14, height=0.14, color=INK, fillcolor=fill)
    for number, transition in enumerate(model.net.transitions):
        if transition.activity is None:
            bar = {"label": "", "style": "filled", "width": 0.05, "height": 0.22, "fillcolor": INK, "color": INK}
            cases = f"{model.passing[transition.node]:,}"
            shown = cases if transition.node.kind == "skip" else ""  # the others only open or close a block
            graph.add_node(f"t{number}", xlabel=shown, fontsize=9, tooltip=f"{cases} cases", **bar)
        else:
            graph.add_node(f"t{number}", **_step(model, transition.node))
    for source, target, transition in model.net.arcs():
        graph.add_edge(source, target, **_arc(model, transition.node))
    return svg(graph)


def tree(model: Model) -> str:
    """SVG. An operator's children are read from top to bottom."""
    graph = digraph(ordering="out")
    numbers = {node: number for number, node in enumerate(model.tree.nodes())}
    for node, number in numbers.items():
        if node.kind == "activity":
            graph.add_node(number, **_step(model, node))
        else:
            text = label(_OPERATORS[node.kind], f"{model.passing[node]:,}")
            graph.add_node(number, label=text, shape="ellipse", margin=0.03, fontsize=10)
    for node, number in numbers.items():
        roles = {"sequence": map(str, range(1, len(node.children) + 1)), "loop": iter(["do", "then again via"])}
        for child in node.children:
            role = next(roles[node.kind]) if node.kind in roles else ""
            graph.add_edge(number, numbers[child], label=role, arrowhead="none", **_arc(model, child))
    return svg(graph)


def _step(model: Model, node: Tree) -> dict[str, Any]:
    share = model.passing[node] / model.cases
    text = label(node.activity, f"{model.passing[node]:,} cases", width=22)
    colours = {"fillcolor": tint(PALETTE[0], 0.06 + 0.54 * share), "color": PALETTE[0]}
    return {"label": text, "tooltip": f"{share:.0%} of the model's cases"} | colours


def _arc(model: Model, node: Tree) -> dict[str, Any]:
    share = model.passing[node] / model.cases
    return {"color": tint(INK, 0.3 + 0.6 * share), "penwidth": 0.7 + 1.3 * share}
