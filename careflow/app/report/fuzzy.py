"""The report's chapter on fuzzy mining."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from careflow.analytics.disclosure import Disclosure
from careflow.analytics.fuzzy.measures import ALL
from careflow.analytics.fuzzy.result import FuzzyCategory, FuzzyResult
from careflow.analytics.process.model import Model
from careflow.analytics.process.net import to_net
from careflow.analytics.process.tree import Tree
from careflow.app.charts import fuzzy as charts
from careflow.app.charts import nets
from careflow.app.report.document import Figure, Part, numbers, percents, table

MOST_CLASSES = 6


def chapter(result: FuzzyResult, rules: Disclosure) -> Iterator[Part]:
    settings = result.settings
    yield (
        f"In each category, consecutive days with a similarity of at least {settings.similarity:g} form a window. "
        "Windows are clustered by average linkage into aggregates, and those with fewer than "
        f"{settings.min_occurrences} occurrences are noise. The inductive miner makes a model of their order."
    )
    groups = result.groups["group"][rules.counts(result.groups["cases"]) > 0]
    for category in result.categories.values():
        yield from _category(category, groups, rules)
    yield from _curves(result.curves[result.curves["group"].isin(groups)], rules)


def shown_model(model: Model, rules: Disclosure) -> Model | None:
    """The model with rounded counts, and without the branches that few cases take."""
    passing: dict[Tree, int] = {}

    def pruned(node: Tree) -> Tree | None:
        if pd.isna(cases := rules.count(model.passing[node])):
            return None
        children = tuple(filter(None, map(pruned, node.children)))
        if node.children and len(children) < 2:
            return children[0] if children else None
        made = Tree(node.kind, children, node.activity)
        passing[made] = int(cases)
        return made

    tree = pruned(model.tree)
    if tree is None or not tree.activities:
        return None
    return Model(tree, to_net(tree), int(rules.count(model.cases)), passing, 0, float("nan"), float("nan"))


def _category(category: FuzzyCategory, groups: pd.Series, rules: Disclosure) -> Iterator[Part]:
    summary = category.summary[category.summary["group"].isin(groups) & (rules.counts(category.summary["cases"]) > 0)]
    if summary.empty:
        return
    indices = ("discrimination", "fitness", "precision")
    tens = summary["cases"] // 10  # among fewer cases, two digits of fitness would count those that deviate
    yield table(
        f"{category.name}, cut at t = {category.cut:g}",
        "Coverage is the share of cases that lose no window as noise. Discrimination is how far the aggregates differ. "
        "Fitness is how much of what happened the model allows, and precision how little else.",
        {
            "Group": summary["group"],
            "Cases": rules.cells(summary["cases"]),
            "Coverage": percents(rules.means(summary["coverage"], summary["cases"])),
            **{n.capitalize(): numbers(rules.summaries(summary[n], tens), ".2f") for n in indices},
        },
    )
    listed = rules.listed(category.aggregates[category.aggregates["group"].isin(groups)], "aggregate")
    listed = listed.sort_values("group", key=lambda names: names.map(groups.tolist().index), kind="stable")
    yield table(
        f"{category.name}: aggregates",
        "An aggregate is named after its most probable classes. Days are medians.",
        {
            "Group": listed["group"],
            "Aggregate": listed["aggregate"],
            "Cases": rules.cells(listed["cases"]),
            "First day": numbers(rules.summaries(listed["first_day"], listed["cases"])),
            "Days": numbers(rules.summaries(listed["days"], listed["cases"])),
        },
    )
    whole = listed[listed["group"] == ALL]
    cells = category.probabilities.merge(whole)
    cells = cells[["group", "aggregate", "class"]].assign(probability=rules.means(cells["probability"], cells["cases"]))
    if len(cells := cells.dropna()):
        sizes = whole[["group", "aggregate"]].assign(cases=rules.counts(whole["cases"]))
        shown = replace(category, aggregates=sizes, probabilities=cells, summary=summary[["group"]][:1], models={})
        explanation = "The probability of each class in each aggregate, over all cases."
        yield Figure(f"{category.name}: what the aggregates hold", explanation, charts.composition(shown))
    if ALL in category.models and (model := shown_model(category.models[ALL], rules)):
        explanation = "The cases that pass each step. Circles are places, and bars are silent steps."
        explanation += " Branches that few cases take are left out." * (not rules.exact)
        yield Figure(f"{category.name}: the model", explanation, nets.net(model))


def _curves(curves: pd.DataFrame, rules: Disclosure) -> Iterator[Figure]:
    values = {"value": rules.means(curves["value"], curves["cases"]), "cases": rules.counts(curves["cases"])}
    shown = curves[["class", "group", "day"]].assign(**values).dropna()
    care = (shown["value"] * shown["cases"])[shown["group"] == ALL].groupby(shown["class"]).sum()
    if len(care):
        shown = shown[shown["class"].isin(care.nlargest(MOST_CLASSES).index)]
        explanation = "The mean fuzzy value of the main long-term classes, on the days when enough cases have them."
        yield Figure("Long-term care by day", explanation, charts.curves(shown))
