"""Numbers in words, the same in the terminal and in the figures."""

from collections.abc import Iterator
from typing import Any

_UNITS = [("s", 1, 90), ("min", 60, 90), ("h", 3600, 48), ("d", 86_400, 730), ("y", 31_557_600, float("inf"))]


def span(seconds: float) -> str:
    """A length of time in the unit that suits it."""
    unit, size = next((unit, size) for unit, size, most in _UNITS if seconds / size < most)
    return f"{seconds / size:.{int(seconds / size < 10)}f}".removesuffix(".0") + f" {unit}"


def arc_facts(node: dict[str, Any], biomarker: str = "") -> Iterator[str]:
    """What is known of the way into a node of the careflow tree."""
    if node["wait_median"] >= 0:
        yield f"after {span(node['wait_median'])}"
    if node["overlaps"]:
        yield f"{node['overlaps']:,} overlap"
    if node.get("arc_cases"):
        yield f"{biomarker} {node['arc_median']:.4g} on the way (n={node['arc_cases']:,})"


def step_facts(node: dict[str, Any], biomarker: str = "") -> Iterator[str]:
    """What is known of the node itself."""
    if node["duration_median"] > 0:
        yield f"lasts {span(node['duration_median'])}"
    if node.get("node_cases"):
        yield f"{biomarker} {node['node_median']:.4g} (n={node['node_cases']:,})"


def node_facts(node: dict[str, Any], biomarker: str = "") -> list[str]:
    return [*arc_facts(node, biomarker), *step_facts(node, biomarker)]
