"""A mined model with its case counts, fitness and precision."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from careflow.analytics.process.alignment import align
from careflow.analytics.process.miner import mine
from careflow.analytics.process.net import Net, to_net
from careflow.analytics.process.precision import precision
from careflow.analytics.process.tree import Pathways, Tree

MAX_ACTIVITIES = 40  # a larger net cannot be read


@dataclass(frozen=True)
class Model:
    """passing: for each node of the tree, the cases that pass through it at least once.
    fitting: the cases whose whole pathway the model allows.
    fitness: 1 - deviations / the deviations there would be if no event matched the model.
    """

    tree: Tree
    net: Net
    cases: int
    passing: dict[Tree, int]
    fitting: int
    fitness: float
    precision: float

    def to_json(self) -> dict[str, Any]:
        figures = {name: getattr(self, name) for name in ("cases", "fitting", "fitness", "precision")}
        return figures | {"tree": self.tree.to_json(self.passing)}


def discover(pathways: Pathways, noise: float) -> Model:
    """Mine the commonest activities, and judge the model on the whole pathways."""
    tree = mine(_commonest(pathways), noise)
    alignment = align(tree, pathways)
    deviations = sum(cases * alignment.costs[steps] for steps, cases in pathways.items())
    worst = sum(cases * (len(steps) + tree.shortest) for steps, cases in pathways.items())
    return Model(
        tree=tree,
        net=to_net(tree),
        cases=sum(pathways.values()),
        passing=alignment.cases,
        fitting=sum(cases for steps, cases in pathways.items() if not alignment.costs[steps]),
        fitness=1 - deviations / worst if worst else 1.0,
        precision=precision(tree, pathways),
    )


def _commonest(pathways: Pathways) -> Pathways:
    if len(set().union(*pathways)) <= MAX_ACTIVITIES:
        return pathways
    having: Counter[str] = Counter()
    for steps, cases in pathways.items():
        having.update(dict.fromkeys(steps, cases))
    kept = set(sorted(having, key=lambda activity: (-having[activity], activity))[:MAX_ACTIVITIES])
    shortened: Counter[tuple[str, ...]] = Counter()
    for steps, cases in pathways.items():
        shortened[tuple(step for step in steps if step in kept)] += cases
    return shortened
