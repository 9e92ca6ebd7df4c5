"""What clustering will take in memory, known before any of it is asked for."""

from bisect import bisect_left

import psutil

from careflow.analytics.clusters.distances import BAND, count_type
from careflow.analytics.clusters.workers import CORES
from careflow.analytics.linkage import working_bytes
from careflow.errors import CareflowError
from careflow.study.clusters import Clusters


class TooLargeError(CareflowError):
    """Exact clustering would not fit in memory. A sample of `sample` cases would."""

    def __init__(self, message: str, sample: int = 0) -> None:
        super().__init__(message)
        self.sample = sample


def bytes_needed(pathways: int, longest: int, settings: Clusters) -> int:
    """The triangle of distances, and the largest of what the stages take beside it."""
    kind, depth = count_type(longest, settings.distance), settings.depth
    tiles = CORES * pathways * BAND * kind.itemsize
    rating = pathways * depth * 24
    if settings.linkage == "kmedoids":
        splitting = pathways * depth * 8 * (CORES + 3)
    else:
        splitting = working_bytes(pathways, kind, settings.linkage, settings.distance == "normalised")
    return pathways * (pathways - 1) // 2 * kind.itemsize + max(tiles, splitting, rating)


def check_memory(pathways: int, longest: int, settings: Clusters) -> None:
    """Refuse what would not fit, and name a sample that would."""
    needed, free = bytes_needed(pathways, longest, settings), psutil.virtual_memory().available
    if needed <= free:
        return
    most = bisect_left(range(pathways), 0.8 * free, key=lambda n: bytes_needed(n, longest, settings))
    sample = max(most - most % 10 ** max(len(str(most)) - 2, 0), 2)
    raise TooLargeError(
        f"Clustering {pathways:,} distinct pathways exactly needs {needed / 1e9:,.1f} GB of memory, and "
        f"{free / 1e9:,.1f} GB is free. To cluster a sample and assign the rest, which is approximate, use "
        f"--sample {sample} or set sample = {sample} under [clusters]. A shorter window or strata need less too.",
        sample,
    )
