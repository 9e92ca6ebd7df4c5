"""The careflow tree as a Sankey diagram and as a sunburst, in SVG."""

from collections import Counter
from html import escape
from math import cos, degrees, pi, sin, sqrt

from careflow.analytics.careflows.mined import Careflows
from careflow.analytics.careflows.tree import ARROW, Step, step_name
from careflow.app.charts import theme
from careflow.app.charts.careflows import MOST_DRAWN, with_ancestors

_HEIGHT, _BAR, _LINE = 420, 14, 15  # of all the cases in a Sankey diagram; a bar's width; a line of text
_RADIUS, _HOLE, _RINGS = 330, 62, 6


def sankey(result: Careflows, chosen: str | None = None, most: int = MOST_DRAWN) -> str:
    """The same step at the same place is one bar, whatever came before it. The chosen careflow is dark."""
    nodes, careflows = result.nodes, result.careflows
    marked = with_ancestors(nodes, careflows["node"][careflows["name"] == chosen])
    parent, step, cases, length = (nodes[name].tolist() for name in ("parent", "step", "cases", "length"))
    place = [(length[parent[node]] if node else -1, step[node]) for node in range(len(nodes))]
    bars: Counter[tuple[int, Step]] = Counter()
    links: Counter[tuple[tuple[int, Step], tuple[int, Step]]] = Counter()
    drawn = with_ancestors(nodes, careflows["node"][:most]) | marked
    for node in sorted(node for node in drawn if step[node]):  # bands to End would only cross the others
        bars[place[node]] += cases[node]
        if parent[node]:
            links[place[parent[node]], place[node]] += cases[node]
    scale = _HEIGHT / max(sum(size for (column, _), size in bars.items() if not column), 1)
    columns = 1 + max((column for column, _ in bars), default=0)
    gap = max(150, 1020 // columns)
    top, bottom = {}, dict.fromkeys(range(columns), 26.0)
    for bar in sorted(bars, key=lambda bar: (-bars[bar], bar[1])):
        top[bar] = bottom[bar[0]]
        bottom[bar[0]] += max(bars[bar] * scale, _LINE) + 7

    colours = theme.step_colours(result.cohort)
    dark = {(place[parent[node]], place[node]) for node in marked if node}
    held = int(careflows["cases"][careflows["name"] == chosen].sum())
    leaves, arrives, marks = dict(top), dict(top), []
    for start, end in sorted(links, key=lambda link: (top[link[0]], top[link[1]])):
        size, ends = links[start, end], (start[0] * gap + _BAR, leaves[start], end[0] * gap, arrives[end])
        told = f"{step_name(start[1])}{ARROW}{step_name(end[1])}: {size:,} cases"
        marks.append(_told(_band(*ends, size * scale, colours[start[1][0]], 0.18 if marked else 0.33), told))
        marks += [_band(*ends, max(held * scale, 2), theme.INK, 0.55)] * ((start, end) in dark)
        leaves[start] += size * scale
        arrives[end] += size * scale
    for (column, own), y in top.items():
        size, fills = bars[column, own], _fills(own, colours)
        x, height, width = column * gap, max(size * scale, 1.5), _BAR / len(fills)
        shapes = [
            f'<rect x="{x + n * width}" y="{y:.1f}" width="{width}" height="{height:.1f}" fill="{fill}"/>'
            for n, fill in enumerate(fills)
        ]
        words = f"{_cut(step_name(own), gap // 6 - 10)} · {size:,}"
        shapes.append(_text(x + _BAR + 4, y + max(height, 8) / 2 + 4, words))
        marks.append(_told("".join(shapes), f"Step {column + 1}, {step_name(own)}: {_share(size, result)}"))
    marks += [_text(column * gap, 14, f"Step {column + 1}", 'font-weight="bold"') for column in range(columns)]
    return _svg(columns * gap, max(bottom.values()), marks)


def sunburst(result: Careflows, chosen: str | None = None, root: int = 0) -> str:
    """Rings of steps around one node of the tree. An arc's id is "node" and its row; the centre's is its parent's."""
    nodes, colours = result.nodes, theme.step_colours(result.cohort)
    marked = with_ancestors(nodes, result.careflows["node"][result.careflows["name"] == chosen])
    parent, step, cases = (nodes[name].tolist() for name in ("parent", "step", "cases"))
    names = {0: ""}
    for node in sorted(with_ancestors(nodes, nodes.index[[root]].to_series()) - {0}):
        names[node] = f"{names[parent[node]]}{ARROW}{step_name(step[node])}"
    depth, begins, free = {root: 0}, {}, {root: 0.0}
    for node in range(root + 1, len(nodes)):
        if parent[node] in free:
            begins[node], sweep = free[parent[node]], 2 * pi * cases[node] / cases[root]
            free[parent[node]] += sweep
            if depth[parent[node]] < _RINGS and sweep > 0.002:
                depth[node], free[node] = depth[parent[node]] + 1, begins[node]
                names[node] = f"{names[parent[node]]}{ARROW}{step_name(step[node])}"
    ring = (_RADIUS - _HOLE) / max(*depth.values(), 2)

    marks, seen = [], Counter[Step]()
    for node in list(depth)[1:]:
        inner, sweep = _HOLE + (depth[node] - 1) * ring, min(2 * pi * cases[node] / cases[root], 2 * pi - 1e-3)
        fills = [
            theme.tint(fill, 0.75 if node in marked or not marked else 0.3) for fill in _fills(step[node], colours)
        ]
        width = ring / len(fills)
        shapes = [_arc(inner + n * width, width, begins[node], sweep, fill) for n, fill in enumerate(fills)]
        shapes.append(_arc_label(step_name(step[node]), inner + ring / 2, ring, begins[node] + sweep / 2, sweep))
        marks.append(_told("".join(shapes), f"{names[node].removeprefix(ARROW)}: {_share(cases[node], result)}", node))
        seen.update({(one,): cases[node] for one in step[node]})
    lines = [
        _cut(step_name(step[root]), 18) if root else "All cases",
        f"{cases[root]:,}",
        "click to go back" if root else "",
    ]
    centre = f'<circle r="{_HOLE - 2}" fill="#F0F2F5"/>' + "".join(
        _text(0, _LINE * n - 8, line, 'text-anchor="middle"') for n, line in enumerate(lines)
    )
    marks.append(_told(centre, names[root].removeprefix(ARROW) or "All cases", parent[root] if root else None))
    for n, (one, _) in enumerate(seen.most_common(32)):
        x, y = _RADIUS + 30, 20 * n - _RADIUS + 10
        marks.append(f'<rect x="{x}" y="{y}" width="13" height="13" fill="{theme.tint(colours[one[0]], 0.75)}"/>')
        marks.append(_text(x + 19, y + 11, _cut(step_name(one), 40)))
    shifted = f'<g transform="translate({_RADIUS + 2} {_RADIUS + 2})">{"".join(marks)}</g>'
    return _svg(2 * _RADIUS + 300, 2 * _RADIUS + 4, [shifted])


def _fills(step: Step, colours: dict[str, str]) -> list[str]:
    return [colours[one] for one in step] or ["#E1E4E8"]


def _share(cases: int, result: Careflows) -> str:
    return f"{cases:,} cases, {cases / result.cases:.1%} of the cohort"


def _band(x: float, y: float, to_x: float, to_y: float, height: float, fill: str, opacity: float) -> str:
    middle, height = (x + to_x) / 2, max(height, 0.8)
    there = f"M{x} {y:.1f}C{middle} {y:.1f} {middle} {to_y:.1f} {to_x} {to_y:.1f}v{height:.1f}"
    back = f"C{middle} {to_y + height:.1f} {middle} {y + height:.1f} {x} {y + height:.1f}Z"
    return f'<path d="{there}{back}" fill="{fill}" fill-opacity="{opacity}"/>'


def _arc(inner: float, width: float, begin: float, sweep: float, fill: str) -> str:
    outer, large = inner + width, int(sweep > pi)
    a, b, c, d = (
        f"{radius * sin(angle):.2f} {-radius * cos(angle):.2f}"
        for radius, angle in ((outer, begin), (outer, begin + sweep), (inner, begin + sweep), (inner, begin))
    )
    path = f"M{a}A{outer:.2f} {outer:.2f} 0 {large} 1 {b}L{c}A{inner:.2f} {inner:.2f} 0 {large} 0 {d}Z"
    return f'<path d="{path}" fill="{fill}" stroke="white" stroke-width="0.7"/>'


def _arc_label(name: str, radius: float, ring: float, angle: float, sweep: float) -> str:
    """Along the ring where there is more room that way, or else across it; nothing on a sliver."""
    along = min(radius * sweep, 1.6 * sqrt(radius * ring))
    if along < 11:
        return ""
    turn = (degrees(angle) - 90 * (along < ring) + 90) % 180 - 90
    where = f"translate({radius * sin(angle):.1f} {-radius * cos(angle):.1f}) rotate({turn:.1f})"
    words = _cut(name, int(max(along, ring) / 5.8))
    return _text(0, 3.5, words, f'text-anchor="middle" font-size="10.5" transform="{where}"')


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def _safe(text: str) -> str:
    return escape("".join(c if c.isprintable() else " " for c in text))


def _text(x: float, y: float, text: str, more: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {more}>{_safe(text)}</text>'


def _told(shapes: str, title: str, node: int | None = None) -> str:
    kind = 'class="told"' if node is None else f'class="told pick" id="node{node}"'
    return f"<g {kind}><title>{_safe(title)}</title>{shapes}</g>"


def _svg(width: float, height: float, marks: list[str]) -> str:
    size = f'width="{width:.0f}" height="{height:.0f}" viewBox="0 0 {width:.0f} {height:.0f}"'
    style = f'font-family="{theme.FONT}" font-size="12" fill="{theme.INK}"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size} {style}>{"".join(marks)}</svg>'
