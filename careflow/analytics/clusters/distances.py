"""Edit distances between pathways, in whole steps. A pathway is encoded as a string, one character a step."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np
import psutil
from rapidfuzz import process
from rapidfuzz.distance import Indel, Levenshtein

from careflow.analytics.clusters.workers import Place, anywhere, in_parallel
from careflow.analytics.linkage import NO_LENGTHS
from careflow.progress import Progress, silent
from careflow.study.clusters import Distance

type Steps = tuple[str, ...]

# The LCS distance counts the steps of both pathways that lie outside their longest common subsequence.
SCORERS: dict[str, Callable[..., float]] = {
    "levenshtein": Levenshtein.distance,
    "normalised": Levenshtein.distance,
    "lcs": Indel.distance,
}
BAND = 256  # the most rows in a tile
LARGEST_SQUARE = 2 * 10**9  # bytes


class Distances(NamedTuple):
    """The distances of all pairs, in the form that `linkage` takes: counts of edits, and lengths to divide by."""

    values: np.ndarray
    lengths: np.ndarray


def encode(pathways: Iterable[Steps]) -> list[str]:
    """Common steps get the first 256 characters, which rapidfuzz looks up fastest."""
    pathways = list(pathways)
    common = Counter(chain.from_iterable(pathways)).most_common()
    letter = {step: chr(rank) for rank, (step, _) in enumerate(common)}.__getitem__
    return ["".join(map(letter, steps)) for steps in pathways]


def count_type(longest: int, distance: Distance) -> np.dtype:
    """The smallest type that holds any count of edits and leaves its maximum free, as `linkage` asks."""
    return np.min_scalar_type(longest * (2 if distance == "lcs" else 1) + 1)


def edits(rows: Sequence[str], columns: Sequence[str], distance: Distance, kind: np.dtype) -> np.ndarray:
    """One tile of counts of edits."""
    return process.cdist(rows, columns, scorer=SCORERS[distance], dtype=kind)


def all_pairs(
    encoded: Sequence[str], distance: Distance, progress: Progress = silent, place: Place = anywhere
) -> Distances:
    """Each pair's distance, once. Pathways sorted by length fill rapidfuzz's vector lanes best."""
    n, lengths = len(encoded), _lengths(encoded)
    kind = count_type(int(lengths.max()), distance)
    # A square is read three times as fast as a triangle, so it is used while its size is no burden.
    square = n * n * kind.itemsize <= min(LARGEST_SQUARE, psutil.virtual_memory().available / 4)
    values = np.empty(n * n if square else n * (n - 1) // 2, kind)

    def fill(band: slice, tile: np.ndarray) -> None:
        if square:
            values.reshape(n, n)[band, band.start :] = tile
            values.reshape(n, n)[band.start :, band] = tile.T
        else:
            at = band.start * (2 * n - band.start - 1) // 2
            for number, row in enumerate(tile, 1):
                values[at : (at := at + len(row) - number)] = row[number:]

    with place(partial(_tile, encoded, distance, kind)) as (measure, threads):
        in_parallel(lambda band: fill(band, measure(band)), bands(n), "Measuring distances", progress, threads)
    return Distances(values, lengths if distance == "normalised" else NO_LENGTHS)


def _tile(encoded: Sequence[str], distance: Distance, kind: np.dtype, band: slice) -> np.ndarray:
    return edits(encoded[band], encoded[band.start :], distance, kind)


def nearest(
    encoded: Sequence[str], known: Sequence[str], distance: Distance, progress: Progress = silent
) -> np.ndarray:
    """For each pathway, the first of the known pathways that are nearest to it."""
    kind = count_type(max(map(len, chain(encoded, known))), distance)
    with anywhere(partial(_search, encoded, known, _lengths(known), distance, kind)) as (search, threads):
        return np.concatenate(in_parallel(search, bands(len(encoded)), "Assigning pathways", progress, threads))


def _search(
    encoded: Sequence[str], known: Sequence[str], lengths: np.ndarray, distance: Distance, kind: np.dtype, band: slice
) -> np.ndarray:
    tile = edits(encoded[band], known, distance, kind)
    if distance != "normalised":
        return tile.argmin(axis=1)
    rows = zip(tile, encoded[band], strict=True)
    return np.array([(row / np.maximum(lengths, max(len(own), 1))).argmin() for row, own in rows])


def paired(left: Sequence[Steps], right: Sequence[Steps], distance: Distance) -> np.ndarray:
    """The distance from each pathway on the left to the one beside it on the right."""
    encoded = encode([*left, *right])
    scorer = Levenshtein.normalized_distance if distance == "normalised" else SCORERS[distance]
    return process.cpdist(encoded[: len(left)], encoded[len(left) :], scorer=scorer, dtype=np.float64)


def bands(n: int) -> list[slice]:
    """Runs of rows: a multiple of rapidfuzz's 32 lanes, and enough of them to keep every core busy."""
    height = min(BAND, 32 * (1 + n // 2048))
    return [slice(start, min(start + height, n)) for start in range(0, n, height)]


def _lengths(encoded: Sequence[str]) -> np.ndarray:
    return np.fromiter(map(len, encoded), np.int64, len(encoded))
