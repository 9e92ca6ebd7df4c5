"""Guideline rules, judged one case at a time with datetime. An event is (activity, date or aware datetime)."""

from datetime import UTC, datetime, time, timedelta

ORDER = ["out of scope", "met", "not yet due", "broken"]


def span(text):
    return timedelta(hours=float(text[:-1]) * {"h": 1, "d": 24}[text[-1]])


def instant(when):
    return when if isinstance(when, datetime) else datetime.combine(when, time(), UTC)


def moved(when, by):
    return when + by if isinstance(when, datetime) else (instant(when) + by).date()


def later(a, b):
    """By day if either is a date."""
    if isinstance(a, datetime) and isinstance(b, datetime):
        return a > b
    return instant(a).date() > instant(b).date()


def passed(deadline, as_of):
    return deadline <= as_of if isinstance(deadline, datetime) else deadline <= as_of.date()


def judge(events, rule, ends, extract):
    """The status on the day of the extract. The case's window starts with its first event."""
    as_of = datetime.combine(extract, time.max, UTC)
    events = sorted(events, key=lambda event: instant(event[1]))
    start = events[0][1]
    events = [(name, when, i) for i, (name, when) in enumerate(events) if instant(when) <= as_of]
    events = [event for event in events if not later(start, event[1])]
    end = next((when for name, when, _ in events if name in ends and name not in rule.get("after", "")), None)
    events = [event for event in events if end is None or not later(event[1], end)]

    def times(key, but=None):
        return [when for name, when, i in events if name in rule.get(key, "") and i != but]

    if "starts_with" in rule or "before" in rule:
        wanted = times("starts_with") + times("before")
        others = times("among") + times("never") if "among" in rule or "before" in rule else [start]
        if any(all(later(when, other) for when in wanted) for other in others):
            return "broken"
        return "met" if wanted else "out of scope" if end else "not yet due"

    anchors = [(when, i) for name, when, i in events if name in rule["after"]] if "after" in rule else [(start, None)]
    found = ["out of scope"]
    for anchor, own in anchors[: 1 if "every" in rule else None]:
        limit = moved(anchor, span(rule["within"])) if "within" in rule else None
        earliest = moved(anchor, -span(rule.get("early", "0h")))
        hits = times("occurs", own) + times("never", own)
        hits = [when for when in hits if not later(earliest, when) and not (limit and later(when, limit))]
        if "every" in rule:
            found.append(_every(anchor, hits, span(rule["every"]), limit, end, as_of))
        elif "never" in rule:
            found.append("broken" if hits else "met" if end or (limit and passed(limit, as_of)) else "not yet due")
        elif hits:
            found.append("met")
        elif limit and end and not later(end, limit):
            found.append("out of scope")
        else:
            found.append("broken" if end or (limit and passed(limit, as_of)) else "not yet due")
    return max(found, key=ORDER.index)


def _every(anchor, hits, every, limit, end, as_of):
    for previous, following in zip([anchor, *hits], [*hits, end], strict=True):
        due = moved(previous, every)
        if (limit and later(due, limit)) or (following and not later(following, due)):
            continue
        return "broken" if following or passed(due, as_of) else "not yet due"
    return "met" if hits else "out of scope"
