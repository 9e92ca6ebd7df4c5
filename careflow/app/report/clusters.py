"""The report's chapter on clusters."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import pandas as pd

from careflow.analytics.clusters.result import ClusterResult, sample_note, spelt
from careflow.analytics.disclosure import Disclosure
from careflow.app.charts import clusters as charts
from careflow.app.charts.theme import step_colours
from careflow.app.report.document import Figure, Part, numbers, percents, table

MOST_GRAPHS, MOST_PATHWAYS = 6, 3


def chapter(result: ClusterResult, rules: Disclosure) -> Iterator[Part]:
    settings = result.settings
    method = "k-medoids" if settings.linkage == "kmedoids" else f"{settings.linkage} linkage"
    yield (
        f"Pathways were clustered by {method} on the {settings.distance} distance between their steps, each weighted "
        f"by its cases. The number of clusters is {'set by the study' if settings.k else 'at the elbow of the curve'}."
        + " Clusters too small to show are left out, with the next smallest if they could be worked out from the rest."
        * (not rules.exact)
    )
    if result.approximate:
        yield sample_note(settings)
    if result.refit_due:
        yield "The cases have changed enough since these clusters were fitted for a refit to be due."
    groups = rules.listed(result.groups, "name", known=True).sort_index()
    if groups.empty:
        yield "No cluster can be shown."
        return
    routes = _routes(result, groups, rules)
    indices = {"Silhouette": "silhouette"} | ({"Stability": "stability"} if settings.bootstraps else {})
    yield table(
        "Clusters",
        "A silhouette near 1 means a well-separated cluster. The representative pathway is the most probable route "
        "through its transitions, which nobody need have taken. It is blank if one of its moves is rare.",
        {
            "Cluster": groups["name"],
            "Cases": rules.cells(groups["cases"]),
            "Of the cohort": percents(rules.shares(groups["cases"], result.cases)),
            **{title: numbers(rules.summaries(groups[n], groups["pathways"]), ".2f") for title, n in indices.items()},
            "Representative pathway": [spelt(routes[name]) if name in routes else "" for name in groups["name"]],
            "Taken by": rules.cells(groups["representative_cases"]).where(groups["name"].isin(routes), ""),
        },
    )
    common = rules.listed(result.pathways[result.pathways["group"].isin(groups["name"])], "steps")
    common = common.groupby("group", observed=True).head(MOST_PATHWAYS).sort_values("group", kind="stable")
    columns = {
        "Cluster": common["group"],
        "Pathway": map(spelt, common["steps"]),
        "Cases": rules.cells(common["cases"]),
    }
    yield table("Commonest pathways", f"Up to {MOST_PATHWAYS} whole pathways of each cluster.", columns)
    yield from _figures(result, groups, routes, rules)


def _routes(result: ClusterResult, groups: pd.DataFrame, rules: Disclosure) -> dict[str, tuple[str, ...]]:
    """The representative pathways that are made of common moves alone. Any other could be one person's."""
    moves = result.moves[rules.counts(result.moves["cases"]).notna()].drop(columns="cases").astype(object)
    common = set(moves.where(moves.notna(), None).itertuples(index=False, name=None))
    return {
        name: route
        for name, route in zip(groups["name"], groups["representative"], strict=True)
        if all((name, place, *arc) in common for place, arc in enumerate(pairwise([None, *route, None]), 1))
    }


def _figures(
    result: ClusterResult, groups: pd.DataFrame, routes: dict[str, tuple[str, ...]], rules: Disclosure
) -> Iterator[Figure]:
    colours = step_colours(result.cohort)
    if rules.exact:
        shown = result
        yield from (Figure(title, "", chart) for title, chart in charts.figures(result, colours).items())
    else:
        sizes = groups[["name", "stratum"]].assign(cases=rules.counts(groups["cases"]).astype(int))
        blank = {name: getattr(result, name)[:0] for name in ("pathways", "tree", "branches", "curve", "moves")}
        bare = replace(result, groups=sizes.assign(representative=sizes["name"].map(routes)), **blank)
        moves = result.moves[result.moves["group"].isin(groups["name"])]
        steps, shown = replace(bare, moves=_steps(moves, sizes, rules)), replace(bare, moves=_arcs(moves, rules))
        for stratum, own in groups.groupby("stratum", sort=False):
            suffix = f": {stratum}" if stratum else ""
            curve = _curve(result.curve[result.curve["stratum"] == stratum], own["pathways"].sum(), rules)
            if curve["twss"].notna().any():
                yield Figure(f"Number of clusters{suffix}", "", charts.elbow(replace(bare, curve=curve), str(stratum)))
            if steps.moves["group"].isin(own["name"]).any():
                chart = charts.distribution(steps, colours, str(stratum))
                yield Figure(f"Step distribution{suffix}", "Steps too rare to show are blank too.", chart)
    explanation = "The commonest moves, with how often they were made. The representative pathway is red and numbered."
    for name in list(routes)[:MOST_GRAPHS]:
        yield Figure(f"Transitions of cluster {name}", explanation, charts.transition_graph(shown, colours, name))


def _curve(curve: pd.DataFrame, pathways: int, rules: Disclosure) -> pd.DataFrame:
    """An index of a few distinct pathways could be solved for their counts, so many must be left at the largest k."""
    indices = {index: rules.summaries(curve[index], pathways - curve["k"].max()) for index in charts.INDICES}
    return curve[["stratum", "k", "elbow", "chosen"]].assign(**indices)


def _steps(moves: pd.DataFrame, sizes: pd.DataFrame, rules: Disclosure) -> pd.DataFrame:
    """The cases on each step at each position, scaled down where rounding makes them more than their cluster."""
    steps = moves.groupby(["group", "position", "to"], observed=True, dropna=False, as_index=False)["cases"].sum()
    steps = steps.assign(cases=rules.counts(steps["cases"])).dropna(subset="cases")
    totals = steps.groupby(["group", "position"], observed=True)["cases"].transform("sum")
    excess = (totals / steps["group"].astype(object).map(sizes.set_index("name")["cases"])).clip(lower=1)
    steps = steps.assign(cases=steps["cases"] / excess)
    last = steps.dropna(subset="to").groupby("group", observed=True, as_index=False)["position"].max()
    return pd.concat([steps.dropna(subset="to"), last.assign(position=last["position"] + 1)])  # the chart's end mark


def _arcs(moves: pd.DataFrame, rules: Disclosure) -> pd.DataFrame:
    """One case can make a move many times, so a move is shown only if enough cases make it at one position."""
    arcs = moves.groupby(["group", "from", "to"], observed=True, dropna=False)["cases"].agg(["sum", "max"])
    arcs = arcs[rules.counts(arcs["max"]).notna()]
    return rules.counts(arcs["sum"]).astype(int).rename("cases").reset_index()
