"""The inductive miner of Leemans, Fahland and van der Aalst, with its filter for infrequent behaviour."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from careflow.analytics.process import logs
from careflow.analytics.process.cuts import Follows, find_cut
from careflow.analytics.process.logs import Log, Parts
from careflow.analytics.process.tree import Kind, Pathways, Tree, combine

_SPLITS: dict[Kind, Callable[[Log, Parts], list[Log]]] = {
    "choice": logs.split_choice,
    "sequence": logs.split_sequence,
    "parallel": logs.split_parallel,
    "loop": logs.split_loop,
}


def mine(pathways: Pathways, noise: float = 0) -> Tree:
    """A process tree of the pathways. With no noise filter, it allows every one of them."""
    names = sorted(set().union(*pathways))
    letters = {name: chr(code) for code, name in enumerate(names, 1)}
    log = {"".join(map(letters.__getitem__, steps)): cases for steps, cases in pathways.items()}
    return _Miner({letter: name for name, letter in letters.items()}, noise).mine(log)


@dataclass(frozen=True)
class _Miner:
    names: dict[str, str]
    noise: float

    def mine(self, log: Log) -> Tree:
        if not any(log):
            return Tree("skip")
        if "" in log:
            rest = self.mine({pathway: cases for pathway, cases in log.items() if pathway})
            return rest if self._is_rare(log[""], log) else combine("choice", rest, Tree("skip"))
        follows = Follows.of(log)
        if len(follows.graph) == 1:
            return self._single(log, *follows.graph)
        cut = find_cut(follows) or (find_cut(Follows.of(log, self.noise)) if self.noise else None)
        return self._divide(log, *cut) if cut else self._fall_through(log, follows)

    def _is_rare(self, cases: int, log: Log) -> bool:
        return cases < self.noise * sum(log.values())

    def _single(self, log: Log, letter: str) -> Tree:
        leaf = Tree("activity", activity=self.names[letter])
        repeating = sum(log.values()) - log.get(letter, 0)
        return leaf if not repeating or self._is_rare(repeating, log) else combine("loop", leaf, Tree("skip"))

    def _divide(self, log: Log, kind: Kind, parts: Parts) -> Tree:
        children = [self.mine(part) for part in _SPLITS[kind](log, parts) if part]
        if kind == "loop":
            return combine(kind, children[0], combine("choice", *children[1:]))
        return combine(kind, *children)

    def _fall_through(self, log: Log, follows: Follows) -> Tree:
        """With no cut, give up as little order as lets the mining go on."""
        letters = set(follows.graph)
        if apart := _once_in_each(log) or _in_the_way(log, letters):
            return self._divide(log, "parallel", [{apart}, letters - {apart}])
        for before in (follows.ends, letters):
            again = re.compile(f"(?<={logs.one_of(before)})(?={logs.one_of(follows.starts)})")
            if any(map(again.search, log)):
                return combine("loop", self.mine(logs.rewrite(log, again.split)), Tree("skip"))
        anything = combine("choice", *(Tree("activity", activity=self.names[letter]) for letter in sorted(letters)))
        return combine("loop", anything, Tree("skip"))


def _once_in_each(log: Log) -> str | None:
    """An activity that every pathway has exactly once."""
    shortest = min(log, key=len)
    candidates = sorted(shortest)
    return next((letter for letter in candidates if all(pathway.count(letter) == 1 for pathway in log)), None)


def _in_the_way(log: Log, letters: set[str]) -> str | None:
    """An activity without which the log has a cut."""
    return next((letter for letter in sorted(letters) if find_cut(Follows.of(logs.without(log, letter)))), None)
