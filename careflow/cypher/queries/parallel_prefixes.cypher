// Careflow mining as in prefixes.cypher, with parallel steps: a step is a list of one name, or of two in parallel.
// From the root down: where P,B,C and P,C,B are both frequent, their cases become P,(B AND C), which
// counts as two steps. The rarer order must also have at least $min_share of the pair's cases.
MATCH (:CareflowStore)-[:HOLDS]->(:Dataset {name: $dataset})-[:HOLDS]->(s:Study {name: $study})
MATCH (s)-[:HAS_PATHWAY]->(p:Pathway)
WITH p.steps[..$max_length] AS steps, sum(p.cases) AS cases
ORDER BY steps
WITH collect(steps) AS steps, collect(cases) AS weight, coalesce(max(size(steps)), 0) AS longest

// A level is a list of frequent prefixes, each with the numbers of its pathways. Each round grows the last level.
// Cypher allows no sum() or collect() inside reduce(), so rows are grouped by sorting them and cutting the list.
WITH steps, weight,
     reduce(levels = [[{prefix: [], length: 0, members: range(0, size(steps) - 1)}]], round IN range(1, longest) |
  CASE WHEN levels[-1] = [] THEN levels ELSE levels + [COLLECT {
    UNWIND levels[-1] AS parent

    // 1. Count the cases of each order: each value of the next two steps.
    WITH parent, COLLECT {
      UNWIND parent.members AS p
      WITH p, steps[p][parent.length..parent.length + 2] AS next WHERE next <> []
      RETURN {p: p, next: next} ORDER BY next
    } AS rows
    WITH *, [i IN range(0, size(rows)) WHERE i = 0 OR i = size(rows) OR rows[i].next <> rows[i - 1].next] AS cuts
    WITH parent, [same IN [k IN range(1, size(cuts) - 1) | rows[cuts[k - 1]..cuts[k]]] |
      {next: same[0].next, members: [r IN same | r.p], cases: reduce(n = 0, r IN same | n + weight[r.p])}] AS orders

    // 2. Find the frequent orders whose reverse is frequent too.
    WITH *, [o IN orders WHERE $min_share <= 0.5 AND o.cases >= $min_support AND o.next[0] <> o.next[1]] AS frequent
    WITH parent, orders, [o IN frequent WHERE any(r IN frequent WHERE r.next[0] = o.next[1] AND r.next[1] = o.next[0]
      AND all(n IN [o.cases, r.cases] WHERE toFloat(n) / (o.cases + r.cases) >= $min_share)) | o.next] AS parallel

    // 3. Count again, by the step that each order now takes.
    WITH parent, COLLECT {
      UNWIND orders AS o
      WITH o, CASE WHEN NOT o.next IN parallel THEN o.next[..1]
                   WHEN o.next[0] < o.next[1] THEN o.next ELSE reverse(o.next) END AS step
      RETURN o {.*, step: step} ORDER BY step
    } AS rows
    WITH *, [i IN range(0, size(rows)) WHERE i = 0 OR i = size(rows) OR rows[i].step <> rows[i - 1].step] AS cuts
    UNWIND [k IN range(1, size(cuts) - 1) | rows[cuts[k - 1]..cuts[k]]] AS same
    WITH parent, same, same[0].step AS step, reduce(n = 0, o IN same | n + o.cases) AS cases
    WHERE cases >= $min_support
    RETURN {prefix: parent.prefix + [step], length: parent.length + size(step), cases: cases,
            members: COLLECT { UNWIND same AS o UNWIND o.members AS p RETURN p }}
  }] END) AS levels

UNWIND levels[1..] AS level
UNWIND level AS node
RETURN node.prefix AS prefix, node.cases AS cases,
       reduce(n = 0, p IN [p IN node.members WHERE size(steps[p]) = node.length < $max_length] | n + weight[p]) AS ended
