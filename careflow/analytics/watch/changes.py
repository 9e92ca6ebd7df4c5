"""What the last load did to the stored groupings."""

import pandas as pd

from careflow.analytics.cohort import Cohort

CHANGES = ["grouping", "group", "before", "now", "change", "new_cases", "moved_in", "moved_out", "note"]
MOVED = ["case", "patient", "grouping", "from", "to"]


def changes(
    cohort: Cohort, grouping: str, now: pd.Series, pathways: pd.Series, touched: pd.Series
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """CHANGES by group, and the MOVED cases.

    now: each case's group. pathways: the earlier groups by pathway key, which hold for cases the load left alone.
    touched: the earlier groups by case id of the cases that it touched; missing for one that is new to the cohort.
    """
    ids = cohort.cases["case"]
    before = cohort.by_case(pathways.reindex(cohort.pathways["key"])).astype(object)
    before = before.mask(ids.isin(touched.index), ids.map(touched))
    names = pd.Index(list(dict.fromkeys([*now.cat.categories, *pathways, *touched.dropna()])), dtype=object)
    now = now.astype(object)
    moved = before.notna() & (before != now)
    left = touched[~touched.index.isin(ids)]  # no longer in the cohort

    def count(*groups: pd.Series) -> pd.Series:
        return sum(part.value_counts().reindex(names, fill_value=0) for part in groups)

    table = pd.DataFrame({"before": count(before, left), "now": count(now), "new_cases": count(now[before.isna()])})
    table = table.assign(moved_in=count(now[moved]), moved_out=count(before[moved], left), grouping=grouping, note="")
    table["change"] = table["now"] - table["before"]
    table.loc[table["before"] == 0, "note"] = "new"
    table.loc[table["now"] == 0, "note"] = "gone"
    table = table[table["before"] + table["now"] > 0].sort_values("change", ascending=False, kind="stable")
    cases = cohort.cases.assign(grouping=grouping, **{"from": before, "to": now})
    return table.reset_index(names="group")[CHANGES], cases.loc[moved, MOVED]
