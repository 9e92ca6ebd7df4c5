"""The miner's logs, and how a cut divides one.

A pathway is a string with one character an activity, so that projecting and splitting run at the speed of `str`.
"""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache

type Log = dict[str, int]
type Parts = list[set[str]]


def one_of(activities: Iterable[str]) -> str:
    """A regular expression for any one of the activities."""
    return f"[{re.escape(''.join(sorted(activities)))}]"


def rewrite(log: Log, pieces: Callable[[str], Iterable[str]]) -> Log:
    """The log in which each pathway is replaced by its pieces."""
    result: Log = {}
    for pathway, cases in log.items():
        for piece in pieces(pathway):
            result[piece] = result.get(piece, 0) + cases
    return result


def without(log: Log, activities: Iterable[str]) -> Log:
    """The log with the activities' events left out."""
    kept = "\0".join(log).translate(dict.fromkeys(map(ord, activities))).split("\0")
    result: Log = {}
    for pathway, cases in zip(kept, log.values(), strict=False):
        result[pathway] = result.get(pathway, 0) + cases
    return result


def split_parallel(log: Log, parts: Parts) -> list[Log]:
    everything = set().union(*parts)
    return [without(log, everything - part) for part in parts]


def split_choice(log: Log, parts: Parts) -> list[Log]:
    """Each pathway goes to the part that has most of its events."""
    numbering = _numbering(parts)
    logs: list[Log] = [{} for _ in parts]
    for pathway, cases in log.items():
        logs[ord(Counter(pathway.translate(numbering)).most_common(1)[0][0])][pathway] = cases
    everything = set().union(*parts)
    return [without(chosen, everything - part) for chosen, part in zip(logs, parts, strict=True)]


def split_sequence(log: Log, parts: Parts) -> list[Log]:
    """Each pathway loses as few events as puts the rest in the parts' order."""
    numbering = _numbering(parts)
    in_order = re.compile("".join(f"{one_of(part)}*" for part in parts)).fullmatch
    longest = cache(_longest_rising)

    def ordered(pathway: str) -> list[str]:
        return [pathway if in_order(pathway) else "".join(pathway[i] for i in longest(pathway.translate(numbering)))]

    return split_parallel(rewrite(log, ordered), parts)


def split_loop(log: Log, parts: Parts) -> list[Log]:
    """Runs of the body and of the ways back. Where a pathway lacks a run of the body, that run is empty."""
    way_back = re.compile(f"{one_of(set().union(*parts[1:]))}+")
    return [rewrite(log, way_back.split), *split_choice(rewrite(log, way_back.findall), parts[1:])]


def _numbering(parts: Parts) -> dict[int, int]:
    return {ord(activity): number for number, part in enumerate(parts) for activity in part}


def _longest_rising(text: str) -> list[int]:
    """The positions of a longest subsequence that never falls."""
    tails: list[str] = []
    lengths = []
    for letter in text:
        length = bisect_right(tails, letter)
        tails[length : length + 1] = [letter]
        lengths.append(length)
    positions: list[int] = []
    for position in reversed(range(len(text))):
        if lengths[position] == len(tails) - 1 - len(positions):
            positions.append(position)
    return positions[::-1]
