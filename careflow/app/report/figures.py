"""Figures as SVG that holds what is drawn and nothing more."""

import re
from collections.abc import Sequence
from typing import Any
from xml.etree import ElementTree

import altair as alt
import vl_convert

from careflow.app.charts.theme import FONT
from careflow.app.report.document import visible

_SVG = "http://www.w3.org/2000/svg"
_LINE = 14  # of a mark under the figure


def cleaned(svg: str, prefix: str, marks: Sequence[str] = ()) -> str:
    """Without tooltips, links or the data that labels carry for screen readers, and with ids that start with `prefix`.

    The marks are written under the figure, since it may travel alone.
    """
    root = ElementTree.fromstring(visible(svg))
    for element in root.iter():
        tag = element.tag.rpartition("}")[2]
        element.tag = "g" if tag == "a" else tag
        element[:] = [child for child in element if not child.tag.endswith("}title")]
        element.attrib = {
            "xml:space" if name.endswith("}space") else name: _prefixed(name, value, prefix)
            for name, value in element.attrib.items()
            if not (name.startswith(("aria-", "role", "class")) or "xlink" in name)
        }
    left, top, width, height = map(float, root.attrib["viewBox"].split())
    for mark in marks:
        height, width = height + _LINE, max(width, 5.6 * len(mark))
        style = {"font-family": FONT, "font-size": "10", "fill": "#9B1C1C"}
        ElementTree.SubElement(root, "text", style, x=f"{left + 4:g}", y=f"{top + height - 4:g}").text = mark
    size = {"width": f"{width:g}", "height": f"{height:g}", "viewBox": f"{left:g} {top:g} {width:g} {height:g}"}
    root.attrib |= size | {"xmlns": _SVG}
    return ElementTree.tostring(root, encoding="unicode")


def drawn(chart: Any) -> str:
    """An Altair chart as SVG. A graph is SVG already."""
    if isinstance(chart, str):
        return chart
    with alt.data_transformers.enable("default", max_rows=None):
        spec = _visible(chart.to_dict(validate=False))
    return vl_convert.vegalite_to_svg(spec, config={"font": FONT, "aria": False}, allowed_base_urls=[])


def _visible(spec: Any) -> Any:
    """vl-convert aborts the whole process on a character that XML cannot hold."""
    if isinstance(spec, dict):
        return {key: _visible(value) for key, value in spec.items()}
    if isinstance(spec, list | tuple):
        return list(map(_visible, spec))
    return visible(spec) if isinstance(spec, str) else spec


def _prefixed(name: str, value: str, prefix: str) -> str:
    """Several figures share a page, where the same id twice would give one the other's gradient or clip."""
    return f"{prefix}-{value}" if name == "id" else re.sub(r"^url\(#", f"url(#{prefix}-", value)
