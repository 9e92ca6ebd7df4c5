"""The report's chapter on careflows."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from careflow.analytics.careflows.families import MOST_CAREFLOWS
from careflow.analytics.careflows.mined import Careflows
from careflow.analytics.careflows.tree import OTHER
from careflow.analytics.disclosure import MOST_HIDDEN, Disclosure
from careflow.app.charts import careflows as charts
from careflow.app.report.document import Figure, Part, Table, percents, table

MOST_DRAWN = 25


class _Shown(Careflows):
    """A tree of protected nodes, for the charts."""

    @property
    def cases(self) -> int:
        return int(self.nodes["cases"].iloc[0])


def chapter(result: Careflows, rules: Disclosure) -> Iterator[Part]:
    settings = result.settings
    least = (
        f"{settings.min_support:,.0f} cases" if settings.min_support >= 1 else f"{settings.min_support:.2%} of cases"
    )
    yield (
        f"A careflow is a start of a pathway, of up to {settings.view or settings.max_length} steps, that at least "
        f"{least} share and that no frequent step continues. End follows the last step of a shorter pathway."
        + " Two steps that are frequent in both orders are joined by AND."
        * settings.parallel
    )
    if not rules.exact and settings.support(result.cases) <= MOST_HIDDEN:
        yield f"Careflows of up to {MOST_HIDDEN} cases are not listed. A higher min_support would gather their cases."
    listed = rules.listed(result.careflows, "name")
    if listed.empty:
        yield "No careflow has enough cases to be shown."
        return
    yield listing(result, rules)
    shown = _Shown(settings, _nodes(result.nodes, listed["node"], rules), np.empty(0), result.cohort)
    drawn = f"The {MOST_DRAWN} largest careflows" if len(listed) > MOST_DRAWN else "The careflows"
    explanation = f"{drawn}, with each step's cases and median length, and the median wait before it."
    yield Figure("The tree of careflows", explanation, charts.tree(shown, most=MOST_DRAWN))


def listing(result: Careflows, rules: Disclosure) -> Table:
    listed = rules.listed(result.careflows, "name")
    cases = pd.Series([*listed["cases"], result.other])
    related = 0 < len(result.careflows) <= MOST_CAREFLOWS
    families = (pd.factorize(result.families["family"][listed.index])[0] + 1).tolist() if related else []
    return table(
        "Careflows",
        f"{OTHER} holds the cases on no careflow. Careflows of one family have similar steps.",
        {
            "No.": [*range(1, len(listed) + 1), ""],
            "Careflow": [*listed["name"], OTHER],
            "Cases": rules.cells(cases),
            "Of the cohort": percents(rules.shares(cases, result.cases)),
            "Family": families + [""] * (len(cases) - len(families)),
        },
    )


def _nodes(nodes: pd.DataFrame, leaves: pd.Series, rules: Disclosure) -> pd.DataFrame:
    """The ways to these leaves, in the order of their rounded sizes. Columns that are not named here are blank."""
    counts, parents, steps = rules.counts(nodes["cases"]).tolist(), nodes["parent"].tolist(), nodes["step"].tolist()
    paths: dict[int, tuple] = {}

    def path(node: int) -> tuple:
        way = []
        while node not in paths and node >= 0:
            way.append(node)
            node = parents[node]
        for node in reversed(way):
            paths[node] = (*paths.get(parents[node], ()), (-counts[node], steps[node]))
        return paths[node]

    for leaf in leaves.tolist():
        path(leaf)
    kept = nodes.loc[sorted(paths, key=path)]
    columns = {
        "parent": kept.index.get_indexer(kept["parent"]),
        "step": kept["step"],
        "length": kept["length"],
        "cases": rules.counts(kept["cases"]).astype(int),
        "overlaps": rules.counts(kept["overlaps"]).fillna(0).astype(int),
        # The chart words a time in two or three digits.
        "wait_median": kept["wait_median"].where(rules.summarised(kept["cases"] - kept["overlaps"])),
        "duration_median": kept["duration_median"].where(rules.summarised(kept["cases"])),
    }
    return pd.DataFrame(columns).reindex(columns=nodes.columns).reset_index(drop=True)
