"""The nodes and relationships that a query returned, as a graph."""

from typing import TYPE_CHECKING, Any

from careflow.app.charts import theme
from careflow.result import cell_text

if TYPE_CHECKING:
    from careflow.cypher.adhoc import Answer

_NAMES = ("activity", "step", "name", "id", "steps")
_DETAILS = ("time", "cases")


def graph(answer: Answer, colours: dict[str, str]) -> str:
    drawn = theme.digraph(rankdir="LR" if len(answer.links) < 7 or _branches(answer) else "TB")
    numbers = {key: number for number, key in enumerate(answer.nodes)}
    for key, (label, properties) in answer.nodes.items():
        name = next((_words(properties[name]) for name in _NAMES if name in properties), "")
        details = [f"{detail}: {_words(properties[detail])}" for detail in _DETAILS if detail in properties]
        told = ", ".join(f"{own}: {_words(value)}" for own, value in properties.items() if not own.startswith("_"))
        drawn.add_node(
            numbers[key],
            label=theme.label(f":{label}" * bool(label), name, *details, width=34),
            tooltip=theme.label(told, width=1000),
            fillcolor=theme.tint(colours.get(name, theme.GREY)),
        )
    for start, kind, end in answer.links.values():
        drawn.add_edge(numbers[start], numbers[end], label=theme.label(kind))
    return theme.svg(drawn)


def _branches(answer: Answer) -> bool:
    """A long chain is easier to read downwards."""
    starts, _, ends = zip(*answer.links.values(), strict=True)
    return min(len(set(starts)), len(set(ends))) < len(answer.links)


def _words(value: Any) -> str:
    return cell_text(value)[:120]
