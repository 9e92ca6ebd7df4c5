"""Petri nets played token by token: slow, and independent of the process tree."""

from collections import Counter, defaultdict

import networkx as nx

START, END = (0,), (1,)


def reachability(net):
    """Every marking the net can reach, with an arc for each firing."""
    graph, waiting = nx.MultiDiGraph(), [START]
    graph.add_node(START)
    while waiting:
        marking = waiting.pop()
        for number, transition in enumerate(net.transitions):
            if set(transition.inputs) <= set(marking):
                tokens = Counter(marking) - Counter(transition.inputs) + Counter(transition.outputs)
                assert max(tokens.values()) == 1, "the net is not safe"
                after = tuple(sorted(tokens))
                if after not in graph:
                    waiting.append(after)
                graph.add_edge(marking, after, activity=transition.activity, number=number)
    return graph


def is_sound(net):
    """A case can always finish, finishing leaves no token behind, and every transition can fire."""
    graph = reachability(net)
    return (
        END in graph
        and nx.ancestors(graph, END) | {END} == set(graph)
        and all(marking == END for marking in graph if END[0] in marking)
        and len({number for *_, number in graph.edges(data="number")}) == len(net.transitions)
    )


def deviations(graph, steps):
    """The cost of a cheapest alignment, as a shortest path through (marking, steps read)."""
    moves = nx.MultiDiGraph()
    for read in range(len(steps) + 1):
        for marking in graph:
            moves.add_edge((marking, read), (marking, read + 1), weight=1)
        for before, after, activity in graph.edges(data="activity"):
            moves.add_edge((before, read), (after, read), weight=int(activity is not None))
            if steps[read : read + 1] == (activity,):
                moves.add_edge((before, read), (after, read + 1), weight=0)
    return nx.dijkstra_path_length(moves, (START, 0), (END, len(steps)))


def precision(graph, pathways):
    silent = nx.DiGraph([(a, b) for a, b, activity in graph.edges(data="activity") if activity is None])
    silent.add_nodes_from(graph)
    observed = defaultdict(set)
    for steps in pathways:
        for read, step in enumerate(steps):
            observed[steps[:read]].add(step)
    seen = allowed = 0
    for steps, cases in pathways.items():
        markings = {START}
        for read, step in enumerate(steps):
            markings = markings.union(*(nx.descendants(silent, marking) for marking in markings))
            arcs = [arc for arc in graph.out_edges(markings, data="activity") if arc[2] is not None]
            enabled = {activity for *_, activity in arcs}
            seen += cases * len(enabled & observed[steps[:read]])
            allowed += cases * len(enabled)
            markings = {after for _, after, activity in arcs if activity == step}
    return seen / allowed if allowed else 1.0
