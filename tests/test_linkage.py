import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

from careflow.analytics.linkage import METHODS, cut, cut_at, linkage
from tests.reference.linkage import replay

SCIPY = {"complete": "complete", "average": "average", "mcquitty": "weighted", "ward": "ward"}


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("seed", range(12))
def test_every_merge_joins_a_closest_pair_of_all_cases_despite_ties(method, seed):
    rng = np.random.default_rng(seed)
    n = rng.integers(2, 26)
    distances = rng.integers(1, rng.choice([3, 6, 255]), n * (n - 1) // 2).astype(np.uint8)
    weights = rng.integers(1, 4, n)
    replay(linkage(distances, weights, method), squareform(distances).tolist(), weights, method)


@pytest.mark.parametrize("method", SCIPY)
@pytest.mark.parametrize("n", [2, 40, 1100])  # the largest overflows the pool of rows, and resumes the kernel
def test_tree_is_scipys_on_cases_repeated_by_weight(method, n):
    rng = np.random.default_rng(n)
    points, weights = rng.random((n, 3)), rng.integers(1, 4, n)
    distances = pdist(points)
    tree = linkage(distances, weights, method)
    expected = hierarchy.linkage(pdist(points.repeat(weights, axis=0)), SCIPY[method])
    first = weights.cumsum() - weights
    assert hierarchy.is_valid_linkage(tree)
    np.testing.assert_allclose(
        squareform(hierarchy.cophenet(tree)), squareform(hierarchy.cophenet(expected))[np.ix_(first, first)]
    )
    np.testing.assert_array_equal(distances, pdist(points))


@pytest.mark.parametrize("method", METHODS)
def test_lengths_divide_the_distances(method):
    rng = np.random.default_rng(1)
    distances, lengths, weights = rng.integers(1, 9, 435).astype(np.uint8), rng.integers(1, 9, 30), np.ones(30)
    divided = distances / pdist(lengths[:, None], lambda a, b: max(a[0], b[0]))
    np.testing.assert_array_equal(linkage(distances, weights, method, lengths), linkage(divided, weights, method))


def test_average_tells_apart_what_float32_would_not():
    # Once 0 and 1 have merged, 2 is at 5 + 1e-8 from them and 3 is at 5.
    distances = squareform([[0, 1, 5, 5], [1, 0, 6, 5], [5, 6, 0, 9], [5, 5, 9, 0]]).astype(np.uint8)
    tree = linkage(distances, np.array([10**8, 1, 1, 1]), "average")
    assert cut(tree, 2).tolist() == [0, 0, 1, 0]


def test_cuts_number_clusters_by_their_first_item():
    tree = linkage(pdist(np.array([[10.0], [0], [11], [2], [30]])), np.ones(5), "average")
    assert cut(tree, 3).tolist() == [0, 1, 0, 1, 2]
    assert cut(tree, 9).tolist() == [0, 1, 2, 3, 4]
    assert cut_at(tree, 1).tolist() == [0, 1, 0, 2, 3]
    assert cut_at(tree, 99).tolist() == [0] * 5


def test_one_item_is_one_cluster():
    assert cut_at(linkage(np.empty(0), np.ones(1), "average"), 1).tolist() == [0]
