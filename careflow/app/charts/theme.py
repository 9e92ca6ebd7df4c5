"""Colours and Graphviz habits that all figures share."""

import textwrap
from collections.abc import Sequence
from html import escape
from os.path import commonprefix
from typing import TYPE_CHECKING

import numpy as np

from careflow.analytics.careflows.tree import ARROW

if TYPE_CHECKING:
    import pygraphviz

    from careflow.analytics.cohort import Cohort

# Okabe and Ito's colours, then Paul Tol's: both sets were made for colour-blind readers.
PALETTE = [
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442"),
    *("#332288", "#44AA99", "#882255", "#999933", "#DDCC77", "#AA4499", "#117733", "#88CCEE", "#CC6677"),
]
GREY = "#BBBBBB"
INK = "#1F2933"
FONT = "Helvetica,Arial,sans-serif"


def step_colours(cohort: Cohort) -> dict[str, str]:
    """Each step's colour, from the whole cohort, so that no filter changes it. The rarest steps share grey."""
    step = cohort.steps["step"].cat
    counts = np.bincount(step.codes, minlength=len(step.categories))
    ranked = sorted(zip(-counts, step.categories, strict=True))
    return {name: PALETTE[rank] if rank < len(PALETTE) else GREY for rank, (_, name) in enumerate(ranked)}


def tint(colour: str, strength: float = 0.3) -> str:
    """A colour faded towards white, for text to stand on."""
    return "#" + "".join(f"{round(255 - (255 - channel) * strength):02X}" for channel in bytes.fromhex(colour[1:]))


def short_names(names: Sequence[str]) -> dict[str, str]:
    """Group names for an axis: the first steps that all careflows share are left out."""
    paths = [name.split(ARROW)[:-1] for name in names if ARROW in name]
    shared = ARROW.join(commonprefix(paths)) if len(paths) > 1 else ""  # noqa: RUF071 - of lists, not of paths
    return {name: "…" + name.removeprefix(shared) if shared and ARROW in name else name for name in names}


def label(*lines: str, width: int = 26) -> str:
    """Lines of users' text as a Graphviz label that shows them as they are, wrapped."""
    wrapped = [part for line in lines for row in line.splitlines() for part in textwrap.wrap(row, width)]
    visible = ("".join(c if c.isprintable() else " " for c in part) for part in wrapped)
    return r"\n".join(escape(part).replace("\\", "\\\\") for part in visible)


def digraph(**attributes: object) -> pygraphviz.AGraph:
    """An empty graph, laid out from left to right. Name its nodes by number, and put text only through `label`."""
    import pygraphviz

    graph = pygraphviz.AGraph(directed=True, strict=False)
    graph.graph_attr.update({"rankdir": "LR", "bgcolor": "transparent", "nodesep": 0.12, "ranksep": 0.25} | attributes)
    graph.node_attr.update(shape="box", style="rounded,filled", fillcolor="white", color=GREY, height=0.3)
    graph.edge_attr.update(color="#7B8794", arrowsize=0.5)
    for kind, size in ((graph.node_attr, 11), (graph.edge_attr, 9)):
        kind.update(fontname=FONT, fontsize=size, fontcolor=INK)
    return graph


def svg(graph: pygraphviz.AGraph) -> str:
    drawn = graph.draw(format="svg", prog="dot").decode()
    return drawn[drawn.index("<svg") :]
