"""The careflows as a graph, a Sankey diagram and a sunburst, and the tools for choosing their parameters."""

import streamlit as st

from careflow import Workspace
from careflow.analytics.careflows.mined import Careflows
from careflow.analytics.disclosure import Disclosure
from careflow.app.charts import careflows as charts
from careflow.app.charts import flows
from careflow.app.pages import choices, jobs, parts, state
from careflow.workspace import phenotypes

_FIRST_DRAWN = 30


def page(workspace: Workspace) -> None:
    st.title("Careflows")
    result = choices.careflows(workspace)
    parts.notes(result.notes)
    if result.careflows.empty:
        return
    found = f"**{len(result.careflows):,} careflows** hold" if len(result.careflows) > 1 else "**1 careflow** holds"
    st.markdown(
        f"{found} {result.cases - result.other:,} of the cohort's "
        f"{result.cases:,} cases. A careflow is a frequent start of a pathway, and its cases are a phenotype."
    )
    figures = {"Graph": _graph, "Sankey": _sankey, "Sunburst": _sunburst}
    others = {"Table": _table, "Families": _families, "Lines of therapy": _lines, "Choose parameters": _grid}
    view = state.view([*figures, *others], "figure")
    if view in others:
        others[view](workspace, result)
        return
    sizes = result.groups.value_counts(sort=False)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = choices.group("Phenotype", sizes, "group", placeholder="Choose one, or click a careflow's last step")
        if chosen:
            parts.onward("Its timings and outcomes", "phenotypes", True, grouping="careflows")
    figures[view](workspace, result, chosen)
    if chosen:
        st.subheader(f"{sizes[chosen]:,} cases", anchor=False)
        st.text(chosen)
        parts.cases(result.members(chosen).rename(columns=str.title))
    parts.cypher(phenotypes.mining_query(result))


def _graph(workspace: Workspace, result: Careflows, chosen: str | None) -> None:
    markers, count = list(workspace.study.compare.biomarkers), min(len(result.careflows), charts.MOST_DRAWN)
    with st.sidebar:
        marker = state.select("Clinical value on the graph", markers, "value") if markers else None
        if count > _FIRST_DRAWN:
            kept = state.held("drawn", _FIRST_DRAWN, state.between(int, 1, count))
            count = st.slider("Careflows drawn, largest first", 1, count, **kept)
    values = result.values(workspace.measurements(marker)) if marker else None
    _pick(result, parts.graph(charts.tree(result, chosen, count, marker or "", values), "tree"))
    cut = f" The {count} largest careflows are drawn." * (len(result.careflows) > count)
    st.caption(f"A step shows its cases, and an arc the median wait. Point at a step to see where its cases went.{cut}")


def _sankey(workspace: Workspace, result: Careflows, chosen: str | None) -> None:
    parts.graph(flows.sankey(result, chosen, len(result.careflows)), "sankey")
    st.caption(
        "A bar is the cases with that step in that place. Those that go no further have ended or taken a rare step."
    )


def _sunburst(workspace: Workspace, result: Careflows, chosen: str | None) -> None:
    roots, tree = state.memory().setdefault("roots", {}), (result.settings, result.cases, len(result.nodes))
    picked = parts.graph(flows.sunburst(result, chosen, roots.get(tree, 0)), "sunburst")
    _pick(result, picked)
    if picked:
        roots[tree] = int(picked.removeprefix("node"))
        st.rerun()
    st.caption(
        "Each ring is one step later, and a gap is cases that ended or took a rare step. Click an arc to zoom in."
    )


def _pick(result: Careflows, picked: str | None) -> None:
    if picked and (name := result.careflows.set_index("node")["name"].get(int(picked.removeprefix("node")))):
        state.choose("group", name)
        st.rerun()


def _table(workspace: Workspace, result: Careflows) -> None:
    from careflow.app.report.careflows import listing

    table = result.tables()["Careflows"]
    parts.table(table[[*table.columns[1:], "Careflow"]], height="content" if len(table) < 18 else 640)
    exact = workspace.study.report.exact_counts
    label = f"Download ({'exact counts' if exact else 'small counts protected'})"
    parts.download(label, listing(result, Disclosure(exact)).frame, "careflows.csv")
    parts.cypher(phenotypes.mining_query(result))


def _families(workspace: Workspace, result: Careflows) -> None:
    measure = {
        "jaccard": "the share of their steps that they have in common",
        "edit": "how few edits turn one into the other",
    }
    st.caption(
        f"Two careflows are similar by {measure[result.settings.similarity]}. "
        f"A family is linked by similarities above {result.settings.family_threshold:g}."
    )
    st.altair_chart(charts.similarity(result), width="content")
    families = result.families
    parts.table(
        families.assign(number=families.index + 1)[["family", "number", "cases", "name"]].rename(columns=str.title)
    )


def _lines(workspace: Workspace, result: Careflows) -> None:
    st.caption("What all the cohort's cases had first, second and so on, whatever came before.")
    parts.table(workspace.lines(result.settings.max_length).tables()["Lines of therapy"])


def _grid(workspace: Workspace, result: Careflows) -> None:
    step = max(1, int(float(f"{result.cases / 500:.0e}")))  # the paper's 1 to 10 suit some 500 cases
    grid = jobs.waited("Trying each pair", workspace.grid, list(range(step, 11 * step, step)))
    st.markdown(f"**{next(iter(grid.tables()))}.**")
    st.caption(
        "Missed events are a case's steps beyond its longest frequent prefix. "
        "The true match rate is the share of cases that miss none."
    )
    st.altair_chart(charts.grid(grid), width="content")
