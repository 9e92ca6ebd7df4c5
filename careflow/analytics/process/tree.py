"""Process trees, in which every activity has at most one leaf."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

Pathways = Mapping[tuple[str, ...], int]
"""Distinct pathways, each with its number of cases."""

Kind = Literal["activity", "skip", "sequence", "choice", "parallel", "loop"]


@dataclass(frozen=True, eq=False)
class Tree:
    """A leaf or an operator. A loop has two children: its body, and the way back to the body's start.

    Nodes are compared by identity, so that counts can be kept for each.
    """

    kind: Kind
    children: tuple[Tree, ...] = ()
    activity: str = ""

    def nodes(self) -> Iterator[Tree]:
        """This node and all below it, parents first."""
        yield self
        for child in self.children:
            yield from child.nodes()

    @cached_property
    def activities(self) -> frozenset[str]:
        if self.kind == "activity":
            return frozenset([self.activity])
        return frozenset().union(*(child.activities for child in self.children))

    @cached_property
    def shortest(self) -> int:
        """The length of the shortest pathway that the tree allows."""
        lengths = [child.shortest for child in self.children]
        if self.kind == "choice":
            return min(lengths)
        if self.kind == "loop":
            return lengths[0]
        return sum(lengths) + (self.kind == "activity")

    def to_json(self, cases: Mapping[Tree, int]) -> dict[str, Any]:
        node: dict[str, Any] = {"kind": self.kind, "cases": cases[self]}
        if self.kind == "activity":
            node["activity"] = self.activity
        if self.children:
            node["children"] = [child.to_json(cases) for child in self.children]
        return node

    def __repr__(self) -> str:
        if self.children:
            return f"{self.kind}({', '.join(map(repr, self.children))})"
        return repr(self.activity) if self.kind == "activity" else "skip"


def combine(kind: Kind, *children: Tree) -> Tree:
    """An operator over children, without the nodes that would change nothing."""
    if kind == "loop":
        return Tree(kind, children) if any(child.activities for child in children) else Tree("skip")
    flat = [part for child in children for part in (child.children if child.kind == kind else [child])]
    kept = [child for child in flat if child.kind != "skip"]
    must_add_skip = kind == "choice" and len(kept) < len(flat) and all(child.shortest for child in kept)
    if must_add_skip or not kept:
        kept.append(Tree("skip"))
    return kept[0] if len(kept) == 1 else Tree(kind, tuple(kept))
