"""One timed clustering for clusters.py. usage: runners.py NAME PATHWAYS LINKAGE

It imports only what NAME needs, so that it runs in a peer's own environment too.
"""

import io
import sys
import time
from collections import Counter
from collections.abc import Callable
from contextlib import redirect_stdout
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd

Run = Callable[[list[tuple[str, ...]], str], object]


def careflow() -> Run:
    import careflow.analytics.linkage_kernel  # noqa: F401 - numba's import; loading the compiled code is timed
    from careflow.analytics.clusters.fit import measure, weighed
    from careflow.analytics.clusters.partitions import partition
    from careflow.study.clusters import Clusters

    def run(cases: list[tuple[str, ...]], linkage: str) -> object:
        settings = Clusters.parse({"linkage": linkage})
        pathways = weighed(pd.DataFrame(Counter(cases).items(), columns=["steps", "cases"]), settings)
        return partition(measure(pathways, settings), pathways["weight"].to_numpy(), settings.linkage, settings.depth)

    return run


def fastcluster() -> Run:
    """On distinct pathways. It takes no weights, so only its complete linkage is that of the cases."""
    from fastcluster import linkage as tree
    from rapidfuzz import distance, process
    from scipy.spatial.distance import squareform

    def run(cases: list[tuple[str, ...]], linkage: str) -> object:
        letters: dict[str, str] = {}
        distinct = dict.fromkeys(cases)
        texts = ["".join(letters.setdefault(step, chr(len(letters))) for step in steps) for steps in distinct]
        kind = np.min_scalar_type(max(map(len, texts)))
        square = process.cdist(texts, texts, scorer=distance.Levenshtein.distance, dtype=kind, workers=-1)
        return tree(squareform(square, checks=False).astype(float), linkage, preserve_input=False)

    return run


def sequenzo() -> Run:
    """Optimal matching with unit costs. Sequenzo takes a full table, so short pathways are padded."""
    from sequenzo import Cluster, SequenceData, get_distance_matrix

    def run(cases: list[tuple[str, ...]], linkage: str) -> object:
        longest = max(map(len, cases))
        table = pd.DataFrame(steps + ("%",) * (longest - len(steps)) for steps in cases).rename(columns=str)
        times, states = list(table), sorted(pd.unique(table.to_numpy().ravel()))
        data = SequenceData(table.reset_index(), time=times, states=states, id_col="index")
        costs = 1 - np.eye(len(states))
        distances = get_distance_matrix(data, method="OM", sm=costs, indel=1, full_matrix=False)
        return Cluster(distances, data.ids, linkage, fast_path=True, preserve_input=False)

    return run


if __name__ == "__main__":
    name, file, linkage = sys.argv[1:]
    if not find_spec(name):
        sys.exit(3)
    run = {"careflow": careflow, "fastcluster": fastcluster, "sequenzo": sequenzo}[name]()
    with Path(file).open() as lines:
        cases = [tuple(map(sys.intern, line.rstrip("\n").split("\t"))) for line in lines]
    start = time.perf_counter()
    with redirect_stdout(io.StringIO()):
        run(cases, linkage)
    print(time.perf_counter() - start)
