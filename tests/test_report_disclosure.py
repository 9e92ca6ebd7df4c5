"""Small counts: the rules, and attacks on a report's files."""

from collections import Counter, namedtuple
from itertools import product

import numpy as np
import pandas as pd
import pytest

from careflow.analytics.disclosure import Disclosure
from careflow.app.report import report
from tests.reference.report import Attack, tables, texts

RULES = Disclosure()
Kind = namedtuple("Kind", "steps sex died adult")
PATHWAYS = ["AB", "AC", "AD", "EF"]
KINDS = [Kind(*kind) for kind in product(PATHWAYS, "FM", (True, False), (True, False))]
STUDY = {
    "cohort": {"include": [{"name": "Adults", "attribute": "age", "min": 18}]},
    "pathway": {"until": "10d"},
    "careflows": {"min_support": 1, "max_length": 2},
    "outcomes": {"death": {"activities": "Death", "ruled_out_by": "Cure"}},
    "compare": {"describe": ["sex"]},
    "watch": {"site": "sex", "rules": {"C": {"never": "C"}, "D": {"never": "D"}}},
}


def events(counts):
    rows = []
    for number, kind in enumerate(counts.elements()):
        days = ("2020-01-01", "2020-01-03", "2020-02-01" if kind.died else "2020-06-01")
        for activity, day in zip((*kind.steps, "Death" if kind.died else "Cure"), days, strict=True):
            rows.append((f"person{number}", activity, day, kind.sex, 50 if kind.adult else 10))
    return pd.DataFrame(rows, columns=["case", "activity", "time", "case:sex", "case:age"])


def planted(seed):
    """Three large careflows and one small, with a few children, a few men in AC and a few deaths in EF."""
    random = np.random.default_rng(seed)
    counts = Counter({kind: random.integers(5, 25) for kind in KINDS if kind.adult and kind.steps != "AD"})
    for kind in [kind for kind in counts if kind[:2] == ("AC", "M") or (kind.steps == "EF" and kind.died)]:
        counts[kind] = random.integers(1, 3)
    counts[Kind("AD", "F", True, True)], counts[Kind("AB", "F", False, False)] = random.integers(1, 5, 2)
    return counts


SECRETS = {
    "the children": lambda kind: not kind.adult,
    "the rare careflow": lambda kind: kind.adult and kind.steps == "AD",
    "its deaths": lambda kind: kind.adult and kind.steps == "AD" and kind.died,
    "the men in AC": lambda kind: kind.adult and kind[:2] == ("AC", "M"),
    "the deaths in EF": lambda kind: kind.adult and kind.steps == "EF" and kind.died,
}


def attacked(files, exact, blanked=False):
    """With `blanked`, the reader is not shown the counts from 1 to 4, as in a report that only hides those."""
    attack, read = Attack(KINDS, exact), tables(files)

    def saw(cell, **fixed):
        def among(kind):
            return all(kind.steps.startswith(v) if k == "steps" else getattr(kind, k) == v for k, v in fixed.items())

        if not (blanked and 0 < int(str(cell).split()[0]) < 5):
            attack.saw(cell, among)

    def steps(group):
        return list(listed)[int(group.split(":")[0].split()[1]) - 1]

    everyone, adults = read["Cohort: Attrition"]
    saw(everyone["Remaining"])
    saw(adults["Removed"], adult=False)
    saw(adults["Remaining"], adult=True)
    for row in read["Cohort: Steps"]:
        saw(row["Cases"], adult=True, steps=next(p[: p.index(row["Step"]) + 1] for p in PATHWAYS if row["Step"] in p))
    listed = {row["Careflow"].replace(" → ", ""): row["Cases"] for row in read["Careflows: Careflows"][:-1]}
    for name in PATHWAYS:
        if name in listed:
            saw(listed[name], adult=True, steps=name)
        else:
            attack.unlisted(lambda kind, name=name: kind.adult and kind.steps == name)
    tree = texts(files, "tree")
    for first in "AE":
        saw(tree[tree.index(first) + 1], adult=True, steps=first)
    for row in read["Outcomes by careflows: Who is in each group"][1:]:
        sex = row.pop(None)[-1]
        for group, cell in row.items():
            saw(cell, adult=True, steps=steps(group), sex=sex)
    for row in read["Outcomes by careflows: Risk: death"]:
        saw(row["Known"], adult=True, steps=steps(row["Group"]))
        saw(row["Events"], adult=True, steps=steps(row["Group"]), died=True)
    for title, column in (("Guideline rules", ""), ("Rules by site", "Site"), ("Rules in the latest periods", "")):
        for row in read[f"Surveillance: {title}"]:
            sex = {"sex": row[column]} if column else {}
            saw(row["Broken"], adult=True, steps=f"A{row['Rule']}", **sex)
            saw(row["Met"], adult=True, steps=tuple(p for p in PATHWAYS if row["Rule"] not in p), **sex)
    for row in read["Surveillance: Outcome after a broken rule: death"]:
        saw(row["Known"], adult=True, steps=f"A{row['Rule']}")
        saw(row["Events"], adult=True, steps=f"A{row['Rule']}", died=True)
    return attack


@pytest.mark.parametrize("seed", range(2))
def test_no_hidden_count_can_be_worked_out_but_blanking_alone_gives_them_away(bench, seed):
    counts = planted(seed)
    run = bench.fresh(events(counts), **STUDY).run()
    true = {name: sum(n for kind, n in counts.items() if among(kind)) for name, among in SECRETS.items()}
    assert all(1 <= count <= 4 for count in true.values())

    attack = attacked(report(run).files, exact=False)
    for name, among in SECRETS.items():
        low, high = attack.range(among)
        assert low <= true[name] <= high and low < high and (low < 1 or high > 4), name

    attack = attacked(report(run, exact_counts=True).files, exact=True, blanked=True)
    for name in ("the children", "the rare careflow", "the men in AC"):
        assert attack.range(SECRETS[name]) == (true[name], true[name]), name


def test_cohorts_that_differ_in_their_small_counts_have_the_same_tables_and_figures(bench):
    """So no share, ratio, interval, curve or shape says more than the rounded counts do."""
    base = Counter({kind: 20 for kind in KINDS if kind.adult and kind.steps in ("AB", "EF")})
    base += Counter({Kind("AC", "F", False, True): 30})
    small = [Kind("AD", "F", True, True), Kind("AC", "M", True, True), Kind("AB", "F", False, False)]
    made = []
    for sizes in ((1, 1, 0), (0, 0, 2)):
        run = bench.fresh(events(base + Counter(dict(zip(small, sizes, strict=True)))), **STUDY).run()
        files = report(run).files
        read = {title: rows for title, rows in tables(files).items() if "Loads" not in title and "Hazards" not in title}
        for row in read["Outcomes by careflows: Risk: death"]:
            del row["p"]  # like the hazard ratios, it is coarse but comes from the true data
        made.append((read, {name: data for name, data in files.items() if name.endswith(".svg")}))
    assert made[0][0] == made[1][0]
    assert len(made[0][1]) == 3 and made[0][1] == made[1][1]


def test_counts_are_hidden_or_rounded():
    assert RULES.cells(pd.Series([0, 1, 4, 7, 8, 12, 13, 1002])).tolist() == ["≤7"] * 4 + [10, 10, 15, 1000]
    assert Disclosure(exact=True).cells(pd.Series([0, 1, 13])).tolist() == [0, 1, 13]


@pytest.mark.parametrize("parts", [2, 3, 4])
def test_no_sum_confines_a_hidden_count_to_the_small_ones(parts):
    """Every way to split a total into parts below 18. Larger parts repeat these, five further on."""
    cases = pd.DataFrame(product(range(18), repeat=parts))
    shown = cases.assign(total=cases.sum(axis=1)).apply(RULES.counts).fillna(-1)
    possible = cases[0].groupby([shown[name] for name in shown]).agg(["min", "max"])
    small = possible[(possible["min"] <= 4) & (possible["max"] >= 1)]
    assert len(small) and (small["min"] < small["max"]).all() and ((small["min"] == 0) | (small["max"] > 4)).all()


def test_a_cluster_known_to_exist_takes_the_next_with_it():
    # 10 and 10 of 15 could only be 8 and 8 of 17, which would leave exactly 1.
    rows = pd.DataFrame({"name": ["1", "2", "3"], "cases": [8, 8, 1]})
    assert len(RULES.listed(rows, "name")) == 2 and len(RULES.listed(rows, "name", known=True)) == 1


def test_rows_are_not_ordered_by_their_true_counts():
    rows = pd.DataFrame({"name": ["b", "a", "c"], "cases": [12, 8, 13]})
    assert RULES.listed(rows, "name")["name"].tolist() == ["c", "a", "b"]


def test_rounding_never_narrows_the_interval_of_a_relative_risk():
    a, n, c, m = np.random.default_rng(0).integers(0, 60, (4, 2000)).astype(float) + 1
    n, m = n + a, m + c
    rr, margin = a / n / (c / m), np.exp(1.959964 * np.sqrt(1 / a - 1 / n + 1 / c - 1 / m))
    rows = pd.DataFrame({"events": a, "known": n, "rest_events": c, "rest_known": m})
    rows = rows.assign(low=rr / margin, high=rr * margin)
    shown = RULES.risks(rows, pd.DataFrame({"events": a + c, "known": n + m})).dropna()
    rows = rows.loc[shown.index]
    assert (
        len(shown) > 1000
        and (shown["low"] <= rows["low"] + 1e-6).all()
        and (shown["high"] >= rows["high"] - 1e-6).all()
    )
    assert np.min([a, n - a, c, m - c], axis=0)[shown.index].min() > 1


def test_a_relative_risk_is_that_of_the_rounded_counts():
    rows = pd.DataFrame({"events": [31, 3], "known": [99, 50], "rest_events": [45, 73], "rest_known": [902, 951]})
    shown = RULES.risks(rows.assign(low=np.nan, high=np.nan), pd.Series({"events": 76, "known": 1001}))
    assert shown["estimate"][0] == pytest.approx(30 / 100 / (45 / 900)) and shown.iloc[1].isna().all()


def test_other_estimates_are_coarse_or_withheld():
    rows = pd.DataFrame({"hr": [1.234, 5.0], "low": [0.987, 1.0], "high": [1.51, 9.0]})
    shown = RULES.modelled(rows, "hr", pd.Series([True, False]))
    assert shown.iloc[0].tolist() == [1.2, 0.98, 1.6] and shown.iloc[1].isna().all()
    medians = RULES.summaries(pd.Series([54.25, 138.4, 90210, 0, 61]), pd.Series([18, 18, 18, 18, 17]))
    assert medians.tolist()[:4] == [54, 138, 90200, 0] and np.isnan(medians[4])
    assert RULES.means(pd.Series([3 / 200, 11 / 199]), pd.Series([200, 199])).fillna(-1).tolist() == [-1, 0.05]
