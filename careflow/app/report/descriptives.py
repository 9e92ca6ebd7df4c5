"""Who is in each group, and its biomarkers and times."""

from collections.abc import Iterator

import pandas as pd

from careflow.analytics.disclosure import Disclosure
from careflow.analytics.outcomes.result import Outcomes
from careflow.app.report.document import Table, intervals, numbers, table

MOST_GROUPS = 6  # side by side on a page


def attributes(result: Outcomes, names: dict[str, str], rules: Disclosure) -> Iterator[Table]:
    rows = result.attributes[result.attributes["group"].isin(names)].reset_index(drop=True)
    shares = numbers(rules.shares(rows["count"], rows["cases"]), ".0%")
    counts = [
        f"{cell:,} ({share})" if share else cell for cell, share in zip(rules.cells(rows["count"]), shares, strict=True)
    ]
    rows = rows.assign(
        cell=pd.Series(_quartiles(rows, rules), dtype=object).where(rows["level"] == "", pd.Series(counts)),
        named=(rows["level"] == "") | rules.counts(rows["count"]).notna(),
        missing=rules.cells(rows["missing"]),
        lacking=rules.counts(rows["missing"]) > 0,
    )
    lines = [["Cases", *rules.cells(result.groups.set_index("group")["cases"][list(names)])]]
    for attribute, own in rows.groupby("attribute", sort=False):
        for level, cells in own.groupby("level", sort=False):
            if cells["named"].any():
                title = f"{attribute}: {level}" if level else f"{attribute}, median (quartiles)"
                lines.append([title, *cells.set_index("group")["cell"][list(names)]])
        if own["lacking"].any():
            lines.append([f"{attribute} is missing", *own.groupby("group")["missing"].first()[list(names)]])
    headings = [name.partition(":")[0] if result.grouping == "careflows" else name for name in names.values()]
    frame = pd.DataFrame(lines, columns=["", *headings], dtype=object)
    explanation = "Cases with each value, and their share of the group."
    yield Table("Who is in each group", explanation, frame, 1 + MOST_GROUPS)


def measures(result: Outcomes, names: dict[str, str], rules: Disclosure) -> Iterator[Table]:
    tests = result.measure_tests.set_index(["measure", "kind"])["p_holm"]
    for (name, kind), own in result.measures.groupby(["measure", "kind"], sort=False):
        rows = own.set_index("group").reindex(list(names))
        rows = rows[rules.summarised(rows["count"]) & (rows["count"] > 0)]
        onset = kind == "onset"
        explanation = "Among the cases that had the outcome." if onset else "One value a case."
        if len(rows) > 1 and (name, kind) in tests:
            explanation += f" Kruskal-Wallis test of all groups: p {rules.p_values(tests.loc[[(name, kind)]])[0]}."
        unit = f", {own['unit'].iloc[0]}" if own["unit"].iloc[0] else ""
        yield table(
            (f"Time to onset: {name}" if onset else str(name)) + " (descriptive)" * result.descriptive,
            explanation,
            {
                "Group": rows.index.map(names),
                "Cases": rules.cells(rows["count"]),
                f"Median (quartiles){unit}": _quartiles(rows, rules),
            },
        )


def _quartiles(rows: pd.DataFrame, rules: Disclosure) -> list[str]:
    shown = {name: rules.summaries(rows[name], rows["count"]) for name in ("median", "q1", "q3")}
    return intervals(pd.DataFrame(shown), "")
