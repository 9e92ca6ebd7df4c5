"""The inductive miner, its nets and their measures, against worked examples and a token-by-token reference."""

import random
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from careflow.analytics.process.alignment import align
from careflow.analytics.process.miner import mine
from careflow.analytics.process.model import MAX_ACTIVITIES, discover
from tests.reference import process as reference

logs = st.dictionaries(
    st.lists(st.sampled_from("abcde"), max_size=7).map(tuple), st.integers(1, 20), min_size=1, max_size=7
)


def log(**cases):
    return {tuple(steps.strip("_")): count for steps, count in cases.items()}


def shape(tree):
    return repr(tree).replace("'", "")


def counts(model):
    return {node.activity: cases for node, cases in model.passing.items() if node.kind == "activity"}


@pytest.mark.parametrize(
    ("pathways", "tree"),
    [
        (log(), "skip"),
        (log(_=2), "skip"),
        (log(X=1, YZ=1), "choice(X, sequence(Y, Z))"),
        (log(AB=3, BA=2), "parallel(A, B)"),
        (log(A=1, AAA=1), "loop(A, skip)"),
        (log(A=1, _=1), "choice(A, skip)"),
        (log(AB=1, ABCAB=1, ABDAB=1), "loop(sequence(A, B), choice(C, D))"),
        (log(AB=1, ABAB=1), "loop(sequence(A, B), skip)"),
        (log(ABC=1, AB=1, A=1), "sequence(A, choice(sequence(B, choice(C, skip)), skip))"),
        (log(ABCD=1, AD=1), "sequence(A, choice(sequence(B, C), skip), D)"),
        (
            log(abcd=3, acbd=4, abcefbcd=2, acbefbcd=2, abcefcbd=1),
            "sequence(a, loop(parallel(b, c), sequence(e, f)), d)",
        ),
    ],
)
def test_worked_logs(pathways, tree):
    assert shape(mine(pathways)) == tree


@pytest.mark.parametrize(
    ("pathways", "tree"),
    [
        (log(ABC=50, AC=1), "sequence(A, B, C)"),
        (log(ABC=50, CAB=1, BCA=1), "sequence(A, B, C)"),
        (log(AB=50, ABB=1), "sequence(A, B)"),
        (log(AB=50, ABB=20), "sequence(A, loop(B, skip))"),
        (log(AB=50, CD=50, ABCD=1, CDAB=1), "choice(sequence(A, B), sequence(C, D))"),
    ],
)
def test_the_filter_drops_only_infrequent_behaviour(pathways, tree):
    assert shape(mine(pathways, 0.2)) == tree


def test_counts_are_of_cases_not_events():
    assert counts(discover(log(AB=3, BA=2), 0)) == {"A": 5, "B": 5}
    assert counts(discover(log(ABA=1), 0)) == {"A": 1, "B": 1}


def test_a_case_is_not_counted_at_an_activity_it_lacks():
    model = discover(log(ABC=50, AC=1), 0.2)
    assert counts(model) == {"A": 51, "B": 50, "C": 51}
    assert (model.cases, model.fitting, model.precision) == (51, 50, 1)
    assert model.fitness == pytest.approx(1 - 1 / (152 + 51 * 3))


def test_silent_steps_count_the_cases_that_take_them():
    model = discover(log(A=5, AAA=2, B=4, _=3), 0)
    assert shape(model.tree) == "choice(loop(A, skip), B, skip)"
    assert [model.passing[node] for node in model.tree.nodes()] == [14, 7, 7, 2, 4, 3]


@settings(max_examples=40)
@given(logs)
def test_without_a_filter_every_pathway_fits(pathways):
    model = discover(pathways, 0)
    graph = reference.reachability(model.net)
    assert all(reference.deviations(graph, steps) == 0 for steps in pathways)
    assert (model.fitness, model.fitting) == (1, model.cases)
    assert counts(model) == {a: sum(n for steps, n in pathways.items() if a in steps) for a in set().union(*pathways)}


@settings(max_examples=40)
@given(logs, logs, st.sampled_from([0, 0.2, 0.5, 1]))
def test_nets_are_sound_and_measures_match_the_token_game(pathways, others, noise):
    model = discover(pathways, noise)
    graph = reference.reachability(model.net)
    assert reference.is_sound(model.net)
    assert model.precision == pytest.approx(reference.precision(graph, pathways))
    assert align(model.tree, others).costs == {steps: reference.deviations(graph, steps) for steps in others}


@given(logs, st.sampled_from([0, 0.3]))
def test_the_order_of_pathways_changes_nothing(pathways, noise):
    assert repr(mine(dict(reversed(pathways.items())), noise)) == repr(mine(pathways, noise))


def test_hundreds_of_activities_are_ordinary():
    steps = tuple(f"{number:03}" for number in range(300))
    assert [leaf.activity for leaf in mine({steps: 1}).children] == list(steps)


def test_a_model_keeps_the_commonest_activities_and_pays_for_the_rest():
    pathways = {(f"{number:02}",): number for number in range(1, MAX_ACTIVITIES + 3)}
    model = discover(pathways, 0)
    assert set(counts(model)) == {steps[0] for steps in pathways} - {"01", "02"}
    assert model.fitting == model.cases - 3


def test_long_pathways_align():
    rng = random.Random(0)
    pathways = Counter(tuple(rng.choices("abcd", k=length)) for length in (1, 150, 300))
    assert discover(pathways, 0).fitness == 1
