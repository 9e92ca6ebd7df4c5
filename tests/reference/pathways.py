"""One case's window and steps, in plain Python. An event is (activity, start, end), in whole hours."""

from itertools import groupby


def in_window(events, start=None, until=None, include_start=True, include_end=None):
    """None for a case without the index event. `until` is an activity or a number of hours."""
    events = sorted(events, key=lambda event: (event[1], event[0]))
    index = next((row for row, event in enumerate(events) if start in (None, event[0])), None)
    if index is None:
        return None
    opens = events[index][1]
    if isinstance(until, int):
        closes = opens + until
    else:
        closes = next(
            (t for row, (name, t, _) in enumerate(events) if name == until and t >= opens and row != index), None
        )
    include_end = not isinstance(until, int) if include_end is None else include_end
    return [
        event
        for event in events
        if (event[1] > opens or (event[1] == opens and include_start))
        and (closes is None or event[1] < closes or (event[1] == closes and include_end))
    ]


def steps(events, order=(), drop_duplicates=False, join_simultaneous=False, merge_repeats=False, first_only=False):
    events = sorted(events, key=lambda e: (e[1], order.index(e[0]) if e[0] in order else len(order), e[0]))
    if drop_duplicates:
        events = [(name, time, max(e[2] for e in same)) for (name, time), same in groupby(events, lambda e: e[:2])]
    if join_simultaneous:
        ties = [list(same) for _, same in groupby(events, lambda event: event[1])]
        events = [(" + ".join(sorted({e[0] for e in tie})), tie[0][1], max(e[2] for e in tie)) for tie in ties]
    result = []
    for name, time, end in events:
        repeats = merge_repeats is not False and result and result[-1][0] == name
        if repeats and (merge_repeats is True or time - result[-1][2] <= merge_repeats):
            result[-1] = (name, result[-1][1], max(end, result[-1][2]))
        else:
            result.append((name, time, end))
    names = [name for name, _, _ in result]
    return list(dict.fromkeys(names)) if first_only else names
