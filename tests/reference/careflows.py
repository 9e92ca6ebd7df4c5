"""Careflow mining one case at a time, with no regard for speed."""

from collections import Counter

END = ()


def rewritten(pathways, support, length, share):
    """Each pathway as steps of one name or two, after merging parallel steps from the root down."""
    paths = [[(name,) for name in pathway[:length]] for pathway in pathways]
    for depth in range(length):
        orders = Counter(tuple(path[: depth + 2]) for path in paths if len(path) >= depth + 2)
        for path in paths:
            if len(path) >= depth + 2 and path[depth] != path[depth + 1]:
                head, (one, other) = path[:depth], path[depth : depth + 2]
                counts = orders[(*head, one, other)], orders[(*head, other, one)]
                if min(counts) >= support and min(counts) / sum(counts) >= share:
                    path[depth : depth + 2] = [tuple(sorted(one + other))]
    return paths


def mine(pathways, support, length, share=None):
    """The frequent prefixes with the cases on each, and the careflows among them."""
    paths = rewritten(pathways, support, length, 1 if share is None else share)  # no rarer order has a share of 1
    paths = [
        (*path, END) if 0 < len(whole) < length else tuple(path) for path, whole in zip(paths, pathways, strict=True)
    ]
    on = {}
    for case, path in enumerate(paths):
        for size in range(1, len(path) + 1):
            on.setdefault(path[:size], []).append(case)
    frequent = {prefix: cases for prefix, cases in on.items() if len(cases) >= support}
    parents = {prefix[:-1] for prefix in frequent}
    return frequent, {prefix: cases for prefix, cases in frequent.items() if prefix not in parents}


def missed(pathways, support, length):
    """How many steps of each case lie beyond its longest frequent prefix."""
    frequent, _ = mine(pathways, support, length)
    return [
        len(pathway)
        - max(
            size
            for size in range(len(pathway) + 1)
            if not size or tuple((name,) for name in pathway[:size]) in frequent
        )
        for pathway in pathways
    ]
