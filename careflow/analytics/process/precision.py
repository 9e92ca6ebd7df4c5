"""Precision: how much of what a tree allows next was ever seen next (escaping arcs)."""

from collections import defaultdict
from collections.abc import Iterable

from careflow.analytics.process.tree import Pathways, Tree

type Threads = tuple[tuple[int, int], ...]  # (child, the child's state) pairs


def precision(tree: Tree, pathways: Pathways) -> float:
    """Over the steps of all cases, for as long as each follows the tree: activities seen next / allowed next."""
    machine = _Machine(tree)
    seen = allowed = 0
    prefixes = [(0, 0, [(steps, cases) for steps, cases in pathways.items() if steps])]
    while prefixes:
        state, length, members = prefixes.pop()
        branches = defaultdict(list)
        going_on = 0
        for member in members:
            if len(member[0]) > length:
                branches[member[0][length]].append(member)
                going_on += member[1]
        possible = machine.allowed[state].intersection(branches)
        seen += going_on * len(possible)
        allowed += going_on * len(machine.allowed[state])
        prefixes += [(machine.step(state, activity), length + 1, branches[activity]) for activity in possible]
    return seen / allowed if allowed else 1.0


class _Machine:
    """A node as a deterministic automaton that starts in state 0. Only states that pathways reach are made.

    A parallel node's threads all run. Those of any other node are the places where the case may be.
    """

    def __init__(self, node: Tree) -> None:
        self.node = node
        self.children = [_Machine(child) for child in node.children]
        self.threads: list[Threads] = []
        self.allowed: list[frozenset[str]] = []
        self.may_end: list[bool] = []
        self._states: dict[Threads, int] = {}
        self._steps: dict[tuple[int, str], int] = {}
        if node.children:
            opening = range(len(node.children)) if node.kind in ("choice", "parallel") else [0]
            self._state((child, 0) for child in opening)
        else:
            self.allowed, self.may_end = [node.activities, frozenset()], [node.kind == "skip", True]
            self._steps[0, node.activity] = 1

    def step(self, state: int, activity: str) -> int:
        """The state after an allowed activity."""
        if (state, activity) not in self._steps:
            threads = []
            for child, at in self.threads[state]:
                if activity in self.children[child].allowed[at]:
                    threads.append((child, self.children[child].step(at, activity)))
                elif self.node.kind == "parallel":
                    threads.append((child, at))
            self._steps[state, activity] = self._state(threads)
        return self._steps[state, activity]

    def _state(self, reached: Iterable[tuple[int, int]]) -> int:
        threads = self._with_successors(list(reached))
        if threads not in self._states:
            self._states[threads] = len(self.threads)
            self.threads.append(threads)
            self.allowed.append(frozenset().union(*[self.children[child].allowed[at] for child, at in threads]))
            self.may_end.append(self._ends([child for child, at in threads if self.children[child].may_end[at]]))
        return self._states[threads]

    def _with_successors(self, threads: list[tuple[int, int]]) -> Threads:
        """Add the start of each child that can take over from a finished one."""
        if self.node.kind in ("sequence", "loop"):
            for child, at in threads:  # the list grows as it is walked
                following = 1 - child if self.node.kind == "loop" else child + 1
                if self.children[child].may_end[at] and following < len(self.children):
                    threads += [] if (following, 0) in threads else [(following, 0)]
        return tuple(sorted(set(threads)))

    def _ends(self, finished: list[int]) -> bool:
        if self.node.kind == "parallel":
            return len(finished) == len(self.children)
        if self.node.kind == "choice":
            return bool(finished)
        return (0 if self.node.kind == "loop" else len(self.children) - 1) in finished
