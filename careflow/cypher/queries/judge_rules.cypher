// Judge some cases by all guideline rules, in one pass over their chains.
// A point in time has its instant `t`, its `local` time as written, and `fine`: the instant again, or null for a date.
// So coalesce(a.fine - b.fine, a.local / $day - b.local / $day) orders two points, by day if either is a date.
// Local times count from $origin before 1970, so that dividing them rounds down.
UNWIND range(0, size($ids) - 1) AS row
MATCH (c:Case {id: $ids[row], dataset: $dataset})
USING INDEX c:Case(id)
WITH row, c, {t: $start.t[row], local: $start.local[row], fine: $start.fine[row]} AS start
WITH row, start, COLLECT {
  MATCH (c)<-[:OF]-(e)
  WHERE e.activity IN $activities
  WITH e, e.time AS time
  WITH e, time, time.epochSeconds * 1000000 + time.microsecond AS t
  WITH e, t, t + time.offsetSeconds * 1000000 + $origin AS local, CASE WHEN e._date THEN null ELSE t END AS fine
  WHERE t <= $as_of AND coalesce(fine - start.fine, local / $day - start.local / $day) >= 0
  RETURN {event: e, activity: e.activity, t: t, local: local, fine: fine}
  ORDER BY t, fine
} AS events
UNWIND $rules AS rule

// Nothing is due after the case has ended, or after its observation has stopped.
WITH row, start, rule, events, [e IN events WHERE e.activity IN rule.ends][0] AS end, $stop.t[row] AS stop
WITH row, start, rule, events,
     CASE WHEN stop IS NULL OR end.t <= stop THEN end
          ELSE {t: stop, local: $stop.local[row], fine: $stop.fine[row]} END AS end
WITH row, start, rule, end,
     CASE WHEN end IS NULL THEN events
          ELSE [e IN events WHERE coalesce(e.fine - end.fine, e.local / $day - end.local / $day) <= 0] END AS events

// The clock starts at each `after` event (for `every`, at the first), or else with the window.
UNWIND CASE WHEN rule.after IS NULL THEN [start]
            ELSE [e IN events WHERE e.activity IN rule.after][..CASE rule.kind WHEN 'every' THEN 1 ELSE size(events) END]
       END AS a
WITH row, rule, end, events, a, a.fine + rule.within AS limit, (a.local + rule.within) / $day AS limit_day,
     a.t + CASE WHEN a.fine IS NULL THEN (rule.within / $day + 1) * $day - 1 ELSE rule.within END AS deadline
WITH row, rule, end, events, a, limit, limit_day, deadline, [
  e IN events WHERE e.activity IN rule.named AND (a.event IS NULL OR e.event <> a.event)
    AND coalesce(e.fine - a.fine + rule.early, e.local / $day - (a.local - rule.early) / $day) >= 0
    AND coalesce(e.fine - limit, e.local / $day - limit_day, 0) <= 0
] AS hits

// A verdict is [status, when]: 0 out of scope, 1 met, 2 not yet due (with the deadline, if it has one), 3 broken.
WITH row, rule, a, CASE rule.kind
  WHEN 'occurs' THEN CASE
    WHEN hits <> [] THEN [1, hits[0].t]
    WHEN coalesce(end.fine - limit, end.local / $day - limit_day) <= 0 THEN [0, end.t]
    WHEN deadline <= $as_of THEN [3, deadline]
    WHEN end IS NOT NULL THEN [3, end.t]
    ELSE [2, deadline] END
  WHEN 'never' THEN CASE
    WHEN hits <> [] THEN [3, hits[0].t]
    WHEN deadline <= coalesce(end.t, $as_of) THEN [1, deadline]
    WHEN end IS NOT NULL THEN [1, end.t]
    ELSE [2, deadline] END
  WHEN 'first' THEN coalesce(
    [b IN CASE WHEN rule.others IS NULL THEN [a] ELSE [e IN events WHERE e.activity IN rule.others] END
       WHERE none(e IN hits WHERE coalesce(e.fine - b.fine, e.local / $day - b.local / $day) <= 0) | [3, b.t]][0],
    CASE WHEN hits <> [] THEN [1, hits[0].t] WHEN end IS NOT NULL THEN [0, end.t] ELSE [2, null] END)
  WHEN 'every' THEN coalesce(
    // The first deadline that neither the next event nor the case's end came in time for.
    [gap IN [i IN range(0, size(hits)) | [CASE i WHEN 0 THEN a ELSE hits[i - 1] END, coalesce(hits[i], end)]]
       WHERE coalesce(gap[1].fine - gap[0].fine - rule.every,
                      gap[1].local / $day - (gap[0].local + rule.every) / $day, 1) > 0
         AND coalesce(gap[0].fine + rule.every - limit, (gap[0].local + rule.every) / $day - limit_day, 0) <= 0
       | [due IN [gap[0].t + CASE WHEN gap[0].fine IS NULL THEN (rule.every / $day + 1) * $day - 1 ELSE rule.every END]
          | [CASE WHEN due <= $as_of OR gap[1] IS NOT NULL THEN 3 ELSE 2 END, due]][0]][0],
    CASE WHEN hits = [] THEN [0, end.t] WHEN end.t < coalesce(deadline, $never) THEN [1, end.t]
         ELSE [1, hits[-1].t] END)
END AS verdict

// The worst verdict stands, and of those the earliest.
WITH row, rule.number AS number, min(a.t) AS opened, min([-verdict[0], coalesce(verdict[1], $never)]) AS worst
RETURN collect(row) AS row, collect(number) AS rule, collect(-worst[0]) AS status, collect(worst[1]) AS time,
       collect(opened) AS opened
