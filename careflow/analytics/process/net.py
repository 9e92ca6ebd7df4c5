"""The Petri net of a process tree, and its PNML."""

from dataclasses import dataclass
from itertools import count
from xml.etree import ElementTree

from careflow.analytics.process.tree import Tree

SOURCE, SINK = 0, 1


@dataclass(frozen=True)
class Transition:
    """activity: None if silent. node: the node of the tree whose cases pass through it."""

    activity: str | None
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    node: Tree


@dataclass(frozen=True)
class Net:
    """A sound workflow net. Places are numbered from 0, and a case takes a token from SOURCE to SINK."""

    places: int
    transitions: tuple[Transition, ...]

    def to_pnml(self, name: str) -> str:
        """The net as ProM and pm4py read it, with its silent transitions and final marking."""
        root = ElementTree.Element("pnml")
        net = _child(root, "net", id="net", type="http://www.pnml.org/version-2009/grammar/pnmlcoremodel")
        _text(_child(net, "name"), name)
        page = _child(net, "page", id="page")
        for number in range(self.places):
            place = _child(page, "place", id=f"p{number}")
            _text(_child(place, "name"), {SOURCE: "source", SINK: "sink"}.get(number, f"p{number}"))
            if number == SOURCE:
                _text(_child(place, "initialMarking"), "1")
        for number, transition in enumerate(self.transitions):
            element = _child(page, "transition", id=f"t{number}")
            _text(_child(element, "name"), transition.activity or f"t{number}")
            if transition.activity is None:
                _child(element, "toolspecific", tool="ProM", version="6.4", activity="$invisible$")
        for number, (source, target, _) in enumerate(self.arcs()):
            _child(page, "arc", id=f"a{number}", source=source, target=target)
        _text(_child(_child(_child(net, "finalmarkings"), "marking"), "place", idref=f"p{SINK}"), "1")
        ElementTree.indent(root)
        return '<?xml version="1.0" encoding="UTF-8"?>\n' + ElementTree.tostring(root, encoding="unicode")

    def arcs(self) -> list[tuple[str, str, Transition]]:
        """Each arc's source and target, as "p0" or "t0", and its transition."""
        arcs = []
        for number, transition in enumerate(self.transitions):
            arcs += [(f"p{place}", f"t{number}", transition) for place in transition.inputs]
            arcs += [(f"t{number}", f"p{place}", transition) for place in transition.outputs]
        return arcs


def to_net(tree: Tree) -> Net:
    """The net that allows the same pathways as the tree."""
    places = count(2)
    transitions: list[Transition] = []

    def silent(node: Tree, inputs: list[int], outputs: list[int]) -> None:
        transitions.append(Transition(None, tuple(inputs), tuple(outputs), node))

    def build(node: Tree, start: int, end: int) -> None:
        if node.kind == "choice":
            for child in node.children:
                build(child, start, end)
        elif node.kind == "sequence":
            stops = [start, *(next(places) for _ in node.children[1:]), end]
            for child, before, after in zip(node.children, stops, stops[1:], strict=False):
                build(child, before, after)
        elif node.kind == "parallel":
            starts, ends = ([next(places) for _ in node.children] for _ in range(2))
            silent(node, [start], starts)
            for child, before, after in zip(node.children, starts, ends, strict=True):
                build(child, before, after)
            silent(node, ends, [end])
        elif node.kind == "loop":
            # A loop has places of its own, or its way back would lead into its neighbours.
            before, after = next(places), next(places)
            silent(node, [start], [before])
            build(node.children[0], before, after)
            build(node.children[1], after, before)
            silent(node, [after], [end])
        else:
            transitions.append(Transition(node.activity if node.kind == "activity" else None, (start,), (end,), node))

    build(tree, SOURCE, SINK)
    return Net(next(places), tuple(transitions))


def _child(parent: ElementTree.Element, tag: str, **attributes: str) -> ElementTree.Element:
    return ElementTree.SubElement(parent, tag, attributes)


def _text(parent: ElementTree.Element, text: str) -> None:
    _child(parent, "text").text = text
