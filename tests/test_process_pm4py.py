"""Our PNML as pm4py reads and judges it."""

import random
from collections import Counter

import pytest

from careflow.analytics.process.alignment import align
from careflow.analytics.process.model import discover
from careflow.analytics.process.precision import precision
from careflow.analytics.process.tree import Tree

pm4py = pytest.importorskip("pm4py")
pytestmark = pytest.mark.filterwarnings("ignore")


def event_log(pathways):
    from pm4py.objects.log.obj import Event, EventLog, Trace

    return EventLog([Trace([Event({"concept:name": step}) for step in steps]) for steps in pathways])


def read_back(model, folder):
    (folder / "net.pnml").write_text(model.net.to_pnml("test"), encoding="utf-8")
    return pm4py.read_pnml(str(folder / "net.pnml"))


def deviations(pathways, net):
    # pm4py charges 10,000 a deviation and 1 a silent step.
    aligned = pm4py.conformance_diagnostics_alignments(
        event_log(pathways), *net, variant_str="Variants.VERSION_DIJKSTRA_LESS_MEMORY"
    )
    return [alignment["cost"] // 10_000 for alignment in aligned]


def as_tree(theirs):
    if theirs.operator is None:
        return Tree("activity", activity=theirs.label) if theirs.label else Tree("skip")
    kind = {"->": "sequence", "X": "choice", "+": "parallel", "*": "loop"}[theirs.operator.value]
    assert kind != "loop" or len(theirs.children) == 2
    return Tree(kind, tuple(map(as_tree, theirs.children)))


@pytest.fixture(scope="module")
def sepsis(shared):
    log = pm4py.read_xes(str(shared / "sepsis" / "sepsis.xes.gz"), return_legacy_log_object=True)
    return Counter(tuple(event["concept:name"] for event in trace) for trace in log)


@pytest.mark.parametrize("seed", range(12))
def test_random_logs_fit_and_filtered_ones_cost_the_same(seed, tmp_path):
    rng = random.Random(seed)
    pathways = {tuple(rng.choices("abcde", k=rng.randint(1, 6))): rng.randint(1, 30) for _ in range(6)}
    net = read_back(discover(pathways, 0), tmp_path)
    assert deviations(pathways, net) == [0] * len(pathways)
    filtered = discover(pathways, 0.4)
    costs = align(filtered.tree, pathways).costs
    assert deviations(pathways, read_back(filtered, tmp_path)) == [costs[steps] for steps in pathways]


def test_a_net_with_every_operator_is_sound(tmp_path):
    pathways = {tuple(steps): 1 for steps in ("abcd", "acbd", "abcebcd", "acbebc", "f")}
    assert pm4py.check_soundness(*read_back(discover(pathways, 0), tmp_path))[0]


def test_names_survive_pnml(tmp_path):
    steps = ('X-ray "chest"', "<b>", "a & b", "skip", "t0", "Cirurgia gástrica")
    net, *_ = read_back(discover({steps: 1}, 0), tmp_path)
    assert {transition.label for transition in net.transitions} == set(steps)


def test_every_sepsis_case_fits(sepsis, tmp_path):
    model = discover(sepsis, 0)
    replayed = pm4py.fitness_token_based_replay(event_log(sepsis), *read_back(model, tmp_path))
    assert replayed["percentage_of_fitting_traces"] == 100
    assert model.fitting == 1050


@pytest.mark.parametrize("noise", [0, 0.1, 0.2, 0.4])
def test_precision_on_sepsis_is_at_least_that_of_pm4py(sepsis, noise):
    theirs = pm4py.discover_process_tree_inductive(event_log(sepsis.elements()), noise_threshold=noise)
    assert discover(sepsis, noise).precision >= precision(as_tree(theirs), sepsis)
