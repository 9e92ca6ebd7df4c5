"""How alike careflows are, and the families that alike ones form."""

import numpy as np

from careflow.analytics.careflows.tree import Step
from careflow.errors import StudyError

MOST_CAREFLOWS = 10_000


def similarity(careflows: list[tuple[Step, ...]], measure: str) -> np.ndarray:
    """Jaccard on the sets of steps, or one minus the edit distance over the longer length. Pairs are expanded."""
    from rapidfuzz import distance, process

    if len(careflows) > MOST_CAREFLOWS:
        raise StudyError(
            f"{len(careflows):,} careflows are too many to compare: the limit is {MOST_CAREFLOWS:,}. "
            "Raise min_support or lower max_length."
        )
    code: dict[str, int] = {}
    flat = [[code.setdefault(name, len(code)) for step in steps for name in step] for steps in careflows]
    if measure == "edit":
        lengths = np.array([len(steps) for steps in flat])
        longer = np.maximum.outer(lengths, lengths)
        return (longer - process.cdist(flat, flat, scorer=distance.Levenshtein.distance, workers=-1)) / longer
    has = np.zeros((len(flat), len(code)), "float32")
    for row, steps in enumerate(flat):
        has[row, steps] = 1
    shared, sizes = (has @ has.T).astype("float64"), has.sum(axis=1)
    return shared / (np.add.outer(sizes, sizes) - shared)


def families(matrix: np.ndarray, cases: np.ndarray, threshold: float) -> np.ndarray:
    """Each careflow's connected component above the threshold, numbered from 1 by falling number of cases."""
    from scipy.sparse import csgraph, csr_array

    _, component = csgraph.connected_components(csr_array(matrix > threshold), directed=False)
    return np.argsort(-np.bincount(component, cases), kind="stable").argsort()[component] + 1
