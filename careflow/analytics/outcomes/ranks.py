"""Rank tests of one number a case: Kruskal-Wallis over all groups, then Dunn and Wilcoxon for each pair."""

import numpy as np
import pandas as pd
from scipy import sparse, stats

from careflow.analytics.outcomes.inference import by_group, holm, p_of_z

PAIRS = ["group", "other", "dunn_z", "dunn_p", "dunn_p_holm", "wilcoxon_w", "wilcoxon_p", "wilcoxon_p_holm"]
EXACT_BELOW = 50  # as in R


def rank_tests(values: pd.Series, groups: pd.Series) -> tuple[tuple[float, int, float] | None, pd.DataFrame]:
    """Kruskal-Wallis as chi-squared, degrees of freedom and p, and PAIRS. None and no pairs with nothing to compare."""
    values = values.dropna()
    codes, names = by_group(values, groups)
    present, codes, sizes = np.unique(codes, return_inverse=True, return_counts=True)
    distinct, place, ties = np.unique(values.to_numpy(float), return_inverse=True, return_counts=True)
    if len(present) < 2 or len(distinct) < 2:
        return None, pd.DataFrame(columns=PAIRS)
    ranks = (ties.cumsum() - (ties - 1) / 2)[place]
    means, spread = np.bincount(codes, ranks) / sizes, ranks.var(ddof=1)
    statistic = float(sizes @ (means - ranks.mean()) ** 2 / spread)
    one, other = np.triu_indices(len(present), 1)
    z = (means[one] - means[other]) / np.sqrt(spread * (1 / sizes[one] + 1 / sizes[other]))
    w, p = _wilcoxon(codes, place, one, other)
    columns = names[present[one]], names[present[other]], z, p_of_z(z), holm(p_of_z(z)), w, p, holm(p)
    overall = statistic, len(present) - 1, float(stats.chi2.sf(statistic, len(present) - 1))
    return overall, pd.DataFrame(dict(zip(PAIRS, columns, strict=True)))


def _wilcoxon(
    codes: np.ndarray, place: np.ndarray, one: np.ndarray, other: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """All pairs at once from the counts of each value by group, with continuity and tie corrections.

    Small samples without ties get the exact p-value.
    """
    counts = sparse.csr_array((np.ones(len(codes)), (codes, place)))
    sizes = counts.sum(axis=1)
    rows = (counts[[group]].toarray()[0] for group in range(len(sizes)))
    w = np.column_stack([counts @ (row.cumsum() - row / 2) for row in rows])[one, other]
    cubes, mixed = counts.power(3).sum(axis=1), (counts.power(2) @ counts.T).toarray()
    m, n = sizes[one], sizes[other]
    ties = cubes[one] + cubes[other] + 3 * (mixed[one, other] + mixed[other, one]) - m - n
    spread = m * n / 12 * (m + n + 1 - ties / ((m + n) * (m + n - 1)))
    p = p_of_z(np.maximum(np.abs(w - m * n / 2) - 0.5, 0) / np.sqrt(np.where(spread > 1e-9, spread, np.nan)))
    exact, places = (ties == 0) & (np.maximum(m, n) < EXACT_BELOW), np.split(counts.indices, counts.indptr[1:-1])
    for size, other_size in set(zip(m[exact], n[exact], strict=True)):
        pairs = np.flatnonzero(exact & (m == size) & (n == other_size))
        x, y = (np.array([places[group] for group in side[pairs]]) for side in (one, other))
        p[pairs] = stats.mannwhitneyu(x, y, method="exact", axis=1).pvalue
    return w, p
