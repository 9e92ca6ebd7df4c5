"""The method, on cohorts in memory."""

import json
from collections import Counter
from itertools import product
from typing import get_args

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import squareform
from sklearn.metrics import adjusted_rand_score, silhouette_samples

from careflow.analytics.clusters import distances
from careflow.analytics.clusters.comparison import compare_linkages
from careflow.analytics.clusters.memory import TooLargeError, bytes_needed, check_memory
from careflow.analytics.clusters.model import Model
from careflow.analytics.clusters.partitions import around_medoids
from careflow.analytics.clusters.quality import elbow
from careflow.analytics.clusters.result import summarise
from careflow.errors import StudyError
from careflow.study.clusters import Clusters, Distance, Linkage
from tests.reference import clusters as reference
from tests.reference.clusters import cohort_of

CASES = st.lists(st.text("ABC", max_size=5), min_size=1, max_size=25)


def clustered(cases, strata=None, later=(), **given):
    """The result for the cases and the later ones, on a fit of the former."""
    chosen = Clusters.parse(given)
    model = Model.of(cohort_of(cases, strata), chosen)
    return summarise(model, cohort_of([*cases, *later], strata), chosen)


def planted(kinds=4, each=150, noise=0.12, seed=0):
    rng = np.random.default_rng(seed)
    routes = rng.integers(0, 20, (kinds, 12)).repeat(each, axis=0)
    steps = np.where(rng.random(routes.shape) < noise, rng.integers(0, 20, routes.shape), routes)
    return [tuple(map(str, row[rng.random(12) > noise / 3])) for row in steps], np.arange(kinds).repeat(each)


@pytest.mark.parametrize("kind", get_args(Distance))
@pytest.mark.parametrize("lengths", [range(40), [0, 3, 9, 127, 128], [0, 1, 20, 254], [2, 7, 255, 300]])
@pytest.mark.parametrize("largest_square", [0, 10**9])
def test_distances_count_whole_steps_without_overflow(kind, lengths, largest_square, monkeypatch):
    monkeypatch.setattr(distances, "LARGEST_SQUARE", largest_square)
    rng = np.random.default_rng(0)
    pathways = [tuple(f"step {n}" for n in rng.integers(0, 2 + length**2 // 20, length)) for length in lengths]
    values, divisors = distances.all_pairs(distances.encode(pathways), kind)
    assert values.max() < np.iinfo(values.dtype).max
    square = values.reshape(len(pathways), -1) if largest_square else squareform(values)
    if kind == "normalised":
        square = square / np.maximum.outer(divisors, divisors).clip(1)
    assert square.tolist() == [[reference.distance(a, b, kind) for b in pathways] for a in pathways]


def test_more_activities_than_two_bytes_hold_stay_distinct():
    pathways = [(str(n),) for n in range(70_000)]
    encoded = distances.encode(pathways)
    probes = [0, 256, 0xD800, 0xDC00, 65_536, 69_999]
    assert distances.nearest([encoded[n] for n in probes], encoded, "levenshtein").tolist() == probes


@settings(max_examples=80)
@given(CASES, st.sampled_from(get_args(Linkage)), st.sampled_from(get_args(Distance)), st.integers(1, 5))
def test_indices_medoids_and_routes_are_those_of_all_cases(cases, linkage, kind, k):
    result = clustered(cases, linkage=linkage, distance=kind, k=k, max_k=5)
    labels, square = (
        result.by_case.to_numpy(),
        np.array([[reference.distance(a, b, kind) for b in cases] for a in cases]),
    )
    [row] = result.curve[result.curve["chosen"]].itertuples()
    assert row.k == len(result.groups) == min(k, len(set(cases)))
    assert result.groups["cases"].is_monotonic_decreasing
    assert row.twss == pytest.approx(reference.twss(square, labels))
    widths = silhouette_samples(square, labels, metric="precomputed") if 1 < row.k < len(cases) else None
    assert widths is None or row.silhouette == pytest.approx(widths.mean())
    for group in result.groups.itertuples():
        own = [tuple(case) for case in np.array(cases)[labels == group.name]]
        totals = {steps: sum(reference.distance(steps, other, kind) for other in own) for steps in own}
        chances = reference.route_chances(own)
        assert widths is None or group.silhouette == pytest.approx(widths[labels == group.name].mean())
        assert totals[group.medoid] == pytest.approx(min(totals.values()))
        assert chances[group.representative] == max(chances.values())
        assert (group.representative_cases, group.medoid_cases) == (
            own.count(group.representative),
            own.count(group.medoid),
        )
    json.dumps(result.to_json(), allow_nan=False)


@pytest.mark.parametrize("linkage", get_args(Linkage))
def test_neither_row_order_nor_the_layout_of_distances_changes_anything(linkage, monkeypatch):
    cases, _ = planted(noise=0.3)
    expected = clustered(cases, linkage=linkage, k=7).to_json()
    monkeypatch.setattr(distances, "LARGEST_SQUARE", 0)
    cohort, chosen = cohort_of(cases[::-1]), Clusters(linkage=linkage, k=7)
    assert summarise(Model.of(cohort, chosen), cohort, chosen).to_json() == expected


@pytest.mark.parametrize("linkage", get_args(Linkage))
def test_planted_clusters_are_found_at_the_elbow_and_are_stable(linkage):
    cases, kinds = planted()
    result = clustered(cases, linkage=linkage, bootstraps=3)
    assert adjusted_rand_score(kinds, result.by_case) > 0.98
    assert result.groups["stability"].min() > 0.95


def test_clusters_of_noise_are_unstable():
    cases, _ = planted(noise=1)
    assert clustered(cases, linkage="ward", k=5, bootstraps=5).groups["stability"].max() < 0.6


def test_mvad_gives_the_published_calinski_harabasz(shared):
    # Published for LCS distances and hclust(method = "ward.D"), with the index on unsquared distances.
    cases = pd.read_csv(shared / "mvad.csv").loc[:, "Sep.93":].to_numpy().tolist()
    result = clustered(cases, linkage="ward.D", distance="lcs")
    index = result.curve.set_index("k")["calinski_harabasz"]
    assert (result.cases, len(result.pathways), round(index[2], 2)) == (712, 490, 216.72)
    assert 164 <= index[4] <= 170


@settings(max_examples=40)
@given(CASES, st.integers(1, 4))
def test_no_swap_of_a_medoid_brings_the_cases_nearer(cases, k):
    counts = Counter(cases)
    weights, k = np.array([*counts.values()]), min(k, len(counts))
    square = np.array([[reference.distance(a, b) for b in counts] for a in counts])
    labels = around_medoids(distances.all_pairs([*counts], "levenshtein"), weights, k)
    costs = [np.where(labels == n, square @ (weights * (labels == n)), np.inf) for n in range(k)]
    total = sum(cost.min() for cost in costs)
    # Of the sets of medoids that give these clusters, the one that was found cannot be improved.
    assert any(
        all(
            square[[*medoids[:n], other, *medoids[n + 1 :]]].min(axis=0) @ weights >= total
            for n in range(k)
            for other in range(len(counts))
        )
        for medoids in product(*(np.flatnonzero(cost == cost.min()) for cost in costs))
    )


def test_the_elbow_is_the_bend():
    assert elbow(np.array([100, 60, 20, 18, 16, 14.0]), 6) == 3
    assert elbow(np.array([0.0]), 20) == 1
    assert len(clustered(["AAAA", "BBBB", "CCCC"] * 5).groups) == 3


def test_nobody_need_have_taken_the_representative_pathway():
    [group] = clustered(["AXC"] * 2 + ["AXD"] * 2 + ["BXE"] * 3, k=1).groups.itertuples()
    assert (group.representative, group.representative_cases) == (("A", "X", "E"), 0)


def test_the_matrix_counts_transitions_and_no_name_is_special():
    result = clustered([["End", "End", "Start"], ["End"], []], k=1)
    assert result.matrix("1").to_dict("split") == {
        "index": ["(start)", "End", "Start"],
        "columns": ["End", "Start", "(end)"],
        "data": [[2, 0, 1], [1, 1, 1], [0, 0, 1]],
    }
    with pytest.raises(StudyError, match="There are: 1"):
        result.matrix("2")


def test_strata_are_clustered_apart():
    result = clustered(["AAA", "AAA", "BBB", "AAA"], ["x", "x", "x", "y"], k=2)
    assert result.by_case.tolist() == ["x: 1", "x: 1", "x: 2", "y: 1"]
    assert 'k is 1 in "y"' in result.notes[0]


@pytest.mark.parametrize("kind", get_args(Distance))
def test_later_cases_join_their_nearest_pathway_and_names_stay(kind):
    result = clustered(["AAAA"] * 3 + ["BBBB"] * 2, later=["BBBC"] * 4 + ["AABB"], k=2, distance=kind)
    assert result.by_case.tolist() == list("1112222221")  # AABB is as near to both, and AAAA has more cases
    assert result.refit_due and result.drift.new == 5


def test_a_refit_is_due_when_few_new_cases_lie_far_from_the_medoids():
    cases, _ = planted()
    assert not clustered(cases, later=planted()[0][::10]).refit_due
    [reason] = clustered(cases, later=["Z" * 12] * 30).drift.reasons
    assert "from their medoids" in reason


def test_a_sample_is_marked_as_approximate_and_places_every_case():
    cases, kinds = planted()
    result = clustered(cases, sample=80, k=4)
    assert result.approximate and "Approximate" in result.notes[0]
    assert adjusted_rand_score(kinds, result.by_case) > 0.98
    assert not clustered(cases, sample=len(cases)).approximate


def test_what_cannot_fit_is_refused_with_a_sample_that_can():
    with pytest.raises(TooLargeError, match=r"needs [\d,.]+ GB.*--sample") as refused:
        check_memory(5_000_000, 26, Clusters())
    check_memory(refused.value.sample, 26, Clusters())
    assert bytes_needed(129_295, 26, Clusters()) < 12e9 < bytes_needed(129_295, 26, Clusters(linkage="average")) < 20e9


def test_the_comparison_gives_what_each_linkage_gives_alone():
    cases, _ = planted(noise=0.4)
    compared = compare_linkages(cohort_of(cases), Clusters()).linkages
    assert compared["linkage"].tolist() == ["complete", "average", "mcquitty", "ward"]
    for row in compared.itertuples():
        alone = clustered(cases, linkage=row.linkage)
        assert (row.k, row.largest_share) == (len(alone.groups), pytest.approx(alone.groups["share"].max()))
